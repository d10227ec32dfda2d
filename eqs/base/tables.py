"""The table of spots, which holds places and items alike, grouped by agent; and growing any table."""

import struct
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import Annotated, Any, TypeVar, cast

import numpy as np
from numpy import frombuffer
from numpy.typing import NDArray

from eqs.base.compiled import Floats, Ints, Matrix, inner, kernel

SPOT = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("facing", "f8"),
        ("owner", "i4"),  # The agent's number in its batch. Never falls from one row to the next.
        ("slot", "i4"),  # The body slot of the thing that is here, or -1 for a point.
        ("note", "i4"),  # Where its agent's notes keep that thing or its percept, or -1.
        ("index", "i4"),  # An item's number among its agent's generated items.
    ]
)
SpotTable = Annotated[NDArray[Any], SPOT]
SpotRow = tuple[float, float, float, int, int, int, int]
Array = TypeVar("Array", bound=NDArray[Any])
SPOT_BYTES = struct.Struct("dddiiii")
_PACK = SPOT_BYTES.pack

MOST_PER_AGENT = 1_000_000
MOST_PER_BATCH = 20_000_000


def refuse_excess(source: object, per_agent: float | np.integer, per_batch: float | np.integer = 0) -> None:
    """Called with the counts, before the memory is spent."""
    if per_agent > MOST_PER_AGENT:
        raise ValueError(
            f"{source} makes too many items: {per_agent:,.0f} for one agent, "
            f"where the limit is {MOST_PER_AGENT:,}"
        )
    if per_batch > MOST_PER_BATCH:
        raise ValueError(
            f"{source} makes too many items: {per_batch:,.0f} in one call, "
            f"where the limit is {MOST_PER_BATCH:,}; ask for fewer agents at a time"
        )


def from_rows(rows: Sequence[SpotRow]) -> SpotTable:
    """Twice as quick as `np.array(rows, SPOT)`."""
    if len(rows) == 1:
        return frombuffer(bytearray(_PACK(*rows[0])), SPOT)
    return frombuffer(bytearray().join(starmap(_PACK, rows)), SPOT)


def from_points(points: Iterable[Sequence[float]]) -> SpotTable:
    """Of one agent, and with no things."""
    return from_rows([(x, y, 0.0, 0, -1, -1, 0) for x, y in points])


def positions(table: SpotTable) -> Matrix:
    both = np.empty((len(table), 2))
    both[:, 0], both[:, 1] = table["x"], table["y"]
    return both


def copied(table: SpotTable) -> SpotTable:
    """numpy would copy column by column. It is also slow to lend out a table, which counts for a short one."""
    return frombuffer(bytearray(table.tobytes() if len(table) < 256 else table.data), SPOT)


def moved(table: SpotTable, dx: float | Floats, dy: float | Floats) -> SpotTable:
    copy = copied(table)
    copy["x"] += dx
    copy["y"] += dy
    return copy


def joined(tables: Sequence[SpotTable]) -> SpotTable:
    """One table, in which each agent has its rows of the first table, then those of the next."""
    rows = frombuffer(bytearray().join([table.tobytes() for table in tables]), SPOT)
    return rows.take(rows["owner"].argsort(kind="stable"))


def for_each_agent(table: SpotTable, agents: int) -> SpotTable:
    """One agent's rows, as every agent's."""
    out = np.empty(agents * len(table), SPOT)
    _repeat(table, out)
    return out


@kernel
def _repeat(table: SpotTable, out: SpotTable) -> None:
    for row in range(len(out)):
        out[row] = table[row % len(table)]
        out[row].owner = row // len(table)


def starts_of(table: SpotTable, agents: int) -> Ints:
    """Agent i's rows are `table[starts[i] : starts[i + 1]]`."""
    starts = np.empty(agents + 1, np.int64)
    _find_starts(table, starts)
    return starts


@inner
def first_row(table: SpotTable, owner: int) -> int:
    """The first row that belongs to this agent or a later one."""
    low, high = 0, len(table)
    while low < high:
        middle = (low + high) // 2
        if table[middle].owner < owner:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _find_starts(table: SpotTable, starts: Ints) -> None:
    for owner in range(len(starts)):
        starts[owner] = first_row(table, owner)


def grown(array: Array, needed: int) -> Array:
    """The array if it has that many rows, or else a longer copy, padded with zeros."""
    if needed <= len(array):
        return array
    longer = np.zeros((max(needed, len(array) * 7 // 5 + 8), *array.shape[1:]), array.dtype)
    # As bytes, since numpy copies named columns one by one.
    longer.reshape(-1).view(np.uint8)[: array.nbytes] = array.reshape(-1).view(np.uint8)
    return cast(Array, longer)
