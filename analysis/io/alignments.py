"""Allele counts per cell from BAM or SAM files."""

import logging
import os
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pysam
from anndata import AnnData
from scipy import sparse

from analysis.ase.ratios import LAYERS
from analysis.chromosomes import plain_chromosome
from analysis.errors import InputError
from analysis.io.files import PathLike, reading

log = logging.getLogger(__name__)

MIN_MAPPING_QUALITY = 10
MIN_BASE_QUALITY = 13
UNUSABLE = 0x4 | 0x100 | 0x200 | 0x800  # unmapped, secondary, failed, supplementary
DUPLICATE = 0x400
ALIGNED, READ_ONLY, REFERENCE_ONLY = (0, 7, 8), (1, 4), (2, 3)  # CIGAR operations

#: One chromosome's SNPs in order: positions from 0, and each one's column and two bases.
Sites = tuple[list[int], list[tuple[int, str, str]]]


def count_alleles(
    bams: PathLike | Sequence[PathLike],
    snps: pd.DataFrame,
    *,
    cell_tag: str | None = None,
    umi_tag: str | None = None,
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
        Count distinct values of this tag.

    Returns
    -------
    Cells x SNPs, with the sparse layers ``allele_a`` and ``allele_b``.
    """
    paths = [Path(bams)] if isinstance(bams, str | os.PathLike) else list(map(Path, bams))
    kept = snps[snps["status"] == "ok"].drop(columns="status").rename_axis(None)
    if kept.empty or not paths:
        raise InputError("no SNP passes the filters" if paths else "no alignment files were given")
    sites: dict[str, Sites] = {}
    for chromosome, part in kept.reset_index(drop=True).sort_values("position").groupby("chromosome"):
        described = zip(part.index, part["base_a"], part["base_b"], strict=True)
        sites[plain_chromosome(chromosome)] = (part["position"] - 1).tolist(), list(described)

    cells: dict[str, int] = {}
    entries = []
    for path, name in zip(paths, _names(paths), strict=True):
        with reading(path) as file, pysam.AlignmentFile(str(file), check_sq=False) as alignments:
            tally = Counter(_molecules(alignments, sites, cell_tag, umi_tag))
        prefix = name if cell_tag is None else f"{name}:" * (len(paths) > 1)
        for barcode in [""] if cell_tag is None else sorted({key[0] for key in tally}):
            cells[prefix + barcode] = len(cells)
        rows = [(cells[prefix + cell], column, allele, n) for (cell, column, allele), n in tally.items()]
        entries.append(np.array(rows, np.int32).reshape(-1, 4))
        if not tally:
            log.warning("%s has no usable read at any SNP.", path.name)
    row, column, allele, count = np.concatenate(entries).T
    if not len(count):
        tags = " and ".join(tag for tag in (cell_tag, umi_tag) if tag)
        raise InputError(
            f"no uniquely mapped read{f' with the tags {tags}' * bool(tags)} shows either allele of any SNP; "
            "are the alignments and the VCF of the same genome?"
        )
    shape = len(cells), len(kept)
    layers = {
        name: sparse.csr_matrix((count[allele == k], (row[allele == k], column[allele == k])), shape)
        for k, name in enumerate(LAYERS)
    }
    return AnnData(obs=pd.DataFrame(index=list(cells)), var=kept, layers=layers)


def _names(paths: list[Path]) -> list[str]:
    """A distinct name for each file."""
    for names in ([path.stem for path in paths], [path.absolute().parent.name for path in paths]):
        if len(set(names)) == len(paths):
            return names
    raise InputError("the alignment files must differ in their names, or else in their folders' names")


def _molecules(
    alignments: Any, sites: dict[str, Sites], cell_tag: str | None, umi_tag: str | None
) -> Iterator[tuple[str, int, int]]:
    """The cell, SNP column and allele (0 or 1) of every fragment or molecule of one file."""
    by_id = [sites.get(plain_chromosome(name)) for name in alignments.references]
    if not any(by_id):
        raise InputError(f"is not aligned to any chromosome of the SNPs, such as {next(iter(sites))!r}")
    in_order = alignments.header.to_dict().get("HD", {}).get("SO") == "coordinate"
    skipped = UNUSABLE if umi_tag else UNUSABLE | DUPLICATE
    votes: dict[tuple[str, int, str], int] = {}
    reach = (-1, -1)  # the last SNP that has a vote
    for read in alignments.fetch(until_eof=True):
        if read.flag & skipped or (here := by_id[read.reference_id]) is None:
            continue
        positions, start = here[0], read.reference_start
        first = bisect_left(positions, start)
        if first == len(positions) or positions[first] >= (read.reference_end or 0) or not _unique(read):
            continue
        cell = _tag(read, cell_tag) if cell_tag else ""
        molecule = _tag(read, umi_tag) if umi_tag else read.query_name
        if cell is None or molecule is None:
            continue
        if in_order and (read.reference_id, start) > reach:  # no later read can change these votes
            yield from _decided(votes)
            votes = {}
        for index, base in _bases(read, positions, first):
            column, a, b = here[1][index]
            votes[cell, column, molecule] = votes.get((cell, column, molecule), 0) + (base == a) - (base == b)
            reach = max(reach, (read.reference_id, positions[index]))
    yield from _decided(votes)


def _decided(votes: dict[tuple[str, int, str], int]) -> Iterator[tuple[str, int, int]]:
    return ((cell, column, int(lead < 0)) for (cell, column, _), lead in votes.items() if lead)


def _unique(read: Any) -> bool:
    """Whether the read belongs where it is, whichever allele it carries."""
    return read.mapping_quality >= MIN_MAPPING_QUALITY and all(
        not read.has_tag(tag) or read.get_tag(tag) == 1 for tag in ("NH", "vW")
    )


def _tag(read: Any, tag: str) -> str | None:
    """A tag's value; None where it is absent, or is STARsolo's ``-``."""
    value = str(read.get_tag(tag)) if read.has_tag(tag) else "-"
    return None if value == "-" else value


def _bases(read: Any, positions: list[int], index: int) -> Iterator[tuple[int, str]]:
    """The index of each SNP from `index` on that the read covers with a good base, and that base."""
    sequence, qualities = read.query_sequence, read.query_qualities
    reference, query = read.reference_start, 0
    for operation, length in read.cigartuples if sequence else ():
        if operation in ALIGNED:
            index = bisect_left(positions, reference, index)
            while index < len(positions) and positions[index] < reference + length:
                at = query + positions[index] - reference
                if qualities is None or qualities[at] >= MIN_BASE_QUALITY:
                    yield index, sequence[at]
                index += 1
        query += length * (operation in ALIGNED or operation in READ_ONLY)
        reference += length * (operation in ALIGNED or operation in REFERENCE_ONLY)
