"""What a kernel is made of, read without numba: its arguments' layouts, its steps, and a name for it all."""

import dis
import functools
import hashlib
import inspect
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np

STEPS: set[FunctionType] = set()
"""The functions that kernels may call."""
_IDLE = dis.opmap["NOP"], dis.opmap["CACHE"]


class Array(NamedTuple):
    dtype: np.dtype[Any]
    dimensions: int


class Members(NamedTuple):
    """A tuple, whose `kind` is its class if it is a named one."""

    kind: type | None
    names: tuple[str, ...]
    members: tuple[Any, ...]


Layout = Array | Members | type


def lowest_bit(bits: int) -> int:
    """The number of the lowest bit that is set. In a kernel, it is one instruction."""
    return (bits & -bits).bit_length() - 1


def layouts(function: FunctionType) -> tuple[Layout, ...]:
    hints = get_type_hints(function, include_extras=True)
    return tuple(_layout(hints[name]) for name in inspect.signature(function).parameters)


@functools.cache
def _layout(hint: Any) -> Layout:
    if get_origin(hint) is Annotated:
        _, dtype, dimensions, *_ = *get_args(hint), 1
        return Array(np.dtype(dtype), dimensions)
    if hint in (float, int, bool):
        scalar: type = hint
        return scalar
    if get_origin(hint) is tuple:
        return Members(None, (), tuple(map(_layout, get_args(hint))))
    fields = get_type_hints(hint, include_extras=True)
    return Members(hint, tuple(fields), tuple(map(_layout, fields.values())))


@functools.cache
def steps_of(function: FunctionType) -> frozenset[FunctionType]:
    """The steps that a function calls, directly or not."""
    called = [value for value in _named(function) if isinstance(value, FunctionType) and value in STEPS]
    return frozenset(called).union(*map(steps_of, called))


@functools.cache
def symbol(kernel: FunctionType) -> str:
    """A name that changes whenever the machine code must. It needs no source files, which a frozen game lacks."""
    return f"{kernel.__name__}_{digest(*map(_described, layouts(kernel)), _code_digest(kernel))}"


_described = functools.cache(repr)  # numpy is slow to spell out a table's columns.


@functools.cache
def _code_digest(function: FunctionType) -> str:
    code = function.__code__
    # Packagers may strip the docstring, which leaves a NOP and changes the constants' places.
    instructions = [
        (operation, code.co_consts[operand] if operation in dis.hasconst else operand)
        for operation, operand in zip(code.co_code[::2], code.co_code[1::2], strict=True)
        if operation not in _IDLE
    ]
    named = [each for each in map(_frozen_into_code, _named(function)) if each is not None]
    return digest(instructions, code.co_names, function.__defaults__, named)


def _frozen_into_code(value: object) -> object:
    """What the compiler takes from a global."""
    if isinstance(value, FunctionType):
        return _code_digest(value) if value in STEPS else None
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, type):  # A named tuple or an enum.
        return getattr(value, "_fields", None) or dict(getattr(value, "__members__", {}))
    return value if isinstance(value, int | float | tuple | np.generic | np.dtype) else None


def _named(function: FunctionType) -> Iterator[object]:
    """The globals that a function names, in its own module and in those that it names."""
    names = function.__code__.co_names
    modules = [value for value in map(function.__globals__.get, names) if type(value) is ModuleType]
    for scope in (function.__globals__, *map(vars, modules)):
        yield from map(scope.get, names)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
