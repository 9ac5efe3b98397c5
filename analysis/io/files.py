"""Opening, checksumming and safely writing files."""

import codecs
import csv
import gzip
import hashlib
import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from analysis.errors import InputError

PathLike = str | os.PathLike[str]
PARTIAL = ".partial"
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x19]")  # control codes that no text has


@contextmanager
def about(path: PathLike) -> Iterator[None]:
    """Put `path` in front of any `InputError` that does not yet name it."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(path)):
            raise
        raise InputError(f"{path}: {error}") from None


@contextmanager
def reading(path: PathLike) -> Iterator[Path]:
    """Yield `path`, and turn whatever goes wrong while it is read into an error that names it."""
    path = Path(path).expanduser()
    with about(path):
        if not path.exists():
            raise InputError("no such file or folder")
        if not (path.is_file() or path.is_dir()):
            raise InputError("is a pipe or device, which cannot be read twice; save it to a file first")
        if path.is_file() and path.stat().st_size == 0:
            raise InputError("the file is empty")
        try:
            yield path
        except InputError:
            raise
        except UnicodeDecodeError as error:
            if _BINARY.search(error.object) and not error.object.startswith(
                (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            ):
                raise InputError(
                    "is a binary file, of a kind or with an extension that is not read here"
                ) from error
            raise InputError("this is not UTF-8 text. From a spreadsheet, save it as 'CSV UTF-8'") from error
        except (IsADirectoryError, PermissionError) as error:
            raise InputError(f"cannot be opened ({error.strerror})") from error
        except (
            OSError,
            EOFError,
            LookupError,
            ValueError,
            csv.Error,
            zlib.error,
            zipfile.BadZipFile,
        ) as error:
            raise InputError(f"cannot be read; it may be damaged or incomplete ({error})") from error


def open_text(path: Path) -> IO[str]:
    """Open UTF-8 text, gzipped if its name says so."""
    if path.suffix.lower() == ".gz":
        return gzip.open(path, "rt", encoding="utf-8-sig")
    return path.open(encoding="utf-8-sig")


def extension(path: Path) -> str:
    """The lower-case extension, without ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary name that replaces `path` only once it has been written in full."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write `text` whole or not at all."""
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")


def checksum(path: Path) -> str:
    """The SHA-256 of a file or, for a folder, of its files' relative names and checksums."""
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        listing = "".join(f"{checksum(file)}  {file.relative_to(path).as_posix()}\n" for file in files)
        return hashlib.sha256(listing.encode()).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
