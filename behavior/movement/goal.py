"""Where a walk leads, and how near counts as there."""

import math
from typing import Any

from eqs import Result, Thing
from eqs.base import checks
from eqs.base.checks import Point

_ABOUT_TOUCHING = 1.1


class Goal:
    """What was on the board, as one agent's goal."""

    def __init__(self, name: str, target: Any, agent: Thing, within: float | None, speed: float) -> None:
        self._name = name
        self._target = target
        self.result = target if isinstance(target, Result) else None
        self.followed = target if isinstance(target, Thing) else None
        if self.followed is not None and self.followed.world is not agent.world:
            raise ValueError(f"{name} is {target!r}, a thing of another world than {agent!r}")
        self.moves = self.result is None and not isinstance(target, tuple)
        self.position = (0.0, 0.0)
        self.find()
        self._moved = False

        thing = self.followed or getattr(target, "thing", None)
        self.thing: Thing | None = thing if isinstance(thing, Thing) and thing is not agent else None
        """What stands at the goal, or stood there: to be met, not side-stepped."""
        self.size = agent.size or 0.1 * speed
        """The length that all tolerances are shares of."""
        self.contact = agent.size + self.thing.size if self.thing is not None else 0.0
        """The distance at which the two bounding circles touch."""
        self.within = 0.1 * self.size if within is None else max(within, 1e-3 * self.size)
        """This near has arrived."""
        meets = self.thing is not None and (within is None or self.thing.team is not None)
        self.meeting = _ABOUT_TOUCHING * self.contact if meets else 0.0
        """This near has arrived if the bodies are about touching."""
        self.near = max(self.within, self.meeting)
        self.enough = max(self.near, _ABOUT_TOUCHING * self.contact, self.size if within is None else 0.0)
        """This near has arrived if it can get no nearer."""

    def find(self) -> bool:
        """Read the position again. False if the goal is a thing that has been removed."""
        was_at = self.position
        if self.followed is None:
            self.position = checks.point(self._name, getattr(self._target, "position", self._target))
        elif self.followed.removed:
            return False
        else:
            self.position = self.followed.position
        self._moved = self.position != was_at
        return True

    def distance(self, x: float, y: float, across: Point | None) -> float:
        """Under gravity, a point at about the body's height, such as the floor's, is as far as it is across."""
        dx, dy = self.position[0] - x, self.position[1] - y
        if across is None or self.followed is not None:
            return math.hypot(dx, dy)
        height = abs(dx * across[1] - dy * across[0])
        return max(abs(dx * across[0] + dy * across[1]), height - 2 * self.size)

    def room(self, x: float, y: float, distance: float) -> float:
        """How far a walker at (x, y) can go without bumping into a thing that waits for it."""
        if self._moved or not distance > self.meeting > 0:
            return math.inf
        return max(0.0, math.dist(self.position, (x, y)) - self.contact)
