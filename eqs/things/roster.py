"""A world's things, in the order in which they were added, and the attitudes of their teams."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from eqs.base.callbacks import Errors, raise_first
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import SPOT, SpotTable, grown
from eqs.geometry.cores import Core, turned
from eqs.geometry.physics import Physics
from eqs.geometry.tables import X, Y
from eqs.things.members import MEMBER, Members, middle_of, place_things, regard, shift
from eqs.things.questions import Questions
from eqs.things.thing import Thing

NO_SLOTS = np.empty(0, np.int64)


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
        self.removals = 0
        self.changes = 0
        """Counts what may change an answer about percepts, but for `removals`: new tags, teams and attitudes."""
        self.questions = Questions()
        self.attitudes: dict[tuple[Hashable, Hashable], Attitude] = {}
        self.members = Members(np.zeros(0, MEMBER), np.zeros(0), np.zeros(0), np.zeros(0, np.int64))
        self.facings: Floats = self.members.facings
        self.faced_at: Floats = self.members.faced_at
        self.masks: Ints = np.zeros(0, np.int64)  # By slot: the layers of its gait, or -1.
        self.next_shapes: Ints = np.zeros(0, np.int64)  # For each row of a thing's shapes, the next; or -1.
        self.has_eyes = self.has_middles = False  # Whether any has ever been off its thing's position.
        self.regaited: dict[Thing, None] = {}  # Those whose gaits were assigned since steering last looked.
        self._forget = forget
        self._physics = physics
        self._groups: dict[Hashable, Group] = {}
        self._with_any: dict[tuple[Hashable, ...], frozenset[int]] = {}
        self._teams: dict[Hashable, int] = {None: -1}

    def add(self, thing: Thing) -> None:
        self.by_body[thing.body] = self.by_slot[thing.slot] = thing
        self.ever_added += 1
        slot = thing.slot
        if slot >= len(self.facings):
            self.facings, self.faced_at = grown(self.facings, slot + 1), grown(self.faced_at, slot + 1)
            things = grown(self.members.things, slot + 1)
            things["order"][len(self.members.things) :] = -1
            self.members = Members(things, self.facings, self.faced_at, self.members.attitudes)
        self.facings[slot] = self.faced_at[slot] = math.nan
        self.masks = grown(self.masks, slot + 1)
        self.masks[slot] = -1
        self.members.things[slot] = thing.order, self._number(thing.team), math.nan, math.nan, 0, 0, -1
        self._drop_groups_of(thing)

    def remove(self, things: list[Thing]) -> None:
        for thing in things:
            del self.by_body[thing.body], self.by_slot[thing.slot]
            self.regaited.pop(thing, None)
            self._drop_groups_of(thing)
            self.removals += 1
            self._forget(thing)
            self.members.things[thing.slot] = -1, -1, math.nan, math.nan, 0, 0, -1
            self._physics.disown(thing.body)
            thing.slot, thing.questions = -1, Questions()
        errors: Errors = []
        for thing in things:  # The game's code runs last, on a world that is whole again.
            thing.clean_ups.call(errors)
        raise_first(errors)

    def reorder(self, things: dict[int, Thing], ever_added: int) -> None:
        """Give all the things new orders, by which they are listed in rising order."""
        for order, thing in things.items():
            thing.order = self.members.things["order"][thing.slot] = order
            self.by_body[thing.body] = self.by_body.pop(thing.body)
            self.by_slot[thing.slot] = self.by_slot.pop(thing.slot)
        self.ever_added = ever_added
        self._regroup()

    def notice_departures(self) -> None:
        """Remove the things whose bodies have left the space."""
        while self._physics.departing and (bodies := self._physics.take_departed()):
            self.remove([self.by_body[body] for body in bodies if body in self.by_body])

    def table(self, slots: Ints) -> SpotTable:
        """A row for each slot that is somewhere, with its number among them as `owner`, and itself as `index`."""
        table = np.empty(len(slots), SPOT)
        count = place_things(self.members, self._physics.shapes.poses, slots, table)
        return table if count == len(slots) else table[:count]

    @property
    def poses(self) -> Matrix:
        return self._physics.shapes.poses

    def eyes(self, table: SpotTable) -> SpotTable:
        """Places, with each thing moved to its eye."""
        if self._physics.shapes.reshaped:
            self.measure()
        return self._shifted(table, True, NO_SLOTS) if self.has_eyes or self.has_middles else table

    def middles(self, table: SpotTable, standing: Ints = NO_SLOTS) -> SpotTable:
        """Places, with each thing moved to the middle of its shapes, where sight aims.

        Given the agents' slots as `standing`, a point moves to where its agent's middle would be.
        """
        if self._physics.shapes.reshaped:
            self.measure()
        return self._shifted(table, False, standing) if self.has_middles else table

    def _shifted(self, table: SpotTable, eyes: bool, standing: Ints) -> SpotTable:
        out = np.empty(len(table), SPOT)
        shift(self.members.things, self.poses, table, eyes, standing, out)
        return out

    def measure(self) -> None:
        """Take note of the things whose shapes have changed."""
        shapes, things = self._physics.shapes, self.members.things
        self.next_shapes = grown(self.next_shapes, len(shapes.sources))
        for slot in shapes.reshaped.keys() & self.by_slot.keys():
            body, first = shapes.bodies[slot], -1
            for row in body.rows:
                self.next_shapes[row], first = first, row
            middle = middle_of(body.outline)
            things[slot] = *things.item(slot)[:-3], *middle, first
            self.has_middles |= any(middle)
        shapes.reshaped.clear()

    def eye_of(self, thing: Thing) -> Point:
        self._physics.read_shapes()
        if self._physics.shapes.reshaped:
            self.measure()
        _, _, x, y, middle_x, middle_y, _ = self.members.things.item(thing.slot)
        if math.isnan(x) and math.isfinite(thing.body.angle):
            return turned(Core(((middle_x, middle_y),), 0), thing.body.angle).corners[0]
        return (0.0, 0.0) if math.isnan(x) else (x, y)

    def set_eye(self, thing: Thing, offset: Point) -> None:
        member = self.members.things[thing.slot]
        (member["eye_x"], member["eye_y"]), self.has_eyes = offset, True

    def change_gait(self, thing: Thing) -> None:
        if thing.slot >= 0:
            layers = thing.gait and thing.gait.layers
            self.masks[thing.slot], self.regaited[thing] = layers if isinstance(layers, int) else -1, None

    def change_team(self, thing: Thing) -> None:
        if thing.slot >= 0:
            self.members.things["team"][thing.slot] = self._number(thing.team)
        self._regroup()

    def _number(self, team: Hashable) -> int:
        return self._teams.setdefault(team, len(self._teams))

    def change_tags(self, tags: frozenset[Hashable]) -> None:
        """For those that a thing has gained or lost."""
        self._untag(tags)
        self.changes += 1
        if not tags.isdisjoint(self.questions.tags):
            self.questions.clear()

    def _regroup(self) -> None:
        """For when teams or orders have changed."""
        self._groups.clear()
        self._count_change()

    def _drop_groups_of(self, thing: Thing) -> None:
        """For one that has come or gone."""
        self._groups.pop("everyone", None)
        self._groups.pop(("team", thing.team), None)
        self._untag(thing.tags)

    def _untag(self, tags: frozenset[Hashable]) -> None:
        for tag in tags:
            self._groups.pop(("tag", tag), None)
        for key in [key for key in self._with_any if not tags.isdisjoint(key)]:
            del self._with_any[key]

    def _count_change(self) -> None:
        self.changes += 1
        self.questions.clear()

    def everyone(self) -> Group:
        if (group := self._groups.get("everyone")) is None:  # Reading each thing's slot would miss the cache.
            slots = np.fromiter(self.by_slot, np.int64, len(self.by_slot))
            group = self._groups["everyone"] = Group(list(self.by_slot.values()), slots)
        return group

    def distances(self, point: Point) -> Floats:
        """From each of `everyone`, as of the last refresh."""
        poses = self.poses[self.everyone().slots]
        return np.hypot(poses[:, X] - point[0], poses[:, Y] - point[1])

    def near(self, point: Point, radius: float, times: float = 1.0) -> list[Thing]:
        """The things within that many times the distance at which they could touch a disc, as of the last refresh."""
        things, slots = self.everyone()
        touch = self._physics.shapes.sizes[slots] + radius
        return [things[row] for row in np.flatnonzero(self.distances(point) < times * touch).tolist()]

    def tagged(self, tag: Hashable) -> Group:
        known = self._groups.get(key := ("tag", tag))
        return known or self._group(key, (thing for thing in self.by_body.values() if tag in thing.tags))

    def with_any(self, tags: tuple[Hashable, ...]) -> frozenset[int]:
        """The slots of the things with any of these tags. The same set again is quick to hash and to compare."""
        if tags not in self._with_any:
            self._with_any[tags] = frozenset(slot for tag in tags for slot in self.tagged(tag).slots.tolist())
        return self._with_any[tags]

    def team(self, team: Hashable) -> Group:
        members = (thing for thing in self.by_body.values() if team is not None and thing.team == team)
        return self._group(("team", team), members)

    def ranks(self, team: Hashable) -> Ints:
        """By slot: its thing's order if that is of the team, and otherwise -1."""
        things = self.members.things
        return np.where(things["team"] == (-2 if team is None else self._number(team)), things["order"], -1)

    def _group(self, key: Hashable, things: Iterable[Thing]) -> Group:
        if key not in self._groups:
            self._groups[key] = Group.of(things)
        return self._groups[key]

    def attitude(self, team: Hashable, other: Hashable) -> Attitude:
        if team is None or other is None:
            return Attitude.NEUTRAL
        return self.attitudes.get((team, other), Attitude.FRIENDLY if team == other else Attitude.HOSTILE)

    def set_attitude(self, team: Hashable, other: Hashable, attitude: Attitude) -> None:
        self.attitudes[team, other] = attitude
        self._count_change()
        table, pair = self.members.attitudes, regard(self._number(team), self._number(other))
        first, end = table.searchsorted([pair, pair + len(Attitude)])
        table = np.concatenate([table[:first], [pair + list(Attitude).index(attitude)], table[end:]])
        self.members = self.members._replace(attitudes=table)

    def reset_attitudes(self) -> None:
        self.attitudes, self.members = {}, self.members._replace(attitudes=np.zeros(0, np.int64))
        self._count_change()

    def hostile(self, agent: Thing, thing: Thing | None) -> bool:
        return thing is not None and self.attitude(agent.team, thing.team) is Attitude.HOSTILE
