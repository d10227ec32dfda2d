"""When each agent next uses one class of sense."""

import numpy as np

from eqs.base.compiled import Floats
from eqs.base.streams import stagger
from eqs.base.tolerance import ALIKE
from eqs.senses.memory import Memory

_TURN = np.dtype([("due", "f8"), ("interval", "f8"), ("phase", "f8")])


class Rota:
    def __init__(self) -> None:
        self.memories: list[Memory] = []
        self._turns = np.empty(0, _TURN)
        self._last_dt = 0.0

    def add(self, memory: Memory) -> None:
        if len(self.memories) == len(self._turns):
            self._turns = np.resize(self._turns, 2 * len(self._turns) + 8)
        phase = 1 - stagger(memory.agent.order)
        self._turns[len(self.memories)] = (-np.inf, memory.sense.interval, phase)
        self.memories.append(memory)

    def remove(self, memory: Memory) -> None:
        row = self.memories.index(memory)
        del self.memories[row]
        self._turns[row:-1] = self._turns[row + 1 :]

    def due(self, now: float, dt: float) -> list[Memory]:
        """Those whose turn would be overdue by the next update."""
        turns = self._turns[: len(self.memories)]
        due: Floats = turns["due"]
        rows = np.flatnonzero(due <= now + dt * (1 - 1e3 * ALIKE))
        # A first look or a long frame brings agents into step, so their next turn comes early, by their phase.
        in_step = np.isinf(due[rows]) | (dt > 2 * self._last_dt)
        due[rows] = now + turns["interval"][rows] * np.where(in_step, turns["phase"][rows], 1.0)
        self._last_dt = dt
        return [self.memories[row] for row in rows.tolist()]
