"""Who holds which spot or thing."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.checks import Point
from eqs.base.compiled import Ints, kernel, table_type
from eqs.base.spot_table import SpotTable
from eqs.base.tolerance import ALIKE, rounding
from eqs.world.thing import Thing

_CLAIM = np.dtype([("x", "f8"), ("y", "f8"), ("radius", "f8"), ("holder", "i8"), ("thing", "i8")])
_ClaimTable = Annotated[NDArray[Any], table_type(_CLAIM)]
_NOBODY = -1


class Claim(NamedTuple):
    holder: Thing
    position: Point
    radius: float
    thing: Thing | None
    serial: int  # Tells a claim from a later one on the same spot.


class ClaimBook:
    """At most one claim for each agent and query. A table mirrors them, for the kernel."""

    def __init__(self) -> None:
        self._rows: dict[Thing, dict[str, int]] = {}
        self._claims: list[Claim | None] = []
        self._free: list[int] = []
        self._table: _ClaimTable = np.empty(0, _CLAIM)
        self._serial = 0

    def all(self) -> list[Claim]:
        """In the order in which their holders were added."""
        return sorted(filter(None, self._claims), key=lambda claim: (claim.holder.order, claim.serial))

    def get(self, agent: Thing, key: str) -> Claim | None:
        row = self._rows.get(agent, {}).get(key)
        return None if row is None else self._claims[row]

    def make(self, agent: Thing, key: str, position: Point, radius: float, thing: Thing | None) -> Claim:
        self._serial += 1
        claim = Claim(agent, position, radius, thing, self._serial)
        self.put(agent, key, claim)
        return claim

    def put(self, agent: Thing, key: str, claim: Claim | None) -> None:
        """Replace the agent's claim by that query; None frees it."""
        rows = self._rows.setdefault(agent, {})
        if key in rows:
            self._clear(rows.pop(key))
        if claim is not None:
            rows[key] = row = self._free_row()
            self._claims[row] = claim
            slot = _NOBODY if claim.thing is None or claim.thing._removed else claim.thing.slot
            self._table[row] = (*claim.position, claim.radius, agent.slot, slot)

    def release(self, agent: Thing) -> None:
        for row in self._rows.pop(agent, {}).values():
            self._clear(row)

    def forget(self, thing: Thing) -> None:
        """Free what a removed thing held, and the claims on it."""
        self.release(thing)
        for row in np.flatnonzero(self._table["thing"] == thing.slot).tolist():
            claim = self._claims[row]
            if claim is not None:
                keys = [key for key, held in self._rows[claim.holder].items() if held == row]
                self.put(claim.holder, keys[0], None)

    def covered(self, agent: Thing, items: SpotTable) -> tuple[Ints, list[int]]:
        """The rows of one agent's items that other agents' claims cover, and those agents' slots."""
        slots = np.empty(len(items), np.int64)
        _find_holders(self._table, agent.slot, items, slots)
        rows = (slots != _NOBODY).nonzero()[0]
        return rows, slots[rows].tolist()

    def _clear(self, row: int) -> None:
        self._claims[row] = None
        self._table[row] = (0, 0, 0, _NOBODY, _NOBODY)
        self._free.append(row)

    def _free_row(self) -> int:
        if not self._free:
            used = len(self._claims)
            self._table = np.resize(self._table, 2 * used + 4)
            self._claims += [None] * (used + 4)
            for row in reversed(range(used, len(self._claims))):
                self._clear(row)
        return self._free.pop()


@kernel
def _find_holders(claims: _ClaimTable, asker: int, items: SpotTable, holders: Ints) -> None:
    x0 = y0 = np.inf
    x1 = y1 = -np.inf
    for i in range(len(items)):
        holders[i] = _NOBODY
        x0, y0, x1, y1 = min(x0, items[i].x), min(y0, items[i].y), max(x1, items[i].x), max(y1, items[i].y)
    for claim in claims:
        if claim.holder == _NOBODY or claim.holder == asker:
            continue
        reach = claim.radius * (1 + ALIKE) + rounding(claim.x, claim.y)
        if claim.thing != _NOBODY:
            for i in range(len(items)):
                if items[i].slot == claim.thing:
                    holders[i] = claim.holder
        elif (
            (x0 - reach <= claim.x)
            & (claim.x <= x1 + reach)
            & (y0 - reach <= claim.y)
            & (claim.y <= y1 + reach)
        ):
            for i in range(len(items)):
                dx, dy = items[i].x - claim.x, items[i].y - claim.y
                if dx * dx + dy * dy <= reach * reach:
                    holders[i] = claim.holder
