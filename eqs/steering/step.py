"""One step of all walkers, phase by phase."""

import math
from typing import NamedTuple

from eqs.base.compiled import Floats, Ints, Matrix, Row, inner, kernel
from eqs.geometry.convex import ray_entry
from eqs.geometry.tables import ANGLE, VX, VY, Blocking, X, Y, blocks
from eqs.steering.avoiding import avoid, horizon_of
from eqs.steering.clearing import (
    Bounds,
    Timing,
    ease,
    find_bounds,
    must_brace,
    share_allowed,
    slide,
    stand_off,
)
from eqs.steering.dear_ground import has_map, needs_map
from eqs.steering.following import (
    back_to_line,
    check_route,
    follow,
    gives_way,
    is_there,
    length,
    note_progress,
    top_speed,
)
from eqs.steering.jams import contend, give_way, judge, lapse, wait_in_queue
from eqs.steering.surroundings import (
    Neighbours,
    Surroundings,
    collide,
    gather_neighbours,
    gather_round,
    is_clear,
)
from eqs.steering.table import (
    BRAKING,
    FACE_AHEAD,
    FACE_POINT,
    HALTED,
    IDLE,
    LINKED,
    NEEDS_MAP,
    STUCK,
    WALKING,
    Points,
    Walkers,
)

LOOK = 0.1
"""Seconds between a walker's looks round it, or twice that while nobody is in its way."""

_GOLDEN = (math.sqrt(5) - 1) / 2
_STILL = 0.2
"""One who is hemmed in, and could only move at this share of its speed, stands."""
_SHARP = math.cos(math.radians(72))
_STEADY = 0.5
"""Seconds after a sharp turn within which nobody can make it take another."""
_GLANCE = 0.2
"""Among others, its facing trails its course by about this many seconds."""
_SPELL = 0.25
"""Seconds for which it is said to wait, or to walk on, at the least."""
_ASKEW = math.radians(40)
"""A tank that is further off its course than this turns on the spot."""


class Scratch(NamedTuple):
    near: Neighbours
    walls: Ints
    bounds: Bounds


@kernel
def steer(
    around: Surroundings,
    walkers: Walkers,
    slots: Ints,
    points: Points,
    scratch: Scratch,
    time: float,
    dt: float,
    span: float,
    lag: float,
    probe: bool,
) -> None:
    """Give each walker that is seen from above its velocity, for `span` seconds that begin `lag` from now."""
    fastest = 0.0
    for slot in slots:
        walker = walkers[slot]
        if walker.state != IDLE:
            _track(around, walker)
            fastest = max(fastest, walker.speed)
            if _is_steered(walker):
                _follow_route(around, walker, points, time, dt, span, lag)
    for slot in slots:
        walker = walkers[slot]
        if walker.state == WALKING and time >= walker.look_at and not walker.grounded:
            _look_round(around, walkers, walker, points, scratch, time, span)
    timing = Timing(time, span, lag, fastest)
    for slot in slots:
        walker = walkers[slot]
        if _is_steered(walker):
            count = 0
            if time >= walker.touch_at and (walker.pace or walker.vx or walker.vy):
                count = find_bounds(around, walkers, walker, points, scratch.bounds, timing, probe)
            _set_velocity(around, walker, points, scratch.bounds[:count], timing, probe)
            walker.braces = must_brace(around, walkers, walker, scratch.bounds[:count])


@inner
def _is_steered(walker: Row) -> bool:
    return bool(walker.state != IDLE and walker.state != LINKED and not walker.grounded)


@inner
def _track(around: Surroundings, walker: Row) -> None:
    if walker.follows:
        x, y = around.poses[walker.target, X], around.poses[walker.target, Y]
        walker.fled, walker.goal_x, walker.goal_y = length(x - walker.goal_x, y - walker.goal_y), x, y
    if walker.face_slot >= 0:
        walker.face_x, walker.face_y = around.poses[walker.face_slot, X], around.poses[walker.face_slot, Y]


@inner
def _follow_route(
    around: Surroundings, walker: Row, points: Points, time: float, dt: float, span: float, lag: float
) -> None:
    x, y = around.poses[walker.slot, X], around.poses[walker.slot, Y]
    if walker.mass and not walker.driven:  # A step moves a body before a force can tell on it.
        x, y = x + around.poses[walker.slot, VX] * lag, y + around.poses[walker.slot, VY] * lag
    note_progress(walker, x, y, time, dt)
    if not abs(x - walker.goal_x) + abs(y - walker.goal_y) < math.inf:
        walker.event, walker.state = HALTED if walker.state == BRAKING else STUCK, LINKED
    elif walker.state == WALKING:
        follow(around, walker, points, time, span)
    elif walker.state == BRAKING:
        walker.event = HALTED * (walker.knocked or (walker.vx == 0 and walker.vy == 0))
    else:
        walker.stalled, walker.progress_at = 0.0, time


@inner
def _look_round(
    around: Surroundings,
    walkers: Walkers,
    walker: Row,
    points: Points,
    scratch: Scratch,
    time: float,
    span: float,
) -> None:
    lapse(walkers, walker, time)
    yielding, walker.mapped = gives_way(walker), has_map(walker, time)
    if not yielding and (walker.stalled < LOOK or time >= walker.check_at):
        check_route(around, walker, points, time)
    # It looks as far ahead as one who comes toward it starts from. In a throng, the nearest are enough.
    lead = 0.0 if yielding else min(0.8 * horizon_of(walker), walker.sight)
    people, walls = gather_neighbours(
        around, walkers, walker, lead, lead + 3 * walker.radius, scratch.near, scratch.walls
    )
    near = scratch.near[:people]
    walker.sight = (
        near[people - 1].distance / 2 if people == len(scratch.near) else 1.5 * lead + walker.radius
    )
    busy = True
    if yielding:
        give_way(around, walkers, walker, points, near, scratch.walls[:walls], time)
    elif walker.held:
        busy, walker.veers, walker.pace = False, False, walker.speed
        wait_in_queue(walker, time)
    else:
        busy = avoid(around.level, walkers, walker, points, near, scratch.walls[:walls], span)
        if walker.contact >= 0 and walker.stalled > LOOK:
            wall = walkers[walker.contact].radius == 0 and walker.blocker >= 0
            walker.blocker = walker.blocker if wall else walker.contact
        if time < walker.rests_until:
            busy, walker.pace = True, 0.0
        contend(around, walkers, walker, points, near, time)
        judge(around, walkers, walker, time, span)
    if busy:  # Those who look after it in this step reckon with its new course.
        walker.jostled = _STEADY + LOOK
        walker.heading_x, walker.heading_y = _course(walker)
        if walker.accel == math.inf and walker.stalled < LOOK:
            walker.vx, walker.vy = walker.heading_x * walker.pace, walker.heading_y * walker.pace
    # Each keeps to a beat of its own, so that those who set out together do not all look in one step.
    period = LOOK if busy or walker.stalled > LOOK or walker.leader >= 0 else 2 * LOOK
    if walker.stalled > 2 * LOOK and walker.leader < 0 and walker.queued_at == time:
        period = 2 * LOOK
    walker.look_at = time + period - (time + walker.slot * _GOLDEN * 2 * LOOK) % period
    if (busy or walker.contact >= 0) and needs_map(walker, time, span):
        walker.event, walker.look_at = walker.event or NEEDS_MAP, time
        if not walker.mapped:  # It steps aside once it knows where it may.
            walker.veers, walker.pace = False, 0.0 if yielding else walker.pace
    walker.contact = -1


@inner
def _course(walker: Row) -> tuple[float, float]:
    return (walker.heading_x, walker.heading_y) if walker.veers else (walker.way_x, walker.way_y)


@inner
def _set_velocity(
    around: Surroundings, walker: Row, points: Points, bounds: Bounds, timing: Timing, probe: bool
) -> None:
    vx, vy, span = 0.0, 0.0, timing.span
    if walker.state == WALKING:
        speed = (
            walker.pace if gives_way(walker) else min(walker.pace, top_speed(around, walker, points, span))
        )
        dx, dy = _course(walker)
        if walker.outlined and len(bounds) and not walker.veers:
            dx, dy = back_to_line(walker, points, speed * span)
        vx, vy = dx * speed, dy * speed
    walker.contact, walker.held_back = -1 if walker.pace else walker.contact, False
    if len(bounds):
        if walker.accel < math.inf:
            vx, vy = ease(walker, bounds, vx, vy, span)
        if walker.outlined and walker.to_go > walker.radius:
            vx, vy = stand_off(around, walker, bounds, vx, vy, span)
        vx, vy = slide(around, walker, bounds, vx, vy, span)
        hemmed_in = walker.contact >= 0 and walker.stalled > LOOK and length(vx, vy) < _STILL * walker.speed
        if hemmed_in and not probe:
            vx = vy = walker.pace = 0.0  # Until its next look: it would only tremble.
    walker.pauses = not _may_go(walker, vx, vy, timing.time)
    if walker.pauses:
        vx = vy = 0.0
    if walker.turn_rate:
        vx, vy = _drive_tank(around, walker, vx, vy, span)
    elif walker.accel < math.inf:
        vx, vy = _accelerate(around, walker, vx, vy, span)
    if len(bounds) and (walker.turn_rate or walker.accel < math.inf):  # What it can do is not what it wanted.
        contact = walker.contact
        slid_x, slid_y = slide(around, walker, bounds, vx, vy, span)
        share = share_allowed(bounds, vx, vy)
        vx, vy = (vx * share, vy * share) if walker.turn_rate else (slid_x, slid_y)
        walker.contact = contact if contact >= 0 else walker.contact
    walker.vx, walker.vy = vx, vy


@inner
def _may_go(walker: Row, vx: float, vy: float, time: float) -> bool:
    """Each look chooses afresh, and in a throng the best way changes with each. It waits, rather than dart about."""
    speed = length(vx, vy)
    if speed < 0.05 * walker.speed:
        return True
    if vx * walker.went_x + vy * walker.went_y < _SHARP * speed:
        if walker.jostled and time < walker.turned_at + _STEADY:
            return False
        walker.turned_at = time
    walker.went_x, walker.went_y = vx / speed, vy / speed
    return True


@inner
def _accelerate(around: Surroundings, walker: Row, vx: float, vy: float, span: float) -> tuple[float, float]:
    change, most = length(vx - walker.vx, vy - walker.vy), walker.accel * span
    if change <= most:
        return vx, vy
    walker.held_back = _keeps_up(around, walker) and walker.blocker < 0
    dx, dy, speed = vx - walker.vx, vy - walker.vy, length(vx, vy)
    along = (dx * vx + dy * vy) / speed if speed else 0.0
    if along > 0 and walker.vx * vx + walker.vy * vy > 0:  # It gets on course before it speeds up.
        less = along - math.sqrt(max(most * most - (change * change - along * along), 0.0))
        dx, dy = dx - vx * less / speed, dy - vy * less / speed
        change = length(dx, dy)
    return walker.vx + dx * most / change, walker.vy + dy * most / change


@inner
def _keeps_up(around: Surroundings, walker: Row) -> bool:
    """Whether the body moves about as it was told to."""
    lost = length(around.poses[walker.slot, VX] - walker.vx, around.poses[walker.slot, VY] - walker.vy)
    return bool(lost < length(walker.vx, walker.vy) / 2)


@inner
def _drive_tank(around: Surroundings, walker: Row, vx: float, vy: float, span: float) -> tuple[float, float]:
    """Turn toward the wanted velocity, and go along the heading that the turn leads to."""
    angle, speed = around.poses[walker.slot, ANGLE], length(vx, vy)
    off = _wrapped(math.atan2(vy, vx) - angle) if speed > 0.01 * walker.speed else 0.0
    off *= abs(off) > 1e-9
    # A body that was told to turn and has not is jammed, and that is no progress.
    turning = abs(_wrapped(angle - walker.facing)) < abs(walker.spin) * span * 0.9
    walker.spin = min(max(off / span, -walker.turn_rate), walker.turn_rate)
    walker.facing = angle = angle + walker.spin * span
    left = abs(off - walker.spin * span)
    if left > 1e-9:
        # It swings wide by v / w * (1 - cos) as it comes round, and must not circle its corner.
        swing = min(0.2 * walker.radius / (1 - math.cos(left)), walker.to_corner / (2 * math.sin(left)))
        speed = min(speed, swing * walker.turn_rate) if left < _ASKEW else 0.0
    dx, dy, last, most = math.cos(angle), math.sin(angle), length(walker.vx, walker.vy), walker.accel * span
    speeding_up = speed > last + most and _keeps_up(around, walker)
    # Turning is progress, but not turning this way and that for ever to get round somebody.
    walker.wheeled += abs(walker.spin) * span * (walker.blocker >= 0 and not gives_way(walker))
    turning &= walker.wheeled < math.tau or walker.blocker < 0
    walker.held_back = (left > 1e-9 and turning) or (speeding_up and walker.blocker < 0)
    speed = min(max(speed, last - most), last + most)
    return dx * speed, dy * speed


@inner
def _wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


@kernel
def finish(
    poses: Matrix, walkers: Walkers, slots: Ints, facings: Floats, faced_at: Floats, told: Ints, dt: float
) -> int:
    """Turn the walkers' faces, and list those that have an event. Returns how many there are."""
    count = 0
    for slot in slots:
        walker = walkers[slot]
        if walker.event:
            told[count] = slot
            count += 1
        walker.jostled = max(walker.jostled - dt, 0.0)
        if walker.state != WALKING:
            continue
        _note_waiting(walker, dt)
        dx = dy = 0.0
        if walker.face == FACE_POINT:
            dx, dy = walker.face_x - poses[slot, X], walker.face_y - poses[slot, Y]
        elif walker.face == FACE_AHEAD and walker.turn_rate and not walker.grounded:
            facings[slot] = math.nan
        elif walker.face == FACE_AHEAD and not gives_way(walker):
            on_the_move = walker.stalled < LOOK and walker.pace > walker.speed / 2 and not walker.grounded
            dx, dy = _course(walker) if on_the_move else (walker.way_x, walker.way_y)
        if 0 < abs(dx) + abs(dy) < math.inf:
            facing = _bearing(walker, dx, dy)
            if walker.jostled and walker.face == FACE_AHEAD and facings[slot] == facings[slot]:
                facing = _wrapped(facing + _wrapped(facings[slot] - facing) * _GLANCE / (_GLANCE + dt))
            facings[slot], faced_at[slot] = facing, poses[slot, ANGLE]
    return count


@inner
def _bearing(walker: Row, dx: float, dy: float) -> float:
    """The angle of a direction. That is slow to find, and on a straight leg it stays the same."""
    if not abs(dx * walker.bearing_y - dy * walker.bearing_x) < 1e-12 * (
        dx * walker.bearing_x + dy * walker.bearing_y
    ):
        walker.bearing, walker.bearing_x, walker.bearing_y = math.atan2(dy, dx), dx, dy
    return float(walker.bearing)


@inner
def _note_waiting(walker: Row, dt: float) -> None:
    """One in a queue stalls and gets on several times a second, so each spell of either is drawn out."""
    held_up, waits = walker.stalled > LOOK and walker.blocker >= 0, walker.awaited >= 0
    walker.spell += dt
    if gives_way(walker):
        walker.awaited, walker.spell = -1, 0.0
    elif held_up != waits and walker.spell >= _SPELL:
        walker.awaited, walker.spell = walker.blocker if held_up else -1, 0.0
    elif held_up and waits:
        walker.awaited = walker.blocker


@kernel
def probe_goal(around: Surroundings, walkers: Walkers, slot: int, straight: bool) -> bool:
    """For a walker with no route yet: whether it can go `straight` to its goal, or else whether it is there."""
    walker = walkers[slot]
    walker.x, walker.y = around.poses[slot, X], around.poses[slot, Y]
    _track(around, walker)
    if not abs(walker.x - walker.goal_x) + abs(walker.y - walker.goal_y) < math.inf:
        return False
    if straight:
        return is_clear(around, walker, walker.goal_x, walker.goal_y, walker.radius)
    return is_there(around, walker, walker.within, 0.0)


@kernel
def way_to(
    around: Surroundings,
    walkers: Walkers,
    slot: int,
    other: int,
    x: float,
    y: float,
    to_x: float,
    to_y: float,
) -> float:
    """How far a walker could go along a line before another body stops it; infinite if that is not close by."""
    walker, level, least = walkers[slot], around.level, math.inf
    dx, dy, solid = to_x - x, to_y - y, Blocking(around.group, around.categories, walker.layers, 0, 0)
    for row in around.found[: gather_round(around, x, y, 4 * walker.radius)]:
        shape = level.shapes[row]
        if shape.body == other and blocks(shape, solid, 0.0):
            least = min(least, ray_entry(shape, level.corners, walker.radius, x, y, dx, dy))
    return least * length(dx, dy) if least <= 1 else math.inf


@kernel
def any_collide(around: Surroundings, ours: Ints, theirs: Ints) -> bool:
    """Whether any shape in the one set of rows could run into one in the other."""
    shapes, count = around.level.shapes, 0
    for row in ours:
        for other in theirs:
            count += collide(around, shapes[row], shapes[other])
    return count > 0
