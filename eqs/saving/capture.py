"""Writing what a world knows as plain data."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from eqs.saving.format import COLUMNS, VERSION, plain, spelled_out
from eqs.saving.ledger import Ledger, tables_of
from eqs.things.thing import Thing

if TYPE_CHECKING:
    from eqs.world import World

Data = dict[str, Any]


def save(world: World) -> Data:
    things, memory, members = world.things, world.perception.memory, world.roster.members
    ledger, slots = Ledger(memory, members), world.roster.everyone().slots
    looks = ledger.enter(memory, members, slots)
    tables, _ = tables_of(ledger.cells.numbers, ledger.sizes, slots.tolist())
    own = tables["things"][:, : len(COLUMNS["things"])]
    own[:, 1] = [thing.draws for thing in things]
    return {
        **circumstances(world),
        "time": world.time,
        "names": [plain(thing.name) for thing in things],
        **{name: spelled_out(table) for name, table in (tables | {"things": own, "looks": looks}).items()},
        "claims": _claims(world),
        "last_picks": _last_picks(world),
    }


def circumstances(world: World) -> Data:
    """The part of a saved game that is no one thing's, but for the time."""
    perception = world.perception
    memory, broadcasts = perception.memory, perception.broadcasts
    return {
        "version": VERSION,
        "last_dt": perception.last_dt,
        "seed": world.seed,
        "added": world.roster.ever_added,
        "classes": [kind.__name__ for kind in memory.classes],
        "kinds": list(map(plain, memory.kinds)),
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
            {"team": _team(team, world), "other": _team(other, world), "attitude": attitude.value}
            for (team, other), attitude in world.roster.attitudes.items()
        ],
    }


def _order(thing: Thing | None) -> int | None:
    return None if thing is None or thing.slot < 0 else thing.order


def _team(team: Hashable, world: World) -> Any:
    """A team that is an object of the game's is best known by a member."""
    data = plain(team)
    if isinstance(data, dict) and "object" in data:
        return next(({"member": thing.order} for thing in world.things if thing.team == team), data)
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
