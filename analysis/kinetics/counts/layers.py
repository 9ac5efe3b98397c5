"""The unspliced and spliced counts of an AnnData, as a fit reads them: in passes, and with no copy."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import pandas as pd

from analysis.errors import InputError
from analysis.kinetics.counts.ambiguous import UNDECIDED, Ambiguous, place_ambiguous
from analysis.kinetics.counts.blocks import Block, blocks, sliceable
from analysis.kinetics.counts.margins import SPECIES, Margins, add_margins

if TYPE_CHECKING:
    from anndata import AnnData

_KB_LAYERS = ("nascent", "mature")  # beside these, kb's ``spliced`` already includes the ambiguous counts


@dataclass(frozen=True, eq=False)
class Counts:
    """Some or all cells of an AnnData, whose layers may be sparse or dense, in memory or on disk.

    Attributes
    ----------
    layers
        The unspliced and the spliced matrix, then any ambiguous one.
    ambiguous_to
        The species, 0 or 1, that the third layer is added to.
    kept
        Which rows of the layers and of `adata` are in use.
    """

    adata: AnnData
    layers: dict[str, Any]
    ambiguous_to: int | None
    kept: np.ndarray

    @classmethod
    def of(
        cls, adata: AnnData | Counts, layers: tuple[str, str] | None = None, ambiguous: Ambiguous = "auto"
    ) -> Counts:
        """All cells. See `analysis.kinetics.fit` for the arguments."""
        if isinstance(adata, Counts):
            return adata
        if ambiguous not in get_args(Ambiguous):
            raise InputError(f"ambiguous must be one of {', '.join(get_args(Ambiguous))}, not {ambiguous!r}")
        from_kb = all(name in adata.layers for name in _KB_LAYERS)
        names = tuple(layers or (_KB_LAYERS if from_kb else SPECIES))
        if len(set(names)) != 2 or len(names) != 2:
            raise InputError(f"layers must name the unspliced and then the spliced layer, not {layers!r}")
        if missing := [name for name in names if name not in adata.layers]:
            found = ", ".join(map(str, adata.layers)) or "none"
            raise InputError(f"the data has no {' or '.join(missing)} layer (layers found: {found})")
        if ambiguous != "drop" and "ambiguous" in adata.layers and not (from_kb and names == SPECIES):
            names += ("ambiguous",)
        matrices, species = sliceable({name: adata.layers[name] for name in names}), None
        if len(matrices) == 3:
            place = place_ambiguous(*matrices.values()) if ambiguous == "auto" else ambiguous
            if place is None:
                raise InputError(UNDECIDED)
            species = SPECIES.index(place)
        return cls(adata, matrices, species, np.ones(adata.n_obs, dtype=bool))

    @cached_property
    def n_cells(self) -> int:
        """The number of cells in use."""
        return int(self.kept.sum())

    @cached_property
    def obs(self) -> pd.DataFrame:
        """Their attributes."""
        return self.adata.obs[self.kept]

    def subset(self, mask: np.ndarray) -> Counts:
        """Those of the cells in use that are in `mask`."""
        if mask.all():
            return self
        kept = self.kept.copy()
        kept[self.kept] = mask
        return replace(self, kept=kept)

    def blocks(self) -> Iterator[Block]:
        """One pass over the unspliced and spliced counts."""
        for block in blocks(self.layers, self.kept):
            if self.ambiguous_to is not None:
                ambiguous = block.layers.pop()
                block.layers[self.ambiguous_to] = block.layers[self.ambiguous_to] + ambiguous
            yield block

    @cached_property
    def _margins(self) -> tuple[Margins, Margins]:
        fields = len(Margins._fields)
        cells, genes = np.zeros((2, self.n_cells, fields)), np.zeros((2, self.adata.n_vars, fields))
        for block in self.blocks():
            for species, layer in enumerate(block.layers):
                add_margins(layer, cells[species, block.cells], genes[species, block.genes])
        return Margins(*cells.T), Margins(*genes.T)

    @property
    def per_cell(self) -> Margins:
        """Each field is (cells, 2): unspliced, then spliced."""
        return self._margins[0]

    @property
    def per_gene(self) -> Margins:
        """Each field is (genes, 2)."""
        return self._margins[1]

    @property
    def totals(self) -> np.ndarray:
        """Unspliced plus spliced UMIs of each cell."""
        return self.per_cell.total.sum(axis=1).astype(np.int64)
