"""What a generator is."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eqs.base.compiled import Bools, Matrix
from eqs.base.tables import SpotTable, copied
from eqs.base.value import Part
from eqs.parts.batch import Batch, Spots, Tabled, fresh_batch, table_from
from eqs.parts.items import Items
from eqs.parts.params import binding, given, unknowns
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
    return maker(generator)(batch)


def maker(generator: Generator) -> Callable[[Batch], SpotTable]:
    """What `generated` does, for a plan to call."""
    direct = isinstance(generator, BuiltInGenerator) and generator._direct
    return generator._make if direct else partial(_checked, generator)  # type: ignore[attr-defined]


def _checked(generator: Generator, batch: Batch) -> SpotTable:
    table = table_from(generator.generate(batch), batch, generator, "generate")
    return copied(table) if any(table is known for known in batch.tables) else table


class BuiltInGenerator(Generator, Tabled):
    """A built-in generator. Its `_make` returns a new table, since the engine numbers the rows in place."""

    def generate(self, batch: Batch) -> Spots:
        return self._spots(batch)


def still_holds(generator: Generator, items: Items) -> Bools:
    """`holds`, with each agent's numbers in place of the generator's params."""
    if not unknowns(generator):
        return generator.holds(items)
    held = np.empty(len(items), np.bool_)
    for rows, some in items.apart(binding(generator, params) for params in items.batch.params):
        held[rows] = given(generator, some.params).holds(some)
    return held
