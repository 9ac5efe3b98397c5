"""Counting alleles in a droplet BAM file, beside a plain pysam loop and beside only decompressing the file.

The reads are simulated, with Cell Ranger's tags, 5,000 cells, and a SNP every 150 bases, as between C57BL/6
and CAST mice. The loop must give the same counts.
"""

import argparse
import tempfile
import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pysam

from analysis.io.alignments import count_alleles

GENES, GENE_SPAN, SPACING, CELLS, READ, READS_PER_UMI = 2000, 1500, 150, 5000, 91, 3


def words(rng: np.random.Generator, letters: str, n: int, length: int) -> np.ndarray:
    codes = np.frombuffer(letters.encode(), np.uint8)[
        rng.integers(len(letters), size=(n, length), dtype=np.uint8)
    ]
    return codes.view(f"S{length}").ravel().astype(str)


def simulate(bam: Path, reads: int) -> pd.DataFrame:
    """Write the file, and return its SNPs."""
    rng, molecules = np.random.default_rng(0), reads // READS_PER_UMI
    genome = words(rng, "ACGT", 1, GENES * GENE_SPAN + 500)[0]
    other = bytearray(genome, "ascii")
    other[::SPACING] = other[::SPACING].translate(bytes.maketrans(b"ACGT", b"GTAC"))
    parents = genome, other.decode()
    levels = rng.lognormal(0, 1.5, GENES)
    ends = rng.choice(GENES, molecules, p=levels / levels.sum()) * GENE_SPAN + GENE_SPAN - READ
    cells, umis = (
        words(rng, "ACGT", CELLS, 16)[rng.integers(CELLS, size=molecules)],
        words(rng, "ACGT", molecules, 12),
    )
    of = rng.integers(molecules, size=reads)
    starts, qualities = ends[of] - rng.integers(500, size=reads), words(rng, "FFFFFFFFFFF:,", reads, READ)
    with (sam := bam.with_suffix(".sam")).open("w") as out:
        out.write(f"@HD\tVN:1.6\tSO:coordinate\n@SQ\tSN:1\tLN:{len(genome)}\n")
        for k in np.argsort(starts).tolist():
            at, cell, umi = starts[k], cells[of[k]], umis[of[k]]
            bases = parents[of[k] % 2][at : at + READ]
            line = (
                f"A00228:279:HFWFVDMXX:1:{k} 0 1 {at + 1} 255 {READ}M * 0 0 {bases} {qualities[k]} "
                f"NH:i:1 HI:i:1 AS:i:89 GX:Z:ENSMUSG{at // GENE_SPAN:011} RE:A:E RG:Z:run:0:1:HFWFVDMXX:1 "
                f"CR:Z:{cell} CY:Z:{'F' * 16} CB:Z:{cell}-1 UR:Z:{umi} UY:Z:{'F' * 12} UB:Z:{umi}\n"
            )
            out.write(line.replace(" ", "\t"))
    pysam.view("-1", "-o", str(bam), str(sam), catch_stdout=False)
    at = np.arange(0, len(genome), SPACING)
    alleles = {f"base_{name}": list(parent[::SPACING]) for name, parent in zip("ab", parents, strict=True)}
    columns = {
        "chromosome": "1",
        "position": at + 1,
        **alleles,
        "status": "ok",
        "gene": (at // GENE_SPAN).astype(str),
    }
    return pd.DataFrame(columns, index=at.astype(str))


def plain_loop(bam: Path, snps: pd.DataFrame) -> list[int]:
    """The molecules of each allele, summed over SNPs. No simulated read is spliced or clipped."""
    positions, base_a, votes = (snps["position"] - 1).tolist(), snps["base_a"].tolist(), Counter()
    with pysam.AlignmentFile(str(bam)) as reads:
        for read in reads:
            start = read.reference_start
            for k in range(bisect_left(positions, start), bisect_left(positions, read.reference_end)):
                if read.get_tag("NH") == 1 and read.query_qualities[positions[k] - start] >= 13:
                    is_a = read.query_sequence[positions[k] - start] == base_a[k]
                    votes[read.get_tag("CB"), read.get_tag("UB"), k] += 1 if is_a else -1
    return [sum(sign * lead > 0 for lead in votes.values()) for sign in (1, -1)]


def ours(bam: Path, snps: pd.DataFrame) -> list[int]:
    alleles = count_alleles(bam, snps, cell_tag="CB", umi_tag="UB")
    return [int(alleles.layers[name].sum()) for name in ("allele_a", "allele_b")]


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = function(*arguments)
    return time.process_time() - start, result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reads", type=int, default=1_500_000)
    reads = parser.parse_args().reads
    with tempfile.TemporaryDirectory() as folder:
        bam = Path(folder) / "cells.bam"
        ours(bam, simulate(bam, 100))  # compiles
        snps = simulate(bam, reads)
        (seconds, counts), (slow, expected) = timed(ours, bam, snps), timed(plain_loop, bam, snps)
        floor, _ = timed(pysam.view, "-c", str(bam))
    assert counts == expected, (counts, expected)
    print(f"{reads:,} reads in {seconds:.2f} s of one core: {reads / seconds / 1e6:.2f} million a second")
    print(f"{slow / seconds:.1f} times as fast as the loop, which makes no counts by gene")
    print(f"{seconds / floor:.1f} times as long as samtools view -c")
