"""Members out of archives, however nested or compressed.

Nothing in an archive decides where, or as what, a file is written.
"""

import bz2
import filecmp
import gzip
import lzma
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

from analysis.errors import InputError

SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2", ".zip")
COMPRESSED: dict[str, Callable[[IO[bytes]], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, lzma.LZMAError, zlib.error, EOFError)
DEEPEST = 3  # archives within archives

#: Where the member with a given path is to be written; None if it is not wanted.
Destination = Callable[[str], Path | None]


def is_archive(name: str) -> bool:
    """Whether the name is that of a tar or zip file."""
    return name.lower().endswith(SUFFIXES)


def decompressed_name(name: str) -> str:
    """The name without ``.gz``, ``.bz2`` or ``.xz``."""
    stem, dot, suffix = name.rpartition(".")
    return stem if dot + suffix in COMPRESSED else name


def ends_with(path: str, member: str) -> bool:
    """Whether the last components of `path` are those of `member`, which may hold ``*``."""
    return PurePosixPath(path).match(member)


def extract(file: Path, destination: Destination) -> list[Path]:
    """Write each member of an archive, or a compressed file, where `destination` says; return those places.

    An archive counts as a folder of its name, without the extension. The files appear only once all has been
    read without fault. Where members that differ claim one place, it stays empty and an error follows.
    """
    partials: dict[Path, Path] = {}
    contested: dict[Path, str] = {}
    try:
        with file.open("rb") as stream:
            for name, place, content in _wanted(file.name, stream, destination, DEEPEST):
                place.parent.mkdir(parents=True, exist_ok=True)
                partial = place.with_name(f".{place.name}.{'again' if place in partials else 'part'}")
                first = partials.setdefault(place, partial)
                with partial.open("wb") as output:
                    shutil.copyfileobj(content, output, 1 << 20)
                if partial != first:
                    if not filecmp.cmp(first, partial, shallow=False):
                        contested[place] = name
                    partial.unlink()
        places = [partial.replace(place) for place, partial in partials.items() if place not in contested]
    except DAMAGE as error:
        raise InputError(f"{file} is damaged ({error}). Remove it and fetch it again.") from None
    finally:
        for partial in partials.values():
            partial.unlink(missing_ok=True)
    for place, name in contested.items():
        raise InputError(f"{file.name} has more than one member for {place.name}; one is {name}.")
    return places


def _wanted(
    name: str, stream: IO[bytes], destination: Destination, depth: int
) -> Iterator[tuple[str, Path, IO[bytes]]]:
    """The path, place and content of what is wanted of a file: itself, or what it holds."""
    if PurePosixPath(name).name.startswith("._"):  # macOS adds such a twin of each file
        return
    if place := destination(name):
        yield name, place, stream
    elif is_archive(name) and depth:
        folder = decompressed_name(name).rpartition(".")[0]
        for member, content in _regular_files(name, stream, nested=depth < DEEPEST):
            yield from _wanted(f"{folder}/{member}", content, destination, depth - 1)
    elif (plain := decompressed_name(name)) != name and (place := destination(plain)):
        with COMPRESSED[name.removeprefix(plain)](stream) as content:
            yield name, place, content


def _regular_files(name: str, stream: IO[bytes], *, nested: bool) -> Iterator[tuple[str, IO[bytes]]]:
    if not name.lower().endswith(".zip"):
        with tarfile.open(fileobj=stream, mode="r|*" if nested else "r:*") as tar:
            for entry in tar:
                if entry.isreg() and (content := tar.extractfile(entry)):
                    yield entry.name, content
    elif nested:  # a zip file is read from its end, which a stream cannot do
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy, 1 << 20)
            yield from _regular_files(name, copy, nested=False)
    else:
        with zipfile.ZipFile(stream) as zipped:
            for info in zipped.infolist():
                if not info.is_dir():
                    with zipped.open(info) as content:
                        yield info.filename, content
