"""Points that know their genes, so that a figure can label them and a report can name them."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.text import Annotation
from numpy.typing import ArrayLike

from analysis.plots import style

_LONGEST_NAME = 24
#: Where a label may stand, in order of preference: points to the right and above, and its alignment.
_PLACES = [
    (2, 1, "left", "bottom"),
    (-2, 1, "right", "bottom"),
    (2, -2, "left", "top"),
    (-2, -2, "right", "top"),
]


class _Points(Artist):
    """Genes at places in the data. It draws nothing."""

    def __init__(self, ax: Axes, x: ArrayLike, y: ArrayLike, genes: ArrayLike) -> None:
        super().__init__()
        self.ax, self.genes = ax, pd.Index(genes, name="gene").astype(str)
        self.places = np.column_stack([np.asarray(x, dtype=float), np.asarray(y, dtype=float)])
        self.set(in_layout=False, zorder=5)

    def pixels(self) -> pd.DataFrame:
        """``x`` and ``y`` on the figure, for the points that lie within the axes."""
        frame = self.ax.bbox.padded(1)
        self.ax.autoscale_view()
        pixels = self.ax.transData.transform(self.places)
        inside = ((pixels >= frame.min) & (pixels <= frame.max)).all(axis=1)
        return pd.DataFrame(pixels, self.genes, ["x", "y"])[inside]


class _Labels(_Points):
    """Names beside points. They are placed as the figure is drawn, when its limits and size are final."""

    symbols = pd.Series(dtype=object)

    def draw(self, renderer: RendererBase) -> None:
        others = [*self.ax.texts, self.ax.get_legend()]
        taken = [other.get_window_extent(renderer) for other in others if other is not None]
        for gene, x, y in self.pixels().itertuples():
            for *offset, across, up in _PLACES:
                label = self._annotation(gene, (x, y), offset, ha=across, va=up)
                box = label.get_window_extent(renderer)
                is_inside = all(self.ax.bbox.padded(2).contains(*corner) for corner in box.corners())
                if is_inside and not box.count_overlaps(taken):
                    label.draw(renderer)
                    taken.append(box)
                    break

    def _annotation(self, gene: str, pixel: tuple[float, float], offset: Any, **alignment: Any) -> Annotation:
        label = Annotation(
            (self.symbols.get(gene) or gene)[:_LONGEST_NAME],
            tuple(self.ax.transData.inverted().transform(pixel)),
            offset,
            textcoords="offset points",
            annotation_clip=False,
            parse_math=False,
            fontsize=6,
            fontstyle="italic",
            color=style.BLACK,
            **alignment,
        )
        label.axes = self.ax
        label.set_figure(self.ax.figure)
        return label


def name_points(ax: Axes, x: ArrayLike, y: ArrayLike, genes: ArrayLike) -> None:
    """Record the gene of each point, so that a report can name the one under the pointer."""
    ax.add_artist(_Points(ax, x, y, genes))


def label_genes(ax: Axes, x: ArrayLike, y: ArrayLike, genes: ArrayLike) -> None:
    """Write genes' names beside their points.

    Parameters
    ----------
    genes
        The most important first: a name that would overlap an earlier one is left out.
    """
    ax.add_artist(_Labels(ax, x, y, genes))


def show_symbols(ax: Axes, symbols: pd.Series) -> None:
    """Label the genes of a finished panel with their symbols.

    Parameters
    ----------
    symbols
        Indexed by the ids that the result uses, such as ``adata.var["symbol"]``.
    """
    for artist in ax.artists:
        if isinstance(artist, _Labels):
            artist.symbols = symbols[symbols.index.isin(artist.genes)].dropna().astype(str)


def named_points(ax: Axes) -> pd.DataFrame:
    """By gene, ``x`` and ``y`` in pixels of every point in view whose gene is known."""
    points = [artist for artist in ax.artists if isinstance(artist, _Points)]
    return pd.concat([one.pixels() for one in points or [_Points(ax, [], [], [])]])
