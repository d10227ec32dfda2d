"""Taking a sheet through its stretches: Python gives each what it asks for, and one compiled call does the rest."""

from collections.abc import Sequence
from itertools import repeat
from time import perf_counter
from typing import Any

import numpy as np

from eqs.base.compiled import Floats
from eqs.base.tables import SpotTable
from eqs.base.threads import THREADS, together
from eqs.engine.scoring import (
    BEGUN,
    FIRST_STEP,
    NOTHING_GIVEN,
    SHARED,
    Given,
    Scene,
    Steps,
    pack_kept,
    run_stretch,
)
from eqs.engine.sheet import Sheet
from eqs.engine.step import Step
from eqs.engine.stretch import MOST_ANCHORS, Stretch
from eqs.parts.instructions import SEES, Instruction
from eqs.parts.items import Items
from eqs.parts.rules import Rules, Score
from eqs.things.roster import NO_SLOTS
from eqs.things.thing import Thing


def execute(sheet: Sheet, most: int | None = None) -> bool:
    """Run the sheet's stretches. With `most`, measure only that many items, and return False if more remain."""
    room = sheet.room
    for stretch in sheet.stretches:
        given, alive = None, sheet.alive
        if stretch.of_things and most is None and sheet.things and alive is sheet.items:
            stretch.of_things(sheet.things, sheet.copy_items, room.to_give)
            given = room.given
        elif stretch.asks and len(alive):
            if most is not None:
                sheet.stretches = sheet.stretches[sheet.stretches.index(stretch) :]  # In case it pauses.
            if not (given := _ask(sheet, stretch, most)):
                sheet.laps += stretch, perf_counter()
                return False
            if most and stretch.given and stretch.given.repeats is None:
                most = 0
        table = stretch.table_for(sheet.params) if stretch.varies else stretch.table
        steps = table, sheet.total, sheet.program.shape, alive, given, NO_SLOTS
        scene = scene_of(sheet.world, stretch, sheet.agents) if stretch.searches and len(alive) else None
        if scene and len(alive) >= SHARED and len(sheet.agents) > 1:
            count = _share(sheet, stretch, steps, scene)
        else:
            _, _, _, _, count, sheet.best = run_stretch(
                None, steps, len(sheet.agents), room.tables, room.work, scene
            )
        if stretch.drops:
            sheet.alive = room.kept[count]
        sheet.total = BEGUN
        sheet.laps += stretch, perf_counter()
    if most is not None:
        sheet.stretches = ()
    return True


def scene_of(world: Any, stretch: Stretch, agents: Sequence[Thing]) -> Scene:
    """What a stretch needs to search the world's shapes."""
    physics, roster = world.physics, world.roster
    probe = stretch.make_probe(agents) if stretch.make_probe else stretch.probe
    if (shapes := physics.shapes).reshaped:
        roster.measure()
    return (
        shapes.level, shapes.poses, shapes.found, world.geometry.kit, roster.masks, roster.members.things,
        probe, physics.slop, roster.has_middles and any(physics.gravity),
    )  # fmt: skip


def _share(sheet: Sheet, stretch: Stretch, steps: Steps, scene: Scene) -> int:
    """Run a stretch on several threads. Returns how many items are kept."""
    work, agents, in_turns = sheet.room.work, len(sheet.agents), (*steps[:-1], np.zeros(1, np.int64))
    level, poses, _, (filters, _, _), *rest = scene
    works = [work]
    works += [
        work._replace(values=np.empty(sheet.largest), dropped=np.zeros_like(work.dropped))
        for _ in range(THREADS - 1)
    ]
    calls = [
        (None, in_turns, agents, sheet.room.tables, own, (level, poses, found, (filters, *scratch), *rest))
        for own, (found, *scratch) in zip(works, sheet.world.geometry.scratches(), strict=True)
    ]
    together(run_stretch, calls)
    for each in works[1:]:
        np.add(work.dropped, each.dropped, work.dropped)
    sheet.best = work.best.item(0)
    return pack_kept(work, agents) if stretch.drops else 0


def _ask(sheet: Sheet, stretch: Stretch, most: int | None) -> Given | None:
    """What Python gives a stretch; None if its numbers need another slice."""
    step, alive = stretch.given, sheet.alive
    values, shares, places = NOTHING_GIVEN
    if step:
        if step.repeats is not None:
            values = sheet.cells[sheet.starts[alive["owner"]] + alive["index"], FIRST_STEP + step.repeats]
        elif step.may_pause and sheet.program.rechecks and sheet.batch.allowance:
            # After a pause, the earlier steps may keep other items. Only the same question finds its search again.
            values = step.numbers(sheet.copy_items())[alive["index"]]
        elif most is None:
            values = step.numbers(sheet.copy_items(alive))
        elif most and _measure_slice(sheet, step, most):
            values = sheet.values
        else:
            return None
        if step.curved:
            shares = _shares(step, values, alive, step.rules(sheet.params))
    if stretch.anchors:
        places = (*map(_places, repeat(sheet), stretch.anchors), *places)[:MOST_ANCHORS]  # type: ignore[assignment]
    return values, shares, places


def _measure_slice(sheet: Sheet, step: Step, most: int) -> bool:
    """True once the step has all its numbers."""
    if not sheet.measured:
        sheet.values = np.empty(len(sheet.alive))
    rows = slice(sheet.measured, sheet.measured + most)
    sheet.values[rows] = step.numbers(sheet.copy_items(sheet.alive[rows]))
    sheet.measured = rows.stop if rows.stop < len(sheet.alive) else 0
    return not sheet.measured


def _shares(step: Step, values: Floats, alive: SpotTable, rules: Rules) -> Floats:
    assert isinstance(step.rule, Score)
    shares = step.rule.shares(np.minimum(values, step.most), alive, rules)
    if step.drops and shares.min() < 0:
        raise ValueError(f"the curve of {step.rule!r} gave a number below 0, which a product cannot use")
    return shares


def _places(sheet: Sheet, told: Instruction) -> SpotTable:
    if told.pooled:
        return Items(sheet.batch, sheet.alive).places_for(told.anchor, told.combine)
    return sheet.batch.eyes(told.anchor) if told.code >= SEES else sheet.batch.table(told.anchor)
