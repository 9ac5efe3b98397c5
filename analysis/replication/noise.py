"""The steps behind the notebooks on variance decomposition."""

import numpy as np
import pandas as pd
from anndata import AnnData
from pandas.api.typing import SeriesGroupBy

from analysis.noise import Decomposition, Kind, decompose, deconvolve, held_out_p_values
from analysis.noise.scaling import efficiency
from analysis.procedure import Procedure
from analysis.replication import Notebook, Study, step

ROLES: dict[Kind, str] = {"umi": "umi_spike_ins", "reads": "read_spike_ins"}
INPUT_RANGES = (0, 3, 30, 300, np.inf)
#: The first four smFISH genes are the paper's lowly expressed ones.
LOW_GENES = 4


def conditions(study: Study, kind: Kind) -> list[str]:
    """The conditions of the tier's data set of that kind; none if it has no such data."""
    name = study.role(ROLES[kind])
    return sorted(set(study.load(name).obs["condition"])) if name else []


def kept_cells(study: Study, role: str, condition: str, passing: str = "kept") -> AnnData:
    """The cells of one condition that pass the paper's filter, if the data set has one."""
    adata = study.load(study.role(role))
    return adata[(adata.obs["condition"] == condition) & adata.obs.get(passing, True)].copy()


def validation_cells(study: Study, condition: str) -> AnnData:
    """The cells of Figure 2, with the longest list of genes that the data set has for them."""
    cells = kept_cells(study, ROLES["umi"], condition, "validation")
    if "more_genes" not in cells.obsm:
        return cells
    genes = pd.DataFrame(cells.obsm["more_genes"], cells.obs_names, cells.uns["more_genes"]).dropna(axis=1)
    counts = genes.join(cells[:, cells.var["molecules"].notna()].to_df())
    return AnnData(counts.to_numpy(), obs=cells.obs, var=cells.var.reindex(counts.columns))


@step
def validation(study: Study, condition: str) -> Decomposition:
    """Decompose the cells of Figure 2 by the published procedure, without intervals."""
    return decompose(validation_cells(study, condition), kind="umi", procedure="published", bootstrap=0)


@step
def decomposition(
    study: Study, kind: Kind, condition: str, procedure: Procedure = "published"
) -> Decomposition:
    """Decompose the cells of one condition that pass the paper's filter, without intervals."""
    return decompose(kept_cells(study, ROLES[kind], condition), kind=kind, procedure=procedure, bootstrap=0)


@step
def held_out(study: Study, kind: Kind, condition: str) -> pd.Series:
    """P-values for biological variance of spike-ins that the fit did not see."""
    return held_out_p_values(kept_cells(study, ROLES[kind], condition), kind=kind).dropna()


def spike_variance_ratios(result: Decomposition) -> SeriesGroupBy:
    """Observed over predicted variance of the detected spike-ins, grouped by range of input molecules."""
    spikes = result.spikes.query("mean > 0")
    ranges = pd.cut(spikes["molecules"], INPUT_RANGES, labels=["<3", "3 to 30", "30 to 300", ">300"])
    return (spikes["variance"] / spikes["expected_variance"]).groupby(ranges, observed=True)


@step
def batch_effects(study: Study) -> dict[str, pd.DataFrame]:
    """The kept cells by their spike-ins, ``before`` and ``after`` division by each group's E[η].

    Each table has the cell's labels and slope ``eta``, two principal components of its log counts, and the
    ``cluster`` into which Ward's method puts it when asked for two.
    """
    from scipy.cluster.hierarchy import fcluster, ward

    adata = study.load(study.role(ROLES["umi"]))
    spikes = adata[adata.obs["kept"], adata.var["molecules"].notna()]
    counts = spikes.to_df().to_numpy(float)
    cells = spikes.obs[["condition", "batch"]].astype(str)
    cells["eta"] = efficiency(counts, spikes.var["molecules"].to_numpy())
    group_eta = cells.groupby(["condition", "batch"])["eta"].transform("mean").to_numpy()
    tables = {}
    # Back on the scale of counts, so that the 1 added before the logarithm weighs the same in both.
    for name, values in (("before", counts), ("after", counts * (group_eta.mean() / group_eta)[:, None])):
        logs = np.log1p(values)
        u, s, _ = np.linalg.svd(logs - logs.mean(axis=0), full_matrices=False)
        cluster = fcluster(ward(logs), 2, "maxclust")
        tables[name] = cells.assign(pc1=u[:, 0] * s[0], pc2=u[:, 1] * s[1], cluster=cluster)
    return tables


def cluster_agreement(cells: pd.DataFrame, label: str) -> pd.Series:
    """Whether each cell's cluster agrees with its two-valued label, under the better pairing."""
    same = (cells["cluster"] == 1) == (cells[label] == cells[label].iloc[0])
    return same if same.mean() >= 0.5 else ~same


def smfish_cells(study: Notebook, condition: str) -> AnnData:
    """The `validation_cells` of a condition that the paper names. Without them, the notebook ends."""
    if condition not in conditions(study, "umi"):
        study.stop(f"UMI counts of cells in {condition}")
    return validation_cells(study, condition)


def smfish_cvs(study: Study, condition: str) -> pd.DataFrame:
    """By gene, the CV of the smFISH ``molecules`` and of the ``area_corrected`` ones."""
    fish = study.load(study.role("smfish")).query("condition == @condition")
    by_gene = fish.groupby("gene", observed=True, sort=False)[["molecules", "area_corrected"]]
    return by_gene.std() / by_gene.mean()


@step
def grun_models(study: Study, condition: str) -> dict[str, pd.DataFrame]:
    """`deconvolve` of the cells of Figure 2. Model III needs the tier's pool-and-split controls."""
    cells = validation_cells(study, condition)
    models = {"Model II": deconvolve(cells)}
    if study.role("pool_and_split"):
        models["Model III"] = deconvolve(cells, controls=kept_cells(study, "pool_and_split", condition))
    return models


def biological_cvs(study: Study, condition: str, result: Decomposition) -> dict[str, pd.DataFrame]:
    """Biological CVs, genes x methods. `result` is a decomposition of the smFISH genes, with intervals.

    Returns
    -------
    ``cv`` and ``sd`` for the smFISH genes, and ``all`` for every gene.
    """
    fish = smfish_cvs(study, condition)["molecules"]
    models = grun_models(study, condition)

    def by_method(column: str, decomposed: Decomposition) -> pd.DataFrame:
        tables = models | {"Decomposition": decomposed.genes}
        return pd.DataFrame({method: table[column] for method, table in tables.items()})

    cv = pd.concat([result.genes["total_cv"].rename("Total"), by_method("biological_cv", result)], axis=1)
    return {
        "cv": cv.reindex(fish.index).assign(smFISH=fish),
        "sd": by_method("biological_cv_sd", result).reindex(fish.index),
        "all": by_method("biological_cv", validation(study, condition)),
    }


def smfish_error(cv: pd.DataFrame, smfish: pd.Series) -> pd.Series:
    """Each method's median absolute relative difference from the smFISH CV."""
    return (cv.drop(columns="smFISH").div(smfish, axis=0) - 1).abs().median()


def low_gene_z_scores(found: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """Figure 2b: each method's distance from smFISH in its own standard deviations, for the low genes."""
    cv, sd = found["cv"].head(LOW_GENES), found["sd"].head(LOW_GENES)
    return cv[sd.columns].sub(cv["smFISH"], axis=0).abs() / sd


def nearer_p_values(z: pd.DataFrame) -> pd.Series:
    """One-sided paired t-tests that the decomposition's z-scores are below those of each other method."""
    from scipy.stats import ttest_rel

    pairs = z.dropna()
    return pd.Series(
        {
            method: ttest_rel(pairs["Decomposition"], pairs[method], alternative="less").pvalue
            for method in z.columns.drop("Decomposition")
        }
    )
