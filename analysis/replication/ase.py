"""The steps behind the notebooks that test hybrid cells for stochastic allelic expression."""

from dataclasses import replace

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.ase import (
    MONOALLELIC,
    StochasticASE,
    allelic_correlation,
    allelic_ratios,
    fitted_null,
    stochastic_ase,
)
from analysis.ase.ratios import summarise
from analysis.ase.spike_ins.model import AlleleNoise
from analysis.ase.spike_ins.published import PublishedNull
from analysis.multiple_testing import q_values
from analysis.noise import simulate_alleles
from analysis.procedure import Procedure
from analysis.replication import Study, step

SMOKE_FEATURES = 1500
#: The models of Supplementary Note 6, and whether each has biological variance.
MODELS = {"T": False, "T+B": True}


def dataset(study: Study, role: str = "alleles") -> str:
    """The tier's hybrid cells with spike-ins: Kim et al.'s own if the manifest has them."""
    return str(study.role("kim_alleles") or study.role(role))


def introduce(study: Study, name: str) -> str:
    """A sentence on whose cells a notebook shows."""
    entry = study.dataset(name)
    if entry.standing == "original":
        return f"**Cells shown:** {entry.title}."
    whose = "simulated " * entry.simulated + str(entry.title).rstrip(".")
    return (
        f"**Cells shown:** {whose}. They are not Kim et al.'s 54 cells, whose allele counts are not public."
    )


def alleles(study: Study, role: str = "alleles") -> AnnData:
    """The features that have any counts."""
    loaded = study.load(dataset(study, role))
    adata = loaded["alleles"] if isinstance(loaded, dict) else loaded
    expressed = np.flatnonzero(allelic_ratios(adata)["cells"])
    return adata[:, expressed[:SMOKE_FEATURES] if study.smoke else expressed].copy()


@step
def tested(study: Study, procedure: Procedure) -> StochasticASE:
    """The test of every expressed feature. All hybrid data sets are full-length reads."""
    spikes = study.load(dataset(study))["spikes"]
    return stochastic_ase(alleles(study), spikes, kind="reads", procedure=procedure)


def by_gene(result: StochasticASE) -> pd.DataFrame:
    """The tested genes with their mean count ``level``, whether the features are SNPs or genes."""
    return result.table.assign(level=result.table["mean_a"] + result.table["mean_b"])


@step
def simulations(study: Study) -> dict[str, pd.DataFrame]:
    """The ``observed`` features beside one simulation of each under ``T`` and ``T+B``.

    ``balanced T`` and ``balanced T+B`` give both alleles their average. Every table has the columns of
    `allelic_ratios`, the estimated ``molecules``, and the ``mean`` and ``variance`` of allele A's normalised
    count.
    """
    adata, result = alleles(study), tested(study, "published")
    fitted = fitted_null(adata, result)
    assert isinstance(fitted, PublishedNull)
    scale, molecules = np.outer(fitted.size, fitted.kilobases), fitted.molecules
    normalised = np.stack([fitted.a / scale.T, fitted.b / scale.T], axis=1)
    shot = (1 / scale).mean(axis=0)[:, None]
    variance = fitted.noise.biological_variance(normalised.mean(axis=2), normalised.var(axis=2, ddof=1), shot)

    counts = {"observed": [fitted.a, fitted.b]}
    for model, biological in MODELS.items():
        moments = molecules, variance * biological
        averaged = [np.repeat(values.mean(axis=1, keepdims=True), 2, axis=1) for values in moments]
        counts[model] = simulate_alleles(fitted.noise, *moments, scale, rng=0)
        counts[f"balanced {model}"] = simulate_alleles(fitted.noise, averaged[0], averaged[1], scale, rng=1)
    tables = {}
    for name, (a, b) in counts.items():
        y = a / scale.T
        extra = {
            "molecules": molecules.sum(axis=1),
            "mean": y.mean(axis=1),
            "variance": y.var(axis=1, ddof=1),
        }
        tables[name] = summarise(a, b).assign(**extra).set_axis(adata.var_names)
    return tables


def examples(features: pd.DataFrame) -> dict[str, str]:
    """A tested feature for each pattern of Figures 3b and 4, chosen by rule among those in many cells."""
    features = features[features["cells"] >= features["cells"].max() / 5]
    lead = np.maximum(features["fraction_a"], 1 - features["fraction_a"])
    level, even = features["mean_a"] + features["mean_b"], lead < 0.7
    quiet = even & (features["p_value"] > 0.05)
    scores = {
        "Either allele": features.loc[lead < 0.9, "z_score"].dropna(),
        "Looks monoallelic": features.loc[quiet, "mean_allelic_ratio"],
        "Fixed imbalance": level[(lead > MONOALLELIC) & (lead < 1)],
        "Both alleles": level[quiet],
    }
    return {pattern: score.idxmax() for pattern, score in scores.items() if len(score)}


@step
def correlations(study: Study, within_sizes: bool = True) -> pd.DataFrame:
    """`allelic_correlation` of every expressed feature."""
    return allelic_correlation(alleles(study), within_sizes=within_sizes)


@step
def sensitivity(study: Study) -> pd.DataFrame:
    """The default test of some 1,000 features, if allele counts held only a share of a molecule's reads."""
    adata, result = alleles(study), tested(study, "default")
    assert isinstance(result.noise, AlleleNoise)
    some, rows = adata[:, :: max(adata.n_vars // 1000, 1)].copy(), {}
    for share in (1, 0.3, 0.1, 0.03):
        noise = replace(result.noise, counts_per_molecule=share * result.noise.counts_per_molecule)
        fitted = fitted_null(some, replace(result, noise=noise))
        rows[share] = {
            "reads per molecule": noise.counts_per_molecule,
            "median observed over technical variation": np.nanmedian(fitted.statistic()),
            "called (%)": 100 * np.mean(q_values(fitted.p_values()) < result.settings["alpha"]),
        }
    return pd.DataFrame(rows).T.rename_axis("share of reads")
