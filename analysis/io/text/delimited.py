"""Delimited text and workbooks as R, spreadsheets and people write it. Every table reader starts here."""

import csv
import itertools
import logging
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.io.files import extension, open_text
from analysis.io.names import ID_COLUMNS, SYMBOL_COLUMNS, find_name, listed
from analysis.io.text.numbers import MISSING, is_number

log = logging.getLogger(__name__)

TOTALS = ("total", "totals", "sum", "grand total")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
MAX_ROWS = 10_000_000
_SEPARATORS = "\t;,| "  # by precedence: a comma beside semicolons is a decimal mark
_SAMPLE_LINES = 60


@dataclass(frozen=True)
class Layout:
    """How a table is laid out.

    Attributes
    ----------
    separator
        A space stands for any run of white space.
    header
        One name for each column, or None if the table starts with data.
    width
        The number of columns, without empty ones on the right.
    start
        The line on which the data begins, counted from 1.
    """

    separator: str
    header: list[str] | None
    width: int
    start: int


def split(line: str, separator: str) -> list[str]:
    """The fields of one line, without quotes or surrounding space."""
    if separator == " ":
        line = line.strip().replace("\t", " ")
    return list(map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True))))


@lru_cache(maxsize=1)  # a table is opened several times
def _workbook_text(path: Path, _modified: int) -> str:
    """The first sheet that holds a table, rather than a note, as tab-separated text."""
    from python_calamine import CalamineError

    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # of how pandas calls it
            book = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="calamine")
    except CalamineError as error:
        raise InputError(f"cannot be read as a workbook ({error})") from error
    filled = [name for name, sheet in book.items() if not sheet.empty]
    filled.sort(key=lambda name: min(book[name].shape) < 2)
    if len(filled) > 1:
        log.warning("%s: read the sheet %r, and left out %s.", path.name, filled[0], listed(filled[1:]))
    return book[filled[0]].to_csv(sep="\t", header=False, index=False, lineterminator="\n") if filled else ""


def lines(path: Path, start: int = 1) -> Iterator[tuple[int, str]]:
    """The numbered records that hold anything. A line break within a quoted field becomes a space."""
    is_workbook = extension(path) in WORKBOOKS
    with (
        StringIO(_workbook_text(path, path.stat().st_mtime_ns)) if is_workbook else open_text(path) as stream
    ):
        numbered = enumerate(stream, 1)
        for number, line in numbered:
            if "\0" in line:
                raise InputError(
                    f"line {number} holds a zero byte, so the file is binary, damaged or not UTF-8"
                )
            if line.count('"') % 2 and re.search(r'(^|[\t;,|])"([^"]|"")*$', line):
                parts = [line]
                for _, rest in numbered:
                    parts.append(rest)
                    if rest.count('"') % 2:
                        break
                else:
                    raise InputError(f"line {number} opens a quotation mark that is never closed")
                line = "".join(parts).rstrip("\n").replace("\n", " ")
            if number >= start and line.strip('\t;,| "\n\x1a\xa0') and not line.startswith("```"):
                yield number, line.rstrip("\n")


def _separator(sample: list[str]) -> str:
    """The separator that gives most lines the same number of fields and, in a tie, the most numbers."""

    def agreement(separator: str) -> float:
        widths = [len(split(line, separator)) for line in sample]
        usual = Counter(reversed(widths)).most_common(1)[0][0]
        return sum(width > 1 and abs(width - usual) <= 1 for width in widths) / len(widths) * (usual > 1)

    scores = {separator: agreement(separator) for separator in _SEPARATORS}
    if not any(scores.values()):
        raise InputError("expected two or more columns, separated by tabs, commas, semicolons or spaces")
    fitting = [separator for separator, score in scores.items() if score >= 0.7 * max(scores.values())]
    if fitting[0] in "\t ":
        return fitting[0]
    marks = [separator for separator in fitting if separator != " "]
    return max(marks, key=lambda mark: sum(map(is_number, split(sample[-1], mark)[:50])))


def _extent(row: list[str]) -> int:
    """The number of fields up to the last one that is filled."""
    return next((i for i in range(len(row), 0, -1) if row[i - 1]), 0)


def find_layout(path: Path) -> Layout:
    """Find the separator and the header, passing over titles and comments above it."""
    body = itertools.dropwhile(lambda item: item[1].startswith("##"), lines(path))
    sample = list(itertools.islice(body, _SAMPLE_LINES))
    if not sample:
        raise InputError("the table is empty")
    separator = _separator([line for _, line in sample[len(sample) // 3 :]])
    rows = [split(line, separator) for _, line in sample]
    typical = rows[len(rows) // 2 :]
    width = Counter(map(_extent, reversed(typical))).most_common(1)[0][0]
    numeric = [
        i
        for i in range(1, min(width, 50))
        if 2 * sum(len(row) > i and is_number(row[i]) for row in typical) >= len(typical)
    ]

    def holds_numbers(row: list[str]) -> bool:
        fields = [row[i] for i in numeric if i < len(row)]
        values = sum(is_number(field) or field.lower() in MISSING for field in fields)
        return bool(row[0]) and 2 * values > len(numeric)

    def is_title(i: int) -> bool:
        row, below = rows[i], rows[i + 1]
        filled = sum(map(bool, row))
        if filled < width - 1 and filled < max(3, width / 2):
            return True
        if row[0].startswith("# ") and not (numeric and holds_numbers(below)):
            return True
        if filled == 1 and row[0]:  # a title, or R's header for one named column
            return not (len(row) == 1 and numeric and holds_numbers(below) and " " not in row[0])
        names_below = (
            all(below[1:width]) and not re.search(r"[\d#]", "".join(below)) and not holds_numbers(below)
        )
        known = find_name(row, (*ID_COLUMNS, *SYMBOL_COLUMNS)) or not row[0]
        return bool(numeric) and filled <= 2 and names_below and not known and not holds_numbers(row)

    first = next((i for i in range(len(rows) - 1) if not is_title(i)), len(rows) - 1)
    if first:
        log.info("%s: skipped %d line(s) above the table.", path.name, first)
    top = rows[first]
    numbered = top[: len(top)] == [str(i) for i in range(len(top))]  # pandas' names for unnamed columns
    short = len(top) == width - 1 and not (numeric and is_number(top[-1]) and not is_number(top[0]))
    if holds_numbers(top) and not (numbered or short):
        return Layout(separator, None, max(width, _extent(top)), sample[first][0])
    if len(top) == width - 1 and all(top):  # R leaves out the name of the first column
        top = ["", *top]
    width = max(width, _extent(top))
    last = first
    if numeric and rows[first + 1 :] and not rows[first + 1][0] and not any(map(is_number, rows[first + 1])):
        last += 1  # a row of units
    return Layout(separator, (top + [""] * width)[:width], width, sample[last][0] + 1)


def parse(records: Iterable[tuple[int, str]], layout: Layout) -> pd.DataFrame:
    """The fields of some `lines` as text, indexed by line number, without repeats of the header."""
    text = dict(records)
    if not text:
        raise InputError("the table has a header but no rows")
    delimiter = layout.separator.strip(" ") or None
    widest = max(layout.width, *(len(line.split(delimiter)) for line in text.values()))
    options = {"sep": delimiter or r"\s+", "skipinitialspace": True, "dtype": object, "na_filter": False}
    table = pd.read_csv(StringIO("\n".join(text.values())), names=range(widest), **options)
    table = pd.DataFrame(np.frompyfunc(str.strip, 1, 1)(table.to_numpy()), list(text), dtype=object)
    if (beyond := (table.iloc[:, layout.width :] != "").any(axis=1)).any():
        line, found = beyond.idxmax(), _extent(list(table[beyond].iloc[0]))
        raise InputError(f"line {line} has {found} fields, but the table has {layout.width} columns")
    table = table.iloc[:, : layout.width].set_axis(layout.header or range(layout.width), axis=1)
    return table[(table.to_numpy() != table.columns.to_numpy()).any(axis=1)]


def read_table(path: Path) -> pd.DataFrame:
    """A table as text, indexed by line number. Columns are numbered if the file has no header.

    Nothing is converted, so a gene called ``NA`` or ``1e5`` keeps its name; see `numbers`.
    """
    layout = find_layout(path)
    records = list(itertools.islice(lines(path, layout.start), MAX_ROWS + 1))
    if len(records) > MAX_ROWS:
        raise InputError(f"has more than {MAX_ROWS:,} lines, which is the limit for a table")
    table = parse(records, layout)
    first, rest = table.iloc[:, 0], table.iloc[:, 1:]
    is_total = first.str.lower().isin(TOTALS) & ~first.duplicated(keep=False)  # if it recurs, it is a label
    table = table[~(is_total | first.str.startswith("#") & (rest == "").all(axis=1))]
    unused = [not name and not any(column) for name, column in table.items()]
    table = table.loc[:, ~np.array(unused)]
    if layout.header is not None and table.columns.has_duplicates:
        raise InputError(f"two columns are both called {table.columns[table.columns.duplicated()][0]!r}")
    return table
