"""What a run leaves of one agent's part in it. Results, `explain` and the inspector read only this."""

import struct
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from eqs.base.compiled import Ints, Matrix
from eqs.base.tables import SPOT, SpotTable, starts_of
from eqs.engine.plan import OptionPlan
from eqs.engine.sheet import Sheet
from eqs.engine.stretch import FIRST_STEP, Stretch
from eqs.parts.notes import BELIEVED, Notes, Picked, thing_of
from eqs.parts.params import Params
from eqs.things.claims import Claim
from eqs.things.thing import Thing

Standpoint = tuple[float, float, float]
_HEAD = struct.Struct("4d").unpack_from
new: Any = tuple.__new__  # As `NamedTuple._make` does, less a call for each.


class Heading(NamedTuple):
    """The little that the records of one batch share."""

    plan: OptionPlan
    anchors: Sequence[object]
    """Those that the run looked up."""
    seconds: dict[Stretch, float]
    counts: list[int]
    """For each step, over all agents: how many items reached it, and how many it dropped."""


class Memo(NamedTuple):
    """All the picks, and how claims and last picks bore on them."""

    picks: Sequence[int] | None
    holders: dict[int, Thing]
    last_pick: int
    claim: Claim | None


NO_MEMO = Memo(None, {}, -1, None)
"""For a plain pick of the best."""


class Record(NamedTuple):
    """Its tables are any buffers, as bytes are far quicker to cut out of a batch than arrays are."""

    heading: Heading
    agent: Thing
    params: Params
    rows: Any
    """Its own rows of the sheet."""
    origins: Ints | None
    """If there are several generators, the number of the one that made each item."""
    notes: Notes
    here: Any
    tables: Sequence[Any]
    """Where each anchor was."""
    pick: int
    """The first pick's row, or -1."""
    memo: Memo

    @property
    def picks(self) -> Sequence[int]:
        return self.memo.picks or [self.pick] * (self.pick >= 0)

    @property
    def cells(self) -> Matrix:
        return np.frombuffer(self.rows).reshape(-1, FIRST_STEP + len(self.heading.plan.steps))

    def head(self, row: int) -> tuple[float, float, float, float]:
        """An item's x, y, note and total."""
        return _HEAD(self.rows, row * self.heading.plan.row_bytes)

    def picked(self, row: int) -> Picked:
        x, y, note, total = self.head(row)
        return Picked((x, y), thing_of(self.notes, int(note)), total, note >= BELIEVED)

    def origin(self, row: int) -> int:
        return 0 if self.origins is None else self.origins.item(row)

    def table(self, number: int) -> SpotTable:
        return np.frombuffer(self.tables[number], SPOT)

    @property
    def standpoint(self) -> Standpoint | None:
        here: SpotTable = np.frombuffer(self.here, SPOT)
        return here.item(0)[:3] if len(here) else None


def records(
    sheet: Sheet, counts: list[int], origins: Ints | None, picks: list[int], memos: Sequence[Memo] | None
) -> Iterable[Record]:
    """Of a batch, each has copies of its own rows, so that none keeps the others' alive."""
    batch, agents = sheet.batch, len(picks)
    heading = new(Heading, (sheet.plan, batch.anchors, sheet.seconds, counts))
    if agents == 1:
        own = batch.agents[0], batch.params[0], sheet.cells, origins, batch.notes[0], batch.here, batch.tables
        return [new(Record, (heading, *own, picks[0], memos[0] if memos else NO_MEMO))]
    here = _cut_table(batch.here, agents)
    tables = [here if table is batch.here else _cut_table(table, agents) for table in batch.tables]
    columns = (
        repeat(heading),
        batch.agents,
        batch.params,
        _cut(sheet.cells, sheet.starts, sheet.plan.row_bytes),
        repeat(None) if origins is None else map(np.copy, np.split(origins, sheet.starts[1:-1])),
        batch.notes,
        here,
        zip(*tables, strict=True) if tables else repeat(()),
        picks,
        memos or repeat(NO_MEMO),
    )
    return map(new, repeat(Record), zip(*columns, strict=False))


def _cut_table(table: SpotTable, agents: int) -> Iterable[bytes]:
    return _cut(table, starts_of(table, agents), SPOT.itemsize)


def _cut(rows: Any, starts: Ints, row_bytes: int) -> Iterable[bytes]:
    sizes = ((starts[1:] - starts[:-1]) * row_bytes).tolist()
    return struct.Struct("%ds" * len(sizes) % tuple(sizes)).unpack(rows.view(np.uint8))
