"""From a search's labels to its routes' points and lengths. A turn becomes a few short legs just outside its arc."""

import math

from eqs.base.compiled import Row, inner
from eqs.navigation.above.obstacles import heading
from eqs.navigation.above.tables import HOP, LENGTH, NONE, Trips, Work, X, Y


@inner
def _bends(label: Row, turn: float) -> int:
    """How many points a turn takes."""
    if not label.bend:
        label.bend = 2 * math.acos(abs(label.side) / (abs(label.side) + label.bulge))
    return max(math.ceil(turn / label.bend - 1e-7), 1)


@inner
def _spare(label: Row, turn: float) -> float:
    """How much longer a turn's legs are than its arc."""
    if not label.side:
        return 0.0
    bends = _bends(label, turn)
    cos, sin = heading(1.0, turn / (2 * bends))
    spare: float = abs(label.side) * (2 * bends * sin / cos - turn)
    return spare


@inner
def plain_length(work: Work, end: Row) -> float:
    """Of the route to an end, if it takes no link and has no feet. Quicker than tracing it."""
    labels, last = work.labels, work.labels[end.parent]
    if math.isnan(last.spare):
        spare, label = 0.0, last
        while math.isnan(label.spare):
            spare += _spare(labels[label.parent], label.turn) - label.toll
            label = labels[label.parent]
        last.spare = spare + label.spare
    length: float = end.cost + last.spare + _spare(last, end.turn)
    return length


@inner
def _put(work: Work, row: int, x: float, y: float, hop: int) -> int:
    """Past the end of the table, it only counts."""
    if row < len(work.points):
        work.points[row, X], work.points[row, Y], work.points[row, HOP] = x, y, hop
    return row + 1


@inner
def trace(work: Work, trips: Trips, end: Row, sink: float, first: int) -> tuple[int, float]:
    """Write the route to an end into the points from row `first`. Returns the row after its last, and its length.

    It leaves out a foot that is within `sink`, the overlap that counts as none.
    """
    row, parent, turn, mouths = first, end.parent, end.turn, work.state[0].last - work.state[0].first + 1
    while parent != NONE:  # From the goal backwards, one stretch between links at a time.
        row = _put(work, row, end.x, end.y, NONE)
        label = work.labels[parent]
        moves = label.side != 0 or work.ends[label.end].x != end.x or work.ends[label.end].y != end.y
        if moves and end.step > sink:
            row = _put(work, row, end.foot_x, end.foot_y, NONE)
        while label.side:
            bends = _bends(label, turn)
            out = label.side / math.cos(turn / (2 * bends))
            dx, dy = heading(label.side, label.phase + turn - turn / (2 * bends))
            cos, sin = heading(label.side, -turn / bends)
            for _ in range(bends):
                row = _put(work, row, label.x + out * dy, label.y - out * dx, NONE)
                dx, dy = dx * cos - dy * sin, dy * cos + dx * sin
            label, turn = work.labels[label.parent], label.turn
        origin = work.ends[label.end]
        if moves and origin.step > sink:
            row = _put(work, row, origin.foot_x, origin.foot_y, NONE)
        row = _put(work, row, origin.x, origin.y, (label.end - mouths) // 2 if label.parent != NONE else NONE)
        end, parent, turn = work.ends[max(label.end - 1, 0)], label.parent, label.turn
    length, points = 0.0, work.points[first:row]
    for k in range(len(points) // 2):
        for column in range(points.shape[1]):
            points[k, column], points[-1 - k, column] = points[-1 - k, column], points[k, column]
    for k in range(1, len(points) if row <= len(work.points) else 0):
        walked = math.sqrt((points[k, X] - points[k - 1, X]) ** 2 + (points[k, Y] - points[k - 1, Y]) ** 2)
        length += walked if points[k, HOP] == NONE else trips.hops[int(points[k, HOP]), LENGTH]
    return row, length
