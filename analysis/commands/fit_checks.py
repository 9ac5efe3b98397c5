"""The verdict on a run of ``scnoise fit``."""

import numpy as np
import pandas as pd

from analysis.commands.fit_methods import sampling_sentence
from analysis.commands.report import Report
from analysis.commands.report.page import State
from analysis.kinetics.results import Fit, Settings
from analysis.kinetics.trends import length_trends

REJECTED = (0.25, 0.5)  # shares of the tested fits above which to be careful, and to give up
AT_LIMIT = (0.1, 0.5)  # the same for the share of fits that are stuck
STEEP = 0.3  # a slope of log10 on log10: twofold for each tenfold in length

_PARAMETERS = {
    "log10_b": "burst size",
    "log10_beta": "splicing rate",
    "log10_gamma": "degradation rate",
    "log10_shape": "shape",
}


def add_checks(report: Report, genes: pd.DataFrame, fit: Fit, whose: str, *, sizes_sought: bool) -> None:
    """Judge the rows of all fitted `genes`, and the settings and trends of one `fit`.

    Parameters
    ----------
    whose
        Words that name the group of `fit`, if it has one.
    sizes_sought
        Whether the counts were searched for differences between cells.
    """
    _test_of_fit(report, genes, fit, bool(whose))
    _limits(report, genes["status"])
    _cell_size(report, fit.settings, sizes_sought)
    _capture_rates(report, fit)
    _length_trend(report, fit, whose)


def _state(share: float, thresholds: tuple[float, float]) -> State:
    return "failed" if share > thresholds[1] else "caution" if share > thresholds[0] else "passed"


def _test_of_fit(report: Report, genes: pd.DataFrame, fit: Fit, is_grouped: bool) -> None:
    tested, rejected = genes["p_value"].count(), (genes["status"] == "poor_fit").sum()
    state = _state(rejected / max(tested, 1), REJECTED)
    text = f"The model describes the counts in {tested - rejected:,} of {tested:,} tested fits."
    if state != "passed":
        remedy = "try finer groups" if is_grouped else "fit them apart with --group-by"
        text += f" The usual cause of misfit is a mixture of cell types: {remedy}."
        if fit.settings.model != "bursty":
            text += " The default, bursty model may also suit these counts better."
        if fit.sampling.status == "fixed":
            text += " Wrong capture rates cause misfit too."
    if tested < len(genes) / 2:
        state = "caution" if state == "passed" else state
        text += " Most fits have too few cells or counts for the test, so misfit could go unseen."
    report.check(state, "Fit of the model", text)


def _cell_size(report: Report, settings: Settings, sizes_sought: bool) -> None:
    if settings.size_factors:
        share = " and its share of unspliced counts" if settings.unspliced_share else ""
        report.check("passed", "Cell size", f"The fits allow for each cell's size{share}.")
    elif sizes_sought:
        report.check("passed", "Cell size", "The counts show no difference in size between cells.")
    else:
        text = "Cells were taken as equal. If they differ in size or depth, burst sizes are overstated."
        report.check("caution", "Cell size", text)


def _capture_rates(report: Report, fit: Fit) -> None:
    """Rates that were given cannot be judged, and the fit itself warns of unidentified ones."""
    if fit.settings.noise == "none":
        text = "Capture was not modelled, so burst sizes count UMIs, which are far fewer than molecules."
        report.check("caution", "Capture rates", text)
    if fit.sampling.status in ("fixed", "unidentified"):
        return
    text = sampling_sentence(fit.sampling, fit.settings)
    limits = fit.settings.limits
    if limits and np.isclose(np.transpose(limits), fit.sampling.point, rtol=0, atol=1e-3).any():
        report.check("caution", "Capture rates", f"{text} That is the edge of the range: widen --limits.")
    else:
        report.check("passed", "Capture rates", text)


def _limits(report: Report, status: pd.Series) -> None:
    stuck = status.isin(["at_bound", "singular_hessian", "not_converged"])
    state = _state(stuck.mean(), AT_LIMIT)
    text = (
        f"{stuck.sum():,} of {len(status):,} fits have a parameter at its limit or found no clear best value."
    )
    if state != "passed":
        text += " Their numbers are not estimates. So many suggest too few counts, or wrong capture rates."
    report.check(state, "Parameter limits", text)


def _length_trend(report: Report, fit: Fit, whose: str) -> None:
    """Steep means that the whole 95% interval of a slope lies beyond `STEEP`."""
    trends = length_trends(fit).dropna()
    if trends.empty:
        return
    is_steep = (trends["low"] > STEEP) | (trends["high"] < -STEEP)
    factors = ", ".join(
        f"{10**slope:.2f} times the {_PARAMETERS[name]}" for name, slope in trends["slope"].items()
    )
    text = f"On average{whose}, a gene ten times as long as another has {factors}."
    if is_steep.any():
        text += (
            " That is steep, so length may not be fully allowed for: compare a gene between groups or with "
            "genes of like length, not long genes with short ones."
        )
    report.check("caution" if is_steep.any() else "passed", "Trend with gene length", text)
