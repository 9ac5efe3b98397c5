"""Fitting a data set: the sampling point, the landscape, and every gene."""

from __future__ import annotations

import logging
from collections.abc import MutableMapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.kinetics.core.workers import Workers
from analysis.kinetics.counts.ambiguous import Ambiguous
from analysis.kinetics.counts.layers import Counts
from analysis.kinetics.counts.selection import Genes
from analysis.kinetics.counts.sizes import SizeFactors
from analysis.kinetics.estimation.data import Data
from analysis.kinetics.estimation.genes import fit_genes
from analysis.kinetics.estimation.location import fixed_point, locate
from analysis.kinetics.estimation.options import Limits, Options
from analysis.kinetics.estimation.samples import Prepared, cells_to_fit
from analysis.kinetics.results import Fit
from analysis.model_names import ModelName, NoiseName
from analysis.procedure import Procedure

if TYPE_CHECKING:
    from anndata import AnnData

logger = logging.getLogger(__name__)


def fit(
    adata: AnnData | Counts,
    *,
    genes: Genes = None,
    layers: tuple[str, str] | None = None,
    ambiguous: Ambiguous = "auto",
    model: ModelName = "bursty",
    noise: NoiseName = "length",
    procedure: Procedure = "default",
    at: Sequence[float] | None = None,
    grid: Sequence[int] | None = None,
    limits: Limits | None = None,
    landscape: bool = True,
    exponent: float | None = 1.0,
    covariate: str = "length",
    size_factors: SizeFactors = "auto",
    starts: int = 0,
    jobs: int | None = None,
    client: Any = None,
    checkpoint: MutableMapping[str, np.ndarray] | None = None,
    progress: bool = True,
) -> Fit:
    """Fit a model of transcription and capture to spliced and unspliced counts.

    Parameters
    ----------
    adata
        Cells x genes, with raw UMI counts in two layers and gene lengths (bp) in ``var["length"]``. The
        layers may be on disk. Cells without counts are left out; drop empty droplets with `filter_cells`.
    genes
        The names to fit, or a mask. By default, every gene that has both species and enough counts of one.
    layers
        The names of the unspliced and the spliced layer. By default ``nascent`` and ``mature`` if they
        exist, and otherwise ``unspliced`` and ``spliced``.
    ambiguous
        The species that a layer named ``ambiguous`` is added to, or ``drop``. ``auto`` asks the counts.
    model
        ``bursty`` (Eq. 1), ``constitutive``, ``extrinsic``, ``delay``, ``delayed_splicing`` or ``cir``.
    noise
        ``length`` (Eq. 4, with λ_u = C_u L), ``poisson``, ``bernoulli`` or ``none``.
    procedure
        ``published`` takes the best grid point, treats cells as equal, and uses the authors' gene filter,
        bounds and χ² test.
    at
        (log10 C_u, log10 λ_s): fit there, with no search.
    grid, limits
        The number of points and the log10 range of each axis of the landscape. The limits also bound the
        continuous estimate, and default to the paper's. A given grid is scanned with every voting gene. None
        is the paper's 20 x 21 with a sample of at most 200 of them, or with all in the published procedure.
    landscape
        False skips the grid scan.
    exponent
        α in λ_u = C_u L^α; None estimates it.
    covariate
        The column of ``var`` that plays the part of L, such as a count of poly(A) tracts.
    size_factors
        What multiplies each cell's capture rates. ``auto`` measures its size and its unspliced share, as far
        as the counts can (`cell_factors`); None makes cells equal. Otherwise the name of a column of ``obs``,
        a Series or DataFrame by barcode, or an array: one number a cell, or two for (unspliced, spliced).
    starts
        Further starting points to try for every gene at every grid point.
    jobs
        Threads; by default, one for each core.
    client
        A ``distributed.Client`` whose workers take the place of the threads.
    checkpoint
        A mapping in which finished chunks are kept, by a hash of all that went into them.
    progress
        Whether to show progress bars.
    """
    options = Options(model, noise, procedure, at, grid, limits, landscape, exponent, covariate, starts)
    workers = Workers(jobs, client, checkpoint, progress)
    counts = Counts.of(adata, layers, ambiguous)
    data = Prepared.of(counts.subset(cells_to_fit(counts, options)), options, genes, size_factors).whole()
    histograms = data.histograms
    logger.info(
        "Fitting %d of %d genes in %d cells", len(histograms.genes), len(data.table), histograms.n_cells
    )
    location = locate([data], options, workers)
    return replace(location.fit(data, workers), scan=location.scan)


def refit(
    result: Fit, *, at: Sequence[float] | None = None, model: ModelName | None = None, jobs: int | None = None
) -> Fit:
    """Fit the same counts at another sampling point, (log10 C_u, log10 λ_s), or with another model."""
    data = Data.of(result, model)
    sampling = result.sampling if at is None else fixed_point(data, at, result.sampling.exponent)
    same_model = data.settings.model == result.settings.model
    return replace(fit_genes(data, sampling, Workers(jobs)), scan=result.scan if same_model else None)
