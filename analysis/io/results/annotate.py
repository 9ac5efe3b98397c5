"""Results written into an AnnData, for scanpy."""

import dataclasses
from typing import Any

import pandas as pd
from anndata import AnnData

from analysis.errors import InputError
from analysis.io.containers.counts import keyed_genes
from analysis.io.names import listed, spike_id
from analysis.io.results.store import FORMAT_VERSION


def annotate(adata: AnnData, result: Any, *, key: str | None = None) -> str:
    """Write a result into an AnnData of the same genes, in place, and return its key.

    Each column of the result's table becomes ``adata.var[f"{key}_{column}"]``, and its settings go to
    ``adata.uns[key]``. The fits of groups go to ``adata.varm``, one table for each group and replicate.
    Each cell's cluster, probability, stability and misfit go to ``adata.obs[f"{key}_cluster"]`` and so on.

    A key holds one result, so whatever an earlier one wrote under it is removed. By default it is
    ``scnoise`` or, if another kind of result has that, the kind's own, such as ``scnoise_comparison``.
    """
    kind = type(result).__name__.lower()
    if key is None:
        is_free = "scnoise" not in adata.uns or adata.uns["scnoise"].get("result") == kind
        key = "scnoise" if is_free else f"scnoise_{kind}"
    parts = _parts(adata, result, key)
    for part, entries in parts.items():
        slot = getattr(adata, part)
        for name in set(adata.uns.get(key, {}).get(part, ())).intersection(slot):
            del slot[name]
        for name, values in entries.items():
            slot[name] = values
    written = {part: list(entries) for part, entries in parts.items()}
    adata.uns[key] = {"format_version": FORMAT_VERSION, **_settings(result), "result": kind, **written}
    return key


def _parts(adata: AnnData, result: Any, key: str) -> dict[str, dict[str, Any]]:
    """What goes into ``obs``, ``var`` and ``varm``, by name."""
    parts: dict[str, dict[str, Any]] = {"obs": {}, "var": {}, "varm": {}}
    if hasattr(result, "assignments"):
        cells = result.assignments
        if not cells.index.isin(adata.obs_names).any():
            raise InputError(
                f"the result has none of these cells: {listed(adata.obs_names, 3)}; "
                f"it has {listed(cells.index, 3)}"
            )
        cells = cells if cells.index.equals(adata.obs_names) else cells.reindex(adata.obs_names)
        parts["obs"] = dict(cells.add_prefix(f"{key}_"))
    if hasattr(result, "fits"):
        unfitted = [] if result.unfitted is None else [result.unfitted[["status"]]]
        for group, fits in result.fits.items():
            for replicate, fit in fits.items():
                name = "_".join([key, group, *([replicate] if result.replicate else [])])
                parts["varm"][name.replace("/", "_")] = _aligned(adata, pd.concat([fit.genes, *unfitted]))
    else:
        table = next(
            getattr(result, name) for name in ("features", "genes", "differences") if hasattr(result, name)
        )
        parts["var"] = dict(_aligned(adata, table).add_prefix(f"{key}_"))
    return parts


def _aligned(adata: AnnData, table: pd.DataFrame) -> pd.DataFrame:
    """`table` in the order of the genes of `adata`, in types that h5ad files can hold."""
    spellings = (adata.var_names, keyed_genes(adata.var).index, adata.var_names.map(spike_id))
    genes = max(spellings, key=lambda names: names.isin(table.index).sum())
    if not genes.isin(table.index).any():
        raise InputError(
            f"the result has none of these genes: {listed(genes, 3)}; it has {listed(table.index, 3)}"
        )
    flags = table.select_dtypes(bool).columns
    text = table.columns.difference(table.select_dtypes(["number", bool]).columns)
    table = table.astype(dict.fromkeys(flags, "boolean") | dict.fromkeys(text, object))
    return table.reindex(genes).astype(dict.fromkeys(text, "category")).set_axis(adata.var_names)


def _settings(result: Any) -> dict[str, Any]:
    """The plain values of a result, and of the records within it."""
    fields = result if isinstance(result, dict) else vars(result)
    found: dict[str, Any] = {
        name: value for name, value in fields.items() if isinstance(value, bool | int | float | str)
    }
    for name in ("settings", "sampling", "noise"):
        if dataclasses.is_dataclass(part := fields.get(name)) or isinstance(part, dict):
            found[name] = _settings(part)
    return found
