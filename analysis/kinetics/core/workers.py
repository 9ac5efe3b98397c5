"""Running a function over genes: in chunks, on threads or a Dask cluster, keeping finished work."""

from __future__ import annotations

import hashlib
import logging
import os
from collections.abc import Callable, Generator, MutableMapping
from contextlib import closing
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from analysis.compiled import source_digest
from analysis.errors import InputError
from analysis.kinetics.core.histograms import Histograms

logger = logging.getLogger(__name__)

# Work is counted in states evaluated, each about a nanosecond.
_LARGEST_CHUNK, _SMALLEST_CHUNK, _CHUNKS_WANTED = 3e8, 2e7, 24
_PATIENCE = 2.0  # seconds between looks at a silent cluster

_Task = tuple[Any, ...]  # a function, then its arguments


def _run(task: _Task) -> np.ndarray:
    function, *arguments = task
    return function(*arguments)


def _digest(value: Any) -> bytes:
    if isinstance(value, tuple):
        content = b"".join(map(_digest, value))
    elif isinstance(value, Histograms):
        return _digest((value.sizes, value.offsets, value.states))
    elif callable(value):
        content = f"{value.__module__}{value.__name__}{source_digest(value)}".encode()
    else:
        array = np.asarray(value)
        content = f"{array.dtype}{array.shape}".encode() + array.tobytes()
    return hashlib.sha256(content).digest()


def _split(histograms: Histograms, evaluations: float) -> list[np.ndarray]:
    """Chunks of similar cost, the costliest genes first so that no worker is left with one at the end."""
    rows, columns = histograms.shapes.T
    cost = ((rows * columns * (1 + rows / 100) + 100) * len(histograms.sizes) + 1000) * evaluations
    order = np.argsort(-cost, kind="stable")
    size = np.clip(cost.sum() / _CHUNKS_WANTED, _SMALLEST_CHUNK, _LARGEST_CHUNK)
    before = np.cumsum(cost[order]) - cost[order]
    return np.split(order, np.flatnonzero(np.diff(before // size)) + 1)


@dataclass(frozen=True)
class Workers:
    """Where gene chunks run; see `analysis.kinetics.fit`. Results do not depend on any of this."""

    jobs: int | None = None
    client: Any = None
    checkpoint: MutableMapping[str, np.ndarray] | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"jobs must be at least 1, not {self.jobs}")

    def map(
        self,
        function: Callable[..., np.ndarray],
        histograms: Histograms,
        per_gene: np.ndarray,
        *shared: Any,
        evaluations: float,
        label: str | None = None,
    ) -> np.ndarray:
        """``function(histograms, per_gene, *shared)`` for all genes, one row of the result for each.

        `evaluations` is roughly how many likelihoods a gene takes. A step with a `label` is a long one: it
        shows its progress and uses the checkpoint.
        """
        chunks = _split(histograms, evaluations)
        if len(chunks) == 1 and label is None and self.client is None:
            return function(histograms, per_gene, *shared)
        tasks = [(function, histograms.take(rows), per_gene[rows], *shared) for rows in chunks]
        store = self.checkpoint if label else None
        keys = [] if store is None else [_digest(task).hex() for task in tasks]
        done = (
            {}
            if store is None
            else {i: found for i, key in enumerate(keys) if (found := store.get(key)) is not None}
        )
        waiting = {i: task for i, task in enumerate(tasks) if i not in done}
        quiet, resumed = not (self.progress and label), sum(len(chunks[i]) for i in done)
        with (
            tqdm(total=len(per_gene), initial=resumed, desc=label, unit="gene", disable=quiet) as bar,
            closing(
                self._on_threads(waiting) if self.client is None else self._on_cluster(waiting)
            ) as finished,
        ):
            for i, result in finished:
                done[i] = result
                if store is not None:
                    store[keys[i]] = result
                bar.update(len(result))
        return np.concatenate([done[i] for i in range(len(chunks))])[np.argsort(np.concatenate(chunks))]

    def _on_threads(self, tasks: dict[int, _Task]) -> Generator[tuple[int, np.ndarray], None, None]:
        # Kernels release the GIL. This pool's threads are daemons, so Ctrl-C does not wait for a chunk.
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        threads = min(self.jobs or cores, len(tasks))
        if threads <= 1:
            yield from ((i, _run(task)) for i, task in tasks.items())
            return
        with ThreadPool(threads) as pool:
            yield from pool.imap_unordered(lambda i: (i, _run(tasks[i])), tasks)

    def _on_cluster(self, tasks: dict[int, _Task]) -> Generator[tuple[int, np.ndarray], None, None]:
        from distributed.client import ClosedClientError, FutureCancelledError

        finished: SimpleQueue[Any] = SimpleQueue()
        futures, told = {}, False
        try:
            for i, task in tasks.items():
                futures[future := self.client.submit(_run, task, pure=False)] = i
                future.add_done_callback(finished.put)
            while futures:
                try:
                    future = finished.get(timeout=_PATIENCE)
                except Empty:
                    if self.client.status != "running":
                        raise ClosedClientError from None
                    if not told and (told := not self.client.nthreads()):
                        logger.warning("The Dask scheduler has no workers. Waiting for one to join it.")
                else:
                    yield futures.pop(future), future.result()
        except (ClosedClientError, FutureCancelledError, OSError) as error:
            kept = "" if self.checkpoint is None else " Finished work is kept: run the same again to resume."
            raise ConnectionError(f"the Dask scheduler has closed or cannot be reached.{kept}") from error
        finally:
            for future in futures:
                future.release()
