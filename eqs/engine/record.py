"""What a run leaves of one agent's part in it. Results, `explain` and the inspector read only this."""

import functools
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Ints, Matrix
from eqs.base.tables import SPOT, SPOT_BYTES, SpotTable
from eqs.engine.plan import OptionPlan
from eqs.engine.sheet import Laps
from eqs.parts.notes import BELIEVED, Picked, thing_of
from eqs.parts.params import Params
from eqs.things.claims import Claim
from eqs.things.thing import Thing

Standpoint = tuple[float, float, float]
HEAD = struct.Struct("4d").unpack_from
new: Any = tuple.__new__  # As `NamedTuple._make` does, less a call for each.


class Heading(NamedTuple):
    """The little that the records of one batch share."""

    plan: OptionPlan
    anchors: Sequence[object]
    """Those that the run looked up."""
    laps: Laps
    items: int
    """Of all its agents."""


class Memo(NamedTuple):
    """All the picks, how claims and last picks bore on them, and what else it takes to check them again."""

    picks: Sequence[int] | None
    holders: dict[int, Thing]
    last_pick: int
    claim: Claim | None
    flight: Point | None = None
    """The agent's velocity, if it asked about walks from mid-air. That says where they begin."""


NO_MEMO = Memo(None, {}, -1, None)
"""For a plain pick of the best."""


@functools.lru_cache(maxsize=256)
def sticky_memo(last_pick: int) -> Memo:
    return NO_MEMO._replace(last_pick=last_pick)


class Record(NamedTuple):
    """Its tables are any buffers, as bytes are far quicker to cut out of a batch than arrays are."""

    heading: Heading
    agent: Thing
    params: Params
    rows: Any
    """Its own rows of the sheet."""
    origins: Ints | None
    """If there are several generators, the number of the one that made each item."""
    notes: Sequence[Thing | None]
    here: Any
    """Where the agent was, and the first of the anchors. `index` is 0 for the agent, and counts the anchors."""
    tables: Sequence[Any]
    """Where each of the other anchors was."""
    pick: int
    """The first pick's row, or -1."""
    memo: Memo

    @property
    def picks(self) -> Sequence[int]:
        return self.memo.picks or [self.pick] * (self.pick >= 0)

    @property
    def cells(self) -> Matrix:
        return np.frombuffer(self.rows).reshape(-1, self.heading.plan.columns)

    def head(self, row: int) -> tuple[float, float, float, float]:
        """An item's x, y, note and total."""
        return HEAD(self.rows, row * self.heading.plan.row_bytes)

    def picked(self, row: int) -> Picked:
        x, y, note, total = self.head(row)
        return Picked((x, y), thing_of(self.notes, int(note)), total, note >= BELIEVED)

    def origin(self, row: int) -> int:
        return 0 if self.origins is None else self.origins.item(row)

    def table(self, number: int) -> SpotTable:
        if (later := number - len(self.heading.anchors) + len(self.tables)) >= 0:
            return np.frombuffer(self.tables[later], SPOT)
        places: SpotTable = np.frombuffer(self.here, SPOT)
        return places.compress(places["index"] == number + 1)

    @property
    def standpoint(self) -> Standpoint | None:
        if not len(self.here):
            return None
        x, y, facing, _, _, _, anchor = SPOT_BYTES.unpack_from(self.here)
        return None if anchor else (x, y, facing)


Fields = tuple[Any, ...]
"""A record and its heading as plain tuples. They are quicker to make, and of most results only the pick is read."""
HEADING, AGENT, _, ROWS, _, NOTES, _, _, PICK, MEMO = range(len(Record._fields))
PLAN = Heading._fields.index("plan")


def named(fields: Fields) -> Record:
    record: Record = new(Record, (new(Heading, fields[HEADING]), *fields[1:]))
    return record
