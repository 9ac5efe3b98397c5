"""What a notebook needs beyond data: saving figures, recording claims, and saying what a tier lacks."""

import math
import os
import re
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from analysis.replication import sources, verdicts
from analysis.replication.cache import write_record
from analysis.replication.cards import card
from analysis.replication.estimates import Estimate, exact
from analysis.replication.study import Study
from analysis.replication.verdicts import Finding

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

RECORD_VARIABLE = "SCNOISE_RECORD"  # names the file for `Notebook.finish`
CAPTION_POINTS = 6
DOTS_PER_INCH = 200  # of a PNG, and of the clouds of points in a PDF


class NothingToShow(Exception):
    """Ends a notebook, without failing it, where the tier lacks what the rest needs."""


def _names(data: Sequence[str]) -> tuple[str, ...]:
    return (data,) if isinstance(data, str) else tuple(data)


class Notebook(Study):
    """A `Study`, with the outputs of one notebook."""

    def __init__(self, tier: str = "demo", smoke: bool = False, *, root: Path | None = None) -> None:
        import pandas as pd

        from analysis.plots import style

        super().__init__(tier, smoke, root=root)
        style.use()
        pd.set_option("display.multi_sparse", False)  # each row names itself, as it must on a narrow page
        warnings.filterwarnings("ignore", "IProgress not found")  # progress bars fall back to text
        self.figures: list[str] = []
        self.findings: dict[str, list[Finding]] = {}

    def describe(self, data: Sequence[str]) -> str:
        """The data sets by title, with their standing."""
        entries = map(self.dataset, _names(data))
        return verdicts.describe([(entry.standing, str(entry.title)) for entry in entries], self.smoke)

    def label(self, name: str) -> str:
        """A data set's title for an axis, which says if it is a stand-in."""
        entry = self.dataset(name)
        return f"{entry.title} (stand-in)" if entry.standing == "stand-in" else str(entry.title)

    def save(self, figure: "Figure", name: str, *, data: Sequence[str], alt: str = "") -> None:
        """Name the data under a figure, write it as PNG and PDF, and show it; `alt` says what it shows."""
        from IPython.display import Image, display
        from matplotlib import pyplot as plt

        width = int(figure.get_figwidth() * 72 / (0.58 * CAPTION_POINTS))
        caption = textwrap.fill(self.describe(data), width)
        figure.text(0, -0.01, caption, va="top", size=CAPTION_POINTS, color="0.35", parse_math=False)
        folder = self.results / "figures"
        folder.mkdir(parents=True, exist_ok=True)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        files = [f"{name}.png", f"{name}.pdf"]
        # Laid out once: with any layout engine, even "none", each format would be drawn twice.
        with plt.rc_context({"figure.constrained_layout.use": False}):
            figure.set_layout_engine(None)
            box = figure.get_tightbbox().padded(0.05)
            for file in files:
                figure.savefig(folder / file, bbox_inches=box, dpi=100 if self.smoke else DOTS_PER_INCH)
        plt.close(figure)
        self.figures += files
        shown = Image(folder / files[0], width=round(box.width * 110), alt=alt or name.replace("_", " "))
        display(shown, metadata={"figure": name})

    def say(self, markdown: str) -> None:
        """Show computed text. Any HTML in it, as from a gene's name, stays text."""
        from IPython.display import Markdown, display

        display(Markdown(re.sub("<(?=[A-Za-z/!?])", "&lt;", markdown)))

    def lacks(self, what: str, ax: "Axes | None" = None) -> None:
        """Say, in a panel or else in the notebook, that the tier has no `what`."""
        for article in ("a ", "an "):
            what = what.removeprefix(article)
        message = f"The {self.tier} tier has no {what}."
        if ax is None:
            self.say(f"*{message}*")
        else:
            from analysis.plots.common import no_data

            no_data(ax, message)

    def stop(self, what: str) -> NoReturn:
        """End the notebook, saying that the tier has no `what`."""
        self.lacks(what)
        self.finish()
        raise NothingToShow(what)

    def require(self, role: str, what: str) -> None:
        """`stop`, unless `role` is filled."""
        if not self.role(role):
            self.stop(what)

    def claim(
        self,
        claim: str,
        value: Estimate | float | Mapping[Any, Estimate],
        *,
        data: Sequence[str] = (),
        truth: float | None = None,
    ) -> None:
        """Record our values for a published claim, and show the verdict.

        Parameters
        ----------
        value
            An `Estimate` for each data set that gives one, by its name or by a tuple of names. Or one
            estimate, from `data`; a plain number counts as exact. NaN values are left out.
        data, truth
            For one estimate: the data sets behind it and, if they are simulated, the planted value.
        """
        from IPython.display import HTML, display

        if not isinstance(value, Mapping):
            one = value if isinstance(value, Estimate) else exact(value)
            value = {_names(data): one if truth is None else one.planted(truth)}
        if not value:
            return
        findings = [
            self._finding(_names(names), estimate)
            for names, estimate in value.items()
            if names and math.isfinite(estimate.value)
        ]
        self.findings[claim] = findings
        display(HTML(card(claim, self.published(claim), findings)))

    def _finding(self, names: tuple[str, ...], estimate: Estimate) -> Finding:
        entries = [self.dataset(name) for name in names]
        return Finding(
            value=estimate.value,
            low=-math.inf if math.isnan(estimate.low) else estimate.low,
            high=math.inf if math.isnan(estimate.high) else estimate.high,
            truth=estimate.truth if any(entry.simulated for entry in entries) else None,
            standing=max((entry.standing for entry in entries), key=list(verdicts.STANDINGS).index),
            titles=[str(entry.title) for entry in entries],
            batch=entries[0].batch or names[0],
            smoke=self.smoke,
        )

    def finish(self) -> None:
        """Write down what the notebook read and made, if it is the runner that runs it."""
        if not (record := os.environ.get(RECORD_VARIABLE)):
            return
        self.uses_code(*sources.loaded(), *sources.PACKAGE.glob("plots/*.mplstyle"))
        findings = {claim: [one.model_dump() for one in found] for claim, found in self.findings.items()}
        write_record(Path(record), inputs=self.inputs, figures=self.figures, findings=findings)
