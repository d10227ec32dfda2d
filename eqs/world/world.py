"""The world: the things in it, its clock, and everything about queries that changes."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, TypeVar

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Matrix, compile_kernels
from eqs.base.tolerance import FAR
from eqs.engine.request import Budget, Request
from eqs.engine.scheduler import Scheduler
from eqs.query import EnvQuery
from eqs.senses.memory import Event
from eqs.senses.perception import Perception
from eqs.senses.sense import Sense, checked_senses
from eqs.world.claims import ClaimBook
from eqs.world.protocols import Bodies, Geometry
from eqs.world.roster import Attitude, Roster
from eqs.world.stats import Stats
from eqs.world.thing import Thing, check_member

if TYPE_CHECKING:
    from eqs.engine.sticky import LastPick
    from eqs.results.result import Result
    from eqs.world.motor import Motor
    from eqs.world.paths import Paths

Helper = TypeVar("Helper")


class World:
    """Make one with `physics_bridge.PymunkWorld(space)`."""

    def __init__(self, bodies: Bodies, geometry: Geometry, paths: Paths, seed: int) -> None:
        self.seed = checks.whole("seed", seed)
        compile_kernels()
        self.bodies = bodies
        self.geometry = geometry
        self.paths = paths
        self.time = 0.0
        self.roster = Roster(bodies)
        self.perception = Perception(self)
        self.claims = ClaimBook()
        self.last_picks: dict[Thing, dict[str, LastPick]] = {}
        self.stats = Stats()
        self._scheduler = Scheduler(self)
        self._budget: Budget | None = Budget(ms=1.0)
        self._helpers: dict[Callable[..., Any], Any] = {}
        self.observers: list[weakref.WeakMethod[Callable[[Result], object]]] = []

    def add(
        self,
        body: Any,
        *,
        name: str | None = None,
        team: Hashable | None = None,
        tags: Iterable[Hashable] = (),
        senses: Iterable[Sense] = (),
        blocks: bool | None = None,
    ) -> Thing:
        """Make a body a thing. `blocks` overrides whether it stands in the way of sight and of standing."""
        senses = checked_senses(senses)
        self.notice_departures()
        if isinstance(body, Hashable) and body in self.roster.by_body:
            raise ValueError(f"body is already in this world, as {self.roster.by_body[body]!r}")
        thing = Thing(self, body, self.roster.ever_added, name, team, tags, blocks)
        self.roster.add(thing)
        self.perception.add(thing, senses)
        return thing

    def remove(self, thing: Thing) -> None:
        """Undo `add`; the body stays in the space. Removing a thing twice does no harm."""
        check_member("thing", thing, self)
        if not thing.removed:
            self._forget([thing])

    @property
    def things(self) -> list[Thing]:
        self.notice_departures()
        return list(self.roster.by_body.values())

    def update(self, dt: float) -> None:
        """Advance the clock, let the senses look, and serve queued queries. Call it after `space.step`."""
        dt = checks.not_negative("dt", dt)
        self.time += dt
        self.refresh()
        self.perception.update(dt)
        self._scheduler.serve(self._budget)

    def look(self, reveal: Thing | None = None) -> None:
        """Let every sense look now, with no time passing. Whoever remembers `reveal` learns where it is."""
        if reveal is not None:
            check_member("reveal", reveal, self)
        self.refresh()
        self.perception.look(reveal)

    def refresh(self) -> None:
        """Catch up with the space. Every run and update does this by itself."""
        if self.bodies.journal.departures:
            self.notice_departures()
        self.bodies.refresh()

    def notice_departures(self) -> None:
        """Remove the things whose bodies have left the space."""
        while bodies := self.bodies.journal.take_departed():
            self._forget([self.roster.by_body[body] for body in bodies if body in self.roster.by_body])

    def _forget(self, things: list[Thing]) -> None:
        # Clean-ups are the game's code: they run last, and all of them, even if one raises.
        with ExitStack() as clean_ups:
            for thing in things:
                thing._removed = True
                self.roster.remove(thing)
                self.perception.remove(thing)
                self.claims.forget(thing)
                self.last_picks.pop(thing, None)
                self._scheduler.cancel_all(thing)
                self.bodies.disown(thing.body)
                for method in filter(None, (held() for held in thing._mourners)):
                    clean_ups.callback(method)

    @property
    def budget(self) -> Budget | None:
        """How much each update may spend on queued queries; None serves them all."""
        return self._budget

    @budget.setter
    def budget(self, budget: Budget | None) -> None:
        if budget is not None:
            checks.instance("budget", budget, Budget, "Budget(ms=1.0)")
        self._budget = budget

    def request(self, query: EnvQuery, agent: Thing, /, **params: Any) -> Request:
        """Queue a query for a later `update`."""
        checks.instance("query", query, EnvQuery, "EnvQuery(Donut(Agent, 5))")
        check_member("agent", agent, self, present=True)
        return self._scheduler.add(query, agent, params)

    def release(self, agent: Thing) -> None:
        """Free all of an agent's claims."""
        check_member("agent", agent, self)
        self.claims.release(agent)

    @property
    def events(self) -> list[Event]:
        """What was noticed, lost and forgotten in the last update."""
        return self.perception.events

    def noise(self, at: Point | Thing, loudness: float = 1.0, source: Thing | None = None) -> None:
        """Make a noise, heard at the next update within `loudness` times each listener's range."""
        loudness = checks.not_negative("loudness", loudness)
        if source is not None:
            check_member("source", source, self)
        self.perception.broadcasts.noise(self._point("at", at), loudness, source)

    def share(self, thing: Thing, radius: float) -> None:
        """Tell the allies within `radius` that have the `Shared` sense what a thing knows."""
        radius = checks.not_negative("radius", radius, infinite=True)
        check_member("thing", thing, self)
        self.refresh()
        if not thing.removed:
            self.perception.share(thing, radius)

    def set_attitude(
        self, team: Hashable, other: Hashable, attitude: Attitude, *, mutual: bool = True
    ) -> None:
        """Set how two teams regard each other; with `mutual=False`, only how `team` regards `other`."""
        checks.instance("attitude", attitude, Attitude, "Attitude.NEUTRAL")
        for name, value in (("team", team), ("other", other)):
            if value is None or isinstance(value, Thing) or not isinstance(value, Hashable):
                raise TypeError(f'{name} must be a team, such as "guards", not {value!r}')
        self.roster.set_attitude(team, other, attitude)
        if mutual:
            self.roster.set_attitude(other, team, attitude)

    def path(
        self,
        start: Point | Thing,
        goal: Point | Thing,
        radius: float | None = None,
        *,
        layers: int | None = None,
    ) -> Matrix | None:
        """The corners of a disc's walk from start to goal, as an (n, 2) array; None if there is no way."""
        things = [end for end in (start, goal) if isinstance(end, Thing)]
        for thing in things:
            check_member("start" if thing is start else "goal", thing, self)
        if radius is None and not isinstance(start, Thing):
            raise TypeError(f"radius is needed unless start is a Thing, and it is {start!r}")
        radius = checks.optional(checks.not_negative, "radius", radius)
        self.refresh()
        if any(thing.removed or not all(abs(value) < FAR for value in thing.position) for thing in things):
            return None
        size = start.size if isinstance(start, Thing) else radius or 0.0
        return self.paths.path(
            self._point("start", start),
            self._point("goal", goal),
            size if radius is None else radius,
            size,
            tuple(thing.slot for thing in things),
            checks.layers(layers),
        )

    def _point(self, name: str, place: Point | Thing) -> Point:
        if isinstance(place, Thing):
            check_member(name, place, self)
        return checks.point(name, getattr(place, "position", place))

    def motor(self, thing: Thing) -> Motor:
        """What `MoveTo` drives a thing's body with."""
        raise TypeError(f"{type(self).__name__} cannot move bodies")

    def shared(self, factory: Callable[[World], Helper]) -> Helper:
        """This world's one `factory(world)`, for work pooled among agents. A copy of the world makes its own."""
        if factory not in self._helpers:
            self._helpers[factory] = factory(self)
        helper: Helper = self._helpers[factory]
        return helper

    def observe(self, method: Callable[[Result], object]) -> None:
        """Pass every later result to a bound method, for as long as the method's object lives."""
        self.observers.append(weakref.WeakMethod(method))

    def publish(self, results: list[Result]) -> None:
        for held in list(self.observers):
            if method := held():
                for result in results:
                    method(result)
            else:
                self.observers.remove(held)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_helpers": {}, "observers": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        compile_kernels()
        vars(self).update(state)
