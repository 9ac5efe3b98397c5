"""What a notebook needs beyond data: saving figures, recording claims, and saying what a tier lacks."""

import html
import math
import re
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analysis.replication import claims, sources
from analysis.replication.cache import write_record
from analysis.replication.study import Study

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

CAPTION_POINTS = 6


class EmptyRole(Exception):
    """The role, which is its message, is one that a notebook cannot do without. The notebook ends there."""


class Notebook(Study):
    """A `Study`, with the outputs of one notebook."""

    def __init__(self, tier: str = "demo", smoke: bool = False, *, root: Path | None = None) -> None:
        from analysis.plots import style

        super().__init__(tier, smoke, root=root)
        style.use()
        warnings.filterwarnings("ignore", "IProgress not found")  # progress bars fall back to text
        self.figures: list[str] = []
        self.findings: dict[str, claims.Finding] = {}

    def describe(self, data: Sequence[str]) -> str:
        """The data sets by title, with their standing."""
        if isinstance(data, str):
            data = [data]
        titles: dict[str, list[str]] = {}
        for entry in map(self.dataset, dict.fromkeys(data)):
            titles.setdefault(claims.STANDINGS[entry.standing], []).append(str(entry.title))
        text = " | ".join(f"{standing}: {'; '.join(names)}" for standing, names in titles.items())
        return f"{text} (subsampled for a smoke run)" if text and self.smoke else text

    def save(self, figure: "Figure", name: str, *, data: Sequence[str]) -> None:
        """Name the data under a figure, write it as PNG and PDF, and show it."""
        from IPython.display import Image, display
        from matplotlib import pyplot as plt

        width = int(figure.get_figwidth() * 72 / (0.58 * CAPTION_POINTS))
        caption = textwrap.fill(self.describe(data), width)
        figure.text(0, -0.01, caption, va="top", size=CAPTION_POINTS, color="0.35", parse_math=False)
        folder = self.results / "figures"
        folder.mkdir(parents=True, exist_ok=True)
        figure.draw_without_rendering()
        figure.set_layout_engine("none")  # lay out once for both formats
        box = figure.get_tightbbox().padded(0.05)
        figure.savefig(folder / f"{name}.png", bbox_inches=box, dpi=100 if self.smoke else 300)
        figure.savefig(folder / f"{name}.pdf", bbox_inches=box, dpi=100 if self.smoke else 300)
        plt.close(figure)
        self.figures += [f"{name}.png", f"{name}.pdf"]
        display(Image(folder / f"{name}.png", width=round(box.width * 110), alt=name.replace("_", " ")))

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

    def require(self, role: str, what: str) -> None:
        """End the notebook, saying that the tier has no `what`, unless `role` is filled. Call it first."""
        if not self.role(role):
            self.lacks(what)
            raise EmptyRole(role)

    def claim(self, claim: str, value: float, *, data: Sequence[str], truth: float | None = None) -> None:
        """Record our value for a published claim, and show the verdict.

        Parameters
        ----------
        value
            NaN if the data cannot give one.
        data
            The data sets behind `value`.
        truth
            On simulated data, the value that was planted.
        """
        from IPython.display import HTML, display

        published = self.published(claim)
        finding = claims.Finding(
            value=float(value) if math.isfinite(value) else None,
            truth=None if truth is None or math.isnan(truth) else float(truth),
            standings=[self.dataset(name).standing for name in ([data] if isinstance(data, str) else data)],
            data=self.describe(data),
            smoke=self.smoke,
        )
        self.findings[claim] = finding
        row = {key: html.escape(text) for key, text in claims.row(published, finding).items()}
        ours = (row["ours"] or "no value") + (f" (planted: {row['planted']})" if row["planted"] else "")
        lines = f"Published: {row['published']}. Ours: {ours}. Verdict: <b>{row['verdict']}</b>."
        display(HTML(f"<p><b>{row['claim']}</b><br>{lines}</p>"))

    def finish(self, record: str) -> None:
        """Write down what the notebook read and made. The runner calls this after the last cell."""
        self.uses_code(*sources.loaded(), *sources.PACKAGE.glob("plots/*.mplstyle"))
        findings = {claim: finding.model_dump() for claim, finding in self.findings.items()}
        write_record(Path(record), inputs=self.inputs, figures=self.figures, findings=findings)
