"""BAM, SAM and CRAM files as blocks of decompressed BAM records."""

import gzip
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pysam

from analysis.errors import InputError
from analysis.io.files import PathLike, reading

BLOCK = 1 << 22  # bytes
CONVERTED = 50_000  # reads of a SAM or CRAM file at a time
#: Where Cell Ranger and STARsolo, Drop-seq and zUMIs name a read's cell.
CELL_TAGS = ("CB", "XC", "BC", "CR")
_PROBED = 10_000  # reads


@contextmanager
def open_alignments(path: Path, reference: PathLike | None) -> Iterator[Any]:
    """Open a file with pysam, and name the cause of whatever goes wrong while it is read."""
    pysam.set_verbosity(0)
    if reference is not None:
        with reading(reference) as fasta:
            reference = str(fasta)
    with reading(path) as file:
        if file.suffix.lower() == ".bam":  # pysam prints a traceback for a header with a wrong checksum
            with gzip.open(file) as start:
                start.read(1 << 17)
        try:
            alignments = pysam.AlignmentFile(str(file), check_sq=False, reference_filename=reference)
        except ValueError:
            raise InputError("is not a BAM, SAM or CRAM file, or its beginning is damaged") from None
        try:
            if not alignments.references:
                raise InputError("is not aligned, or lacks its header: no @SQ line names a chromosome")
            yield alignments
        except OSError as error:
            if not alignments.is_cram:
                raise InputError(f"is damaged or cut short ({error})") from None
            remedy = (
                f"was not made with {reference}" if reference else "needs its genome's FASTA, as --reference"
            )
            raise InputError(f"cannot be decoded: this CRAM file {remedy}, or else is damaged") from None
        finally:
            with suppress(OSError):  # after a fault, closing fails too, and with a misleading cause
                alignments.close()


def likely_cell_tag(alignments: Any) -> str | None:
    """The first of `CELL_TAGS` that any of the first reads has."""
    present = {
        tag
        for read in islice(alignments.fetch(until_eof=True), _PROBED)
        for tag in CELL_TAGS
        if read.has_tag(tag)
    }
    return next((tag for tag in CELL_TAGS if tag in present), None)


def blocks(alignments: Any) -> Iterator[bytes]:
    """The records of a file that has just been opened. A block may end within a record."""
    if alignments.is_bam:
        stream = pysam.BGZFile(alignments.filename.decode(), "rb", None)
        try:
            stream.seek(alignments.tell())
            yield from iter(lambda: stream.read(BLOCK), b"")
        finally:
            with suppress(OSError):
                stream.close()
        return
    reads = alignments.fetch(until_eof=True)
    with tempfile.TemporaryDirectory() as folder:
        for first in reads:
            with pysam.AlignmentFile(f"{folder}/part.bam", "wbu", template=alignments) as part:
                for read in chain([first], islice(reads, CONVERTED)):
                    part.write(read)
            with pysam.AlignmentFile(f"{folder}/part.bam") as part:
                yield from blocks(part)
