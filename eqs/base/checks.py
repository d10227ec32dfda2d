"""Argument checks. Each returns the value in its plain form, or raises an error that quotes it."""

import inspect
import math
from collections.abc import Callable, Hashable
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from eqs.base.tolerance import FAR

T = TypeVar("T")
Point = tuple[float, float]


def number(name: str, value: object, *, infinite: bool = False) -> float:
    if type(value) is not float:
        if isinstance(value, bool) or not isinstance(value, Real):
            hint = ": a Param stands only for a place or a number in a query"
            raise TypeError(
                f"{name} must be a number, not {value!r}{hint * (type(value).__name__ == 'Param')}"
            )
        value = float(value)
    if math.isnan(value):
        raise ValueError(f"{name} must be a number, not NaN ({value!r})")
    if math.isinf(value) and not infinite:
        raise ValueError(f"{name} must be finite, not {value!r}")
    if abs(value) >= FAR and not infinite:
        raise ValueError(f"{name} must be smaller than {FAR:g}, not {value!r}")
    return value


def positive(name: str, value: object, *, infinite: bool = False) -> float:
    checked = number(name, value, infinite=infinite)
    if checked <= 0:
        raise ValueError(f"{name} must be greater than 0, not {value!r}")
    return checked


def not_negative(name: str, value: object, *, infinite: bool = False) -> float:
    if type(value) is float and 0.0 <= value < FAR:  # As with every update's dt.
        return value
    checked = number(name, value, infinite=infinite)
    if checked < 0:
        raise ValueError(f"{name} must not be negative, but is {value!r}")
    return checked


def reach(name: str, value: object) -> float:
    """A distance or a margin that may be infinite."""
    return not_negative(name, value, infinite=True)


def share(name: str, value: object) -> float:
    checked = number(name, value)
    if not 0 <= checked <= 1:
        raise ValueError(f"{name} must be between 0 and 1, not {value!r}")
    return checked


def angle(name: str, value: object) -> float:
    """The width of a cone or an arc, up to a whole turn."""
    checked = not_negative(name, value)
    if checked > math.tau * (1 + 1e-9):
        raise ValueError(
            f"{name} is in radians and at most 2*pi, not {value!r}; for degrees, use math.radians({value!r})"
        )
    return checked


def whole(name: str, value: object) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    return int(value)


def count(name: str, value: object) -> int:
    checked = whole(name, value)
    if checked < 1:
        raise ValueError(f"{name} must be at least 1, not {value!r}")
    return checked


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def optional(check: Callable[[str, Any], T], name: str, value: object) -> T | None:
    return None if value is None else check(name, value)


def pair(name: str, value: Any, form: str = "(x, y)") -> tuple[Any, Any]:
    try:
        first, second = value
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a pair {form}, not {value!r}") from None
    return first, second


def point(name: str, value: object) -> Point:
    x, y = pair(name, value)
    if type(x) is float and type(y) is float and -FAR < x < FAR and -FAR < y < FAR:
        return x, y
    try:
        return number(name, x), number(name, y)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name} must be two finite numbers (x, y), not {value!r}") from None


def direction(name: str, value: object) -> Point:
    """A vector of length 1 that points the same way."""
    x, y = point(name, value)
    length = math.hypot(x, y)
    if length == 0:
        raise ValueError(f"{name} must point somewhere, not {value!r}")
    return x / length, y / length


def in_order(name: str, low: float, high: float) -> None:
    if low > high:
        raise ValueError(f"{name} is reversed: ({low!r}, {high!r}) must run from low to high")


def layers(value: object) -> int | None:
    if value is None:
        return None
    mask = whole("layers", value)
    if not 0 <= mask <= 0xFFFFFFFF:
        raise ValueError(f"layers must be a mask of 32 category bits, not {value!r}")
    return mask


def instance(name: str, value: object, kind: type[Any], example: str) -> None:
    if not isinstance(value, kind):
        article = "an" if kind.__name__[0] in "AEIOU" else "a"
        raise TypeError(f"{name} must be {article} {kind.__name__}, such as {example}, not {value!r}")


def function(name: str, value: T, *arguments: str) -> T:
    """It will be called with the `arguments` that are named, if any are."""
    if not callable(value):
        raise TypeError(f"{name} must be a function, not {value!r}")
    try:
        if arguments:
            inspect.signature(value, follow_wrapped=False).bind(*arguments)
    except TypeError:
        count = "one argument" if len(arguments) == 1 else f"{len(arguments)} arguments"
        raise TypeError(
            f"{name} must take {count}, {' and '.join(arguments)}, but {value!r} does not"
        ) from None
    except ValueError:
        pass  # Some built-in functions do not tell their signature.
    return value


def tag(value: object) -> Hashable:
    if value is None or not isinstance(value, Hashable):
        raise TypeError(f'tag must be one tag, such as "medkit", not {value!r}')
    return value
