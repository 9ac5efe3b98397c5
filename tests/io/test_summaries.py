"""Columns and rows of a count table that are not cells or features."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import io
from analysis.io.text.summaries import without_summaries


def counts(genes=120, cells=30, level=0.5, seed=0):
    rng = np.random.default_rng(seed)
    means = rng.lognormal(level, 2 if level < 3 else 1, (genes, 1)) * rng.lognormal(0, 0.6, cells)
    table = pd.DataFrame(rng.poisson(means * rng.gamma(4, 1 / 4, means.shape)))
    return table.rename(index="g{}".format, columns="c{}".format)


def read(table, folder):
    table.to_csv(folder / "counts.csv")
    adata = io.read_count_table(folder / "counts.csv")
    return pd.DataFrame(adata.X.toarray().T, list(adata.var_names), list(adata.obs_names))


COLUMNS = {
    "sum": lambda t: t.sum(axis=1),
    "subtotal": lambda t: t.iloc[:, :10].sum(axis=1),
    "mean": lambda t: t.mean(axis=1),
    "rounded mean": lambda t: t.mean(axis=1).round(),
    "median": lambda t: t.median(axis=1),
    "largest": lambda t: t.max(axis=1),
    "deviation": lambda t: t.std(axis=1).round(2),
    "detected": lambda t: (t > 0).sum(axis=1),
    "length": lambda t: np.random.default_rng(1).lognormal(7.5, 0.7, len(t)).round(),
    "id": lambda t: 11_000 + np.arange(len(t)),
    "gc": lambda t: np.random.default_rng(1).uniform(0.3, 0.7, len(t)).round(2),
}


@pytest.mark.parametrize("level", [0.5, 6], ids=["sparse", "without zeros"])
@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("kind", COLUMNS)
def test_a_column_that_is_not_a_cell_is_left_out_and_named(tmp_path, caplog, kind, first, level):
    table = (clean := counts(level=level)).copy()
    table.insert(0 if first else 30, "c99", COLUMNS[kind](clean))
    pd.testing.assert_frame_equal(read(table, tmp_path), clean, check_dtype=False)
    assert "Left 'c99' out of the cells" in caplog.text


def test_many_summaries_at_once(tmp_path):
    table = (clean := counts()).copy()
    table.insert(10, "plate 1", COLUMNS["subtotal"](clean))
    table.insert(0, "bp", COLUMNS["length"](clean))
    table = table.assign(**{kind + "s": COLUMNS[kind](clean) for kind in ("mean", "deviation", "sum")})
    table.loc["Gesamt"] = table.sum()
    pd.testing.assert_frame_equal(read(table, tmp_path), clean, check_dtype=False)


@pytest.mark.parametrize(
    "row",
    [
        lambda t: t.sum(),
        lambda t: t[80:].sum(),
        lambda t: t.mean().round(1),
        lambda t: (t > 0).sum(),
        lambda t: 100 * t[:13].sum() / t.sum(),
    ],
)
def test_a_row_that_is_not_a_gene_is_left_out(tmp_path, row):
    table = (clean := counts()).astype(float)
    table.loc["g999"] = row(clean)
    pd.testing.assert_frame_equal(read(table, tmp_path), clean, check_dtype=False)


@given(st.integers(3, 300), st.integers(3, 100), st.floats(-3, 7), st.integers(0, 1000), st.booleans())
def test_true_cells_and_genes_stay(genes, cells, level, seed, transposed):
    table = counts(genes, cells, level, seed)
    table["c0"] //= 100  # a failed well
    table = table if transposed else table.T
    assert all(kept.all() for kept in without_summaries(table.to_numpy(), table.index, table.columns))


def test_the_real_example(shared):
    total, clean = (
        io.read_count_table(shared / f"wild/failing/umi_{n}.csv") for n in ("grand_total", "clean")
    )
    pd.testing.assert_frame_equal(total.to_df(), clean.to_df())
