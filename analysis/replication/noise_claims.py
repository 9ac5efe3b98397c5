"""Kim et al.'s claims on variance decomposition, judged for the notebooks."""

import numpy as np
import pandas as pd

from analysis.datasets.spike_in_demo import true_share
from analysis.noise import Kind
from analysis.replication import Notebook, estimates, noise


def judge_shares(study: Notebook) -> None:
    """Figure 1: the mean biological share in the lowest and the highest fifth of genes."""
    name, tables = study.role("umi_spike_ins"), []
    for condition in noise.conditions(study, "umi"):
        cells = noise.validation_cells(study, condition)
        genes = noise.validation(study, condition).genes.query("status == 'ok'")
        table = 100 * genes[["biological_fraction"]].assign(truth=true_share(cells, condition))
        table["fifth"] = pd.qcut(genes["molecules"].rank(method="first"), 5, labels=False)
        low, *_, high = table.groupby("fifth")["biological_fraction"].mean()
        study.say(
            f"In {condition}, the biological share is {low:.1f}% in the lowest fifth of the genes in the "
            f"table and {high:.1f}% in the highest."
        )
        tables.append(table)
    study.say("The paper does not say which condition its figures are for. Ours are the mean of both.")
    if study.dataset(name).standing == "subset":
        study.say("The table lacks the least expressed genes, so its fifths are not quite the paper's.")
    for claim, fifth in (("biological_share_low", 0), ("biological_share_high", 4)):
        parts = [table[table["fifth"] == fifth] for table in tables]
        shares = [part["biological_fraction"] for part in parts]
        value, error = np.mean([share.mean() for share in shares]), np.mean([share.sem() for share in shares])
        truth = float(np.mean([part["truth"].mean() for part in parts]))
        study.claim(claim, estimates.normal(float(value), float(error)), data=[name], truth=truth)


def smfish_data(study: Notebook) -> list[str]:
    """The data sets of Figure 2: cells, smFISH and, if there are any, pool-and-split controls."""
    return [name for role in ("umi_spike_ins", "smfish", "pool_and_split") if (name := study.role(role))]


def judge_smfish(study: Notebook, condition: str, found: dict[str, pd.DataFrame]) -> None:
    """Figure 2a: how far the `biological_cvs` are from smFISH."""
    cv = found["cv"]
    error = noise.smfish_error(cv, cv["smFISH"])
    corrected = noise.smfish_error(cv, noise.smfish_cvs(study, condition)["area_corrected"])
    study.say(
        f"The decomposition differs from smFISH by a median of {error['Decomposition']:.0%} "
        f"({corrected['Decomposition']:.0%} if smFISH is corrected for cell area). Model II differs by "
        f"{error['Model II']:.0%}, and the total CV, with no noise model, by {error['Total']:.0%}. "
        f"The interval below comes from resampling the {len(cv)} genes."
    )
    errors = (cv["Decomposition"] / cv["smFISH"] - 1).abs().dropna().to_numpy()
    estimate = estimates.bootstrap(np.median, errors)
    study.claim(f"smfish_agreement_{condition}", estimate, data=smfish_data(study)[:2], truth=0)


def judge_low_genes(study: Notebook, z: pd.DataFrame) -> None:
    """Figure 2b: whether the decomposition is nearer smFISH than either model."""
    p_values, data = noise.nearer_p_values(z), smfish_data(study)
    study.claim("beats_model_ii", p_values["Model II"], data=data[:2])
    if "Model III" in p_values:
        study.claim("beats_model_iii", p_values["Model III"], data=data)


def judge_batches(study: Notebook, cells: dict[str, pd.DataFrame]) -> None:
    """Note 4, from `batch_effects`. Counts and efficiencies describe these very cells, so they are exact."""
    name = study.role("umi_spike_ins")
    obs, eta = study.load(name).obs, cells["before"].groupby(["condition", "batch"])["eta"].mean()
    study.claim("grun_cells_kept", obs["kept"].sum(), data=[name])
    study.claim("grun_cells_pou5f1", obs["validation"].sum(), data=[name])
    planted = obs["true_eta"].max() / obs["true_eta"].min() if "true_eta" in obs else None
    study.claim("eta_ratio", eta.max() / eta.min(), data=[name], truth=planted)
    if cells["before"]["batch"].nunique() != 2:
        return study.lacks("pair of batches to compare with two clusters")
    before, after = (estimates.share(noise.cluster_agreement(table, "batch")) for table in cells.values())
    study.say(
        f"The two clusters agree with the batches for {before.value:.0%} of cells before the division and "
        f"{after.value:.0%} after. Chance is a little over 50%."
    )
    study.claim("batch_clustering_before", before, data=[name])
    study.claim("batch_clustering_after", after, data=[name], truth=0.5)


def judge_spike_variance(study: Notebook, kind: Kind, claim: str, conditions: list[str]) -> None:
    """Note 5: the published fit's worst median fold error, with spike-ins resampled in each range."""
    rng, draws, observed = np.random.default_rng(0), [], []
    for condition in conditions:
        for _, ratios in noise.spike_variance_ratios(noise.decomposition(study, kind, condition)):
            observed.append(abs(np.log(ratios.median())))
            resampled = rng.choice(ratios.to_numpy(), (estimates.DRAWS, len(ratios)))
            draws.append(np.abs(np.log(np.median(resampled, axis=1))))
    estimate = estimates.from_draws(np.exp(max(observed)), np.exp(np.max(draws, axis=0)))
    study.claim(claim, estimate, data=[study.role(noise.ROLES[kind])], truth=1)
