"""A command's output folder: claimed before use, filled all at once, and never anyone else's."""

import contextlib
import json
import logging
import shutil
import sys
import zipfile
from collections.abc import Iterator, MutableMapping
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np

from analysis import __version__
from analysis.errors import InputError
from analysis.io.files import PathLike, atomic, checksum, reading, write_text
from analysis.io.names import listed

log = logging.getLogger(__name__)

SUMMARY = "summary.json"
_STATE = ".scnoise"
_CLUTTER = {".DS_Store", "Thumbs.db", ".ipynb_checkpoints"}


class Checkpoint(MutableMapping[str, np.ndarray]):
    """Finished chunks of a fit on disk, for the `checkpoint` of `analysis.kinetics.fit`.

    Each array is a file that is written whole or not at all. One that has since been damaged, or that another
    version of scnoise wrote, counts as absent.
    """

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder) / __version__

    def _path(self, key: str) -> Path:
        return self.folder / f"{quote(key, safe='')}.npz"

    def __getitem__(self, key: str) -> np.ndarray:
        try:
            with self._path(key).open("rb") as stream, np.load(stream, allow_pickle=False) as stored:
                return stored["chunk"]  # checked against the zip file's CRC
        except (FileNotFoundError, EOFError, ValueError, zipfile.BadZipFile):
            raise KeyError(key) from None

    def __setitem__(self, key: str, value: np.ndarray) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with atomic(self._path(key)) as partial, partial.open("wb") as stream:
            np.savez(stream, chunk=value)

    def __delitem__(self, key: str) -> None:
        if not self._path(key).exists():
            raise KeyError(key)
        self._path(key).unlink()

    def __iter__(self) -> Iterator[str]:
        return (unquote(path.stem) for path in self.folder.glob("*.npz"))

    def __len__(self) -> int:
        return sum(1 for _ in self)


class OutputFolder:
    """The folder of one command, as a context manager.

    Files are written to `staging` and moved into place by `publish`, with ``summary.json`` last. Until then
    an earlier result stays as it was. Only files that the same command wrote, and that have not changed
    since, are ever replaced or removed.
    """

    def __init__(self, path: PathLike, command: str) -> None:
        self.path, self.command = Path(path).expanduser(), command
        self._state = self.path / _STATE
        self._record = self._state / "files.json"
        self.staging = self._state / "staging"
        self.checkpoint = Checkpoint(self._state / "checkpoint")
        self._files: dict[str, list[str]] = {}  # the checksums that each may have

    def __enter__(self) -> "OutputFolder":
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path} is a file; --out must name a folder")
        self._is_new = not self.path.exists()
        if self._record.exists():
            with reading(self._record):
                record = json.loads(self._record.read_text(encoding="utf-8"))
            if record["command"] != self.command:
                raise InputError(
                    f"{self.path} holds the results of scnoise {record['command']}; choose another --out"
                )
            files = record["files"]
            self._files = files if isinstance(files, dict) else self._unchanged_since_record(files)
            self._check_unchanged()
        elif others := sorted({p.name for p in self.path.glob("*")} - _CLUTTER - {_STATE}):
            raise InputError(
                f"{self.path} holds files that scnoise did not write ({listed(others, 3)}); "
                "choose a new or empty folder for --out"
            )
        self._state.mkdir(parents=True, exist_ok=True)
        self._lock()
        shutil.rmtree(self.staging, ignore_errors=True)
        self.staging.mkdir()
        if not self._record.exists():
            self._write_record({})
        if self.checkpoint:
            log.info("Resuming an interrupted run: chunks with the same counts and settings are reused.")
        return self

    def _lock(self) -> None:
        """Hold the folder until the process ends, where the file system can."""
        self._held = (self._state / "lock").open("w")
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._held, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._held.close()
                raise InputError(f"another scnoise command is writing to {self.path}") from None
            except OSError:  # some cluster file systems have no locks
                log.debug("Cannot lock %s", self.path)

    def _unchanged_since_record(self, files: list[str]) -> dict[str, list[str]]:
        """Version 0.1.0 kept no checksums, but wrote its record after every file."""
        written = self._record.stat().st_ctime_ns
        paths = {name: self.path / name for name in files if (self.path / name).exists()}
        return {
            name: [checksum(path)] if path.stat().st_ctime_ns <= written else []
            for name, path in paths.items()
        }

    def _check_unchanged(self) -> None:
        paths = {name: self.path / name for name in self._files if (self.path / name).exists()}
        if changed := [name for name, path in paths.items() if checksum(path) not in self._files[name]]:
            raise InputError(
                f"{listed(changed)} in {self.path} changed after scnoise wrote it, and would be lost. "
                "Move it away, or choose another --out"
            )

    def _write_record(self, files: dict[str, list[str]]) -> None:
        write_text(self._record, json.dumps({"command": self.command, "files": files}))
        self._files = files

    def publish(self) -> None:
        """Replace the previous result with the staged files, and drop the checkpoint."""
        self._check_unchanged()
        files = sorted(path for path in self.staging.rglob("*") if path.is_file())
        staged = {path.relative_to(self.staging).as_posix(): [checksum(path)] for path in files}
        if taken := [name for name in staged if name not in self._files and (self.path / name).exists()]:
            raise InputError(f"{self.path} holds {listed(taken)}, which scnoise did not write; move it away")
        inside = self.path.resolve()
        previous = [name for name in self._files if (inside / name).resolve().is_relative_to(inside)]
        self._write_record(
            {name: self._files.get(name, []) + staged.get(name, []) for name in [*previous, *staged]}
        )
        for name in sorted(previous, key=lambda name: name != SUMMARY):
            (self.path / name).unlink(missing_ok=True)
        for name in sorted(staged, key=lambda name: name == SUMMARY):
            (self.path / name).parent.mkdir(exist_ok=True)
            (self.staging / name).replace(self.path / name)
        self._write_record(staged)
        for folder in {(self.path / name).parent for name in previous} - {self.path}:
            with contextlib.suppress(OSError):  # still in use
                folder.rmdir()
        shutil.rmtree(self.checkpoint.folder.parent, ignore_errors=True)

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        self._held.close()
        if not self._files and not self.checkpoint:  # a run that came to nothing leaves nothing
            shutil.rmtree(self._state, ignore_errors=True)
            if self._is_new:
                with contextlib.suppress(OSError):
                    self.path.rmdir()
