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
from analysis.io.containers.cell_ranger import is_cell_ranger, locate_matrix, open_cell_ranger
from analysis.io.containers.layers import CONTAINERS, Source, open_container, oriented
from analysis.io.containers.values import BLOCK, check_counts
from analysis.io.files import PathLike, extension, reading
from analysis.io.text.delimited import TOTALS, Layout, find_layout, lines, parse, split
from analysis.io.text.numbers import MISSING, is_number, numbers
from analysis.io.text.summaries import without_summaries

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
    """Read a features x cells table with ids in its first column, or a count matrix of another kind.

    The table is text or a workbook. Rows and columns that are not features and cells are left out: htseq's
    ``__no_feature``, featureCounts' ``Chr`` to ``Length``, and totals, means or lengths under any name. The
    other kinds are h5ad, loom and zarr files, and Cell Ranger's folders and ``.h5`` files. Expected and
    collision-corrected counts stay fractional; normalised and log data are refused.

    Returns
    -------
    Cells x features, with sparse counts in ``X``. ERCC ids take the vendor's spelling. Names that repeat are
    made unique. ``var["symbol"]`` then keeps them as they were; from Cell Ranger it holds the genes' symbols.
    An AnnData's own ``var["molecules"]`` is kept.
    """
    adata = read_matrix_of_counts(path, np.float64)
    return AnnData(adata.X, obs=adata.obs, var=adata.var.filter(["symbol", "molecules"]))


def find_count_table(path: PathLike) -> Path:
    """The very file or folder that `read_count_table` reads when it is given `path`."""
    with reading(path) as found:
        found = found.parent if extension(found) == ".mtx" else found
        return locate_matrix(found) if found.is_dir() and extension(found) != ".zarr" else found


def read_matrix_of_counts(
    path: PathLike, dtype: type, *, layer: str | None = None, blanks: bool = False
) -> AnnData:
    """As `read_count_table`, with all of the file's ``var``, and ``uns["repeats"]`` true if names repeated.

    With `blanks`, a missing count is NaN instead of an error.
    """
    with reading(find_count_table(path)) as file:
        if file.is_dir() or extension(file) in (*CONTAINERS, ".h5"):
            counts, obs, var = _from_container(file, dtype, layer)
        else:
            counts, obs, var = _from_text(file, blanks)
        keep = ~var.index.str.lstrip("_").str.lower().isin(_SUMMARY_ROWS)
        if not keep.all():
            log.info("%s: left out the summary rows %s.", file.name, names.listed(var.index[~keep]))
            counts, var = counts[:, keep], var[keep].copy()
        if not counts.count_nonzero():
            raise InputError("holds no counts")
        if check_counts(counts, "the table", blanks=blanks):
            log.info("%s holds fractional expected or collision-corrected counts.", file.name)
        ids = var.index.map(names.spike_id)
        var.index = names.made_unique(ids, "feature names")
        if ids.has_duplicates:
            var["symbol"] = ids
    log.info("Read %s features x %s cells from %s.", f"{len(var):,}", f"{len(obs):,}", file.name)
    counts = counts.tocsr().astype(dtype, copy=False)
    return AnnData(counts, obs=obs, var=var, uns={"repeats": ids.has_duplicates})


def _from_container(path: Path, dtype: type, layer: str | None) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
    def read(source: Source) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
        name = names.find_name(source.layers, [layer] if layer else ["counts", "raw_counts", "X"])
        if name is None:
            wanted = f"no layer {layer!r}" if layer else "neither X nor a 'counts' layer"
            raise InputError(f"has {wanted}. Layers found: {names.listed(source.layers, 20)}")
        obs = source.obs.set_axis(names.made_unique(map(str, source.obs.index), "cell names"))
        return source.layers[name](), obs, source.var.set_axis(source.var.index.astype(str))

    if extension(path) not in CONTAINERS and (path.is_dir() or is_cell_ranger(path)):
        return read(open_cell_ranger(path))
    with open_container(path, dtype) as opened:
        return read(oriented(opened))


def _from_text(path: Path, blanks: bool) -> tuple[Any, pd.DataFrame, pd.DataFrame]:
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
        ids, values = _parse(block, layout, key, columns, blanks)
        features += ids
        blocks.append(sparse.csr_matrix(values))
    counts = sparse.vstack(blocks, format="csr")
    rows = pd.Index(features, dtype=object)
    if _are_features(cells) or (names.are_barcodes(rows) and not names.are_barcodes(cells)):
        log.info("%s has cells as rows, and has been transposed.", path.name)
        cells, rows = names.made_unique(rows, "cell names"), cells
    else:
        counts = counts.T
    is_cell, is_feature = without_summaries(counts, cells, rows)
    if not (is_cell.all() and is_feature.all()):
        counts, cells, rows = counts[is_cell][:, is_feature], cells[is_cell], rows[is_feature]
    return counts, pd.DataFrame(index=cells), pd.DataFrame(index=rows)


def _are_features(header: pd.Index) -> bool:
    return any(names.spike_id(name).startswith("ERCC-") for name in header) or names.are_ensembl_ids(header)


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
        return not has_numbers(i) and any(row[i].lower() not in MISSING for row in sample)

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
    values = np.nan_to_num(values)
    if values.max() >= 1000:
        return False
    pointed = values[values != np.rint(values)]
    return len(pointed) > 0 and pointed.min() >= 1 and np.array_equal(pointed, pointed.round(3))


def _spelling_out_blanks(line: str, delimiter: str) -> str:
    """A line with ``nan`` for NA and for empty fields, which is what NumPy reads."""
    gap, filled = delimiter * 2, f"{delimiter}nan{delimiter}"
    line = line.replace(gap, filled).replace(gap, filled).replace(f"{delimiter}NA", f"{delimiter}nan")
    return line + "nan" if line.endswith(delimiter) else line


def _parse(
    block: list[tuple[int, str]], layout: Layout, key: int, columns: list[int], blanks: bool
) -> tuple[list[str], np.ndarray]:
    """The ids and counts of some lines."""
    text = [line for _, line in block]
    delimiter = layout.separator.strip(" ") or None
    widths = [line.count(delimiter) + 1 if delimiter else len(line.split()) for line in text]
    if blanks and min(widths) <= columns[-1]:
        raise InputError(
            f"line {block[np.argmin(widths)][0]} ends early, with {min(widths)} of {layout.width} fields"
        )
    if set(widths) == {layout.width} and key == 0:
        try:
            spelt = [_spelling_out_blanks(line, delimiter) for line in text] if blanks and delimiter else text
            values = np.loadtxt(
                spelt, delimiter=delimiter, usecols=columns, quotechar='"', comments=None, ndmin=2
            )
        except ValueError:
            pass  # another notation, or a fault that the slower route will name
        else:
            ids = ["".join(split(line.split(delimiter, 1)[0], layout.separator)) for line in text]
            readable = ~np.isinf(values) if blanks else np.isfinite(values)
            if readable.all() and not _may_be_thousands(values) and all(ids):
                return ids, values
    table = parse(block, layout)
    ids, line_numbers = table.iloc[:, key], table.index.repeat(len(columns))
    codes, distinct = pd.factorize(table.to_numpy()[:, columns].ravel())
    first = np.unique(codes, return_index=True)[1]
    values = numbers(pd.Series(distinct, index=line_numbers[first], dtype=object), "count").to_numpy()[codes]
    if not blanks and np.isnan(values).any():
        bad, column = divmod(int(np.isnan(values).argmax()), len(columns))
        line, cell = table.index[bad], table.columns[columns[column]]
        raise InputError(f"line {line}: the count of {ids[line]!r} in cell {cell!r} is missing")
    if (unnamed := ids == "").any():
        raise InputError(f"line {unnamed.idxmax()} has counts but no id")
    return list(ids), values.reshape(-1, len(columns))
