"""What a measure is given: all the items at once, or one at a time."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Ints, Matrix
from eqs.base.tables import SpotTable, positions
from eqs.geometry.pairing import NEAREST, pair
from eqs.parts.batch import Spots
from eqs.parts.params import Params, param_value
from eqs.things.thing import Percept, Thing

if TYPE_CHECKING:
    from eqs.world import World


class Item:
    """What the function of `Measure.each` is given. Made by the library, which works out only what is read.

    Attributes:
        thing: None for a point.
    """

    __slots__ = ("columns", "row", "thing")
    thing: Thing | None
    row: int
    columns: Columns

    @property
    def position(self) -> Point:
        """Where the item is."""
        return self.columns.positions[self.row]

    @property
    def agent(self) -> Thing:
        """The thing that asks."""
        return self.columns.items.batch.agents[self.columns.owners[self.row]]

    @property
    def percept(self) -> Percept | None:
        """What the agent knows of it, if it came from `Percepts` or `Hostiles`."""
        return self.columns.items.batch.percept(self.columns.owners[self.row], self.columns.notes[self.row])

    @property
    def params(self) -> Params:
        """What the caller passed to the run."""
        return self.columns.items.batch.params[self.columns.owners[self.row]]

    def __repr__(self) -> str:
        return f"<Item at {self.position}{'' if self.thing is None else f', {self.thing!r}'}>"


class Columns:
    """The items' columns as lists, each made when an item first needs it. So are the items themselves."""

    make: Callable[[], Items]

    @cached_property
    def items(self) -> Items:
        items = self.make()
        del self.make
        return items

    @cached_property
    def positions(self) -> list[Point]:
        return list(zip(self.items.table["x"].tolist(), self.items.table["y"].tolist(), strict=True))

    @cached_property
    def owners(self) -> list[int]:
        return list(self.items.table["owner"].tolist())

    @cached_property
    def notes(self) -> list[int]:
        return list(self.items.table["note"].tolist())


class Items(Spots):
    """What a measure is given: the items still in the running, of all the agents of a run.

    Attributes:
        batch: The run's agents.
        table: The items, as the kernels read them.
    """

    __slots__ = ()

    @property
    def world(self) -> World:
        """The agents' world."""
        return self.batch.world

    def places(self, anchor: Any) -> Spots:
        """Where an `anchor` is, for all the agents of the run; match them to items by `owners`."""
        return self.batch.places(anchor)

    def nearest(self, anchor: Any) -> Matrix:
        """For each item, the position of the nearest place of the `anchor`: (n, 2), NaN where there is none."""
        places = self.places_for(anchor, "nearest")
        partners, _ = pair(self.table, places, NEAREST)
        return np.vstack([positions(places), (np.nan, np.nan)])[partners]

    def places_for(self, anchor: Any, combine: str) -> SpotTable:
        """The table of an `anchor`. If `combine` is "nearest", it may lack places that are nearest to no item."""
        if combine == "nearest" and hasattr(anchor, "nearest_to"):
            return anchor.nearest_to(self)  # type: ignore[no-any-return]
        return self.batch.table(anchor)

    def places_within(self, anchor: Any, reach: float) -> SpotTable:
        """The table of an `anchor`, which may lack the places that are not within `reach` of an item."""
        return anchor.nearest_to(self, reach) if hasattr(anchor, "nearest_to") else self.batch.table(anchor)

    def param(self, name: str) -> Any:
        """What the caller passed under that `name`. Requests that passed different values are measured apart."""
        return param_value(self.params, name)

    def apart(self, keys: Iterable[Hashable]) -> Iterator[tuple[Ints, Items]]:
        """The items of each set of agents whose `keys` are equal, with their rows among these."""
        sets: dict[Hashable, int] = {}
        of_item = np.array([sets.setdefault(key, len(sets)) for key in keys])[self.table["owner"]]
        order = np.argsort(of_item, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(of_item[order])) + 1):
            yield rows, Items(self.batch, self.table.take(rows))

    @property
    def params(self) -> Params:
        """What the first item's caller passed."""
        return self.batch.params[self.table["owner"][0] if len(self) else 0]

    def __iter__(self) -> Iterator[Item]:
        columns = Columns()
        columns.items = self
        for row, thing in enumerate(self.things):
            item = Item()
            item.thing, item.row, item.columns = thing, row, columns
            yield item
