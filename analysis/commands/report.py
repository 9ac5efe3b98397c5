"""A command's ``report.html``: one file, with its figures inside and no link to anything that it needs."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

import pandas as pd

PAGE = 25  # rows of a table shown at a time
MAX_ROWS = 20_000  # rows of a table that a report carries; its CSV file has them all
GORIN = (
    "Gorin G, Pachter L (2023). Length biases in single-cell RNA sequencing of pre-mRNA. "
    "Biophysical Reports 3, 100097. doi:10.1016/j.bpr.2022.100097"
)
KIM = (
    "Kim JK, Kolodziejczyk AA, Ilicic T, Teichmann SA, Marioni JC (2015). Characterizing noise structure in "
    "single-cell RNA-seq distinguishes genuine from technical stochastic allelic expression. "
    "Nature Communications 6, 8687. doi:10.1038/ncomms9687"
)
BENJAMINI = (
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful approach "
    "to multiple testing. Journal of the Royal Statistical Society B 57, 289–300."
)

Panel = Callable[[Any], None]  # draws on one matplotlib Axes


@dataclass
class Report:
    """A page that is built up in reading order. All text is escaped when it is rendered.

    Attributes
    ----------
    finding
        The result in a sentence or two; it is also printed.
    methods, references
        A paragraph that a user can adapt for a paper, and what it cites.
    """

    title: str
    finding: str
    methods: str = ""
    references: Sequence[str] = ()
    blocks: list[dict[str, Any]] = field(default_factory=list)

    def heading(self, text: str) -> None:
        """Start a section."""
        self.blocks.append({"heading": text})

    def text(self, text: str, *, code: bool = False) -> None:
        """Add a paragraph, or lines to type."""
        self.blocks.append({"code" if code else "text": text})

    def figure(self, panels: Sequence[Panel], caption: str) -> None:
        """Add a row of up to three panels."""
        if not panels:
            return
        try:
            png, inches = _draw(panels)
        except (ValueError, ArithmeticError) as error:  # odd data must not cost the user the results
            warnings.warn(f"A figure of the report could not be drawn: {error}", stacklevel=2)
            self.text(f"This figure could not be drawn ({error}): {caption}")
        else:
            self.blocks.append({"png": png, "caption": caption, "width": round(115 * inches)})

    def table(self, table: pd.DataFrame, caption: str = "") -> None:
        """Add a table with its index. A long one can be searched and sorted."""
        if len(table) > MAX_ROWS:
            caption += f" Only the first {MAX_ROWS:,} of {len(table):,} rows are here."
        table = table.head(MAX_ROWS).reset_index(drop=table.index.names == [None])
        numeric = [
            pd.api.types.is_numeric_dtype(column) and column.dtype != bool for _, column in table.items()
        ]
        rows = list(
            zip(*([_shown(value) for value in column.tolist()] for _, column in table.items()), strict=True)
        )
        self.blocks.append({"columns": list(table), "numeric": numeric, "rows": rows, "caption": caption})

    def render(self, log: dict[str, bool], record: dict[str, Any]) -> str:
        """The page, with the lines of the log (True for a warning) and the settings, inputs and versions."""
        from jinja2 import Environment, StrictUndefined

        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
        template = environment.from_string(
            files(__package__).joinpath("report.html").read_text(encoding="utf-8")
        )
        return template.render(**vars(self), **record, log=log, page=PAGE)


def _draw(panels: Sequence[Panel]) -> tuple[str, float]:
    """The panels as a base64 PNG, and its width in inches."""
    from matplotlib.figure import Figure

    from analysis.plots import style

    columns = len(panels)
    width, height = (2.9, 2.5) if columns > 1 else (4.4, 3.3)  # inches a panel
    image = io.BytesIO()
    with style.context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a name in another script
        figure = Figure(figsize=(columns * width, height))
        figure.set_layout_engine("none")  # fitting a layout would draw everything again
        for number, panel in enumerate(panels):
            left, extent = (number + 0.62 / width) / columns, (1 - 0.78 / width) / columns
            panel(figure.add_axes((left, 0.45 / height, extent, 1 - 0.8 / height)))
        figure.savefig(image, format="png", dpi=170, pil_kwargs={"compress_level": 3})
    return base64.b64encode(image.getvalue()).decode(), columns * width


def _shown(value: Any) -> str:
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.3g}"
    return str(value)
