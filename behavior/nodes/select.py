"""Choosing by priority, and choosing again when a condition comes true."""

from __future__ import annotations

from typing import TYPE_CHECKING

from behavior import checks
from behavior.node import Node
from behavior.nodes.leaves import Child, as_nodes
from behavior.status import FAILURE, RUNNING, SUCCESS, Status
from behavior.task import Task

if TYPE_CHECKING:
    from behavior.brain import Brain

RETRY = 0.5


class Select(Node):
    """The first child that does not fail. While one runs, an earlier `When` that holds takes over.

    A `When` whose child has failed waits `retry` seconds before it takes over again.
    """

    retry: float

    def __init__(self, *children: Child, retry: float = RETRY) -> None:
        super().__init__(children=as_nodes(children), retry=checks.amount("retry", retry))

    def task(self, parent: Task | None) -> Task:
        return _Selecting(self, parent)


class _Selecting(Task):
    node: Select

    def __init__(self, node: Select, parent: Task | None) -> None:
        super().__init__(node, parent)
        self.guarded = [child for child in self.children if child.watched()]
        self.index = 0
        self.rivals: list[Task] = []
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
        self.index = index
        self.rivals = [child for child in self.children[:index] if child in self.guarded]
        return RUNNING

    def may_start(self, brain: Brain) -> bool:
        return any(child.may_start(brain) for child in self.children)

    def watched(self) -> bool:
        return bool(self.guarded)

    def calls(self, brain: Brain) -> bool:
        return any(child.calls(brain) for child in self.guarded)
