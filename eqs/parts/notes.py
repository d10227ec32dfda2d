"""What the rows of a run stand for: things, and the percepts of them."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

from eqs.base.checks import Point
from eqs.base.compiled import Ints, kernel
from eqs.base.tables import SpotTable
from eqs.senses.tables import Rows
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


Recalled = tuple[Ints, SpotTable, Rows, float]
"""Some agents' slots, their percepts as places, the same row for row as memory gave them, and the time."""


class Beliefs(list[Recalled]):
    """The percepts behind a batch's rows, by each one's agent's slot and its note."""

    _found: dict[tuple[int, int], Percept | tuple[Any, float]] | None = None

    def add(self, agent_slot: int, note: int, percept: Percept) -> None:
        self._found = self._found or {}
        self._found[agent_slot, note] = percept

    def find(self, agent_slot: int, note: int) -> Percept | tuple[Any, float]:
        """The percept, or its row and the time."""
        self._found = self._found or {}
        while self:
            slots, places, rows, time = self.pop()
            keys = zip(slots[places["owner"]].tolist(), places["note"].tolist(), strict=True)
            self._found.update(zip(keys, zip(rows.tolist(), repeat(time)), strict=True))
        return self._found[agent_slot, note]


def thing_of(notes: Notes, note: int) -> Thing | None:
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
