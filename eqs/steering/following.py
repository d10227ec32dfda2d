"""Following a route from above: which way to go, how fast, and whether it is there."""

import math

from eqs.base.compiled import Row, inner
from eqs.geometry.convex import ray_entry
from eqs.geometry.tables import VX, VY, X, Y
from eqs.navigation.route import Kind
from eqs.steering.dear_ground import run_on_cheap
from eqs.steering.surroundings import Surroundings, as_int, gap_to, is_clear
from eqs.steering.table import ARRIVED, AT_END, AT_LEG, GRIP, NEEDS_ROUTE, STRAYED, STUCK, Points

SNAG = 0.3
"""Seconds without progress after which a walker settles for near enough, or plans again."""
DRIFT = 0.15
"""A route serves a goal that moves until that has strayed by this share of the distance to it."""
ABOUT_TOUCHING = 1.1

_WALK, _LINK = int(Kind.WALK), int(Kind.LINK)
_CRAWL = 0.05
"""Progress is the ground that a walker covers in this many seconds."""
_SWAP = 2.5
"""Seconds for which it waits at a passing place, so that the other goes back first."""
_CHECK = 0.4
"""Seconds between checks that it can walk to its corner."""


@inner
def length(x: float, y: float) -> float:
    """Quicker than `math.hypot`, which guards against an overflow that lengths here cannot cause."""
    return math.sqrt(x * x + y * y)


@inner
def gives_way(walker: Row) -> bool:
    return bool(walker.leader >= 0 and walker.leader != walker.slot)


@inner
def asks_no_more(walker: Row, other: Row) -> bool:
    """Than the other's last walk did. One who only came within range of a place keeps nobody from the place itself."""
    return bool(other.post_short == walker.no_way and other.slack <= walker.slack + walker.radius / 2)


@inner
def room_in_queue(walker: Row) -> float:
    """How far it may go before it has to wait for its turn at a link."""
    room: float = max(walker.to_go - walker.stop_at, 0.0) if walker.queues else math.inf
    return room


@inner
def corner_of(walker: Row, points: Points, corner: int) -> tuple[float, float]:
    """A route's last point is wherever its goal is now."""
    if corner == walker.last and not walker.short:
        return walker.goal_x, walker.goal_y
    return points[corner].x, points[corner].y


@inner
def note_progress(walker: Row, x: float, y: float, time: float, dt: float) -> None:
    """Move it to (x, y). Progress is ground gained along its way, so chasing what runs away counts too."""
    dx, dy = x - walker.x, y - walker.y
    walker.x, walker.y = x, y
    if dx * dx + dy * dy > (2 * walker.speed * dt) ** 2:  # Thrown, or put somewhere else.
        walker.look_at = walker.check_at = walker.touch_at = time
        walker.least_to_go = math.inf
        if walker.errand and length(dx, dy) > 4 * walker.radius + 2 * walker.speed * dt:
            walker.event = STUCK  # The game has another place for it.
    if not (walker.errand or math.isnan(walker.balked_x)):
        balked = length(walker.goal_x - walker.balked_x, walker.goal_y - walker.balked_y)
        if length(walker.goal_x - x, walker.goal_y - y) < balked - walker.radius:
            walker.balked_x = math.nan
    # A knock-back need not be made good in time.
    walker.gained = max(walker.gained + dx * walker.way_x + dy * walker.way_y, -walker.radius)
    if (
        walker.gained >= _CRAWL * walker.speed
        or walker.held_back
        or walker.knocked
        or time < walker.rests_until
    ):
        walker.gained = walker.stalled = 0.0
        if walker.follows and walker.fled > _CRAWL * walker.speed * dt:
            walker.progress_at = time
    elif not walker.pauses:
        walker.stalled += dt
    walker.pauses = False


@inner
def is_there(around: Surroundings, walker: Row, within: float, stride: float) -> bool:
    """Whether it is that near its goal, or about touches the thing there, with no wall between."""
    x, y = around.poses[walker.slot, X], around.poses[walker.slot, Y]
    distance = length(walker.goal_x - x, walker.goal_y - y)
    if walker.waypoints:
        return False
    if distance > within:
        contact = around.level.sizes[walker.slot] + around.level.sizes[walker.target]
        if walker.target < 0 or distance > ABOUT_TOUCHING * contact:
            return False
        near = max(stride, (ABOUT_TOUCHING - 1) * contact)
        if gap_to(around, walker, as_int(walker.target), x, y, around.level.sizes[walker.slot] + near) > near:
            return False
    return distance < walker.inner_radius or is_clear(around, walker, walker.goal_x, walker.goal_y, 0.0)


@inner
def follow(around: Surroundings, walker: Row, points: Points, time: float, span: float) -> None:
    """Pass the corners that it has reached, and aim at the next."""
    stride = walker.speed * span
    while walker.corner < walker.last and _has_reached(around, walker, points, stride):
        point = points[walker.corner]
        if point.kind == _WALK and _cuts_a_zone(around, walker, points):
            break
        walker.corner += 1
        walker.waypoints -= point.waypoint
        walker.door = -1
        if point.waypoint and walker.swapping:
            walker.swapping, walker.leader, walker.rests_until = False, -1, time + _SWAP
            walker.pace = 0.0  # A stride back could block the way in.
        if point.kind != _WALK:
            walker.event = AT_LEG
            break
    aim(walker, points)
    walker.held = room_in_queue(walker) < walker.radius / 4 and not gives_way(walker)
    nearer = walker.to_go < walker.least_to_go - walker.radius / 2
    walker.wheeled *= not nearer
    if nearer or walker.held_back:
        walker.least_to_go, walker.progress_at = min(walker.to_go, walker.least_to_go), time
    distance = length(walker.goal_x - walker.x, walker.goal_y - walker.y)
    if walker.event:
        return
    if walker.errand and gives_way(walker):
        return
    near = distance <= walker.within + 2 * stride or walker.target >= 0
    if near and not walker.knocked and is_there(around, walker, walker.within, stride):
        walker.event = ARRIVED
        return
    if walker.ordered:
        return
    moved = length(walker.goal_x - walker.planned_x, walker.goal_y - walker.planned_y)
    if moved > max(walker.radius, DRIFT * distance):
        walker.event = NEEDS_ROUTE
    elif walker.short and walker.corner == walker.last and walker.to_corner <= 0.01 * walker.radius:
        walker.event = AT_END


@inner
def aim(walker: Row, points: Points) -> None:
    x, y = corner_of(walker, points, walker.corner)
    dx, dy = x - walker.x, y - walker.y
    walker.to_corner = distance = length(dx, dy)
    walker.to_go = distance + points[walker.corner].to_go
    if distance > 5e-4 * walker.radius:  # The direction of a shorter leg is noise.
        walker.way_x, walker.way_y = dx / distance, dy / distance


@inner
def place_on_route(walker: Row, points: Points, x: float, y: float) -> tuple[float, float, float, float]:
    """How far a point is to the left of the next stretch of a route, how far along it, and its direction there."""
    from_x, from_y, covered = walker.x, walker.y, 0.0
    least, place = math.inf, (math.inf, 0.0, walker.way_x, walker.way_y)
    for corner in range(walker.corner, walker.last + 1):
        to_x, to_y = corner_of(walker, points, corner)
        leg = length(to_x - from_x, to_y - from_y)
        if leg > 0:
            dx, dy = (to_x - from_x) / leg, (to_y - from_y) / leg
            along = min(max((x - from_x) * dx + (y - from_y) * dy, 0.0), leg)
            distance = length(x - from_x - dx * along, y - from_y - dy * along)
            if distance < least:
                left = (y - from_y) * dx - (x - from_x) * dy
                least, place = distance, (math.copysign(distance, left), covered + along, dx, dy)
        from_x, from_y, covered = to_x, to_y, covered + leg
        if covered > length(x - walker.x, y - walker.y) * 2 + walker.radius:
            break
    return place


@inner
def left_of_leg(walker: Row, points: Points) -> float:
    """How far it is to the left of the line that its leg lies on."""
    before, (x, y) = points[walker.corner - 1], corner_of(walker, points, walker.corner)
    dx, dy = x - before.x, y - before.y
    area: float = (walker.y - before.y) * dx - (walker.x - before.x) * dy
    return area / length(dx, dy) if area else 0.0


@inner
def back_to_line(walker: Row, points: Points, stride: float) -> tuple[float, float]:
    """Its way, turned to regain its leg. A disc slides round a corner that it catches, but a flat side does not."""
    before, (x, y) = points[walker.corner - 1], corner_of(walker, points, walker.corner)
    leg = length(x - before.x, y - before.y)
    if not leg > stride > 0 or walker.to_corner < stride:
        return walker.way_x, walker.way_y
    dx, dy, left = (x - before.x) / leg, (y - before.y) / leg, left_of_leg(walker, points)
    if (
        abs(left) > walker.radius or dx * walker.way_x + dy * walker.way_y < 0.7
    ):  # Or it is beside its corner.
        return walker.way_x, walker.way_y
    sin = min(max(left / stride, -0.7), 0.7)
    cos = math.sqrt(1 - sin * sin)
    return dx * cos + dy * sin, dy * cos - dx * sin


@inner
def _has_reached(around: Surroundings, walker: Row, points: Points, stride: float) -> bool:
    point, before = points[walker.corner], points[walker.corner - 1]
    dx, dy = point.x - walker.x, point.y - walker.y
    distance, radius = length(dx, dy), walker.radius
    if distance > 3 * radius:
        return False
    if point.waypoint or point.kind != _WALK:  # Someone may be standing on it.
        barred = walker.stalled > SNAG and walker.blocker >= 0
        # From afar, a ride would lead through others.
        if barred and point.kind == _LINK and not point.waypoint:
            x, y = around.poses[walker.blocker, X] - point.x, around.poses[walker.blocker, Y] - point.y
            barred = length(x, y) < radius + around.level.sizes[walker.blocker] and not walker.held
        return bool(distance <= radius / 2 or barred)
    # A side-step may carry it past a corner without coming close.
    beyond = dx * (point.x - before.x) + dy * (point.y - before.y) <= 0
    return bool(beyond or distance <= min(max(stride, radius / 10), radius / 2))


@inner
def _cuts_a_zone(around: Surroundings, walker: Row, points: Points) -> bool:
    """Whether the way to the corner after its own leads into a forbidden zone. A sharp tip cannot be slid round."""
    zones, (x, y) = around.forbidden, corner_of(walker, points, walker.corner + 1)
    hair, dx, dy = 2e-3 * walker.radius, x - walker.x, y - walker.y
    for zone in zones.shapes[zones.starts[walker.zones] : zones.starts[walker.zones + 1]]:
        if 0 < ray_entry(zone, zones.corners, hair, walker.x, walker.y, dx, dy) < 1:
            return True
    return False


@inner
def check_route(around: Surroundings, walker: Row, points: Points, time: float) -> None:
    """A walker that is off its line cuts the corners that it can, or finds that it has lost its way."""
    before = points[walker.corner - 1]
    x, y = corner_of(walker, points, walker.corner)
    off = abs((before.x - x) * walker.way_y - (before.y - y) * walker.way_x)
    off *= walker.to_corner / max(length(before.x - x, before.y - y), walker.radius)
    astray = off > 0.1 * walker.radius
    if walker.door >= 0 or not (astray or (walker.straight and time >= walker.check_at)):
        return
    corner = walker.corner
    while astray and _may_skip(walker, points) and not _cuts_a_zone(around, walker, points):
        next_x, next_y = corner_of(walker, points, walker.corner + 1)
        if not is_clear(around, walker, next_x, next_y, 0.98 * walker.radius):
            break
        walker.corner += 1
    if walker.corner != corner:
        aim(walker, points)
    elif time >= walker.check_at:
        walker.check_at = time + _CHECK
        # It slides round what it only brushes, and its last stride may end against a wall.
        radius, short = (
            max(0.3 * walker.inner_radius, 0.9 * walker.inner_radius - off),
            min(walker.to_corner, walker.radius),
        )
        x, y = x - walker.way_x * short, y - walker.way_y * short
        ahead = walker.to_corner if off > walker.radius else 0.0
        cheap = run_on_cheap(walker, walker.way_x, walker.way_y, ahead) == ahead
        if not (walker.event or walker.ordered or (cheap and is_clear(around, walker, x, y, radius))):
            walker.event = STRAYED


@inner
def _may_skip(walker: Row, points: Points) -> bool:
    point = points[walker.corner]
    if walker.corner == walker.last or walker.detours or point.waypoint or point.kind != _WALK:
        return False
    after = points[walker.corner + 1]
    return not walker.priced or length(after.x - walker.x, after.y - walker.y) < 2 * walker.radius


@inner
def top_speed(around: Surroundings, walker: Row, points: Points, span: float) -> float:
    """The most at which it neither overshoots nor swings wide."""
    speed: float = min(walker.speed, room_in_queue(walker) / span)
    if walker.corner == walker.last or walker.to_corner + walker.radius / 2 < speed * span:
        speed = min(speed, walker.to_corner / span)
    # Until it has its footing again it cannot stop at once, and would swing to and fro about its goal.
    accel, to_go = min(walker.accel, GRIP * walker.speed / 2 if walker.knocked else math.inf), walker.to_go
    if accel == math.inf:
        return speed
    if not walker.short and not walker.waypoints:
        near = walker.within
        if walker.target >= 0:
            near = max(near, walker.inner_radius)
        on_last_leg = walker.to_corner if walker.corner == walker.last else points[walker.last - 1].to_go
        to_go -= min(near, on_last_leg) - 0.002 * walker.radius
    fleeing = 0.0
    if walker.follows:
        fleeing = (
            around.poses[walker.target, VX] * walker.way_x + around.poses[walker.target, VY] * walker.way_y
        )
    speed = min(speed, braking_speed(accel, to_go, span) + max(fleeing, 0.0))
    speed = min(speed, braking_speed(accel, room_in_queue(walker), span))
    for corner in range(walker.corner, walker.last):
        ahead = walker.to_go - points[corner].to_go
        if 2 * accel * ahead > speed * speed:
            break
        x, y = corner_of(walker, points, corner + 1)
        dx, dy = x - points[corner].x, y - points[corner].y
        across = abs(dx * walker.way_y - dy * walker.way_x) / length(dx, dy)
        if dx * walker.way_x + dy * walker.way_y < 0:
            across = 1.0
        # Taking a bend at v swings it wide by (v * across)^2 / 2a, which may be half its radius.
        bend = accel * walker.radius / (across * across) if points[corner].kind == _WALK else 0.0
        if bend + 2 * accel * ahead < speed * speed:
            speed = math.sqrt(bend + 2 * accel * ahead)
    return speed


@inner
def braking_speed(accel: float, distance: float, span: float) -> float:
    """The speed from which it stops in that distance, braking a step at a time."""
    half = accel * span / 2
    return math.sqrt(2 * accel * max(distance, 0.0) + half * half) - half
