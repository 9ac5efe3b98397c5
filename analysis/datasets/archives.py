"""Members out of tar and zip archives. Nothing in an archive decides where, or as what, a file is written."""

import gzip
import lzma
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO

from analysis.errors import InputError

SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2", ".zip")
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError)


def ends_with(path: str, member: str) -> bool:
    """Whether the last components of `path` are those of `member`, which may hold ``*``."""
    return PurePosixPath(path).match(member)


def _regular_files(archive: Path) -> Iterator[tuple[str, IO[bytes]]]:
    if archive.suffix == ".zip":
        with zipfile.ZipFile(archive) as zipped:
            for info in zipped.infolist():
                if not info.is_dir():
                    with zipped.open(info) as stream:
                        yield info.filename, stream
    else:
        with tarfile.open(archive) as tar:
            for entry in tar:
                if entry.isreg() and (content := tar.extractfile(entry)):
                    yield entry.name, content


def extract(archive: Path, destination: Callable[[str], Path | None]) -> list[Path]:
    """Write each regular member for whose path `destination` gives a place, and return those places.

    The files appear only once the whole archive has been read without fault.
    """
    partials: dict[Path, Path] = {}
    try:
        for name, stream in _regular_files(archive):
            if PurePosixPath(name).name.startswith("._") or (path := destination(name)) is None:
                continue  # macOS adds a ._ twin of each file
            if path in partials:
                raise InputError(f"{archive.name} has more than one member for {path.name}; one is {name}")
            path.parent.mkdir(parents=True, exist_ok=True)
            partials[path] = path.with_name(f".{path.name}.part")
            with partials[path].open("wb") as output:
                shutil.copyfileobj(stream, output, 1 << 20)
        return [partial.replace(path) for path, partial in partials.items()]
    except DAMAGE as error:
        raise InputError(f"{archive} is damaged ({error}). Remove it and fetch it again.") from None
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)
