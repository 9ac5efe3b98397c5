"""Many cells in one file, with UMIs that cover several SNPs of a gene."""

import gzip

import numpy as np
import pytest

from analysis import io
from analysis.cli import main
from analysis.errors import InputError
from analysis.io.alignments import count_alleles, gene_counts
from analysis.io.genomics import alignment_files, molecules
from analysis.io.variants import read_snps
from tests.genomics.builders import bam, table, vcf

GENES = {"first": [1100, 1300, 1900], "second": [5100, 5500]}
CELLS = ["AAACCCAAGGGCAGGA", "CCCGAACATGTGCTAA", "TTTCGCTGTCCTGTTC"]
TAGS = {"cell_tag": "CB", "umi_tag": "UB"}


@pytest.fixture
def gtf(tmp_path):
    exons = [("first", 1001, 2000), ("second", 5001, 5600), ("second", 7001, 7100)]
    line = 'X\t.\texon\t{1}\t{2}\t.\t+\t.\tgene_id "{0}"; transcript_id "{0}.1";\n'
    (tmp_path / "genes.gtf").write_text("".join(line.format(*exon) for exon in exons))
    return tmp_path / "genes.gtf"


def droplets(path, order="coordinate"):
    """The file, and its true molecules: alleles x cells x genes, and alleles x cells x SNPs."""
    rng = np.random.default_rng(0)
    by_gene, by_snp, reads = rng.poisson(30, (2, 3, 2)), np.zeros((2, 3, 5), int), []
    sites = [position for positions in GENES.values() for position in positions]
    for (allele, cell, gene), count in np.ndenumerate(by_gene):
        for umi in range(count):  # the same UMIs recur in every cell and gene
            covered = rng.choice(list(GENES.values())[gene], rng.integers(1, 5))
            by_snp[allele, cell, [sites.index(position) for position in set(covered)]] += 1
            tags = f"CB:Z:{CELLS[cell]}-1 UB:Z:{allele}{umi}"
            reads += [(at, f"0 {at - 1} 255 3M C{'AG'[allele]}C FFF {tags}") for at in covered]
    ordered = sorted(reads) if order == "coordinate" else [reads[k] for k in rng.permutation(len(reads))]
    lines = [f"r{k} {read}" for k, (_, read) in enumerate(ordered)]
    return bam(path, lines, order, chromosome="chrX"), by_gene, by_snp


def variants(path, calls=None):
    sites = [position for positions in GENES.values() for position in positions]
    records = [f"X {at} A G PASS {call}" for at, call in zip(sites, calls or [""] * 5, strict=True)]
    return vcf(path, records, ["one"] if calls else ())


@pytest.mark.parametrize("order", ["coordinate", "unsorted"])
def test_a_umi_counts_once_for_its_gene_however_the_file_is_cut_up(tmp_path, gtf, order, monkeypatch):
    monkeypatch.setattr(alignment_files, "BLOCK", 777)
    monkeypatch.setattr(molecules, "PENDING", 20)
    path, by_gene, by_snp = droplets(tmp_path / "a.bam", order)
    alleles = count_alleles(path, read_snps(variants(tmp_path / "a.vcf"), gtf=gtf), **TAGS)
    assert table(alleles) == by_snp.tolist()
    assert table(genes := gene_counts(alleles)) == by_gene.tolist()
    assert genes.var["snps"].to_dict() == {"first": 3, "second": 2}
    assert table(gene_counts(alleles[1:])) == by_gene[:, 1:].tolist()


def test_snps_that_are_not_phased_together_are_not_pooled(tmp_path, gtf):
    path, by_gene, by_snp = droplets(tmp_path / "a.bam")
    snps = read_snps(variants(tmp_path / "a.vcf", ["0/1"] * 3 + ["1|0"] * 2), gtf=gtf)
    counts = np.array(table(gene_counts(count_alleles(path, snps, **TAGS))))
    fullest = by_snp[..., :3].sum(axis=(0, 1)).argmax()
    assert counts[..., 0].tolist() == by_snp[..., fullest].tolist()
    assert counts[..., 1].tolist() == by_gene[::-1, :, 1].tolist()


def test_a_wrong_phase_shows_in_the_molecules(tmp_path, gtf, caplog):
    path, _, _ = droplets(tmp_path / "a.bam")
    snps = read_snps(variants(tmp_path / "a.vcf", ["0|1", "1|0"] * 2 + ["0|1"]), gtf=gtf)
    assert gene_counts(count_alleles(path, snps, **TAGS)).var["snps"].tolist() == [1, 1]
    assert "not phased" in caplog.text


def test_introns_count_on_request(tmp_path, gtf):
    path = vcf(tmp_path / "a.vcf", [f"X {at} A G PASS" for at in (1500, 3000, 6000)])
    assert read_snps(path, gtf=gtf)["status"].tolist() == ["ok", "not in an exon", "not in an exon"]
    snps = read_snps(path, gtf=gtf, introns=True)
    assert snps["status"].tolist() == ["ok", "not in a gene", "ok"]
    assert snps["gene"].dropna().tolist() == ["first", "second"]


@pytest.mark.parametrize("line", ["{}-1", "{}", '"7","{}-1","T cell"'])
def test_a_list_of_barcodes_chooses_the_cells(tmp_path, line):
    path, _, by_snp = droplets(tmp_path / "a.bam")
    snps, listed = read_snps(variants(tmp_path / "a.vcf")), tmp_path / "barcodes.tsv.gz"
    listed.write_bytes(gzip.compress("\r\n".join(map(line.format, ["barcode", *CELLS[1:]])).encode()))
    alleles = count_alleles(path, snps, **TAGS, barcodes=listed)
    assert alleles.obs_names.tolist() == [cell + "-1" * ("-1" in line) for cell in CELLS[1:]]
    assert table(alleles) == by_snp[:, 1:].tolist()
    with pytest.raises(InputError, match="no read has any"):
        count_alleles(path, snps, **TAGS, barcodes=[f"{CELLS[0]}-2"])


def test_the_command_writes_sparse_counts_that_are_read_back(tmp_path, gtf):
    path, by_gene, by_snp = droplets(tmp_path / "a.bam")
    (tmp_path / "barcodes.tsv").write_text("\n".join(CELLS))
    options = ["--gtf", gtf, "--cell-tag", "CB", "--umi-tag", "UB", "--barcodes", tmp_path / "barcodes.tsv"]
    out = tmp_path / "out"
    assert (
        main(list(map(str, ["count-alleles", variants(tmp_path / "a.vcf"), path, *options, "--out", out])))
        == 0
    )
    assert table(io.read_alleles(out / "allele_a.h5ad", out / "allele_b.h5ad")) == by_snp.tolist()
    genes = io.read_alleles(out / "alleles.h5ad")
    assert table(genes) == by_gene.tolist()
    assert genes.var["chromosome"].tolist() == ["X", "X"]


@pytest.mark.parametrize(("bases", "is_biased"), [("AG" * 30, False), ("AAG" * 20, True)])
def test_the_report_points_out_a_bias_towards_one_allele(tmp_path, bases, is_biased):
    sites = range(1000, 61_000, 1000)
    reads = [f"r{at}.{k} 0 {at} 60 1M {base} *" for at in sites for k, base in enumerate(bases)]
    files = vcf(tmp_path / "a.vcf", [f"1 {at} A G PASS" for at in sites]), bam(tmp_path / "a.bam", reads)
    assert main(["count-alleles", *map(str, files), "--out", str(tmp_path / "out")]) == 0
    page = (tmp_path / "out" / "report.html").read_text()
    assert f"Allele A has {'66.7' if is_biased else '50.0'}%" in page
    assert ("One half is expected" in page) == is_biased
