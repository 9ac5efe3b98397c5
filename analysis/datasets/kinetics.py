"""Loaders of unspliced and spliced counts. Each returns every barcode of its file.

`load` is supplied by the caller, and gives another data set of the tier by name.
"""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
from anndata import AnnData, concat

from analysis import io
from analysis.datasets.r_files import only_object
from analysis.errors import InputError
from analysis.io.experiments import Ambiguous
from analysis.io.text.lengths import check_lengths

Load = Callable[[str], pd.DataFrame]


def counts(
    *,
    counts: Path,
    load: Load,
    lengths: Path | None = None,
    genes: str | None = None,
    labels: Path | None = None,
    column: str | None = None,
    rename: dict[str, str] | None = None,
    ambiguous: Ambiguous = "spliced",
    compact_genome: bool = False,
    selected: Path | None = None,
) -> AnnData:
    """Any counts that ``scnoise fit`` reads.

    Parameters
    ----------
    lengths, genes
        Gene lengths, unless the counts have them: a file, or the name of a data set.
    labels, column
        A table of cells, and the column of it or of the counts that holds the cell type. A table with one
        column of labels needs no `column`.
    rename
        New names for cell types.
    selected
        Monod's ``.sd`` file of the same counts, which serves if `counts` could not be fetched.
    """
    if selected and not counts.exists():
        return monod_selection(selected=selected, load=load, genes=genes)
    adata = io.read_counts(counts, ambiguous=ambiguous)
    table = io.read_lengths(lengths) if lengths else load(genes) if genes else None
    _describe_genes(adata, table, compact_genome)
    if adata.var["length"].isna().all():
        raise InputError(f"{counts} has no gene lengths: add a GTF or a table to its files, as `lengths`")
    if compact_genome:
        adata.uns["compact_genome"] = True
    check_lengths(adata.var["length"], compact_genome=compact_genome)
    if labels:
        table = io.read_labels(labels)
        io.attach_labels(adata, table)
        column = column or (table.columns[0] if table.shape[1] == 1 else "cell_type")
    column = column or ("cell_type" if "cell_type" in adata.obs else None)
    if column is not None and column not in adata.obs:
        raise InputError(f"{counts} has no cell attribute {column!r}; it has {list(adata.obs)}")
    types = adata.obs[column] if column else None
    adata.obs = adata.obs[[]]
    if types is not None:
        names = {str(old): str(new) for old, new in (rename or {}).items()}
        adata.obs["cell_type"] = pd.Categorical(
            types.astype(object).map(str).replace(names).where(types.notna())
        )
    return adata


def _describe_genes(adata: AnnData, lengths: pd.DataFrame | None, compact_genome: bool = False) -> None:
    if lengths is not None:
        io.attach_lengths(adata, lengths, compact_genome=compact_genome)
    if "symbol" not in adata.var:
        adata.var["symbol"] = adata.var_names
    adata.var = adata.var.filter(["symbol", "length", "poly_a"])


def allen(
    *,
    counts: Path,
    membership: Path,
    load: Load,
    library: str,
    genes: str,
    annotation: Path | None = None,
    level: str = "class_label",
    selected: Path | None = None,
) -> AnnData:
    """A library of the Allen Institute's motor cortex atlas. Only barcodes that they clustered are usable.

    Parameters
    ----------
    membership, annotation
        Each cell's cluster, and each cluster's labels.
    library
        The last three characters of the library's id.
    level
        The column of `annotation` that gives the cell type.
    selected
        As for `counts`.
    """
    if selected and not counts.exists():
        return monod_selection(selected=selected, load=load, genes=genes)
    adata = io.read_counts(counts)
    _describe_genes(adata, load(genes))
    clusters = io.read_labels(membership).iloc[:, 0]
    clusters = clusters[clusters.index.str.endswith(library)]
    cluster = clusters.set_axis(clusters.index.str[:16]).reindex(adata.obs_names.str[:16])
    if cluster.isna().all():
        raise InputError(f"{membership.name} lists no barcode of {counts.name} under the library {library}")
    adata.obs = pd.DataFrame({"usable": cluster.notna().to_numpy()}, index=adata.obs_names)
    if annotation:
        types = pd.read_csv(annotation, index_col="cluster_id", dtype=str)[level]
        adata.obs["cell_type"] = pd.Categorical(cluster.map(types.rename(str)))
    return adata


def monod_selection(*, selected: Path, load: Load, genes: str | None = None) -> AnnData:
    """The cells and genes that the authors fitted, from Monod's ``.sd`` file, which has no barcodes.

    ``uns["selected"]`` marks them: totals over these few genes cannot tell cells from empty droplets.
    """
    adata = io.read_counts(selected)
    _describe_genes(adata, load(genes) if genes else None)
    adata.uns["selected"] = True
    return adata


def monod_cell_types(*, load: Load, genes: str, **cell_types: Path) -> AnnData:
    """The `monod_selection` of each cell type, together, with ``obs["cell_type"]``."""
    parts = {
        name: monod_selection(selected=path, load=load, genes=genes) for name, path in cell_types.items()
    }
    return concat(parts, label="cell_type", index_unique="/", merge="first", uns_merge="first")


def r_counts(*, workspace: Path, load: Load, genes: str) -> AnnData:
    """An R list of ``spliced`` and ``unspliced`` matrices (genes x cells) and each cell's ``clusters``."""
    data = only_object(workspace)
    layers = {name: data[name].to_pandas().T for name in ("unspliced", "spliced")}
    cells, symbols = (pd.Index(map(str, axis), dtype=object) for axis in layers["spliced"].axes)
    adata = io.read_counts(
        AnnData(
            obs=pd.DataFrame({"cell_type": data["clusters"].astype(str).astype(object)}, index=cells),
            var=pd.DataFrame(index=symbols),
            layers={name: layer.reindex_like(layers["spliced"]).to_numpy() for name, layer in layers.items()},
        )
    )
    _describe_genes(adata, load(genes))
    return adata
