"""What a generator is."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from eqs.base.compiled import Bools, Matrix
from eqs.base.tables import SpotTable, copied
from eqs.base.value import Part, Value, arguments
from eqs.parts.anchors import Param
from eqs.parts.batch import Batch, Items, Params, Spots, by_group, fresh_batch, param_value, table_from
from eqs.things.thing import Thing

T = TypeVar("T")


class Generator(Part):
    """Makes the items that a query weighs. Subclass it and write `generate`.

    >>> from physics_bridge.testing import scene
    >>> class Doors(Generator):
    ...     def generate(self, batch):
    ...         return batch.spots([(1, 2), (3, 4)] for agent in batch.agents)
    >>> Doors().positions(scene("A").agent).tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """

    @abstractmethod
    def generate(self, batch: Batch) -> Spots:
        """Return `batch.spots(entries)`, with one entry, the items, for each of `batch.agents`."""

    def holds(self, items: Items) -> Bools:
        """Whether what it promised of some `items` is still so, such as that they are hidden.

        Sticky queries and `still_valid` ask. Where its pattern would put points now is no part of that.
        """
        return np.ones(len(items), np.bool_)

    def positions(self, agent: Thing, /, **params: Any) -> Matrix:
        """Try the generator alone: its items for one `agent` with these `params`, as an (n, 2) array."""
        batch = fresh_batch([agent], [params])
        return Spots(batch, generated(self, batch)).positions


def generated(generator: Generator, batch: Batch) -> SpotTable:
    """The items, in a table of their own, as the engine numbers the rows in place."""
    table = table_from(generator.generate(batch), batch, generator, "generate")
    return copied(table) if any(table is known for _, known in batch.located.values()) else table


def size(check: Callable[[str, Any], T], name: str, value: object) -> T:
    """A checked size. A `Param` passes for now, and is checked when its value is known."""
    return cast(T, value) if isinstance(value, Param) else check(name, value)


class SizedGenerator(Generator, Value):
    """A generator in whose `_sizes` a `Param` may stand for a number."""

    _sizes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def _make(self, batch: Batch) -> SpotTable:
        """The items, given that every size is a number."""

    @cached_property
    def _open(self) -> list[str]:
        """The names of the params among its sizes."""
        values = [getattr(self, name) for name in self._sizes]
        flat = [each for value in values for each in (value if isinstance(value, tuple) else [value])]
        return [value.name for value in flat if isinstance(value, Param)]

    def generate(self, batch: Batch) -> Spots:
        if not self._open:
            return Spots(batch, self._make(batch))
        given = zip(*(map(_hashable, batch.param(name)) for name in self._open), strict=True)
        return Spots(batch, by_group(batch, given, lambda some: self._given(some.params[0])._make(some)))

    def _given(self, params: Params) -> Self:
        def fill(value: Any) -> Any:
            if isinstance(value, Param):
                return param_value(params, value.name)
            return tuple(map(fill, value)) if isinstance(value, tuple) else value

        sizes = {name: fill(getattr(self, name)) for name in self._sizes}
        try:
            filled = type(self)(**{**arguments(self), **sizes})
        except (TypeError, ValueError) as error:
            raise type(error)(f"{error} (in {self!r})") from None
        if filled._open:
            raise TypeError(f"the params of {self!r} must be numbers, not other params")
        return filled


def _hashable(value: Any) -> Hashable:
    """Equal for values that make equal generators: 1 and True do not."""
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(map(_hashable, np.atleast_1d(np.asarray(value, object))))
    return (type(value), value) if isinstance(value, Hashable) else id(value)
