"""Keeping clear: cutting a velocity down to one that runs into nobody and nothing in the next step.

Each shape within a stride bounds the speed toward it. Standing still meets all the bounds, so there is always an
answer: the velocity nearest to the wanted one, which slides along what is in the way.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Ints, Row, inner
from eqs.geometry.convex import gap, point_distance, separation
from eqs.geometry.tables import VX, VY, Blocking, Corners, X, Y, passes_filter
from eqs.steering.dear_ground import is_dear_beside
from eqs.steering.following import braking_speed, left_of_leg, length
from eqs.steering.surroundings import (
    LOOSE,
    NO_OBSTACLE,
    PERSON,
    PLATFORM,
    WALL,
    Surroundings,
    gather_round,
    kind_of,
    own_filter,
)
from eqs.steering.table import IDLE, Points, Walkers

MOST_BOUNDS = 16

BOUND = np.dtype(
    [
        # The velocity along (nx, ny) is at most the speed.
        *((name, "f8") for name in ("nx", "ny", "speed")),
        ("gap", "f8"),
        ("shape", "i8"),  # -1 for a forbidden zone, or dear ground.
        ("own", "i8"),  # The walker's shape, or -1 for its disc.
        # A wall's bound holds only once a move would end in the wall: seams make false ones.
        ("holds", "i8"),
    ]
)
Bounds = Annotated[NDArray[Any], BOUND]

_SKIN = 0.01
"""The gap that it keeps from people, in its radii."""
_GRAZE = 1e-3
"""How deep it may brush a wall, since routes touch them."""
_LEEWAY = 0.1
"""How far it may leave its leg toward dear ground. It needs some, to slide round what its route touches."""
_GENTLY = 3e-5
_QUIET = 0.1
"""Seconds for which a walker in the open goes without a check."""


class Timing(NamedTuple):
    time: float
    span: float
    """How long the velocities that are chosen now will hold."""
    lag: float
    """How long before they tell on a dynamic body."""
    fastest: float
    """The top speed of any walker."""


@inner
def find_bounds(
    around: Surroundings,
    walkers: Walkers,
    walker: Row,
    points: Points,
    bounds: Bounds,
    timing: Timing,
    probe: bool,
) -> int:
    """List what bounds its velocity, and note when that is next worth doing. Returns how many there are."""
    level, speed, span, count = around.level, walker.speed, timing.span, 0
    # A door may shut meanwhile.
    quiet = 0.0 if walker.close else min(_QUIET, 0.75 * walker.inner_radius / speed)
    near = 2 * speed * span + timing.fastest * timing.lag + _SKIN * walker.radius
    early = walker.radius if walker.accel < math.inf else 0.0
    reach = level.sizes[walker.slot] + early + (speed + timing.fastest) * (2 * span + quiet)
    found = around.found[: gather_round(around, walker.x, walker.y, reach)]
    own = own_filter(around, len(found), walker.slot)
    walker.leaning = walker.by_zone = False
    snags = walker.turn_rate > 0 or (walker.mass > 0 and walker.stalled > 0.1 + span)
    for row in found:
        shape = level.shapes[row]
        kind = kind_of(around, walkers, walker, own, shape)
        if kind == PLATFORM:
            kind = NO_OBSTACLE if _is_in_a_platform(around, walker, found) else WALL
        as_itself = walker.outlined or shape.body == walker.target
        for k in range(0 if kind == NO_OBSTACLE else len(found) if as_itself else 1):
            mine = found[k] if as_itself else -1
            if as_itself and not _counts(walker, level.shapes[mine], shape, kind):
                continue
            apart, nx, ny = _separation(around, walker, mine, shape)
            if shape.one_way and _may_enter(around, walker, apart, nx, ny):
                continue
            if kind == LOOSE:
                walker.leaning |= apart < speed * span
                continue
            quiet = min(quiet, (apart - early) / (speed + timing.fastest * (kind == PERSON)) - 2 * span)
            if apart < near + early and count < MOST_BOUNDS:
                bound, count = bounds[count], count + 1
                bound.gap, bound.nx, bound.ny, bound.shape, bound.own = apart, nx, ny, row, mine
                # What touches it holds if it cannot slip by: as a tank, or as a body that the engine has stopped.
                caught = apart < _GRAZE * walker.radius and snags
                bound.holds = kind == PERSON or speed * span > walker.inner_radius or caught
                theirs = around.poses[shape.body, VX] * nx + around.poses[shape.body, VY] * ny
                if kind == PERSON:
                    apart = _room(
                        walker, walkers[shape.body], apart + min(theirs, 0.0) * timing.lag, probe, shape
                    )
                receding = max(theirs, 0.0) if kind == WALL or shape.body == walker.target else 0.0
                bound.speed = max(apart / span + receding, 0.0)
    for row in range(around.forbidden.starts[walker.zones], around.forbidden.starts[walker.zones + 1]):
        apart, nx, ny = _from_point(
            around.forbidden.shapes[row], around.forbidden.corners, walker.x, walker.y
        )
        if apart > 0:  # Whoever is inside may leave.
            quiet = min(quiet, (apart - early) / speed - 2 * span)
            walker.by_zone |= apart < near + 5 * walker.radius
            if apart < near + early and count < MOST_BOUNDS:
                bound, count = bounds[count], count + 1
                bound.gap, bound.nx, bound.ny, bound.shape, bound.holds = apart, nx, ny, -1, 1
                bound.speed = max(apart - _GENTLY * walker.radius, 0.0) / span
    for side in (1.0, -1.0):
        if walker.mapped and 0 < count < MOST_BOUNDS and is_dear_beside(walker, 0.0, 0.0, side):
            bound, count = bounds[count], count + 1
            bound.nx, bound.ny, bound.shape, bound.holds = -side * walker.way_y, side * walker.way_x, -1, 1
            left = left_of_leg(walker, points)
            bound.gap = (
                max(_LEEWAY * walker.radius - side * left, 0.0) if abs(left) < walker.radius / 2 else 0.0
            )
            bound.speed = bound.gap / span
    walker.touch_at, walker.close = timing.time + quiet, count > 0
    _sort(bounds[: count + 1], count)
    return count


@inner
def _is_in_a_platform(around: Surroundings, walker: Row, found: Ints) -> bool:
    """Then the next tile of it is no wall either."""
    level, inside = around.level, False
    for row in found:
        if level.shapes[row].one_way:
            apart = point_distance(level.shapes[row], level.corners, walker.x, walker.y)
            inside |= apart < 0.9 * walker.inner_radius
    return inside


@inner
def _may_enter(around: Surroundings, walker: Row, apart: float, nx: float, ny: float) -> bool:
    """Whether it is beneath a platform that lies along (nx, ny), or has begun to pass it."""
    beneath = nx * around.gravity_x + ny * around.gravity_y < -0.1 * length(
        around.gravity_x, around.gravity_y
    )
    return bool(beneath or apart < -0.05 * walker.radius)


@inner
def _room(walker: Row, other: Row, apart: float, probe: bool, shape: Row) -> float:
    """How much of the gap to a person it may use. One who walks may take the other half.

    With `probe` it touches whom it waits for, very gently: only then does a collision handler say if it may pass.
    """
    radius: float = walker.radius
    if probe and shape.body == walker.blocker:
        apart += _GENTLY * radius * (1 if apart < 2 * _GENTLY * radius else -1)
    else:
        apart -= _SKIN * radius
    return apart / (2 if other.state != IDLE else 1)


@inner
def _counts(walker: Row, own: Row, shape: Row, kind: int) -> bool:
    """Whether one of the shapes found is the walker's, and must keep off another."""
    if own.body != walker.slot:
        return False
    if passes_filter(
        Blocking(own.group, own.categories, own.mask, 1, 0), shape.group, shape.categories, shape.mask
    ):
        return True
    # Water stops no shape. Routes keep those out of it that make up its outline, and a rifle does not.
    wide = max(max(own.x1 - walker.x, walker.x - own.x0), max(own.y1 - walker.y, walker.y - own.y0))
    return bool(kind == WALL and wide < 1.2 * walker.radius)


@inner
def _gap(around: Surroundings, walker: Row, own: int, shape: Row, dx: float, dy: float) -> float:
    """From the walker's disc or one of its shapes, moved by (dx, dy), to another shape."""
    corners, x, y = around.level.corners, walker.x + dx, walker.y + dy
    if own < 0:
        distance: float = point_distance(shape, corners, x, y) - walker.radius
        return distance
    x, y = x - around.poses[walker.slot, X], y - around.poses[walker.slot, Y]
    return gap(shape, corners, around.level.shapes[own], corners, x, y)


@inner
def _separation(around: Surroundings, walker: Row, own: int, shape: Row) -> tuple[float, float, float]:
    """That gap, and the direction in which it closes fastest."""
    corners = around.level.corners
    if own < 0:
        distance, nx, ny = _from_point(shape, corners, walker.x, walker.y)
        return distance - walker.radius, nx, ny
    x, y = walker.x - around.poses[walker.slot, X], walker.y - around.poses[walker.slot, Y]
    distance, nx, ny = separation(shape, corners, around.level.shapes[own], corners, x, y)
    return distance, -nx, -ny


@inner
def _from_point(shape: Row, corners: Corners, x: float, y: float) -> tuple[float, float, float]:
    """The distance and the direction to a shape. A point inside its core has none, and may leave by any way."""
    least, to_x, to_y, inside = math.inf, 0.0, 0.0, shape.count > 2
    for k in range(shape.first, shape.first + shape.count):
        corner = corners[k]
        dx, dy = x - corner.x, y - corner.y
        inside &= dx * corner.nx + dy * corner.ny < 0
        along = min(max(dy * corner.nx - dx * corner.ny, 0.0), corner.length)
        dx, dy = dx + along * corner.ny, dy - along * corner.nx
        if dx * dx + dy * dy < least:
            least, to_x, to_y = dx * dx + dy * dy, -dx, -dy
    if inside or least == 0:
        return -shape.radius, 0.0, 0.0
    distance = math.sqrt(least)
    return distance - shape.radius, to_x / distance, to_y / distance


@inner
def _sort(bounds: Bounds, count: int) -> None:
    """So that rounding does not depend on the index's order. The row after the last is room to work in."""
    for i in range(1, count):
        at = i
        while at and (bounds[at].nx, bounds[at].ny) < (bounds[at - 1].nx, bounds[at - 1].ny):
            bounds[count] = bounds[at]
            bounds[at] = bounds[at - 1]
            bounds[at - 1] = bounds[count]
            at -= 1


@inner
def slide(
    around: Surroundings, walker: Row, bounds: Bounds, vx: float, vy: float, span: float
) -> tuple[float, float]:
    """The velocity nearest to (vx, vy) that keeps within the bounds. Notes what it runs up against most."""
    x, y, done = vx, vy, False
    while not done:
        x, y = _nearest_within(bounds, vx, vy, 1e-9 * walker.speed)
        done = True
        for bound in bounds:
            if not bound.holds and x * bound.nx + y * bound.ny > bound.speed:
                after = _gap(around, walker, bound.own, around.level.shapes[bound.shape], x * span, y * span)
                if after < min(bound.gap - 1e-9 * walker.radius, -_GRAZE * walker.radius):
                    bound.holds, done = 1, False
    most = 0.0
    for bound in bounds:
        if (
            bound.holds
            and bound.shape >= 0
            and x * bound.nx + y * bound.ny > bound.speed - 1e-6 * walker.speed
        ):
            shape = around.level.shapes[bound.shape]
            # People come first.
            against = 1 + (vx * bound.nx + vy * bound.ny) / walker.speed + 2 * shape.actor
            if against > most:
                most, walker.contact = against, shape.body
    return x, y


@inner
def _nearest_within(bounds: Bounds, vx: float, vy: float, slack: float) -> tuple[float, float]:
    """Take the bounds in turn. If one is broken, the answer lies on its line, between the earlier ones."""
    x, y = vx, vy
    for i in range(len(bounds)):
        bound = bounds[i]
        if not bound.holds or x * bound.nx + y * bound.ny <= bound.speed + slack:
            continue
        low, high = -math.inf, math.inf
        for earlier in bounds[:i]:
            rate = bound.nx * earlier.ny - bound.ny * earlier.nx
            room = earlier.speed + slack - bound.speed * (bound.nx * earlier.nx + bound.ny * earlier.ny)
            if earlier.holds and rate > 1e-9:
                high = min(high, room / rate)
            elif earlier.holds and rate < -1e-9:
                low = max(low, room / rate)
        along = min(max(vy * bound.nx - vx * bound.ny, low), high)
        x, y = bound.nx * bound.speed - bound.ny * along, bound.ny * bound.speed + bound.nx * along
    return x, y


@inner
def ease(walker: Row, bounds: Bounds, vx: float, vy: float, span: float) -> tuple[float, float]:
    """For one that cannot stop at once: close on each shape no faster than it could brake, with some to spare."""
    for bound in bounds:
        most = max(
            braking_speed(walker.accel / 4, bound.gap - _SKIN * walker.radius, span), walker.accel * span / 2
        )
        excess = vx * bound.nx + vy * bound.ny - max(most, 0.05 * walker.speed)
        if excess > 0:
            vx, vy = vx - excess * bound.nx, vy - excess * bound.ny
    return vx, vy


@inner
def stand_off(
    around: Surroundings, walker: Row, bounds: Bounds, vx: float, vy: float, span: float
) -> tuple[float, float]:
    """Routes touch walls, and a corner or a seam catches a flat side. So keep a hair off them, where there is room."""
    speed, hair = length(vx, vy), 2 * _SKIN * walker.radius
    x, y = vx, vy
    for bound in bounds:
        if bound.gap < hair and bound.shape >= 0 and speed > 0:
            away = min((hair - bound.gap) / (2 * span), speed / 4)
            x, y = x - away * bound.nx, y - away * bound.ny
            if vx * bound.nx + vy * bound.ny > 0.9 * speed:  # Head on: perhaps only by a hair.
                shape, dx, dy = around.level.shapes[bound.shape], 2 * hair * bound.nx, 2 * hair * bound.ny
                for side in (1.0, -1.0):
                    if _gap(around, walker, bound.own, shape, dx - side * dy, dy + side * dx) > 0:
                        x, y = x - side * dy / span, y + side * dx / span
    share = min(speed / length(x, y), 1.0) if speed else 0.0
    return x * share, y * share


@inner
def share_allowed(bounds: Bounds, vx: float, vy: float) -> float:
    """How much of a velocity keeps within the bounds, for a body that cannot slide sideways."""
    share = 1.0
    for bound in bounds:
        toward = vx * bound.nx + vy * bound.ny
        if bound.holds and toward > bound.speed + 1e-3 * length(vx, vy):
            share = min(share, bound.speed / toward)
    return share


@inner
def must_brace(around: Surroundings, walkers: Walkers, walker: Row, bounds: Bounds) -> bool:
    """Unlike a wall, an idle person would be shoved, and a forbidden zone stops nobody. Beside one, all count."""
    vx, vy, braces = around.poses[walker.slot, VX], around.poses[walker.slot, VY], False
    for bound in bounds:
        shape = around.level.shapes[max(bound.shape, 0)]
        idle = bound.shape >= 0 and shape.actor and walkers[shape.body].state == IDLE
        if walker.by_zone or (idle and shape.body != walker.target):
            braces |= bound.holds == 1 and vx * bound.nx + vy * bound.ny > bound.speed
    return braces
