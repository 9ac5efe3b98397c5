"""The bias towards the reference allele with one genome and with two, on simulated reads.

Both alleles are sequenced equally, so an unbiased count gives allele A 50%. Needs GSNAP or HISAT2.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import anndata
import pandas as pd

sys.path.insert(0, str(ROOT := Path(__file__).resolve().parents[1]))

from analysis.datasets.hybrid_reads import rebuild
from analysis.datasets.manifest import Manifest
from analysis.io.alignments import count_alleles
from analysis.io.variants import read_snps
from analysis.replication import Study
from tests.datasets.hybrid_cells import Cross

FRAGMENTS = 3000
SPACING = 60  # bases between SNPs: closer than between mouse strains, so that the filters have work to do


def share_of_a(a: anndata.AnnData, b: anndata.AnnData) -> str:
    first, second = a.layers["allele_a"].sum(), b.layers["allele_b"].sum()
    return f"{first / (first + second):.1%}"


def measure(genomes: Path, aligner: str, root: Path) -> dict[tuple[str, str], dict[str, str]]:
    cross = Cross(genomes, root, SPACING)
    for mate, content in enumerate(cross.reads(FRAGMENTS), 1):
        (root / f"cell_{mate}.fastq.gz").write_bytes(content)
    hybrids = {"cross": cross.entry(fastqs=".", aligner=aligner)}
    counts = rebuild(Manifest(format_version=1, tiers={}, hybrids=hybrids), "cross", root)
    filtered = read_snps(cross.vcf, gtf=cross.gtf, samples=["REF", "B"])
    rows = {}
    for label, snps in {"all": filtered.assign(status="ok"), "the paper's filters": filtered}.items():
        on_a, on_b = (count_alleles(list(counts.parent.glob(f"*/aligned_{x}/*.bam")), snps) for x in "ab")
        rows[aligner, f"{label} ({on_a.n_vars})"] = {
            "one genome": share_of_a(on_a, on_a),
            "two genomes": share_of_a(on_a, on_b),
        }
    return rows


if __name__ == "__main__":
    study = Study("sample")
    study.file("GRCh38_chr9_1Mb.gtf")
    table = {}
    for name in filter(shutil.which, ("gsnap", "hisat2")):
        with tempfile.TemporaryDirectory() as folder:
            table |= measure(study.file("GRCh38_chr9_1Mb.fa").parent, name, Path(folder))
    print(
        pd.DataFrame(table).T.rename_axis(["aligner", "SNPs"]) if table else "Neither aligner is installed."
    )
