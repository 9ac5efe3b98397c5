import pytest

from analysis.datasets import spike_in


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
