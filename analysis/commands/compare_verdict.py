"""A comparison in words: what was asked, what was found, and how far to trust it."""

from analysis import __version__
from analysis.commands.report import Report
from analysis.kinetics.comparison import Comparison

_TESTS = {
    "paired": "a weighted linear model of the samples, paired by replicate, with moderated variances",
    "unpaired": "a weighted linear model of the samples, with moderated variances",
    "published": "Welch's t-test of each parameter across replicates, as in the paper",
    "likelihood ratio": "likelihood ratios, widened by the variance between samples that most genes show",
}
_CAUSES = {
    "size": "in burst size",
    "shape": "in shape",
    "frequency": "in burst frequency",
    "both": "in size and frequency",
    **dict.fromkeys(["splicing", "degradation"], "in splicing or degradation"),
    **dict.fromkeys(["several", "unresolved"], "for mixed or unclear reasons"),
}
_LARGE_SHIFT = 0.5  # log2


def title(result: Comparison) -> str:
    """The question."""
    return {
        "pair": f"{result.second} against {result.first}",
        "any": f"Differences among {len(result.samples)} groups of {result.column}",
        "trend": f"Trend in {result.column}, from {result.first} to {result.second}",
    }[result.question]


def _rule(result: Comparison) -> str:
    if result.method == "published":
        return "by the paper's thresholds"
    return f"at a false discovery rate of {100 * result.fdr:g}%"


def finding(result: Comparison) -> str:
    """The answer."""
    tested, called = (result.genes["status"] == "ok").sum(), result.changed["change"]
    text = f"{len(called):,} of {tested:,} tested genes changed {_rule(result)}"
    counts = called.map(_CAUSES).value_counts()
    parts = [f"{counts[cause]:,} {cause}" for cause in dict.fromkeys(_CAUSES.values()) if cause in counts]
    return f"{text}: {', '.join(parts)}." if parts else f"{text}."


def methods(result: Comparison) -> str:
    """A paragraph for a paper."""
    question = {
        "pair": f"a difference between {result.second} and {result.first}",
        "any": f"any difference among {len(result.samples)} groups of {result.column}",
        "trend": f"a linear trend in {result.column}",
    }[result.question]
    design = f" (design {result.design})" if result.method in ("paired", "unpaired") else ""
    correction = "" if result.method == "published" else " (Benjamini & Hochberg 1995)"
    return (
        f"Burst parameters (Gorin & Pachter 2023) were fitted to each group of cells at one shared sampling "
        f"point with scnoise {__version__}. Genes were tested for {question} by {_TESTS[result.method]}"
        f"{design}, leaving out rejected fits. Changes were called {_rule(result)}{correction}. Equal "
        "changes in the relative rates of splicing and degradation were read as a change in burst frequency."
    )


def add_checks(report: Report, result: Comparison) -> None:
    """Say what the calls speak for, how many genes they cover, and what was taken out of all of them."""
    genes = result.genes
    if result.method == "likelihood ratio":
        differing = (genes["q_value_cells"] <= result.fdr).sum()
        report.check(
            "caution",
            "Replicates",
            "There are none, so a gene is called only if it stands out from the differences that most genes "
            f"show. {differing:,} genes differ between these very cells (q_value_cells), but two libraries "
            "of one cell type also differ in most genes by that measure. Confirm a call in further samples.",
        )
    else:
        count = sum(map(len, result.samples.values()))
        report.check(
            "passed", "Replicates", f"Changes were judged against the scatter among {count} samples."
        )

    tested, rejected = (genes["status"] == "ok").sum(), (genes["status"] == "poor_fit").sum()
    text = f"{tested:,} were tested."
    if rejected:
        text += f" Counts that do not follow the model kept {rejected:,} more from a test."
    if rejected > tested / 2:
        text += " A group may still mix cell types."
    report.check("failed" if not tested else "caution" if rejected > tested / 2 else "passed", "Genes", text)

    if (shift := abs(result.shifts.get("b", 0))) and tested:
        report.check(
            "caution" if shift > _LARGE_SHIFT else "passed",
            "Shared shift",
            f"Most genes differ {2**shift:.2f}-fold in their apparent burstiness. That cannot be told from a "
            "difference in capture or in how alike the cells are, and was removed from every gene.",
        )
