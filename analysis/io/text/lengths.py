"""Gene lengths: reading them, and matching them to a count matrix."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.errors import InputError
from analysis.io import names
from analysis.io.files import PathLike, extension, reading
from analysis.io.genomics.annotation import ANNOTATIONS, read_annotation
from analysis.io.text.delimited import read_table
from analysis.io.text.numbers import MISSING, is_number, numbers
from analysis.kinetics.counts.checks import check_spans

log = logging.getLogger(__name__)

POLY_A_RUNS = range(5, 52)  # the shortest run counted in each column of Gorin & Pachter's tables
_LENGTH = ("gene_length", "gene_length_bp", "genomic_length", "span", "length", "length_bp", "len", "width")
_START = ("gene_start_bp", "gene_start", "start_position", "start")
_END = ("gene_end_bp", "gene_end", "end_position", "end", "stop")
_MIN_MATCHED = 0.2


def read_lengths(path: PathLike, *, min_run: int = 5) -> pd.DataFrame:
    """Read genomic gene lengths, introns included.

    Parameters
    ----------
    path
        A GTF or GFF3 file; a table with gene start and end (BioMart, featureCounts) or a length column; a
        two-column table; or Gorin & Pachter's poly(A) table.
    min_run
        For the last, the shortest run of A that counts as a poly(A) tract (5 to 51).

    Returns
    -------
    Columns ``id`` and ``symbol`` (the same if the file has one kind of name), ``length`` in bp and, if the
    file has it, ``poly_a``.
    """
    with reading(path) as file:
        if extension(file) not in ANNOTATIONS:
            return _from_table(file, min_run)
        genes = read_annotation(file)
    genes = genes[["id", "symbol"]].assign(length=genes["end"] - genes["start"] + 1.0)
    genes.attrs["genomic"] = True  # however short they are
    return genes


def _from_table(path: Path, min_run: int) -> pd.DataFrame:
    table = read_table(path)
    text = [name for name in table if 2 * table[name].map(is_number).sum() < len(table)]
    first = text[0] if text else table.columns[0]
    ensembl = next((name for name in text if names.are_ensembl_ids(table[name][:1000])), first)
    id_column = names.find_name(table, names.ID_COLUMNS) or ensembl
    symbol = names.find_name([name for name in text if name != id_column], names.SYMBOL_COLUMNS)
    genes = pd.DataFrame({"id": table[id_column], "symbol": table[symbol or first]})
    start, end, length = (names.find_name(table, wanted) for wanted in (_START, _END, _LENGTH))
    others = [
        name for name in table if name not in (*text, id_column) and (name != "" or table.shape[1] == 2)
    ]
    poly_a = names.find_name(table, ["poly_a"])
    if start and end:
        genes["length"] = (
            _position(table[end], "end", max) - _position(table[start], "start", min)
        ).abs() + 1
    elif length:
        genes["length"] = numbers(table[length], "length", whole=True)
    elif len(others) == 1 + len(POLY_A_RUNS):
        if min_run not in POLY_A_RUNS:
            raise InputError(f"counts runs of 5 to 51 A, not of {min_run}")
        genes["length"] = numbers(table[others[0]], "length", whole=True)
        poly_a = others[1 + POLY_A_RUNS.index(min_run)]
    elif any(
        word in names.plain(name) for name in others for word in ("transcript", "exon", "cds", "effective")
    ):
        raise InputError(
            "holds transcript lengths. The genomic span is needed: export gene start and gene end"
        )
    elif len(others) == 1:
        genes["length"] = numbers(table[others[0]], "length", whole=True)
    else:
        raise InputError(f"needs a 'length' column, or gene start and end; it has {names.listed(table, 12)}")
    if poly_a is not None:
        genes["poly_a"] = numbers(table[poly_a], "poly(A) count", whole=True)
    if (genes["length"] < 1).any():
        line = genes["length"].idxmin()
        raise InputError(f"line {line}: a length of {genes['length'][line]:g} is not a number of base pairs")
    return genes.drop_duplicates().reset_index(drop=True)


def _position(text: pd.Series, what: str, outermost: Callable[..., int]) -> pd.Series:
    """A coordinate. featureCounts lists one for each exon, and the outermost is the gene's."""
    if text.str.contains(";").any():
        text = text.map(lambda field: str(outermost(map(int, field.split(";")))))
    return numbers(text, what, whole=True)


def attach_lengths(adata: AnnData, lengths: pd.DataFrame, *, compact_genome: bool = False) -> None:
    """Write ``length``, and ``poly_a`` and missing symbols if `lengths` has them, into ``adata.var``.

    Genes are matched by id, with or without its version, and then by symbol. Case matters in symbols, since
    it is what tells human from mouse. A name listed with different lengths gets none.

    Lengths that look like those of transcripts are refused. `compact_genome` allows them, for species such
    as yeast and Arabidopsis whose genes really are that short, and tells the fit so through
    ``adata.uns["compact_genome"]``.
    """
    keys = pd.Series(adata.var_names, dtype=object)
    symbols = pd.Series(adata.var["symbol"].to_numpy(dtype=object)) if "symbol" in adata.var else keys
    stem = symbols.str.replace(r"[-.]\d+$", "", regex=True)
    repeats = stem.where(stem.isin(symbols) & (stem != symbols))  # Actb-1 beside Actb
    attempts = [
        (keys, lengths["id"]),
        (names.unversioned(keys), names.unversioned(lengths["id"])),
        (symbols, lengths["symbol"]),
        (repeats, lengths["symbol"]),
    ]
    rows, unclear = np.full(adata.n_vars, -1), np.zeros(adata.n_vars, dtype=bool)
    for ours, theirs in attempts:
        table = pd.DataFrame({"key": theirs.to_numpy(), "length": lengths["length"].to_numpy()})
        table = table[~table["key"].isin(["", *MISSING])].dropna().drop_duplicates()
        repeated = table["key"].duplicated(keep=False)
        found = ours.map(pd.Series(table.index[~repeated], index=table["key"][~repeated])).fillna(-1)
        rows = np.where((rows < 0) & ~unclear, found.to_numpy(dtype=int), rows)
        unclear |= (rows < 0) & ours.isin(table["key"][repeated]).to_numpy()
    matched = int((rows >= 0).sum())
    if matched < _MIN_MATCHED * min(adata.n_vars, len(lengths)) or not matched:
        raise InputError(
            f"only {matched:,} of {adata.n_vars:,} genes have a length: is the table for another species, or "
            f"are its names of another kind? The counts have {names.listed(keys[:3])}; "
            f"the table has {names.listed(lengths['id'][:3])}"
        )
    log.info(
        "Lengths matched %s of %s genes (%.1f%%).",
        f"{matched:,}",
        f"{len(rows):,}",
        100 * matched / len(rows),
    )
    if unclear.any():
        log.info("Listed with several lengths, and so given none: %s.", names.listed(keys[unclear]))
    if (shared := (rows >= 0) & pd.Series(rows).duplicated().to_numpy()).any():
        log.info("Given the length of another gene with the same symbol: %s.", names.listed(keys[shared]))
    chosen = lengths.reset_index(drop=True).reindex(rows)
    compact_genome = compact_genome or "genomic" in lengths.attrs
    check_lengths(chosen["length"].set_axis(keys), compact_genome=compact_genome)
    if compact_genome:
        adata.uns["compact_genome"] = True
    for column in chosen.columns.intersection(["length", "poly_a"]):
        adata.var[column] = chosen[column].to_numpy(dtype=float)
    if (
        "symbol" not in adata.var
        and names.are_ensembl_ids(keys)
        and not lengths["id"].equals(lengths["symbol"])
    ):
        known = chosen["symbol"].notna() & (chosen["symbol"] != "")
        adata.var["symbol"] = np.where(known, chosen["symbol"], keys)


def check_lengths(lengths: pd.Series, *, compact_genome: bool = False) -> None:
    """Refuse lengths that are not genomic spans in base pairs; see `attach_lengths`."""
    known = lengths.dropna()
    if known.empty:
        raise InputError("no gene has a length. Give --lengths, or use --noise poisson, which needs none")
    if known.min() <= 0:
        raise InputError(f"gene {known.idxmin()!r} has a length of {known.min():g}")
    check_spans(known, compact_genome=compact_genome)
