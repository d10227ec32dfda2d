"""Picking from a finished sheet, with regard to claims and last picks."""

import math
from typing import NamedTuple

import numpy as np

from eqs.base import checks, streams
from eqs.base.compiled import Ints, Matrix, kernel
from eqs.base.tolerance import ALIKE
from eqs.engine.sheet import TOTAL, Sheet
from eqs.parts.params import (
    given,
    number,
)
from eqs.parts.picks import best_row
from eqs.things.thing import Thing


class Choice(NamedTuple):
    picks: list[int]
    """The items' numbers, best first."""
    holders: dict[int, Thing]
    """For the items that it passed over, the agents whose claims cover them."""


def best_rows(sheet: Sheet) -> list[int]:
    """`Pick.best()` for a whole batch in one call: the number of each agent's item, or -1."""
    rows = np.empty(len(sheet.starts) - 1, np.int64)
    _best_rows(sheet.cells, sheet.starts, rows)
    picked: list[int] = rows.tolist()
    return picked


def choose(sheet: Sheet, owner: int, last_pick: int) -> Choice:
    """For one agent, whose last pick has that number, or -1."""
    option, batch = sheet.plan.option, sheet.batch
    params = batch.params[owner]
    rows = slice(sheet.starts[owner], sheet.starts[owner + 1])
    items, scores = sheet.items[rows], sheet.cells[rows, TOTAL].copy()
    holders = {}
    if option.claim_radius is not None:
        covering = batch.world.claims.covering(
            batch.agents[owner], items, number(checks.count, option.claim_limit, params)
        )
        if holders := {row: holder for row, holder in covering.items() if not math.isnan(scores[row])}:
            scores[list(holders)] = math.nan
    sticks = (
        last_pick >= 0
        and np.fmax.reduce(scores) - scores[last_pick]
        <= number(checks.reach, option.sticky_margin or 0.0, params) + ALIKE
    )
    draw = 0.0
    if option.pick.is_random:
        draw = streams.uniform(batch.seeds[owner : owner + 1], np.zeros(1, np.int64)).item()
    return Choice(
        given(option.pick, params).choose(scores, items, draw, last_pick if sticks else None), holders
    )


@kernel
def _best_rows(cells: Matrix, starts: Ints, rows: Ints) -> None:
    for owner in range(len(rows)):
        rows[owner] = best_row(cells[starts[owner] : starts[owner + 1], TOTAL])
