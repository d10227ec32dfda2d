"""The format of a saved game, which docs/saving.md describes. What is stored must go on loading."""

import math
import re
from collections.abc import Hashable, Iterable, Iterator
from enum import Enum
from numbers import Integral, Real
from typing import Any

import numpy as np

VERSION = 1

COLUMNS = {
    "things": ("order", "draws", "facing", "faced_at"),
    "senses": ("agent", "sense", "class", "due"),
    "memories": (
        "agent",
        "sense",
        "thing",
        "state",
        "kind",
        "x",
        "y",
        "facing",
        "vx",
        "vy",
        "time",
        "level",
        "rate",
    ),
    "looks": ("agent", "sense", "time", "x", "y", "ahead_x", "ahead_y", "range", "cone"),
}
"""Of the tables of numbers. A thing is known by its order."""

NOT_FINITE = {"inf": math.inf, "-inf": -math.inf, "nan": math.nan}
"""As strict JSON has no such numbers."""


def spelled_out(table: Any) -> list[list[float | int | str]]:
    rows: list[list[float | int | str]] = table.tolist()
    for row, column in np.argwhere(~np.isfinite(table)).tolist():
        rows[row][column] = str(rows[row][column])
    return rows


def plain(value: Hashable) -> Any:
    """A name, a team or a noise's kind, in a form that JSON gives back unchanged."""
    if isinstance(value, Enum) and value.name in type(value).__members__:
        return {"enum": type(value).__qualname__, "name": value.name}
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    if isinstance(value, tuple):
        return list(map(plain, value))
    return {"object": re.sub(" at 0x[0-9a-fA-F]+", "", repr(value))}


def value_of(data: Any, known: Iterable[Hashable] = ()) -> Hashable:
    """Undo `plain`, by looking among `known` values and loaded enums. Nothing is imported, built or called.

    An object that is found nowhere comes back as the text that it printed as.
    """
    if data is None or isinstance(data, bool | int | float | str):
        return data
    for value in (known := list(known)):
        if plain(value) == data:
            return value
    match data:
        case list():
            return tuple(value_of(member, known) for member in data)
        case {"object": str(text)}:
            return text
        case {"enum": str(kind), "name": str(name)}:
            for enum in reversed(list(_enums(Enum))):
                if enum.__qualname__ == kind and name in enum.__members__:
                    return enum.__members__[name]
            raise ValueError(f"this program has no enum member {kind}.{name}")
    raise ValueError(f"{data!r} is no name, team or kind")


def _enums(base: type[Enum]) -> Iterator[type[Enum]]:
    for kind in base.__subclasses__():
        yield kind
        yield from _enums(kind)
