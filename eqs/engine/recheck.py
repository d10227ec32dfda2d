"""Asking again, later, about what was picked: is it still valid, and is it still the one to keep?"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Bools, Ints, kernel
from eqs.base.tables import SpotTable, first_row, from_rows, joined
from eqs.base.value import PLAIN
from eqs.engine import explain
from eqs.engine.executor import execute
from eqs.engine.opening import open_sheet
from eqs.engine.picking import choose, claimed
from eqs.engine.plan import OptionPlan, Plan
from eqs.engine.record import Fields, Record, named
from eqs.engine.scoring import FATE, FIRST_STEP, KEPT, LAPSED, TOTAL, UNREACHED
from eqs.engine.sheet import Sheet
from eqs.engine.signature import Signature, fingerprint
from eqs.engine.stretch import Stretch
from eqs.geometry.pairing import distance
from eqs.parts.batch import Batch
from eqs.parts.generators.generator import still_holds
from eqs.parts.items import Items
from eqs.parts.notes import BELIEVED, Picked, thing_of
from eqs.things.thing import Percept, Thing

_NO_STEPS = [Stretch()]


class LastPick(NamedTuple):
    signature: Signature | None
    """None if it comes from a saved game."""
    option: int
    params: Any
    position: Point
    thing: Thing | None
    origin: int
    """The number of the generator that made it."""
    wording: str
    """That of its query; or, if it comes from a saved game, its `fingerprint`."""

    def answers(self, plan: Plan, option: int, params: Any) -> bool:
        """Whether it was the answer to the same question. `params` are `frozen`."""
        if self.signature is None:
            return option == self.option and self.wording == fingerprint(plan.wording, sorted(params.items()))
        return (self.signature, self.option, self.params) == (plan.signature, option, params)

    def fingerprint(self) -> str:
        return (
            self.wording if self.signature is None else fingerprint(self.wording, sorted(self.params.items()))
        )


class Fault(NamedTuple):
    """Why a pick is no longer valid."""

    why: str
    measure: object = None
    """That of the filter which drops it, if one does."""


def frozen(value: Any) -> Any:
    """Params in a form that compares by content, and that later changes to a list or an array leave alone."""
    if type(value) in PLAIN:
        return value
    if isinstance(value, tuple) and PLAIN.issuperset(map(type, value)):
        return list(value)
    if isinstance(value, dict):
        return {name: frozen(each) for name, each in value.items()}
    if isinstance(value, np.ndarray):
        return frozen(value.tolist())
    if isinstance(value, Picked):  # Its score is no part of what was asked.
        return value.position, value.thing
    if isinstance(value, list | tuple) or hasattr(value, "still_valid"):
        return [frozen(each) for each in value]
    return value


def with_last_picks(
    sheet: Sheet, origins: Ints | None, lasts: Sequence[LastPick | None]
) -> tuple[Ints | None, Ints | None]:
    """Add each last point that is not among the items. Returns the origins, and any last picks' numbers or -1."""
    items, wanted = (
        sheet.items,
        from_rows(
            [
                (*last.position, 0.0, owner, -1 if last.thing is None else last.thing.slot, -1, last.origin)
                for owner, last in enumerate(lasts)
                if last and (last.thing is None or last.thing.slot >= 0)
            ]
        ),
    )
    if not len(wanted):
        return origins, None
    numbers = np.empty(len(lasts), np.int64)
    if count := _find_last_picks(items, wanted, numbers):
        added = wanted[:count]
        holds = _holds(sheet.plan, sheet.batch, added, added["index"])
        numbers[added["owner"][~holds]] = -1
        items = joined([items, added.compress(holds)])
        origins = None if origins is None else items["index"].astype(np.int64)
        sheet.take(items)
    return origins, numbers


@kernel
def _find_last_picks(items: SpotTable, wanted: SpotTable, numbers: Ints) -> int:
    """Give each agent's last pick its number. Move the points that would be added to the front, and count them."""
    for owner in range(len(numbers)):
        numbers[owner] = -1
    count = 0
    for i in range(len(wanted)):
        last = wanted[i]
        own, number = items[first_row(items, last.owner) : first_row(items, last.owner + 1)], 0
        while number < len(own) and not (
            own[number].slot == last.slot and (last.slot >= 0 or distance(own[number], last) == 0)
        ):
            number += 1
        if number < len(own):
            numbers[last.owner] = number
        elif last.slot < 0 and len(own):
            # Where the generator offers nothing at all, the point's reason is gone too.
            numbers[last.owner], wanted[count], count = number, last, count + 1
    return count


def faults(records: Sequence[Fields]) -> list[Fault | None]:
    """Why the first pick of each would not pass now, if so. All are of one option, and of one refreshed world."""
    agents, params, here, picks, flights = [], [], [], [], {}
    for owner, record in enumerate(map(named, records)):
        agents.append(record.agent)
        params.append(record.params)
        picks.append(_pick_now(record))
        if stood := record.standpoint:
            here.append((*stood, owner, record.agent.slot, 0, 0))
            flights[record.agent, stood[:2]] = record.memo.flight
    plan, batch, origins = record.heading.plan, Batch(agents, params), None
    batch.here, batch.flights, items = from_rows(here), flights, batch.spots(picks).table
    if plan.promising:
        origins = np.array([each.origin(each.pick) for each in map(named, records)]).take(items["owner"])
    try:
        sheet = _recheck(plan, batch, items, origins)
    finally:
        batch.rewind()
    best = sheet.room.work.best[: len(records)].tolist()
    found = [None if row >= 0 else _fault(sheet, owner) for owner, row in enumerate(best)]
    sheet.close()
    return found


def _fault(sheet: Sheet, owner: int) -> Fault:
    first, end = sheet.starts[owner : owner + 2].tolist()
    if first == end:
        return Fault("it is gone")
    if (fate := int(sheet.cells[first, FATE])) == LAPSED:
        return Fault("it is gone, or no longer what its generator promised")
    step, value = sheet.plan.steps[fate], explain.number(sheet.cells[first, FIRST_STEP + fate])
    return Fault(f"{step.label} drops it, as it gives {value}", step.measure)


def confirm(sheet: Sheet, origins: Ints | None, last_pick: int, most: int) -> bool:
    """Check a lone agent's picks again, as the world has moved on between its slices.

    It tries the best `most` items at a time, and gives up for now, with False, if none of the first passes.
    """
    cells, batch = sheet.cells, sheet.batch.subset([0])
    batch.refresh()
    unchecked = np.ones(len(cells), np.bool_)
    while (picks := choose(sheet, 0, last_pick, claimed(sheet, 0))) and unchecked[picks].any():
        rest = np.flatnonzero(unchecked & ~np.isnan(cells[:, TOTAL]))
        best = rest[np.argpartition(-cells[rest, TOTAL], most)[:most]] if len(rest) > most else rest
        rows = np.union1d(best, [pick for pick in picks if unchecked[pick]])
        items = sheet.items.take(rows)
        other = _recheck(sheet.plan, batch, items, np.zeros_like(rows) if origins is None else origins[rows])
        again = other.cells
        failed = again[:, FATE] != KEPT
        cells[rows[failed], TOTAL], cells[rows[failed], FATE] = math.nan, again[failed, FATE]
        # The others keep the numbers that they were scored by.
        numbers, lost = again[failed, FIRST_STEP:], rows[failed]
        cells[lost, FIRST_STEP:] = np.where(numbers == UNREACHED, cells[lost, FIRST_STEP:], numbers)
        other.close()
        if failed.all() and unchecked.all():
            return False
        unchecked[rows], most = False, 2 * most
    return True


def _recheck(plan: OptionPlan, batch: Batch, items: SpotTable, origins: Ints | None) -> Sheet:
    """Try items against their generators' conditions, and every filter but those on `Random`."""
    sheet = open_sheet(batch.world, plan.for_rechecks, batch.agents, batch.params)
    sheet.made_batch = batch
    sheet.take(items)
    has_things = sum(map(len, batch.notes)) > len(batch.notes) or batch.agents[0].slot < 0
    if (has_things or plan.promising) and 0 in (holds := _holds(plan, batch, items, origins)).tobytes():
        sheet.queue(_NO_STEPS, items)
        execute(sheet)
        sheet.cells[~holds, TOTAL], sheet.cells[~holds, FATE] = math.nan, LAPSED
        sheet.queue(sheet.program.fused, items.compress(holds))
    execute(sheet)
    return sheet


def _holds(plan: OptionPlan, batch: Batch, items: SpotTable, origins: Any) -> Bools:
    """Whether each item is still there, and still what its generator promised."""
    holds = np.array([thing is None or not thing.removed for thing in Items(batch, items).things], np.bool_)
    for number, generator in plan.promising:
        if (own := origins == number).any():
            holds[own] &= np.asarray(still_holds(generator, Items(batch, items.compress(own))), np.bool_)
    return holds


def _pick_now(record: Record) -> Point | Thing | Percept | None:
    """A picked thing has moved on: to where it is, or to where the agent believes it to be."""
    x, y, note, _ = record.head(record.pick)
    if (thing := thing_of(record.notes, int(note))) is None:
        return x, y
    return thing if note < BELIEVED else record.agent.world.perception.memory.percept_of(record.agent, thing)
