"""Counts simulated molecule by molecule, which is not how either null describes them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

from analysis.datasets import spike_in

INPUTS = 20_000 / 2.0 ** (np.arange(92) // 4)


@dataclass
class Lab:
    """C1-like reads (uneven amplification, unequal depth), or UMIs with some erroneous duplicates."""

    kind: str = "reads"
    cells: int = 54
    seed: int = 0

    def __post_init__(self):
        self.rng = np.random.default_rng(self.seed)
        self.depth = self.rng.lognormal(0, 0.4, self.cells)
        self.names = pd.DataFrame(index=[f"cell{j}" for j in range(self.cells)])

    def observe(self, molecules, kilobases=1.0):
        """Features x cells counts of these expected molecule numbers."""
        rng = self.rng
        if self.kind == "umi":
            captured = rng.poisson(0.05 * molecules * self.depth)
            return captured + rng.poisson(rng.gamma(0.15 * captured))
        captured = rng.poisson(0.1 * molecules * rng.gamma(25, 1 / 25, molecules.shape))
        return rng.poisson(rng.gamma(captured / 1.2, 1.2 * 4.5) * self.depth * kilobases)

    def levels(self, mean, features, cv=0.0):
        shape = features, self.cells
        return mean * (self.rng.gamma(cv**-2, cv**2, shape) if cv else np.ones(shape))

    def spikes(self, lengths=None):
        var = pd.DataFrame({"molecules": INPUTS}, [f"spike{i}" for i in range(92)])
        if lengths is not None:
            var["length"] = lengths
        kilobases = 1.0 if lengths is None else lengths[:, None] / 1000
        return AnnData(self.observe(self.levels(INPUTS[:, None], 92), kilobases).T, self.names.copy(), var)

    def alleles(self, a, b, kilobases=1.0):
        layers = {"allele_a": self.observe(a, kilobases).T, "allele_b": self.observe(b, kilobases).T}
        var = pd.DataFrame(index=[f"snp{i}" for i in range(len(a))])
        return AnnData(obs=self.names.copy(), var=var, layers=layers)

    def mixed(self, features=150):
        """Features of every expression level; the first third burst independently."""
        mean = np.exp(self.rng.uniform(0, 8, (features, 1)))
        a, b = self.levels(mean, features, 1.0), self.levels(mean, features, 1.0)
        b[features // 3 :] = a[features // 3 :]
        return self.alleles(a, b)


@pytest.fixture
def lab():
    return Lab


@pytest.fixture(scope="session")
def full_length(shared):
    parts = {"genes": "genes", "spikes": "spikes", "spike_info": "spike_info"}
    return spike_in.ziegenhain(
        **{k: shared / f"mirror/ziegenhain_smartseq_{v}.rda" for k, v in parts.items()}
    )
