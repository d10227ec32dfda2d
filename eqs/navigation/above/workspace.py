"""The memory that searches work in. Kernels never allocate: they say how many rows they want, and return."""

import math
import mmap
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from eqs.navigation.above import tables
from eqs.navigation.above.tables import Work

Tables = TypeVar("Tables")


HUGE_PAGES = 1 << 22
"""Bytes from which numpy asks for huge pages. The first touch of each can stall a frame for milliseconds."""

_FEW_LABELS = 1024


def blank(shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Zeros. A large table's memory is left untouched, so that the time for it is spread over later frames."""
    size = math.prod(shape) * dtype.itemsize
    if size < HUGE_PAGES:
        return np.zeros(shape, dtype)
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), dtype).reshape(shape)


def slots_for(rows: int) -> NDArray[Any]:
    """An empty hash table."""
    return blank((1 << (2 * rows - 1).bit_length(),), np.dtype(np.int64))


def longer(table: NDArray[Any], rows: int) -> NDArray[Any]:
    shape = rows, *table.shape[1:]
    is_small = math.prod(shape) * table.itemsize < HUGE_PAGES
    copy = np.empty(shape, table.dtype) if is_small else blank(shape, table.dtype)
    copy.reshape(-1).view(np.uint8)[: table.nbytes] = table.reshape(-1).view(np.uint8)
    return copy


def as_wanted(held: Tables, names: Iterable[str]) -> Tables:
    """A tuple of tables, with each of those named as long as the column of that name in its `state` asks."""
    grown: Any = held
    for name in names:
        table, wanted = getattr(grown, name), int(grown.state[name][0])
        if wanted > len(table):
            grown = grown._replace(**{name: longer(table, max(wanted, 4 * len(table)))})
    enough: Tables = grown
    return enough


def with_room(work: Work, corners: int) -> Work:
    """Many labels get as much room as the level has `corners` at once, as a large copy would stall a frame."""
    if work.state["labels"][0] > len(work.labels) >= _FEW_LABELS:
        work.state["labels"] = max(work.state["labels"][0], corners)
    work = as_wanted(work, tables.GROWING)
    if len(work.waiting) < 2 * len(work.ends):
        work = work._replace(waiting=np.empty(2 * len(work.ends), np.int64))
    if len(work.slots) < 2 * len(work.labels):
        work.state["indexed"] = 0
        work = work._replace(slots=slots_for(len(work.labels)))
    return work


class Spares:
    """The memory of the last searches: enough for one and its probe."""

    def __init__(self) -> None:
        self._spares: list[Work] = []  # The largest last.

    def take(self, largest: bool) -> Work:
        if self._spares:
            return self._spares.pop(-1 if largest else 0)
        return Work(
            state=np.zeros(1, tables.STATE),
            ends=np.empty(64, tables.END),
            waiting=np.empty(128, np.int64),
            labels=np.empty(256, tables.LABEL),
            slots=np.zeros(512, np.int64),
            heap=np.empty(512, tables.TASK),
            sights=np.empty(128, tables.SIGHT),
            points=np.empty((256, len(tables.WAYPOINT))),
        )

    def give_back(self, work: Work, corners: int) -> None:
        """It is kept only if its size is in step with the level's number of `corners`."""
        if len(work.labels) + len(work.ends) <= 8192 + 4 * corners:
            spares = self._spares
            spares.insert(0 if spares and len(spares[-1].labels) > len(work.labels) else len(spares), work)
            del spares[:-2]
