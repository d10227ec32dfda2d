"""Checking many walkers' results in one batch, which costs a fraction of checking each alone."""

from __future__ import annotations

from collections.abc import Callable

from eqs import Result, World, still_valid


class Rechecks:
    """One world's queue. The first in it reads its verdict in its next tick, and that serves them all."""

    def __init__(self, world: World) -> None:
        self.waiting: dict[Recheck, None] = {}

    def serve(self) -> None:
        batch, self.waiting = list(self.waiting), {}
        try:
            verdicts = still_valid([recheck.result for recheck in batch])
        except Exception:
            return  # Each then checks alone, so that the error reaches only the brain that it belongs to.
        for recheck, verdict in zip(batch, verdicts, strict=True):
            recheck.verdict = verdict
            if not verdict:
                recheck.wake()


class Recheck:
    """A place in the queue. `wake` is called if the verdict is bad, so the walker need not keep asking."""

    def __init__(self, queue: Rechecks, result: Result, wake: Callable[[], None]) -> None:
        self.queue = queue
        self.result = result
        self.wake = wake
        self.verdict: bool | None = None
        self.first = not queue.waiting
        queue.waiting[self] = None

    def passed(self) -> bool:
        if self in self.queue.waiting:
            self.queue.serve()
        return self.result.still_valid() if self.verdict is None else self.verdict

    def withdraw(self) -> None:
        self.queue.waiting.pop(self, None)
