"""Asking again, later, about what was picked: is it still valid, and is it still the one to keep?"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Bools, Ints, Matrix, kernel
from eqs.base.tables import SpotTable, first_row, from_rows, joined
from eqs.engine.executor import execute
from eqs.engine.picking import choose, claimed
from eqs.engine.plan import OptionPlan, Plan
from eqs.engine.record import Record
from eqs.engine.sheet import Sheet
from eqs.engine.signature import Signature, fingerprint
from eqs.engine.stretch import FATE, FIRST_STEP, KEPT, LAPSED, TOTAL, UNREACHED, Stretch
from eqs.geometry.pairing import distance
from eqs.parts.batch import Batch
from eqs.parts.generators.generator import still_holds
from eqs.parts.items import Items
from eqs.parts.notes import Picked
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


def frozen(value: Any) -> Any:
    """Params in a form that compares by content, and that later changes to a list or an array leave alone."""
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
) -> tuple[Ints | None, list[int]]:
    """Add each last point that is not among the items. Returns the origins, and each last pick's number or -1."""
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
        return origins, [-1] * len(lasts)
    numbers = np.empty(len(lasts), np.int64)
    if count := _find_last_picks(items, wanted, numbers):
        added = wanted[:count]
        holds = _holds(sheet.plan, sheet.batch, added, added["index"])
        numbers[added["owner"][~holds]] = -1
        items = joined([items, added.compress(holds)])
        origins = None if origins is None else items["index"].astype(np.int64)
        sheet.take(items)
    return origins, numbers.tolist()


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


def still_valid(records: Sequence[Record]) -> list[bool]:
    """Whether the first pick of each would pass now. All are of one option, and of one refreshed world."""
    batch = Batch([record.agent for record in records], [record.params for record in records])
    stood = ((record.standpoint, owner, record.agent.slot) for owner, record in enumerate(records))
    batch.here = from_rows([(*at, owner, slot, 0, 0) for at, owner, slot in stood if at is not None])
    items = batch.spots(map(_pick_now, records)).table
    plan, owners = records[0].heading.plan, items["owner"].tolist()
    origins = np.array([records[k].origin(records[k].pick) for k in owners]) if plan.promising else None
    try:
        again = _recheck(plan, batch, items, origins)
    finally:
        batch.rewind()
    passed = {owner for owner, row in zip(owners, again.tolist(), strict=True) if row[FATE] == KEPT}
    return [owner in passed for owner in range(len(records))]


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
        again = _recheck(sheet.plan, batch, items, np.zeros_like(rows) if origins is None else origins[rows])
        failed = again[:, FATE] != KEPT
        cells[rows[failed], TOTAL], cells[rows[failed], FATE] = math.nan, again[failed, FATE]
        numbers = again[:, FIRST_STEP:]
        cells[rows, FIRST_STEP:] = np.where(numbers == UNREACHED, cells[rows, FIRST_STEP:], numbers)
        if failed.all() and unchecked.all():
            return False
        unchecked[rows], most = False, 2 * most
    return True


def _recheck(plan: OptionPlan, batch: Batch, items: SpotTable, origins: Ints | None) -> Matrix:
    """The cells of items tried against their generators' conditions, and every filter but those on `Random`."""
    sheet = Sheet(batch.world, plan.without_sources, batch.agents, batch.params)
    sheet.made_batch = batch
    sheet.take(items)
    holds = _holds(plan, batch, items, origins)
    if 0 in holds.tobytes():
        sheet.queue(_NO_STEPS, items)
        execute(sheet)
        sheet.cells[~holds, FATE], items = LAPSED, items.compress(holds)
    sheet.queue(plan.rechecked, items)
    execute(sheet)
    cells = sheet.cells.copy()
    sheet.close()
    return cells


def _holds(plan: OptionPlan, batch: Batch, items: SpotTable, origins: Any) -> Bools:
    """Whether each item is still there, and still what its generator promised."""
    holds = np.array([thing is None or not thing.removed for thing in Items(batch, items).things], np.bool_)
    for number, generator in plan.promising:
        if (own := origins == number).any():
            holds[own] &= np.asarray(still_holds(generator, Items(batch, items.compress(own))), np.bool_)
    return holds


def _pick_now(record: Record) -> Point | Thing | Percept | None:
    """A picked thing has moved on: to where it is, or to where the agent believes it to be."""
    pick = record.picked(record.pick)
    if pick.thing is None:
        return pick.position
    if not pick.believed:
        return pick.thing
    return record.agent.world.perception.memory.percept_of(record.agent, pick.thing)
