"""The executor: one option's steps over one batch, on a sheet with a row for each item and a column for each step.

All its state is arrays, so that a world can be copied between two slices, and so that a kernel can take it
from one step to the next.
"""

import math
from collections.abc import Sequence
from time import perf_counter

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix, inner, kernel
from eqs.base.tables import SPOT, SpotTable, first_row
from eqs.engine.plan import OptionPlan, Step
from eqs.parts.batch import Batch, Items
from eqs.parts.measures.any_of import AnyOf
from eqs.parts.measures.measure import measured
from eqs.parts.rules import Curve, Filter, Rules, merit_range, passes, rule_of, share_of

X, Y, NOTE, TOTAL, FATE, FIRST_STEP = range(6)
"""The columns. A total is NaN once the item is out. A step's column holds its measure's numbers."""

KEPT, SKIPPED, LAPSED = -1, -2, -3
"""An item's fate, unless that is the number of the step that dropped it."""

UNREACHED = -1.2345e308
"""In a step's column, for an item that never got there."""

_NO_SHARES = np.empty(0)


class Sheet:
    __slots__ = (
        *("plan", "batch", "items", "alive", "cells", "starts", "largest", "seconds", "reached", "dropped"),
        *("_steps", "_next", "_values", "_measured"),
    )

    def __init__(self, plan: OptionPlan, batch: Batch, items: SpotTable) -> None:
        option, steps = plan.option, len(plan.steps)
        self.plan = plan
        self.batch = batch
        self.items = self.alive = items
        self.cells: Matrix = np.empty((len(items), FIRST_STEP + steps))
        self.starts: Ints = np.empty(len(batch.agents) + 1, np.int64)
        """Each agent's first row, and then the end."""
        unscored = 0.0 if option.scores and option.total == "sum" else 1.0
        self.largest = _open(items, unscored, self.cells, self.starts)
        """The most items that one agent has."""
        self.seconds, self.reached, self.dropped = [0.0] * steps, [0] * steps, [0] * steps
        self._steps: Sequence[Step] = plan.steps
        self._next = self._measured = 0
        self._values = _NO_SHARES

    def queue(self, steps: Sequence[Step], items: SpotTable) -> None:
        """Have `advance` run these steps on these of the items."""
        self._steps, self._next, self.alive = steps, 0, items

    def advance(self, most: int | None = None) -> bool:
        """Run the steps. With `most`, measure only that many items, and return False if more remain."""
        began = perf_counter()
        while self._next < len(self._steps) and len(alive := self.alive):
            step = self._steps[self._next]
            if step.repeats is not None:
                values = np.empty(len(alive))
                _read(self.cells, self.starts, alive, step.repeats, values)
            elif most is None:
                values = _numbers(step, Items(self.batch, alive))
            elif most and self._measure_slice(step, most):
                values, most = self._values, 0
            else:
                self.seconds[step.number] += perf_counter() - began
                return False
            self.alive = self._apply(step, values)
            ended = perf_counter()
            self.seconds[step.number] += ended - began
            self.reached[step.number] += len(alive)
            self.dropped[step.number] += len(alive) - len(self.alive)
            began = ended
            self._next += 1
        return True

    def _measure_slice(self, step: Step, most: int) -> bool:
        """True once the step has all its numbers."""
        if not self._measured:
            self._values = np.empty(len(self.alive))
        rows = slice(self._measured, self._measured + most)
        self._values[rows] = _numbers(step, Items(self.batch, self.alive[rows]))
        self._measured = rows.stop if rows.stop < len(self.alive) else 0
        return not self._measured

    def _apply(self, step: Step, values: Floats) -> SpotTable:
        """Enter a step's numbers, and return the items that go on."""
        rule, rows, alive = step.rule, step.rules(self.plan.option, self.batch.params), self.alive
        numbers, values = values, np.minimum(values, 1) if isinstance(step.measure, AnyOf) else values
        if isinstance(rule, Filter):
            kept = np.empty(len(alive), SPOT)
            return kept[: _sift(self.cells, self.starts, alive, step.number, rows, numbers, values, kept)]
        shares = _NO_SHARES if rule.curve is Curve.linear else rule.shares(values, alive, rows)
        if self.plan.option.total == "sum":
            _weigh(self.cells, self.starts, alive, step.number, rows, numbers, values, shares, False, alive)
            return alive
        if shares.min(initial=0) < 0:
            raise ValueError(f"the curve of {rule!r} gave a number below 0, which a product cannot use")
        kept = np.empty(len(alive), SPOT)
        return kept[
            : _weigh(self.cells, self.starts, alive, step.number, rows, numbers, values, shares, True, kept)
        ]


def _numbers(step: Step, items: Items) -> Floats:
    return (
        step.measure.first_passed(items) if isinstance(step.measure, AnyOf) else measured(step.measure, items)
    )


@kernel
def _open(items: SpotTable, total: float, cells: Matrix, starts: Ints) -> int:
    """Number each agent's items, and begin their rows. Returns the most that one agent has."""
    row = most = 0
    for owner in range(len(starts)):
        starts[owner] = row
        while row < len(items) and items[row].owner == owner:
            item = items[row]
            item.index = row - starts[owner]
            cells[row, X], cells[row, Y], cells[row, NOTE] = item.x, item.y, item.note
            cells[row, TOTAL], cells[row, FATE] = total, KEPT
            for column in range(FIRST_STEP, cells.shape[1]):
                cells[row, column] = UNREACHED
            row += 1
        most = max(most, row - starts[owner])
    return most


@kernel
def _read(cells: Matrix, starts: Ints, items: SpotTable, step: int, values: Floats) -> None:
    for i in range(len(items)):
        values[i] = cells[starts[items[i].owner] + items[i].index, FIRST_STEP + step]


@inner
def _settle(cells: Matrix, row: int, step: int, stays: bool) -> None:
    cells[row, TOTAL] = cells[row, TOTAL] if stays else math.nan
    cells[row, FATE] = KEPT if stays else step


@kernel
def _sift(
    cells: Matrix,
    starts: Ints,
    items: SpotTable,
    step: int,
    rules: Rules,
    numbers: Floats,
    values: Floats,
    kept: SpotTable,
) -> int:
    count = 0
    for i in range(len(items)):
        row, stays = (
            starts[items[i].owner] + items[i].index,
            passes(rule_of(rules, items[i].owner), values[i]),
        )
        cells[row, FIRST_STEP + step], kept[count] = numbers[i], items[i]
        _settle(cells, row, step, stays)
        count += stays
    return count


@kernel
def _weigh(
    cells: Matrix,
    starts: Ints,
    items: SpotTable,
    step: int,
    rules: Rules,
    numbers: Floats,
    values: Floats,
    shares: Floats,
    product: bool,
    kept: SpotTable,
) -> int:
    """`shares` is empty unless a curve has made them. Only a product drops items, and so fills `kept`."""
    first = count = 0
    while first < len(items):
        owner = items[first].owner
        rule, end = rule_of(rules, owner), first_row(items, owner + 1)
        worst, best = merit_range(rule, values[first:end])
        for i in range(first, end):
            row = starts[owner] + items[i].index
            share = shares[i] if len(shares) else share_of(rule, values[i], worst, best)
            cells[row, FIRST_STEP + step] = numbers[i]
            if product:
                factor, kept[count] = share**rule.weight, items[i]
                cells[row, TOTAL] *= factor
                _settle(cells, row, step, factor > 0)
                count += factor > 0
            else:
                cells[row, TOTAL] += rule.weight * share
        first = end
    return count
