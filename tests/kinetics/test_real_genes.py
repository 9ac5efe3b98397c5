"""Accuracy on real counts. benchmarks/kinetics_accuracy.py repeats these on every gene."""

import numpy as np
import pytest

from analysis import io, kinetics
from analysis.kinetics.models import MODELS
from tests.kinetics.references import careful_maximum, exact_log_likelihood

OPTIMA = {  # of an independent implementation, on the 20 x 21 grid
    "heart_1k_v3": (-5.47, -0.375),
    "neuron_1k_v3": (-5.79, -0.75),
    "allen_B01_gaba": (-5.95, -0.75),
    "allen_C01_gaba": (-5.95, -0.75),
}


@pytest.fixture(scope="module", params=OPTIMA)
def real(request, shared):
    adata = io.read_counts(shared / "mirror" / f"{request.param}.sd")
    return request.param, adata, kinetics.fit(adata, procedure="published", progress=False)


def test_optimum(real):
    name, _, result = real
    assert result.sampling.point == pytest.approx(OPTIMA[name], abs=0.01)


def test_likelihoods_are_exact_and_at_their_top(real):
    _, _, result = real
    genes = result.genes.loc[result.histograms.genes]
    for i, (gene, row) in enumerate(genes.iterrows()):
        states, theta = result.histograms.observed(gene), row[result.parameters].to_numpy(float)
        capture = np.add(result.sampling.point, (np.log10(row["length"]), 0))
        assert row["log_likelihood"] == pytest.approx(exact_log_likelihood(theta, capture, states), abs=0.01)
        if i % 40 == 0:

            def score(theta, capture=capture, states=states):
                table = kinetics.distribution(theta, states[:, :2].max(axis=0) + 1, capture=capture)
                return states[:, 2] @ np.log(np.maximum(table[states[:, 0], states[:, 1]], 1e-300))

            best = careful_maximum(score, [theta, (1, 0, 0)], MODELS["bursty"].bounds)
            assert best < row["log_likelihood"] + 0.05


def test_no_worse_than_the_authors(real, shared):
    name, adata, _ = real
    theirs = io.read_monod_fit(shared / "mirror" / f"{name}.res")
    limits = tuple(zip(theirs.points.min(axis=0), theirs.points.max(axis=0), strict=True))
    ours = kinetics.fit(
        adata, genes=adata.var_names, procedure="published", grid=(6, 7), limits=limits, progress=False
    )
    assert ours.scan.points == pytest.approx(theirs.points)
    gains = [
        kinetics.log_likelihood(ours, a, at=point) - kinetics.log_likelihood(ours, b, at=point)
        for point, a, b in zip(theirs.points, ours.scan.estimates, theirs.estimates, strict=True)
    ]
    assert (np.array(gains) < -1).mean() <= 0.001


def test_random_halves_do_not_differ(real):
    _, adata, result = real
    p_values = []
    for seed in range(3):  # one split has too few genes to tell 5% from 8%
        half = np.random.default_rng(seed).random(adata.n_obs) < 0.5
        fits = [
            kinetics.fit(adata[cells], at=result.sampling.point, progress=False) for cells in (half, ~half)
        ]
        p_values += kinetics.likelihood_ratio(*fits)["p_value"].dropna().tolist()
    assert len(p_values) > 300
    assert np.less(p_values, 0.05).mean() <= 0.08
