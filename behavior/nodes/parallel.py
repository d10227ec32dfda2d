"""Running children side by side."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from behavior.node import Node
from behavior.nodes.leaves import Child, as_nodes
from behavior.status import FAILURE, RUNNING, SUCCESS, Status
from behavior.task import Task

if TYPE_CHECKING:
    from behavior.brain import Brain


class Parallel(Node):
    """Ticks every child that has not ended, in order, and stops the rest once the outcome is settled.

    Until "all": succeeds when all have, fails when one does. Until "any": the other way round.
    """

    until: Literal["all", "any"]

    def __init__(self, *children: Child, until: Literal["all", "any"] = "all") -> None:
        if until not in ("all", "any"):
            raise ValueError(f'until must be "all" or "any", not {until!r}')
        super().__init__(children=as_nodes(children), until=until)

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
