"""Spike-in tables, and marking the spike-ins among a table's features."""

import logging
import re

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy import sparse

from analysis.errors import InputError
from analysis.io import names
from analysis.io.files import PathLike, reading
from analysis.io.text.delimited import read_table
from analysis.io.text.numbers import is_number, numbers
from analysis.io.text.summaries import without_summaries
from analysis.noise.ercc import MOLECULES_PER_ATTOMOLE, ercc_molecules

log = logging.getLogger(__name__)

_IDS = ("ercc_id", "spike_id", "spike", "spike_in", "id", "feature", "gene_id", "gene", "name")
_AMOUNT = re.compile("molecule(?!.*length)|copies|copynumber|attomol|concentrationinmix")
# A unit of volume, as in molecules/ul, but not a volume, as in "molecules in 0.5 ul".
_PER_VOLUME = re.compile(r"(?:per|(?<!\d)[\W_])(u|μ|micro|n|nano|m|milli)l(?:it(?:er|re)s?)?(?![a-z])")
_PER_MICROLITRE = {"n": 1e3, "nano": 1e3, "m": 1e-3, "milli": 1e-3}
_MOST_EXPECTED = 30  # counts over all cells; a spike-in that should have more cannot have been missed


def read_spikes(
    path: PathLike, *, mix: int | None = None, volume: float | None = None, dilution: float | None = None
) -> pd.DataFrame:
    """Read how many molecules of each spike-in went into a cell.

    Parameters
    ----------
    path
        A table with an id column and ``molecules`` (per cell or per µl), or the vendor's table of ERCC
        concentrations.
    mix, volume, dilution
        The mix (1 or 2), if the table has both. For concentrations: microlitres of diluted mix per cell, and
        the fold dilution (40000 for 1:40,000), which molecules per µl need only if they are the stock's.

    Returns
    -------
    ``molecules`` and, if the table has it, ``length`` (nt), indexed by ``spike``.
    """
    with reading(path) as file:
        table = read_table(file)
        text = [name for name in table if not table[name].map(is_number).any()]
        key = names.find_name(text, _IDS) or [*text, *table][0]
        if list(table.columns) == [0, 1]:
            table, key = table.set_axis(["id", "molecules"], axis=1), "id"
        molecules = _molecules(table, mix, volume, dilution)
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


def _per_microlitre(column: str) -> float | None:
    """What turns a column of concentrations into amounts per µl; None for amounts per cell."""
    if unit := _PER_VOLUME.search(column.casefold()):
        return _PER_MICROLITRE.get(unit[1], 1.0)
    return 1.0 if "conc" in column.casefold() else None


def _amount_column(columns: list[str], mix: int | None, wants_concentration: bool) -> str:
    """The one of several columns of amounts that the options point to."""
    columns = [
        name for name in columns if (_per_microlitre(name) is not None) == wants_concentration
    ] or columns
    mixes = {name: re.findall(r"mix([12])", names.plain(name)) for name in columns}
    if mix is not None:
        if not any(mixes.values()):
            raise InputError(
                f"gives one amount for each spike-in ({names.listed(columns)}), so --mix does not apply"
            )
        if not (columns := [name for name in columns if mixes[name] == [str(mix)]]):
            raise InputError(f"has no amounts for mix {mix}")
    if len(columns) == 1:
        return columns[0]
    if plainly := names.find_name(columns, ["molecules", "molecules_per_cell"]):
        return plainly
    if mix is None and any(mixes.values()):
        needed = (
            "--mix (1 or 2), --volume and --dilution are all"
            if _per_microlitre(columns[0])
            else "--mix (1 or 2) is"
        )
        raise InputError(f"has amounts for two mixes, so {needed} needed")
    raise InputError(
        f"has several columns of amounts ({names.listed(columns)}); call the right one 'molecules'"
    )


def _molecules(
    table: pd.DataFrame, mix: int | None, volume: float | None, dilution: float | None
) -> pd.Series:
    """Molecules per cell."""
    columns = [
        name for name in table if _AMOUNT.search(names.plain(name)) and table[name].map(is_number).any()
    ]
    if not columns:
        raise InputError(
            f"needs a 'molecules' column, or ERCC concentrations; it has {names.listed(table, 8)}"
        )
    column = _amount_column(columns, mix, wants_concentration=volume is not None or dilution is not None)
    amounts, scale = numbers(table[column], "amount"), _per_microlitre(column)
    in_molecules = re.search("molecule|cop", names.plain(column)) is not None
    attomoles = amounts / MOLECULES_PER_ATTOMOLE if in_molecules else amounts
    if scale is None:
        if volume is not None or dilution is not None:
            raise InputError("already gives molecules per cell, so --volume and --dilution do not apply")
        return amounts if in_molecules else attomoles * MOLECULES_PER_ATTOMOLE
    if in_molecules and volume is None:
        raise InputError(
            f"{column!r} is a concentration, so --volume is needed, and --dilution if it is the stock's"
        )
    if volume is None or (dilution is None and not in_molecules):
        raise InputError("gives concentrations, so --mix (1 or 2), --volume and --dilution are all needed")
    return pd.Series(ercc_molecules(attomoles * scale, volume=volume, dilution=dilution or 1), amounts.index)


def with_spikes(counts: AnnData, spikes: pd.DataFrame) -> AnnData:
    """Mark the spike-ins among the features of `counts`, in a new AnnData.

    ``var["molecules"]`` is each spike's input and NaN for genes. Pipelines often leave out what they did not
    detect, so a spike absent from `counts` is added with counts of zero, unless its input is too high to have
    been missed. A table whose columns turn out to be the spike-ins is transposed.
    """
    known = {name.casefold(): name for name in spikes.index}

    def spelt(found: pd.Index) -> pd.Index:
        return pd.Index([known.get(names.spike_id(name).casefold(), name) for name in found])

    if spelt(counts.obs_names).isin(spikes.index).sum() > spelt(counts.var_names).isin(spikes.index).sum():
        log.info("The counts have cells as rows, and have been transposed.")
        is_cell, is_feature = without_summaries(counts.X.T, counts.var_names, counts.obs_names)
        counts = counts[is_feature][:, is_cell].copy().T
    features = spelt(counts.var_names)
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
    absent = _plausibly_undetected(
        absent, spikes["molecules"], pd.Series(np.ravel(matrix.sum(axis=0)), features)
    )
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


def _plausibly_undetected(absent: pd.Index, molecules: pd.Series, totals: pd.Series) -> pd.Index:
    """The absent spike-ins that would have had few counts, at the yield of those that are there."""
    present = totals[totals.index.isin(molecules.index)]
    expected = molecules[absent] * present.sum() / max(molecules[present.index].sum(), 1e-9)
    if len(removed := absent[expected > _MOST_EXPECTED]):
        log.warning(
            "Left out spike-ins that the counts lack, though their input is too high to be missed: %s.",
            names.listed(removed),
        )
    return absent.difference(removed, sort=False)
