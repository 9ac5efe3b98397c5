"""All the files of a tier, from addresses, archives and Zenodo records, into ``data/<tier>/``."""

import logging
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from filelock import FileLock
from tqdm import tqdm

from analysis.datasets import archives
from analysis.datasets.download import by_hand, get, is_verified, mirrored, obtain
from analysis.datasets.manifest import File
from analysis.errors import InputError

logger = logging.getLogger(__name__)


def fetch(files: dict[str, File], folder: Path, names: Iterable[str] | None = None) -> None:
    """Put the named files (by default all) in `folder`, first saying how much there is to download.

    Whatever is already there, or in DATA_MIRROR, is not downloaded again.
    """
    archived = {file.archive for file in files.values()}
    wanted = [name for name in files if name not in archived] if names is None else list(names)
    if all(_is_settled(folder / name, files[name]) for name in wanted):
        return
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        lacking = {name: files[name] for name in wanted if not _is_settled(folder / name, files[name])}
        direct = {
            folder / name: file for name, file in lacking.items() if file.url or _is_at_hand(folder / name)
        }
        members: dict[str, dict[Path, File]] = {}
        for name, file in lacking.items():
            if folder / name not in direct:
                members.setdefault(file.zenodo or str(file.archive), {})[folder / name] = file
        sources = {
            source: {folder / source: files[source]} if source in files else _record(source, folder, group)
            for source, group in members.items()
        }
        announce(direct | {path: file for group in sources.values() for path, file in group.items()})
        for path, file in direct.items():
            obtain(path, file.url, file.checksum)
        for source, group in members.items():
            _find_members(source, sources[source], group)


def _absent(path: Path) -> Path:
    return path.with_name(f".{path.name}.absent")


def _is_at_hand(path: Path) -> bool:
    return path.is_file() or mirrored(path.name) is not None


def _is_settled(path: Path, file: File) -> bool:
    if file.optional and _absent(path).is_file() and not _is_at_hand(path):
        return _absent(path).read_text() == file.model_dump_json()
    return is_verified(path, file.checksum)


def announce(files: dict[Path, File]) -> None:
    """Say how much of `files` has to come over the network."""
    sizes = [file.bytes for path, file in files.items() if not _is_at_hand(path)]
    if sizes:
        known = tqdm.format_sizeof(sum(filter(None, sizes)), "B")
        unknown = f", plus {sizes.count(None)} whose size is not known" if None in sizes else ""
        logger.info("To download: %s in %d files%s", known, len(sizes) - sizes.count(None), unknown)


def _record(address: str, folder: Path, members: dict[Path, File]) -> dict[Path, File]:
    """The files of a Zenodo record that may hold `members`, with the host's own checksums."""
    try:
        listed = {
            folder / "zenodo" / PurePosixPath(entry["key"]).name: File(
                url=entry["links"]["self"], checksum=entry["checksum"], bytes=entry["size"] or None
            )
            for entry in get(address).json()["files"]
        }
    except (ValueError, KeyError, TypeError) as error:
        cause = error if isinstance(error, InputError) else "the reply is not a Zenodo record"
        path = next(iter(members))
        raise InputError(f"Could not list {address} to get {path.name}: {cause}. {by_hand(path)}") from None
    loose = {path: file for path, file in listed.items() if _place(path.name, members)}
    if len(loose) == len(members):
        return loose
    return loose | {path: file for path, file in listed.items() if path.name.endswith(archives.SUFFIXES)}


def _place(name: str, members: dict[Path, File]) -> Path | None:
    return next((path for path, file in members.items() if archives.ends_with(name, str(file.member))), None)


def _find_members(source: str, candidates: dict[Path, File], members: dict[Path, File]) -> None:
    members = dict(members)
    seen: list[str] = []

    def place_of(name: str) -> Path | None:
        seen.append(name)
        return _place(name, members)

    for path, file in candidates.items():
        if not members:
            break
        if place := place_of(path.name):
            found = [obtain(place, file.url, file.checksum)]
        else:
            obtain(path, file.url, file.checksum)
            logger.info("Unpacking %s", path.name)
            found = archives.extract(path, place_of)
        for place in found:
            obtain(place, None, members.pop(place).checksum)
    for path, file in members.items():
        if file.optional:
            logger.warning("%s has no %s; going on without it", source, file.member)
            _absent(path).write_text(file.model_dump_json())
    if required := [path for path, file in members.items() if not file.optional]:
        missing = ", ".join(str(members[path].member) for path in required)
        listing = required[0].with_name("members_found.txt")
        listing.write_text("".join(f"{name}\n" for name in seen), encoding="utf-8", errors="replace")
        raise InputError(
            f"{source} has no member {missing}; {listing} lists what it has. {by_hand(required[0])}"
        )
