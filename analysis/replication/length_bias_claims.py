"""Our values for the claims of Gorin & Pachter's Figures 1 to 3, on every data set that gives one.

Intervals come from the genes: they say how far a value could move with another draw of such genes.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.kinetics import Fit
from analysis.kinetics.differences import short
from analysis.kinetics.landscapes import match_sampling
from analysis.kinetics.trends import length_trends
from analysis.replication import Notebook, estimates
from analysis.replication import length_bias as steps
from analysis.replication.estimates import Estimate

PUBLISHED_OPTIMUM = (-5.79, -0.75)  # of the data set of Fig. 2c
AXES = ("c_u", "lambda_s")


def counts_against_length(study: Notebook) -> None:
    """Figure 1a: the rank correlation of mean count with length, over the genes that are detected."""
    for species in ("unspliced", "spliced"):
        found = {}
        for name in steps.names(study):
            genes = steps.expression(study, name).query(f"mean_{species} > 0")
            truth = genes.corr("spearman")["length"].get(f"true_mean_{species}")
            rho = estimates.correlation(genes["length"], genes[f"mean_{species}"], "spearman")
            found[name] = rho.planted(truth)
        study.claim(f"{species}_length_correlation", found)


def slopes(
    study: Notebook, kind: str, fits: dict[str, Fit], parameters: Sequence[str] = steps.PARAMETERS
) -> None:
    """Figures 1b and 2b: the claims ``<kind>_slope_b`` and so on, from a fit of each data set."""
    trends = {name: length_trends(fit) for name, fit in fits.items()}
    truths = {name: steps.planted_slopes(study, name, fit) for name, fit in fits.items()}
    for parameter in parameters:
        found = {
            name: Estimate(*trend.loc[parameter, ["slope", "low", "high"]]).planted(truths[name][parameter])
            for name, trend in trends.items()
        }
        study.claim(f"{kind}_slope_{short(parameter)}", found)


def optima(study: Notebook) -> None:
    """Figure 2c: where the best grid points of the v3 data sets lie."""
    points = {name: steps.optimum_and_draws(steps.scan(study, name)) for name in steps.names(study, "v3")}
    for i, axis in enumerate(AXES):
        found = {
            name: _first_and_rest(rows[:, i]).planted((steps.planted(study, name) or {}).get(f"log10_{axis}"))
            for name, rows in points.items()
        }
        study.claim(f"optimum_{axis}", found)
    low, high = np.transpose([study.published(f"optimum_{axis}").bounds for axis in AXES])
    inside = {
        name: ((low <= rows.round(2)) & (rows.round(2) <= high)).all(axis=1) for name, rows in points.items()
    }
    study.claim("optima_in_box", {name: _first_and_rest(flags) for name, flags in inside.items()})
    if (name := study.role("showcase")) and study.dataset(name).standing == "original":
        fit = steps.scan(study, name)
        away = steps.grid_steps(fit, steps.optimum_and_draws(fit), PUBLISHED_OPTIMUM)
        study.claim("showcase_optimum", {name: _first_and_rest(away)})


def _first_and_rest(values: np.ndarray) -> Estimate:
    """The estimate of `values`, which are the value itself and then its resampled draws."""
    return estimates.from_draws(values[0], values[1:])


def retained_share(study: Notebook) -> None:
    """Figure 2d: the share of genes that pass the authors' own test of fit."""
    statuses = {name: steps.scan(study, name).genes["published_status"] for name in steps.names(study)}
    study.claim(
        "retained_share", {name: estimates.share(status == "ok") for name, status in statuses.items()}
    )


def laws(study: Notebook) -> None:
    """Figure 3a: the largest gap between the fitted law and the distribution of the estimates.

    With 95% probability, the distribution function of n genes is within 1.36/√n of the true one.
    """
    found = {}
    for name in steps.names(study):
        gap = steps.laws(study, name)["ks"].max()
        margin = 1.36 / np.sqrt(max(len(steps.scan(study, name).retained), 1))
        found[name] = Estimate(gap, max(gap - margin, 0), gap + margin)
    study.claim("nig_fit", found)


def agreement(first: Fit, second: Fit) -> Estimate:
    """Pearson's correlation over the genes that two fits retain, averaged over the three parameters."""
    both = first.retained[first.parameters].join(second.retained[first.parameters], how="inner", rsuffix="_2")
    if len(both) < steps.FEWEST_GENES:
        return estimates.UNKNOWN
    return estimates.bootstrap(lambda rows: np.corrcoef(rows.T).diagonal(3).mean(), both.to_numpy())


def replicates(study: Notebook, kind: str) -> dict[tuple[str, str], Estimate]:
    """Figure 3b: the `agreement` of each pair of ``technical`` or ``biological`` replicates."""
    pairs = study.role(f"{kind}_replicates")
    return {(a, b): agreement(steps.scan(study, a), steps.scan(study, b)) for a, b in pairs}


def chemistry_moments(study: Notebook) -> None:
    """Figures 3c and 3d: the median log10 ratio, v2 over v3, of the spliced mean and CV².

    Genes must pass the expression filter in v3: the CV² of a barely detected gene is too low, as a sample
    CV² cannot exceed the number of cells.
    """
    ratios = {}
    for v2, v3 in study.role("chemistry_pairs"):
        old, new = steps.expression(study, v2), steps.expression(study, v3)
        ratio = old.filter(like="_spliced") / new.filter(like="_spliced")
        ratios[v2, v3] = np.log10(ratio[new["passed"] & (old["mean_spliced"] > 0)])
    for moment in ("mean", "cv2"):
        found = {
            pair: estimates.bootstrap(np.median, table[f"{moment}_spliced"].to_numpy()).planted(
                table.median().get(f"true_{moment}_spliced")
            )
            for pair, table in ratios.items()
        }
        study.claim(f"v2_{moment}_ratio", found)


def chemistry_shifts(study: Notebook) -> None:
    """Figure 3e: how far each matched v2 point lies from its v3 partner's optimum."""
    found: dict[str, dict[tuple[str, str], Estimate]] = {axis: {} for axis in AXES}
    for v2, v3 in study.role("chemistry_pairs"):
        old, new = steps.scan(study, v2), steps.scan(study, v3)
        # Random halves of the genes scatter about the whole as much as resamples of all of them would.
        halves = [replace(new, genes=new.retained.sample(frac=0.5, random_state=seed)) for seed in range(100)]
        shifts = (
            np.array([match_sampling(old, reference) for reference in (new, *halves)]) - new.sampling.point
        )
        before, after = steps.planted(study, v3), steps.planted(study, v2)
        for i, axis in enumerate(AXES):
            truth = after[f"log10_{axis}"] - before[f"log10_{axis}"] if before and after else None
            found[axis][v2, v3] = _first_and_rest(shifts[:, i]).planted(truth)
    for axis in AXES:
        study.claim(f"v2_shift_{axis}", found[axis])
