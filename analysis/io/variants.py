"""The SNPs that tell two alleles apart, from VCF files."""

import logging
import os
from collections.abc import Sequence

import pandas as pd

from analysis.ase.snps import effective_length, snp_status
from analysis.chromosomes import plain_chromosome
from analysis.errors import InputError
from analysis.io.files import PathLike
from analysis.io.genomics import transcripts
from analysis.io.genomics.vcf import REFERENCE, differences
from analysis.io.names import listed
from analysis.procedure import Procedure

log = logging.getLogger(__name__)

BASES = frozenset("ACGT")
_SITE = ["chromosome", "position"]


def read_snps(
    vcf: PathLike | Sequence[PathLike],
    *,
    gtf: PathLike | None = None,
    read_length: int = 100,
    fragment_length: int = 300,
    samples: Sequence[str] | None = None,
    introns: bool = False,
    procedure: Procedure = "default",
) -> pd.DataFrame:
    """Read SNPs and apply Kim et al.'s filters.

    Parameters
    ----------
    vcf
        VCF, compressed or not, or BCF. Give several where SNPs and indels come apart.
    gtf
        With it, a SNP must lie in an exon of exactly one gene.
    read_length, fragment_length
        In bases; the fragment length is the library's mean.
    samples
        Two parents, whose homozygous differences are taken, or one individual, whose heterozygous sites are.
        A parent may be ``"REF"``, or strains joined by commas, which must then agree. ``["REF", "ALT"]``
        ignores the genotypes. Not needed for a VCF with one sample, or with none.
    introns
        Also keep a SNP that lies in no exon, but within exactly one gene.
    procedure
        ``"published"`` drops the X chromosome, as the paper did for its male cells.

    Returns
    -------
    Indexed by ``chromosome:position``: ``chromosome``, ``position`` (from 1), ``base_a``, ``base_b``,
    ``status`` (``ok``, or why not), ``base_ref`` and ``phase_set``. SNPs of a chromosome with the same phase
    set have allele A on the same copy; it is ``unphased`` where that is unknown. With `gtf` also ``gene``,
    and the effective ``length`` in the longest transcript that holds the SNP.
    """
    if introns and gtf is None:
        raise InputError("SNPs in introns can be given their genes only with a GTF")
    snps, indels = _variants([vcf] if isinstance(vcf, str | os.PathLike) else list(vcf), samples)
    plain = {name: plain_chromosome(name) for name in {*snps["chromosome"].unique(), *indels["chromosome"]}}
    placed, indels = (table.assign(chromosome=table["chromosome"].map(plain)) for table in (snps, indels))
    status = snp_status(placed, indels, read_length=read_length, procedure=procedure)
    snps.insert(4, "status", status.mask(placed.duplicated(_SITE, keep=False), "more than two alleles"))

    if gtf is not None:
        genes = _genes(placed, gtf, introns)
        found = genes.dropna(subset="total")
        lengths = {"read_length": read_length, "fragment_length": fragment_length}
        snps["gene"] = genes["gene"]
        snps["length"] = pd.Series(effective_length(found["at"], found["total"], **lengths), found.index)
        is_ok, count = snps["status"] == "ok", genes["genes"].reindex(snps.index, fill_value=0)
        snps.loc[is_ok & (count == 0), "status"] = "not in a gene" if introns else "not in an exon"
        snps.loc[is_ok & (count > 1), "status"] = "in several genes"
    snps = snps.drop(columns="passed").drop_duplicates(_SITE)
    log.info("%s of %s SNPs pass the filters.", f"{(snps['status'] == 'ok').sum():,}", f"{len(snps):,}")
    return snps.set_index((snps["chromosome"] + ":" + snps["position"].astype(str)).rename("snp"))


def _variants(paths: list[PathLike], samples: Sequence[str] | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The distinct SNPs, and the indels, of all the files. A change of several bases is a SNP at each."""
    sites, gaps = [], []
    for path in paths:
        for chromosome, position, reference, a, b, passed, phase_set in differences(path, samples):
            if len(a) != len(b) or not BASES.issuperset(a + b):
                gaps.append((chromosome, position, position + len(reference) - 1))
                continue
            for k, (x, y, ref) in enumerate(zip(a, b, reference.ljust(len(a), "N"), strict=False)):
                if x != y:
                    sites.append((chromosome, position + k, x, y, ref, phase_set, passed))
    if not sites:
        raise InputError(
            f"{paths[0]}: no SNP tells the two alleles apart. For an inbred strain crossed with the "
            f"reference, give the samples as {REFERENCE} and that strain"
        )
    snps = pd.DataFrame(sites, columns=[*_SITE, "base_a", "base_b", "base_ref", "phase_set", "passed"])
    return snps.drop_duplicates([*_SITE, "base_a", "base_b"]), pd.DataFrame(gaps, columns=[*_SITE, "end"])


def _genes(snps: pd.DataFrame, gtf: PathLike, introns: bool) -> pd.DataFrame:
    """For each SNP that lies in any: its ``gene``, and in how many ``genes`` it lies.

    A SNP in an exon is ``at`` a place in its longest transcript, of ``total`` bases.
    """
    exons = transcripts.read_exons(gtf)
    found = transcripts.overlaps(snps, exons)
    found["at"] = found["before"] + found["position"] - found["start"] + 1
    if introns:
        within = transcripts.overlaps(snps.drop(found["snp"].unique()), transcripts.gene_spans(exons))
        found = pd.concat([part for part in (found, within) if len(part)] or [found]).reindex(
            columns=found.columns
        )
    if found.empty:
        raise InputError(
            f"{gtf}: no SNP lies in any of its exons; is it of the same genome as the VCF? "
            f"Its chromosomes are {listed(exons['chromosome'].unique(), 3)}, "
            f"the VCF's {listed(snps['chromosome'].unique(), 3)}"
        )
    by_snp = found.sort_values("total", ascending=False, kind="stable").groupby("snp")
    return by_snp[["gene", "at", "total"]].first().assign(genes=by_snp["gene"].nunique())
