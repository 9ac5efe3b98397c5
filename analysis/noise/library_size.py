"""Technical noise of UMI counts without spike-ins: sampling, at each cell's library size."""

from dataclasses import replace

import numpy as np

from analysis.errors import InputError
from analysis.noise.experiment import MIN_GENES_FOR_TOTALS, Experiment
from analysis.noise.fitting import MIN_CELLS
from analysis.noise.model import TechnicalNoise
from analysis.noise.sharing import Yield

NOTE = (
    "Without spike-ins, technical noise is sampling and library size. All other variation counts as "
    "biological, batch effects on single genes and molecules counted twice included; variation in total RNA "
    "does not. Molecules are those captured."
)


def by_library_size(data: Experiment) -> tuple[Experiment, TechnicalNoise]:
    """The experiment with library sizes as scale factors, and the noise that remains.

    That is Kim et al.'s model with θ = 1 and E[γ] = 1. Var[γ] is the error of the library sizes, which are
    estimated from genes that vary themselves. ERCC rows are no part of a library size, and get no result.
    """
    is_ercc = np.asarray(data.genes.names.str.match(r"g?ERCC[-._ ]?\d{5}", case=False))
    genes = replace(data.genes, length=np.where(is_ercc, np.nan, 1.0))
    totals = genes.counts @ (1.0 * ~is_ercc)
    n_genes = np.count_nonzero(genes.counts.sum(axis=0)[~is_ercc])
    if np.count_nonzero(totals) < MIN_CELLS or n_genes < MIN_GENES_FOR_TOTALS:
        raise InputError(
            f"without spike-ins, library sizes need {MIN_GENES_FOR_TOTALS} detected genes and {MIN_CELLS} "
            f"cells with counts; there are {n_genes} and {np.count_nonzero(totals)}"
        )
    _check_raw(genes.counts.data)
    size = Yield(genes).relative
    genes = replace(genes, depth=np.where(size > 0, size, size[size > 0].min()))
    # Division makes the total constant, so the genes' own variation shows as a negative covariance.
    noise = TechnicalNoise(1.0, 0.0, 1.0, max(-Yield(genes).common, 0.0))
    notes = [*data.notes, NOTE]
    if is_ercc.any():
        notes.append(f"{is_ercc.sum()} ERCC spike-ins are not used, as their amounts were not given.")
    cells = data.with_size_factors(gene_size_factor=genes.depth).drop(columns="spike_size_factor")
    return replace(data, genes=genes, cells=cells, notes=tuple(notes)), noise


def _check_raw(values: np.ndarray) -> None:
    """Refuse normalised counts. A correction for UMI collisions leaves small counts nearly whole."""
    sample = values[:: 1 + len(values) // 100_000]
    small = sample[(sample > 0) & (sample <= np.median(sample[sample > 0]))]
    if np.mean(np.abs(small - np.rint(small)) > 0.1) > 0.25:
        raise InputError("X is not whole numbers; sampling noise is known only for raw UMI counts")
