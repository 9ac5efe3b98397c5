"""The options of the test, checked before any counts are touched."""

from typing import Any, Literal, get_args

from analysis.ase.calls import significance_level
from analysis.errors import InputError
from analysis.noise import Kind
from analysis.procedure import Procedure, is_published

NullName = Literal["expression", "binomial", "spike-ins"]


def checked_settings(
    has_spikes: bool,
    kind: Kind,
    null: NullName | None,
    procedure: Procedure,
    alpha: float | None,
    expected_fraction: float | None,
    jobs: int | None,
) -> dict[str, Any]:
    """The arguments of `stochastic_ase` with their defaults filled in. A null that cannot hold is refused."""
    null = null or ("spike-ins" if has_spikes else "expression")
    if kind not in get_args(Kind):
        raise InputError(f"kind must be 'umi' or 'reads', not {kind!r}")
    if null not in get_args(NullName):
        raise InputError(f"null must be 'expression', 'binomial' or 'spike-ins', not {null!r}")
    if null == "spike-ins" and not has_spikes:
        raise InputError("the null 'spike-ins' needs the spike-ins' counts and input")
    if is_published(procedure) and null != "spike-ins":
        raise InputError("the published procedure tests against spike-ins: give them, and no other null")
    if null == "binomial" and kind == "reads":
        raise InputError(
            "the binomial null is for UMIs: a molecule gives many reads, so most genes would be called"
        )
    if expected_fraction is not None and not 0 < expected_fraction < 1:
        raise InputError(f"expected_fraction must lie between 0 and 1, not {expected_fraction}")
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    return {
        "kind": kind,
        "null": null,
        "procedure": procedure,
        "alpha": significance_level(alpha, procedure),
        "balanced": None if expected_fraction is None else (expected_fraction, expected_fraction),
    }
