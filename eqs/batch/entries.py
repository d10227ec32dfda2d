"""Reading what a user gives as a place: points, things, percepts, results, and lists of them."""

from __future__ import annotations

from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.spot_table import Row, SpotTable, from_rows
from eqs.base.tolerance import FAR
from eqs.senses.memory import Percept
from eqs.world.thing import Thing, check_member

if TYPE_CHECKING:
    from eqs.batch.batch import Batch


def table_of(batch: Batch, entries: Iterable[Any], source: str = "a place") -> SpotTable:
    """The rows of entry i have the owner i. `source` names the entries in an error."""
    rows: list[Row] = []
    for owner, entry in enumerate(entries):
        if isinstance(entry, tuple) and len(entry) == 2:  # Spares the commonest entry the checks.
            x, y = entry
            if type(x) is type(y) is float and -FAR < x < FAR and -FAR < y < FAR:
                rows.append((x, y, 0.0, owner, -1, -1, 0))
                continue
        rows += _rows(batch, entry, owner, source)
    return from_rows(rows)


def _rows(batch: Batch, entry: Any, owner: int, source: str) -> list[Row]:
    if entry is None:
        return []
    if isinstance(entry, Thing):
        check_member(source, entry, batch.world)
        return [] if entry._removed else noted_row(batch, entry.position, entry.facing, entry, owner)
    if isinstance(entry, Percept):
        return noted_row(batch, entry.position, entry.facing, entry, owner)
    if isinstance(entry, Iterable) and not isinstance(entry, str | bytes):
        members = entry.tolist() if isinstance(entry, np.ndarray) and entry.ndim else list(entry)
        if members and isinstance(members[0], Real):
            return noted_row(batch, checks.point(source, entry), 0.0, None, owner)
        return [row for member in members for row in _rows(batch, member, owner, source)]
    if hasattr(entry, "locate"):  # An anchor, for this agent alone.
        places = batch.subset([owner]).table(entry).tolist()
        return [(x, y, facing, owner, slot, note, 0) for x, y, facing, _, slot, note, _ in places]
    if hasattr(entry, "thing") and hasattr(entry, "score"):  # One of a result's picks.
        thing = entry.thing if entry.thing is not None and entry.thing.world is batch.world else None
        return noted_row(batch, entry.position, 0.0 if thing is None else thing.facing, thing, owner)
    raise TypeError(f"{source} must be a point (x, y), a Thing, a list of them or None, not {entry!r}")


def noted_row(
    batch: Batch, position: Point, facing: float, note: Thing | Percept | None, owner: int
) -> list[Row]:
    """One row, or none if the position is nowhere."""
    x, y = position
    if not abs(x) + abs(y) + abs(facing) < FAR:
        return []
    if note is None:
        return [(x, y, facing, owner, -1, -1, 0)]
    thing = note.thing if isinstance(note, Percept) else note
    batch.notes.append(note)
    return [
        (x, y, facing, owner, -1 if thing is None or thing._removed else thing.slot, len(batch.notes) - 1, 0)
    ]
