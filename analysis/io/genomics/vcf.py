"""Where two alleles differ, according to a VCF or BCF file."""

import gzip
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import pysam

from analysis.errors import InputError
from analysis.io.files import PathLike, reading
from analysis.io.names import listed

#: In `samples`, these stand for the VCF's REF and ALT columns.
REFERENCE, ALTERNATIVE = "REF", "ALT"
#: The phase set of variants whose allele A is on one copy of the whole chromosome.
WHOLE_CHROMOSOME = "all"
UNPHASED = "unphased"
_GZIP, _BGZIP, _BCF = b"\x1f\x8b", b"\x1f\x8b\x08\x04", b"BCF"  # how such files begin


class Difference(NamedTuple):
    """A site, its three alleles, whether it passed the caller's filters, and its phase set."""

    chromosome: str
    position: int
    reference: str
    a: str
    b: str
    passed: bool
    phase_set: str


def differences(path: PathLike, samples: Sequence[str] | None) -> Iterator[Difference]:
    """Each record at which alleles A and B are known and differ. `samples` is as for `read_snps`."""
    with reading(path) as file, _tidied(file) as stream, _parsed(stream) as vcf:
        groups = _groups(list(vcf.header.samples), samples)
        vcf.subset_samples({name for group in groups for name in group if name})
        record, any_called = None, False
        try:
            for record in vcf:
                for a, b, phase_set in _pairs(record, groups):
                    any_called = True
                    if a != b:
                        alleles = [allele.upper() for allele in record.alleles]
                        bases = alleles[0], alleles[a], alleles[b]
                        yield Difference(record.chrom, record.pos, *bases, _passed(record), phase_set)
        except OSError:
            place = f"the record after {record.chrom}:{record.pos}" if record else "its first record"
            raise InputError(f"is damaged or cut short: {place} is not valid VCF") from None
        if groups and record and not any_called:
            raise InputError(
                f"has no usable genotype of {listed(vcf.header.samples)}: all are uncalled (./.) or, for a "
                "parent, mixed. To take its REF and ALT columns as the alleles, give --samples REF ALT"
            )


@contextmanager
def _tidied(path: Path) -> Iterator[IO[bytes]]:
    """A bgzip or BCF file, or else a copy without what htslib refuses: a byte-order mark, blank lines."""
    with path.open("rb", buffering=0) as original, tempfile.TemporaryFile() as copy:
        start = original.read(4)
        if is_text := not start.startswith((_BGZIP, _BCF)):
            opener: Any = gzip.open if start.startswith(_GZIP) else open
            with (
                opener(path, "rt", encoding="utf-8-sig", errors="replace") as lines,
                gzip.open(copy, "wt", compresslevel=1, encoding="utf-8") as tidy,
            ):
                tidy.write("##fileformat=VCFv4.4\n")  # which allows all that older versions do
                tidy.writelines(f"{line.rstrip()}\n" for line in lines if not line.isspace())
        stream = copy if is_text else original
        stream.seek(0)
        yield stream


@contextmanager
def _parsed(stream: IO[bytes]) -> Iterator[Any]:
    pysam.set_verbosity(0)
    try:
        vcf = pysam.VariantFile(stream)  # type: ignore[arg-type]
    except ValueError:
        raise InputError("is not a VCF: it lacks the tab-separated #CHROM header") from None
    try:
        yield vcf
    finally:
        with suppress(OSError, TypeError):  # after a fault, closing fails too, and hides the cause
            vcf.close()


def _groups(present: list[str], samples: Sequence[str] | None) -> list[list[str]]:
    """The samples of each parent (``""`` for the reference), or the individual; none for REF and ALT."""
    chosen = [samples] if isinstance(samples, str) else list(samples or present)
    if chosen == [REFERENCE, ALTERNATIVE] and ALTERNATIVE not in present:
        return []
    known = ", ".join(present[:20]) or "none"
    if len(chosen) > (2 if samples else 1):
        raise InputError(f"name two parents or one individual as the samples; it has {known}")
    groups = [group.split(",") for group in chosen]
    if unknown := [name for group in groups for name in group if name not in (*present, REFERENCE)]:
        raise InputError(f"has no sample {unknown[0]!r}; it has {known}")
    if len(groups) == 1 and (len(groups[0]) != 1 or groups[0][0] not in present):
        raise InputError("a single sample must be one individual of the VCF")
    return [[name if name in present else "" for name in group] for group in groups]


def _pairs(record: Any, groups: list[list[str]]) -> list[tuple[int, int, str]]:
    """The indices of alleles A and B in a record, and their phase set, if both are known."""
    if not groups:
        alternatives = enumerate(record.alts or (), start=1)
        return [(0, k, WHOLE_CHROMOSOME) for k, alt in alternatives if alt not in ("<NON_REF>", "<*>")]
    if len(groups) == 1:
        call = record.samples[0]
        pair = call.allele_indices
        if not pair or None in pair or len(pair) > 2:
            return []
        if not call.phased:
            return [(min(pair), max(pair), UNPHASED)]
        phase_set = call.get("PS")
        return [(pair[0], pair[-1], WHOLE_CHROMOSOME if phase_set in (None, ".") else str(phase_set))]
    a, b = ({k for name in group for k in _genotype(record, name)} for group in groups)
    return [(a.pop(), b.pop(), WHOLE_CHROMOSOME)] if len(a) == len(b) == 1 and None not in a | b else []


def _genotype(record: Any, sample: str) -> Sequence[Any]:
    """The indices of a sample's alleles, with None for one that is not called."""
    return (record.samples[sample].allele_indices or [None]) if sample else [0]


def _passed(record: Any) -> bool:
    """Whether the site passed, and so did each chosen genotype: by FT, or the Mouse Genomes Project's FI."""
    verdicts = list(record.filter)
    if "FT" in record.format:
        verdicts += [call["FT"] or "." for call in record.samples.values()]
    if "FI" in record.format and any(call["FI"] in (0, "0") for call in record.samples.values()):
        return False
    return all(verdict.upper() in ("PASS", ".") for verdict in verdicts)
