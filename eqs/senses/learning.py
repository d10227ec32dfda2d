"""Changing what agents know: taking in findings, losing what a look has missed, and forgetting.

A kernel that finds too little room stops short, and says where. Its caller makes room and calls it again.
"""

import math

from eqs.base.compiled import Ints, Matrix, Row, inner, kernel
from eqs.base.tolerance import ALIKE
from eqs.geometry.tables import VX, VY, X, Y
from eqs.senses.tables import (
    AWARE,
    AWARENESS,
    EVENTS,
    FOLLOWED,
    FORGOTTEN,
    FRESH,
    GLIMPSED,
    HARM,
    LOOKS,
    LOST,
    NAMELESS,
    NEXT_LAPSE,
    NEXT_TURN,
    NO_KIND,
    NOTICED,
    PERCEPT,
    ROWS,
    SUSPECTED,
    WANTED,
    WENT,
    Journal,
    Knowledge,
    Looks,
    Minds,
    Rows,
    Sensors,
    awareness_at,
    find,
    first_of,
    is_stale,
    layer_of,
)
from eqs.things.members import FRIENDLY, Members, MemberTable, attitude_of, facing_of, slot_of
from eqs.things.questions import UNKNOWN

MOST_LOOKS = 4096
"""Of one sight. It bounds the room that an endless `memory` takes."""

ALMOST = 1 - 1e3 * ALIKE
"""An awareness above this is full, but for rounding."""


@inner
def has_room(known: Knowledge, journal: Journal, mind: Row, findings: int) -> bool:
    """For a mind to move once, and for each finding to add two rows and two events."""
    used = journal.used
    used[WANTED] = wanted = 2 * (mind.count + findings) + 4
    room: bool = used[ROWS] + wanted <= len(known.rows) and used[EVENTS] + wanted <= len(journal.events)
    return room and used[LOOKS] < len(journal.looks)


@inner
def _insert(rows: Rows, journal: Journal, mind: Row, at: int, key: int, slot: int, sense: int) -> int:
    """Open a row before `at`, and return where it is. A full block moves to the end, where it can grow."""
    used = journal.used
    if slot >= 0:
        journal.sensed[slot] = True
    if mind.count == mind.room:
        if mind.first + mind.room != used[ROWS]:
            for i in range(mind.count):
                rows[used[ROWS] + i] = rows[mind.first + i]
            at, mind.first, mind.room = at - mind.first + used[ROWS], used[ROWS], mind.count * 3 // 2
        mind.room += 1
        used[ROWS] = mind.first + mind.room
    for i in range(mind.first + mind.count, at, -1):
        rows[i] = rows[i - 1]
    mind.count += 1
    row = rows[at]
    row.key, row.slot, row.sense, row.kind, row.state, row.renewed = key, slot, sense, NO_KIND, LOST, 0
    row.time = row.level = row.rate = row.hostile = 0
    return at


@inner
def _change_mind(journal: Journal, agent: int) -> None:
    journal.answers[agent, :] = UNKNOWN
    journal.changes[agent] += 1


@inner
def _report(journal: Journal, what: int, sensor: int, key: int) -> None:
    event = journal.events[journal.used[EVENTS]]
    event.what, event.sensor, event.key = what, sensor, key
    journal.used[EVENTS] += 1


@inner
def _expiry(row: Row, sensor: Row) -> float:
    if row.state <= FRESH or row.rate > 0:
        return math.inf
    expiry: float = row.time + sensor.memory * (1 + ALIKE)
    return expiry


@inner
def _set_timer(journal: Journal, mind: Row, row: Row, sensor: Row) -> None:
    mind.lapses = min(mind.lapses, _expiry(row, sensor))
    journal.clock[NEXT_LAPSE] = min(journal.clock[NEXT_LAPSE], mind.lapses)


@inner
def _observe(row: Row, members: Members, poses: Matrix, now: float) -> None:
    slot = slot_of(row)
    row.x, row.y, row.vx, row.vy = poses[slot, X], poses[slot, Y], poses[slot, VX], poses[slot, VY]
    row.facing, row.time, row.renewed = facing_of(members, poses, slot), now, 1


@inner
def take_sighting(
    known: Knowledge,
    journal: Journal,
    members: Members,
    poses: Matrix,
    number: int,
    slot: int,
    rate: float,
    now: float,
    dt: float,
) -> None:
    """A sensor has a thing in view. It is noticed once the awareness, which rises at `rate`, is full."""
    rows, sensor, key = known.rows, known.sensors[number], members.things[slot].order
    mind = known.minds[sensor.agent]
    at, there = find(rows, mind, key, sensor.number, PERCEPT)
    followed = there and rows[at].state == FOLLOWED
    if rate == 0 and not followed:
        return
    if rate < math.inf:
        held, suspected = find(rows, mind, key, sensor.number, AWARENESS)
        if not suspected:
            held = _insert(rows, journal, mind, held, key, slot, sensor.number)
        row = rows[held]
        level = 1.0 if followed else awareness_at(row, now)
        if level == 0:
            _report(journal, SUSPECTED, number, key)
        if row.rate <= 0:  # It came into view some time since the last look; only this frame is certain.
            level += max(rate * dt, ALIKE)
            _change_mind(journal, sensor.agent)
        row.level, row.rate = min(level, 1.0), rate if rate > 0 else max(abs(row.rate), ALIKE)
        row.state = AWARE if level > ALMOST else GLIMPSED
        _observe(row, members, poses, now)
        if row.state == GLIMPSED:
            # Look again when it is full.
            sensor.due = min(sensor.due, now + (1 - level) / rate + dt * ALMOST**2)
            journal.clock[NEXT_TURN] = min(journal.clock[NEXT_TURN], sensor.due)
            return
        at, there = find(rows, mind, key, sensor.number, PERCEPT)
    if not there:
        at = _insert(rows, journal, mind, at, key, slot, sensor.number)
    if rows[at].state == LOST:
        _report(journal, NOTICED, number, key)
        _change_mind(journal, sensor.agent)
        held, suspected = find(rows, mind, key, sensor.number, AWARENESS)
        if suspected:
            rows[held].state = AWARE
    rows[at].state, rows[at].kind = FOLLOWED, NO_KIND
    _observe(rows[at], members, poses, now)


@inner
def _nameless_key(rows: Rows, mind: Row, x: float, y: float) -> int:
    key = NAMELESS
    for row in rows[first_of(rows, mind, NAMELESS) : mind.first + mind.count]:
        if row.x == x and row.y == y:
            return int(row.key)
        key = row.key + 1
    return key


@inner
def _take_clue(known: Knowledge, journal: Journal, number: int, clue: Row, now: float) -> None:
    """A clue is FRESH if it is sensed now, and LOST if it is hearsay. It counts unless newer is known."""
    rows, sensor = known.rows, known.sensors[number]
    mind, layer = known.minds[sensor.agent], layer_of(clue.state)
    key = clue.key if clue.slot >= 0 else _nameless_key(rows, mind, clue.x, clue.y)
    at, there = find(rows, mind, key, sensor.number, layer)
    if clue.time < now - sensor.memory or (there and rows[at].time > clue.time):
        return
    if layer == HARM:  # Hits that will be forgotten together share a row.
        there = there and (rows[at].time == clue.time or sensor.memory == math.inf)
    if there and rows[at].state == FOLLOWED and rows[at].renewed:
        return
    if not there:
        at = _insert(rows, journal, mind, at, key, slot_of(clue), sensor.number)
    row = rows[at]
    if layer == PERCEPT and (not there or (row.state == LOST and clue.state == FRESH)):
        _report(journal, NOTICED, number, key)
    row.x, row.y, row.facing, row.vx, row.vy = clue.x, clue.y, clue.facing, clue.vx, clue.vy
    row.time, row.kind, row.state, row.renewed = clue.time, clue.kind, clue.state, clue.state == FRESH
    row.level += clue.level
    _change_mind(journal, sensor.agent)
    _set_timer(journal, mind, row, sensor)


@inner
def end_look(known: Knowledge, journal: Journal, things: MemberTable, number: int, now: float) -> None:
    """A sensor loses what it has not just found."""
    sensor = known.sensors[number]
    mind = known.minds[sensor.agent]
    for row in known.rows[mind.first : mind.first + mind.count]:
        if row.sense != sensor.number or is_stale(row, things):
            continue
        if row.renewed:
            row.renewed = 0
        elif row.state <= FRESH:
            row.state = LOST
            _change_mind(journal, sensor.agent)
            _report(journal, WENT, number, row.key)
            _set_timer(journal, mind, row, sensor)
        elif row.rate > 0:  # From what it is now, the awareness falls as fast as it rose.
            level = min(awareness_at(row, now), ALMOST)
            row.level, row.rate = level + row.rate * (now - row.time), -row.rate
            _set_timer(journal, mind, row, sensor)


@kernel
def learn(
    known: Knowledge,
    journal: Journal,
    members: Members,
    poses: Matrix,
    findings: Rows,
    teller: int,
    ends_look: bool,
    now: float,
    dt: float,
    numbers: Ints,
    start: int,
) -> int:
    """Give all the findings to each of some sensors; with a `teller`'s slot, only to those of its friends."""
    for i in range(start, len(numbers)):
        agent = known.sensors[numbers[i]].agent
        if teller >= 0 and (agent == teller or attitude_of(members, teller, agent) != FRIENDLY):
            continue
        if not has_room(known, journal, known.minds[agent], len(findings)):
            return i
        for found in findings:
            if found.slot == agent or is_stale(found, members.things):
                continue
            if found.state == FOLLOWED:
                slot = slot_of(found)
                take_sighting(known, journal, members, poses, numbers[i], slot, found.rate, now, dt)
            else:
                _take_clue(known, journal, numbers[i], found, now)
        if ends_look:
            end_look(known, journal, members.things, numbers[i], now)
    return len(numbers)


@inner
def _has_stale(rows: Rows, mind: Row, things: MemberTable) -> bool:
    stale = False
    for row in rows[mind.first : mind.first + mind.count]:
        stale |= is_stale(row, things)
    return stale


@kernel
def lapse(
    known: Knowledge, journal: Journal, things: MemberTable, now: float, purge: bool, agents: Ints, start: int
) -> int:
    """Forget what was sensed too long ago; with `purge`, also the things that have been removed."""
    if start == 0:
        journal.clock[NEXT_LAPSE] = math.inf
    for i in range(start, len(agents)):
        mind = known.minds[agents[i]]
        if mind.lapses < now or (purge and _has_stale(known.rows, mind, things)):
            journal.used[WANTED] = mind.count
            if journal.used[EVENTS] + mind.count > len(journal.events):
                return i
            end, mind.count, mind.lapses = mind.first + mind.count, 0, math.inf
            for at in range(mind.first, end):
                row = known.rows[at]
                expiry = _expiry(row, known.sensors[mind.sensor + row.sense])
                if expiry < now or is_stale(row, things):
                    _change_mind(journal, agents[i])
                    if row.state <= LOST:
                        _report(journal, FORGOTTEN, mind.sensor + row.sense, row.key)
                else:
                    known.rows[mind.first + mind.count] = row
                    mind.count, mind.lapses = mind.count + 1, min(mind.lapses, expiry)
        journal.clock[NEXT_LAPSE] = min(journal.clock[NEXT_LAPSE], mind.lapses)
    return len(agents)


@kernel
def repack_rows(minds: Minds, old: Rows, new: Rows) -> int:
    """Copy the blocks end to end, each with a quarter to spare. Returns the rows taken."""
    used = 0
    for mind in minds:
        for i in range(mind.count):
            new[used + i] = old[mind.first + i]
        mind.first, mind.room = used, mind.count * 5 // 4
        used += mind.room
    return used


@kernel
def repack_looks(sensors: Sensors, old: Looks, now: float, new: Looks) -> int:
    """Copy the looks that are still remembered: each sensor's together, the oldest first."""
    used = 0
    for sensor in sensors:
        count, at = 0, sensor.look
        while at >= 0 and old[at].time >= now - sensor.memory and count < MOST_LOOKS:
            count, at = count + 1, old[at].before
        at = sensor.look
        for i in range(used + count - 1, used - 1, -1):
            new[i] = old[at]
            new[i].before, at = i - 1 if i > used else -1, old[at].before
        used += count
        sensor.look = used - 1 if count else -1
    return used
