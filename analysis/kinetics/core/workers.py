"""Running a kernel over genes: in chunks, on threads or a Dask cluster, keeping finished work."""

from __future__ import annotations

import hashlib
import importlib
import os
from collections.abc import Generator, MutableMapping
from contextlib import closing
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from analysis.compiled import source_digest
from analysis.errors import InputError
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import Problem

# Work is counted in states evaluated, each about 10 ns.
_LARGEST_CHUNK, _SMALLEST_CHUNK, _CHUNKS_WANTED = 3e7, 3e5, 64

_Task = tuple[str, str, tuple[Any, ...]]


def _run(task: _Task) -> np.ndarray:
    """Kernels travel by name: one that is pickled would be compiled anew on every worker."""
    module, name, arguments = task
    linked = (argument.linked() if isinstance(argument, Problem) else argument for argument in arguments)
    return getattr(importlib.import_module(module), name)(*linked)


def _digest(value: Any) -> bytes:
    if isinstance(value, tuple):
        content = b"".join(map(_digest, value))
    elif callable(value):
        content = f"{value.__module__}{source_digest(value)}".encode()
    else:
        array = np.asarray(value)
        content = f"{array.dtype}{array.shape}".encode() + array.tobytes()
    return hashlib.sha256(content).digest()


def _split(histograms: Histograms, evaluations: float) -> list[np.ndarray]:
    """Chunks of similar cost, the costliest genes first so that no worker is left with one at the end."""
    rows, columns = np.maximum.reduceat(histograms.states[:, :2], histograms.gene_starts).T + 1
    cost = (rows * columns * (1 + rows / 50) + 200) * len(histograms.sizes) * evaluations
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
        kernel: Any,
        histograms: Histograms,
        per_gene: np.ndarray,
        *shared: Any,
        evaluations: float,
        label: str | None = None,
    ) -> np.ndarray:
        """``kernel(offsets, states, per_gene, *shared)`` for all genes, one row of the result for each.

        `evaluations` is roughly how many likelihoods a gene takes. A step with a `label` is a long one: it
        shows its progress and uses the checkpoint.
        """
        chunks, tasks = _split(histograms, evaluations), []
        for rows in chunks:
            part = histograms.take(rows)
            tasks.append(
                (kernel.__module__, kernel.__name__, (part.offsets, part.states, per_gene[rows], *shared))
            )
        store = self.checkpoint if label else None
        keys = [] if store is None else [_digest((kernel, task)).hex() for task in tasks]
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
        with ThreadPool(max(1, min(self.jobs or cores, len(tasks)))) as pool:
            yield from pool.imap_unordered(lambda i: (i, _run(tasks[i])), tasks)

    def _on_cluster(self, tasks: dict[int, _Task]) -> Generator[tuple[int, np.ndarray], None, None]:
        from distributed import as_completed

        futures = {self.client.submit(_run, task, pure=False): i for i, task in tasks.items()}
        try:
            for future in as_completed(futures, loop=self.client.loop):
                yield futures[future], future.result()
        finally:
            self.client.cancel(list(futures))
