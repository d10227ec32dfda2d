"""Who holds which spot or thing."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from eqs.base.checks import Point
from eqs.base.compiled import Ints, Row, inner, kernel
from eqs.base.tables import SPOT, SpotTable, grown
from eqs.base.tolerance import ALIKE, rounding
from eqs.geometry.neighbours import (
    Narrowing,
    box_round,
    buckets_for,
    cell_width,
    chain_disc,
    empty_out,
    first_link,
    grid_for,
)
from eqs.things.members import MemberTable
from eqs.things.thing import Thing

_CLAIM = np.dtype([("x", "f8"), ("y", "f8"), ("radius", "f8"), ("holder", "i8"), ("thing", "i8")])
_ClaimTable = Annotated[NDArray[Any], _CLAIM]
_Room = tuple[Ints, Ints, Ints]
"""For the rows of the claims that are near some items, and for a grid of those."""
NOBODY = -1


@dataclass(frozen=True, eq=False, slots=True)
class Claim:
    holder: Thing
    key: Hashable
    """That of the query which made it."""
    position: Point
    radius: float
    thing: Thing | None
    believed: bool = False
    """Whether the thing was picked from percepts, and so is where its holder believes it to be."""


class ClaimBook:
    """At most one claim for each agent and key. A table mirrors them, row for row, for the kernel."""

    def __init__(self) -> None:
        self._held: dict[Thing, dict[Hashable, Claim]] = {}
        self._on: dict[Thing, dict[Claim, None]] = {}
        self._claims: list[Claim] = []
        self._rows: dict[Claim, int] = {}
        self._table: _ClaimTable = np.empty(0, _CLAIM)
        self._room: _Room = np.empty(0, np.int64), *grid_for(0)

    def __iter__(self) -> Iterator[Claim]:
        return iter(self._claims)

    def all(self) -> list[Claim]:
        """In the order in which their holders were added."""
        return sorted(self._claims, key=lambda claim: (claim.holder.order, claim.position))

    def held_by(self, ranks: Ints, narrow: Narrowing) -> tuple[SpotTable, dict[int, Claim]]:
        """The claims of slots whose `ranks` are not -1, in that order, as places whose `index` is the holder's slot.

        Also gives the claims on things, by their rows. Those move, so they are not narrowed.
        """
        table = self._table[: len(self._claims)]
        theirs, still = ranks[table["holder"]] >= 0, table["thing"] == NOBODY
        rows, points = (
            np.flatnonzero(theirs & still),
            table.view(np.float64).reshape(-1, _CLAIM.itemsize // 8),
        )
        rows = np.concatenate([narrow(points, rows, table["holder"][rows]), np.flatnonzero(theirs > still)])
        rows = rows[np.lexsort((table["y"][rows], table["x"][rows], ranks[table["holder"][rows]]))]
        table, places = table.take(rows), np.zeros(len(rows), SPOT)
        places["x"], places["y"], places["index"] = table["x"], table["y"], table["holder"]
        places["slot"] = places["note"] = NOBODY
        return places, {
            row: self._claims[rows[row]] for row in np.flatnonzero(table["thing"] != NOBODY).tolist()
        }

    def holders(self, agents: Iterable[Thing]) -> Iterator[Thing]:
        """Those of the agents that hold any claim."""
        return filter(self._held.get, agents)

    def get(self, agent: Thing, key: Hashable) -> Claim | None:
        held = self._held.get(agent)
        return held.get(key) if held else None

    def put(self, agent: Thing, key: Hashable, claim: Claim | None) -> None:
        """Replace the agent's claim under that key; None frees it. What is removed holds and bears none."""
        if old := self.get(agent, key):
            self.drop(old)
        slot = NOBODY if claim is None or claim.thing is None else claim.thing.slot
        if claim is None or agent.slot < 0 or (claim.thing is not None and slot < 0):
            return
        self._held.setdefault(agent, {})[key] = claim
        if claim.thing is not None:
            self._on.setdefault(claim.thing, {})[claim] = None
        self._rows[claim] = row = len(self._claims)
        self._claims.append(claim)
        if row == len(self._table):
            self._table = grown(self._table, row + 1)
            self._room = np.empty(len(self._table), np.int64), *grid_for(len(self._table))
        self._table[row] = (*claim.position, claim.radius, agent.slot, slot)

    def drop(self, claim: Claim) -> None:
        """Free a claim, if it still stands."""
        if (row := self._rows.pop(claim, None)) is None:
            return
        del self._held[claim.holder][claim.key]
        if claim.thing is not None:
            del self._on[claim.thing][claim]
        if (last := self._claims.pop()) is not claim:
            self._claims[row], self._rows[last] = last, row
            self._table[row] = self._table.item(len(self._claims))

    def release(self, agent: Thing) -> None:
        for claim in list(self._held.get(agent, {}).values()):
            self.drop(claim)

    def forget(self, thing: Thing) -> None:
        """Free what a removed thing held, and the claims on it."""
        for claim in [*self._held.get(thing, {}).values(), *self._on.get(thing, ())]:
            self.drop(claim)
        self._held.pop(thing, None)
        self._on.pop(thing, None)

    def covering(self, agent: Thing, items: SpotTable, limit: int) -> dict[int, Thing]:
        """Of one agent's items, the `index` of each that `limit` other agents have claimed, with one of those."""
        count, things = len(self._claims), agent.world.roster.members.things
        found = np.empty(len(items) * limit if limit <= count else 0, np.int64)
        if not len(found) or not _find_claims(
            self._table[:count], agent.slot, things, items, self._room, found
        ):
            return {}
        last = found[limit - 1 :: limit]
        rows = (last != NOBODY).nonzero()[0]
        return {
            index: self._claims[claim].holder
            for index, claim in zip(items["index"][rows].tolist(), last[rows].tolist(), strict=True)
        }


@inner
def _enter(claims: _ClaimTable, row: int, found: Ints) -> None:
    """Add a claim to those found for an item, if there is room and its holder is not among them."""
    for k in range(len(found)):
        if found[k] == NOBODY or claims[found[k]].holder == claims[row].holder:
            found[k] = row
            return


@inner
def _reach(claim: Row) -> float:
    reach: float = claim.radius * (1 + ALIKE) + rounding(claim.x, claim.y)
    return reach


@inner
def _list_near(claims: _ClaimTable, agent: int, items: SpotTable, near: Ints) -> tuple[int, float]:
    """List the other agents' claims that may cover any item, the last first. Returns how many, and their most reach."""
    (x0, y0, x1, y1), count, most, has_things = box_round(items, 0.0), 0, 0.0, False
    for item in items:
        has_things |= item.slot >= 0
    for row in range(len(claims) - 1, -1, -1):
        claim = claims[np.uint64(row)]
        away = max(max(x0 - claim.x, claim.x - x1), max(y0 - claim.y, claim.y - y1))
        if (away <= _reach(claim) if claim.thing == NOBODY else has_things) and claim.holder != agent:
            near[count], count, most = row, count + 1, max(most, _reach(claim))
    return count, most


@kernel
def _find_claims(
    claims: _ClaimTable, agent: int, things: MemberTable, items: SpotTable, room: _Room, found: Ints
) -> bool:
    """Fill each item's share of `found` with the rows of other agents' claims on it. False if there are none."""
    (near, all_buckets, links), limit, any_found = room, len(found) // len(items), False
    count, most = _list_near(claims, agent, items, near)
    buckets, width = all_buckets[: buckets_for(count)], cell_width(most)
    empty_out(buckets)
    empty_out(found)
    for k in range(count):  # A claim on a thing lies in a cell of its own, which that thing's slot names.
        claim = claims[near[k]]
        if claim.thing == NOBODY:
            chain_disc(k, claim.x, claim.y, width, buckets, links)
        else:
            chain_disc(k, claim.thing + 0.5, 0.5, 1.0, buckets, links)
    for i in range(len(items) if count else 0):
        item, own = items[i], found[i * limit : (i + 1) * limit]
        # Whoever stands on claimed ground, as in its own cover, is still a target.
        on_ground = item.slot < 0 or item.slot == agent or things[item.slot].team < 0
        link = first_link(item.x, item.y, width, buckets) if on_ground else -1
        while link >= 0:
            row, link = near[link // 4], links[link]
            dx, dy = item.x - claims[row].x, item.y - claims[row].y
            if claims[row].thing == NOBODY and dx * dx + dy * dy <= _reach(claims[row]) ** 2:
                _enter(claims, row, own)
        link = first_link(item.slot + 0.5, 0.5, 1.0, buckets) if item.slot >= 0 else -1
        while link >= 0:
            row, link = near[link // 4], links[link]
            if claims[row].thing == item.slot:
                _enter(claims, row, own)
        any_found |= own[limit - 1] != NOBODY
    return any_found
