"""Many trips at once, for the measures."""

from collections.abc import Hashable, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints
from eqs.base.tables import SpotTable
from eqs.base.tolerance import ALIKE
from eqs.geometry.pairing import pair
from eqs.navigation.above.shortest import ShortestWalks, for_all
from eqs.navigation.navigator import Navigator
from eqs.navigation.route import Polylines
from eqs.navigation.trip import Prices, Search, Trip, Walker


class Party(NamedTuple):
    """Those who set out from some starts. The walker has a speed if it keeps to floors, and only then."""

    walker: Walker
    prices: Prices | None = None
    velocity: Point | None = None
    """As for a `Trip`."""


_BY_OWNER = np.empty(0, np.int64)
_NOBODY = Party(Walker(0.0, 0.0, flies=True))


class _Group(NamedTuple):
    """Goals that one search serves."""

    rows: Ints
    start: int | None
    """None if they may have any."""
    party: Party


def by_kind(navigator: Navigator, parties: Iterable[tuple[int, Party]]) -> dict[int, Party]:
    """By the rows of their starts. All who can share a compiled call get the first party of their kind."""
    kinds: dict[Hashable, Party] = {}
    by_start = {}
    for start, party in parties:
        if not _searches_alone(navigator, party):
            walker = party.walker
            kind: tuple[object, ...] = walker[:2] + walker[3:]
            for slot in walker.ignore:
                kind += (slot,) * navigator.is_scenery(slot, walker)
            party = kinds.setdefault(kind, party)
        by_start[start] = party
    return by_start


def survey(
    navigator: Navigator,
    starts: SpotTable,
    parties: dict[int, Party],
    goals: SpotTable,
    partners: Ints,
    limits: Floats,
    traced: bool = False,
) -> "ShortestWalks | Survey":
    """The routes to a table of goals, each from its row of the starts, or from none if that is -1.

    `parties` come from `by_kind`. `limits` has one for each goal, or just one for all.
    """
    if (walker := _one_kind(navigator, parties, goals)) is None:
        return Survey(navigator, starts, parties, goals, partners, limits, traced)
    return ShortestWalks(navigator.above.terrains, walker, starts, goals, partners, limits, False, traced)


def race(
    navigator: Navigator, starts: SpotTable, parties: dict[int, Party], goals: SpotTable, limit: float
) -> "ShortestWalks | Race":
    """For each goal, the cheapest route from any of its owner's starts, and whether that is the first. It loses ties.

    If all are walkers of one kind and nothing is priced, one search spreads from all the starts at once.
    """
    if (walker := _one_kind(navigator, parties, goals)) is None:
        return Race(navigator, starts, parties, goals, limit)
    return ShortestWalks(
        navigator.above.terrains, walker, starts, goals, _BY_OWNER, for_all(limit), True, False
    )


class Survey:
    """A `survey` that takes several searches.

    Walkers of one kind share one compiled call, where nothing is priced. A thing's body is no obstacle to the
    walk to it, so each goal that is scenery gets a search of its own.
    """

    def __init__(
        self,
        navigator: Navigator,
        starts: SpotTable,
        parties: dict[int, Party],
        goals: SpotTable,
        partners: Ints,
        limits: Floats,
        traced: bool,
    ) -> None:
        self._count, self._next = len(goals), 0
        self._searches: list[tuple[Ints, Search]] = []
        for rows, start, (walker, prices, velocity) in _groups(navigator, parties, goals, partners):
            some = goals.take(rows), partners[rows], limits.take(rows, mode="clip")
            if start is None:
                search: Search = ShortestWalks(navigator.above.terrains, walker, starts, *some, traced=traced)
            else:
                x, y, _, _, slot, note, _ = starts.item(start)
                trip = Trip((x, y), some[0], walker, prices, float(some[2].max()))
                if slot >= 0:  # An agent's first note is itself.
                    trip = trip._replace(starter="other" if note else "walker", velocity=velocity)
                search = navigator.search(trip)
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
            firsts[rows], lasts[rows] = lines.firsts + used, lines.lasts + used
            points.append(lines.points)
            used += len(lines.points)
        return Polylines(np.concatenate(points), firsts, lasts)


class Race:
    """A `race` in which the starts take turns, each within the costs of those before."""

    def __init__(
        self,
        navigator: Navigator,
        starts: SpotTable,
        parties: dict[int, Party],
        goals: SpotTable,
        limit: float,
    ) -> None:
        self._asked, self._limit, self._turn = (navigator, starts, parties, goals), limit, 0
        partners, self._turns = pair(goals, starts, 0)
        self._costs, self._wins = np.full(len(goals), np.nan), np.zeros(len(goals))
        self._search = Survey(*self._asked, partners, for_all(limit), False)
        self.done = False

    def advance(self, effort: int) -> int:
        spent = 0 if self._search.done else self._search.advance(effort)
        if not self._search.done:
            return spent
        costs, (_, starts, _, goals) = self._search.costs(), self._asked
        wins = ~np.isnan(costs) & ~(costs > self._costs * (1 + ALIKE))
        self._costs, self._wins[wins] = np.fmin(self._costs, costs), self._turn == 0
        self._turn += 1
        self.done = self._turn >= self._turns
        if not self.done:
            limits = np.fmin(self._costs * (1 + ALIKE), self._limit)
            self._search = Survey(*self._asked, pair(goals, starts, self._turn)[0], limits, False)
        return spent

    def costs(self) -> Floats:
        return self._costs

    def wins(self) -> Floats:
        return self._wins


def _searches_alone(navigator: Navigator, party: Party) -> bool:
    return party.prices is not None or navigator.planner(party.walker) is not navigator.above


def _one_kind(navigator: Navigator, parties: dict[int, Party], goals: SpotTable) -> Walker | None:
    """The walker that can stand for all, if there is one."""
    first = next(iter(parties.values()), _NOBODY)
    if len(set(map(id, parties.values()))) > 1 or _searches_alone(navigator, first):
        return None
    walker = first.walker
    for slot in set(goals["slot"].tolist()) if len(goals) < 64 or goals["slot"].max() >= 0 else ():
        if slot >= 0 and navigator.is_scenery(slot, walker):
            return None
    return walker


def _groups(
    navigator: Navigator, parties: dict[int, Party], goals: SpotTable, partners: Ints
) -> list[_Group]:
    kinds: dict[tuple[int | None, int], int] = {}
    firsts: dict[int, tuple[int | None, Party]] = {}
    of_start = np.full(max(0, *parties, partners.max(initial=0)) + 2, -1)
    for start, party in parties.items():
        own = start if _searches_alone(navigator, party) else None
        of_start[start] = number = kinds.setdefault((own, id(party)), len(kinds))
        firsts.setdefault(number, (own, party))
    of_goal, groups = of_start[partners], []
    for row in np.flatnonzero((goals["slot"] >= 0) & (of_goal >= 0)).tolist():
        start, slot = partners.item(row), goals["slot"].item(row)
        walker, prices, velocity = parties[start]
        if navigator.is_scenery(slot, walker):
            of_goal[row], walker = -1, walker._replace(ignore=(*walker.ignore, slot))
            groups.append(_Group(np.array([row]), start, Party(walker, prices, velocity)))
    order = np.argsort(of_goal, kind="stable")
    bounds = np.searchsorted(of_goal[order], np.arange(len(kinds) + 1)).tolist()
    spans = enumerate(pairwise(bounds))
    return groups + [_Group(order[low:high], *firsts[kind]) for kind, (low, high) in spans if low < high]
