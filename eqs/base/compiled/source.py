"""What a kernel is made of, read without numba: its arguments' layouts, its steps, and a name for it all."""

import dis
import functools
import hashlib
import inspect
from collections.abc import Callable, Hashable, Iterator
from types import FunctionType, ModuleType, UnionType
from typing import Annotated, Any, NamedTuple, Union, get_args, get_origin, get_type_hints

import numpy as np

STEPS: dict[Callable[..., Any], FunctionType] = {}
"""What kernels may call, with the function behind it."""
_GLOBAL = dis.opmap["LOAD_GLOBAL"]
_IDLE = dis.opmap["NOP"], dis.opmap["CACHE"]


class Array(NamedTuple):
    dtype: np.dtype[Any]
    dimensions: int


class Members(NamedTuple):
    """A tuple, whose `kind` is its class if it is a named one."""

    kind: type | None
    names: tuple[str, ...]
    members: tuple[Any, ...]


class Optional(NamedTuple):
    """None may stand for it, which saves a call the time that its arrays take to pass."""

    layout: Any


Layout = Array | Members | Optional | type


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
    if get_origin(hint) in (Union, UnionType):
        return Optional(_layout(get_args(hint)[0]))
    if get_origin(hint) is tuple:
        return Members(None, (), tuple(map(_layout, get_args(hint))))
    fields = get_type_hints(hint, include_extras=True)
    return Members(hint, tuple(fields), tuple(map(_layout, fields.values())))


@functools.cache
def steps_of(function: FunctionType) -> frozenset[Callable[..., Any]]:
    """The steps that a function calls, directly or not."""
    called = list(filter(_is_step, _named(function)))
    return frozenset(called).union(*(steps_of(STEPS[step]) for step in called))


def _is_step(value: object) -> bool:
    return callable(value) and isinstance(value, Hashable) and value in STEPS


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


def _frozen_into_code(value: Any) -> object:
    """What the compiler takes from a global."""
    if _is_step(value):
        return _code_digest(STEPS[value])
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, type):  # A named tuple or an enum.
        return getattr(value, "_fields", None) or dict(getattr(value, "__members__", {}))
    return value if isinstance(value, int | float | tuple | np.generic | np.dtype) else None


def _named(function: FunctionType) -> Iterator[Any]:
    """The globals that a function names, in its own module and in those that it names."""
    code, names = function.__code__.co_code, function.__code__.co_names
    assert len(names) < 128, "an operand no longer fits one byte"
    loaded = (
        operand >> 1 for operation, operand in zip(code[::2], code[1::2], strict=True) if operation == _GLOBAL
    )
    for number in dict.fromkeys(loaded):
        yield (value := function.__globals__.get(names[number]))
        if type(value) is ModuleType:
            yield from map(vars(value).get, names)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
