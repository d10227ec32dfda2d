"""Leaves: the game's own functions and generators, and `Wait`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Generator
from functools import partial
from types import BuiltinFunctionType, CoroutineType, FunctionType, GeneratorType, MethodType
from typing import Any, TypeAlias

import numpy as np

from behavior.node import RUNNING, SUCCESS, Action, Node, Status, Task, written
from eqs.base import checks
from eqs.base.value import Value

Child: TypeAlias = Node | Callable[[Any], object]
"""A node, or a function of the brain."""

UNANSWERED = frozenset({FunctionType, MethodType, BuiltinFunctionType, partial, GeneratorType, CoroutineType})
"""What a condition returns when a call was forgotten. Each would count as true for ever."""


def counts_as(answer: object, usual: bool) -> bool:
    """Whether a condition's `answer` is as good as the `usual` one. A mistake is left for a whole tick to name."""
    try:
        return type(answer) not in UNANSWERED and bool(answer) is usual
    except Exception:
        return False


def of_brain(name: str, value: Any, kind: str = "a function of the brain") -> Callable[..., Any]:
    if isinstance(value, type) and issubclass(value, Value):
        raise TypeError(f"{name} must be {kind}, not the class {value.__name__}: write {value.__name__}(...)")
    if not callable(value) or inspect.iscoroutinefunction(value) or inspect.isasyncgenfunction(value):
        raise TypeError(f"{name} must be {kind}, not {value!r}")
    return checks.function(name, value, "the brain")  # type: ignore[no-any-return]


def question(name: str, value: object) -> Callable[..., Any]:
    """A function that answers at once. A generator object would count as true without having run."""
    if inspect.isgeneratorfunction(value):
        raise TypeError(f"{name} must answer at once, but {value!r} is a generator function")
    return of_brain(name, value)


def as_node(name: str, child: object) -> Node:
    """A `child` as a node, be it one or a function of the brain. An error calls it by `name`."""
    if isinstance(child, Node):
        return child
    return Function(of_brain(name, child, "a node or a function of the brain"))


def as_nodes(children: tuple[Child, ...]) -> tuple[Node, ...]:
    return tuple(as_node(f"children[{index}]", child) for index, child in enumerate(children))


class Function(Node):
    """`True` or `None` succeeds, `False` fails, a `Status` is itself. A generator runs while it yields."""

    def __init__(self, function: Callable[[Any], object]) -> None:
        self.function = function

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

    def act(self, brain: Any) -> Status:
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
        if brain.waits_until > brain.time and _innermost(self.generator) is type(brain).wait.__code__:
            self._rest(brain, brain.waits_until)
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

    def clean_up(self, brain: Any) -> None:
        generator, self.generator = self.generator, None
        if generator is not None:
            generator.close()


_IGNORED = (GeneratorType, Status, Node)


def _innermost(generator: Any) -> object:
    """The code in which a generator is paused, through any `yield from`."""
    while isinstance(generator.gi_yieldfrom, GeneratorType):
        generator = generator.gi_yieldfrom
    return generator.gi_code


def _with_its_fix(yielded: Any) -> str:
    if isinstance(yielded, Node):
        return f"the node {yielded.label}, which does not run it: put it in the tree, or use `brain.wait`"
    if isinstance(yielded, Status):
        return f"{yielded!r}, which does not end it: write `return {yielded!r}`"
    return f"the generator {yielded.__name__}(...), which does not run it: write `yield from`, not `yield`"


class Wait(Node):
    """Runs for `seconds` of game time, then succeeds.

    Args:
        seconds: Game seconds.

    >>> from behavior import Brain
    >>> brain = Brain(Wait(1), None)
    >>> brain.tick(1), brain.tick(1)
    (Status.RUNNING, Status.SUCCESS)
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = checks.not_negative("seconds", seconds, infinite=True)

    def task(self, parent: Task | None) -> Task:
        return _Waiting(self, parent)


class _Waiting(Task):
    node: Wait
    until = 0.0

    def tick(self, brain: Any) -> Status:
        if self.status is not RUNNING:
            self.status = RUNNING
            self.until = brain.after(self.node.seconds)
        if brain.time >= self.until:
            return self.end(SUCCESS)
        self._rest(brain, self.until)
        return RUNNING
