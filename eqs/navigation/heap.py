"""A binary heap in the first rows of any table with the columns `key` and `tie`. Its user keeps the count."""

from typing import Any

from eqs.base.compiled import Row, inner


@inner
def _is_after(row: Row, key: float, tie: float) -> bool:
    after: bool = (row.key > key) | ((row.key == key) & (row.tie > tie))
    return after


@inner
def push(heap: Any, count: int, key: float, tie: float) -> Row:
    """Add a row to `count` others, and return it, for its other columns to be filled in."""
    place = count
    while place and _is_after(heap[(place - 1) >> 1], key, tie):
        heap[place], place = heap[(place - 1) >> 1], (place - 1) >> 1
    heap[place].key, heap[place].tie = key, tie
    return heap[place]


@inner
def pop(heap: Any, count: int) -> int:
    """Take out the first of `count` rows, and return how many are left."""
    count -= 1
    last, place, child = heap[count], 0, 1
    while child < count:
        child += _is_after(heap[child], heap[child + 1].key, heap[child + 1].tie)
        if not _is_after(last, heap[child].key, heap[child].tie):
            break
        heap[place], place, child = heap[child], child, 2 * child + 1
    heap[place] = last
    return count
