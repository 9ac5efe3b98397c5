"""Simulated studies with spike-ins, shaped like those of Kim et al., with the truth in ``var``.

Molecules are captured and amplified one by one, which is not how `analysis.noise` models them. Functions
called with the same `n_genes` and `rng` describe the same genes.
"""

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.errors import InputError
from analysis.noise.quality import umi_cell_filter

#: Share of molecules that yield a UMI, by condition and batch, and its CV between the cells of a batch.
CAPTURE = {("2i", "1"): 0.02, ("2i", "2"): 0.03, ("serum", "1"): 0.025, ("serum", "2"): 0.04}
CAPTURE_CV = 0.18
CELLS_PER_BATCH = 40
FAILURE_RATE = 0.08
#: Mean molecules and biological CV of the genes that are also counted by smFISH.
VALIDATION_MOLECULES = (20, 35, 45, 60, 250, 2000, 750, 700, 600)
VALIDATION_CV = (0.8, 0.7, 0.7, 0.6, 0.6, 0.35, 0.4, 0.3, 0.6)

#: Full-length reads: capture, then reads per captured molecule with their CV², then the CV² of an
#: efficiency that each feature has in each cell.
READ_CAPTURE, READS_PER_MOLECULE, AMPLIFICATION_CV2, FEATURE_CV2 = 0.1, 4.5, 1.2, 0.04


def _spike_inputs(most: float) -> pd.Series:
    """92 spike-ins like the ERCC mix: four at each of 23 twofold dilutions."""
    return pd.Series(most / 2.0 ** (np.arange(92) // 4), [f"Spike{i + 1:02d}" for i in range(92)])


def _gene_names(n_genes: int) -> list[str]:
    if n_genes < len(VALIDATION_CV):
        raise InputError(f"a simulated spike-in study needs at least {len(VALIDATION_CV)} genes")
    return [f"Gene{i + 1:04d}" for i in range(n_genes)]


def gamma_factor(cv: float | np.ndarray, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Gamma variates of mean 1; exactly 1 where the CV is 0."""
    cv2 = np.where(np.asarray(cv) > 0, np.square(cv), 1.0)
    return np.where(np.asarray(cv) > 0, rng.gamma(1 / cv2, cv2, shape), 1.0)


def _whole(amount: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Round up or down at random, keeping the mean."""
    return np.floor(amount + rng.random(amount.shape)).astype(np.int64)


def _umi_genes(n_genes: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each gene's mean in either condition and its biological CV. A tenth of the genes do not vary."""
    genes = pd.DataFrame(index=_gene_names(n_genes))
    molecules = np.exp(rng.normal(4.4, 1.5, n_genes))
    cv = np.sqrt(0.09 + 12 / (molecules + 10)) * np.exp(rng.normal(0, 0.25, n_genes))
    cv[rng.random(n_genes) < 0.1] = 0
    molecules[: len(VALIDATION_CV)], cv[: len(VALIDATION_CV)] = VALIDATION_MOLECULES, VALIDATION_CV
    genes["true_molecules_2i"] = molecules
    genes["true_molecules_serum"] = molecules * np.exp(rng.normal(0, 0.3, n_genes))
    genes["true_cv"] = cv
    return genes


def umi_study(*, n_genes: int = 4000, controls: bool = False, rng: int = 0) -> AnnData:
    """160 cells counted with UMIs, in two conditions of two batches each; a few libraries fail.

    Parameters
    ----------
    controls
        Give pool-and-split samples, which share one RNA content, in place of single cells.

    Returns
    -------
    Laid out as by `analysis.datasets.spike_in.grun_geo`. ``obs["true_eta"]`` is the batch's efficiency,
    and ``obs["true_capture"]`` the cell's.
    """
    for_genes, for_cells, for_controls, _ = np.random.default_rng(rng).spawn(4)
    genes, spikes = _umi_genes(n_genes, for_genes), _spike_inputs(10_000)
    generator = for_controls if controls else for_cells
    obs = pd.DataFrame(
        [(*group, eta) for group, eta in CAPTURE.items() for _ in range(CELLS_PER_BATCH)],
        columns=["condition", "batch", "true_eta"],
    )
    obs.index = pd.Index([f"{'Pool' if controls else 'Cell'}{i + 1:03d}" for i in range(len(obs))])
    failed = generator.random(len(obs)) < FAILURE_RATE
    capture = obs["true_eta"].to_numpy() * gamma_factor(CAPTURE_CV, (len(obs),), generator) / (1 + 9 * failed)
    amount = genes["true_molecules_" + obs["condition"]].to_numpy().T
    if not controls:
        amount = amount * gamma_factor(genes["true_cv"].to_numpy(), amount.shape, generator)
    amount = np.hstack([amount, np.tile(spikes, (len(obs), 1))])
    counts = generator.binomial(_whole(amount, generator), capture[:, None])

    obs["true_capture"] = capture
    adata = AnnData(counts, obs=obs, var=pd.concat([genes, spikes.to_frame("molecules")]))
    totals = counts[:, n_genes:].sum(axis=1), counts[:, :n_genes].sum(axis=1)
    adata.obs["kept"] = adata.obs["validation"] = umi_cell_filter(*totals, genes_above=n_genes)
    return adata


def true_share(adata: AnnData, condition: str) -> pd.Series:
    """The biological share of variance that a simulated study plants, under binomial capture."""
    if "true_cv" not in adata.var:
        return pd.Series(dtype=float)
    relative = adata.obs["true_capture"] / adata.obs["true_eta"]
    square = np.mean(relative**2)
    molecules = adata.var[f"true_molecules_{condition}"]
    technical = (np.mean(relative / adata.obs["true_eta"]) - square) / molecules + relative.var()
    biological = square * adata.var["true_cv"] ** 2
    return biological / (biological + technical)


def smfish(*, n_genes: int = 4000, rng: int = 0) -> pd.DataFrame:
    """True molecule numbers of `umi_study`'s validation genes in 200 further cells of either condition."""
    for_genes, _, _, generator = np.random.default_rng(rng).spawn(4)
    rows = []
    for name, gene in _umi_genes(n_genes, for_genes).head(len(VALIDATION_CV)).iterrows():
        for condition in ("2i", "serum"):
            amount = gene[f"true_molecules_{condition}"] * gamma_factor(gene["true_cv"], (200,), generator)
            molecules = _whole(amount, generator).astype(float)
            rows.append(pd.DataFrame({"condition": condition, "gene": name, "molecules": molecules}))
    return pd.concat(rows, ignore_index=True).assign(area_corrected=lambda table: table["molecules"])


def amplified(expected: np.ndarray, capture: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Expected reads at unit depth, from the expected molecules of each feature in each cell."""
    captured = rng.poisson(expected * capture * gamma_factor(np.sqrt(FEATURE_CV2), expected.shape, rng))
    return rng.gamma(captured / AMPLIFICATION_CV2, READS_PER_MOLECULE * AMPLIFICATION_CV2)


def hybrid_study(
    *, n_genes: int = 3000, n_cells: int = 54, exclusive: float = 0.0, rng: int = 0
) -> dict[str, AnnData]:
    """Full-length reads of hybrid cells, with allele counts at one to eight SNPs a gene.

    ``var["planted"]`` is ``none`` where the alleles rise and fall together, ``stochastic`` where each also
    bursts on its own with CV ``true_allele_cv``, and ``imprinted`` where one is favoured in every cell. The
    share `exclusive` of the stochastic genes expresses only one allele in each cell, chosen at random.

    Returns
    -------
    ``alleles``, with each SNP's ``gene``; and ``spikes``, with the reads of whole genes and of spike-ins.
    """
    generator = np.random.default_rng(rng)
    genes = pd.DataFrame(index=_gene_names(n_genes))
    genes["true_molecules"] = np.exp(generator.normal(3.0, 2.0, n_genes)).clip(max=10_000)
    genes["planted"] = generator.choice(["none", "stochastic", "imprinted"], n_genes, p=[0.8, 0.15, 0.05])
    genes["true_allele_cv"] = (genes["planted"] == "stochastic") * generator.uniform(0.7, 2.0, n_genes)
    share = np.where(genes["planted"] == "imprinted", generator.choice([0.01, 0.99], n_genes), 0.5)

    size, depth, efficiency = (gamma_factor(cv, (n_cells, 1), generator) for cv in (0.3, 0.4, 0.15))
    shape, capture = (n_cells, n_genes), READ_CAPTURE * efficiency
    (chooser,) = generator.spawn(1)
    either = (genes["planted"] == "stochastic").to_numpy() & (chooser.random(n_genes) < exclusive)
    share = np.where(either, chooser.integers(2, size=shape), share)
    level = genes["true_molecules"].to_numpy() * size * gamma_factor(0.3, shape, generator)
    a, b = (
        amplified(
            level * part * gamma_factor(genes["true_allele_cv"].to_numpy(), shape, generator),
            capture,
            generator,
        )
        for part in (share, 1 - share)
    )
    inputs = _spike_inputs(20_000)
    spiked = amplified(np.tile(inputs, (n_cells, 1)), capture, generator)

    obs = pd.DataFrame({"condition": "C1"}, index=[f"Cell{i + 1:03d}" for i in range(n_cells)])
    owner = np.repeat(np.arange(n_genes), generator.geometric(0.4, n_genes).clip(max=8))
    snps = genes.iloc[owner].rename_axis("gene").reset_index()
    snps.index = pd.Index(
        snps["gene"] + "_snp" + (snps.groupby("gene").cumcount() + 1).astype(str), name=None
    )
    layers = {key: generator.poisson(depth * x[:, owner]) for key, x in (("allele_a", a), ("allele_b", b))}
    var = pd.concat([genes, inputs.to_frame("molecules")]).fillna({"planted": "none"})
    return {
        "alleles": AnnData(obs=obs.copy(), var=snps.rename_axis(None), layers=layers),
        "spikes": AnnData(generator.poisson(depth * np.hstack([a + b, spiked])), obs=obs, var=var),
    }


def read_study(*, n_genes: int = 3000, rng: int = 0) -> AnnData:
    """The genes and spike-ins of `hybrid_study`."""
    return hybrid_study(n_genes=n_genes, rng=rng)["spikes"]


def uniform_study(
    kind: str = "umi",
    *,
    cells: int = 54,
    genes: int = 300,
    cv: float = 0.0,
    lowest: float = 0.3,
    spike_bias: float = 0.3,
    seed: int = 0,
) -> AnnData:
    """One population whose genes all have the same biological CV, for checking estimates and tests.

    Parameters
    ----------
    kind
        ``"umi"`` or ``"reads"``.
    cv
        On top of the Poisson variation that the spike-ins have too.
    lowest
        Mean molecules, kept in ``var["truth"]``, are log-uniform from this to 3,000.
    spike_bias
        Standard deviation of the log efficiency of a spike-in, relative to its nominal input.
    """
    rng = np.random.default_rng(seed)
    means, inputs = np.exp(rng.uniform(np.log(lowest), np.log(3000), genes)), _spike_inputs(10_000)
    biology = gamma_factor(cv, (cells, genes), rng)
    spikes = np.tile(inputs * np.exp(rng.normal(0, spike_bias, len(inputs))), (cells, 1))
    amount = np.hstack([means * biology, spikes]) * gamma_factor(0.2, (cells, 1), rng)
    if kind == "reads":
        expected = amplified(amount, np.asarray(READ_CAPTURE), rng) * gamma_factor(0.4, (cells, 1), rng)
    else:
        expected = 0.03 * amount
    var = pd.concat(
        [pd.DataFrame({"truth": means}).rename(index="Gene{}".format), inputs.to_frame("molecules")]
    )
    return AnnData(rng.poisson(expected), var=var)
