"""The spike-ins' part in the test: fitting either null, and checking it on pairs that the fit did not see."""

import logging
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.ase.checks import SpikeCheck
from analysis.ase.spike_ins.conditional import ConditionalNull
from analysis.ase.spike_ins.fitting import fit_allele_noise
from analysis.ase.spike_ins.model import AlleleNoise
from analysis.ase.spike_ins.published import PublishedNull
from analysis.errors import InputError
from analysis.noise import Kind, TechnicalNoise, check_support, fit_technical_noise, size_factors
from analysis.procedure import Procedure, is_published

logger = logging.getLogger(__name__)

FOLDS = 5
#: Inputs within this factor of each other are equal; a vendor's table rounds them.
EQUAL_INPUT = 1.02
#: At most this many spike-ins of one input are paired with each other.
GROUP = 10

Noise = AlleleNoise | TechnicalNoise
Null = ConditionalNull | PublishedNull


def null_of(
    noise: Noise, a: np.ndarray, b: np.ndarray, size: np.ndarray, lengths: np.ndarray | None = None
) -> Null:
    """The null that `noise` implies for features x cells counts of two alleles."""
    if isinstance(noise, AlleleNoise):
        return ConditionalNull.of(noise, a, b, size, lengths)
    return PublishedNull.of(noise, a, b, size, lengths)


@dataclass(frozen=True, eq=False)
class Spikes:
    """Spike-ins x cells counts, over the cells that have any."""

    counts: pd.DataFrame
    molecules: np.ndarray
    lengths: np.ndarray | None
    kind: Kind
    procedure: Procedure

    @classmethod
    def of(cls, adata: AnnData, *, kind: Kind, procedure: Procedure, lengths: bool) -> "Spikes":
        """From a spike-in AnnData. `lengths` allows those of ``var["length"]``, if each spike-in has one."""
        if kind not in ("umi", "reads"):
            raise InputError(f"kind must be 'umi' or 'reads', not {kind!r}")
        if not adata.obs_names.is_unique:
            raise InputError("the names of the cells with spike-ins must be unique")
        inputs = adata.var.get("molecules")
        if adata.X is None or inputs is None or not pd.api.types.is_numeric_dtype(inputs):
            raise InputError(
                "the spike-ins need counts in X and their input, as numbers, in var['molecules']"
            )
        var = adata.var[inputs.notna()]
        values = sparse.csr_array(adata.X[:, inputs.notna().to_numpy()]).toarray().T.astype(float)
        if not np.all(np.isfinite(values) & (values >= 0)):
            raise InputError("the spike-in counts have negative or missing values; raw counts are needed")
        if not is_published(procedure) and np.any(values != np.rint(values)):
            logger.info("Fractional spike-in counts are rounded to the nearest whole number.")
            values = np.rint(values)
        counts = pd.DataFrame(values, var.index, adata.obs_names).loc[:, values.any(axis=0)]
        molecules = var["molecules"].to_numpy(float)
        check_support(counts.to_numpy().T, molecules)
        usable = lengths and kind == "reads" and "length" in var and (var["length"] > 0).all()
        return cls(counts, molecules, var["length"].to_numpy(float) if usable else None, kind, procedure)

    def size(self) -> np.ndarray:
        """Each cell's size factor. The paper uses none for UMIs."""
        if self.kind == "umi":
            return np.ones(self.counts.shape[1])
        return size_factors(self.counts.to_numpy().T, procedure=self.procedure)

    def fit(self, size: np.ndarray) -> Noise:
        """The technical model of the procedure."""
        counts = self.counts.to_numpy()
        if not is_published(self.procedure):
            return fit_allele_noise(counts, size, kind=self.kind, lengths=self.lengths)
        scale = size[:, None] * (1.0 if self.lengths is None else self.lengths / 1000)
        return fit_technical_noise(counts.T, self.molecules, scale=scale, procedure=self.procedure)

    def check(self) -> SpikeCheck:
        """Test each pair of equal input against a fit, size factors included, that saw neither spike-in."""
        order = np.argsort(self.molecules, kind="stable")
        ranked = self.molecules[order]
        level = np.empty(len(order), int)
        level[order] = np.cumsum(np.r_[0, ranked[1:] > EQUAL_INPUT * ranked[:-1]])
        counts, everything = self.counts.to_numpy(), self.size()
        seen = counts.any(axis=1) & (self.molecules > 0)
        groups = (np.flatnonzero(seen & (level == k))[:GROUP] for k in range(level.max() + 1))
        pairs = np.array([pair for group in groups for pair in combinations(group, 2)], int).reshape(-1, 2)

        p_values = np.full(len(pairs), np.nan)
        for fold in np.unique(level[pairs[:, 0]] % FOLDS):
            held = level % FOLDS == fold
            lengths = None if self.lengths is None else self.lengths[~held]
            rest = replace(self, counts=self.counts[~held], molecules=self.molecules[~held], lengths=lengths)
            try:
                size = rest.size()
                size = np.where(size > 0, size, everything)
                noise = rest.fit(size)
            except InputError:
                continue  # the other spike-ins support no fit, so these pairs cannot be checked
            rows = held[pairs[:, 0]]
            first, second = pairs[rows].T
            lengths = None if self.lengths is None else np.sqrt(self.lengths[first] * self.lengths[second])
            p_values[rows] = null_of(noise, counts[first], counts[second], size, lengths).p_values()
        names = self.counts.index.to_numpy()
        columns = {
            "spike_a": names[pairs[:, 0]],
            "spike_b": names[pairs[:, 1]],
            "molecules": ranked[np.searchsorted(level[order], level[pairs[:, 0]])],
            "p_value": p_values,
        }
        return SpikeCheck(pd.DataFrame(columns).dropna().reset_index(drop=True))


def check_on_spikes(spikes: AnnData, *, kind: Kind, procedure: Procedure = "default") -> SpikeCheck:
    """The check that `stochastic_ase` makes, on its own. Lengths are used if the spike-ins have them."""
    return Spikes.of(spikes, kind=kind, procedure=procedure, lengths=True).check()
