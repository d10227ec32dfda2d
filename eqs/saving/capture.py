"""Writing what a world knows as plain data."""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from eqs.base.compiled import Ints, Matrix, Row, inner, kernel
from eqs.saving.format import COLUMNS, VERSION, plain, spelled_out
from eqs.senses.learning import MOST_LOOKS
from eqs.senses.tables import NAMELESS, Knowledge, Looks, is_stale
from eqs.things.members import Members
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.world import World

Data = dict[str, Any]
_WIDTHS = tuple(map(len, COLUMNS.values()))


def save(world: World) -> Data:
    """All of it, as plain data."""
    data = capture(world) | {"claims": _claims(world), "last_picks": _last_picks(world)}
    return data | {name: spelled_out(data[name]) for name in COLUMNS}


def capture(world: World, looks_since: float = -math.inf) -> Data:
    """`save`, but quick: the tables are arrays, and claims and last picks are left out.

    Whoever has kept the looks of earlier captures needs only those made since. It does no harm to load one twice.
    """
    things, perception = world.things, world.perception
    memory, broadcasts = perception.memory, perception.broadcasts
    tables = _tables(world, looks_since)
    tables[0][:, 1] = [thing.draws for thing in things]
    return {
        "version": VERSION,
        "time": world.time,
        "last_dt": perception.last_dt,
        "seed": world.seed,
        "added": world.roster.ever_added,
        "names": [name if type(name := thing.name) is str else plain(name) for thing in things],
        "classes": [kind.__name__ for kind in memory.classes],
        "kinds": list(map(plain, memory.kinds)),
        **dict(zip(COLUMNS, tables, strict=True)),
        "noises": [
            {"at": list(at), "loudness": loudness, "source": _order(source), "kind": plain(kind)}
            for at, loudness, source, kind in broadcasts.noises
        ],
        "hits": [
            {"victim": victim.order, "by": _order(by), "at": list(at), "facing": facing, "amount": amount}
            for victim, by, at, facing, amount in broadcasts.hits
            if victim.slot >= 0
        ],
        "events": [
            {"kind": kind, "agent": agent.order, "thing": _order(thing), "sense": sense.__name__}
            for kind, agent, thing, sense in memory.coming
            if agent.slot >= 0 and (thing is None or thing.slot >= 0)
        ],
        "attitudes": [
            {"team": _team(team, things), "other": _team(other, things), "attitude": attitude.value}
            for (team, other), attitude in world.roster.attitudes.items()
        ],
        "claims": [],
        "last_picks": [],
    }


def _order(thing: Thing | None) -> int | None:
    return None if thing is None or thing.slot < 0 else thing.order


def _team(team: Hashable, things: list[Thing]) -> Any:
    """A team that is an object of the game's is best known by a member."""
    data = plain(team)
    if isinstance(data, dict) and "object" in data:
        return next(({"member": thing.order} for thing in things if thing.team == team), data)
    return data


def _claims(world: World) -> list[Data]:
    return [
        {
            "agent": claim.holder.order,
            "query": claim.key,
            "at": list(claim.position),
            "radius": claim.radius,
            "thing": _order(claim.thing),
            "believed": claim.believed,
        }
        for claim in world.claims
        if isinstance(claim.key, str)
    ]


def _last_picks(world: World) -> list[Data]:
    return [
        {
            "agent": agent.order,
            "query": name,
            "asked": last.fingerprint(),
            "option": last.option,
            "generator": last.origin,
            "at": list(last.position),
            "thing": _order(last.thing),
        }
        for agent, lasts in world.last_picks.items()
        for name, last in lasts.items()
        if isinstance(name, str) and (last.thing is None or last.thing.slot >= 0)
    ]


def _tables(world: World, looks_since: float) -> list[Matrix]:
    memory, slots = world.perception.memory, world.roster.everyone().slots
    given = memory.known, memory.journal.looks, world.roster.members, slots, memory.now, looks_since
    counts = _dump(*given, *_NO_ROOM)
    tables = list(map(np.empty, zip(counts, _WIDTHS, strict=True)))
    _dump(*given, *tables)
    return tables


_NO_ROOM = [np.empty((0, width)) for width in _WIDTHS]


@inner
def _dump_looks(past: Looks, sensor: Row, agent: int, since: float, looks: Matrix, first: int) -> int:
    """Oldest first. Returns the end of them."""
    end, at = first, sensor.look
    while at >= 0 and past[at].time >= since and end - first < MOST_LOOKS:
        end, at = end + 1, past[at].before
    at = sensor.look
    for i in range(end - 1 if len(looks) else -1, first - 1, -1):
        look, out = past[at], looks[i]
        out[0], out[1], out[2], out[3], out[4] = agent, sensor.number, look.time, look.x, look.y
        out[5], out[6], out[7], out[8], at = look.ahead_x, look.ahead_y, look.range, look.cone, look.before
    return end


@kernel
def _dump(
    known: Knowledge,
    past: Looks,
    members: Members,
    slots: Ints,
    now: float,
    looks_since: float,
    things: Matrix,
    senses: Matrix,
    memories: Matrix,
    looks: Matrix,
) -> tuple[int, int, int, int]:
    """Count each table's rows, and write them, in the order of `COLUMNS`, if there is room."""
    sense_count = memory_count = look_count = 0
    for i in range(len(slots)):
        mind, agent = known.minds[slots[i]], members.things[slots[i]].order
        if len(things):
            things[i, 0], things[i, 2], things[i, 3] = (
                agent,
                members.facings[slots[i]],
                members.faced_at[slots[i]],
            )
        for sensor in known.sensors[mind.sensor + 1 : mind.sensor + mind.sensors]:
            if len(senses):
                out = senses[sense_count]
                out[0], out[1], out[2], out[3] = agent, sensor.number, sensor.kind, sensor.due
            since = max(looks_since, now - sensor.memory)
            sense_count, look_count = (
                sense_count + 1,
                _dump_looks(past, sensor, agent, since, looks, look_count),
            )
        for row in known.rows[mind.first : mind.first + mind.count]:
            if is_stale(row, members.things):
                continue
            if len(memories):
                out, thing = memories[memory_count], row.key if row.slot >= 0 else NAMELESS - 1 - row.key
                out[0], out[1], out[2], out[3], out[4] = agent, row.sense, thing, row.state, row.kind
                out[5], out[6], out[7], out[8], out[9] = row.x, row.y, row.facing, row.vx, row.vy
                out[10], out[11], out[12] = row.time, row.level, row.rate
            memory_count += 1
    return len(slots), sense_count, memory_count, look_count
