"""Whose turn it is, what they see, and what they have seen."""

import math
from typing import NamedTuple

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix, Row, inner, kernel, lowest_bit
from eqs.base.tables import SpotTable, first_row
from eqs.base.tolerance import ALIKE, FAR, rounding, somewhere
from eqs.geometry.neighbours import bucket_of, cell_of
from eqs.geometry.tables import X, Y
from eqs.senses.learning import end_look, has_room, take_sighting
from eqs.senses.tables import (
    FOLLOWED,
    LOOKS,
    NEXT_TURN,
    PASSIVE,
    PERCEPT,
    SIGHT,
    WANTED,
    Journal,
    Knowledge,
    find,
)
from eqs.senses.views import Scenery, in_cone, sees_point, sees_share
from eqs.things.members import FRIENDLY, Members, attitude_of, facing_of, slot_of, to_eye, to_middle

_FEW = 6  # So few lookers try everyone sooner than a grid is built.


class Crowd(NamedTuple):
    """All the things in their order, and room to search among them."""

    slots: Ints
    middles: Matrix
    buckets: Ints  # A hashed grid: the last thing in each bucket,
    links: Ints  # and for each thing the one before it.
    near: Ints  # A bit for each thing.
    seen: Ints  # Slots.

    @staticmethod
    def of(slots: Ints) -> "Crowd":
        count = len(slots)
        sizes = 2 << count.bit_length(), count, count // 64 + 1, 8 * count + 1024
        return Crowd(slots, np.empty((count, 2)), *(np.zeros(size, np.int64) for size in sizes))


@kernel
def take_turns(
    known: Knowledge, clock: Floats, agents: Ints, now: float, until: float, in_step: bool, turns: Ints
) -> tuple[int, int]:
    """List the sensors that are due by `until`, and give them their next turns; if `now` is NaN, list all.

    Sights that need no Python go in the first half of `turns`, and the others in the second. Returns how many.
    """
    sights = others = 0
    soonest = math.inf
    for agent in agents:
        mind = known.minds[agent]
        for number in range(mind.sensor + 1, mind.sensor + mind.sensors):
            sensor = known.sensors[number]
            if sensor.mode != PASSIVE and (sensor.due <= until or math.isnan(now)):
                if sensor.mode == SIGHT:
                    turns[sights], sights = number, sights + 1
                else:
                    turns[len(turns) // 2 + others], others = number, others + 1
                if not math.isnan(now):
                    # A first look or a long frame brings agents into step, so their next turn comes early.
                    sensor.due = now + sensor.interval * (
                        sensor.phase if in_step or sensor.due == -math.inf else 1
                    )
            soonest = min(soonest, sensor.due)
    clock[NEXT_TURN] = soonest
    return sights, others


@inner
def _lay_out(crowd: Crowd, members: Members, poses: Matrix, width: float) -> None:
    """Find each thing's middle, and enter it in a grid with cells of that width, unless that is 0."""
    for i in range(len(crowd.buckets) if width else 0):
        crowd.buckets[i] = -1
    for i in range(len(crowd.slots)):
        slot = crowd.slots[i]
        dx, dy = to_middle(members.things, poses, slot)
        crowd.middles[i, X], crowd.middles[i, Y] = x, y = poses[slot, X] + dx, poses[slot, Y] + dy
        if width and somewhere(x, y):
            bucket = bucket_of(cell_of(x, width), cell_of(y, width), crowd.buckets)
            crowd.links[i], crowd.buckets[bucket] = crowd.buckets[bucket], i


@inner
def _mark_near(crowd: Crowd, width: float, x: float, y: float, reach: float) -> None:
    """Set the bits of the things in reach. Bits keep the things' order, and list each once."""
    middles, most = crowd.middles, min(reach * reach, 16 * FAR * FAR)
    if not width or (2 * reach / width + 1) ** 2 > len(middles):
        for i in range(len(middles)):
            if (middles[i, X] - x) ** 2 + (middles[i, Y] - y) ** 2 <= most:
                crowd.near[i >> 6] |= 1 << (i & 63)
        return
    for column in range(cell_of(x - reach, width), cell_of(x + reach, width) + 1):
        for row in range(cell_of(y - reach, width), cell_of(y + reach, width) + 1):
            i = crowd.buckets[bucket_of(column, row, crowd.buckets)]
            while i >= 0:
                crowd.near[i >> 6] |= ((middles[i, X] - x) ** 2 + (middles[i, Y] - y) ** 2 <= most) << (
                    i & 63
                )
                i = crowd.links[i]


@inner
def _in_view(
    known: Knowledge, members: Members, scenery: Scenery, crowd: Crowd, sensor: Row, look: Row, first: int
) -> int:
    """Of the things that are marked as near, list those in view in `crowd.seen` from `first`. Returns the end."""
    eye, mind = (look.x, look.y, sensor.agent), known.minds[sensor.agent]
    for word in range(len(crowd.near)):
        bits, crowd.near[word] = crowd.near[word], 0
        while bits:
            i = 64 * word + lowest_bit(bits)
            bits &= bits - 1
            slot, x, y = crowd.slots[i], crowd.middles[i, X], crowd.middles[i, Y]
            if slot == sensor.agent or not in_cone(look, sensor.lose_range, x, y):
                continue
            thing = members.things[slot]
            if sensor.lose_range > sensor.range and not in_cone(look, sensor.range, x, y):
                at, there = find(known.rows, mind, thing.order, sensor.number, PERCEPT)
                if not there or known.rows[at].state != FOLLOWED:
                    continue
            if (
                sees_share(scenery, eye, x, y, slot, thing.shape, sensor.exposure)
                if sensor.exposure
                else sees_point(scenery, eye, x, y, slot)
            ):
                crowd.seen[first], first = slot, first + 1
    return first


@inner
def _keep(journal: Journal, sensor: Row, look: Row) -> None:
    """Keep the look in the first free row. One that repeats the last only renews it."""
    last = journal.looks[max(sensor.look, 0)]
    same_eye = last.x == look.x and last.y == look.y and last.range == look.range and last.cone == look.cone
    if sensor.look >= 0 and same_eye and last.ahead_x == look.ahead_x and last.ahead_y == look.ahead_y:
        last.time = look.time
    else:
        look.before, sensor.look = sensor.look, journal.used[LOOKS]
        journal.used[LOOKS] += 1


@kernel
def look(
    known: Knowledge,
    journal: Journal,
    members: Members,
    scenery: Scenery,
    crowd: Crowd,
    now: float,
    dt: float,
    ends: Ints,
    numbers: Ints,
    start: int,
) -> int:
    """Let some sights look, and take in what they see. Returns where it stopped for lack of room.

    If `ends` is not empty, what they see is only listed in `crowd.seen`, and `ends` says where each list ends.
    """
    poses, listed, width, finite = scenery.poses, 0, 0.0, 0
    for number in numbers[start:] if len(numbers) - start > _FEW else numbers[:0]:
        if known.sensors[number].lose_range < FAR:
            width, finite = width + known.sensors[number].lose_range, finite + 1
    width /= max(finite, 1)
    _lay_out(crowd, members, poses, width)
    for i in range(start, len(numbers)):
        sensor, journal.used[WANTED] = known.sensors[numbers[i]], 0
        if journal.used[LOOKS] == len(journal.looks) or listed + len(crowd.slots) > len(crowd.seen):
            return i
        view, agent = journal.looks[journal.used[LOOKS]], sensor.agent
        (dx, dy), facing = to_eye(members.things, poses, agent), facing_of(members, poses, agent)
        view.time, view.x, view.y = now, poses[agent, X] + dx, poses[agent, Y] + dy
        view.ahead_x, view.ahead_y = math.cos(facing), math.sin(facing)
        view.range, view.cone = sensor.range, sensor.cone
        end, placed = listed, somewhere(view.x, view.y)
        if placed:
            reach = sensor.lose_range * (1 + 4 * ALIKE) + 4 * rounding(view.x, view.y)
            _mark_near(crowd, width, view.x, view.y, reach)
            end = _in_view(known, members, scenery, crowd, sensor, view, listed)
        if len(ends):
            ends[i] = listed = end
        elif has_room(known, journal, known.minds[agent], end):
            for slot in crowd.seen[:end]:
                at_once = sensor.rate == math.inf or attitude_of(members, agent, slot) == FRIENDLY
                rate = math.inf if at_once else sensor.rate
                take_sighting(known, journal, members, poses, numbers[i], slot, rate, now, dt)
            end_look(known, journal, members.things, numbers[i], now)
        else:
            return i
        if placed:
            _keep(journal, sensor, view)
    return len(numbers)


@kernel
def since_seen(
    known: Knowledge,
    journal: Journal,
    scenery: Scenery,
    items: SpotTable,
    by: SpotTable,
    now: float,
    out: Floats,
) -> None:
    """For each item, the age of the latest look of one of its agent's `by` that has it in view."""
    for i in range(len(items)):
        item, age, longest = items[i], math.inf, -1.0
        for viewer in by[first_row(by, item.owner) : first_row(by, item.owner + 1)]:
            mind = known.minds[max(viewer.slot, 0)]
            for sensor in known.sensors[mind.sensor : mind.sensor + mind.sensors * (viewer.slot >= 0)]:
                longest, at = max(longest, sensor.memory if sensor.range else -1.0), sensor.look
                while at >= 0 and now - journal.looks[at].time < min(age, sensor.memory):
                    past = journal.looks[at]
                    if in_cone(past, past.range, item.x, item.y) and sees_point(
                        scenery, (past.x, past.y, sensor.agent), item.x, item.y, slot_of(item)
                    ):
                        age = now - past.time
                    at = past.before
        out[i] = min(age, longest) if longest >= 0 else math.nan
