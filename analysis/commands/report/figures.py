"""A panel drawn once, as the SVG of both the page and ``figures/``, with the places of its genes."""

from __future__ import annotations

import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.transforms import Bbox

Panel = Callable[[Any], object]  # draws on one matplotlib Axes

SIZE = (2.9, 2.5)  # inches
_LEFT, _BOTTOM, _RIGHT, _TOP = 0.56, 0.42, 0.14, 0.26  # inches around the axes; they grow if labels need it
_FIXED_LAYOUT: Any = {
    "figure.constrained_layout.use": False,
    "axes.titley": 1.0,
}  # fitting one doubles the time


@dataclass(frozen=True)
class Drawing:
    """A finished panel.

    Attributes
    ----------
    description
        What it shows, for those who cannot see it.
    points
        Indexed by gene: ``x`` and ``y`` in thousandths of the picture, from its top left corner.
    """

    svg: bytes
    inches: float
    description: str
    points: pd.DataFrame


def draw(panel: Panel, size: tuple[float, float], symbols: pd.Series | None) -> Drawing:
    """Draw a panel in the project's style, on a picture that is large enough for all its labels."""
    from matplotlib import rcParams
    from matplotlib.figure import Figure
    from matplotlib.transforms import Bbox

    from analysis.plots import style
    from analysis.plots.common import plain_log_ticks
    from analysis.plots.genes import show_symbols

    width, height = size
    svg = io.BytesIO()
    with style.context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # a name in another script
        rcParams.update(_FIXED_LAYOUT)
        figure = Figure(figsize=size)
        frame = Bbox([[_LEFT / width, _BOTTOM / height], [1 - _RIGHT / width, 1 - _TOP / height]])
        ax = figure.add_axes(frame.bounds)
        panel(ax)
        plain_log_ticks(ax)
        if symbols is not None:
            show_symbols(ax, symbols)
        picture = Bbox.union([figure.bbox_inches, figure.get_tightbbox().padded(0.04)])
        points = _points(ax, picture)
        figure.savefig(svg, format="svg", dpi=220, bbox_inches=picture, metadata={"Date": None})
    return Drawing(svg.getvalue(), picture.width, _description(ax), points)


def _points(ax: Axes, picture: Bbox) -> pd.DataFrame:
    from analysis.plots.genes import named_points

    pixels = named_points(ax)
    shares = (pixels / ax.figure.dpi - picture.min) / picture.size
    return np.round(1000 * shares.assign(y=1 - shares["y"]))


def _description(ax: Axes) -> str:
    axes = " against ".join(filter(None, [ax.get_ylabel(), ax.get_xlabel()]))
    parts = [ax.get_title(), axes, *(text.get_text() for text in ax.texts[:2])]
    return ". ".join(filter(None, parts)).replace("\n", " ").replace(r"\$", "$")
