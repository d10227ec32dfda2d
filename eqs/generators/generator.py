"""What a generator is."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from eqs.anchors import Param, by_group
from eqs.base.compiled import Matrix
from eqs.base.spot_table import SpotTable, copied
from eqs.base.value import Part, Value
from eqs.batch.batch import Batch, fresh_batch, table_from
from eqs.batch.spots import Spots
from eqs.world.thing import Thing

T = TypeVar("T")


class Generator(Part):
    """Subclass it and write `generate`."""

    @abstractmethod
    def generate(self, batch: Batch) -> Spots:
        """Return `batch.spots(entries)`, with one entry, the items, for each of `batch.agents`."""

    def positions(self, agent: Thing, /, **params: Any) -> Matrix:
        """Try the generator alone: its items for one agent, as an (n, 2) array."""
        batch = fresh_batch([agent], [params])
        return Spots(batch, maker(self)(batch)).positions


Maker = Callable[[Batch], SpotTable]


def maker(generator: Generator) -> Maker:
    """How to get a generator's items: a built-in one is trusted, and a user's is checked."""
    plain = isinstance(generator, SizedGenerator) and generator._built_in and not generator._open
    return cast(SizedGenerator, generator)._make if plain else partial(_checked_items, generator)


def _checked_items(generator: Generator, batch: Batch) -> SpotTable:
    # A copy, as the engine numbers the rows in place and a generator may hand on an anchor's own.
    return copied(table_from(generator.generate(batch), batch, generator, "generate"))


def size(check: Callable[[str, Any], T], name: str, value: object) -> T:
    """A checked size. A `Param` passes for now, and is checked when its value is known."""
    return cast(T, value) if isinstance(value, Param) else check(name, value)


class SizedGenerator(Generator, Value):
    """A generator in whose `sizes` a `Param` may stand for a number."""

    sizes: ClassVar[tuple[str, ...]]

    @abstractmethod
    def _make(self, batch: Batch) -> SpotTable:
        """The items, given that every size is a number."""

    @cached_property
    def _open(self) -> list[str]:
        """The names of the params among its sizes."""
        values = [getattr(self, name) for name in self.sizes]
        flat = [each for value in values for each in (value if isinstance(value, tuple) else [value])]
        return [value.name for value in flat if isinstance(value, Param)]

    def generate(self, batch: Batch) -> Spots:
        if not self._open:
            return Spots(batch, self._make(batch))
        given = zip(*(map(_hashable, batch.param(name)) for name in self._open), strict=True)
        return by_group(batch, list(given), lambda some, first: self._filled(batch, first)._make(some))

    def _filled(self, batch: Batch, owner: int) -> SizedGenerator:
        def fill(value: Any) -> Any:
            if isinstance(value, Param):
                return batch.params[owner][value.name]
            return tuple(map(fill, value)) if isinstance(value, tuple) else value

        sizes = {name: fill(getattr(self, name)) for name in self.sizes}
        try:
            filled = type(self)(**{**self._arguments(), **sizes})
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
