"""Measures of what an item is, and of chance."""

from collections.abc import Hashable

import numpy as np

from eqs.base import checks, streams
from eqs.base.compiled import Floats
from eqs.base.value import Value
from eqs.parts.batch import Items
from eqs.parts.measures.measure import YES_OR_NO, Cost, Measure
from eqs.things.thing import SenseKind, checked_kind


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

    def measure(self, items: Items) -> Floats:
        agents = items.agents
        known = {
            agent: {percept.thing for percept in agent.percepts(self.sense, active=self.active)}
            for agent in dict.fromkeys(agents)
        }
        pairs = zip(agents, items.things, strict=True)
        return np.array([thing and thing in known[agent] for agent, thing in pairs], np.float64)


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
        # A pick takes the stream's number 0.
        return streams.uniform(items.batch.seeds[items.table["owner"]], items.table["index"] + 1)
