"""A body that the world knows by name, team and tags."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Hashable, Iterable
from types import MethodType, SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from eqs.base import checks, streams
from eqs.base.checks import Point

if TYPE_CHECKING:
    from eqs.senses.memory import Percept
    from eqs.senses.sense import Sense, SenseKind
    from eqs.world.world import World


class Thing:
    """Made by `world.add`. A thing with a team is an actor; any thing can ask a query."""

    def __init__(
        self,
        world: World,
        body: Any,
        order: int,
        name: str | None,
        team: Hashable | None,
        tags: Iterable[Hashable],
        blocks: bool | None,
    ) -> None:
        self.world = world
        self.body = body
        self.order = order
        self.name = name
        self.data = SimpleNamespace()
        self._team = _team(team)
        self._tags = _tags(tags)
        self._blocks = checks.optional(checks.flag, "blocks", blocks)
        self._facing = math.nan
        self._eye = (0.0, 0.0)
        self._draws = 0
        self._perceived: dict[Hashable, bool] = {}  # Emptied when its memories or any attitude change.
        self._removed = False
        self._mourners: list[weakref.WeakMethod[Callable[[], object]]] = []
        self.slot = world.bodies.adopt(body, team is not None, blocks)
        self._alone = np.array([self.slot], np.int64)  # The slots of a batch of one.

    @property
    def position(self) -> Point:
        position: Point = self.body.position
        return position

    @property
    def facing(self) -> float:
        """Radians. The body's angle until it is set; setting None goes back to that."""
        facing = self._facing
        return facing if facing == facing else self.body.angle

    @facing.setter
    def facing(self, angle: float | None) -> None:
        self._facing = math.nan if angle is None else checks.number("facing", angle)
        if not self._removed:
            self.world.roster.facings[self.slot] = self._facing

    @property
    def eye(self) -> Point:
        """Where it looks from: an offset from its position along the world's axes, whichever way it faces."""
        return self._eye

    @eye.setter
    def eye(self, offset: Point) -> None:
        self._eye = checks.point("eye", offset)
        self.world.roster.has_eyes = True

    @property
    def team(self) -> Hashable | None:
        return self._team

    @team.setter
    def team(self, team: Hashable | None) -> None:
        self._team = _team(team)
        if not self.removed:
            self.world.bodies.adopt(self.body, team is not None, self._blocks)
            self.world.roster.regroup()
            self.world.roster.reconsider()

    @property
    def tags(self) -> frozenset[Hashable]:
        """Change them by assigning: `thing.tags |= {"open"}`."""
        return self._tags

    @tags.setter
    def tags(self, tags: Iterable[Hashable]) -> None:
        self._tags = _tags(tags)
        self.world.roster.regroup()

    @property
    def size(self) -> float:
        """The radius, about its position, that holds all its shapes but the sensors; 0 once removed."""
        return 0.0 if self.removed else self.world.bodies.size(self.body)

    @property
    def removed(self) -> bool:
        if self.world.bodies.journal.departures:
            self.world.notice_departures()
        return self._removed

    @property
    def senses(self) -> tuple[Sense, ...]:
        return self.world.perception.senses(self)

    def percepts(
        self, sense: SenseKind = None, *, active: bool | None = None, hostile: bool | None = None
    ) -> list[Percept]:
        """What it knows by that sense, or by any, in the order in which the things were added."""
        return [] if self.removed else self.world.perception.percepts(self, sense, active, hostile)

    def perceives(
        self, sense: SenseKind = None, *, active: bool | None = None, hostile: bool | None = None
    ) -> bool:
        """Whether `percepts` would list anything. Cheap enough for a condition in every tick."""
        if self.removed:
            return False
        answer = self._perceived.get((sense, active, hostile))
        if answer is None:
            answer = self.world.perception.perceives(self, sense, active, hostile)
            self._perceived[sense, active, hostile] = answer
        return answer

    def draw_seed(self) -> int:
        """The next number of its own random stream."""
        self._draws += 1
        return streams.derive(self.world.seed, self.order, self._draws)

    def on_remove(self, method: Callable[[], object]) -> None:
        """Call a bound method once, when the thing is removed. Its object is not kept alive for that."""
        checks.instance("method", method, MethodType, "brain.stop")
        self._mourners = [*(held for held in self._mourners if held()), weakref.WeakMethod(method)]

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_mourners": []}

    def __repr__(self) -> str:
        return f"<Thing {self.order}{'' if self.name is None else f' {self.name!r}'}>"


def check_member(name: str, thing: object, world: World | None, *, present: bool = False) -> None:
    if not isinstance(thing, Thing):
        raise TypeError(f"{name} must be a Thing, as world.add(body) returns, not {thing!r}")
    if world is not None and thing.world is not world:
        raise ValueError(f"{name} {thing!r} belongs to another world")
    if present and thing.removed:
        raise ValueError(f"{name} {thing!r} has been removed from its world")


def _team(team: Hashable | None) -> Hashable | None:
    checks.instance("team", team, Hashable, '"guards"')
    return team


def _tags(tags: Iterable[Hashable]) -> frozenset[Hashable]:
    if isinstance(tags, str):
        return frozenset([tags])
    checks.instance("tags", tags, Iterable, '["medkit"]')
    return frozenset(tags)
