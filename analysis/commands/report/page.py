"""The page: its verdict, then blocks in reading order."""

import base64
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.commands.report import figures
from analysis.commands.report.charts import GeneBars, GeneDots
from analysis.commands.report.encoding import encode, encode_columns, library_file, packed, packed_json
from analysis.commands.report.privacy import folder_remover

MAX_ROWS = 50_000  # of a table; its CSV file has them all
MAX_LOOKUP_ROWS = 150_000
FIGURES = "figures"  # the subfolder for SVG files
_PIXELS_PER_INCH = 126

State = Literal["failed", "caution", "passed"]


class Check(NamedTuple):
    """One line of the verdict."""

    state: State
    name: str
    text: str


@dataclass
class Report:
    """A page that is built up in reading order. All text is shown as text.

    Attributes
    ----------
    finding
        The result in a sentence or two; it is also printed.
    methods, references
        A paragraph that a user can adapt for a paper, and what it cites.
    symbols
        Each gene's symbol by its id. Tables, figures and the look-up then show symbols.
    """

    title: str
    finding: str
    methods: str = ""
    references: Sequence[str] = ()
    symbols: pd.Series | None = None
    checks: list[Check] = field(default_factory=list, init=False)
    _blocks: list[dict[str, Any]] = field(default_factory=list, init=False)
    _data: list[dict[str, Any]] = field(default_factory=list, init=False)  # what the page's scripts show
    _drawings: dict[str, figures.Drawing] = field(default_factory=dict, init=False)

    def check(self, state: State, name: str, text: str) -> None:
        """Add to the verdict: ``failed`` means that the results cannot be trusted."""
        self.checks.append(Check(state, name, text))

    def heading(self, text: str) -> None:
        """Start a section."""
        self._blocks.append({"kind": "heading", "text": text})

    def text(self, text: str, *, code: bool = False) -> None:
        """Add a paragraph, or lines to type."""
        self._blocks.append({"kind": "code" if code else "text", "text": text})

    def statuses(self, status: pd.Series, meanings: Mapping[str, str], what: str) -> None:
        """Say how many of `what`, such as genes, have each status, and what it means."""
        counts = status.value_counts()
        rows = [(name, f"{count:,}", meanings.get(name, "")) for name, count in counts[counts > 0].items()]
        if rows:
            self._blocks.append({"kind": "statuses", "rows": rows, "what": what})

    def figure(
        self,
        panels: Mapping[str, figures.Panel],
        caption: str,
        *,
        size: tuple[float, float] = figures.SIZE,
    ) -> None:
        """Add panels of `size` inches under one caption. Each is also written as ``figures/<key>.svg``."""
        images = []
        for name, panel in panels.items():
            try:
                drawing = self._drawings[name] = figures.draw(panel, size, self.symbols)
            except (ValueError, ArithmeticError) as error:  # odd data must not cost the user the results
                warnings.warn(f"A figure of the report could not be drawn: {error}", stacklevel=2)
                self.text(f"The figure {name} could not be drawn ({error}).")
                continue
            points = {key: encode(values) for key, values in drawing.points.reset_index().items()}
            image = {
                "name": name,
                "svg": base64.b64encode(drawing.svg).decode(),
                "width": round(_PIXELS_PER_INCH * drawing.inches),
                "alt": drawing.description or caption,
                "data": self._add_data(points),
            }
            images.append(image)
        if images:
            self._blocks.append({"kind": "figure", "images": images, "caption": caption})

    def table(
        self,
        table: pd.DataFrame,
        caption: str = "",
        *,
        columns: Mapping[str, str] | None = None,
        called: ArrayLike | None = None,
    ) -> None:
        """Add a table with its index. A long one can be sorted and filtered.

        Parameters
        ----------
        columns
            Those to show, in order, with their meanings. X_low and X_high are shown as the interval of X.
        called
            Whether each row is a discovery, in the table's order or as a Series with its labels.
        """
        if isinstance(called, pd.Series) and not called.index.equals(table.index):
            called = called.reindex(table.index, fill_value=False)
        if len(table) > MAX_ROWS:
            caption += f" Only the first {MAX_ROWS:,} of {len(table):,} rows are here."
        table = table.head(MAX_ROWS)
        is_labelled = table.index.names != [None] or not pd.api.types.is_integer_dtype(table.index)
        keys = table.index.set_names([name or "name" for name in table.index.names]).to_frame(index=False)
        data = {
            "keys": encode_columns(keys, None) if is_labelled else [],
            "columns": encode_columns(table, columns),
            "called": None if called is None else np.asarray(called, dtype=bool)[:MAX_ROWS].tolist(),
        }
        self._blocks.append({"kind": "table", "caption": caption, "data": self._add_data(data)})

    def lookup(
        self,
        genes: pd.DataFrame,
        *,
        columns: Mapping[str, str],
        statuses: Mapping[str, str],
        by: str | None = None,
        first: str | None = None,
        charts: Sequence[GeneBars | GeneDots] = (),
    ) -> None:
        """Add the search box in which any gene can be looked up.

        Parameters
        ----------
        genes
            Every gene, analysed or not, as the index of one or more rows.
        columns
            As for `table`.
        statuses
            The meaning of each value of the column ``status``.
        by
            The column that tells a gene's rows apart, such as its groups.
        first
            The gene that is shown at the start.
        """
        known, note = genes.index.unique(), ""
        if len(genes) > MAX_LOOKUP_ROWS:
            rank = genes.groupby(level=0).cumcount().to_numpy()
            most = max(np.searchsorted(np.bincount(rank).cumsum(), MAX_LOOKUP_ROWS, side="right"), 1)
            genes, note = genes[rank < most], f"At most {most:,} rows of a gene are shown here."
        data = {
            "genes": known.astype(str).tolist(),
            "rows": known.get_indexer(genes.index).tolist(),
            "columns": encode_columns(genes, {name: "" for name in [by, "status"] if name} | dict(columns)),
            "statuses": dict(statuses),
            "by": by,
            "first": None if first is None else str(first),
            "charts": [chart.encode(known) for chart in charts],
        }
        what = genes.index.name or "gene"
        self._blocks.append({"kind": "lookup", "what": what, "note": note, "data": self._add_data(data)})

    def _add_data(self, data: dict[str, Any]) -> int:
        self._data.append(data)
        return len(self._data) - 1

    def render(self, log: Mapping[str, bool], record: dict[str, Any]) -> str:
        """The page, with the lines of the log (True for a warning) and the settings, inputs and versions."""
        from jinja2 import Environment, FileSystemLoader, StrictUndefined

        environment = Environment(
            loader=FileSystemLoader(Path(__file__).parent),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
        )
        environment.filters["public"] = folder_remover(record)
        warned = [
            Check("caution", "", line)
            for line, is_warning in log.items()
            if is_warning and not any(line in check.text for check in self.checks)
        ]
        checks = sorted([*self.checks, *warned], key=lambda one: (one.state != "failed", one.state))
        symbols = {} if self.symbols is None else self.symbols.dropna().astype(str).to_dict()
        scripts = {
            "data": packed_json({"blocks": self._data, "symbols": symbols}),
            "datatables": packed(library_file("itables", "html/dt_bundle.js")),
        }
        if any(block["kind"] == "lookup" for block in self._blocks):
            scripts["plotly"] = packed(library_file("plotly", "package_data/plotly.min.js"))
        return environment.get_template("page.html").render(
            report=self,
            checks=checks,
            blocks=self._blocks,
            notes=[line for line, is_warning in log.items() if not is_warning],
            scripts=scripts,
            source=lambda name: Path(__file__).with_name(name).read_text(encoding="utf-8"),
            **record,
        )

    def write(self, folder: Path, log: Mapping[str, bool], record: dict[str, Any]) -> None:
        """Write ``report.html`` and the figures into a folder; see `render`."""
        (folder / "report.html").write_text(self.render(log, record), encoding="utf-8")
        for name, drawing in self._drawings.items():
            (folder / FIGURES).mkdir(exist_ok=True)
            (folder / FIGURES / f"{name}.svg").write_bytes(drawing.svg)
