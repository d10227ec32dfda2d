"""A route that a walk waits for."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

from eqs.base.checks import Point
from eqs.base.tables import from_rows
from eqs.navigation.links import Link
from eqs.navigation.route import Route
from eqs.navigation.trip import Search, Trip
from eqs.parts.measures.prices import prices_for
from eqs.things.gait import NOTHING, Pairs
from eqs.things.thing import Thing
from eqs.things.walkers import walker_of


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
        shut: Things and links that may not be used.

    Attributes:
        trip: What was planned, from when its turn came.
        route: None until it is served, and if that raised `error`.
    """

    __slots__ = (
        *("agent", "goal", "start", "avoid", "speed", "partial", "within", "around", "shut"),
        *("trip", "route", "error", "_search"),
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
        shut: Collection[Thing | Link] = (),
    ) -> None:
        self.agent, self.goal, self.start, self.avoid, self.speed = agent, goal, start, avoid, speed
        self.partial, self.within, self.around, self.shut = partial, within, around, shut
        self.trip: Trip | None = None
        self.route: Route | None = None
        self.error: Exception | None = None
        self._search: Search | None = None

    @property
    def done(self) -> bool:
        return self.route is not None or self.error is not None

    def advance(self, effort: int) -> int:
        """Plan for about that `effort` on a refreshed world, and return what was spent. `UNLIMITED` finishes it."""
        try:
            if self._search is None:
                self.trip = self._trip()
                self._search = self.agent.world.paths.search(self.trip)
            spent = self._search.advance(effort)
            if self._search.done:
                self.route, self._search = self._search.route(0), None
        except Exception as error:
            self.error, self._search, spent = error, None, 1
        return spent

    def _trip(self) -> Trip:
        agent, goal = self.agent, self.goal
        x, y = self.start or agent.position
        (to_x, to_y), slot = (goal.position, goal.slot) if isinstance(goal, Thing) else (goal, -1)
        walker = walker_of(agent, speed=self.speed, around=self.around, shut=self.shut)
        goals = from_rows([(to_x, to_y, 0.0, 0, slot, -1, 0)])
        return Trip((x, y), goals, walker, prices_for(agent, self.avoid), math.inf, self.partial, self.within)
