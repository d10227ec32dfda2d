"""A search's bookkeeping: its heap of tasks, its labels, and the goals that it still waits for."""

import math

from eqs.base.compiled import Row, inner
from eqs.base.tolerance import FAR
from eqs.navigation.above.atlas import keep, look_up
from eqs.navigation.above.obstacles import way_of, wrapped
from eqs.navigation.above.sweeps import Wedge, find_arc, room_on
from eqs.navigation.above.tables import NONE, Circle, Ground, Pages, Work
from eqs.navigation.changes import mix
from eqs.navigation.heap import push

_FEW = 96
"""With more goals waiting than this, the search heads for the box round them all."""


@inner
def queue(work: Work, key: float, label: int, ring: Wedge, via: int) -> None:
    """Queue a task, unless it leads nowhere."""
    if key < math.inf:
        state = work.state[0]
        task, state.queued = push(work.heap, state.queued, key, label), state.queued + 1
        task.via, (task.low, task.high, task.near, task.far) = via, ring


@inner
def next_key(work: Work) -> float:
    """That of the task after the first, or the most that is of use."""
    key: float = min(work.state[0].worst, FAR)
    for task in work.heap[1 : min(work.state[0].queued, 3)]:
        key = min(key, task.key)
    return key


@inner
def tally(work: Work, key: float) -> None:
    """Stop waiting for the goals that no task from `key` on can improve."""
    state, count = work.state[0], 0
    state.x0, state.y0, state.x1, state.y1 = math.inf, math.inf, -math.inf, -math.inf
    state.soonest, state.worst = math.inf, -math.inf
    for row in work.waiting[: state.waiting]:
        end = work.ends[row]
        if end.cost > key and (end.parent == NONE or end.cost > end.least):
            work.waiting[count], count = row, count + 1
            state.x0, state.y0 = min(state.x0, end.foot_x), min(state.y0, end.foot_y)
            state.x1, state.y1 = max(state.x1, end.foot_x), max(state.y1, end.foot_y)
            state.soonest, state.worst = min(state.soonest, end.cost), max(state.worst, end.cost)
    state.waiting = count


@inner
def to_box(work: Work, x: float, y: float, farthest: bool) -> float:
    """From a point to the nearest or the farthest place in the box of the waiting goals."""
    box = work.state[0]
    if farthest:
        dx, dy = max(x - box.x0, box.x1 - x), max(y - box.y0, box.y1 - y)
    else:
        dx, dy = max(box.x0 - x, x - box.x1, 0.0), max(box.y0 - y, y - box.y1, 0.0)
    return math.sqrt(dx * dx + dy * dy)


@inner
def _from_arc(arc: Wedge, radius: float, dx: float, dy: float) -> float:
    ax, ay, bx, by = arc
    facing = (ax * dy >= ay * dx) & (dx * by >= dy * bx)
    to_tip = min((dx - ax) ** 2 + (dy - ay) ** 2, (dx - bx) ** 2 + (dy - by) ** 2)
    return abs(math.sqrt(dx * dx + dy * dy if facing else to_tip) - facing * radius)


@inner
def bound(work: Work, cost: float, x: float, y: float, arc: Wedge) -> float:
    """The least that a useful walk costs, if it costs `cost` to an arc about (x, y); inf if none is of use.

    The arc runs anticlockwise between two offsets. Goals reached in this step can be reached better only by a shortcut.
    """
    state, radius = work.state[0], math.sqrt(arc[0] * arc[0] + arc[1] * arc[1])
    least, first = cost + work.ends[0].extra, 1 + state.last - state.first
    for k in range(state.shortcuts):
        end = work.ends[work.waiting[first + k]]
        if cost + end.extra >= least:
            break
        least = min(least, cost + _from_arc(arc, radius, end.x - x, end.y - y) + end.extra)
    if state.waiting > _FEW:
        least = min(
            least, cost + max(to_box(work, x, y, False) - radius, radius - to_box(work, x, y, True), 0.0)
        )
    for row in work.waiting[: 0 if state.waiting > _FEW else state.waiting]:
        end = work.ends[row]
        total = cost + _from_arc(arc, radius, end.foot_x - x, end.foot_y - y)
        least = min(least, total + (0.0 if (total < end.cost) & (end.found != state.steps) else math.inf))
    return least if least < state.worst else math.inf


@inner
def key_of(circle: Circle) -> int:
    return mix(mix(mix(1, circle[0]), circle[1]), circle[2])


@inner
def _last_on(work: Work, key: int) -> tuple[int, int]:
    """A circle's place in the hash table, and its last label or NONE.

    What earlier trips left there is below the `serial`, so the table never needs clearing.
    """
    slot, serial = key & (len(work.slots) - 1), work.state[0].serial
    while work.slots[slot] > serial:
        if work.labels[work.slots[slot] - serial - 1].key == key:
            return slot, work.slots[slot] - serial - 1
        slot = (slot + 1) & (len(work.slots) - 1)
    return slot, NONE


@inner
def index_labels(work: Work, most: int) -> bool:
    """Enter the labels that are not in the hash table: the newest, or all once it has grown.

    False if there are more than `most`, and then it is to be called again.
    """
    state = work.state[0]
    for _ in range(min(state.labelled - state.indexed, most)):
        label = work.labels[state.indexed]
        slot, label.next = _last_on(work, label.key)
        state.indexed += 1
        work.slots[slot] = state.serial + state.indexed
    return bool(state.indexed == state.labelled)


@inner
def add_label(
    work: Work, circle: Circle, key: int, phase: float, cost: float, parent: int, turn: float
) -> int:
    row: int = work.state[0].labelled
    label = work.labels[row]
    (label.x, label.y, label.side), label.key = circle, key
    label.phase, label.cost, label.parent, label.turn, label.low, label.end = (
        phase,
        cost,
        parent,
        turn,
        math.nan,
        0,
    )
    label.bend, label.start = 0.0, work.labels[max(parent, 0)].start
    work.state[0].labelled += 1
    index_labels(work, 1)
    return row


@inner
def _place_on_arc(ground: Ground, pages: Pages, label: Row) -> None:
    """Find the free arc that a label is on, and count its phase from the same turn as the arc's ends.

    A whole circle has no `high`. If the label is on no arc, `high` is below `low`.
    """
    way = way_of(label.side)
    angle, known = way * (label.phase - math.pi / 2), look_up(pages, label.key, label.via)
    view = pages.views[known]
    if not known and find_arc(ground, view, (label.x, label.y, label.side), label.bulge, angle) <= 1:
        keep(pages, pages.sights[:0], label.via)
    label.far, room = view.far, room_on(view.low, view.high, angle, label.side)
    if view.high - view.low == math.tau:
        label.low, label.high, label.phase = -math.inf, math.inf, wrapped(label.phase)
    elif room < 0:
        label.low, label.high = math.inf, -math.inf
    else:
        label.low, label.high = (
            math.pi / 2 + (view.low if way > 0 else -view.high),
            math.pi / 2 + (view.high if way > 0 else -view.low),
        )
        label.phase = max(label.high - room, label.low)


@inner
def is_outdone(
    ground: Ground, pages: Pages, work: Work, key: int, phase: float, cost: float, own: int
) -> bool:
    """Whether another label on the circle gets to this phase for no more, by going along its arc either way.

    For a label that exists, `own`, it also finds the arc, and is true if there is none.
    """
    row = _last_on(work, key)[1]
    while row != NONE:
        other = work.labels[row]
        if other.cost < cost or (other.cost == cost and (own == NONE or row < own)):
            turn = wrapped(phase - other.phase + math.pi) - math.pi
            if other.cost + abs(other.side) * (abs(turn) - 1e-14) <= cost:
                if math.isnan(other.low):
                    _place_on_arc(ground, pages, other)
                if other.low <= other.phase + turn <= other.high:
                    return True
        row = other.next
    if own == NONE:
        return False
    if math.isnan(work.labels[own].low):
        _place_on_arc(ground, pages, work.labels[own])
    return bool(work.labels[own].high < work.labels[own].low)
