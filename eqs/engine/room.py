"""The arrays that a run works in. Making them takes longer than a small run does, so a world keeps them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Ints
from eqs.engine.scoring import NOTHING_GIVEN, Work
from eqs.engine.sources import Tables
from eqs.geometry.neighbours import room_to_search
from eqs.senses.tables import ROW, Rows

MOST_KEPT = 60_000
"""A room for more items serves one run only."""
_MOST_HEADS = 256


class Heads(dict[int, Any]):
    """`heads[n]` is `table[:n]`. numpy is slow to make a view, and runs ask for the same few again and again."""

    def __init__(self, table: NDArray[Any] | memoryview) -> None:
        self._table = table

    def __missing__(self, count: int) -> Any:
        if len(self) == _MOST_HEADS:
            self.clear()
        return self.setdefault(count, self._table[:count])


class Room:
    """One run has it at a time, so nothing that leaves a run may be a view of it."""

    __slots__ = (
        *("items", "columns", "tables", "work", "known_places", "known_items", "grid"),
        *("passed", "places", "item_rows", "noted", "kept", "cells", "dropped", "given", "to_give"),
    )

    def __init__(self) -> None:
        self.items, self.columns = 64, 16
        """How many of each its `work` holds."""
        self.known_places: Rows = np.empty(16, ROW)
        self.known_items: Rows = np.empty(self.items, ROW)
        self.grid: Ints = np.empty(room_to_search(1, 1), np.int64)
        self._set_tables(Tables.of(1, len(self.known_places), self.items))
        self.fit_work(0, 0)

    def fit_agents(self, agents: int) -> None:
        if agents > len((old := self.tables).slots):
            agents = _roomy(agents, 0)
            self.grid = np.empty(room_to_search(agents, agents), np.int64)
            self._set_tables(Tables.of(agents, len(old.places), len(old.items)))
            self.fit_work(0, 0)

    def fit_sources(self, places: int, items: int, recalled: bool) -> None:
        old = self.tables
        places, items = _roomy(places, len(old.places)), _roomy(items, len(old.items))
        self.known_places = np.empty(places, ROW)
        if recalled:
            self.known_items = np.empty(items, ROW)
        self._set_tables(Tables.of(len(old.slots), places, items))

    def fit_work(self, items: int, columns: int) -> None:
        self.items, self.columns = _roomy(items, self.items), max(columns, self.columns)
        self._set_work(Work.of(len(self.tables.slots), self.items, self.columns))

    def _set_tables(self, tables: Tables) -> None:
        """Also lay out what every run reads of them, in the forms that Python is quickest with."""
        self.tables, self.passed = tables, tables.passed.data
        self.places, self.item_rows, self.noted = (
            Heads(tables.places),
            Heads(tables.items),
            Heads(tables.noted.data),
        )

    def _set_work(self, work: Work) -> None:
        self.work, self.dropped = work, work.dropped.data
        self.kept, self.cells = Heads(work.kept), Heads(work.cells)
        given = np.empty(self.items)  # For the numbers of a step that Python measures one by one.
        self.given, self.to_give = (given, *NOTHING_GIVEN[1:]), given.data

    def __getstate__(self) -> tuple[Any, ...]:
        """A copied view would no longer look into its table."""
        return (
            self.items,
            self.columns,
            self.known_places,
            self.known_items,
            self.grid,
            self.tables,
            self.work,
        )

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.items, self.columns, self.known_places, self.known_items, self.grid, tables, work = state
        self._set_tables(tables)
        self._set_work(work)


def _roomy(needed: int, room: int) -> int:
    return room if needed <= room else needed + min(needed // 2, MOST_KEPT // 8)
