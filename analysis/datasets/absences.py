"""What could not be fetched and why, noted beside each file's place so that nothing has to ask twice."""

import json
from pathlib import Path
from typing import NamedTuple

from analysis.datasets.sources import File
from analysis.errors import InputError


class MissingFiles(InputError):
    """Files that a tier needs cannot be had. The message lists them, and says how to supply them."""


class Absence(NamedTuple):
    """Why a file is not there. It is `certain` if its source was searched in full."""

    cause: str
    certain: bool = False


def _note(path: Path) -> Path:
    return path.with_name(f".{path.name}.absent.json")


def note(path: Path, file: File, absence: Absence | None) -> None:
    """Remember how fetching `file` to `path` ended; None if it is there."""
    if absence is None:
        _note(path).unlink(missing_ok=True)
    else:
        _note(path).write_text(json.dumps([file.model_dump_json(), *absence]))


def recall(path: Path, file: File) -> Absence | None:
    """Why `file` is absent, if the last attempt failed and its entry in the manifest is unchanged."""
    try:
        entry, *absence = json.loads(_note(path).read_text())
    except (FileNotFoundError, json.JSONDecodeError):
        return None
    return Absence(*absence) if entry == file.model_dump_json() else None


def complaint(causes: dict[Path, str]) -> MissingFiles:
    """The error for files, each given with its cause. Those with one cause are listed together."""
    names: dict[str, list[str]] = {}
    for path, cause in causes.items():
        names.setdefault(cause, []).append(path.name)
    folder = " or ".join(dict.fromkeys(str(path.parent) for path in causes))
    return MissingFiles(
        f"{len(causes)} {'file is' if len(causes) == 1 else 'files are'} missing.\n"
        + "".join(f"- {', '.join(group)}\n    {cause}\n" for cause, group in names.items())
        + f"The same command tries again. To supply a file by hand, save it under that name in {folder}, "
        "or in a folder that you name with DATA_MIRROR=FOLDER."
    )
