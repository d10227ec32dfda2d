"""One agent's pick from a finished sheet, with regard to claims and its last pick."""

import math

import numpy as np

from eqs.base import checks, streams
from eqs.base.compiled import Floats, Ints, Matrix, kernel
from eqs.base.tables import SpotTable
from eqs.base.tolerance import ALIKE
from eqs.engine.scoring import FATE, SKIPPED, TOTAL, Work
from eqs.engine.sheet import Sheet
from eqs.parts.params import given, number
from eqs.parts.picks import best_row
from eqs.things.thing import Thing

_NONE = np.empty(0, np.int64)


def claimed(sheet: Sheet, owner: int) -> dict[int, Thing]:
    """The numbers of an agent's items that no step has dropped but others' claims cover, with those agents."""
    option, room = sheet.plan.option, sheet.room
    if option.claim_radius is None:
        return {}
    count = _list_running(sheet.items, sheet.cells, room.tables.starts, owner, room.work.kept)
    limit = number(checks.count, option.claim_limit, sheet.params[owner])
    return sheet.agents[owner].world.claims.covering(sheet.agents[owner], room.kept[count], limit)


@kernel
def _list_running(items: SpotTable, cells: Matrix, starts: Ints, owner: int, out: SpotTable) -> int:
    count = 0
    for row in range(starts[owner], starts[owner + 1]):
        if cells[row, TOTAL] == cells[row, TOTAL] or cells[row, FATE] == SKIPPED:
            out[count] = items[row]
            out[count].index, count = row - starts[owner], count + 1
    return count


def choose_best(sheet: Sheet, last_picks: Ints | None) -> None:
    """Give each agent its best item, or its last pick if that stays. No claim bars any."""
    work, margin = sheet.room.work, sheet.plan.option.sticky_margin or 0.0
    lasts = _NONE if last_picks is None else last_picks
    sheet.best = _choose_best(sheet.cells, sheet.room.tables.starts, len(sheet.agents), lasts, margin, work)


def choose(sheet: Sheet, owner: int, last_pick: int, barred: dict[int, Thing]) -> list[int]:
    """The numbers of an agent's picks, best first. Its `last_pick` has that number, or is -1."""
    plan = sheet.plan
    option, params = plan.option, sheet.params[owner]
    margin = number(checks.reach, option.sticky_margin or 0.0, params) if last_pick >= 0 else 0.0
    scores, out = sheet.room.work.values, np.fromiter(barred, np.int64) if barred else _NONE
    first, end, best, keeps = _standings(
        sheet.cells, sheet.room.tables.starts, owner, out, last_pick, margin, scores
    )
    if plan.plain:
        return [last_pick] if keeps else [best] * (best >= 0)
    draw = 0.0
    if option.pick.is_random:
        draw = streams.uniform(sheet.batch.seeds.item(owner), 0)
    favourite = last_pick if keeps else None
    return given(option.pick, params).choose(scores[: end - first], sheet.items[first:end], draw, favourite)


@kernel
def _standings(
    cells: Matrix, starts: Ints, owner: int, barred: Ints, last_pick: int, margin: float, room: Floats
) -> tuple[int, int, int, bool]:
    """Put an agent's totals in `room`. Returns its rows' range, its best item, and whether its last pick stays."""
    first, end, top = starts[owner], starts[owner + 1], -math.inf
    scores = room[: end - first]
    for i in range(len(scores)):
        scores[i] = cells[first + i, TOTAL]
    for i in barred:
        scores[i] = math.nan
    for score in scores:
        top = score if score > top else top
    return first, end, best_row(scores), last_pick >= 0 and top - scores[last_pick] <= margin + ALIKE


@kernel
def _choose_best(
    cells: Matrix, starts: Ints, agents: int, last_picks: Ints, margin: float, work: Work
) -> int:
    for owner in range(agents):
        last_pick = last_picks[owner] if len(last_picks) else -1
        _, _, best, keeps = _standings(cells, starts, owner, starts[:0], last_pick, margin, work.values)
        work.best[owner] = last_pick if keeps else best
    first: int = work.best[0]
    return first
