import numpy as np
import pandas as pd
import pytest

from analysis import io
from analysis.errors import InputError

COUNTS = "gene,c1,c2,c3\nActb,1200,3,0\nERCC-00002,230,25,120\nERCC-00003,4,9,0\n"


@pytest.fixture
def saved(tmp_path):
    def save(text, name="spikes.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "id,molecules\nERCC-00002,5419.5\nERCC-00003,0.25\nERCC-00004,30\n",
        "Spike-ins\nMolecules per cell;Spike\n5419,5;ERCC.00002\n0,25;ERCC_00003\n30;gERCC-00004\n",
        "ERCC-00002 5419.5\nERCC-00003 0.25\nERCC-00004 30\n",
        "id,molecules\nERCC-00002,5419.5\nERCC-00003,0.25\nERCC-00004,30\nERCC-00130,10000\n",
    ],
)
def test_an_absent_spike_counts_as_zero_only_if_it_could_have_been_missed(saved, text):
    adata = io.with_spikes(io.read_count_table(saved(COUNTS, "counts.csv")), io.read_spikes(saved(text)))
    np.testing.assert_array_equal(adata.var["molecules"], [np.nan, 5419.5, 0.25, 30])
    assert adata.to_df().sum().to_dict() == {
        "Actb": 1203,
        "ERCC-00002": 375,
        "ERCC-00003": 13,
        "ERCC-00004": 0,
    }


def amounts(saved, header, **options):
    values = ",".join(["10", "20", "30"][: header.count(",") + 1])
    return io.read_spikes(saved(f"id,{header}\nS1,{values}\nS2,{values}\n"), **options)["molecules"]["S1"]


@pytest.mark.parametrize(
    ("header", "options", "expected"),
    [
        ("ercc_molecules_well", {}, 10),
        ("molecule_length,molecules in 0.5 ul", {}, 20),
        ("molecules per ul", {"volume": 0.5}, 5),
        ("Molecules/µL", {"volume": 0.5, "dilution": 10}, 0.5),
        ("copies_per_nl", {"volume": 0.5}, 5000),
        ("molecules per ul,molecules per well", {}, 20),
        ("molecules_mix1,molecules_mix2", {"mix": 2}, 20),
        ("attomoles/ul", {"volume": 1, "dilution": 602_214.076}, 10),
    ],
)
def test_amounts_become_molecules_per_cell(saved, header, options, expected):
    assert amounts(saved, header, **options) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("header", "options", "cause"),
    [
        ("molecules per ul", {}, "--volume is needed"),
        ("molecules_mix1,molecules_mix2", {}, "--mix"),
        ("molecules_mix1", {"mix": 2}, "no amounts for mix 2"),
        ("molecules_plate1,molecules_plate2", {}, "several columns"),
        ("molecules", {"volume": 1}, "do not apply"),
        ("molecules", {"mix": 1}, "does not apply"),
    ],
)
def test_unclear_amounts_are_refused(saved, header, options, cause):
    with pytest.raises(InputError, match=cause):
        amounts(saved, header, **options)


def test_the_vendors_ercc_table(shared):
    path = shared / "mirror" / "ercc_concentrations.txt"
    spikes = io.read_spikes(path, mix=2, volume=0.5, dilution=40_000)
    assert len(spikes) == 92
    assert spikes.loc["ERCC-00130", "molecules"] == pytest.approx(7500e-18 * 6.02214076e23 * 0.5 / 40_000)
    with pytest.raises(InputError, match="--volume and --dilution are all needed"):
        io.read_spikes(path, mix=1)


def test_spikes_of_any_name_show_that_cells_are_rows(saved):
    spikes = io.read_spikes(saved("id,molecules\nSIRV1,5\nSIRV2,50\n"))
    counts = io.read_count_table(saved("well,Actb,SIRV1,SIRV2\nA1,7,1,9\nA2,3,0,12\n", "counts.csv"))
    expected = pd.DataFrame({"Actb": [7, 3], "SIRV1": [1, 0], "SIRV2": [9, 12]}, index=["A1", "A2"])
    assert io.with_spikes(counts, spikes).to_df().to_dict() == expected.to_dict()
    with pytest.raises(InputError, match="none of the spike-ins"):
        io.with_spikes(io.read_count_table(saved(COUNTS, "counts.csv")), spikes)
