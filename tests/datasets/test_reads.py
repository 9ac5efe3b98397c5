"""`make counts`: the real kb, on reads simulated from human chromosome 9 and served on loopback."""

import gzip
import itertools
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from analysis import io
from analysis.datasets import fastqs, reads
from analysis.datasets.manifest import read_manifest
from analysis.errors import InputError
from tests.datasets.host import checksum, tar
from tests.project import ROOT, make

KB = ROOT / ".venv-kb" / "bin"
# Stretches (from 1, inclusive) that lie within an exon, and within an intron, of every transcript.
STRETCHES = {
    ("DMRT3", "spliced"): (990_200, 991_000),
    ("DMRT3", "unspliced"): (980_000, 988_000),
    ("DMRT1", "spliced"): (968_100, 968_900),
    ("DMRT1", "unspliced"): (930_000, 960_000),
}


@pytest.fixture
def barcodes(monkeypatch):
    """Puts kb on the PATH, and gives barcodes from its own list for v2 chemistry."""
    monkeypatch.setenv("PATH", f"{KB}{os.pathsep}{os.environ['PATH']}")
    if (kb := shutil.which("kb")) is None:
        pytest.skip("needs kb-python: make .venv-kb/.ready")
    (path,) = Path(kb).parents[1].glob("lib/*/site-packages/ngs_tools/chemistry/*/10x_version2_*")
    with gzip.open(path, "rt") as listed:
        return [line.strip() for line in itertools.islice(listed, 0, 200_000, 10_000)]


def simulate_reads(genome, cells, rng):
    """Two lanes of (R1, R2), in which every molecule is read in both, and the true UMI counts."""
    truth = {key: rng.poisson(25, len(cells)) for key in STRETCHES}
    first, second = [], []
    for key, (start, end) in STRETCHES.items():
        for cell in np.repeat(cells, truth[key]):
            at = rng.integers(start, end - 90)
            first.append(cell + "".join(rng.choice(list("ACGT"), 10)))
            read = genome[at : at + 90]
            antisense = read[::-1].translate(str.maketrans("ACGT", "TGCA"))  # which the paper counted too
            second.append(antisense if rng.random() < 0.3 else read)
    fastq = [
        gzip.compress(
            "".join(f"@{i}\n{read}\n+\n{'F' * len(read)}\n" for i, read in enumerate(mate)).encode()
        )
        for mate in (first, second)
    ]
    return fastq, truth


def test_kb_recovers_the_simulated_molecules(host, shared, barcodes, tmp_path):
    fasta, gtf = ((shared / "mirror" / f"GRCh38_chr9_1Mb.{end}").read_bytes() for end in ("fa", "gtf"))
    gtf = b"".join(line for line in gtf.splitlines(keepends=True) if b'gene_name "DMRT' in line)
    genome = "".join(fasta.decode().splitlines()[1:]).upper()
    (r1, r2), truth = simulate_reads(genome, barcodes, np.random.default_rng(0))
    names = {"I1": r1, "R1": r1, "R2": r2}
    archive = tar({f"s/s_S1_L00{lane}_{k}_001.fastq.gz": v for lane in "12" for k, v in names.items()}, "w")
    paths = [host.add(f"/vol1/SRR1_{i}.fastq.gz", r).removeprefix("http://") for i, r in ((1, r1), (2, r2))]
    row = [
        "SRR1",
        ";".join(paths),
        ";".join(checksum(r, "md5")[4:] for r in (r1, r2)),
        f"{len(r1)};{len(r2)}",
    ]
    report = "run_accession\tfastq_ftp\tfastq_md5\tfastq_bytes\n" + "\t".join(row) + "\n"
    sources = {
        "tenx": {
            "archive": {"url": host.add("/s_fastqs.tar", archive), "checksum": checksum(archive, "md5")}
        },
        "sra": {"accession": "SRR1"},
    }
    datasets = {k: {"chemistry": "v2", "reads": {"reference": "chr9", **v}} for k, v in sources.items()}
    reference = tar(
        {"ref/fasta/genome.fa": fasta, "ref/fasta/genome.fa.fai": b"", "ref/genes/genes.gtf": gtf}
    )
    manifest = {
        "format_version": 1,
        "ena": host.add("/ena/portal/api/filereport", report.encode()),
        "references": {"chr9": {"url": host.add("/refdata.tar.gz", reference)}},
        "tiers": {"paper": {"datasets": datasets}},
    }
    (tmp_path / "data_manifest.yaml").write_text(yaml.safe_dump(manifest))
    host.faults["/s_fastqs.tar"] = ["cut"]
    host.faults["/ena/portal/api/filereport"] = [(429, {"Retry-After": 1})]
    host.faults["/vol1/SRR1_2.fastq.gz"] = ["corrupt"]

    reads.rebuild(read_manifest(tmp_path), "paper", "sra", tmp_path / "data")
    done = make(tmp_path, "counts", "DATASET=tenx")
    assert done.returncode == 0, done.stderr

    assert sum(path == "/refdata.tar.gz" for path, _ in host.requests) == 1
    for name in sources:
        adata = io.read_counts(tmp_path / "data" / "paper" / "counts" / f"{name}.h5ad")
        assert adata.var["length"].to_dict() == {"DMRT1": 127_401, "DMRT3": 14_768}
        assert adata.n_obs >= 10  # bustools' filter drops the shallower cells
        rows = [barcodes.index(cell) for cell in adata.obs_names]
        for (gene, layer), molecules in truth.items():
            counted = adata[:, gene].layers[layer].toarray().ravel()
            assert (counted <= molecules[rows]).all()
            assert counted.sum() >= 0.9 * molecules[rows].sum()  # a few reads fall in repeats


def test_real_ena_reports(host, shared):
    def files(name):
        return fastqs.ena_files(host.add("/report", (shared / "wild" / "ena" / name).read_bytes()), "SRR1")

    ((first, second),) = files("fastqs.txt").values()
    assert first.urls[0].endswith(
        "://ftp.sra.ebi.ac.uk/vol1/fastq/SRR842/008/SRR8426358/SRR8426358_1.fastq.gz"
    )
    assert (second.checksum, second.bytes) == ("md5:2124da22644d876c4caa92ffd9e2402e", 7194107512)
    with pytest.raises(InputError, match=r"SRR6835844.*bamtofastq"):
        files("fastqs_empty.txt")


def test_an_accession_without_runs(host):
    with pytest.raises(InputError, match="no runs under SRR0"):
        fastqs.ena_files(host.add("/report", b"run_accession\tfastq_ftp\tfastq_md5\tfastq_bytes\n"), "SRR0")


def test_mates_are_paired_by_lane():
    names = [f"s_1_L00{lane}_{mate}_001.fastq.gz" for mate in ("R2", "I1", "R1") for lane in (2, 1)]
    paired = [path.name[4:11] for path in fastqs.pair_reads(map(Path, names))]
    assert paired == ["L001_R1", "L001_R2", "L002_R1", "L002_R2"]
    with pytest.raises(InputError, match="lacks its mate"):
        fastqs.pair_reads(map(Path, names[1:]))
