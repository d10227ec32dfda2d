"""A walker's build: its outline, its gait and its margins, in gravity's frame."""

import functools
import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from eqs.base.checks import Point
from eqs.base.compiled import Matrix, Row, inner
from eqs.geometry.cores import Core, hull
from eqs.geometry.geometry import Geometry
from eqs.geometry.tables import Blocking, clutter_bound
from eqs.navigation.side.slipping import steepest_climb
from eqs.navigation.trip import NO_DOORS, Walker

STEEPEST = math.tan(math.radians(55))
"""The rise over the run of the steepest floor."""

LEVEL_ENOUGH = math.cos(math.radians(55)) * (1 - 1e-9)
"""The least upward part of a floor's normal."""

ANYTHING, LANDS, CLEARS = range(3)
"""What a jump does if a controller makes it at the full height. One that `LANDS` may bump a ceiling on the way."""

MOST_CORNERS = 32
LONGEST_STEP = 1 / 30

BUILD = np.dtype(
    [
        *[(name, "f8") for name in ("up_x", "up_y", "gravity")],
        # The outline turned half round, as growing a shape needs it: each corner, and the normal of its edge.
        ("corners", "f8", (MOST_CORNERS, 4)),
        ("count", "i8"),
        ("radius", "f8"),
        # How far it reaches from its position.
        *[(name, "f8") for name in ("left", "right", "foot", "head")],
        *[(name, "f8") for name in ("width", "height", "size")],
        *[(name, "f8") for name in ("speed", "accel", "step", "jump", "drop")],
        ("climbs", "f8"),  # The rise over the run of the steepest floor that it gets up.
        ("margin", "f8"),  # How far from an edge it takes off or lands, at the least.
        ("clearance", "f8"),  # By which an arc clears everything.
        ("plunge", "f8"),  # For how long it may go on falling into a floor before it is stopped.
        ("leaps", "i8"),  # What each jump must do at the full height.
        ("touch", "f8"),  # An overlap of this depth is only a touch.
        ("sink", "f8"),  # How deep a resting body may lie in its floor.
        ("still", "f8"),  # A floor that is slower than this is at rest.
        # What is in its way.
        *[(name, "i8") for name in ("group", "categories", "mask", "actors", "skip", "pushes")],
        ("clutter", "f8"),
        # Its obstacles: those of another era are void. `used` counts their corners.
        *[(name, "i8") for name in ("era", "used", "fences")],
    ]
)
Builds = Annotated[NDArray[Any], BUILD]


def build_of(walker: Walker, geometry: Geometry) -> Builds:
    """A new table of one row."""
    alone, physics = walker._replace(ignore=(), doors=NO_DOORS, links=(), around=()), geometry.physics
    return _build(
        alone, physics.gravity, physics.slop, geometry.sink, geometry.blocking("solid", walker.layers)
    ).copy()


@functools.lru_cache(maxsize=256)
def _build(walker: Walker, down: Point, slop: float, sink: float, solid: Blocking) -> Builds:
    builds = np.zeros(1, BUILD)
    build, (down_x, down_y) = builds[0], down
    build["gravity"] = gravity = math.hypot(down_x, down_y)
    build["up_x"], build["up_y"] = up = -down_x / gravity, -down_y / gravity
    # A walker of no size would leave no scale for its margins.
    core = as_one(walker.outline) if walker.outline else Core(((0.0, 0.0),), walker.radius)
    if len(core.corners) < 3 and not core.radius:
        core = Core(core.corners, slop or 1e-4 * gravity)
    points = -framed(np.array(core.corners), up)
    build["count"], build["radius"] = len(points), core.radius
    build["corners"][: len(points)] = np.hstack([points, normals(points)])
    (left, foot), (right, head) = points.max(axis=0) + core.radius, core.radius - points.min(axis=0)
    width, height = left + right, foot + head
    build["left"], build["right"], build["foot"], build["head"] = left, right, foot, head
    build["width"], build["height"], build["size"] = width, height, max(walker.radius, core.radius)
    build["margin"], build["touch"] = min(0.025 * height, 0.1 * width), 1e-5 * min(width, height)
    build["sink"], build["still"] = min(sink, min(width, height) / 4), 0.02 * math.sqrt(gravity * height)
    build["speed"] = walker.speed or math.sqrt(gravity * height) / 2
    build["accel"], build["jump"], build["drop"] = walker.accel, walker.jump, walker.drop
    build["climbs"] = steepest_climb(walker, gravity, width)
    build["clearance"] = build["margin"] * (1.0 if walker.driven else 0.5)
    build["plunge"] = LONGEST_STEP * walker.driven
    build["step"] = height / 4 if walker.step is None else walker.step
    build["group"], build["categories"], build["mask"] = solid[:3]
    build["clutter"], build["skip"], build["era"] = clutter_bound(walker.size), -1, 1
    return builds


def as_one(cores: tuple[Core, ...]) -> Core:
    """The hull of some shapes. Only a hollow between two of them is lost, such as a waist."""
    if len({core.radius for core in cores}) == 1:
        whole = Core(hull(corner for core in cores for corner in core.corners), cores[0].radius)
        if len(whole.corners) <= MOST_CORNERS:
            return whole
    return Core(hull(map(tuple, fenced(cores).tolist())), 0.0)


def fenced(cores: tuple[Core, ...]) -> Matrix:
    """The corners of a polygon that holds the shapes, with its sides at even angles."""
    angles = np.arange(MOST_CORNERS) * math.tau / MOST_CORNERS
    ways = np.column_stack([np.cos(angles), np.sin(angles)]).round(15)
    reach = np.max([(np.array(core.corners) @ ways.T).max(axis=0) + core.radius for core in cores], axis=0)
    sides = np.stack([ways, np.roll(ways, 1, axis=0)], axis=1)
    corners = np.linalg.solve(sides, np.column_stack([reach, np.roll(reach, 1)])[..., None])[..., 0]
    apart = np.hypot(*(corners - np.roll(corners, 1, axis=0)).T)
    kept: Matrix = corners[apart > 1e-9 * apart.max()]
    return kept


def normals(corners: Matrix) -> Matrix:
    """Outward, of each edge of an anticlockwise polygon."""
    dx, dy = (np.roll(corners, -1, axis=0) - corners).T
    outward: Matrix = np.column_stack([dy, -dx]) / np.maximum(np.hypot(dx, dy), 1e-300)[:, None]
    return outward


def framed(points: Matrix, up: Point) -> Matrix:
    """From the world to gravity's frame."""
    turned: Matrix = points @ np.array([(up[1], up[0]), (-up[0], up[1])])
    return turned


def unframed(points: Matrix, up: Point) -> Matrix:
    return framed(points, (-up[0], up[1]))


@inner
def to_frame(build: Row, x: float, y: float) -> tuple[float, float]:
    return x * build.up_y - y * build.up_x, x * build.up_x + y * build.up_y


@inner
def to_world(build: Row, u: float, h: float) -> tuple[float, float]:
    return u * build.up_y + h * build.up_x, h * build.up_y - u * build.up_x


@inner
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inner
def distance(du: float, dh: float) -> float:
    """Far quicker than `math.hypot`."""
    return math.sqrt(du * du + dh * dh)
