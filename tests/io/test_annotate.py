"""Results written into an AnnData."""

from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import pytest

from analysis import io


@pytest.fixture(scope="module")
def results():
    groups, comparison, *_ = io.load(Path(__file__).with_name("data") / "format_1.zip")
    return groups.pooled, comparison


@pytest.fixture
def adata(results):
    return anndata.AnnData(obs=pd.DataFrame(index=["c"]), var=results[0].genes[[]])


def test_two_kinds_of_result_stand_side_by_side(adata, results):
    assert [io.annotate(adata, result) for result in results] == ["scnoise", "scnoise_comparison"]
    np.testing.assert_array_equal(adata.var["scnoise_p_value"], results[0].genes["p_value"])
    np.testing.assert_array_equal(adata.var["scnoise_comparison_p_value"], results[1].genes["p_value"])


def test_a_key_holds_one_result_also_after_saving(adata, results, tmp_path):
    adata.var["mine_too"] = 1
    io.annotate(adata, results[0], key="mine")
    adata.write_h5ad(tmp_path / "a.h5ad")
    adata = anndata.read_h5ad(tmp_path / "a.h5ad")
    io.annotate(adata, results[1], key="mine")
    assert set(adata.var) == {"mine_too", *results[1].genes.add_prefix("mine_")}
