"""What a run leaves of one agent's part in it. Results, `explain` and the inspector read only this."""

import struct
from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from eqs.base.compiled import Ints, Matrix
from eqs.base.tables import SPOT, SpotTable, starts_of
from eqs.engine.plan import OptionPlan
from eqs.engine.sheet import Sheet
from eqs.engine.stretch import FIRST_STEP, Stretch
from eqs.parts.batch import BELIEVED, Notes, Picked, thing_of
from eqs.parts.params import Params
from eqs.things.claims import Claim
from eqs.things.thing import Thing

Standpoint = tuple[float, float, float]
_HEAD = struct.Struct("4d").unpack_from
_new: Any = tuple.__new__  # As `NamedTuple._make` does, less a call for each.


class Heading(NamedTuple):
    """The little that the records of one batch share."""

    plan: OptionPlan
    anchors: Sequence[object]
    """Those that the run looked up."""
    seconds: dict[Stretch, float]
    counts: list[int]
    """For each step, over all agents: how many items reached it, and how many it dropped."""


class Memo(NamedTuple):
    """How claims and last picks bore on the pick."""

    holders: dict[int, Thing]
    last_pick: int
    claim: Claim | None


NO_MEMO = Memo({}, -1, None)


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
    tables: Sequence[Any]
    """Where the agent stood, then where each anchor was."""
    picks: Sequence[int]
    memo: Memo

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
        here = self.table(0)
        return here.item(0)[:3] if len(here) else None


def records(
    sheet: Sheet,
    tally: list[int],
    origins: Ints | None,
    picks: Sequence[Sequence[int]],
    memos: Sequence[Memo] | None,
) -> Iterator[Record] | list[Record]:
    """Of a batch, each has copies of its own rows, so that none keeps the others' alive."""
    batch, count = sheet.batch, len(picks)
    anchors, tables = zip((None, batch.here), *batch.located.values(), strict=False)
    heading = _new(Heading, (sheet.plan, anchors[1:], sheet.seconds, tally[2 * count + 1 :]))
    if count == 1:
        own = heading, batch.agents[0], batch.params[0], sheet.cells, origins, batch.notes[0], tables
        return [_new(Record, (*own, picks[0], memos[0] if memos else NO_MEMO))]
    starts, here = tally[: count + 1], _cut(batch.here, count)
    cells, size = sheet.cells.reshape(-1).data, sheet.cells.shape[1]
    columns = (
        repeat(heading),
        batch.agents,
        batch.params,
        [cells[first * size : end * size].tobytes() for first, end in pairwise(starts)],
        repeat(None) if origins is None else [origins[first:end].copy() for first, end in pairwise(starts)],
        batch.notes,
        zip(*(here if table is batch.here else _cut(table, count) for table in tables), strict=True),
        picks,
        memos or repeat(NO_MEMO),
    )
    return map(_new, repeat(Record), zip(*columns, strict=False))


def _cut(table: SpotTable, agents: int) -> list[bytes]:
    whole, starts = table.tobytes(), (starts_of(table, agents) * SPOT.itemsize).tolist()
    return [whole[first:end] for first, end in pairwise(starts)]
