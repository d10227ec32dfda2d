"""Resolving jams, and giving up.

A walker that is held up knows whom it waits for. If that chain ends at someone who moves, it is in a queue. If it
comes round to itself, or its next link is idle, one walker takes the right of way. That leader presses those on
its route, who step off it or else back away along it, and press others in turn with the leader's rank. An older
right outranks a newer, so a push is never overturned. A leader that gets nowhere gives the right up.
"""

import math

from eqs.base.compiled import Ints, Row, inner
from eqs.geometry.tables import VX, VY, Level, X, Y
from eqs.steering.avoiding import STANDS, run_among, run_between
from eqs.steering.dear_ground import run_on_cheap
from eqs.steering.following import (
    SNAG,
    asks_no_more,
    corner_of,
    gives_way,
    is_there,
    length,
    place_on_route,
    room_in_queue,
)
from eqs.steering.surroundings import Neighbours, Surroundings
from eqs.steering.table import (
    ARRIVED,
    ASKED,
    AT_END,
    BLOCKED,
    BRAKING,
    CORNERS,
    HUDDLED,
    IDLE,
    LEADS,
    STRAYED,
    STUCK,
    WALKING,
    Points,
    Walkers,
)

PATIENCE = 1.0
"""Seconds without progress after which a walk fails."""
DETOUR = 3.0
"""The same, while it is on the move round others."""
DOOR = 4.0
"""Seconds for which it waits for a thing to give way, or for a link to start."""
DESPAIR = 15.0
"""Seconds for which it waits in a queue in which nobody gets on."""

_JAM = 0.25
"""Seconds without progress that make a jam."""
_LEAD = 1.0
"""Seconds for which a right of way outlasts its last use."""
_IN_VAIN = 1.5
"""Seconds without progress after which a leader gives its right up, for twice as long."""
_HOLD = 0.5
"""Seconds for which one that was pressed keeps out of the way."""
_NUDGE = 0.25
"""The same, for one who is going the leader's way."""
_PRESSED = 0.12
"""Seconds for which it moves."""
_SWERVE = math.cos(math.radians(45))
"""To head further off its way than this, past someone who stands, calls for a detour."""
_LONGEST_CHAIN = 16
_WAYS_OUT = 16
_LANE = 4
"""How far ahead a leader clears its route, in its radii."""


@inner
def lapse(walkers: Walkers, walker: Row, time: float) -> None:
    """End a right of way, or a giving of way, that has run out."""
    if walker.leader >= 0 and (time > walker.rank_until or walkers[walker.leader].leader != walker.leader):
        if gives_way(walker):
            walker.gained = walker.stalled = walker.wheeled = 0.0
            walker.veers = walker.cornered = False
        walker.leader = -1


@inner
def contend(
    around: Surroundings, walkers: Walkers, walker: Row, points: Points, near: Neighbours, time: float
) -> None:
    """Take the right of way if it is due, and use it."""
    if walker.leader < 0 and time >= max(walker.barred_until, walker.rests_until) and not walker.resigned:
        if walker.stalled > _JAM and _should_lead(around, walkers, walker):
            # Older rights come first. The low bits are room for those who share this one.
            _lead(walker, int(time * 1000) << 30 | walker.slot << 8 | 128, False, time)
            if (walker.errand or walker.blocker == walker.gave_way_to) and not (
                walker.event or walker.swapping
            ):
                walker.event = LEADS
        else:
            _join_convoy(walkers, walker, points, near, time)
    if walker.leader < 0:
        return
    if min(walker.stalled, time - walker.led_since) > _IN_VAIN:
        walker.leader, walker.barred_until = -1, time + 2 * _IN_VAIN
        at_goal = walker.to_go < _LANE * walker.radius and not (walker.errand or walker.event)
        if at_goal and walker.blocker >= 0 and walkers[walker.blocker].errand:
            walker.event = CORNERS
        return
    for other in near:
        off, along, _, _ = place_on_route(walker, points, walker.x + other.x, walker.y + other.y)
        in_lane = abs(off) < other.touch and 0 < along < other.touch + _LANE * walker.radius
        if in_lane or other.slot == walker.blocker:
            _clear_away(around, walkers, walker, walkers[other.slot], points, time)


@inner
def _lead(walker: Row, rank: int, oncoming: bool, time: float) -> None:
    walker.leader, walker.rank, walker.oncoming = walker.slot, rank, oncoming
    walker.led_since, walker.rank_until = time, time + (_LEAD if oncoming else _NUDGE)


@inner
def _should_lead(around: Surroundings, walkers: Walkers, walker: Row) -> bool:
    if walker.blocker < 0:
        return False
    other = walkers[walker.blocker]
    if other.state == IDLE:
        return _may_ask(around, walker, other)
    if other.held:  # It stands in a queue, which only those who are in it too need respect.
        return room_in_queue(walker) == math.inf
    if other.leader < 0 and min(walker.stalled, other.stalled) > 2 * _IN_VAIN:  # A knot that shows no circle.
        return bool(other.state == WALKING)
    for _ in range(_LONGEST_CHAIN):
        if other.slot == walker.slot:
            return True
        held_up = other.state == WALKING and other.stalled > _JAM / 2 and other.blocker >= 0
        if not held_up or other.leader >= 0 or _claim(other) < _claim(walker):
            return False
        other = walkers[other.blocker]
    return False


@inner
def _claim(walker: Row) -> tuple[float, bool, float, int]:
    """The least leads: who has not tried in vain, is not just going back to its place, and has least far to go."""
    return math.inf if walker.resigned else walker.barred_until, walker.errand, walker.to_go, walker.slot


@inner
def _join_convoy(walkers: Walkers, walker: Row, points: Points, near: Neighbours, time: float) -> None:
    """Those close behind a leader share its right, so that a whole file goes through before the other side."""
    for each in near:
        other = walkers[each.slot]
        if other.leader == other.slot and other.oncoming and other.state == WALKING and not walker.errand:
            ahead = each.x * walker.way_x + each.y * walker.way_y > 0 and each.distance < 3 * each.touch
            if ahead and _alike(walker, other, points) > 0.5 and other.rank & 255 < 224:
                _lead(walker, other.rank + 4, True, time)
                walker.rank_until = other.rank_until + _HOLD
                return


@inner
def _alike(walker: Row, other: Row, points: Points) -> float:
    """The cosine between their ways: now or a little later, as two who meet before a door are not opposed."""
    (x, y), (other_x, other_y) = _way_ahead(walker, points), _way_ahead(other, points)
    cosine: float = walker.way_x * other.way_x + walker.way_y * other.way_y
    return max(cosine, x * other_x + y * other_y)


@inner
def _way_ahead(walker: Row, points: Points) -> tuple[float, float]:
    corner = walker.corner
    while corner < walker.last and walker.to_go - points[corner].to_go < 2 * _LANE * walker.radius:
        corner += 1
    x, y = corner_of(walker, points, corner)
    dx, dy = x - points[corner - 1].x, y - points[corner - 1].y
    return dx / max(length(dx, dy), 1e-9 * walker.radius), dy / max(length(dx, dy), 1e-9 * walker.radius)


@inner
def _clear_away(
    around: Surroundings, walkers: Walkers, leader: Row, other: Row, points: Points, time: float
) -> None:
    walks = other.state == WALKING and not (other.errand or other.held)
    alike = _alike(leader, other, points) if walks else 0.0
    if alike <= 0.3:
        if _press(around, leader, other, time, _HOLD):
            leader.rank_until = time + _LEAD
            leader.oncoming |= alike < -0.3
    elif other.slot == leader.blocker and leader.stalled > 0:
        # One who is going the same way need only unlock the two of them. If it is ahead, it goes first.
        if other.blocker == leader.slot or other.leader == leader.slot:
            if _press(around, leader, other, time, _NUDGE):
                leader.rank_until = max(leader.rank_until, time + _NUDGE)
        elif leader.oncoming and leader.rank & 255 and _is_held_up(other, leader.rank):
            _lead(other, leader.rank - 1, True, time)


@inner
def _is_held_up(walker: Row, rank: int) -> bool:
    """By a jam, or by a right of way that is newer than that rank."""
    if gives_way(walker):
        return bool(walker.rank >> 8 > rank >> 8)
    return bool(walker.leader < 0 and walker.stalled > _JAM)


@inner
def _press(around: Surroundings, pusher: Row, other: Row, time: float, hold: float) -> bool:
    """Make another give way to the pusher's leader, if it will."""
    if not _outranks(around, pusher, other):
        return False
    if other.state == IDLE:
        other.event = ASKED
    if other.leader != pusher.leader:
        other.look_at, other.gave_way_to = time, pusher.leader
    other.leader, other.pusher, other.rank = pusher.leader, pusher.slot, pusher.rank + 1
    other.rank_until, other.pressed_at = time + hold, time
    return True


@inner
def _outranks(around: Surroundings, pusher: Row, other: Row) -> bool:
    if other.state == IDLE:
        return _may_ask(around, pusher, other)
    # Two leaders of one rank must not send it this way and that.
    taken = gives_way(other) and other.leader != pusher.leader and other.pace > 0
    free = other.leader < 0 or other.rank > pusher.rank + taken
    return bool(other.state == WALKING and free and other.slot != pusher.leader and not other.grounded)


@inner
def _may_ask(around: Surroundings, walker: Row, idle: Row) -> bool:
    """One that is on the move is in the game's hands."""
    if not idle.yields or idle.refused == walker.slot or _shares_goal(around, walker, idle):
        return False
    if walker.resigned and not gives_way(walker):
        return False
    return bool(length(around.poses[idle.slot, VX], around.poses[idle.slot, VY]) < 0.3 * idle.speed)


@inner
def _shares_goal(around: Surroundings, walker: Row, idle: Row) -> bool:
    """Whether it still rests where a walk to the same place ended, or has taken the place of one who made way."""
    x, y, touch = around.poses[idle.slot, X], around.poses[idle.slot, Y], 0.99 * (walker.radius + idle.radius)
    if walker.errand:
        return bool(length(x - walker.goal_x, y - walker.goal_y) < touch)
    stayed = length(x - idle.x, y - idle.y) < touch and asks_no_more(walker, idle)
    return bool(stayed and length(idle.post_x - walker.goal_x, idle.post_y - walker.goal_y) < touch)


@inner
def give_way(
    around: Surroundings,
    walkers: Walkers,
    walker: Row,
    points: Points,
    near: Neighbours,
    walls: Ints,
    time: float,
) -> None:
    """Head off the leader's route, or else back away along it, and press those who are in the way of that."""
    leader = walkers[walker.leader]
    walker.blocker, walker.queued_at = leader.slot, time
    walker.resigned &= leader.errand
    _share_progress(walker, leader)
    walker.gained = walker.stalled = walker.pace = 0.0
    if time - walker.pressed_at > _PRESSED:
        walker.veers = True
        return
    for other in near:  # Only those whom it cannot press are obstacles.
        other.berth = 0.0 if _outranks(around, walker, walkers[other.slot]) else other.touch
        other.vx = other.vy = 0.0
    _find_way_out(around.level, walker, leader, walkers[walker.pusher], points, near, walls)
    in_file = leader.oncoming or (not leader.errand and _is_in_a_passage(around.level, walker, walls))
    ahead = walker.radius * (1.0 if in_file else 0.1)  # A file backs out together.
    for other in near:
        along = other.x * walker.heading_x + other.y * walker.heading_y
        off = abs(other.x * walker.heading_y - other.y * walker.heading_x)
        in_front = along > 0 and off < other.touch and other.distance < other.touch + ahead
        wedged = other.slot == walker.contact and length(walker.vx, walker.vy) < 0.2 * walker.speed
        if walker.pace and (in_front or wedged):
            _press(around, walker, walkers[other.slot], time, walker.rank_until - walker.pressed_at)


@inner
def _is_in_a_passage(level: Level, walker: Row, walls: Ints) -> bool:
    """Whether there is less room to its two sides than another like it would need."""
    room, width = 0.0, 2 * walker.radius
    for side in (1.0, -1.0):
        dx, dy = -side * walker.heading_y, side * walker.heading_x
        room += run_between(level, walls, walker.x, walker.y, walker.inner_radius, dx, dy, width)
    return bool(room < width)


@inner
def _find_way_out(
    level: Level, walker: Row, leader: Row, pusher: Row, points: Points, near: Neighbours, walls: Ints
) -> None:
    off, along, ahead_x, ahead_y = place_on_route(leader, points, walker.x, walker.y)
    clear, stride = 1.15 * (walker.radius + leader.radius), 1.5 * walker.radius
    away_x, away_y = walker.x - pusher.x, walker.y - pusher.y
    apart = max(length(away_x, away_y), 1e-3 * walker.radius)
    # In the open, one who is only keeping its place should not be swept along.
    backing = (0.1 if walker.errand and not len(walls) else 0.5) if abs(off) < clear and along > 0 else 0.0
    shunning = 0.2 if pusher.slot == leader.slot else 0.6
    best, last_x, last_y = 0.02 * stride, walker.heading_x * walker.veers, walker.heading_y * walker.veers
    for turn in range(_WAYS_OUT):
        cos, sin = math.cos(turn * math.tau / _WAYS_OUT), math.sin(turn * math.tau / _WAYS_OUT)
        dx, dy = ahead_x * cos - ahead_y * sin, ahead_x * sin + ahead_y * cos
        run, _ = run_among(near, dx, dy, walker.speed, run_on_cheap(walker, dx, dy, stride), 0.0)
        run = (
            run_between(level, walls, walker.x, walker.y, walker.inner_radius, dx, dy, run)
            if run > 0
            else 0.0
        )
        gain = min(abs(off + sin * run), clear) - min(abs(off), clear)
        gain += run * (backing * cos + shunning * (dx * away_x + dy * away_y) / apart)
        gain += 0.1 * run * (dx * last_x + dy * last_y)
        for other in near:  # It would rather not disturb anyone.
            gain -= 0.6 * max(
                min(other.touch, other.distance) - length(other.x - dx * run, other.y - dy * run), 0.0
            )
        if gain > best:
            best, walker.heading_x, walker.heading_y, walker.pace = gain, dx, dy, walker.speed
    walker.veers = True


@inner
def judge(around: Surroundings, walkers: Walkers, walker: Row, time: float, span: float) -> None:
    """Decide what a walker that is held up does about it: wait, settle, plan again or give up."""
    other = walkers[max(walker.blocker, 0)]
    rests = other.state == IDLE or (other.state == BRAKING and _shares_goal(around, walker, other))
    queued = walker.blocker >= 0 and (not rests or _may_ask(around, walker, other))
    if queued:
        walker.queued_at = time
        if other.state != IDLE:
            _share_progress(walker, other)
    if walker.event or walker.ordered:
        return
    behind = walker.blocker >= 0 and not (queued or walker.waypoints) and _shares_goal(around, walker, other)
    if time - walker.progress_at > DESPAIR:
        walker.event = STUCK
    elif behind and time - walker.progress_at > DETOUR and length(walker.vx, walker.vy) < walker.speed / 2:
        walker.event = HUDDLED  # It only shuffles.
    elif walker.stalled < SNAG + 2 * span:
        if not (queued or behind) and _circles(around, walker, time):
            walker.event, walker.complain_at = BLOCKED, time + PATIENCE
    elif walker.door >= 0:
        walker.event = BLOCKED if min(walker.stalled, time - walker.queued_at) > DOOR else 0
    elif _is_stopped(walker, time) and is_there(around, walker, walker.enough, 0.0):
        walker.event = ARRIVED
    elif not queued and walker.short and walker.to_go < walker.radius:
        walker.event = AT_END
    elif behind:
        walker.event = HUDDLED if walker.stalled > 2 * PATIENCE or _rounds_off(around, walkers, walker) else 0
    elif min(walker.stalled, time - walker.queued_at) >= _patience(walker):
        walker.event = STUCK
    elif time >= walker.complain_at and (not queued or time - walker.progress_at > DETOUR):
        walker.event, walker.complain_at = BLOCKED if walker.blocker >= 0 else STRAYED, time + PATIENCE


@inner
def wait_in_queue(walker: Row, time: float) -> None:
    """For one that is `held`. Each ride along its link counts as its progress."""
    walker.blocker, walker.queued_at, walker.stalled = walker.waits_on, time, min(walker.stalled, _JAM)
    if time - walker.progress_at > DESPAIR and not walker.event:
        walker.event = STUCK


@inner
def _share_progress(walker: Row, other: Row) -> None:
    """With one that it waits for, unless that one has given up and is only trying again.

    Those who make way and go back could do so for ever, so they only pass on the progress of real walks.
    """
    if math.isnan(other.balked_x):
        real = other.relayed_at if other.errand else other.progress_at
        walker.relayed_at = max(walker.relayed_at, real)
        walker.progress_at = max(walker.progress_at, other.progress_at if walker.errand else real)


@inner
def _circles(around: Surroundings, walker: Row, time: float) -> bool:
    """Whether it would step this way and that before someone who stands.

    That is so if its corner lies under that one's feet, or if no swerve will do, as before a whole line of them.
    """
    if walker.blocker < 0 or not walker.veers or walker.door >= 0 or time < walker.complain_at:
        return False
    if length(around.poses[walker.blocker, VX], around.poses[walker.blocker, VY]) >= STANDS * walker.speed:
        return False
    close = walker.to_corner < 3 * (walker.radius + around.level.sizes[walker.blocker])
    under_foot = close and walker.corner != walker.last and time >= walker.progress_at + SNAG
    return bool(under_foot or walker.heading_x * walker.way_x + walker.heading_y * walker.way_y < _SWERVE)


@inner
def _is_stopped(walker: Row, time: float) -> bool:
    """Whether it can get no nearer: it is not waiting for someone, nor on its way after a detour."""
    on_its_way = walker.blocker < 0 and walker.contact < 0 and walker.stalled < 0.9 * PATIENCE
    return bool(walker.stalled > DETOUR or not (on_its_way or time - walker.queued_at <= SNAG))


@inner
def _patience(walker: Row) -> float:
    going_round = walker.veers and length(walker.vx, walker.vy) > walker.speed / 2
    return DETOUR if going_round and walker.to_go > 4 * walker.radius else PATIENCE


@inner
def _rounds_off(around: Surroundings, walkers: Walkers, walker: Row) -> bool:
    """Whether it is no farther out than a round huddle of those who are there would reach, with a little slack."""
    area = walker.radius**2
    for other in walkers:
        if other.state == IDLE and other.radius > 0 and _shares_goal(around, walker, other):
            area += other.radius**2
    away = walker.to_go if walker.no_way else length(walker.goal_x - walker.x, walker.goal_y - walker.y)
    return bool(walker.errand or away < 1.6 * math.sqrt(area))
