"""Who and what is on a link's ends, and asking them for room."""

import contextlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.navigation.links import Link
from eqs.parts.measures.room import Clearance
from eqs.parts.measures.walks import PathDistance
from eqs.steering.goal import Goal
from eqs.steering.hindrances import would_yield
from eqs.steering.swapping import divert
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

_ROUND = np.array([(math.cos(k * math.tau / 16), math.sin(k * math.tau / 16)) for k in range(16)])


def function_for(agent: Thing, way: Thing | Link) -> Callable[[Thing, Any], object] | None:
    """The one that its gait has for a thing or a link."""
    tags = (way.tag,) if isinstance(way, Link) else way.tags
    pairs = agent.gait.uses.pairs if agent.gait else ()
    return next((function for tag, function in pairs if tag in tags), None)


def at_entry(walk: Walk, link: Link) -> list[Thing]:
    """The idle teammates who are more on a link's near end than the walker is. A ride would lead through them."""
    agent, walks = walk.agent, walk.agent.world.steering.walks
    entry = min(link.a, link.b, key=lambda end: math.dist(end, agent.position))
    off = math.dist(agent.position, entry)
    return [
        other
        for other in things_near(agent, entry)
        if off > other.size / 2
        and math.dist(other.position, entry) < off + other.size / 2
        and (other.slot not in walks or walks[other.slot].errand)
        and would_yield(other, agent)
        and agent.world.steering.crowd.collide(agent.slot, other.slot)
    ]


def at_exit(walk: Walk, end: Point) -> list[Thing]:
    """The actors, and the things that it uses, that leave it no room at a link's far end. It may touch its target."""
    near = [
        thing
        for thing in things_near(walk.agent, end)
        if thing is not walk.target.thing and (thing.team is not None or function_for(walk.agent, thing))
    ]
    return near if near and walk.agent.size and not Clearance().values(walk.agent, [end])[0] else []


def things_near(agent: Thing, place: Point, times: float = 1.0) -> list[Thing]:
    """The others within that many times the distance at which they could touch the agent, if it were there."""
    agent.world.refresh()
    return [thing for thing in agent.world.roster.near(place, agent.size, times) if thing is not agent]


def ask_for_room(walk: Walk, onward: Matrix, others: list[Thing]) -> None:
    """Send idle teammates aside and back, and have those step aside who are waiting to come the other way."""
    steering = walk.agent.world.steering
    for other in (other for other in others if other.team is not None):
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
