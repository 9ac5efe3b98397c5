"""Cells parted into samples by their labels, and what else is known about each sample."""

import numpy as np
import pandas as pd

from analysis.errors import InputError

_DEFAULT_BINS = 5
_MOST_LEVELS = 20  # a column of fractions with more distinct values than this is a continuous one


def label_values(obs: pd.DataFrame, column: str, bins: int | None = None) -> pd.Categorical:
    """A column as text, with blank labels missing, or as `bins` ranges that hold equally many cells.

    The categories are in the column's own order if it has one, and otherwise sorted.
    """
    if column not in obs:
        known = ", ".join(map(str, obs.columns)) or "none"
        raise InputError(f"the cells have no column {column!r}; their columns are: {known}")
    values = obs[column]
    text = values.astype("string").str.strip().replace("", pd.NA)
    numbers = _numbers(values)
    if bins is None and numbers is not None and numbers.nunique() > _MOST_LEVELS and (numbers % 1).any():
        bins = _DEFAULT_BINS
    if bins is not None:
        if numbers is None or bins < 2:
            raise InputError(
                f"only a column of numbers can be cut into bins, and into two or more: {column!r}"
            )
        ranges = pd.qcut(numbers.where(np.isfinite(numbers)), bins, duplicates="drop").array
        count = len(ranges.categories)
        return ranges.rename_categories([f"bin{k + 1:0{len(str(count))}}" for k in range(count)])
    key = values if getattr(values.dtype, "ordered", False) else text if numbers is None else numbers
    order = pd.DataFrame({"key": key, "text": text}).drop_duplicates().dropna().sort_values(["key", "text"])
    return pd.Categorical(text.astype(object), order["text"].unique().astype(object))


def _numbers(values: pd.Series) -> pd.Series | None:
    """The column as numbers, even if it was read as text; None unless all that is not blank is a number."""
    if pd.api.types.is_bool_dtype(values):
        return None
    if pd.api.types.is_numeric_dtype(values):
        return values.astype(float)
    try:
        return pd.to_numeric(values.astype(object).where(values.notna() & (values != ""))).astype(float)
    except (ValueError, TypeError):
        return None


def members(labels: pd.DataFrame) -> dict[tuple[str, ...], np.ndarray]:
    """The positions of the cells that have each combination of labels, in the order of the categories."""
    numbered = labels.reset_index(drop=True)
    return {key: rows.index.to_numpy() for key, rows in numbered.groupby(list(labels), observed=True)}


def covariates(obs: pd.DataFrame, samples: dict[tuple[str, ...], np.ndarray]) -> pd.DataFrame:
    """For each sample, the columns that are constant within all of them, and the means of other numbers."""
    sample_of = np.repeat(np.arange(len(samples)), [len(rows) for rows in samples.values()])
    columns = {}
    for name, values in obs.iloc[np.concatenate(list(samples.values()))].items():
        if not isinstance(name, str) or not pd.api.types.is_scalar(values.iloc[0]):
            continue
        if (values.groupby(sample_of).nunique(dropna=False) == 1).all():
            columns[name] = values.groupby(sample_of).first()
        elif (numbers := _numbers(values)) is not None:
            columns[name] = numbers.groupby(sample_of).mean()
    index = pd.MultiIndex.from_tuples(samples, names=["group", "replicate"])
    return pd.DataFrame(columns, range(len(samples))).set_axis(index)
