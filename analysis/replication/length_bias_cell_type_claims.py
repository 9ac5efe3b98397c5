"""Our values for the claims of Gorin & Pachter's Figure 4."""

import numpy as np
import pandas as pd

from analysis.kinetics.differences import find_outliers, fold_changes
from analysis.replication import Notebook, estimates
from analysis.replication import length_bias_cell_types as steps

# What the paper reports as modulated at constant mean, between glutamatergic and GABAergic neurons.
PUBLISHED_GENES = (
    "Rnf152 Fam174a Nin Rgmb Dpysl3 Bach2 Igf1r Stx4a Scg3 A330023F24Rik Socs2 Ankrd40 Slc39a11 Mblac2 "
    "Itga4 Cxxc4 Ankrd6 Ccdc136 Crtc3 Egln1 Il34 Mid2"
)


def _first_contrast(study: Notebook) -> tuple[str, list[str], pd.DataFrame]:
    """The library, the two types and the fold changes of Figures 4a to 4c."""
    library, *types = steps.contrasts(study, "cell_types")[0]
    fits = steps.groups(study, "cell_types").fits
    return library, types, fold_changes(fits[types[0]][library], fits[types[1]][library])


def shared_genes(study: Notebook) -> None:
    """Figure 4a: the share of genes that the paper's outlier procedure flags in no parameter."""
    library, _, folds = _first_contrast(study)
    kept, truth = folds[folds["retained"]], steps.planted_folds(study, "cell_types")
    outlying = np.any([find_outliers(kept[name]).outlying for name in ("b", "beta", "gamma")], axis=0)
    unchanged = None if truth is None else (truth.loc[kept.index] == 0).all(axis=1).mean()
    study.claim("cell_type_concordance", estimates.share(~outlying), data=[library], truth=unchanged)


def markers(study: Notebook) -> None:
    """Figure 4c: the share of marker genes whose frequency changes more than their burst size."""
    library, types, folds = _first_contrast(study)
    named = [gene for genes in steps.markers(study, "cell_types", types).values() for gene in genes]
    marked = folds.index.intersection(named)
    if marked.empty:
        return study.lacks("marker genes")

    def by_frequency(table: pd.DataFrame) -> pd.Series:
        return (table["beta"].abs() > table["b"].abs())[marked]

    truth = steps.planted_folds(study, "cell_types")
    planted = None if truth is None else by_frequency(truth).mean()
    study.claim("markers_by_frequency", estimates.share(by_frequency(folds)), data=[library], truth=planted)


def beta_with_gamma(study: Notebook) -> None:
    """Figure 4b: the correlation of the fold changes in β and γ, and its excess over error alone."""
    library, types, folds = _first_contrast(study)
    kept = folds.loc[folds["retained"], ["beta", "gamma"]]
    study.claim(
        "beta_gamma_fold_correlation", estimates.correlation(kept["beta"], kept["gamma"]), data=[library]
    )
    _, null = steps.split_half(study, "cell_types")[library, types[0], types[1]]

    def excess(genes: pd.DataFrame) -> float:
        rho = genes.corr()
        return rho.loc["beta", "gamma"] - rho.loc["null_beta", "null_gamma"]

    both = kept.join(null.add_prefix("null_"))
    study.claim("beta_gamma_above_null", estimates.bootstrap(excess, both), data=[library])


def constant_mean(study: Notebook) -> None:
    """Figure 4d: the genes that the paper's own test calls, while their spliced mean stays put."""
    role = "replicated_cell_types"
    design, symbols = study.role(role), steps.cells(study, role).var["symbol"]
    called = steps.comparison(study, "published").genes["constant_mean"]
    planted = None
    if (truth := steps.planted_folds(study, role)) is not None:
        planted = ((truth["b"] != 0) & np.isclose(truth["b"], truth["gamma"]))[symbols.index].sum()
    count = estimates.share(called, scale=len(called))
    study.claim("constant_mean_genes", count, data=design.datasets, truth=planted)
    if all(study.dataset(name).standing == "original" for name in design.datasets):
        again = np.isin(PUBLISHED_GENES.split(), symbols[called].to_numpy(dtype=str))
        study.claim("constant_mean_overlap", estimates.share(again), data=design.datasets)
