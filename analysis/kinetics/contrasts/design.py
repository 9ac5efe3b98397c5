"""From a question about the samples to the matrices of a linear model."""

from __future__ import annotations

import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy.linalg import orth

from analysis.errors import InputError

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Design:
    """A linear model of the samples, and the column that is tested in it.

    Attributes
    ----------
    levels
        Of that column. A trend has two: its lowest and its highest value.
    averaging
        (units, samples): makes independent units of the samples. Where the column is the same throughout a
        replicate, the replicate's samples are averaged; otherwise each is a unit.
    matrix
        (units, coefficients), with orthonormal columns.
    level_rows
        (levels, coefficients): the mean row of `matrix` if every unit were at that level.
    members
        (units, levels): whether the unit is at that level.
    positions
        For a trend, where each unit lies between the two levels, from 0 to 1.
    scatter
        The model whose residuals show the variance between samples.
    replicated
        Whether those residuals are between replicates. If not, they hold real differences too.
    """

    formula: str
    column: str
    levels: list[str]
    averaging: np.ndarray
    matrix: np.ndarray
    level_rows: np.ndarray
    members: np.ndarray
    positions: np.ndarray | None
    scatter: np.ndarray
    replicated: bool
    paired: bool


def is_number(values: pd.Series) -> bool:
    """Whether a formula takes these as a slope, not as categories."""
    return is_numeric_dtype(values) and not is_bool_dtype(values)


def _model_matrix(formula: str, samples: pd.DataFrame) -> Any:
    from formulaic import Formula, SimpleFormula
    from formulaic.errors import FormulaicError

    if formula.partition("~")[2] and formula.partition("~")[0].strip():
        raise InputError(f"a design has nothing before the ~, as in '~ sex + genotype', not {formula!r}")
    try:
        parsed = Formula(formula, _ordering="none")
        assert isinstance(parsed, SimpleFormula)
        return parsed.get_model_matrix(samples, context={}, na_action="ignore", output="numpy")
    except (FormulaicError, SyntaxError) as error:
        raise InputError(
            f"cannot use the design {formula!r}: {str(error).splitlines()[0]} {known_columns(samples)}"
        ) from None


def known_columns(samples: pd.DataFrame) -> str:
    """For a message about a column that is missing."""
    return (
        f"The samples have the columns {', '.join(map(repr, samples.columns))}. A column of labels is kept "
        "only if it is the same for all cells of each group and replicate."
    )


def formula_columns(formula: str, samples: pd.DataFrame) -> list[str]:
    """The columns of `samples` that a formula uses, in the order of its terms."""
    variables = _model_matrix(formula, samples).model_spec.term_variables.values()
    return list(dict.fromkeys(str(name) for term in variables for name in sorted(term) if name in samples))


def make_design(samples: pd.DataFrame, column: str, formula: str | None = None) -> Design:
    """The model in which to test `column`, which is categorical or, for a trend, numeric.

    The first two columns of `samples` hold the group and the replicate. Without a `formula`, the model is
    paired by replicate if most replicates hold several levels of `column`.
    """
    if formula is not None:
        design = _design(samples, column, formula)
        if not design.replicated and len(design.matrix) > len(design.levels):
            raise InputError(
                f"the design {formula!r} has a coefficient for every sample, which leaves no replication to "
                "judge a change by: drop a term"
            )
        return design
    samples, column = samples.rename(columns=_quotable), _quotable(column)
    group_by, replicate = samples.columns[:2]
    spanning = (samples.groupby(replicate, observed=True)[column].nunique() > 1).sum()
    fewest = samples[group_by if is_number(samples[column]) else column].value_counts().min()
    if spanning >= 2 and 2 * spanning > fewest:
        with suppress(InputError):  # unless some levels share no replicate with the rest
            return _design(samples, column, _sum_of(replicate, column), guessed=True)
    several_groups = not spanning and samples[replicate].duplicated().any()
    return _design(samples, column, _sum_of(*[group_by] * int(several_groups), column), guessed=True)


def _quotable(name: str) -> str:
    """A column's name without the characters that would end its quotation in a formula."""
    return re.sub(r"[`\\]", "_", str(name))


def _sum_of(*columns: str) -> str:
    return "~ " + " + ".join(name if name.isidentifier() else f"`{name}`" for name in columns)


def _design(samples: pd.DataFrame, column: str, formula: str, guessed: bool = False) -> Design:
    group_by, replicate = samples.columns[:2]
    used = formula_columns(formula, samples)
    _check_columns(samples, used, column, formula)
    model, tested = _model_matrix(formula, samples), samples[column]
    trend = is_number(tested)
    levels = [tested.min(), tested.max()] if trend else list(tested.cat.categories)
    settings = (samples.assign(**{column: tested.mask(tested.notna(), level)}) for level in levels)
    level_rows = np.array([np.asarray(model.model_spec.get_model_matrix(s)).mean(axis=0) for s in settings])

    between_replicates = (samples.groupby(replicate, observed=True)[column].nunique() == 1).all()
    units = samples[replicate].to_numpy() if between_replicates else np.arange(len(samples))
    averaging = _indicators(units).T
    averaging /= averaging.sum(axis=1, keepdims=True)
    matrix = averaging @ np.asarray(model, dtype=float)
    if not np.isfinite(matrix).all():
        raise InputError(f"the design {formula!r} is not a finite number for every sample")
    if not _estimable(matrix, level_rows):
        raise InputError(_why_confounded(matrix, level_rows, model.model_spec, used, column))
    basis = orth(matrix)

    # Groups may stray from a straight line. That is no variance between samples, if replicates can tell.
    scatter = basis
    if trend and not between_replicates and (guessed or samples[replicate].nunique() > 1):
        scatter = orth(np.hstack([basis, _indicators(samples[group_by].to_numpy())]))
    replicated = scatter.shape[1] < len(scatter)
    if not replicated:
        about_the_line = trend and len(basis) - basis.shape[1] >= 2
        scatter = basis if about_the_line else np.ones((len(basis), 1))
    return Design(
        formula,
        column,
        [f"{level:.3g}" if trend else level for level in levels],
        averaging,
        basis,
        level_rows @ np.linalg.pinv(matrix) @ basis,
        averaging @ np.equal.outer(tested.to_numpy(), levels),
        averaging @ (tested.to_numpy() - levels[0]) / np.ptp(levels) if trend else None,
        scatter,
        replicated,
        paired=replicate in used,
    )


def _indicators(labels: np.ndarray) -> np.ndarray:
    return np.equal.outer(labels, pd.unique(labels)).astype(float)


def _check_columns(samples: pd.DataFrame, used: list[str], column: str, formula: str) -> None:
    if column not in used:
        raise InputError(f"the design {formula!r} lacks {column!r}, which is the column to be tested")
    for name in used:
        if len(blank := samples.index[samples[name].isna()]):
            raise InputError(f"{name!r} has no value for the sample {' / '.join(blank[0])}")
        if name != column and is_number(samples[name]) and f"C({name})" not in formula:
            logger.info("%s is a number, so it is taken as a slope; C(%s) makes it categories", name, name)


def _estimable(matrix: np.ndarray, level_rows: np.ndarray) -> bool:
    """Whether the samples decide every difference between the levels."""
    steps = level_rows[1:] - level_rows[0]
    return np.allclose(steps @ np.linalg.pinv(matrix) @ matrix, steps, atol=1e-6 * np.abs(steps).max())


def _why_confounded(
    matrix: np.ndarray, level_rows: np.ndarray, spec: Any, used: list[str], column: str
) -> str:
    def resolves(name: str) -> bool:
        dropped = spec.variable_indices.get(name, [])
        return _estimable(np.delete(matrix, dropped, axis=1), np.delete(level_rows, dropped, axis=1))

    others = [name for name in used if name != column]
    culprits = " and ".join(map(repr, [name for name in others if resolves(name)] or others))
    return (
        f"the design is confounded: in these samples, a difference in {column!r} cannot be told from one in "
        f"{culprits}. Leave that out of the design if you can assume that it has no effect"
    )
