"""Small levels to walk in, and shapely's account of them."""

import math
import random

import numpy as np
import pymunk
import shapely

from eqs.navigation.allowance import finish
from eqs.scheduling.orders import RouteOrder
from physics_bridge import PymunkWorld


def make_world(slop=0.0):
    space = pymunk.Space()
    space.collision_slop = slop
    return space, PymunkWorld(space)


def box(space, x0, x1, y0, y1):
    shape = pymunk.Poly(space.static_body, [(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
    space.add(shape)
    return shape


def disc(space, position, radius):
    body = pymunk.Body(1, math.inf)
    body.position = position
    space.add(body, pymunk.Circle(body, radius))
    return body


def room(space, x0, x1, y0, y1):
    """Four walls of no thickness."""
    corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
    walls = [pymunk.Segment(space.static_body, corners[k - 1], corners[k], 0) for k in range(4)]
    space.add(*walls)
    return walls


def random_shape(space, rng, side, scale=1.0, shift=0.0):
    """A circle, a segment, a box or a triangle, sharp or rounded, on a body of its own."""
    body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
    body.position = tuple(rng.uniform(0, side, 2) * scale + shift)
    body.angle = rng.choice([0, rng.uniform(0, math.tau)])
    w, h = rng.uniform(0.3, 2.0, 2) * scale
    rounded = rng.choice([0, 0.3]) * scale
    shape = [
        lambda: pymunk.Circle(body, w),
        lambda: pymunk.Segment(body, (-2 * w, 0), (2 * w, 0), rounded),
        lambda: pymunk.Poly.create_box(body, (2 * w, 2 * h), rounded),
        lambda: pymunk.Poly(body, [(-w, 0), (w, 0), (0, h)], radius=rounded),
    ][rng.integers(4)]()
    space.add(body, shape)
    return shape


def length(path):
    return math.nan if path is None else float(np.hypot(*np.diff(path, axis=0).T).sum())


def core(shape):
    if isinstance(shape, pymunk.Circle):
        corners = [shape.offset]
    else:
        corners = [shape.a, shape.b] if isinstance(shape, pymunk.Segment) else shape.get_vertices()
    return shapely.MultiPoint([tuple(shape.body.local_to_world(corner)) for corner in corners]).convex_hull


def clearance(shapes, points):
    """From a point or a walk to the nearest of the shapes."""
    figure = shapely.Point(points) if np.ndim(points) == 1 else shapely.LineString(points)
    return min(core(shape).distance(figure) - shape.radius for shape in shapes)


def free_points(shapes, rng, side, radius, count):
    points = []
    while len(points) < count:
        point = tuple(rng.uniform(0, side, 2))
        if clearance(shapes, point) >= radius:
            points.append(point)
    return points


def shortest(shapes, start, goals, radius):
    """Lengths of walks, by brute force over all corners, that are open to a disc a little wider."""

    def grown(by):
        return shapely.union_all([core(shape).buffer(shape.radius + by, quad_segs=12) for shape in shapes])

    walls = grown(1.03 * radius)
    shapely.prepare(walls)
    points = np.vstack([[start], goals, shapely.get_coordinates(grown(1.031 * radius))])
    lengths = np.full(len(points), math.inf)
    lengths[0] = 0
    open_ = np.ones(len(points), bool)
    while math.isfinite(lengths[here := np.where(open_, lengths, math.inf).argmin()]) and open_[here]:
        open_[here] = False
        offers = lengths[here] + np.hypot(*(points - points[here]).T)
        better = np.flatnonzero(offers < lengths)
        lines = shapely.linestrings(np.stack(np.broadcast_arrays(points[here], points[better]), axis=1))
        seen = better[~shapely.intersects(walls, lines)]
        lengths[seen] = offers[seen]
    return lengths[1 : 1 + len(goals)]


def zone(x0, x1, y0, y1):
    """A shape that is in no space."""
    return pymunk.Poly(None, [(x0, y0), (x1, y0), (x1, y1), (x0, y1)])


def maze(side, seed=0):
    """Rows of a maze with corridors 1 wide, and one way between any two places. Odd cells are open."""
    rng, cells = random.Random(seed), (side - 1) // 2
    rows = [["#"] * (2 * cells + 1) for _ in range(2 * cells + 1)]
    trail, rows[1][1] = [(1, 1)], "."
    while trail:
        x, y = trail[-1]
        steps = [(x + dx, y + dy) for dx, dy in ((2, 0), (0, 2), (-2, 0), (0, -2))]
        if steps := [
            (i, j) for i, j in steps if 0 < i < 2 * cells and 0 < j < 2 * cells and rows[j][i] == "#"
        ]:
            i, j = rng.choice(steps)
            rows[j][i] = rows[(j + y) // 2][(i + x) // 2] = "."
            trail.append((i, j))
        else:
            trail.pop()
    return ["".join(row) for row in rows]


def planned(agent, goal, **options):
    """The route that a walk would be given."""
    agent.world.refresh()
    order = finish(RouteOrder(agent, goal, **options))
    if order.error:
        raise order.error
    return order.route
