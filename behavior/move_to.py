"""The leaf that walks."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any

from behavior.brain import Brain
from behavior.node import RUNNING, SUCCESS, Action, Node, Status, Task
from behavior.run_query import thing_of
from eqs import Result, Thing, Walk
from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Need, need
from eqs.steering.following import DRIFT
from eqs.steering.goal import Goal, checked_face, read_goal
from eqs.things.gait import NOTHING, Avoid, checked_avoid


class MoveTo(Node):
    """Walks to `board[key]`, which may be any goal of `world.walk`, and turns when that entry changes.

    Succeeds on arriving, and fails with the walk's reason. However it ends, the body stops. `speed`, `face` and
    `avoid` may be functions of the brain, which are called in every tick.

    Args:
        key: The board's entry that holds the goal.
        speed: In lengths a second; by default, that of the agent's gait.
        within: How near counts as there. By default, on the point itself, or about touching the thing.
        face: Whether to face the way it goes; or a point or a thing to keep looking at.
        recheck: Whether to fail once a result is no longer valid.
        avoid: `{measure: weight}`, added to the gait's.
        partial: If there is no way, go as near as it can before failing.

    >>> MoveTo("cover", speed=3)
    MoveTo('cover', 3)
    """

    def __init__(
        self,
        key: str,
        speed: float | Callable[[Brain], float | None] | None = None,
        within: float | None = None,
        face: bool | Point | Thing | Callable[[Brain], Any] = True,
        recheck: bool = True,
        *,
        avoid: Avoid | Callable[[Brain], Avoid | None] = NOTHING,
        partial: bool = False,
    ) -> None:
        checks.instance("key", key, str, '"cover", the name of an entry of the board')
        need(Need.WALKS)
        self.key = key
        self.speed = speed if callable(speed) else checks.optional(checks.positive, "speed", speed)
        self.within = checks.optional(checks.not_negative, "within", within)
        self.face = face if callable(face) or isinstance(face, Thing) else checked_face(face)
        self.recheck = checks.flag("recheck", recheck)
        self.avoid = avoid if callable(avoid) else checked_avoid(avoid)
        self.partial = checks.flag("partial", partial)

    def task(self, parent: Task | None) -> Task:
        return _Moving(self, parent)

    def _written(self) -> Iterator[tuple[str, str]]:
        return ((name, text.removeprefix("speed=")) for name, text in super()._written())


class _Moving(Action):
    node: MoveTo

    def __init__(self, node: MoveTo, parent: Task | None) -> None:
        super().__init__(node, parent)
        self.key = node.key
        self.varies = [part for part in ("speed", "face", "avoid") if callable(getattr(node, part))]
        self.walk: Walk | None = None
        self.goal: object = None

    def act(self, brain: Brain) -> Status:
        node, walk, goal = self.node, self.walk, brain.board.get(self.key)
        if walk is not None and not walk.done and goal is self.goal and not self.varies:
            self._rest(brain, awaited=walk, entry=(self.key, goal))
            return RUNNING
        if goal is None or (isinstance(goal, Result) and not goal):
            self.clean_up(brain)
            return self.fail(f"the board has no place under {node.key!r}")
        self.status = RUNNING
        agent = thing_of(brain, node)
        steering, name = agent.world.steering, f"board[{node.key!r}]"
        # A walk that ended at the old goal says nothing of a new one, unless that is the same place.
        if walk is None or (
            walk.done and goal is not self.goal and not _is_near(walk, read_goal(name, goal, agent))
        ):
            speed, face, avoid = self._manner(brain, agent)
            walk = Walk(agent, read_goal(name, goal, agent), speed, node.within, face, avoid, node.partial)
            self.walk = steering.start(walk)
        elif not walk.done:
            if goal is not self.goal:
                steering.turn(walk, read_goal(name, goal, agent))
            for part in self.varies if not walk.done else ():
                setattr(walk, part, getattr(node, part)(brain))
        self.goal, walk.recheck = goal, node.recheck and isinstance(goal, Result)
        if not walk.done:
            if not self.varies:
                self._rest(brain, awaited=walk, entry=(self.key, goal))
            return RUNNING
        self.walk = self.goal = None
        if walk.error is not None:
            raise walk.error
        return SUCCESS if walk.arrived else self.fail(walk.reason)

    def _manner(self, brain: Brain, agent: Thing) -> tuple[float | None, bool | Point | Thing, Any]:
        speed, face, avoid = self.node.speed, self.node.face, self.node.avoid
        return (
            checks.optional(checks.positive, "speed", speed(brain)) if callable(speed) else speed,
            checked_face(face(brain) if callable(face) else face, agent),
            checked_avoid(avoid(brain)) if callable(avoid) else avoid,
        )

    def clean_up(self, brain: Brain) -> None:
        self.release()

    def release(self) -> None:
        walk, self.walk, self.goal = self.walk, None, None
        if walk is not None:
            walk.cancel()


def _is_near(walk: Walk, goal: Goal) -> bool:
    near = max(walk.agent.size, DRIFT * math.dist(walk.agent.position, goal.position))
    return math.dist(walk.position, goal.position) <= near
