"""Nodes that run their children one after another, and never interrupt one."""

from __future__ import annotations

from typing import TYPE_CHECKING

from behavior.node import Node
from behavior.nodes.leaves import Child, as_nodes
from behavior.status import FAILURE, RUNNING, SUCCESS, Status
from behavior.task import Task

if TYPE_CHECKING:
    from behavior.brain import Brain


class _Composite(Node):
    def __init__(self, *children: Child) -> None:
        super().__init__(children=as_nodes(children))


class Sequence(_Composite):
    """Goes on to the next child, within the tick, after a success. Fails when a child does."""

    def task(self, parent: Task | None) -> Task:
        return _InTurn(self, parent, goes_on=SUCCESS)


class Fallback(_Composite):
    """Goes on to the next child, within the tick, after a failure. Succeeds when a child does."""

    def task(self, parent: Task | None) -> Task:
        return _InTurn(self, parent, goes_on=FAILURE)


class Shuffle(_Composite):
    """A `Fallback` that draws a new order from `brain.random` each time it starts."""

    def task(self, parent: Task | None) -> Task:
        return _InTurn(self, parent, goes_on=FAILURE, shuffled=True)


class _InTurn(Task):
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
