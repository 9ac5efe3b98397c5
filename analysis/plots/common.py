"""What the panels of every figure share."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from matplotlib.ticker import LogFormatter, LogLocator, NullLocator
from numpy.typing import ArrayLike

from analysis.plots import style
from analysis.plots.genes import label_genes as label_genes
from analysis.plots.genes import name_points as name_points

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def plain(text: object) -> str:
    """A user's text, such as a gene name, made safe from being read as a formula."""
    return str(text).replace("$", r"\$")


def dots(
    ax: Axes,
    x: ArrayLike,
    y: ArrayLike,
    color: str = style.BLACK,
    *,
    genes: ArrayLike | None = None,
    **options: Any,
) -> None:
    """A cloud of points, smaller and fainter the more there are, which may name their `genes`.

    A large cloud is rasterised, so that PDF and SVG files stay light.
    """
    n = max(np.size(x), 1)
    look = {"s": np.clip(200 / np.sqrt(n), 1.5, 9), "alpha": np.clip(20 / np.sqrt(n), 0.25, 0.85)}
    ax.scatter(
        x, y, **{"color": color, "linewidths": 0, "rasterized": n > style.MOST_SHAPES, **look, **options}
    )
    if genes is not None:
        name_points(ax, x, y, genes)


def plain_log_ticks(ax: Axes) -> None:
    """Write the ticks of log axes as 0.1, 1, 10: easier to read than powers, and much quicker to draw."""

    def label(value: float, _: float) -> str:
        if 1e-3 <= value < 1e5:
            return f"{value:,g}"
        digit, power = f"{value:.0e}".split("e")
        return f"{digit}×".removeprefix("1×") + "10" + str(int(power)).translate(_SUPERSCRIPTS)

    for axis, limits in ((ax.xaxis, ax.get_xlim()), (ax.yaxis, ax.get_ylim())):
        if axis.get_scale() == "log" and isinstance(axis.get_major_formatter(), LogFormatter):
            decades = np.ptp(np.log10(limits))
            axis.set_major_locator(LogLocator(subs=(1,) if decades > 2 else (1, 2, 5), numticks=6))
            axis.set_major_formatter(label)
            axis.set_minor_locator(NullLocator())


def color_key(ax: Axes, colored: ScalarMappable, label: str) -> Colorbar:
    """A slim colour bar to the right of a panel."""
    bar = ax.figure.colorbar(colored, ax=ax, label=label, aspect=25, fraction=0.06, pad=0.03)
    bar.outline.set_visible(False)
    return bar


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
    ax.set(xlabel="Expected −log₁₀ P", ylabel="Observed −log₁₀ P")
