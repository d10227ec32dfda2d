"""Forgetting what was sensed too long ago, without looking through every memory in every update."""

import heapq
import math
from collections.abc import Hashable, Iterator

from eqs.base.tolerance import ALIKE
from eqs.senses.memory import Memory


class Timers:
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
            if key not in memory.marks or key in memory.fresh or memory.agent._removed:
                continue
            if _expiry(memory, key) < now:
                yield memory, key
            else:
                self.start(memory, key)


def _expiry(memory: Memory, key: Hashable) -> float:
    return memory.marks[key].time + memory.sense.memory * (1 + ALIKE)
