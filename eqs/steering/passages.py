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
from eqs.steering.hindrances import would_yield
from eqs.steering.jams import DESPAIR, DOOR
from eqs.steering.table import LINKED
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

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
            if not walk.done and _at_exit(walk, _ends(walk)[1]):
                return
        if not walk.done:
            steering.rides[agent] = Ride(walk, way, *_ends(walk), _onward(walk), world.time)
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
    if radius < left < 8 * radius:  # A teammate may have come to the top of the ladder meanwhile.
        _ask_for_room(ride.walk, ride.onward, _at_exit(ride.walk, ride.end))
    if left < ride.least_left - radius:
        ride.least_left, ride.progress_at = left, time
    # The game may set it down a little off the mark, or move it farther than that in a frame.
    about_there = left < min(1.5 * radius, gone) and (still or moved > radius)
    there = left < max(0.1 * radius, min(moved / 2, radius)) or about_there
    # A game that ends a walk may well drop the body too.
    between = gone > radius and gone + left < math.dist(ride.start, ride.end) + radius
    dropped = ride.walk.done and ride.under_way and not between and ride.stalled > SNAG
    if there or dropped or ride.stalled >= DOOR or time - ride.progress_at >= DESPAIR:
        steering.end_ride(agent)
        if not ride.walk.done and there:
            steering.routing.past_link(ride.walk)
        elif not ride.walk.done:
            steering.routing.shut(ride.walk, ride.link)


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


def wait(walk: Walk) -> None:
    """Until the link's far end is free. Two who wait at its two ends change places."""
    assert walk.route is not None
    world, link = walk.agent.world, walk.route.legs[walk.leg].link
    steering = world.steering
    assert link is not None
    if walk in steering.routing.wanting or link.removed:
        _take_back(walk)
        return steering.routing.want(walk)
    back = _ends(walk)[::-1]
    others = {other: steering.walks.get(other.slot) for other in _at_exit(walk, back[0])}
    if all(theirs and theirs in steering.linked and _ends(theirs) == back for theirs in others.values()):
        return use(walk)
    _ask_for_room(walk, _onward(walk), list(others))
    if world.time - row_of(walk.agent).progress_at >= (DESPAIR if all(others.values()) else DOOR):
        _take_back(walk)
        steering.routing.shut(walk, link)
    return None


def _at_exit(walk: Walk, end: Point) -> list[Thing]:
    """The actors who leave it no room at its link's far end. It may touch the one that it walks to."""
    agent, (x, y), world = walk.agent, end, walk.agent.world
    world.refresh()
    everyone, shapes = world.roster.everyone(), world.physics.shapes
    poses, sizes = shapes.poses[everyone.slots], shapes.sizes[everyone.slots]
    rows = np.flatnonzero(np.hypot(poses[:, X] - x, poses[:, Y] - y) < sizes + agent.size).tolist()
    near = [everyone.things[row] for row in rows]
    near = [thing for thing in near if thing.team is not None and thing not in (agent, walk.target.thing)]
    return near if near and agent.size and not Clearance().values(agent, [(x, y)])[0] else []


def _ask_for_room(walk: Walk, onward: Matrix, others: list[Thing]) -> None:
    """Send the idle teammates among them on an errand: aside from where the route goes on, and back."""
    steering = walk.agent.world.steering
    for idle in others:
        if idle.slot in steering.walks or not would_yield(idle, walk.agent):
            continue
        both, place = idle.size + walk.agent.size, idle.position
        places = onward[0] + np.vstack([1.5 * both * _ROUND, 3 * both * _ROUND])
        walks = PathDistance(limit=6 * both).values(idle, places)
        free = np.flatnonzero((Clearance().values(idle, places) == 1) & ~np.isnan(walks))
        if len(free):
            way = (onward[-1] - onward[0]) / (math.dist(onward[0], onward[-1]) or 1.0)
            x, y = places[free[(walks + (places - onward[0]) @ way / 2)[free].argmin()]].tolist()
            errand = Walk(idle, Goal(place, place, ((x, y),)), errand=True)
            with contextlib.suppress(ValueError):  # The game has made its body static.
                steering.begin(errand)
