"""A binary heap in any table with a `key` column. The `state` says how many rows are `queued`."""

from typing import Any

from eqs.base.compiled import Row, inner


@inner
def open_place(heap: Any, state: Row, key: float) -> int:
    """Add a row with that key, and return where it is, for its other columns to be filled in."""
    place: int = state.queued
    state.queued += 1
    while place and heap[(place - 1) >> 1].key > key:
        heap[place], place = heap[(place - 1) >> 1], (place - 1) >> 1
    heap[place].key = key
    return place


@inner
def pop(heap: Any, state: Row) -> None:
    """Take out the first row."""
    state.queued -= 1
    last, place, child = heap[state.queued], 0, 1
    while child < state.queued:
        child += heap[child + 1].key < heap[child].key
        if heap[child].key >= last.key:
            break
        heap[place], place, child = heap[child], child, 2 * child + 1
    heap[place] = last
