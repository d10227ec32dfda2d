"""Opening a sheet: its anchors and items, and in the same compiled call its first stretch, if it can."""

from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter
from time import perf_counter
from typing import Any

from eqs.base.tables import refuse_excess
from eqs.engine.executor import scene_of
from eqs.engine.plan import Program
from eqs.engine.room import Room
from eqs.engine.scoring import BEGUN, run_stretch
from eqs.engine.sheet import Sheet
from eqs.engine.sources import SHORT, THINGS
from eqs.parts.params import Params
from eqs.things.thing import Thing

_SLOT = attrgetter("slot")


def open_sheet(
    world: Any, program: Program, agents: Sequence[Thing], params: Sequence[Params], at_once: bool = False
) -> Sheet:
    """Take a room, and make what the kernel can of the anchors and the items. Only a run `at_once` goes further."""
    sheet = Sheet()  # Python calls an `__init__` far more slowly than a function.
    sheet.laps = [None, perf_counter()]
    sheet.world, sheet.agents, sheet.params = world, agents, params
    sheet.made_batch = sheet.notes = sheet.things = None
    sheet.room = room = world.rooms.pop() if world.rooms else Room()
    sources = program.sources
    sheet.answers = answers = sources.ask(agents) if sources.functions else None
    while True:
        if (count := len(agents)) > 1:
            room.fit_agents(count)
            room.tables.slots[:count] = list(map(_SLOT, agents))
        recall = None
        if sources.senses:
            memory = world.perception.memory
            wanted = memory.wanted(sources.senses[0])
            recall = memory.known, wanted, memory.now, room.known_places, room.known_items
        start = (
            sources.table, sources.pattern, agents[0].slot,
            sources.write_params(params, answers, room.passed, world) if sources.params else 0,
            world.roster.members, world.physics.shapes.poses, recall,
            sources.near and (world.roster.tagged(sources.near.name).slots, room.grid),
        )  # fmt: skip
        steps, first = program.opening if at_once else None, program.first
        scene = scene_of(world, first, agents) if steps and first.searches else None
        made, sheet.places, sheet.count, sheet.largest, kept, sheet.best = run_stretch(
            start, steps, count, room.tables, room.work, scene
        )
        if made <= THINGS:
            break
        if made == SHORT:
            refuse_excess(program.plan.option.generators[0], sheet.largest, sheet.count)
            room.fit_sources(sheet.places, sheet.count, sources.recalls_items)
        else:  # Python reads what the kernel cannot, or says what is wrong with it.
            program = program.without_sources
            sources = program.sources
    sheet.program, sheet.plan = program, program.plan
    if made:
        listed = sheet.count if sources.makes_things else 0
        things = [*map(world.roster.by_slot.get, room.noted[sheet.places + listed])]
        sheet.things = things[sheet.places :]
        sheet.notes = [things] if count == 1 else _by_agent(sheet, things, listed)
    if kept < 0:
        sheet.items = sheet.alive = room.item_rows[sheet.count]
        sheet.stretches, sheet.total = program.fused, program.plan.unscored
        if sheet.count > room.items or program.plan.columns > room.columns:
            room.fit_work(sheet.count, program.plan.columns)
        return sheet
    sheet.laps += first, perf_counter()
    sheet.stretches = program.later
    if program.later:
        sheet.items, sheet.total = room.item_rows[sheet.count], BEGUN
        sheet.alive = room.kept[kept] if first.drops else sheet.items
    return sheet


def _by_agent(sheet: Sheet, things: list[Thing | None], items: int) -> list[list[Thing | None]]:
    notes = [things[first:end] for first, end in pairwise(sheet.place_starts.tolist())]
    if items:
        for own, (first, end) in zip(notes, pairwise((sheet.starts + sheet.places).tolist()), strict=True):
            own += things[first:end]
    return notes
