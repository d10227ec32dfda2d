"""Taking turns at a link, which carries one body at a time.

Those who wait stand back from its ends, so that a rider has room to get off. They are still walking, only with a place
on their routes to stop at, and so they make way as any walker does.
"""

from __future__ import annotations

import math
from collections import defaultdict
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix, Row, inner, kernel
from eqs.geometry.convex import point_distance
from eqs.geometry.tables import Blocking, X, Y, blocks, clutter_bound
from eqs.navigation.route import Route
from eqs.steering import side_queues
from eqs.steering.following import length
from eqs.steering.jams import DESPAIR, DETOUR, PATIENCE
from eqs.steering.link_places import STAND_BACK, Ends, Exit, File, Place, ends_of
from eqs.steering.rides import Ride
from eqs.steering.side_queues import Standing
from eqs.steering.surroundings import Surroundings, gather_round
from eqs.steering.table import LINKED, Walkers
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.world import World

# In the distances at which two would touch:
_LONGEST_LANE = 20
"""The longest narrow way to a link that they wait outside of."""
_NEAR = _LONGEST_LANE + 6
"""From where a walker takes its place in the queue."""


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
        self.places[walk] = place = Place(walk, link, ends, entry, start, end, onward, beyond, way_back)
        if last and (last.ends, last.entry) == (place.ends, entry):
            place.since, place.side = last.since, last.side
        row = row_of(walk.agent)
        row.queues, row.stop_at = True, -math.inf
        return None

    def leave(self, walk: Walk) -> None:
        if self.places.pop(walk, None):
            row = row_of(walk.agent)
            row.queues = row.held = False

    def is_barred(self, walk: Walk) -> bool:
        """Whether others are changing places at its link, and it is not the one to move."""
        place = self.places.get(walk)
        run = self._world.steering.shunting.runs.get(place.ends) if place else None
        return bool(run and run.shunt.mover is not walk.agent)

    def clear(self) -> None:
        """For a load, which may turn the clock back."""
        self._exits.clear()

    def hand_over(self, last: Walk, walk: Walk) -> None:
        """To a walk that goes on with the route of the `last`."""
        if last in self.places:
            self.places[walk] = place = self.places.pop(last)
            place.walk = walk

    def note_exit(self, ride: Ride) -> None:
        time, ends = self._world.time, ends_of(ride.link)
        self._exits = {key: each for key, each in self._exits.items() if time < each[-1].time + DESPAIR}
        recent = (each for each in self._exits.get(ends, ()) if time < each.time + side_queues.PASSING)
        self._exits[ends] = [*recent, Exit.of(ride, time)]

    def settle(self) -> None:
        """Tell each walker that is near its link where to stop."""
        time, steering, has_gravity = self._world.time, self._world.steering, any(self._world.physics.gravity)
        queues: defaultdict[Ends, dict[tuple[Point, float], File]] = defaultdict(dict)
        for place in self.places.values():
            if time < place.look_at or place.agent in steering.rides:  # A rider's is for its next link.
                continue
            row = steering.crowd.rows[place.agent.slot]
            place.left = place.off = left = 0.0 if row.state == LINKED else row.to_go - place.beyond
            row.stop_at, touch = -math.inf, 2 * row.radius
            if steering.shunting.holds(place.agent):
                continue
            if (spare := left - _NEAR * touch - row.speed**2 / row.accel) > 0:
                place.look_at = time + min(spare / row.speed, PATIENCE)
                continue
            if row.grounded and has_gravity:
                side_queues.locate(place)
            else:
                place.side = 0.0
            queues[place.ends].setdefault((place.entry, place.side), []).append(place)
            if row.held or left < 2 * STAND_BACK * touch:
                place.since = min(place.since, time)
        for ends, files in queues.items():
            self._hold_back(ends, [sorted(file, key=attrgetter("off")) for file in files.values()])

    def _hold_back(self, ends: Ends, files: list[File]) -> None:
        """All but the one whose turn it is, and that one too while a rider is in its way."""
        last = self._last_exit(ends)
        rides = [ride for ride in self._world.steering.rides.values() if ends_of(ride.link) == ends]
        exits = [ride.end for ride in rides] + ([last.place] if last else [])
        lanes = {
            file[0]: max(map(self._lane, file))
            if len(files) > 1 or any(map(file[0].starts_at, exits))
            else 0.0
            for file in files
        }
        first, awaited = self._whose_turn(files, lanes)
        movers = [ride.walk.agent for ride in rides]
        moved_at = max([last.time if last else 0.0, *(row_of(mover).progress_at for mover in movers)])
        shunting = self._world.steering.shunting
        if first.side and side_queues.may_be_stuck(first, files):
            shunting.look_ahead(first.walk, first.link)
        if (run := shunting.runs.get(ends)) and not (mover := run.shunt.mover or run.shunt.asker).removed:
            awaited, moved_at = mover, run.progress_at
        for file in files:
            lane, stops = lanes[file[0]], side_queues.stops(file, first) if file[0].side else None
            for rank, place in enumerate(file):
                whom = awaited if place is first else file[rank - 1].agent if rank else first.agent
                if whom and place.collides_with(whom):
                    row = row_of(place.agent)
                    # From above, a file has room to spread.
                    spread = STAND_BACK * (row.radius + row_of(whom).radius) * math.sqrt(rank + 1)
                    outside = lane if place.left > lane else 0.0  # One who is in it has to go through.
                    row.stop_at = place.beyond + outside + (stops[rank] if stops else spread)
                    row.waits_on, row.progress_at = whom.slot, max(row.progress_at, moved_at)

    def _whose_turn(self, files: list[File], lanes: dict[Place, float]) -> tuple[Place, Thing | None]:
        """Of the files' heads, and whom that one has to wait for.

        One who is on an end or in a lane goes first, as it is in the way of any other. From the side, next is the one
        who will get off most easily. Then first come, first served.
        """
        exits, heads = self._exits.get(files[0][0].ends, ()), []
        for file, (head, lane) in zip(files, lanes.items(), strict=True):
            rider, defers, handicap = side_queues.standing(file, files, exits) if head.side else Standing()
            in_the_way = head.left > 2 * head.agent.size, head.left > lane
            heads.append(((defers, *in_the_way, handicap, head.since, head.left), head, rider))
        _, head, rider = min(heads, key=itemgetter(0))
        walking = rider if rider and rider.slot in self._world.steering.walks else None
        return head, self._in_the_way(head, lanes[head]) or walking

    def _walking_off(self, place: Place) -> Exit | None:
        """The last exit from its link, if that was another's who is still on a walk."""
        last, walks = self._last_exit(place.ends), self._world.steering.walks
        return last if last and last.rider is not place.agent and last.rider.slot in walks else None

    def _last_exit(self, ends: Ends) -> Exit | None:
        return self._exits[ends][-1] if ends in self._exits else None

    def _in_the_way(self, place: Place, lane: float) -> Thing | None:
        """A rider who is to get off where it would get on, has yet to leave there, or is still coming away."""
        agent, steering = place.agent, self._world.steering
        for rider, ride in steering.rides.items():
            nearest = min(math.dist(at, place.start) for at in (ride.end, rider.position))
            if nearest < agent.size + rider.size:
                return rider
        if not (last := self._walking_off(place)):
            return None
        row, touch = row_of(last.rider), agent.size + last.rider.size
        passed = math.dist(last.rider.position, last.place) > lane + (STAND_BACK + 1) * touch
        late = self._world.time > last.time + DETOUR + lane / row.speed
        return None if passed or late or place.left < touch or not place.starts_at(last.place) else last.rider

    def _lane(self, place: Place) -> float:
        """For how far before the link its route is too narrow for two to pass. From the side, they jump."""
        if place.lane is None:
            crowd, row = self._world.steering.crowd, row_of(place.agent)
            tables = crowd.around, crowd.walkers
            place.lane = 0.0 if row.grounded else _narrow_length(*tables, row.slot, place.way_back)
        return place.lane


def _next_link(route: Route, first_leg: int) -> int | None:
    legs = () if route.all_on_foot else range(first_leg, len(route.legs))
    return next((leg for leg in legs if route.legs[leg].link), None)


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
