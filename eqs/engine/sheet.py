"""One option's run for one batch: its places, its items and their numbers.

Its state is arrays, so a world can be copied between slices.
"""

from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter
from time import perf_counter
from typing import Any

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import SpotTable, copied, refuse_excess
from eqs.engine.plan import Program
from eqs.engine.room import MOST_KEPT, Room
from eqs.engine.sources import SHORT, THINGS, Answers, make_sources
from eqs.engine.stretch import Stretch, number_items
from eqs.parts.batch import Batch
from eqs.parts.items import Items
from eqs.parts.notes import Notes
from eqs.parts.params import Params
from eqs.things.roster import NO_SLOTS
from eqs.things.thing import Thing

Lap = tuple[Stretch | None, float]
"""A stretch, and when its work ended or paused. With None, when work began or went on."""
_SLOT = attrgetter("slot")
_NO_SENSES = np.empty(0, np.bool_)


class Sheet:
    __slots__ = (
        *("world", "agents", "params", "room", "program", "plan", "stretches", "laps", "total", "best"),
        *("places", "items", "alive", "count", "largest", "made_batch", "notes", "things", "answers"),
        *("values", "measured"),
    )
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

    def __init__(
        self, world: Any, program: Program, agents: Sequence[Thing], params: Sequence[Params]
    ) -> None:
        """Take a room, and make what the kernel can of the anchors and the items."""
        self.laps: list[Lap] = [(None, perf_counter())]
        self.world, self.agents, self.params = world, agents, params
        self.made_batch = self.notes = self.things = self.answers = None
        self.room: Room = (room := world.rooms.pop() if world.rooms else Room())
        sources, memory, count = program.sources, world.perception.memory, len(agents)
        if sources.functions:
            self.answers = sources.ask(agents)
        while True:
            if count > 1:
                room.fit_agents(count)
                room.tables.slots[:count] = list(map(_SLOT, agents))
            made, self.places, items, self.largest = make_sources(
                sources.table, sources.pattern, agents[0].slot, count,
                sources.write_params(params, self.answers, room.passed, world) if sources.params else 0,
                world.roster.tagged(sources.near.name).slots if sources.near else NO_SLOTS,
                (world.roster.members, world.physics.shapes.poses, memory.known,
                 memory.wanted(sources.senses[0]) if sources.senses else _NO_SENSES, memory.now),
                room.tables,
            )  # fmt: skip
            if made <= THINGS:
                break
            if made == SHORT:
                refuse_excess(program.plan.option.generators[0], self.largest, items)
                room.fit_sources(self.places, items, sources.recalls_items)
            else:  # Python reads what the kernel cannot, or says what is wrong with it.
                program = program.without_sources
                sources = program.sources
        self.program, self.stretches, plan = program, program.fused, program.plan
        self.plan, self.total = plan, plan.unscored  # The total that rows begin with; NaN once they have.
        self.items = self.alive = room.item_rows[items]
        self.count = items
        if made:
            listed = items if sources.makes_things else 0
            things = [*map(world.roster.by_slot.get, room.noted[self.places + listed])]
            self.things, self.notes = (
                things[self.places :],
                [things] if count == 1 else self._by_agent(things, listed),
            )
        if items > room.items or plan.columns > room.columns:
            room.fit_work(items, plan.columns)

    def _by_agent(self, things: Notes, items: int) -> list[Notes]:
        notes = [things[first:end] for first, end in pairwise(self.place_starts.tolist())]
        if items:
            for own, (first, end) in zip(notes, pairwise((self.starts + self.places).tolist()), strict=True):
                own += things[first:end]
        return notes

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
        self.notes, sources, tables = batch.notes, self.program.sources, self.room.tables
        if self.answers:
            batch.answers = dict(self.answers.values())
        if sources.recalls_places:
            batch.keep_percepts(self.room.places[self.places], tables.known_places)
        if sources.recalls_items:
            batch.keep_percepts(self.items, tables.known_items)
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
