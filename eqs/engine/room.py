"""The arrays that a run works in. Making them takes longer than a small run does, so a world keeps them."""

from eqs.engine.sources import Tables
from eqs.engine.stretch import Made, Work

MOST_KEPT = 60_000
"""A room for more items serves one run only."""


class Room:
    """One run has it at a time, so nothing that leaves a run may be a view of it."""

    __slots__ = (
        "cells",
        "columns",
        "item_rows",
        "items",
        "made",
        "noted",
        "passed",
        "places",
        "tables",
        "work",
    )

    def __init__(self) -> None:
        self.items, self.columns = 64, 16
        """How many of each its `work` holds."""
        self._set(Tables.of(1, 16, self.items, self.items))
        self.fit_work(0, 0)

    def fit_agents(self, agents: int) -> None:
        if agents > len((old := self.tables).slots):
            agents = _roomy(agents, 0)
            self._set(Tables.of(agents, len(old.places), len(old.items), len(old.known_items)))
            self.fit_work(0, 0)

    def fit_sources(self, places: int, items: int, recalled: bool) -> None:
        old = self.tables
        items = _roomy(items, len(old.items))
        known = items if recalled else len(old.known_items)
        self._set(Tables.of(len(old.slots), _roomy(places, len(old.places)), items, known))

    def fit_work(self, items: int, columns: int) -> None:
        self.items, self.columns = _roomy(items, self.items), max(columns, self.columns)
        self.work = Work.of(len(self.tables.slots), self.items, self.columns)
        self.cells = self.work.cells

    def _set(self, tables: Tables) -> None:
        self.tables = tables
        # A slot is quicker to read than a named tuple's field, and every run reads these.
        self.passed, self.places, self.item_rows, self.noted = (
            tables.passed,
            tables.places,
            tables.items,
            tables.noted,
        )
        self.made: Made = tables.slots, tables.starts, tables.spans, tables.places, tables.spare


def _roomy(needed: int, room: int) -> int:
    return room if needed <= room else needed + min(needed // 2, MOST_KEPT // 8)
