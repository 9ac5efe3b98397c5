"""Gene coordinates from a GTF or GFF3 file."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

import pandas as pd

from analysis.errors import InputError
from analysis.io.files import PathLike, open_text, reading

ANNOTATIONS = (".gtf", ".gff", ".gff3")
_GTF_ID = re.compile(r'gene_id +"?([^";]+)')
_GTF_NAME = re.compile(r'(?:^|; *)gene(?:_name)? +"?([^";]+)')


def read_annotation(path: PathLike) -> pd.DataFrame:
    """One row per gene of a GTF or GFF3 file, gzipped or not.

    Returns
    -------
    Columns ``id``, ``symbol`` (the id if there is none), ``seqname``, ``start`` and ``end`` (from 1,
    inclusive) and ``strand``. A gene spans all its records on the first sequence that has it, so files
    with exons only are read too.
    """
    genes: dict[str, list] = {}
    with reading(path) as file, open_text(file) as stream:
        for gene, symbol, row in gene_records(stream):
            start, end = int(row[3]), int(row[4])
            known = genes.setdefault(gene, [gene, symbol or gene, row[0], start, end, row[6]])
            if known[2] == row[0] and (start < known[3] or end > known[4]):
                known[3:5] = min(start, known[3]), max(end, known[4])
        if not genes:
            raise InputError("has no genes: no GTF record with a gene_id, and no GFF3 record of type gene")
    return pd.DataFrame(genes.values(), columns=["id", "symbol", "seqname", "start", "end", "strand"])


def gene_records(stream: Iterable[str]) -> Iterator[tuple[str, str | None, list[str]]]:
    """The gene id, symbol (where it may be new) and fields of each record that belongs to a gene."""
    previous = None
    for number, line in enumerate(stream, 1):
        if line.startswith("##FASTA"):
            return
        if line.startswith(("#", "track ", "browser ")) or line.isspace():
            continue
        row = line.split("\t", 8)
        if len(row) < 9 or not (row[3].isdigit() and row[4].isdigit()):
            raise InputError(f"line {number} is not nine tab-separated fields with a start and an end")
        if found := _GTF_ID.search(row[8]):
            name = _GTF_NAME.search(row[8]) if found[1] != previous else None
            previous = found[1]
            yield found[1].strip(), name[1].strip() if name else None, row
        elif row[2].endswith("gene"):
            tags = {key.strip(): unquote(value) for key, value in re.findall(r"([^;=]+)=([^;\n]*)", row[8])}
            if gene := tags.get("gene_id") or re.sub("^gene[:-]", "", tags.get("ID", "")):
                yield gene, tags.get("gene_name") or tags.get("Name"), row
