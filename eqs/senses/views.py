"""What one eye has in view: a point, or a share of a thing's outline."""

import math
from typing import NamedTuple

from eqs.base.compiled import Ints, Matrix, Row, inner
from eqs.base.tolerance import ALIKE, rounding
from eqs.geometry.convex import ray_entry
from eqs.geometry.index import gather, sweep
from eqs.geometry.tables import Blocking, Level, clutter_bound

_RAYS = 32
_HALVINGS = 6
_WIDEST = 1.5  # Radians to one side. An outline that wraps round the eye counts up to here.


class Scenery(NamedTuple):
    """The space, as sight meets it."""

    level: Level
    blocking: Blocking
    poses: Matrix
    next_shapes: Ints  # For each row of a thing's shapes, the next; or -1.
    found: Ints


Eye = tuple[float, float, int]
"""x, y, and the slot of the thing that looks."""


@inner
def in_cone(look: Row, reach: float, x: float, y: float) -> bool:
    dx, dy, slack = x - look.x, y - look.y, rounding(x, y)
    distance = math.sqrt(dx * dx + dy * dy)
    ahead = dx * look.ahead_x + dy * look.ahead_y
    inside: bool = distance <= reach * (1 + ALIKE) + slack and ahead >= (look.cone - ALIKE) * distance
    return inside or distance <= slack


@inner
def _gather(scenery: Scenery, eye: Eye, x: float, y: float, margin: float) -> int:
    eye_x, eye_y, viewer = eye
    pad, found = margin + 4 * (rounding(x, y) + rounding(eye_x, eye_y)), scenery.found
    clutter = clutter_bound(scenery.level.sizes[viewer])
    return gather(
        scenery.level,
        scenery.blocking,
        clutter,
        viewer,
        sweep(eye_x, eye_y, x, y, pad, pad),
        found,
        len(found),
    )


@inner
def _is_clear(level: Level, blockers: Ints, eye: Eye, x: float, y: float, target: int) -> bool:
    eye_x, eye_y, _ = eye
    for row in blockers:
        shape = level.shapes[row]
        slack = shape.skin + rounding(eye_x, eye_y) + rounding(x, y)
        if (
            shape.body != target
            and ray_entry(shape, level.corners, slack, eye_x, eye_y, x - eye_x, y - eye_y) <= 1
        ):
            return False
    return True


@inner
def sees_point(scenery: Scenery, eye: Eye, x: float, y: float, target: int) -> bool:
    """The body `target` does not hide it."""
    return _is_clear(scenery.level, scenery.found[: _gather(scenery, eye, x, y, 0.0)], eye, x, y, target)


@inner
def _extent(scenery: Scenery, row: int, eye: Eye, dx: float, dy: float) -> tuple[float, float, float]:
    """Of an outline whose middle is (dx, dy) from the eye: the tangents of the angles from the middle to its
    two edges, and the radius about the middle that holds it."""
    low = high = radius = 0.0
    while row >= 0:
        shape = scenery.level.shapes[row]
        for corner in scenery.level.corners[shape.first : shape.first + shape.count]:
            x, y = corner.x - eye[0], corner.y - eye[1]
            angle = math.atan2(dx * y - dy * x, dx * x + dy * y)
            spread = math.asin(min(1.0, shape.radius / math.hypot(x, y))) if shape.radius else 0.0
            low, high = min(low, angle - spread), max(high, angle + spread)
            radius = max(radius, math.hypot(x - dx, y - dy) + shape.radius)
        row = scenery.next_shapes[row]
    return math.tan(max(low, -_WIDEST)), math.tan(min(high, _WIDEST)), radius


@inner
def _shows(scenery: Scenery, blockers: Ints, first: int, eye: Eye, dx: float, dy: float, target: int) -> int:
    """1 if the ray along (dx, dy) gets to the outline, 0 if something is in the way, and -1 if it misses."""
    level, entry, row = scenery.level, math.inf, first
    while row >= 0:
        shape = level.shapes[row]
        entry = min(entry, ray_entry(shape, level.corners, shape.skin, eye[0], eye[1], dx, dy))
        row = scenery.next_shapes[row]
    if entry > 1:
        return -1
    return int(_is_clear(level, blockers, eye, eye[0] + dx * entry, eye[1] + dy * entry, target))


@inner
def sees_share(scenery: Scenery, eye: Eye, x: float, y: float, target: int, first: int, share: float) -> bool:
    """Whether that share of a thing's width shows. Its middle is at (x, y), and `first` is its first shape."""
    dx, dy = x - eye[0], y - eye[1]
    low, high, radius = _extent(scenery, first, eye, dx, dy)
    if not high - low > ALIKE or (dx == 0 and dy == 0):
        return sees_point(scenery, eye, x, y, target)
    blockers = scenery.found[: _gather(scenery, eye, x, y, radius)]
    if not len(blockers):
        return True
    stretch, step = 1 + 2 * radius / math.hypot(dx, dy), (high - low) / _RAYS
    dx, dy = dx * stretch, dy * stretch
    shown, width, before = 0.0, 0, -1
    for ray in range(_RAYS):
        aside = low + (ray + 0.5) * step
        shows = _shows(scenery, blockers, first, eye, dx - dy * aside, dy + dx * aside, target)
        shown, width = shown + (shows == 1), width + (shows >= 0)
        if shows >= 0 and before == 1 - shows:  # A shadow's edge lies between the two rays.
            shift, move = 0.0, 0.25
            for _ in range(_HALVINGS):
                at = aside + (shift - 0.5) * step
                same = _shows(scenery, blockers, first, eye, dx - dy * at, dy + dx * at, target) == before
                shift, move = shift + move if same else shift - move, move / 2
            shown += shift * (before - shows)
        before = shows
    return shown >= (share - ALIKE) * width and shown > 0
