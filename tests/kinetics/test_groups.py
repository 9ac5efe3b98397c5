"""Groups of cells fitted at one sampling point."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from analysis import io, kinetics
from analysis.errors import InputError
from analysis.kinetics.simulate import draw_genes, simulate_dataset
from tests.kinetics.cells import counts, dense

TRUTH = (-5.8, -0.75)
GENES = draw_genes(60, rng=1)


def together(*parts):
    return anndata.concat(
        dict(zip("abc", parts, strict=False)), label="type", index_unique="-", merge="first"
    )


def grouped(adata, **options):
    return kinetics.fit_groups(adata, **{"group_by": "type", "progress": False, "landscape": False} | options)


def test_the_point_comes_from_the_groups_and_not_from_their_mixture():
    other = GENES.copy()
    other[["log10_beta", "log10_gamma"]] += np.resize([0.3, -0.3, -0.3, 0.3], (60, 2))
    adata = together(simulate_dataset(GENES, 800, rng=1), simulate_dataset(other, 800, rng=2))
    result = grouped(adata, size_factors=None, landscape=True, grid=(7, 6))
    assert result.sampling.status == "estimated"
    assert result.sampling.point == pytest.approx(TRUTH, abs=0.08)
    mixture = kinetics.fit(adata, size_factors=None, landscape=False, progress=False)
    assert np.abs(np.subtract(mixture.sampling.point, TRUTH)).max() > 0.2
    best = result.pooled.landscape.loc[result.pooled.landscape["kld"].idxmin()]
    assert best[["log10_c_u", "log10_lambda_s"]].tolist() == pytest.approx(TRUTH, abs=0.35)
    table = result.genes.query("status == 'ok'")
    assert (table["log10_b_se"] > table["log10_b_se_fixed"]).all()


def test_groups_that_disagree_make_the_point_uncertain():
    parts = []
    for shift in (-0.3, 0.3):  # the same means, from more capture of smaller bursts
        genes = GENES.assign(log10_b=GENES["log10_b"] - shift)
        parts.append(simulate_dataset(genes, 1500, at=tuple(np.add(TRUTH, shift)), rng=1 + (shift > 0)))
    sampling = grouped(together(*parts)).sampling
    assert sampling.status == "unidentified"
    assert np.sqrt(sampling.covariance.diagonal()) == pytest.approx([0.42, 0.42], abs=0.15)


def test_one_cell_past_the_limit_costs_only_its_own_group():
    u, s = dense(simulate_dataset(GENES[:5], 400, rng=1))
    s[0, 0], s[1, 1] = 6000, 450
    adata = counts(u, s)
    adata.obs["type"] = np.repeat(["a", "b"], 200)
    status = grouped(adata).genes.pivot(columns="group", values="status")
    assert status.loc["g0", "a"] == "count_limit"
    assert status.loc[["g0", "g1"], "b"].isin(["ok", "untested"]).all()


def test_a_group_stores_only_the_selected_genes(tmp_path):
    silent = sparse.csr_matrix((600, 20_000), dtype=int)
    layers = (sparse.hstack([layer, silent]) for layer in simulate_dataset(GENES[:4], 600).layers.values())
    adata = counts(*layers)
    sizes = []
    for n_groups in (2, 12):
        adata.obs["type"] = np.arange(600) % n_groups
        result = grouped(adata, at=TRUTH)
        sizes.append(io.save(result, tmp_path).stat().st_size)
        table = io.load(tmp_path).genes
        assert list(result.fits) == [str(number) for number in range(n_groups)]
        assert set(table.index) == set(adata.var_names)
        assert table["status"].notna().all()
        assert len(table) == (2 * 20_004 if n_groups == 2 else 12 * 4 + 20_000)
    assert sizes[1] < 1.3 * sizes[0]


def test_a_numeric_column_is_cut_into_bins_and_covariates_are_kept():
    adata = simulate_dataset(GENES[:3], 600)
    time = np.linspace(0, 1, 600)
    sex = pd.Categorical(np.resize(["m", "f"], 600), ["m", "f"], ordered=True)
    adata.obs = adata.obs.assign(time=time, mouse=np.resize(["x", "y"], 600), sex=sex, note=adata.obs_names)
    result = grouped(adata, group_by="time", replicate="mouse", bins=3, at=TRUTH)
    assert result.cells["cells"].tolist() == [100] * 6
    known = result.covariates
    assert known["time"].xs("x", level="replicate").to_dict() == pytest.approx(
        {"bin1": 1 / 6, "bin2": 1 / 2, "bin3": 5 / 6}, abs=0.01
    )
    assert (known["sex"].tolist(), known["sex"].dtype) == (["m", "f"] * 3, sex.dtype)
    assert "note" not in known
    assert len(grouped(adata, group_by="time", at=TRUTH).fits) == 5
    assert list(grouped(adata, group_by="sex", at=TRUTH).fits) == ["m", "f"]
    with pytest.raises(InputError, match="column of numbers"):
        grouped(adata, group_by="mouse", bins=3)
