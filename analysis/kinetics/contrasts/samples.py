"""Which samples a comparison uses, and which of their columns it tests."""

from collections.abc import Sequence

import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.contrasts.design import formula_columns, is_number, known_columns
from analysis.kinetics.groups import GroupFits


def sample_table(groups: GroupFits) -> pd.DataFrame:
    """One row for each fit, by (group, replicate). The first two columns repeat those two."""
    keys = [(group, replicate) for group, fits in groups.fits.items() for replicate in fits]
    index = pd.MultiIndex.from_tuples(keys)
    replicate = "(replicate)" if groups.replicate in (None, groups.group_by) else groups.replicate
    table = pd.DataFrame(keys, index, [groups.group_by, replicate])
    if groups.covariates is not None:
        table = table.join(groups.covariates.drop(columns=table.columns, errors="ignore").reindex(index))
    return table.apply(lambda values: values if is_number(values) else _categories(values))


def _categories(values: pd.Series, order: Sequence[str] | None = None) -> pd.Series:
    """As text, in `order`, or else in the order that the values have or first appear in."""
    text = values.map(_label, na_action="ignore").astype(object)
    if order is None:
        ordered = is_number(values) or isinstance(values.dtype, pd.CategoricalDtype)
        order = list(text.loc[values.sort_values().index if ordered else values.index].dropna().unique())
    return text.astype(pd.CategoricalDtype(pd.Index(order, dtype=object)))


def _label(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def _spelling(level: object, known: Sequence[str]) -> str:
    """A level as the samples have it: the same text, or else the one that is the same number."""
    text, names = _label(level), pd.Index(known, dtype=object)
    same = names[pd.to_numeric(names, errors="coerce") == pd.to_numeric(text, errors="coerce")]
    return same[0] if text not in names and len(same) == 1 else text


def samples_by_level(samples: pd.DataFrame, column: str) -> dict[str, list[tuple[str, str]]]:
    """The (group, replicate) at each level of `column`, in order. Those of a trend are listed by group."""
    values = samples[column].sort_values(kind="stable")
    of_replicates = column != samples.columns[0] and (values.groupby(level=1).nunique() == 1).all()
    by_group = is_number(values) and not of_replicates
    labels = values.index.get_level_values(0) if by_group else values.map(_label).to_numpy()
    return {label: list(values.index[labels == label]) for label in pd.unique(labels)}


def choose_samples(
    groups: GroupFits,
    pair: tuple[str | None, str | None],
    among: Sequence[str] | None,
    trend: bool | str | Sequence[str],
    design: str | None,
    contrast: str | None,
) -> tuple[pd.DataFrame, str]:
    """The rows of `sample_table` that take part, and the column to test; see `analysis.kinetics.compare`.

    That column is numeric for a trend. Otherwise it is categorical, with the reference level first.
    """
    samples = sample_table(groups)
    if among is not None:
        samples = _with_levels(samples, groups.group_by, [among] if isinstance(among, str) else among)
    if isinstance(trend, str) and contrast not in (None, trend):
        raise InputError(f"test either the trend in {trend!r} or the contrast in {contrast!r}, not both")
    column = trend if isinstance(trend, str) else contrast or groups.group_by
    if design is not None and contrast is None and not isinstance(trend, str):
        used = formula_columns(design, samples)
        names_groups = bool(trend or among) or any(name in groups.fits for name in pair)
        if used and not (names_groups and column in used):
            column = used[-1]
    if column not in samples:
        raise InputError(f"there is no column {column!r} to test. {known_columns(samples)}")
    if len(blank := samples.index[samples[column].isna()]):
        raise InputError(f"{column!r} has no value for the sample {' / '.join(blank[0])}")

    if pair != (None, None):
        if trend:
            raise InputError("give either two groups or a trend, not both")
        samples = _with_levels(samples, column, _complete(pair, samples[column]))
    elif not isinstance(trend, bool | str):
        samples = _with_levels(samples, column, trend)
    if samples[column].nunique() < 2:
        raise InputError(
            f"there is nothing to compare: {column!r} is {samples[column].iloc[0]!r} in every sample"
        )
    if trend and not is_number(samples[column]):
        samples[column] = _positions(
            groups, samples, column, listed=not isinstance(trend, bool | str) or bool(among)
        )
    elif not trend and samples[column].nunique() == 2:
        samples[column] = _categories(samples[column])
    return samples, column


def _with_levels(samples: pd.DataFrame, column: str, levels: Sequence[str]) -> pd.DataFrame:
    """The samples at these levels of a column, which then has their order."""
    values = _categories(samples[column])
    levels = [_spelling(level, values.cat.categories) for level in levels]
    known = f"the groups are {', '.join(map(repr, values.cat.categories))}"
    if unknown := [level for level in levels if level not in values.cat.categories]:
        raise InputError(f"no group {unknown[0]!r} of {column!r} was fitted; {known}")
    if len(set(levels)) < len(levels):
        raise InputError(f"name two different groups, or more, each once; {known}")
    kept = samples[values.isin(levels)].apply(lambda each: each if is_number(each) else _categories(each))
    return kept.assign(**{column: _categories(kept[column], levels)})


def _complete(pair: tuple[str | None, str | None], values: pd.Series) -> list[str]:
    """Of two levels, one may be left out."""
    levels = list(_categories(values).cat.categories)
    if None in pair and len(levels) != 2:
        raise InputError(f"name two different groups, or none; the groups are {', '.join(map(repr, levels))}")
    given = [_spelling(level, levels) for level in pair if level is not None]
    other = next((level for level in levels if level not in given), "")
    return [other if level is None else level for level in pair]


def _positions(groups: GroupFits, samples: pd.DataFrame, column: str, *, listed: bool) -> pd.Series:
    """Where each sample stands along a trend over labels: in even steps if listed, or else at its number."""
    labels, covariates = samples[column], groups.covariates
    own = covariates[column] if covariates is not None and column in covariates else labels.astype(object)
    numbers = pd.to_numeric(own.astype(object), errors="coerce").reindex(samples.index)
    if numbers.notna().all():
        return numbers.astype(float)
    if listed or (isinstance(own.dtype, pd.CategoricalDtype) and own.cat.ordered):
        return labels.cat.codes + 1.0
    raise InputError(
        f"a trend needs the order of the groups: list them, or name a numeric column. {column!r} has "
        f"{', '.join(map(repr, labels.cat.categories))}"
    )
