"""Many trips at once, for the measures."""

from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eqs.base.compiled import Floats, Ints
from eqs.base.tables import SpotTable
from eqs.base.tolerance import ALIKE
from eqs.geometry.pairing import pair
from eqs.navigation.above.shortest import ShortestWalks
from eqs.navigation.navigator import Navigator
from eqs.navigation.route import Polylines
from eqs.navigation.trip import Prices, Search, Trip, Walker


class Party(NamedTuple):
    """Those who set out from some starts."""

    walker: Walker
    prices: Prices | None = None


class _Group(NamedTuple):
    """Goals that one search serves."""

    rows: Ints | None
    """None for all."""
    start: int | None
    """None if they may have any."""
    party: Party


class Survey:
    """The routes to a table of goals, each from its row of the starts, or from none if that is -1.

    Walkers of one kind share one compiled call, where nothing is priced. A thing's body is no obstacle to the
    walk to it, so each goal that is scenery gets a search of its own.

    `parties` are by the rows of the starts. `limits` has one for each goal, or just one for all.
    """

    def __init__(
        self,
        navigator: Navigator,
        starts: SpotTable,
        parties: dict[int, Party],
        goals: SpotTable,
        partners: Ints,
        limits: Floats,
        traced: bool = False,
    ) -> None:
        self._count, self._next = len(goals), 0
        self._searches: list[tuple[Ints | None, Search]] = []
        for rows, start, (walker, prices) in _groups(navigator, parties, goals, partners):
            some = goals, partners, limits
            if rows is not None:
                some = goals.take(rows), partners[rows], limits.take(rows, mode="clip")
            if start is None:
                search: Search = ShortestWalks(navigator.above.terrains, walker, starts, *some, traced=traced)
            else:
                place = starts["x"].item(start), starts["y"].item(start)
                search = navigator.search(Trip(place, some[0], walker, prices, float(some[2].max())))
            self._searches.append((rows, search))

    @property
    def done(self) -> bool:
        return self._next == len(self._searches)

    def advance(self, effort: int) -> int:
        search = self._searches[self._next][1]
        spent = search.advance(effort)
        self._next += search.done
        return spent

    def costs(self) -> Floats:
        """NaN where there is no route. One may be over its own limit, if it is within another's."""
        costs = np.full(self._count, np.nan)
        for rows, search in self._searches:
            if rows is None:
                return search.costs()
            costs[rows] = search.costs()
        return costs

    def polylines(self) -> Polylines:
        """Only if it is `traced`."""
        points, used = [np.empty((0, 3))], 0
        firsts, lasts = np.zeros((2, self._count), np.int64)
        for rows, search in self._searches:
            if isinstance(search, ShortestWalks):
                lines = search.polylines()
            else:
                lines = Polylines.of([search.route(goal) for goal in range(len(search.costs()))])
            if rows is None:
                return lines
            firsts[rows], lasts[rows] = lines.firsts + used, lines.lasts + used
            points.append(lines.points)
            used += len(lines.points)
        return Polylines(np.concatenate(points), firsts, lasts)


class Race:
    """For each goal, the cheapest route from any of its owner's starts, and which that is. The first loses ties.

    If all are walkers of one kind and nothing is priced, one search spreads from all the starts at once. Otherwise
    they take turns, each within the costs of those before.
    """

    def __init__(
        self,
        navigator: Navigator,
        starts: SpotTable,
        parties: dict[int, Party],
        goals: SpotTable,
        limit: float,
    ) -> None:
        self._navigator, self._starts, self._parties, self._goals = navigator, starts, parties, goals
        self._limit, self._turn = limit, 0
        self._partners, self._turns = pair(goals, starts, 0)
        self._search: ShortestWalks | Survey
        if (whole := _one_kind(navigator, parties, goals)) is None:
            self.costs, self.winners = np.full(len(goals), np.nan), np.full(len(goals), -1)
            """NaN and -1 where nobody gets there. A winner is a number among its owner's starts."""
            self._search = Survey(navigator, starts, parties, goals, self._partners, np.array([limit]))
        else:
            terrains, asked = navigator.above.terrains, (starts, goals, self._partners, np.array([limit]))
            self._search = ShortestWalks(terrains, whole.walker, *asked, race=True, traced=False)
        self.done = False

    def advance(self, effort: int) -> int:
        search = self._search
        spent = 0 if search.done else search.advance(effort)
        if not search.done:
            return spent
        if isinstance(search, ShortestWalks):
            self.costs, self.winners, self.done = search.costs(), search.trips.outcomes["start"], True
            return spent
        costs = search.costs()
        wins = ~np.isnan(costs) & ~(costs > self.costs * (1 + ALIKE))
        self.costs, self.winners[wins] = np.fmin(self.costs, costs), self._turn
        self._turn += 1
        self.done = self._turn >= self._turns
        if not self.done:
            partners = pair(self._goals, self._starts, self._turn)[0]
            limits = np.fmin(self.costs * (1 + ALIKE), self._limit)
            self._search = Survey(self._navigator, self._starts, self._parties, self._goals, partners, limits)
        return spent


def _kind(navigator: Navigator, party: Party) -> Hashable | None:
    """Equal for those who can share a compiled call; None for one who cannot."""
    walker, is_scenery = party.walker, navigator.above.terrains.is_scenery
    if party.prices is not None or navigator.is_from_the_side(walker.flies):
        return None
    return walker[:2], walker[3:], *[slot for slot in walker.ignore if is_scenery(slot, walker.size)]


def _one_kind(navigator: Navigator, parties: dict[int, Party], goals: SpotTable) -> Party | None:
    """The party that can stand for all, if there is one."""
    first, *others = {id(party): party for party in parties.values()}.values() or [
        Party(Walker(0.0, 0.0, flies=True))
    ]
    kind = _kind(navigator, first)
    if kind is None or any(_kind(navigator, party) != kind for party in others):
        return None
    things = set(goals["slot"].tolist()) - {-1} if len(goals) < 64 or goals["slot"].max() >= 0 else ()
    return (
        None
        if any(navigator.above.terrains.is_scenery(slot, first.walker.size) for slot in things)
        else first
    )


def _groups(
    navigator: Navigator, parties: dict[int, Party], goals: SpotTable, partners: Ints
) -> list[_Group]:
    if (whole := _one_kind(navigator, parties, goals)) is not None:
        return [_Group(None, None, whole)]
    kinds: dict[Hashable, int] = {}
    firsts: dict[int, tuple[int | None, Party]] = {}
    of_start = np.full(max(*parties, partners.max(initial=0)) + 2, -1)
    for start, party in parties.items():
        kind = _kind(navigator, party)
        of_start[start] = number = kinds.setdefault(start if kind is None else kind, len(kinds))
        firsts.setdefault(number, (start if kind is None else None, party))
    of_goal, groups = of_start[partners], []
    for row in np.flatnonzero((goals["slot"] >= 0) & (of_goal >= 0)).tolist():
        start, slot = partners.item(row), goals["slot"].item(row)
        walker, prices = parties[start]
        if navigator.above.terrains.is_scenery(slot, walker.size):
            of_goal[row], walker = -1, walker._replace(ignore=(*walker.ignore, slot))
            groups.append(_Group(np.array([row]), start, Party(walker, prices)))
    order = np.argsort(of_goal, kind="stable")
    bounds = np.searchsorted(of_goal[order], np.arange(len(kinds) + 1)).tolist()
    spans = enumerate(pairwise(bounds))
    return groups + [_Group(order[low:high], *firsts[kind]) for kind, (low, high) in spans if low < high]
