"""Values: immutable, compared by their arguments, and printed as the code that builds them."""

import functools
import inspect
import math
from abc import ABC
from collections.abc import Iterator, Mapping
from typing import Any, cast

PLAIN = frozenset({type(None), bool, int, float, str})
"""Asking for these first spares most values the slow checks against abstract classes."""
_OUR_PACKAGES = ("eqs.", "physics_bridge.", "behavior.")


class Part(ABC):  # noqa: B024 - its subclasses have the abstract methods
    """Prints as it was written, if it keeps its constructor's arguments in attributes of the same names."""

    def __repr__(self) -> str:
        known = parameters(type(self))
        shown: list[str] = []
        for name, value in arguments(self).items():
            default = known[name].default
            if default is inspect.Parameter.empty and not shown:
                shown.append(source(value))
            elif default is inspect.Parameter.empty or (
                value is not default and source(value) != source(default)
            ):
                shown.append(f"{name}={source(value)}")
        return f"{type(self).__name__}({', '.join(shown)})"


class Value(Part):
    """The one way to be immutable: `__init__` sets each argument once, and what it derives under `_names`.

    It equals another of its class with the same arguments. A user's subclass may keep state of its own too,
    and so equals only itself.
    """

    def __setattr__(self, name: str, value: object) -> None:
        argument = name in parameters(type(self))
        first_time = name not in vars(self) and (argument or name.startswith("_"))
        first_time &= not isinstance(getattr(type(self), name, None), property)
        if not first_time and (argument or is_built_in(self)):
            raise AttributeError(f"{type(self).__name__} is immutable: build another to change {name}")
        super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable: {name} cannot be deleted")

    def __eq__(self, other: object) -> bool:
        if self is other:
            return True
        return type(other) is type(self) and is_built_in(self) and arguments(self) == arguments(other)

    def __hash__(self) -> int:
        plain = (value for value in arguments(self).values() if isinstance(value, int | float | str | Value))
        return hash((type(self), *plain))


def is_built_in(part: object) -> bool:
    return type(part).__module__.startswith(_OUR_PACKAGES)


@functools.cache
def parameters(kind: type[Any]) -> Mapping[str, inspect.Parameter]:
    return dict(list(inspect.signature(kind.__init__).parameters.items())[1:])


def arguments(part: object) -> dict[str, Any]:
    """The constructor's arguments, where they are kept in attributes of the same names."""
    kept, kind = vars(part), cast(Any, type(part))
    return {name: kept[name] for name in parameters(kind) if name in kept}


def source(value: object) -> str:
    """A value as one would write it in a query."""
    if isinstance(value, float):
        if math.isinf(value):
            return "math.inf" if value > 0 else "-math.inf"
        return repr(value).removesuffix(".0")
    if type(value) is tuple:
        return f"({', '.join(map(source, value))}{',' * (len(value) == 1)})"
    # From Python 3.14 a partial counts as a routine, though it has no name.
    if hasattr(value, "__qualname__") and (inspect.isclass(value) or inspect.isroutine(value)):
        return value.__qualname__.rpartition("<locals>.")[2]
    return repr(value)


def same(part: object, other: object) -> bool:
    # A user's unhashable part may compare arrays, which gives no plain yes or no.
    return part is other or (type(part) is type(other) and type(part).__hash__ is not None and part == other)


def walk(value: object) -> Iterator[object]:
    """A part and everything that it was built from."""
    yield value
    if type(value) in PLAIN:
        return
    if isinstance(value, Part):
        value = tuple(arguments(value).values())
    if isinstance(value, Mapping):
        value = tuple(value.items())
    if isinstance(value, tuple):
        for member in value:
            yield from walk(member)
