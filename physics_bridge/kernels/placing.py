"""Following the bodies: their poses, and their shapes' corners and boxes."""

import math

from eqs.base.compiled import Bools, Floats, Ints, Matrix, Record, inner, kernel
from eqs.base.tolerance import rounding, somewhere
from physics_bridge.kernels.tables import Corners, Shapes


@kernel
def follow(
    floats: Floats, x_at: int, angle_at: int, slots: Ints, poses: Matrix, moved: Bools, still: Ints
) -> int:
    """Take three floats for each of `slots`. Returns how many of the bodies that moved have `still` shapes."""
    woken = 0
    for i in range(len(slots)):
        slot = slots[i]
        if slot >= 0:
            x, y, angle = floats[3 * i + x_at], floats[3 * i + x_at + 1], floats[3 * i + angle_at]
            if not (somewhere(x, y) and somewhere(angle, angle)):
                x = y = angle = (
                    math.inf
                )  # Unlike NaN, it equals itself, so a lost body is not forever moving.
            if x != poses[slot, 0] or y != poses[slot, 1] or angle != poses[slot, 2]:
                poses[slot, 0], poses[slot, 1], poses[slot, 2] = x, y, angle
                moved[slot] = True
                woken += still[slot] > 0
    return woken


@inner
def fit_box(shape: Record, corners: Corners) -> None:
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
    shapes: Shapes, rows: Ints, local: Corners, corners: Corners, poses: Matrix, moved: Bools, revision: int
) -> None:
    """Put those of the rows that are new, or whose bodies moved, where their bodies are."""
    for row in rows:
        shape = shapes[row]
        if shape.stamp != revision and not moved[shape.body]:
            continue
        shape.stamp = revision
        x, y, angle = poses[shape.body, 0], poses[shape.body, 1], poses[shape.body, 2]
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
        fit_box(shape, corners)
    for slot in range(len(moved)):
        moved[slot] = False
