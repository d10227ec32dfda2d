"""Following the bodies: their shapes, their poses, and where those put the shapes' corners and boxes."""

import math
from typing import Any

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix, Row, inner, kernel
from eqs.base.tolerance import rounding, somewhere
from eqs.geometry.cores import convex_hull, write_corners
from eqs.geometry.index import refit
from eqs.geometry.tables import ANGLE, BULK, VX, VY, Corners, Nodes, Shapes, X, Y

NEVER, BY_SIZE, WHILE_STILL, ALWAYS = range(4)
"""When a body is in the way. WHILE_STILL is also by its size while it moves."""

ROW, FIRST, COUNT, BODY, GROUP, CATEGORIES, MASK, ONE_WAY = range(8)
"""The integer fields of a new shape, as `write_shapes` reads them from `numbers`."""

PLACED, LAGGING, WOKEN = range(3)
"""What became of the loose shapes. WOKEN says that a body with still shapes has moved, and that nothing was done."""


@inner
def _empty(shape: Row) -> None:
    shape.x0 = shape.y0 = math.inf
    shape.x1 = shape.y1 = -math.inf


@kernel
def free_rows(shapes: Shapes, rows: Ints, revision: int) -> None:
    for row in rows:
        shape = shapes[row]
        _empty(shape)
        shape.bulk, shape.count, shape.body, shape.stamp = -1.0, 0, -1, revision


@kernel
def write_shapes(
    shapes: Shapes, local: Corners, numbers: Ints, outlines: Floats, room: Matrix, revision: int
) -> None:
    """An outline is a radius and then the points. The hull mends clockwise, repeated and collinear ones."""
    used = 0
    for at in range(0, len(numbers), ONE_WAY + 1):
        shape, given = shapes[numbers[at + ROW]], numbers[at + COUNT]
        _empty(shape)  # It has no place yet.
        points = outlines[used + 1 : used + 1 + 2 * given].reshape(given, 2)
        shape.first, shape.count = numbers[at + FIRST], convex_hull(points, room)
        write_corners(room, local[shape.first : shape.first + shape.count])
        shape.radius, shape.body, shape.one_way = (
            max(outlines[used], 0.0),
            numbers[at + BODY],
            numbers[at + ONE_WAY],
        )
        shape.group, shape.categories, shape.mask = (
            numbers[at + GROUP],
            numbers[at + CATEGORIES],
            numbers[at + MASK],
        )
        shape.bulk, shape.actor, shape.kinematic, shape.stamp = math.inf, 0, 0, revision
        used += 1 + 2 * given


@kernel
def refilter(shapes: Shapes, row: int, group: int, categories: int, mask: int, revision: int) -> None:
    shape = shapes[row]
    shape.group, shape.categories, shape.mask, shape.stamp = group, categories, mask, revision


@kernel
def classify(shapes: Shapes, local: Corners, rows: Ints, blocks: int, actor: bool, revision: int) -> float:
    """Give one body's shapes what follows from its role. Returns its bounding radius."""
    size = 0.0
    for row in rows:
        for k in range(shapes[row].first, shapes[row].first + shapes[row].count):
            size = max(size, math.hypot(local[k].x, local[k].y) + shapes[row].radius)
    for row in rows:
        shape = shapes[row]
        shape.bulk = -1.0 if blocks == NEVER else math.inf if blocks == ALWAYS else size
        shape.actor, shape.kinematic, shape.stamp = actor, blocks == WHILE_STILL, revision
    return size


@inner
def _moved(poses: Matrix, placed: Matrix, slot: Any) -> bool:
    moved: bool = (
        (poses[slot, X] != placed[slot, X])
        | (poses[slot, Y] != placed[slot, Y])
        | (poses[slot, ANGLE] != placed[slot, ANGLE])
    )
    return moved


@kernel
def take_poses(floats: Floats, columns: Ints, slots: Ints, poses: Matrix) -> bool:
    """Take a pose for each of `slots` but -1. Returns whether any differs."""
    changed, each = False, len(columns)
    at_x, at_y, at_angle, at_vx, at_vy = columns[X], columns[Y], columns[ANGLE], columns[VX], columns[VY]
    for i in range(len(slots)):
        if slots[i] >= 0:
            pose, given = poses[slots[i]], floats[i * each :]
            x, y, angle, vx, vy = given[at_x], given[at_y], given[at_angle], given[at_vx], given[at_vy]
            changed |= (
                (pose[X] != x) | (pose[Y] != y) | (pose[ANGLE] != angle) | (pose[VX] != vx) | (pose[VY] != vy)
            )
            pose[X], pose[Y], pose[ANGLE], pose[VX], pose[VY] = x, y, angle, vx, vy
    return changed


@inner
def _wakes(poses: Matrix, placed: Matrix, still: Ints) -> bool:
    """Whether a body that has `still` shapes has moved.

    A body that is nowhere goes to infinity: unlike NaN that equals itself, so it is not forever moving.
    """
    woken = False
    for slot in range(len(poses)):
        if not (somewhere(poses[slot, X], poses[slot, Y]) and somewhere(poses[slot, ANGLE], 0.0)):
            poses[slot, X] = poses[slot, Y] = poses[slot, ANGLE] = math.inf
        woken |= still[slot] > 0 and _moved(poses, placed, slot)
    return woken


@inner
def put(shape: Row, local: Corners, corners: Corners, x: float, y: float, angle: float) -> None:
    """Put a shape's own corners at a pose, and fit its box round them."""
    cos, sin = (math.cos(angle), math.sin(angle)) if angle != 0 else (1.0, 0.0)
    x0 = y0 = math.inf
    x1 = y1 = -math.inf
    for k in range(len(local)):
        own_x, own_y, nx, ny, corner = local[k].x, local[k].y, local[k].nx, local[k].ny, corners[k]
        at_x, at_y = x + (cos * own_x - sin * own_y), y + (sin * own_x + cos * own_y)
        corner.x, corner.y, corner.length = at_x, at_y, local[k].length
        corner.nx, corner.ny = cos * nx - sin * ny, sin * nx + cos * ny
        x0, y0, x1, y1 = min(x0, at_x), min(y0, at_y), max(x1, at_x), max(y1, at_y)
    skin = rounding(max(-x0, x1) + shape.radius, max(-y0, y1) + shape.radius)
    margin = shape.radius + 2 * skin
    shape.x0, shape.y0, shape.x1, shape.y1, shape.skin = (
        x0 - margin,
        y0 - margin,
        x1 + margin,
        y1 + margin,
        skin,
    )


@inner
def _place(
    shapes: Shapes,
    rows: Floats,
    order: Ints,
    local: Corners,
    corners: Corners,
    poses: Matrix,
    placed: Matrix,
    sizes: Floats,
    revision: int,
) -> None:
    """Put those of the rows that are new, or whose bodies moved, where their bodies are."""
    for i in order:
        if rows[i] < 0:
            continue
        shape = shapes[np.uint64(rows[i])]  # Unsigned, or the compiler would allow for counting from the end.
        slot, first, end = np.uint64(shape.body), np.uint64(shape.first), np.uint64(shape.first + shape.count)
        if shape.kinematic:
            flying = poses[slot, VX] != 0 or poses[slot, VY] != 0
            if shape.bulk != (bulk := sizes[slot] if flying else math.inf):
                shape.bulk, shape.stamp = bulk, revision
        if shape.stamp != revision and not _moved(poses, placed, slot):
            continue
        shape.stamp = revision
        if somewhere(poses[slot, X], poses[slot, Y]):
            put(
                shape,
                local[first:end],
                corners[first:end],
                poses[slot, X],
                poses[slot, Y],
                poses[slot, ANGLE],
            )
        else:
            _empty(shape)
    for each in range(len(placed)):
        placed[each, X], placed[each, Y], placed[each, ANGLE] = (
            poses[each, X],
            poses[each, Y],
            poses[each, ANGLE],
        )


Tables = tuple[Shapes, Corners, Corners, Matrix, Matrix, Floats, Ints, Floats, Ints, Nodes]


@kernel
def place(tables: Tables, revision: int, actors: bool) -> int:
    """Place the loose shapes, and fit their tree. Without `actors`, they lag if all are actors'."""
    shapes, local, corners, poses, placed, sizes, still_counts, rows, order, nodes = tables
    if _wakes(poses, placed, still_counts):
        return WOKEN
    if not actors and nodes[BULK, 1] < 0:
        return LAGGING
    _place(shapes, rows, order, local, corners, poses, placed, sizes, revision)
    refit(shapes, nodes)
    return PLACED
