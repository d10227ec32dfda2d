"""Facts about one convex shape: how far a point is, where a ray enters, how far another shape is."""

import math

import numpy as np

from eqs.base.compiled import Row, inner, where
from eqs.geometry.tables import Corners


@inner
def edge_distance_squared(corner: Row, x: float, y: float) -> float:
    """From a point to the edge that starts at `corner`. The edge runs along (-ny, nx)."""
    dx, dy = x - corner.x, y - corner.y
    along = min(max(dy * corner.nx - dx * corner.ny, 0.0), corner.length)
    dx += along * corner.ny
    dy -= along * corner.nx
    squared: float = dx * dx + dy * dy
    return squared


@inner
def beyond_edge(corner: Row, x: float, y: float) -> float:
    """How far a point lies outside the line of the edge that starts at `corner`."""
    beyond: float = (x - corner.x) * corner.nx + (y - corner.y) * corner.ny
    return beyond


@inner
def point_distance(shape: Row, corners: Corners, x: float, y: float) -> float:
    """From a point to the shape's surface; negative inside."""
    outside, nearest = -math.inf, math.inf
    for k in range(shape.first, shape.first + shape.count):
        corner = corners[np.uint64(k)]  # Unsigned, or the compiler would allow for counting from the end.
        outside = max(outside, beyond_edge(corner, x, y))
        nearest = min(nearest, edge_distance_squared(corner, x, y))
    distance: float = where((shape.count > 2) & (outside < 0), outside, math.sqrt(nearest)) - shape.radius
    return distance


@inner
def _clip(enter: float, leave: float, beyond: float, rate: float) -> tuple[float, float]:
    """Narrow a stretch of a ray to where `beyond + rate * t <= 0`."""
    if rate < 0:
        return max(enter, -beyond / rate), leave
    if rate > 0:
        return enter, min(leave, -beyond / rate)
    return enter, leave if beyond <= 0 else -1.0


@inner
def _capsule_entry(corner: Row, radius: float, x: float, y: float, dx: float, dy: float) -> float:
    """Where a ray enters an edge grown by `radius`, leaving the far end's cap to the next edge."""
    px, py = x - corner.x, y - corner.y
    if px * px + py * py <= radius * radius:
        return 0.0
    entry = math.inf
    length = math.sqrt(dx * dx + dy * dy)
    ahead = -(px * dx + py * dy) / length
    aside = (px * dy - py * dx) / length
    if ahead > 0 and abs(aside) <= radius:
        entry = (ahead - math.sqrt(radius * radius - aside * aside)) / length
    if corner.length > 0:
        across, across_rate = px * corner.nx + py * corner.ny, dx * corner.nx + dy * corner.ny
        along, along_rate = py * corner.nx - px * corner.ny, dy * corner.nx - dx * corner.ny
        enter, leave = _clip(0.0, 1.0, across - radius, across_rate)
        enter, leave = _clip(enter, leave, -across - radius, -across_rate)
        enter, leave = _clip(enter, leave, along - corner.length, along_rate)
        enter, leave = _clip(enter, leave, -along, -along_rate)
        if enter <= leave:
            entry = min(entry, enter)
    return entry if entry <= 1 else math.inf


@inner
def ray_entry(shape: Row, corners: Corners, grown: float, x: float, y: float, dx: float, dy: float) -> float:
    """The share of (dx, dy) after which a ray from (x, y) first touches the shape grown by `grown`.

    It is 0 for a ray that starts inside, and infinite for one that misses.
    """
    entry = math.inf
    if shape.count > 2:
        # Moving each edge out is exact for a sharp polygon, and bounds a rounded one.
        sharp = shape.radius + grown <= 1e3 * shape.skin
        enter, leave = 0.0, 1.0
        inside = True
        for k in range(shape.first, shape.first + shape.count):
            corner = corners[k]
            beyond = beyond_edge(corner, x, y)
            inside = inside and beyond <= 0
            enter, leave = _clip(enter, leave, beyond - shape.radius - grown, dx * corner.nx + dy * corner.ny)
        if enter > leave:
            return math.inf
        if sharp or inside:
            return enter
    for k in range(shape.first, shape.first + shape.count):
        entry = min(entry, _capsule_entry(corners[k], shape.radius + grown, x, y, dx, dy))
    return entry


@inner
def _apart(a: Row, a_corners: Corners, b: Row, b_corners: Corners, x: float, y: float) -> tuple[float, float]:
    """With b moved by (x, y): how far its core lies beyond the best of a's edge lines, and the
    squared distance from its nearest corner to a's edges."""
    separation = -math.inf
    nearest = math.inf
    for i in range(a.first, a.first + a.count):
        edge = a_corners[i]
        least = math.inf
        for k in range(b.first, b.first + b.count):
            px, py = b_corners[k].x + x, b_corners[k].y + y
            least = min(least, beyond_edge(edge, px, py))
            nearest = min(nearest, edge_distance_squared(edge, px, py))
        if edge.length > 0:
            separation = max(separation, least)
    return separation, nearest


@inner
def gap(shape: Row, corners: Corners, other: Row, other_corners: Corners, x: float, y: float) -> float:
    """The distance to another shape moved by (x, y); if they overlap, minus the least move that parts them."""
    if other.count == 1:
        centre = other_corners[other.first]
        distance: float = point_distance(shape, corners, centre.x + x, centre.y + y) - other.radius
        return distance
    ours, our_nearest = _apart(shape, corners, other, other_corners, x, y)
    theirs, their_nearest = _apart(other, other_corners, shape, corners, -x, -y)
    core = max(ours, theirs)
    if core >= -shape.skin:
        core = math.sqrt(min(our_nearest, their_nearest))
    radii: float = shape.radius + other.radius
    return core - radii


@inner
def separation(
    shape: Row, corners: Corners, other: Row, other_corners: Corners, x: float, y: float
) -> tuple[float, float, float]:
    """The `gap`, and the unit direction in which moving the other shape widens it fastest."""
    step = 1e-6 * (other.x1 - other.x0 + other.y1 - other.y0) + shape.skin
    nx = ny = 0.0
    for way in (-1.0, 1.0):
        nx += way * gap(shape, corners, other, other_corners, x + way * step, y)
        ny += way * gap(shape, corners, other, other_corners, x, y + way * step)
    length = math.sqrt(nx * nx + ny * ny)
    nx, ny = (nx / length, ny / length) if length > 0 else (1.0, 0.0)
    return gap(shape, corners, other, other_corners, x, y), nx, ny
