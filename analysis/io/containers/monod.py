"""Monod's ``.sd`` and ``.res`` files. They are pickles, and are read as data without running anything."""

import pickle
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.errors import InputError
from analysis.io.containers.layers import Source
from analysis.io.files import PathLike, reading
from analysis.stored import stored

_RECORDS = {"SearchData", "SearchResults", "InferenceParameters", "CMEModel", "Bounds"}
_RECORD_MODULES = {"monod", "extract_data", "inference", "cme_toolbox", "scipy"}
_NUMPY_MODULES = {"numpy", "numpy.core.multiarray", "numpy._core.multiarray"}


class _Record:
    """Stands in for each of Monod's classes, and only holds attributes."""


def _array_class(*_: Any) -> None:
    """Stands in for ``numpy.ndarray``, which could be called to read raw bytes as object pointers."""
    raise InputError("calls numpy.ndarray directly, which Monod's files never do")


def _empty_array(*_: Any) -> np.ndarray:
    return np.empty(0)


_NUMPY = {
    "ndarray": _array_class,
    "_reconstruct": _empty_array,
    "dtype": np.dtype,
    "scalar": np.float64(0).__reduce__()[0],
}


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module in _NUMPY_MODULES and name in _NUMPY:
            return _NUMPY[name]
        if module.partition(".")[0] in _RECORD_MODULES and name in _RECORDS:
            return _Record
        raise InputError(f"refused: this pickle names {module}.{name}, which is not part of Monod's data")


def _attributes(path: Path, needed: str, kind: str) -> dict[str, Any]:
    with path.open("rb") as stream:
        try:
            record = _DataUnpickler(stream).load()
        except (pickle.UnpicklingError, AttributeError, IndexError, TypeError) as error:
            raise InputError(f"is not a whole Monod {kind} file ({error})") from error
    if not isinstance(record, _Record) or not hasattr(record, needed):
        raise InputError(f"is not a Monod {kind} file")
    return vars(record)


def _genes(data: dict[str, Any]) -> pd.DataFrame:
    genes = pd.DataFrame(index=pd.Index(map(str, data["gene_names"]), dtype=object, name="gene"))
    if data.get("gene_log_lengths") is not None:
        genes["length"] = np.rint(10 ** np.asarray(data["gene_log_lengths"], dtype=float))
    return genes


def open_search_data(path: Path) -> Source:
    """Open a ``.sd`` file, of either layout. Its cells have no barcodes, so they are numbered."""
    data = _attributes(path, "n_cells", ".sd")
    unspliced, spliced = data["layers"][:2] if "layers" in data else (data["U"], data["S"])
    layers = {
        name: partial(sparse.csr_matrix, np.asarray(counts).T, dtype=np.float32)
        for name, counts in (("unspliced", unspliced), ("spliced", spliced))
    }
    return Source(layers, pd.DataFrame(index=range(np.shape(spliced)[1])), _genes(data))


@stored("io.MonodFit")
@dataclass(frozen=True, eq=False)
class MonodFit:
    """A grid scan as Monod stored it.

    Attributes
    ----------
    genes
        Indexed by ``gene``: ``length`` and, if the file has them, ``p_value`` and ``rejected``.
    points
        (points, 2): log10 C_u and log10 λ_s.
    estimates
        (points, genes, parameters): log10 b, β and γ for the bursty model.
    kld
        (points, genes): Kullback-Leibler divergence in nats.
    optimum
        The index of the chosen point; that of the least total divergence if none was stored.
    sigma
        (genes, parameters): standard errors at the optimum, if they were computed.
    model, noise
        Monod's names for them, such as ``Bursty`` and ``Poisson``.
    """

    genes: pd.DataFrame
    points: np.ndarray
    estimates: np.ndarray
    kld: np.ndarray
    optimum: int
    sigma: np.ndarray | None
    n_cells: int
    model: str
    noise: str


def read_monod_fit(path: PathLike) -> MonodFit:
    """Read a Monod ``.res`` file. A pickle that names any callable outside Monod's data is refused."""
    with reading(path) as file:
        data = _attributes(file, "param_estimates", ".res")
        genes = _genes(data)
        for ours, theirs in (("p_value", "pval"), ("rejected", "rejected_genes")):
            if theirs in data:
                genes[ours] = np.asarray(data[theirs])
        kld, model = np.asarray(data["klds"], dtype=float), vars(data["model"])
        return MonodFit(
            genes=genes,
            points=np.asarray(vars(data["sp"])["sampl_vals"], dtype=float),
            estimates=np.asarray(data["param_estimates"], dtype=float),
            kld=kld,
            optimum=int(data.get("samp_optimum_ind", kld.sum(axis=1).argmin())),
            sigma=np.asarray(data["sigma"], dtype=float) if "sigma" in data else None,
            n_cells=int(data["n_cells"]),
            model=str(model["bio_model"]),
            noise=str(model["seq_model"]),
        )
