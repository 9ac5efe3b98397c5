"""Which source files a module's results can depend on."""

import ast
import hashlib
from functools import cache
from pathlib import Path

PACKAGES = Path(__file__).resolve().parents[2]
# These hand data to steps and store the results, but compute none of them.
FRAME = {PACKAGES / "analysis" / "replication" / f"{name}.py" for name in ("__init__", "study", "cache")}


def _file(module: str) -> Path | None:
    base = PACKAGES.joinpath(*module.split("."))
    return next((path for path in (base.with_suffix(".py"), base / "__init__.py") if path.is_file()), None)


@cache
def _imports(path: Path) -> set[Path]:
    if path in FRAME:
        return set()
    found: set[Path | None] = set()
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.Import):
            found.update(_file(alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            found.update(_file(f"{node.module}.{alias.name}") or _file(node.module) for alias in node.names)
    files = {file for file in found if file} - FRAME
    # A package may hand out names from any of its modules without importing them at the top.
    return files.union(*(file.parent.glob("*.py") for file in files if _is_subpackage(file)))


def _is_subpackage(file: Path) -> bool:
    return file.name == "__init__.py" and file.parent != PACKAGES / "analysis"


def closure(path: Path) -> set[Path]:
    """`path`, and the files of this project that it imports, directly or not."""
    seen, waiting = set(), {path}
    while waiting:
        seen.add(file := waiting.pop())
        waiting |= _imports(file) - seen
    return seen


@cache
def fingerprint(path: Path) -> str | None:
    """A hash of a source file, as this process first saw it; None if it is gone."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16] if path.is_file() else None
