"""What a run leaves of one agent's part in it. Results, `explain` and the inspector read only this."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from eqs.base.compiled import Ints, Matrix
from eqs.base.tables import SPOT, SpotTable, starts_of
from eqs.engine.plan import OptionPlan
from eqs.engine.sheet import NOTE, TOTAL, Sheet, X, Y
from eqs.parts.batch import BELIEVED, Notes, Picked, thing_of
from eqs.parts.params import Params
from eqs.things.claims import Claim
from eqs.things.thing import Thing

Standpoint = tuple[float, float, float]


class Heading(NamedTuple):
    """The little that the records of one batch share."""

    plan: OptionPlan
    anchors: list[object]
    """Those that the run looked up."""
    seconds: list[float]
    """For each step, over all agents."""
    reached: list[int]


class Memo(NamedTuple):
    """How claims and last picks bore on the pick."""

    holders: dict[int, Thing]
    last_pick: int
    claim: Claim | None


NO_MEMO = Memo({}, -1, None)


class Record(NamedTuple):
    heading: Heading
    agent: Thing
    params: Params
    cells: Matrix
    """Its own rows of the sheet."""
    origins: Ints | None
    """If there are several generators, the number of the one that made each item."""
    notes: Notes
    tables: Sequence[Any]
    """As bytes, which are far quicker to cut out: where the agent stood, then where each anchor was."""
    picks: Sequence[int]
    memo: Memo

    def picked(self, row: int) -> Picked:
        cells = self.cells
        position, note = (cells.item(row, X), cells.item(row, Y)), int(cells.item(row, NOTE))
        return Picked(position, thing_of(self.notes, note), cells.item(row, TOTAL), note >= BELIEVED)

    def origin(self, row: int) -> int:
        return 0 if self.origins is None else self.origins.item(row)

    def table(self, number: int) -> SpotTable:
        return np.frombuffer(self.tables[number], SPOT)

    @property
    def standpoint(self) -> Standpoint | None:
        here = self.table(0)
        return here.item(0)[:3] if len(here) else None


def records(
    sheet: Sheet, origins: Ints | None, picks: Sequence[Sequence[int]], memos: Sequence[Memo] | None
) -> Iterator[Record]:
    """Each has copies of its own rows, so that none keeps the batch alive."""
    batch, count = sheet.batch, len(sheet.batch.agents)
    anchors = [anchor for anchor, _ in batch.located.values()]
    here = _cut(batch.here, count)
    tables = [here if table is batch.here else _cut(table, count) for _, table in batch.located.values()]
    return map(
        Record,
        repeat(Heading(sheet.plan, anchors, sheet.seconds, sheet.reached)),
        batch.agents,
        batch.params,
        _split(sheet.cells, sheet.starts),
        repeat(None) if origins is None else _split(origins, sheet.starts),
        batch.notes,
        zip(here, *tables, strict=True),
        picks,
        memos or repeat(NO_MEMO),
    )


def _split(rows: Any, starts: Ints) -> list[Any]:
    return (
        [rows] if len(starts) == 2 else [rows[first:end].copy() for first, end in pairwise(starts.tolist())]
    )


def _cut(table: SpotTable, agents: int) -> list[bytes]:
    whole = table.tobytes()
    if agents == 1:
        return [whole]
    return [whole[first:end] for first, end in pairwise((starts_of(table, agents) * SPOT.itemsize).tolist())]
