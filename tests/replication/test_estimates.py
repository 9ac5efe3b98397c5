import numpy as np
import pytest
from scipy import stats

from analysis.replication import estimates


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_a_share_has_the_exact_binomial_interval(hits):
    expected = stats.binomtest(hits, 20).proportion_ci()
    found = estimates.share(np.arange(20) < hits, scale=100)
    assert found[:3] == pytest.approx((5 * hits, 100 * expected.low, 100 * expected.high))


def test_a_correlation_agrees_with_scipy_and_skips_incomplete_pairs():
    x, noise = np.random.default_rng(0).normal(size=(2, 40))
    expected = stats.pearsonr(x, x + noise)
    found = estimates.correlation([*x, np.nan], [*(x + noise), 1])
    assert found[:3] == pytest.approx((expected.statistic, *expected.confidence_interval()), abs=1e-6)


def test_intervals_cover_the_truth_about_95_times_in_100():
    covered = []
    for x, noise in np.random.default_rng(0).normal(size=(200, 2, 80)):
        first, second = estimates.bootstrap(np.mean, x), estimates.normal(noise.mean(), 80**-0.5)
        ranks = estimates.correlation(x, x + noise, "spearman")
        truths = [
            (first, 0),
            (estimates.difference(first, second), 0),
            (ranks, 6 / np.pi * np.arcsin(8**-0.5)),
        ]
        covered.append([one.low <= truth <= one.high for one, truth in truths])
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.04)
