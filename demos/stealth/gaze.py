"""Where a guard looks: never at a wall, but at the way by which someone would come round it."""

import math
from collections.abc import Callable, Iterator

from pymunk import Vec2d

from behavior import Brain
from demos.stealth import queries
from eqs import Agent, LineOfSight, Percept, Thing

TURN, SCAN = 9.0, 3.0
"""Radians a second: towards something, and while looking round."""

_in_view = LineOfSight(Agent)


def turn(brain: Brain, toward: tuple[float, float], rate: float) -> None:
    guard = brain.agent
    left = math.remainder((Vec2d(*toward) - guard.position).angle - guard.facing, math.tau)
    guard.facing += min(max(left, -rate * brain.dt), rate * brain.dt)


def way_to(guard: Thing, place: tuple[float, float]) -> tuple[float, float] | None:
    """The place if it is in view, or else the corner round which it lies."""
    if _in_view.values(guard, [place])[0] == 1:
        return place
    path = guard.world.path(guard, place, radius=1)
    return None if path is None else tuple(path[1].tolist())


def watch(what: Callable[[Thing], Percept | None]) -> Callable[[Brain], Iterator[None]]:
    """A leaf that keeps an eye on a percept, for as long as there is one."""

    def keep_watch(brain: Brain) -> Iterator[None]:
        guard, toward, until = brain.agent, None, 0.0
        while known := what(guard):
            if known.active:
                toward = known.position
            elif brain.time >= until:
                toward, until = way_to(guard, known.position), brain.after(0.3)
            if toward is not None:
                turn(brain, toward, TURN)
            yield

    keep_watch.__name__ = keep_watch.__qualname__ = f"watch({what.__name__})"  # For the tree's outline.
    return keep_watch


def look_round(brain: Brain) -> Iterator[None]:
    """Twice, the way that no guard has looked for longest."""
    for _ in range(2):
        if outlook := queries.outlook.run(brain.agent).position:
            for _ in brain.wait(0.9):
                turn(brain, outlook, SCAN)
                yield
