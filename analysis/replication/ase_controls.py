"""The steps behind the allelic notebooks that start from spike-ins: what technical noise alone does."""

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.ase import SpikeCheck, allelic_ratios, check_on_spikes, redraw_binomially, stochastic_ase
from analysis.ase.ratios import summarise
from analysis.ase.spike_ins.controls import Spikes, null_of
from analysis.datasets.spike_in_demo import READ_CAPTURE, amplified, gamma_factor, read_study
from analysis.noise import Kind, simulate_alleles
from analysis.procedure import Procedure
from analysis.replication import Study, ase, estimates, noise, step

PROCEDURES: tuple[Procedure, ...] = ("published", "default")
CELLS = 54
LEVELS = (5, 20, 50, 200, 1000)


def first_condition(study: Study) -> str:
    """The full-length reads that stand for the paper's protocol: C1, where the tier has it."""
    return noise.conditions(study, "reads")[0]


def _spiked(study: Study, kind: Kind, condition: str) -> AnnData:
    return noise.kept_cells(study, noise.ROLES[kind], condition)


@step
def spike_check(study: Study, kind: Kind, condition: str, procedure: Procedure) -> SpikeCheck:
    """Either null on held-out pairs of one condition's spike-ins, without lengths."""
    return check_on_spikes(_spiked(study, kind, condition), kind=kind, procedure=procedure)


def pair_share(check: SpikeCheck, level: float) -> estimates.Estimate:
    """The % of spike-in pairs below `level`. Pairs of one input share members, so inputs are resampled."""
    by_input = (check.pairs["p_value"] < level).groupby(check.pairs["molecules"]).agg(["sum", "size"])
    return estimates.bootstrap(lambda rows: 100 * rows[:, 0].sum() / rows[:, 1].sum(), by_input.to_numpy())


@step
def balanced_ratios(study: Study) -> pd.DataFrame:
    """Figure 3c: each gene's ``molecules``, and its mean allelic ratio under ``T`` and ``T+B``.

    The gene's mean and biological variance are shared equally between two independent alleles.
    """
    result = noise.decomposition(study, "reads", first_condition(study))
    genes = result.genes.query("status == 'ok'")
    scale = result.cells["gene_size_factor"].dropna().to_numpy()[:, None]
    mean, variance = (np.column_stack([genes[name] / 2] * 2) for name in ("molecules", "biological_variance"))
    table = genes[["molecules", "biological_fraction"]].copy()
    for model, biological in ase.MODELS.items():
        a, b = simulate_alleles(result.noise, mean, variance * biological, scale, rng=0)
        table[model] = summarise(a, b)["mean_allelic_ratio"].to_numpy()
    return table


def technical_ratios(study: Study, molecules: float) -> pd.Series:
    """The mean allelic ratios under T of 200 balanced genes with this many molecules a cell."""
    result = noise.decomposition(study, "reads", first_condition(study))
    scale = result.cells["gene_size_factor"].dropna().to_numpy()[:, None]
    a, b = simulate_alleles(result.noise, np.full((200, 2), molecules / 2), np.zeros((200, 2)), scale, rng=0)
    return summarise(a, b)["mean_allelic_ratio"]


@step
def level_and_power(study: Study) -> pd.DataFrame:
    """The share of simulated genes with P < 0.001, by ``procedure``, ``case`` and ``molecules`` an allele.

    Spike-ins and alleles have the demo's C1-like noise on every tier, and the biological CV is 1.
    """
    generator, spiked, rows = np.random.default_rng(0), read_study(n_genes=10), []
    shape = 50 if study.smoke else 500, CELLS
    for procedure in PROCEDURES:
        spikes = Spikes.of(spiked, kind="reads", procedure=procedure, lengths=False)
        size = spikes.size()
        fitted = spikes.fit(size)
        for molecules in LEVELS:
            first, second = (molecules * gamma_factor(1.0, shape, generator) for _ in range(2))
            for case, pair in (("independent", (first, second)), ("together", (first, first))):
                a, b = (
                    generator.poisson(size * amplified(x, np.array(READ_CAPTURE), generator)) for x in pair
                )
                seen = (a + b).any(axis=1)
                p_values = null_of(fitted, a[seen], b[seen], size).p_values()
                rows.append((procedure, case, molecules, np.mean(p_values < 0.001)))
    return pd.DataFrame(rows, columns=["procedure", "case", "molecules", "share"])


def _single_cells(study: Study) -> AnnData:
    """The SNP counts of the commonest cell type, without halves of split cells."""
    adata = ase.alleles(study, "snps")
    if "split" in adata.obs:
        adata = adata[adata.obs["split"] == ""]
    if "cell_type" in adata.obs:
        adata = adata[adata.obs["cell_type"] == adata.obs["cell_type"].mode()[0]]
    return adata


@step
def snp_rules(study: Study) -> pd.DataFrame:
    """By gene: its tested ``snps``, the ``cells``, and what each rule for combining SNPs says.

    ``any`` and ``top`` are monoallelic calls from any SNP and from the most expressed one. ``published`` (the
    best SNP) and ``default`` (all pooled) are p-values of counts that were redrawn so that no gene is
    stochastic.
    """
    adata = _single_cells(study)
    snps = allelic_ratios(adata).assign(gene=adata.var["gene"].astype(object)).query("cells > 0")
    snps = snps.assign(level=snps["mean_a"] + snps["mean_b"]).sort_values("level", ascending=False)
    genes = snps.groupby("gene")["monoallelic"].agg(snps="size", any="any", top="first")
    # Each redrawn count is a toss of its own, as a UMI would be.
    redrawn = stochastic_ase(redraw_binomially(adata), kind="umi", null="binomial")
    best = redrawn.features.groupby("gene")["p_value"].min()
    return genes.assign(cells=adata.n_obs, published=best, default=redrawn.table["p_value"])
