"""Sets of up to 64 items as the bits of one number.

These loops have no branches, so the compiler tests several items at once. They only rule items out:
the exact tests still decide.
"""

import math
from typing import Any

import numba
from numba.extending import intrinsic

from eqs.base.compiled import Matrix, Record, inner
from eqs.base.spot_table import SpotTable
from physics_bridge.kernels.convex import point_distance
from physics_bridge.kernels.tables import Corners

LANES = 64
X, Y = 0, 1


@intrinsic  # type: ignore[untyped-decorator]
def lowest(_: Any, bits: Any) -> Any:
    """The number of the lowest bit that is set."""
    return numba.int64(numba.int64), lambda c, builder, s, args: builder.cttz(
        args[0], c.get_constant(numba.boolean, 0)
    )


@inner
def load(lanes: Matrix, items: SpotTable, first: int, end: int, x: float, y: float) -> int:
    """Lay out the items' places as seen from (x, y). Returns the set of them all."""
    for i in range(end - first):
        lanes[X, i], lanes[Y, i] = items[first + i].x - x, items[first + i].y - y
    return (2 << (end - first - 1)) - 1


@inner
def near_box(lanes: Matrix, count: int, box: Record, margin: float) -> int:
    x0, y0, x1, y1 = box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin
    bits = 0
    for i in range(count):
        x, y = lanes[X, i], lanes[Y, i]
        bits |= ((x >= x0) & (x <= x1) & (y >= y0) & (y <= y1)) << i
    return bits


@inner
def near_shadow(
    lanes: Matrix, count: int, shape: Record, corners: Corners, eye: Record, margin: float
) -> int:
    """Of items laid out from the eye, those far enough and between the tangents to the shape plus `margin`."""
    near = point_distance(shape, corners, eye.x, eye.y) - margin
    if near <= margin:
        return -1
    radius = shape.radius + margin
    left_x = left_y = right_x = right_y = 0.0
    for k in range(shape.first, shape.first + shape.count):
        x, y = corners[k].x - eye.x, corners[k].y - eye.y
        along = math.sqrt(x * x + y * y - radius * radius)
        tangent_x, tangent_y = x * along - y * radius, y * along + x * radius
        if left_x * tangent_y - left_y * tangent_x >= 0:
            left_x, left_y = tangent_x, tangent_y
        tangent_x, tangent_y = x * along + y * radius, y * along - x * radius
        if right_x * tangent_y - right_y * tangent_x <= 0:
            right_x, right_y = tangent_x, tangent_y
    bits = 0
    for i in range(count):
        x, y = lanes[X, i], lanes[Y, i]
        between = (left_x * y - left_y * x <= 0) & (right_x * y - right_y * x >= 0)
        bits |= (between & (x * x + y * y >= near * near)) << i
    return bits
