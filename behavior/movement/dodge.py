"""The kernel of side-stepping: how a walker must turn, or slow down, to miss the actors round it."""

import math

from eqs.base.compiled import Ints, Matrix, inner, kernel

# The columns of the table of things, and of the table of one walker's neighbours.
COLUMNS = 6
X, Y, SIZE, VX, VY, LOOKED = range(COLUMNS)

BERTH = 1.2
"""Walkers aim to pass at this many times the distance at which they would touch."""
_SQUARELY = 0.7
"""Passing at more than this share of that distance is only brushing past."""
_STEP = math.radians(5)
_STEPS = 27


@inner
def _time_to_touch(near: Matrix, row: int, vx: float, vy: float) -> float:
    """The least t with |p - v t| = r, for a neighbour at p and our velocity v relative to it."""
    px, py, radius = near[row, X], near[row, Y], near[row, SIZE]
    vx, vy = vx - near[row, VX], vy - near[row, VY]
    closing = px * vx + py * vy
    if closing <= 0:
        return math.inf
    outside = px * px + py * py - radius * radius
    square = closing * closing - (vx * vx + vy * vy) * outside
    return outside / (closing + math.sqrt(square)) if square > 0 else math.inf


@inner
def _first_touch(near: Matrix, count: int, vx: float, vy: float) -> float:
    first = math.inf
    for row in range(count):
        first = min(first, _time_to_touch(near, row, vx, vy))
    return max(first, 0.0)


@inner
def _least_turn(near: Matrix, count: int, vx: float, vy: float, horizon: float, side: float) -> float:
    cos, sin = math.cos(_STEP), side * math.sin(_STEP)
    for step in range(1, _STEPS + 1):
        vx, vy = vx * cos - vy * sin, vx * sin + vy * cos
        if _first_touch(near, count, vx, vy) > horizon:
            return side * step * _STEP
    return side * math.inf


@inner
def _yielding_pace(near: Matrix, count: int, vx: float, vy: float, horizon: float) -> float:
    for pace in (0.75, 0.5, 0.25, 0.1):
        if _first_touch(near, count, vx * pace, vy * pace) > horizon / max(pace, 0.5):
            return pace
    return 0.0


@inner
def _first_beyond(things: Matrix, actors: Ints, x: float) -> int:
    low, high = 0, len(actors)
    while low < high:
        middle = (low + high) // 2
        if things[actors[middle], X] < x:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def ways_past(
    things: Matrix,
    actors: Ints,
    near: Matrix,
    walker: int,
    met: int,
    vx: float,
    vy: float,
    horizon: float,
    reach: float,
    goal_x: float,
    goal_y: float,
) -> tuple[float, float, float, float, float, bool]:
    """What would keep a walker that wants the velocity (vx, vy) from touching anyone for `horizon` seconds.

    `actors` are rows of `things`, by rising x; `met` is one to leave out; `near` is room to work in.
    Notes the velocity in the walker's row, for the others to reckon with. Returns, in order:

    - the time to the first touch. If that is past the horizon, the rest mean nothing;
    - the least negative and the least positive turn that miss everyone, infinite if there is none;
    - the share of its speed at which it could go straight on instead, or 0;
    - the time until it would run squarely into someone who stands still;
    - whether anyone who stands still is in the way at all.
    """
    x, y = things[walker, X], things[walker, Y]
    things[walker, VX], things[walker, VY] = vx, vy
    speed = math.sqrt(vx * vx + vy * vy)
    count = 0
    shove = math.inf
    standing = False
    for index in range(_first_beyond(things, actors, x - reach), len(actors)):
        other = actors[index]
        px, py = things[other, X] - x, things[other, Y] - y
        if not px <= reach or count == len(near):
            break
        if not abs(py) <= reach or other == walker or other == met:  # noqa: SIM109 - compiles faster
            continue
        its_vx, its_vy = things[other, VX], things[other, VY]
        its_speed = math.sqrt(its_vx * its_vx + its_vy * its_vy)
        touching = things[walker, SIZE] + things[other, SIZE]
        distance = math.sqrt(px * px + py * py)
        ahead = px * vx + py * vy > 0
        # One that catches up from behind sees us, and it is for that one to give way.
        if distance > horizon * (speed + its_speed) + BERTH * touching or (its_speed > 0 and not ahead):
            continue
        if its_speed == 0 and ahead and abs(px * vy - py * vx) < _SQUARELY * touching * speed:
            shove = min(shove, (distance - touching) / speed)
        # The berth must not shut off a goal that lies close beside somebody, nor a gap already entered.
        from_goal = math.hypot(things[other, X] - goal_x, things[other, Y] - goal_y)
        near[count, SIZE] = max(touching, min(BERTH * touching, 0.99 * from_goal, 0.99 * distance))
        near[count, X], near[count, Y], near[count, VX], near[count, VY] = px, py, its_vx, its_vy
        standing |= its_speed == 0 and _time_to_touch(near, count, vx, vy) <= horizon
        count += 1
    touch = _first_touch(near, count, vx, vy)
    if touch > horizon:
        return touch, 0.0, 0.0, 1.0, shove, standing
    negative = _least_turn(near, count, vx, vy, horizon, -1.0)
    positive = _least_turn(near, count, vx, vy, horizon, 1.0)
    pace = 0.0 if standing else _yielding_pace(near, count, vx, vy, horizon)
    return touch, negative, positive, pace, shove, standing
