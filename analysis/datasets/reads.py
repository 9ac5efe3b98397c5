"""Counts rebuilt from reads with kb-python, by the La Manno workflow that Gorin & Pachter used."""

import logging
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path, PurePosixPath

from filelock import FileLock

from analysis import io
from analysis.datasets import archives
from analysis.datasets.fastqs import MATE, ena_files, pair_reads
from analysis.datasets.fetch import obtain_all
from analysis.datasets.manifest import MANIFEST, Manifest
from analysis.datasets.sources import File
from analysis.errors import InputError
from analysis.io.files import atomic

logger = logging.getLogger(__name__)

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
    if entry.reads.archive:
        files = [entry.reads.archive]
    else:
        files = [
            file for mates in ena_files(manifest.ena, str(entry.reads.accession)).values() for file in mates
        ]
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
    return folder / flat if MATE.fullmatch(PurePosixPath(member).name) else None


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
