"""The landscape: the voting genes of each sample, fitted at every point of a grid."""

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.core.scan import scan_genes
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.estimation.data import Data
from analysis.kinetics.estimation.options import Limits, Options
from analysis.kinetics.results import Scan

PAPERS_GRID = (20, 21)
MOST_SCAN_FITS = 50_000_000


def scan_grid(
    samples: list[Data],
    genes: np.ndarray,
    limits: Limits,
    exponent: float,
    options: Options,
    workers: Workers,
) -> tuple[Scan, np.ndarray]:
    """The scan, with a column for each of `genes`, and the summed log-likelihood at each point.

    Samples count by their cells. A gene that none of them has is NaN.
    """
    axes = [
        np.linspace(*ends, count) if count > 1 else np.array([np.mean(ends)])
        for ends, count in zip(limits, PAPERS_GRID if options.grid is None else options.grid, strict=True)
    ]
    points = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 2)
    n_fits = sum(len(data.histograms.genes) for data in samples) * len(points) * (1 + options.starts)
    if n_fits > MOST_SCAN_FITS:
        raise InputError(f"genes x grid points x starts must not exceed {MOST_SCAN_FITS:,}")

    sums, cells = np.zeros((len(points), len(genes), 4)), np.zeros(len(genes))
    totals = np.zeros(len(points))
    for data in samples:
        fits, n_cells = (
            _scan_sample(data, exponent, axes, int(options.starts), workers),
            data.histograms.n_cells,
        )
        totals += fits[..., 3].sum(axis=1)
        fits[..., 3] = -fits[..., 3] / n_cells - data.histograms.entropy
        columns = pd.Index(genes).get_indexer(data.histograms.genes)
        sums[:, columns[columns >= 0]] += n_cells * fits[:, columns >= 0]
        cells[columns[columns >= 0]] += n_cells
    scanned = np.where(cells > 0, 1, np.nan)
    kld = sums[..., 3] * scanned / sum(data.histograms.n_cells for data in samples)
    estimates = sums[..., :3][..., samples[0].model.free] / (cells * scanned)[:, None]
    return Scan(points, estimates, kld, cells > 0), totals


def _scan_sample(
    data: Data, exponent: float, axes: list[np.ndarray], starts: int, workers: Workers
) -> np.ndarray:
    """(points, genes, 4): the log10 parameters and the log-likelihood."""
    shifts, arguments = exponent * data.log_lengths, (data.problem, *axes, starts)
    evaluations = len(axes[0]) * len(axes[1]) * (2 + 6 * starts)
    packed = workers.map(
        scan_genes, data.histograms, shifts, *arguments, evaluations=evaluations, label="Landscape"
    )
    return packed.reshape(len(packed), -1, 4).transpose(1, 0, 2)
