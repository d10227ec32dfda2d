"""Links in a search from above. A *hop* is a link taken one way, from its *mouth* to its *exit*.

A search finds mouths as it finds corners, in the rings round each label. Only a *shortcut*, which costs less than
the distance that it covers, can beat a straight line, so only those have a say in where the search heads.
"""

import functools
import math

import numpy as np

from eqs.base.compiled import Ints, Matrix, Row, inner
from eqs.base.tolerance import ALIKE
from eqs.navigation.above.ends import LONGEST_STEP, join_ends
from eqs.navigation.above.frontier import to_box
from eqs.navigation.above.obstacles import way_of
from eqs.navigation.above.sweeps import Wedge
from eqs.navigation.above.tables import FROM_X, FROM_Y, LENGTH, TO_X, TO_Y, Ground, Work
from eqs.navigation.links import Link

_MOST_SHORTCUTS = 48


@functools.lru_cache(maxsize=16)
def hops_of(links: tuple[Link, ...]) -> tuple[tuple[Link, ...], Matrix]:
    """The link of each hop, and their table, which is sorted by FROM_X."""
    hops = [(link, (*link.a, *link.b, link.length)) for link in links]
    hops += [(link, (*link.b, *link.a, link.length)) for link in links if link.both_ways]
    hops.sort(key=lambda hop: hop[1][FROM_X])
    return tuple(link for link, _ in hops), np.array([row for _, row in hops])


def reversed_hops(hops: Matrix) -> Matrix:
    return hops.take(hops[:, TO_X].argsort(kind="stable"), axis=0).take(
        [TO_X, TO_Y, FROM_X, FROM_Y, LENGTH], axis=1
    )


@inner
def mouth_of(work: Work, hop: int) -> int:
    """Its row in the ends. That of its exit is the next."""
    row: int = 1 + work.state[0].last - work.state[0].first + 2 * hop
    return row


@inner
def rank_shortcuts(work: Work, hops: Matrix) -> None:
    """List the shortcuts from which the goals would cost least if nothing were in the way, with that as `extra`.

    This is Dijkstra's search, back from the goals. Where it stops is the first start's `extra`.
    """
    state, start, first = work.state[0], work.ends[0], mouth_of(work, 0)
    rows, count = work.waiting[first:], 0
    for hop in range(len(hops)):
        mouth, exit = work.ends[first + 2 * hop], work.ends[first + 2 * hop + 1]
        state.spread = max(state.spread, abs(mouth.x - start.x) + abs(mouth.y - start.y))
        if hops[hop, LENGTH] ** 2 < ((exit.x - mouth.x) ** 2 + (exit.y - mouth.y) ** 2) * (1 - ALIKE):
            mouth.extra = hops[hop, LENGTH] + to_box(work, exit.x, exit.y, False)
            rows[count], count = first + 2 * hop, count + 1
    far_enough = 4 * to_box(work, start.x, start.y, True) if count > _MOST_SHORTCUTS else math.inf
    for ranked in range(count):
        best = ranked
        for k in range(ranked, count):
            best = k if work.ends[rows[k]].extra < work.ends[rows[best]].extra else best
        rows[ranked], rows[best] = rows[best], rows[ranked]
        mouth = work.ends[rows[ranked]]
        if ranked == _MOST_SHORTCUTS or mouth.extra > far_enough:
            start.extra = mouth.extra
            return
        state.shortcuts += 1
        for row in rows[ranked + 1 : count]:
            exit, length = work.ends[row + 1], hops[(row - first) // 2, LENGTH]
            onward = math.sqrt((mouth.x - exit.x) ** 2 + (mouth.y - exit.y) ** 2) + mouth.extra
            work.ends[row].extra = min(work.ends[row].extra, length + onward)


@inner
def list_mouths(
    ground: Ground, work: Work, hops: Matrix, label: Row, wedge: Wedge, far: float, rows: Ints
) -> int:
    """Put the open mouths that may lie in a sector of a label's circle in `rows`, and return how many.

    A hop's ends are given their feet only now. Until then, their `step` is NaN.
    """
    (ax, ay, bx, by), way = wedge, way_of(label.side)
    loose = abs(label.side) + 2 * LONGEST_STEP * ground.reach + 1e-3 * far
    hop, high, count = 0, len(hops), 0
    while hop < high:
        middle = (hop + high) // 2
        hop, high = (middle + 1, high) if hops[middle, FROM_X] < label.x - far - loose else (hop, middle)
    while hop < len(hops) and hops[hop, FROM_X] <= label.x + far + loose:
        dx, dy, row = hops[hop, FROM_X] - label.x, hops[hop, FROM_Y] - label.y, mouth_of(work, hop)
        inside = (way * (ax * dy - ay * dx) >= -loose) & (way * (bx * dy - by * dx) <= loose)
        if inside & (abs(dy) <= far + loose):
            if math.isnan(work.ends[row].step):
                join_ends(ground, work.ends[row : row + 2], rows[count:])
            rows[count] = row
            count += not math.isnan(work.ends[row].foot_x + work.ends[row + 1].foot_x)
        hop += 1
    return count
