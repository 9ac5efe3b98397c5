"""The one style and palette of every plot. The colours follow Gorin & Pachter's figures."""

from contextlib import AbstractContextManager
from pathlib import Path

import matplotlib.style
from matplotlib.colors import LinearSegmentedColormap

STYLE = Path(__file__).with_name("style.mplstyle")
WIDTH = 7.2  # inches, of a full-width figure
MOST_SHAPES = 400  # more points or lines than this are drawn as pixels, even in a PDF or SVG

ORANGE = "#d46b4b"  # optima, selected genes, identity lines
GOLD = "#cbc595"  # intervals
DARK_GOLD = "#8f8640"  # the estimates within them
TEAL = "#3b8382"  # fitted curves
LIGHT_TEAL = "#add6c8"
YELLOW = "#ebe48f"  # the best part of a landscape
BLACK = "#272727"  # plain genes
GREY = "#8c8c8c"  # rejected genes
LIGHT_GREY = "#cfcfcf"
VIOLET = "#663399"
SERIES = (TEAL, ORANGE, VIOLET, "#b39b2e", "#191970", "#c71585", GREY)
TEALS = LinearSegmentedColormap.from_list("teals", [TEAL, LIGHT_TEAL])
MISFIT = LinearSegmentedColormap.from_list("misfit", [TEAL, "#f4f4f0", ORANGE])  # too few cells to too many


def context() -> AbstractContextManager[None]:
    """Draw in the project's style within a ``with`` block."""
    return matplotlib.style.context(STYLE)


def use() -> None:
    """Draw in the project's style from now on, as a notebook does."""
    matplotlib.style.use(STYLE)
