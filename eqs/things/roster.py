"""A world's things, in the order in which they were added, and the attitudes of their teams."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from eqs.base.callbacks import Errors, raise_first
from eqs.base.compiled import Floats, Ints, Matrix, kernel
from eqs.base.tables import SPOT, SpotTable, grown, moved
from eqs.base.tolerance import somewhere
from eqs.geometry.physics import Physics
from eqs.geometry.tables import ANGLE, X, Y
from eqs.things.thing import Thing


class Attitude(Enum):
    """How one team regards another: see `world.set_attitude`.

    Attributes:
        HOSTILE: Counts for `Hostiles` and `hostile=True`.
        NEUTRAL: Does not.
        FRIENDLY: Does not, and is told what an agent knows by `world.share`.
    """

    HOSTILE = "hostile"
    NEUTRAL = "neutral"
    FRIENDLY = "friendly"


class Group(NamedTuple):
    """Some things, ready to be made a table."""

    things: Sequence[Thing]
    slots: Ints

    @staticmethod
    def of(things: Iterable[Thing]) -> "Group":
        members = list(things)
        return Group(members, np.array([thing.slot for thing in members], np.int64))


class Roster:
    def __init__(self, physics: Physics, forget: Callable[[Thing], None]) -> None:
        """`forget` is called with each thing that goes, while it still has its slot."""
        self.by_body: dict[Any, Thing] = {}
        self.by_slot: dict[int, Thing] = {}
        self.ever_added = 0
        self.attitude_changes = 0
        self.has_eyes = False
        self.facings: Floats = np.empty(0)  # By slot; NaN for the body's angle.
        self.regaited: dict[Thing, None] = {}  # Those whose gaits were assigned since steering last looked.
        self._forget = forget
        self._physics = physics
        self._groups: dict[Hashable, Group] = {}
        self._attitudes: dict[tuple[Hashable, Hashable], Attitude] = {}

    def add(self, thing: Thing) -> None:
        self.by_body[thing.body] = self.by_slot[thing.slot] = thing
        self.ever_added += 1
        self.facings = grown(self.facings, thing.slot + 1)
        self.facings[thing.slot] = math.nan
        self.regroup()

    def remove(self, things: list[Thing]) -> None:
        for thing in things:
            del self.by_body[thing.body], self.by_slot[thing.slot]
            self.regaited.pop(thing, None)
            self.regroup()
            self._forget(thing)
            self._physics.disown(thing.body)
            thing.slot = -1
        errors: Errors = []
        for thing in things:  # The game's code runs last, on a world that is whole again.
            thing.clean_ups.call(errors)
        raise_first(errors)

    def notice_departures(self) -> None:
        """Remove the things whose bodies have left the space."""
        while self._physics.departing and (bodies := self._physics.take_departed()):
            self.remove([self.by_body[body] for body in bodies if body in self.by_body])

    def table(self, slots: Ints) -> SpotTable:
        """A row for each slot that is somewhere, with its number among them as its owner."""
        table = np.empty(len(slots), SPOT)
        count = _place_things(self._physics.shapes.poses, slots, self.facings, table)
        return table if count == len(slots) else table[:count]

    def eyes(self, table: SpotTable) -> SpotTable:
        """Places, with each thing moved to its eye."""
        if not self.has_eyes or not len(table):
            return table
        things = map(self.by_slot.get, table["slot"].tolist())
        offsets = np.array([(0.0, 0.0) if thing is None else thing.eye for thing in things])
        return moved(table, offsets[:, 0], offsets[:, 1])

    def regroup(self, attitudes: bool = False) -> None:
        self._groups.clear()
        self.attitude_changes += attitudes

    def everyone(self) -> Group:
        return self._group("everyone", self.by_body.values())

    def tagged(self, tag: Hashable) -> Group:
        return self._group(("tag", tag), (thing for thing in self.by_body.values() if tag in thing.tags))

    def team(self, team: Hashable) -> Group:
        members = (thing for thing in self.by_body.values() if team is not None and thing.team == team)
        return self._group(("team", team), members)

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
        self.attitude_changes += 1

    def hostile(self, agent: Thing, thing: Thing | None) -> bool:
        return thing is not None and self.attitude(agent.team, thing.team) is Attitude.HOSTILE


@kernel
def _place_things(poses: Matrix, slots: Ints, facings: Floats, out: SpotTable) -> int:
    count = 0
    for i in range(len(slots)):
        slot = slots[i]
        if slot >= 0 and somewhere(poses[slot, X], poses[slot, Y]):
            spot = out[count]
            spot.x, spot.y = poses[slot, X], poses[slot, Y]
            spot.facing = poses[slot, ANGLE] if math.isnan(facings[slot]) else facings[slot]
            spot.owner, spot.slot, spot.note, spot.index = i, slot, 0, 0
            count += 1
    return count
