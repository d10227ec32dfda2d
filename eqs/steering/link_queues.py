"""Taking turns at a link, which carries one body at a time.

Those who wait stand back from its ends, so that a rider has room to get off. They are still walking, only with a place
on their routes to stop at, and so they make way as any walker does.
"""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass, field
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Matrix, Row, inner, kernel
from eqs.geometry.convex import point_distance
from eqs.geometry.tables import Blocking, X, Y, blocks, clutter_bound
from eqs.navigation.links import Link
from eqs.navigation.route import Route
from eqs.steering.following import length
from eqs.steering.jams import DESPAIR, DETOUR, PATIENCE
from eqs.steering.rides import Ride
from eqs.steering.surroundings import Surroundings, gather_round
from eqs.steering.table import LINKED, Walkers
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.world import World

# In the distances at which two would touch:
_STAND_BACK = 1.5
"""From a link's end, for the first who waits."""
_SPACING = 2.5
"""Between those who wait from the side, so that one who passes can land between them."""
_LONGEST_LANE = 20
"""The longest narrow way to a link that they wait outside of."""
_NEAR = _LONGEST_LANE + 6
"""From where a walker takes its place in the queue."""

_PASSING = 10.0
"""Seconds that a rider gets, from the side, to jump over those who wait where it got off."""

Ends = frozenset[Point]
"""A link's. Two one-way links between the same points share a queue."""


def ends_of(link: Link) -> Ends:
    return frozenset((link.a, link.b))


@dataclass(slots=True)
class Place:
    """A walk's, in the queue for the next link on its route."""

    agent: Thing
    ends: Ends
    entry: Point
    """Which of those it comes to."""
    start: Point
    end: Point
    """Its own body's way along the link."""
    onward: Point
    """The next point of its route after the `end`."""
    beyond: float
    """The length of its route from the `start` on."""
    way_back: Matrix
    """Its route's points, from the `start` backward."""
    left: float = math.inf
    """To the `start`."""
    off: float = math.inf
    """The same, less any jumps over others. A file is in this order."""
    since: float = math.inf
    """When it came close, or first had to stop."""
    look_at: float = -math.inf
    """Until then, it is too far away to queue."""
    lane: float | None = None
    collides: dict[Thing, bool] = field(default_factory=dict)

    def starts_at(self, point: Point) -> bool:
        return math.dist(point, self.start) < 2 * self.agent.size


class Exit(NamedTuple):
    """Where and when a rider got off."""

    rider: Thing
    place: Point
    time: float
    way: Floats
    """In which it goes on from there."""

    def lies_before(self, point: Point) -> bool:
        """Whether a point is on the side to which the rider went on, and farther than it has come."""
        far, come = (np.subtract(at, self.place) @ self.way for at in (point, self.rider.position))
        return bool(far > max(come, 0))


class LinkQueues:
    def __init__(self, world: World) -> None:
        self._world = world
        self.places: dict[Walk, Place] = {}
        self._exits: dict[Ends, list[Exit]] = {}  # The recent ones, in order.

    def join(self, walk: Walk, first_leg: int) -> None:
        """For the first link from that leg of its route on, if there is one."""
        route, last = walk.route, self.places.get(walk)
        if route is None or (leg := _next_link(route, first_leg)) is None:
            return self.leave(walk)
        link, (start, end, *rest) = route.legs[leg].link, map(tuple, route.points[leg : leg + 3].tolist())
        assert link is not None
        entry = min(link.a, link.b, key=lambda at: math.dist(at, start) - math.dist(at, end))
        beyond = float(np.hypot(*np.diff(route.points[leg:], axis=0).T).sum())
        ends, onward = ends_of(link), rest[0] if rest else end
        way_back = np.array(route.points[leg::-1], float)
        self.places[walk] = place = Place(walk.agent, ends, entry, start, end, onward, beyond, way_back)
        if last and (last.ends, last.entry) == (place.ends, entry):
            place.since = last.since
        row = row_of(walk.agent)
        row.queues, row.stop_at = True, -math.inf
        return None

    def leave(self, walk: Walk) -> None:
        if self.places.pop(walk, None):
            row = row_of(walk.agent)
            row.queues = row.held = False

    def clear(self) -> None:
        """For a load, which may turn the clock back."""
        self._exits.clear()

    def hand_over(self, last: Walk, walk: Walk) -> None:
        """To a walk that goes on with the route of the `last`."""
        if last in self.places:
            self.places[walk] = self.places.pop(last)

    def note_exit(self, ride: Ride) -> None:
        time, ends = self._world.time, ends_of(ride.link)
        self._exits = {key: each for key, each in self._exits.items() if time < each[-1].time + DESPAIR}
        recent = (each for each in self._exits.get(ends, ()) if time < each.time + _PASSING)
        self._exits[ends] = [*recent, Exit(ride.walk.agent, ride.end, time, ride.onward[-1] - ride.end)]

    def settle(self) -> None:
        """Tell each walker that is near its link where to stop."""
        time, steering = self._world.time, self._world.steering
        queues: defaultdict[Ends, dict[Point, list[Place]]] = defaultdict(dict)
        for place in self.places.values():
            if time < place.look_at or place.agent in steering.rides:  # A rider's is for its next link.
                continue
            row = steering.crowd.rows[place.agent.slot]
            place.left = left = 0.0 if row.state == LINKED else row.to_go - place.beyond
            row.stop_at, touch = -math.inf, 2 * row.radius
            if (spare := left - _NEAR * touch - row.speed**2 / row.accel) > 0:
                place.look_at = time + min(spare / row.speed, PATIENCE)
                continue
            place.off = (
                min(left, _off_on_floor(place)) if row.grounded and any(self._world.physics.gravity) else left
            )
            queues[place.ends].setdefault(place.entry, []).append(place)
            if row.held or left < 2 * _STAND_BACK * touch:
                place.since = min(place.since, time)
        for ends, files in queues.items():
            self._hold_back(ends, [sorted(file, key=attrgetter("off")) for file in files.values()])

    def _hold_back(self, ends: Ends, files: list[list[Place]]) -> None:
        """All but the one whose turn it is, and that one too while a rider is in its way."""
        time, last = self._world.time, self._last_exit(ends)
        rides = [ride for ride in self._world.steering.rides.values() if ends_of(ride.link) == ends]
        moved_at = max([last.time if last else 0.0, *(row_of(ride.walk.agent).progress_at for ride in rides)])
        exits = [ride.end for ride in rides] + ([last.place] if last else [])
        lanes = [
            max(map(self._lane, file)) if len(files) > 1 or any(map(file[0].starts_at, exits)) else 0.0
            for file in files
        ]
        hurdlers = [self._hurdler(file[0], files) for file in files]
        heads = (
            ((bool(hurdler), *_precedence(file, files, lane, time)), file[0])
            for file, lane, hurdler in zip(files, lanes, hurdlers, strict=True)
        )
        _, first = min(heads, key=itemgetter(0))
        for file, lane, hurdler in zip(files, lanes, hurdlers, strict=True):
            for rank, place in enumerate(file):
                whom: Thing | None = file[rank - 1].agent if rank else first.agent
                if place is first:
                    walks = hurdler and hurdler.slot in self._world.steering.walks
                    whom = self._in_the_way(place, lane) or (hurdler if walks else None)
                if whom and self._collide(place, whom):
                    row = row_of(place.agent)
                    touch = row.radius + row_of(whom).radius
                    outside = lane if place.left > lane else 0.0  # One who is in it has to go through.
                    row.stop_at = place.beyond + outside + _distance(place, file, rank, touch)
                    row.waits_on, row.progress_at = whom.slot, max(row.progress_at, moved_at)

    def _last_exit(self, ends: Ends) -> Exit | None:
        return self._exits[ends][-1] if ends in self._exits else None

    def _hurdler(self, place: Place, files: list[list[Place]]) -> Thing | None:
        """From the side, a rider who has yet to get past those who wait where this one would get off.

        Between two of them, there is room for only one to land.
        """
        opposed = [other for file in files if file[0] is not place for other in file]
        if not (opposed and row_of(place.agent).grounded) or place.left < 2 * place.agent.size:
            return None
        since, places = self._world.time - _PASSING, [other.agent.position for other in opposed]
        for each in self._exits.get(place.ends, ()):
            there = each.time > since and not each.rider.removed and opposed[0].starts_at(each.place)
            if there and any(map(each.lies_before, places)):
                return each.rider
        return None

    def _in_the_way(self, place: Place, lane: float) -> Thing | None:
        """A rider who is to get off where it would get on, has yet to leave there, or is still coming away."""
        agent, steering = place.agent, self._world.steering
        for rider, ride in steering.rides.items():
            nearest = min(math.dist(at, place.start) for at in (ride.end, rider.position))
            if nearest < agent.size + rider.size:
                return rider
        last = self._last_exit(place.ends)
        if not last or last.rider is agent or last.rider.slot not in steering.walks:
            return None
        row, touch = row_of(last.rider), agent.size + last.rider.size
        passed = math.dist(last.rider.position, last.place) > lane + (_STAND_BACK + 1) * touch
        late = self._world.time > last.time + DETOUR + lane / row.speed
        return None if passed or late or place.left < touch or not place.starts_at(last.place) else last.rider

    def _lane(self, place: Place) -> float:
        """For how far before the link its route is too narrow for two to pass. From the side, they jump."""
        if place.lane is None:
            crowd, row = self._world.steering.crowd, row_of(place.agent)
            tables = crowd.around, crowd.walkers
            place.lane = 0.0 if row.grounded else _narrow_length(*tables, row.slot, place.way_back)
        return place.lane

    def _collide(self, place: Place, other: Thing) -> bool:
        if other not in place.collides:
            place.collides[other] = self._world.steering.crowd.collide(place.agent.slot, other.slot)
        return place.collides[other]


def _next_link(route: Route, first_leg: int) -> int | None:
    legs = () if route.all_on_foot else range(first_leg, len(route.legs))
    return next((leg for leg in legs if route.legs[leg].link), None)


def _precedence(file: list[Place], files: list[list[Place]], lane: float, time: float) -> tuple[float, ...]:
    """Of a file's head. One who is on an end or in a lane goes first, as it is in the way of any other. Next is one who
    will have fewer to jump over as it gets off, unless the other has waited long. Then first come, first served."""
    place, opposed = file[0], (other for each in files if each is not file for other in each)
    patient = row_of(place.agent).grounded and time < place.since + DESPAIR
    hurdles = sum(_lies_onward(place, other.agent.position) for other in opposed) if patient else 0
    return place.left > 2 * place.agent.size, place.left > lane, hurdles, place.since, place.left


def _lies_onward(place: Place, point: Point) -> bool:
    (x, y), (to_x, to_y) = place.end, place.onward
    return (point[0] - x) * (to_x - x) + (point[1] - y) * (to_y - y) > 0


def _off_on_floor(place: Place) -> float:
    """How far across it is from the link's start; infinite unless it is on that floor, or in a jump over it."""
    agent, gait = place.agent, place.agent.gait
    down_x, down_y = checks.direction("gravity", agent.world.physics.gravity)
    x, y = np.subtract(agent.position, place.start).tolist()
    highest = agent.size + (gait.jump if gait and row_of(agent).aloft else 0.0)
    return abs(x * down_y - y * down_x) if -agent.size < -(x * down_x + y * down_y) < highest else math.inf


def _distance(place: Place, file: list[Place], rank: int, touch: float) -> float:
    """How far from the link it waits. From above, a file has room to spread."""
    if not row_of(place.agent).grounded:
        return _STAND_BACK * touch * math.sqrt(rank + 1)
    here, spacing = place.agent.position, _SPACING * touch
    for ahead in reversed(file[:rank]):
        on_its_side = math.dist(ahead.agent.position, here) < place.off - ahead.off + touch
        if on_its_side and ahead.off > touch:  # It steps back only from where that one will wait.
            theirs = row_of(ahead.agent).stop_at - ahead.beyond
            return max(theirs + spacing, min(ahead.off + spacing, place.off), _STAND_BACK * touch)
    return _STAND_BACK * touch


@kernel
def _narrow_length(around: Surroundings, walkers: Walkers, slot: int, line: Matrix) -> float:
    """How far along a line it is before two of a walker's width fit abreast."""
    walker, covered, at = walkers[slot], 0.0, 0.0
    for k in range(1, len(line)):
        dx, dy = line[k, X] - line[k - 1, X], line[k, Y] - line[k - 1, Y]
        leg = length(dx, dy)
        while at < covered + leg:
            x, y = line[k - 1, X] + dx * (at - covered) / leg, line[k - 1, Y] + dy * (at - covered) / leg
            for side in (0.0, -1.0, 1.0):
                off = side * walker.radius / leg
                if _is_roomy(around, walker, x - dy * off, y + dx * off):
                    return at
            if (at := at + walker.radius) > _LONGEST_LANE * 2 * walker.radius:
                return float(at)
        covered += leg
    return covered


@inner
def _is_roomy(around: Surroundings, walker: Row, x: float, y: float) -> bool:
    level, solid = around.level, Blocking(around.group, around.categories, walker.layers, 0, 0)
    clutter, room = clutter_bound(level.sizes[walker.slot]), math.inf
    for row in around.found[: gather_round(around, x, y, 2 * walker.radius)]:
        if blocks(level.shapes[row], solid, clutter):
            room = min(room, point_distance(level.shapes[row], level.corners, x, y))
    return bool(room > 1.9 * walker.radius)
