import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.errors import InputError
from analysis.kinetics import distribution, fit, simulate_dataset
from analysis.kinetics.core.climbing import FINAL, Climbs
from analysis.kinetics.core.histograms import Histograms
from analysis.kinetics.core.likelihood import make_problem
from analysis.kinetics.core.mixture import log_chances, marginals, probabilities
from analysis.kinetics.core.solution import solve, vectors
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.models import MODELS, NOISES
from tests.kinetics import references

CAPTURE = (-1.0, -0.75)
BOUNDS = MODELS["bursty"].bounds
inside_bounds = st.tuples(*(st.floats(low, high) for low, high in BOUNDS))


@pytest.mark.parametrize(
    ("theta", "noise", "expected"),
    [
        ((0, 0, 0.5), "none", (0.422019871, 0.183019725, 0.066727200, 0.032901952)),
        ((1, 0, 0.5), "poisson", (0.391140123, 0.144480718, 0.086366546, 0.034341731)),
        ((1, 0, 0), "poisson", (0.211277552, 0.058337938, 0.134044262, 0.027252266)),
        ((2, 1, 2.5), "poisson", (0.786460869, 0.064429550, 0.003450278, 0.002815335)),
    ],
)
def test_reference_probabilities(theta, noise, expected):
    table = distribution(theta, (3, 2), noise=noise, capture=CAPTURE)
    assert table[[0, 1, 0, 2], [0, 0, 1, 1]] == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "theta", [(0.2, 0, 0.4), (0.2, 0.1, 0.1), (-1, -1.8, -1.8), (-1, 2.5, -1.8), (0, 2.5, 3.5)]
)
def test_master_equation(theta):
    molecules = references.master_equation(theta, 60)
    for noise in ("none", "bernoulli", "poisson"):
        expected = references.sequenced(molecules, noise, CAPTURE, (9, 9))
        assert distribution(theta, (9, 9), noise=noise, capture=CAPTURE) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("theta", list(itertools.product(*BOUNDS)))
@pytest.mark.parametrize("capture", [(-4, -2.5), (0.5, 0)])
def test_corners_of_the_bounds(theta, capture):
    expected = references.panjer(theta, capture, (25, 25))
    assert distribution(theta, (25, 25), capture=capture) == pytest.approx(expected, rel=1e-4, abs=1e-290)


def test_far_tail_keeps_its_relative_accuracy():
    table = distribution((0.5, 0, 0.5), (150, 60), capture=CAPTURE)
    assert table[-1, -1] < 1e-80
    assert table == pytest.approx(references.panjer((0.5, 0, 0.5), CAPTURE, (150, 60)), rel=1e-7, abs=0)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("theta", [(1, 0, 0.5), (0.5, -0.3, -0.3), (2, 1.5, 0.2), (0.3, -0.5, 1.5)])
def test_every_model_against_its_generating_function(model, theta):
    theta = np.array(theta)[MODELS[model].free]
    expected = references.fourier(model, theta, CAPTURE, (8, 8))
    assert distribution(theta, (8, 8), model=model, capture=CAPTURE) == pytest.approx(expected, abs=1e-8)


@given(inside_bounds, st.floats(-4, 1), st.floats(-2.5, 0))
def test_any_parameters_give_a_distribution_whatever_the_shape(theta, log_u, log_s):
    table = distribution(theta, (14, 11), capture=(log_u, log_s))
    assert (table >= 0).all()
    assert table.sum() <= 1 + 1e-9
    assert table[:5, :6] == pytest.approx(distribution(theta, (5, 6), capture=(log_u, log_s)), rel=1e-5)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("noise", ["poisson", "bernoulli"])
def test_derivatives_against_finite_differences(model, noise):
    adata = simulate_dataset(3, 200, size_cv=0.3, rng=1)
    histograms = fit(adata, genes=adata.var_names, size_factors="true_size", at=(-5.8, -0.75)).histograms
    problem = make_problem(MODELS[model], NOISES[noise], histograms.sizes)
    held = problem._replace(upper=problem.lower)
    xs = vectors(np.array([[0.9, 0.1, 0.6], [0.4, -0.2, -0.2], [1.3, 0.8, 0.1]]), np.tile(CAPTURE, (3, 1)))
    here, step = solve(histograms, held, xs, Workers(1), curved=5), 1e-4
    for i, move in enumerate(step * np.eye(8)[:5]):
        up, down = (solve(histograms, held, xs + sign * move, Workers(1)) for sign in (1, -1))
        slope = (up.log_likelihood - down.log_likelihood) / (2 * step)
        assert here.gradient[:, i] == pytest.approx(slope, rel=1e-5, abs=1e-3)
        curvature = (down.gradient - up.gradient)[:, :5] / (2 * step)
        assert here.information[:, i, :5] == pytest.approx(curvature, rel=1e-3, abs=0.02)


@pytest.mark.parametrize(
    ("theta", "shape", "options", "message"),
    [
        ((1, 0), (3, 3), {}, "log10_b"),
        ((100, 1, 3), (3, 3), {}, "log10 values"),
        ((1, 0, 0), (10**6, 3), {}, "at most"),
        ((1, 0, 0), (3, 3), {"model": "telegraph"}, "unknown model"),
    ],
)
def test_bad_arguments(theta, shape, options, message):
    with pytest.raises(InputError, match=message):
        distribution(theta, shape, **options)


def stratified(n_genes=4):
    """Histograms over strata with unlike pairs of sizes, their problem, and parameters near the truth."""
    adata = simulate_dataset(n_genes, 400, size_cv=0.4, share_sd=0.3, rng=2)
    factors = np.column_stack([adata.obs["true_size"] * adata.obs["true_share"], adata.obs["true_size"]])
    histograms = fit(
        adata, genes=adata.var_names, size_factors=factors, at=(-5.8, -0.75), progress=False
    ).histograms
    capture = np.column_stack([np.log10(adata.var["length"]) - 5.8, np.full(n_genes, -0.75)])
    xs = vectors(adata.var[MODELS["bursty"].parameters].to_numpy(), capture)
    return histograms, make_problem(MODELS["bursty"], NOISES["length"], histograms.sizes), xs


def test_each_cell_is_scored_at_its_own_stratums_pair_of_capture_rates():
    histograms, problem, xs = stratified()
    assert len(histograms.sizes) > 1
    ours = log_chances(histograms, problem, xs)
    for x, spans in zip(xs, histograms.spans, strict=True):
        for sizes, (start, end) in zip(histograms.sizes, spans, strict=True):
            u, s, _ = histograms.states[start:end].T
            exact = references.panjer(x[:3], x[3:5] + np.log10(sizes), (u.max() + 1, s.max() + 1))
            assert ours[start:end] == pytest.approx(np.log(exact[u, s]), abs=1e-5)


def test_marginals_are_the_sums_of_the_joint_law():
    histograms, problem, xs = stratified(1)
    joint = probabilities(problem, xs[0], histograms.cells, (200, 200))
    for species in (0, 1):
        [ours] = marginals(problem, xs, histograms.cells, species, np.array([6]))
        assert ours == pytest.approx(joint.sum(axis=1 - species)[:6], rel=1e-3)


@pytest.mark.parametrize("width", [1, 4, 8])
def test_single_precision_and_every_use_of_the_lanes_reach_the_same_top(width):
    histograms, problem, xs = stratified()
    genes = np.arange(len(xs))
    exact = Climbs(histograms, problem, 1).exactly(genes, xs, FINAL)
    quick = Climbs(histograms, problem, width).quickly(genes, xs)
    assert quick["log_likelihood"] + quick["promised"] == pytest.approx(exact["log_likelihood"], abs=0.02)


@pytest.mark.parametrize(("outlier", "capture"), [((400, 1), (-1.0, -1.0)), ((220, 3), (1.4, -1.0))])
def test_cells_beyond_the_range_of_single_precision_are_scored_exactly(outlier, capture):
    states, theta = np.array([[0, 0, 500], [1, 2, 100], [*outlier, 1]]), np.array([0.3, 0.5, 0.0])
    histograms = Histograms(np.array(["a"]), np.ones((1, 2)), np.array([601]), np.array([0, 3]), states)
    problem = make_problem(MODELS["bursty"], NOISES["poisson"], histograms.sizes)
    held = Climbs(histograms, problem._replace(upper=problem.lower), 1)
    [top] = held.quickly(np.zeros(1, int), vectors(theta, np.array([capture])))
    assert top["log_likelihood"] == pytest.approx(
        references.exact_log_likelihood(theta, capture, states), abs=0.05
    )
