"""Allele counts of hybrid cells from their reads, by Kim et al.'s route: ``make alleles``.

A read of the other parent's allele aligns less often, because its SNPs look like errors. So every cell is
aligned to both parents' genomes, and each allele is counted in the alignments to its own.
"""

import argparse
import hashlib
import logging
import sys
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Literal

import pandas as pd
import pysam
from anndata import AnnData
from filelock import FileLock

from analysis.datasets import aligners, archives, fastqs
from analysis.datasets.fetch import obtain_all
from analysis.datasets.manifest import MANIFEST, Manifest, project_root, read_manifest
from analysis.datasets.sources import File, Hybrid
from analysis.errors import InputError
from analysis.io import write_csv
from analysis.io.alignments import UNUSABLE, count_alleles
from analysis.io.files import reading
from analysis.io.genomics.allele_files import write_alleles
from analysis.io.genomics.bam.records import MIN_MAPPING_QUALITY
from analysis.io.genomics.parents import parent_sequences
from analysis.io.variants import read_snps
from analysis.make_step import run_step
from analysis.procedure import is_published

logger = logging.getLogger("analysis.datasets.hybrid_reads")  # also when run as a script

ALLELES: tuple[Literal["a"], Literal["b"]] = ("a", "b")
_SOURCES = ("genome", "annotation", "variants", "indels", "spike_ins")


def rebuild(manifest: Manifest, name: str, root: Path, accessions: Sequence[str] = ()) -> Path:
    """Count the alleles of the manifest's hybrid `name`, and return ``<root>/data/hybrids/<name>/counts``.

    `accessions` replace the entry's own reads. Downloads, indexes and alignments are kept, so that an
    interrupted run goes on where it stopped.
    """
    if name not in manifest.hybrids:
        raise InputError(
            f"DATASET must be one of the hybrids of {MANIFEST}: {', '.join(manifest.hybrids) or 'none'}"
        )
    entry, folder = manifest.hybrids[name], root / "data" / "hybrids" / name
    if accessions:
        entry = entry.model_copy(update={"accessions": list(accessions), "fastqs": None})
    if not (entry.accessions or entry.fastqs):
        raise InputError(
            f"{name} has no reads: give ACCESSION=..., or its accessions or fastqs in {MANIFEST}"
        )
    aligners.require(entry.aligner)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        files, cells = _gather(entry, manifest.ena, root, folder)
        logger.info("Reading the SNPs of %s", files["variants"].name)
        snps = read_snps(
            [files[key] for key in ("variants", "indels") if key in files],
            gtf=files["annotation"],
            samples=entry.parents,
            read_length=entry.read_length,
            fragment_length=entry.fragment_length,
            procedure=entry.procedure,
        )
        spikes = _spike_sequences(files["spike_ins"], folder) if "spike_ins" in files else {}
        genomes = [files[key] for key in ("genome", "variants", "indels", "spike_ins") if key in files]
        work = folder / f"{entry.aligner}-{_stamp(genomes, *entry.parents)}"
        work.mkdir(exist_ok=True)
        bams = {}
        for allele in ALLELES:
            if not (index := work / f"index_{allele}").is_dir():
                logger.info("Indexing the genome of parent %s", allele.upper())
                sequences = chain(parent_sequences(files["genome"], snps, allele), spikes.items())
                aligners.build_index(entry.aligner, sequences, index)
            bams[allele] = [
                work / f"aligned_{allele}" / f"{cell}-{_stamp(reads)}.bam" for cell, reads in cells.items()
            ]
            for (cell, reads), bam in zip(cells.items(), bams[allele], strict=True):
                if not bam.is_file():
                    logger.info("Aligning %s to parent %s", cell, allele.upper())
                    aligners.align(entry.aligner, index, reads, bam)

        (output := folder / "counts").mkdir(exist_ok=True)
        alleles = _each_in_its_own(*(count_alleles(bams[allele], snps) for allele in ALLELES))
        alleles.obs_names = list(cells)
        write_alleles(alleles, snps, output, by_gene=not is_published(entry.procedure))
        if spikes:
            counts = {cell: _fragments(bam, list(spikes)) for cell, bam in zip(cells, bams["a"], strict=True)}
            write_csv(pd.DataFrame(counts).rename_axis("spike"), output / "spike_counts.csv")
    logger.info("Wrote %s, for scnoise ase.", output)
    return output


def _gather(
    entry: Hybrid, ena: str, root: Path, folder: Path
) -> tuple[dict[str, Path], dict[str, list[Path]]]:
    """The entry's files, and each cell's reads, downloaded where they have an address."""
    files, downloads = {}, {}
    for key in _SOURCES:
        if isinstance(source := getattr(entry, key), File):
            files[key] = folder / source.name
            downloads[files[key]] = source
        elif source:
            with reading(root / Path(source).expanduser()) as path:
                files[key] = path
    cells: dict[str, list[Path]] = {}
    if entry.fastqs:
        with reading(root / Path(entry.fastqs).expanduser()) as path:
            cells = fastqs.by_sample(path)
    for accession in entry.accessions:
        for cell, reads in fastqs.ena_files(ena, accession).items():
            places = {folder / "reads" / file.name: file for file in reads}
            cells[cell] = fastqs.pair_reads([*cells.get(cell, []), *places])
            downloads |= places
    obtain_all(downloads)
    return files, cells


def _stamp(paths: Sequence[Path], *settings: str) -> str:
    """Names what is made from these files and settings, so that it is made again when one changes."""
    states = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    return hashlib.sha256(repr([states, settings]).encode()).hexdigest()[:8]


def _spike_sequences(path: Path, folder: Path) -> dict[str, bytes]:
    """The sequences of a FASTA file, or of the one ``.fa`` in an archive such as the vendor's."""
    with reading(path) as file:
        if archives.is_archive(file.name):
            found = archives.extract(
                file, lambda member: folder / "spike_ins.fa" if member.endswith(".fa") else None
            )
            if not found:
                raise InputError("holds no .fa file")
            file = found[0]
        with pysam.FastxFile(str(file)) as sequences:
            return {str(entry.name): str(entry.sequence).encode() for entry in sequences}


def _each_in_its_own(on_a: AnnData, on_b: AnnData) -> AnnData:
    """`on_a`, with allele B taken from the alignments to parent B."""
    on_a.layers["allele_b"] = on_b.layers["allele_b"]
    on_a.obsm["gene_allele_b"] = on_b.obsm["gene_allele_b"]
    return on_a


def _fragments(bam: Path, sequences: list[str]) -> pd.Series:
    """The number of read pairs that align uniquely to each of `sequences`."""
    with pysam.AlignmentFile(str(bam)) as reads:
        wanted = set(map(reads.get_tid, sequences))
        pairs = {
            (read.reference_name, read.query_name)
            for read in reads
            if read.reference_id in wanted
            and not read.flag & UNUSABLE
            and read.mapping_quality >= MIN_MAPPING_QUALITY
        }
    return pd.Series(Counter(name for name, _ in pairs), dtype=int).reindex(sequences, fill_value=0)


def main() -> int:
    """Run `rebuild` for the Makefile, and return the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name")
    parser.add_argument("--accession", default="", help="ENA or SRA accessions, apart by spaces or commas")
    args = parser.parse_args()

    def work() -> None:
        root = project_root()
        rebuild(read_manifest(root), args.name, root, args.accession.replace(",", " ").split())

    return run_step(work)


if __name__ == "__main__":
    sys.exit(main())
