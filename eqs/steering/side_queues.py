"""The queue for a link under gravity, where a rider cannot walk round those who wait at the far end.

It jumps over them one by one, so they stand apart. If it cannot, they first cross to the other side of the link.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.parts.measures.walks import PathDistance
from eqs.steering.hindrances import divert
from eqs.steering.jams import DESPAIR
from eqs.steering.link_places import STAND_BACK, Exit, File, Place
from eqs.steering.side_yielding import can_jump_over, jumps_as_high_as
from eqs.steering.walk import row_of
from eqs.things.thing import Thing

PASSING = 10.0
"""Seconds that a rider gets to jump over those who wait where it got off."""
_SPACING, _CLOSE = 2.5, 1.2
"""Between two who wait, in the distances at which they would touch: room to land in; and for those who cannot jump."""


class Standing(NamedTuple):
    """What bears on a head's turn."""

    rider: Thing | None = None
    """One who is still in its way at the far end."""
    defers: bool = False
    """Whether others go first meanwhile."""
    handicap: tuple[float, ...] = (math.inf,)
    """The least goes first: who has waited too long, shuts nobody out, needs fewer to cross, and has fewer to jump."""


def _across_and_up(agent: Thing, point: Point, origin: Point) -> tuple[float, float]:
    down_x, down_y = checks.direction("gravity", agent.world.physics.gravity)
    x, y = point[0] - origin[0], point[1] - origin[1]
    return y * down_x - x * down_y, -(x * down_x + y * down_y)


def _beside(place: Place, origin: Point, across: float) -> Point:
    down_x, down_y = checks.direction("gravity", place.agent.world.physics.gravity)
    return origin[0] - down_y * across, origin[1] + down_x * across


def locate(place: Place) -> None:
    """Note its `side`, and how far `off` it is. One who is crossing counts as there already."""
    agent, gait = place.agent, place.agent.gait
    across, up = _across_and_up(agent, agent.position, place.start)
    on_floor = -agent.size < up < agent.size + (gait.jump if gait and row_of(agent).aloft else 0.0)
    if place.crosses:
        place.off = across * place.side
    elif on_floor:
        place.side, place.off = math.copysign(1.0, across), min(abs(across), place.left)
    else:  # By where its route comes from.
        came = _across_and_up(agent, place.way_back[min(1, len(place.way_back) - 1)].tolist(), place.start)[0]
        place.side, place.off = math.copysign(1.0, came), place.left


def _hurdles(place: Place, files: Sequence[File]) -> File:
    """Those who wait where it would go on from the far end."""
    across = _across_and_up(place.agent, place.onward, place.end)[0]
    for file in files if abs(across) > place.agent.size / 2 else ():
        if file[0].entry != place.entry and file[0].side * across > 0:
            return [other for other in file if other.left and place.collides_with(other.agent)]
    return []


def _can_vault(place: Place, other: Place) -> bool:
    if (key := (other.agent, other.side)) not in place.vaults:
        spot = _beside(other, other.start, other.side * STAND_BACK * 2 * other.agent.size)
        place.vaults[key] = bool(can_jump_over(place.agent, other.agent, np.array([spot])).item())
    return place.vaults[key]


def _hurdler(place: Place, files: Sequence[File], exits: Sequence[Exit]) -> Thing | None:
    """A rider who has yet to get past those who wait where this one would get off. Only one can land between two."""
    opposed = [other for file in files if file[0].entry != place.entry for other in file]
    if not opposed or place.left < 2 * place.agent.size:
        return None
    since, places = place.agent.world.time - PASSING, [other.agent.position for other in opposed]
    for each in exits:
        there = each.time > since and not each.rider.removed and opposed[0].starts_at(each.place)
        if there and any(map(each.lies_before, places)):
            return each.rider
    return None


def _forerunner(place: Place, files: Sequence[File], exits: Sequence[Exit]) -> Thing | None:
    """On a link with traffic both ways: a rider who may turn back before this one's goal, and could not be passed."""
    recent = [each for each in exits if each.time > place.agent.world.time - PASSING]
    both_ways = any(file[0].entry != place.entry for file in files) or any(
        place.starts_at(each.place) for each in recent
    )
    if _is_a_jumper(place) or not (both_ways and place.left):
        return None
    ours = _across_and_up(place.agent, place.walk.position, place.end)[0]
    for each in recent:
        if not (each.walk.done or place.starts_at(each.place)) and place.collides_with(each.rider):
            theirs, up = _across_and_up(place.agent, each.walk.position, place.end)
            if ours * theirs > 0 and max(abs(theirs) - abs(ours), abs(up)) < 2 * place.agent.size:
                return each.rider
    return None


def standing(file: File, files: Sequence[File], exits: Sequence[Exit], coming: Sequence[Exit]) -> Standing:
    """Of a file's head, which it also notes to be `barred` or not. `coming` are the exits of those on the link."""
    head, since = file[0], min(place.since for place in file)
    others = _hurdles(head, files)
    head.barred = not all(_can_vault(head, other) for other in others)
    rider = _forerunner(head, files, [*exits, *coming]) or _hurdler(head, files, exits)
    # Those who cross come in ahead of a file, and could do so for ever.
    if head.agent.world.time > since + DESPAIR:
        return Standing(rider, False, (since,))
    shuts_out = any(_ends_before(head, other) for each in files if each is not file for other in each)
    return Standing(rider, bool(rider), (math.inf, shuts_out, head.barred * len(others), len(others)))


def _ends_before(place: Place, other: Place) -> bool:
    """Whether its walk ends on the way of another from the same end, who cannot jump over it."""
    if other.entry != place.entry or other.beyond <= place.beyond or _is_a_jumper(other):
        return False
    ours, theirs = (_across_and_up(each.agent, each.onward, each.end)[0] for each in (place, other))
    return ours * theirs > 0 and place.collides_with(other.agent)


def _is_a_jumper(place: Place) -> bool:
    return jumps_as_high_as(place.agent, place.agent)


def clear_exit(place: Place, files: Sequence[File]) -> bool:
    """For one that is `barred`: send those across. Returns False if there is no room for them on that side."""
    others = _hurdles(place, files)
    first = others[0]
    already = next(
        (file for file in files if (file[0].entry, file[0].side) == (first.entry, -first.side)), []
    )
    line = [*reversed(others), *already]
    distances = _waiting_distances(line, close=True)
    farthest = _beside(first, first.start, -first.side * distances[-1])
    way = PathDistance(first.start, limit=1.1 * distances[-1]).values(first.agent, [farthest]).item()
    if math.isnan(way):
        return False
    for other, distance in zip(reversed(others), distances, strict=False):
        other.side, other.own_waypoints = -other.side, row_of(other.agent).waypoints
        divert(other.walk, _beside(other, other.start, other.side * distance))
    return True


def _waiting_distances(file: File, close: bool) -> list[float]:
    """From the link, for each of a file if all stood still."""
    distances: list[float] = []
    for rank, place in enumerate(file):
        touch = place.agent.size + file[max(rank - 1, 0)].agent.size
        follows = rank and (file[rank - 1].off > touch or file[rank - 1].crosses or close)
        distances.append(
            distances[-1] + touch * (_CLOSE if close else _SPACING) if follows else STAND_BACK * touch
        )
    return distances


def stops(file: File, first: Place) -> list[float]:
    """How far from the link each waits, or follows one who is still on the way."""
    close = not any(map(_is_a_jumper, file))
    leaves = file[0] is first and not (first.crosses or row_of(first.agent).held)
    distances = [STAND_BACK * 2 * first.agent.size] * leaves + _waiting_distances(file[leaves:], close)
    for rank, (ahead, place) in enumerate(pairwise(file), 1):
        if ahead.off > (touch := place.agent.size + ahead.agent.size):
            following = min(ahead.off + touch * (_CLOSE if close else _SPACING), place.off)
            distances[rank] = max(distances[rank], following)
    return distances
