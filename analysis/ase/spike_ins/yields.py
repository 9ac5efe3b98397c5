"""Do the features yield more counts for a molecule than the spike-ins do?

They do if a row adds up SNPs, or if the spike-ins were sequenced less deeply, and the spike-ins' null is then
too narrow. A feature that is seen in few cells has about one molecule in each, so its counts show its yield.
Only the cells' totals are used, on which the test is conditional: no allelic pattern can widen the null.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from analysis.ase.counts import Tally
from analysis.ase.spike_ins.model import AlleleNoise

#: A scarce feature is seen in at most this share of the cells.
SCARCE = 0.5
#: It takes this many, and this share of all features: the few in a filtered table may be cell types' markers.
MIN_SCARCE, MIN_SHARE = 20, 0.1
#: Bursts raise a scarce feature's counts a little. A ratio to the spike-ins below this is put down to them.
TOLERATED = 1.5


def with_yield_of_features(
    noise: AlleleNoise, tally: Tally, depth: np.ndarray, lengths: np.ndarray | None
) -> AlleleNoise:
    """`noise` with the scarce features' yield and its spread, if theirs is clearly above the spike-ins'."""
    seen = tally.sum(1)
    scarce = (seen > 0) & (seen <= SCARCE * tally.observed)
    if scarce.sum() < max(MIN_SCARCE, MIN_SHARE * np.count_nonzero(seen)):
        return noise
    seen, cells = seen[scarce], tally.observed[scarce]
    molecules = -cells * np.log1p(-seen / cells)  # Poisson, from the share of cells without any
    observed = tally.sum(tally.n)[scarce] / molecules
    each = noise.yields(np.median(depth, keepdims=True), None if lengths is None else lengths[scarce]).ravel()
    log_ratios = np.log(observed / (1 + each))  # a molecule that is seen has 1 + each counts on average
    if np.median(log_ratios) < np.log(TOLERATED):
        return noise

    # A mean of k exponential yields is a gamma: its median is below 1, and its log has the trigamma variance.
    ratio = np.exp(np.median(log_ratios - np.log(special.gammaincinv(seen, 0.5) / seen)))
    between_features = log_ratios.var() - special.polygamma(1, seen).mean()
    factor = float((ratio * (1 + np.median(each)) - 1) / np.median(each))
    return replace(
        noise,
        counts_per_molecule=factor * noise.counts_per_molecule,
        molecule_spread=float(np.sqrt(max(between_features, noise.molecule_spread**2))),
        feature_factor=factor,
    )
