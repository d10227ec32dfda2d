"""Every item of one agent's run, and what each step made of it."""

import math
from dataclasses import dataclass

import numpy as np

from eqs.base.compiled import Bools, Floats, Matrix
from eqs.base.spot_table import own_rows, positions
from eqs.base.value import same
from eqs.batch.spots import Spots
from eqs.engine.attempt import Attempt
from eqs.engine.option import Option, Step
from eqs.engine.outcome import Outcome
from eqs.measures.measure import Measure
from eqs.rules.filters import Filter
from eqs.rules.scores import Score
from eqs.world.thing import Thing


@dataclass(frozen=True, eq=False)
class StepTrace:
    """One filter or score. Each array has an entry for every generated item."""

    measure: Measure
    rule: Filter | Score
    """A filter has numbers here in place of its params."""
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
    """From `positions` to `held_by`, each has an entry for every generated item, in order."""

    positions: Matrix
    things: list[Thing | None]
    scores: Floats
    """NaN where dropped or skipped."""
    dropped_by: list[Measure | None]
    skipped: Bools
    """Not measured to the end, as it could not have beaten the pick."""
    held_by: list[Thing | None]
    """The agent whose claim made this one pass over it."""
    last_pick: int | None
    """The item that a sticky query weighed again."""
    picks: list[int]
    steps: list[StepTrace]
    """In the order in which they run."""
    anchors: list[AnchorTrace]
    """Those that the run looked up."""
    option: Option


def trace_of(outcome: Outcome, owner: int) -> Trace:
    attempt = outcome.attempt
    items = attempt.items[own_rows(attempt.items, owner)]
    steps = [_step_trace(attempt, step, owner, len(items)) for step in attempt.option.steps]
    scores = np.full(len(items), math.nan)
    alive = own_rows(attempt.alive, owner)
    scores[attempt.alive["index"][alive]] = outcome.totals[alive]
    dropped_by = np.full(len(items), None, object)
    for step in steps:
        dropped_by[step.dropped] = np.array([step.measure], object)
    skipped = np.zeros(len(items), np.bool_)
    if attempt.skipped is not None:
        skipped[attempt.skipped["index"][own_rows(attempt.skipped, owner)]] = True
    held_by: list[Thing | None] = [None] * len(items)
    for index, holder in outcome.holders.get(owner, {}).items():
        held_by[index] = holder
    anchors: list[AnchorTrace] = []
    for anchor, table in attempt.batch.located.values():
        if not any(same(anchor, known.anchor) for known in anchors):
            own = Spots(attempt.batch, table[own_rows(table, owner)])
            anchors.append(AnchorTrace(anchor, own.positions, own.facings, own.things))
    return Trace(
        positions=positions(items),
        things=Spots(attempt.batch, items).things,
        scores=scores,
        dropped_by=dropped_by.tolist(),
        skipped=skipped,
        held_by=held_by,
        last_pick=attempt.favourite(owner) if attempt.favourite(owner) >= 0 else None,
        picks=attempt.alive["index"][outcome.picks[owner]].tolist(),
        steps=steps,
        anchors=anchors,
        option=attempt.option,
    )


def _step_trace(attempt: Attempt, step: Step, owner: int, count: int) -> StepTrace:
    reached, dropped = np.zeros((2, count), np.bool_)
    raw, normalised, weighted = np.full((3, count), math.nan)
    seconds = 0.0
    for logged, items, numbers, kept, took in attempt.entries:
        if logged.number == step.number:
            own = own_rows(items, owner)
            indices = items["index"][own]
            reached[indices], raw[indices] = True, numbers[own]
            seconds += took * len(indices) / len(items)
            if isinstance(step.rule, Score):
                normalised[indices] = step.rule.shares(numbers[own], items[own], step.scale)
            if kept is not items:
                dropped[indices] = True
                dropped[kept["index"][own_rows(kept, owner)]] = False
    rule = step.rule
    if isinstance(rule, Filter):
        rule = rule.given(attempt.batch.params[owner])
    else:
        earned = normalised[reached]
        weighted[reached] = earned * rule.weight if attempt.option.total == "sum" else earned**rule.weight
    return StepTrace(step.measure, rule, reached, raw, normalised, weighted, dropped, seconds)
