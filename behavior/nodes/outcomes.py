"""Nodes that change what their child's success or failure means."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from behavior import checks
from behavior.nodes.leaves import Child
from behavior.nodes.wrapper import Wrapper, Wrapping
from behavior.status import FAILURE, RUNNING, SUCCESS, Status
from behavior.task import Task

if TYPE_CHECKING:
    from behavior.brain import Brain


class Invert(Wrapper):
    """Fails when its child succeeds, and succeeds when it fails."""

    def __init__(self, child: Child) -> None:
        super().__init__(child)

    def task(self, parent: Task | None) -> Task:
        return _Forgiving(self, parent, on_success=FAILURE)


class Succeed(Wrapper):
    """Succeeds when its child succeeds or fails."""

    def __init__(self, child: Child) -> None:
        super().__init__(child)

    def task(self, parent: Task | None) -> Task:
        return _Forgiving(self, parent, on_success=SUCCESS)


class _Forgiving(Task):
    def __init__(self, node: Wrapper, parent: Task | None, on_success: Status) -> None:
        super().__init__(node, parent)
        self.on_success = on_success

    def tick(self, brain: Brain) -> Status:
        self.status = RUNNING
        status = self.children[0].tick(brain)
        if status is RUNNING:
            return RUNNING
        return self.end(SUCCESS) if status is FAILURE else self.end(self.on_success, "its child succeeded")


class Repeat(Wrapper):
    """Starts its child again in the tick after a success, up to `times` in all. A failure fails it."""

    times: int | None

    def __init__(self, child: Child, times: int | None = None) -> None:
        super().__init__(child, times=None if times is None else checks.turns(times))

    def task(self, parent: Task | None) -> Task:
        return _Looping(self, parent, again_on=SUCCESS, times=self.times or math.inf)


class Retry(Wrapper):
    """Starts its child again in the tick after a failure, up to `times` in all. A success ends it."""

    times: int

    def __init__(self, child: Child, times: int) -> None:
        super().__init__(child, times=checks.turns(times))

    def task(self, parent: Task | None) -> Task:
        return _Looping(self, parent, again_on=FAILURE, times=self.times)


class _Looping(Wrapping):
    def __init__(self, node: Wrapper, parent: Task | None, again_on: Status, times: float) -> None:
        super().__init__(node, parent)
        self.again_on = again_on
        self.times = times
        self.turns = 0

    def tick(self, brain: Brain) -> Status:
        if self.status is not RUNNING:
            self.status = RUNNING
            self.turns = 0
        status = self.child.tick(brain)
        if status is self.again_on:
            self.turns += 1
            if self.turns < self.times:
                return RUNNING
        return RUNNING if status is RUNNING else self.end_as_child(status)
