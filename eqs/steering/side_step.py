"""One step of all the walkers under gravity.

Each is given the velocity for a move that has been tried against the shapes, so a kinematic body, a dynamic one and
a game's own controller all get the same orders. Only a push against something that may yield is left to a force.
"""

import math

from eqs.base.compiled import Ints, inner, kernel
from eqs.geometry.tables import X, Y
from eqs.navigation.side.build import Builds, clamp, to_frame, to_world
from eqs.navigation.side.motion import freed
from eqs.navigation.side.terrain import FENCE, Terrain, is_loose, near, velocity_of
from eqs.steering.following import SNAG, braking_speed
from eqs.steering.side_air import fly, needs_steering, rise_of, speed_up
from eqs.steering.side_feel import (
    footing,
    is_below_all,
    is_held_up,
    is_moved_by_game,
    note_knocks,
    note_progress,
    ridden,
)
from eqs.steering.side_foot import move_to, step_off, walk_on
from eqs.steering.side_goal import has_arrived, has_caught, is_settled, judge, note_unrest
from eqs.steering.side_hops import hop_up_stairs, is_time_to_vault, vault
from eqs.steering.side_route import (
    DROP,
    LINK,
    WALK,
    ask,
    close_enough,
    head_on,
    is_on_route,
    kind_after,
    launch_speed,
    note_to_go,
    pass_to,
    point_at,
)
from eqs.steering.side_surroundings import look_round
from eqs.steering.side_table import (
    AFOOT,
    DROPPING,
    FALLING,
    JUMPING,
    UNKNOWN,
    Mover,
    Nearby,
    StepTimes,
    Strides,
)
from eqs.steering.side_takeoff import FREE, NO_FLIGHT, Outlook, has_floor, near_flight
from eqs.steering.side_turns import foresight, room_in_queue, since_landing, speed_to_stop, will_pass
from eqs.steering.surroundings import Surroundings
from eqs.steering.table import (
    ARRIVED,
    AT_END,
    AT_LEG,
    BRAKING,
    HALTED,
    LINKED,
    STRAYED,
    STUCK,
    WALKING,
    Points,
    Walkers,
)

_PLUMMET = 10
"""For how many of its heights a kinematic body that falls out of the level gains speed."""


@kernel
def steer(
    around: Surroundings,
    walkers: Walkers,
    strides: Strides,
    builds: Builds,
    slots: Ints,
    points: Points,
    room: Terrain,
    beat: StepTimes,
    era: int,
) -> None:
    """Give each of those walkers its velocity and its event. The eras from `era` on are unused in `room`."""
    for number, slot in enumerate(slots):
        walker, stride, build = walkers[slot], strides[slot], builds[slot]
        u, h = to_frame(build, around.poses[slot, X], around.poses[slot, Y])
        if walker.state == LINKED:
            stride.motion, walker.aloft, walker.claims = UNKNOWN, False, False
        elif not abs(u) + abs(h) + abs(walker.goal_x) + abs(walker.goal_y) < math.inf:
            walker.event, walker.state = HALTED if walker.state == BRAKING else STUCK, LINKED
        else:
            build.era, build.used, build.speed = era + number, 0, walker.speed
            own = builds[slot : slot + 1]
            terrain = Terrain(
                room.level, room.poses, own, room.obstacles, room.vertices, room.roles, room.found, room.trail
            )
            walker.jump, walker.at_once, walker.axis_x, walker.axis_y, walker.blocker = (
                False,
                True,
                0.0,
                0.0,
                -1,
            )
            walker.x, walker.y = around.poses[slot, X], around.poses[slot, Y]
            _steer_one(around, walkers, terrain, Mover(walker, stride, build, points, beat), u, h)
            stride.span, walker.claims = beat.span, stride.claimed != 0
            walker.spin = -stride.pace / build.radius if stride.rolls else 0.0
            walker.vx, walker.vy = to_world(build, stride.vu, stride.vh)
            walker.way_x, walker.way_y = to_world(build, stride.way, 0.0)


@inner
def _steer_one(
    around: Surroundings, walkers: Walkers, terrain: Terrain, mover: Mover, u: float, h: float
) -> None:
    walker, stride, build, beat = mover.walker, mover.stride, mover.build, mover.beat
    vu, vh = velocity_of(terrain, walker.slot)
    stride.waits_on, stride.claimed, walker.held = -1, stride.claimed * (stride.motion > AFOOT), False
    note_progress(terrain, mover, u, h)
    if is_moved_by_game(mover, vu):
        stride.vu, stride.vh, stride.thrown, walker.event = vu, vh, 1, HALTED
        return
    thrown_up = note_knocks(mover, vu, vh)
    fallen, stride.u, stride.h = stride.h - h, u, h
    across = (max(abs(vu), abs(stride.pace)) + walker.speed) * beat.span + build.step + build.width / 2
    up = (abs(vh) + 2 * walker.speed + math.sqrt(2 * build.gravity * build.jump)) * beat.span
    up += build.step + build.sink + build.width / 2
    nearby = look_round(around, walkers, terrain, mover, 0, u - across, h - up, u + across, h + up)
    u, h = freed(terrain, 0, nearby.people, u, h)
    if (
        stride.motion == FALLING and (u - stride.u) * stride.floor_vu < 0
    ):  # A wall takes what its floor gave it.
        stride.floor_vu = 0.0
    if stride.motion > AFOOT and is_held_up(mover, vh, fallen):
        stride.motion = AFOOT
    level, row, edge = footing(terrain, mover, nearby, u, h, vh, fallen)
    if row >= 0 and not thrown_up:
        stride.floor_vu, stride.floor_vh = ridden(terrain, mover, row)
        if stride.motion != AFOOT:
            stride.claimed = 0
            stride.motion, stride.lost, stride.vh, stride.theirs = AFOOT, 1, stride.floor_vh, 0.0
            walker.stalled = 0.0 if walker.driven and fallen > 0 else walker.stalled
        stride.stand_u, stride.stand_h, stride.on_crate = u, level, is_loose(terrain.level.shapes[row])
        if terrain.obstacles[row].kind == FENCE:
            step_off(terrain, mover, nearby, row)
        else:
            face = terrain.vertices[edge]
            _go_on_foot(
                around, walkers, terrain, mover, nearby, u, level, clamp(-face.nu / face.nh, -2.0, 2.0)
            )
    else:
        if stride.motion <= AFOOT:
            stride.motion, stride.choose_at, stride.aim_u = FALLING, beat.time, math.nan
            if stride.on_head:  # Its route may lead back under that.
                stride.aim_u, stride.aim_h = u + stride.way * build.width / 4, h - build.height
        fly(terrain, mover, nearby, u, h, rise_of(mover, vh))
        if has_caught(terrain, mover):
            walker.event = ARRIVED
    stride.on_head = stride.motion == AFOOT and row >= 0 and terrain.obstacles[row].kind == FENCE
    gone = stride.motion == FALLING and is_below_all(terrain, mover, nearby.end, u, h)
    note_unrest(terrain, mover, fallen, gone)
    # A kinematic body keeps the speed at which it is let go.
    plummets = gone and (
        walker.mass or walker.driven or stride.vh**2 > 2 * build.gravity * _PLUMMET * build.height
    )
    if walker.state == WALKING:
        note_to_go(mover, u, h)
        judge(walkers, terrain, mover)
    elif walker.state == BRAKING and (plummets or not needs_steering(stride, build, walker.mass)):
        walker.event = HALTED * (stride.motion != AFOOT or stride.pace == 0 or stride.thrown != 0)


@inner
def _go_on_foot(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    nearby: Nearby,
    u: float,
    h: float,
    slope: float,
) -> None:
    walker, stride = mover.walker, mover.stride
    stop, left, wanted = -1, math.inf, 0.0
    if walker.state == WALKING and not is_on_route(mover, u, h):
        ask(mover, STRAYED)
    elif walker.state == WALKING:
        stop, left = head_on(mover, u, foresight(mover))
        if not (walker.driven and hop_up_stairs(around, walkers, terrain, mover, nearby.end, u, h)):
            wanted = _approach(around, walkers, terrain, mover, nearby, stop, left, u, h)
    if stride.motion == JUMPING:
        fly(terrain, mover, nearby, u, h, stride.vh)
    elif stride.motion == DROPPING:
        most = max(walker.speed * mover.beat.span, left - mover.build.margin / 2)
        run = stride.way * clamp(left, abs(stride.pace) * mover.beat.span, most)
        move_to(mover, u + run, h + max(stride.way * left * slope, 0.0))
    else:
        speed_up(mover, stride.way * wanted)
        walk_on(around, walkers, terrain, mover, nearby, stop, abs(left), u, h, slope)
    if stride.waits_on >= 0:
        walker.blocker = stride.waits_on
        moves = abs(stride.pace) > mover.build.still
        walker.held_back = moves or will_pass(walkers, terrain, mover, stride.waits_on)
    if (
        stop >= 0
        and is_time_to_vault(walkers, mover)
        and vault(around, walkers, terrain, mover, nearby.end, u, h)
    ):
        fly(terrain, mover, nearby, u, h, stride.vh)


@inner
def _approach(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    nearby: Nearby,
    stop: int,
    left: float,
    u: float,
    h: float,
) -> float:
    """Do what is due at a stop that is so far off. Returns the speed at which to go on."""
    walker, stride, build, beat = mover.walker, mover.stride, mover.build, mover.beat
    kind, passing = kind_after(mover, stop), 0.0
    if kind == LINK and 0 < left < foresight(mover):
        left = max(left - _short_of_brink(terrain, mover, nearby.end, stop), 0.0)
    there = abs(left) <= close_enough(mover)
    if has_arrived(around, terrain, mover, nearby, kind < 0, abs(left)):
        walker.event = ARRIVED
        return 0.0
    room = room_in_queue(mover, stop, left)
    walker.held = room < build.width / 4
    if room < -build.width / 4 and kind == LINK and not walker.priced:  # A rider needs room to land in.
        walker.least_to_go = max(walker.least_to_go, walker.to_go)
        back = min(-room, since_landing(mover))
        return -min(walker.speed, speed_to_stop(mover, back)) if back > build.margin else 0.0
    if room < math.inf and (walker.held or kind >= DROP or room < left):
        return min(walker.speed, speed_to_stop(mover, room)) if room > close_enough(mover) else 0.0
    if kind >= DROP:
        outlook = _before_flight(around, walkers, terrain, mover, nearby, stop, left, h)
        if outlook.whom != FREE or stride.motion != AFOOT:
            return outlook.speed
        passing = outlook.speed
    elif there and kind > WALK:
        pass_to(mover, stop + 1)
        walker.event = AT_LEG
        return 0.0
    elif there and kind < 0:
        if not walker.ordered and is_settled(terrain, mover):
            walker.event = AT_END
        return 0.0
    elif kind < 0 and walker.follows:
        passing = max((velocity_of(terrain, walker.target)[0] - stride.floor_vu) * stride.way, 0.0)
    if left < 0:  # It has overshot.
        stride.way, passing = -stride.way, 0.0
    speed: float = walker.speed
    if walker.accel < math.inf:
        speed = min(
            speed,
            max(braking_speed(walker.accel, abs(left) + passing**2 / (2 * walker.accel), beat.span), passing),
        )
    return speed


@inner
def _short_of_brink(terrain: Terrain, mover: Mover, first: int, stop: int) -> float:
    """How far before a link's end it stands safely. That may be over a shaft, and the game may keep it waiting."""
    build, way, (u, h) = mover.build, mover.stride.way, point_at(mover, stop)
    end = near(terrain, first, u - 2 * build.width, h - build.height, u + 2 * build.width, h + build.height)
    for eighths in range(12):
        back = eighths * build.width / 8
        if has_floor(terrain, mover, first, Nearby(end, end), u - way * back, h, way * 0.75 * build.width):
            return float(back)
    return 0.0


@inner
def _before_flight(
    around: Surroundings,
    walkers: Walkers,
    terrain: Terrain,
    mover: Mover,
    nearby: Nearby,
    stop: int,
    left: float,
    h: float,
) -> Outlook:
    """Take off if it is time. Unless the way is `FREE`, it must wait or plan again."""
    walker, stride, span, margin = mover.walker, mover.stride, mover.beat.span, mover.build.margin
    drops, pace = kind_after(mover, stop) == DROP, stride.pace * stride.way
    if left > foresight(mover):
        return Outlook(FREE, abs(launch_speed(mover, stop)))
    # A drop starts a margin beyond its ledge. A jump is tried a stride early, and again from the very spot.
    # A priced one waits for that, as only its route knows what it has to clear.
    next_pace = max(pace, min(pace + walker.accel * span, walker.speed))
    early = next_pace * span if drops or not walker.priced else 0.0
    # The ledge may be nearer than planned, and a stride that ends within two margins of a stop needs no floor.
    due = left <= max(early, close_enough(mover)) + 2 * margin * drops
    if left < -max(mover.build.width / 2, 2 * pace * span):  # It has come down well beyond the spot.
        ask(mover, STRAYED)
        return Outlook(NO_FLIGHT, 0.0)
    if due and walker.driven and not drops and stride.h > h + margin:  # It has yet to come down a step.
        return Outlook(NO_FLIGHT, 0.0)
    outlook = near_flight(around, walkers, terrain, mover, nearby.end, stop, left, due)
    if due and outlook.whom >= 0 and left > margin / 4:  # It may clear them from the very spot.
        due, stride.waits_on = False, -1
        outlook = near_flight(around, walkers, terrain, mover, nearby.end, stop, left, due)
    if outlook.whom != NO_FLIGHT:
        return outlook
    if due and (drops or abs(left) <= (close_enough(mover) if walker.stalled > SNAG / 3 else margin / 4)):
        ask(mover, STRAYED)
        return Outlook(NO_FLIGHT, 0.0)
    return Outlook(FREE, outlook.speed)
