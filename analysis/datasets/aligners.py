"""Indexing a genome, and aligning read pairs to it, with GSNAP (as Kim et al. did) or HISAT2."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import pysam

from analysis.errors import InputError
from analysis.io.files import atomic

LINE = 60  # bases in a line of FASTA


class Aligner(NamedTuple):
    """The package that has an aligner, and its two commands, which run in a scratch folder."""

    package: str
    indexing: str
    aligning: str


ALIGNERS = {
    "gsnap": Aligner(
        "gmap",
        "gmap_build -w 0 -t {threads} -D index -d genome genome.fa",
        "gsnap -t {threads} -D index -d genome --novelsplicing=1 --gunzip -A sam -o out.sam 1.fq.gz 2.fq.gz",
    ),
    "hisat2": Aligner(
        "hisat2",
        "hisat2-build -p {threads} genome.fa index/genome",
        "hisat2 -p {threads} -x index/genome -1 1.fq.gz -2 2.fq.gz -S out.sam",
    ),
}


def require(aligner: str) -> None:
    """Refuse an aligner that is not installed."""
    package, *commands = ALIGNERS[aligner]
    for program in (command.split()[0] for command in commands):
        if shutil.which(program) is None:
            raise InputError(
                f"{program} is not on the PATH. Debian, Ubuntu and Bioconda have it as {package}"
            )


def build_index(aligner: str, sequences: Iterable[tuple[str, bytes]], index: Path) -> None:
    """Index named sequences in the folder `index`, which appears only when it is complete."""
    with tempfile.TemporaryDirectory(dir=index.parent, prefix=".index.") as folder:
        scratch = Path(folder)
        with (scratch / "genome.fa").open("wb") as fasta:
            for name, bases in sequences:
                fasta.write(f">{name}\n".encode())
                fasta.writelines(bases[at : at + LINE] + b"\n" for at in range(0, len(bases), LINE))
        (scratch / "index").mkdir()
        _run(ALIGNERS[aligner].indexing, scratch)
        (scratch / "index").replace(index)


def align(aligner: str, index: Path, fastqs: Sequence[Path], bam: Path) -> None:
    """Align gzipped FASTQ files, given as first and second mates in turn, and then write `bam`."""
    bam.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=bam.parent, prefix=".align.") as folder, atomic(bam) as partial:
        scratch = Path(folder)
        (scratch / "index").symlink_to(index.resolve())
        for mate in (1, 2):
            with (scratch / f"{mate}.fq.gz").open("wb") as lanes:  # gzip files can simply be joined
                for path in fastqs[mate - 1 :: 2]:
                    with path.open("rb") as lane:
                        shutil.copyfileobj(lane, lanes)
        _run(ALIGNERS[aligner].aligning, scratch)
        pysam.view("-b", "-F", "UNMAP", "-o", str(partial), str(scratch / "out.sam"), catch_stdout=False)


def _run(command: str, scratch: Path) -> None:
    # Only names of our own reach an aligner, because their wrappers pass them through a shell.
    line = command.format(threads=min(os.cpu_count() or 1, 16)).split()
    done = subprocess.run(line, cwd=scratch, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode:
        raise InputError(f"{line[0]} failed:\n" + "\n".join(done.stderr.splitlines()[-15:]))
