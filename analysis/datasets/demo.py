"""The simulated counterpart of Gorin & Pachter's study: tissues, animals, libraries and cell types.

A tissue has its own genes, and each of its cell types its own parameters. An animal shifts these a little,
and a library draws cells from one animal at its own capture rates. Every random stream is tied to a name, so
that libraries made by separate calls share what they should.
"""

import zlib

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.kinetics.counts.margins import SPECIES
from analysis.kinetics.simulate import draw_genes, simulate_dataset

THETA = ["log10_b", "log10_beta", "log10_gamma"]
# How log10 of (b, β, γ) moves when the quantity rises tenfold. Rates are in units of the burst frequency.
MODULATIONS = {"size": (1, 0, 0), "frequency": (0, -1, -1), "constant_mean": (1, 1, 1)}

EXPRESSED_SHARE = 0.3  # the other genes have rare, small bursts, and seldom pass the expression filter
PLANTED_SHARE = 0.03  # of the expressed genes, for each kind of modulation
PLANTED_FOLD = 4
MARKERS_PER_TYPE = 4
MARKER_FOLD = 20
ANIMAL_SD = 0.04  # of each log10 parameter
SIZE_CV = 0.1
EMPTY_PER_CELL = 5
BASES_PER_TRACT = 250


def _stream(*names: str) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(name.encode()) for name in names])


def _genes(tissue: str, n_genes: int) -> pd.DataFrame:
    rng = _stream(tissue, "genes")
    genes = draw_genes(n_genes, rng=rng)
    quiet = np.arange(n_genes) >= EXPRESSED_SHARE * n_genes
    for kind, fewest_decades in (("frequency", 0.5), ("size", 1.0)):
        genes[THETA] -= np.outer(quiet * rng.uniform(fewest_decades, 1.5, n_genes), MODULATIONS[kind])
    tracts = genes["length"] / BASES_PER_TRACT * rng.lognormal(0, 0.3, n_genes)
    return genes.assign(poly_a=1.0 + rng.poisson(tracts), symbol=genes.index, planted="none")


def _cell_types(tissue: str, genes: pd.DataFrame, types: list[str]) -> dict[str, pd.DataFrame]:
    """Each type's parameters. Marks the planted genes, and names the markers, in `genes`."""
    rng = _stream(tissue, "cell types")
    theta = {name: genes[THETA].copy() for name in types}
    n_expressed = int(EXPRESSED_SHARE * len(genes))
    # Differences go into the better-measured half of the expressed genes.
    unspliced = (genes["log10_b"] - genes["log10_beta"] + np.log10(genes["length"])).iloc[:n_expressed]
    free = list(rng.permutation(unspliced.nlargest(n_expressed // 2).index))
    for name in types:
        for number in range(1, MARKERS_PER_TYPE + 1):
            gene = free.pop()
            genes.loc[gene, ["symbol", "planted"]] = f"{name}{number}", "frequency"
            for other in types:  # a little above the usual in its own type, far below in the others
                share = 1 / 3 if other == name else -2 / 3
                theta[other].loc[gene] += share * np.log10(MARKER_FOLD) * np.array(MODULATIONS["frequency"])
    for kind, direction in MODULATIONS.items():
        for _ in range(round(PLANTED_SHARE * n_expressed)):
            gene = free.pop()
            genes.loc[gene, "planted"] = kind
            half = rng.choice([-0.5, 0.5]) * np.log10(PLANTED_FOLD) * np.array(direction)
            for name in types:  # the first type differs from all the others
                theta[name].loc[gene] += half if name == types[0] else -half
    return theta


def _empty_droplets(
    cells: sparse.csr_matrix, umis: np.ndarray, rng: np.random.Generator
) -> sparse.csr_matrix:
    """Droplets of ambient RNA, which has the cells' average composition; `umis` is each one's mean share."""
    profile = np.asarray(cells.mean(axis=0)).ravel()
    droplet = np.repeat(np.arange(len(umis)), rng.poisson(umis * profile.sum()))
    gene = rng.choice(len(profile), len(droplet), p=profile / profile.sum())
    ones = np.ones(len(droplet), dtype=cells.dtype)
    return sparse.csr_matrix((ones, (droplet, gene)), shape=(len(umis), len(profile)))


def library(
    *,
    tissue: str,
    animal: str,
    name: str,
    types: dict[str, float],
    cells: int,
    at: tuple[float, float],
    genes: int = 2400,
) -> AnnData:
    """One unfiltered library.

    Parameters
    ----------
    tissue, animal, name
        These seed the genes, the animal's departure from them, and the cells.
    types
        Each cell type's share of the cells; the same types, in the same order, throughout a tissue.
    at
        The true (log10 C_u, log10 λ_s).

    Returns
    -------
    AnnData
        Cells, then empty droplets, whose ``obs["cell_type"]`` is ``empty``. ``var["planted"]`` says how a
        gene differs between types; ``var["true_log10_b"]`` and the like are its values before that.
        ``uns["truth"]`` has the sampling parameters and, under ``cell_types``, each type's own values.
    """
    var = _genes(tissue, genes)
    shift = _stream(tissue, animal).normal(0, ANIMAL_SD, (genes, len(THETA)))
    theta = {label: values + shift for label, values in _cell_types(tissue, var, list(types)).items()}
    var[THETA] += shift
    rng = _stream(tissue, animal, name)
    parts = {
        label: simulate_dataset(
            values.assign(length=var["length"]),
            round(cells * types[label] / sum(types.values())),
            at=at,
            size_cv=SIZE_CV,
            rng=rng,
        )
        for label, values in theta.items()
    }
    ambient = rng.lognormal(np.log(0.01), 0.6, EMPTY_PER_CELL * cells)
    layers = {}
    for species in SPECIES:
        full = sparse.vstack([part.layers[species] for part in parts.values()], format="csr")
        layers[species] = sparse.vstack([full, _empty_droplets(full, ambient, rng)], format="csr")
    obs = pd.concat(
        [part.obs.assign(cell_type=label) for label, part in parts.items()]
        + [pd.DataFrame({"true_size": ambient, "cell_type": "empty"})]
    )
    obs.index = pd.Index([f"droplet{i:05d}" for i in range(len(obs))], dtype=object)
    truth = {**next(iter(parts.values())).uns["truth"], "cell_types": theta}
    var = var.rename(columns={column: f"true_{column}" for column in THETA})
    return AnnData(obs=obs, var=var, layers=layers, uns={"truth": truth})


def poly_a(*, tissue: str, genes: int = 2400) -> pd.DataFrame:
    """The tissue's gene lengths (bp) and poly(A) tract counts. Capture follows the length, not the count."""
    return _genes(tissue, genes)[["length", "poly_a"]]
