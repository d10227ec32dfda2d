"""A node is a value that any number of agents share. A task is one brain's state at one node.

`brain` is a `behavior.Brain` throughout. That class is built on this module, so it is not named here.
"""

from __future__ import annotations

import functools
import inspect
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from enum import Enum
from typing import Any, Final

from eqs.base.value import Value, parameters, source


class Status(Enum):
    """How a tick ends: `RUNNING`, `SUCCESS` or `FAILURE`.

    Only `FAILURE` is false, so a leaf that returns a status also serves as a condition.
    """

    RUNNING = "running"
    SUCCESS = "success"
    FAILURE = "failure"

    def __bool__(self) -> bool:
        return self is not FAILURE

    def __repr__(self) -> str:
        return f"Status.{self.name}"


# Looking a member up on its enum costs about as much as ticking a node.
RUNNING: Final = Status.RUNNING
SUCCESS: Final = Status.SUCCESS
FAILURE: Final = Status.FAILURE


class Node(Value):
    """Any node of a tree. All that changes as it runs is in the `Task` that each brain makes of it.

    Attributes:
        children: The nodes below it.
    """

    children: tuple[Node, ...] = ()

    @abstractmethod
    def task(self, parent: Task | None) -> Task:
        """Fresh state for one brain's run of this node, below the `parent` task."""

    @functools.cached_property
    def label(self) -> str:
        """The node without its children: `Timeout(2)`."""
        shown = ", ".join(text for name, text in self._written() if name not in _BRANCHES)
        return f"{type(self).__name__}({shown})" if shown else type(self).__name__

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(text for _, text in self._written())})"

    def _written(self) -> Iterator[tuple[str, str]]:
        for name, parameter in parameters(type(self)).items():
            if name not in vars(self):  # A user's node may keep an argument under another name.
                continue
            value = vars(self)[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                yield from ((name, written(member)) for member in value)
            elif parameter.kind is parameter.VAR_KEYWORD:
                yield from ((name, f"{key}={written(member)}") for key, member in value)
            elif parameter.default is parameter.empty:
                yield name, written(value)
            elif value != parameter.default:
                yield name, f"{name}={written(value)}"


_BRANCHES = ("child", "children", "options")


def written(value: object) -> str:
    """An argument as one would write it in a tree."""
    match value:
        case (first, Node() as child):
            return f"({written(first)}, {child!r})"
        case functools.partial():
            return written(value.func)
    return value.__name__ if inspect.isroutine(value) else source(value)


class Stopped(Exception):
    """Unwinds a tick in which the brain was stopped."""


Watch = tuple[Callable[[Any], object], bool, Any, "Watch | None"]
"""A `When`'s condition, the answer that changes nothing, its task, and the next that a tick would ask."""


class Rest:
    """A tree that waits. Most ticks find it so, and need only ask its conditions and look at what it waits for."""

    __slots__ = ("_leaf", "awaited", "entry", "functions", "perceives", "until", "watches")

    def __init__(self, leaf: Task, until: float, awaited: Any, entry: tuple[object, object]) -> None:
        self._leaf, self.until, self.awaited, self.entry = leaf, until, awaited, entry
        self.watches: Watch | None = None
        """A chain is quicker to go through than a list. It is built from its end."""
        self.functions: Watch | None = None
        """The same without any `AnyPercept`, and whether there is one."""
        self.perceives = False

    def settle(self, brain: Any) -> bool:
        """After the tick in which the leaf came to rest: whether the tasks above it can rest too."""
        for task in self._leaf._watchers:
            if not task._watch(brain, self):
                return False
        return self._leaf.status is RUNNING


class Task(ABC):
    """One brain's state at one node. Subclass it and write `tick`, for a `Node` of your own.

    Args:
        node: The node that it runs.
        parent: The task above it, or None at the root.

    Attributes:
        children: A task for each of the node's children.
    """

    waits_for = ""
    """What the outline says of it while it runs."""
    _passes_on = False
    """Whether, while a child runs, its tick only checks what `_watch` notes and then ticks that child."""

    def __init__(self, node: Node, parent: Task | None) -> None:
        self.node = node
        self.parent = parent
        self._may_rest: bool = parent is None or (parent._may_rest and parent._passes_on)
        self._watchers: tuple[Task, ...] = () if parent is None else parent._watchers
        """The tasks above it that have a `_watch`, the nearest first."""
        if parent is not None and type(parent)._watch is not Task._watch:
            self._watchers = parent, *self._watchers
        self.children: list[Task] = [child.task(self) for child in node.children]
        self.status: Status | None = None
        """`None` before the first tick, and after an interruption."""
        self.reason: object = ""
        """Why it last failed or was stopped, by its `str`."""
        self.declined = False
        """Its last failure was only a false condition or a cooldown."""
        self.rests_until = 0.0
        """Having failed, it takes over from no sibling before this time."""
        self.commits = 0
        """How many `Commit`s run below it."""
        self.overdue = False
        """It would have interrupted its child in this tick, but for a `Commit`."""
        self.claimants: tuple[Task, ...] = ()
        """The leaves below it that have asked for something during this run of it."""

    @abstractmethod
    def tick(self, brain: Any) -> Status:
        """Do one tick's work for the `brain`, and return `RUNNING` or `self.end(...)`.

        Set `status` to `RUNNING` before ticking a child, so that `halt` finds it after an error.
        """

    def may_start(self, brain: Any) -> bool:
        """False if a condition or a cooldown would fail it at once for this `brain`: no reason to interrupt another."""
        return True

    def watched(self) -> bool:
        """Whether it begins with a `When`, which a `Select` above must keep an eye on."""
        return False

    def calls(self, brain: Any) -> bool:
        """Whether that `When` wants to take over in this `brain`."""
        return False

    def _watch(self, brain: Any, rest: Rest) -> bool:
        """Note what could make it do otherwise while a leaf below it rests. False if it cannot say."""
        return True

    def _watch_call(self, brain: Any, rest: Rest) -> bool:
        """The same, for one that a `Select` keeps an eye on while another of its children runs."""
        return False

    def _rest(
        self,
        brain: Any,
        until: float = math.inf,
        awaited: Any = None,
        entry: tuple[object, object] = (None, None),
    ) -> None:
        """For a leaf with nothing to do until that time, or until `awaited.done` or the board's `entry` changes."""
        if self._may_rest:
            brain.rest = Rest(self, until, awaited, entry)

    def clean_up(self, brain: Any) -> None:  # noqa: B027 - most tasks have nothing to undo
        """Called once when the `brain` interrupts it, after its children's clean-ups."""

    def release(self) -> None:  # noqa: B027 - most tasks hold nothing
        """Give up what it holds in the world: a claim, or a walk."""

    def end(self, status: Status, reason: str = "") -> Status:
        """Finish with this `status`, and return it. The outline shows the `reason`."""
        self.status = status
        self.reason = reason
        if self.claimants:
            self._drop_claimants(release=status is FAILURE)
        return status

    def halt(self, brain: Any, reason: str) -> None:
        """Stop it if it runs in the `brain`, leaves first, and show the `reason` in the outline.

        If a clean-up raises, the next call goes on from there.
        """
        if self.status is RUNNING:
            for child in self.children:
                child.halt(brain, reason)
            self.status = None
            self.reason = reason
            self._drop_claimants(release=True)
            try:
                self.clean_up(brain)
            except Exception as error:
                error.add_note(f"while stopping {self.place()}")
                raise

    def _drop_claimants(self, release: bool) -> None:
        claimants, self.claimants = self.claimants, ()
        if release:
            for claimant in claimants:
                claimant.release()

    def must_give_way(self) -> bool:
        """Whether an interruption was waiting for the `Commit` that has just ended."""
        return any(task.overdue and not task.commits for task in self.lineage())

    def blame(self, error: Exception) -> None:
        """Note its place in the tree on an `error` that arose in it."""
        self.reason = f"raised {error!r}"
        error.add_note(f"in the tree at {self.place()}")

    def lineage(self) -> Iterator[Task]:
        """Itself, its parent, and so on up to the root."""
        task: Task | None = self
        while task is not None:
            yield task
            task = task.parent

    def descend(self, depth: int = 0) -> Iterator[tuple[int, Task]]:
        """Itself at this `depth`, and then every task below it at its own."""
        yield depth, self
        for child in self.children:
            yield from child.descend(depth + 1)

    def place(self) -> str:
        """The way from the root, with each child's index: `Select > [1] When(hurt) > flee`."""
        if self.parent is None:
            return self.node.label
        siblings = self.parent.children
        index = f"[{siblings.index(self)}] " if len(siblings) > 1 else ""
        return f"{self.parent.place()} > {index}{self.node.label}"


class Action(Task):
    """The task of a leaf. Nothing acts once the brain is stopped, and an error names its place."""

    @abstractmethod
    def act(self, brain: Any) -> Status:
        """Do one tick's work. `status` is still that of the tick before."""

    def tick(self, brain: Any) -> Status:
        if self.status is not RUNNING:
            brain.notice_removal()
        if brain.stopping:
            raise Stopped
        try:
            self.status = status = self.act(brain)
        except Exception as error:
            self.blame(error)
            self.halt(brain, str(self.reason))
            self.status = FAILURE
            raise
        if brain.stopping:
            raise Stopped
        return status

    def fail(self, reason: object) -> Status:
        self.reason = reason
        return FAILURE
