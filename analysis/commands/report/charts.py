"""The charts of the gene look-up. The page holds their numbers for every gene, and draws one gene's."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.commands.report.encoding import encode, encode_rows


@dataclass(frozen=True)
class GeneBars:
    """Each gene's histogram against the model's.

    Attributes
    ----------
    observed, expected
        (genes, bins): numbers of cells, padded with NaN on the right.
    width
        Of a bin; the first starts at 0. An integer, or one for each gene, makes bins of whole counts, of
        which the last also holds all higher counts. A float makes bins of a continuous value.
    """

    title: str
    xlabel: str
    genes: ArrayLike
    observed: ArrayLike
    expected: ArrayLike | None = None
    width: ArrayLike = 1

    def encode(self, known: pd.Index) -> dict[str, Any]:
        """For the page, with genes as their positions in `known`."""
        widths = np.broadcast_to(self.width, np.shape(self.genes))
        expected = None if self.expected is None else np.round(np.asarray(self.expected, dtype=float), 1)
        return {
            "kind": "bars",
            "title": self.title,
            "xlabel": self.xlabel,
            "genes": known.get_indexer(self.genes).tolist(),
            "observed": encode_rows(self.observed),
            "expected": None if expected is None else encode_rows(expected),
            "widths": encode(widths),
            "whole": widths.dtype.kind in "iu",
        }


@dataclass(frozen=True)
class GeneDots:
    """Each gene's cells as dots, with curves of the model.

    Attributes
    ----------
    x, y
        (genes, cells), padded with NaN on the right.
    curves
        By name, the x and y of a curve: (genes, points), or (points,) if all genes share it. NaN breaks it.
    """

    title: str
    xlabel: str
    ylabel: str
    genes: ArrayLike
    x: ArrayLike
    y: ArrayLike
    curves: Mapping[str, tuple[ArrayLike, ArrayLike]] = field(default_factory=dict)

    def encode(self, known: pd.Index) -> dict[str, Any]:
        """For the page, with genes as their positions in `known`."""
        return {
            "kind": "dots",
            "title": self.title,
            "xlabel": self.xlabel,
            "ylabel": self.ylabel,
            "genes": known.get_indexer(self.genes).tolist(),
            "x": encode_rows(self.x),
            "y": encode_rows(self.y),
            "curves": [
                {"name": name, "x": encode_rows(x), "y": encode_rows(y)}
                for name, (x, y) in self.curves.items()
            ],
        }
