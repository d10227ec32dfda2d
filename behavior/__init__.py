"""Behavior trees. A tree is a value that any number of agents share; a `Brain` is one agent's run of it."""

from behavior.brain import Brain
from behavior.movement.move_to import MoveTo
from behavior.node import Node
from behavior.nodes.gates import Commit, Cooldown, Timeout, When
from behavior.nodes.in_turn import Fallback, Sequence, Shuffle
from behavior.nodes.leaves import Wait
from behavior.nodes.outcomes import Invert, Repeat, Retry, Succeed
from behavior.nodes.parallel import Parallel
from behavior.nodes.scored import Scored
from behavior.nodes.select import Select
from behavior.outline import OutlineRow
from behavior.run_query import RunQuery
from behavior.status import Status

__all__ = [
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
    "Timeout",
    "Wait",
    "When",
]
