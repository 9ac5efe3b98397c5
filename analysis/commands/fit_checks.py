"""The verdict on a run of ``scnoise fit``."""

import pandas as pd

from analysis.commands.fit_methods import sampling_sentence
from analysis.commands.report import Report
from analysis.commands.report.page import State
from analysis.kinetics.results import Fit, Sampling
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


def add_checks(report: Report, status: pd.Series, sampling: Sampling, fit: Fit, whose: str) -> None:
    """Judge the `status` of all fits and their capture rates, and the trend with length in one `fit`."""
    _test_of_fit(report, status)
    _limits(report, status)
    if fit.settings.noise != "none":
        state: State = "caution" if sampling.status == "unidentified" else "passed"
        report.check(state, "Capture rates", sampling_sentence(sampling, fit.settings))
    _length_trend(report, fit, whose)


def _state(share: float, thresholds: tuple[float, float]) -> State:
    return "failed" if share > thresholds[1] else "caution" if share > thresholds[0] else "passed"


def _test_of_fit(report: Report, status: pd.Series) -> None:
    passed, rejected, untested = ((status == name).sum() for name in ("ok", "poor_fit", "untested"))
    tested = passed + rejected
    state = _state(rejected / max(tested, 1), REJECTED)
    text = f"The model describes the counts in {passed:,} of the {tested:,} fits that could be tested."
    if state != "passed":
        text += " The usual cause of misfit is a mixture of cell types: fit them apart with --group-by."
    if untested > tested or not tested:
        state = "caution" if state == "passed" else state
        text += " Most fits have too few cells or counts for the test, so misfit could go unseen."
    report.check(state, "Fit of the model", text)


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
        f"{10**slope:.2g} times the {_PARAMETERS[name]}" for name, slope in trends["slope"].items()
    )
    text = f"A gene ten times as long as another has{whose}, on average, {factors}."
    if is_steep.any():
        text += (
            " That is steep, so length may not be fully allowed for: compare a gene between groups or with "
            "genes of like length, not long genes with short ones."
        )
    report.check("caution" if is_steep.any() else "passed", "Trend with gene length", text)
