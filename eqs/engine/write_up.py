"""From a finished sheet to each agent's result."""

import functools
import struct
from collections.abc import Iterable, Sequence
from itertools import pairwise, repeat
from typing import Any

import numpy as np

from eqs.base.compiled import Ints
from eqs.base.tables import SPOT, SpotTable, starts_of
from eqs.engine.record import NO_MEMO, Memo
from eqs.engine.result import Result
from eqs.engine.room import MOST_KEPT
from eqs.engine.sheet import Sheet

_NO_TABLES: Sequence[SpotTable] = ()


def write_up(
    query: Any, sheet: Sheet, origins: Ints | None = None, memos: Sequence[Memo] | None = None
) -> list[Result]:
    """Each has copies of its own rows, so that none keeps the sheet or the others' rows alive."""
    room, anchors, tables = sheet.room, sheet.program.sources.anchors, _NO_TABLES
    if batch := sheet.made_batch:
        anchors, tables = anchors + batch.anchors, batch.tables
        if any(batch.flights.values()):
            flights = {agent: velocity for (agent, _), velocity in reversed(batch.flights.items())}
            pairs = zip(memos or repeat(NO_MEMO), sheet.agents, strict=False)
            memos = [memo._replace(flight=flights.get(agent)) for memo, agent in pairs]
    heading = sheet.plan, anchors, sheet.laps, sheet.count
    cells, places = room.cells[sheet.count * sheet.plan.columns], room.places[sheet.places].tobytes()
    if len(agents := sheet.agents) == 1:
        own = (
            heading, agents[0], sheet.params[0], cells if sheet.count > MOST_KEPT else cells.tobytes(), origins,
            sheet.notes[0] if sheet.notes else agents, places, tables, sheet.best, memos[0] if memos else NO_MEMO,
        )  # fmt: skip
        return [Result(query, own)]
    starts = sheet.starts
    columns = (
        repeat(heading),
        agents,
        sheet.params,
        _cut(cells, starts, sheet.plan.row_bytes),
        repeat(None) if origins is None else map(np.copy, np.split(origins, starts[1:-1])),
        sheet.notes or zip(agents),
        _cut(places, sheet.place_starts, SPOT.itemsize),
        zip(*map(_cut_table, tables, repeat(len(agents))), strict=True) if tables else repeat(()),
        room.work.best[: len(agents)].tolist(),
        memos or repeat(NO_MEMO),
    )
    return list(map(Result, repeat(query), zip(*columns, strict=False)))


def _cut_table(table: SpotTable, agents: int) -> Iterable[bytes]:
    return _cut(table.tobytes(), starts_of(table, agents), SPOT.itemsize)


def _cut(rows: Any, starts: Ints, row_bytes: int) -> Iterable[bytes]:
    return _cutter(starts.tobytes(), row_bytes).unpack(rows)


@functools.lru_cache(maxsize=64)
def _cutter(starts: bytes, row_bytes: int) -> struct.Struct:
    """A pattern gives its agents the same number of items in every run."""
    sizes = [(end - first) * row_bytes for first, end in pairwise(memoryview(starts).cast("q"))]
    return struct.Struct("%ds" * len(sizes) % tuple(sizes))
