"""Running costly steps on the most promising items first, until the leader cannot be beaten."""

import math

import numpy as np

from eqs.base.tolerance import ALIKE
from eqs.engine.picking import best_rows
from eqs.engine.sheet import FATE, KEPT, SKIPPED, TOTAL, Sheet
from eqs.parts.rules import Score

FIRST_ROUND = 32
"""Items for each agent. Fewer are not worth sorting."""


def run_best_first(sheet: Sheet, last_picks: list[int] | None) -> None:
    plan, items, cells = sheet.plan, sheet.items, sheet.cells
    deferred = {step.number for step in plan.deferred}
    sheet.queue([step for step in plan.steps if step.number not in deferred], items)
    sheet.advance()

    # An item that waits is out of the running, and its cheap scores are kept here.
    owners, cheap = items["owner"], cells[:, TOTAL].copy()
    waiting = ~np.isnan(cheap)
    cells[waiting, TOTAL], cells[waiting, FATE] = math.nan, SKIPPED
    weights = [step.rule.weight for step in plan.deferred if isinstance(step.rule, Score)]
    bounds = cheap + (math.fsum(weights) if plan.option.total == "sum" else 0.0)
    if last_picks:  # One may be kept without being the best, so it is always measured.
        bounds[waiting & (items["index"] == np.take(last_picks, owners))] = math.inf
    ranks = np.empty(len(items), np.int64)
    ranks[np.lexsort((-bounds, owners))] = items["index"]

    depth = FIRST_ROUND
    while True:
        leaders = np.array(best_rows(sheet))[owners]
        lead = np.where(leaders >= 0, cells[sheet.starts[owners] + leaders, TOTAL], -math.inf)
        # An item before the leader wins by tying with it; a later one must do better.
        margin = np.where(items["index"] < leaders, -ALIKE * 1.001, ALIKE / 1000)
        if not (hopeful := waiting & (bounds >= lead + margin)).any():
            return
        while not (due := hopeful & (ranks < depth)).any():
            depth *= 3
        waiting &= ~due
        cells[due, TOTAL], cells[due, FATE] = cheap[due], KEPT
        sheet.queue(plan.deferred, items.compress(due))
        sheet.advance()
