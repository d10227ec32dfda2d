"""Checks of the arguments that nodes take. Each returns the value, or raises an error that quotes it.

Some repeat `eqs.base.checks` on purpose: only the query and movement leaves may know `eqs`.
"""

import inspect
from collections.abc import Callable
from functools import partial
from numbers import Integral, Real
from types import BuiltinFunctionType, CoroutineType, FunctionType, GeneratorType, MethodType
from typing import Any

UNANSWERED = frozenset({FunctionType, MethodType, BuiltinFunctionType, partial, GeneratorType, CoroutineType})
"""What a condition returns when a call was forgotten. Each would count as true for ever."""


def amount(name: str, value: object) -> float:
    """A time or a margin. Infinity stands for never."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not float(value) >= 0:
        raise ValueError(f"{name} must be 0 or more, not {value!r}")
    return float(value)


def turns(value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"times must be a whole number, not {value!r}")
    if int(value) < 1:
        raise ValueError(f"times must be at least 1, not {value!r}")
    return int(value)


def of_brain(name: str, value: Any, kind: str = "a function of the brain") -> Callable[..., Any]:
    if not callable(value) or inspect.iscoroutinefunction(value) or inspect.isasyncgenfunction(value):
        raise TypeError(f"{name} must be {kind}, not {value!r}")
    try:
        inspect.signature(value, follow_wrapped=False).bind("brain")
    except TypeError:
        raise TypeError(f"{name} must take one argument, the brain, but {value!r} does not") from None
    except ValueError:
        pass  # Some built-in functions do not tell their signature.
    return value  # type: ignore[no-any-return]


def question(name: str, value: object) -> Callable[..., Any]:
    """A function that answers at once. A generator object would count as true without having run."""
    if inspect.isgeneratorfunction(value):
        raise TypeError(f"{name} must answer at once, but {value!r} is a generator function")
    return of_brain(name, value)
