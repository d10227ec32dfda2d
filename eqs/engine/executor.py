"""Taking a sheet through its stretches: Python gives each what it asks for, and one compiled call does the rest."""

import math
from itertools import repeat
from time import perf_counter
from typing import Any

import numpy as np

from eqs.base.compiled import Floats
from eqs.base.tables import SpotTable
from eqs.base.threads import together
from eqs.engine.sheet import Sheet
from eqs.engine.step import Step
from eqs.engine.stretch import (
    FIRST_STEP,
    MOST_ANCHORS,
    NO_PROBE,
    NOTHING_GIVEN,
    Given,
    Scene,
    Stretch,
    Task,
    pack_kept,
    run_stretch,
    search_stretch,
)
from eqs.parts.instructions import SEES, Instruction
from eqs.parts.items import Items
from eqs.parts.rules import Rules, Score
from eqs.things.roster import NO_SLOTS

_BEGUN = math.nan
_SHARED = 4_000
"""From this many items, threads share a stretch that searches the shapes."""


def execute(sheet: Sheet, most: int | None = None) -> bool:
    """Run the sheet's stretches. With `most`, measure only that many items, and return False if more remain."""
    room = sheet.room
    for stretch in sheet.stretches:
        given: Any = NOTHING_GIVEN
        if stretch.asks and len(sheet.alive):
            if most is not None:
                sheet.stretches = sheet.stretches[sheet.stretches.index(stretch) :]  # In case it pauses.
            if not (given := _ask(sheet, stretch, most)):
                sheet.laps.append((stretch, perf_counter()))
                return False
            if most and stretch.given and stretch.given.repeats is None:
                most = 0
        task = (
            stretch.table,
            sheet.total,
            sheet.program.shape,
            len(sheet.agents),
            sheet.alive,
            room.made,
            given,
        )
        count, sheet.best = (
            _search(sheet, stretch, task) if stretch.searches else run_stretch(task, room.work)
        )
        if stretch.drops:
            sheet.alive = room.kept[count]
        sheet.total = _BEGUN
        sheet.laps.append((stretch, perf_counter()))
    if most is not None:
        sheet.stretches = ()
    return True


def _search(sheet: Sheet, stretch: Stretch, task: Task) -> tuple[int, int]:
    """Run a stretch among the world's shapes, on several threads if there are many items."""
    geometry, roster, work, probe = sheet.world.geometry, sheet.world.roster, sheet.room.work, stretch.probe
    if callable(probe):
        probe = probe(sheet.batch) if len(sheet.alive) else NO_PROBE
    if (shapes := geometry.physics.shapes).reshaped:
        roster.measure()
    scene = (
        shapes.level, geometry.sight, geometry.solid, roster.masks, roster.members.things, shapes.poses,
        probe, geometry.sink, roster.has_middles and any(geometry.physics.gravity),
    )  # fmt: skip
    if len(sheet.alive) < _SHARED or len(sheet.agents) == 1:
        return search_stretch(task, work, scene, (shapes.found, geometry.layout, geometry.strip), NO_SLOTS)
    return _share(sheet, stretch, task, scene)


def _share(sheet: Sheet, stretch: Stretch, task: Task, scene: Scene) -> tuple[int, int]:
    work, scratches, turns = sheet.room.work, sheet.world.geometry.scratches(), np.zeros(1, np.int64)
    works = [work]
    for _ in scratches[1:]:
        works.append(
            work._replace(values=np.empty(sheet.largest), dropped=np.zeros(len(work.dropped), np.int64))
        )
    calls = [(task, own, scene, scratch, turns) for own, scratch in zip(works, scratches, strict=True)]
    together(search_stretch, calls)
    for each in works[1:]:
        np.add(work.dropped, each.dropped, work.dropped)
    return pack_kept(work, len(sheet.agents)) if stretch.drops else 0, work.best.item(0)


def _ask(sheet: Sheet, stretch: Stretch, most: int | None) -> Given | None:
    """What Python gives a stretch; None if its numbers need another slice."""
    step, alive = stretch.given, sheet.alive
    values, shares, rules, places = NOTHING_GIVEN
    if step:
        if step.repeats is not None:
            values = sheet.cells[sheet.starts[alive["owner"]] + alive["index"], FIRST_STEP + step.repeats]
        elif most is None and step.of_things and sheet.things and alive is sheet.items:
            step.of_things(sheet.things, sheet.copy_items, sheet.room.to_give)
            values = sheet.room.given[sheet.count]
        elif step.may_pause and sheet.program.rechecks and sheet.batch.allowance:
            # After a pause, the earlier steps may keep other items. Only the same question finds its search again.
            values = step.numbers(sheet.copy_items())[alive["index"]]
        elif most is None:
            values = step.numbers(sheet.copy_items(alive))
        elif most and _measure_slice(sheet, step, most):
            values = sheet.values
        else:
            return None
        rules = step.rules(sheet.params) if step.rows is None else step.rows
        if step.curved:
            shares = _shares(step, values, alive, rules)
    if stretch.anchors:
        places = (*map(_places, repeat(sheet), stretch.anchors), *places)[:MOST_ANCHORS]  # type: ignore[assignment]
    return values, shares, rules, places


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
