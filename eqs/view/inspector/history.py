"""The runs that agents have really made, within a bound on memory."""

from collections import deque
from itertools import islice
from typing import NamedTuple

from eqs.engine.result import Result
from eqs.query import EnvQuery
from eqs.things.thing import Thing

MOST_ITEMS = 500_000
MOST_SHOWN = 60
MOST_QUERIES = 12
_OVERHEAD = 100  # What a run costs with no items, counted in items.


class PastRun(NamedTuple):
    result: Result
    time: float


class History:
    """Of all agents together. The oldest runs go first."""

    def __init__(self) -> None:
        self.recording = True
        self._order: deque[tuple[Thing, int]] = deque()
        self._runs: dict[Thing, deque[PastRun]] = {}
        self._items = 0

    def record(self, result: Result) -> None:
        if self.recording:
            self.add(result, result.agent.world.time)

    def add(self, result: Result, time: float) -> PastRun:
        agent, cost = result.agent, _cost(result)
        self._order.append((agent, cost))
        self._runs.setdefault(agent, deque()).append(run := PastRun(result, time))
        self._items += cost
        while self._items > MOST_ITEMS and len(self._order) > 1:
            agent, cost = self._order.popleft()
            self._items -= cost
            self._runs[agent].popleft()
            if not self._runs[agent]:
                del self._runs[agent]
        return run

    def of(self, agent: Thing | None) -> list[PastRun]:
        """Its latest runs, oldest first."""
        return [] if agent not in self._runs else list(islice(reversed(self._runs[agent]), MOST_SHOWN))[::-1]

    def agents(self) -> list[Thing]:
        return [agent for agent in self._runs if not agent.removed]

    def queries(self, agent: Thing | None) -> list[EnvQuery]:
        """Those that it ran lately, the newest last.

        A game may build its query afresh for each run, so a new query replaces those of its label
        that have not run since.
        """
        current: dict[int, EnvQuery] = {}
        met = set()
        for query in (run.result.query for run in self.of(agent)):
            if id(query) not in met:
                met.add(id(query))
                current = {key: each for key, each in current.items() if each.label != query.label}
            current.pop(id(query), None)
            current[id(query)] = query
        return list({query.signature: query for query in current.values()}.values())[-MOST_QUERIES:]

    def clear(self) -> None:
        self._order.clear()
        self._runs.clear()
        self._items = 0


def _cost(result: Result | None) -> int:
    if result is None:
        return _OVERHEAD
    return result.items + _cost(result.earlier)
