"""Checking many walkers' results in one batch, which costs a fraction of checking each alone."""

from __future__ import annotations

from eqs import Result, World, still_valid


class Rechecks:
    """One world's queue. A walker asks in one tick and reads in its next; the first to read serves all."""

    def __init__(self, world: World) -> None:
        self.waiting: dict[Recheck, None] = {}

    def ask(self, result: Result) -> Recheck:
        recheck = Recheck(self, result)
        self.waiting[recheck] = None
        return recheck

    def serve(self) -> None:
        batch, self.waiting = list(self.waiting), {}
        try:
            verdicts = still_valid([recheck.result for recheck in batch])
        except Exception:
            return  # Each then checks alone, so that the error reaches only the brain that it belongs to.
        for recheck, verdict in zip(batch, verdicts, strict=True):
            recheck.verdict = verdict


class Recheck:
    def __init__(self, queue: Rechecks, result: Result) -> None:
        self.queue = queue
        self.result = result
        self.verdict: bool | None = None

    def passed(self) -> bool:
        if self in self.queue.waiting:
            self.queue.serve()
        return self.result.still_valid() if self.verdict is None else self.verdict

    def withdraw(self) -> None:
        self.queue.waiting.pop(self, None)
