"""Putting a saved game into a world."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from eqs.saving.reading import SavedGame
from eqs.senses.perception import Perception
from eqs.senses.tables import LOOK, NAMELESS, ROW

if TYPE_CHECKING:
    from eqs.world import World


def read(data: object, world: World) -> SavedGame:
    try:
        return SavedGame(data, world)
    except KeyError as error:
        raise ValueError(f"cannot load the saved game: it lacks {error}") from None
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"cannot load the saved game: {error}") from None


def restore(game: SavedGame, world: World) -> None:
    """Things get their saved orders back, since ties, turns and random streams go by those."""
    roster, things = world.roster, list(game.things.values())
    senses = [thing.senses for thing in things]
    world.time, world.seed = game.time, game.seed
    roster.reorder(game.things, game.added)
    slots = roster.everyone().slots
    roster.facings[slots], roster.faced_at[slots] = game.own["facing"], game.own["faced_at"]
    roster.reset_attitudes()
    for attitude in game.attitudes:
        roster.set_attitude(*attitude)

    world.perception = Perception(world.geometry, world.paths, roster)
    world.last_picks.clear()
    for thing, own, draws in zip(things, senses, game.own["draws"].tolist(), strict=True):
        thing.draws = draws
        world.perception.add(thing, own)
        world.claims.release(thing)
    _restore_senses(game, world.perception)
    for claim in game.claims:
        world.claims.put(claim.holder, claim.key, claim)
    for agent, name, pick in game.last_picks:
        world.last_picks.setdefault(agent, {})[name] = pick


def _restore_senses(game: SavedGame, perception: Perception) -> None:
    memory, orders = perception.memory, game.own["order"]
    memory.now, perception.last_dt = game.time, game.last_dt
    memory.coming.extend(game.events)
    perception.broadcasts.noises, perception.broadcasts.hits = game.noises, game.hits
    slots = np.array([thing.slot for thing in game.things.values()], np.int64)
    first_sensors, sensors = memory.known.minds["sensor"][slots], memory.known.sensors

    numbers = first_sensors[orders.searchsorted(game.senses["agent"])] + game.senses["sense"]
    sensors["due"][numbers] = np.minimum(game.senses["due"], game.time + sensors["interval"][numbers])

    looks = np.zeros(len(game.looks["time"]), LOOK)
    for column in game.looks.keys() - {"agent", "sense"}:
        looks[column] = game.looks[column]
    memory.set_looks(first_sensors[orders.searchsorted(game.looks["agent"])] + game.looks["sense"], looks)

    saved = game.memories
    rows, named = np.zeros(len(saved["thing"]), ROW), saved["thing"] >= 0
    for column in saved.keys() - {"agent", "thing", "kind"}:
        rows[column] = saved[column]
    rows["kind"] = np.array(list(map(memory.kind_number, game.kinds)), np.int64)[saved["kind"]]
    rows["key"], rows["slot"] = np.where(named, saved["thing"], NAMELESS - 1 - saved["thing"]), -1
    rows["slot"][named] = slots[orders.searchsorted(saved["thing"][named])]
    by_agent = np.argsort(saved["agent"], kind="stable")
    bounds = saved["agent"][by_agent].searchsorted([*orders, game.added]).tolist()
    for thing, (first, end) in zip(game.things.values(), pairwise(bounds), strict=True):
        if end > first:
            perception.set_rows(thing, rows.take(by_agent[first:end]))
