"""Running costly steps on the most promising items first, until the leader cannot be beaten."""

import math
from collections.abc import Iterable

import numpy as np

from eqs.base.compiled import Bools, Floats, Ints, Matrix, kernel
from eqs.base.tables import SPOT, SpotTable
from eqs.base.tolerance import ALIKE
from eqs.engine.executor import execute
from eqs.engine.plan import FIRST_ROUND
from eqs.engine.scoring import FATE, KEPT, SKIPPED, TOTAL
from eqs.engine.sheet import Sheet


class BestFirst:
    """Making one runs the cheap steps. An item that waits for the others is out of the running meanwhile."""

    def __init__(self, sheet: Sheet, last_picks: Ints | None) -> None:
        self._sheet = sheet
        plan, items, cells = sheet.plan, sheet.items, sheet.cells
        sheet.queue(sheet.program.cheap, items)
        execute(sheet)
        self._cheap = cells[:, TOTAL].copy()
        waiting = self._cheap == self._cheap
        cells[waiting, TOTAL], cells[waiting, FATE] = math.nan, SKIPPED
        self._bounds = self._cheap + plan.headroom
        if last_picks is not None:  # One may be kept without being the best, so it is always measured.
            self._bounds[(sheet.starts[:-1] + last_picks)[last_picks >= 0]] += math.inf
        self._ranks = np.empty(len(items), np.int64)
        self._ranks[np.lexsort((-self._bounds, items["owner"]))] = items["index"]
        self._barred = np.zeros(len(items), np.bool_)

    def bar(self, owner: int, items: Iterable[int]) -> None:
        """Say which of an agent's items it cannot pick, as others have claimed them."""
        first, end = self._sheet.starts[owner : owner + 2].tolist()
        self._barred[first:end] = False
        self._barred[[first + item for item in items]] = True

    def settle(self, first: int, end: int) -> None:
        """Measure until the pick of each agent with a number from `first` up to `end` is sure."""
        sheet, state = self._sheet, (self._cheap, self._bounds, self._ranks, self._barred)
        starts = sheet.starts[first : end + 1]
        while count := _next_round(
            sheet.items, sheet.cells, starts, *state, due := np.empty(starts[-1] - starts[0], SPOT)
        ):
            sheet.queue(sheet.program.costly, due[:count])
            execute(sheet)


@kernel
def _next_round(
    items: SpotTable,
    cells: Matrix,
    starts: Ints,
    cheap: Floats,
    bounds: Floats,
    ranks: Ints,
    barred: Bools,
    due: SpotTable,
) -> int:
    """Put each agent's next items back in the running, and in `due`. Each round goes three times as deep."""
    count = 0
    for owner in range(len(starts) - 1):
        rows = range(starts[owner], starts[owner + 1])
        lead, leader, next_rank = -math.inf, -1, len(ranks)
        for row in rows:
            lead = cells[row, TOTAL] if cells[row, TOTAL] > lead and not barred[row] else lead
        for row in rows:
            leader = row if leader < 0 and cells[row, TOTAL] >= lead - ALIKE and not barred[row] else leader
        lead = cells[leader, TOTAL] if leader >= 0 else lead
        depth = 0
        for _ in range(2):  # Once to find the depth, and once to take what lies within it.
            for row in rows:
                # An item before the leader wins by tying with it; a later one must do better.
                margin = -ALIKE * 1.001 if row < leader else ALIKE / 1000
                if cells[row, FATE] == SKIPPED and not barred[row] and bounds[row] >= lead + margin:
                    next_rank = min(next_rank, ranks[row])
                    if ranks[row] < depth:
                        cells[row, TOTAL], cells[row, FATE], due[count] = cheap[row], KEPT, items[row]
                        count += 1
            depth = FIRST_ROUND
            while depth <= next_rank:
                depth *= 3
    return count
