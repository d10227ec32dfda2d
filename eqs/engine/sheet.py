"""One option's run for one batch: its places, its items and their numbers.

Its state is arrays, so a world can be copied between slices.
"""

from collections.abc import Sequence
from typing import Any

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import SpotTable, copied
from eqs.engine.plan import OptionPlan, Program
from eqs.engine.room import MOST_KEPT, Room
from eqs.engine.scoring import number_items
from eqs.engine.sources import Answers
from eqs.engine.stretch import Stretch
from eqs.parts.batch import Batch
from eqs.parts.items import Items
from eqs.parts.notes import Notes
from eqs.parts.params import Params
from eqs.things.thing import Thing

Laps = list[Any]
"""In turn: a stretch, and when its work ended or paused. With None, when work began or went on. Results keep these,
and pairs would be so many more objects for the garbage collector."""


class Sheet:
    """Made by `open_sheet`."""

    __slots__ = (
        *("world", "agents", "params", "room", "program", "plan", "stretches", "laps", "total", "best"),
        *("places", "items", "alive", "count", "largest", "made_batch", "notes", "things", "answers"),
        *("values", "measured"),
    )
    world: Any
    agents: Sequence[Thing]
    params: Sequence[Params]
    room: Room
    program: Program
    plan: OptionPlan
    laps: Laps
    places: int
    count: int
    largest: int
    """How many places and items there are, and the most items of one agent."""
    stretches: Sequence[Stretch]
    """Those still to run. The next three are set only if there are any."""
    items: SpotTable
    alive: SpotTable
    total: float
    """What rows begin with, or BEGUN."""
    made_batch: Batch | None
    notes: list[Notes] | None
    """None while each agent's only note is itself."""
    things: list[Thing | None] | None
    """Those of the items, if they were listed on the way."""
    answers: Answers | None
    best: int
    """The first agent's best item so far, or -1."""
    values: Floats
    measured: int
    """In slices: the numbers of a step, and how many of them there are so far."""

    def take(self, items: SpotTable) -> None:
        """Weigh these items, in place of any that the kernel made."""
        room, columns = self.room, self.plan.columns
        self.largest, self.things = number_items(items, room.tables.starts, len(self.agents)), None
        self.items = self.alive = items
        self.count = len(items)
        if len(items) > room.items:
            room.fit_work(len(items), columns)

    def queue(self, stretches: Sequence[Stretch], items: SpotTable) -> None:
        """Have the executor run these on these of the items. The first that a sheet runs must be on them all."""
        self.stretches, self.alive = stretches, items

    def copy_items(self, rows: SpotTable | None = None) -> Items:
        """These of them, or else all, for a measure, which may keep them."""
        return Items(self.batch, copied(self.items if rows is None else rows))

    def close(self) -> None:
        """Hand its room back to the world."""
        if self.room.items <= MOST_KEPT:
            self.world.rooms.append(self.room)

    @property
    def batch(self) -> Batch:
        """For the parts that run in Python. A run that has none makes none."""
        if batch := self.made_batch:
            return batch
        self.made_batch = batch = Batch(self.agents, self.params, self.notes)
        self.notes, sources, room = batch.notes, self.program.sources, self.room
        if self.answers:
            batch.answers = dict(self.answers.values())
        if sources.recalls_places:
            batch.keep_percepts(room.places[self.places], room.known_places)
        if sources.recalls_items:
            batch.keep_percepts(self.items, room.known_items)
        return batch

    @property
    def starts(self) -> Ints:
        """Each agent's first row, and then the end."""
        return self.room.tables.starts[: len(self.agents) + 1]

    @property
    def place_starts(self) -> Ints:
        """The same, among the room's places."""
        each = len(self.program.sources.table)
        return self.room.tables.spans[: each * len(self.agents) + 1 : each]

    @property
    def cells(self) -> Matrix:
        """A row for each item."""
        cells: Floats = self.room.cells[self.count * self.plan.columns]
        return cells.reshape(-1, self.plan.columns)
