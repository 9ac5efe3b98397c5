"""VCF, BCF, SAM, BAM and CRAM files as tools write them."""

import gzip

import pysam
import pysam.bcftools
import pytest

from analysis.errors import InputError
from analysis.io.alignments import count_alleles
from analysis.io.genomics import alignment_files
from analysis.io.variants import read_snps
from tests.genomics.builders import bam, table, vcf

HEADER = """\
##fileformat=VCFv4.2
##contig=<ID=1>
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
##FORMAT=<ID=FI,Number=1,Type=Integer,Description="">
##FORMAT=<ID=FT,Number=1,Type=String,Description="">
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT one two
"""


def genotypes(path, *calls, declared=True):
    """An A/G SNP every 1,000 bases, each given as "FORMAT one two"."""
    *meta, columns = HEADER.splitlines()
    rows = [columns, *(f"1 {1000 * k} . A G . PASS . {call}" for k, call in enumerate(calls, 1))]
    path.write_text(
        "\n".join([*meta[: None if declared else 1], *(row.replace(" ", "\t") for row in rows), ""])
    )
    return path


@pytest.fixture
def snps(tmp_path):
    return read_snps(vcf(tmp_path / "one.vcf", ["1 105 A G PASS"]))


@pytest.mark.parametrize("declared", [True, False])
def test_a_genotype_that_failed_its_own_filter_is_not_counted(tmp_path, declared):
    calls = [
        "GT:FI 1/1:1 0/0:0",
        "GT:FI 1/1:0 1/1:1",
        "GT:FT 1/1:LowGQ 0/0:PASS",
        "GT:FT 1/1:PASS 0/0:q",
        "GT:FT:FI 1/1 0/0",
    ]
    path = genotypes(tmp_path / "a.vcf", *calls, declared=declared)
    assert read_snps(path, samples=["REF", "one"])["status"].tolist() == [
        "ok",
        "not PASS",
        "not PASS",
        "ok",
        "ok",
    ]
    assert read_snps(path, samples=["two", "one"])["status"].tolist() == [*["not PASS"] * 3, "ok"]


def test_every_form_of_a_vcf_gives_the_same_snps(tmp_path):
    plain = genotypes(tmp_path / "a.vcf", "GT 0/1 0/0", "GT 1|0 0/0")
    text = plain.read_text()
    forms = {
        "gzip.vcf.gz": gzip.compress((text + "\n").encode("utf-8-sig")),
        "windows.vcf": (text + "\n").replace("\n", "\r\n").encode("utf-8-sig"),
        "bare.txt": text[text.index("#CHROM") :].encode(),
        "4.4.vcf": text.replace("4.2", "4.4").replace("0/1", "/0/1").replace("1|0", "|1|0").encode(),
    }
    for name, content in forms.items():
        (tmp_path / name).write_bytes(content)
    pysam.tabix_compress(str(plain), str(tmp_path / "a.vcf.bgz"))
    pysam.bcftools.view("-Ob", "-o", str(tmp_path / "a.bcf"), str(plain), catch_stdout=False)
    for name in ["a.vcf", *forms, "a.vcf.bgz", "a.bcf"]:
        found = read_snps(tmp_path / name, samples=["one"])
        assert found[["base_a", "base_b", "phase_set"]].to_numpy().tolist() == [
            ["A", "G", "unphased"],
            ["G", "A", "all"],
        ]


def test_a_vcf_without_called_genotypes_says_so_and_can_serve_as_a_list_of_sites(tmp_path):
    path = vcf(tmp_path / "a.vcf", ["1 105 A G . ./."], ["SAMPLE"])
    with pytest.raises(InputError, match=r"uncalled \(\./\.\).*--samples REF ALT"):
        read_snps(path)
    assert read_snps(path, samples=["REF", "ALT"]).index.tolist() == ["1:105"]


def test_a_damaged_vcf_is_refused_at_its_place(tmp_path):
    path = genotypes(tmp_path / "a.vcf", "GT 0/1 0/0", "GT 0/1")
    with pytest.raises(InputError, match="damaged or cut short: the record after 1:1000"):
        read_snps(path, samples=["two"])
    whole = genotypes(path, *["GT 0/1 0/0"] * 9000).read_bytes()
    path.write_bytes(gzip.compress(whole)[:-200])
    with pytest.raises(InputError, match="damaged"):
        read_snps(path, samples=["one"])
    path.write_bytes(bytes(range(255, 0, -1)))
    with pytest.raises(InputError, match="is not a VCF"):
        read_snps(path)


@pytest.mark.parametrize(("ours", "theirs"), [("NC_000001.11", "chr1"), ("X", "NC_000086.8"), ("MT", "chrM")])
def test_chromosomes_match_across_naming_schemes(tmp_path, ours, theirs):
    snps = read_snps(vcf(tmp_path / "a.vcf", [f"{ours} 105 A G PASS"]))
    assert table(count_alleles(bam(tmp_path / "a.bam", ["r 0 105 60 1M G *"], chromosome=theirs), snps)) == [
        [[0]],
        [[1]],
    ]


def test_an_equals_sign_is_the_references_base(tmp_path):
    path = bam(tmp_path / "a.sam", ["r 0 999 60 3M === *", "s 0 999 60 3=  === *", "t 0 999 60 1=1X =G *"])
    parents = genotypes(tmp_path / "a.vcf", "GT 1/1 0/0")
    assert table(count_alleles(path, read_snps(parents, samples=["one", "two"]))) == [[[1]], [[2]]]


def test_reads_without_a_umi_are_left_out(tmp_path, snps):
    reads = ["A * UB:Z:ACGT", "G * UB:Z:", "G * UB:Z:-", "G *"]
    path = bam(tmp_path / "a.bam", [f"r{k} 0 105 60 1M {read}" for k, read in enumerate(reads)])
    assert table(count_alleles(path, snps, umi_tag="UB")) == [[[1]], [[0]]]


def test_tags_of_every_type_are_passed_over_or_read(tmp_path, snps):
    others = "XA:A:x XB:B:S,1,2,300 XF:f:1.5 XH:H:1AE3 XI:i:-70000 XS:i:300 XZ:Z:CBZ"
    path = bam(tmp_path / "a.bam", [f"r{cell} 0 105 60 1M A * {others} CB:i:{cell}" for cell in (7, 70000)])
    assert count_alleles(path, snps, cell_tag="CB").obs_names.tolist() == ["7", "70000"]


def test_cram_is_read_with_its_reference(tmp_path, snps, monkeypatch):
    monkeypatch.setattr(alignment_files, "CONVERTED", 2)
    made, moved = tmp_path / "made.fa", tmp_path / "moved.fa"
    made.write_text(">chr1\n" + "A" * 10**6 + "\n")
    source = bam(tmp_path / "a.bam", [f"r{k} 0 104 60 3M A{base}A FFF" for k, base in enumerate("AAAAAGG")])
    pysam.view("-C", "-T", str(made), "-o", str(cram := tmp_path / "a.cram"), str(source), catch_stdout=False)
    made.rename(moved)
    assert table(count_alleles(cram, snps, reference=moved)) == [[[5]], [[2]]]
    with pytest.raises(InputError, match="needs its genome's FASTA, as --reference"):
        count_alleles(cram, snps)
    (wrong := tmp_path / "wrong.fa").write_text(">chr1\n" + "C" * 10**6 + "\n")
    with pytest.raises(InputError, match="was not made with"):
        count_alleles(cram, snps, reference=wrong)


@pytest.mark.parametrize("tag", ["CB", "XC", "BC"])
def test_a_file_of_many_cells_is_not_taken_for_one(tmp_path, snps, tag):
    def count(*barcodes):
        reads = [f"r{k} 0 105 60 1M A * {tag}:Z:{barcode}" for k, barcode in enumerate(barcodes)]
        return table(count_alleles(bam(tmp_path / "a.bam", [*reads, "bare 0 105 60 1M G *"]), snps))

    misread = "AAAACCCT" if tag == "BC" else "AAAACCCC"
    assert count("AAAACCCC", misread) == [[[2]], [[1]]]
    with pytest.raises(InputError, match=f"several cells.*--cell-tag {tag}"):
        count("AAAACCCC", "GGGGTTTT")


@pytest.mark.parametrize("place", [40, 400, -33])
def test_a_bam_with_a_wrong_byte_is_called_damaged(tmp_path, snps, place):
    path = bam(tmp_path / "a.bam", [f"r{k**3} 0 105 60 1M A *" for k in range(15_000)])
    content = bytearray(path.read_bytes())
    content[place] ^= 0xFF
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"a\.bam: .*damaged") as error:
        count_alleles(path, snps)
    assert "No such file" not in str(error.value)


def test_alignments_that_would_be_miscounted_are_refused(tmp_path, snps):
    by_chance = [f"r{k} 0 105 60 1M {'ACGT'[k % 4]} *" for k in range(200)]
    with pytest.raises(InputError, match=r"50% .* another assembly"):
        count_alleles(bam(tmp_path / "a.bam", by_chance), snps)
    with pytest.raises(InputError, match="not sorted"):
        count_alleles(bam(tmp_path / "a.bam", ["r 0 105 60 1M A *", "s 0 9 60 1M A *"], "coordinate"), snps)
    with pytest.raises(InputError, match="not a BAM, SAM or CRAM"):
        count_alleles(tmp_path / "one.vcf", snps)
