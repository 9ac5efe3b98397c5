"""How the kernels of this package are compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numba

_njit: Any = numba.njit  # its stubs leave out the wrapper options, which save time in compiling
_compile = partial(_njit, error_model="numpy", fastmath={"contract"}, nogil=True, no_cfunc_wrapper=True)

# Numba checks a cached function against its own file only, so an edit to a routine that it calls would
# go unnoticed. Naming the cache entry after every kernel source closes that gap.
_sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
KERNEL_DIGEST = hashlib.sha256(
    b"".join(text for text in _sources if b"kinetics.compiled" in text)
).hexdigest()


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only other compiled code calls."""
    return _compile(no_cpython_wrapper=True)(function)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep the machine code on disk."""
    name = function.__qualname__
    function.__qualname__ = f"{name}_{KERNEL_DIGEST[:12]}"
    compiled = _compile(cache=True)(function)
    function.__qualname__ = name
    return compiled
