"""One agent's run of a tree."""

import functools
import math
from collections.abc import Iterator
from numbers import Integral
from random import Random
from typing import Any

from behavior import checks
from behavior.nodes.leaves import Child, as_node
from behavior.outline import OutlineRow, as_text, row_of
from behavior.status import FAILURE, RUNNING, Status
from behavior.task import Stopped

_REMOVED = "the agent was removed"

# A sum of sixty times 1/60 may fall short of 1 by rounding, and must still count as a second.
_ALMOST = 1 - 1e-9


class Brain:
    """Runs `tree` for `agent`, which may be any object if no leaf needs a world.

    >>> def reload(brain):
    ...     yield from brain.wait(1)
    ...     brain.board["ammo"] = 6
    >>> brain = Brain(reload, "guard")
    >>> brain.tick(0.5), brain.tick(0.5), brain.tick(0.5), brain.board
    (Status.RUNNING, Status.RUNNING, Status.SUCCESS, {'ammo': 6})
    """

    def __init__(self, tree: Child, agent: Any, seed: int | None = None) -> None:
        if seed is not None and not isinstance(seed, Integral):
            raise TypeError(f"seed must be a whole number or None, not {seed!r}")
        self.tree = as_node("tree", tree)
        self.agent = agent
        self.board: dict[Any, Any] = {}
        self.time = 0.0
        self.dt = 0.0
        self.ticks = 0
        self.stopping = ""
        """Why the brain will stop as soon as the present leaf returns; empty if it will not."""
        self._seed = seed
        self._busy = False
        self._root = self.tree.task(None)
        self._in_world = hasattr(type(agent), "on_remove") and hasattr(type(agent), "draw_seed")
        if self._in_world and not agent.removed:
            agent.on_remove(self._agent_removed)

    def tick(self, dt: float) -> Status:
        """Let `dt` game seconds pass, and run the tree. A finished or stopped tree starts again."""
        if type(dt) is not float or not 0.0 <= dt < math.inf:
            dt = checks.amount("dt", dt)
            if dt == math.inf:
                raise ValueError(f"dt must be finite, not {dt!r}")
        if self._busy:
            raise RuntimeError("a brain cannot be ticked from inside its own tree")
        if self._in_world and self.agent.removed:
            self._stop(_REMOVED)
            return FAILURE
        self.dt = dt
        self.time += dt
        self.ticks += 1
        self._busy = True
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
        self._busy = False
        return status

    def stop(self) -> None:
        """Interrupt whatever runs and free the tree's claims. From inside a leaf, once that returns."""
        self._stop("stop() was called")

    def wait(self, seconds: float) -> Iterator[None]:
        """For a generator leaf: `yield from brain.wait(2)`."""
        until = self.after(checks.amount("seconds", seconds))
        while self.time < until:
            yield

    def after(self, seconds: float) -> float:
        """The `time` from which that many seconds count as having passed."""
        return (self.time + seconds) * _ALMOST

    @functools.cached_property
    def random(self) -> Random:
        """The brain's own random numbers: from `seed`, or else from the agent's stream in its world."""
        seed = self.agent.draw_seed() if self._seed is None and self._in_world else self._seed
        return Random(None if seed is None else int(seed))

    def rows(self) -> list[OutlineRow]:
        """Each node's last status, and why it failed or was stopped, in written order."""
        return [row_of(depth, task) for depth, task in self._root.descend()]

    def outline(self) -> str:
        """The rows as indented text."""
        return as_text(self.rows())

    def __repr__(self) -> str:
        return f"<Brain of {self.agent!r} at {self.time:g} s>"

    def notice_removal(self) -> None:
        """For tasks. A body that a leaf takes out of the space is missed only when someone asks."""
        if self._in_world and self.agent.removed:
            self._agent_removed()

    def _agent_removed(self) -> None:
        self._stop(_REMOVED)

    def _stop(self, reason: str) -> None:
        if self._busy:
            self.stopping = reason
        else:
            self._halt(reason)

    def _halt(self, reason: str, cause: BaseException | None = None) -> None:
        """Run every clean-up, even if some raise. The first error is the one that the caller gets."""
        first = cause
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
            for _, task in self._root.descend():
                task.release()
        finally:
            self._busy = False
            self.stopping = ""
        if first is not None and first is not cause:
            raise first
