"""The one rule by which every claim is judged; docs/verdicts.md gives the reasons."""

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel

from analysis.replication.claims import Claim

# From the strongest to the weakest.
STANDINGS = {
    "original": "The paper's data",
    "subset": "Part of the paper's data",
    "stand-in": "Stand-in real data",
    "simulated": "SIMULATED data",
}
OWN = {"original", "subset"}

REPRODUCED, DIFFERS, INCONCLUSIVE = "reproduced", "differs", "inconclusive"
STAND_IN_AGREES, STAND_IN_DISAGREES = "stand-in agrees", "stand-in disagrees"
RECOVERED, MISSED = "planted truth recovered", "planted truth missed"
NOT_TESTABLE = "not testable on this data"
VERDICTS = (
    REPRODUCED,
    DIFFERS,
    INCONCLUSIVE,
    STAND_IN_AGREES,
    STAND_IN_DISAGREES,
    RECOVERED,
    MISSED,
    NOT_TESTABLE,
)


class Finding(BaseModel):
    """Our value for a claim on one data set, or on a few that give one value together.

    Attributes
    ----------
    low, high
        The 95% interval; infinite where the data give none.
    truth
        On simulated data, the value that was planted.
    standing
        The weakest of the data sets' standings.
    titles
        The data sets.
    batch
        Findings of one batch rest on the same genes, so their errors do not average out.
    """

    value: float
    low: float
    high: float
    truth: float | None = None
    standing: str
    titles: list[str]
    batch: str = ""
    smoke: bool = False


class Judgement(NamedTuple):
    """The `verdict`, the findings that `counted` towards it, and their mean with its interval and truth."""

    verdict: str
    counted: list[Finding]
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    truth: float | None = None


def judge(claim: Claim, findings: Sequence[Finding]) -> Judgement:
    """Judge a claim on the best data that there is: the paper's own, else a stand-in, else a simulation."""
    counted = _best(claim, findings)
    if not counted:
        return Judgement(NOT_TESTABLE, [])
    truths = [finding.truth for finding in counted if finding.truth is not None]
    truth = fmean(truths) if len(truths) == len(counted) else None
    result = Judgement(NOT_TESTABLE, counted, *_mean(counted), truth)
    return result._replace(verdict=_verdict(claim, result))


def _best(claim: Claim, findings: Sequence[Finding]) -> list[Finding]:
    enough = {"original"} if claim.needs == "original" else OWN
    for standings in (enough, OWN, {"stand-in"}, {"simulated"}):
        if found := [finding for finding in findings if finding.standing in standings]:
            return found
    return []


def _mean(findings: list[Finding]) -> tuple[float, float, float]:
    """The mean value and its interval. Errors add up within a batch, and in quadrature between batches."""
    below: dict[str, float] = defaultdict(float)
    above: dict[str, float] = defaultdict(float)
    for finding in findings:
        below[finding.batch] += (finding.value - finding.low) / len(findings)
        above[finding.batch] += (finding.high - finding.value) / len(findings)
    mean = fmean(finding.value for finding in findings)
    ends = mean, mean - math.hypot(*below.values()), mean + math.hypot(*above.values())
    value, low, high = (round(end, 12) for end in ends)  # rounding error must not cross a range's end
    return value, low, high


def _verdict(claim: Claim, result: Judgement) -> str:
    standings = {finding.standing for finding in result.counted}
    if any(finding.smoke for finding in result.counted):
        return NOT_TESTABLE
    if "simulated" in standings:
        if result.truth is None or claim.recovery is None:
            return NOT_TESTABLE
        return RECOVERED if abs(result.value - result.truth) <= claim.recovery else MISSED
    if not standings <= {"original": {"original"}, "subset": OWN, "real": standings}[claim.needs]:
        return NOT_TESTABLE
    overall = place(claim, result.low, result.high)
    each = {place(claim, finding.low, finding.high) for finding in result.counted}
    if overall == "inside" and "outside" not in each:
        return REPRODUCED if standings <= OWN else STAND_IN_AGREES
    if overall == "outside" and "inside" not in each:
        return DIFFERS if standings <= OWN else STAND_IN_DISAGREES
    return INCONCLUSIVE


def place(claim: Claim, low: float, high: float) -> str:
    """Whether an interval lies wholly ``inside`` the accepted range, wholly ``outside``, or ``across``."""
    least, most = claim.bounds
    if least <= low and high <= most:
        return "inside"
    return "outside" if high < least or low > most else "across"


def describe(data: Sequence[tuple[str, str]], smoke: bool) -> str:
    """Data sets, given as (standing, title), in words."""
    titles: dict[str, list[str]] = defaultdict(list)
    for standing, title in dict.fromkeys(data):
        titles[STANDINGS[standing]].append(title)
    text = " | ".join(f"{standing}: {'; '.join(names)}" for standing, names in titles.items())
    return f"{text} (subsampled for a smoke run)" if text and smoke else text


def number(value: float | None) -> str:
    """A value to three figures; empty if there is none."""
    if value is None or not math.isfinite(value):
        return ""
    return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def row(claim: Claim, findings: Sequence[Finding]) -> dict[str, str]:
    """One line of ``claims.csv``."""
    result = judge(claim, findings)
    data = [(finding.standing, title) for finding in result.counted for title in finding.titles]
    return {
        "claim": claim.claim,
        "published": claim.published,
        "ours": number(result.value),
        "data": describe(data, any(finding.smoke for finding in findings)) or "none in this tier",
        "verdict": result.verdict,
        "planted": number(result.truth),
        "accepted": claim.tolerance,
        "source": claim.source,
        "low": number(result.low),
        "high": number(result.high),
    }
