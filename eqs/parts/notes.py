"""What the rows of a run stand for: things, and the percepts of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Ints, kernel
from eqs.base.tables import SPOT, SpotTable
from eqs.senses.tables import ROW, Rows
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


class Beliefs:
    """The percepts behind a batch's rows, by each one's agent and its note. They are sorted out when one is read."""

    __slots__ = ("_found", "_unread")

    def __init__(self) -> None:
        self._found: dict[tuple[Thing, int], Percept | tuple[Any, float]] = {}
        self._unread: list[tuple[Sequence[Thing], bytes, bytes, float]] = []

    def add(self, agent: Thing, note: int, percept: Percept) -> None:
        self._found[agent, note] = percept

    def keep(self, agents: Sequence[Thing], spots: SpotTable, rows: Rows, time: float) -> None:
        """Some agents' percepts as spots, and the same row for row as memory gave them at that time."""
        self._unread.append((agents, spots.tobytes(), rows[: len(spots)].tobytes(), time))

    def find(self, agent: Thing, note: int) -> Percept | tuple[Any, float]:
        """The percept, or its row and the time."""
        while self._unread:
            agents, spots, rows, time = self._unread.pop()
            for spot, row in zip(
                np.frombuffer(spots, SPOT).tolist(), np.frombuffer(rows, ROW).tolist(), strict=True
            ):
                _, _, _, owner, _, own_note, _ = spot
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
