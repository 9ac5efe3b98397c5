"""Kim et al.'s claims on allelic expression, judged for the notebooks."""

import numpy as np
import pandas as pd

from analysis.replication import Notebook, ase, ase_controls, estimates

#: Simulated genes with this many molecules a cell, of which a tenth are captured, can show their alleles.
DETECTABLE_MOLECULES = 100


def judge_balanced_genes(study: Notebook, genes: pd.DataFrame) -> None:
    """Figure 3c, from `ase_controls.balanced_ratios`."""
    data, low = [study.role("read_spike_ins")], genes.loc[genes["molecules"] < 1, "T"].dropna()
    study.say(f"{len(low):,} of {len(genes):,} genes are seen with less than one molecule a cell.")
    high = ase_controls.technical_ratios(study, 1000)
    for claim, ratios in (("low_expression_allelic_ratio", low), ("high_expression_allelic_ratio", high)):
        study.claim(claim, estimates.normal(ratios.mean(), ratios.sem()), data=data)


def on_one_scale(study: Notebook) -> bool:
    """Whether the alleles vary at least as much as the spike-ins predict, under both procedures."""
    return not any(ase.tested(study, procedure).null_too_wide for procedure in ase_controls.PROCEDURES)


def describe_scale(study: Notebook) -> pd.DataFrame | None:
    """Say whether spike-ins and alleles are on one scale. If not, return how much that matters."""
    if on_one_scale(study):
        study.say("Here they are on one scale.")
        return None
    cells = ase.tested(study, "default").cells
    study.say(
        f"**They cannot.** The spike-ins are seen in {(cells['status'] == 'ok').sum()} of {len(cells)} "
        "cells, and count all the reads of a molecule. Allele counts hold only the reads over SNPs, and no "
        "effective lengths say what share that is. The table shows how the default's answer depends on it; "
        "no row is an estimate. We therefore leave unjudged the claims that rest on the level of the noise."
    )
    return ase.sensitivity(study).round(2)


def judge_calls(study: Notebook) -> None:
    """Figure 5a, by the published procedure; for simulated cells see `_detectable`."""
    data, genes = [ase.dataset(study)], ase.by_gene(ase.tested(study, "published"))
    if on_one_scale(study):
        technical = estimates.share(~genes.loc[genes["monoallelic"], "called"], scale=100)
        study.claim("monoallelic_mostly_technical", technical, data=data)
    genes = _detectable(study) if "planted" in ase.alleles(study).var else genes.assign(planted=np.nan)
    for claim, among in (
        ("stochastic_ase_share", genes),
        ("stochastic_monoallelic_share", genes[genes["monoallelic"]]),
    ):
        study.claim(
            claim, estimates.share(among["called"], 100), data=data, truth=100 * among["planted"].mean()
        )


def _detectable(study: Notebook) -> pd.DataFrame:
    """The default's calls of the well-expressed simulated genes, with whether each was ``planted``."""
    truth = ase.alleles(study).var.groupby("gene", observed=True).first()
    planted, enough = truth["planted"] == "stochastic", truth["true_molecules"] >= DETECTABLE_MOLECULES
    genes = {
        procedure: ase.by_gene(ase.tested(study, procedure)).assign(planted=planted, enough=enough)
        for procedure in ase_controls.PROCEDURES
    }
    study.say(
        f"{enough.sum():,} of the {len(truth):,} simulated genes have at least {DETECTABLE_MOLECULES} "
        "molecules a cell. The rest give few reads: a gene that is not called may well be stochastic."
    )
    for procedure, table in genes.items():
        high, low = table[table["enough"]], table[~table["enough"]]
        study.say(
            f"Among those, the {procedure} procedure finds {(high['called'] & high['planted']).sum()} of "
            f"the {high['planted'].sum()} planted and calls {(high['called'] & ~high['planted']).sum()} "
            f"falsely. Below, it finds {(low['called'] & low['planted']).sum()} of {low['planted'].sum()}."
        )
    study.say(
        "The published null is too narrow for reads, as the notebook on its p-values shows, so it cannot "
        "recover a planted share. Recovery is judged by the default procedure, on the well-expressed genes."
    )
    return genes["default"].query("enough")


def judge_simulated_ratios(study: Notebook, observed: pd.Series, simulated: pd.Series) -> None:
    """Figure 5b, from the mean allelic ratios of bins of expression."""
    gaps = (observed - simulated).abs().dropna().to_numpy()
    study.say(f"Observed and T+B ratios differ by {np.median(gaps):.3f} in the median bin.")
    if on_one_scale(study):
        study.claim(
            "simulation_matches_ratios", estimates.bootstrap(np.median, gaps), data=[ase.dataset(study)]
        )
