"""Anchors say where: at no, one or several places for each agent."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from itertools import repeat
from numbers import Real
from operator import is_
from typing import Any, TypeAlias

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.tables import SpotRow, SpotTable, for_each_agent, from_rows, joined, refuse_excess
from eqs.base.tolerance import somewhere
from eqs.base.value import Part, source
from eqs.geometry import neighbours
from eqs.geometry.tables import VX, VY
from eqs.parts.batch import Batch, Spots, Tabled, by_group, noted, read_entry
from eqs.parts.instructions import AGENTS, HERE, PASSED, PERCEIVED, RECALLED, Source, reads
from eqs.parts.items import Items
from eqs.parts.notes import Picked
from eqs.parts.params import Named, optional_or_param, or_param, param_value, point_or_params, unknowns
from eqs.things.claims import Claim
from eqs.things.thing import SenseKind, Thing, checked_kind

_FEW_POINTS = 16
"""A list is read again in each run, so a longer one becomes an `At`."""


class Anchor(Part):
    """No, one or several places for each agent. Subclass it and write `locate`, or use `Anchor.each`.

    >>> from eqs import Places
    >>> from physics_bridge.testing import scene
    >>> above = Anchor.each(lambda agent: agent.position + (0, 2))
    >>> Places(above).positions(scene("A").agent).tolist()
    [[0.5, 2.5]]
    """

    @abstractmethod
    def locate(self, batch: Batch) -> Spots:
        """Return `batch.spots(entries)`, with one entry for each of `batch.agents`."""

    @staticmethod
    def each(fn: Callable[[Thing], Any]) -> Anchor:
        """An anchor made of a function: `fn(agent)` returns a point, a thing, a list of them, or None."""
        return _Each(fn)


AnchorLike: TypeAlias = Anchor | Thing | Point | Iterable[Any]
"""An anchor, a thing, a point, a result, or a list of anchors, points and things."""


def checked_anchor(name: str, value: Any) -> AnchorLike:
    """An anchor as it is; a bare point, a result or a list as immutable tuples."""
    if isinstance(value, Anchor | Thing):
        return value
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        members = list(value)
        if members and isinstance(members[0], Real):
            return checks.point(name, value)
        places: tuple[Any, ...] = tuple(
            each if isinstance(each, Anchor | Thing | Picked) else checks.point(name, each)
            for each in members
        )
        return At(*places) if len(places) > _FEW_POINTS and set(map(type, places)) == {tuple} else places
    hint = ": call it, as in Hostiles.active(), or wrap it in Anchor.each" if callable(value) else ""
    raise TypeError(
        f"{name} must be an anchor, such as Agent, a Thing or a point (x, y), not {value!r}{hint}"
    )


class _BuiltIn(Anchor, Tabled):
    def locate(self, batch: Batch) -> Spots:
        return self._spots(batch)


@reads(AGENTS)
class _Agent(_BuiltIn):
    """The agent that asks.

    >>> from eqs import Places
    >>> from physics_bridge.testing import scene
    >>> Places(Agent).positions(scene(".A").agent).tolist()
    [[1.5, 0.5]]
    """

    def _make(self, batch: Batch) -> SpotTable:
        return batch.here

    def _source(self) -> Source:
        return Source(HERE)

    def __repr__(self) -> str:
        return "Agent"


Agent: Anchor = _Agent()
"""The agent that asks."""


@reads(AGENTS)
class At(_BuiltIn):
    """Fixed points.

    Args:
        points: Each is (x, y).
        facing: Which way they all face, in radians.

    >>> from eqs import Distance
    >>> from physics_bridge.testing import scene
    >>> Distance(At((0, 0), (9, 0))).values(scene("A").agent, [(7, 0)]).tolist()
    [2.0]
    """

    def __init__(self, *points: Point, facing: float | Param = 0.0) -> None:
        self.points = tuple(point_or_params("each of At's points", point) for point in points)
        self.facing = or_param(checks.number, "facing", facing)
        if not unknowns(self):
            self._table = from_rows([(x, y, self.facing, 0, -1, -1, 0) for x, y in self.points])

    def _make(self, batch: Batch) -> SpotTable:
        refuse_excess(self, 0, len(batch.agents) * len(self._table))
        return for_each_agent(self._table, len(batch.agents))

    def __repr__(self) -> str:
        facing = [f"facing={source(self.facing)}"] if self.facing else []
        return f"At({', '.join([*map(source, self.points), *facing])})"


@reads(AGENTS)
class Param(_BuiltIn, Named):
    """What the caller passes to a run: a place where an anchor goes, a number where any number does.

    Args:
        name: The keyword that it is passed under.

    >>> from eqs import Distance
    >>> from physics_bridge.testing import scene
    >>> Distance(Param("exit")).values(scene("A").agent, [(0, 0)], exit=(3, 4)).tolist()
    [5.0]
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._called = f"the param {name!r}"

    def _make(self, batch: Batch) -> SpotTable:
        params = batch.params
        first = param_value(params[0], self.name)
        if isinstance(first, tuple) and len(params) == 1:
            return from_rows(read_entry(batch, first, 0, self._called))
        shared = all(map(is_, params, repeat(params[0])))
        if shared and isinstance(first, tuple) and first and isinstance(first[0], Real):
            return for_each_agent(from_rows(read_entry(batch, first, 0, self._called)), len(params))
        values = batch.param(self.name)
        if hasattr(first, "locate"):
            if isinstance(first, Param):
                raise TypeError(f"{self._called} must be a place, not another param, {first!r}")
            if all(value is first for value in values):
                batch.refresh()
                return batch.table(first)
        return batch.spots(values, self._called).table

    def _source(self) -> Source:
        return Source(PASSED, self.name)


@reads(AGENTS)
class _Each(_BuiltIn):
    def __init__(self, fn: Callable[[Thing], Any]) -> None:
        self.fn = checks.function("fn", fn)

    def _make(self, batch: Batch) -> SpotTable:
        answers = (batch.answers and batch.answers.get(self)) or map(self.fn, batch.agents)
        return batch.spots(answers, "what Anchor.each's function returns").table

    def _source(self) -> Source:
        return Source(PASSED, function=self.fn)

    def __repr__(self) -> str:
        return f"Anchor.each({source(self.fn)})"


@reads(PERCEIVED)
class Hostiles(_BuiltIn):
    """The hostiles that the agent knows of. Make one with `active` or `remembered`.

    Args:
        sense: A class of sense, such as `Sight`, or None for any.
        only_active: Whether to leave out those that it has lost.

    >>> from eqs import Places
    >>> from physics_bridge.testing import scene
    >>> Places(Hostiles.active()).positions(scene("A..E").agent).tolist()
    [[3.5, 0.5]]
    """

    def __init__(self, sense: SenseKind, only_active: bool) -> None:
        self.sense = checked_kind(sense)
        self.only_active = only_active

    @staticmethod
    def active(sense: SenseKind = None) -> Hostiles:
        """Those that it perceives now, by that `sense` or by any."""
        return Hostiles(sense, True)

    @staticmethod
    def remembered(sense: SenseKind = None) -> Hostiles:
        """Those, and the lost ones as they stood when last sensed, by that `sense` or by any."""
        return Hostiles(sense, False)

    def _make(self, batch: Batch) -> SpotTable:
        return batch.recall(self.sense, self.only_active or None, True)

    def _source(self) -> Source:
        return Source(RECALLED, sense=self.sense, active=self.only_active or None, hostile=True)

    def __repr__(self) -> str:
        sense = "" if self.sense is None else source(self.sense)
        return f"Hostiles.{'active' if self.only_active else 'remembered'}({sense})"


class Ahead(_BuiltIn):
    """Where an anchor's places will be, by their known velocity. Give either `seconds` or `shot_speed`.

    A percept goes on from where it was last sensed, at the velocity that it had then. A point stays.

    Args:
        anchor: The places.
        seconds: How far to look ahead.
        shot_speed: Look ahead to when a shot from the agent, this fast, would meet each. A place that the shot
            cannot catch is left out.

    >>> from eqs import Places
    >>> from physics_bridge.testing import scene
    >>> room = scene("A...E")
    >>> room.enemies[0].body.velocity = 0, 3
    >>> Places(Ahead(Hostiles.active(), shot_speed=5)).positions(room.agent).tolist()
    [[4.5, 3.5]]
    """

    def __init__(
        self, anchor: AnchorLike, seconds: float | None = None, shot_speed: float | None = None
    ) -> None:
        if (seconds is None) == (shot_speed is None):
            raise ValueError(f"give either seconds or shot_speed, not {seconds!r} and {shot_speed!r}")
        self.anchor = checked_anchor("anchor", anchor)
        self.seconds = optional_or_param(checks.not_negative, "seconds", seconds)
        self.shot_speed = optional_or_param(checks.positive, "shot_speed", shot_speed)

    def _make(self, batch: Batch) -> SpotTable:
        rows, poses = [], batch.world.roster.poses
        for x, y, facing, owner, slot, note, _ in batch.table(self.anchor).tolist():
            if percept := batch.percept(owner, note):
                vx, vy = percept.velocity
            else:
                vx, vy = (0.0, 0.0) if slot < 0 else (poses.item(slot, VX), poses.item(slot, VY))
            seconds = self.seconds or 0.0
            if self.shot_speed is not None:
                from_x, from_y = batch.agents[owner].position
                seconds = _time_to_meet(x - from_x, y - from_y, vx, vy, self.shot_speed)
            if somewhere(x := x + vx * seconds, y := y + vy * seconds):
                rows.append((x, y, facing, owner, slot, note, 0))
        return from_rows(rows)


def _time_to_meet(dx: float, dy: float, vx: float, vy: float, speed: float) -> float:
    """The least t >= 0 with |d + v t| = speed t, or NaN. This form of the root holds at equal speeds too."""
    away, squared = dx * vx + dy * vy, dx * dx + dy * dy
    discriminant = away * away + (speed * speed - vx * vx - vy * vy) * squared
    if squared == 0:
        return 0.0
    if not discriminant >= 0 or math.sqrt(discriminant) <= away:
        return math.nan
    return squared / (math.sqrt(discriminant) - away)


class _TeamAnchor(_BuiltIn):
    """Places that a team shares, less each agent's own. Listing them all for all grows with the square."""

    _FEW_AGENTS, _FEW_THINGS, _FEW_PAIRS = 64, 256, 64
    _reach = math.inf

    @abstractmethod
    def _pool(self, batch: Batch, team: Hashable, narrow: neighbours.Narrowing) -> SpotTable:
        """Those of the team's places that `narrow` keeps, with the slot of whoever each belongs to as `index`."""

    def _make(self, batch: Batch) -> SpotTable:
        def places(some: Batch) -> SpotTable:
            pool = self._pool(some, some.agents[0].team, partial(neighbours.narrowed, some.here, self._reach))
            return noted(some, neighbours.within(some.here, self._reach, pool, some.slots, self))

        return by_group(batch, (agent.team for agent in batch.agents), places)

    def nearest_to(self, items: Items, reach: float | None = None) -> SpotTable:
        """Among many, little more than the places that are nearest to one of the `items`, or in their `reach`."""
        batch = items.batch
        few = len(batch.agents) <= self._FEW_AGENTS and len(batch.world.roster.by_slot) <= self._FEW_THINGS
        if few or self._reach != math.inf:
            return batch.table(self)
        teams: dict[Hashable, int] = {}
        of_item = np.array([teams.setdefault(agent.team, len(teams)) for agent in batch.agents])[items.owners]
        tables = []
        for team, number in teams.items():
            theirs = items.table.compress(of_item == number)
            pool = self._pool(batch, team, partial(neighbours.narrowed, theirs, reach))
            if reach is None and len(pool) * len(batch.agents) > self._FEW_PAIRS:
                pool = neighbours.nearest_to_items(theirs, pool, batch.slots)
            else:
                pool = neighbours.within(
                    theirs, math.inf if reach is None else reach, pool, batch.slots, self
                )
            tables.append(noted(batch, pool))
        table = joined(tables)
        batch.keep(self, table)
        return table


class Allies(_TeamAnchor):
    """The agent's teammates.

    Args:
        within: How near to the agent they must be.

    >>> from eqs import Places
    >>> from physics_bridge.testing import scene
    >>> room = scene("A.E.....E")
    >>> room.agent.team = "enemies"
    >>> Places(Allies(within=4)).positions(room.agent).tolist()
    [[2.5, 0.5]]
    """

    def __init__(self, within: float | Param = math.inf) -> None:
        self.within = self._reach = or_param(checks.reach, "within", within)

    def _pool(self, batch: Batch, team: Hashable, narrow: neighbours.Narrowing) -> SpotTable:
        roster = batch.world.roster
        slots = roster.team(team).slots
        return roster.table(narrow(roster.poses, slots, slots))


class Claims(_TeamAnchor):
    """What the agent's teammates have claimed.

    >>> from eqs import EnvQuery, Places
    >>> from physics_bridge.testing import scene
    >>> first, second = scene("A.EE").enemies
    >>> spot = EnvQuery(Places((9, 9))).claiming(1).run(first)
    >>> Places(Claims()).positions(second).tolist()
    [[9.0, 9.0]]
    """

    def __init__(self) -> None:
        pass

    def _pool(self, batch: Batch, team: Hashable, narrow: neighbours.Narrowing) -> SpotTable:
        pool, on_things = batch.world.claims.held_by(batch.world.roster.ranks(team), narrow)
        for row, claim in on_things.items():
            pool[row] = _claimed_place(claim)
        return pool.compress(np.isfinite(pool["x"] + pool["y"])) if on_things else pool


def _claimed_place(claim: Claim) -> SpotRow:
    thing = claim.thing
    assert thing is not None
    known = thing.world.perception.memory.percept_of(claim.holder, thing) if claim.believed else thing
    place = (*claim.position, 0.0) if known is None else (known.position[0], known.position[1], known.facing)
    return *place, 0, thing.slot, -1, claim.holder.slot
