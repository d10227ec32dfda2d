"""A queued query, and how much a frame may spend on such."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from eqs.base import checks
from eqs.base.value import Value
from eqs.batch.batch import Params
from eqs.results.result import Result
from eqs.world.thing import Thing

if TYPE_CHECKING:
    from eqs.query import EnvQuery


class Budget(Value):
    """Milliseconds of wall clock, or a count of items for lockstep games and replays."""

    def __init__(self, *, ms: float | None = None, items: int | None = None) -> None:
        if (ms is None) == (items is None):
            raise ValueError(f"Budget takes either ms= or items=, not ms={ms!r} and items={items!r}")
        self.ms = checks.optional(checks.positive, "ms", ms)
        self.items = checks.optional(checks.count, "items", items)


class Request:
    """Made by `world.request`."""

    def __init__(
        self, query: EnvQuery, agent: Thing, params: Params, leave_queue: Callable[[Request], None]
    ) -> None:
        self.query = query
        self.agent = agent
        self.params = params
        self.asked_at = agent.world.time
        self.done = False
        """Whether it has been served, with a result or an error. A cancelled request never is."""
        self.cancelled = False
        self._leave_queue = leave_queue
        self._result: Result | None = None
        self._error: Exception | None = None

    @property
    def result(self) -> Result | None:
        """None until it is done. Raises the error that the query raised, if it did."""
        if self._error is not None:
            raise self._error
        return self._result

    def cancel(self) -> None:
        """Take it out of the queue. Once it is done, this does nothing."""
        if not self.done:
            self.cancelled = True
            self._leave_queue(self)

    def answer(self, result: Result) -> None:
        self._result, self.done = result, True
        self._leave_queue(self)

    def fail(self, error: Exception) -> None:
        self._error, self.done = error, True
        self._leave_queue(self)

    def __repr__(self) -> str:
        state = "cancelled" if self.cancelled else "done" if self.done else "waiting"
        return f"<Request for {self.query.label} by {self.agent!r}: {state}>"
