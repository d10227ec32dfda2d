"""When each agent next looks, and when it forgets."""

import heapq
import math
from collections.abc import Hashable, Iterator

import numpy as np

from eqs.base.compiled import Floats
from eqs.base.streams import stagger
from eqs.base.tables import grown
from eqs.base.tolerance import ALIKE
from eqs.senses.memory import Memory

_TURN = np.dtype([("due", "f8"), ("interval", "f8"), ("phase", "f8")])


class SenseSchedule:
    """The turns of one class of sense."""

    def __init__(self) -> None:
        self.rows: dict[Memory, int] = {}
        self._memories: list[Memory | None] = []
        self._turns = np.empty(0, _TURN)
        self._last_dt = 0.0

    def add(self, memory: Memory) -> None:
        self.rows[memory] = row = len(self._memories)
        self._memories.append(memory)
        self._turns = grown(self._turns, row + 1)
        self._turns[row] = (-np.inf, memory.sense.interval, 1 - stagger(memory.agent.order))

    def remove(self, memory: Memory) -> None:
        self._memories[self.rows.pop(memory)] = None
        if len(self._memories) > 2 * len(self.rows):
            self._turns, self._memories = self._turns.take(list(self.rows.values())), list(self.rows)
            self.rows = {memory: row for row, memory in enumerate(self.rows)}

    def due(self, now: float, dt: float) -> list[Memory]:
        """Those whose turn would be overdue by the next update."""
        turns = self._turns[: len(self._memories)]
        due: Floats = turns["due"]
        rows = np.flatnonzero(due <= now + dt * (1 - 1e3 * ALIKE))
        # A first look or a long frame brings agents into step, so their next turn comes early, by their phase.
        in_step = np.isinf(due[rows]) | (dt > 2 * self._last_dt)
        due[rows] = now + turns["interval"][rows] * np.where(in_step, turns["phase"][rows], 1.0)
        self._last_dt = dt
        return list(filter(None, map(self._memories.__getitem__, rows.tolist())))


class Timers:
    """Forgets what was sensed too long ago, without looking through every memory in every update."""

    def __init__(self) -> None:
        self._heap: list[tuple[float, int, Memory, Hashable]] = []
        self._count = 0

    def start(self, memory: Memory, key: Hashable) -> None:
        """A mark has at most one timer. If the mark has been renewed by then, the timer starts again."""
        if key not in memory.expiring and memory.sense.memory < math.inf:
            memory.expiring.add(key)
            self._count += 1
            heapq.heappush(self._heap, (_expiry(memory, key), self._count, memory, key))

    def expired(self, now: float) -> Iterator[tuple[Memory, Hashable]]:
        while self._heap and self._heap[0][0] < now:
            _, _, memory, key = heapq.heappop(self._heap)
            memory.expiring.discard(key)
            if key not in memory.marks or key in memory.fresh or memory.agent.slot < 0:
                continue
            if _expiry(memory, key) < now:
                yield memory, key
            else:
                self.start(memory, key)


def _expiry(memory: Memory, key: Hashable) -> float:
    return memory.marks[key].time + memory.sense.memory * (1 + ALIKE)
