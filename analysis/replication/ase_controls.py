"""The steps behind the allelic notebooks that start from spike-ins: what technical noise alone does."""

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.ase import SpikeCheck, allelic_ratios, check_on_spikes, gene_calls
from analysis.ase.ratios import AlleleCounts, summarise
from analysis.ase.spike_ins.conditional import ConditionalNull
from analysis.ase.spike_ins.controls import Spikes, null_of
from analysis.ase.spike_ins.model import AlleleNoise
from analysis.datasets.spike_in_demo import READ_CAPTURE, amplified, gamma_factor, read_study
from analysis.noise import Kind, simulate_alleles
from analysis.procedure import Procedure
from analysis.replication import Study, ase, noise, step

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


def technical_ratio(study: Study, molecules: float) -> float:
    """The mean allelic ratio under T of balanced genes with this many molecules a cell."""
    result = noise.decomposition(study, "reads", first_condition(study))
    scale = result.cells["gene_size_factor"].dropna().to_numpy()[:, None]
    a, b = simulate_alleles(result.noise, np.full((200, 2), molecules / 2), np.zeros((200, 2)), scale, rng=0)
    return float(summarise(a, b)["mean_allelic_ratio"].mean())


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

    ``any`` and ``top`` are monoallelic calls from any SNP and from the most expressed one. ``published`` and
    ``default`` are gene p-values after each cell's total at each SNP has been split anew under the default
    null, so that no gene is stochastic. That null takes its noise from the tier's full-length spike-ins.
    """
    adata = _single_cells(study)
    spikes = Spikes.of(
        _spiked(study, "reads", first_condition(study)), kind="reads", procedure="default", lengths=False
    )
    fitted, depth = spikes.fit(spikes.size()), np.ones(adata.n_obs)
    assert isinstance(fitted, AlleleNoise)
    snps = allelic_ratios(adata).assign(gene=adata.var["gene"].astype(object))
    real = ConditionalNull.of(fitted, *AlleleCounts.of(adata).block(slice(None)), depth)
    a = real.simulate(1, rng=0)[0]
    snps["p_value"] = ConditionalNull.of(fitted, a, real.totals - a, depth).p_values()
    snps = snps[snps["cells"] > 0]
    calls = {procedure: gene_calls(snps, procedure=procedure) for procedure in PROCEDURES}
    genes = calls["default"][["snps"]].assign(cells=adata.n_obs, top=calls["default"]["monoallelic"])
    genes["any"] = snps.groupby("gene")["monoallelic"].any()
    return genes.assign(**{procedure: table["p_value"] for procedure, table in calls.items()})
