"""Cell labels: reading them, and matching their barcodes to a count matrix."""

import logging

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.errors import InputError
from analysis.io import names
from analysis.io.files import PathLike, reading
from analysis.io.text.delimited import MISSING, read_table

log = logging.getLogger(__name__)

_CELL_COLUMNS = ("barcode", "barcodes", "cell_barcode", "cell_id", "cell", "cells", "cell_name", "obs_names")
_PARTS = r"^(.*?)([ACGT]{8,}(?:[-_][ACGT]{6,})*)(.*)$"
_MIN_OVERLAP = 0.05  # unrelated 10x libraries share up to a few percent of their barcodes by chance
_SAME_LIBRARY = 0.25


def read_labels(path: PathLike) -> pd.DataFrame:
    """Read a table of cells and their labels.

    Returns
    -------
    Text columns indexed by ``cell``, NaN where a label is missing. Without a header the columns are called
    ``label``, ``label_2``, ...
    """
    with reading(path) as file:
        table = read_table(file)
        header = table.columns.astype(str)
        recurs = all(name in set(table[name]) for name in table.columns[1:])
        if names.are_barcodes(header[:1]) or recurs:  # all text, so the first row was taken for a header
            table = pd.concat([pd.DataFrame([header], columns=table.columns, index=[0]), table])
            table.columns = pd.RangeIndex(len(header))
        with_barcodes = [name for name in table if names.are_barcodes(pd.Index(table[name]))]
        key = names.find_name(with_barcodes or table, _CELL_COLUMNS) or [*with_barcodes, *table][0]
        table = table[table[key] != ""].drop_duplicates()
        if (repeated := table[key].duplicated()).any():
            line = repeated.idxmax()
            raise InputError(f"line {line}: cell {table[key][line]!r} is listed again with different labels")
        labels = table.set_index(key).rename_axis("cell")
        if not all(isinstance(name, str) for name in labels):
            labels.columns = ["label", *(f"label_{i + 1}" for i in range(1, labels.shape[1]))]
        return labels.apply(_tidy)


def _tidy(column: pd.Series) -> pd.Series:
    """Labels that differ only in case or spacing take their commonest spelling."""
    column = column.str.split().str.join(" ")
    spellings = column.value_counts().index
    usual = {label.casefold(): label for label in spellings[::-1]}
    tidy = {label: usual[label.casefold()] for label in spellings}
    if merged := [label for label in spellings if tidy[label] != label]:
        log.info("Merged with labels that differ only in case: %s.", names.listed(merged))
    return column.map(tidy).mask(column.str.lower().isin(MISSING - {"-"}))


def _parts(cells: pd.Index) -> pd.DataFrame:
    """Each name's barcode, and the rest of it, which stands for its library."""
    text = pd.Series(cells.astype(str), dtype=object)
    found = text.str.extract(_PARTS)
    barcode = found[1].where(found[1].notna(), text.str.replace(r"\W", ".", regex=True).str.casefold())
    library = (found[0] + "|" + found[2]).where(found[1].notna(), "")
    return pd.DataFrame({"barcode": barcode, "library": library, "row": np.arange(len(cells))})


def match_cells(cells: pd.Index, listed: pd.Index) -> np.ndarray:
    """For each of `cells`, its position in `listed`, or -1.

    Names are compared whole and, if that leaves most unmatched, by their barcode, without ``-1``,
    ``sample:...x`` or a library suffix. Libraries on the two sides are then paired by how many barcodes they
    share, so that a barcode which recurs by chance in another library does not take that library's label.
    """
    exact = listed.get_indexer(cells)
    if (exact >= 0).sum() >= 0.5 * min(len(cells), len(listed)):
        return exact
    ours, theirs = _parts(cells), _parts(listed)
    pairs = ours.merge(theirs, on="barcode", suffixes=("", "_listed"))
    sizes = np.minimum(
        pairs["library"].map(ours["library"].value_counts()),
        pairs["library_listed"].map(theirs["library"].value_counts()),
    )
    overlap = pairs.groupby(["library", "library_listed"])["row"].transform("size") / sizes
    best = np.maximum(
        *(overlap.groupby(pairs[side]).transform("max") for side in ("library", "library_listed"))
    )
    pairs = pairs[overlap >= np.maximum(_SAME_LIBRARY * best, _MIN_OVERLAP)]
    unclear = pairs["row"].duplicated(keep=False) | pairs["row_listed"].duplicated(keep=False)
    if unclear.mean() > 0.2:
        raise InputError(
            f"barcodes such as {pairs['barcode'][unclear].iloc[0]} occur in several libraries, and the names "
            "do not say which is which. Use the same cell names in the counts and in the table"
        )
    rows = np.full(len(cells), -1)
    rows[pairs["row"][~unclear]] = pairs["row_listed"][~unclear]
    return np.where(exact >= 0, exact, rows)


def attach_labels(adata: AnnData, labels: pd.DataFrame) -> np.ndarray:
    """Write the columns of `labels` into ``adata.obs``, and return which cells it lists. Others get NaN."""
    rows = match_cells(adata.obs_names, labels.index)
    matched = int((rows >= 0).sum())
    if not matched or matched < _MIN_OVERLAP * min(adata.n_obs, len(labels)):
        raise InputError(
            f"only {matched:,} of {adata.n_obs:,} cells are in the label table. The counts have "
            f"{names.listed(adata.obs_names[:2])}; the table has {names.listed(labels.index[:2])}"
        )
    log.info(
        "Labels matched %s of %s cells; the table lists %s.",
        *(f"{n:,}" for n in (matched, len(rows), len(labels))),
    )
    for name, column in labels.reset_index(drop=True).reindex(rows).items():
        adata.obs[str(name)] = column.to_numpy()
    return rows >= 0


def label_column(adata: AnnData, name: str) -> str:
    """The column of ``adata.obs`` that `name` spells, in any case."""
    found = name if name in adata.obs else names.find_name(adata.obs, [name])
    if found is None:
        raise InputError(
            f"the cells have no column {name!r}; their columns are {names.listed(adata.obs, 20)}. "
            "A table of labels can be given with --labels"
        )
    return found
