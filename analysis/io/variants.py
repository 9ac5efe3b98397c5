"""The SNPs that tell two alleles apart, from VCF files."""

import logging
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pysam

from analysis.ase.snps import effective_length, snp_status
from analysis.chromosomes import plain_chromosome
from analysis.errors import InputError
from analysis.io.files import PathLike, open_text, reading
from analysis.io.genomics.annotation import gene_records

log = logging.getLogger(__name__)

#: In `samples`, this stands for the reference genome itself.
REFERENCE = "REF"
BASES = frozenset("ACGT")
_TRANSCRIPT = re.compile(r'transcript_id +"?([^";]+)')


def read_snps(
    vcf: PathLike | Sequence[PathLike],
    *,
    gtf: PathLike | None = None,
    read_length: int = 100,
    fragment_length: int = 300,
    samples: Sequence[str] | None = None,
) -> pd.DataFrame:
    """Read SNPs and apply Kim et al.'s filters.

    Parameters
    ----------
    vcf
        Gzipped or not. Give several where SNPs and indels come apart. A FILTER of ``.`` counts as passed.
    gtf
        With it, a SNP must lie in an exon of exactly one gene.
    read_length, fragment_length
        In bases; the fragment length is the library's mean.
    samples
        Two parents, whose homozygous differences are taken, or one individual, whose heterozygous sites are.
        A parent may be ``"REF"``, or strains joined by commas, which must then agree. Not needed for a VCF
        with one sample, or with none: then allele A is REF and B is ALT.

    Returns
    -------
    Indexed by ``chromosome:position``: ``chromosome``, ``position`` (from 1), ``base_a``, ``base_b`` and
    ``status`` (``ok``, or why not). With `gtf` also ``gene``, and the effective ``length`` in the longest
    transcript that holds the SNP.
    """
    paths = [vcf] if isinstance(vcf, str | os.PathLike) else list(vcf)
    sites, gaps = [], []
    for path in paths:
        for chromosome, position, span, a, b, passed in _differences(path, samples):
            if len(a) != len(b) or not BASES.issuperset(a + b):
                gaps.append((chromosome, position, position + span - 1))
            else:
                sites += [(chromosome, position + k, x, b[k], passed) for k, x in enumerate(a) if x != b[k]]
    if not sites:
        raise InputError(
            f"{paths[0]}: no SNP tells the two alleles apart. For an inbred strain crossed with the "
            f"reference, give the samples as {REFERENCE} and that strain"
        )
    snps = pd.DataFrame(sites, columns=["chromosome", "position", "base_a", "base_b", "passed"])
    snps = snps.drop_duplicates(["chromosome", "position", "base_a", "base_b"])
    ambiguous = snps.duplicated(["chromosome", "position"], keep=False)
    indels = pd.DataFrame(gaps, columns=["chromosome", "position", "end"])
    plain = {name: plain_chromosome(name) for name in {*snps["chromosome"].unique(), *indels["chromosome"]}}
    placed, indels = (table.assign(chromosome=table["chromosome"].map(plain)) for table in (snps, indels))
    snps["status"] = snp_status(placed, indels, read_length=read_length).mask(
        ambiguous, "more than two alleles"
    )

    if gtf is not None:
        found = _in_transcripts(placed, gtf)
        longest = found.sort_values("total", ascending=False, kind="stable").groupby("snp").first()
        genes = found.groupby("snp")["gene"].nunique().reindex(snps.index, fill_value=0)
        snps["gene"] = longest["gene"]
        lengths = {"read_length": read_length, "fragment_length": fragment_length}
        snps["length"] = pd.Series(
            effective_length(longest["at"], longest["total"], **lengths), longest.index
        )
        snps.loc[(snps["status"] == "ok") & (genes == 0), "status"] = "not in an exon"
        snps.loc[(snps["status"] == "ok") & (genes > 1), "status"] = "in several genes"
    snps = snps.drop(columns="passed").drop_duplicates(["chromosome", "position"])
    log.info("%s of %s SNPs pass the filters.", f"{(snps['status'] == 'ok').sum():,}", f"{len(snps):,}")
    return snps.set_index((snps["chromosome"] + ":" + snps["position"].astype(str)).rename("snp"))


def _differences(
    path: PathLike, samples: Sequence[str] | None
) -> Iterator[tuple[str, int, int, str, str, bool]]:
    """Chromosome, position, reference span, both alleles and the filter's verdict, wherever they differ."""
    with reading(path) as file, _tidied(file) as stream, _parsed(stream) as vcf:
        groups = _groups(list(vcf.header.samples), samples)
        vcf.subset_samples({name for group in groups for name in group})
        for record in vcf:
            alleles = [allele.upper() for allele in record.alleles]
            passed = all(name.upper() == "PASS" for name in record.filter)
            for a, b in _pairs(record, groups):
                if a != b:
                    yield record.chrom, record.pos, len(record.ref), alleles[a], alleles[b], passed


def _tidied(path: Path) -> IO[bytes]:
    """A plain VCF without what editors add and htslib refuses: a byte-order mark and blank lines."""
    if path.suffix.lower() == ".gz":
        return path.open("rb")
    copy = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
    with open_text(path) as lines:
        copy.write(b"##fileformat=VCFv4.4\n")
        copy.writelines(f"{line.rstrip()}\n".encode() for line in lines if not line.isspace())
    copy.seek(0)
    return copy


def _parsed(stream: IO[bytes]) -> Any:
    pysam.set_verbosity(0)
    try:
        return pysam.VariantFile(stream)  # type: ignore[arg-type]
    except ValueError:
        raise InputError("is not a VCF: it lacks the tab-separated #CHROM header") from None


def _groups(present: list[str], samples: Sequence[str] | None) -> list[list[str]]:
    """The VCF's samples that make up each parent (none for the reference), or the one individual."""
    chosen = [samples] if isinstance(samples, str) else list(samples or present)
    listed = ", ".join(present[:20]) or "none"
    if len(chosen) > (2 if samples else 1):
        raise InputError(f"name two parents or one individual as the samples; it has {listed}")
    groups = [[name for name in group.split(",") if name != REFERENCE or name in present] for group in chosen]
    if unknown := [name for group in groups for name in group if name not in present]:
        raise InputError(f"has no sample {unknown[0]!r}; it has {listed}")
    if len(groups) == 1 and len(groups[0]) != 1:
        raise InputError("a single sample must be one individual of the VCF")
    return groups


def _pairs(record: Any, groups: list[list[str]]) -> list[Sequence[int]]:
    """The indices of alleles A and B in a record, if both are known."""
    if not groups:
        return [(0, k) for k, alt in enumerate(record.alleles) if k and alt not in ("<NON_REF>", "<*>")]
    if len(groups) == 1:
        call = record.samples[0]
        pair = call.allele_indices
        return [pair if call.phased else sorted(pair)] if len(pair) == 2 and None not in pair else []
    a, b = (
        {k for name in group for k in record.samples[name].allele_indices or [None]} or {0}
        for group in groups
    )
    return [(a.pop(), b.pop())] if len(a) == len(b) == 1 and None not in a | b else []


def _in_transcripts(snps: pd.DataFrame, gtf: PathLike) -> pd.DataFrame:
    """By SNP and transcript: ``snp``, ``gene``, its place ``at`` and the transcript's ``total``."""
    rows, symbols = [], {}
    with reading(gtf) as file, open_text(file) as stream:
        for gene, symbol, row in gene_records(stream):
            if symbol:
                symbols[gene] = symbol
            if row[2] == "exon" and (transcript := _TRANSCRIPT.search(row[8])):
                rows.append((row[0], transcript[1], gene, int(row[3]), int(row[4])))
        if not rows:
            raise InputError("has no exons with a gene_id and a transcript_id, as a GTF file does")
    exons = pd.DataFrame(rows, columns=["chromosome", "transcript", "gene", "start", "end"]).drop_duplicates()
    exons = exons.sort_values("start", kind="stable")
    unique = pd.Series(symbols, dtype=object).drop_duplicates(keep=False)
    exons["gene"] = exons["gene"].map(unique).astype(object).fillna(exons["gene"])
    size = exons["end"] - exons["start"] + 1
    transcripts = size.groupby([exons["chromosome"], exons["transcript"]])
    exons["before"], exons["total"] = transcripts.cumsum() - size, transcripts.transform("sum")

    parts, snps_of = [], snps.groupby("chromosome").indices
    for chromosome, part in exons.groupby("chromosome"):
        if (here := snps_of.get(plain_chromosome(chromosome))) is None:
            continue
        sites = snps["position"].iloc[here].sort_values()
        first = sites.searchsorted(part["start"])
        inside = sites.searchsorted(part["end"], "right") - first
        hit = sites.iloc[np.repeat(first - np.cumsum(inside) + inside, inside) + np.arange(inside.sum())]
        part = part.iloc[np.repeat(np.arange(len(part)), inside)]
        parts.append(part.assign(snp=hit.index, at=part["before"] + hit.to_numpy() - part["start"] + 1))
    if not any(map(len, parts)):
        raise InputError(f"{gtf}: no SNP lies in any of its exons; is it of the same genome as the VCF?")
    return pd.concat(parts)
