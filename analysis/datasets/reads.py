"""Counts rebuilt from reads with kb-python, by the La Manno workflow that Gorin & Pachter used."""

import csv
import logging
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from filelock import FileLock

from analysis import io
from analysis.datasets import archives
from analysis.datasets.download import get
from analysis.datasets.fetch import obtain_all
from analysis.datasets.manifest import MANIFEST, File, Manifest
from analysis.errors import InputError
from analysis.io.files import atomic

logger = logging.getLogger(__name__)

# 10x's sample_S1_L001_R1_001.fastq.gz and ENA's SRR1_1.fastq.gz
_MATE = re.compile(r"(?P<run>.+?)_(?:R(?P<named>[12])(?P<part>_\d{3})?|(?P<numbered>[12]))\.f(?:ast)?q\.gz")
_INDEX_FILES = {"-i": "index.idx", "-g": "t2g.txt", "-c1": "spliced.txt", "-c2": "unspliced.txt"}


def rebuild(manifest: Manifest, tier: str, name: str, data: Path) -> Path:
    """Download the reads of a data set, count them, and write ``<data>/<tier>/counts/<name>.h5ad``.

    Downloads and the index are kept, so that an interrupted run goes on where it stopped.
    """
    datasets = {key: entry for key, entry in manifest.tier(tier).datasets.items() if entry.reads}
    entry = datasets.get(name)
    if entry is None or entry.reads is None:
        raise InputError(f"DATASET must be one whose reads {MANIFEST} lists: {', '.join(datasets) or 'none'}")
    if entry.chemistry is None:
        raise InputError(f"{name} needs a chemistry, v2 or v3, in {MANIFEST}")
    output = data / tier / "counts" / f"{name}.h5ad"
    if output.exists():
        logger.info("%s is already there; remove it to count again", output)
        return output
    if shutil.which("kb") is None:
        raise InputError("kb is not on the PATH. `make counts` installs it, as does the extra `reads`")

    folder, reference = data / tier / "reads" / name, data / "references" / entry.reads.reference
    files = (
        [entry.reads.archive] if entry.reads.archive else ena_files(manifest.ena, str(entry.reads.accession))
    )
    downloads = {folder / file.name: file for file in files}
    genome = manifest.references[entry.reads.reference]
    indexed = (reference / "index").is_dir()
    obtain_all(downloads | ({} if indexed else {reference / genome.name: genome}))
    paths = list(downloads)
    index = _index(reference, genome)

    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=f".{name}.") as scratch:
        work = Path(scratch)
        if entry.reads.archive:
            paths = archives.extract(paths[0], lambda member: _fastq_place(member, work))
        options = ["-x", f"10x{entry.chemistry}", "-o", "out", "--filter", "bustools"]
        options += ["--strand", "unstranded"]  # as the authors' kb did; newer ones drop antisense reads
        # bustools claims all of its sorting memory at each step, however few reads there are.
        megabytes = min(100 + sum(path.stat().st_size for path in paths) // 10**6, 4000)
        _kb("count", index, [*options, "-m", f"{megabytes}M", *pair_reads(paths)], work)
        adata = io.read_counts(work / "out")
    io.attach_lengths(adata, io.read_lengths(reference / "genes.gtf"))
    if "symbol" in adata.var:  # the authors' files know genes only by symbol, and must mix with this one
        adata.var = adata.var.assign(annotation_key=adata.var_names).set_index("symbol").rename_axis(None)
        adata.var_names = adata.var_names.astype(str)
        adata.var_names_make_unique()
    with atomic(output) as partial:
        adata.write_h5ad(partial, compression="gzip")
    logger.info("Wrote %s. To use it, give this path as the counts of %s in %s.", output, name, MANIFEST)
    return output


def _fastq_place(member: str, folder: Path) -> Path | None:
    """A library sequenced twice repeats its file names in two folders, so the whole path names the file."""
    flat = re.sub(r"[^\w.]+", "-", member).lstrip(".-")
    return folder / flat if _MATE.fullmatch(PurePosixPath(member).name) else None


def ena_files(address: str, accession: str) -> list[File]:
    """The paired FASTQ files of a run, experiment, sample or study, from ENA's file report."""
    fields = "run_accession,fastq_ftp,fastq_md5,fastq_bytes"
    try:
        report = get(address, accession=accession, result="read_run", fields=fields, format="tsv").text
    except InputError as error:
        raise InputError(f"Could not look up {accession} at {address}: {error}") from None
    runs = list(csv.DictReader(report.splitlines(), delimiter="\t"))
    if not runs or "fastq_ftp" not in runs[0]:
        raise InputError(f"ENA lists no runs under {accession}")
    files = []
    for run in runs:
        columns = (run[field].split(";") if run[field] else [] for field in fields.split(",")[1:])
        listed = [
            # ENA gives no scheme, and serves the same paths over HTTPS.
            File(url=f"{urlsplit(address).scheme}://{path}", checksum=f"md5:{md5}", bytes=int(size))
            for path, md5, size in zip(*columns, strict=True)
        ]
        mates = [file for file in listed if _MATE.fullmatch(file.name)]
        if len(mates) != 2 or any(re.search(r"_[3-9]\.fastq\.gz$", file.name) for file in listed):
            raise InputError(
                f"ENA has no plain pair of FASTQ files for {run['run_accession']}, so barcodes and cDNA "
                "cannot be told apart. Get them with fasterq-dump --include-technical or, if a 10x BAM was "
                "submitted, with 10x's bamtofastq, and supply a tar of the result as the reads' archive"
            )
        files += mates
    return files


def pair_reads(paths: Iterable[Path]) -> list[Path]:
    """Barcode read, then cDNA read, for each run and lane."""
    lanes: dict[str, dict[str, Path]] = {}
    for path in sorted(paths):
        if found := _MATE.fullmatch(path.name):
            lane = lanes.setdefault(found["run"] + (found["part"] or ""), {})
            lane[found["named"] or found["numbered"]] = path
    if not lanes:
        raise InputError("the reads hold no FASTQ files named like sample_R1_001.fastq.gz or run_1.fastq.gz")
    for mates in lanes.values():
        if len(mates) != 2:
            raise InputError(f"{next(iter(mates.values())).name} lacks its mate")
    return [mates[number] for mates in lanes.values() for number in "12"]


def _index(folder: Path, genome: File) -> Path:
    """The folder of the kallisto index, which appears only when it is complete."""
    index = folder / "index"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if not index.is_dir():
            archive = folder / genome.name
            places = {".fa": folder / "genome.fa", ".gtf": folder / "genes.gtf"}
            if len(archives.extract(archive, lambda member: places.get(PurePosixPath(member).suffix))) != 2:
                raise InputError(f"{archive} must hold one genome (.fa) and one annotation (.gtf)")
            with tempfile.TemporaryDirectory(dir=folder, prefix=".index.") as scratch:
                (built := Path(scratch) / "index").mkdir()
                _kb("ref", built, ["-f1", "cdna.fa", "-f2", "introns.fa", *places.values()], Path(scratch))
                built.replace(index)
            places[".fa"].unlink()
    return index


def _kb(command: str, index: Path, arguments: list[str | Path], work: Path) -> None:
    logger.info("Running kb %s", command)
    files = [part for option, name in _INDEX_FILES.items() for part in (option, index / name)]
    line = ["kb", command, "--workflow", "lamanno", "-t", min(os.cpu_count() or 1, 16), *files, *arguments]
    done = subprocess.run(list(map(str, line)), cwd=work, capture_output=True, text=True, check=False)
    # kb logs some failures and exits with 0 all the same.
    if done.returncode or re.search(r"\bERROR\b", done.stderr):
        raise InputError(f"kb {command} failed:\n" + "\n".join(done.stderr.splitlines()[-15:]))
