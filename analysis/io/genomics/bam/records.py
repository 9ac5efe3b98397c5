"""One pass over decompressed BAM records, in the layout of section 4.2 of the SAM specification.

A Python object for each read would cost several times as much as decompressing it. Cell barcodes, UMIs and
read names leave here as 64-bit hashes.
"""

import numpy as np

from analysis.compiled import kernel, routine

MIN_MAPPING_QUALITY = 10
MIN_BASE_QUALITY = 13
BASE_CODES = {"=": 0, "A": 1, "C": 2, "G": 4, "T": 8, "N": 15}

#: The columns of `scan`'s votes. A vote is 1 for allele A, -1 for allele B and 0 for any other base.
CELL, MOLECULE, SNP, VOTE, CELL_TAG_AT = range(5)
MALFORMED, OUT_OF_ORDER = -1, -2

# Where a record's fixed fields begin, counting its four bytes of length.
_REFERENCE, _POSITION, _NAME_LENGTH, _QUALITY, _OPERATIONS, _FLAG, _BASES, _NAME = (
    4,
    8,
    12,
    13,
    16,
    18,
    20,
    36,
)
# A bit for each of the CIGAR operations MIDNSHP=X, from the right.
_CONSUMES_READ, _CONSUMES_REFERENCE = 0b110010011, 0b110001101
_EMPTY_HASH, _HASH_PRIME = 0xCBF29CE484222325 - 2**64, 0x100000001B3  # FNV-1a


def tag_code(tag: str | None) -> int:
    """A tag's two letters as the number that `scan` takes; 0 for none."""
    return int.from_bytes((tag or "").encode(), "little")


_ALIGNMENTS, _WASP = tag_code("NH"), tag_code("vW")


@routine
def _unsigned(data: np.ndarray, at: int, size: int) -> int:
    value = 0
    for k in range(size):
        value |= int(np.int64(data[at + k])) << (8 * k)
    return value


@routine
def _int32(data: np.ndarray, at: int) -> int:
    return int(np.int64(np.int32(_unsigned(data, at, 4))))


@routine
def _hash(data: np.ndarray, start: int, stop: int) -> int:
    value = _EMPTY_HASH
    for at in range(start, stop):
        value = (value ^ int(np.int64(data[at]))) * _HASH_PRIME
    return value


@routine
def _number_size(kind: int) -> int:
    if kind == ord("s") or kind == ord("S"):
        return 2
    return 4 if kind == ord("i") or kind == ord("I") or kind == ord("f") else 1


@routine
def _tag_end(data: np.ndarray, at: int, end: int) -> int:
    """Where the tag at `at` ends; beyond `end` if it does not fit in its record."""
    kind, value = data[at + 2], at + 3
    if kind == ord("Z") or kind == ord("H"):
        while value < end and data[value]:
            value += 1
        return value + 1
    if kind != ord("B"):
        return value + _number_size(kind)
    if value + 5 > end:
        return end + 1
    return value + 5 + _number_size(data[value]) * _unsigned(data, value + 1, 4)


@routine
def _is_blank(data: np.ndarray, at: int, stop: int) -> bool:
    """Whether a tag's text is empty, as in Smart-seq3, or STARsolo's ``-``."""
    return data[at + 2] == ord("Z") and (stop == at + 4 or (stop == at + 5 and data[at + 3] == ord("-")))


@routine
def _read_tags(data: np.ndarray, at: int, end: int, cell_tag: int, umi_tag: int) -> tuple[bool, int, int]:
    """Whether the read belongs where it is, and where its cell and UMI tags are (-1: absent or blank)."""
    cell_at = umi_at = -1
    while at + 4 <= end:
        tag, stop = _unsigned(data, at, 2), _tag_end(data, at, end)
        if stop > end:
            break
        if (tag == _ALIGNMENTS or tag == _WASP) and _unsigned(data, at + 3, _number_size(data[at + 2])) != 1:  # noqa: SIM109
            return False, -1, -1
        if tag == cell_tag and not _is_blank(data, at, stop):
            cell_at = at
        if tag == umi_tag and not _is_blank(data, at, stop):
            umi_at = at
        at = stop
    return True, cell_at, umi_at


@routine
def _vote(
    data: np.ndarray,
    at: int,
    snp: int,
    last: int,
    positions: np.ndarray,
    bases: np.ndarray,
    votes: np.ndarray,
) -> int:
    """Write the SNP and vote of each good base of a record at SNPs `snp` to `last`, and return how many."""
    cigar, length = at + _NAME + data[at + _NAME_LENGTH], _int32(data, at + _BASES)
    sequence = cigar + 4 * _unsigned(data, at + _OPERATIONS, 2)
    qualities = sequence + (length + 1) // 2
    in_reference, in_read, count = _int32(data, at + _POSITION), 0, 0
    for field in range(cigar, sequence, 4):
        operation, size = data[field] & 15, _unsigned(data, field, 4) >> 4
        read_step = size * (_CONSUMES_READ >> operation & 1)
        reference_step = size * (_CONSUMES_REFERENCE >> operation & 1)
        while snp < last and positions[snp] < in_reference + reference_step:
            k = in_read + positions[snp] - in_reference
            if read_step and k < length and data[qualities + k] >= MIN_BASE_QUALITY:
                base = data[sequence + k // 2] >> (0 if k % 2 else 4) & 15
                if base == 0:  # "=" is the reference's base
                    base = bases[snp, 2]
                votes[count, SNP] = snp
                votes[count, VOTE] = int(base == bases[snp, 0]) - int(base == bases[snp, 1])
                count += 1
            snp += 1
        in_read += read_step
        in_reference += reference_step
    return count


@kernel
def scan(
    data: np.ndarray,
    ranges: np.ndarray,
    positions: np.ndarray,
    bases: np.ndarray,
    skipped_flags: int,
    cell_tag: int,
    umi_tag: int,
    place: np.ndarray,
    in_order: bool,
    votes: np.ndarray,
) -> tuple[int, int]:
    """Collect the votes of the whole records in `data`.

    Parameters
    ----------
    ranges
        For each of the file's references, its first SNP and the one after its last.
    positions, bases
        Of the SNPs: from 0, in order within a reference; and the codes of alleles A, B and the reference.
    cell_tag, umi_tag
        As from `tag_code`. A read without the UMI tag is skipped; one without the cell tag has the cell 0.
    place
        The reference and position of the latest mapped read, which are updated.
    in_order
        Whether to insist that the reads are sorted.
    votes
        Filled with a row for each base at a SNP. A row for each byte of `data` is always enough.

    Returns
    -------
    The bytes used, or `MALFORMED` or `OUT_OF_ORDER`; and the number of votes.
    """
    start = count = 0
    while start + 4 <= len(data) and start + 4 + _unsigned(data, start, 4) <= len(data):
        at, start = start, start + 4 + _unsigned(data, start, 4)
        if start < at + _NAME:
            return MALFORMED, 0
        reference, position, length = (
            _int32(data, at + _REFERENCE),
            _int32(data, at + _POSITION),
            _int32(data, at + _BASES),
        )
        cigar = at + _NAME + data[at + _NAME_LENGTH]
        tags = cigar + 4 * _unsigned(data, at + _OPERATIONS, 2) + (length + 1) // 2 + length
        if length < 0 or tags > start or reference >= len(ranges):
            return MALFORMED, 0
        if reference < 0 or _unsigned(data, at + _FLAG, 2) & skipped_flags:
            continue
        if in_order and (reference, position) < (place[0], place[1]):
            return OUT_OF_ORDER, 0
        place[0], place[1] = reference, position
        if data[at + _QUALITY] < MIN_MAPPING_QUALITY:
            continue

        first, last = ranges[reference, 0], ranges[reference, 1]
        first += np.searchsorted(positions[first:last], position)
        cast = _vote(data, at, first, last, positions, bases, votes[count:])
        if cast == 0:
            continue
        is_unique, cell_at, umi_at = _read_tags(data, tags, start, cell_tag, umi_tag)
        if not is_unique or (umi_tag and umi_at < 0):
            continue
        cell = 0 if cell_at < 0 else _hash(data, cell_at + 3, _tag_end(data, cell_at, start))
        if umi_tag:
            molecule = _hash(data, umi_at + 3, _tag_end(data, umi_at, start))
        else:
            molecule = _hash(data, at + _NAME, cigar)
        for row in range(count, count + cast):
            votes[row, CELL], votes[row, MOLECULE], votes[row, CELL_TAG_AT] = cell, molecule, cell_at
        count += cast
    return start, count


def tag_text(data: bytes, at: int) -> str:
    """The value of the tag at `at`, which holds text, a letter or a whole number."""
    kind, value = chr(data[at + 2]), at + 3
    if kind in "ZH":
        return data[value : data.index(0, value)].decode()
    raw = data[value : value + _number_size.py_func(ord(kind))]
    return raw.decode() if kind == "A" else str(int.from_bytes(raw, "little", signed=kind.islower()))
