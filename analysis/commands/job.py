"""One run of a command: its log, the checksums of its inputs and the files that it leaves."""

import json
import logging
import math
import platform
import sys
from argparse import Namespace
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis import __version__
from analysis.commands.report import Report
from analysis.errors import InputError
from analysis.io import save, write_csv
from analysis.io.files import PathLike, checksum, write_text
from analysis.io.results.folder import SUMMARY, OutputFolder
from analysis.io.results.store import FORMAT_VERSION

log = logging.getLogger(__name__)

_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "anndata")


class _Notes(logging.Handler):
    """Keeps each line of the log for the report, and prints it."""

    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self.quiet = quiet
        self.lines: dict[str, bool] = {}  # whether each is a warning

    def emit(self, record: logging.LogRecord) -> None:
        line, warning = record.getMessage(), record.levelno >= logging.WARNING
        if (warning or not self.quiet) and line not in self.lines:
            print("warning: " * warning + line, file=sys.stderr)
        if not line.startswith("Fitting "):  # progress, which says nothing once it is over
            self.lines[line] = warning


class Job:
    """What a command works with. Files go to `folder.staging` until `finish` publishes them together."""

    def __init__(
        self, args: Namespace, folder: OutputFolder, notes: _Notes, hasher: ThreadPoolExecutor
    ) -> None:
        self.folder = folder
        self.progress = not args.quiet and sys.stderr.isatty()
        self._args, self._notes, self._hasher = args, notes, hasher
        self._checksums: dict[str, Future[str]] = {}

    @classmethod
    @contextmanager
    def start(cls, args: Namespace) -> Iterator["Job"]:
        """Claim the output folder and listen to the package's log."""
        logger, notes = logging.getLogger("analysis"), _Notes(args.quiet)
        level = logger.level
        logger.setLevel(logging.INFO)
        logger.addHandler(notes)
        try:
            with OutputFolder(args.out, args.command) as folder, ThreadPoolExecutor(1) as hasher:
                yield cls(args, folder, notes, hasher)
        finally:
            logger.removeHandler(notes)
            logger.setLevel(level)

    def record(self, *inputs: PathLike | None) -> None:
        """Checksum inputs that have been read, while the command goes on."""
        for path in filter(None, inputs):
            self._checksums[str(path)] = self._hasher.submit(checksum, Path(path).expanduser())

    @contextmanager
    def running(self, args: Namespace) -> Iterator[dict[str, Any]]:
        """The options that say where a fit runs and resumes, with a client for ``--scheduler`` if given."""
        with nullcontext() if args.scheduler is None else _client(args.scheduler) as client:
            yield {
                "jobs": args.jobs,
                "client": client,
                "progress": self.progress,
                "checkpoint": self.folder.checkpoint,
            }

    def write_table(self, table: pd.DataFrame, name: str) -> None:
        """Add a CSV file to the output."""
        write_csv(table, self.folder.staging / name)

    def finish(self, report: Report, summary: dict[str, Any], result: Any = None) -> None:
        """Write the result, ``report.html`` and ``summary.json``, and move everything into place."""
        if result is not None:
            save(result, self.folder.staging)
        settings = {
            key: value for key, value in vars(self._args).items() if key not in ("command", "out", "quiet")
        }
        versions = {"scnoise": __version__, "python": platform.python_version()}
        record = {
            "settings": settings,
            "inputs": {path: {"sha256": digest.result()} for path, digest in self._checksums.items()},
            "versions": versions | {name: version(name) for name in _LIBRARIES},
        }
        report.write(self.folder.staging, self._notes.lines, record)
        document = {"format_version": FORMAT_VERSION, "command": self._args.command, **summary, **record}
        document["log"] = list(self._notes.lines)
        write_text(self.folder.staging / SUMMARY, json.dumps(_strict(document), indent=2) + "\n")
        self.folder.publish()
        if not self._args.quiet:
            print(f"{report.finding}\nSee {self.folder.path / 'report.html'}")


def _client(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error})") from error


def _strict(value: Any) -> Any:
    """`value` in the types of strict JSON, which has no NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def with_symbols(table: pd.DataFrame, symbols: pd.Series | None) -> pd.DataFrame:
    """A table indexed by gene, with each gene's symbol as its first column if symbols are known."""
    if symbols is None or "symbol" in table:
        return table
    return table.assign(symbol=symbols.reindex(table.index).to_numpy())[["symbol", *table.columns]]
