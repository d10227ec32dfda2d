"""Kernels: the functions that run as machine code. Only this package knows numba.

A kernel's signature is read from its annotations. It never allocates: callers pass in the room.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Annotated, Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled.kernels import Kernel, compile_kernels, need
from eqs.base.compiled.machine import (
    LANES,
    bits,
    lanes,
    lowest_bit,
    prefetch,
    put_lanes,
    spread,
    take_number,
    where,
)
from eqs.base.compiled.needs import Need
from eqs.base.compiled.source import STEPS

__all__ = [
    "LANES",
    "Bools",
    "Floats",
    "Ints",
    "Matrix",
    "Need",
    "Row",
    "bits",
    "compile_kernels",
    "inner",
    "kernel",
    "lanes",
    "lowest_bit",
    "need",
    "prefetch",
    "put_lanes",
    "spread",
    "take_number",
    "threaded_kernel",
    "where",
]

Function = TypeVar("Function", bound=Callable[..., Any])

# Arrays are contiguous and writable. A table is `Annotated[NDArray[Any], its dtype]`.
Floats = Annotated[NDArray[np.float64], np.float64]
Matrix = Annotated[NDArray[np.float64], np.float64, 2]
Ints = Annotated[NDArray[np.int64], np.int64]
Bools = Annotated[NDArray[np.bool_], np.bool_]
Row = Any
"""One row of a table, whose columns a kernel reads as attributes."""


def inner(function: Function) -> Function:
    """A step that kernels call. From Python, it is the plain function."""
    STEPS[function] = cast(FunctionType, function)
    return function


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. Other kernels may call it too.

    Checking the arrays' types would cost more than most kernels' work, so a call checks little more than the
    size of their items: convert a user's array first. With NUMBA_BOUNDSCHECK=1, everything is checked.
    """
    return cast(Function, Kernel(cast(FunctionType, function), threaded=False))


def threaded_kernel(function: Function) -> Function:
    """A kernel that several threads may run at once."""
    return cast(Function, Kernel(cast(FunctionType, function), threaded=True))
