"""One file, from a mirror or its address, checked before anything may use it."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from time import sleep, time
from typing import TypeVar
from urllib.parse import urlsplit

import requests
from filelock import FileLock
from tqdm import tqdm

from analysis import __version__
from analysis.errors import InputError

logger = logging.getLogger(__name__)
Reply = TypeVar("Reply")

ATTEMPTS = 4
TIMEOUT = (15, 120)  # seconds to connect, and between bytes
FIRST_WAIT = 1.0  # seconds; doubles with each failed attempt
LONGEST_WAIT = 300.0
RETRIED = {408, 429, 500, 502, 503, 504}
# Zenodo refuses the default of requests, and asks clients to say who they are.
HEADERS = {"User-Agent": f"scnoise/{__version__} (replication of published single-cell RNA-seq studies)"}


class Unreachable(InputError):
    """A host gave no answer at all."""


def mirror() -> Path | None:
    """The folder that DATA_MIRROR names."""
    if not (name := os.environ.get("DATA_MIRROR")):
        return None
    if not (folder := Path(name).expanduser().resolve()).is_dir():
        raise InputError(f"DATA_MIRROR is {name}, which is not a folder")
    return folder


def at_hand(path: Path) -> Path | None:
    """`path` if that file exists, or else the file of its name in DATA_MIRROR, or None."""
    folder = mirror()
    return next((file for file in (path, folder and folder / path.name) if file and file.is_file()), None)


def digest(path: Path, algorithm: str) -> str:
    """A file's checksum as ``algorithm:hex``, where ``git`` stands for the Git blob id."""
    hasher = (
        hashlib.sha1(b"blob %d\0" % path.stat().st_size) if algorithm == "git" else hashlib.new(algorithm)
    )
    with path.open("rb") as stream:
        return f"{algorithm}:{hashlib.file_digest(stream, lambda: hasher).hexdigest()}"


def _receipt(path: Path) -> Path:
    return path.with_name(f".{path.name}.json")


def _state(path: Path) -> list[int]:
    return [path.stat().st_size, path.stat().st_mtime_ns]


def _read_receipt(path: Path) -> dict:
    try:
        return json.loads(_receipt(path).read_text())
    except (FileNotFoundError, json.JSONDecodeError):
        return {}


def is_verified(path: Path, checksum: str | None) -> bool:
    """Whether `path` has been checked against `checksum` (or any, if None) and not touched since."""
    receipt = _read_receipt(path)
    return path.is_file() and receipt.get("state") == _state(path) and checksum in (None, receipt["checksum"])


def _accept(candidate: Path, path: Path, checksum: str | None) -> None:
    """Check `candidate` and write the receipt for `path`. Without a checksum, the first seen counts."""
    found = digest(candidate, checksum.partition(":")[0] if checksum else "sha256")
    if checksum not in (None, found):
        raise InputError(f"its checksum is {found}, not {checksum}")
    _receipt(path).write_text(json.dumps({"checksum": found, "state": _state(candidate)}))


def obtain(
    path: Path, urls: str | Sequence[str], checksum: str | None = None, silent_hosts: set[str] | None = None
) -> Path:
    """Make sure that the whole, right file is at `path`.

    A file that is already there is checked and kept, one in DATA_MIRROR is checked and linked, and
    otherwise `urls` are tried in order. Hosts in `silent_hosts` are passed over, and one that cannot be
    reached is added to it, so that a run of many files waits for each host only once.
    """
    if is_verified(path, checksum):
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        if is_verified(path, checksum):
            return path
        if path.is_symlink():
            path.unlink()  # a link of ours into a mirror that has changed or gone
        if local := at_hand(path):
            try:
                _accept(local, path, checksum)
            except InputError as error:
                raise InputError(
                    f"{local} is not the expected file: {error}. Replace or remove it."
                ) from None
            if local != path:
                path.symlink_to(local)
        else:
            addresses = [urls] if isinstance(urls, str) else urls
            known = checksum or _read_receipt(path).get("checksum")
            _download_any(path, addresses, known, set() if silent_hosts is None else silent_hosts)
    return path


def _download_any(path: Path, urls: Sequence[str], checksum: str | None, silent_hosts: set[str]) -> None:
    causes = []
    for url in urls:
        try:
            if urlsplit(url).netloc in silent_hosts:
                raise Unreachable("the host cannot be reached")
            return _download(path, url, checksum)
        except InputError as error:
            causes.append(f"from {url}: {error}")
            if isinstance(error, Unreachable):
                silent_hosts.add(urlsplit(url).netloc)
    raise InputError(f"Could not get {path.name} {'; nor '.join(causes)}.")


def _download(path: Path, url: str, checksum: str | None) -> None:
    partial = path.with_name(f".{path.name}.part")
    if checksum is None:
        partial.unlink(missing_ok=True)  # nothing would show that an old piece belongs to today's file
    for last in (False, True):
        with_retries(lambda: _append(url, partial, path.name), progress=lambda: _size(partial))
        try:
            _accept(partial, path, checksum)
            break
        except InputError:
            partial.unlink()
            if last:
                raise
    partial.replace(path)
    if checksum is None:
        logger.info("%s has no published checksum; later downloads must match this one", path.name)


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _append(url: str, partial: Path, label: str) -> None:
    """Add to `partial` the bytes of `url` that it still lacks."""
    have = _size(partial)
    headers = HEADERS | {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
        if have and response.status_code == requests.codes.range_not_satisfiable:
            return  # nothing is lacking; the checksum decides
        response.raise_for_status()
        start = have if response.status_code == requests.codes.partial_content else 0
        length = response.headers.get("Content-Length")
        total = start + int(length) if length else None
        with (
            partial.open("ab" if start else "wb") as stream,
            tqdm(desc=label, initial=start, total=total, unit="B", unit_scale=True) as bar,
        ):
            for chunk in response.iter_content(1 << 16):
                bar.update(stream.write(chunk))


def get(url: str, **query: str) -> requests.Response:
    """A small reply, such as a listing."""

    def request() -> requests.Response:
        response = requests.get(url, params=query, headers=HEADERS, timeout=TIMEOUT)
        response.raise_for_status()
        return response

    return with_retries(request)


def _asked_wait(reply: requests.Response) -> float | None:
    """The seconds for which a host wants to be left alone. Zenodo gives the time when its limit resets."""
    if (seconds := reply.headers.get("Retry-After", "")).isdecimal():
        return float(seconds)
    reset = reply.headers.get("X-RateLimit-Reset", "")
    if reply.status_code == requests.codes.too_many_requests and reset.isdecimal():
        return max(float(reset) - time(), 0)
    return None


def with_retries(request: Callable[[], Reply], progress: Callable[[], int] = lambda: 0) -> Reply:
    """Repeat `request` while its failures may pass; then raise an InputError that gives the cause.

    The count of failures starts again whenever `progress` has grown, as a large file may be cut often.
    """
    attempt, furthest = 1, progress()
    while True:
        asked, failure = None, InputError
        try:
            return request()
        except requests.HTTPError as error:
            reply = error.response
            cause = f"the host answered {reply.status_code} {reply.reason}"
            if reply.status_code not in RETRIED:
                raise InputError(cause) from None
            asked = _asked_wait(reply)
        except requests.exceptions.ChunkedEncodingError:
            cause = "the connection was cut"
        except requests.RequestException as error:
            cause, failure = f"the host cannot be reached ({type(error).__name__})", Unreachable
        if progress() > furthest:
            attempt, furthest = 1, progress()
        if attempt == ATTEMPTS:
            raise failure(f"{cause}, after {ATTEMPTS} attempts")
        wait = min(asked or FIRST_WAIT * 2 ** (attempt - 1), LONGEST_WAIT)
        logger.debug("%s; trying again in %g s", cause, wait)
        sleep(wait)
        attempt += 1
