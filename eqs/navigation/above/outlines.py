"""Points round obstacles: the places that a lattice would miss, and where a walk may end near a goal."""

import math

from eqs.base.compiled import Matrix, Row, inner, kernel
from eqs.geometry.convex import beyond_edge, point_distance
from eqs.geometry.index import meets
from eqs.geometry.tables import Corners
from eqs.navigation.above.obstacles import ALL, along_edge, gather_near, is_clear, outward
from eqs.navigation.above.tables import Ground, Near, X, Y

_ROOMY_BEND = 0.8
_ROOM = 1 / math.cos(_ROOMY_BEND / 2)

Square = tuple[float, float, float]
"""Its middle, and half of its side."""


@inner
def _put(out: Matrix, count: int, square: Square, x: float, y: float) -> int:
    """Add a point if it is in the square. Past the end of the table, it only counts."""
    if max(abs(x - square[0]), abs(y - square[1])) > square[2]:
        return count
    if count < len(out):
        out[count, X], out[count, Y] = x, y
    return count + 1


@inner
def add_outline(
    obstacle: Row, corners: Corners, square: Square, spacing: float, roomy: int, out: Matrix, count: int
) -> int:
    """Add the points of an obstacle's outline that are in a square. One can walk from each to the next.

    `roomy` has a bit for each corner round which fewer points will do, since they may stand farther out.
    """
    x, y, reach, radius = square[0], square[1], 1.5 * square[2], obstacle.radius
    snug = 2 * math.acos(radius / (radius + obstacle.bulge))
    for k in range(obstacle.first, obstacle.first + obstacle.count):
        corner, before = corners[k], corners[k - 1 if k > obstacle.first else k + obstacle.count - 1]
        if corner.length > 0 and abs(beyond_edge(corner, x, y) - radius) <= reach:
            steps = math.ceil(corner.length / spacing)
            step, middle = corner.length / steps, along_edge(corner, x, y)
            for i in range(
                max(int((middle - reach) / step), 0), min(int((middle + reach) / step) + 1, steps) + 1
            ):
                at_x, at_y = (
                    radius * corner.nx - i * step * corner.ny,
                    radius * corner.ny + i * step * corner.nx,
                )
                count = _put(out, count, square, corner.x + at_x, corner.y + at_y)
        away = math.hypot(x - corner.x, y - corner.y)
        if abs(away - radius) > reach + obstacle.bulge:
            continue
        first = math.atan2(before.ny, before.nx)
        turn = abs(
            math.atan2(
                before.nx * corner.ny - before.ny * corner.nx, before.nx * corner.nx + before.ny * corner.ny
            )
        )
        turn = turn if obstacle.count > 1 else math.tau
        widest = _ROOMY_BEND if roomy >> min(k - obstacle.first, 62) & 1 else snug
        steps = max(math.ceil(turn / min(widest, spacing / radius)), 1)
        step, mitre = turn / steps, radius / math.cos(turn / steps / 2)
        low, high = 0, steps
        if away > 2 * reach and steps > 64:  # Little of a large circle is in the square.
            middle = (
                (math.atan2(y - corner.y, x - corner.x) - first - turn / 2 + math.pi) % math.tau
                - math.pi
                + turn / 2
            )
            low, high = (
                int((middle - 2 * reach / away) / step) - 1,
                int((middle + 2 * reach / away) / step) + 1,
            )
            low, high = (low, high) if obstacle.count == 1 else (max(low, 0), min(high, steps))
        for i in range(low, high):
            angle = first + (i % steps + 0.5) * step
            count = _put(
                out, count, square, corner.x + mitre * math.cos(angle), corner.y + mitre * math.sin(angle)
            )
    return count


@inner
def roomy_corners(near: Near, count: int, number: int) -> int:
    """For `add_outline`: the corners of one of the obstacles gathered that no other comes close to."""
    obstacle, roomy = near.shapes[number], 0
    room = _ROOM * obstacle.radius
    for k in range(min(obstacle.count, 62)):
        x, y, clear = near.corners[obstacle.first + k].x, near.corners[obstacle.first + k].y, True
        for other in range(count):
            if other != number and meets(near.shapes[other], (x, y, 0.0, 0.0, room, room)):
                clear &= point_distance(near.shapes[other], near.corners, x, y) > room
        roomy |= clear << k
    return roomy


@inner
def is_free(near: Near, count: int, x: float, y: float) -> bool:
    """Whether a point is outside the obstacles gathered."""
    for obstacle in near.shapes[:count]:
        if (
            meets(obstacle, (x, y, 0.0, 0.0, 0.0, 0.0))
            and point_distance(obstacle, near.corners, x, y) < -obstacle.slack / 2
        ):
            return False
    return True


@kernel
def edge_points(ground: Ground, square: Square, spacing: float, x: float, y: float, out: Matrix) -> int:
    """The free points of the outlines in a square, with each obstacle's nearest to (x, y).

    Returns how many. If that is more than there is room for, they are not there.
    """
    near, count = ground.near, 0
    for obstacle in near.shapes[
        : gather_near(ground, (square[0], square[1], 0.0, 0.0, square[2], square[2]), ALL)[0]
    ]:
        count = add_outline(obstacle, near.corners, square, spacing, 0, out, count)
        (dx, dy), away = outward(obstacle, near.corners, x, y), point_distance(obstacle, near.corners, x, y)
        count = _put(out, count, square, x - dx * away, y - dy * away)
        for edge in near.corners[obstacle.first : obstacle.first + obstacle.count]:
            along = min(max(along_edge(edge, x, y), 0.0), edge.length)
            at_x, at_y = (
                obstacle.radius * edge.nx - along * edge.ny,
                obstacle.radius * edge.ny + along * edge.nx,
            )
            count = _put(out, count, square, edge.x + at_x, edge.y + at_y)
    if count > len(out):
        return count
    kept = 0
    for row in range(count):
        out[kept, X], out[kept, Y] = out[row, X], out[row, Y]
        kept += is_clear(ground, out[row, X], out[row, Y], out[row, X], out[row, Y])
    return kept
