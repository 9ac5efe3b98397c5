"""Gene sets for the simulated hybrid cells."""

from collections.abc import Callable
from typing import Any

import numpy as np

PLANTED = "planted"


def gene_sets(*, load: Callable[[str], Any], alleles: str, rng: int = 0) -> dict[str, list[str]]:
    """Forty random sets, one of the most expressed genes, and `PLANTED`, rich in stochastic genes.

    Parameters
    ----------
    alleles
        The name of the simulated study whose genes the sets hold.
    """
    generator = np.random.default_rng(rng)
    genes = load(alleles)["alleles"].var.groupby("gene", observed=True).first()
    size = len(genes) // 20

    def draw(weights: Any = None) -> list[str]:
        return sorted(genes.sample(size, weights=weights, random_state=generator).index)

    sets = {f"random {k + 1}": draw() for k in range(40)}
    sets["abundant"] = sorted(genes["true_molecules"].nlargest(4 * size).index)
    sets[PLANTED] = draw(np.where(genes["planted"] == "stochastic", 10.0, 1.0))
    return sets
