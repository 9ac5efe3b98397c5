"""Features x cells count tables."""

import itertools
import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.errors import InputError
from analysis.io import names
from analysis.io.containers.counts import oriented
from analysis.io.containers.layers import BLOCK, CONTAINERS, open_container
from analysis.io.containers.values import check_counts
from analysis.io.files import PathLike, extension, reading
from analysis.io.text.delimited import TOTALS, Layout, find_layout, is_number, lines, numbers, parse, split

log = logging.getLogger(__name__)

MAX_CELLS = 1_000_000
_DESCRIPTIONS = (
    *("chr", "chrom", "chromosome", "start", "end", "strand", "length", "gene_length"),
    *("description", "biotype", "gene_biotype", "feature", "snp", "total", "sum"),
)
_ANNOTATIONS = frozenset(map(names.plain, (*names.ID_COLUMNS, *names.SYMBOL_COLUMNS, *_DESCRIPTIONS)))
_SUMMARY_ROWS = (
    *("no_feature", "ambiguous", "too_low_aqual", "not_aligned", "alignment_not_unique"),  # htseq-count
    *("n_unmapped", "n_multimapping", "n_nofeature", "n_ambiguous"),  # STAR
    *TOTALS,
)


def read_count_table(path: PathLike) -> AnnData:
    """Read a features x cells table with ids in its first column, or an h5ad, loom or zarr file.

    Summary rows (htseq's ``__no_feature``) and annotation columns (featureCounts' ``Chr`` to ``Length``) are
    left out. Expected and collision-corrected counts stay fractional; normalised and log data are refused.

    Returns
    -------
    Cells x features, with sparse counts in ``X``. ERCC ids take the vendor's spelling. If names repeat,
    they are made unique and ``var["symbol"]`` keeps them as they were.
    """
    with reading(path) as file:
        counts, obs, var = _from_container(file) if extension(file) in CONTAINERS else _from_text(file)
        keep = ~var.index.str.lstrip("_").str.lower().isin(_SUMMARY_ROWS)
        if not keep.all():
            log.info("%s: left out the summary rows %s.", file.name, names.listed(var.index[~keep]))
            counts, var = counts[:, keep], var[keep]
        if not counts.count_nonzero():
            raise InputError("holds no counts")
        if check_counts(counts, "the table"):
            log.info("%s holds fractional expected or collision-corrected counts.", file.name)
        ids = var.index.map(names.spike_id)
        var.index = names.made_unique(ids, "feature names")
        if ids.has_duplicates:
            var["symbol"] = ids
    log.info("Read %s features x %s cells from %s.", f"{len(var):,}", f"{len(obs):,}", file.name)
    return AnnData(counts.tocsr(), obs=obs, var=var)


def _from_container(path: Path) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    with open_container(path, np.float64) as opened:
        source = oriented(opened)
        layer = names.find_name(source.layers, ["counts", "raw_counts", "X"])
        if layer is None:
            raise InputError(
                f"has neither X nor a 'counts' layer. Layers found: {names.listed(source.layers, 20)}"
            )
        obs = source.obs.set_axis(names.made_unique(map(str, source.obs.index), "cell names"))
        return source.layers[layer](), obs, pd.DataFrame(index=source.var.index.astype(str))


def _from_text(path: Path) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    layout = find_layout(path)
    if layout.width > MAX_CELLS + 1:
        raise InputError(f"has {layout.width:,} columns; the limit for a text table is {MAX_CELLS:,} cells")
    if layout.header is None:
        layout = _numbered_header(path, layout)
    header = layout.header or []
    sample = parse(itertools.islice(lines(path, layout.start), 20), layout).to_numpy()
    key, columns = _columns(header, sample)
    if left_out := [header[i] for i in sorted(set(range(layout.width)) - {key, *columns}) if header[i]]:
        log.info("%s: left out the annotation columns %s.", path.name, names.listed(left_out, 8))
    cells = pd.Index([header[i] for i in columns], dtype=object)
    if cells.has_duplicates:
        raise InputError(f"two cells are both called {cells[cells.duplicated()][0]!r}")
    features: list[str] = []
    blocks = []
    records = (item for item in lines(path, layout.start) if not item[1].startswith("# "))
    while block := list(itertools.islice(records, max(1, BLOCK // layout.width))):
        ids, values = _parse(block, layout, key, columns)
        features += ids
        blocks.append(sparse.csr_matrix(values))
    counts = sparse.vstack(blocks, format="csr")
    rows = pd.Index(features, dtype=object)
    if any(names.spike_id(name).startswith("ERCC-") for name in cells) or names.are_ensembl_ids(cells):
        log.info("%s has cells as rows, and has been transposed.", path.name)
        return counts, pd.DataFrame(index=names.made_unique(rows, "cell names")), pd.DataFrame(index=cells)
    return counts.T, pd.DataFrame(index=cells), pd.DataFrame(index=rows)


def _numbered_header(path: Path, layout: Layout) -> Layout:
    """Take a first row of numbers for cell names if it starts like a header, as in ``gene,1,2,3``."""
    top = list(parse([next(lines(path, layout.start))], layout).iloc[0])
    if names.plain(top[0]) not in _ANNOTATIONS:
        raise InputError(f"line {layout.start} starts with counts; add a header row that names the cells")
    return Layout(layout.separator, top, layout.width, layout.start + 1)


def _columns(header: list[str], sample: np.ndarray) -> tuple[int, list[int]]:
    """The column of ids and the columns of counts."""

    def has_numbers(i: int) -> bool:
        return any(is_number(row[i]) for row in sample)

    def is_text(i: int) -> bool:
        return not has_numbers(i) and any(row[i].lower() not in ("", "na", "nan") for row in sample)

    row_numbers = not header[0] and all(row[0].isdigit() or not row[0] for row in sample) and is_text(1)
    key = 1 if row_numbers else 0
    named = [i for i in range(len(header)) if names.plain(header[i]) in _ANNOTATIONS and is_text(i)]
    key = named[0] if named and not is_text(key) else key
    columns = [
        i
        for i, name in enumerate(header)
        if i != key and not (i == 0 and row_numbers) and names.plain(name) not in _ANNOTATIONS
        and not is_text(i) and (name or has_numbers(i))
    ]  # fmt: skip
    if not columns:
        raise InputError(f"has no columns of counts; its columns are {names.listed(header, 8)}")
    if unnamed := [i for i in columns if not header[i]]:
        raise InputError(f"column {unnamed[0] + 1} has counts but no name in the header")
    return key, columns


def _may_be_thousands(values: np.ndarray) -> bool:
    """Whether every value with a point reads as well with the point marking thousands, as in 1.200."""
    if values.max() >= 1000:
        return False
    pointed = values[values != np.rint(values)]
    return len(pointed) > 0 and pointed.min() >= 1 and np.array_equal(pointed, pointed.round(3))


def _parse(
    block: list[tuple[int, str]], layout: Layout, key: int, columns: list[int]
) -> tuple[list[str], np.ndarray]:
    """The ids and counts of some lines."""
    text = [line for _, line in block]
    delimiter = layout.separator.strip(" ") or None
    widths = {line.count(delimiter) + 1 if delimiter else len(line.split()) for line in text}
    if widths == {layout.width} and key == 0:
        try:
            values = np.loadtxt(
                text, delimiter=delimiter, usecols=columns, quotechar='"', comments=None, ndmin=2
            )
        except ValueError:
            pass  # another notation, or a fault that the slower route will name
        else:
            ids = ["".join(split(line.split(delimiter, 1)[0], layout.separator)) for line in text]
            if np.isfinite(values).all() and not _may_be_thousands(values) and all(ids):
                return ids, values
    table = parse(block, layout)
    ids, line_numbers = table.iloc[:, key], table.index.repeat(len(columns))
    codes, distinct = pd.factorize(table.to_numpy()[:, columns].ravel())
    first = np.unique(codes, return_index=True)[1]
    values = numbers(pd.Series(distinct, index=line_numbers[first], dtype=object), "count").to_numpy()[codes]
    if np.isnan(values).any():
        bad, column = divmod(int(np.isnan(values).argmax()), len(columns))
        line, cell = table.index[bad], table.columns[columns[column]]
        raise InputError(f"line {line}: the count of {ids[line]!r} in cell {cell!r} is missing")
    if (unnamed := ids == "").any():
        raise InputError(f"line {unnamed.idxmax()} has counts but no id")
    return list(ids), values.reshape(-1, len(columns))
