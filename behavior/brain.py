"""One agent's run of a tree."""

import math
import sys
from collections.abc import Callable, Iterable, Iterator
from random import Random
from typing import Any, Literal, NamedTuple
from weakref import WeakKeyDictionary

from behavior.leaves import Child, as_node, counts_as
from behavior.node import FAILURE, RUNNING, Rest, Status, Stopped, Task, Watch
from eqs.base import checks
from eqs.things.questions import Questions
from eqs.things.thing import Thing

_FOR_EVER = math.inf
_REMOVED = "the agent was removed"

# A sum of sixty times 1/60 may fall short of 1 by rounding, and must still count as a second.
_ALMOST = 1 - 1e-9


class OutlineRow(NamedTuple):
    """One node, as `brain.rows()` lists them.

    Attributes:
        depth: 0 for the root.
        label: The node without its children.
        status: How its last tick ended: "idle" before the first, "stopped" after an interruption.
        reason: Why it failed or was stopped, or what a query waits for. Empty where a child's row tells.
    """

    depth: int
    label: str
    status: Literal["idle", "running", "success", "failure", "stopped"]
    reason: str


class Brain:
    """One agent's run of a tree.

    Args:
        tree: A node, or a function of the brain.
        agent: A thing; or any object, if no leaf needs a world.
        seed: Of `random`. By default it comes from the agent's stream in its world.

    Attributes:
        board: The brain's own dict.
        time: The sum of every tick's `dt`.
        dt: The last of them.
        ticks: Their count.

    >>> def reload(brain):
    ...     yield from brain.wait(1)
    ...     brain.board["ammo"] = 6
    >>> brain = Brain(reload, "guard")
    >>> brain.tick(0.5), brain.tick(0.5), brain.tick(0.5), brain.board
    (Status.RUNNING, Status.RUNNING, Status.SUCCESS, {'ammo': 6})
    """

    # What a tick reads is kept in the object itself. A game may still add attributes of its own.
    __slots__ = (
        *("board", "time", "dt", "ticks", "stopping", "agent", "_busy", "_departing", "_in_world"),
        *("_rests_until", "_watches", "_awaited", "_key", "_value", "rest", "waits_until", "_root"),
        *("_functions", "_questions", "_slot", "_changes"),
        *("__dict__", "__weakref__"),
    )

    def __init__(self, tree: Child, agent: Any, seed: int | None = None) -> None:
        self._seed = checks.optional(checks.whole, "seed", seed)
        self._random: Random | None = None
        self.tree = as_node("tree", tree)
        self.agent = agent
        self.board: dict[Any, Any] = {}
        self.time = 0.0
        self.dt = 0.0
        self.ticks = 0
        self.stopping = ""
        """Why the brain will stop as soon as the present leaf returns; empty if it will not."""
        self.rest: Rest | None = None  # Set by a leaf that has begun to wait in this tick.
        self._rests_until = 0.0
        self._watches: Watch | None = None
        self._functions: Watch | None = None  # Those that need asking while its percepts stay the same.
        self._questions: Questions | None = None  # Its agent's, if that spares it any.
        self._slot = agent.slot if isinstance(agent, Thing) else -1
        self._changes = math.nan  # The agent's count there, when all last gave their usual answers.
        self._awaited: Any = None
        self._key: object = None
        self._value: object = None
        self.waits_until = 0.0  # When the last `wait` ends.
        self._busy = False
        self._root = self.tree.task(None)
        self.tasks = [task for _, task in self._root.descend()]
        self._in_world = isinstance(agent, Thing)
        self._departing: object = self._in_world
        """False, as long as the agent is sure to be in its world. That is quicker to ask than `removed`."""
        if self._in_world and not agent.removed:
            self._departing = agent.world.physics.departing
            agent.on_remove(self._agent_removed)
            brains_in(agent.world)[self] = None

    def tick(self, dt: float) -> Status:
        """Let `dt` game seconds pass, and run the tree. A finished or stopped tree starts again."""
        if self._busy:
            raise RuntimeError("a brain cannot be ticked from inside its own tree")
        if dt != self.dt:
            self.dt = dt if type(dt) is float and 0.0 <= dt < _FOR_EVER else checks.not_negative("dt", dt)
        if self._departing and self.agent.removed:
            self._stop(_REMOVED)
            return FAILURE
        self.time = time = self.time + self.dt
        self.ticks += 1
        if time >= self._rests_until:
            return self._run_tree()
        if self._questions is None:
            watch = self._watches
        elif (changes := self._questions.changes[self._slot]) == self._changes:
            watch = self._functions
        else:
            watch, self._changes = self._watches, changes
        while watch is not None:
            condition, usual, guard, watch = watch
            self._busy = True
            try:
                answer = condition(self)
            except BaseException as error:
                if isinstance(error, Exception):
                    guard.blame(error)
                self._halt(f"{type(error).__name__} was raised", error)
                raise
            self._busy = False
            if (answer is not usual and not counts_as(answer, usual)) or self.stopping:
                return self._wake(guard, answer)
        awaited = self._awaited
        if awaited is not None and (awaited.done or self.board.get(self._key) is not self._value):
            return self._wake(None, None)
        return RUNNING

    def _wake(self, last: Any, answer: object) -> Status:
        """Run a tree that rested, and ask no condition twice: all gave their usual answers, up to the `last`."""
        watch = self._watches
        while watch is not None:
            _, usual, guard, watch = watch
            guard.asked_at, guard.answer = self.ticks, usual
            if guard is last:
                guard.answer, watch, self._changes = answer, None, math.nan
        return self._run_tree()

    def _run_tree(self) -> Status:
        self._busy, self.rest, self._rests_until = True, None, 0.0
        try:
            status = self._root.tick(self)
        except Stopped:
            pass
        except BaseException as error:
            self._halt(f"{type(error).__name__} was raised", error)
            raise
        if self.stopping:
            self._halt(self.stopping)
            return FAILURE
        rest: Rest | None = self.rest
        self.rest = None  # A crowd's would slow the garbage collector.
        if rest is not None and rest.settle(self):
            if rest.watches != self._watches:
                self._watches, self._functions, self._changes = rest.watches, rest.functions, math.nan
                self._questions = self.agent.questions if rest.perceives else None
            # Copied, since each object that a tick reads is a cache miss.
            self._rests_until, self._awaited, (self._key, self._value) = rest.until, rest.awaited, rest.entry
        self._busy = False
        return status

    def stop(self) -> None:
        """Interrupt whatever runs and free the tree's claims. From inside a leaf, once that returns."""
        self._stop("stop() was called")

    def wait(self, seconds: float) -> Iterator[None]:
        """For a generator leaf, to last that many `seconds`: `yield from brain.wait(2)`."""
        until = self.after(checks.not_negative("seconds", seconds, infinite=True))
        while self.time < until:
            self.waits_until = until
            yield

    def after(self, seconds: float) -> float:
        """The `time` from which that many `seconds` count as having passed."""
        return (self.time + seconds) * _ALMOST

    @property
    def random(self) -> Random:
        """The brain's own random numbers: from `seed`, or else from the agent's stream in its world."""
        if self._random is None:  # A `cached_property` would make a `__dict__`, which slows every tick.
            seed = self.agent.draw_seed() if self._seed is None and self._in_world else self._seed
            self._random = Random(seed)
        return self._random

    @random.setter
    def random(self, random: Random) -> None:
        self._random = random

    def rows(self) -> list[OutlineRow]:
        """Each node's last status, and why it failed or was stopped, in written order."""
        return [row_of(depth, task) for depth, task in self._root.descend()]

    def outline(self) -> str:
        """The rows as indented text."""
        return _as_text(self.rows())

    def __del__(self, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        """Its walk and its claims end with it: in the next update, since this may be called at any moment."""
        if is_exiting():  # Python 3.12 can crash if its last collection of garbage makes many objects.
            return
        if getattr(self, "_in_world", False) and self.ticks and self.agent.slot >= 0:
            self.agent.world.steering.deferred.extend(task.release for task in self.tasks)
        else:  # Cycles would be left to the garbage collector, whose pauses grow with a crowd.
            for task in getattr(self, "tasks", ()):
                task.parent, task._watchers, task.claimants = None, (), ()

    def __repr__(self) -> str:
        return f"<Brain of {self.agent!r} at {self.time:g} s>"

    def notice_removal(self) -> None:
        """For tasks. A body that a leaf takes out of the space is missed only when someone asks."""
        if self._departing and self.agent.removed:
            self._agent_removed()

    def _agent_removed(self) -> None:
        self._departing = True
        self._stop(_REMOVED)

    def _stop(self, reason: str) -> None:
        if self._busy:
            self.stopping = reason
        else:
            self._halt(reason)

    def _halt(self, reason: str, cause: BaseException | None = None) -> None:
        """Run every clean-up, even if some raise. The first error is the one that the caller gets."""
        first, self._rests_until, self._changes = cause, 0.0, math.nan
        self._busy = True
        try:
            while self._root.status is RUNNING:
                try:
                    self._root.halt(self, reason)
                except Exception as error:
                    if first is None:
                        first = error
                    else:
                        first.add_note(" ".join([f"then {error!r} was raised", *error.__notes__]))
            for task in self.tasks:
                task.release()
        finally:
            self._busy = False
            self.stopping = ""
        if first is not None and first is not cause:
            raise first


_brains: WeakKeyDictionary[object, WeakKeyDictionary[Brain, None]] = WeakKeyDictionary()


def brains_in(world: object) -> WeakKeyDictionary[Brain, None]:
    """The living brains of a world's things, oldest first."""
    if world not in _brains:
        _brains[world] = WeakKeyDictionary()
    return _brains[world]


def row_of(depth: int, task: Task) -> OutlineRow:
    label, reason = task.node.label, str(task.reason)
    if task.status is None:
        return OutlineRow(depth, label, "stopped" if reason else "idle", reason)
    if task.status is RUNNING:
        return OutlineRow(depth, label, "running", task.waits_for)
    return OutlineRow(depth, label, task.status.value, reason if task.status is FAILURE else "")


def _as_text(rows: Iterable[OutlineRow]) -> str:
    lines = [("  " * row.depth + row.label, row) for row in rows]
    width = max(len(left) for left, _ in lines)
    return "\n".join(
        f"{left:{width}}  {row.status}{': ' if row.reason else ''}{row.reason}" for left, row in lines
    )
