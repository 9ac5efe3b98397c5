"""The output folders of kb-python, STARsolo and alevin-fry."""

import logging
import re
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import io, sparse

from analysis.errors import InputError
from analysis.io.containers.layers import CONTAINERS, Source
from analysis.io.files import extension, open_text, reading
from analysis.io.names import listed

log = logging.getLogger(__name__)

_LAYER = re.compile(r"(?:(.+)\.)?(unspliced|spliced|nascent|mature|ambiguous)\.mtx(?:\.gz)?")
_ALEVIN = "quants_mat.mtx"
_DEPTH = 4


def _existing(folder: Path, *names: str) -> Path | None:
    candidates = (folder / f"{name}{end}" for name in names for end in ("", ".gz"))
    return next((path for path in candidates if path.is_file()), None)


def _required(folder: Path, *names: str) -> Path:
    if path := _existing(folder, *names):
        return path
    raise InputError(f"{folder / names[0]} is missing, so the matrix has no names")


def locate(folder: Path) -> Path:
    """The folder of matrices, or failing that the one count file, at or below `folder`.

    Where a tool wrote both, its filtered cells are preferred to its raw barcodes.
    """
    found: list[Path] = []
    for depth in range(_DEPTH):
        files = sorted(folder.glob("*/" * depth + "*.mtx*"))
        found += [
            f.parent for f in files if _LAYER.fullmatch(f.name) or f.name.removesuffix(".gz") == _ALEVIN
        ]
        if found and depth == 0:
            return folder
    found = list(dict.fromkeys(found))
    twins = {"raw": "filtered", "counts_unfiltered": "counts_filtered"}
    found = [f for f in found if f.name not in twins or f.with_name(twins[f.name]) not in found]
    found = found or sorted(path for path in folder.iterdir() if extension(path) in CONTAINERS)
    if not found:
        raise InputError(
            "holds no spliced and unspliced matrices. They come from kb count --workflow nac, STARsolo "
            "--soloFeatures Gene Velocyto, alevin-fry in USA mode or velocyto. "
            f"Found {listed(sorted(p.name for p in folder.iterdir()), 10)}"
        )
    if len(found) > 1:
        raise InputError(
            f"holds several data sets; name one of {listed(f.relative_to(folder) for f in found)}"
        )
    log.info("Reading %s within %s.", found[0].relative_to(folder), folder.name)
    return found[0]


def open_matrices(folder: Path) -> Source:
    """Open a folder of Matrix Market files that `locate` found."""
    if path := _existing(folder, _ALEVIN):
        return _alevin(path)
    matches = {path: found for path in sorted(folder.iterdir()) if (found := _LAYER.fullmatch(path.name))}
    paths, cells, genes = {}, {}, {}
    for path, found in matches.items():
        name, stem = found[2], found[1] or found[2]
        paths[name] = path
        cells[name] = _names(_required(folder, "barcodes.tsv", f"{stem}.barcodes.txt")).index
        table = _required(folder, "features.tsv", "genes.tsv", f"{stem}.genes.txt")
        genes[name] = _names(table)
        if symbols := _existing(folder, f"{stem}.genes.names.txt"):
            genes[name]["symbol"] = _names(symbols).index
    var = next(iter(genes.values()))
    if not all(table.index.equals(var.index) for table in genes.values()):
        raise InputError("its matrices list different genes, so they are not from one run")
    # kb's La Manno workflow lists only the barcodes seen in each matrix.
    barcodes = next(iter(cells.values()))
    for names in cells.values():
        if not names.equals(barcodes):
            if barcodes.intersection(names).empty:
                raise InputError("its matrices have no barcode in common, so they are not from one run")
            barcodes = barcodes.union(names, sort=False)
            log.info("The matrices list different barcodes; a barcode absent from one counts as zero there.")

    def read(name: str) -> Any:
        genes_first = table.name.startswith(("features", "genes"))
        matrix = _matrix(paths[name], len(cells[name]), len(var), genes_first)
        rows = matrix.row if cells[name].equals(barcodes) else barcodes.get_indexer(cells[name])[matrix.row]
        return sparse.csr_matrix((matrix.data, (rows, matrix.col)), shape=(len(barcodes), len(var)))

    return Source({name: partial(read, name) for name in paths}, pd.DataFrame(index=barcodes), var)


def _names(path: Path) -> pd.DataFrame:
    """A list of ids, with symbols if there is a second column."""
    with reading(path), open_text(path) as stream:
        rows = [line for line in stream.read().splitlines() if line.strip()]
    table = pd.DataFrame(index=pd.Index([row.partition("\t")[0] for row in rows], dtype=object))
    if rows and all("\t" in row for row in rows):
        table["symbol"] = [row.split("\t")[1] for row in rows]
    return table


def _matrix(path: Path, cells: int, genes: int, genes_first: bool) -> Any:
    """Cells x genes, in coordinate form. The tool's habit decides only for a square matrix."""
    with reading(path):
        shape = io.mminfo(path)[:2]
        if sorted(shape) != sorted((cells, genes)):
            raise InputError(
                f"is {shape[0]:,} x {shape[1]:,}, but the lists beside it name "
                f"{cells:,} barcodes and {genes:,} genes"
            )
        matrix = sparse.coo_matrix(io.mmread(path, spmatrix=False))
    matrix.data = matrix.data.astype(np.float32)
    return matrix.T if (genes_first if cells == genes else shape[0] == genes) else matrix


def _alevin(path: Path) -> Source:
    """USA mode: the columns are every gene's spliced counts, then ``-U``, then ``-A``."""
    barcodes = _names(_required(path.parent, "quants_mat_rows.txt")).index
    columns = _names(_required(path.parent, "quants_mat_cols.txt")).index
    n = len(columns) // 3
    ids = columns[:n]
    if not n or list(columns[n:]) != [f"{gene}-{kind}" for kind in "UA" for gene in ids]:
        raise InputError("alevin-fry was not run in USA mode, so there are no unspliced counts")
    whole = cache(lambda: _matrix(path, len(barcodes), len(columns), False).tocsr())

    def read(part: int) -> Any:
        return whole()[:, part * n : (part + 1) * n]

    layers = {name: partial(read, part) for part, name in enumerate(("spliced", "unspliced", "ambiguous"))}
    return Source(layers, pd.DataFrame(index=barcodes), pd.DataFrame(index=ids))
