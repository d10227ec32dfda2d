"""Compiling a kernel for this machine, and keeping it on disk."""

import contextlib
import gc
import re
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.core.caching import FunctionCache

from eqs.base.compiled.source import digest, symbol
from eqs.base.compiled.translation import OPTIONS, KernelCompiler, argument_types, declare_steps

_NOWHERE_TO_CACHE = RuntimeError, OSError
_PYTHON = "py{}{}".format(*sys.version_info)
_CACHE_FILE = re.compile(
    rf"(?P<module>\w+)\.(?P<symbol>(?P<kernel>\w+)_[0-9a-f]{{16}})_\w+-(?P<line>\d+)\.{_PYTHON}\..*nb[ic]"
)


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """The compiler makes so many objects that looking for garbage among them would take a tenth of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def load(function: FunctionType, threaded: bool) -> Callable[..., Any] | None:
    """The kernel from the cache, or None."""
    dispatcher = _dispatcher(function, threaded)
    try:
        cached = FunctionCache(function).load_overload(argument_types(function), dispatcher.targetctx)
    except _NOWHERE_TO_CACHE:
        return None
    if cached is None:
        return None
    dispatcher.add_overload(cached)
    return _entry(dispatcher, function)


@_without_collecting()
def build(function: FunctionType, threaded: bool) -> Callable[..., Any]:
    declare_steps(function)
    dispatcher = _dispatcher(function, threaded)
    try:
        dispatcher.enable_caching()
        _delete_stale(Path(dispatcher.stats.cache_path), function)
        return _entry(dispatcher, function)
    except _NOWHERE_TO_CACHE:  # Then each start compiles.
        return _entry(_dispatcher(function, threaded), function)


def _dispatcher(function: FunctionType, threaded: bool) -> Any:
    # numba's cache watches only the kernel's own file. The name ties it to all that the kernel uses.
    function.__qualname__ = f"{symbol(function)}_{digest(OPTIONS, threaded, numba.config.BOUNDSCHECK)[:4]}"
    # NUMBA_DISABLE_JIT is for debugging a game's own code. Kernels rely on machine arithmetic.
    disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
    try:
        return numba.njit(nogil=threaded, pipeline_class=KernelCompiler, **OPTIONS)(function)
    finally:
        numba.config.DISABLE_JIT = disabled


def _entry(dispatcher: Any, function: FunctionType) -> Callable[..., Any]:
    unchecked: Callable[..., Any] = dispatcher.compile(argument_types(function))
    dispatcher.disable_compile()
    return dispatcher if numba.config.BOUNDSCHECK else unchecked


def _delete_stale(cache: Path, function: FunctionType) -> None:
    """The files of this kernel's earlier versions, and of kernels and modules that are gone."""
    source, current = (
        Path(function.__code__.co_filename),
        (symbol(function), function.__code__.co_firstlineno),
    )
    for path in cache.glob("*.nb[ic]"):
        if not (file := _CACHE_FILE.fullmatch(path.name)):
            continue
        if file["module"] != source.stem:
            stale = source.exists() and not source.with_stem(file["module"]).exists()
        elif file["kernel"] != function.__name__:
            stale = file["kernel"] not in function.__globals__
        else:
            stale = (file["symbol"], int(file["line"])) != current
        if stale:
            path.unlink(missing_ok=True)
