"""Cell labels: reading them, and matching their barcodes to a count matrix."""

import logging
import re
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.errors import InputError
from analysis.io import names
from analysis.io.files import PathLike, reading
from analysis.io.text.delimited import read_table
from analysis.io.text.numbers import MISSING, is_number

log = logging.getLogger(__name__)

_CELL_COLUMNS = ("barcode", "barcodes", "cell_barcode", "cell_id", "cell", "cells", "cell_name", "obs_names")
_NO_LABEL = MISSING - {"-", "null"}  # both are genotypes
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
        key = _cell_column(table)
        recurs = all(name in set(table[name]) for name in table if name != key)
        if names.are_barcodes(pd.Index([key])) or recurs:  # all text, so the first row was taken for a header
            table = pd.concat([pd.DataFrame([header], columns=table.columns, index=[0]), table])
            table.columns, key = pd.RangeIndex(len(header)), table.columns.get_loc(key)
        if key != "" and "" in table and table[""].str.isdigit().all():  # row numbers
            table = table.drop(columns="")
        table = table[table[key] != ""].drop_duplicates()
        if (repeated := table[key].duplicated()).any():
            line = repeated.idxmax()
            raise InputError(f"line {line}: cell {table[key][line]!r} is listed again with different labels")
        labels = table.set_index(key).rename_axis("cell")
        if not all(isinstance(name, str) for name in labels):
            labels.columns = ["label", *(f"label_{i + 1}" for i in range(1, labels.shape[1]))]
        return labels.apply(tidy_labels)


def _cell_column(table: pd.DataFrame) -> Any:
    """The column that looks most like the cells' names; `attach_labels` has the last word."""

    def likeness(name: Any) -> tuple[bool, ...]:
        column = table[name]
        return (
            names.are_barcodes(pd.Index(column)),
            column.nunique() > 0.9 * len(column),
            names.find_name([name], _CELL_COLUMNS) is not None,
            not column[:100].map(is_number).all(),
            column.is_unique,
        )

    return max(table, key=likeness)


def tidy_labels(column: pd.Series) -> pd.Series:
    """Labels with their spacing and accents in one form, and NaN where they are missing.

    Spellings of a word that differ only in case, such as ``Ctrl`` and ``ctrl``, take the commonest. In
    symbols and genotypes, such as ``Aa`` and ``aa``, case has meaning, so those stay apart.
    """
    column = column.str.normalize("NFC").str.split().str.join(" ")
    column = column.mask(column.str.lower().isin(_NO_LABEL))
    spellings = column.value_counts().index
    usual = {label.casefold(): label for label in spellings[::-1]}
    variants = [label for label in spellings if usual[label.casefold()] != label]
    merged = {label: usual[label.casefold()] for label in variants if _is_word(label.casefold())}
    if merged:
        log.info("Merged with labels that differ only in case: %s.", names.listed(merged))
    if apart := [label for label in variants if label not in merged]:
        log.warning("Kept apart from labels that differ only in case: %s.", names.listed(apart))
    return column.map(lambda label: merged.get(label, label))


def _is_word(label: str) -> bool:
    """Whether a label has four letters in a row, and is not a pair of alleles such as aabb or notch/notch."""
    return bool(re.search(r"[^\W\d_]{4}", label)) and not re.fullmatch(r"(?:(\w{1,20}?)\W?\1\W*){1,8}", label)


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
    # Cell Ranger ends the barcodes of every single library in -1, whichever number it has in an aggregate.
    enough = 0.95 if listed.astype(str).str.endswith("-1").all() else 0.5
    if (exact >= 0).sum() >= enough * min(len(cells), len(listed)):
        return exact
    ours, theirs = _parts(cells), _parts(listed)
    pairs = ours.merge(theirs, on="barcode", suffixes=("", "_listed"))
    pairs["exact"] = exact[pairs["row"]] == pairs["row_listed"]
    pairs = _of_paired_libraries(pairs, ours["library"].value_counts(), theirs["library"].value_counts())
    unclear = pairs["row"].duplicated(keep=False) | pairs["row_listed"].duplicated(keep=False)
    if unclear.mean() > 0.2 and not pairs["exact"].any():
        raise InputError(
            f"barcodes such as {pairs['barcode'][unclear].iloc[0]} occur in several libraries, and the names "
            "do not say which is which. Use the same cell names in the counts and in the table"
        )
    rows, matched = np.full(len(cells), -1), pairs[pairs["exact"] | ~unclear]
    rows[matched["row"]] = matched["row_listed"]
    return rows


def _of_paired_libraries(pairs: pd.DataFrame, ours: pd.Series, theirs: pd.Series) -> pd.DataFrame:
    """Those pairs of names with one barcode whose libraries are the same, given each library's size."""
    link = [pairs["library"], pairs["library_listed"]]
    shared = pairs["row"].groupby(link).transform("size")
    overlap = shared / np.minimum(link[0].map(ours), link[1].map(theirs))
    best = np.maximum(*(overlap.groupby(side).transform("max") for side in link))
    # Two libraries are not the same if most of their common barcodes are explained by a better pairing.
    strength = shared * np.where(pairs["exact"], 1.1, 1)
    rival = np.maximum(*(strength.groupby(pairs[side]).transform("max") for side in ("row", "row_listed")))
    explained = (rival > 1.05 * strength).groupby(link).transform("mean") > 0.5
    return pairs[(overlap >= np.maximum(_SAME_LIBRARY * best, _MIN_OVERLAP)) & ~explained]


def attach_labels(adata: AnnData, labels: pd.DataFrame) -> np.ndarray:
    """Write the columns of `labels` into ``adata.obs``, and return which cells it lists. Others get NaN."""
    rows = match_cells(adata.obs_names, labels.index)
    for name in list(labels) if 2 * (rows >= 0).sum() < min(adata.n_obs, len(labels)) else ():
        if labels[name].is_unique:
            other = match_cells(adata.obs_names, pd.Index(labels[name].astype(str)))
            if (other >= 0).sum() > (rows >= 0).sum():
                log.info("The cells' names are in the column %r of the label table.", name)
                rows, labels = other, labels.set_index(name)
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
