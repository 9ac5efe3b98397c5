"""Lists of genes, and tables that describe the rows of a count table."""

import logging
import re

from anndata import AnnData

from analysis.errors import InputError
from analysis.io import names
from analysis.io.files import PathLike, reading
from analysis.io.text.delimited import lines, read_table
from analysis.io.text.numbers import MISSING, numbers

log = logging.getLogger(__name__)


def read_gene_list(path: PathLike) -> list[str]:
    """Gene names, one a line, or the first column of a table."""
    with reading(path) as file:
        genes = [
            re.split(r"[\t,;]", line)[0].strip('" ') for _, line in lines(file) if not line.startswith("#")
        ]
        headers = (*names.ID_COLUMNS, *names.SYMBOL_COLUMNS, "x")
        genes = [gene for gene in genes[1 if names.find_name(genes[:1], headers) else 0 :] if gene]
        if not genes:
            raise InputError("lists no genes")
        return list(dict.fromkeys(genes))


def attach_features(adata: AnnData, path: PathLike) -> None:
    """Write each feature's ``gene`` and effective ``length`` from a table into ``adata.var``."""
    with reading(path) as file:
        table = read_table(file)
        table = table.drop_duplicates()
        ids = table.pop(names.find_name(table, ["feature", "snp", "id"]) or table.columns[0]).map(
            names.spike_id
        )
        gene, length = (
            names.find_name(table, ["gene", "gene_name", "gene_id"]),
            names.find_name(table, ["length"]),
        )
        if not (gene or length):
            raise InputError(f"needs a 'gene' or a 'length' column; it has {names.listed(table, 8)}")
        if (repeated := ids.duplicated()).any():
            raise InputError(f"line {repeated.idxmax()}: {ids[repeated.idxmax()]!r} is listed again")
        if not (matched := adata.var_names.isin(ids).sum()):
            raise InputError(
                f"lists none of the features of the counts, such as {names.listed(adata.var_names[:3])}"
            )
        log.info("%s describes %s of %s features.", file.name, f"{matched:,}", f"{adata.n_vars:,}")
        if gene:
            adata.var["gene"] = table[gene].mask(table[gene].str.lower().isin(MISSING)).set_axis(ids)
        if length and (values := numbers(table[length], "length")).notna().any():
            if values.max() < 10:
                raise InputError(
                    f"its longest length is {values.max():g}; give nucleotides, with no thousands separator"
                )
            adata.var["length"] = values.set_axis(ids)
