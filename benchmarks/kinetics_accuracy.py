"""How exact and how converged the fits of real genes are, by the tests' independent likelihood."""

import numpy as np

from analysis import kinetics
from analysis.kinetics.models import MODELS
from analysis.replication import Study
from tests.kinetics.references import careful_maximum, exact_log_likelihood

DATASETS = ("heart_1k_v3", "neuron_1k_v3", "allen_B01_gaba", "allen_C01_gaba", "allen_B08_glut", "pancreas")
BOUNDS = MODELS["bursty"].bounds


def at_the_optimum(fit, rng):
    """Each gene's error in log-likelihood, and for every tenth what three simplex searches add."""
    errors, gains = [], []
    for number, (gene, row) in enumerate(fit.genes.loc[fit.histograms.genes].iterrows()):
        states, theta = fit.histograms.observed(gene), row[fit.parameters].to_numpy(float)
        capture, shape = (
            np.add(fit.sampling.point, (np.log10(row["length"]), 0)),
            states[:, :2].max(axis=0) + 1,
        )

        def score(x, states=states, capture=capture, shape=shape):
            table = kinetics.distribution(x, shape, capture=capture)
            return states[:, 2] @ np.log(table[states[:, 0], states[:, 1]].clip(1e-300))

        errors.append(abs(row["log_likelihood"] - exact_log_likelihood(theta, capture, states)))
        if number % 10 == 0:
            starts = [theta, *rng.uniform(*BOUNDS.T, (2, 3))]
            gains.append(careful_maximum(score, starts, BOUNDS) - score(theta))
    return np.array(errors), np.array(gains)


def against_the_authors(adata, theirs):
    """Our log-likelihood less theirs, for every gene at every point of their grid."""
    limits = tuple(zip(theirs.points.min(axis=0), theirs.points.max(axis=0), strict=True))
    grid = [len(np.unique(axis)) for axis in theirs.points.T]
    ours = kinetics.fit(
        adata, genes=adata.var_names, procedure="published", grid=grid, limits=limits, progress=False
    )
    pairs = zip(theirs.points, ours.scan.estimates, theirs.estimates, strict=True)
    return np.array(
        [
            kinetics.log_likelihood(ours, a, at=at) - kinetics.log_likelihood(ours, b, at=at)
            for at, a, b in pairs
        ]
    )


def main():
    study, rng = Study("sample"), np.random.default_rng(0)
    for name in DATASETS:
        adata = study.counts(name)
        fit = kinetics.fit(adata, procedure="published", progress=False)
        errors, gains = at_the_optimum(fit, rng)
        line = f"{name}: {len(errors)} genes at {np.round(fit.sampling.point, 3)}"
        line += f"; largest error {errors.max():.1e}"
        line += f"; {(gains > 0.05).sum()} improvable by 0.05 (largest {gains.max():.1e})"
        if (theirs := study.authors_fit(name)) is not None:
            gaps = against_the_authors(adata, theirs)
            line += f"; of {gaps.size} fits, {(gaps < -1).sum()} worse"
            line += f" and {(gaps > 1).sum()} better by 1 than the authors'"
        print(line)


if __name__ == "__main__":
    main()
