"""Allele counts per cell from BAM, SAM or CRAM files."""

import logging
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from analysis.ase.counts import LAYERS
from analysis.chromosomes import plain_chromosome
from analysis.errors import InputError
from analysis.io.files import PathLike
from analysis.io.genomics.alignment_files import blocks, likely_cell_tag, open_alignments
from analysis.io.genomics.bam import records
from analysis.io.genomics.barcodes import Cells, read_barcodes
from analysis.io.genomics.molecules import Sites, Tally, Votes
from analysis.io.names import listed

log = logging.getLogger(__name__)

UNUSABLE = 0x4 | 0x100 | 0x200 | 0x800  # unmapped, secondary, failed, supplementary
DUPLICATE = 0x400
#: SNPs are misplaced if more than this share of bases, of at least so many, is neither allele (chance: 0.5).
MOST_FOREIGN, FEWEST_JUDGED = 0.25, 200


def count_alleles(
    bams: PathLike | Sequence[PathLike],
    snps: pd.DataFrame,
    *,
    cell_tag: str | None = None,
    umi_tag: str | None = None,
    barcodes: PathLike | Iterable[str] | None = None,
    reference: PathLike | None = None,
) -> AnnData:
    """Count the fragments, or molecules, that show each allele of each SNP in each cell.

    A read counts if it is mapped uniquely and not marked as failed, as a duplicate (unless UMIs are counted)
    or by STAR's WASP filter. Overlapping mates, or the reads of one UMI, count once, for the allele that most
    of them show.

    Parameters
    ----------
    bams
        One file for each cell, which takes the file's name (or its folder's, where those are all the same).
        They need no index or order.
    snps
        As `read_snps` gives them. Those whose ``status`` is ``ok`` are counted.
    cell_tag
        The tag that names a read's cell. With several files, cells are named ``file:barcode``.
    umi_tag
        Count distinct values of this tag. Reads without one are left out.
    barcodes
        Keep only these cells: their barcodes, or a file of them.
    reference
        The genome's FASTA, for CRAM files.

    Returns
    -------
    Cells x SNPs, with the sparse layers ``allele_a`` and ``allele_b``. Where SNPs have genes, `gene_counts`
    gives the counts by gene.
    """
    paths = [Path(bams)] if isinstance(bams, str | os.PathLike) else list(map(Path, bams))
    kept = snps[snps["status"] == "ok"].drop(columns="status").rename_axis(None)
    if kept.empty or not paths:
        raise InputError("no SNP passes the filters" if paths else "no alignment files were given")
    for tag in (cell_tag, umi_tag):
        if tag is not None and not re.fullmatch("[A-Za-z][A-Za-z0-9]", tag):
            raise InputError(f"a tag is two characters, such as CB or UB, and not {tag!r}")
    cells = Cells(cell_tag, read_barcodes(barcodes) if isinstance(barcodes, str | os.PathLike) else barcodes)
    tally = Tally(Sites(kept))

    counted = 0
    for path, name in zip(paths, _names(paths), strict=True):
        with open_alignments(path, reference) as alignments:
            tag = cell_tag or likely_cell_tag(alignments)
        cells.start_file(name, is_alone=len(paths) == 1, likely_tag=tag)
        with open_alignments(path, reference) as alignments:
            counted += (bases := _read(alignments, tally, cells, tag, umi_tag))
        if not bases:
            log.warning("%s has no usable read at any SNP.", path.name)
    cells.check_any_listed()
    if not counted:
        tags = " and ".join(tag for tag in (cell_tag, umi_tag) if tag)
        raise InputError(
            f"no uniquely mapped read{f' with the tags {tags}' * bool(tags)} shows either allele of any SNP; "
            "are the alignments and the VCF of the same genome?"
        )
    if cells.wanted is not None:
        log.info(
            "%s cells have a read at a SNP; %s were listed.",
            f"{len(cells.found):,}",
            f"{len(cells.wanted):,}",
        )
    return _assembled(tally, cells, kept)


def gene_counts(alleles: AnnData) -> AnnData:
    """Cells x genes from what `count_alleles` returned, with each molecule or fragment counted once.

    Summing a gene's SNPs would count a molecule at every SNP that it covers. Where the SNPs are not all
    phased together, the phase set or single SNP with the most molecules stands for the gene. ``var`` has the
    ``chromosome``, and the number of ``snps`` used.
    """
    if "genes" not in alleles.uns:
        raise InputError("the SNPs have no genes: read them with a GTF")
    layers = {name: alleles.obsm[f"gene_{name}"].copy() for name in LAYERS}
    return AnnData(obs=alleles.obs.copy(), var=alleles.uns["genes"].copy(), layers=layers)


def _names(paths: list[Path]) -> list[str]:
    """A distinct name for each file."""
    for names in ([path.stem for path in paths], [path.absolute().parent.name for path in paths]):
        if len(set(names)) == len(paths):
            return names
    raise InputError("the alignment files must differ in their names, or else in their folders' names")


def _ranges(references: Sequence[str], sites: Sites) -> np.ndarray:
    """The range of sites on each of a file's references."""
    plain = list(map(plain_chromosome, references))
    absent = sorted(sites.ranges.keys() - set(plain))
    if len(absent) == len(sites.ranges):
        raise InputError(
            f"is not aligned to any chromosome of the SNPs, such as {listed(absent, 3)}; it has "
            f"{listed(references, 3)}. If only the names differ, change them: bcftools annotate --rename-chrs"
        )
    if absent:
        log.warning("The alignments have no chromosome %s, whose SNPs stay uncounted.", listed(absent))
    return np.array([sites.ranges.get(name, (0, 0)) for name in plain], np.int64)


def _read(alignments: Any, tally: Tally, cells: Cells, cell_tag: str | None, umi_tag: str | None) -> int:
    """Add one file to `tally`, and return the number of its bases that showed an allele."""
    sites, ranges = tally.sites, _ranges(alignments.references, tally.sites)
    in_order = alignments.header.to_dict().get("HD", {}).get("SO") == "coordinate"
    rules = (
        UNUSABLE if umi_tag else UNUSABLE | DUPLICATE,
        records.tag_code(cell_tag),
        records.tag_code(umi_tag),
    )
    place, rest, shown, foreign = np.zeros(2, np.int64), b"", 0, 0
    for block in blocks(alignments):
        data = rest + block
        votes = np.empty((len(data), 5), np.int64)  # memory that is never written costs nothing
        used, count = records.scan(
            np.frombuffer(data, np.uint8),
            ranges,
            sites.positions,
            sites.bases,
            *rules,
            place,
            in_order,
            votes,
        )
        if used == records.OUT_OF_ORDER:
            raise InputError("is not sorted, although its header says so; sort it with samtools sort")
        if used == records.MALFORMED:
            raise InputError("is damaged: a record is not valid BAM")
        rest, votes = data[used:], votes[:count]
        cell, lead = cells.number(votes, data), votes[:, records.VOTE].astype(np.int32)
        cast = Votes(cell, votes[:, records.MOLECULE], votes[:, records.SNP].astype(np.int32), lead)
        cast, foreign = cast.take((cell >= 0) & (lead != 0)), foreign + np.sum((cell >= 0) & (lead == 0))
        shown += len(cast.lead)
        tally.add(cast, (*ranges[place[0]], place[1]) if in_order else None)
    if rest:
        raise InputError("is damaged or cut short: it ends within a record")
    if shown + foreign >= FEWEST_JUDGED and foreign > MOST_FOREIGN * (shown + foreign):
        raise InputError(
            f"{foreign / (shown + foreign):.0%} of its bases at the SNPs are neither allele, so the VCF "
            "is probably for another assembly of the genome"
        )
    tally.finish_file()
    return shown


def _assembled(tally: Tally, cells: Cells, snps: pd.DataFrame) -> AnnData:
    """The counts, with the cells in the order of their files and then of their names."""
    order = sorted(range(len(cells.found)), key=cells.found.__getitem__)
    layers = {name: counts[order] for name, counts in zip(LAYERS, tally.by_snp(len(order)), strict=True)}
    alleles = AnnData(obs=pd.DataFrame(index=[cells.found[k][1] for k in order]), var=snps, layers=layers)
    sites = tally.sites
    if len(sites.gene_names):
        by_gene, is_used = tally.by_gene(len(order))
        for name, counts in zip(LAYERS, by_gene, strict=True):
            alleles.obsm[f"gene_{name}"] = counts[order]
        used = snps.iloc[sites.rows[is_used]].groupby("gene")["chromosome"]
        genes = used.agg(chromosome="first", snps="size").reindex(sites.gene_names)
        alleles.uns["genes"] = genes.rename_axis(None)
        if unused := np.count_nonzero(~is_used & (sites.genes >= 0)):
            log.info("Counts by gene leave out %s SNPs that are not phased with those used.", f"{unused:,}")
    return alleles
