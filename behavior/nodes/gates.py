"""Nodes that decide whether their child may start, or may go on."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from behavior import checks
from behavior.node import written
from behavior.nodes.leaves import Child
from behavior.nodes.wrapper import Wrapper, Wrapping
from behavior.status import FAILURE, RUNNING, Status
from behavior.task import Task

if TYPE_CHECKING:
    from behavior.brain import Brain


class When(Wrapper):
    """Its child's status while `condition(brain)` is true. Once it is false, stops the child and fails."""

    condition: Callable[[Brain], object]

    def __init__(self, condition: Callable[[Brain], object], child: Child) -> None:
        super().__init__(child, condition=checks.question("condition", condition))

    def task(self, parent: Task | None) -> Task:
        return _Guarding(self, parent)


class _Guarding(Wrapping):
    def __init__(self, node: When, parent: Task | None) -> None:
        super().__init__(node, parent)
        self.condition = node.condition
        self.is_false = f"{written(node.condition)} is false"
        self.held_at = 0
        """The tick in which a parent found the condition true. Asking twice could get two answers."""

    def tick(self, brain: Brain) -> Status:
        try:
            holds = self.condition(brain) if self.held_at != brain.ticks else True
            if holds is not True and holds and type(holds) in checks.UNANSWERED:
                raise self._unanswered(holds)
            self.overdue = not holds
        except Exception as error:
            self.blame(error)
            raise
        if self.overdue and not self.commits:
            if self.status is RUNNING:
                self.halt(brain, self.is_false)
            self.declined = True
            self.reason = self.is_false
            self.status = FAILURE
            return FAILURE
        self.status = RUNNING
        status = self.child.tick(brain)
        return RUNNING if status is RUNNING else self.end_as_child(status)

    def may_start(self, brain: Brain) -> bool:
        try:
            if not (holds := self.condition(brain)):
                return False
            if type(holds) in checks.UNANSWERED:
                raise self._unanswered(holds)
        except Exception as error:
            self.blame(error)
            raise
        if self.child.may_start(brain):
            self.held_at = brain.ticks
            return True
        self.end(FAILURE)
        return False

    calls = may_start

    def watched(self) -> bool:
        return True

    def _unanswered(self, returned: object) -> TypeError:
        return TypeError(
            f"the condition {written(self.condition)} must return an answer, not {returned!r}: "
            "call a function, and put a generator in any(...) or all(...)"
        )


class Cooldown(Wrapper):
    """Its child's status; then fails for `seconds` after the child succeeds, fails or is stopped.

    A child that never began, being a `When` whose condition was false, starts no cooldown.
    """

    seconds: float

    def __init__(self, seconds: float, child: Child) -> None:
        super().__init__(child, seconds=checks.amount("seconds", seconds))

    def task(self, parent: Task | None) -> Task:
        return _Cooling(self, parent)


class _Cooling(Wrapping):
    node: Cooldown
    until = 0.0
    cooling = ""

    def tick(self, brain: Brain) -> Status:
        starting = self.status is not RUNNING
        if starting and not self._ready(brain):
            return FAILURE
        status = super().tick(brain)
        if status is not RUNNING and not (starting and status is FAILURE and self.declined):
            self.clean_up(brain)
        return status

    def clean_up(self, brain: Brain) -> None:
        self.until = brain.after(self.node.seconds)
        self.cooling = f"cooling down until {self.until:.2f} s"

    def _ready(self, brain: Brain) -> bool:
        if brain.time >= self.until:
            return True
        self.declined = True
        self.end(FAILURE, self.cooling)
        return False

    def may_start(self, brain: Brain) -> bool:
        return self._ready(brain) and self.child.may_start(brain)

    def calls(self, brain: Brain) -> bool:
        return self._ready(brain) and self.child.calls(brain)


class Timeout(Wrapper):
    """Its child's status for `seconds`; then stops the child and fails."""

    seconds: float

    def __init__(self, seconds: float, child: Child) -> None:
        super().__init__(child, seconds=checks.amount("seconds", seconds))

    def task(self, parent: Task | None) -> Task:
        return _Timing(self, parent)


class _Timing(Wrapping):
    node: Timeout
    until = 0.0

    def tick(self, brain: Brain) -> Status:
        if self.status is not RUNNING:
            self.until = brain.after(self.node.seconds)
        elif brain.time >= self.until:
            reason = f"timed out after {self.node.seconds:g} s"
            self.child.halt(brain, reason)
            self.declined = False
            return self.end(FAILURE, reason)
        return super().tick(brain)


class Commit(Wrapper):
    """Its child's status. While the child runs, no `When`, `Select` or `Scored` above interrupts it."""

    def __init__(self, child: Child) -> None:
        super().__init__(child)

    def task(self, parent: Task | None) -> Task:
        return _Committing(self, parent)


class _Committing(Wrapping):
    def tick(self, brain: Brain) -> Status:
        if self.status is not RUNNING:
            self._count(1)
        status = super().tick(brain)
        if status is not RUNNING:
            self._count(-1)
        return status

    def clean_up(self, brain: Brain) -> None:
        self._count(-1)

    def _count(self, change: int) -> None:
        for task in self.lineage():
            task.commits += change
