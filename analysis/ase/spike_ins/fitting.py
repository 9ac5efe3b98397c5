"""`AlleleNoise` from spike-ins: two spike-ins of similar abundance stand in for the two alleles of a gene."""

from dataclasses import replace

import numpy as np
from scipy import interpolate, optimize

from analysis.ase.distributions.beta_binomial import log_kernel
from analysis.ase.spike_ins.conditional import ConditionalNull
from analysis.ase.spike_ins.model import AlleleNoise, mean_fraction
from analysis.compiled import kernel
from analysis.errors import InputError
from analysis.noise import Kind

MIN_SPIKES = 5
#: A spike-in takes part when it is seen in this many cells, and is paired with this many next in abundance.
MIN_DETECTED = 3
NEIGHBOURS = 3
#: The likelihood uses at most this many cells, evenly spaced in depth.
LIKELIHOOD_CELLS = 300
#: A length exponent is fitted to at least this many spike-ins; with fewer it is 1, as in the paper.
MIN_SPIKES_FOR_LENGTH = 20
#: Normal priors on the logs of the five unknowns of `_fit_pairs`. They decide only with few spike-ins.
PRIOR_MEAN, PRIOR_SD = np.log([1, 1, 0.2, 0.2, 1]), np.array([1, 1, 0.6, 0.6, 0.5])
#: Each pair is scored at these logs of a factor on its dispersion, and interpolated onto the finer grid.
LOG_FACTORS = np.array([-5, -2.5, -1.2, -0.4, 0.4, 1.2, 2.5, 5])
FINE_LOG_FACTORS = np.linspace(-5, 5, 251)


def fit_allele_noise(
    counts: np.ndarray, depth: np.ndarray, *, kind: Kind, lengths: np.ndarray | None = None
) -> AlleleNoise:
    """Learn how the counts of two equally expressed alleles scatter for technical reasons alone.

    A conditional likelihood over cells gives the dependence on depth and length. The test's own statistic,
    pair by pair, then sets the level of the dispersion and its spread between features. Input amounts are
    not used, so an error in them does no harm.

    Parameters
    ----------
    counts
        Spike-ins x cells, raw.
    depth
        Each cell's spike-in size factor, all positive.
    kind
        ``"reads"`` or ``"umi"``. A molecule's UMI count depends on neither depth nor length.
    lengths
        Of the spike-ins, in bases.
    """
    seen = np.flatnonzero(np.count_nonzero(counts, axis=1) >= MIN_DETECTED)
    seen = seen[np.argsort((counts[seen] / depth).mean(axis=1), kind="stable")]
    if len(seen) < MIN_SPIKES or np.count_nonzero(counts[seen] > 1) < 2 * MIN_SPIKES:
        raise InputError(
            f"the spike-ins cannot support a fit: it needs {MIN_SPIKES} that are seen in {MIN_DETECTED} or "
            f"more cells ({len(seen)} are), and {2 * MIN_SPIKES} counts above 1 among them"
        )
    first = np.concatenate([seen[:-gap] for gap in range(1, NEIGHBOURS + 1)])
    second = np.concatenate([seen[gap:] for gap in range(1, NEIGHBOURS + 1)])
    a, b = counts[first].astype(float), counts[second].astype(float)

    start, pair_lengths = AlleleNoise(1.0), np.full(len(a), np.nan)
    if lengths is not None and kind == "reads":
        pair_lengths = np.sqrt(lengths[first] * lengths[second])
        start = replace(start, lengths=tuple(np.percentile(lengths[seen], [0, 50, 100]).tolist()))
    cells = np.argsort(depth, kind="stable")[:: -(-len(depth) // LIKELIHOOD_CELLS)]
    near = slice(2 * len(seen) - 3)  # first and second neighbours
    has_lengths = float(start.lengths is not None)
    exponents = [
        (0.0, float(kind == "reads")),
        (has_lengths * (len(seen) < MIN_SPIKES_FOR_LENGTH), has_lengths),
    ]
    noise = _fit_cells(start, a[near, cells], b[near, cells], depth[cells], pair_lengths[near], exponents)
    noise = _fit_pairs(noise, ConditionalNull.of(noise, a, b, depth, pair_lengths), len(seen))

    # A floor far below the dispersion of the most abundant pair would not have shown, so allow for one.
    top = ConditionalNull.of(noise, a, b, depth, pair_lengths).dispersion[len(seen) - 2]
    return replace(noise, floor=max(noise.floor, float(np.median(top)) / 4, 1e-3))


def _fit_cells(
    start: AlleleNoise,
    a: np.ndarray,
    b: np.ndarray,
    depth: np.ndarray,
    lengths: np.ndarray,
    exponents: list[tuple[float, float]],
) -> AlleleNoise:
    """Maximum likelihood of the pairs' counts given their totals, as if all had the same dispersion.

    `exponents` bounds those of depth and of length.
    """
    a, totals = np.ascontiguousarray(a), np.ascontiguousarray(a + b)

    def model(x: np.ndarray) -> AlleleNoise:
        counts_per_molecule, floor = np.exp(x[:2]).tolist()
        depth_exponent, length_exponent = x[2:].tolist()
        fitted = AlleleNoise(counts_per_molecule, depth_exponent, floor, length_exponent=length_exponent)
        return replace(fitted, lengths=start.lengths)

    def loss(x: np.ndarray) -> float:
        return -_log_likelihood(a, totals, model(x).dispersion(totals, depth, lengths)[0]) / len(a)

    bounds = [(-4, 14), (np.log(1e-3), 0), *exponents]
    guesses = [np.array([level, -4.5, *np.mean(exponents, axis=1)]) for level in range(-2, 11, 2)]
    found = optimize.minimize(
        loss, min(guesses, key=loss), method="SLSQP", bounds=bounds, options={"ftol": 1e-3, "eps": 1e-4}
    )
    return model(found.x)


@kernel
def _log_likelihood(a: np.ndarray, n: np.ndarray, d: np.ndarray) -> float:
    total = 0.0
    for i in range(len(n)):
        p = mean_fraction(a[i], n[i], d[i])
        for j in range(n.shape[1]):
            if n[i, j] > 1 and 0 < p < 1:
                total += log_kernel(a[i, j], n[i, j], p, d[i, j])
            elif n[i, j] == 1:
                total += np.log(p if a[i, j] else 1 - p)
    return total


def _fit_pairs(noise: AlleleNoise, pairs: ConditionalNull, n_spikes: int) -> AlleleNoise:
    """Level and spread of both parts of the dispersion, from the pairs' statistics."""
    z = pairs.scores(np.tile(LOG_FACTORS, (len(pairs.a), 1)), exact=False)
    telling = np.ptp(z, axis=1) > 0
    share, scarcity = pairs.floor_share[telling, None], pairs.scarcity[telling, None]
    # The likelihood of a factor is taken as the normal density of the statistic's score under it.
    squares = interpolate.pchip_interpolate(LOG_FACTORS, z[telling], FINE_LOG_FACTORS, axis=1) ** 2
    likelihood = np.exp((squares.min(axis=1, keepdims=True) - squares) / 2)
    independent = (n_spikes - 1) / len(pairs.a)  # the pairs share spike-ins

    def loss(x: np.ndarray) -> float:
        yield_factor, floor_factor, molecule_spread, floor_spread, scarcity_factor = np.exp(x)
        centre = np.log((1 - share) * yield_factor * scarcity_factor**scarcity + share * floor_factor)
        spread = (1 - share) * molecule_spread + share * floor_spread
        density = np.exp(-np.minimum(((FINE_LOG_FACTORS - centre) / spread) ** 2, 400) / 2) / spread
        prior = np.sum(((x - PRIOR_MEAN) / PRIOR_SD) ** 2)
        return float(prior / 2 - independent * np.log((density * likelihood).sum(axis=1)).sum())

    guess = np.array([0, 0, np.log(0.4), np.log(0.4), 0])
    bounds = [(-4, 4)] * 2 + [(np.log(0.04), np.log(2))] * 2 + [(0, 3)]
    x = optimize.minimize(loss, guess, method="SLSQP", bounds=bounds, options={"ftol": 1e-5}).x
    curvature = np.array([loss(x + step) + loss(x - step) - 2 * loss(x) for step in np.eye(4, 5) / 10]) * 100
    factor_variance, spread_variance = np.split(1 / np.maximum(curvature, PRIOR_SD[:4] ** -2), 2)
    yield_factor, floor_factor, *spreads, scarcity_factor = np.exp(x).tolist()
    posterior_squares = np.square(spreads) * np.exp(2 * spread_variance) + factor_variance
    molecule_spread, floor_spread = np.sqrt(posterior_squares).tolist()
    return replace(
        noise,
        counts_per_molecule=noise.counts_per_molecule * yield_factor,
        floor=noise.floor * floor_factor,
        molecule_spread=molecule_spread,
        floor_spread=floor_spread,
        scarcity_factor=scarcity_factor,
    )
