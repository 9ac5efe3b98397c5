"""Every quantity's model of the samples, and the tables that contrasts between its levels give."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.kinetics.contrasts.changes import causes, shrink
from analysis.kinetics.contrasts.design import Design
from analysis.kinetics.contrasts.measures import Measure, Measures
from analysis.kinetics.contrasts.regression import Effect, Levels, cell_levels, sample_levels
from analysis.multiple_testing import q_values, simes

Pair = tuple[int | None, int]  # the positions of two levels; None stands for all the others


class _Models(NamedTuple):
    samples: Levels
    cells: Levels
    cautious: Levels


class Regressions:
    """The linear models of all quantities.

    `parameters` are those of the fits, such as ``b`` and ``beta``. With `cells_only`, samples are taken to
    differ by counting error alone.
    """

    def __init__(
        self, measures: Measures, design: Design, parameters: list[str], *, cells_only: bool = False
    ) -> None:
        self.measures, self.genes, self.parameters = measures, measures.genes, parameters
        self.first_parameter = {"b": "size", "shape": "shape"}.get(parameters[0], "")
        self.models: dict[str, _Models] = {}
        self.between: dict[str, float] = {}
        for name, measure in measures.quantities.items():
            value = _average(measure.value, design.averaging)
            variance, cautious = (_average(each, design.averaging**2) for each in measure[1:])
            cells = cell_levels(value, variance, design)
            samples, self.between[name] = (
                (cells, 0.0) if cells_only else sample_levels(Measure(value, variance, cautious), design)
            )
            self.models[name] = _Models(samples, cells, cell_levels(value, cautious, design))

    def any_difference(self) -> pd.DataFrame:
        """By gene: the p- and q-values for any difference among the levels."""
        models = self.models.values()
        table = _p_values(
            [m.samples.any_difference() for m in models], [m.cells.any_difference() for m in models]
        )
        return table.set_axis(self.genes)

    def contrasts(self, pairs: Sequence[Pair]) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One row for each pair and gene, in that order; and the same for each of the parameters in turn."""
        effects, cell_effects, folds = {}, {}, {}
        for name, models in self.models.items():
            effect, cells, cautious = (
                Effect(*np.concatenate([levels.difference(*pair) for pair in pairs], axis=1))
                for levels in models
            )
            counting = np.fmax(cautious.variance, cells.variance)
            folds[name] = shrink(effect, counting, np.maximum(effect.variance - cells.variance, 0))
            effects[name], cell_effects[name] = effect, cells
        cause = causes(effects, self.first_parameter)
        table = pd.concat(
            [
                pd.DataFrame(self._named_folds(folds, cause)),
                _p_values([e.p_value for e in effects.values()], [e.p_value for e in cell_effects.values()]),
            ],
            axis=1,
        )
        index = pd.Index(np.tile(self.genes, len(pairs)), name="gene")
        tests = []
        for parameter in self.parameters:
            name = "b" if parameter == "shape" else parameter
            columns = {f"log2_fold{suffix}": values for suffix, values in folds[name].items()}
            effect = effects[name]
            errors = {"se": np.sqrt(effect.variance), "df": effect.df, "p_value": effect.p_value}
            tests.append(pd.DataFrame({"parameter": parameter, **columns, **errors}, index))
        return table.assign(change=cause).set_axis(index), pd.concat(tests)

    def profiles(self, members: dict[str, np.ndarray]) -> pd.DataFrame:
        """Each gene's level in each set of samples, over its average: one row for each gene and set."""
        shown = {self.first_parameter: ("b", 1), "frequency": ("beta", -1), "mean": ("spliced", 1)}
        indicators = np.column_stack(list(members.values()))
        table = pd.DataFrame(
            {"group": np.tile(list(members), len(self.genes))}, self.genes.repeat(len(members))
        )
        for label, (name, sign) in shown.items():
            value, _, variance = self.measures.quantities[name]
            weights = np.where(np.isfinite(value), 1 / variance, 0)
            precision = np.where(weights @ indicators > 0, weights @ indicators, np.nan)
            levels = sign * (weights * np.nan_to_num(value)) @ indicators / precision
            say = np.nan_to_num(1 / (1 + 1 / precision))  # equal for all but the poorly measured
            average = np.nansum(say * levels, axis=1) / np.where(say.any(axis=1), say.sum(axis=1), np.nan)
            effect = Effect((levels - average[:, None]).ravel(), 1 / precision.ravel(), np.array(np.inf))
            for end, values in shrink(effect, effect.variance, np.zeros(1)).items() if label else ():
                table[f"log2_{label}{end}"] = values
        return table

    def _named_folds(
        self, folds: dict[str, dict[str, np.ndarray]], cause: np.ndarray
    ) -> dict[str, np.ndarray]:
        """β/k and γ/k cannot give three rates. Splicing is taken as fixed, unless it is the cause."""
        splicing, blank = cause == "splicing", np.full(len(cause), np.nan)
        opposite = {"": "", "_low": "_high", "_high": "_low"}
        named = {
            "size": folds["b"] if self.first_parameter == "size" else dict.fromkeys(opposite, blank),
            **({"shape": folds["b"]} if self.first_parameter == "shape" else {}),
            "frequency": {
                end: -np.where(splicing, folds["gamma"][other], folds["beta"][other])
                for end, other in opposite.items()
            },
            "splicing": {
                end: np.where(splicing, -folds["ratio"][other], np.nan) for end, other in opposite.items()
            },
            "degradation": {end: np.where(splicing, np.nan, folds["ratio"][end]) for end in opposite},
            "mean": folds["spliced"],
        }
        return {
            f"log2_fold_{name}{end}": values for name, ends in named.items() for end, values in ends.items()
        }


def _average(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weighted sums of the samples, NaN where one that has weight is missing."""
    return np.where(np.isnan(values) @ (weights.T > 0), np.nan, np.nan_to_num(values) @ weights.T)


def _p_values(samples: list[np.ndarray], cells: list[np.ndarray]) -> pd.DataFrame:
    """Simes' p-value over the quantities and its q-value, for the samples and for their cells."""
    table, rows = pd.DataFrame(), np.tile(np.arange(len(samples[0])), len(samples))
    for suffix, p_values in (("", samples), ("_cells", cells)):
        table[f"p_value{suffix}"] = simes(pd.Series(np.concatenate(p_values)), rows)
        table[f"p_value{suffix}"] = table[f"p_value{suffix}"].where(table["p_value"].notna())
        table[f"q_value{suffix}"] = q_values(table[f"p_value{suffix}"])
    return table


def call(table: pd.DataFrame, fdr: float) -> pd.DataFrame:
    """Keep ``change`` only where the q-value is within `fdr`, and add ``constant_mean``."""
    called = table["q_value"] <= fdr
    change = table["change"].where(called, np.where(table["q_value"].isna(), "not_tested", "none"))
    return table.assign(change=change, constant_mean=called & (table["log2_fold_mean"].abs() < 1))
