"""The routes that walks wait for."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

from eqs.base.checks import Point
from eqs.navigation.links import Link
from eqs.navigation.route import Route, Status
from eqs.navigation.trip import UNLIMITED, Search, Trip
from eqs.parts.measures.prices import prices_for
from eqs.things.gait import NOTHING, Pairs
from eqs.things.thing import Thing
from eqs.things.walkers import trip_to, walker_of

_ORDER_EFFORT = 8
_MOST_TRIES = 2


class RouteOrder:
    """Queue it with `scheduler.order`. Its agent, goal and prices are read when its turn comes.

    Args:
        agent: Who walks.
        goal: A point, or a thing.
        start: By default, where the agent is then.
        avoid: From `checked_avoid`. It adds to the gait's.
        speed: In place of the gait's.
        partial: As for a `Trip`.
        within: As for a `Trip`.
        around: Actors to count as obstacles.
        berth: How far to keep off those.
        shut: Things and links that may not be used.
        recalled: The thing that was last known at the goal. Under gravity, it may have been in mid-air.

    Attributes:
        trip: What was planned, from when its turn came.
        route: None until it is served, and if that raised `error`.
    """

    __slots__ = (
        *("agent", "goal", "start", "avoid", "speed", "partial", "within", "around", "shut", "recalled"),
        *("berth", "trip", "route", "error", "spent", "_search", "_revision", "_tries"),
    )

    def __init__(
        self,
        agent: Thing,
        goal: Point | Thing,
        *,
        start: Point | None = None,
        avoid: Pairs[Any, float] = NOTHING,
        speed: float | None = None,
        partial: bool = False,
        within: float = 0.0,
        around: Collection[Thing] = (),
        berth: float = 0.0,
        shut: Collection[Thing | Link] = (),
        recalled: Thing | None = None,
    ) -> None:
        self.recalled, self.berth = recalled, berth
        self.agent, self.goal, self.start, self.avoid, self.speed = agent, goal, start, avoid, speed
        self.partial, self.within, self.around, self.shut = partial, within, around, shut
        self.trip: Trip | None = None
        self.route: Route | None = None
        self.error: Exception | None = None
        self.spent = 0
        self._search: Search | None = None
        self._revision = self._tries = 0

    @property
    def done(self) -> bool:
        return self.route is not None or self.error is not None

    def advance(self, effort: int) -> int:
        """Plan for about that `effort` on a refreshed world, and return what was spent. `UNLIMITED` finishes it."""
        try:
            spent = self._plan(effort)
        except Exception as error:
            self.error, self._search, spent = error, None, 1
        self.spent += spent
        return spent

    def put_off(self) -> None:
        """Free the memory of its search, which will begin again."""
        self._search = None

    def _plan(self, effort: int) -> int:
        paths, resumed, spent = self.agent.world.paths, self._search is not None, 0
        if self._search is None:
            self.trip, spent = self._trip(), _ORDER_EFFORT
            if self.trip is None:
                self.route = Route.none(Status.NO_WAY)
                return spent
            self._search, self._revision = paths.search(self.trip), paths.revision(self.trip.walker.size)
        assert self.trip is not None
        if spent < effort:
            spent += self._search.advance(effort - spent)
        if self._search.done:
            route, self._search, walker = self._search.route(0), None, self.trip.walker
            # The scenery may have changed behind a search that was paused.
            doubtful = resumed and self._tries < _MOST_TRIES and paths.revision(walker.size) != self._revision
            if doubtful and not (route.status is Status.FOUND and paths.is_open(route, 0, walker)):
                self._tries += 1
            else:
                self.route = route
        return spent

    def _trip(self) -> Trip | None:
        agent = self.agent
        walker = walker_of(agent, speed=self.speed, around=self.around, shut=self.shut)
        if agent.world.paths.is_from_the_side(walker.flies):
            walker = walker._replace(pushes=agent.body.mass < math.inf)
        elif self.berth:
            walker = walker._replace(berth=self.berth)
        trip = trip_to(self.goal, self.start or agent.position, walker, prices_for(agent, self.avoid))
        if trip and self.recalled is not None and agent.world.paths.is_from_the_side(walker.flies):
            trip.goals["slot"] = self.recalled.slot
        return trip and Trip(*trip[:5], self.partial, self.within, "nobody" if self.start else "walker")


class Lane:
    """Orders that are planned one after another, agent by agent, oldest first.

    One that has had the `most` effort moves on to the `slow` lane, so that short routes never wait for long ones.
    """

    def __init__(self, planned: list[RouteOrder], most: int = UNLIMITED, slow: Lane | None = None) -> None:
        self._by_agent: dict[Thing, list[RouteOrder]] = {}
        self._count = 0
        self._planned, self._most, self._slow = planned, most, slow

    @property
    def done(self) -> bool:
        return not self._count

    def add(self, order: RouteOrder) -> None:
        self._by_agent.setdefault(order.agent, []).append(order)
        self._count += 1

    def remove(self, order: RouteOrder) -> None:
        """Until its turn has come, its agent keeps its place, or one that is often sent anew would starve."""
        if order in (orders := self._by_agent.get(order.agent, [])):
            orders.remove(order)
            self._count -= 1
            if not orders and next(iter(self._by_agent)) is order.agent:
                del self._by_agent[order.agent]

    def forget(self, agent: Thing) -> None:
        self._count -= len(self._by_agent.pop(agent, ()))

    def advance(self, effort: int) -> int:
        while not (orders := self._by_agent[agent := next(iter(self._by_agent))]):
            del self._by_agent[agent]
        order = orders[0]
        spent = 0 if order.done else order.advance(min(effort, self._most - order.spent))
        if order not in self._by_agent.get(agent, ()):  # A measure of the game's has withdrawn it.
            return spent
        if order.done:
            self._planned.append(order)
        elif self._slow and order.spent >= self._most:
            if not self._slow.done:
                order.put_off()
            self._slow.add(order)
        else:
            return spent
        self.remove(order)
        return spent
