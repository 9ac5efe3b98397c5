"""A parent's genome: the reference with that parent's base at each SNP."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd
import pysam

from analysis.chromosomes import plain_chromosome
from analysis.errors import InputError
from analysis.io.files import PathLike, reading
from analysis.io.names import listed

#: SNPs with these statuses are in doubt. Those that other filters drop are real, and still hinder alignment.
DOUBTFUL = ("not PASS", "more than two alleles")
MOST_MISMATCHED = 0.05  # the share of SNPs whose REF may differ from the genome


def parent_sequences(
    fasta: PathLike, snps: pd.DataFrame, allele: Literal["a", "b"]
) -> Iterator[tuple[str, bytes]]:
    """The name and bases of each sequence. Indels are not applied, so positions stay those of the reference.

    Parameters
    ----------
    snps
        As `analysis.io.variants.read_snps` gives them, with every status.
    """
    snps = snps[~snps["status"].isin(DOUBTFUL)]
    rows_of = {plain_chromosome(name): rows for name, rows in snps.groupby("chromosome").indices.items()}
    placed = mismatched = 0
    with reading(fasta) as path, pysam.FastxFile(str(path), persist=False) as sequences:
        for sequence in sequences:
            name, bases = (
                str(sequence.name),
                np.frombuffer(bytearray(str(sequence.sequence).upper(), "ascii"), "S1"),
            )
            here = snps.iloc[rows_of.get(plain_chromosome(name), [])]
            at = here["position"].to_numpy() - 1
            if at.max(initial=-1) >= len(bases):
                raise InputError(
                    f"its sequence {name} ends before the VCF's last SNP: they are of two assemblies"
                )
            placed += len(at)
            mismatched += int(np.sum(bases[at] != here["base_ref"].to_numpy("S1")))
            bases[at] = here[f"base_{allele}"].to_numpy("S1")
            yield name, bases.tobytes()
        if not placed:
            raise InputError(f"has none of the VCF's chromosomes, such as {listed(rows_of, 3)}")
        if mismatched > MOST_MISMATCHED * placed:
            raise InputError(
                f"differs from the VCF's REF at {mismatched:,} of {placed:,} SNPs: they are of two assemblies"
            )
