"""A queued query, and the budget that each update has for queued work."""

from __future__ import annotations

from collections.abc import Callable

from eqs.base import checks
from eqs.base.value import Value
from eqs.engine.result import Result
from eqs.parts.params import Params
from eqs.query import EnvQuery
from eqs.things.thing import Thing


class Budget(Value):
    """How much each `world.update` may spend on queued work. Give one of the two.

    Args:
        ms: Milliseconds of wall clock.
        items: A count of generated items. No clock is involved, so it suits lockstep games and replays.

    >>> from physics_bridge.testing import scene
    >>> scene("A").world.budget = Budget(items=500)
    """

    def __init__(self, *, ms: float | None = None, items: int | None = None) -> None:
        if (ms is None) == (items is None):
            raise ValueError(f"Budget takes either ms= or items=, not ms={ms!r} and items={items!r}")
        self.ms = checks.optional(checks.positive, "ms", ms)
        self.items = checks.optional(checks.count, "items", items)


class Request:
    """A queued query. Made by `world.request`.

    Attributes:
        query: What was asked.
        agent: Who asked.
        params: What the caller passed.
        asked_at: The world's time then.
        done: Whether it has been served, with a result or an error. A cancelled request never is.
        cancelled: Whether `cancel` was called in time, or its agent was removed.

    >>> from eqs import Places
    >>> from physics_bridge.testing import scene
    >>> room = scene("A")
    >>> request = room.world.request(EnvQuery(Places((3, 4))), room.agent)
    >>> room.world.update(1 / 60)
    >>> request.result.position
    (3.0, 4.0)
    """

    def __init__(
        self, query: EnvQuery, agent: Thing, params: Params, leave_queue: Callable[[Request], None]
    ) -> None:
        self.query = query
        self.agent = agent
        self.params = params
        self.asked_at = agent.world.time
        self.done = False
        self.cancelled = False
        self._leave_queue = leave_queue
        self._outcome: Result | Exception | None = None

    @property
    def result(self) -> Result | None:
        """None until it is done. Raises the error that the query raised, if it did."""
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome

    def cancel(self) -> None:
        """Take it out of the queue. Once it is done, this does nothing."""
        if not self.done:
            self.cancelled = True
            self._leave_queue(self)

    def settle(self, outcome: Result | Exception) -> None:
        """For the scheduler: give it its `outcome`, unless it was cancelled while it was being served."""
        if not self.cancelled:
            self._outcome, self.done = outcome, True
            self._leave_queue(self)

    def __repr__(self) -> str:
        state = "cancelled" if self.cancelled else "done" if self.done else "waiting"
        return f"<Request for {self.query.label} by {self.agent!r}: {state}>"
