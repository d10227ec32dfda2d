"""The search's queue: a binary heap of vertices, the least key first."""

from eqs.base.compiled import Ints, Record, inner
from physics_bridge.paths.tables import Vertices


@inner
def push(state: Record, heap: Ints, vertices: Vertices, row: int, key: float) -> None:
    """Queue a vertex, or move it forward if it is queued."""
    vertex = vertices[row]
    place = vertex.place
    if place < 0:
        place = state.queued
        state.queued += 1
    elif key > vertex.key:
        return
    while place > 0 and vertices[heap[(place - 1) >> 1]].key > key:
        heap[place] = heap[(place - 1) >> 1]
        vertices[heap[place]].place = place
        place = (place - 1) >> 1
    heap[place], vertex.place, vertex.key = row, place, key


@inner
def pop(state: Record, heap: Ints, vertices: Vertices) -> None:
    """Take out heap[0]."""
    first = heap[0]
    state.queued -= 1
    last = heap[state.queued]
    place, child = 0, 1
    while child < state.queued:
        if child + 1 < state.queued and vertices[heap[child + 1]].key < vertices[heap[child]].key:
            child += 1
        if vertices[heap[child]].key >= vertices[last].key:
            break
        heap[place] = heap[child]
        vertices[heap[place]].place = place
        place, child = child, 2 * child + 1
    heap[place], vertices[last].place = last, place
    vertices[first].place = -1
