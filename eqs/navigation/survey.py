"""Many trips at once, for the measures."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from eqs.base.compiled import Floats, Ints
from eqs.base.tables import SpotTable
from eqs.navigation.above.shortest import ShortestWalks
from eqs.navigation.navigator import Navigator
from eqs.navigation.route import Polylines
from eqs.navigation.trip import Prices, Search, Trip, Walker


class Party(NamedTuple):
    """Those who set out from some starts."""

    walker: Walker
    prices: Prices | None = None


class Survey:
    """The routes to a table of goals, each from its row of the starts, or from none if that is -1.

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
        """`parties` are by the rows of the starts. `limits` has one for each goal, or just one for all."""
        self._count, self._limits, self._next = len(goals), limits, 0
        self._searches: list[tuple[Ints | None, Search]] = []
        terrains = navigator.above.terrains
        for rows, start, (walker, prices) in _groups(navigator, parties, goals, partners):
            some = (
                (goals, partners, limits)
                if rows is None
                else (goals.take(rows), partners[rows], limits.take(rows, mode="clip"))
            )
            if start is None:
                search: Search = ShortestWalks(terrains, walker, starts, *some, traced=traced)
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
        if len(self._searches) == 1 and self._searches[0][0] is None:
            return self._searches[0][1].costs()
        costs = np.full(self._count, np.nan)
        for rows, search in self._searches:
            costs[rows] = search.costs()
        return costs

    def polylines(self) -> Polylines:
        points, firsts, lasts, used = (
            [np.empty((0, 3))],
            np.zeros(self._count, np.int64),
            np.zeros(self._count, np.int64),
            0,
        )
        for rows, search in self._searches:
            if isinstance(search, ShortestWalks):
                lines = search.polylines()
            else:
                lines = Polylines.of(
                    [search.route(goal) for goal in range(self._count if rows is None else len(rows))]
                )
            if rows is None:
                return lines
            firsts[rows], lasts[rows] = lines.firsts + used, lines.lasts + used
            points.append(lines.points)
            used += len(lines.points)
        return Polylines(np.concatenate(points), firsts, lasts)


def _groups(
    navigator: Navigator, parties: dict[int, Party], goals: SpotTable, partners: Ints
) -> Iterable[tuple[Ints | None, int | None, Party]]:
    """The rows of the goals that one search serves, or None for all; their start, or None for any; and who walks."""
    is_scenery, kinds = navigator.above.terrains.is_scenery, {}
    groups: dict[Hashable, tuple[int, int | None, Party]] = {}
    for start, party in parties.items():
        walker = party.walker
        alone = party.prices is not None or navigator.planner(walker) is not navigator.above
        key = (
            start
            if alone
            else (walker[:2], *(slot for slot in walker.ignore if is_scenery(slot, walker.size)), walker[3:])
        )
        kinds[start] = groups.setdefault(key, (len(groups), start if alone else None, party))[0]
    things = np.flatnonzero(goals["slot"] >= 0).tolist() if goals["slot"].max(initial=-1) >= 0 else []
    apart = [
        row
        for row in things
        if partners[row] >= 0 and is_scenery(goals["slot"].item(row), parties[partners[row]].walker.size)
    ]
    if len(groups) == 1 and not apart and (whole := next(iter(groups.values())))[1] is None:
        return [(None, None, whole[2])]
    of_start = np.full(max(parties, default=0) + 2, -1)
    of_start[list(kinds)] = list(kinds.values())
    of_goal = of_start[partners]
    of_goal[apart] = -1
    order = np.argsort(of_goal, kind="stable")
    bounds = np.searchsorted(of_goal[order], np.arange(len(groups) + 1)).tolist()
    found: list[tuple[Ints | None, int | None, Party]] = [
        (order[bounds[kind] : bounds[kind + 1]], start, party)
        for kind, start, party in groups.values()
        if bounds[kind] < bounds[kind + 1]
    ]
    for row in apart:
        walker, prices = parties[partners[row]]
        walker = walker._replace(ignore=(*walker.ignore, goals["slot"].item(row)))
        found.append((np.array([row]), int(partners[row]), Party(walker, prices)))
    return found
