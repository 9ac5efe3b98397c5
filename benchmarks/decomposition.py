"""Time `decompose` with its defaults on 20,000 genes x 10,000 sparse cells, beside a plain dense version.

The plain version does what the paper's workflow does: the variance of each gene, then 100 bootstrap resamples
of its cells, in NumPy. It has no test for biological variance. It runs on a random subset of the genes, and
its time is scaled to all of them. Times are CPU seconds.
"""

import logging
import time
from importlib import import_module

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.noise import Decomposition, decompose

GENES, CELLS, SPIKES, PLAIN_GENES = 20_000, 10_000, 92, 300


def study(kind: str, rng: np.random.Generator) -> AnnData:
    """Negative binomial genes and Poisson spike-ins, with about 3,000 genes detected in a cell."""
    inputs = 10_000 / 2.0 ** (np.arange(SPIKES) // 4)
    molecules = np.exp(rng.normal(0.3, 1.8, GENES))
    blocks = []
    for _ in range(CELLS // 250):
        amount = np.hstack([molecules * rng.gamma(4, 1 / 4, (250, GENES)), np.tile(inputs, (250, 1))])
        block = sparse.csr_array(
            rng.poisson(0.05 * amount * rng.gamma(25, 1 / 25, (250, 1))).astype(np.int32)
        )
        if kind == "reads":
            block.data = 1 + rng.poisson(rng.gamma(block.data, 20)).astype(np.int32)
        blocks.append(block)
    var = pd.DataFrame({"molecules": np.r_[np.full(GENES, np.nan), inputs]}).rename(index=str)
    return AnnData(sparse.vstack(blocks, format="csr"), var=var)


def plain(
    counts: np.ndarray, result: Decomposition, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Biological CV and its bootstrap s.d. for dense cells x genes counts, given the technical fit."""
    depth = result.cells["gene_size_factor"].to_numpy()
    normalised, noise = counts / depth[:, None], result.noise

    def cv(y: np.ndarray) -> np.ndarray:
        mean = y.mean(axis=0)
        sigma2 = noise.biological_variance(mean, y.var(axis=0, ddof=1), np.mean(1 / depth))
        return np.sqrt(sigma2) * noise.eta / np.where(mean > 0, mean, np.nan)

    resampled = [cv(normalised[rng.integers(CELLS, size=CELLS)]) for _ in range(100)]
    return cv(normalised), np.std(resampled, axis=0, ddof=1)


def main() -> None:
    """Print a line for UMIs and one for reads."""
    logging.disable(logging.WARNING)
    import_module("statsmodels.stats.multitest")  # start-up is not what is compared
    rng = np.random.default_rng(0)
    for kind in ("umi", "reads"):
        adata = study(kind, rng)
        start = time.process_time()
        result = decompose(adata, kind=kind)
        ours = time.process_time() - start

        chosen = rng.choice(GENES, PLAIN_GENES, replace=False)
        dense = adata.X[:, chosen].toarray()
        start = time.process_time()
        cv, sd = plain(dense, result, rng)
        reference = (time.process_time() - start) * GENES / PLAIN_GENES

        genes = result.genes.iloc[chosen]
        print(
            f"decompose, {kind}, {GENES:,} genes x {CELLS:,} cells, {adata.X.nnz:,} nonzeros: "
            f"{ours:.1f} s; plain dense version {reference:.0f} s; {reference / ours:.0f} times faster. "
            f"Largest difference in CV {(genes['biological_cv'] - cv).abs().max():.0e}; "
            f"median ratio of bootstrap s.d. {(genes['biological_cv_sd'] / sd).median():.2f}"
        )


if __name__ == "__main__":
    main()
