"""The paper's SNP filters, and how much of a transcript's reads a SNP can see."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.chromosomes import plain_chromosome
from analysis.errors import InputError
from analysis.procedure import Procedure, is_published

#: A SNP with this many others within a read length is dropped.
CROWDED = 4


def effective_length(
    position: ArrayLike, transcript_length: ArrayLike, *, read_length: int = 100, fragment_length: int = 300
) -> np.ndarray:
    """The number of fragment starts from which either read of a pair covers a SNP (Supplementary Note 7).

    Parameters
    ----------
    position
        Of the SNP in the spliced transcript, from 1.
    transcript_length, read_length, fragment_length
        In bases. A transcript shorter than a fragment gives 1.
    """
    if not 0 < read_length <= fragment_length:
        raise InputError("the read length must be positive, and the fragment length at least as large")
    position, total = np.asarray(position), np.asarray(transcript_length)
    d = np.minimum(position, total - position + 1)
    conditions = [total < fragment_length, d <= read_length, d <= fragment_length]
    values = [np.ones_like(d), d, read_length + np.maximum(0, d - fragment_length + read_length)]
    return np.select(conditions, values, 2 * read_length)


def snp_status(
    snps: pd.DataFrame, indels: pd.DataFrame, *, read_length: int = 100, procedure: Procedure = "default"
) -> pd.Series:
    """``"ok"``, or the first of the paper's four filters that a SNP fails.

    Parameters
    ----------
    snps
        ``chromosome``, ``position`` and ``passed`` (the caller's own filter) of every SNP between the
        haplotypes. Failed ones still count as neighbours.
    indels
        ``chromosome``, and the ``position`` and ``end`` of the reference bases that each one replaces.
    procedure
        The fourth filter, of the X chromosome, suits male cells and applies only if this is ``"published"``.
    """
    neighbours, near_indel = np.zeros(len(snps), int), np.zeros(len(snps), bool)
    indels_of = indels.groupby("chromosome", observed=True).indices
    for chromosome, rows in snps.groupby("chromosome", observed=True).indices.items():
        at = snps["position"].to_numpy()[rows]
        low, high, sites = at - read_length, at + read_length, np.unique(at)
        neighbours[rows] = np.searchsorted(sites, high, "right") - np.searchsorted(sites, low) - 1
        gaps = indels.iloc[indels_of.get(chromosome, [])]
        begun = np.searchsorted(np.sort(gaps["position"]), high, "right")
        near_indel[rows] = begun > np.searchsorted(np.sort(gaps["end"]), low)
    on_x = snps["chromosome"].astype("category").map(plain_chromosome).eq("X").to_numpy(bool)
    failures = {
        "not PASS": ~snps["passed"].to_numpy(bool),
        "too many SNPs nearby": neighbours >= CROWDED,
        "indel nearby": near_indel,
        "on X": on_x & is_published(procedure),
    }
    first = np.select(list(failures.values()), range(1, 5), 0)
    return pd.Series(np.array(["ok", *failures], object)[first], snps.index, name="status")
