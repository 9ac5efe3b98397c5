"""The unspliced and spliced counts of an experiment: one library, a list of them, or a sample sheet."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import pandas as pd
from anndata import AnnData

from analysis.errors import InputError
from analysis.io.containers.counts import find_counts, read_library
from analysis.io.containers.libraries import join_libraries
from analysis.io.files import PathLike, extension
from analysis.io.names import listed
from analysis.io.text.sample_sheets import SHEETS, library_names, read_sample_sheet
from analysis.kinetics.counts.ambiguous import Ambiguous

Counts: TypeAlias = PathLike | AnnData | Sequence[PathLike] | Mapping[str, PathLike | AnnData]
IN_MEMORY = 100_000_000  # entries, of 8 bytes each


def read_counts(
    source: Counts,
    *,
    ambiguous: Ambiguous = "auto",
    layers: tuple[str, str] | None = None,
    backed: bool | Literal["auto"] = False,
) -> AnnData:
    """Read unspliced and spliced UMI counts. No cell is dropped, and ``X`` is never used.

    Parameters
    ----------
    source
        An ``.h5ad``, ``.loom``, ``.zarr`` or Monod ``.sd`` file; the output folder of kb-python, STARsolo
        or alevin-fry; or an AnnData, which is left unchanged. For several libraries: a list of paths, a dict
        by name, or a sample sheet, which is a table with a column of paths.
    ambiguous
        Where counts that may be either go: ``spliced`` (for whole cells), ``unspliced`` (for nuclei) or
        ``drop``. With ``auto`` each library's counts decide. If they cannot and the choice matters, a third
        layer ``ambiguous`` is left, and a fit asks for the choice.
    layers
        The names of the unspliced and the spliced layer, if they are not the usual ones.
    backed
        Leave the CSR layers of ``.h5ad`` and ``.zarr`` files on disk, for a fit to read in pieces. ``auto``
        does so above 100 million nonzero counts. ``layer.to_memory()`` reads such a layer whole.

    Returns
    -------
    Cells x genes, with sparse int32 layers ``unspliced`` and ``spliced``. Genes are named by id where there
    is one; ``var`` has ``length`` (bp, NaN where unknown) and, if known, ``symbol``. The file's other cell
    and gene attributes are kept. Several libraries keep the genes that they share, and ``obs`` gains
    ``library`` and the columns of the sample sheet.
    """
    if ambiguous not in get_args(Ambiguous):
        raise InputError(f"ambiguous must be one of {listed(get_args(Ambiguous))}, not {ambiguous!r}")
    most_entries = IN_MEMORY if backed == "auto" else 0 if backed else math.inf
    sources, labels = _libraries(source)
    libraries = {
        name: read_library(one, ambiguous, layers, most_entries / len(sources))
        for name, one in sources.items()
    }
    if labels is None:
        return libraries[""]
    for name, adata in libraries.items():
        for column in labels:
            adata.obs[column] = labels.loc[name, column]
    return join_libraries(libraries)


def count_files(source: Counts) -> list[Path]:
    """The very files and folders that `read_counts` reads when it is given `source`."""
    found = [find_counts(one) for one in _libraries(source)[0].values() if not isinstance(one, AnnData)]
    return [sheet, *found] if (sheet := _sheet(source)) else found


def _single(source: Counts) -> Any:
    return source[0] if isinstance(source, list | tuple) and len(source) == 1 else source


def _sheet(source: Counts) -> Path | None:
    path = _single(source)
    return Path(path) if isinstance(path, str | os.PathLike) and extension(Path(path)) in SHEETS else None


def _libraries(counts: Counts) -> tuple[dict[str, PathLike | AnnData], pd.DataFrame | None]:
    """Each library by name, and the labels of each; these are None for a single file."""
    source = _single(counts)
    if sheet := _sheet(source):
        labels = read_sample_sheet(sheet)
        sources = dict(labels.pop("path"))
    elif isinstance(source, Mapping):
        sources, labels = {str(name): one for name, one in source.items()}, pd.DataFrame()
    elif isinstance(source, list | tuple):
        if any(isinstance(one, AnnData) for one in source):
            raise InputError("several AnnData need names: give a dict, such as {'wild type': adata, ...}")
        named = library_names([Path(one).expanduser() for one in source]) if source else []
        sources, labels = dict(zip(named, source, strict=True)), pd.DataFrame()
    else:
        return {"": source}, None
    if not sources:
        raise InputError("no counts were given")
    found = pd.Index([find_counts(one).resolve() for one in sources.values() if not isinstance(one, AnnData)])
    if found.has_duplicates:
        raise InputError(
            f"{found[found.duplicated()][0].name} is given twice, so its cells would count twice"
        )
    return sources, labels
