"""Reading what agents know, without making an object of it."""

import math

from eqs.base.compiled import Bools, Floats, Ints, Matrix, Row, inner, kernel
from eqs.base.tables import SpotTable
from eqs.base.tolerance import somewhere
from eqs.geometry.tables import VX, VY, X, Y
from eqs.senses.learning import ALMOST
from eqs.senses.tables import (
    AWARE,
    FOLLOWED,
    FRESH,
    GLIMPSE,
    GLIMPSED,
    HARMED,
    LOST,
    NAMELESS,
    Knowledge,
    Rows,
    awareness_at,
    first_of,
    is_stale,
)
from eqs.things.members import HOSTILE, Members, MemberTable, attitude_of, facing_of, slot_of
from eqs.things.questions import NO, UNKNOWN, YES, Answers

EITHER = -1
"""For `active` and `hostile`, which are otherwise 0 or 1."""


@inner
def has_sense(known: Knowledge, wanted: Bools, agent: int) -> bool:
    mind, found = known.minds[agent], False
    for number in range(mind.sensor, mind.sensor + mind.sensors):
        found |= wanted[known.sensors[number].kind]
    return found


@inner
def _surest(known: Knowledge, mind: Row, wanted: Bools, at: int) -> tuple[int, int, int]:
    """Of the rows with the key of row `at`: the percept that counts and a glimpse, or -1 for each; and their end."""
    rows, key, best, glimpse = known.rows, known.rows[at].key, -1, -1
    while at < mind.first + mind.count and rows[at].key == key:
        row = rows[at]
        if wanted[known.sensors[mind.sensor + row.sense].kind]:
            if row.state == GLIMPSED and (glimpse < 0 or row.time > rows[glimpse].time):
                glimpse = at
            elif row.state <= LOST and (
                best < 0
                or row.state < rows[best].state
                or (row.state == rows[best].state == LOST and row.time > rows[best].time)
            ):
                best = at
        at += 1
    outdated = (
        best >= 0 and glimpse >= 0 and (rows[best].state == FOLLOWED or rows[best].time > rows[glimpse].time)
    )
    return best, -1 if outdated else glimpse, at


@inner
def recall_one(
    known: Knowledge,
    members: Members,
    agent: int,
    wanted: Bools,
    active: int,
    hostile: int,
    now: float,
    out: Rows,
    count: int,
) -> int:
    """Add an agent's percepts to the `count` that are in `out`, as far as there is room, and return the sum.

    `wanted` says which classes of sense count. A glimpse comes out as a place that is remembered.
    """
    mind = known.minds[agent]
    at = mind.first
    while at < mind.first + mind.count:
        best, glimpse, at = _surest(known, mind, wanted, at)
        for source in (best, glimpse):
            if source < 0 or is_stale(known.rows[source], members.things):
                continue
            row = known.rows[source]
            named = source == best and row.slot >= 0
            enemy = named and attitude_of(members, agent, slot_of(row)) == HOSTILE
            if active == (row.state > FRESH) or hostile == (not enemy):
                continue
            if count < len(out):
                out[count] = row
                found = out[count]
                found.sense, found.hostile = known.sensors[mind.sensor + row.sense].kind, enemy
                if row.state <= FRESH:
                    found.time = now
                if source == glimpse:
                    found.key, found.slot, found.kind, found.state = NAMELESS, -1, GLIMPSE, LOST
            count += 1
    return count


@inner
def follow(row: Row, members: Members, poses: Matrix) -> None:
    """Bring a recalled percept of a thing in view to where that is now."""
    if row.state == FOLLOWED:
        slot = slot_of(row)
        row.x, row.y, row.vx, row.vy = poses[slot, X], poses[slot, Y], poses[slot, VX], poses[slot, VY]
        row.facing = facing_of(members, poses, slot)


@kernel
def recall(
    known: Knowledge,
    members: Members,
    agent: int,
    wanted: Bools,
    active: int,
    hostile: int,
    now: float,
    out: Rows,
) -> int:
    """How many percepts an agent has; -1 if it has no such sense."""
    if not has_sense(known, wanted, agent):
        return -1
    return recall_one(known, members, agent, wanted, active, hostile, now, out, 0)


@kernel
def answer(
    known: Knowledge,
    members: Members,
    wanted: Bools,
    active: int,
    hostile: int,
    answers: Answers,
    column: int,
    first: int,
    end: int,
) -> None:
    """Say whether the agents in a range of slots have any percept, where that is not yet known."""
    for agent in range(first, min(end, len(known.minds))):
        if answers[agent, column] == UNKNOWN and has_sense(known, wanted, agent):
            count = recall_one(known, members, agent, wanted, active, hostile, 0.0, known.rows[:0], 0)
            answers[agent, column] = YES if count else NO


@kernel
def recall_places(
    known: Knowledge,
    members: Members,
    poses: Matrix,
    agents: Ints,
    wanted: Bools,
    active: int,
    hostile: int,
    now: float,
    out: Rows,
    spots: SpotTable,
) -> int:
    """The percepts that are somewhere, as rows and as spots. Returns how many, or the room that it needs,
    or -1 less the number of an agent that has no such sense."""
    count = 0
    for owner in range(len(agents)):
        agent = agents[owner]
        if agent < 0 or members.things[agent].order < 0:
            continue
        if not has_sense(known, wanted, agent):
            return -1 - owner
        end = recall_one(known, members, agent, wanted, active, hostile, now, out, count)
        if end > len(out):
            count = end
            continue
        for at in range(count, end):
            follow(out[at], members, poses)
            if somewhere(out[at].x, out[at].y):
                out[count] = out[at]
                row, spot = out[count], spots[count]
                spot.x, spot.y, spot.facing, spot.slot = row.x, row.y, row.facing, row.slot
                spot.owner, spot.note, spot.index = owner, 0, 0
                count += 1
    return count


@inner
def _first_about(known: Knowledge, things: MemberTable, mind: Row, item: Row) -> int:
    """A mind's first row about an item's thing, or about its place if it has none; or -1."""
    if item.slot >= 0:
        key = things[item.slot].order
        at = first_of(known.rows, mind, key)
        return at if at < mind.first + mind.count and known.rows[at].key == key else -1
    for at in range(mind.first, mind.first + mind.count):
        row = known.rows[at]
        if row.x == item.x and row.y == item.y and (row.slot < 0 or row.state == GLIMPSED):
            return at
    return -1


@kernel
def ages(
    known: Knowledge,
    things: MemberTable,
    items: SpotTable,
    agents: Ints,
    wanted: Bools,
    active: int,
    now: float,
    out: Floats,
) -> int:
    """Seconds since each item's agent sensed it; NaN if it does not know of it, or not as `active` asks.

    Returns the slot of an agent that has no such sense, or -1.
    """
    for i in range(len(items)):
        agent, out[i] = agents[items[i].owner], math.nan
        if agent < 0 or things[agent].order < 0:
            continue
        if not has_sense(known, wanted, agent):
            return int(agent)
        at = _first_about(known, things, known.minds[agent], items[i])
        if at >= 0:
            best, glimpse, _ = _surest(known, known.minds[agent], wanted, at)
            at = glimpse if items[i].slot < 0 and known.rows[at].slot >= 0 else best
        if at >= 0 and active != (known.rows[at].state > FRESH):
            out[i] = now - known.rows[at].time if known.rows[at].state > FRESH else 0.0
    return -1


@kernel
def harms(
    known: Knowledge, things: MemberTable, items: SpotTable, agents: Ints, wanted: Bools, out: Floats
) -> int:
    """Returns the slot of an agent that has no such sense as is `wanted`, or -1."""
    for i in range(len(items)):
        agent = agents[items[i].owner]
        if agent >= 0 and things[agent].order >= 0 and not has_sense(known, wanted, agent):
            return int(agent)
        mind = known.minds[max(agent, 0)]
        first = _first_about(known, things, mind, items[i]) if agent >= 0 else -1
        out[i] = 0.0 if items[i].slot >= 0 or first >= 0 else math.nan
        if first >= 0:
            for row in known.rows[first : first_of(known.rows, mind, known.rows[first].key + 1)]:
                out[i] += row.level if row.state == HARMED else 0.0
    return -1


@kernel
def awareness(known: Knowledge, agent: int, key: int, now: float) -> float:
    """Only a look makes it full."""
    mind, most = known.minds[agent], 0.0
    for row in known.rows[first_of(known.rows, mind, key) : first_of(known.rows, mind, key + 1)]:
        if row.state == FOLLOWED:
            return 1.0
        if GLIMPSED <= row.state <= AWARE:
            most = max(most, min(awareness_at(row, now), ALMOST))
    return most


@kernel
def as_hearsay(percepts: Rows, members: Members, poses: Matrix) -> int:
    """Turn recalled percepts into hearsay, in place, and return how many there are. A glimpse is not passed on."""
    count = 0
    for row in percepts:
        follow(row, members, poses)
        if row.kind != GLIMPSE and somewhere(row.x, row.y):
            row.state, row.level, percepts[count] = LOST, 0, row
            count += 1
    return count
