"""Two in a passage, one of whom is only keeping its place, would push each other off it for ever.

So they walk out to change places. Where that does not help, whoever arrived last keeps its place.
"""

from itertools import compress

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.geometry.tables import X, Y
from eqs.navigation.route import distances_to_line
from eqs.parts.generators.patterns import Grid
from eqs.parts.measures.room import Clearance, OccluderDistance
from eqs.parts.measures.walks import PathDistance
from eqs.steering.hindrances import actors_near, blocker_of
from eqs.steering.walk import Walk, row_of
from eqs.things.thing import Thing

_REACH = 20
"""How far a passing place may be, in the widths of the two together."""
_ROOMS = 2.0, 1.4
"""The clear ground round one, in the same: so much that it is no hindrance at the mouth, or else just enough."""
_STACK = 3
"""How far beyond its route a walker may push others, in the same."""


def settle(walk: Walk) -> None:
    """For one who has taken the right of way: on an errand, or over one to whom it last gave way."""
    agent, row, other = walk.agent, row_of(walk.agent), blocker_of(walk)
    if other is None:
        return
    reverses = row.gave_way_to == other.slot
    row.gave_way_to = -1 if reverses else row.gave_way_to
    both_go_back, both = walk.errand and _has_no_order(other), agent.size + other.size
    if not (both_go_back or (reverses and (walk.errand or _has_no_order(other)))):
        return
    if OccluderDistance(within=both).values(agent, [agent.position, other.position]).max() >= both:
        return  # They have room enough as it is.
    pushed = _others_near(agent, walk.remaining, _STACK * both) if both_go_back else []
    if pushed and all(map(_has_no_order, pushed)):
        _go_back(walk, other, pushed)
    elif reverses and (place := _passing_place(agent, other)):
        divert(walk, place)


def let_out(walk: Walk) -> None:
    """Send one who is pressed into a corner out past the walker, who then has to make way."""
    other = blocker_of(walk)
    theirs = other and walk.agent.world.steering.walks.get(other.slot)
    if other and theirs and theirs.errand and not row_of(other).swapping:
        by_a_wall = (
            OccluderDistance(within=2 * other.size).values(other, [other.position]).item() < 1.5 * other.size
        )
        if by_a_wall and (place := _passing_place(other, walk.agent)):
            divert(theirs, place)


def _has_no_order(thing: Thing) -> bool:
    walk = thing.world.steering.walks.get(thing.slot)
    return walk is None or walk.errand


def _go_back(walk: Walk, other: Thing, pushed: list[Thing]) -> None:
    """Each tries one swap. With a third in the way, all would be pushed out and come back in any order."""
    agent, row = walk.agent, row_of(walk.agent)
    if not row.swapped and pushed == [other]:
        row.swapped, place = True, _passing_place(agent, other)
        way = place and agent.world.path(agent, place)
        if place and way is not None and _others_near(agent, way, 2 * agent.size) in ([], [other]):
            divert(walk, place)
    elif any(_seniority(each) < _seniority(agent) for each in pushed):
        row.resigned, row.leader = True, -1


def _seniority(thing: Thing) -> tuple[float, int]:
    """How long it has had its place."""
    return -row_of(thing).ended_at, thing.slot


def _others_near(agent: Thing, line: Matrix, reach: float) -> list[Thing]:
    """Of those who can be made to move."""
    about = [
        each for each in actors_near(agent, np.hypot(*(line - agent.position).T).max() + reach) if each.gait
    ]
    places = agent.world.roster.poses[[each.slot for each in about], X : Y + 1]
    return list(compress(about, distances_to_line(places, line) < reach))


def divert(walk: Walk, place: Point) -> None:
    """Have it go to a passing place first, and wait there a little."""
    waypoints = walk.target.waypoints
    ahead = waypoints[len(waypoints) - row_of(walk.agent).waypoints :]
    walk.agent.world.steering.turn(walk, walk.target._replace(waypoints=(place, *ahead)))
    row_of(walk.agent).swapping = True


def _passing_place(agent: Thing, other: Thing) -> Point | None:
    """The nearest open ground beyond the other. If the agent goes there, the other can slip back past it.

    None if that way is a dead end.
    """
    both = agent.size + other.size
    for reach in (_REACH * both / 3, _REACH * both):
        grid = Grid(other.position, reach, both).positions(agent)
        for room in _ROOMS:
            places = grid[Clearance(radius=room * both).values(agent, grid) == 1]
            ours, theirs = (
                PathDistance(each.position, limit=2 * reach).values(agent, places) for each in (agent, other)
            )
            if len(beyond := np.flatnonzero(ours - theirs > both / 2)):
                x, y = places[beyond[theirs[beyond].argmin()]].tolist()
                return x, y
    return None
