"""Read pairs of hybrid cells, simulated from the exons of the first megabase of human chromosome 9."""

import gzip

import numpy as np
import pandas as pd

from analysis.io.genomics.transcripts import read_exons

READ, FRAGMENT = 100, 260
COMPLEMENT = str.maketrans("ACGTN", "TGCAN")
GENES = ("DOCK8", "KANK1", "DMRT1", "DMRT3")


class Cross:
    """Parent A is the reference. Parent B differs at random, once in `spacing` bases of its exons.

    Every fragment is sequenced from both parents, with errors at the same places, so that the true share of
    allele A is exactly one half at every SNP.
    """

    def __init__(self, mirror, folder, spacing, error_rate=0.01, seed=0):
        self.rng, self.error_rate, self.folder = np.random.default_rng(seed), error_rate, folder
        self.fasta, self.gtf = mirror / "GRCh38_chr9_1Mb.fa", mirror / "GRCh38_chr9_1Mb.gtf"
        name, *lines = self.fasta.read_text().splitlines()
        reference = np.array(list("".join(lines).upper()))
        exons = read_exons(self.gtf).query(f"gene in {GENES} and end <= {len(reference)}")
        longest = exons.sort_values("total", kind="stable").groupby("gene")["transcript"].last()
        places = [
            np.concatenate(
                [np.arange(row.start - 1, row.end) for row in exons[exons["transcript"] == t].itertuples()]
            )
            for t in longest
        ]
        exonic = np.unique(np.concatenate(places))
        at = exonic[self.rng.random(len(exonic)) < 1 / spacing]
        other = reference.copy()
        other[at] = self._changed(reference[at])
        self.transcripts = [(reference[bases], other[bases]) for bases in places]
        records = {
            "#CHROM": name[1:].split()[0],
            "POS": at + 1,
            "ID": ".",
            "REF": reference[at],
            "ALT": other[at],
        }
        self.vcf = folder / "parents.vcf"
        pd.DataFrame(records).assign(QUAL=".", FILTER="PASS", INFO=".", FORMAT="GT", B="1/1").to_csv(
            self.vcf, sep="\t", index=False
        )

    def _changed(self, bases):
        return np.array(
            [self.rng.choice([other for other in "ACGT" if other != base]) for base in bases], "U1"
        )

    def reads(self, fragments, transcripts=None):
        """Gzipped first and second mates of so many fragments from each parent."""
        transcripts, mates = transcripts or self.transcripts, ([], [])
        sizes = np.array([len(a) - FRAGMENT for a, _ in transcripts])
        for k in self.rng.choice(len(sizes), fragments, p=sizes / sizes.sum()):
            start, errors = self.rng.integers(sizes[k]), self.rng.random(FRAGMENT) < self.error_rate
            for transcript in transcripts[k]:
                bases = transcript[start : start + FRAGMENT].copy()
                bases[errors] = self._changed(bases[errors])
                mates[0].append("".join(bases[:READ]))
                mates[1].append("".join(bases[: -READ - 1 : -1]).translate(COMPLEMENT))
        run = self.rng.integers(10**9)
        return [
            gzip.compress(
                "".join(f"@{run}.{k}\n{read}\n+\n{'F' * READ}\n" for k, read in enumerate(mate)).encode(), 1
            )
            for mate in mates
        ]

    def entry(self, **keys):
        """Its entry under `hybrids` in a manifest."""
        files = {"genome": self.fasta, "annotation": self.gtf, "variants": self.vcf}
        return {key: str(path) for key, path in files.items()} | {"parents": ["REF", "B"], **keys}
