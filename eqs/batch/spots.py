"""Places or items for every agent of a batch."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.spot_table import SpotTable, positions

if TYPE_CHECKING:
    from eqs.batch.batch import Batch
    from eqs.world.thing import Thing


class Spots:
    """n rows, each agent's together and in order. The arrays that it gives are copies."""

    __slots__ = ("batch", "table")

    def __init__(self, batch: Batch, table: SpotTable) -> None:
        self.batch = batch
        self.table = table

    def __len__(self) -> int:
        return len(self.table)

    @property
    def positions(self) -> Matrix:
        """(n, 2)."""
        return positions(self.table)

    @property
    def facings(self) -> Floats:
        return np.array(self.table["facing"])

    @property
    def owners(self) -> Ints:
        """Each row's agent, as its number in the batch."""
        return self.table["owner"].astype(np.int64)

    @property
    def agents(self) -> list[Thing]:
        agents = self.batch.agents
        return [agents[owner] for owner in self.table["owner"].tolist()]

    @property
    def things(self) -> list[Thing | None]:
        """None for a point."""
        things: list[Thing | None] = [None] * len(self.table)
        rows = np.flatnonzero(self.table["note"] >= 0)
        for row, note in zip(rows.tolist(), self.table["note"][rows].tolist(), strict=True):
            things[row] = self.batch.thing(note)
        return things

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self)} for {len(self.batch.agents)} agents>"
