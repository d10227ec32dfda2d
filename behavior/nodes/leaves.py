"""Leaves: the game's own functions and generators, and `Wait`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Generator
from types import GeneratorType
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from behavior import checks
from behavior.node import Node, written
from behavior.status import RUNNING, SUCCESS, Status
from behavior.task import Action, Task

if TYPE_CHECKING:
    from behavior.brain import Brain

Child: TypeAlias = "Node | Callable[[Brain], object]"


def as_node(name: str, child: object) -> Node:
    if isinstance(child, Node):
        return child
    if isinstance(child, type) and issubclass(child, Node):
        raise TypeError(f"{name} must be a node, not the class {child.__name__}: write {child.__name__}(...)")
    return Function(checks.of_brain(name, child, "a node or a function of the brain"))


def as_nodes(children: tuple[Child, ...]) -> tuple[Node, ...]:
    return tuple(as_node(f"children[{index}]", child) for index, child in enumerate(children))


class Function(Node):
    """`True` or `None` succeeds, `False` fails, a `Status` is itself. A generator runs while it yields."""

    function: Callable[[Brain], object]

    def __init__(self, function: Callable[[Brain], object]) -> None:
        super().__init__(function=function)

    @functools.cached_property
    def label(self) -> str:
        return written(self.function)

    def __repr__(self) -> str:
        return self.label

    def task(self, parent: Task | None) -> Task:
        return _Call(self, parent)


class _Call(Action):
    def __init__(self, node: Function, parent: Task | None) -> None:
        super().__init__(node, parent)
        self.function = node.function
        self.generator: Generator[Any, None, object] | None = None

    def act(self, brain: Brain) -> Status:
        if self.generator is None:
            returned = self.function(brain)
            if not isinstance(returned, GeneratorType):
                return self._status_of(returned)
            self.generator = returned
        try:
            yielded = next(self.generator)
        except StopIteration as stop:
            self.generator = None
            return self._status_of(stop.value)
        except BaseException:
            self.generator = None
            raise
        if yielded is not None and yielded is not RUNNING and isinstance(yielded, _IGNORED):
            self.clean_up(brain)
            raise TypeError(f"the leaf {self.node} yielded {_with_its_fix(yielded)}")
        return RUNNING

    def _status_of(self, returned: object) -> Status:
        if returned is None or returned is True:
            return SUCCESS
        if type(returned) is Status:
            self.reason = ""
            return returned
        if returned is False or isinstance(returned, np.bool_):
            return SUCCESS if returned else self.fail("returned False")
        raise TypeError(f"the leaf {self.node} must return True, False, None or a Status, not {returned!r}")

    def clean_up(self, brain: Brain) -> None:
        generator, self.generator = self.generator, None
        if generator is not None:
            generator.close()


_IGNORED = (GeneratorType, Status, Node)


def _with_its_fix(yielded: Any) -> str:
    if isinstance(yielded, Node):
        return f"the node {yielded.label}, which does not run it: put it in the tree, or use `brain.wait`"
    if isinstance(yielded, Status):
        return f"{yielded!r}, which does not end it: write `return {yielded!r}`"
    return f"the generator {yielded.__name__}(...), which does not run it: write `yield from`, not `yield`"


class Wait(Node):
    """Runs for `seconds` of game time, then succeeds."""

    seconds: float

    def __init__(self, seconds: float) -> None:
        super().__init__(seconds=checks.amount("seconds", seconds))

    def task(self, parent: Task | None) -> Task:
        return _Waiting(self, parent)


class _Waiting(Task):
    node: Wait
    until = 0.0

    def tick(self, brain: Brain) -> Status:
        if self.status is not RUNNING:
            self.status = RUNNING
            self.until = brain.after(self.node.seconds)
        return RUNNING if brain.time < self.until else self.end(SUCCESS)
