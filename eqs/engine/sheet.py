"""One option's run for one batch: its places, its items and their numbers.

Its state is arrays, so a world can be copied between slices.
"""

from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import SpotTable, refuse_excess
from eqs.engine.plan import Program
from eqs.engine.room import MOST_KEPT, Room
from eqs.engine.sources import SHORT, THINGS, make_sources
from eqs.engine.stretch import Stretch, number_items
from eqs.parts.batch import Batch
from eqs.parts.notes import Notes
from eqs.parts.params import Params
from eqs.things.roster import NO_SLOTS
from eqs.things.thing import Thing

_SLOT = attrgetter("slot")
_NO_SENSES = np.empty(0, np.bool_)


class Sheet:
    made_batch: Batch | None = None
    notes: list[Notes] | None = None
    """None while each agent's only note is itself."""
    things: list[Thing | None] | None = None
    """Those of the items, if they were listed on the way."""
    answers: dict[int, list[Any]] | None = None
    """What the functions of anchors have given, by the anchors' ids."""
    best: int
    """The first agent's best item so far, or -1."""
    values: Floats
    measured = 0
    """How many of the `values` of a step its slices have given."""

    def __init__(
        self, world: Any, program: Program, agents: Sequence[Thing], params: Sequence[Params], clock: float
    ) -> None:
        """Take a room, and make what the kernel can of the anchors and the items. The `clock` times the steps."""
        self.world, self.agents, self.params, self.clock = world, agents, params, clock
        self.room: Room = (room := world.rooms.pop() if world.rooms else Room())
        if program.sources.functions:
            self.answers = {}
            params = program.sources.call_functions(agents, params, self.answers)
        roster, memory, count = world.roster, world.perception.memory, len(agents)
        while True:
            if count == 1:
                room.tables.slots[0] = agents[0].slot
            else:
                room.fit_agents(count)
                room.tables.slots[:count] = list(map(_SLOT, agents))
            sources, tables = program.sources, room.tables
            made, self.places, items, self.largest = make_sources(
                sources.table, sources.pattern, count,
                sources.write_params(params, tables.passed, world) if sources.params else 0,
                roster.tagged(sources.near.name).slots if sources.near else NO_SLOTS,
                (roster.members, world.physics.shapes.poses, memory.known,
                 memory.wanted(sources.senses[0]) if sources.senses else _NO_SENSES, memory.now),
                tables,
            )  # fmt: skip
            if made <= THINGS:
                break
            if made == SHORT:
                refuse_excess(program.plan.option.generators[0], self.largest, items)
                room.fit_sources(self.places, items, sources.recalls_items)
            else:  # Python reads what the kernel cannot, or says what is wrong with it.
                program = program.plan.without_sources
        self.program, self.plan, self.stretches = program, program.plan, program.fused
        self.items = self.alive = tables.items[:items]
        self.total = program.plan.unscored
        """What the rows begin with; NaN once they have."""
        self.seconds: dict[Stretch, float] = {}
        if made:
            self._note_things()
        if items > room.items or program.plan.columns > room.columns:
            room.fit_work(items, program.plan.columns)

    def _note_things(self) -> None:
        tables, thing_in = self.room.tables, self.world.roster.by_slot.get
        notes = list(map(thing_in, tables.places["slot"][: self.places].tolist()))
        if self.program.sources.makes_things:
            self.things = list(map(thing_in, self.items["slot"].tolist()))
        if len(self.agents) == 1:
            self.notes = [notes + self.things if self.things else notes]
            return
        self.notes = [notes[first:end] for first, end in pairwise(self.place_starts.tolist())]
        if things := self.things:
            for own, (first, end) in zip(self.notes, pairwise(self.starts.tolist()), strict=True):
                own += things[first:end]

    def take(self, items: SpotTable) -> None:
        """Weigh these items, in place of any that the kernel made."""
        room, columns = self.room, self.plan.columns
        self.largest, self.things = number_items(items, room.tables.starts, len(self.agents)), None
        self.items = self.alive = items
        if len(items) > room.items:
            room.fit_work(len(items), columns)

    def queue(self, stretches: Sequence[Stretch], items: SpotTable) -> None:
        """Have the executor run these on these of the items. The first that a sheet runs must be on them all."""
        self.stretches, self.alive = stretches, items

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
            batch.answers = self.answers
        if sources.recalls_places:
            batch.keep_percepts(tables.places[: self.places], tables.known_places)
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
        return self.room.work.cells[: len(self.items) * self.plan.columns].reshape(-1, self.plan.columns)
