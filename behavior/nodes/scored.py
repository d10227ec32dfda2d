"""Choosing by utility."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Real
from typing import TYPE_CHECKING, Any

from behavior import checks
from behavior.node import Node, written
from behavior.nodes.leaves import Child, as_node
from behavior.nodes.select import RETRY
from behavior.status import FAILURE, RUNNING, SUCCESS, Status
from behavior.task import Task

if TYPE_CHECKING:
    from behavior.brain import Brain

    Utility = Callable[[Brain], float] | float


class Scored(Node):
    """The child of highest utility, the earliest among equals. If it fails, the next best.

    A utility is a function of the brain, or a number. Another child takes over when it is ahead by
    `margin`, but not within half a second of its own failure.
    """

    options: tuple[tuple[Utility, Node], ...]
    margin: float

    def __init__(self, *options: tuple[Utility, Child], margin: float = 0) -> None:
        checked = tuple(_option(f"options[{index}]", option) for index, option in enumerate(options))
        children = tuple(child for _, child in checked)
        super().__init__(options=checked, children=children, margin=checks.amount("margin", margin))

    def task(self, parent: Task | None) -> Task:
        return _Scoring(self, parent)


def _option(name: str, option: object) -> tuple[Utility, Node]:
    if not isinstance(option, tuple | list) or len(option) != 2:
        raise TypeError(f"{name} must be a pair (utility, child), not {option!r}")
    utility, child = option
    if not isinstance(utility, Real):
        checks.question(f"the utility of {name}", utility)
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
