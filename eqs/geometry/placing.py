"""Following the bodies: their poses, and their shapes' corners and boxes."""

import math

from eqs.base.compiled import Bools, Floats, Ints, Matrix, Row, inner, kernel
from eqs.base.tolerance import rounding, somewhere
from eqs.geometry.tables import ANGLE, VX, VY, Corners, Shapes, X, Y


@kernel
def follow(floats: Floats, columns: Ints, slots: Ints, poses: Matrix, moved: Bools, still: Ints) -> int:
    """Take a pose for each of `slots`. Returns how many of the bodies that moved have `still` shapes."""
    woken = 0
    for i in range(len(slots)):
        slot, at = slots[i], i * len(columns)
        if slot >= 0:
            x, y, angle = floats[at + columns[X]], floats[at + columns[Y]], floats[at + columns[ANGLE]]
            if not (somewhere(x, y) and somewhere(angle, angle)):
                x = y = angle = math.inf  # Unlike NaN it equals itself, so the body is not forever moving.
            poses[slot, VX], poses[slot, VY] = floats[at + columns[VX]], floats[at + columns[VY]]
            if x != poses[slot, X] or y != poses[slot, Y] or angle != poses[slot, ANGLE]:
                poses[slot, X], poses[slot, Y], poses[slot, ANGLE] = x, y, angle
                moved[slot] = True
                woken += still[slot] > 0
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
    rows: Ints,
    local: Corners,
    corners: Corners,
    poses: Matrix,
    sizes: Floats,
    moved: Bools,
    revision: int,
) -> None:
    """Put those of the rows that are new, or whose bodies moved, where their bodies are."""
    for row in rows:
        shape = shapes[row]
        if shape.kinematic:
            flying = poses[shape.body, VX] != 0 or poses[shape.body, VY] != 0
            if shape.bulk != (bulk := sizes[shape.body] if flying else math.inf):
                shape.bulk, shape.stamp = bulk, revision
        if shape.stamp != revision and not moved[shape.body]:
            continue
        shape.stamp = revision
        x, y, angle = poses[shape.body, X], poses[shape.body, Y], poses[shape.body, ANGLE]
        if not somewhere(x, y):
            shape.x0 = shape.y0 = math.inf
            shape.x1 = shape.y1 = -math.inf
            continue
        cos, sin = (math.cos(angle), math.sin(angle)) if angle != 0 else (1.0, 0.0)
        for k in range(shape.first, shape.first + shape.count):
            own, corner = local[k], corners[k]
            corner.x, corner.y = x + (cos * own.x - sin * own.y), y + (sin * own.x + cos * own.y)
            corner.nx, corner.ny = cos * own.nx - sin * own.ny, sin * own.nx + cos * own.ny
            corner.length = own.length
        _fit_box(shape, corners)
    for slot in range(len(moved)):
        moved[slot] = False
