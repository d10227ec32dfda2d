"""One agent's pick from a finished sheet, with regard to claims and its last pick."""

import math

import numpy as np

from eqs.base import checks, streams
from eqs.base.tolerance import ALIKE
from eqs.engine.sheet import Sheet
from eqs.engine.stretch import TOTAL
from eqs.parts.params import given, number
from eqs.things.thing import Thing


def claimed(sheet: Sheet, owner: int) -> dict[int, Thing]:
    """The numbers of an agent's items that other agents' claims cover, with those agents."""
    option, batch = sheet.plan.option, sheet.batch
    if option.claim_radius is None:
        return {}
    items = sheet.items[sheet.tally.item(owner) : sheet.tally.item(owner + 1)]
    limit = number(checks.count, option.claim_limit, batch.params[owner])
    return batch.world.claims.covering(batch.agents[owner], items, limit)


def choose(sheet: Sheet, owner: int, last_pick: int, barred: dict[int, Thing]) -> list[int]:
    """The numbers of an agent's picks, best first. Its `last_pick` has that number, or is -1."""
    option, batch = sheet.plan.option, sheet.batch
    params, rows = batch.params[owner], slice(sheet.tally.item(owner), sheet.tally.item(owner + 1))
    scores = sheet.cells[rows, TOTAL].copy()
    if barred:
        scores[list(barred)] = math.nan
    favourite, draw = None, 0.0
    if last_pick >= 0 and option.sticky_margin is not None:
        margin = number(checks.reach, option.sticky_margin, params)
        favourite = last_pick if np.fmax.reduce(scores) - scores.item(last_pick) <= margin + ALIKE else None
    if option.pick.is_random:
        draw = streams.uniform(batch.seeds[owner : owner + 1], np.zeros(1, np.int64)).item()
    return given(option.pick, params).choose(scores, sheet.items[rows], draw, favourite)
