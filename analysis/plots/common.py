"""What the panels of every figure share."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from analysis.plots import style


def plain(text: object) -> str:
    """A user's text, such as a gene name, made safe from being read as a formula."""
    return str(text).replace("$", r"\$")


def dots(ax: Axes, x: ArrayLike, y: ArrayLike, color: str = style.BLACK, **options: Any) -> None:
    """A cloud of points, smaller and fainter the more there are, and rasterised so that PDFs stay light."""
    n = max(np.size(x), 1)
    look = {"s": np.clip(200 / np.sqrt(n), 1.5, 9), "alpha": np.clip(20 / np.sqrt(n), 0.25, 0.85)}
    ax.scatter(x, y, **{"color": color, "linewidths": 0, "rasterized": True, **look, **options})


def identity(ax: Axes) -> None:
    """Give both axes the same range and draw y = x. Call it after the data and the scales are set."""
    low, high = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot([low, high], [low, high], "--", color=style.ORANGE, linewidth=0.9)
    ax.set(xlim=(low, high), ylim=(low, high))


def letter(ax: Axes, label: str) -> None:
    """Put a panel's letter above its top left corner."""
    place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
    ax.annotate(label, (0, 1), (-28, 5), fontsize=11, fontweight="bold", **place)


def no_data(ax: Axes, reason: str) -> None:
    """Fill a panel with the reason why it is empty."""
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=style.LIGHT_GREY)
    text = textwrap.fill(plain(reason), 26)
    ax.text(0.5, 0.5, text, ha="center", va="center", color=style.GREY, fontsize=7, transform=ax.transAxes)


def quantiles(ax: Axes, p_values: ArrayLike, color: str = style.TEAL, label: str | None = None) -> None:
    """Sorted p-values against those of a uniform sample, on log scales. Values below 1e-8 sit at the top."""
    p = np.sort(np.asarray(p_values, float))
    expected = -np.log10((np.arange(len(p)) + 0.5) / len(p))
    dots(ax, expected, -np.log10(np.maximum(p, 1e-8)), color, label=label, alpha=0.85)
    if not ax.lines:
        ax.axline((0, 0), slope=1, color=style.GREY, linestyle="--", linewidth=0.9)
    ax.set(xlabel=r"Expected $-\log_{10} P$", ylabel=r"Observed $-\log_{10} P$")
