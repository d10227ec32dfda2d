"""The world: the things in it, its clock, and everything about queries that changes."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from os import PathLike
from typing import Any

from eqs.base import checks
from eqs.base.callbacks import Errors, Listeners, raise_first
from eqs.base.checks import Point
from eqs.base.compiled import Matrix, Need, need
from eqs.base.tolerance import somewhere
from eqs.engine.recheck import LastPick
from eqs.engine.result import Result
from eqs.engine.room import Room
from eqs.engine.stats import Stats
from eqs.geometry.geometry import Geometry, ShapeFilter
from eqs.geometry.physics import Physics
from eqs.navigation.links import Link
from eqs.navigation.navigator import Navigator
from eqs.navigation.trip import disc
from eqs.parts.measures.prices import prices_for, prices_from
from eqs.query import EnvQuery
from eqs.saving import capture, restore
from eqs.scheduling.request import Budget, Request
from eqs.scheduling.scheduler import Scheduler
from eqs.senses.broadcasts import Hit, Noise
from eqs.senses.memory import Event
from eqs.senses.perception import Perception
from eqs.steering.goal import checked_face, read_goal
from eqs.steering.motors import Motors
from eqs.steering.steering import Steering
from eqs.steering.walk import Walk
from eqs.things.claims import ClaimBook
from eqs.things.gait import NOTHING, Avoid, Gait, checked_avoid, checked_gait
from eqs.things.roster import Attitude, Roster
from eqs.things.thing import Sense, Thing, check_member, checked_senses
from eqs.things.walkers import trip_to, walker_of


class World:
    """Holds all that changes: things, memories, claims and requests. Make one with `physics_bridge.PymunkWorld`.

    Args:
        physics: The physics engine's side of it.
        motors: What moves its bodies.
        seed: Of every agent's random stream.
        sight: The filter that chooses which shapes block sight.
        solid: The same, for standing and walking.

    Attributes:
        time: The sum of every update's `dt`.
        stats: What each query has cost.
    """

    def __init__(
        self, physics: Physics, motors: Motors, seed: int, sight: ShapeFilter, solid: ShapeFilter
    ) -> None:
        self.seed = checks.whole("seed", seed)
        self.time = 0.0
        self.physics = physics
        self._ready_kernels()
        self.geometry = Geometry(physics, sight, solid)
        self.paths = Navigator(self.geometry)
        self.roster = Roster(physics, self._forget)
        self.claims = ClaimBook()
        self.perception = Perception(self.geometry, self.paths, self.roster)
        self.last_picks: dict[Thing, dict[Hashable, LastPick]] = {}
        self.stats = Stats()
        self.rooms: list[Room] = []  # Those that no run is using.
        self.observers = Listeners()
        self.before_run = Listeners()  # Called with the query, the agents and their params.
        self.after_update = Listeners()
        self.scheduler = Scheduler()
        self._budget: Budget | None = Budget(ms=1.0)
        self.steering = Steering(self, motors)
        self.refresh()

    def _ready_kernels(self) -> None:
        need(Need.SIDE_VIEW if any(self.physics.gravity) else Need.TOP_DOWN)

    def add(
        self,
        body: Any,
        *,
        name: str | None = None,
        team: Hashable | None = None,
        tags: Iterable[Hashable] = (),
        senses: Iterable[Sense] = (),
        blocks: bool | None = None,
        gait: Gait | None = None,
    ) -> Thing:
        """Make a body a thing.

        Args:
            body: It may enter the space later.
            name: Shown in `explain` and the inspector.
            team: A thing with a team is an actor, and hostile to other teams.
            tags: For `Nearby` and `Tagged`.
            senses: Such as `[Sight(range=12)]`.
            blocks: True makes it scenery, and False makes it block nothing.
            gait: How it moves, such as `Gait(speed=3)`.
        """
        senses, gait = checked_senses(senses), checked_gait(gait)
        self._ready_kernels()  # Gravity may have been set since.
        self.roster.notice_departures()
        if isinstance(body, Hashable) and body in self.roster.by_body:
            raise ValueError(f"body is already in this world, as {self.roster.by_body[body]!r}")
        thing = Thing(self, body, name, team, tags, blocks)
        self.roster.add(thing)
        self.perception.add(thing, senses)
        if gait is not None:
            thing.gait = gait
        return thing

    def remove(self, thing: Thing) -> None:
        """Undo `add`; the body stays in the space. Removing a `thing` twice does no harm."""
        check_member("thing", thing, self)
        if not thing.removed:
            self.roster.remove([thing])

    def _forget(self, thing: Thing) -> None:
        self.steering.forget(thing)
        self.perception.remove(thing)
        self.claims.forget(thing)
        self.last_picks.pop(thing, None)
        self.scheduler.forget(thing)

    @property
    def things(self) -> list[Thing]:
        """In the order in which they were added."""
        self.roster.notice_departures()
        return list(self.roster.by_body.values())

    def update(self, dt: float) -> None:
        """Let `dt` seconds pass: senses look, queued work is served, and walks go on.

        Call it after `space.step`. If the game's own code raises an error for one agent, the others get their
        turn before it is raised.
        """
        dt = checks.not_negative("dt", dt)
        if self.physics.departing:
            self.roster.notice_departures()
        self.time += dt
        errors: Errors = []
        self.perception.update(self.time, dt, errors)
        self.steering.prepare()
        if self.scheduler.has_work:
            self.refresh()
            self.scheduler.serve(self._budget, errors)
        self.steering.step(dt, errors)
        if self.after_update:
            self.after_update.call(errors)
        if errors:
            raise_first(errors)

    def look(self, reveal: Thing | None = None) -> None:
        """Let every sense look now, with no time passing. Whoever remembers `reveal` learns where it is."""
        if reveal is not None:
            check_member("reveal", reveal, self)
        self.refresh()
        errors: Errors = []
        self.perception.look(reveal, errors)
        raise_first(errors)

    def refresh(self) -> None:
        """Catch up with the space. Runs and senses do this by themselves."""
        if self.physics.departing:
            self.roster.notice_departures()
        self.physics.refresh()

    @property
    def budget(self) -> Budget | None:
        """How much each update may spend on queued queries and routes; None serves them all."""
        return self._budget

    @budget.setter
    def budget(self, budget: Budget | None) -> None:
        if budget is not None:
            checks.instance("budget", budget, Budget, "Budget(ms=1.0)")
        self._budget = budget

    def request(self, query: EnvQuery, agent: Thing, /, **params: Any) -> Request:
        """Queue a `query` for an `agent`, with its `params`, to be served in a later `update`."""
        checks.instance("query", query, EnvQuery, "EnvQuery(Donut(Agent, 5))")
        check_member("agent", agent, self, present=True)
        return self.scheduler.add(query, agent, params)

    def release(self, agent: Thing) -> None:
        """Free all of an `agent`'s claims."""
        check_member("agent", agent, self)
        self.claims.release(agent)

    @property
    def events(self) -> list[Event]:
        """What was suspected, noticed, lost and forgotten in the last update."""
        return self.perception.memory.events

    def noise(
        self, at: Point | Thing, loudness: float = 1.0, source: Thing | None = None, *, kind: Hashable = None
    ) -> None:
        """Make a noise `at` a place, heard at the next update within `loudness` times each listener's range.

        With a `source`, listeners learn of that thing, and it does not hear itself. Its `kind`, such as
        "footstep", shows as `percept.kind`.
        """
        at, loudness = self._point("at", at), checks.not_negative("loudness", loudness)
        checks.instance("kind", kind, Hashable, '"footstep"')
        if source is not None:
            check_member("source", source, self)
        if loudness:
            self.perception.broadcasts.noises.append(Noise(at, loudness, source, kind))

    def hit(self, victim: Thing, by: Thing, amount: float = 1.0) -> None:
        """Tell a `victim` with the `Hits` sense that it was hit `by` a thing, for an `amount` that `Harm` adds up.

        At the next update it knows where the attacker is now.
        """
        check_member("victim", victim, self)
        check_member("by", by, self)
        (x, y), (to_x, to_y), amount = by.position, victim.position, checks.not_negative("amount", amount)
        if somewhere(x, y) and somewhere(to_x, to_y):
            hit = Hit(victim, by, (x, y), math.atan2(to_y - y, to_x - x), amount)
            self.perception.broadcasts.hits.append(hit)

    def share(self, thing: Thing, radius: float) -> None:
        """Tell the allies within `radius` that have the `Shared` sense what a `thing` knows."""
        radius = checks.not_negative("radius", radius, infinite=True)
        check_member("thing", thing, self)
        if not thing.removed:
            self.physics.refresh(poll=False)  # Polling would make each call grow with the crowd.
            self.perception.broadcasts.share(thing, radius)

    def set_attitude(
        self, team: Hashable, other: Hashable, attitude: Attitude, *, mutual: bool = True
    ) -> None:
        """Set two teams' `attitude` to each other; with `mutual=False`, only that of `team` to `other`."""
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
        avoid: Avoid = NOTHING,
    ) -> Matrix | None:
        """The corners of the cheapest route, as an (n, 2) array; None if there is no way.

        Args:
            start: A point, or a thing, which goes by its gait.
            goal: A point or a thing.
            radius: Walk as a disc of this radius, and not as the body of `start`.
            layers: A mask of categories, in place of that of the gait or of the world's `solid`.
            avoid: `{measure: weight}`, added to that of the gait.
        """
        if radius is not None:
            radius = checks.not_negative("radius", radius)
        layers, avoid = checks.layers(layers), checked_avoid(avoid)
        if isinstance(goal, Thing):
            check_member("goal", goal, self)
        else:
            goal = self._point("goal", goal)
        if isinstance(start, Thing):
            check_member("start", start, self)
            self.refresh()
            if start.slot < 0:
                return None
            trip = trip_to(goal, start.position, walker_of(start, radius, layers), prices_for(start, avoid))
        elif radius is None:
            raise TypeError(f"radius is needed unless start is a Thing, and it is {start!r}")
        else:
            start = self._point("start", start)
            self.refresh()
            trip = trip_to(goal, start, disc(radius, layers), prices_from(self, start, avoid))
        points = None if trip is None else self.paths.route(trip).points
        return points if points is not None and len(points) else None

    def walk(
        self,
        agent: Thing,
        goal: Any,
        speed: float | None = None,
        *,
        within: float | None = None,
        face: bool | Point | Thing = True,
        avoid: Avoid = NOTHING,
        partial: bool = False,
    ) -> Walk:
        """Send an agent somewhere, in place of its last walk. Each `update` takes it on.

        Args:
            agent: If it has no gait, it gets one with this walk's speed.
            goal: A point, a result, a percept, a thing to follow, or a list of points to pass without stopping.
            speed: By default, that of its gait.
            within: How near counts as there. By default, on the point itself, or about touching the thing.
            face: Whether to face the way it goes; or a point or a thing to keep looking at.
            avoid: `{measure: weight}`, added to its gait's.
            partial: If there is no way, go as near as it can, and end there without arriving.
        """
        check_member("agent", agent, self, present=True)
        speed = checks.optional(checks.positive, "speed", speed)
        within = checks.optional(checks.not_negative, "within", within)
        manner = checked_face(face, agent), checked_avoid(avoid), checks.flag("partial", partial)
        return self.steering.start(Walk(agent, read_goal("goal", goal, agent), speed, within, *manner))

    def walk_of(self, agent: Thing) -> Walk | None:
        """The walk that an `agent` is on, whoever ordered it; None if it is on none."""
        check_member("agent", agent, self)
        return None if agent.removed else self.steering.walks.get(agent.slot)

    def link(
        self, a: Point, b: Point, tag: Hashable, *, length: float | None = None, both_ways: bool = True
    ) -> Link:
        """Add a ladder, a lift or a teleporter, for the gaits that use its tag.

        Args:
            a: Where it starts.
            b: Where it ends.
            tag: Such as "ladder".
            length: What taking it costs; by default, the distance between its ends. Any more than that also
                counts as time, at the walker's speed, for which a walk waits for the link, beyond four seconds.
            both_ways: False makes it lead only from `a` to `b`.
        """
        a, b, tag = checks.point("a", a), checks.point("b", b), checks.tag(tag)
        length = math.dist(a, b) if length is None else checks.not_negative("length", length)
        both_ways = checks.flag("both_ways", both_ways)
        self.refresh()
        return self.paths.link(a, b, tag, length, both_ways)

    def save(self) -> dict[str, Any]:
        """What the agents know and have decided, as plain data that strict JSON holds."""
        return capture.save(self)

    def load(self, data: Mapping[str, Any]) -> None:
        """Put the `data` of `save` into this world, which the game has rebuilt with the same things and senses.

        Things are matched by name, or by order where they have none. Walks and requests are dropped. Data that
        does not fit is a `ValueError`, and changes nothing.
        """
        game = restore.read(data, self)
        self.steering.cancel_all()
        for thing in self.things:
            self.scheduler.forget(thing)
        restore.restore(game, self)

    def _point(self, name: str, place: Point | Thing) -> Point:
        if isinstance(place, Thing):
            check_member(name, place, self)
        return checks.point(name, getattr(place, "position", place))

    def record(self, path: str | PathLike[str], *, every: float = 0.5) -> Any:
        """Write what the AI sees and decides to a file, until the recorder that this returns is closed.

        Args:
            path: The file, which `physics_bridge.Recording` and `eqs-inspect` open.
            every: Seconds between moments. There is also one before each run, and at each event.
        """
        raise TypeError(f"{type(self).__name__} cannot record")

    def observe(self, method: Callable[[Result], object]) -> None:
        """Pass every later result to a bound `method`, for as long as the method's object lives."""
        self.observers.add(method)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "rooms": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        need(Need.WORLD)
        vars(self).update(state)
