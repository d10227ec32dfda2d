"""The queue for a link under gravity, where a rider cannot walk round those who wait at the far end.

It jumps over them one by one, so they stand apart. If it cannot, they change places: see `side_shunting`.
"""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from eqs.base import checks
from eqs.base.checks import Point
from eqs.steering.jams import DESPAIR
from eqs.steering.link_places import STAND_BACK, Exit, File, Place
from eqs.steering.side_yielding import jumps_as_high_as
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
    """The least goes first: who has waited too long, and then who has fewer to jump."""


def _across_and_up(agent: Thing, point: Point, origin: Point) -> tuple[float, float]:
    down_x, down_y = checks.direction("gravity", agent.world.physics.gravity)
    x, y = point[0] - origin[0], point[1] - origin[1]
    return y * down_x - x * down_y, -(x * down_x + y * down_y)


def locate(place: Place) -> None:
    """Note its `side`, and how far `off` it is."""
    agent, gait = place.agent, place.agent.gait
    across, up = _across_and_up(agent, agent.position, place.start)
    on_floor = -agent.size < up < agent.size + (gait.jump if gait and row_of(agent).aloft else 0.0)
    if on_floor:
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


def standing(file: File, files: Sequence[File], exits: Sequence[Exit]) -> Standing:
    """Of a file's head."""
    head, since = file[0], min(place.since for place in file)
    rider = _hurdler(head, files, exits)
    if head.agent.world.time > since + DESPAIR:
        return Standing(rider, False, (since,))
    return Standing(rider, bool(rider), (math.inf, len(_hurdles(head, files))))


def may_be_stuck(place: Place, files: Sequence[File]) -> bool:
    """Whether it is about to get on, and does not jump as high as those whom it may meet."""
    if place.left > 2 * STAND_BACK * 2 * place.agent.size:
        return False
    return not all(jumps_as_high_as(place.agent, other.agent) for other in (place, *_hurdles(place, files)))


def _is_a_jumper(place: Place) -> bool:
    return jumps_as_high_as(place.agent, place.agent)


def _waiting_distances(file: File, close: bool) -> list[float]:
    """From the link, for each of a file if all stood still."""
    distances: list[float] = []
    for rank, place in enumerate(file):
        touch = place.agent.size + file[max(rank - 1, 0)].agent.size
        follows = rank and (file[rank - 1].off > touch or close)
        distances.append(
            distances[-1] + touch * (_CLOSE if close else _SPACING) if follows else STAND_BACK * touch
        )
    return distances


def stops(file: File, first: Place) -> list[float]:
    """How far from the link each waits, or follows one who is still on the way."""
    close = not any(map(_is_a_jumper, file))
    leaves = file[0] is first and not row_of(first.agent).held
    distances = [STAND_BACK * 2 * first.agent.size] * leaves + _waiting_distances(file[leaves:], close)
    for rank, (ahead, place) in enumerate(pairwise(file), 1):
        if ahead.off > (touch := place.agent.size + ahead.agent.size):
            following = min(ahead.off + touch * (_CLOSE if close else _SPACING), place.off)
            distances[rank] = max(distances[rank], following)
    return distances
