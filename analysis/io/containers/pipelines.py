"""The output folders of kb-python, STARsolo and alevin-fry."""

import logging
import re
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import sparse

from analysis.errors import InputError
from analysis.io.containers.layers import CONTAINERS, Source
from analysis.io.containers.libraries import LIBRARY
from analysis.io.containers.matrix_market import counts_per_entry, existing, read_matrix, read_names, required
from analysis.io.files import extension
from analysis.io.names import listed

log = logging.getLogger(__name__)

_LAYER = re.compile(r"(?:(.+)\.)?(unspliced|spliced|nascent|mature|ambiguous)\.mtx(?:\.gz)?")
_ALEVIN = "quants_mat.mtx"
_ONE_MATRIX = "matrix.mtx"
_THREE_LAYERS = ("spliced", "unspliced", "ambiguous")
_DEPTH = 4


def _holds_layers(path: Path) -> bool:
    name = path.name.removesuffix(".gz")
    return (
        bool(_LAYER.fullmatch(name))
        or name == _ALEVIN
        or (name == _ONE_MATRIX and counts_per_entry(path) == 3)
    )


def locate(folder: Path) -> Path:
    """The folder of matrices, or failing that the one count file, at or below `folder`.

    Where a tool wrote both, its filtered cells are preferred to its raw barcodes.
    """
    found: list[Path] = []
    for depth in range(_DEPTH):
        files = sorted(folder.glob("*/" * depth + "*.mtx*"))
        found += [file.parent for file in files if _holds_layers(file)]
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
    if path := existing(folder, _ALEVIN):
        return _alevin(path)
    matches = {path: found for path in sorted(folder.iterdir()) if (found := _LAYER.fullmatch(path.name))}
    if not matches:
        return _early_starsolo(required(folder, _ONE_MATRIX))
    paths, cells, genes = {}, {}, {}
    for path, found in matches.items():
        name, stem = found[2], found[1] or found[2]
        paths[name] = path
        cells[name] = _barcodes(folder, stem)
        table = required(folder, "features.tsv", "genes.tsv", f"{stem}.genes.txt")
        genes[name] = read_names(table)
        if symbols := existing(folder, f"{stem}.genes.names.txt"):
            genes[name]["symbol"] = read_names(symbols).index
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
        matrix = read_matrix(paths[name], len(cells[name]), len(var), genes_first)
        rows = matrix.row if cells[name].equals(barcodes) else barcodes.get_indexer(cells[name])[matrix.row]
        return sparse.csr_matrix((matrix.data, (rows, matrix.col)), shape=(len(barcodes), len(var)))

    obs = pd.DataFrame(index=barcodes)
    if prefixes := existing(folder, f"{stem}.barcodes.prefix.txt"):
        obs[LIBRARY] = pd.Categorical(barcodes.str[: len(read_names(prefixes).index[0])])
    return Source({name: partial(read, name) for name in paths}, obs, var)


def _barcodes(folder: Path, stem: str) -> pd.Index:
    """Where kb counted several samples, a cell's name starts with its sample's barcode."""
    barcodes = read_names(required(folder, "barcodes.tsv", f"{stem}.barcodes.txt")).index
    if path := existing(folder, f"{stem}.barcodes.prefix.txt"):
        samples = read_names(path).index
        if len(samples) != len(barcodes):
            raise InputError(f"{path.name} has {len(samples):,} lines for {len(barcodes):,} barcodes")
        return samples + barcodes
    return barcodes


def _early_starsolo(path: Path) -> Source:
    """One matrix, whose entries each have a spliced, an unspliced and an ambiguous count."""
    barcodes = read_names(required(path.parent, "barcodes.tsv")).index
    var = read_names(required(path.parent, "features.tsv", "genes.tsv"))

    def read(column: int) -> Any:
        return read_matrix(path, len(barcodes), len(var), True, column).tocsr()

    layers = {name: partial(read, column) for column, name in enumerate(_THREE_LAYERS)}
    return Source(layers, pd.DataFrame(index=barcodes), var)


def _alevin(path: Path) -> Source:
    """USA mode: the columns are every gene's spliced counts, then ``-U``, then ``-A``."""
    barcodes = read_names(required(path.parent, "quants_mat_rows.txt")).index
    columns = read_names(required(path.parent, "quants_mat_cols.txt")).index
    n = len(columns) // 3
    ids = columns[:n]
    if not n or list(columns[n:]) != [f"{gene}-{kind}" for kind in "UA" for gene in ids]:
        raise InputError("alevin-fry was not run in USA mode, so there are no unspliced counts")
    whole = cache(lambda: read_matrix(path, len(barcodes), len(columns), False).tocsr())

    def read(part: int) -> Any:
        return whole()[:, part * n : (part + 1) * n]

    layers = {name: partial(read, part) for part, name in enumerate(_THREE_LAYERS)}
    return Source(layers, pd.DataFrame(index=barcodes), pd.DataFrame(index=ids))
