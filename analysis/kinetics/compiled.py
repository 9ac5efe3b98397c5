"""How the kernels of this package are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "nogil": True}

# Numba checks a cached function against its own file only, so an edit to a routine that it calls would
# go unnoticed. Naming the cache entry after every kernel source closes that gap.
_sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
KERNEL_DIGEST = hashlib.sha256(
    b"".join(text for text in _sources if b"kinetics.compiled" in text)
).hexdigest()


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only other compiled code calls."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep the machine code on disk."""
    name = function.__qualname__
    function.__qualname__ = f"{name}_{KERNEL_DIGEST[:12]}"
    compiled = numba.njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    function.__qualname__ = name
    return compiled
