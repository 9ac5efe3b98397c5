"""Gene lengths and poly(A) tract counts from a genome and its annotation."""

import logging

import numpy as np
import pandas as pd
import pysam

from analysis.chromosomes import plain_chromosome
from analysis.errors import InputError
from analysis.io import names
from analysis.io.files import PathLike, reading
from analysis.io.genomics.annotation import read_annotation
from analysis.io.text.lengths import POLY_A_RUNS

log = logging.getLogger(__name__)

_SHORTEST, _LONGEST = POLY_A_RUNS[0], POLY_A_RUNS[-1]
# The base that a gene's own A appears as on the forward strand.
_BASE = {"+": ord("a"), "-": ord("t")}


def gene_table(annotation: PathLike, fasta: PathLike, *, min_run: int = 5) -> pd.DataFrame:
    """Each gene's ``id``, ``symbol``, ``length`` (bp, introns included) and ``poly_a``.

    Parameters
    ----------
    annotation, fasta
        A GTF or GFF3 file and the genome that it describes, gzipped or not.
    min_run
        The shortest run of A that counts as a poly(A) tract (5 to 51).
    """
    if min_run not in POLY_A_RUNS:
        raise InputError(f"the shortest poly(A) run must be from {_SHORTEST} to {_LONGEST}, not {min_run}")
    genes = read_annotation(annotation)
    length = genes["end"] - genes["start"] + 1
    return genes[["id", "symbol"]].assign(length=length, poly_a=count_tracts(genes, fasta)[min_run])


def count_tracts(genes: pd.DataFrame, fasta: PathLike) -> pd.DataFrame:
    """Count the maximal runs of A in each gene, read along its own strand.

    Parameters
    ----------
    genes
        As from `read_annotation`. ``chr9`` and ``9`` name the same sequence.
    fasta
        Soft-masked bases count, and N is not A. One sequence is held in memory at a time.

    Returns
    -------
    A row per gene, and a column for each n from 5 to 51 with the number of runs of at least n. Missing for a
    gene without a strand, or whose sequence is not in the file.
    """
    counts = np.full((len(genes), len(POLY_A_RUNS)), np.nan)
    spans = genes[["start", "end"]].to_numpy(dtype=np.int64) - [1, 0]
    rows_of = genes.groupby([genes["seqname"].map(plain_chromosome), "strand"]).indices
    seen = []
    with reading(fasta) as path, pysam.FastxFile(str(path), persist=False) as sequences:
        for sequence in sequences:
            seen.append(name := str(sequence.name))
            bases = np.frombuffer(str(sequence.sequence).encode().lower().translate(None, b" \t"), np.uint8)
            for strand, base in _BASE.items():
                if (rows := rows_of.get((plain_chromosome(name), strand))) is None:
                    continue
                if (last := spans[rows, 1].max()) > len(bases):
                    raise InputError(
                        f"sequence {name} has {len(bases):,} bases, but a gene on it ends at {last:,}: "
                        "the file is incomplete, or the annotation is for another assembly"
                    )
                counts[rows] = _count(*_runs(bases, base), spans[rows])
        if not seen:
            raise InputError("is not a FASTA file: no line starts with '>'")
        lacking = np.isnan(counts[:, 0])
        if lacking.all():
            raise InputError(
                f"has {names.listed(seen[:3])}, but none of the annotation's sequences, such as "
                f"{names.listed(genes['seqname'].unique()[:3])}. The genome is needed, not the transcripts"
            )
    if lacking.any():
        log.warning("%s genes have no strand or no sequence, and so no poly(A) count.", f"{lacking.sum():,}")
    return pd.DataFrame(counts, index=genes.index, columns=POLY_A_RUNS).astype("Int64")


def _runs(bases: np.ndarray, base: int) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends (from 0, half open) of the maximal runs of `base` that are long enough to count."""
    is_base = bases == base
    n = max(len(bases) - _SHORTEST + 1, 0)
    begins_run = np.zeros(n + 2, dtype=bool)
    begins_run[1:-1] = is_base[:n]
    for shift in range(1, _SHORTEST):
        begins_run[1:-1] &= is_base[shift : shift + n]
    edges = np.flatnonzero(begins_run[1:] != begins_run[:-1])
    return edges[::2], edges[1::2] + _SHORTEST - 1


def _count(starts: np.ndarray, ends: np.ndarray, spans: np.ndarray) -> np.ndarray:
    counts = np.empty((len(spans), len(POLY_A_RUNS)))
    firsts, lasts = np.searchsorted(ends, spans[:, 0], "right"), np.searchsorted(starts, spans[:, 1])
    for row, ((start, end), inside) in enumerate(zip(spans, map(slice, firsts, lasts), strict=True)):
        lengths = np.minimum(ends[inside], end) - np.maximum(starts[inside], start)
        exactly = np.bincount(np.minimum(lengths, _LONGEST), minlength=_LONGEST + 1)
        counts[row] = np.cumsum(exactly[::-1])[::-1][_SHORTEST:]
    return counts
