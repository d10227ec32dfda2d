"""The executor: one option's sources and steps over one batch.

Its state is arrays, so a world can be copied between slices. Making them takes longer than a small run does,
so a world keeps its sheets, and nothing that leaves one is a view of it.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter
from time import perf_counter
from typing import Any

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import SpotTable, copied, refuse_excess
from eqs.base.threads import together
from eqs.engine.plan import OptionPlan, Program
from eqs.engine.sources import SHORT, THINGS, UNREAD, Tables, make_sources
from eqs.engine.step import Step
from eqs.engine.stretch import (
    FIRST_STEP,
    MOST_ANCHORS,
    Given,
    Stretch,
    Work,
    number_items,
    pack_kept,
    run_stretch,
)
from eqs.parts.batch import Batch
from eqs.parts.instructions import SEES, Instruction
from eqs.parts.items import Items
from eqs.parts.notes import Notes
from eqs.parts.params import Params
from eqs.parts.rules import Rules, Score
from eqs.senses.memory import lacks
from eqs.things.roster import NO_SLOTS
from eqs.things.thing import Thing

_BEGUN = math.nan  # In place of the total that rows begin with.
_SLOT = attrgetter("slot")
_NO_SENSES = np.empty(0, np.bool_)
_SHARED = 4_000
"""From this many items, threads share a stretch that searches the shapes."""
MOST_KEPT = 60_000
"""A sheet with room for more items serves one run only."""


class Sheet:
    __slots__ = (
        *("world", "tables", "work", "program", "agents", "params", "made_batch", "notes", "things"),
        *("places", "items", "alive", "largest", "best", "seconds", "clock"),
        *("_made", "_most_items", "_total", "_stretches", "_values", "_measured"),
    )

    def __init__(self, world: Any) -> None:
        self.world = world
        self.made_batch: Batch | None = None
        self.notes: list[Notes] | None = None
        """None while each agent's only note is itself."""
        self.things: list[Thing | None] | None = None
        """Those of the items, if they were listed on the way."""
        self.work = Work.of(1, 64, 16)
        self._set_tables(Tables.of(1, 16, 64, 64))
        self._stretches: Sequence[Stretch] = ()
        self._measured, self.clock = 0, 0.0

    def open(self, program: Program, agents: Sequence[Thing], params: Sequence[Params]) -> None:
        """Begin an option, with what the kernel can make of its anchors and items."""
        world, sources, tables, count = self.world, program.sources, self.tables, len(agents)
        self.program, self.agents, self.params = program, agents, params
        if count == 1:
            tables.slots[0] = agents[0].slot
        else:
            tables = self._list_agents()
        roster, memory = world.roster, world.perception.memory
        made, self.places, items, self.largest = make_sources(
            sources.table, sources.pattern, count,
            sources.write_params(params, tables.passed, world) if sources.params else 0,
            roster.tagged(sources.near.name).slots if sources.near else NO_SLOTS,
            (roster.members, world.physics.shapes.poses, memory.known,
             memory.wanted(sources.senses[0]) if sources.senses else _NO_SENSES, memory.now),
            tables,
        )  # fmt: skip
        if made == THINGS:
            self._note_things(items)
        elif made:
            return self.open(self._mend(made, items), agents, params)
        self.items = self.alive = tables.items[:items]
        self.seconds: dict[Stretch, float] = {}
        self._total, self._stretches = program.plan.unscored, program.fused
        if items > self._most_items or program.plan.columns > len(self.work.dropped):
            self._make_work_room()
        return None

    def _mend(self, made: int, items: int) -> Program:
        """See to what stopped the kernel. Returns the program to try again with."""
        program, old = self.program, self.tables
        if made == UNREAD:
            return program.plan.without_params
        if made != SHORT:
            raise lacks(self.agents[-1 - made], program.sources.senses[0])
        refuse_excess(program.plan.option.generators[0], self.largest, items)
        items = _roomy(items, len(old.items))
        known = items if program.sources.recalls_items else len(old.known_items)
        self._set_tables(Tables.of(len(old.slots), _roomy(self.places, len(old.places)), items, known))
        return program

    def _list_agents(self) -> Tables:
        if len(self.agents) > len((old := self.tables).slots):
            agents = _roomy(len(self.agents), len(old.slots))
            self._set_tables(Tables.of(agents, len(old.places), len(old.items), len(old.known_items)))
        self.tables.slots[: len(self.agents)] = list(map(_SLOT, self.agents))
        return self.tables

    def _set_tables(self, tables: Tables) -> None:
        self.tables, self._most_items = tables, -1
        self._made = tables.slots, tables.starts, tables.spans, tables.places, tables.spare

    def _make_work_room(self) -> None:
        old, agents = self.work, len(self.tables.slots)
        items, columns = _roomy(len(self.items), len(old.kept)), max(self.plan.columns, len(old.dropped))
        if (agents, items, columns) != (len(old.best), len(old.kept), len(old.dropped)):
            self.work = Work.of(agents, items, columns)
        self._most_items = items

    def take(self, items: SpotTable) -> None:
        """Weigh these items, in place of any that the kernel made."""
        self.largest, self.things = number_items(items, self.tables.starts, len(self.agents)), None
        self.items = self.alive = items
        if len(items) > self._most_items or self.plan.columns > len(self.work.dropped):
            self._make_work_room()

    def reopen(self, plan: OptionPlan, batch: Batch, items: SpotTable) -> None:
        """Begin an option with no sources, for some items of an earlier run."""
        self.program, self.agents, self.params, self.made_batch = (
            plan.program,
            batch.agents,
            batch.params,
            batch,
        )
        self.seconds, self._total, self.clock = {}, plan.unscored, 0.0
        self._list_agents()
        self.take(items)

    def close(self) -> None:
        """Hand it back to its world."""
        self.agents = self.params = self.made_batch = self.notes = self.things = None  # type: ignore[assignment]
        if self._most_items <= MOST_KEPT:
            self.world.sheets.append(self)

    @property
    def plan(self) -> OptionPlan:
        return self.program.plan

    def _note_things(self, items: int) -> None:
        tables, sources, thing_in = self.tables, self.program.sources, self.world.roster.by_slot.get
        at_places = list(map(thing_in, tables.places["slot"][: self.places].tolist()))
        if sources.makes_things:
            self.things = list(map(thing_in, tables.items["slot"][:items].tolist()))
        if len(self.agents) == 1:
            self.notes = [at_places + self.things if self.things else at_places]
            return
        notes = [at_places[first:end] for first, end in pairwise(self.place_starts.tolist())]
        if things := self.things:
            for own, (first, end) in zip(notes, pairwise(self.starts.tolist()), strict=True):
                own += things[first:end]
        self.notes = notes

    @property
    def batch(self) -> Batch:
        """For the parts that run in Python. A run that has none makes none."""
        if batch := self.made_batch:
            return batch
        self.made_batch = batch = Batch(self.agents, self.params, self.notes)
        self.notes, sources, tables = batch.notes, self.program.sources, self.tables
        if sources.senses:
            now = self.world.perception.memory.now
            if sources.recalls_places:
                batch.beliefs.keep(self.agents, tables.places[: self.places], tables.known_places, now)
            if sources.recalls_items:
                batch.beliefs.keep(self.agents, self.items, tables.known_items, now)
        return batch

    @property
    def starts(self) -> Ints:
        """Each agent's first row, and then the end."""
        return self.tables.starts[: len(self.agents) + 1]

    @property
    def place_starts(self) -> Ints:
        """The same, in `tables.places`."""
        each = len(self.program.sources.table)
        return self.tables.spans[: each * len(self.agents) + 1 : each]

    @property
    def cells(self) -> Matrix:
        """A row for each item."""
        return self.work.cells[: len(self.items) * self.plan.columns].reshape(-1, self.plan.columns)

    def queue(self, stretches: Sequence[Stretch], items: SpotTable) -> None:
        """Have `advance` run these on these of the items. The first that a sheet runs must be on them all."""
        self._stretches, self.alive = stretches, items

    def advance(self, most: int | None = None) -> bool:
        """Run the steps. With `most`, measure only that many items, and return False if more remain."""
        world, program, seconds = self.world, self.program, self.seconds
        geometry, roster, shapes = world.geometry, world.roster, world.physics.shapes
        for stretch in self._stretches:
            given: Given | None = stretch.nothing_given
            if stretch.asks and len(self.alive):
                self._stretches = self._stretches[self._stretches.index(stretch) :]  # In case it pauses.
                if not (given := self._ask(stretch, most)):
                    return False
                most = 0 if most and stretch.given and stretch.given.repeats is None else most
            if stretch.sees and shapes.reshaped:
                roster.measure()
            scene = (
                shapes.level, geometry.sight, geometry.solid, roster.masks, roster.members.things, shapes.poses,
                geometry.sink if stretch.fits else 0.0, roster.has_middles and any(world.physics.gravity),
            )  # fmt: skip
            task = (
                stretch.table,
                self._total,
                program.shape,
                len(self.agents),
                self.alive,
                self._made,
                given,
                scene,
            )
            if stretch.searches and len(self.alive) >= _SHARED:
                count = self._share(task)
            else:
                scratch = shapes.found, geometry.layout, geometry.strip
                count, self.best = run_stretch(*task, self.work, scratch, NO_SLOTS)
            if stretch.drops:
                self.alive = self.work.kept[:count]
            began, self.clock, self._total = self.clock, perf_counter(), _BEGUN
            seconds[stretch] = seconds.get(stretch, 0.0) + self.clock - began
        self._stretches = ()
        return True

    def _share(self, task: tuple[Any, ...]) -> int:
        """Run a stretch on several threads. Returns how many items it keeps."""
        work, turns, scratches = self.work, np.zeros(1, np.int64), self.world.geometry.scratches()
        works = [
            work._replace(values=np.empty(self.largest), dropped=np.zeros_like(work.dropped))
            for _ in scratches[1:]
        ]
        calls = [(*task, *own, turns) for own in zip([work, *works], scratches, strict=True)]
        together(run_stretch, calls[: len(self.agents)])
        for each in works:
            work.dropped[:] += each.dropped
        self.best = work.best.item(0)
        return pack_kept(work, len(self.agents))

    def _ask(self, stretch: Stretch, most: int | None) -> Given | None:
        """What Python gives a stretch; None if its numbers need another slice."""
        step, (values, shares, rules, places, probe) = stretch.given, stretch.nothing_given
        if step:
            if step.repeats is not None:
                rows = self.starts[self.alive["owner"]] + self.alive["index"]
                values = self.cells[rows, FIRST_STEP + step.repeats]
            elif most is None:
                things = self.things if self.alive is self.items else None
                values = step.numbers(Items(self.batch, copied(self.alive), things))
            elif most and self._measure_slice(step, most):
                values = self._values
            else:
                self.seconds[stretch] = self.seconds.get(stretch, 0.0) + perf_counter() - self.clock
                return None
            rules = step.rules(self.params)
            if step.curved:
                shares = self._shares(step, values, rules)
        if stretch.anchors:
            places = (*map(self._places, stretch.anchors), *places)[:MOST_ANCHORS]  # type: ignore[assignment]
        return values, shares, rules, places, stretch.probed(self.batch) if stretch.probed else probe

    def _measure_slice(self, step: Step, most: int) -> bool:
        """True once the step has all its numbers."""
        if not self._measured:
            self._values: Floats = np.empty(len(self.alive))
        rows = slice(self._measured, self._measured + most)
        self._values[rows] = step.numbers(Items(self.batch, copied(self.alive[rows])))
        self._measured = rows.stop if rows.stop < len(self.alive) else 0
        return not self._measured

    def _shares(self, step: Step, values: Floats, rules: Rules) -> Floats:
        assert isinstance(step.rule, Score)
        shares = step.rule.shares(np.minimum(values, step.most), self.alive, rules)
        if step.drops and shares.min() < 0:
            raise ValueError(f"the curve of {step.rule!r} gave a number below 0, which a product cannot use")
        return shares

    def _places(self, told: Instruction) -> SpotTable:
        if told.pooled:
            return Items(self.batch, self.alive).places_for(told.anchor, told.combine)
        return self.batch.eyes(told.anchor) if told.code == SEES else self.batch.table(told.anchor)


def spare_sheet(world: Any) -> Sheet:
    sheet: Sheet = world.sheets.pop() if world.sheets else Sheet(world)
    return sheet


def _roomy(needed: int, room: int) -> int:
    return room if needed <= room else needed + min(needed // 2, MOST_KEPT // 8)
