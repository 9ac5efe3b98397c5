"""Spike-in tables, and the inputs of the spike-in methods."""

import logging

import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.errors import InputError
from analysis.io import names
from analysis.io.files import PathLike, reading
from analysis.io.text.count_tables import read_count_table
from analysis.io.text.delimited import is_number, numbers, read_table
from analysis.noise.ercc import ercc_molecules

log = logging.getLogger(__name__)

_IDS = ("ercc_id", "spike_id", "spike", "spike_in", "id", "feature", "gene_id", "gene", "name")


def read_spikes(
    path: PathLike, *, mix: int | None = None, volume: float | None = None, dilution: float | None = None
) -> pd.DataFrame:
    """Read how many molecules of each spike-in went into a cell.

    Parameters
    ----------
    path
        A table with an id column and ``molecules``, or the vendor's table of ERCC concentrations.
    mix, volume, dilution
        For the vendor's table: the mix (1 or 2), microlitres of diluted mix per cell, and the fold dilution
        (40000 for 1:40,000).

    Returns
    -------
    ``molecules`` and, if the table has it, ``length`` (nt), indexed by ``spike``.
    """
    with reading(path) as file:
        table = read_table(file)
        text = [name for name in table if not table[name].map(is_number).any()]
        key = names.find_name(text, _IDS) or [*text, *table][0]
        mixes = {m: name for m in (1, 2) for name in table if f"concentrationinmix{m}" in names.plain(name)}
        given = [value is not None for value in (mix, volume, dilution)]
        column = next((name for name in table if names.plain(name).startswith("molecule")), None)
        if list(table.columns) == [0, 1]:
            column = 1
        if column is not None and not (mixes and any(given)):
            if any(given):
                raise InputError("already gives molecules, so --mix, --volume and --dilution do not apply")
            molecules = numbers(table[column], "molecule number")
        elif not mixes:
            raise InputError(
                f"needs a 'molecules' column, or ERCC concentrations; it has {names.listed(table, 8)}"
            )
        elif mix not in mixes or volume is None or dilution is None:
            raise InputError(
                "gives concentrations, so --mix (1 or 2), --volume and --dilution are all needed"
            )
        else:
            concentration = numbers(table[mixes[mix]], "concentration")
            molecules = pd.Series(
                ercc_molecules(concentration, volume=volume, dilution=dilution), table.index
            )
        if (bad := ~(molecules >= 0)).any():
            raise InputError(
                f"line {bad.idxmax()}: the amount of {table[key][bad.idxmax()]!r} is missing or negative"
            )
        spikes = pd.DataFrame({"spike": table[key].map(names.spike_id), "molecules": molecules})
        if length := names.find_name(table, ["length", "length_nt", "length_bp"]):
            spikes["length"] = numbers(table[length], "length", whole=True)
        spikes = spikes.drop_duplicates()
        if (unnamed := spikes["spike"] == "").any():
            raise InputError(f"line {unnamed.idxmax()} has an amount but no id")
        if (repeated := spikes["spike"].duplicated()).any():
            line = repeated.idxmax()
            raise InputError(f"line {line}: {spikes['spike'][line]!r} is listed again with another amount")
        return spikes.set_index("spike")


def with_spikes(counts: AnnData, spikes: pd.DataFrame) -> AnnData:
    """Mark the spike-ins among the features of `counts`, in a new AnnData.

    ``var["molecules"]`` is each spike's input and NaN for genes. Spikes absent from `counts` are added with
    counts of zero, since pipelines often leave out what they did not detect.
    """
    known = {name.casefold(): name for name in spikes.index}
    features = pd.Index([known.get(names.spike_id(name).casefold(), name) for name in counts.var_names])
    if not features.isin(spikes.index).any():
        raise InputError(
            f"none of the spike-ins ({names.listed(spikes.index, 3)}) is among the features of the counts "
            f"({names.listed(features, 3)})"
        )
    unknown = features.str.match(r"ERCC-\d{5}") & ~features.isin(spikes.index)
    if unknown.any():
        log.info(
            "Left out ERCC rows that are not in the spike-in table: %s.", names.listed(features[unknown])
        )
    absent = spikes.index.difference(features, sort=False)
    log.info("%d of the %d spike-ins are in the counts.", len(spikes) - len(absent), len(spikes))
    matrix = sparse.csr_matrix(counts.X)
    matrix = matrix[:, ~unknown] if unknown.any() else matrix
    if len(absent):
        log.info(
            "Spike-ins absent from the counts were taken as zero in every cell: %s.", names.listed(absent)
        )
    var = counts.var.set_axis(features)[~unknown]
    var = var.reindex(var.index.append(absent))
    for column, values in spikes.reindex(var.index).items():
        var[column] = values.fillna(var[column]) if column == "length" and column in var else values
    matrix = sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), shape=(counts.n_obs, len(var)))
    return AnnData(matrix, obs=counts.obs.copy(), var=var.rename_axis(None))


def read_alleles(allele_a: PathLike, allele_b: PathLike) -> AnnData:
    """Read two features x cells tables into sparse layers ``allele_a`` and ``allele_b``, aligned by name.

    A feature absent from one table has zero counts there. A cell absent from one table is left out.
    """
    a, b = read_count_table(allele_a), read_count_table(allele_b)
    if ("symbol" in a.var or "symbol" in b.var) and not a.var_names.equals(b.var_names):
        raise InputError(
            f"{allele_a} and {allele_b} cannot be aligned: feature names repeat, and their rows differ"
        )
    cells = a.obs_names.intersection(b.obs_names, sort=False)
    features = a.var_names.union(b.var_names, sort=False)
    for what, shared, ours, theirs in (
        ("cells", len(cells), a.obs_names, b.obs_names),
        ("features", a.n_vars + b.n_vars - len(features), a.var_names, b.var_names),
    ):
        if 2 * shared < min(len(ours), len(theirs)):
            raise InputError(
                f"{allele_a} and {allele_b} have only {shared} {what} in common: the first has "
                f"{names.listed(ours, 3)}, the second {names.listed(theirs, 3)}"
            )
    if len(lone := a.obs_names.symmetric_difference(b.obs_names)):
        log.info("Left out cells that are in only one allele table: %s.", names.listed(lone))
    if len(lone := a.var_names.symmetric_difference(b.var_names)):
        log.info("Features absent from one allele table count as zero there: %s.", names.listed(lone))

    def aligned(table: AnnData) -> sparse.csr_matrix:
        rows = table.X[table.obs_names.get_indexer(cells)]
        columns = features.get_indexer(table.var_names)[rows.indices]
        return sparse.csr_matrix(
            (rows.data, columns, rows.indptr), (len(cells), len(features))
        ).sorted_indices()

    layers = {"allele_a": aligned(a), "allele_b": aligned(b)}
    if (layers["allele_a"] != layers["allele_b"]).nnz == 0:
        raise InputError(f"{allele_a} and {allele_b} hold the same counts")
    return AnnData(obs=pd.DataFrame(index=cells), var=pd.DataFrame(index=features), layers=layers)
