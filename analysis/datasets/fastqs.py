"""Paired FASTQ files: which belong together, and where ENA keeps those of an accession."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

from analysis.datasets.download import get
from analysis.datasets.sources import File
from analysis.errors import InputError

#: 10x's sample_S1_L001_R1_001.fastq.gz and ENA's SRR1_1.fastq.gz
MATE = re.compile(r"(?P<run>.+?)_(?:R(?P<named>[12])(?P<part>_\d{3})?|(?P<numbered>[12]))\.f(?:ast)?q\.gz")
_FILE_FIELDS = ("fastq_ftp", "fastq_md5", "fastq_bytes")


def ena_files(address: str, accession: str) -> dict[str, list[File]]:
    """The paired FASTQ files of a run, experiment, sample or study, by sample, from ENA's file report."""
    fields = ",".join(["run_accession", "sample_accession", *_FILE_FIELDS])
    try:
        report = get(address, accession=accession, result="read_run", fields=fields, format="tsv").text
    except InputError as error:
        raise InputError(f"Could not look up {accession} at {address}: {error}") from None
    runs = list(csv.DictReader(report.splitlines(), delimiter="\t"))
    if not runs or "fastq_ftp" not in runs[0]:
        raise InputError(f"ENA lists no runs under {accession}")
    samples: dict[str, list[File]] = {}
    for run in runs:
        columns = (run[field].split(";") if run[field] else [] for field in _FILE_FIELDS)
        listed = [
            # ENA gives no scheme, and serves the same paths over HTTPS.
            File(url=f"{urlsplit(address).scheme}://{path}", checksum=f"md5:{md5}", bytes=int(size))
            for path, md5, size in zip(*columns, strict=True)
        ]
        mates = [file for file in listed if MATE.fullmatch(file.name)]
        if len(mates) != 2 or any(re.search(r"_[3-9]\.fastq\.gz$", file.name) for file in listed):
            raise InputError(
                f"ENA has no plain pair of FASTQ files for {run['run_accession']}. It leaves out barcode "
                "reads that were deposited as technical, which fasterq-dump --include-technical gets, and "
                "a 10x BAM needs 10x's bamtofastq. Supply the result in place of the accession"
            )
        sample = re.sub(r"\W", "_", run.get("sample_accession") or run["run_accession"])  # it will name files
        samples.setdefault(sample, []).extend(mates)
    return samples


def pair_reads(paths: Iterable[Path]) -> list[Path]:
    """First mate, then second, for each run and lane."""
    lanes: dict[str, dict[str, Path]] = {}
    for path in sorted(paths):
        if found := MATE.fullmatch(path.name):
            lane = lanes.setdefault(found["run"] + (found["part"] or ""), {})
            lane[found["named"] or found["numbered"]] = path
    if not lanes:
        raise InputError("the reads hold no FASTQ files named like sample_R1_001.fastq.gz or run_1.fastq.gz")
    for mates in lanes.values():
        if len(mates) != 2:
            raise InputError(f"{next(iter(mates.values())).name} lacks its mate")
    return [mates[number] for mates in lanes.values() for number in "12"]


def by_sample(folder: Path) -> dict[str, list[Path]]:
    """The paired FASTQ files of a folder, by their name up to Illumina's sample and lane numbers."""
    samples: dict[str, list[Path]] = {}
    for path in pair_reads(folder.glob("*")):
        run = MATE.sub(r"\g<run>", path.name)
        samples.setdefault(re.sub(r"(_S\d+)?_L\d{3}$", "", run), []).append(path)
    return samples
