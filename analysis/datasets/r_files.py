"""R's ``.rda`` and ``.RData`` files."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd
import rdata


def read_r(path: Path) -> dict[str, Any]:
    """The objects in an R workspace. Those of a class that rdata does not know come as namespaces."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Missing constructor|Unknown encoding")
        return dict(rdata.read_rda(path))


def only_object(path: Path) -> Any:
    """The one object in an R file."""
    (value,) = read_r(path).values()
    return value


def as_frame(table: Any) -> pd.DataFrame:
    """An R matrix or data frame with plain text labels."""
    frame = table if isinstance(table, pd.DataFrame) else table.to_pandas()
    return frame.set_axis(list(map(str, frame.index))).set_axis(list(map(str, frame.columns)), axis=1)
