"""Handing a leg of a route to the game, and seeing a body along a link."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.geometry.tables import X, Y
from eqs.navigation.links import Link
from eqs.navigation.route import distances_to_line
from eqs.parts.measures.room import Clearance
from eqs.parts.measures.walks import PathDistance
from eqs.steering.following import SNAG
from eqs.steering.goal import Goal
from eqs.steering.hindrances import divert, would_yield
from eqs.steering.jams import DESPAIR, DETOUR, DOOR
from eqs.steering.link_queues import Ends
from eqs.steering.table import LINKED
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

_STARTLED = 3.0
"""Within this many times the distance at which they would touch, others look round when a rider is set down."""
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

    @property
    def ends(self) -> Ends:
        return frozenset((self.link.a, self.link.b))


def use(walk: Walk) -> None:
    """At the start of such a leg, call the function that the gait has for it."""
    agent = walk.agent
    world, steering = agent.world, agent.world.steering
    assert walk.route is not None
    leg = walk.route.legs[walk.leg]
    way: Thing | Link | None = leg.link or world.roster.by_slot.get(leg.slot)
    if way is None or way.removed or not (function := _function_for(agent, way)):
        if walk in steering.linked:
            _take_back(walk)
        steering.routing.want(walk)
    elif isinstance(way, Thing):
        steering.doors.knock(walk, way, function)
    elif _board(walk, way):
        function(agent, way)


def _board(walk: Walk, link: Link) -> bool:
    """Stop the body, and begin its ride unless it has to wait."""
    agent, row = walk.agent, row_of(walk.agent)
    time, steering = agent.world.time, agent.world.steering
    (row.x, row.y), row.stalled, row.progress_at = agent.position, 0.0, time
    if walk not in steering.linked:
        steering.halt(agent, LINKED)
        steering.linked[walk] = None
        steering.drive(walk)
        if walk.done or _at_exit(walk, _ends(walk)[1]) or _ride_before(walk) or _at_entry(walk, link):
            return False
    spare = max(link.length - math.dist(link.a, link.b), 0.0) / row.speed
    steering.rides[agent] = Ride(walk, link, *_ends(walk), _onward(walk), time, spare)
    steering.queues.join(walk, walk.leg + 1)
    return True


def _function_for(agent: Thing, way: Thing | Link) -> Callable[[Thing, Any], object] | None:
    tags, pairs = (
        (way.tag,) if isinstance(way, Link) else way.tags,
        agent.gait.uses.pairs if agent.gait else (),
    )
    return next((function for tag, function in pairs if tag in tags), None)


def ride_under_way(agent: Thing) -> Ride | None:
    """After a load, from the side: the ride of a body that is going up or down a link which its gait uses."""
    world, velocity = agent.world, np.array(agent.body.velocity)
    down = np.array(world.physics.gravity)
    if not world.paths.is_from_the_side(agent.gait is None or agent.gait.flies):
        return None
    for link in (link for link in world.paths.links.all if _function_for(agent, link)):
        start, end = (link.a, link.b) if velocity @ np.subtract(link.b, link.a) > 0 else (link.b, link.a)
        way, line = np.subtract(end, start), np.array([start, end])
        along, steep = (
            abs(way @ each) > 0.7 * math.hypot(*way) * math.hypot(*each) for each in (velocity, down)
        )
        if along and steep and distances_to_line(np.array([agent.position]), line).item() < agent.size / 4:
            walk = Walk(agent, Goal(end, end), errand=True)
            walk.done = True
            return Ride(walk, link, start, end, line[1:], world.time, 0.0)
    return None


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
    row.progress_at = min(time, ride.progress_at + ride.spare)  # Those who queue behind it go by this.
    # The game may set it down a little off the mark, or move it farther than that in a frame.
    about_there = left < min(1.5 * radius, gone) and (still or moved > radius)
    there = left < max(0.1 * radius, min(moved / 2, radius)) or about_there
    # A game that ends a walk may well drop the body too.
    between = gone > radius and gone + left < math.dist(ride.start, ride.end) + radius
    dropped = ride.walk.done and ride.under_way and not between and ride.stalled > SNAG
    if there or dropped or ride.stalled >= DOOR + ride.spare or time - row.progress_at >= DESPAIR:
        steering.end_ride(agent)
        steering.queues.note_exit(agent, ride.ends, ride.end)
        for other in _things_near(agent, here, _STARTLED):  # They may have thought the way free.
            if other.slot in steering.walks:
                row_of(other).touch_at = time
        if there:
            steering.dead_ends.note_opening(ride.link)
        if not ride.walk.done and there:
            steering.routing.past_link(ride.walk)
        elif not ride.walk.done:
            steering.dead_ends.shut(ride.walk, ride.link)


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


def may_go(walk: Walk) -> bool:
    """For one that waits at a link's start: whether the link and its far end are free by now."""
    assert walk.route is not None
    agent, row, link = walk.agent, row_of(walk.agent), walk.route.legs[walk.leg].link
    steering = agent.world.steering
    if walk in steering.routing.wanting or not link or link.removed:
        _take_back(walk)
        steering.routing.want(walk)
        return False
    if ride := _ride_before(walk):
        row.progress_at = max(row.progress_at, row_of(ride.walk.agent).progress_at)
        return False
    if agent.world.time - row.progress_at < DETOUR and (mates := _at_entry(walk, link)):
        _ask_for_room(walk, np.array([mates[0].position, agent.position]), mates)
        return False
    if not (others := _at_exit(walk, _ends(walk)[1])):
        return True
    if any(other.team is not None for other in others):
        _ask_for_room(walk, _onward(walk), others)
    elif steering.linked[walk] not in others and (
        function := _function_for(agent, others[0])
    ):  # Such as a hatch.
        steering.linked[walk], row.progress_at = others[0], agent.world.time
        function(agent, others[0])
    all_walk = all(other.slot in steering.walks for other in others)
    if agent.world.time - row.progress_at >= (DESPAIR if all_walk else DOOR):
        _take_back(walk)
        steering.dead_ends.shut(walk, link, others[0])
    return False


def _ride_before(walk: Walk) -> Ride | None:
    """One on the same link, or to the same place, that it could run into. Or that the game has yet to begin."""
    agent, (start, end) = walk.agent, _ends(walk)
    steering = agent.world.steering
    for rider, ride in steering.rides.items():
        touch = agent.size + rider.size
        alike = math.dist(ride.end, end) < touch
        opposed = max(math.dist(ride.end, start), math.dist(ride.start, end)) < touch
        if (alike and not ride.under_way) or (
            (alike or opposed) and steering.crowd.collide(agent.slot, rider.slot)
        ):
            return ride
    return None


def _at_entry(walk: Walk, link: Link) -> list[Thing]:
    """The idle teammates who are more on a link's near end than the walker is. A ride would lead through them."""
    agent, walks = walk.agent, walk.agent.world.steering.walks
    entry = min(link.a, link.b, key=lambda end: math.dist(end, agent.position))
    return [
        other
        for other in _things_near(agent, entry)
        if math.dist(other.position, entry) < math.dist(agent.position, entry) + other.size / 2 > other.size
        and (other.slot not in walks or walks[other.slot].errand)
        and would_yield(other, agent)
        and agent.world.steering.crowd.collide(agent.slot, other.slot)
    ]


def _at_exit(walk: Walk, end: Point) -> list[Thing]:
    """The actors, and the things that it uses, that leave it no room at a link's far end. It may touch its target."""
    near = [
        thing
        for thing in _things_near(walk.agent, end)
        if thing is not walk.target.thing and (thing.team is not None or _function_for(walk.agent, thing))
    ]
    return near if near and walk.agent.size and not Clearance().values(walk.agent, [end])[0] else []


def _things_near(agent: Thing, place: Point, times: float = 1.0) -> list[Thing]:
    """The others within that many times the distance at which they could touch the agent, if it were there."""
    (x, y), world = place, agent.world
    world.refresh()
    everyone, shapes = world.roster.everyone(), world.physics.shapes
    poses, sizes = shapes.poses[everyone.slots], shapes.sizes[everyone.slots]
    rows = np.flatnonzero(np.hypot(poses[:, X] - x, poses[:, Y] - y) < times * (sizes + agent.size)).tolist()
    return [thing for row in rows if (thing := everyone.things[row]) is not agent]


def _ask_for_room(walk: Walk, onward: Matrix, others: list[Thing]) -> None:
    """Send idle teammates aside and back, and have those step aside who are waiting to come the other way."""
    steering = walk.agent.world.steering
    for other in others:
        if theirs := steering.walks.get(other.slot):
            row, at_start = row_of(other), theirs in steering.linked and other not in steering.rides
            waits = (row.held or at_start) and theirs not in steering.routing.wanting and not row.ordered
            if waits and (place := _aside(other, walk.agent, onward)):
                divert(theirs, place)
        elif would_yield(other, walk.agent) and (place := _aside(other, walk.agent, onward)):
            errand = Walk(other, Goal(other.position, other.position, (place,)), errand=True)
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
