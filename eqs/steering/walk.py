"""One agent's walk, as the game sees it."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.engine.result import Result
from eqs.navigation.route import Route
from eqs.steering.goal import Goal, checked_face, read_goal
from eqs.steering.table import LINKED, PLANNING
from eqs.things.gait import NOTHING, Avoid, Pairs, checked_avoid
from eqs.things.thing import Thing


@dataclass(frozen=True, slots=True)
class Wish:
    """What a walk wants of a body, as a gait's `drive` is told.

    Attributes:
        velocity: Within the gait's limits. Zero in the last call of a walk.
        facing: In radians. For a gait with a `turn_rate`, the heading to turn to in this frame.
        jump: True in the update of a take-off.
    """

    velocity: Point
    facing: float
    jump: bool = False


class Manner(NamedTuple):
    """How a walk goes."""

    speed: float | None
    within: float | None
    face: bool | Point | Thing
    avoid: Pairs[Any, float]
    partial: bool


class Walk:
    """An agent on its way. Made by `world.walk`.

    Its `goal`, `speed`, `within`, `face`, `avoid` and `partial` may be assigned, and take effect without a stop.

    Attributes:
        agent: Who walks.
        done: Whether it has ended, for whatever reason.
        arrived: Whether it ended at its goal.
        reason: Why it ended short of that, and what stood in the way; otherwise empty.
        route: Its `points`, `legs` and `cost`; None until the first has been planned.
        errand: True for the walk that the world makes for an idle agent, to make way and go back.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A..a")
    >>> walk = room.world.walk(room.agent, room["a"], speed=3)
    >>> while not walk.done:
    ...     room.space.step(1 / 60)
    ...     room.world.update(1 / 60)
    >>> walk.arrived
    True
    """

    __slots__ = (
        *("done", "agent", "arrived", "reason", "route", "errand", "target", "manner"),
        *("recheck", "error", "searched", "__weakref__"),
    )

    def __init__(
        self,
        agent: Thing,
        target: Goal,
        speed: float | None = None,
        within: float | None = None,
        face: bool | Point | Thing = False,
        avoid: Pairs[Any, float] = NOTHING,
        partial: bool = False,
        *,
        errand: bool = False,
    ) -> None:
        self.agent, self.target, self.errand = agent, target, errand
        self.manner = Manner(speed, within, face, avoid, partial)
        self.done = self.arrived = False
        self.reason = ""
        self.route: Route | None = None
        self.searched = False  # Whether its route came from a search, which a change of scenery may better.
        self.recheck = False  # Whether it ends when its goal, a result, is no longer valid.
        self.error: Exception | None = None  # What checking that raised.

    @property
    def speed(self) -> float | None:
        """None for that of its gait."""
        return self.manner.speed

    @speed.setter
    def speed(self, speed: float | None) -> None:
        self.agent.world.steering.adjust(self, "speed", checks.optional(checks.positive, "speed", speed))

    @property
    def within(self) -> float | None:
        """How near counts as there; None for on the point itself, or about touching the thing."""
        return self.manner.within

    @within.setter
    def within(self, within: float | None) -> None:
        self.agent.world.steering.adjust(
            self, "within", checks.optional(checks.not_negative, "within", within)
        )

    @property
    def face(self) -> bool | Point | Thing:
        """Whether it faces the way it goes; or a point or a thing that it keeps looking at."""
        return self.manner.face

    @face.setter
    def face(self, face: bool | Point | Thing) -> None:
        self.agent.world.steering.adjust(self, "face", checked_face(face, self.agent))

    @property
    def avoid(self) -> Pairs[Any, float]:
        """What it avoids, beside what its gait does."""
        return self.manner.avoid

    @avoid.setter
    def avoid(self, avoid: Avoid | None) -> None:
        self.agent.world.steering.adjust(self, "avoid", checked_avoid(avoid))

    @property
    def partial(self) -> bool:
        """Whether it goes as near as it can to a goal that has no way."""
        return self.manner.partial

    @partial.setter
    def partial(self, partial: bool) -> None:
        self.agent.world.steering.adjust(self, "partial", checks.flag("partial", partial))

    @property
    def goal(self) -> Any:
        """As it was given. Assigning another turns the walk without a stop; once it is done, to no effect."""
        return self.target.given

    @goal.setter
    def goal(self, goal: Any) -> None:
        self.agent.world.steering.turn(self, read_goal("goal", goal, self.agent))

    @property
    def position(self) -> Point:
        """Where its goal is."""
        target = self.target
        return target.given.position if target.follows else target.position

    @property
    def state(self) -> str:
        """One of "planning", "walking", "waiting", "giving way", "using", "on a link", "arrived" and "failed"."""
        if self.done:
            return "arrived" if self.arrived else "failed"
        row = row_of(self.agent)
        if row.state in (PLANNING, LINKED):
            return "planning" if row.state == PLANNING else "on a link"
        if row.leader not in (-1, row.slot):
            return "giving way"
        return "using" if row.door >= 0 else "waiting" if row.awaited >= 0 else "walking"

    @property
    def waits_for(self) -> Thing | None:
        """The thing that holds it up, or that it gives way to; None if that is only scenery."""
        if self.done:
            return None
        world = self.agent.world
        row = row_of(self.agent)
        if row.door >= 0:
            return world.roster.by_slot.get(row.door)
        return world.roster.by_slot.get(row.awaited if row.leader in (-1, row.slot) else row.blocker)

    @property
    def leg(self) -> int:
        """The number of the route's leg that it is on."""
        if self.route is None or self.done:
            return 0
        row = row_of(self.agent)
        return max(int(row.skipped + row.corner - row.first) - 1, 0)

    @property
    def remaining(self) -> Matrix:
        """The agent's position and the route's points that are still ahead, as an (n, 2) array."""
        ahead = () if self.route is None or self.done else self.route.points[self.leg + 1 :]
        return np.array([self.agent.position, *ahead], float)

    def cancel(self) -> None:
        """Stop. Only the walk's own speed is taken away, so a knock-back goes on. Once done, this does nothing."""
        self.agent.world.steering.cancel(self)

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        """A result holds its query, which need not pickle. So only its place is kept."""
        state = {name: getattr(self, name) for name in self.__slots__[:-1]}
        if isinstance(self.target.given, Result):
            state.update(target=self.target._replace(given=self.target.position), recheck=False)
        return None, state

    def __deepcopy__(self, memo: dict[int, Any]) -> Walk:
        """Any query can be copied, so a copy goes on checking its result."""
        memo[id(self)] = twin = object.__new__(Walk)
        for name in self.__slots__[:-1]:
            setattr(twin, name, copy.deepcopy(getattr(self, name), memo))
        return twin

    def __repr__(self) -> str:
        return f"<Walk of {self.agent!r}: {self.state}{': ' * bool(self.reason)}{self.reason}>"


def row_of(agent: Thing) -> Any:
    """An agent's row in its world's table of walkers. Fetch it anew after the game's code has run."""
    return agent.world.steering.crowd.rows[agent.slot]
