import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure

from analysis import plots
from analysis.commands.fit_lookup import count_charts
from analysis.kinetics import fit, fitted_distribution
from analysis.kinetics.simulate import draw_genes, simulate_dataset
from analysis.plots.kinetics_comparison import agreement

AWKWARD = r"$\not{a formula$"


@pytest.fixture(scope="module")
def fitted():
    genes = draw_genes(30).rename(index={"gene00000": AWKWARD})
    return fit(simulate_dataset(genes, 1500), genes=genes.index, grid=(5, 6), progress=False)


@pytest.fixture
def ax():
    return Figure().subplots()


def test_the_landscape_marks_the_estimate_inside_its_region(ax, fitted):
    plots.landscape(ax, fitted)
    cross, outline = ax.lines
    assert tuple(cross.get_xydata()[0]) == fitted.sampling.point
    assert outline.get_path().contains_point(fitted.sampling.point)
    assert ax.collections[0].get_array().shape == (6, 5)


def coloured_share(fitted, gene):
    """The share of a gene's cells that lie in bins a quarter or more off the model."""
    ax = Figure().subplots()
    plots.gene_fit(ax, fitted, gene, colorbar=True)
    ax.figure.draw_without_rendering()
    columns, rows = ax.collections[0].get_offsets().T.astype(int)
    is_off = np.abs(ax.images[0].get_array()[rows, columns]) > np.log2(1.25)
    return np.average(is_off, weights=ax.collections[0].get_sizes())


def test_a_good_fit_is_pale_and_a_wrong_one_is_not(fitted):
    wrong = replace(fitted, genes=fitted.genes.assign(log10_beta=fitted.genes["log10_beta"] + 0.5))
    genes = [AWKWARD, *fitted.retained.nlargest(3, "mean_unspliced").index]
    assert all(coloured_share(fitted, gene) < 0.02 for gene in genes)
    assert all(coloured_share(wrong, gene) > 0.2 for gene in genes[1:])


def test_the_counts_of_the_look_up_are_each_genes_own(fitted):
    for axis, chart in enumerate(count_charts({"": fitted})):
        for gene, observed, expected, width in zip(
            chart.genes, chart.observed, chart.expected, chart.width, strict=True
        ):
            last, states = np.isfinite(observed).sum() - 1, fitted.histograms.observed(gene)
            cells = np.bincount(np.minimum(states[:, axis] // width, last), states[:, 2], last + 1)
            np.testing.assert_array_equal(observed[: last + 1], cells)
            assert observed[last] <= 0.005 * 1500
            chances = fitted_distribution(fitted, gene, 2 * states[:, :2].max(axis=0) + 30).sum(axis=1 - axis)
            model = np.bincount(np.minimum(np.arange(len(chances)) // width, last), 1500 * chances)
            np.testing.assert_allclose(expected[: last + 1], model, atol=0.3)


def test_every_public_panel_is_documented_and_none_is_imported_early():
    assert all(getattr(plots, name).__doc__ for name in plots.__all__)
    code = "import sys, analysis.plots, analysis.commands.report; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_fit_agrees_with_itself(ax, fitted):
    agreement(ax, fitted, fitted, "log10_b", (AWKWARD, "again"))
    ax.figure.draw_without_rendering()
    assert ax.texts[0].get_text() == "ρ = 1.00"


def test_the_knee_counts_barcodes_strictly_above_the_threshold(ax):
    plots.knee(ax, [0, 5, 10, 200, 300], 10)
    assert ax.texts[0].get_text().startswith("2 cells")
