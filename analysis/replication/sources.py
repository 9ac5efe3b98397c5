"""The code that a result depends on: this package's modules, and the numerical libraries."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
NUMERICAL_LIBRARIES = ("anndata", "matplotlib", "numba", "numpy", "pandas", "scipy", "statsmodels")


def loaded() -> list[Path]:
    """The files of the package's modules that this process has imported, and so may have run."""
    names = [name for name in list(sys.modules) if name.partition(".")[0] == PACKAGE.name]
    return [Path(file) for name in names if (file := getattr(sys.modules[name], "__file__", None))]


@cache
def fingerprint(path: Path) -> str | None:
    """A hash of a source file, as this process first saw it; None if it is gone."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16] if path.is_file() else None


@cache
def library_versions() -> list[str]:
    """The installed version of each numerical library."""
    return [version(name) for name in NUMERICAL_LIBRARIES]


# Seen now, so that a file edited while a step runs counts as changed afterwards.
for _path in PACKAGE.rglob("*.py"):
    fingerprint(_path)
