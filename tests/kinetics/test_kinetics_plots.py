import numpy as np
import pytest
from matplotlib.figure import Figure

from analysis.kinetics import fit, fitted_distribution
from analysis.kinetics.simulate import draw_genes, simulate_dataset
from analysis.plots import kinetics as plots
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


def test_a_gene_is_drawn_with_unspliced_across_and_its_name_as_text(ax, fitted):
    plots.gene_fit(ax, fitted, AWKWARD)
    ax.figure.draw_without_rendering()
    image = 10 ** ax.images[0].get_array().T
    np.testing.assert_allclose(image, fitted_distribution(fitted, AWKWARD, image.shape), atol=1e-9)
    means = fitted.genes.loc[AWKWARD, ["mean_unspliced", "mean_spliced"]].astype(float)
    np.testing.assert_allclose(ax.collections[0].get_offsets().mean(axis=0), means, atol=0.02)


def test_a_fit_agrees_with_itself(ax, fitted):
    agreement(ax, fitted, fitted, "log10_b", (AWKWARD, "again"))
    ax.figure.draw_without_rendering()
    assert ax.texts[0].get_text() == "ρ = 1.00"


def test_the_knee_counts_barcodes_strictly_above_the_threshold(ax):
    plots.knee(ax, [0, 5, 10, 200, 300], 10)
    assert ax.texts[0].get_text().startswith("2 cells")
