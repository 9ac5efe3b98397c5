"""Which genes of a data set can be fitted, and why the others cannot."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.core.mixture import MOST_COUNT, MOST_STATES
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.margins import SPECIES

Genes: TypeAlias = Sequence[str] | Sequence[bool] | np.ndarray | pd.Index | pd.Series | None

MIN_MEAN, MAX_COUNT_RANGE = 0.01, (3, 400)  # the paper's filter
_ENOUGH_UMIS = 100  # in place of the mean, among very many cells


def well_measured(means: np.ndarray, largest: np.ndarray) -> np.ndarray:
    """The paper's filter, from (genes, 2) mean and largest counts."""
    low, high = MAX_COUNT_RANGE
    passes = (means > MIN_MEAN) & (largest > low) & (largest < high)
    return passes[:, 0] & passes[:, 1]


def past_limits(largest: np.ndarray) -> np.ndarray:
    """Whether (genes, 2) largest counts are beyond what the likelihood takes."""
    return (largest.max(axis=1) > MOST_COUNT) | ((largest + 1.0).prod(axis=1) > MOST_STATES)


def candidates(counts: Counts, genes: Genes, covariate: str | None, published: bool) -> pd.DataFrame:
    """Each gene's length, mean counts and status, which is ``ok`` if it is to be fitted.

    `covariate` is the column of ``var`` that the noise model needs, if any.
    """
    var = counts.adata.var
    if not var.index.is_unique:
        raise InputError("gene names repeat; analysis.io.read_counts(adata) gives each gene its own key")
    if covariate is not None and covariate not in var:
        raise InputError(f"length-biased noise needs var[{covariate!r}]: supply it, or use noise='poisson'")
    table = pd.DataFrame(index=var.index.rename("gene"))
    for column in dict.fromkeys(["length", covariate or "length"]):
        values = pd.Series(var.get(column, np.nan), table.index)
        table[column] = pd.to_numeric(values, errors="coerce").astype(float)
    total, largest = counts.per_gene.total, counts.per_gene.largest
    means = total / counts.n_cells
    table[[f"mean_{name}" for name in SPECIES]] = means

    reasons = {"no_unspliced": total[:, 0] == 0, "no_spliced": total[:, 1] == 0}
    if genes is not None:
        reasons = {"not_selected": ~_asked_for(table.index, genes)}
    elif published:
        reasons["high_count"] = largest.max(axis=1) >= MAX_COUNT_RANGE[1]
        reasons["low_expression"] = ~well_measured(means, largest)
    else:
        expressed = ((means > MIN_MEAN) | (total >= _ENOUGH_UMIS)) & (largest > MAX_COUNT_RANGE[0])
        weak = ~expressed.any(axis=1)
        reasons = {name: absent & ~weak for name, absent in reasons.items()} | {"low_expression": weak}
    if covariate is not None:
        reasons["no_length"] = ~table[covariate].between(0, np.inf, inclusive="neither").to_numpy()
    table["status"] = np.select(list(reasons.values()), list(reasons), "ok").astype(object)
    require_genes(table)
    return table


def require_genes(table: pd.DataFrame) -> None:
    """Refuse a table of `candidates` that leaves nothing to fit."""
    if not (table["status"] == "ok").any():
        found = ", ".join(f"{count} {reason}" for reason, count in table["status"].value_counts().items())
        raise InputError(f"no gene can be fitted: {found}")


def _asked_for(names: pd.Index, genes: Genes) -> np.ndarray:
    """A mask, from names or from a mask. A Series of flags is matched by its index."""
    asked = np.atleast_1d(np.asarray(sorted(genes) if isinstance(genes, set) else genes))
    if pd.api.types.infer_dtype(asked) == "boolean":
        if isinstance(genes, pd.Series) and not isinstance(genes.index, pd.RangeIndex):
            asked = genes.index[asked.astype(bool)].to_numpy()
        elif len(asked) == len(names):
            return asked.astype(bool)
        else:
            raise InputError(f"the mask of genes has {len(asked)} entries, for {len(names)} genes")
    if unknown := pd.Index(asked).difference(names).tolist():
        raise InputError(f"{len(unknown)} of the genes asked for are not in the data, such as {unknown[0]!r}")
    return names.isin(asked)
