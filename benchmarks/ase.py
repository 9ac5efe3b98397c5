"""The stochastic ASE test at the paper's size, against its 10,000 vectorised NumPy replicates a SNP.

Times are CPU seconds on one thread, and include the fit to the spike-ins and the check on held-out pairs.
"""

import logging
import resource
import sys
import time

import numpy as np

from analysis.ase import stochastic_ase
from analysis.ase.spike_ins.published import PublishedNull
from analysis.datasets.spike_in_demo import hybrid_study

SNPS, CELLS, REPLICATES, SAMPLED = 75_872, 54, 10_000, 30


def main() -> None:
    logging.disable(logging.WARNING)
    study = hybrid_study(n_genes=32_000, n_cells=CELLS)
    alleles, spikes = study.pop("alleles")[:, :SNPS].copy(), study["spikes"]
    results, seconds = {}, {}
    for procedure in ("default", "published"):
        stochastic_ase(alleles[:, :100].copy(), spikes, kind="reads", procedure=procedure)  # compile
        start = time.process_time()
        results[procedure] = stochastic_ase(alleles, spikes, kind="reads", procedure=procedure, jobs=1)
        seconds[procedure] = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)

    published = results["published"]
    size = published.cells["gene_size_factor"].to_numpy()
    chosen = np.random.default_rng(0).choice(np.flatnonzero(published.features["cells"]), SAMPLED)
    simulated, start = np.empty(SAMPLED), time.process_time()
    for k, snp in enumerate(chosen):
        a, b = (alleles.layers[name][:, [snp]].T for name in ("allele_a", "allele_b"))
        null = PublishedNull.of(published.noise, a, b, size, None)
        simulated[k] = np.mean(null.simulate(REPLICATES, k) >= null.statistic() - 1e-12)
    each = (time.process_time() - start) / SAMPLED
    computed = published.features["p_value"].to_numpy()[chosen]
    errors = np.abs(simulated - computed) / np.sqrt((computed * (1 - computed) + 1 / REPLICATES) / REPLICATES)

    print(f"Stochastic ASE test, {alleles.n_vars:,} SNPs x {CELLS} cells")
    print(f"  NumPy simulation: {each:.3f} s a SNP over {SAMPLED}, so {each * SNPS / 3600:.1f} h for all")
    for procedure, spent in seconds.items():
        print(
            f"  {procedure}: {spent:.1f} s, {each * SNPS / spent:,.0f} times faster;"
            f" check on spike-ins: {results[procedure].check.verdict}"
        )
    print(
        f"  published p-values against the simulated ones: at most {errors.max():.1f} standard errors apart"
    )
    print(f"  peak memory, the simulated input included: {peak:.0f} MB")


if __name__ == "__main__":
    main()
