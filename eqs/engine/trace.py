"""Every item of one agent's run, and what each step made of it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Bools, Floats, Matrix
from eqs.base.tables import SPOT, positions
from eqs.base.value import same
from eqs.engine.plan import Option
from eqs.engine.record import Record
from eqs.engine.scoring import FATE, FIRST_STEP, LAPSED, NOTE, SKIPPED, TOTAL, UNREACHED, X, Y
from eqs.engine.step import Step
from eqs.parts.measures.any_of import AnyOf
from eqs.parts.measures.measure import Measure
from eqs.parts.notes import thing_of
from eqs.parts.params import given
from eqs.parts.rules import Filter, Score
from eqs.things.thing import Thing


@dataclass(frozen=True, eq=False)
class StepTrace:
    """One filter or score. Each array has an entry for every generated item."""

    measure: Measure
    rule: Filter | Score
    """With numbers in place of its params."""
    reached: Bools
    """Whether the item was still in the running, and so was measured."""
    raw: Floats
    """NaN for no answer, and where it was not reached."""
    normalised: Floats
    """A score's value after its scale and curve. NaN for a filter."""
    weighted: Floats
    """What a score added to the total, or multiplied it by. NaN for a filter."""
    dropped: Bools
    seconds: float
    """This agent's share of the step's time, by its share of the items."""
    passed_by: list[str] | None = None
    """For `AnyOf`, the pair that let each item pass; empty if none did."""

    @property
    def label(self) -> str:
        return f"{self.measure!r}, {self.rule!r}"


@dataclass(frozen=True, eq=False)
class AnchorTrace:
    anchor: object
    positions: Matrix
    """Where it was: (m, 2), with no rows if it was nowhere."""
    facings: Floats
    things: list[Thing | None]


@dataclass(frozen=True, eq=False)
class Trace:
    """Why a run picked what it did. From `positions` to `held_by`, each has an entry for every generated item.

    Attributes:
        positions: (n, 2).
        things: None for a point.
        scores: The totals; NaN for an item that is out.
        dropped_by: The measure that dropped it, or None.
        skipped: Whether it was not measured to the end, as it could not have beaten the pick.
        lapsed: Whether its thing or its generator's condition was gone by the end of a run in slices.
        held_by: The agent whose claim made this one pass over it, or None.
        last_pick: The number of the item that a sticky query weighed again.
        picks: The numbers of the picks, best first.
        steps: Each filter and score, in the order in which they run.
        anchors: Those that the run looked up.
        option: What was written for the option that ran.
    """

    positions: Matrix
    things: list[Thing | None]
    scores: Floats
    dropped_by: list[Measure | None]
    skipped: Bools
    lapsed: Bools
    held_by: list[Thing | None]
    last_pick: int | None
    picks: list[int]
    steps: list[StepTrace]
    anchors: list[AnchorTrace]
    option: Option

    @property
    def scoring(self) -> list[StepTrace]:
        """The steps that score, in written order."""
        steps = [step for step in self.steps if isinstance(step.rule, Score)]
        by_measure = {
            id(step.measure): [each for each in steps if each.measure is step.measure] for step in steps
        }
        return [by_measure[id(measure)].pop(0) for measure, _ in self.option.scores]

    def item_at(self, place: Point | Thing) -> int | None:
        """The number of the item at a `place`: a thing's own, or a point's nearest if it lies among the items."""
        if isinstance(place, Thing):
            return self.things.index(place) if place in self.things else None
        if not len(self.positions):
            return None
        gaps = np.hypot(*(self.positions - place).T)
        index = int(np.lexsort((np.isnan(self.scores), gaps))[0])
        others = np.hypot(*(self.positions - self.positions[index]).T)
        return index if gaps[index] <= others.min(where=others > 0, initial=np.inf) else None


def trace_of(record: Record) -> Trace:
    cells, plan, memo = record.cells, record.heading.plan, record.memo
    columns = cells.T.copy()  # Each is read several times.
    fates, reached = columns[FATE].astype(np.int64), columns[FIRST_STEP:] != UNREACHED
    anchors: list[AnchorTrace] = []
    for number, anchor in enumerate(record.heading.anchors):
        table = record.table(number)
        known = next((each for each in anchors if same(anchor, each.anchor)), None)
        if known is None or len(table) > len(known.positions):
            things = [thing_of(record.notes, note) for note in table["note"].tolist()]
            anchors = [each for each in anchors if each is not known]
            anchors.append(AnchorTrace(anchor, positions(table), table["facing"].copy(), things))
    notes, measures = columns[NOTE], np.fromiter([*(step.measure for step in plan.steps), None], object)
    noted = np.flatnonzero(notes >= 0).tolist()
    return Trace(
        positions=np.column_stack([columns[X], columns[Y]]),
        things=_spread(len(cells), {row: thing_of(record.notes, int(notes[row])) for row in noted}),
        scores=columns[TOTAL],
        dropped_by=measures.take(np.maximum(fates, -1)).tolist(),
        skipped=fates == SKIPPED,
        lapsed=fates == LAPSED,
        held_by=_spread(len(cells), memo.holders),
        last_pick=memo.last_pick if memo.last_pick >= 0 else None,
        picks=list(record.picks),
        steps=[_step_trace(record, step, columns, reached) for step in plan.steps],
        anchors=anchors,
        option=plan.option,
    )


def _spread(count: int, things: Mapping[int, Thing | None]) -> list[Thing | None]:
    """An entry for every item, of which few have a thing."""
    entries: list[Thing | None] = [None] * count
    for row, thing in things.items():
        entries[row] = thing
    return entries


def _step_trace(record: Record, step: Step, columns: Matrix, all_reached: Bools) -> StepTrace:
    heading, rule = record.heading, given(step.rule, record.params)
    numbers, reached = columns[FIRST_STEP + step.number], all_reached[step.number]
    normalised, weighted = np.full((2, len(numbers)), math.nan)
    passed_by = None
    if isinstance(step.measure, AnyOf):
        labels = ["", *(f"{measure!r}, {each!r}" for measure, each in step.measure.pairs)]
        passed_by = [labels[number] for number in np.where(reached, numbers, 0).astype(np.int64).tolist()]
        numbers = np.minimum(numbers, 1)
    if isinstance(rule, Score):
        rules = step.rules([record.params])
        rows = np.flatnonzero(reached)
        normalised[rows] = shares = rule.shares(numbers.take(rows), np.zeros(len(rows), SPOT), rules)
        weighted[rows] = shares * rule.weight if heading.plan.option.total == "sum" else shares**rule.weight
    seconds = 0.0
    for stretch, (began, ended) in zip(heading.laps[2::2], pairwise(heading.laps[1::2]), strict=True):
        # Within one compiled call, time is shared out by items and by cost.
        if stretch and step in stretch.steps:
            work = {
                each: np.count_nonzero(all_reached[each.number]) * 4**each.measure.cost
                for each in stretch.steps
            }
            share = len(numbers) / max(heading.items, 1) * float(work[step] / max(sum(work.values()), 1))
            seconds += (ended - began) * share
    raw, dropped = np.where(reached, numbers, math.nan), columns[FATE] == step.number
    return StepTrace(step.measure, rule, reached, raw, normalised, weighted, dropped, seconds, passed_by)
