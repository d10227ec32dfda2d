"""Behavior trees. A tree is a value that any number of agents share; a `Brain` is one agent's run of it."""

from behavior.any_percept import AnyPercept
from behavior.brain import Brain, OutlineRow
from behavior.composites import Fallback, Parallel, Scored, Select, Sequence, Shuffle
from behavior.decorators import Commit, Cooldown, Invert, Repeat, Retry, Succeed, Timeout, When
from behavior.leaves import Wait, as_node
from behavior.move_to import MoveTo
from behavior.node import Node, Status, Task
from behavior.run_query import RunQuery

__all__ = [
    "AnyPercept",
    "Brain",
    "Commit",
    "Cooldown",
    "Fallback",
    "Invert",
    "MoveTo",
    "Node",
    "OutlineRow",
    "Parallel",
    "Repeat",
    "Retry",
    "RunQuery",
    "Scored",
    "Select",
    "Sequence",
    "Shuffle",
    "Status",
    "Succeed",
    "Task",
    "Timeout",
    "Wait",
    "When",
    "as_node",
]
