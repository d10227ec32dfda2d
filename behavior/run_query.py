"""The leaf that asks a query."""

from __future__ import annotations

import contextlib
import functools
from typing import Any

from behavior.brain import Brain
from behavior.node import RUNNING, SUCCESS, Action, Node, Status, Task
from eqs import Anchor, EnvQuery, Request, Result, Thing
from eqs.base import checks


class RunQuery(Node):
    """Queues `query`, runs until it is served, and puts the `Result` on the board. Fails if that is empty.

    A param that is a function of the brain is called when the query is queued. A claim that the result
    makes ends when a branch round this leaf fails or is interrupted, or when the brain stops.

    Args:
        query: What to ask.
        into: The board's key for the result.
        params: A value, or a function of the brain, for each `Param` in the query.

    >>> from eqs import Places
    >>> from physics_bridge.testing import scene
    >>> room = scene("A")
    >>> brain = Brain(RunQuery(EnvQuery(Places((3, 4))), into="spot"), room.agent)
    >>> brain.tick(0), room.world.update(0), brain.tick(0), brain.board["spot"].position
    (Status.RUNNING, None, Status.SUCCESS, (3.0, 4.0))
    """

    def __init__(self, query: EnvQuery, into: str, **params: Any) -> None:
        checks.instance("query", query, EnvQuery, "EnvQuery(Donut(Agent, 5))")
        checks.instance("into", into, str, '"cover"')
        self.query = query
        self.into = into
        self.params = tuple(sorted(params.items()))

    @functools.cached_property
    def label(self) -> str:
        return f"RunQuery({self.query.label}, into={self.into!r})"

    def task(self, parent: Task | None) -> Task:
        return _Asking(self, parent)


def thing_of(brain: Brain, leaf: Node) -> Thing:
    if not isinstance(brain.agent, Thing):
        raise TypeError(f"{leaf.label} needs an agent from world.add(...), not {brain.agent!r}")
    return brain.agent


class _Asking(Action):
    node: RunQuery
    waits_for = "waiting for world.update to serve it"
    request: Request | None = None
    result: Result | None = None

    def act(self, brain: Brain) -> Status:
        if self.request is None or self.request.cancelled:  # Loading a game drops all requests.
            self.status = RUNNING
            self.request = self._ask(brain)
        result = self.request.result
        if result is None:
            self._rest(brain, awaited=_Ending(self.request))
            return RUNNING
        self.request = None
        brain.board[self.node.into] = result
        if not result:
            self.release()
            return self.fail(_FoundNothing(result))
        if self.node.query.plan.remembers:  # Otherwise it has no claim to free.
            self.result = result
        return SUCCESS

    def _ask(self, brain: Brain) -> Request:
        agent = thing_of(brain, self.node)
        params = {name: value(brain) if _is_function(value) else value for name, value in self.node.params}
        claimant = (self,)
        for task in self.lineage() if self.node.query.plan.remembers else claimant:
            if self not in task.claimants:
                task.claimants += claimant
        return agent.world.request(self.node.query, agent, **params)

    def release(self) -> None:
        request, self.request = self.request, None
        result, self.result = self.result, None
        if request is not None:
            request.cancel()
            # It may have been served, and have claimed, since the last tick. Its error no longer matters.
            with contextlib.suppress(Exception):
                result = request.result or result
        if result is not None:
            result.release()


class _Ending:
    """Done once a request has left the queue, served or not."""

    def __init__(self, request: Request) -> None:
        self._request = request

    @property
    def done(self) -> bool:
        return self._request.done or self._request.cancelled


class _FoundNothing:
    """Worded only when it is read, as that takes the result's trace."""

    def __init__(self, result: Result) -> None:
        self._result = result

    def __str__(self) -> str:
        return f"found nothing: {self._result.why_empty()}"


def _is_function(value: object) -> bool:
    return callable(value) and not isinstance(value, Anchor | type)
