"""Which cell each read is from."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.io.files import PathLike, reading
from analysis.io.genomics.bam import records
from analysis.io.names import are_barcodes, listed
from analysis.io.text.delimited import lines

#: A library's index, which some files keep in the tag BC, may be misread in this many bases.
MISREAD = 2


def read_barcodes(path: PathLike) -> list[str]:
    """Cell barcodes, one a line as in ``barcodes.tsv.gz``, or from the column of a table that holds them."""
    with reading(path) as file:
        table = pd.DataFrame(
            [field.strip('" ') for field in re.split(r"[\t,;]", line)] for _, line in lines(file)
        )
        if table.empty:
            raise InputError("lists no barcodes")
    columns = [pd.Index(table[k].dropna()) for k in table]
    return next(filter(are_barcodes, columns), columns[0]).tolist()


class Cells:
    """Numbers the cells of one file after another.

    Parameters
    ----------
    tag
        The tag that names a read's cell. Without one, each file is a cell.
    barcodes
        The cells to keep, and how to spell them. Cell Ranger's ending ``-1`` may be on either side alone.
    """

    def __init__(self, tag: str | None, barcodes: Iterable[str] | None) -> None:
        if barcodes is not None and tag is None:
            raise InputError(
                "a list of barcodes needs the tag that names a read's cell, such as --cell-tag CB"
            )
        self.tag = tag
        self.wanted = None if barcodes is None else {name.removesuffix("-1"): name for name in barcodes}
        #: The file's number and the name of each cell so far.
        self.found: list[tuple[int, str]] = []
        self._unlisted: list[str] = []
        self._file = -1

    def start_file(self, name: str, *, is_alone: bool, likely_tag: str | None) -> None:
        """Begin the next file. `likely_tag` is watched, in case a file taken for one cell holds many."""
        self._file += 1
        self._numbers: dict[int, int] = {0: -1}  # by hash; 0 is a read without the tag
        self._prefix, self._likely_tag, self._first = "" if is_alone else f"{name}:", likely_tag, ""
        if self.tag is None:
            self._numbers[0] = len(self.found)
            self.found.append((self._file, name))

    def number(self, votes: np.ndarray, data: bytes) -> np.ndarray:
        """The cell of each of `records.scan`'s votes; -1 where it is not wanted."""
        codes, hashes = pd.factorize(votes[:, records.CELL])
        places = np.empty(len(hashes), np.int64)
        places[codes] = votes[:, records.CELL_TAG_AT]
        for key, at in zip(hashes.tolist(), places.tolist(), strict=True):
            if key not in self._numbers:
                self._numbers[key] = self._admit(records.tag_text(data, at))
        return np.array([self._numbers[key] for key in hashes.tolist()], np.int32)[codes]

    def _admit(self, barcode: str) -> int:
        if self.tag is None:
            self._first = self._first or barcode
            unlike = sum(
                x != y
                for x, y in zip(barcode.ljust(len(self._first)), self._first.ljust(len(barcode)), strict=True)
            )
            # Two readings of one index may each be wrong in `MISREAD` bases.
            if unlike > (2 * MISREAD if self._likely_tag in ("BC", "CR") else 0):
                raise InputError(
                    f"holds several cells, such as {listed([self._first, barcode])}: "
                    f"give --cell-tag {self._likely_tag}, and --umi-tag if it has UMIs"
                )
            return self._numbers[0]
        name = barcode if self.wanted is None else self.wanted.get(barcode.removesuffix("-1"))
        if name is None:
            self._unlisted = [*self._unlisted[:2], barcode]
            return -1
        self.found.append((self._file, self._prefix + name))
        return len(self.found) - 1

    def check_any_listed(self) -> None:
        """Refuse a list of barcodes that has none of the reads' own."""
        if self.wanted is not None and self._unlisted and not self.found:
            raise InputError(
                f"no read has any of the listed barcodes, such as {listed(list(self.wanted.values())[:3])}; "
                f"the tag {self.tag} holds {listed(self._unlisted)}"
            )
