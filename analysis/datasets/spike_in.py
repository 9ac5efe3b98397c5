"""Loaders of the public data sets with spike-ins or allele counts."""

from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.utils import make_index_unique

from analysis.datasets.hybrids import allele_counts
from analysis.datasets.r_files import as_frame, only_object, read_r
from analysis.errors import InputError
from analysis.noise.ercc import ercc_molecules
from analysis.noise.quality import umi_cell_filter

#: The genes of Kim et al.'s Figure 2, in its order; the first four are its lowly expressed ones.
SMFISH_GENES = ("Sohlh2", "Notch1", "Gli2", "Stag3", "Tpx2", "Pou5f1", "Sox2", "Pcna", "Klf4")
MIN_POU5F1 = {"2i": 10, "serum": 25}
CELLS_PER_BATCH = 40
DISTINCT_UMIS = 256


def grun_geo(*, table: Path, ercc: Path, microlitres: float, controls: bool = False) -> AnnData:
    """Grün et al.'s mouse embryonic stem cells, from GEO's table of transcript counts.

    Parameters
    ----------
    ercc
        The vendor's concentration table.
    microlitres
        Of undiluted ERCC mix 1 in each sample.
    controls
        Take the pool-and-split samples of bulk RNA in place of the single cells.

    Returns
    -------
    Every sample, with ``condition``, ``batch``, ``kept`` (the paper's filter) and ``validation`` (its further
    Pou5f1 filter for Figure 2) in ``obs``.
    """
    counts = pd.read_csv(table, sep="\t", index_col=0, keep_default_na=False).T
    counts = counts[counts.index.str.startswith("RNA_" if controls else "SC_")]
    if counts.empty or "Pou5f1" not in counts:
        raise InputError(f"{table} is not GSE54695: it lacks the SC_ and RNA_ samples or Pou5f1")
    return _grun(counts, counts["Pou5f1"], ercc, microlitres, 1.0)


def grun_subset(
    *, table: Path, umis_2i: Path, umis_serum: Path, ercc: Path, microlitres: float, share_of_total: float
) -> AnnData:
    """As `grun_geo`, from a subset of genes that holds `share_of_total` of each cell's transcripts.

    ``obsm["more_genes"]`` holds the transcripts of some 9,400 genes, named in ``uns``, with the smFISH ones
    among them. They come from a table of UMIs for each condition that covers the cells of Figure 2, and are
    NaN elsewhere.
    """
    umis = pd.concat(as_frame(only_object(path)).T for path in (umis_2i, umis_serum))
    umis = umis.loc[:, ~umis.columns.str.startswith("ERCC-")].clip(upper=DISTINCT_UMIS - 0.5)
    transcripts = -DISTINCT_UMIS * np.log1p(-umis / DISTINCT_UMIS)
    adata = _grun(as_frame(only_object(table)).T, transcripts["Pou5f1"], ercc, microlitres, share_of_total)
    adata.obsm["more_genes"] = transcripts.reindex(adata.obs_names).to_numpy()
    adata.uns["more_genes"] = transcripts.columns.to_numpy()
    return adata


def _grun(
    counts: pd.DataFrame, pou5f1: pd.Series, ercc: Path, microlitres: float, share_of_total: float
) -> AnnData:
    mix = pd.read_csv(ercc, sep="\t", index_col="ERCC ID")["concentration in Mix 1 (attomoles/ul)"]
    molecules = pd.Series(ercc_molecules(mix, volume=microlitres, dilution=1), mix.index)
    genes = counts.loc[:, ~counts.columns.str.startswith("ERCC-")]
    spikes = counts.reindex(columns=molecules.index, fill_value=0.0)
    adata = _with_spikes(genes, spikes, molecules)
    name = adata.obs_names.to_series().str.split("_", expand=True)
    adata.obs["condition"] = name[1]
    adata.obs["batch"] = np.where(name[2].astype(int) <= CELLS_PER_BATCH, "1", "2")
    adata.obs["kept"] = umi_cell_filter(spikes.sum(axis=1), genes.sum(axis=1) / share_of_total)
    # The paper's 44 serum cells follow from a threshold on UMIs; on corrected transcripts it would keep 45.
    umis = np.rint(-DISTINCT_UMIS * np.expm1(-pou5f1.reindex(adata.obs_names) / DISTINCT_UMIS))
    adata.obs["validation"] = adata.obs["kept"] & (umis >= name[1].map(MIN_POU5F1))
    return adata


def grun_smfish(*, table: Path) -> pd.DataFrame:
    """Grün et al.'s smFISH: ``condition``, ``gene``, ``molecules`` and ``area_corrected``, a row per cell."""
    objects = read_r(table)
    slides = [value for value in objects.values() if isinstance(value, pd.DataFrame)]
    rows = []
    for condition in MIN_POU5F1:
        for gene in SMFISH_GENES:
            corrected = objects[f"Fish_{condition}plot_list"][gene]
            (raw,) = (slide[gene] for slide in slides if gene in slide and len(slide) == len(corrected))
            columns = {"molecules": raw.to_numpy(float), "area_corrected": corrected}
            rows.append(pd.DataFrame({"condition": condition, "gene": gene, **columns}))
    return pd.concat(rows, ignore_index=True)


def ziegenhain(*, genes: Path, spikes: Path, spike_info: Path) -> AnnData:
    """Ziegenhain et al.'s full-length reads; ``obs["condition"]`` is ``C1`` or ``Smart-seq2``.

    ``obs["replicate"]`` names the two runs of each protocol. ``var["spike_length"]`` is not called
    ``length`` because the genes have none.
    """
    adata = _powsim_tables(genes, spikes, spike_info)
    adata.obs["condition"] = np.where(adata.obs_names.str.startswith("SmartSeq2"), "Smart-seq2", "C1")
    return adata


def scrbseq(*, genes: Path, spikes: Path, spike_info: Path) -> AnnData:
    """Ziegenhain et al.'s SCRB-seq UMIs; ``obs["batch"]`` names the two runs."""
    adata = _powsim_tables(genes, spikes, spike_info)
    adata.obs = pd.DataFrame({"condition": "SCRB-seq", "batch": adata.obs["replicate"], "kept": True})
    return adata


def _powsim_tables(genes: Path, spikes: Path, spike_info: Path) -> AnnData:
    """One protocol of Ziegenhain et al., as the R package powsimR has it."""
    info, gene_counts, spike_counts = (as_frame(only_object(path)) for path in (spike_info, genes, spikes))
    adata = _with_spikes(gene_counts.T, spike_counts[gene_counts.columns].T, info["SpikeInput"])
    adata.var["spike_length"] = info["Lengths"].astype(float)
    adata.var_names = adata.var_names.str.replace("gERCC", "ERCC")
    adata.obs["replicate"] = [name.split("_")[-2][-1] for name in adata.obs_names]
    return adata


def zeisel(*, table: Path) -> AnnData:
    """Zeisel et al.'s brain cells: the UMIs of 1,000 genes, and of 57 spike-ins whose ids are not given.

    In ``obs``, ``condition`` is the cell type, ``batch`` the chip, and ``total`` the UMIs of all genes.
    """
    data = only_object(table)
    genes, spikes = as_frame(data["count.matrix.large"]).T, as_frame(data["ercc.matrix"]).T
    spikes = spikes.add_prefix("spike-")
    adata = _with_spikes(genes, spikes, pd.Series(data["trueMol"], spikes.columns))
    adata.obs = adata.obs.assign(
        condition=list(map(str, data["labels"])),
        batch=[name.partition("_")[0] for name in adata.obs_names],
        total=data["library.size"].to_numpy(),
        kept=True,
    )
    return adata


def deng(*, table: Path) -> dict[str, AnnData]:
    """Deng et al.'s blastocysts: ``alleles`` of all cells, and ``spikes`` of the few that have them."""
    data = only_object(table)
    a, b, spiked = (as_frame(data[key]).T for key in ("alleleA", "alleleB", "spikein_input"))
    a.columns = b.columns = make_index_unique(a.columns)
    counts = spiked.drop(["spikein_mol", "spikein_length"])
    spikes = _with_spikes(counts.iloc[:, :0], counts, spiked.loc["spikein_mol"])
    spikes.var["spike_length"] = spiked.loc["spikein_length"]
    return {"alleles": allele_counts(a, b), "spikes": spikes}


def reinius(*, table: Path) -> AnnData:
    """Reinius et al.'s SNP counts (allele a is C57BL/6), with each SNP's ``gene``.

    ``obs["split"]`` is the letter shared by the two halves of a split cell, and empty for other libraries.
    """
    data = only_object(table)
    adata = allele_counts(as_frame(data["refcount"]).T, as_frame(data["altcount"]).T)
    snps, cells = as_frame(data["featdata"]), as_frame(data["phenodata"])
    adata.var["gene"] = snps["feat"].astype(str)
    adata.var["chromosome"] = snps["chr"].astype(str)
    adata.obs["cell_type"] = cells["cell.type"].astype(str)
    adata.obs["sex"] = cells["sex"].astype(str)
    adata.obs["split"] = adata.obs_names.str.extract(r"\.split\.(\w+)\.", expand=False).fillna("")
    return adata


def _with_spikes(genes: pd.DataFrame, spikes: pd.DataFrame, molecules: pd.Series) -> AnnData:
    counts = pd.concat([genes, spikes], axis=1)
    var = pd.DataFrame({"molecules": molecules.astype(float).reindex(counts.columns)})
    var.index = make_index_unique(counts.columns.rename(None))
    return AnnData(counts.to_numpy(float), obs=pd.DataFrame(index=counts.index), var=var)
