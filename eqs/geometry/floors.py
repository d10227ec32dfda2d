"""Side view: the floor near a point, and the height at which a shape rests on it.

Heights are measured from the item, against the way down.
"""

import math

from eqs.base.compiled import Floats, Ints, Row, inner, kernel
from eqs.base.tables import SpotTable, first_row
from eqs.base.tolerance import ALIKE, rounding
from eqs.geometry.bitsets import gather_chunk
from eqs.geometry.convex import gap, ray_entry
from eqs.geometry.tables import Blocking, Corners, Level, Probe, probe_of

Plumb = tuple[float, float, float, float]
"""A point, and the unit vector up."""

_STEEPEST = 4.0  # The most that a slope may lift a shape, in its own half-widths.


@inner
def _slice(shape: Row, corners: Corners, plumb: Plumb) -> tuple[float, float]:
    """The heights of a shape's bottom and top on the plumb line; (inf, -inf) if it is not on it."""
    x, y, up_x, up_y = plumb
    middle = ((shape.x0 + shape.x1) / 2 - x) * up_x + ((shape.y0 + shape.y1) / 2 - y) * up_y
    half = shape.x1 - shape.x0 + shape.y1 - shape.y0
    low, high = middle - half, middle + half
    dx, dy = 2 * half * up_x, 2 * half * up_y
    rise = ray_entry(shape, corners, shape.skin, x + low * up_x, y + low * up_y, dx, dy)
    fall = ray_entry(shape, corners, shape.skin, x + high * up_x, y + high * up_y, -dx, -dy)
    if rise > 1 or fall > 1:
        return math.inf, -math.inf
    return low + 2 * half * rise, high - 2 * half * fall - shape.skin


@inner
def _surface(level: Level, found: Ints, count: int, plumb: Plumb, height: float) -> float:
    """Climb from a height through all the shapes that are stacked on it without a gap."""
    climbing = True
    while climbing:
        climbing = False
        for k in range(count):
            shape = level.shapes[found[k]]
            bottom, top = _slice(shape, level.corners, plumb)
            if bottom <= height + 2 * shape.skin and top > height:
                height, climbing = top, True
    return height


@inner
def _parts(shape: Row, corners: Corners, agent: Row, plumb: Plumb, height: float) -> bool:
    """Whether the shape lies between the agent and that height."""
    x, y, up_x, up_y = plumb
    dx, dy = x + height * up_x - agent.x, y + height * up_y - agent.y
    return ray_entry(shape, corners, shape.skin, agent.x, agent.y, dx, dy) <= 1


@inner
def _floor(
    level: Level, found: Ints, count: int, plumb: Plumb, drop: float, agent: Row, stand: float
) -> float:
    """The top of what the point is in; or else the floor below it; or else the top of what is above it."""
    below, above = -math.inf, math.inf
    for k in range(count):
        shape = level.shapes[found[k]]
        bottom, top = _slice(shape, level.corners, plumb)
        if top <= 0:
            below = max(below, top)
        else:
            above = min(above, bottom)
    upper = _surface(level, found, count, plumb, max(above, 0.0))
    if upper > drop:
        return below if above > 0 and below >= -drop else math.nan
    if above <= 0 or below < -drop:
        return upper
    # A thin ramp is no ceiling: it parts the agent from the floor beneath, and not from its own top.
    hides_below = hides_upper = False
    for k in range(count):
        shape = level.shapes[found[k]]
        if 0 < _slice(shape, level.corners, plumb)[0] <= upper:
            hides_below |= _parts(shape, level.corners, agent, plumb, below + min(stand, (above - below) / 2))
            hides_upper |= _parts(shape, level.corners, agent, plumb, upper + stand + 8 * shape.skin)
    return upper if hides_below and not hides_upper else below


@inner
def _gap_at(level: Level, row: int, own: Row, corners: Corners, plumb: Plumb, height: float) -> float:
    x, y, up_x, up_y = plumb
    return gap(level.shapes[row], level.corners, own, corners, x + height * up_x, y + height * up_y)


@inner
def _lifted(
    level: Level, row: int, own: Row, corners: Corners, plumb: Plumb, height: float, reach: float
) -> float:
    """The least height from this one up that frees a shape from a slope. A wall or a ceiling lifts nothing."""
    sunk = _gap_at(level, row, own, corners, plumb, height)
    free = height + _STEEPEST * reach
    noise = ALIKE * reach + level.shapes[row].skin
    if sunk >= -noise or _gap_at(level, row, own, corners, plumb, height + reach / 100) <= sunk + noise:
        return height
    if _gap_at(level, row, own, corners, plumb, free) < 0:
        return height
    for _ in range(44):
        middle = (height + free) / 2
        if _gap_at(level, row, own, corners, plumb, middle) < 0:
            height = middle
        else:
            free = middle
    return free


@inner
def _foot(probe: Probe, low: int, high: int, up_x: float, up_y: float) -> float:
    """How far an agent's shapes reach below its position."""
    foot = -math.inf
    for row in range(low, high):
        own = probe.shapes[row]
        for k in range(own.first, own.first + own.count):
            foot = max(foot, own.radius - probe.corners[k].x * up_x - probe.corners[k].y * up_y)
    return foot


@kernel
def rest(
    level: Level,
    blocking: Blocking,
    items: SpotTable,
    agent_slots: Ints,
    agents: SpotTable,
    probe: Probe,
    up_x: float,
    up_y: float,
    drop: float,
    stand: float,
    found: Ints,
    out: Floats,
) -> None:
    """How far down each item must go to be `stand` above a floor or, if that is NaN, to rest the probe on it."""
    for i in range(len(items)):
        item = items[i]
        most = drop * (1 + ALIKE) + 32 * rounding(item.x, item.y)
        low, high, reach = probe_of(probe, item.owner)
        slot, margin = agent_slots[item.owner], most + 2 * reach
        _, count = gather_chunk(level, blocking, items, i, i + 1, slot, margin, math.nan, math.nan, found)
        plumb = (item.x, item.y, up_x, up_y)
        above_floor = stand if stand == stand else _foot(probe, low, high, up_x, up_y)
        own = first_row(agents, item.owner)
        agent = agents[own] if own < len(agents) and agents[own].owner == item.owner else item
        floor = _floor(level, found, count, plumb, most, agent, above_floor)
        height = floor + above_floor
        if height == height:
            for row in range(low, high):
                start = height
                for k in range(count):
                    shape = level.shapes[found[k]]
                    if shape.one_way and abs(_slice(shape, level.corners, plumb)[1] - floor) > 4 * shape.skin:
                        continue  # A body passes through any but the one that it stands on.
                    height = max(
                        height,
                        _lifted(level, found[k], probe.shapes[row], probe.corners, plumb, start, reach),
                    )
        out[i] = -height
