"""Nodes with several children: in turn, side by side, by priority and by utility."""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import accumulate
from numbers import Real
from typing import Any, Literal

from behavior.brain import Brain
from behavior.leaves import Child, as_node, as_nodes, question
from behavior.node import FAILURE, RUNNING, SUCCESS, Node, Rest, Status, Task, written
from eqs.base import checks

RETRY = 0.5
Utility = Callable[[Brain], float] | float


class _Composite(Node):
    def __init__(self, *children: Child) -> None:
        self.children = as_nodes(children)


class Sequence(_Composite):
    """Goes on to the next child, within the tick, after a success. Fails when a child does.

    Args:
        children: Nodes, or functions of the brain.

    >>> Brain(Sequence(lambda brain: True, lambda brain: False), None).tick(0)
    Status.FAILURE
    """

    def task(self, parent: Task | None) -> Task:
        return _InTurn(self, parent, goes_on=SUCCESS)


class Fallback(_Composite):
    """Goes on to the next child, within the tick, after a failure. Succeeds when a child does.

    Args:
        children: Nodes, or functions of the brain.

    >>> Brain(Fallback(lambda brain: False, lambda brain: True), None).tick(0)
    Status.SUCCESS
    """

    def task(self, parent: Task | None) -> Task:
        return _InTurn(self, parent, goes_on=FAILURE)


class Shuffle(_Composite):
    """A `Fallback` that draws a new order from `brain.random` each time it starts.

    Args:
        children: Nodes, or functions of the brain.

    >>> Brain(Shuffle(lambda brain: False, lambda brain: True), None, seed=1).tick(0)
    Status.SUCCESS
    """

    def task(self, parent: Task | None) -> Task:
        return _InTurn(self, parent, goes_on=FAILURE, shuffled=True)


class _InTurn(Task):
    _passes_on = True

    def __init__(self, node: Node, parent: Task | None, goes_on: Status, shuffled: bool = False) -> None:
        super().__init__(node, parent)
        self.goes_on = goes_on
        self.shuffled = shuffled
        self.order = self.children
        self.index = 0

    def tick(self, brain: Brain) -> Status:
        if self.status is not RUNNING:
            self.status = RUNNING
            self.index = 0
            if self.shuffled:
                self.order = brain.random.sample(self.children, len(self.children))
        committed = self.commits
        while self.index < len(self.order):
            if committed and self.must_give_way():
                return RUNNING
            status = self.order[self.index].tick(brain)
            if status is RUNNING:
                return RUNNING
            if status is not self.goes_on:
                return self.end(status)
            self.index += 1
        return self.end(self.goes_on)


class Parallel(Node):
    """Ticks every child that has not ended, in order, and stops the rest once the outcome is settled.

    Until "all": succeeds when all have, fails when one does. Until "any": the other way round.

    Args:
        children: Nodes, or functions of the brain.
        until: "all" or "any".

    >>> from behavior import Wait
    >>> Brain(Parallel(Wait(9), Wait(0), until="any"), None).tick(0)
    Status.SUCCESS
    """

    def __init__(self, *children: Child, until: Literal["all", "any"] = "all") -> None:
        if until not in ("all", "any"):
            raise ValueError(f'until must be "all" or "any", not {until!r}')
        self.children = as_nodes(children)
        self.until = until

    def task(self, parent: Task | None) -> Task:
        return _SideBySide(self, parent)


class _SideBySide(Task):
    def __init__(self, node: Parallel, parent: Task | None) -> None:
        super().__init__(node, parent)
        self.settles, self.otherwise = (FAILURE, SUCCESS) if node.until == "all" else (SUCCESS, FAILURE)

    def tick(self, brain: Brain) -> Status:
        starting = self.status is not RUNNING
        self.status = RUNNING
        unfinished = False
        for child in self.children:
            if starting or child.status is RUNNING:
                status = child.tick(brain)
                if status is self.settles:
                    for other in self.children:
                        other.halt(brain, f"{child.node.label} settled the Parallel")
                    return self.end(status)
                unfinished |= status is RUNNING
        return RUNNING if unfinished else self.end(self.otherwise)


class Select(Node):
    """The first child that does not fail. While one runs, an earlier `When` that holds takes over.

    A `When` whose child has failed waits `retry` seconds before it takes over again.

    Args:
        children: Nodes, or functions of the brain. The first has the highest priority.
        retry: Game seconds.

    >>> from behavior import Wait, When
    >>> brain = Brain(Select(When(lambda brain: brain.time > 1, Wait(0)), Wait(9)), None)
    >>> brain.tick(1), brain.tick(1)
    (Status.RUNNING, Status.SUCCESS)
    """

    def __init__(self, *children: Child, retry: float = RETRY) -> None:
        self.children = as_nodes(children)
        self.retry = checks.not_negative("retry", retry, infinite=True)

    def task(self, parent: Task | None) -> Task:
        return _Selecting(self, parent)


class _Selecting(Task):
    node: Select
    _passes_on = True

    def __init__(self, node: Select, parent: Task | None) -> None:
        super().__init__(node, parent)
        self.guarded = tuple([child for child in self.children if child.watched()])
        self.guards_before = tuple(accumulate((child in self.guarded for child in self.children), initial=0))
        self.index = 0
        self.rivals: tuple[Task, ...] = ()
        """The guarded children before the one that runs."""

    def tick(self, brain: Brain) -> Status:
        if self.status is not RUNNING:
            self.status = RUNNING
            return self._try_from(0, brain, afresh=True)
        self.overdue = False
        for rival in self.rivals:
            if rival.rests_until <= brain.time and rival.calls(brain):
                if self.commits:
                    self.overdue = True
                    break
                self.children[self.index].halt(brain, f"{rival.node.label} took over")
                return self._try_from(self.children.index(rival), brain, afresh=False)
        committed = self.commits
        child = self.children[self.index]
        status = child.tick(brain)
        if status is RUNNING:
            return RUNNING
        if status is SUCCESS:
            return self.end(SUCCESS)
        if not child.declined:
            child.rests_until = brain.after(self.node.retry)
        if committed and self.index + 1 < len(self.children) and self.must_give_way():
            return self._stay_at(self.index + 1)
        return self._try_from(self.index + 1, brain, afresh=False)

    def _watch(self, brain: Brain, rest: Rest) -> bool:
        for rival in reversed(self.rivals):
            if rival.rests_until > brain.time:
                rest.until = min(rest.until, rival.rests_until)
            elif self.overdue or not rival._watch_call(brain, rest):
                return False
        return True

    def _try_from(self, first: int, brain: Brain, afresh: bool) -> Status:
        self.declined = afresh
        for child in self.children[first:]:
            if afresh:
                child.rests_until = 0.0
            elif child.rests_until > brain.time and child in self.guarded:
                continue
            status = child.tick(brain)
            if status is RUNNING:
                return self._stay_at(self.children.index(child))
            if status is SUCCESS:
                return self.end(SUCCESS)
            if not child.declined:
                self.declined = False
                child.rests_until = brain.after(self.node.retry)
        return self.end(FAILURE)

    def _stay_at(self, index: int) -> Status:
        self.index, self.rivals = index, self.guarded[: self.guards_before[index]]
        return RUNNING

    def may_start(self, brain: Brain) -> bool:
        return any(child.may_start(brain) for child in self.children)

    def watched(self) -> bool:
        return bool(self.guarded)

    def calls(self, brain: Brain) -> bool:
        return any(child.calls(brain) for child in self.guarded)


class Scored(Node):
    """The child of highest utility, the earliest among equals. If it fails, the next best.

    A utility is a function of the brain, or a number. Another child takes over when it is ahead by
    `margin`, but not within half a second of its own failure.

    Args:
        options: Pairs (utility, child).
        margin: The lead that another child needs to take over.

    >>> from behavior import Wait
    >>> Brain(Scored((0.2, Wait(9)), (0.7, Wait(0))), None).tick(0)
    Status.SUCCESS
    """

    def __init__(self, *options: tuple[Utility, Child], margin: float = 0) -> None:
        self.options = tuple(_option(f"options[{index}]", option) for index, option in enumerate(options))
        self.margin = checks.not_negative("margin", margin, infinite=True)

    @property
    def children(self) -> tuple[Node, ...]:  # type: ignore[override]
        return tuple(child for _, child in self.options)

    def task(self, parent: Task | None) -> Task:
        return _Scoring(self, parent)


def _option(name: str, option: object) -> tuple[Utility, Node]:
    if not isinstance(option, tuple | list) or len(option) != 2:
        raise TypeError(f"{name} must be a pair (utility, child), not {option!r}")
    utility, child = option
    if not isinstance(utility, Real):
        question(f"the utility of {name}", utility)
    elif math.isnan(utility := float(utility)):
        raise ValueError(f"the utility of {name} must be a number, not {utility!r}")
    return utility, as_node(f"the child of {name}", child)


def _number(utility: Utility, returned: Any) -> float:
    try:
        return math.ldexp(returned, 0)  # Unlike float(), this takes no text.
    except TypeError:
        raise TypeError(f"the utility {written(utility)} must return a number, not {returned!r}") from None


class _Scoring(Task):
    node: Scored
    current: Task | None = None

    def tick(self, brain: Brain) -> Status:
        if self.status is not RUNNING:
            self.status = RUNNING
            self.current = None
            for child in self.children:
                child.rests_until = 0.0
        committed = self.commits
        for child in self._candidates(brain):
            if committed and child is not self.current and self.must_give_way():
                self.current = None
                return RUNNING
            self.current = child
            status = child.tick(brain)
            if status is not FAILURE:
                return self.end(SUCCESS) if status is SUCCESS else RUNNING
            if not child.declined:
                child.rests_until = brain.after(RETRY)
        return self.end(FAILURE)

    def _candidates(self, brain: Brain) -> list[Task]:
        """The children in the order in which to try them. Stops the one that runs, if it is beaten."""
        utilities = self._utilities(brain)
        rested = [child for child in self.children if child.rests_until <= brain.time]
        ranked = sorted(rested, key=utilities.__getitem__, reverse=True)
        current = self.current
        self.overdue = False
        if current is None:
            return ranked
        for place, rival in enumerate(ranked):
            lead = utilities[rival] - utilities[current]
            if not (lead > 0 and lead >= self.node.margin):
                break
            if rival.may_start(brain):
                if self.commits:
                    self.overdue = True
                    break
                scores = f"{utilities[rival]:g} against {utilities[current]:g}"
                current.halt(brain, f"{rival.node.label} took over, with {scores}")
                return ranked[place:]
        return [current, *(child for child in ranked if child is not current)]

    def _utilities(self, brain: Brain) -> dict[Task, float]:
        utilities = {}
        for (utility, _), child in zip(self.node.options, self.children, strict=True):
            try:
                value = utility(brain) if callable(utility) else utility
                utilities[child] = value = value if type(value) is float else _number(utility, value)
                if math.isnan(value):
                    raise ValueError(f"the utility {written(utility)} must return a number, not NaN")
            except Exception as error:
                error.add_note(f"in the utility of {child.place()}")
                raise
        return utilities
