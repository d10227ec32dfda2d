"""Following the bodies: their shapes, their poses, and where those put the shapes' corners and boxes."""

import math

from eqs.base.compiled import Floats, Ints, Matrix, Row, inner, kernel
from eqs.base.tolerance import rounding, somewhere
from eqs.geometry.cores import convex_hull, write_corners
from eqs.geometry.tables import ANGLE, VX, VY, Corners, Shapes, X, Y

NEVER, BY_SIZE, WHILE_STILL, ALWAYS = range(4)
"""When a body is in the way. WHILE_STILL is also by its size while it moves."""

ROW, FIRST, COUNT, BODY, GROUP, CATEGORIES, MASK, ONE_WAY = range(8)
"""The integer fields of a new shape, as `write_shapes` reads them from `numbers`."""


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
    shapes: Shapes, local: Corners, numbers: Ints, radii: Floats, points: Matrix, room: Matrix, revision: int
) -> None:
    """New shapes have no place yet. The hull mends clockwise, repeated and collinear points."""
    used = 0
    for i in range(len(radii)):
        at = (ONE_WAY + 1) * i
        shape, given = shapes[numbers[at + ROW]], numbers[at + COUNT]
        _empty(shape)
        shape.first, shape.count = numbers[at + FIRST], convex_hull(points[used : used + given], room)
        write_corners(room, local[shape.first : shape.first + shape.count])
        shape.radius, shape.body, shape.one_way = (
            max(radii[i], 0.0),
            numbers[at + BODY],
            numbers[at + ONE_WAY],
        )
        shape.group, shape.categories, shape.mask = (
            numbers[at + GROUP],
            numbers[at + CATEGORIES],
            numbers[at + MASK],
        )
        shape.bulk, shape.actor, shape.kinematic, shape.stamp = math.inf, 0, 0, revision
        used += given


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
def _moved(poses: Matrix, placed: Matrix, slot: int) -> bool:
    moved: bool = (
        (poses[slot, X] != placed[slot, X])
        | (poses[slot, Y] != placed[slot, Y])
        | (poses[slot, ANGLE] != placed[slot, ANGLE])
    )
    return moved


@kernel
def take_poses(floats: Floats, columns: Ints, slots: Ints, poses: Matrix) -> bool:
    """Take a pose for each of `slots` but -1. Returns whether any differs."""
    changed = False
    for i in range(len(slots)):
        slot, at = slots[i], i * len(columns)
        if slot >= 0:
            for column in (X, Y, ANGLE, VX, VY):
                changed |= poses[slot, column] != floats[at + columns[column]]
                poses[slot, column] = floats[at + columns[column]]
    return changed


@kernel
def wakes(poses: Matrix, placed: Matrix, still: Ints) -> bool:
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
def _fit_box(shape: Row, corners: Corners) -> None:
    x0 = y0 = math.inf
    x1 = y1 = -math.inf
    for k in range(shape.first, shape.first + shape.count):
        x0, y0 = min(x0, corners[k].x), min(y0, corners[k].y)
        x1, y1 = max(x1, corners[k].x), max(y1, corners[k].y)
    shape.skin = rounding(max(-x0, x1) + shape.radius, max(-y0, y1) + shape.radius)
    margin = shape.radius + 2 * shape.skin
    shape.x0, shape.y0, shape.x1, shape.y1 = x0 - margin, y0 - margin, x1 + margin, y1 + margin


@kernel
def place(
    shapes: Shapes,
    rows: Floats,
    local: Corners,
    corners: Corners,
    poses: Matrix,
    placed: Matrix,
    sizes: Floats,
    revision: int,
) -> None:
    """Put those of the rows that are new, or whose bodies moved, where their bodies are."""
    for row in rows:
        if row < 0:
            continue
        shape = shapes[int(row)]
        if shape.kinematic:
            flying = poses[shape.body, VX] != 0 or poses[shape.body, VY] != 0
            if shape.bulk != (bulk := sizes[shape.body] if flying else math.inf):
                shape.bulk, shape.stamp = bulk, revision
        if shape.stamp != revision and not _moved(poses, placed, shape.body):
            continue
        shape.stamp = revision
        x, y, angle = poses[shape.body, X], poses[shape.body, Y], poses[shape.body, ANGLE]
        if not somewhere(x, y):
            _empty(shape)
            continue
        cos, sin = (math.cos(angle), math.sin(angle)) if angle != 0 else (1.0, 0.0)
        for k in range(shape.first, shape.first + shape.count):
            own, corner = local[k], corners[k]
            corner.x, corner.y = x + (cos * own.x - sin * own.y), y + (sin * own.x + cos * own.y)
            corner.nx, corner.ny = cos * own.nx - sin * own.ny, sin * own.nx + cos * own.ny
            corner.length = own.length
        _fit_box(shape, corners)
    for slot in range(len(placed)):
        for column in (X, Y, ANGLE):
            placed[slot, column] = poses[slot, column]
