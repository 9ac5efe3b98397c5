import hashlib
import json
import re
import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from analysis import io, kinetics
from analysis.kinetics.models import MODELS
from analysis.kinetics.results import Fit

AT = ("--at", -5.8, -0.75)
HOSTILE = ["<script>alert(1)</script>", "=1+1", r"$\frac$", "</td>&amp;"]


def table(folder, name="genes.csv"):
    return pd.read_csv(folder / name, index_col=0)


def summary(folder):
    return json.loads((folder / "summary.json").read_text(), parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def one_type(example):
    adata = anndata.read_h5ad(example / "counts.h5ad")
    return adata[adata.obs["cell_type"] == "A"].copy()


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, scnoise, one_type):
    folder = tmp_path_factory.mktemp("fit")
    one_type.write_h5ad(folder / "counts.h5ad")
    assert scnoise("fit", folder / "counts.h5ad", "--grid", 4, 5, "--out", folder / "out") == 0
    return folder / "out"


def test_help_imports_no_library():
    code = "import sys, analysis.cli; analysis.cli.build_parser().format_help(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pandas", "numba", "anndata", "matplotlib"} & set(modules.split())


def test_the_folder_holds_what_the_library_returns(fitted, one_type):
    direct, stored = kinetics.fit(io.read_counts(one_type), grid=(4, 5), progress=False), io.load(fitted)
    assert isinstance(stored, Fit)
    pd.testing.assert_frame_equal(stored.genes, direct.genes, check_exact=True)
    pd.testing.assert_frame_equal(
        table(fitted), direct.genes, rtol=1e-10, check_dtype=False, check_index_type=False
    )
    values = {f"log10_{name}{end}" for name in ("b", "beta", "gamma") for end in ("", "_se")}
    assert {"length", "log_likelihood", "p_value", "status", *values} <= set(table(fitted))
    landscape = pd.read_csv(fitted / "landscape.csv")
    assert (list(landscape), len(landscape)) == (["log10_c_u", "log10_lambda_s", "kld"], 20)
    record, source = summary(fitted), fitted.parent / "counts.h5ad"
    assert (record["format_version"], record["log10_c_u"], record["log10_lambda_s"]) == (
        2,
        *direct.sampling.point,
    )
    assert record["inputs"] == {str(source): {"sha256": hashlib.sha256(source.read_bytes()).hexdigest()}}


def test_the_report_needs_no_other_file(fitted):
    page = (fitted / "report.html").read_text()
    links = re.findall(r'(?:src|href)="(.{5})', page)
    assert len(links) >= 5
    assert all(link.startswith(("data:", "#")) for link in links)
    assert "Gorin G, Pachter L" in page


def test_a_result_goes_into_an_anndata_and_on_to_disk(fitted, one_type, tmp_path):
    adata = one_type[:, ::-2].copy()
    io.annotate(adata, fit := io.load(fitted))
    adata.write_h5ad(tmp_path / "annotated.h5ad")
    back = anndata.read_h5ad(tmp_path / "annotated.h5ad")
    np.testing.assert_array_equal(back.var["scnoise_log10_b"], fit.genes["log10_b"][::-2])
    assert back.uns["scnoise"]["sampling"]["log10_c_u"] == fit.sampling.log10_c_u


def test_names_stay_text(scnoise, one_type, fitted, tmp_path):
    adata = one_type[:, io.load(fitted).retained.index[:4]].copy()
    adata.var["symbol"] = HOSTILE
    adata.obs["kind"] = np.resize(HOSTILE[:3:2], adata.n_obs)
    adata.write_h5ad(tmp_path / "<b>.h5ad")
    assert scnoise("fit", tmp_path / "<b>.h5ad", *AT, "--group-by", "kind", "--out", tmp_path / "fit") == 0
    assert scnoise("compare", tmp_path / "fit", "--out", tmp_path / "compare") == 0
    for folder in (tmp_path / "fit", tmp_path / "compare"):
        page = (folder / "report.html").read_text()
        assert not any(text in page for text in (HOSTILE[0], HOSTILE[3], "<b>.h5ad"))
        assert "'=1+1" in set(table(folder)["symbol"])


def test_an_unfiltered_matrix_gives_the_fit_of_its_filtered_twin(scnoise, one_type, fitted, tmp_path):
    rng, n = np.random.default_rng(0), 400_000 - one_type.n_obs
    order, layers = rng.permutation(400_000), {}
    rows = np.sort(order[: one_type.n_obs]), order[one_type.n_obs :]
    for name in ("unspliced", "spliced"):
        droplets = np.repeat(np.arange(n), rng.poisson(1.0, n))
        ambient = (np.ones(len(droplets)), (droplets, rng.integers(one_type.n_vars, size=len(droplets))))
        stacked = sparse.vstack(
            [one_type.layers[name], sparse.csr_matrix(ambient, (n, one_type.n_vars))], format="csr"
        )
        layers[name] = stacked[np.argsort(np.concatenate(rows))]
    obs = pd.DataFrame(index=np.arange(400_000).astype(str))
    anndata.AnnData(obs=obs, var=one_type.var, layers=layers).write_h5ad(tmp_path / "raw.h5ad")
    assert scnoise("fit", tmp_path / "raw.h5ad", "--grid", 4, 5, "--out", tmp_path / "out") == 0
    for name in ("genes.csv", "landscape.csv"):
        assert (tmp_path / "out" / name).read_text() == (fitted / name).read_text()
    assert (
        f"above {summary(tmp_path / 'out')['min_umis']:g} UMIs"
        in (tmp_path / "out" / "report.html").read_text()
    )


def test_several_inputs_and_a_sample_sheet_give_the_fit_of_their_union(scnoise, example, tmp_path):
    adata = anndata.read_h5ad(example / "counts.h5ad")
    names = sorted(set(adata.obs["sample"]))
    for name in names:
        adata[adata.obs["sample"] == name].copy().write_h5ad(tmp_path / f"{name}.h5ad")
    sheet = pd.DataFrame({"path": [f"{name}.h5ad" for name in names], "age": range(len(names))})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    runs = {
        "one": (example / "counts.h5ad", "--replicate", "sample"),
        "several": (*(tmp_path / path for path in sheet["path"]), "--replicate", "library"),
        "sheet": (tmp_path / "sheet.csv", "--replicate", "library"),
    }
    for name, words in runs.items():
        options = ("--group-by", "cell_type", "--max-genes", 4, *AT)
        assert scnoise("fit", *words, *options, "--out", tmp_path / name) == 0
        pd.testing.assert_frame_equal(table(tmp_path / name), table(tmp_path / "one"), atol=1e-4)
    assert len(summary(tmp_path / "sheet")["inputs"]) == 1 + len(names)
    assert io.load(tmp_path / "sheet").covariates["age"].nunique() == len(names)


def test_small_cells_are_fitted(scnoise, shared, tmp_path):
    counts = shared / "wild" / "failing" / "small_cells.h5ad"
    assert scnoise("fit", counts, "--max-genes", 3, *AT, "--out", tmp_path) == 0
    assert summary(tmp_path)["cells"] == 1000


def test_one_huge_count_costs_only_its_own_gene(scnoise, one_type, tmp_path):
    adata = one_type[:, :12].copy()
    (tmp_path / "genes.txt").write_text("\n".join(adata.var_names))
    for name in ("plain", "huge"):
        adata.write_h5ad(path := tmp_path / f"{name}.h5ad")
        assert scnoise("fit", path, *AT, "--genes", tmp_path / "genes.txt", "--out", tmp_path / name) == 0
        adata.layers["spliced"] = sparse.csr_matrix(adata.layers["spliced"]).toarray()
        adata.layers["spliced"][0, 0] = 100_000
    plain, huge = table(tmp_path / "plain"), table(tmp_path / "huge")
    assert summary(tmp_path / "huge")["cells"] == adata.n_obs
    assert huge["status"].iloc[0] != "ok"
    pd.testing.assert_series_equal(huge["log10_b"][1:], plain["log10_b"][1:])


@pytest.mark.parametrize("replicate", [(), ("--replicate", "Sample")])
def test_planted_changes_are_found_from_a_label_table(scnoise, example, tmp_path, replicate):
    labels = pd.read_csv(example / "labels.csv").sample(frac=1, random_state=0)
    labels.iloc[:, : 3 if replicate else 2].to_csv(tmp_path / "labels.csv", sep=";", index=False)
    grouping = ("--group-by", tmp_path / "labels.csv", *replicate)
    assert scnoise("fit", example / "counts.h5ad", *AT, *grouping, "--out", tmp_path / "fits") == 0
    assert set(table(tmp_path / "fits")["group"]) == {"A", "B"}
    assert scnoise("compare", tmp_path / "fits", "--out", tmp_path / "changes") == 0
    assert summary(tmp_path / "changes")["method"] == ("paired" if replicate else "likelihood ratio")
    genes = table(tmp_path / "changes").query("status == 'ok'")
    planted = table(example, "truth_fit.csv").query("cell_type == 'B'")["planted"][genes.index]
    assert (genes["change"] != "none")[planted != "none"].mean() > 0.6
    assert (genes["change"] != "none")[planted == "none"].mean() < 0.1
    for kind in ("size", "frequency"):
        assert genes[f"log2_fold_{kind}"][planted == kind].median() == pytest.approx(np.log2(3), abs=0.5)
    adata = anndata.read_h5ad(example / "counts.h5ad")
    io.annotate(adata, io.load(tmp_path / "fits"))
    io.annotate(adata, io.load(tmp_path / "changes"), key="change")
    adata.write_h5ad(tmp_path / "annotated.h5ad")
    assert len(adata.varm) == (6 if replicate else 2)


@pytest.mark.parametrize(
    ("options", "check"),
    [
        (["--noise", "none"], lambda fit: fit.settings.noise == "none"),
        (["--noise", "bernoulli", "--at", -1, -1], lambda fit: fit.sampling.point == (-1, -1)),
        (["--model", "constitutive", *AT], lambda fit: len(fit.parameters) == 2),
        (["--grid", 2, 2, "--procedure", "published"], lambda fit: fit.sampling.status == "grid"),
        (["--grid", 2, 2, "--limits", -7, -5, -1, 0], lambda fit: fit.scan.points[0].tolist() == [-7, -1]),
    ],
)
def test_options_reach_the_fit(scnoise, fitted, tmp_path, options, check):
    assert scnoise("fit", fitted.parent / "counts.h5ad", "--max-genes", 5, *options, "--out", tmp_path) == 0
    assert check(fit := io.load(tmp_path))
    assert len(fit.histograms.genes) == 5


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fit absent.h5ad", "absent.h5ad: no such file"),
        ("fit umi_counts.csv", "Unspliced and spliced counts"),
        ("fit counts.h5ad --lengths umi_spikes.csv", "umi_spikes.csv: "),
        ("fit counts.h5ad --group-by tissue", "their columns are 'cell_type', 'sample'"),
        ("fit counts.h5ad --group-by labels.csv", "use --labels FILE --group-by COLUMN"),
        ("fit counts.h5ad --replicate sample", "needs --group-by"),
        ("fit counts.h5ad --min-umis 1000000", "no barcode has more than"),
        ("fit counts.h5ad --covariate poly_a", "no poly(A) counts"),
        ("fit counts.h5ad --grid 100000 100000", "grid"),
        ("compare .", "holds no finished scnoise result"),
        ("decompose allele_a.csv --spikes umi_spikes.csv --kind umi", "none of the spike-ins"),
        ("decompose umi_counts.csv --spikes umi_spikes.csv --kind umi --mix 1", "--mix does not apply"),
        ("simulate --genes 1000000 --cells 1000000", "at most"),
    ],
)
def test_bad_input_gives_one_message_and_leaves_nothing(
    scnoise, example, tmp_path, monkeypatch, capsys, words, cause
):
    monkeypatch.chdir(example)
    assert scnoise(*words.split(), "--quiet", "--out", tmp_path / "out") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()


def test_every_model_is_weighed(scnoise, fitted, tmp_path):
    options = ("--model", "all", "--max-genes", 3, *AT)
    assert scnoise("fit", fitted.parent / "counts.h5ad", *options, "--out", tmp_path) == 0
    weights = table(tmp_path, "models.csv").filter(like="weight_").dropna()
    assert weights.shape == (3, len(MODELS))
    np.testing.assert_allclose(weights.sum(axis=1), 1)
    np.testing.assert_allclose(
        io.load(tmp_path / "models").genes.loc[weights.index, weights.columns], weights
    )
