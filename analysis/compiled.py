"""How functions are compiled with Numba, and where their machine code is kept."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core.dispatcher import Dispatcher

_njit: Any = numba.njit  # its stubs leave out the wrapper options, which save time in compiling
_compile = partial(_njit, error_model="numpy", fastmath={"contract"}, nogil=True, no_cfunc_wrapper=True)


@cache
def _folder_digest(folder: Path) -> str:
    """A hash of the modules in a folder, and of this one."""
    sources = [path.read_bytes() for path in (Path(__file__), *sorted(folder.glob("*.py")))]
    return hashlib.sha256(b"".join(sources)).hexdigest()[:12]


@cache
def source_digest(function: Callable[..., Any]) -> str:
    """A hash of the source that a compiled function depends on: its folder, and those of all it calls."""
    folders: set[Path] = set()
    seen, waiting = set(), [getattr(function, "py_func", function)]
    while waiting:
        seen.add(caller := waiting.pop())
        folders.add(Path(inspect.getfile(caller)).parent)
        named = (caller.__globals__.get(name) for name in caller.__code__.co_names)
        waiting += {callee.py_func for callee in named if isinstance(callee, Dispatcher)} - seen
    return hashlib.sha256("".join(sorted(map(_folder_digest, folders))).encode()).hexdigest()[:12]


def routine(function: Callable[..., Any]) -> Any:
    """Compile a function that only other compiled code calls."""
    return _compile(no_cpython_wrapper=True)(function)


def _cached(compiler: Callable[..., Any], function: Callable[..., Any]) -> Any:
    """Compile `function`, and keep the machine code on disk if any folder can take it.

    Numba checks a cached function against its own file only, so an edit to a routine that it calls would
    go unnoticed. Naming the cache entry after `source_digest` closes that gap.
    """
    name = function.__qualname__
    function.__qualname__ = f"{name}_{source_digest(function)}"
    try:
        return compiler(cache=True)(function)
    except RuntimeError:  # neither the installation nor the home folder is writable
        return compiler()(function)
    finally:
        function.__qualname__ = name


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls."""
    return _cached(_compile, function)


@cache
def callback(function: Callable[..., Any], signature: Any) -> Any:
    """Compile a function that kernels call by its ``address``, so that none is compiled for it anew."""
    return _cached(partial(numba.cfunc, signature, error_model="numpy", fastmath={"contract"}), function)
