import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

from analysis.datasets import spike_in

INPUTS = 10_000 / 2.0 ** (np.arange(92) // 4)


@pytest.fixture(scope="session")
def grun(shared):
    mirror = shared / "mirror"
    return spike_in.grun_subset(
        table=mirror / "grun_160_cells.rda",
        umis_2i=mirror / "grun_2i.RData",
        umis_serum=mirror / "grun_serum.RData",
        ercc=mirror / "ercc_concentrations.txt",
        microlitres=6e-7,
        share_of_total=1 / 1.151,
    )


@pytest.fixture(scope="session")
def ziegenhain(shared):
    parts = ("genes", "spikes", "spike_info")
    return spike_in.ziegenhain(**{key: shared / "mirror" / f"ziegenhain_smartseq_{key}.rda" for key in parts})


@pytest.fixture(scope="session")
def experiment():
    """Makes studies molecule by molecule, without the package's simulators; var["truth"] is the mean."""

    def make(kind="umi", *, cells=54, genes=300, cv=0.0, lowest=0.3, spike_bias=0.3, seed=0):
        rng = np.random.default_rng(seed)
        means = np.exp(rng.uniform(np.log(lowest), np.log(3000), genes))
        biology = rng.gamma(cv**-2, cv**2, (cells, genes)) if cv else np.ones((cells, genes))
        spikes = np.tile(INPUTS * np.exp(rng.normal(0, spike_bias, 92)), (cells, 1))
        amount = np.hstack([means * biology, spikes]) * rng.gamma(25, 1 / 25, (cells, 1))
        if kind == "umi":
            counts = rng.poisson(0.03 * amount)
        else:
            captured = rng.poisson(0.1 * amount * rng.gamma(25, 1 / 25, amount.shape))
            counts = rng.poisson(rng.gamma(captured / 1.2, 5.4) * rng.gamma(6, 1 / 6, (cells, 1)))
        var = pd.concat(
            [pd.DataFrame({"truth": means}), pd.DataFrame({"molecules": INPUTS})], ignore_index=True
        )
        return AnnData(counts, var=var.rename(index="f{}".format))

    return make
