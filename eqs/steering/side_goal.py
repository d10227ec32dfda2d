"""Whether a walker under gravity has arrived, needs another route, or gives up."""

from eqs.base.compiled import Row, inner
from eqs.geometry.tables import X, Y
from eqs.navigation.side.build import distance, to_frame
from eqs.navigation.side.places import in_view
from eqs.navigation.side.terrain import Terrain, near, velocity_of
from eqs.steering.following import ABOUT_TOUCHING, DRIFT, SNAG, asks_no_more
from eqs.steering.jams import DESPAIR, DETOUR, DOOR, PATIENCE, wait_in_queue
from eqs.steering.side_table import AFOOT, JUMPING, Mover, Nearby
from eqs.steering.side_turns import is_bound_for_goal, is_under_way
from eqs.steering.surroundings import Surroundings, gap_to
from eqs.steering.table import (
    BLOCKED,
    HUDDLED,
    JAMMED,
    LINKED,
    NEEDS_ROUTE,
    STUCK,
    WALKING,
    Walkers,
)

_JAM = 4.0
"""Seconds without progress, which no wait for a turn at a jump takes."""
_REPLAN = 0.25
"""Seconds between routes for a target that is in the air, or from a floor that moves."""


@inner
def has_arrived(
    around: Surroundings, terrain: Terrain, mover: Mover, nearby: Nearby, last: bool, left: float
) -> bool:
    """On the `last` run it is on the goal's floor, and only the way across counts."""
    walker, stride, build, level = mover.walker, mover.stride, mover.build, around.level
    if walker.waypoints or stride.thrown or walker.leader >= 0:
        return False
    u, h = to_frame(build, walker.goal_x, walker.goal_y)
    if last and not _goal_is_aloft(terrain, mover) and not walker.short:
        leeway = walker.enough if walker.stalled > SNAG else walker.within
        if (
            left <= leeway
            and abs(u - stride.u) <= leeway
            and abs(h - stride.h) <= 2 * (walker.enough + build.size)
        ):
            return True
    apart = distance(u - stride.u, h - stride.h)
    if apart > walker.within:
        contact = build.size + level.sizes[walker.target]
        # From another floor, touching counts only once it can get no nearer.
        if not (last or walker.stalled > SNAG) or walker.target < 0 or apart > ABOUT_TOUCHING * contact:
            return False
        touching = max(walker.speed * mover.beat.span, (ABOUT_TOUCHING - 1) * contact)
        if gap_to(around, walker, walker.target, walker.x, walker.y, build.size + touching) > touching:
            return False
    first = end = nearby.end
    low, high = min(h, stride.h), max(h, stride.h)
    for row in terrain.found[first : near(terrain, first, min(u, stride.u), low, max(u, stride.u), high)]:
        terrain.found[end] = row
        end += terrain.obstacles[row].body != walker.target
    return in_view(terrain, first, end, u, h, stride.u, stride.h)


@inner
def has_caught(terrain: Terrain, mover: Mover) -> bool:
    """Whether a jump has brought it up against its target, who stands on a floor."""
    walker = mover.walker
    meets = (
        walker.state == WALKING and mover.stride.motion == JUMPING and walker.blocker == walker.target >= 0
    )
    return bool(meets and not walker.waypoints and walker.leader < 0 and not _goal_is_aloft(terrain, mover))


@inner
def _goal_is_aloft(terrain: Terrain, mover: Mover) -> bool:
    walker = mover.walker
    return bool(
        walker.follows
        and abs(velocity_of(terrain, walker.target)[1] - mover.stride.floor_vh) > mover.build.still
    )


@inner
def _goal_peaks(terrain: Terrain, mover: Mover) -> bool:
    """Whether it is about to be at the top of a jump, where a search could not tell it from one that hovers."""
    walker, build = mover.walker, mover.build
    rising = velocity_of(terrain, walker.target)[1] - mover.stride.floor_vh
    return bool(walker.follows and abs(rising / (build.gravity * mover.beat.dt) - 1) < 0.1)


@inner
def is_settled(terrain: Terrain, mover: Mover) -> bool:
    """Whether the goal is at rest where the route was planned to."""
    return not (
        _goal_is_aloft(terrain, mover) or mover.stride.foresees or _drift(mover) > mover.walker.radius
    )


@inner
def note_unrest(terrain: Terrain, mover: Mover, fallen: float, gone: bool) -> None:
    """Note whatever puts a search's failure in doubt. One that is `gone` has fallen out of the level."""
    walker, stride, beat = mover.walker, mover.stride, mover.beat
    until = beat.time + beat.dt / 2  # Later than this update's orders, and earlier than the next's.
    walker.aloft_at = until if walker.aloft else walker.aloft_at
    # One that is wedged will never land.
    moves = abs(fallen) > mover.build.touch or abs(velocity_of(terrain, walker.slot)[1]) > mover.build.still
    walker.aloft = stride.motion > AFOOT and moves and not gone
    if distance(stride.floor_vu, stride.floor_vh) > mover.build.still or _goal_is_aloft(terrain, mover):
        walker.unsteady_at = until


@inner
def _drift(mover: Mover) -> float:
    """How far the goal has moved since the route was planned."""
    walker = mover.walker
    return distance(walker.goal_x - walker.planned_x, walker.goal_y - walker.planned_y)


@inner
def _has_come_first(terrain: Terrain, mover: Mover, other: Row) -> bool:
    """Whether another still stands where a walk to the same place ended."""
    if is_under_way(other) or mover.walker.waypoints or not is_bound_for_goal(other, mover):
        return False
    if not asks_no_more(mover.walker, other):
        return False
    return bool(
        distance(terrain.poses[other.slot, X] - other.x, terrain.poses[other.slot, Y] - other.y)
        < 2 * other.radius
    )


@inner
def judge(walkers: Walkers, terrain: Terrain, mover: Mover) -> None:
    """Ask for a new route, or give up."""
    walker, stride, time = mover.walker, mover.stride, mover.beat.time
    if walker.event:
        return
    if walker.held:
        wait_in_queue(walker, time)
        return
    blocker = walkers[max(walker.blocker, 0)]
    boards = walker.blocker >= 0 and blocker.state == LINKED
    meets = boards or (walker.blocker >= 0 and is_under_way(blocker))
    ahead = (blocker.x - walker.x) * walker.way_x + (blocker.y - walker.y) * walker.way_y > 0
    # One who has made way will not go on, and one who waits for a link may be passed.
    parked = (blocker.leader >= 0 and blocker.stalled > SNAG) or (blocker.held and not walker.queues)
    queues = ahead and not parked and blocker.way_x * walker.way_x + blocker.way_y * walker.way_y > 0
    if boards or (meets and queues):
        walker.stalled = min(walker.stalled, SNAG / 6)
        if time - walker.queued_at < DESPAIR:  # The one ahead may only be sent anew, again and again.
            walker.progress_at = max(walker.progress_at, blocker.progress_at)
    at_door = walker.door >= 0 and walker.blocker == walker.door
    # Of two who meet, either may yet jump over the other. Failing that, one at a time plans round the other.
    patience = DETOUR if meets else PATIENCE
    snag = PATIENCE * (1 if walker.slot > walker.blocker else 2) if meets else SNAG
    if time - walker.progress_at > DESPAIR or (
        walker.stalled >= patience and not at_door and not walker.ordered
    ):
        walker.event = STUCK
    elif walker.ordered or stride.motion != AFOOT:
        return
    elif walker.blocker >= 0 and walker.stalled > SNAG and _has_come_first(terrain, mover, blocker):
        walker.event = HUDDLED
    elif walker.blocker >= 0 and walker.stalled > (DOOR if at_door else snag) and time >= walker.complain_at:
        walker.event, walker.complain_at = BLOCKED, time + PATIENCE
    elif not at_door and time - walker.progress_at > _JAM and time >= walker.complain_at:
        walker.event, walker.complain_at = JAMMED, time + _JAM
    elif not at_door and not _goal_peaks(terrain, mover):
        aloft, due = _goal_is_aloft(terrain, mover), time >= stride.planned_at + _REPLAN
        far = _drift(mover) > max(
            walker.radius, DRIFT * distance(walker.goal_x - walker.x, walker.goal_y - walker.y)
        )
        rides = distance(stride.floor_vu, stride.floor_vh) > mover.build.still and walker.corner < walker.last
        if (not aloft and far) or (due and (aloft or rides or stride.foresees)):
            walker.event = NEEDS_ROUTE
