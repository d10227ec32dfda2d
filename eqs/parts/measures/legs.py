"""How much of some routes can be seen.

From an eye, a convex shape hides a convex region: itself, and all behind the chord between the two lines that
graze it. So it hides one stretch of each straight leg, which is found exactly.
"""

import math

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix, Row, inner, kernel
from eqs.base.tables import SpotTable, first_row, from_rows, positions
from eqs.base.tolerance import rounding
from eqs.geometry.convex import ray_entry
from eqs.geometry.index import Sweep, gather, meets, sweep
from eqs.geometry.tables import Blocking, Corners, Level, clutter_bound
from eqs.navigation.route import Polylines
from eqs.parts.items import Items

LEG, BEGINS, ENDS = range(3)
"""The columns of a hidden piece: the row of the point that its leg leads to, and its ends as shares of the leg."""

_SHADOW = 9
"""A shadow's columns are three half-planes about the eye, each (a, b, c) for a x + b y + c >= 0."""

_ANY_EYE = np.empty(0, np.int64)
_CROWDED = 16
_RUN = 32  # The most pieces that share one look in the index.

_Room = tuple[Ints, Matrix, Matrix]
"""For the shapes gathered, for their shadows, and for pieces."""


def seen_lengths(
    items: Items, routes: Polylines, eyes: SpotTable, sight: Blocking, partners: Ints = _ANY_EYE
) -> Floats:
    """The length of each item's route that its row of `eyes` sees, or with no `partners` any of its agent's."""
    shapes, out, room = items.batch.geometry.physics.shapes, np.empty(len(items)), 64
    if len(standing := items.batch.standing()):
        routes = _at_middles(routes, items, standing)
    who = items.table, items.batch.slots, eyes, partners
    while not _seen_lengths(
        shapes.level, sight, routes, *who, shapes.found, np.empty((3 * room, _SHADOW)), out
    ):
        room *= 8
    return out


def _at_middles(routes: Polylines, items: Items, standing: Ints) -> Polylines:
    """The lines that the agents' middles follow."""
    here = from_rows([(0.0, 0.0, 0.0, owner, -1, -1, 0) for owner in items.table["owner"].tolist()])
    points, lifts = routes.points.copy(), positions(items.world.roster.middles(here, standing))
    for first, last, lift in zip(routes.firsts.tolist(), routes.lasts.tolist(), lifts, strict=True):
        points[first:last, :2] = routes.points[first:last, :2] + lift
    return routes._replace(points=points)


@inner
def _cast(shape: Row, corners: Corners, eye: Row, shadow: Floats) -> None:
    radius = shape.radius + shape.skin + rounding(eye.x, eye.y)  # No light gets through a seam.
    left_x = left_y = right_x = right_y = 0.0
    inside = meets(shape, (eye.x, eye.y, 0.0, 0.0, 0.0, 0.0))
    inside = inside and ray_entry(shape, corners, radius - shape.radius, eye.x, eye.y, 0.0, 0.0) <= 1
    for k in range(0 if inside else shape.count):
        x, y = corners[shape.first + k].x - eye.x, corners[shape.first + k].y - eye.y
        along = max(1 - radius * radius / (x * x + y * y), 0.0)
        across = radius * math.sqrt(along / (x * x + y * y))
        if k == 0 or left_x * (along * y + across * x) > left_y * (along * x - across * y):
            left_x, left_y = along * x - across * y, along * y + across * x
        if k == 0 or right_x * (along * y - across * x) < right_y * (along * x + across * y):
            right_x, right_y = along * x + across * y, along * y - across * x
    shadow[0], shadow[1], shadow[2] = left_y, -left_x, 0.0
    shadow[3], shadow[4], shadow[5] = -right_y, right_x, 0.0
    shadow[6], shadow[7], shadow[8] = left_y - right_y, right_x - left_x, left_x * right_y - left_y * right_x


@inner
def _behind(shadow: Floats, ax: float, ay: float, bx: float, by: float) -> tuple[float, float]:
    """The shares of a leg about the eye between which it is behind a shadow's chord."""
    begins, ends = 0.0, 1.0
    for k in range(0, _SHADOW, 3):
        at_a = shadow[k] * ax + shadow[k + 1] * ay + shadow[k + 2]
        at_b = shadow[k] * bx + shadow[k + 1] * by + shadow[k + 2]
        if at_a < 0 and at_b < 0:
            return 1.0, 0.0
        if at_a < 0:
            begins = max(begins, at_a / (at_a - at_b))
        elif at_b < 0:
            ends = min(ends, at_a / (at_a - at_b))
    return (begins, ends) if begins < ends else (1.0, 0.0)


@inner
def _hide(
    level: Level,
    rows: Ints,
    shadows: Matrix,
    eye: Row,
    points: Matrix,
    piece: Floats,
    out: Matrix,
    count: int,
) -> int:
    """Add the parts of a piece that some shapes hide, in order. `out` needs room for as many as there are shapes."""
    leg, first = int(piece[LEG]), count
    ax, ay, bx, by = points[leg - 1, 0], points[leg - 1, 1], points[leg, 0], points[leg, 1]
    for i in range(len(rows)):
        shape = level.shapes[rows[i]]
        begins, ends = _behind(shadows[i], ax - eye.x, ay - eye.y, bx - eye.x, by - eye.y)
        if ends - begins < 1 and meets(shape, sweep(ax, ay, bx, by, 0.0, 0.0)):  # It may lead through a bush.
            for way in range(2):
                x, y, to_x, to_y = (bx, by, ax, ay) if way else (ax, ay, bx, by)
                enter = ray_entry(shape, level.corners, shape.skin, x, y, to_x - x, to_y - y)
                if enter > 1:
                    break
                begins, ends = (begins, max(ends, 1 - enter)) if way else (min(begins, enter), ends)
        begins, ends = max(begins, piece[BEGINS]), min(ends, piece[ENDS])
        if begins >= ends:
            continue
        if begins == piece[BEGINS] and ends == piece[ENDS]:
            count = first
        place, count = count, count + 1
        while place > first and out[place - 1, BEGINS] > begins:
            out[place, BEGINS], out[place, ENDS], place = (
                out[place - 1, BEGINS],
                out[place - 1, ENDS],
                place - 1,
            )
        out[place, BEGINS], out[place, ENDS] = begins, ends
        if begins == piece[BEGINS] and ends == piece[ENDS]:
            break
    kept = first
    for k in range(first, count):
        if kept > first and out[k, BEGINS] <= out[kept - 1, ENDS]:
            out[kept - 1, ENDS] = max(out[kept - 1, ENDS], out[k, ENDS])
        else:
            out[kept, LEG], out[kept, BEGINS], out[kept, ENDS], kept = (
                leg,
                out[k, BEGINS],
                out[k, ENDS],
                kept + 1,
            )
    return kept


@inner
def _sight_lines(eye: Row, points: Matrix, pieces: Matrix) -> Sweep:
    """A sweep that holds all the lines from an eye to some pieces."""
    x0, y0, x1, y1 = math.inf, math.inf, -math.inf, -math.inf
    for row in range(int(pieces[0, LEG]) - 1, int(pieces[-1, LEG]) + 1):
        x0, y0 = min(x0, points[row, 0]), min(y0, points[row, 1])
        x1, y1 = max(x1, points[row, 0]), max(y1, points[row, 1])
    pad = 4 * (rounding(max(-x0, x1), max(-y0, y1)) + rounding(eye.x, eye.y))
    return sweep(eye.x, eye.y, (x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) / 2 + pad, (y1 - y0) / 2 + pad)


@inner
def _narrow(
    level: Level,
    sight: Blocking,
    eye: Row,
    bodies: tuple[int, int],
    points: Matrix,
    pieces: Matrix,
    room: _Room,
) -> int:
    """Put the parts of some pieces that an eye does not see in the room's table. Returns how many, or -1 if too many.

    `bodies` are the agent's and the item's. Among many shapes, the first few found mostly hide a whole piece.
    """
    (found, shadows, out), judge = room, eye.slot if eye.slot >= 0 else bodies[0]
    done, kept, run, most = 0, 0, _RUN, _CROWDED
    while done < len(pieces):
        if most > len(shadows):
            return -1
        end, clutter = min(done + run, len(pieces)), clutter_bound(level.sizes[judge])
        gathered = gather(
            level, sight, clutter, judge, _sight_lines(eye, points, pieces[done:end]), found, most
        )
        count = 0
        for row in found[: min(gathered, most)]:
            if level.shapes[row].body != bodies[0] and level.shapes[row].body != bodies[1]:
                _cast(level.shapes[row], level.corners, eye, shadows[count])
                found[count], count = row, count + 1
        while done < end:
            if kept + count >= len(out):
                return -1
            piece = pieces[done]
            more = _hide(level, found[:count], shadows, eye, points, piece, out, kept)
            whole = more > kept and out[kept, BEGINS] == piece[BEGINS] and out[kept, ENDS] == piece[ENDS]
            if gathered > most and not whole:
                break
            done, kept = done + 1, more
        if done == end:
            run, most = min(2 * run, _RUN), _CROWDED
        else:
            run, most = max(run // 4, 1), most if run > 1 else 8 * most
    return kept


@kernel
def _seen_lengths(
    level: Level,
    sight: Blocking,
    routes: Polylines,
    items: SpotTable,
    agent_slots: Ints,
    eyes: SpotTable,
    partners: Ints,
    found: Ints,
    room: Matrix,
    out: Floats,
) -> bool:
    """Each eye in turn narrows down the pieces that are still hidden. False if there is too little `room`."""
    points, third = routes.points, len(room) // 3
    for i in range(len(items)):
        owner, first, last = items[i].owner, routes.firsts[i], routes.lasts[i]
        low, high = first_row(eyes, owner), first_row(eyes, owner + 1)
        if len(partners):
            low, high = partners[i], partners[i] + 1
        out[i] = 0.0 if last > first and 0 <= low < high else math.nan
        if math.isnan(out[i]):
            continue
        if last - first > third:
            return False
        hidden, spare, shadows, count = room[:third], room[third : 2 * third], room[2 * third :], 0
        for row in range(first + 1, last):
            hidden[count, LEG], hidden[count, BEGINS], hidden[count, ENDS] = row, 0.0, 1.0
            count += points[row, 2] < 0
        bodies = agent_slots[owner], int(items[i].slot)
        for eye in eyes[low:high]:
            count = _narrow(level, sight, eye, bodies, points, hidden[:count], (found, shadows, spare))
            if count < 0:
                return False
            hidden, spare = spare, hidden
        k = 0
        for row in range(first + 1, last):
            share = 1.0 if points[row, 2] < 0 else 0.0
            while k < count and hidden[k, LEG] == row:
                share, k = share - (hidden[k, ENDS] - hidden[k, BEGINS]), k + 1
            dx, dy = points[row, 0] - points[row - 1, 0], points[row, 1] - points[row - 1, 1]
            out[i] += share * math.sqrt(dx * dx + dy * dy)
    return True
