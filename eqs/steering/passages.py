"""The legs of a route that need the game: a thing that must give way, and a link."""

import contextlib
import math
from dataclasses import dataclass

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.geometry.tables import X, Y
from eqs.navigation.links import Link
from eqs.parts.measures.room import Clearance
from eqs.parts.measures.walks import PathDistance
from eqs.steering.following import SNAG
from eqs.steering.goal import Goal
from eqs.steering.hindrances import divert, would_yield
from eqs.steering.jams import DESPAIR, DOOR
from eqs.steering.step import LOOK
from eqs.steering.table import LINKED, WALKING
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

_SHORT_OF = 1.5
"""Others wait this many times the distance at which they would touch from where a rider will be set down."""
_ROUND = np.array([(math.cos(k * math.tau / 16), math.sin(k * math.tau / 16)) for k in range(16)])


@dataclass(slots=True)
class Ride:
    """A body's way along a link, from when the game is told of it. It outlasts the walk that began it."""

    walk: Walk
    link: Link
    start: Point
    end: Point
    onward: Matrix
    """The route's next leg."""
    progress_at: float
    spare: float
    """The seconds that its link's length allows for waiting, as for a lift to come."""
    least_left: float = math.inf
    stalled: float = 0.0
    under_way: bool = False


def use(walk: Walk) -> None:
    """At the start of such a leg, call the function that the gait has for it. A link needs room at its far end."""
    agent, gait, row = walk.agent, walk.agent.gait, row_of(walk.agent)
    world, steering = agent.world, agent.world.steering
    assert walk.route is not None and gait is not None
    leg = walk.route.legs[walk.leg]
    way: Thing | Link | None = leg.link or world.roster.by_slot.get(leg.slot)
    tags = (way.tag,) if isinstance(way, Link) else () if way is None else way.tags
    function = next((function for tag, function in gait.uses.pairs if tag in tags), None)
    if way is None or function is None or way.removed:
        if walk in steering.linked:
            _take_back(walk)
        steering.routing.want(walk)
        return
    if isinstance(way, Link):
        waited, walk.used = walk in steering.linked, None
        (row.x, row.y), row.stalled, row.progress_at = agent.position, 0.0, world.time
        if not waited:
            steering.halt(agent, LINKED)
            steering.linked[walk] = None
            steering.drive(walk)
            if not walk.done and (_at_exit(walk, _ends(walk)[1]) or _ride_before(walk)):
                return
        if not walk.done:
            spare = max(way.length - math.dist(way.a, way.b), 0.0) / row.speed
            steering.rides[agent] = Ride(walk, way, *_ends(walk), _onward(walk), world.time, spare)
    else:
        if steering.crowd.way_to(agent.slot, way.slot) == math.inf:  # Someone has opened it meanwhile.
            return
        if not steering.routing.at_door(walk, way):
            return
        steering.at_doors[walk] = function, False
    walk.used = way
    if not walk.done:
        function(agent, way)


def watch_door(walk: Walk) -> None:
    """Use a door again if it gave way, but has shut before the walker got through."""
    agent, door, row = walk.agent, walk.used, row_of(walk.agent)
    steering = agent.world.steering
    if not isinstance(door, Thing) or door.removed:
        del steering.at_doors[walk]
        return
    (function, gave_way), ahead = steering.at_doors[walk], steering.crowd.way_to(agent.slot, door.slot)
    if ahead == math.inf:
        steering.at_doors[walk] = function, True
    elif gave_way and ahead < row.radius / 2:
        steering.at_doors[walk], row.queued_at = (function, False), agent.world.time
        steering.routing.at_door(walk, door)
        function(agent, door)


def watch_ride(ride: Ride, dt: float) -> None:
    """Watch the game take a body along a link, and take it back at the far end or when it gets nowhere."""
    agent = ride.walk.agent
    steering, time, here, row = agent.world.steering, agent.world.time, agent.position, row_of(agent)
    left, moved, radius = math.dist(here, ride.end), math.dist(here, (row.x, row.y)), row.radius
    gone, still = math.dist(here, ride.start), moved < 0.01 * row.speed * dt
    (row.x, row.y), ride.stalled = here, ride.stalled + dt if still else 0.0
    ride.under_way |= gone > radius
    if not ride.under_way:
        _hold_back(ride)
    if radius < left < 8 * radius:  # A teammate may have come to the top of the ladder meanwhile.
        _ask_for_room(ride.walk, ride.onward, _at_exit(ride.walk, ride.end))
    if left < ride.least_left - radius:
        ride.least_left, ride.progress_at = left, time
    row.progress_at = min(time, ride.progress_at + ride.spare)  # Those who queue behind it go by this.
    # The game may set it down a little off the mark, or move it farther than that in a frame.
    about_there = left < min(1.5 * radius, gone) and (still or moved > radius)
    there = left < max(0.1 * radius, min(moved / 2, radius)) or about_there
    # A game that ends a walk may well drop the body too.
    between = gone > radius and gone + left < math.dist(ride.start, ride.end) + radius
    dropped = ride.walk.done and ride.under_way and not between and ride.stalled > SNAG
    if there or dropped or ride.stalled >= DOOR + ride.spare or time - row.progress_at >= DESPAIR:
        steering.end_ride(agent)
        for other in _actors_near(agent, here, 2 * _SHORT_OF):  # They may have thought the way free.
            if other.slot in steering.walks:
                row_of(other).touch_at = time
        if not ride.walk.done and there:
            steering.routing.past_link(ride.walk)
        elif not ride.walk.done:
            steering.routing.shut(ride.walk, ride.link)


def _hold_back(ride: Ride) -> None:
    """Stop those who are about to step on its far end for the link, as the game may set it down there at any time."""
    agent = ride.walk.agent
    steering = agent.world.steering
    for other in _actors_near(agent, ride.end, _SHORT_OF):
        walk = steering.walks.get(other.slot)
        if (
            walk
            and row_of(other).state == WALKING
            and not row_of(other).aloft
            and _is_bound_for(walk, ride.end)
        ):
            steering.halt(other, LINKED)
            steering.linked[walk] = ride
            steering.drive(walk)


def _is_bound_for(walk: Walk, place: Point) -> bool:
    """Whether the next link on its route starts about there."""
    if (route := walk.route) is None or route.all_on_foot:
        return False
    leg = next((leg for leg in range(walk.leg, len(route.legs)) if route.legs[leg].link), None)
    return leg is not None and math.dist(route.points[leg], place) < walk.agent.size


def _take_back(walk: Walk) -> None:
    del walk.agent.world.steering.linked[walk]
    walk.agent.world.steering.take_hold(walk)


def _ends(walk: Walk) -> tuple[Point, Point]:
    assert walk.route is not None
    (x, y), (to_x, to_y) = walk.route.points[walk.leg : walk.leg + 2].tolist()
    return (x, y), (to_x, to_y)


def _onward(walk: Walk) -> Matrix:
    assert walk.route is not None
    return walk.route.points[walk.leg + 1 : walk.leg + 3]


def wait(walk: Walk) -> list[Walk]:
    """Until the link's far end is free. Returns who may go now: two who wait at its two ends change places."""
    assert walk.route is not None
    agent, row, link = walk.agent, row_of(walk.agent), walk.route.legs[walk.leg].link
    steering, (_, end) = agent.world.steering, _ends(walk)
    held_by = steering.linked[walk]
    if walk in steering.routing.wanting or (
        not _is_pending(held_by) if held_by else not link or link.removed
    ):
        _take_back(walk)
        steering.routing.want(walk)
        return []
    if ride := held_by or _ride_before(walk):
        row.progress_at = max(row.progress_at, row_of(ride.walk.agent).progress_at)
        return []
    assert link is not None
    if not (others := _in_the_way(walk)):
        return [walk]
    walks = [steering.walks[other.slot] for other in others if other.slot in steering.walks]
    ready = [each for each in walks if _is_waiting(each) and _leads_back(walk, each.agent, *_ends(each))]
    if partner := min(ready, key=lambda each: math.dist(each.agent.position, end), default=None):
        if others == [partner.agent] and _in_the_way(partner) in ([], [agent]) and not _ride_before(partner):
            return [walk, partner]
        _thin_out(walk, [each for each in walks if each is not partner])
    _ask_for_room(walk, _onward(walk), others)
    if agent.world.time - row.progress_at >= (DESPAIR if len(walks) == len(others) else DOOR):
        _take_back(walk)
        steering.routing.shut(walk, link)
    return []


def _is_pending(ride: Ride) -> bool:
    return not ride.under_way and ride.walk.agent.world.steering.rides.get(ride.walk.agent) is ride


def _is_waiting(walk: Walk) -> bool:
    """At the very start of a link that it still means to take."""
    steering = walk.agent.world.steering
    at_start = walk in steering.linked and steering.linked[walk] is None
    return at_start and walk.agent not in steering.rides and walk not in steering.routing.wanting


def _leads_back(walk: Walk, other: Thing, start: Point, end: Point) -> bool:
    """Whether another's way along a link is the reverse of its own. From the side, their heights may differ."""
    return max(map(math.dist, _ends(walk), (end, start))) <= walk.agent.size + other.size


def _ride_before(walk: Walk) -> Ride | None:
    """One to the same place that has yet to get going. The game might set the two down at once."""
    (_, end), size = _ends(walk), walk.agent.size
    rides = walk.agent.world.steering.rides.values()
    return next((ride for ride in rides if not ride.under_way and math.dist(ride.end, end) < size), None)


def _in_the_way(walk: Walk) -> list[Thing]:
    """Those at its link's far end, but for any that the game is already bringing back."""
    rides = walk.agent.world.steering.rides
    return [
        other
        for other in _at_exit(walk, _ends(walk)[1])
        if not ((ride := rides.get(other)) and _leads_back(walk, other, ride.start, ride.end))
    ]


def _thin_out(walk: Walk, others: list[Walk]) -> None:
    """Have those step back who crowd the first in the queue at the far end, as only that one will leave."""
    for other in others:
        row = row_of(other.agent)
        queues = _is_waiting(other) or (row.stalled > LOOK and _is_bound_for(other, _ends(walk)[1]))
        if queues and not row.swapping and (place := _aside(other.agent, walk.agent, _onward(walk))):
            divert(other, place)


def _at_exit(walk: Walk, end: Point) -> list[Thing]:
    """The actors who leave it no room at its link's far end. It may touch the one that it walks to."""
    near = [thing for thing in _actors_near(walk.agent, end) if thing is not walk.target.thing]
    return near if near and walk.agent.size and not Clearance().values(walk.agent, [end])[0] else []


def _actors_near(agent: Thing, place: Point, times: float = 1.0) -> list[Thing]:
    """The others within that many times the distance at which they could touch the agent, if it were there."""
    (x, y), world = place, agent.world
    world.refresh()
    everyone, shapes = world.roster.everyone(), world.physics.shapes
    poses, sizes = shapes.poses[everyone.slots], shapes.sizes[everyone.slots]
    rows = np.flatnonzero(np.hypot(poses[:, X] - x, poses[:, Y] - y) < times * (sizes + agent.size)).tolist()
    near = [everyone.things[row] for row in rows]
    return [thing for thing in near if thing.team is not None and thing is not agent]


def _ask_for_room(walk: Walk, onward: Matrix, others: list[Thing]) -> None:
    """Send the idle teammates among them on an errand: aside, and back."""
    steering = walk.agent.world.steering
    for idle in others:
        if idle.slot in steering.walks or not would_yield(idle, walk.agent):
            continue
        if place := _aside(idle, walk.agent, onward):
            errand = Walk(idle, Goal(idle.position, idle.position, (place,)), errand=True)
            with contextlib.suppress(ValueError):  # The game has made its body static.
                steering.begin(errand)


def _aside(other: Thing, rider: Thing, onward: Matrix) -> Point | None:
    """A place for another that is clear of a link's far end, and of where the route goes on from there."""
    both = other.size + rider.size
    places = onward[0] + np.vstack([1.5 * both * _ROUND, 3 * both * _ROUND])
    walks = PathDistance(limit=6 * both).values(other, places)
    free = np.flatnonzero((Clearance().values(other, places) == 1) & ~np.isnan(walks))
    if not len(free):
        return None
    way = (onward[-1] - onward[0]) / (math.dist(onward[0], onward[-1]) or 1.0)
    x, y = places[free[(walks + (places - onward[0]) @ way / 2)[free].argmin()]].tolist()
    return x, y
