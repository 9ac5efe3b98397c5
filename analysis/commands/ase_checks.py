"""The verdict at the top of the report of ``scnoise ase``."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.ase import SpikeCheck, StochasticASE
from analysis.commands.report import Report
from analysis.commands.report.page import State

STATES: dict[str, State] = {"holds": "passed", "too liberal": "failed"}
#: A median allelic fraction farther than this from 0.5 is pointed out.
NOTABLE_BIAS = 0.02


def add_checks(report: Report, groups: Mapping[str, StochasticASE]) -> None:
    """The checks of one result, whose name is empty, or of several. One that all groups pass takes a line."""
    results = list(groups.values())
    for position, first in enumerate(results[0].checks):
        title = "Spike-in check" if isinstance(first, SpikeCheck) else "Check on redrawn counts"
        checks = {name: result.checks[position] for name, result in groups.items()}
        if len(checks) > 1 and all(check.verdict == "holds" for check in checks.values()):
            most = max(check.share_below(0.05) for check in checks.values())
            report.check(
                "passed", title, f"In every group, at most {most:.1%} of {first.CASES} reach P < 0.05."
            )
            continue
        for name, check in checks.items():
            report.check(
                STATES.get(check.verdict, "caution"), title, f"{name}: " * bool(name) + check.message
            )
    if results[0].settings["procedure"] != "published":
        _add_power(report, results)
    _add_bias(report, results)


def _add_power(report: Report, results: Sequence[StochasticASE]) -> None:
    tables = (result.table for result in results)
    detectable = pd.concat(table.loc[table["status"] != "no counts", "detectable_rho"] for table in tables)
    if detectable.notna().mean() > 0.5:
        typical = detectable.fillna(np.inf).median()
        report.check(
            "passed",
            "Power",
            "On a scale from 0 (all cells draw on the alleles alike) to 1 (each uses only one), the median "
            f"gene would have been found at ρ = {typical:.2g}. Weaker variation may be missed.",
        )
    else:
        report.check(
            "caution",
            "Power",
            f"In {detectable.isna().mean():.0%} of the genes with counts, not even cells that each use one "
            "allele would surely have been found. For those, the lack of a call shows nothing.",
        )


def _add_bias(report: Report, results: Sequence[StochasticASE]) -> None:
    low, high = max((result.settings["balanced"] for result in results), key=np.ptp)
    if high - low > NOTABLE_BIAS:
        allele, share = ("A", high) if high > 0.5 else ("B", 1 - low)
        report.check(
            "passed",
            "Mapping bias",
            f"The median gene has {'up to ' * (len(results) > 1)}{share:.0%} of its counts from allele "
            f"{allele}. Only genes that lean more than that, or the other way, are called imbalanced.",
        )
