"""Measures of what an item is, and of chance."""

from collections.abc import Hashable

import numpy as np

from eqs.base import checks, streams
from eqs.base.compiled import Floats, Ints, kernel
from eqs.base.tables import SpotTable
from eqs.base.value import Value
from eqs.parts.instructions import AGENTS, reads
from eqs.parts.items import Items
from eqs.parts.measures.measure import YES_OR_NO, Cost, Measure


@reads(AGENTS)
class Tagged(Measure, Value):
    """1 if the thing has a tag, else 0; no answer for a point.

    Args:
        tag: The tag.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A.E")
    >>> Tagged("E").values(room.agent, [room.enemies[0], room.agent]).tolist()
    [1.0, 0.0]
    """

    cost = Cost.LOW
    bounds = YES_OR_NO

    def __init__(self, tag: Hashable) -> None:
        self.tag = checks.tag(tag)

    def measure(self, items: Items) -> Floats:
        return np.array([thing and self.tag in thing.tags for thing in items.things], np.float64)


@reads(AGENTS)
class Random(Measure, Value):
    """From 0 to 1, from the agent's own stream; new in every run.

    >>> from physics_bridge.testing import scene
    >>> 0 <= Random().values(scene("A").agent, [(0, 0)]).item() < 1
    True
    """

    cost = Cost.LOW
    bounds = (0.0, 1.0)

    def __init__(self) -> None:
        pass

    def measure(self, items: Items) -> Floats:
        _draw(items.table, items.batch.seeds, values := np.empty(len(items)))
        return values


@kernel
def _draw(items: SpotTable, seeds: Ints, out: Floats) -> None:
    for i in range(len(items)):
        out[i] = streams.uniform(seeds[items[i].owner], items[i].index + 1)  # A pick takes the number 0.
