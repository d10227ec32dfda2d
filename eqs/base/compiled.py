"""Compiling kernels, and caching them on disk. This is the only module that knows numba.

A kernel's signature is read from its annotations. It never allocates: callers pass in the room.
"""

import contextlib
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba.core import event
from numba.extending import intrinsic, register_jitable
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

# Arrays are contiguous and writable. A table is `Annotated[NDArray[Any], its dtype]`.
Floats = Annotated[NDArray[np.float64], np.float64]
Matrix = Annotated[NDArray[np.float64], np.float64, 2]
Ints = Annotated[NDArray[np.int64], np.int64]
Bools = Annotated[NDArray[np.bool_], np.bool_]
Row = Any
"""One row of a table, whose columns a kernel reads as attributes."""

# `_nrt` is numba's one private name here, and the reason for the cap on its version. It turns off the
# counting of references, which would cost more than the geometry does.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}
_SCALARS = {float: numba.float64, int: numba.int64, bool: numba.boolean}
_inner_functions: set[object] = set()
_waiting: dict["_Kernel", None] = {}


def inner(function: Function) -> Function:
    """A step that kernels call. From Python, it is the plain function."""
    _inner_functions.add(function)
    return cast(Function, register_jitable(**_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """A compiled function that Python calls.

    Checking the arrays' types would cost more than most kernels' work, so a call checks only the size of
    their items: convert a user's array first. With NUMBA_BOUNDSCHECK=1, everything is checked.
    """
    return cast(Function, _Kernel(function, nogil=False))


def threaded_kernel(function: Function) -> Function:
    """A kernel that several threads may run at once."""
    return cast(Function, _Kernel(function, nogil=True))


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(_: Any, bits: Any) -> Any:
    """For kernels: the number of the lowest bit that is set."""
    return numba.int64(numba.int64), lambda context, builder, _, arguments: builder.cttz(
        arguments[0], context.get_constant(numba.boolean, 0)
    )


def compile_kernels() -> None:
    """Load or compile every kernel that is not ready, so that no frame waits for one."""
    if _waiting:
        with event.install_listener("numba:compile", _Notice()):
            for waiting in list(_waiting):
                waiting.compile()


class _Kernel:
    # With `__call__` in a slot, a call goes straight to the compiled code.
    __slots__ = ("__call__", "_function", "_nogil")

    def __init__(self, function: Any, nogil: bool) -> None:
        self._function, self._nogil = function, nogil
        self.__call__: Callable[..., Any] = lambda *arguments: self.compile()(*arguments)
        _waiting[self] = None

    def compile(self) -> Callable[..., Any]:
        function = self._function
        hints = get_type_hints(function, include_extras=True)
        signature = tuple(_numba_type(hints[name]) for name in inspect.signature(function).parameters)
        # numba's cache watches only the kernel's own file. The name ties it to all that the kernel uses.
        made_of = repr([signature, _OPTIONS, self._nogil, numba.config.BOUNDSCHECK, *_uses(function, set())])
        function.__qualname__ = f"{function.__name__}_{hashlib.sha256(made_of.encode()).hexdigest()[:12]}"
        with _jit_enabled():
            try:
                compiled = numba.njit(cache=True, nogil=self._nogil, **_OPTIONS)(function)
                unchecked = compiled.compile(signature)
            except (RuntimeError, OSError):  # With nowhere to write, each start compiles.
                compiled = numba.njit(nogil=self._nogil, **_OPTIONS)(function)
                unchecked = compiled.compile(signature)
        compiled.disable_compile()
        self.__call__ = compiled if numba.config.BOUNDSCHECK else unchecked
        _waiting.pop(self, None)
        return self.__call__


@contextlib.contextmanager
def _jit_enabled() -> Iterator[None]:
    """NUMBA_DISABLE_JIT is for debugging a game's own code. Kernels rely on machine arithmetic."""
    disabled, numba.config.DISABLE_JIT = numba.config.DISABLE_JIT, False
    try:
        yield
    finally:
        numba.config.DISABLE_JIT = disabled


def _numba_type(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        _, dtype, dimensions, *_ = *get_args(hint), 1
        return numba.types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is tuple:
        return numba.types.BaseTuple.from_types([_numba_type(member) for member in get_args(hint)])
    fields = get_type_hints(hint, include_extras=True).values()
    return numba.types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)


def _uses(function: FunctionType, seen: set[object]) -> Iterator[object]:
    """A function's code and the constants that it names, and the same for each step that it calls."""
    seen.add(function)
    code = function.__code__
    yield code.co_code, code.co_consts, code.co_names, function.__defaults__
    modules = [value for value in map(function.__globals__.get, code.co_names) if type(value) is ModuleType]
    for scope in (function.__globals__, *map(vars, modules)):
        for value in map(scope.get, code.co_names):
            if isinstance(value, int | float | tuple | np.dtype | np.ndarray):
                yield value
            elif isinstance(value, type):
                yield getattr(value, "_fields", None)
            elif isinstance(value, FunctionType) and value in _inner_functions and value not in seen:
                yield from _uses(value, seen)


class _Notice(event.Listener):  # type: ignore[misc]
    """Says once why the start is slow. A kernel found in the cache raises no event."""

    said = False

    def on_start(self, _: object) -> None:
        if not self.said and sys.stderr:
            print("pymunk-eqs: compiling its kernels; later starts load them from disk.", file=sys.stderr)
        self.said = True

    def on_end(self, _: object) -> None:
        pass
