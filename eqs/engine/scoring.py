"""Taking items through a stretch, on a sheet with a row for each item and a column for each step.

The kernel takes one agent at a time through all the steps, while its rows are in the processor's cache. It
works out the measures that have an instruction itself, by the same inner functions as they use alone.
"""

import math
from typing import NamedTuple

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix, Row, inner, kernel, take_number, threaded_kernel
from eqs.base.tables import SPOT, SpotTable, first_row
from eqs.engine.sources import POINTS, THINGS, Start, Tables, make_sources
from eqs.engine.stretch import GIVEN, MOST_ANCHORS, REPEATED, Ops
from eqs.geometry.geometry import Kit
from eqs.geometry.overlaps import find_fits, find_nearest, shields
from eqs.geometry.pairing import relate
from eqs.geometry.rays import find_exposed, find_seen
from eqs.geometry.tables import Level, Probe, sink_of, with_mask
from eqs.parts.instructions import FITS, NEAREST_SHAPE, SEES
from eqs.parts.picks import best_row
from eqs.parts.rules import HIGHER, Rules, find_shares, passes
from eqs.things.members import MemberTable, shift, to_middle

X, Y, NOTE, TOTAL, FATE, FIRST_STEP = range(6)
"""The columns. A total is NaN once the item is out. A step's column holds its measure's numbers."""

KEPT, SKIPPED, LAPSED = -1, -2, -3
"""An item's fate, unless that is the number of the step that dropped it."""

UNREACHED = -1.2345e308
"""In a step's column, for an item that never got there."""

BEGUN = math.nan
"""In place of the total that rows begin with, once they have."""

SHARED = 4_000
"""From this many items, threads share a batch's stretch that searches the shapes."""
_TURN = 2  # How many agents a thread takes at a time.

Given = tuple[Floats, Floats, tuple[SpotTable, SpotTable, SpotTable]]
"""From Python: a step's numbers, and their shares by its curve; and anchors' places."""
NO_SPOTS = np.empty(0, SPOT)
NOTHING_GIVEN: Given = np.empty(0), np.empty(0), (NO_SPOTS, NO_SPOTS, NO_SPOTS)


class Work(NamedTuple):
    """Room for the steps of a run."""

    kept: SpotTable  # The items that are still in the running.
    cells: Floats  # The sheet, row by row.
    values: Floats
    best: Ints  # Each agent's best item, or -1.
    firsts: Ints  # Where each agent's kept items begin, until they are packed.
    left: Ints  # How many those are.
    dropped: Ints  # How many items each step dropped.

    @staticmethod
    def of(agents: int, items: int, columns: int) -> "Work":
        counts = (np.empty(count, np.int64) for count in (agents, agents, agents, columns))
        return Work(np.empty(items, SPOT), np.empty(items * columns), np.empty(items), *counts)


@inner
def _begin(cells: Matrix, items: SpotTable, total: float) -> None:
    for i in range(len(items)):
        cells[i, X], cells[i, Y], cells[i, NOTE] = items[i].x, items[i].y, items[i].note
        cells[i, TOTAL], cells[i, FATE] = total, KEPT
    for column in range(FIRST_STEP, cells.shape[1]):
        for i in range(len(items)):
            cells[i, column] = UNREACHED


@inner
def _aim(
    things: MemberTable, poses: Matrix, items: SpotTable, cells: Matrix, agent: int, at_middles: bool
) -> None:
    """Move things to their middles, where sight aims, and points to that of an `agent` other than -1. Or back."""
    for item in items:
        slot = item.slot if item.slot >= 0 else agent
        if 0 <= slot < len(things):
            dx, dy = to_middle(things, poses, slot) if at_middles else (0.0, 0.0)
            item.x, item.y = cells[item.index, X] + dx, cells[item.index, Y] + dy


@inner
def _sift(op: Row, rule: Row, items: SpotTable, values: Floats, cells: Matrix, kept: SpotTable) -> int:
    count = 0
    for i in range(len(items)):
        row, stays = np.uint64(items[i].index), passes(rule, min(values[i], op.most))
        cells[row, FIRST_STEP + op.step], kept[np.uint64(count)] = values[i], items[i]
        cells[row, TOTAL], cells[row, FATE] = (cells[row, TOTAL], KEPT) if stays else (math.nan, op.step)
        count += stays
    return count


@inner
def _weigh(
    op: Row, rule: Row, items: SpotTable, values: Floats, shares: Floats, cells: Matrix, kept: SpotTable
) -> int:
    """`shares` is empty unless a curve has made them. Only a product drops items, and so fills `kept`."""
    for i in range(len(items)):
        cells[np.uint64(items[i].index), FIRST_STEP + op.step], values[i] = values[i], min(values[i], op.most)
    find_shares(rule, values, values)
    shares, count = shares if len(shares) else values, 0
    for i in range(len(items)):
        row = np.uint64(items[i].index)
        if not op.drops:
            cells[row, TOTAL] += rule.weight * shares[i]
        elif shares[i] ** rule.weight > 0:
            cells[row, TOTAL] *= shares[i] ** rule.weight
            kept[count], count = items[i], count + 1
        else:
            cells[row, TOTAL], cells[row, FATE] = math.nan, op.step
    return count if op.drops else len(items)


@kernel
def number_items(items: SpotTable, starts: Ints, agents: int) -> int:
    """Number each agent's items, and note its first row in `starts`. Returns the most that one agent has."""
    row = most = 0
    for owner in range(agents + 1):
        starts[owner] = row
        while row < len(items) and items[row].owner == owner:
            items[row].index = row - starts[owner]
            row += 1
        most = max(most, row - starts[owner])
    return most


Steps = tuple[tuple[Ops, Rules], float, tuple[int, int, int], SpotTable, Given | None, Ints]
"""A stretch's table; the total that rows begin with, or NaN if they have; the program's shape; the items that are
alive; what Python gives; and nothing, or a counter by which threads take their agents."""
Scene = tuple[Level, Matrix, Ints, Kit, Ints, MemberTable, Probe, float, bool]
"""The shapes, the poses, room to gather shapes, the geometry's kit, the gaits' masks, the things, the shapes to fit,
the slop, and whether agents stand on points, and so are looked at above them."""


@kernel
def pack_kept(work: Work, agents: int) -> int:
    """Close the gaps between the agents' kept items, and count those."""
    count = 0
    for owner in range(agents):
        first, left = work.firsts[owner], work.left[owner]
        for i in range(left if first > count else 0):
            work.kept[count + i] = work.kept[first + i]
        count += left
    return count


@inner
def _search(
    op: Row, owner: int, items: SpotTable, places: SpotTable, cells: Matrix, slots: Ints, scene: Scene,
    free: bool, margin: float, out: Floats,
) -> float:  # fmt: skip
    """A measure among the shapes, for one agent. `free` says that no item is buried. Returns the next `margin`."""
    level, poses, found, (filters, layout, strip), masks, things, probe, slop, standing = scene
    blocking, solid = with_mask(filters[0], op.mask, op.actors), with_mask(filters[1], -1, 0)
    scratch, sink = (found, layout, strip), sink_of(slop)
    if op.code == FITS:
        own_masks = masks[: len(masks) * (op.mask < 0)]
        find_fits(level, items, slots, with_mask(solid, op.mask, 1), own_masks, probe, sink, scratch, out)
    elif op.code == NEAREST_SHAPE:
        return find_nearest(level, items, slots, blocking, op.amount, margin, scratch, out)
    else:
        agent = slots[owner] if standing and not op.own else -1
        _aim(things, poses, items, cells, agent, True)
        free = free and agent < 0
        if op.code == SEES:
            find_seen(level, items, slots, blocking, solid, free, places, op.amount, scratch, out)
        else:
            eyes = places[first_row(places, owner) : first_row(places, owner + 1)]
            find_exposed(
                level, items, slots[owner], blocking, solid, free, eyes, op.amount, op.rays, scratch, out
            )
        _aim(things, poses, items, cells, agent, False)
    return margin


@inner
def _frees(op: Row, rule: Row, owner: int, slot: int, scene: Scene) -> bool:
    """Whether a step is a filter on room that leaves no buried item."""
    _, _, _, _, masks, _, probe, _, _ = scene
    usual = op.code == FITS and op.mask < 0 and slot >= 0 and masks[slot] < 0
    return bool(usual and rule.kind < HIGHER and not passes(rule, 0.0) and shields(probe, owner))


@inner
def _run_agent(
    steps: Steps, alive: SpotTable, owner: int, agents: int, tables: Tables, work: Work, scene: Scene | None,
    margin: float,
) -> float:  # fmt: skip
    """Take one agent's items through the steps. `scene` is None if none of them needs the shapes."""
    (ops, rules), total, (columns, spans_each, _), _, given, _ = steps
    slots, starts, spans = tables.slots, tables.starts, tables.spans
    whole, free = len(alive) == starts[agents], False
    first = starts[owner] if whole else first_row(alive, owner)
    end = starts[owner + 1] if whole else first_row(alive, owner + 1)
    items, out, top, bottom = alive[first:end], work.kept[first:], starts[owner], starts[owner + 1]
    cells = work.cells[top * columns : bottom * columns].reshape(bottom - top, columns)
    if total == total:
        _begin(cells, items, total)
    own_rules = rules[owner * len(ops) :] if len(rules) > len(ops) else rules
    for k in range(len(ops)):
        op, rule, values, shares = ops[k], own_rules[k], work.values[: len(items)], work.values[:0]
        if not len(items):
            break
        span = owner * spans_each - min(op.source, 0)
        low, high = spans[span], spans[span + 1]
        places = tables.places[low:high]
        if op.source >= 0 and given is not None:
            _, _, looked_up = given
            places = looked_up[min(op.source, MOST_ANCHORS - 1)]
        if op.code == GIVEN and given is not None:
            numbers, curved, _ = given
            shares = curved[first:end]
            for i in range(len(items)):
                values[i] = numbers[first + i]
        elif op.code == REPEATED:
            for i in range(len(items)):
                values[i] = cells[items[i].index, FIRST_STEP + op.source]
        elif op.code < FITS:
            relate(op.code, op.combine, items, places, values)
        elif scene is not None:
            if op.code >= SEES and op.source < 0:
                _, poses, _, _, _, things, _, _, _ = scene
                shift(things, poses, places, True, slots[:0], tables.spare[low:high])
                places = tables.spare[low:high]
            margin = _search(op, owner, items, places, cells, slots, scene, free, margin, values)
            free = free or _frees(op, rule, owner, slots[owner], scene)
        if rule.kind < HIGHER:
            left = _sift(op, rule, items, values, cells, out)
        else:
            left = _weigh(op, rule, items, values, shares, cells, out)
        work.dropped[op.step] += len(items) - left
        items = out[:left] if op.drops else items
    work.best[owner], work.firsts[owner], work.left[owner] = best_row(cells[:, TOTAL]), first, len(items)
    return margin


@inner
def _run_agents(
    steps: Steps, alive: SpotTable, agents: int, tables: Tables, work: Work, scene: Scene | None
) -> int:
    """Returns how many items are kept, unless threads share the agents: they pack nothing."""
    (ops, _), total, _, _, _, turns = steps
    for step in range(len(work.dropped) if total == total else 0):
        work.dropped[step] = 0
    first, margin, drops = _TURN * take_number(turns) if len(turns) else 0, math.nan, False
    while first < agents:
        for owner in range(first, min(first + _TURN, agents)):
            margin = _run_agent(steps, alive, owner, agents, tables, work, scene, margin)
        first = _TURN * take_number(turns) if len(turns) else first + _TURN
    for op in ops:
        drops |= op.drops == 1
    return pack_kept(work, agents) if drops and not len(turns) else 0


@threaded_kernel
def run_stretch(
    start: Start | None, steps: Steps | None, agents: int, tables: Tables, work: Work, scene: Scene | None
) -> tuple[int, int, int, int, int, int]:
    """Make a run's sources, or take its items through steps, or both if Python has no need to come between.

    Returns what `make_sources` does, how many items are kept or else -1 for no steps, and the first agent's best.
    """
    made, places, items, most = POINTS, 0, 0, 0
    if start is not None:
        made, places, items, most = make_sources(start, agents, tables)
    if steps is None or made > THINGS:
        return made, places, items, most, -1, -1
    _, _, (columns, _, most_at_once), alive, _, _ = steps
    if start is not None:
        alive, roomy = tables.items[:items], items <= len(work.kept) and columns <= len(work.dropped)
        if not roomy or most >= most_at_once or (items >= SHARED and agents > 1):
            return made, places, items, most, -1, -1
    return made, places, items, most, _run_agents(steps, alive, agents, tables, work, scene), work.best[0]
