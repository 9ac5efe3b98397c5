"""The transcripts and genes that SNPs lie in."""

import re

import numpy as np
import pandas as pd

from analysis.chromosomes import plain_chromosome
from analysis.errors import InputError
from analysis.io.files import PathLike, open_text, reading
from analysis.io.genomics.annotation import gene_records

_TRANSCRIPT = re.compile(r'transcript_id +"?([^";]+)')


def read_exons(gtf: PathLike) -> pd.DataFrame:
    """A GTF's exons: ``chromosome``, ``transcript``, ``gene``, ``start`` and ``end``.

    A gene goes by its symbol, unless another has the same. ``before`` counts the transcript's bases in exons
    further left, and ``total`` all of them.
    """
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
    return exons.assign(before=transcripts.cumsum() - size, total=transcripts.transform("sum"))


def gene_spans(exons: pd.DataFrame) -> pd.DataFrame:
    """Each gene from its first exon to its last."""
    return exons.groupby(["chromosome", "gene"], as_index=False).agg({"start": "min", "end": "max"})


def overlaps(snps: pd.DataFrame, stretches: pd.DataFrame) -> pd.DataFrame:
    """A row of `stretches` for each SNP within it, with that SNP's label as ``snp``, and its ``position``.

    The chromosomes of `snps` must have plain names.
    """
    parts, snps_of = [], snps.groupby("chromosome").indices
    for chromosome, part in stretches.groupby("chromosome"):
        sites = snps["position"].iloc[snps_of.get(plain_chromosome(chromosome), [])].sort_values()
        first = sites.searchsorted(part["start"])
        inside = sites.searchsorted(part["end"], "right") - first
        hit = sites.iloc[np.repeat(first - np.cumsum(inside) + inside, inside) + np.arange(inside.sum())]
        repeated = part.iloc[np.repeat(np.arange(len(part)), inside)]
        parts.append(repeated.assign(snp=hit.index, position=hit.to_numpy()))
    return pd.concat(parts)
