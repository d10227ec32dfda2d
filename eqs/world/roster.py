"""A world's things, in the order in which they were added, and the attitudes of their teams."""

import math
from collections.abc import Hashable, Iterable, Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy import empty

from eqs.base.compiled import Floats, Ints, direct
from eqs.base.spot_table import SPOT, SpotTable, place_bodies
from eqs.world.protocols import Bodies
from eqs.world.thing import Thing


class Attitude(Enum):
    HOSTILE = "hostile"
    NEUTRAL = "neutral"
    FRIENDLY = "friendly"
    """Not hostile, and told what an agent knows by `world.share`."""


class Group(NamedTuple):
    """Some things, ready to be made a table."""

    things: Sequence[Thing]
    slots: Ints

    @staticmethod
    def of(things: Iterable[Thing]) -> "Group":
        members = list(things)
        return Group(members, np.array([thing.slot for thing in members], np.int64))


class Roster:
    def __init__(self, bodies: Bodies) -> None:
        self._bodies = bodies
        self.by_body: dict[Any, Thing] = {}
        self.by_slot: dict[int, Thing] = {}
        self.ever_added = 0
        self.has_eyes = False
        self.facings: Floats = empty(0)  # By slot; NaN for the body's angle.
        self._groups: dict[Hashable, Group] = {}
        self._attitudes: dict[tuple[Hashable, Hashable], Attitude] = {}

    def add(self, thing: Thing) -> None:
        self.by_body[thing.body] = self.by_slot[thing.slot] = thing
        self.ever_added += 1
        if thing.slot >= len(self.facings):
            self.facings = np.resize(self.facings, 2 * thing.slot + 8)
        self.facings[thing.slot] = math.nan
        self.regroup()

    def remove(self, thing: Thing) -> None:
        del self.by_body[thing.body], self.by_slot[thing.slot]
        self.regroup()

    def table(self, slots: Ints, first_note: int = 0) -> SpotTable:
        """A row for each slot that is somewhere. Its owner, and its note less `first_note`, is its number."""
        table = empty(len(slots), SPOT)
        count = direct(place_bodies)(self._bodies.poses, slots, self.facings, first_note, table)
        return table if count == len(slots) else table[:count]

    def regroup(self) -> None:
        self._groups.clear()

    def everyone(self) -> Group:
        return self._group("everyone", self.by_body.values())

    def tagged(self, tag: Hashable) -> Group:
        return self._group(("tag", tag), (thing for thing in self.by_body.values() if tag in thing._tags))

    def team(self, team: Hashable) -> Group:
        return self._group(("team", team), (thing for thing in self.by_body.values() if thing._team == team))

    def _group(self, key: Hashable, things: Iterable[Thing]) -> Group:
        if key not in self._groups:
            self._groups[key] = Group.of(things)
        return self._groups[key]

    def attitude(self, team: Hashable, other: Hashable) -> Attitude:
        if team is None or other is None:
            return Attitude.NEUTRAL
        return self._attitudes.get((team, other), Attitude.FRIENDLY if team == other else Attitude.HOSTILE)

    def set_attitude(self, team: Hashable, other: Hashable, attitude: Attitude) -> None:
        self._attitudes[team, other] = attitude
        self.reconsider()

    def reconsider(self) -> None:
        """Who is hostile to whom has changed."""
        for thing in self.by_body.values():
            thing._perceived.clear()

    def hostile(self, agent: Thing, thing: Thing | None) -> bool:
        return thing is not None and self.attitude(agent._team, thing._team) is Attitude.HOSTILE
