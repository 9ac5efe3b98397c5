"""Cached steps, which are redone when, and only when, something that they read has changed.

A step learns everything through *queries*: the methods of a `Recorder` marked with `query`. Each query made
while a step runs, also by the steps that it calls, is recorded with a hash of its answer. The stored result
is current for as long as the same queries give the same answers.
"""

import functools
import hashlib
import inspect
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

from filelock import FileLock
from pydantic_core import to_json

from analysis.errors import InputError
from analysis.replication import sources

P = ParamSpec("P")
R = TypeVar("R")
Inputs = dict[str, str]  # a query, as JSON, to the hash of its answer

FORMAT_VERSION = 1


def _hash(value: Any) -> str:
    return hashlib.sha256(to_json(value)).hexdigest()[:16]


def query(method: Callable[..., R]) -> Callable[..., R]:
    """Record each call of a `Recorder` method, whose arguments are strings, as an input of the step."""

    @functools.wraps(method)
    def recorded(study: "Recorder", *args: str) -> R:
        answer = method(study, *args)
        study.inputs[json.dumps([method.__name__, *args])] = _hash(answer)
        return answer

    return recorded


class Recorder:
    """Keeps the queries that were made of it, and a folder of `results`."""

    def __init__(self, results: Path) -> None:
        self.results = results
        self.inputs: Inputs = {}

    @contextmanager
    def recording(self) -> Iterator[Inputs]:
        """Collect the queries of a block apart from those made before it."""
        outer, self.inputs = self.inputs, {}
        try:
            yield self.inputs
        finally:
            self.inputs = outer

    def is_current(self, inputs: Inputs, *, ignore_code: bool = False) -> bool:
        """Whether every query in `inputs` still has the same answer."""
        with self.recording():
            for question, answer in inputs.items():
                name, *args = json.loads(question)
                if ignore_code and name == "source":
                    continue
                try:
                    if _hash(getattr(self, name)(*args)) != answer:
                        return False
                except InputError:
                    return False
        return True

    @query
    def source(self, name: str) -> str | None:
        """The hash of a source file, named by its path from the package."""
        return sources.fingerprint((sources.PACKAGE / name).resolve())

    @query
    def libraries(self) -> list[str]:
        """The versions of the libraries that results depend on."""
        return sources.library_versions()

    def uses_code(self, *files: Path) -> None:
        """Record source files, and the libraries, as inputs."""
        self.libraries()
        for file in files:
            self.source(os.path.relpath(file, sources.PACKAGE))


S = TypeVar("S", bound=Recorder)


def read_record(path: Path) -> dict[str, Any] | None:
    """A record that `write_record` left, or None."""
    try:
        record = json.loads(path.read_text(encoding="utf-8"))
    except (FileNotFoundError, json.JSONDecodeError):
        return None
    return record if record.get("format_version") == FORMAT_VERSION else None


def write_record(path: Path, **fields: Any) -> None:
    """Mark a piece of work as finished."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(".part")
    partial.write_text(json.dumps({"format_version": FORMAT_VERSION, **fields}, indent=1), encoding="utf-8")
    partial.replace(path)


def step(function: Callable[Concatenate[S, P], R]) -> Callable[Concatenate[S, P], R]:
    """Cache ``function(study, ...)`` on disk, under a lock, so that notebooks running at once share it.

    The other arguments must be JSON-able. The result is an AnnData, anything that `analysis.io.save` stores,
    or a dict of these. Callers always get it as read back from disk.
    """
    signature = inspect.signature(function)
    source = Path(inspect.getfile(function))
    # A step typed into a notebook cell has no file to watch, so its text names it.
    identity = function.__module__ if source.is_file() else inspect.getsource(function)
    title = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"

    @functools.wraps(function)
    def cached(study: S, /, *args: P.args, **kwargs: P.kwargs) -> R:
        bound = signature.bind(study, *args, **kwargs)
        bound.apply_defaults()
        arguments = json.dumps(list(bound.arguments.items())[1:], sort_keys=True)
        label = re.sub(r"\W+", "_", " ".join(arg for arg in args if isinstance(arg, str)), flags=re.ASCII)
        folder = study.results / "steps" / f"{title}-{label[:60]}-{_hash([identity, arguments])}"
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.parent / f".{folder.name}.lock"):
            record = read_record(folder / "step.json")
            keep = bool(os.environ.get("SCNOISE_KEEP_STEPS"))
            if record is None or not study.is_current(record["inputs"], ignore_code=keep):
                with study.recording() as inputs:
                    result = function(study, *args, **kwargs)
                    study.uses_code(
                        source, *(file for file in sources.loaded() if file.parent.name != "plots")
                    )
                (folder / "step.json").unlink(missing_ok=True)
                shutil.rmtree(folder, ignore_errors=True)
                record = {"arguments": arguments, "layout": _store(result, folder), "inputs": inputs}
                write_record(folder / "step.json", **record)
            study.inputs.update(record["inputs"])
            return _restore(record["layout"], folder)

    return cached


def _store(value: Any, folder: Path) -> Any:
    """Write `value`, and return its layout: ``anndata``, ``result``, or a dict of layouts."""
    import anndata

    from analysis import io

    folder.mkdir()
    if isinstance(value, anndata.AnnData):
        value.write_h5ad(folder / "data.h5ad", convert_strings_to_categoricals=False)
        return "anndata"
    if isinstance(value, dict) and any(isinstance(item, anndata.AnnData) for item in value.values()):
        return {key: _store(item, folder / str(i)) for i, (key, item) in enumerate(value.items())}
    io.save(value, folder / "result")
    return "result"


def _restore(layout: Any, folder: Path) -> Any:
    if isinstance(layout, dict):
        return {key: _restore(item, folder / str(i)) for i, (key, item) in enumerate(layout.items())}
    if layout == "anndata":
        import anndata

        return anndata.read_h5ad(folder / "data.h5ad")
    from analysis import io

    return io.load(folder / "result")
