"""Gene sets from a GMT file."""

from analysis.errors import InputError
from analysis.io.files import PathLike, open_text, reading


def read_gene_sets(path: PathLike) -> dict[str, list[str]]:
    """Each set's genes, from lines of tab-separated fields: a name, a description, then the genes."""
    sets: dict[str, list[str]] = {}
    with reading(path) as file, open_text(file) as stream:
        for number, line in enumerate(stream, 1):
            name, *fields = (field.strip().strip('"') for field in line.split("\t"))
            if name.startswith("#") or not (name or any(fields)):
                continue
            if not (name and fields):
                raise InputError(f"line {number} is not a name, a description and genes, separated by tabs")
            genes = list(dict.fromkeys(gene for gene in fields[1:] if gene))
            if set(sets.setdefault(name, genes)) != set(genes):
                raise InputError(f"line {number}: the set {name!r} is listed again with other genes")
        if not any(sets.values()):
            raise InputError("has no gene sets")
    return sets
