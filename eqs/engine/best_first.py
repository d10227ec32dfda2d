"""Running costly steps on the most promising items first, until the leader cannot be beaten."""

import math

import numpy as np

from eqs.base.compiled import Floats
from eqs.base.spot_table import SpotTable, rows_among, starts_of
from eqs.base.tolerance import ALIKE
from eqs.rules.picks import best_of_each

FIRST_ROUND = 32
"""Items for each agent. Fewer are not worth sorting."""


class BestFirst:
    def __init__(self, items: SpotTable, totals: Floats, headroom: float, favourites: list[int]) -> None:
        """`totals` holds the cheap scores, and the costly ones can add at most `headroom`."""
        self._items = items
        self._totals = totals
        self._agents = len(favourites)
        self._owners = items["owner"]
        self._bounds = totals + headroom
        # A last pick may be kept without being the best, so it is always measured.
        self._bounds[items["index"] == np.take(favourites, self._owners)] = math.inf
        order = np.lexsort((-self._bounds, self._owners))
        self._ranks = np.empty(len(items), np.int64)
        self._ranks[order] = np.arange(len(items)) - starts_of(items, self._agents)[self._owners]
        self._finals = np.full(len(items), math.nan)
        self._waiting = np.ones(len(items), np.bool_)
        self._depth = FIRST_ROUND

    def next_round(self) -> tuple[SpotTable, Floats]:
        """The next items to measure, with their cheap totals; none when every agent's pick is settled."""
        leaders = np.array(best_of_each(self._finals, self._items, self._agents))[self._owners]
        lead = np.where(leaders >= 0, self._finals[leaders], -math.inf)
        # An item before the leader wins by tying with it; a later one must do better.
        margin = np.where(np.arange(len(lead)) < leaders, -ALIKE * 1.001, ALIKE / 1000)
        hopeful = self._waiting & (self._bounds >= lead + margin)
        while not (due := hopeful & (self._ranks < self._depth)).any() and hopeful.any():
            self._depth *= 3
        self._waiting &= ~due
        return self._items.compress(due), self._totals[due]

    def report(self, kept: SpotTable, totals: Floats) -> None:
        """What is left of the last round, with its whole totals."""
        self._finals[rows_among(kept, self._items)] = totals

    def outcome(self) -> tuple[SpotTable, Floats, SpotTable]:
        """The kept items, their totals, and the items that were skipped."""
        kept = ~np.isnan(self._finals)
        return self._items.compress(kept), self._finals[kept], self._items.compress(self._waiting)
