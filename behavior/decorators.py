"""Nodes with one child: they decide whether it may run, or what its success or failure means."""

from __future__ import annotations

import math
from collections.abc import Callable

from behavior.any_percept import AnyPercept
from behavior.brain import Brain
from behavior.leaves import UNANSWERED, Child, as_node, question
from behavior.node import FAILURE, RUNNING, SUCCESS, Node, Rest, Status, Task, written
from eqs.base import checks


class Decorator(Node):
    def __init__(self, child: Child) -> None:
        self.child = as_node("child", child)

    @property
    def children(self) -> tuple[Node, ...]:  # type: ignore[override]
        return (self.child,)


class _Decorating(Task):
    """A task that fails when its child does. A `Select` looks through it for conditions and cooldowns."""

    _passes_on = True

    def __init__(self, node: Decorator, parent: Task | None) -> None:
        super().__init__(node, parent)
        self.child = self.children[0]

    def tick(self, brain: Brain) -> Status:
        self.status = RUNNING
        status = self.child.tick(brain)
        return RUNNING if status is RUNNING else self.end_as_child(status)

    def end_as_child(self, status: Status) -> Status:
        self.declined = self.child.declined
        return self.end(status)

    def may_start(self, brain: Brain) -> bool:
        return self.child.may_start(brain)

    def watched(self) -> bool:
        return self.child.watched()

    def calls(self, brain: Brain) -> bool:
        return self.child.calls(brain)

    def _watch_call(self, brain: Brain, rest: Rest) -> bool:
        return self.child._watch_call(brain, rest)


class When(Decorator):
    """Its child's status while `condition(brain)` is true. Once it is false, stops the child and fails.

    Args:
        condition: A function of the brain, asked in every tick; or an `AnyPercept`.
        child: A node, or a function of the brain.

    >>> from behavior import Wait
    >>> brain = Brain(When(lambda brain: brain.time < 2, Wait(9)), None)
    >>> brain.tick(1), brain.tick(1)
    (Status.RUNNING, Status.FAILURE)
    """

    def __init__(self, condition: Callable[[Brain], object], child: Child) -> None:
        self.condition = question("condition", condition)
        super().__init__(child)
        self._is_false = f"{written(condition)} is false"

    def task(self, parent: Task | None) -> Task:
        return _Guarding(self, parent)


class _Guarding(_Decorating):
    def __init__(self, node: When, parent: Task | None) -> None:
        super().__init__(node, parent)
        self.perceives = type(node.condition) is AnyPercept
        # A method is quicker to call than its object.
        self.condition = node.condition.__call__ if self.perceives else node.condition  # type: ignore[operator]
        self.is_false = node._is_false
        self.held_at = 0
        """The tick in which a parent found the condition true. Asking twice could get two answers."""
        self.asked_at = 0
        """The tick in which a resting brain got the `answer`."""
        self.answer: object = None

    def tick(self, brain: Brain) -> Status:
        try:
            holds = self._ask(brain) if self.held_at != brain.ticks else True
            if holds is not True and holds and type(holds) in UNANSWERED:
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
            if not (holds := self._ask(brain)):
                return False
            if type(holds) in UNANSWERED:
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

    def _ask(self, brain: Brain) -> object:
        if self.asked_at != brain.ticks:
            return self.condition(brain)
        self.asked_at = 0
        return self.answer

    def _watch(self, brain: Brain, rest: Rest) -> bool:
        return self._expect(not self.overdue, rest)

    def _watch_call(self, brain: Brain, rest: Rest) -> bool:
        return self._expect(False, rest)

    def _expect(self, usual: bool, rest: Rest) -> bool:
        rest.watches = self.condition, usual, self, rest.watches
        if self.perceives:
            rest.perceives = True
        else:
            rest.functions = self.condition, usual, self, rest.functions
        return True

    def _unanswered(self, returned: object) -> TypeError:
        return TypeError(
            f"the condition {written(self.condition)} must return an answer, not {returned!r}: "
            "call a function, and put a generator in any(...) or all(...)"
        )


class Cooldown(Decorator):
    """Its child's status; then fails for `seconds` after the child succeeds, fails or is stopped.

    A child that never began, being a `When` whose condition was false, starts no cooldown.

    Args:
        seconds: Game seconds.
        child: A node, or a function of the brain.

    >>> brain = Brain(Cooldown(2, lambda brain: True), None)
    >>> brain.tick(1), brain.tick(1), brain.tick(1)
    (Status.SUCCESS, Status.FAILURE, Status.SUCCESS)
    """

    def __init__(self, seconds: float, child: Child) -> None:
        self.seconds = checks.not_negative("seconds", seconds, infinite=True)
        super().__init__(child)

    def task(self, parent: Task | None) -> Task:
        return _Cooling(self, parent)


class _Cooling(_Decorating):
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

    def _watch_call(self, brain: Brain, rest: Rest) -> bool:
        if brain.time >= self.until:
            return self.child._watch_call(brain, rest)
        rest.until = min(rest.until, self.until)
        return self.reason is self.cooling  # The outline has yet to say so.


class Timeout(Decorator):
    """Its child's status for `seconds`; then stops the child and fails.

    Args:
        seconds: Game seconds.
        child: A node, or a function of the brain.

    >>> from behavior import Wait
    >>> brain = Brain(Timeout(1, Wait(9)), None)
    >>> brain.tick(1), brain.tick(1)
    (Status.RUNNING, Status.FAILURE)
    """

    def __init__(self, seconds: float, child: Child) -> None:
        self.seconds = checks.not_negative("seconds", seconds, infinite=True)
        super().__init__(child)

    def task(self, parent: Task | None) -> Task:
        return _Timing(self, parent)


class _Timing(_Decorating):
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

    def _watch(self, brain: Brain, rest: Rest) -> bool:
        rest.until = min(rest.until, self.until)
        return True


class Commit(Decorator):
    """Its child's status. While the child runs, no `When`, `Select` or `Scored` above interrupts it.

    Args:
        child: A node, or a function of the brain.

    >>> from behavior import Wait
    >>> brain = Brain(When(lambda brain: brain.time < 2, Commit(Wait(9))), None)
    >>> brain.tick(1), brain.tick(1)
    (Status.RUNNING, Status.RUNNING)
    """

    def task(self, parent: Task | None) -> Task:
        return _Committing(self, parent)


class _Committing(_Decorating):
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


class Invert(Decorator):
    """Fails when its child succeeds, and succeeds when it fails.

    Args:
        child: A node, or a function of the brain.

    >>> Brain(Invert(lambda brain: True), None).tick(0)
    Status.FAILURE
    """

    def task(self, parent: Task | None) -> Task:
        return _Forgiving(self, parent, on_success=FAILURE)


class Succeed(Decorator):
    """Succeeds when its child succeeds or fails.

    Args:
        child: A node, or a function of the brain.

    >>> Brain(Succeed(lambda brain: False), None).tick(0)
    Status.SUCCESS
    """

    def task(self, parent: Task | None) -> Task:
        return _Forgiving(self, parent, on_success=SUCCESS)


class _Forgiving(Task):
    _passes_on = True

    def __init__(self, node: Decorator, parent: Task | None, on_success: Status) -> None:
        super().__init__(node, parent)
        self.on_success = on_success

    def tick(self, brain: Brain) -> Status:
        self.status = RUNNING
        status = self.children[0].tick(brain)
        if status is RUNNING:
            return RUNNING
        return self.end(SUCCESS) if status is FAILURE else self.end(self.on_success, "its child succeeded")


class Repeat(Decorator):
    """Starts its child again in the tick after a success, up to `times` in all. A failure fails it.

    Args:
        child: A node, or a function of the brain.
        times: None for no end.

    >>> brain = Brain(Repeat(lambda brain: True, times=2), None)
    >>> brain.tick(0), brain.tick(0)
    (Status.RUNNING, Status.SUCCESS)
    """

    def __init__(self, child: Child, times: int | None = None) -> None:
        super().__init__(child)
        self.times = None if times is None else checks.count("times", times)

    def task(self, parent: Task | None) -> Task:
        return _Looping(self, parent, again_on=SUCCESS, times=self.times or math.inf)


class Retry(Decorator):
    """Starts its child again in the tick after a failure, up to `times` in all. A success ends it.

    Args:
        child: A node, or a function of the brain.
        times: The most tries.

    >>> brain = Brain(Retry(lambda brain: False, times=2), None)
    >>> brain.tick(0), brain.tick(0)
    (Status.RUNNING, Status.FAILURE)
    """

    def __init__(self, child: Child, times: int) -> None:
        super().__init__(child)
        self.times = checks.count("times", times)

    def task(self, parent: Task | None) -> Task:
        return _Looping(self, parent, again_on=FAILURE, times=self.times)


class _Looping(_Decorating):
    def __init__(self, node: Decorator, parent: Task | None, again_on: Status, times: float) -> None:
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
