"""From a VCF and alignments that are built here to allele counts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.ase import effective_length
from analysis.errors import InputError
from analysis.io.alignments import count_alleles
from analysis.io.variants import read_snps
from tests.genomics.builders import bam, table, vcf


@given(st.integers(1, 2000))
def test_effective_length_counts_the_fragments_that_cover_a_snp(position):
    starts = np.arange(1, 2000 - 300 + 2)
    offset = position - starts
    covering = ((offset >= 0) & (offset < 100)) | ((offset >= 200) & (offset < 300))
    assert effective_length(position, 2000) == covering.sum()
    assert effective_length(position % 200 + 1, 299) == 1


def test_the_papers_filters(tmp_path):
    cluster = [f"1 {position} A G PASS" for position in (2000, 2010, 2020, 2030, 2100)]
    records = ["1 500 a g .", "1 1000 A G LowQual", *cluster, "1 2101 A G PASS", "1 3000 A G PASS"]
    records += [
        "1 4000 A G PASS",
        "1 4106 A G PASS",
        "1 5000 A G,T PASS",
        "1 6000 AC GT PASS",
        "chrX 9 A G PASS",
    ]
    indels = vcf(tmp_path / "indels.vcf", ["chr1 3100 A AT PASS", "1 3895 AAAAAA A PASS", "2 500 A AT PASS"])
    files = [vcf(tmp_path / "snps.vcf.gz", records), indels]
    assert read_snps(files).loc["chrX:9", "status"] == "ok"
    status = read_snps(files, procedure="published")["status"]
    assert {name: list(group.index) for name, group in status.groupby(status)} == {
        "ok": ["1:500", "1:4106", "1:6000", "1:6001"],
        "not PASS": ["1:1000"],
        "too many SNPs nearby": ["1:2000", "1:2010", "1:2020", "1:2030", "1:2100", "1:2101"],
        "indel nearby": ["1:3000", "1:4000"],
        "more than two alleles": ["1:5000"],
        "on X": ["chrX:9"],
    }


def test_parents_and_individuals(tmp_path):
    calls = ["0/0 1/1 1/1 1|0", "0/0 1/1 0/0 1/0", "2/2 1/1 1/1 1/1", "0/0 ./. 1/1 ./.", "0/0 0/1 0/1 0|2"]
    records = [f"1 {1000 * (i + 1)} A G,T PASS {call}" for i, call in enumerate(calls)]
    path = vcf(tmp_path / "strains.vcf", records, ["B6", "S1", "S5", "F1"])

    def bases(*samples):
        snps = read_snps(path, samples=samples)
        return dict(zip(snps["position"] // 1000, snps["base_a"] + snps["base_b"], strict=True))

    assert bases("B6", "S1,S5") == {1: "AG", 3: "TG"}
    assert bases("REF,B6", "S1,S5") == {1: "AG"}
    assert bases("REF", "S1") == {1: "AG", 2: "AG", 3: "AG"}
    assert bases("F1") == {1: "GA", 2: "AG", 5: "AT"}
    for samples, message in [
        ((), "it has B6, S1, S5, F1"),
        (("B7", "S1"), "no sample 'B7'"),
        (("B6",), "no SNP"),
    ]:
        with pytest.raises(InputError, match=message):
            bases(*samples)


def test_genes_and_lengths_from_a_gtf(tmp_path):
    exons = [
        ("g1", "t1", 1001, 1040),
        ("g1", "t1", 2001, 3000),
        ("g1", "t2", 2001, 2100),
        ("g2", "t3", 2901, 3500),
    ]
    gtf = tmp_path / "genes.gtf"
    line = 'chr1\t.\texon\t{2}\t{3}\t.\t-\t.\tgene_id "{0}"; transcript_id "{1}"; gene_name "{0}name";\n'
    gtf.write_text("".join(line.format(*exon) for exon in exons))
    path = vcf(
        tmp_path / "snps.vcf", [f"1 {position} A G PASS" for position in (2500, 1500, 2010, 2950, 3500)]
    )
    snps = read_snps(path, gtf=gtf)
    assert snps["status"].tolist() == ["ok", "not in an exon", "ok", "in several genes", "ok"]
    kept = snps[snps["status"] == "ok"]
    assert kept["gene"].tolist() == ["g1name", "g1name", "g2name"]
    assert kept["length"].tolist() == [200, 50, 1]
    with pytest.raises(InputError, match="same genome"):
        read_snps(vcf(path, ["2 2500 A G PASS"]), gtf=gtf)
    with pytest.raises(InputError, match="not a VCF"):
        read_snps(gtf)


SNPS = pd.DataFrame(
    {
        "chromosome": "1",
        "position": [105, 305, 900],
        "base_a": "A",
        "base_b": "G",
        "status": ["ok", "ok", "on X"],
    },
    ["first", "second", "dropped"],
)


@pytest.mark.parametrize(
    ("reads", "expected"),
    [
        (["r 0 101 60 5M CCCCA *"], [1, 0, 0, 0]),
        (["r 16 103 60 2S1M2I3M TTCTTCGC *"], [0, 0, 1, 0]),
        (["r 0 104 255 2M198N3M CACGC * NH:i:1"], [1, 0, 0, 1]),
        (["r 0 103 60 1M3D2M AAA *", "r2 0 100 60 5M1S AAAAAA *", "r3 0 105 60 1M T *"], [0, 0, 0, 0]),
        (["r 65 105 60 1M G *", "r 129 104 60 2M CG *"], [0, 0, 1, 0]),
        (["r 65 105 60 1M G *", "r 129 104 60 2M CA *"], [0, 0, 0, 0]),
        ([f"r{flag} {flag} 105 60 1M A *" for flag in (4, 256, 512, 1024, 2048)], [0, 0, 0, 0]),
        (
            ["a 0 105 3 1M A *", "b 0 105 60 1M A #", "c 0 105 60 1M A * NH:i:2", "d 0 105 60 1M A * vW:i:2"],
            [0] * 4,
        ),
    ],
)
def test_which_reads_count(tmp_path, reads, expected):
    files = [bam(tmp_path / "cell.bam", reads), bam(tmp_path / "other.bam", ["r 0 105 60 1M A *"])]
    a, b = table(count_alleles(files, SNPS))
    assert a[0] + b[0] == expected


@pytest.mark.parametrize("order", ["coordinate", "unsorted"])
def test_random_molecules_are_recovered(tmp_path, order):
    rng = np.random.default_rng(0)
    truth, reads = rng.poisson(6, (2, 3, 2)), []
    for (allele, cell, snp), molecules in np.ndenumerate(truth):
        for molecule in range(molecules):
            for offset in rng.integers(0, 50, rng.integers(1, 4)):
                bases = "C" * offset + "AG"[allele] + "C" * (49 - offset)
                start = SNPS["position"].iloc[snp] - offset
                reads.append(
                    f"r{len(reads)} 0 {start} 60 50M {bases} * CB:Z:c{cell} UB:Z:u{allele}{molecule}"
                )
    reads += ["x 0 105 60 1M A * CB:Z:- UB:Z:u", "y 0 105 60 1M A * CB:Z:c0"]
    reads = (
        sorted(reads, key=lambda read: int(read.split()[2]))
        if order == "coordinate"
        else rng.permutation(reads)
    )
    alleles = count_alleles(bam(tmp_path / "all.bam", reads, order), SNPS, cell_tag="CB", umi_tag="UB")
    assert alleles.obs_names.tolist() == ["c0", "c1", "c2"]
    assert alleles.var_names.tolist() == ["first", "second"]
    assert table(alleles) == truth.tolist()


def test_cells_take_their_folders_names_where_files_share_one(tmp_path):
    files = [bam(tmp_path / cell / "Aligned.bam", ["r 0 105 60 1M A *"]) for cell in ("B2", "A1")]
    assert count_alleles(files, SNPS).obs_names.tolist() == ["B2", "A1"]
    with pytest.raises(InputError, match="must differ"):
        count_alleles(files[:1] * 2, SNPS)


def test_unusable_alignments_are_refused_by_name(tmp_path):
    read = ["r 0 105 60 1M A *"]
    with pytest.raises(InputError, match="any chromosome"):
        count_alleles(bam(tmp_path / "a.bam", read, chromosome="NC_1"), SNPS)
    with pytest.raises(InputError, match="tags CB"):
        count_alleles(bam(tmp_path / "a.bam", read), SNPS, cell_tag="CB")
    (tmp_path / "a.bam").write_bytes((tmp_path / "a.bam").read_bytes()[:-40])
    with pytest.raises(InputError, match=r"a\.bam: cannot be read"):
        count_alleles(tmp_path / "a.bam", SNPS)
