"""Simulated UMI counts of female hybrid cells, without spike-ins and with the truth in ``var``."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.datasets.spike_in_demo import gamma_factor

#: Genes on X, and imprinted ones.
X_GENES, IMPRINTED_GENES = 30, 6
#: Bursts of an allele in an mRNA's lifetime: the median, and the standard deviation of the logarithm.
BURSTS, BURSTS_SPREAD = 8.0, 0.3
#: What a silenced allele still yields, relative to the active one.
LEAK = 0.02


def clonal_study(*, n_genes: int = 800, n_cells: int = 400, clones: int = 2, rng: int = 0) -> AnnData:
    """Clones of `n_cells` cells, each of which has silenced one X at random.

    Every allele bursts on its own, so its level is gamma distributed with its number of bursts as the shape.

    Returns
    -------
    Laid out as by `analysis.datasets.hybrids.organoids`, with ``var["planted"]``.
    """
    generator = np.random.default_rng(rng)
    var = pd.DataFrame(index=[f"Gene{i + 1:04d}" for i in range(n_genes)])
    sizes = X_GENES, IMPRINTED_GENES, n_genes - X_GENES - IMPRINTED_GENES
    var["planted"] = np.repeat(["X inactivation", "imprinted", "none"], sizes)
    var["chromosome"] = np.repeat(["X", "7", "1"], sizes)
    obs = pd.DataFrame({"clone": np.repeat([f"clone {i + 1}" for i in range(clones)], n_cells)})
    obs.index = pd.Index([f"Cell{i + 1:04d}" for i in range(len(obs))])

    shape = len(obs), n_genes
    level = np.exp(generator.normal(0, 1.1, n_genes)) * gamma_factor(0.4, (len(obs), 1), generator)
    bursts = BURSTS * np.exp(generator.normal(0, BURSTS_SPREAD, n_genes))
    share = np.full(shape, 0.5)
    share[:, :X_GENES] = generator.choice([LEAK, 1 - LEAK], (len(obs), 1))
    share[:, X_GENES : X_GENES + IMPRINTED_GENES] = 1 - LEAK
    layers = {
        name: sparse.csr_matrix(
            generator.poisson(level * part * gamma_factor(bursts**-0.5, shape, generator))
        )
        for name, part in (("allele_a", share), ("allele_b", 1 - share))
    }
    return AnnData(obs=obs, var=var, layers=layers)
