"""Sample sheets: a row for each library, with its path and whatever else is known about it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from analysis.errors import InputError
from analysis.io import names
from analysis.io.files import PathLike, extension, reading
from analysis.io.text.delimited import WORKBOOKS, read_table
from analysis.io.text.labels import tidy_labels

SHEETS = (".csv", ".tsv", ".txt", *WORKBOOKS)
_PATH_COLUMNS = ("path", "file", "filename", "folder", "counts")
_NAME_COLUMNS = ("library", "library_id", "sample", "sample_id", "sample_name", "name", "id")


def library_names(paths: Sequence[Path]) -> list[str]:
    """A name for each path: the last part of it that tells them all apart, or else all that differs."""
    stems = [path.with_suffix("") if path.is_file() or extension(path) == ".zarr" else path for path in paths]
    parts = [stem.absolute().parts for stem in stems]
    for depth in range(1, min(map(len, parts)) + 1):
        if len(set(found := [part[-depth] for part in parts])) == len(parts):
            return found
    common = set(parts[0]).intersection(*parts)
    differing = ("_".join(name for name in part if name not in common) or part[-1] for part in parts)
    return list(names.made_unique(differing, "library names"))


def read_sample_sheet(path: PathLike) -> pd.DataFrame:
    """Read a table of libraries, whose paths are absolute or start from the sheet's own folder.

    Returns
    -------
    ``path`` and the other columns as text, indexed by the library's name.
    """
    with reading(path) as file:
        table = read_table(file).drop_duplicates()

        def located(text: str) -> Path:
            return file.parent / Path(text.replace("\\", "/")).expanduser()

        def exists(text: str) -> bool:
            return 0 < len(text) < 256 and located(text).exists()

        named = names.find_name(table, _PATH_COLUMNS)
        found = {name: table[name][:20].map(exists).sum() for name in [*filter(None, [named]), *table]}
        column = max(found, key=found.__getitem__)
        if not (found[column] or named):
            raise InputError(
                "is not a sample sheet, as no column holds paths. Unspliced and spliced counts must come "
                "as an .h5ad, .loom, .zarr or Monod .sd file, or as the output folder of kb-python, "
                "STARsolo or alevin-fry"
            )
        if exists(str(column)) and column != named:
            raise InputError("starts with a library; add a header row, such as path,library")
        written = table.pop(column)
        paths = written.map(located)
        for line, text in written.items():
            if not (text and paths[line].exists()):
                raise InputError(
                    f"line {line}: there is no {text!r}; paths start from the sheet's own folder"
                )
        distinct = [name for name in table if table[name].is_unique and table[name].all()]
        if key := names.find_name(table, ["library"]):
            if key not in distinct:
                raise InputError(f"its column {key!r} must give every library a name of its own")
            libraries = table.pop(key)
        elif key := names.find_name(distinct, _NAME_COLUMNS):
            libraries = table[key]
        else:
            libraries = library_names(list(paths))
        labels = pd.DataFrame({name: tidy_labels(table[name]) for name in table if name != ""}, table.index)
        return labels.assign(path=paths).set_axis(pd.Index(list(libraries), name="library"))
