"""The obstacles: each shape grown by the walker's outline into a convex polygon, when it is first met."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Ints, Matrix, Row, inner
from eqs.geometry.index import Sweep, gather
from eqs.geometry.tables import BOX, VX, VY, X0, X1, Y0, Y1, Blocking, Level
from eqs.navigation.side.build import MOST_CORNERS, Builds, to_frame, to_world

SOLID, ONE_WAY, YIELDING, FENCE, ABSENT = range(5)
"""An obstacle's kind. A door or a crate to be pushed yields to a walk, but not to a jump. A fence is no floor."""

VERTEX = np.dtype(
    [
        # With it goes the normal of the edge to the next.
        *[(name, "f8") for name in ("u", "h", "nu", "nh")],
        ("foot", "f8"),  # How far below its position the walker touches the shape, on that edge.
        ("firm", "i8"),  # 0 where the edge only rounds a corner, off which a body would roll.
    ]
)
OBSTACLE = np.dtype(
    [
        *BOX,
        *[(name, "i8") for name in ("first", "count", "room", "kind", "body", "stamp", "era")],
        # Its floors, the epoch in which they were last found to hold, and a hash of the obstacles that cut them.
        *[(name, "i8") for name in ("first_floor", "floors", "epoch", "cut_by")],
    ]
)
Vertices = Annotated[NDArray[Any], VERTEX]
Obstacles = Annotated[NDArray[Any], OBSTACLE]

_COARSE, _FINE = math.tau / 16, math.tau / 128  # The turn from one edge of a rounded corner to the next.
_PARALLEL = 1e-9
_TRAIL = 48
_JOSTLED = 12  # A few steps of falling, as a multiple of the speed that counts as none.


class Terrain(NamedTuple):
    """A level as one build of walker meets it."""

    level: Level
    poses: Matrix
    builds: Builds  # Of one row.
    obstacles: Obstacles  # By the shapes' rows. The fences that are no shapes come last.
    vertices: Vertices
    roles: Ints  # Pairs of a body's slot and the kind that it is to this walker.
    found: Ints  # A stack of lists of rows.
    trail: Matrix  # The points of the last fall.


def terrain_for(level: Level, poses: Matrix, builds: Builds, roles: Ints, fences: int = 0) -> Terrain:
    rows = len(level.shapes) + fences
    return Terrain(
        level,
        poses,
        builds,
        np.zeros(rows, OBSTACLE),
        np.empty(2 * most_vertices(level, builds) + fences * MOST_CORNERS, VERTEX),
        roles,
        np.empty(4 * rows, np.int64),
        np.empty((_TRAIL, 2)),
    )


def most_vertices(level: Level, builds: Builds) -> int:
    """What all the obstacles may need together."""
    large = np.count_nonzero(level.shapes["radius"] > builds["width"].min())
    each = builds["count"].max() + 4 + round(math.tau / _COARSE)
    return int(len(level.corners) + len(level.shapes) * each + (large + 1) * round(math.tau / _FINE))


@inner
def near(terrain: Terrain, first: int, u0: float, h0: float, u1: float, h1: float) -> int:
    """List the obstacles that meet a box in `found`, from `first` on. Returns where the list ends."""
    build, found, end = terrain.builds[0], terrain.found, first
    solid = Blocking(build.group, build.categories, build.mask, build.actors, 1)
    box, room = region(build, u0, h0, u1, h1), found[first:]
    for k in range(
        first, first + gather(terrain.level, solid, build.clutter, build.skip, box, room, len(room))
    ):
        obstacle = terrain.obstacles[found[k]]
        if obstacle.era != build.era or obstacle.stamp != terrain.level.shapes[found[k]].stamp:
            obstacle_of(terrain, found[k])
        if obstacle.kind != ABSENT and _meets(obstacle, u0, h0, u1, h1):
            found[end] = found[k]
            end += 1
    for row in range(len(terrain.obstacles) - build.fences, len(terrain.obstacles)):
        if _meets(terrain.obstacles[row], u0, h0, u1, h1):
            found[end] = row
            end += 1
    return end


@inner
def region(build: Row, u0: float, h0: float, u1: float, h1: float) -> Sweep:
    """Where in the world to look for the shapes whose obstacles meet a box."""
    x, y = to_world(build, (u0 - build.left + u1 + build.right) / 2, (h0 - build.foot + h1 + build.head) / 2)
    across, up = (u1 - u0 + build.width) / 2 + build.margin, (h1 - h0 + build.height) / 2 + build.margin
    half_x = across * abs(build.up_y) + up * abs(build.up_x)
    half_y = across * abs(build.up_x) + up * abs(build.up_y)
    return x, y, 0.0, 0.0, half_x, half_y


@inner
def _meets(box: Row, u0: float, h0: float, u1: float, h1: float) -> bool:
    met: bool = (box.x0 <= u1) & (box.x1 >= u0) & (box.y0 <= h1) & (box.y1 >= h0)
    return met


@inner
def bottom(terrain: Terrain) -> float:
    """A height below which there is no obstacle."""
    build, lowest = terrain.builds[0], math.inf
    for nodes in (terrain.level.still, terrain.level.loose):
        if nodes[X0, 1] <= nodes[X1, 1]:
            x = nodes[X0, 1] if build.up_x > 0 else nodes[X1, 1]
            y = nodes[Y0, 1] if build.up_y > 0 else nodes[Y1, 1]
            lowest = min(lowest, to_frame(build, x, y)[1] - build.head)
    return lowest


@inner
def velocity_of(terrain: Terrain, body: int) -> tuple[float, float]:
    return to_frame(terrain.builds[0], terrain.poses[body, VX], terrain.poses[body, VY])


@inner
def is_loose(shape: Row) -> bool:
    """Whether a push would move it."""
    return bool(shape.bulk < math.inf and not shape.kinematic)


@inner
def floor_velocity(terrain: Terrain, row: int) -> tuple[float, float]:
    """Of a shape, as something to stand on. A crate that only settles or is jostled is at rest."""
    build, shape = terrain.builds[0], terrain.level.shapes[row]
    vu, vh = velocity_of(terrain, shape.body)
    return (0.0, 0.0) if is_loose(shape) and vu * vu + vh * vh < (_JOSTLED * build.still) ** 2 else (vu, vh)


@inner
def obstacle_of(terrain: Terrain, row: int) -> Row:
    build, shape, obstacle = terrain.builds[0], terrain.level.shapes[row], terrain.obstacles[row]
    if obstacle.era == build.era and obstacle.stamp == shape.stamp:
        return obstacle
    if obstacle.era != build.era:
        obstacle.room = obstacle.floors = 0
    obstacle.era, obstacle.stamp, obstacle.body = build.era, shape.stamp, shape.body
    obstacle.epoch = obstacle.cut_by = 0
    obstacle.kind = ABSENT if shape.actor else YIELDING if build.pushes and is_loose(shape) else SOLID
    for k in range(0, len(terrain.roles), 2):
        if terrain.roles[k] == shape.body:
            obstacle.kind = terrain.roles[k + 1]
    if shape.one_way and obstacle.kind != ABSENT:
        obstacle.kind = ONE_WAY
    return outline(terrain, obstacle, shape, terrain.level.corners)


@inner
def outline(terrain: Terrain, obstacle: Row, shape: Row, corners: Row) -> Row:
    """Give an obstacle the vertices and the box of a shape that is grown by the walker."""
    build, vertices = terrain.builds[0], terrain.vertices
    obstacle.count = _grow(build, shape, corners[shape.first :], vertices[build.used :])
    if obstacle.count > obstacle.room:
        obstacle.first, obstacle.room = build.used, obstacle.count
        build.used += obstacle.count
    else:  # A shape that moves takes its old place.
        for k in range(obstacle.count):
            vertices[obstacle.first + k] = vertices[build.used + k]
    obstacle.x0 = obstacle.y0 = math.inf
    obstacle.x1 = obstacle.y1 = -math.inf
    for k in range(obstacle.first, obstacle.first + obstacle.count):
        obstacle.x0, obstacle.x1 = min(obstacle.x0, vertices[k].u), max(obstacle.x1, vertices[k].u)
        obstacle.y0, obstacle.y1 = min(obstacle.y0, vertices[k].h), max(obstacle.y1, vertices[k].h)
    return obstacle


@inner
def _grow(build: Row, shape: Row, corners: Row, out: Vertices) -> int:
    """Write the Minkowski sum anticlockwise, going through the normals of both outlines and of the frame's axes.

    Where it is round, its edges are tangents, so that it is exact along every straight side.
    """
    radius, large = shape.radius + build.radius, shape.radius > build.width
    most = max(min(math.sqrt(4 * build.margin / radius), _COARSE), _FINE) if large else _COARSE
    count, nu, nh, axis_u, axis_h = 0, 0.0, -1.0, 1.0, 0.0
    while True:
        to_u, to_h, firm = axis_u, axis_h, True
        for k in range(shape.count + build.count):
            if k < shape.count:
                mu, mh = to_frame(build, corners[k].nx, corners[k].ny)
            else:
                mu, mh = build.corners[k - shape.count, 2], build.corners[k - shape.count, 3]
            if nu * mh - nh * mu > _PARALLEL and mu * to_h - mh * to_u > _PARALLEL:
                to_u, to_h, firm = mu, mh, k < shape.count
        u, h, foot = _farthest(build, shape, corners, nu + to_u, nh + to_h)
        parts, cos, sin = 1, 1.0, 0.0
        if radius > 0:
            turn = math.atan2(nu * to_h - nh * to_u, nu * to_u + nh * to_h)
            parts = max(1, math.ceil(turn / most - 1e-6))
            cos, sin = math.cos(turn / parts), math.sin(turn / parts)
        elif count and u == out[count - 1].u and h == out[count - 1].h:
            count -= 1
        for part in range(1, parts + 1):
            mu, mh = (to_u, to_h) if part == parts else (nu * cos - nh * sin, nu * sin + nh * cos)
            vertex, out_by = out[count], radius / (1 + nu * mu + nh * mh)
            vertex.u, vertex.h = u + (nu + mu) * out_by, h + (nh + mh) * out_by
            vertex.nu, vertex.nh, vertex.foot = mu, mh, foot + build.radius * mh
            vertex.firm = large or (firm and part == parts)
            count, nu, nh = count + 1, mu, mh
        if nu == axis_u and nh == axis_h:
            if axis_h < 0:
                return count - 1 if out[0].u == out[count - 1].u and out[0].h == out[count - 1].h else count
            axis_u, axis_h = -axis_h, axis_u


@inner
def _farthest(build: Row, shape: Row, corners: Row, nu: float, nh: float) -> tuple[float, float, float]:
    """The corner of the two cores' sum that lies farthest that way, and the walker's part of its height."""
    nx, ny = to_world(build, nu, nh)
    best = own = 0
    for k in range(1, shape.count):
        if (corners[k].x - corners[best].x) * nx + (corners[k].y - corners[best].y) * ny > 0:
            best = k
    outline = build.corners
    for k in range(1, build.count):
        if (outline[k, 0] - outline[own, 0]) * nu + (outline[k, 1] - outline[own, 1]) * nh > 0:
            own = k
    u, h = to_frame(build, corners[best].x, corners[best].y)
    return u + outline[own, 0], h + outline[own, 1], outline[own, 1]


@inner
def after(obstacle: Row, k: int) -> int:
    """The vertex at which the edge from vertex k ends."""
    following: int = k + 1 if k + 1 < obstacle.first + obstacle.count else obstacle.first
    return following


@inner
def top_at(obstacle: Row, vertices: Vertices, u: float) -> tuple[float, int]:
    """The height of an obstacle's upper side, and the edge there."""
    top, edge = math.inf, -1
    for k in range(obstacle.first, obstacle.first + obstacle.count):
        vertex = vertices[k]
        if vertex.nh > _PARALLEL:
            height = vertex.h - (u - vertex.u) * vertex.nu / vertex.nh
            if height < top:
                top, edge = height, k
    return top, edge


@inner
def way_out(obstacle: Row, vertices: Vertices, u: float, h: float) -> tuple[float, int]:
    """How deep a point lies in an obstacle, which is negative outside, and the edge by which it is nearest out."""
    depth, edge = math.inf, -1
    for k in range(obstacle.first, obstacle.first + obstacle.count):
        vertex = vertices[k]
        within = (vertex.u - u) * vertex.nu + (vertex.h - h) * vertex.nh
        if within < depth:
            depth, edge = within, k
    return depth, edge


@inner
def clip(
    obstacle: Row, vertices: Vertices, depth: float, u: float, h: float, du: float, dh: float
) -> tuple[float, float, int]:
    """The shares of a line between which it lies more than `depth` inside an obstacle, and the edge that it
    enters by, or -1 if it starts inside. It misses unless the first share is the less."""
    enter, leave, edge = 0.0, 1.0, -1
    for k in range(obstacle.first, obstacle.first + obstacle.count):
        vertex = vertices[k]
        beyond = (u - vertex.u) * vertex.nu + (h - vertex.h) * vertex.nh + depth
        rate = du * vertex.nu + dh * vertex.nh
        if beyond >= 0:
            if beyond + rate >= 0:
                return 1.0, 0.0, -1
            if -beyond / rate >= enter:
                enter, edge = -beyond / rate, k
        elif beyond + rate > 0:
            leave = min(leave, -beyond / rate)
    return enter, leave, edge
