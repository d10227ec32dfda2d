"""A world's things as kernels read them: who is in each slot, its team, its facing, its eye and its middle."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix, Row, inner, kernel
from eqs.base.tables import SpotTable
from eqs.base.tolerance import ALIKE, somewhere
from eqs.geometry.cores import Core, reach
from eqs.geometry.tables import ANGLE, X, Y

MEMBER = np.dtype(
    [
        ("order", "i8"),  # The thing's; -1 once it is removed.
        ("team", "i8"),  # Its team's number, or -1.
        ("eye_x", "f8"),  # Along the world's axes. NaN if it looks from its middle.
        ("eye_y", "f8"),
        ("middle_x", "f8"),  # In its body's frame.
        ("middle_y", "f8"),
        ("shape", "i8"),  # The first row of its shapes, or -1.
    ]
)
MemberTable = Annotated[NDArray[Any], MEMBER]

HOSTILE, NEUTRAL, FRIENDLY = range(3)


class Members(NamedTuple):
    """The first three are by slot."""

    things: MemberTable
    facings: Floats  # NaN for the body's angle.
    faced_at: Floats  # A facing holds only while the body has this angle; NaN for good.
    attitudes: Ints  # Those that were set, each as `regard(team, other) + attitude`, in rising order.


@inner
def slot_of(row: Row) -> int:
    """A row's 32-bit slot, widened to 64 bits."""
    return np.int64(row.slot)  # type: ignore[return-value]


@inner
def regard(team: int, other: int) -> int:
    return ((team << 30) + other) << 2


@inner
def attitude_of(members: Members, slot: int, other_slot: int) -> int:
    team, other = members.things[slot].team, members.things[other_slot].team
    if team < 0 or other < 0:
        return NEUTRAL
    wanted, low, high = regard(team, other), 0, len(members.attitudes)
    while low < high:
        middle = (low + high) // 2
        found: int = members.attitudes[middle] - wanted
        if 0 <= found <= FRIENDLY:
            return found
        low, high = (middle + 1, high) if found < 0 else (low, middle)
    return FRIENDLY if team == other else HOSTILE


@inner
def holds(faced_at: float, angle: float) -> bool:
    """Whether a facing that was set still counts."""
    return faced_at == angle or math.isnan(faced_at)


@inner
def facing_of(members: Members, poses: Matrix, slot: int) -> float:
    facing: float = members.facings[slot]
    angle: float = poses[slot, ANGLE]
    return facing if holds(members.faced_at[slot], angle) and not math.isnan(facing) else angle


@inner
def to_middle(things: MemberTable, poses: Matrix, slot: int) -> Point:
    """From a thing's position to the middle of its shapes."""
    x, y, angle = things[slot].middle_x, things[slot].middle_y, poses[slot, ANGLE]
    if (x == 0 and y == 0) or angle == 0 or math.isinf(angle):
        return x, y
    return math.cos(angle) * x - math.sin(angle) * y, math.sin(angle) * x + math.cos(angle) * y


@inner
def to_eye(things: MemberTable, poses: Matrix, slot: int) -> Point:
    if math.isnan(things[slot].eye_x):
        return to_middle(things, poses, slot)
    return things[slot].eye_x, things[slot].eye_y


@kernel
def place_things(members: Members, poses: Matrix, slots: Ints, out: SpotTable) -> int:
    count = 0
    for i in range(len(slots)):
        slot = slots[i]
        if slot >= 0 and somewhere(poses[slot, X], poses[slot, Y]) and somewhere(poses[slot, ANGLE], 0.0):
            spot = out[count]
            spot.x, spot.y, spot.facing = poses[slot, X], poses[slot, Y], facing_of(members, poses, slot)
            spot.owner, spot.slot, spot.note, spot.index = i, slot, 0, slot
            count += 1
    return count


@kernel
def shift(
    things: MemberTable, poses: Matrix, table: SpotTable, eyes: bool, standing: Ints, out: SpotTable
) -> None:
    """Move each thing of a table to its eye, or else to its middle. A point moves as its agent in `standing` would."""
    for i in range(len(table)):
        out[i], slot = (
            table[i],
            standing[table[i].owner] if table[i].slot < 0 < len(standing) else slot_of(table[i]),
        )
        if 0 <= slot < len(things) and things[slot].order >= 0:
            dx, dy = to_eye(things, poses, slot) if eyes else to_middle(things, poses, slot)
            out[i].x, out[i].y = table[i].x + dx, table[i].y + dy


def middle_of(outline: Sequence[Core]) -> Point:
    """The mean of the shapes' centres, each by its area, so that a thin rifle hardly counts.

    >>> middle_of([Core(((0, 0), (2, 0), (2, 4), (0, 4)), 0), Core(((1, 3), (9, 3)), 0)])
    (1.0, 2.0)
    """
    areas = [_area(core) for core in outline] if len(outline) > 1 else []
    weights = areas if any(areas) else [1.0] * len(outline)
    x = y = 0.0
    for core, weight in zip(outline, weights, strict=True):
        for corner_x, corner_y in core.corners:
            x, y = x + corner_x * weight / len(core.corners), y + corner_y * weight / len(core.corners)
    if (x or y) and math.hypot(x, y) > ALIKE * sum(weights) * reach(outline):
        return x / sum(weights), y / sum(weights)
    return 0.0, 0.0


def _area(core: Core) -> float:
    edges = list(pairwise(core.corners + core.corners[:1]))
    inside = sum(ax * by - ay * bx for (ax, ay), (bx, by) in edges) / 2
    return inside + core.radius * (sum(math.dist(*edge) for edge in edges) + math.pi * core.radius)
