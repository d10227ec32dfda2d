"""What the rows of a run stand for: things, and the percepts of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Ints, kernel
from eqs.base.tables import SPOT, SpotTable
from eqs.senses.tables import ROW
from eqs.things.thing import Percept, Thing

Notes = list[Thing | None]
"""The things that one agent's rows stand for. The first is the agent itself."""

BELIEVED = 1 << 30
"""Is added to the note of a row that comes from a percept, and so may not be where its thing is."""


@dataclass(frozen=True, slots=True)
class Picked:
    """One of a result's picks.

    Attributes:
        position: Where it was when the query ran.
        thing: None for a point.
        score: Its total.
        believed: Whether it was picked from percepts, so that its thing may be somewhere else.
    """

    position: Point
    thing: Thing | None
    score: float
    believed: bool = field(default=False, compare=False, repr=False)


class Beliefs(list[tuple[Sequence[Thing], bytes, bytes, float]]):
    """The percepts behind a batch's rows, by each one's agent and its note.

    Until one is read, it lists them as they came: some agents, their spots, memory's rows for those, and the time.
    """

    _found: dict[tuple[Thing, int], Percept | tuple[Any, float]] | None = None

    def add(self, agent: Thing, note: int, percept: Percept) -> None:
        self._found = self._found or {}
        self._found[agent, note] = percept

    def find(self, agent: Thing, note: int) -> Percept | tuple[Any, float]:
        """The percept, or its row and the time."""
        self._found = self._found or {}
        while self:
            agents, spots, rows, time = self.pop()
            keys = np.frombuffer(spots, SPOT)[["owner", "note"]].tolist()
            for (owner, own_note), row in zip(keys, np.frombuffer(rows, ROW).tolist(), strict=True):
                self._found[agents[owner], own_note] = row, time
        return self._found[agent, note]


def thing_of(notes: Sequence[Thing | None], note: int) -> Thing | None:
    return None if note < 0 else notes[note % BELIEVED]


@kernel
def number_notes(table: SpotTable, mark: int, starts: Ints) -> None:
    """`starts` comes with how many notes each agent has, and leaves with its first row."""
    row = 0
    for owner in range(len(starts)):
        note, starts[owner] = starts[owner], row
        while row < len(table) and table[row].owner == owner:
            table[row].note = note + mark if mark or table[row].slot >= 0 else -1
            row, note = row + 1, note + 1
