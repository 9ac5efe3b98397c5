"""A report is passed on, so it names its input files without saying where they are kept."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any


def folder_remover(record: dict[str, Any]) -> Callable[[Any], str]:
    """A function that turns a value into text in which the run's paths are bare file names."""
    words = [str(word) for value in record["settings"].values() for word in _listed(value)]
    typed = [word for word in words if Path(word).is_absolute() or word.startswith(("~/", "../"))]
    names = {}
    for text in [*record["inputs"], *typed]:
        path = Path(text).expanduser()
        names[text] = path.resolve().name
        for folder in (path.absolute().parent, path.resolve().parent):
            if folder.name:
                names[f"{folder}{os.sep}"] = ""

    def remove_folders(value: Any) -> str:
        text = " ".join(map(str, _listed(value)))
        for path in sorted(names, key=len, reverse=True):
            if os.sep in path:
                text = text.replace(path, names[path])
        return text

    return remove_folders


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]
