import dataclasses
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from analysis import io, kinetics
from analysis.errors import InputError
from analysis.kinetics.results import Sampling


def round_trip(value, folder):
    io.save(value, folder)
    return io.load(folder)


def rewrite(folder, change):
    with zipfile.ZipFile(folder / "result.zip") as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    tree = json.loads(members["result.json"])
    change(tree)
    with zipfile.ZipFile(folder / "result.zip", "w") as archive:
        for name, content in {**members, "result.json": json.dumps(tree)}.items():
            archive.writestr(name, content)


plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(st.text() | st.integers() | st.tuples(st.text(), st.text()), inner, max_size=3)
    ),
    max_leaves=8,
)


@given(plain)
def test_plain_values_come_back_exactly(tmp_path_factory, value):
    assert repr(round_trip(value, tmp_path_factory.mktemp("store"))) == repr(value)


@given(
    arrays.arrays(arrays.scalar_dtypes() | arrays.unicode_string_dtypes(), arrays.array_shapes(min_side=0))
)
def test_arrays_come_back_bit_for_bit(tmp_path_factory, array):
    back = round_trip(array, tmp_path_factory.mktemp("store"))
    assert (back.dtype, back.shape, back.tobytes()) == (array.dtype, array.shape, array.tobytes())


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(3),
        pd.Index(["NA", "1e5", "NA"], name="gene"),
        pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["group", None]),
        pd.CategoricalIndex(["x", "y", "x"]),
    ],
)
@pytest.mark.parametrize("rows", [3, 0])
def test_tables_keep_their_types(tmp_path, index, rows):
    table = pd.DataFrame(
        {
            "float": np.float32([0.1, np.nan, np.inf]),
            "mixed": pd.Series(["ok", None, np.nan], dtype=object),
            "text": ["a", "b", "c"],
            "category": pd.Categorical(["b", None, "a"], ["b", "a"], ordered=True),
            "nullable": pd.array([1, None, 3], dtype="Int64"),
            "string": pd.array(["a", None, "c"], dtype="string"),
            7: [True, False, True],
        }
    ).set_axis(index)[:rows]
    same = {"check_exact": True, "check_index_type": rows > 0}  # unused levels are not kept
    pd.testing.assert_frame_equal(round_trip(table, tmp_path), table, **same)
    pd.testing.assert_series_equal(round_trip(table["category"], tmp_path), table["category"], **same)


def test_a_result_comes_back_as_its_class_and_saves_to_the_same_bytes(tmp_path):
    back = round_trip(Sampling(-5.8, -0.75, 1.0, np.eye(2), "estimated"), tmp_path / "a")
    assert isinstance(back, Sampling)
    assert (back.point, back.covariance.tolist()) == ((-5.8, -0.75), [[1, 0], [0, 1]])
    assert io.save(back, tmp_path / "b").read_bytes() == (tmp_path / "a" / "result.zip").read_bytes()


@pytest.mark.parametrize("tag", ["pathlib.Path", "io.Path", "io.save", "kinetics.fit", "none.A"])
def test_only_our_result_classes_are_constructed(tmp_path, tag):
    io.save(Sampling(0, 0, 1, None, "fixed"), tmp_path)
    rewrite(tmp_path, lambda tree: tree["result"].update(tag=tag, fields={}))
    with pytest.raises(InputError, match="not a result"):
        io.load(tmp_path)


def test_results_stored_in_format_1_still_open():
    """The file holds simulated results as version 0.1.0 wrote them. It must never be written again."""
    stored = io.load(Path(__file__).with_name("data") / "format_1.zip")
    kinds = ["GroupFits", "Comparison", "ModelChoice", "Decomposition", "StochasticASE"]
    assert [type(result).__name__ for result in stored] == kinds
    fit = stored[0].pooled
    assert fit.landscape.shape == (4, 3)
    assert fit.histograms.observed(fit.retained.index[0])[:, 2].sum() == fit.histograms.n_cells == 300
    assert stored[1].genes.index.equals(fit.genes.index)
    assert stored[3].noise.eta > 0
    assert stored[4].check.verdict == "holds"


def test_fits_stored_in_format_1_can_still_be_compared_and_refitted():
    groups, comparison, *_ = io.load(Path(__file__).with_name("data") / "format_1.zip")
    again = kinetics.compare(groups, comparison.first, comparison.second)
    assert again.genes.index.equals(comparison.genes.index)
    assert again.genes["p_value"].notna().any()
    stored = groups.pooled.retained["log_likelihood"]
    refitted = kinetics.refit(groups.pooled).genes.loc[stored.index, "log_likelihood"]
    assert refitted.to_numpy() == pytest.approx(stored.to_numpy(), abs=0.01)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    io.save(1, tmp_path)
    rewrite(tmp_path, lambda tree: tree.update(format_version=3))
    with pytest.raises(InputError, match="upgrade"):
        io.load(tmp_path)


def test_a_cut_file_is_named(tmp_path):
    path = io.save(np.arange(1000), tmp_path)
    path.write_bytes(path.read_bytes()[:4000])
    with pytest.raises(InputError, match=f"{tmp_path}.*damaged"):
        io.load(tmp_path)


def test_a_failed_save_keeps_the_earlier_result(tmp_path):
    io.save("earlier", tmp_path)
    with pytest.raises(TypeError):
        io.save(dataclasses.make_dataclass("Foreign", ["x"])(1), tmp_path)
    assert io.load(tmp_path) == "earlier"
