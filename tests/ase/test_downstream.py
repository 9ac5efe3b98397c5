"""Gene-level calls, allelic correlation and gene-set enrichment."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy import stats

from analysis import io, plots
from analysis.ase import allelic_correlation, enrichment, gene_calls
from analysis.errors import InputError
from analysis.io.text.gene_sets import read_gene_sets


def snps(genes, p_values):
    columns = {"gene": genes, "p_value": p_values, "mean_a": np.arange(len(genes)), "mean_b": 0}
    return pd.DataFrame(columns).assign(mean_allelic_ratio=0.7, monoallelic=False)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_a_genes_p_value_is_its_smallest_adjusted_one(p_values):
    genes = gene_calls(snps(["g"] * (len(p_values) + 1), [np.nan, *p_values]))
    assert genes.loc["g", "p_value"] == pytest.approx(stats.false_discovery_control(p_values).min())
    assert genes.loc["g", ["snps", "top_snp"]].tolist() == [len(p_values)] * 2


def test_many_snps_do_not_make_a_gene_significant():
    table = snps(np.repeat(np.arange(3000), 20), np.random.default_rng(0).random(60_000))
    assert (gene_calls(table)["p_value"] < 0.05).mean() == pytest.approx(0.05, abs=0.012)
    assert gene_calls(table, procedure="published")["called"].mean() == pytest.approx(0.02, abs=0.008)


def test_correlation_matches_a_permutation_test(lab):
    study = lab("umi", cells=40)
    level = study.levels(np.geomspace(8, 300, 12)[:, None], 12, 0.4)
    alleles = study.alleles(level, level)
    table = allelic_correlation(alleles)
    for i, row in enumerate(table.itertuples()):
        if row.status == "ok":
            x, y = (stats.rankdata(alleles.layers[name][:, i]) for name in ("allele_a", "allele_b"))
            shuffled = study.rng.permuted(np.tile(y, (20_000, 1)), axis=1) @ x
            assert row.correlation == pytest.approx(stats.spearmanr(x, y).statistic)
            mid_p = (np.mean(shuffled > x @ y) + np.mean(shuffled >= x @ y)) / 2
            assert row.p_value == pytest.approx(mid_p, rel=0.25, abs=0.002)
    assert (table["status"] == "ok").sum() >= 10


def test_correlation_ignores_capture_and_finds_extrinsic_noise(lab):
    study = lab("umi", cells=100)
    study.depth = study.depth**2.5
    mean = np.geomspace(10, 500, 1500)[:, None]
    a, b = study.levels(mean, 1500, 1.0), study.levels(mean, 1500, 1.0)
    b[-200:] = a[-200:]
    alleles = study.alleles(a, b)
    p_values = allelic_correlation(alleles)["p_value"]
    assert (p_values[:-200] < 0.05).mean() < 0.07
    assert (p_values[-200:] < 0.001).mean() > 0.95
    assert (allelic_correlation(alleles, within_sizes=False)["p_value"][:-200] < 0.05).mean() > 0.09


GENES = [f"Gene{i}" for i in range(1000)]


def test_enrichment_is_fishers_test():
    sets = {"rich": [name.upper() for name in GENES[80:130]] + ["Other"], "tiny": GENES[:2]}
    table = enrichment(GENES[:100], GENES, sets)
    assert table.loc["rich", ["members", "selected", "expected"]].tolist() == pytest.approx([50, 20, 5])
    fisher = stats.fisher_exact([[20, 80], [30, 870]], alternative="greater").pvalue
    assert table.loc["rich", "p_value"] == pytest.approx(fisher, rel=1e-6, abs=0)
    assert table.loc["tiny", "status"] == "too few members"


def test_enrichment_allows_for_expression():
    sets = {"abundant": GENES[800:], "real": GENES[600::2][:60]}
    called, level = GENES[600::2], pd.Series(range(1000), GENES)
    assert enrichment(called, GENES, sets).loc["abundant", "p_value"] < 1e-10
    matched = enrichment(called, GENES, sets, expression=level)["p_value"]
    assert matched["abundant"] > 0.5
    assert matched["real"] < 1e-10


def test_enrichment_refuses_names_that_cannot_match():
    with pytest.raises(InputError, match="same way"):
        enrichment(GENES[:5], GENES, {"ids": ["ENSG1"]})
    with pytest.raises(InputError, match="not in the background"):
        enrichment(["Other"], GENES, {"all": GENES})


def test_gmt_as_people_save_it(tmp_path):
    path = tmp_path / "sets.gmt"
    path.write_bytes('\ufeff"one"\tabout\tA\t B \tA\t\t\r\n\t\t\r\n# note\r\ntwo\t\tC\r\n'.encode())
    assert read_gene_sets(path) == {"one": ["A", "B"], "two": ["C"]}
    for text, message in [("one,about,A,B\n", "separated by tabs"), ("s\t\tA\ns\t\tB\n", "listed again")]:
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            read_gene_sets(path)


@pytest.mark.parametrize(
    ("panel", "has_data"),
    [
        ("allelic_p_values", True),
        ("ratio_by_expression", True),
        ("rho_by_expression", False),
        ("imbalance", False),
        ("noise_split", False),
    ],
)
def test_a_result_of_format_1_is_drawn_or_says_what_it_lacks(request, panel, has_data):
    stored = io.load(request.config.rootpath / "tests" / "io" / "data" / "format_1.zip")[4]
    ax = Figure().subplots()
    getattr(plots, panel)(ax, stored)
    assert ax.has_data() == has_data
    assert has_data or "run the test again" in " ".join(ax.texts[0].get_text().split())
