"""Whether counts that could be either species are unspliced or spliced.

They are mostly spliced in whole cells and unspliced in nuclei. The cells tell which: within a gene, ambiguous
counts rise and fall with the species that they were drawn from.
"""

import logging
from itertools import islice
from typing import Any, Literal

import numpy as np

from analysis.kinetics.counts.blocks import blocks, sliceable

logger = logging.getLogger(__name__)

Ambiguous = Literal["auto", "spliced", "unspliced", "drop"]
UNDECIDED = (
    "the counts do not show whether the ambiguous layer is spliced or unspliced, and it is too large not to "
    "matter. Give --ambiguous (in Python, ambiguous=): spliced for whole cells, unspliced for nuclei, or drop"
)

_ENOUGH_BLOCKS = 2
_FEWEST_UMIS = 5  # in each layer, for a gene to have a say
_FEWEST_GENES = 5
_HARMLESS = 0.1  # of the spliced counts
_WHOLE_CELLS = 1 / 3  # nuclei have far more unspliced counts than this for each spliced one


def place_ambiguous(unspliced: Any, spliced: Any, ambiguous: Any) -> Literal["spliced", "unspliced"] | None:
    """The species to add them to, from three cells x genes matrices; None if it is unclear and matters."""
    layers = sliceable({"unspliced": unspliced, "spliced": spliced, "ambiguous": ambiguous})
    n_cells, n_genes = unspliced.shape
    totals, products = np.zeros((3, n_genes)), np.zeros((3, 3, n_genes))
    for block in islice(blocks(layers, np.ones(n_cells, dtype=bool)), _ENOUGH_BLOCKS):
        parts = [layer.astype(float) for layer in block.layers]
        for i, first in enumerate(parts):
            totals[i, block.genes] += first.sum(axis=0)
            for j, second in enumerate(parts[: i + 1]):
                products[i, j, block.genes] += first.multiply(second).sum(axis=0)

    informative = totals.min(axis=0) >= _FEWEST_UMIS
    share, error = _unspliced_share(totals[:, informative], products[..., informative])
    u, s, a = totals.sum(axis=1)
    place: Literal["spliced", "unspliced"] = "spliced"
    if abs(share - 0.5) > max(3 * error, 0.1) and abs(share - 0.5) < 1 + 3 * error:
        place = "unspliced" if share > 0.5 else "spliced"
        reason = "from cell to cell they rise and fall with those"
    elif a <= _HARMLESS * s:
        reason = "they are too few for the choice to matter"
    elif u < _WHOLE_CELLS * s:
        reason = "only whole cells have so few unspliced counts"
    else:
        return None
    logger.info("Ambiguous counts are taken as %s: %s (see --ambiguous).", place, reason)
    return place


def _unspliced_share(totals: np.ndarray, products: np.ndarray) -> tuple[float, float]:
    """The share f of the ambiguous counts A that come from unspliced molecules, and its standard error.

    Let [XY] be a gene's factorial moment E[XY] / (E[X] E[Y]), which thinning does not change. Then
    [AY] = f [UY] + (1 − f) [SY] for Y = U and Y = S, and so

        [AU] − [AS] − [US] + [SS] = f ([UU] − 2 [US] + [SS]).

    Both sides are summed over genes, each weighted by the inverse of its noise.
    """
    if totals.shape[1] < _FEWEST_GENES:
        return 0.5, np.inf
    u, s, a = totals
    uu, ss = (products[0, 0] - u) / (u * (u - 1)), (products[1, 1] - s) / (s * (s - 1))
    us, au, as_ = products[1, 0] / (u * s), products[2, 0] / (a * u), products[2, 1] / (a * s)
    spread = products[0, 0] / u**2 + products[1, 1] / s**2
    weights = 1 / (spread * (spread + 2 * products[2, 2] / a**2))
    left, right = weights * (au - as_ - us + ss), weights * (uu - 2 * us + ss)
    if right.sum() <= 0:
        return 0.5, np.inf
    share = left.sum() / right.sum()
    return share, np.sqrt(len(left) * np.var(left - share * right, ddof=1)) / right.sum()
