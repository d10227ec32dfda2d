"""Watching the game take a body along a link."""

import math
from dataclasses import dataclass

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.navigation.links import Link
from eqs.navigation.route import distances_to_line
from eqs.steering.following import SNAG
from eqs.steering.goal import Goal
from eqs.steering.jams import DESPAIR, DOOR
from eqs.steering.link_ends import ask_for_room, at_exit, function_for, things_near
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

_STARTLED = 3.0
"""Within this many times the distance at which they would touch, others look round when a rider is set down."""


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


def ride_under_way(agent: Thing) -> Ride | None:
    """After a load, from the side: the ride of a body that is going up or down a link which its gait uses."""
    world, velocity = agent.world, np.array(agent.body.velocity)
    down = np.array(world.physics.gravity)
    if not world.paths.is_from_the_side(agent.gait is None or agent.gait.flies):
        return None
    for link in (link for link in world.paths.links.all if function_for(agent, link)):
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
        ask_for_room(ride.walk, ride.onward, at_exit(ride.walk, ride.end))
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
        steering.queues.note_exit(ride)
        for other in things_near(agent, here, _STARTLED):  # They may have thought the way free.
            if other.slot in steering.walks:
                row_of(other).touch_at = time
        if there:
            steering.dead_ends.note_opening(ride.link)
        if not ride.walk.done and there:
            steering.routing.past_link(ride.walk)
        elif not ride.walk.done:
            steering.dead_ends.shut(ride.walk, ride.link)
