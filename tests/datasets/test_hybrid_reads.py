"""`make alleles`: real aligners, on reads simulated from human chromosome 9 and served on loopback."""

import gzip
import shutil

import anndata
import numpy as np
import pandas as pd
import pytest
import yaml

from analysis.datasets import aligners, fastqs
from analysis.datasets.hybrid_reads import rebuild
from analysis.datasets.manifest import MANIFEST, Manifest, read_manifest
from analysis.errors import InputError
from analysis.io.alignments import count_alleles
from analysis.io.genomics.parents import parent_sequences
from analysis.io.variants import read_snps
from tests.datasets.host import checksum, tar
from tests.datasets.hybrid_cells import Cross
from tests.genomics.builders import vcf
from tests.project import ROOT, make


def need(aligner):
    if shutil.which(aligner) is None:
        pytest.skip(f"needs the package {aligners.ALIGNERS[aligner].package}")


def share_of_a(alleles):
    a, b = (alleles.layers[name].sum() for name in ("allele_a", "allele_b"))
    return a / (a + b)


def serve_runs(host, runs):
    """ENA's file report of runs, each given as (sample, its two mates)."""
    rows = ["run_accession\tsample_accession\tfastq_ftp\tfastq_md5\tfastq_bytes"]
    for number, (sample, mates) in enumerate(runs):
        paths = [
            host.add(f"/ERR{number}_{k}.fastq.gz", mate)[len("http://") :] for k, mate in enumerate(mates, 1)
        ]
        columns = paths, [checksum(mate, "md5")[4:] for mate in mates], [str(len(mate)) for mate in mates]
        rows.append("\t".join([f"ERR{number}", sample, *map(";".join, columns)]))
    return host.add("/filereport", "\n".join(rows).encode())


def test_two_genomes_remove_the_bias_that_one_has(host, shared, tmp_path):
    need("hisat2")
    (root := tmp_path / "my $cells").mkdir()
    cross = Cross(shared / "mirror", root, spacing=60)
    spike = np.random.default_rng(1).choice(list("ACGT"), 900)
    runs = [
        ("SAMEA1", cross.reads(400)),
        ("SAMEA1", cross.reads(25, [(spike, spike)])),
        ("SAMEA2", cross.reads(400)),
    ]
    downloads = {
        "genome": {"url": host.add("/genome.fa.gz", gzip.compress(cross.fasta.read_bytes(), 1))},
        "spike_ins": {
            "url": host.add("/ERCC.tar.gz", tar({"ERCC.fa": f">ERCC-00002\n{''.join(spike)}".encode()}))
        },
    }
    hybrids = {"cross": cross.entry(aligner="hisat2", **downloads)}
    manifest = {"format_version": 1, "ena": serve_runs(host, runs), "hybrids": hybrids, "tiers": {}}
    (root / MANIFEST).write_text(yaml.safe_dump(manifest))

    done = make(root, "alleles", "DATASET=cross", "ACCESSION=PRJEB1")
    assert done.returncode == 0, done.stderr
    counts = root / "data" / "hybrids" / "cross" / "counts"
    alleles = anndata.read_h5ad(counts / "alleles.h5ad")
    assert alleles.obs_names.tolist() == ["SAMEA1", "SAMEA2"]
    assert share_of_a(alleles) == pytest.approx(0.5, abs=0.01)
    spikes = pd.read_csv(counts / "spike_counts.csv", index_col=0).loc["ERCC-00002"]
    assert spikes.tolist() == [pytest.approx(50, abs=2), 0]

    bams = {path: path.stat().st_mtime_ns for path in counts.parent.glob("*/aligned_a/*.bam")}
    snps = read_snps(cross.vcf, gtf=cross.gtf, samples=["REF", "B"])
    assert share_of_a(count_alleles(list(bams), snps)) > 0.53
    rebuild(read_manifest(root), "cross", root, ["PRJEB1"])
    assert {path: path.stat().st_mtime_ns for path in bams} == bams


def test_gsnap_counts_a_folder_of_reads(shared, tmp_path):
    need("gsnap")
    cross = Cross(shared / "mirror", tmp_path, spacing=150)
    for lane in (1, 2):
        for mate, content in enumerate(cross.reads(100), 1):
            (tmp_path / f"A 1_S7_L00{lane}_R{mate}_001.fastq.gz").write_bytes(content)
    manifest = Manifest(format_version=1, tiers={}, hybrids={"cross": cross.entry(fastqs=".")})
    counts = rebuild(manifest, "cross", tmp_path)
    alleles = anndata.read_h5ad(counts / "alleles.h5ad")
    assert alleles.obs_names.tolist() == ["A 1"]
    assert 100 < alleles.layers["allele_b"].sum() <= 200  # a pair counts once for its gene
    assert share_of_a(alleles) == pytest.approx(0.5, abs=0.02)


def test_each_parent_gets_its_own_sure_bases(tmp_path):
    (fasta := tmp_path / "g.fa").write_text(">chr1\naaaaa\nAAAAA\n>chr2\nCC\n")
    records = [
        "1 2 A G PASS 0/0 1/1",
        "1 5 A C,T PASS 1/1 2/2",
        "1 7 A G low 0/0 1/1",
        "1 9 AA A PASS 0/0 1/1",
    ]
    snps = read_snps(vcf(tmp_path / "a.vcf", records, ["a", "b"]), samples=["a", "b"])
    assert dict(parent_sequences(fasta, snps, "a")) == {"chr1": b"AAAACAAAAA", "chr2": b"CC"}
    assert dict(parent_sequences(fasta, snps, "b")) == {"chr1": b"AGAATAAAAA", "chr2": b"CC"}
    for other, message in [
        (">1\nCCCCCCCCCC", "2 of 2 SNPs"),
        (">1\nAA", "ends before"),
        (">3\nAA", "has none"),
    ]:
        fasta.write_text(other)
        with pytest.raises(InputError, match=message):
            list(parent_sequences(fasta, snps, "b"))


def test_lanes_belong_to_their_cell(tmp_path):
    for run in ("c1_S1_L001", "c1_S1_L002", "c_2"):
        for mate in "12":
            (tmp_path / f"{run}_R{mate}.fq.gz").touch()
    assert {cell: len(files) for cell, files in fastqs.by_sample(tmp_path).items()} == {"c1": 4, "c_2": 2}


def test_kims_entry_asks_for_an_accession_before_it_downloads(tmp_path):
    with pytest.raises(InputError, match="give ACCESSION="):
        rebuild(read_manifest(ROOT), "kim", tmp_path)
    assert not list(tmp_path.iterdir())
