"""Measures of what the agent knows of an item."""

import math

import numpy as np

from eqs.base import checks
from eqs.base.compiled import Floats, Need, need
from eqs.base.value import Value
from eqs.parts.anchors import Agent, AnchorLike, checked_anchor
from eqs.parts.instructions import AGENTS, reads
from eqs.parts.items import Items
from eqs.parts.measures.measure import YES_OR_NO, Cost, Measure
from eqs.parts.notes import BELIEVED
from eqs.things.thing import SenseKind, checked_kind


@reads(AGENTS)
class Perceives(Measure, Value):
    """1 if the agent knows of the thing, else 0; no answer for a point.

    Args:
        sense: A class of sense, such as `Sight`, or None for any.
        active: True counts only what is sensed now, and False only what is remembered.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A.E")
    >>> Perceives().values(room.agent, [room.enemies[0], (0, 0)]).tolist()
    [1.0, nan]
    """

    cost = Cost.LOW
    bounds = YES_OR_NO

    def __init__(self, sense: SenseKind = None, active: bool | None = None) -> None:
        self.sense = checked_kind(sense)
        self.active = checks.optional(checks.flag, "active", active)
        need(Need.KNOWLEDGE)

    def measure(self, items: Items) -> Floats:
        ages = items.world.perception.memory.ages(items.table, items.batch.slots, self.sense, self.active)
        return np.where(items.table["slot"] < 0, math.nan, ages == ages)


@reads(AGENTS)
class Age(Measure, Value):
    """Seconds since the agent sensed the item; 0 while it does. No answer for what it does not know of.

    Args:
        sense: A class of sense, such as `Sight`, or None for any.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A#E")
    >>> room.agent.senses = []
    >>> room.agent.remember(room.enemies[0])
    >>> room.world.update(2)
    >>> Age().values(room.agent, room.enemies).tolist()
    [2.0]
    """

    cost = Cost.LOW

    def __init__(self, sense: SenseKind = None) -> None:
        self.sense = checked_kind(sense)
        need(Need.KNOWLEDGE)

    def measure(self, items: Items) -> Floats:
        return items.world.perception.memory.ages(items.table, items.batch.slots, self.sense, None)


@reads(AGENTS)
class Harm(Measure, Value):
    """The sum of the hits that the thing dealt the agent, as far as its `Hits` remembers. No answer for a point.

    >>> from eqs import Hits
    >>> from physics_bridge.testing import scene
    >>> room = scene("E.A.E", senses=[Hits()])
    >>> room.world.hit(room.agent, by=room.enemies[1], amount=3)
    >>> room.world.update(1 / 60)
    >>> Harm().values(room.agent, room.enemies).tolist()
    [0.0, 3.0]
    """

    cost = Cost.LOW

    def __init__(self) -> None:
        need(Need.KNOWLEDGE)

    def measure(self, items: Items) -> Floats:
        return items.world.perception.memory.harms(items.table, items.batch.slots)


class SinceSeen(Measure, Value):
    """Seconds since one of some things had the item in view, but at most the `memory` of their `Sight`.

    It tries their past looks against the scenery as it is now. There is no answer inside a wall, or if none of
    them has a sight.

    Args:
        by: The anchor whose things look. `[Agent, Allies()]` is the whole team. One that the agent has
            lost does not count.

    >>> from eqs import Sight
    >>> from physics_bridge.testing import scene
    >>> room = scene("a.A.b", senses=[Sight(range=5, memory=10)])
    >>> SinceSeen().values(room.agent, [room["a"], room["b"]]).tolist()
    [10.0, 0.0]
    """

    def __init__(self, by: AnchorLike = Agent) -> None:
        self.by = checked_anchor("by", by)
        need(Need.KNOWLEDGE)

    def measure(self, items: Items) -> Floats:
        batch = items.batch
        by = batch.table(self.by)
        lost = [
            row
            for row in np.flatnonzero(by["note"] >= BELIEVED).tolist()
            if (percept := batch.percept(int(by["owner"][row]), int(by["note"][row]))) and not percept.active
        ]
        by = np.delete(by, lost) if lost else by  # Their looks would give away where they have gone.
        ages = batch.world.perception.since_seen(batch.world.roster.middles(items.table), by)
        ages[batch.geometry.buried(items.table, batch.slots) == 1] = math.nan
        return ages
