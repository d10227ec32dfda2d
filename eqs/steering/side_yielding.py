"""Making way under gravity, where there is no stepping aside.

When a walk would give up at someone, one of the two goes to a refuge: the nearest place to stand that is off the
other's route, or failing that where it can be jumped over. It waits there until the other has passed. Near a link,
a shunt comes first.
"""

from __future__ import annotations

import math
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Bools, Matrix
from eqs.base.tables import from_points, positions
from eqs.geometry.cover_candidates import CoverSizes
from eqs.navigation.allowance import finish
from eqs.navigation.route import distances_to_line
from eqs.navigation.trip import NO_DOORS, Trip
from eqs.parts.measures.prices import prices_for
from eqs.parts.measures.room import Clearance
from eqs.steering.hindrances import actors_near, begin_errand, would_yield
from eqs.steering.jams import DESPAIR
from eqs.steering.table import WALKING
from eqs.steering.walk import Walk, row_of
from eqs.things.gait import NOTHING
from eqs.things.thing import Thing
from eqs.things.walkers import trip_to, walker_of

if TYPE_CHECKING:
    from eqs.world import World

_REACHES = 6, 18
"""How far it looks for a refuge at first and at last, in the sizes of the two together."""
_CLEAR = 1.1
"""How far it is from the other's route, in the same."""
_NEAR = 4
"""How far off someone may be who holds a walk up, in the same."""
_MOST_ASKED = 3
"""Of those, the nearest."""
_MOST_TRIES = 6
"""Refuges that are tried for a way on."""
_MOST_TURNS = 6
"""How many jams one walk settles, so that it ends."""


class Retreat(NamedTuple):
    """One way to settle a jam."""

    cost: float
    yielder: Thing
    passer: Walk
    points: Matrix


class Yielding:
    def __init__(self, world: World) -> None:
        self._world = world
        self.retreats: dict[Walk, tuple[Retreat, float]] = {}
        """Of the walks that make way, with the time at which each stops waiting."""
        self._met: dict[Walk, list[Thing | None]] = {}  # With whom each has settled a jam.
        self._searched_at = -math.inf

    def forget(self, walk: Walk) -> None:
        self.retreats.pop(walk, None)
        self._met.pop(walk, None)

    def hand_over(self, last: Walk, walk: Walk) -> None:
        """To a walk that goes on with the route of the `last`."""
        if last in self._met:
            self._met[walk] = self._met.pop(last)
        if last in self.retreats:
            self.retreats[walk] = self.retreats.pop(last)
        for each, (retreat, until) in self.retreats.items():
            if retreat.passer is last:
                self.retreats[each] = retreat._replace(passer=walk), until

    def call_off(self, walk: Walk) -> None:
        """Its retreat, if it is on one."""
        if walk in self.retreats:
            self._end(walk)

    def settle(self, walk: Walk) -> bool:
        """For a walk that gets nowhere. Returns whether that may change."""
        row, met = row_of(walk.agent), self._met.get(walk, [])
        # Two who only go back to their places would move each other off them for ever.
        goes_back = walk.errand and walk not in self.retreats
        if not row.grounded or row.state != WALKING or goes_back or len(met) >= _MOST_TURNS:
            return False
        if self._searched_at == self._world.time:  # Searches are outside the budget, so an update makes one.
            return True
        self._searched_at = self._world.time
        self._world.refresh()
        blocker = self._world.roster.by_slot.get(row.blocker)
        nudges = blocker is not None and _is_idle_by_the_goal(blocker, walk)  # A step back beats a shunt.
        other, retreat = self._best_retreat(walk, met) if nudges else (None, None)
        if not retreat and self._world.steering.shunting.settle(walk):
            return True
        if not nudges:
            other, retreat = self._best_retreat(walk, met)
        if retreat:
            self._begin(retreat)
        elif walk in self.retreats:
            self._end(walk)
        else:
            return False
        self._met[walk] = [*met, other]
        if other and (theirs := self._world.steering.walks.get(other.slot)):
            self._met.setdefault(theirs, []).append(walk.agent)
        forgive(walk)
        return True

    def _best_retreat(self, walk: Walk, met: list[Thing | None]) -> tuple[Thing | None, Retreat | None]:
        """The shorter of the two with someone who is in the way. They need not touch, as it may be on a landing."""
        agent, blocker = walk.agent, self._world.roster.by_slot.get(row_of(walk.agent).blocker)
        near = dict.fromkeys(filter(None, [blocker, *actors_near(agent, _NEAR * 2 * agent.size)]))
        untried = sorted((other for other in near if met.count(other) < 2), key=met.count)
        for other, reach in product(untried[:_MOST_ASKED], _REACHES):
            if retreats := [
                each for pair in self._pairs(walk, other) if (each := self._retreat(*pair, reach))
            ]:
                return other, min(retreats, key=lambda retreat: retreat.cost)
        return None, None

    def _pairs(self, walk: Walk, other: Thing) -> list[tuple[Thing, Walk]]:
        """Who might make way for whom."""
        world, agent = self._world, walk.agent
        if (
            other.gait is None
            or not world.paths.is_from_the_side(other.gait.flies)
            or other in world.steering.rides
            or world.steering.shunting.holds(other)
            or other is walk.target.thing
        ):
            return []
        if (theirs := world.steering.walks.get(other.slot)) is None:
            return [(other, walk)] if would_yield(other, agent) else []
        if row_of(other).state != WALKING or len(self._met.get(theirs, ())) >= _MOST_TURNS:
            return []
        return [(other, walk)] if row_of(other).leader == agent.slot else [(other, walk), (agent, theirs)]

    def _retreat(self, yielder: Thing, passer: Walk, reach: float) -> Retreat | None:
        world, own = self._world, self._world.steering.walks.get(yielder.slot)
        both = yielder.size + passer.agent.size
        if not yielder.size or _is_clear(np.array([yielder.position]), yielder, passer):
            return None
        walker, here = walker_of(yielder, speed=own.speed if own else None), from_points([yielder.position])
        spots = world.paths.side.chart(walker).spots_round(
            here, here, CoverSizes(reach * both, 0.0, both / 3)
        )
        places = positions(spots)
        free = _is_clear(places, yielder, passer)
        if reach > _REACHES[0]:  # It could not be jumped over where it is.
            away = np.hypot(*(places - yielder.position).T) > 2 * both
            free |= away & _can_jump_over(passer.agent, yielder, places)
        if passer in self.retreats:  # Or it would be in the way again at once.
            free &= _is_clear(places, yielder, self.retreats[passer][0].passer)
        for other in actors_near(yielder, 2 * reach * both):
            free &= np.hypot(*(places - other.position).T) > yielder.size + other.size
        if not free.any():
            return None
        goals = from_points(places[free].tolist())
        prices = prices_for(yielder, own.avoid if own else NOTHING)
        on_foot = walker._replace(around=(passer.agent.slot,), links=(), doors=NO_DOORS)
        search = finish(world.paths.search(Trip(yielder.position, goals, on_foot, prices, 2 * reach * both)))
        costs, end = search.costs(), passer.remaining[-1:]
        for goal in np.argsort(costs)[: min(_MOST_TRIES, np.isfinite(costs).sum())].tolist():
            points = search.route(goal).points
            # There may be no way back: past the other at its goal, or up a drop. A walker has nothing to lose,
            # and one who is idle by that goal loses only a step.
            hopes = _is_idle_by_the_goal(yielder, passer) if own is None else not own.errand and walker.jump
            if distances_to_line(end, points) < both / 3 and not (
                hopes or _can_jump_over(yielder, passer.agent, end)
            ):
                continue
            trip = trip_to(yielder.position, (points.item(-1, 0), points.item(-1, 1)), walker, prices)
            if trip is not None and len(world.paths.route(trip).points):
                return Retreat(costs.item(goal), yielder, passer, points)
        return None

    def _begin(self, retreat: Retreat) -> None:
        steering, (_, yielder, passer, points) = self._world.steering, retreat
        if (walk := steering.walks.get(yielder.slot) or begin_errand(yielder)) is None:
            return
        row_of(yielder).leader = passer.agent.slot
        self.retreats[walk] = retreat, self._world.time + DESPAIR
        refuge: Point = points.item(-1, 0), points.item(-1, 1)
        steering.routing.make_for(walk, refuge, passer.agent)
        forgive(walk)
        forgive(passer)

    def wait(self, walk: Walk) -> None:
        """In each update of a walk that makes way."""
        (_, yielder, passer, points), until = self.retreats[walk]
        row, routing = row_of(yielder), self._world.steering.routing
        if passer.done or row.leader < 0 or not routing.has_refuge(walk) or self._world.time > until:
            return self._end(walk)
        if not row.aloft and _is_way_clear(points, yielder, passer):
            return self._end(walk)
        row.progress_at = self._world.time
        if math.dist(yielder.position, points[-1]) > yielder.size and not row.stalled:
            forgive(passer)
        return None

    def _end(self, walk: Walk) -> None:
        del self.retreats[walk]
        row_of(walk.agent).leader = -1
        self._world.steering.routing.make_for(walk, None)
        forgive(walk)


def forgive(walk: Walk) -> None:
    """Count its progress from now."""
    row = row_of(walk.agent)
    row.stalled, row.least_to_go, row.progress_at = 0.0, math.inf, walk.agent.world.time


def _is_idle_by_the_goal(other: Thing, walk: Walk) -> bool:
    near = math.dist(other.position, walk.position) < _CLEAR * (walk.agent.size + other.size)
    return near and other.slot not in other.world.steering.walks


def _can_jump_over(agent: Thing, other: Thing, places: Matrix) -> Bools:
    """If the other stood at each place: whether the agent's jump is high enough, and has open air."""
    down, room = checks.direction("gravity", agent.world.physics.gravity), 1.2 * (agent.size + other.size)
    roomy: Bools = Clearance(radius=room).values(other, places - room * np.array(down)) == 1
    return roomy & jumps_as_high_as(agent, other)


def jumps_as_high_as(agent: Thing, other: Thing) -> bool:
    return agent.gait is not None and agent.gait.jump >= 2 * other.size


def _is_clear(places: Matrix, yielder: Thing, passer: Walk) -> Bools:
    """Whether one who stood at each place would be off the rest of the passer's route."""
    return distances_to_line(places, passer.remaining) > _CLEAR * (yielder.size + passer.agent.size)


def _is_way_clear(line: Matrix, yielder: Thing, passer: Walk) -> bool:
    """The same for a whole line. The passer's route may end between two of its points."""
    apart = distances_to_line(passer.remaining, line).min()
    return bool(
        apart > _CLEAR * (yielder.size + passer.agent.size) and _is_clear(line, yielder, passer).all()
    )
