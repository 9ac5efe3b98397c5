"""One file, from a mirror or its address, checked before anything may use it."""

import hashlib
import json
import logging
import os
from collections.abc import Callable
from pathlib import Path
from time import sleep, time
from typing import TypeVar

import requests
from filelock import FileLock
from tqdm import tqdm

from analysis.errors import InputError

logger = logging.getLogger(__name__)
Reply = TypeVar("Reply")

ATTEMPTS = 4
TIMEOUT = (15, 120)  # seconds to connect, and between bytes
FIRST_WAIT = 1.0  # seconds; doubles with each failed attempt
LONGEST_WAIT = 300.0
RETRIED = {408, 429, 500, 502, 503, 504}


def mirrored(name: str) -> Path | None:
    """The file of that name in the folder that DATA_MIRROR names, if it is there."""
    if not (mirror := os.environ.get("DATA_MIRROR")):
        return None
    folder = Path(mirror).expanduser().resolve()
    if not folder.is_dir():
        raise InputError(f"DATA_MIRROR is {mirror}, which is not a folder")
    return folder / name if (folder / name).is_file() else None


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
    if checksum is None:
        logger.info("%s has no published checksum; recorded the one first seen, %s", path.name, found)
    elif found != checksum:
        raise InputError(f"its checksum is {found}, not {checksum}")
    _receipt(path).write_text(json.dumps({"checksum": found, "state": _state(candidate)}))


def obtain(path: Path, url: str | None, checksum: str | None = None) -> Path:
    """Make sure that the whole, right file is at `path`.

    A file that is already there is checked and kept, one in DATA_MIRROR is checked and linked, and
    otherwise `url` is downloaded.
    """
    if is_verified(path, checksum):
        return path
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        if is_verified(path, checksum):
            return path
        if path.is_symlink():
            path.unlink()  # a link of ours into a mirror that has changed or gone
        if local := (path if path.is_file() else mirrored(path.name)):
            try:
                _accept(local, path, checksum)
            except InputError as error:
                raise InputError(
                    f"{local} is not the expected file: {error}. Replace or remove it."
                ) from None
            if local != path:
                path.symlink_to(local)
        elif url is None:
            raise InputError(f"{path.name} has no address. {by_hand(path)}")
        else:
            _download(path, url, checksum or _read_receipt(path).get("checksum"))
    return path


def by_hand(path: Path) -> str:
    """How to supply a file without the network."""
    return (
        f"To supply it by hand, save it as {path}, or as {path.name} in a folder that you name "
        "with DATA_MIRROR=FOLDER."
    )


def _download(path: Path, url: str, checksum: str | None) -> None:
    partial = path.with_name(f".{path.name}.part")
    if checksum is None:
        partial.unlink(missing_ok=True)  # nothing would show that an old piece belongs to today's file
    try:
        for last in (False, True):
            with_retries(lambda: _append(url, partial, path.name))
            try:
                _accept(partial, path, checksum)
                break
            except InputError:
                partial.unlink()
                if last:
                    raise
        partial.replace(path)
    except InputError as error:
        raise InputError(f"Could not get {path.name} from {url}: {error}. {by_hand(path)}") from None


def _append(url: str, partial: Path, label: str) -> None:
    """Add to `partial` the bytes of `url` that it still lacks."""
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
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
        response = requests.get(url, params=query, timeout=TIMEOUT)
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


def with_retries(request: Callable[[], Reply]) -> Reply:
    """Repeat `request` while its failures may pass; then raise an InputError that gives the cause."""
    attempt = 1
    while True:
        wait = FIRST_WAIT * 2 ** (attempt - 1)
        try:
            return request()
        except requests.HTTPError as error:
            reply = error.response
            cause = f"the host answered {reply.status_code} {reply.reason}"
            if reply.status_code not in RETRIED:
                raise InputError(cause) from None
            wait = min(_asked_wait(reply) or wait, LONGEST_WAIT)
        except requests.exceptions.ChunkedEncodingError:
            cause = "the connection was cut"
        except requests.RequestException as error:
            cause = f"the host cannot be reached ({type(error).__name__})"
        if attempt == ATTEMPTS:
            raise InputError(f"{cause}, after {ATTEMPTS} attempts")
        logger.debug("%s; trying again in %g s", cause, wait)
        sleep(wait)
        attempt += 1
