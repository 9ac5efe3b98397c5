"""All the files of a tier, from addresses, archives and Zenodo records, into ``data/<tier>/``."""

import logging
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock
from tqdm import tqdm

from analysis.datasets import absences, archives, zenodo
from analysis.datasets.absences import Absence, MissingFiles
from analysis.datasets.download import at_hand, is_verified, mirror, obtain
from analysis.datasets.sources import File
from analysis.errors import InputError

__all__ = ["MissingFiles", "check_complete", "fetch", "missing", "obtain_all"]

logger = logging.getLogger(__name__)

LISTING = "members_found.txt"


def fetch(files: dict[str, File], folder: Path, names: Iterable[str] | None = None) -> None:
    """Put the named files (by default all) in `folder`, first saying how much there is to download.

    Whatever is already there, or in DATA_MIRROR, is not downloaded again. A file that failed before is tried
    again only when all are asked for, or when it has been supplied.

    Raises
    ------
    MissingFiles
        After everything else has been fetched. A file is not missing if it is optional, or if another serves
        instead of it.
    """
    archived = {file.archive for file in files.values()}
    asked = [name for name in files if name not in archived] if names is None else list(names)
    originals = {files[name].instead_of or name for name in asked}
    fetcher = _Fetcher(files, folder, retry=names is None)
    fetcher.get([name for name in files if name in originals])
    lacking = {name for name in originals if not (folder / name).is_file()}
    fetcher.get([name for name, file in files.items() if file.instead_of in lacking])
    if names is None and (replaced := sorted(name for name in lacking if _is_replaced(files, folder, name))):
        logger.warning("Not found, so that their substitutes serve instead: %s", ", ".join(replaced))
    check_complete(files, folder, asked)


def missing(files: dict[str, File], folder: Path) -> set[str]:
    """The files that are needed, could not be fetched, and have not been supplied since."""
    return set(_causes(files, folder, files))


def check_complete(files: dict[str, File], folder: Path, names: Iterable[str] | None = None) -> None:
    """Raise `MissingFiles` if any of the named files (by default all) is `missing`. Uses no network."""
    if causes := _causes(files, folder, files if names is None else names):
        raise absences.complaint({folder / name: cause for name, cause in causes.items()})


def _causes(files: dict[str, File], folder: Path, names: Iterable[str]) -> dict[str, str]:
    causes = {}
    for name in names:
        file, path = files[name], folder / name
        absence = absences.recall(path, file)
        if absence is None or is_verified(path, file.checksum) or _is_replaced(files, folder, name):
            continue
        unneeded = file.optional or (file.instead_of and (folder / file.instead_of).is_file())
        if not unneeded:
            causes[name] = absence.cause
    return causes


def _is_replaced(files: dict[str, File], folder: Path, name: str) -> bool:
    """Whether the file is absent, and the first that may serve instead of it is there."""
    substitute = next((other for other, file in files.items() if file.instead_of == name), None)
    return substitute is not None and (folder / substitute).is_file() and not (folder / name).is_file()


def obtain_all(files: dict[Path, File]) -> None:
    """Get files that have addresses, each to its own place. Any failures are raised together, at the end."""
    _announce(files)
    causes, silent_hosts = {}, set[str]()
    for path, file in files.items():
        try:
            obtain(path, file.urls, file.checksum, silent_hosts)
        except InputError as error:
            causes[path] = str(error)
    if causes:
        raise absences.complaint(causes)


def _announce(files: dict[Path, File]) -> None:
    """Say how much of `files` has to come over the network."""
    sizes = [file.bytes for path, file in files.items() if not at_hand(path)]
    if sizes:
        known = tqdm.format_sizeof(sum(filter(None, sizes)), "B")
        unknown = f", plus {sizes.count(None)} whose size is not known" if None in sizes else ""
        logger.info("To download: %s in %d files%s", known, len(sizes) - sizes.count(None), unknown)


class _Fetcher:
    """One run of fetching, in which a failure is noted and never raised, and no address is tried twice."""

    def __init__(self, files: dict[str, File], folder: Path, *, retry: bool) -> None:
        self.files, self.folder, self.retry = files, folder, retry
        self.silent_hosts: set[str] = set()
        self.failures: dict[Path, str] = {}
        self.records: dict[str, dict[str, File] | InputError] = {}
        self.seen: dict[str, None] = {}  # every path in the records and archives, in order

    def get(self, names: list[str]) -> None:
        if all(map(self._is_settled, names)):
            return
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            direct: dict[Path, File] = {}
            members: dict[str, dict[Path, File]] = {}
            for name in names:
                file, path = self.files[name], self.folder / name
                if self._is_settled(name):
                    continue
                if file.url or at_hand(path):
                    direct[path] = file
                else:
                    members.setdefault(file.zenodo or str(file.archive), {})[path] = file
            holders = {source: self._holders(source, group) for source, group in members.items()}
            _announce(
                direct | {path: file for group in holders.values() for path, file in (group or {}).items()}
            )
            for path, file in direct.items():
                self._settle(path, file)
            for source, group in members.items():
                self._search(source, holders[source], group)

    def _is_settled(self, name: str) -> bool:
        file, path = self.files[name], self.folder / name
        if is_verified(path, file.checksum):
            return True
        if at_hand(path) or (absence := absences.recall(path, file)) is None:
            return False
        dispensable = file.optional or _is_replaced(self.files, self.folder, name)
        return not self.retry or (absence.certain and dispensable)

    def _obtain(self, path: Path, file: File) -> str | None:
        """Get one file, and return the cause if that fails."""
        if path not in self.failures:
            try:
                obtain(path, file.urls, file.checksum, self.silent_hosts)
            except InputError as error:
                self.failures[path] = str(error)
        return self.failures.get(path)

    def _settle(self, path: Path, file: File) -> None:
        cause = self._obtain(path, file)
        absences.note(path, file, Absence(cause) if cause else None)

    def _holders(self, source: str, members: dict[Path, File]) -> dict[Path, File] | None:
        """The files that may be or hold `members`, loose ones first. None if the record cannot be listed."""
        if source in self.files:
            return {self.folder / source: self.files[source]}
        if source not in self.records:
            try:
                self.records[source] = zenodo.record_files(source)
            except InputError as error:
                self.records[source] = error
        if isinstance(listed := self.records[source], InputError):
            return None
        self.seen |= dict.fromkeys(listed)
        loose = [name for name in listed if _is_loose(name, members)]
        packed = [name for name in listed if archives.is_archive(name)] if len(loose) < len(members) else []
        places = {name: self.folder / "zenodo" / name for name in (*loose, *packed)}
        return {_place(name, members) or path: listed[name] for name, path in places.items()}

    def _supplied(self, members: dict[Path, File]) -> list[Path]:
        """The files at hand that may be those of a record. The tier's other files and reads are not."""
        roots = [root for root in (self.folder, mirror()) if root]
        found = {path.name: path for root in roots for path in (*root.glob("*"), *root.glob("zenodo/*"))}
        return [
            path
            for name, path in sorted(found.items())
            if path.is_file() and name not in self.files and "fastq" not in name
            if archives.is_archive(name) or _is_loose(name, members)
        ]

    def _search(self, source: str, holders: dict[Path, File] | None, members: dict[Path, File]) -> None:
        """Take `members` out of `holders` or, without those, out of whatever has been supplied."""
        lacking = dict(members)
        faults = (
            [] if holders is not None else [f"{self.records[source]} Its archives serve if they are at hand."]
        )

        def place_of(name: str) -> Path | None:
            self.seen[name] = None
            return _place(name, lacking)

        for path in self._supplied(members) if holders is None else holders:
            if not lacking:
                break
            if holders and (cause := self._obtain(path, holders[path])):
                faults.append(cause)
            elif path not in members:
                logger.info("Unpacking %s", path.name)
                try:
                    archives.extract(path, place_of)
                except InputError as error:
                    faults.append(str(error))
            for place in [place for place in lacking if place.is_file()]:
                self._settle(place, lacking.pop(place))
        if lacking:
            self._give_up(source, lacking, faults)

    def _give_up(self, source: str, members: dict[Path, File], faults: list[str]) -> None:
        listing = self.folder / LISTING
        listing.write_text("".join(f"{name}\n" for name in self.seen), encoding="utf-8", errors="replace")
        cause = " ".join(faults) or f"Not in {source}, whose contents {listing} lists."
        for path, file in members.items():
            absences.note(path, file, Absence(cause, certain=not faults))
        if optional := [path.name for path, file in members.items() if file.optional]:
            logger.warning("Going on without the optional %s", ", ".join(optional))


def _place(name: str, members: dict[Path, File]) -> Path | None:
    return next((path for path, file in members.items() if archives.ends_with(name, str(file.member))), None)


def _is_loose(name: str, members: dict[Path, File]) -> bool:
    """Whether a file is itself one of `members`, compressed or not."""
    return bool(_place(name, members) or _place(archives.decompressed_name(name), members))
