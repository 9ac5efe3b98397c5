"""Which model of transcription suits each gene, and where its variability comes from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from analysis.kinetics.core.goodness import goodness_of_fit
from analysis.kinetics.core.likelihood import Problem
from analysis.kinetics.core.solution import CAPTURE, EVERY_START, THETA, solve, vectors
from analysis.kinetics.core.workers import Workers
from analysis.kinetics.counts.margins import SPECIES
from analysis.kinetics.estimation.data import Data
from analysis.kinetics.models import MODELS
from analysis.kinetics.models.nodes import cumulants
from analysis.kinetics.results import Fit
from analysis.kinetics.statuses import REJECTED
from analysis.stored import stored

SOURCES = ("intrinsic", "extrinsic", "technical")


@stored("kinetics.ModelChoice")
@dataclass(frozen=True, eq=False)
class ModelChoice:
    """Models compared gene by gene.

    Attributes
    ----------
    genes
        By gene: ``log_likelihood_<model>``; ``weight_<model>``, the Akaike weights; ``best_model``;
        ``cv2_<source>_<species>``, the CV² of the counts in a cell of average size, split into intrinsic,
        extrinsic and technical and averaged over models by weight; ``best_model_status``, from the best
        model's test of fit; and ``status``, which is the same unless the fit itself was rejected or not made.
    """

    genes: pd.DataFrame


def _variation(data: Data, xs: np.ndarray) -> np.ndarray:
    """(genes, 3, 2): CV² by source and species.

    Intrinsic is the Poisson part of the molecules' variation, extrinsic is the rest of it, which comes
    from the unsteady rate of transcription, and technical is what capture adds.
    """
    coordinates = 10 ** (xs[:, THETA] @ data.model.coordinates.T)
    rate, scales = coordinates[:, :1], coordinates[:, 1:3]
    first, second = cumulants(data.model.nodes, coordinates[:, 3])
    molecules, capture = rate * scales * first, 10 ** xs[:, CAPTURE]
    technical = (1 if data.noise.repeats else 1 - capture) / (capture * molecules)
    return np.stack([1 / molecules, second / (rate * first**2), technical], axis=1)


def choose_model(fit: Fit, *, models: Sequence[str] | None = None, **running: Any) -> ModelChoice:
    """Fit several models (all, by default) to the counts of `fit` and weigh them by AIC.

    Capture belongs to the experiment and not to the model, so all are fitted at the sampling point of `fit`.
    `running` takes ``jobs``, ``client``, ``checkpoint`` and ``progress``, as in `analysis.kinetics.fit`.
    """
    names = list(dict.fromkeys(models or MODELS))
    workers, likelihoods, criteria, variations, tests = Workers(**running), [], [], [], []
    for name in names:
        data = Data.of(fit, name)
        xs = vectors(np.nan, data.capture_rates(fit.sampling))
        solution = solve(fit.histograms, data.problem, xs, workers, starts=EVERY_START, label=name)
        likelihoods.append(solution.log_likelihood)
        criteria.append(solution.log_likelihood - len(data.model.parameters))
        variations.append(_variation(data, solution.x))
        tests.append((data.problem, solution.x))
    weights = softmax(criteria, axis=0)
    averaged = np.einsum("mg,mgkz->kzg", weights, variations)

    columns = {f"log_likelihood_{name}": values for name, values in zip(names, likelihoods, strict=True)}
    columns |= {f"weight_{name}": values for name, values in zip(names, weights, strict=True)}
    columns["best_model"] = np.array(names)[weights.argmax(axis=0)]
    for z, species in enumerate(SPECIES):
        columns |= {f"cv2_{source}_{species}": averaged[k, z] for k, source in enumerate(SOURCES)}
    columns["best_model_status"] = _test_the_best(fit, tests, weights.argmax(axis=0), workers)
    table = pd.DataFrame(columns, fit.histograms.genes)[data.votes].reindex(fit.genes.index)
    kept = fit.genes["status"].isin([*REJECTED, "low_expression"]) | table["best_model"].isna()
    return ModelChoice(table.assign(status=fit.genes["status"].where(kept, table["best_model_status"])))


def _test_the_best(
    fit: Fit, models: list[tuple[Problem, np.ndarray]], best: np.ndarray, workers: Workers
) -> np.ndarray:
    """Each gene's status by the test of fit of its `best` model, from each model's problem and estimates."""
    status = np.empty(len(best), dtype=object)
    for number in np.unique(best):
        (problem, xs), rows = models[number], np.flatnonzero(best == number)
        p_value, _, rejected = goodness_of_fit(
            fit.histograms.take(rows), problem, xs[rows], workers, published=False
        )
        status[rows] = np.select([rejected, np.isnan(p_value)], ["poor_fit", "untested"], "ok")
    return status
