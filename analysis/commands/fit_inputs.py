"""From the arguments of ``scnoise fit`` to the cells and genes to fit."""

import logging
from argparse import Namespace
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis import io
from analysis.commands.grouping import Grouping
from analysis.commands.job import Job
from analysis.errors import InputError
from analysis.io import names
from analysis.io.files import about
from analysis.io.text.lengths import check_lengths
from analysis.kinetics import filters
from analysis.kinetics.counts.layers import Counts

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FitInputs:
    """The kept cells, and what the report says about the rest.

    Attributes
    ----------
    name
        What the counts are called in the report.
    totals, threshold
        The UMIs of every barcode that was read, and the total above which it was kept (None: all were).
    genes
        Those to fit; None leaves the choice to the expression filter.
    group_by, replicate
        Columns of ``adata.obs``.
    """

    name: str
    cells: Counts
    totals: np.ndarray
    threshold: float | None
    genes: list[str] | None
    group_by: str | None
    replicate: str | None

    @property
    def adata(self) -> AnnData:
        """Every barcode that was read."""
        return self.cells.adata

    @property
    def symbols(self) -> pd.Series | None:
        """Each gene's symbol, if genes are named by id."""
        return self.adata.var.get("symbol")


def read_inputs(job: Job, args: Namespace) -> FitInputs:
    """Read the small files first, so that a fault in one shows at once."""
    lengths = io.read_lengths(args.lengths) if args.lengths else None
    wanted = io.read_gene_list(args.genes) if args.genes else None
    grouping = Grouping.read(args)

    files = io.count_files(args.counts)
    source = files[0] if len(files) == 1 else None  # the file that a fault in the counts is laid to
    layers = tuple(args.layers) if args.layers else None
    adata = io.read_counts(args.counts, ambiguous=args.ambiguous, layers=layers, backed="auto")
    if lengths is not None:
        with about(args.lengths):
            io.attach_lengths(adata, lengths, compact_genome=args.compact_genome)
    if args.noise == "length":
        if args.compact_genome:
            adata.uns["compact_genome"] = True
        with about(source) if source else nullcontext():
            check_lengths(adata.var["length"], compact_genome=bool(adata.uns.get("compact_genome")))
        if args.covariate not in adata.var:
            raise InputError(
                "no poly(A) counts were given: run scnoise lengths --fasta, and use it for --lengths"
            )
    group_by, replicate = grouping.attach(adata)
    with about(source) if source else nullcontext():
        barcodes = Counts.of(adata)
        min_umis = None if args.min_umis == "none" else args.min_umis
        kept, threshold = filters.find_cells(barcodes, min_umis, list(filter(None, (group_by, replicate))))
    cells, genes = barcodes.subset(kept), None
    if wanted is not None:
        with about(args.genes):
            genes = _named_genes(adata, wanted)
    elif args.max_genes:
        genes = list(filters.select_genes([cells], args.max_genes))
    job.record(*files, args.lengths, args.genes, grouping.path)
    name = Path(args.counts[0]).resolve().name if len(args.counts) == 1 else f"{len(args.counts)} libraries"
    return FitInputs(name, cells, barcodes.totals, threshold, genes, group_by, replicate)


def _named_genes(adata: AnnData, wanted: list[str]) -> list[str]:
    """The genes whose id, with or without its version, or whose symbol is `wanted`."""

    def key(genes: pd.Index | pd.Series | list[str]) -> pd.Series:
        return names.unversioned(pd.Series(list(genes), dtype=object)).str.casefold()

    asked, ids, symbols = key(wanted), key(adata.var_names), key(adata.var.get("symbol", adata.var_names))
    absent = [
        name for name, found in zip(wanted, asked.isin(ids) | asked.isin(symbols), strict=True) if not found
    ]
    if len(absent) == len(wanted):
        raise InputError(
            f"none of its genes is in the counts, which have {names.listed(adata.var_names[:3])}"
        )
    if absent:
        log.warning("Asked for, but not in the counts: %s.", names.listed(absent, 10))
    return list(adata.var_names[(ids.isin(asked) | symbols.isin(asked)).to_numpy()])
