"""The `MoveTo` node."""

from __future__ import annotations

from behavior.brain import Brain
from behavior.movement.goal import Goal
from behavior.movement.walk import Walk
from behavior.node import RUNNING, SUCCESS, Action, Node, Status, Task
from behavior.run_query import thing_of
from eqs import Result
from eqs.base import checks
from eqs.base.compiled import compile_kernels


class MoveTo(Node):
    """Walks to `board[key]`: a point, a result's position, or a thing, which it follows.

    Succeeds on coming `within` that distance: by default, on the point itself, or about touching the
    thing. Fails when there is no way, no progress for a second, or, with `recheck`, when a result is no
    longer valid. However it ends, the body stops.

    Args:
        key: The board's entry that holds the goal.
        speed: In lengths a second.
        within: How near counts as there.
        face: Whether to set the agent's facing to the way it goes.
        recheck: Whether to keep asking if a result is still valid.

    >>> MoveTo("cover", speed=3)
    MoveTo('cover', 3)
    """

    def __init__(
        self, key: str, speed: float, within: float | None = None, face: bool = True, recheck: bool = True
    ) -> None:
        checks.instance("key", key, str, '"cover", the name of an entry of the board')
        self.key = key
        self.speed = checks.positive("speed", speed)
        self.within = checks.optional(checks.not_negative, "within", within)
        self.face = checks.flag("face", face)
        self.recheck = checks.flag("recheck", recheck)

    def task(self, parent: Task | None) -> Task:
        compile_kernels()  # Ours, if this package was imported after the world was made.
        return _Moving(self, parent)


class _Moving(Action):
    node: MoveTo
    walk: Walk | None = None
    target: object = None

    def act(self, brain: Brain) -> Status:
        node, walk = self.node, self.walk
        target = brain.board.get(node.key)
        if walk is None or target is not self.target:
            if target is None or (isinstance(target, Result) and not target):
                self.clean_up(brain)
                return self.fail(f"the board has no place under {node.key!r}")
            agent = thing_of(brain, node)
            goal = Goal(f"board[{node.key!r}]", target, agent, node.within, node.speed)
            self.target = target
            self.status = RUNNING
            if walk is None:
                self.walk = walk = Walk(agent, goal, node, brain.time)
            else:
                walk.turn_to(goal)
        elif brain.time < walk.cruises_until and (walk.coasts or walk.cruise()):
            return RUNNING
        status = walk.step(brain.time, brain.dt)
        if status is RUNNING:
            return RUNNING
        self.clean_up(brain)
        return SUCCESS if status is SUCCESS else self.fail(walk.trouble)

    def clean_up(self, brain: Brain) -> None:
        walk, self.walk, self.target = self.walk, None, None
        if walk is not None:
            walk.end()
