"""Loaders of gene tables: ``id``, ``symbol``, ``length`` (bp) and, where known, ``poly_a``."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from analysis.chromosomes import plain_chromosome
from analysis.datasets.r_files import only_object
from analysis.io.genome import gene_table
from analysis.io.text.lengths import read_lengths


def r_coordinates(*, workspace: Path) -> pd.DataFrame:
    """An R data frame of GENCODE genes, with each one's ``chromosome``."""
    genes = only_object(workspace)
    names = {"id": genes["ENSEMBL"].astype(str), "symbol": genes["SYMBOL"].astype(str)}
    names["chromosome"] = genes["chr"].astype(str).map(plain_chromosome)
    length = genes["end"].astype(float) - genes["start"].astype(float) + 1
    return pd.DataFrame(names, dtype=object).assign(length=length).reset_index(drop=True)


def poly_a_table(
    *, table: Path, load: Callable[[str], pd.DataFrame], genes: str | None = None, min_run: int = 5
) -> pd.DataFrame:
    """One of Gorin & Pachter's tables, in which a repeated symbol takes its last row, as in their work.

    `genes` names a data set whose lengths replace the table's own.
    """
    rows = read_lengths(table, min_run=min_run).drop_duplicates("symbol", keep="last")
    if genes:
        lengths = load(genes).drop_duplicates("symbol", keep=False).set_index("symbol")["length"]
        rows = rows.assign(length=rows["symbol"].map(lengths)).dropna(subset="length")
    return rows.set_axis(pd.Index(rows["symbol"], name="gene"))


def from_genome(*, fasta: Path, gtf: Path, min_run: int = 5) -> pd.DataFrame:
    """Lengths and poly(A) tracts, computed from a genome and its annotation."""
    rows = gene_table(gtf, fasta, min_run=min_run).astype({"length": float, "poly_a": float})
    return rows.set_axis(pd.Index(rows["id"], name="gene"))
