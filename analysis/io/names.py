"""Gene, spike and column names as different tools spell them."""

import logging
import re
import warnings
from collections.abc import Iterable, Sequence

import pandas as pd

log = logging.getLogger(__name__)

ID_COLUMNS = (
    *("gene_id", "gene_ids", "gene_stable_id", "gene_stable_id_version", "ensembl_gene_id"),
    *("ensembl_id", "ensembl", "accession", "target_name", "id"),
)
SYMBOL_COLUMNS = (
    *("symbol", "gene_symbol", "gene_symbols", "gene_name", "gene_names", "external_gene_name"),
    *("mgi_symbol", "hgnc_symbol", "gene", "genes", "name"),
)
_ENSEMBL = r"ENS[A-Z]*G\d{6,}"
_ERCC = re.compile(r"g?ERCC[-._ ]?(\d{5})", re.IGNORECASE)


def plain(name: object) -> str:
    """A column name without case, spacing or punctuation: ``Gene start (bp)`` is ``genestartbp``."""
    return re.sub(r"[\W_]", "", str(name)).casefold()


def find_name(names: Iterable[object], wanted: Sequence[str]) -> str | None:
    """The one of `names` that spells the earliest of `wanted`, or None."""
    spelt = {plain(name): str(name) for name in reversed(list(names))}
    return next((spelt[plain(name)] for name in wanted if plain(name) in spelt), None)


def listed(names: Iterable[object], limit: int = 5) -> str:
    """The first few names, quoted, for a message."""
    names = list(names)
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return (", ".join(repr(str(name)) for name in names[:limit]) or "none") + more


def are_ensembl_ids(names: Iterable[str]) -> bool:
    """Whether most of `names` are Ensembl gene ids."""
    matches = [re.match(_ENSEMBL, str(name), re.IGNORECASE) is not None for name in names]
    return 2 * sum(matches) > len(matches)


def are_barcodes(names: pd.Index) -> bool:
    """Whether most of `names` contain a cell barcode."""
    sample = names[:1000].astype(str)
    return 2 * sample.str.contains("[ACGT]{12}").sum() > len(sample)


def unversioned(names: pd.Series) -> pd.Series:
    """Ensembl ids without their version. Other names, such as ``AL928970.1``, are unchanged."""
    ids = names.str.extract(rf"^({_ENSEMBL})(?:\.\d+)?$", flags=re.IGNORECASE)[0]
    return names.where(ids.isna(), ids.astype(str).str.upper())


def spike_id(name: str) -> str:
    """An ERCC id in the vendor's spelling. Other names are unchanged."""
    found = _ERCC.fullmatch(name)
    return f"ERCC-{found[1]}" if found else name


def made_unique(names: Iterable[str], what: str) -> pd.Index:
    """`names` with ``-1``, ``-2``, ... added to repeats, which are logged."""
    from anndata.utils import make_index_unique

    index = pd.Index(list(names), dtype=object)
    if index.is_unique:
        return index
    repeated = index[index.duplicated()].unique()
    log.info("Repeated %s are kept apart by adding -1, -2, ...: %s.", what, listed(repeated))
    with warnings.catch_warnings(action="ignore"):  # it warns when it has to skip a suffix in use
        return make_index_unique(index)
