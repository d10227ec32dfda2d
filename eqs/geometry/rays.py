"""Sight lines and ray casts for batches of items."""

import math

from eqs.base.compiled import Floats, Ints, Row, inner, kernel, lowest_bit, threaded_kernel
from eqs.base.tables import SpotTable, first_row
from eqs.base.tolerance import rounding
from eqs.geometry.bitsets import BITS, gather_chunk, load, next_span, shadow
from eqs.geometry.convex import gap, ray_entry
from eqs.geometry.overlaps import unburied
from eqs.geometry.pairing import distance
from eqs.geometry.tables import Blocking, Corners, Level, Probe, Scratch

_HALVINGS = 5
_SPARE = 1e3  # A shadow is drawn this much wider than rounding needs, as it must never miss an item.


@inner
def _lay_strip(corners: Corners, x: float, y: float, dx: float, dy: float, width: float) -> None:
    """Make four corners the rectangle of that width along (dx, dy) from (x, y)."""
    length = math.sqrt(dx * dx + dy * dy)
    nx, ny = dy / length, -dx / length
    x, y = x + nx * width / 2, y + ny * width / 2
    for k in range(4):
        corner = corners[k]
        corner.x, corner.y, corner.nx, corner.ny = x, y, nx, ny
        corner.length = width if k % 2 else length
        nx, ny = -ny, nx
        x, y = x + nx * corner.length, y + ny * corner.length


@inner
def _hides(shape: Row, corners: Corners, eye: Row, item: Row, width: float, strip: Probe) -> bool:
    dx, dy = item.x - eye.x, item.y - eye.y
    slack: float = shape.skin + rounding(eye.x, eye.y) + rounding(item.x, item.y)
    if width > 0 and abs(dx) + abs(dy) > slack:
        _lay_strip(strip.corners, eye.x, eye.y, dx, dy, width)
        return gap(shape, corners, strip.shapes[0], strip.corners, 0.0, 0.0) <= slack
    return ray_entry(shape, corners, slack, eye.x, eye.y, dx, dy) <= 1


@inner
def _judge(eye: Row, agent: int) -> int:
    """Whose size says what is clutter: the viewer's, so that every agent agrees with it on what it sees."""
    slot: int = eye.slot if eye.slot >= 0 else agent
    return slot


@inner
def _in_view(
    level: Level,
    blocking: Blocking,
    items: SpotTable,
    agent: int,
    first: int,
    end: int,
    wanted: int,
    eye: Row,
    width: float,
    scratch: Scratch,
) -> tuple[int, int, int]:
    """Where a chunk of items ends, which of those that are `wanted` the eye sees, and what hides a lone one."""
    (found, layout, strip), judge = scratch, _judge(eye, agent)
    end, count = gather_chunk(level, blocking, items, first, end, judge, width / 2, eye.x, eye.y, found)
    in_view = wanted & load(layout, items, first, end, eye.x, eye.y)
    slack, blocker = 0.0, -1
    for i in range(first, end):
        slack = max(slack, rounding(items[i].x, items[i].y))
    for k in range(count):
        shape = level.shapes[found[k]]
        suspects = in_view if shape.body != agent else 0
        if suspects & (suspects - 1):  # One item is sooner tested than a shadow is drawn.
            margin = width / 2 + _SPARE * (shape.skin + slack + rounding(eye.x, eye.y))
            maybe, surely = shadow(layout, end - first, shape, level.corners, eye, margin)
            in_view &= ~surely
            suspects = in_view & maybe
        while suspects:
            item = items[first + lowest_bit(suspects)]
            if shape.body != item.slot and _hides(shape, level.corners, eye, item, width, strip):
                in_view, blocker = in_view ^ (suspects & -suspects), found[k]
            suspects &= suspects - 1
    return end, in_view, blocker


@kernel
def sees(
    level: Level,
    items: SpotTable,
    agent_slots: Ints,
    blocking: Blocking,
    eyes: SpotTable,
    partners: Ints,
    width: float,
    scratch: Scratch,
    out: Floats,
) -> int:
    """For a lone item, returns the row of a shape that hides it, or -1."""
    first, span, blocker = 0, BITS, -1
    while first < len(items):
        row = partners[first]
        if row < 0:
            out[first] = math.nan
            first += 1
            continue
        end, wanted, agent = first, 0, agent_slots[items[first].owner]
        while end < min(first + span, len(items)) and (partners[end] == row or partners[end] < 0):
            wanted |= (partners[end] >= 0) << (end - first)
            end += 1
        end, in_view, blocker = _in_view(
            level, blocking, items, agent, first, end, wanted, eyes[row], width, scratch
        )
        for i in range(first, end):
            out[i] = (in_view >> (i - first)) & 1 if partners[i] >= 0 else math.nan
        first, span = end, next_span(first, end)
    return blocker


@inner
def find_seen(
    level: Level,
    items: SpotTable,
    agent_slots: Ints,
    blocking: Blocking,
    solid: Blocking,
    free: bool,
    eyes: SpotTable,
    width: float,
    scratch: Scratch,
    out: Floats,
) -> None:
    """`free` says that the items are one agent's, and that none is buried."""
    (found, layout, _), first, span = scratch, 0, BITS
    while first < len(items):
        owner, agent = items[first].owner, agent_slots[items[first].owner]
        low, high = first_row(eyes, owner), first_row(eyes, owner + 1)
        end = min(first + span, len(items))
        hidden = (2 << (end - first - 1)) - 1
        if not free:
            end, hidden = unburied(level, solid, items, agent, first, end, found, layout)
        for i in range(first, end):
            out[i] = 1.0 if (hidden >> (i - first)) & 1 and high > low else math.nan
        for eye in eyes[low:high]:
            start, tried = first, BITS
            while start < end and hidden:
                wanted, stop = hidden >> (start - first), min(start + tried, end)
                stop, seen, _ = _in_view(
                    level, blocking, items, agent, start, stop, wanted, eye, width, scratch
                )
                hidden ^= seen << (start - first)
                start, tried = stop, next_span(start, stop)
        for i in range(first, end):
            out[i] -= (hidden >> (i - first)) & 1
        first, span = end, next_span(first, end)


@threaded_kernel
def any_sees(
    level: Level,
    items: SpotTable,
    agent_slots: Ints,
    blocking: Blocking,
    solid: Blocking,
    eyes: SpotTable,
    width: float,
    scratch: Scratch,
    out: Floats,
) -> None:
    find_seen(level, items, agent_slots, blocking, solid, False, eyes, width, scratch, out)


@inner
def _shows(level: Level, found: Ints, eye: Row, spot: Row, x: float, y: float, strip: Probe) -> bool:
    """Whether none of the shapes found hides (x, y), to which `spot` is moved."""
    spot.x, spot.y = x, y
    for row in found:  # noqa: SIM110 - kernels have no generators
        if _hides(level.shapes[row], level.corners, eye, spot, 0.0, strip):
            return False
    return True


@inner
def _exposure(
    level: Level,
    blocking: Blocking,
    lone: SpotTable,
    eye: Row,
    agent: int,
    radius: float,
    rays: int,
    scratch: Scratch,
) -> float:
    """The share of a width across one item that an eye sees. Between two rays that differ, halving finds the edge."""
    (found, _, strip), step, item, count = scratch, 2 * radius / rays, lone[0], 0
    _, gathered = gather_chunk(level, blocking, lone, 0, 1, _judge(eye, agent), radius, eye.x, eye.y, found)
    for row in found[:gathered]:
        found[count] = row
        count += level.shapes[row].body != agent and level.shapes[row].body != item.slot
    if not count:
        return 1.0
    x, y, away = item.x, item.y, distance(item, eye)
    dx, dy = ((eye.y - y) / away, (x - eye.x) / away) if away else (0.0, 0.0)
    seen, before = 0.0, False
    for ray in range(rays):
        aside = (ray + 0.5) * step - radius
        shows = _shows(level, found[:count], eye, item, x + dx * aside, y + dy * aside, strip)
        shift, half = 0.0, 0.25  # From midway between this ray and the last to the edge, in steps.
        for _ in range(_HALVINGS if ray and shows != before else 0):
            at = aside + (shift - 0.5) * step
            same = _shows(level, found[:count], eye, item, x + dx * at, y + dy * at, strip) == before
            shift, half = shift + (half if same else -half), half / 2
        seen, before = seen + shows + (shift if before else -shift), shows
    item.x, item.y = x, y
    return seen / rays


@kernel
def exposures(
    level: Level,
    items: SpotTable,
    agent_slots: Ints,
    blocking: Blocking,
    eyes: SpotTable,
    partners: Ints,
    radius: float,
    rays: int,
    scratch: Scratch,
    out: Floats,
) -> None:
    for i in range(len(items)):
        out[i], agent = math.nan, agent_slots[items[i].owner]
        if partners[i] >= 0:
            out[i] = _exposure(
                level, blocking, items[i : i + 1], eyes[partners[i]], agent, radius, rays, scratch
            )


@inner
def find_exposed(
    level: Level,
    items: SpotTable,
    agent: int,
    blocking: Blocking,
    solid: Blocking,
    free: bool,
    eyes: SpotTable,
    radius: float,
    rays: int,
    scratch: Scratch,
    out: Floats,
) -> None:
    """For one agent's items and eyes: the most that any eye sees of each. `free` says that none is buried."""
    first, span = 0, BITS
    while first < len(items):
        end = min(first + span, len(items))
        wanted = (2 << (end - first - 1)) - 1
        if not free:
            end, wanted = unburied(level, solid, items, agent, first, end, scratch[0], scratch[1])
        for i in range(first, end):
            out[i] = 0.0 if (wanted >> (i - first)) & 1 and len(eyes) else math.nan
            for eye in eyes:
                if out[i] < 1:
                    seen = _exposure(level, blocking, items[i : i + 1], eye, agent, radius, rays, scratch)
                    out[i] = max(out[i], seen)
        first, span = end, next_span(first, end)


@kernel
def cast(
    level: Level,
    items: SpotTable,
    agent_slots: Ints,
    blocking: Blocking,
    ends: SpotTable,
    partners: Ints,
    found: Ints,
    out: Floats,
) -> None:
    """An end that is a thing counts as the viewer."""
    for i in range(len(items)):
        out[i] = math.nan
        if partners[i] < 0:
            continue
        item, end, agent = items[i], ends[partners[i]], agent_slots[items[i].owner]
        dx, dy = end.x - item.x, end.y - item.y
        length = math.sqrt(dx * dx + dy * dy)
        out[i] = math.inf
        _, count = gather_chunk(
            level, blocking, items, i, i + 1, _judge(end, agent), 0.0, end.x, end.y, found
        )
        for k in range(count):
            shape = level.shapes[found[k]]
            if shape.body != item.slot and shape.body != agent:
                slack = shape.skin + rounding(item.x, item.y) + rounding(end.x, end.y)
                entry = ray_entry(shape, level.corners, slack, item.x, item.y, dx, dy)
                if entry <= 1:
                    out[i] = min(out[i], entry * length + slack if entry > 0 else 0.0)
