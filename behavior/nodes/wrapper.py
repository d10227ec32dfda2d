"""What the nodes with one child have in common."""

from __future__ import annotations

from typing import TYPE_CHECKING

from behavior.node import Node
from behavior.nodes.leaves import Child, as_node
from behavior.status import RUNNING, Status
from behavior.task import Task

if TYPE_CHECKING:
    from behavior.brain import Brain


class Wrapper(Node):
    child: Node

    def __init__(self, child: Child, **attributes: object) -> None:
        node = as_node("child", child)
        super().__init__(child=node, children=(node,), **attributes)


class Wrapping(Task):
    """A task that fails when its child does. A `Select` looks through it for conditions and cooldowns."""

    def __init__(self, node: Wrapper, parent: Task | None) -> None:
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
