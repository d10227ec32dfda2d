"""What a generator is."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

import numpy as np

from eqs.base.compiled import Bools, Matrix
from eqs.base.tables import SpotTable, copied
from eqs.base.value import Part, Value
from eqs.parts.batch import Batch, Items, Spots, fresh_batch, table_from, with_numbers
from eqs.parts.params import (
    binding,
    given,
    unknowns,
)
from eqs.things.thing import Thing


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


class SizedGenerator(Generator, Value):
    """A generator in which a `Param` may stand for a number."""

    @abstractmethod
    def _make(self, batch: Batch) -> SpotTable:
        """The items, given that it holds no such param."""

    def generate(self, batch: Batch) -> Spots:
        return Spots(batch, with_numbers(self, batch, type(self)._make))


def still_holds(generator: Generator, items: Items) -> Bools:
    """`holds`, with each agent's numbers in place of the generator's params."""
    if not unknowns(generator):
        return generator.holds(items)
    held = np.empty(len(items), np.bool_)
    for rows, some in items.apart(binding(generator, params) for params in items.batch.params):
        held[rows] = given(generator, some.params).holds(some)
    return held
