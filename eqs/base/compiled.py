"""Compiling kernels with numba: all at once, when the first world is made, and cached on disk."""

import functools
import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

# A kernel's signature is read from its annotations. Arrays are contiguous and writable.
Floats = Annotated[NDArray[np.float64], numba.float64[::1]]
Matrix = Annotated[NDArray[np.float64], numba.float64[:, ::1]]
Ints = Annotated[NDArray[np.int64], numba.int64[::1]]
Bools = Annotated[NDArray[np.bool_], numba.boolean[::1]]
INT = np.dtype(np.int64)
Record = Any
"""One row of a table, whose columns a kernel reads as attributes."""

_SCALARS = {float: numba.float64, int: numba.int64, bool: numba.boolean}
# Compiled code never allocates: callers pass in the room. So it need not count references (_nrt), which
# would cost more than the geometry does.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_waiting: list[Any] = []


def table_type(columns: np.dtype[Any]) -> Any:
    """The numba type of a table with these named columns, for `Annotated[NDArray[Any], ...]`."""
    return numba.from_dtype(columns)[::1]


def inner(function: Function) -> Function:
    """A step that only kernels call."""
    compiled = numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)
    # numba would compile it once more for each constant that a caller passes, such as a loop's first 0.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda args, named: resolve(tuple(map(numba.types.unliteral, args)), named)
    return cast(Function, compiled)


def threaded_kernel(function: Function) -> Function:
    """A kernel that several threads may run at once."""
    return kernel(function, nogil=True)


def kernel(function: Function, nogil: bool = False) -> Function:
    """A compiled function that Python calls."""
    # numba's cache watches only the kernel's own file. The name ties it to the files it calls into.
    function.__qualname__ += "_" + _fingerprint(function.__module__)
    compiled = numba.njit(cache=True, nogil=nogil, **_OPTIONS)(function)
    _waiting.append(compiled)
    return cast(Function, compiled)


def compile_kernels() -> None:
    """Load or compile every kernel, and forbid any later compiling, so that no frame waits for it."""
    with event.install_listener("numba:compile", _Notice()):
        for compiled in list(_waiting):
            compiled.compile(_signature(compiled))
            compiled.disable_compile()
    _waiting.clear()


@functools.cache
def direct(compiled: Function) -> Function:
    """A kernel without the check of its arguments' types, which can cost more than its work.

    For arrays that the library made itself. With NUMBA_BOUNDSCHECK=1 the check stays.
    """
    dispatcher: Any = compiled
    if (signature := _signature(compiled)) not in dispatcher.overloads:
        dispatcher.compile(signature)
    return compiled if numba.config.BOUNDSCHECK else cast(Function, dispatcher.get_overload(signature))


def _signature(compiled: Any) -> tuple[Any, ...]:
    hints = get_type_hints(compiled.py_func, include_extras=True)
    return tuple(_numba_type(hints[name]) for name in inspect.signature(compiled.py_func).parameters)


def _numba_type(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        return hint.__metadata__[0]
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is tuple:
        return numba.types.BaseTuple.from_types([_numba_type(member) for member in get_args(hint)])
    fields = get_type_hints(hint, include_extras=True).values()
    return numba.types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)


@functools.cache
def _fingerprint(name: str) -> str:
    module = sys.modules[name]
    called = {value.__module__ for value in vars(module).values() if is_jitted(value)} - {name}
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes() + Path(__file__).read_bytes())
    for other in sorted(called):
        digest.update(_fingerprint(other).encode())
    return digest.hexdigest()[:8]


class _Notice(event.Listener):  # type: ignore[misc]
    """Says once why the start is slow. A kernel found in the cache raises no event."""

    said = False

    def on_start(self, _: object) -> None:
        if not self.said:
            self.said = True
            print(
                "pymunk-eqs: compiling its kernels, once; later starts load them from disk.", file=sys.stderr
            )

    def on_end(self, _: object) -> None:
        pass
