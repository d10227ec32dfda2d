"""The items that a measure is given."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.base.spot_table import SpotTable, positions
from eqs.batch.batch import Batch, Params
from eqs.batch.pairing import NEAREST, pair
from eqs.batch.spots import Spots
from eqs.senses.memory import Percept
from eqs.world.thing import Thing


class ParamsDiffer(BaseException):
    """Asks the engine to measure agent by agent. No `except Exception` in a user's measure may catch it."""


@dataclass(frozen=True, slots=True)
class Item:
    position: Point
    thing: Thing | None
    agent: Thing
    percept: Percept | None
    """What the agent knows of it, if it came from `Percepts` or `Hostiles`."""
    params: Params
    """What the caller passed to the run."""


class Items(Spots):
    """The items still in the running, of all the agents of a run."""

    __slots__ = ("world",)

    def __init__(self, batch: Batch, table: SpotTable) -> None:
        self.batch = batch
        self.table = table
        self.world = batch.world

    def places(self, anchor: Any) -> Spots:
        """Where an anchor is, for all the agents of the run; match them to items by `owners`."""
        return self.batch.places(anchor)

    def nearest(self, anchor: Any) -> Matrix:
        """For each item, the position of the anchor's nearest place: (n, 2), NaN where there is none."""
        places = self.batch.table(anchor)
        which, _ = pair(self.table, places, NEAREST)
        return np.vstack([positions(places), (np.nan, np.nan)])[which]

    def param(self, name: str) -> Any:
        """What the caller passed under that name. Requests that passed different values are measured apart."""
        values = self.batch.param(name)
        owners = self.table["owner"]
        among = values[owners[0] : owners[-1] + 1] if len(owners) else values[:1]
        if any(value is not among[0] for value in among):
            raise ParamsDiffer
        return among[0]

    def __iter__(self) -> Iterator[Item]:
        batch = self.batch
        for x, y, owner, note in self.table[["x", "y", "owner", "note"]].tolist():
            noted = batch.notes[note] if note >= 0 else None
            percept = noted if isinstance(noted, Percept) else None
            yield Item((x, y), batch.thing(note), batch.agents[owner], percept, batch.params[owner])
