"""``--group-by``, ``--replicate`` and ``--labels``: which cells belong together."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from anndata import AnnData

from analysis import io
from analysis.errors import InputError
from analysis.io import names
from analysis.io.files import about
from analysis.io.text.labels import label_column


@dataclass(frozen=True)
class Grouping:
    """The columns that were asked for, and the table of `labels` in the file `path`, if there is one."""

    group_by: str | None
    replicate: str | None
    path: str | None
    labels: pd.DataFrame | None

    @classmethod
    def read(cls, args: Namespace) -> "Grouping":
        """``--group-by`` may itself be a table, and a table's only column of labels needs no naming."""
        group_by, path = args.group_by, args.labels
        if (
            group_by
            and not path
            and (Path(group_by).is_file() or group_by.lower().endswith((".csv", ".tsv")))
        ):
            group_by, path = None, group_by
        labels = io.read_labels(path) if path else None
        needs_groups = not getattr(args, "k", None)  # scnoise cluster --k makes its own
        if labels is not None and group_by is None and needs_groups:
            columns = [name for name in labels if names.plain(name) != names.plain(args.replicate)]
            if len(columns) != 1:
                raise InputError(
                    f"{path} has the columns {names.listed(columns, 12)}: use --labels FILE --group-by COLUMN"
                )
            group_by = columns[0]
        return cls(group_by, args.replicate, path, labels)

    def attach(self, adata: AnnData) -> tuple[str | None, str | None]:
        """Label the cells, and return the columns of groups and replicates as ``obs`` spells them."""
        if self.path and self.labels is not None:
            with about(self.path):
                io.attach_labels(adata, self.labels)
        group_by, replicate = (name and label_column(adata, name) for name in (self.group_by, self.replicate))
        return group_by, replicate
