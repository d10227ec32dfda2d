"""Measures of what an item is, and of chance."""

from collections.abc import Hashable

import numpy as np

from eqs.base import checks, streams
from eqs.base.compiled import Floats
from eqs.base.value import Value
from eqs.batch.items import Items
from eqs.measures.measure import Cost, Measure
from eqs.senses.sense import SenseKind, checked_kind

YES_OR_NO = (0.0, 1.0)


class Perceives(Measure, Value):
    """1 if the agent knows of the thing by that sense, else 0; no answer for a point."""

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
    """1 if the thing has the tag, else 0; no answer for a point."""

    cost = Cost.LOW
    bounds = YES_OR_NO

    def __init__(self, tag: Hashable) -> None:
        self.tag = checks.tag(tag)

    def measure(self, items: Items) -> Floats:
        return np.array([thing and self.tag in thing.tags for thing in items.things], np.float64)


class Random(Measure, Value):
    """From 0 to 1, from the agent's own stream; new in every run."""

    cost = Cost.LOW
    bounds = (0.0, 1.0)

    def __init__(self) -> None:
        pass

    def measure(self, items: Items) -> Floats:
        # A pick takes the stream's number 0.
        return streams.uniform(items.batch.seeds[items.table["owner"]], items.table["index"] + 1)
