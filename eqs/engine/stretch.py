"""A stretch of steps as one compiled call, on a sheet with a row for each item and a column for each step.

The kernel takes one agent at a time through all the steps, while its rows are in the processor's cache. It
works out the measures that have an instruction itself, by the same inner functions as they use alone.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Floats, Ints, Matrix, Row, inner, kernel, take_number, threaded_kernel
from eqs.base.tables import SPOT, SpotTable, first_row
from eqs.engine.sources import Sources
from eqs.engine.step import Step
from eqs.geometry.cores import probe_for_all
from eqs.geometry.overlaps import find_fits, find_nearest, shields
from eqs.geometry.pairing import COMBINES, relate
from eqs.geometry.rays import find_seen
from eqs.geometry.tables import Blocking, Level, Probe, Scratch, with_mask
from eqs.parts.anchors import Agent
from eqs.parts.instructions import FITS, NEAREST_SHAPE, SEES, Instruction
from eqs.parts.picks import best_row
from eqs.parts.rules import HIGHER, RULE, Rules, merit_range, passes, rule_of, share_of
from eqs.things.members import MEMBER, MemberTable, shift, to_middle
from eqs.things.roster import NO_SLOTS

X, Y, NOTE, TOTAL, FATE, FIRST_STEP = range(6)
"""The columns. A total is NaN once the item is out. A step's column holds its measure's numbers."""

KEPT, SKIPPED, LAPSED = -1, -2, -3
"""An item's fate, unless that is the number of the step that dropped it."""

UNREACHED = -1.2345e308
"""In a step's column, for an item that never got there."""

MOST_ANCHORS = 3
_TURN = 2  # How many agents a thread takes at a time.
_GIVEN, _REPEATED = -1, -2  # Beside the instructions' codes.
_OP = np.dtype(
    [
        ("code", "i8"),
        ("step", "i8"),
        ("source", "i8"),  # Its table of places, minus the number of a source, or the step that it repeats.
        ("combine", "i8"),
        ("mask", "i8"),  # In place of the world's, or -1.
        ("actors", "i8"),
        ("own", "i8"),  # 1 if its anchor is the agent.
        ("drops", "i8"),  # 1 for a filter, and for a score in a product.
        ("most", "f8"),  # The rule takes a greater number as this.
        ("amount", "f8"),
    ]
)
Ops = Annotated[NDArray[Any], _OP]


Places = tuple[SpotTable, SpotTable, SpotTable]
Given = tuple[Floats, Floats, Rules, Places, Probe]
"""From Python: a step's numbers, their shares by its curve and its rules; anchors' places; and the shapes to fit."""
_NO_PLACES, _NO_PROBE = np.empty(0, SPOT), probe_for_all(())
_NOTHING_GIVEN = np.empty(0), np.empty(0), np.empty(0, RULE), (_NO_PLACES, _NO_PLACES, _NO_PLACES), _NO_PROBE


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


class Stretch:
    """Steps in a row. Python may give the numbers of one, if no step before it here drops items."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.table: tuple[Ops, Rules] = np.empty(0, _OP), np.empty(0, RULE)
        self.drops = self.fits = self.searches = False
        self.asks = False
        """Whether it needs Python: for the numbers of the step `given`, for `anchors`, or for the shapes `probed`."""
        self.given: Step | None = None
        self.anchors: list[Instruction] = []
        self.probed: Callable[[Any], Probe] | None = None
        self.nothing_given: Given = _NOTHING_GIVEN

    def take(self, step: Step, fused: bool, sources: Sources | None) -> bool:
        """Add a step, if there is room for it."""
        told = step.instruction if fused and step.repeats is None else None
        if step.rows is None or step.curved or (told is None and step.repeats is None):
            if self.given or self.drops or (self.steps and step.repeats is not None):
                return False
            self.given, op = step, (_GIVEN, step.number, 0, 0, -1, 0, 0)
        elif told is None:
            op = _REPEATED, step.number, step.repeats or 0, 0, -1, 0, 0
        elif (told.anchor is not None and len(self.anchors) == MOST_ANCHORS) or (told.probe and self.fits):
            return False
        else:
            mask = -1 if told.layers is None else told.layers
            combine, own = COMBINES.index(told.combine), told.anchor is Agent
            made = sources.number(told.anchor) if sources else 0
            op = told.code, step.number, -made or len(self.anchors), combine, mask, told.actors, own
            self.anchors += [] if told.anchor is None or made else [told]
            if callable(told.probe):
                self.probed = told.probe
            elif told.probe:
                self.nothing_given = *_NOTHING_GIVEN[:-1], told.probe
            self.searches |= told.code >= FITS
            self.fits |= told.code == FITS
        self.steps.append(step)
        self.drops |= step.drops
        row = *op, step.drops, step.most, told.amount if told else 0.0
        (ops, rules), rule = self.table, (np.zeros(1, RULE) if step.rows is None else step.rows).item(0)
        self.table = np.array([*ops.tolist(), row], _OP), np.array([*rules.tolist(), rule], RULE)
        self.asks = bool(self.given or self.anchors or self.probed)
        return True


def stretches(steps: Sequence[Step], sources: Sources | None = None, fused: bool = True) -> Iterator[Stretch]:
    """At least one. Unless `fused`, each has one step, and Python calls its measure."""
    stretch = Stretch()
    for step in steps:
        if (stretch.steps and not fused) or not stretch.take(step, fused, sources):
            yield stretch
            (stretch := Stretch()).take(step, fused, sources)
    yield stretch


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
    worst, best = merit_range(rule, values)
    for i in range(len(items)):
        values[i] = share_of(rule, values[i], worst, best)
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


Made = tuple[Ints, Ints, Ints, SpotTable, SpotTable]
"""Of the sources' tables: the slots, the starts, the spans, the places and the spare."""
Scene = tuple[Level, Blocking, Blocking, Ints, MemberTable, Matrix, float, bool]
"""The shapes, the filters for sight and solids, the gaits' masks, the things and their poses, how deep a body
sinks, and whether agents stand on points, and so are looked at above them."""
_NO_FILTER, _NO_MATRIX = Blocking(0, 0, 0, 0, 0), np.empty((0, 0))
_NO_LEVEL = Level(_NO_PROBE.shapes, _NO_PROBE.corners, np.empty(0), _NO_MATRIX, _NO_MATRIX)
NO_SCENE: Scene = _NO_LEVEL, _NO_FILTER, _NO_FILTER, NO_SLOTS, np.empty(0, MEMBER), _NO_MATRIX, 0.0, False
NO_SCRATCH: Scratch = NO_SLOTS, _NO_MATRIX, _NO_PROBE
"""Both are for a stretch that searches no shapes."""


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


@threaded_kernel
def run_stretch(
    table: tuple[Ops, Rules],
    total: float,
    shape: tuple[int, int],
    agents: int,
    alive: SpotTable,
    made: Made,
    given: Given,
    scene: Scene,
    work: Work,
    scratch: Scratch,
    turns: Ints,
) -> tuple[int, int]:
    """Take the `alive` items through the steps. Returns how many are kept, and the first agent's best.

    The rows are begun with `total`, unless that is NaN. If `turns` holds a counter, threads take their agents by
    it, and the caller packs what they keep.
    """
    (ops, rules), (columns, spans_each), (slots, starts, spans, all_places, spare) = table, shape, made
    level, sight, solid, masks, things, poses, sink, standing = scene
    numbers, curved, given_rules, looked_up, probe = given
    sheet, owner, margin = work.cells[: starts[agents] * columns].reshape(-1, columns), -1, math.nan
    for step in range(len(work.dropped) if total == total else 0):
        work.dropped[step] = 0
    drops = False
    for op in ops:
        drops |= op.drops == 1
    while True:
        owner += 1
        if len(turns) and owner % _TURN == 0:
            owner = _TURN * take_number(turns)
        if owner >= agents:
            return pack_kept(work, agents) if drops and not len(turns) else 0, work.best[0]
        whole = len(alive) == starts[agents]
        first = starts[owner] if whole else first_row(alive, owner)
        end = starts[owner + 1] if whole else first_row(alive, owner + 1)
        items, cells, out = alive[first:end], sheet[starts[owner] : starts[owner + 1]], work.kept[first:]
        free = False  # Whether a filter on room has left no buried item.
        if total == total:
            _begin(cells, items, total)
        for k in range(len(ops)):
            op, rule, values, shares = ops[k], rules[k], work.values[: len(items)], curved[:0]
            if not len(items):
                break
            span = owner * spans_each - min(op.source, 0)
            low, high = spans[span], spans[span + 1]
            places = all_places[low:high] if op.source < 0 else looked_up[min(op.source, MOST_ANCHORS - 1)]
            if op.code == _GIVEN:
                rule, shares = rule_of(given_rules, owner), curved[first:end]
                for i in range(len(items)):
                    values[i] = numbers[first + i]
            elif op.code == _REPEATED:
                for i in range(len(items)):
                    values[i] = cells[items[i].index, FIRST_STEP + op.source]
            elif op.code == FITS:
                blocking, own_masks = with_mask(solid, op.mask, 1), masks[: len(masks) * (op.mask < 0)]
                find_fits(level, items, slots, blocking, own_masks, probe, sink, scratch, values)
                usual = op.mask < 0 and slots[owner] >= 0 and masks[slots[owner]] < 0
                free = usual and rule.kind < HIGHER and not passes(rule, 0.0) and shields(probe, owner)
            elif op.code == NEAREST_SHAPE:
                blocking = with_mask(sight, op.mask, 0)
                margin = find_nearest(level, items, slots, blocking, op.amount, margin, scratch, values)
            elif op.code == SEES:
                if op.source < 0:
                    shift(things, poses, places, True, slots[:0], spare[low:high])
                eyes = spare[low:high] if op.source < 0 else places
                agent = slots[owner] if standing and not op.own else -1
                blocking, unburied = with_mask(sight, op.mask, op.actors), free and agent < 0
                _aim(things, poses, items, cells, agent, True)
                find_seen(level, items, slots, blocking, solid, unburied, eyes, op.amount, scratch, values)
                _aim(things, poses, items, cells, agent, False)
            else:
                relate(op.code, op.combine, items, places, values)
            if rule.kind < HIGHER:
                left = _sift(op, rule, items, values, cells, out)
            else:
                left = _weigh(op, rule, items, values, shares, cells, out)
            work.dropped[op.step] += len(items) - left
            items = out[:left] if op.drops else items
        work.best[owner], work.firsts[owner], work.left[owner] = best_row(cells[:, TOTAL]), first, len(items)
