"""Handing a leg of a route to the game: a door at once, and a link when it is free."""

import math

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.navigation.links import Link
from eqs.steering.jams import DESPAIR, DETOUR, DOOR
from eqs.steering.link_ends import ask_for_room, at_entry, at_exit, function_for
from eqs.steering.rides import Ride
from eqs.steering.table import LINKED
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing


def use(walk: Walk) -> None:
    """At the start of such a leg, call the function that the gait has for it."""
    agent = walk.agent
    world, steering = agent.world, agent.world.steering
    assert walk.route is not None
    leg = walk.route.legs[walk.leg]
    way: Thing | Link | None = leg.link or world.roster.by_slot.get(leg.slot)
    if way is None or way.removed or not (function := function_for(agent, way)):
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
        if walk.done or steering.queues.is_barred(walk):
            return False
        if at_exit(walk, _ends(walk)[1]) or _ride_before(walk) or at_entry(walk, link):
            return False
    spare = max(link.length - math.dist(link.a, link.b), 0.0) / row.speed
    steering.rides[agent] = Ride(walk, link, *_ends(walk), _onward(walk), time, spare)
    steering.queues.join(walk, walk.leg + 1)
    return True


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
    if steering.queues.is_barred(walk) and agent.world.time - row.progress_at < DESPAIR:
        return False
    if agent.world.time - row.progress_at < DETOUR and (mates := at_entry(walk, link)):
        ask_for_room(walk, np.array([mates[0].position, agent.position]), mates)
        return False
    if not (others := at_exit(walk, _ends(walk)[1])):
        return True
    if any(other.team is not None for other in others):  # Or it is a thing to use, such as a hatch.
        ask_for_room(walk, _onward(walk), others)
    elif steering.linked[walk] not in others and (function := function_for(agent, others[0])):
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
