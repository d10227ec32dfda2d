"""Anchors say where: at no, one or several places for each agent."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.spot_table import SpotTable, copied, joined
from eqs.base.value import Part, Value, source
from eqs.batch.batch import Batch, param_values, table_from
from eqs.batch.entries import table_of
from eqs.batch.spots import Spots
from eqs.senses.sense import SenseKind, checked_kind
from eqs.world import neighbours
from eqs.world.roster import Group
from eqs.world.thing import Thing


class Anchor(Part):
    """Subclass it and write `locate`, or use `Anchor.each`."""

    @abstractmethod
    def locate(self, batch: Batch) -> Spots:
        """Return `batch.spots(entries)`, with one entry for each of `batch.agents`."""

    def _table(self, batch: Batch) -> SpotTable:
        """What the engine calls. The two commonest anchors override it, to spare a run the wrapping."""
        return table_from(self.locate(batch), batch, self, "locate")

    @staticmethod
    def each(fn: Callable[[Thing], Any]) -> Anchor:
        """`fn(agent)` returns a point, a thing, a list of them, or None."""
        return _Each(fn)


AnchorLike: TypeAlias = Anchor | Thing | Point | Iterable[Any]
"""An anchor, a thing, a point, a result, or a list of points and things."""


def checked_anchor(name: str, value: Any) -> AnchorLike:
    """An anchor as it is; a bare point or a list as immutable tuples."""
    if isinstance(value, Anchor | Thing) or hasattr(value, "still_valid"):
        return value  # type: ignore[no-any-return]
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        members = list(value)
        if members and isinstance(members[0], Real):
            return checks.point(name, value)
        return tuple(
            member if isinstance(member, Thing) else checks.point(name, member) for member in members
        )
    raise TypeError(f"{name} must be an anchor, such as Agent, a Thing or a point (x, y), not {value!r}")


def by_group(batch: Batch, keys: Sequence[Hashable], make: Callable[[Batch, int], SpotTable]) -> Spots:
    """Call `make(agents, first)` for each set of agents that share a key, and merge the tables."""
    groups: dict[Hashable, list[int]] = {}
    for owner, key in enumerate(keys):
        groups.setdefault(key, []).append(owner)
    if len(groups) == 1:
        return Spots(batch, make(batch, 0))
    tables = []
    for owners in groups.values():
        table = copied(make(batch.subset(owners), owners[0]))
        table["owner"] = np.take(owners, table["owner"])
        tables.append(table)
    return Spots(batch, joined(tables))


def others_near(batch: Batch, centres: SpotTable, radius: float, group: Group, part: object) -> SpotTable:
    """The group's things within `radius` of each agent's centres, but never the agent itself."""
    found = neighbours.within(centres, np.full(len(centres), radius), batch.noted(*group), part)
    return found.compress(found["slot"] != batch.askers[found["owner"]])


class _Agent(Anchor, Value):
    def locate(self, batch: Batch) -> Spots:
        return Spots(batch, batch.here)

    def _table(self, batch: Batch) -> SpotTable:
        return batch.here

    def __repr__(self) -> str:
        return "Agent"


Agent: Anchor = _Agent()
"""The agent that asks."""


class At(Anchor, Value):
    """Fixed points."""

    def __init__(self, *points: Point, facing: float = 0.0) -> None:
        self.points = tuple(checks.point("each of At's points", point) for point in points)
        self.facing = checks.number("facing", facing)

    def locate(self, batch: Batch) -> Spots:
        points = table_of(batch, self.points)
        table = points.take(np.tile(np.arange(len(points)), len(batch.agents)))
        table["owner"] = np.arange(len(batch.agents)).repeat(len(points))
        table["facing"] = self.facing
        return Spots(batch, table)

    def __repr__(self) -> str:
        facing = [f"facing={source(self.facing)}"] if self.facing else []
        return f"At({', '.join([*map(source, self.points), *facing])})"


class Param(Anchor, Value):
    """What the caller passes under this name: a place where an anchor goes, a number where a size does."""

    def __init__(self, name: str) -> None:
        checks.instance("name", name, str, '"target"')
        self.name = name
        self._source = f"the param {name!r}"

    def locate(self, batch: Batch) -> Spots:
        return Spots(batch, self._table(batch))

    def _table(self, batch: Batch) -> SpotTable:
        values = param_values(batch.params, self.name)
        first = values[0]
        if isinstance(first, Anchor):
            if isinstance(first, Param):
                raise TypeError(f"{self._source} must be a place, not another param, {first!r}")
            if all(value is first for value in values):
                return batch.table(first)
        return table_of(batch, values, self._source)


class _Each(Anchor, Value):
    def __init__(self, fn: Callable[[Thing], Any]) -> None:
        self.fn = checks.function("fn", fn)

    def locate(self, batch: Batch) -> Spots:
        return batch.spots(map(self.fn, batch.agents), "what Anchor.each's function returns")

    def __repr__(self) -> str:
        return f"Anchor.each({source(self.fn)})"


class Hostiles(Anchor, Value):
    """The hostiles that the agent knows of. Make one with `active` or `remembered`."""

    def __init__(self, sense: SenseKind, only_active: bool) -> None:
        self.sense = checked_kind(sense)
        self.only_active = only_active

    @staticmethod
    def active(sense: SenseKind = None) -> Hostiles:
        """Those that it perceives now."""
        return Hostiles(sense, True)

    @staticmethod
    def remembered(sense: SenseKind = None) -> Hostiles:
        """Those, and the lost ones as they stood when last sensed."""
        return Hostiles(sense, False)

    def locate(self, batch: Batch) -> Spots:
        active = self.only_active or None
        return batch.spots(agent.percepts(self.sense, active=active, hostile=True) for agent in batch.agents)

    def __repr__(self) -> str:
        sense = "" if self.sense is None else source(self.sense)
        return f"Hostiles.{'active' if self.only_active else 'remembered'}({sense})"


class Allies(Anchor, Value):
    """The agent's teammates within a distance of it."""

    def __init__(self, within: float = math.inf) -> None:
        self.within = checks.not_negative("within", within, infinite=True)

    def locate(self, batch: Batch) -> Spots:
        def teammates(some: Batch, first: int) -> SpotTable:
            team = batch.agents[first].team
            group = Group.of([]) if team is None else batch.world.roster.team(team)
            return others_near(some, some.here, self.within, group, self)

        return by_group(batch, [agent.team for agent in batch.agents], teammates)


class Claims(Anchor, Value):
    """What the agent's teammates have claimed."""

    def locate(self, batch: Batch) -> Spots:
        def claimed(some: Batch, first: int) -> SpotTable:
            team = batch.agents[first].team
            claims = [
                claim for claim in batch.world.claims.all() if team is not None and claim.holder.team == team
            ]
            places = table_of(some, (claim.thing or claim.position for claim in claims))
            holders = np.array([claim.holder.slot for claim in claims], np.int64)[places["owner"]]
            owners, rows = np.nonzero(some.askers[:, None] != holders)
            table: SpotTable = places.take(rows)
            table["owner"] = owners
            return table

        return by_group(batch, [agent.team for agent in batch.agents], claimed)
