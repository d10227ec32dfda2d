"""A brain's tree as rows and as text."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from behavior.status import FAILURE, RUNNING
from behavior.task import Task


class OutlineRow(NamedTuple):
    depth: int
    """0 for the root."""
    label: str
    """The node without its children."""
    status: Literal["idle", "running", "success", "failure", "stopped"]
    """How its last tick ended: "idle" before the first, "stopped" after an interruption."""
    reason: str
    """Why it failed or was stopped, or what a query waits for. Empty where a child's row tells."""


def row_of(depth: int, task: Task) -> OutlineRow:
    label, reason = task.node.label, str(task.reason)
    if task.status is None:
        return OutlineRow(depth, label, "stopped" if reason else "idle", reason)
    if task.status is RUNNING:
        return OutlineRow(depth, label, "running", task.waits_for)
    return OutlineRow(depth, label, task.status.value, reason if task.status is FAILURE else "")


def as_text(rows: Iterable[OutlineRow]) -> str:
    lines = [("  " * row.depth + row.label, row) for row in rows]
    width = max(len(left) for left, _ in lines)
    return "\n".join(
        f"{left:{width}}  {row.status}{': ' if row.reason else ''}{row.reason}" for left, row in lines
    )
