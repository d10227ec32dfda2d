"""The executor: one option's steps over one batch. Its state is arrays, so a world can be copied between slices."""

import math
from collections.abc import Sequence
from time import perf_counter

import numpy as np

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import SPOT, SpotTable
from eqs.engine.plan import OptionPlan
from eqs.engine.step import Step
from eqs.engine.stretch import FIRST_STEP, MOST_ANCHORS, Stretch, number_items, run_stretch
from eqs.geometry.cores import probe_for_all
from eqs.parts.batch import Batch
from eqs.parts.items import Items
from eqs.parts.measures.measure import SEES
from eqs.parts.rules import RULE, Rules, Score
from eqs.things.roster import NO_SLOTS

_NO_NUMBERS = np.empty(0)
_NOTHING_GIVEN = _NO_NUMBERS, _NO_NUMBERS, np.empty(0, RULE)
_NO_PLACES = [np.empty(0, SPOT)] * MOST_ANCHORS
_NO_PROBE = probe_for_all(())


class Sheet:
    __slots__ = (
        *("plan", "batch", "items", "alive", "cells", "tally", "largest", "seconds"),
        *("_total", "_stretches", "_next", "_values", "_measured"),
    )

    def __init__(self, plan: OptionPlan, batch: Batch, items: SpotTable) -> None:
        agents, steps = len(batch.agents), len(plan.steps)
        self.plan = plan
        self.batch = batch
        self.items = self.alive = items
        self.cells: Matrix = np.empty((len(items), FIRST_STEP + steps))
        self.tally: Ints = np.zeros(2 * (agents + steps) + 1, np.int64)
        """As `run_stretch` lays it out."""
        self.largest = number_items(items, self.tally, agents)
        """The most items that one agent has."""
        self.seconds: dict[Stretch, float] = {}
        self._total = plan.unscored
        self._stretches: Sequence[Stretch] = plan.fused
        self._next = self._measured = 0

    @property
    def starts(self) -> Ints:
        """Each agent's first row, and then the end."""
        return self.tally[: len(self.batch.agents) + 1]

    def queue(self, stretches: Sequence[Stretch], items: SpotTable) -> None:
        """Have `advance` run these on these of the items. The first that a sheet runs must be on them all."""
        self._stretches, self._next, self.alive = stretches, 0, items

    def advance(self, most: int | None = None) -> bool:
        """Run the steps. With `most`, measure only that many items, and return False if more remain."""
        for stretch in self._stretches[self._next :]:
            began, step, given = perf_counter(), stretch.given, _NOTHING_GIVEN
            try:
                if step and len(self.alive):
                    if step.repeats is not None:
                        values = self.cells[
                            self.starts[self.alive["owner"]] + self.alive["index"], FIRST_STEP + step.repeats
                        ]
                    elif most is None:
                        values = step.numbers(Items(self.batch, self.alive))
                    elif most and self._measure_slice(step, most):
                        values, most = self._values, 0
                    else:
                        return False
                    rules = step.rules(self.batch.params)
                    given = values, self._shares(step, values, rules) if step.curved else _NO_NUMBERS, rules
                self._run(stretch, given)
            finally:
                self.seconds[stretch] = self.seconds.get(stretch, 0.0) + perf_counter() - began
            self._next += 1
        return True

    def _measure_slice(self, step: Step, most: int) -> bool:
        """True once the step has all its numbers."""
        if not self._measured:
            self._values: Floats = np.empty(len(self.alive))
        rows = slice(self._measured, self._measured + most)
        self._values[rows] = step.numbers(Items(self.batch, self.alive[rows]))
        self._measured = rows.stop if rows.stop < len(self.alive) else 0
        return not self._measured

    def _shares(self, step: Step, values: Floats, rules: Rules) -> Floats:
        assert isinstance(step.rule, Score)
        shares = step.rule.shares(np.minimum(values, step.most), self.alive, rules)
        if step.drops and shares.min() < 0:
            raise ValueError(f"the curve of {step.rule!r} gave a number below 0, which a product cannot use")
        return shares

    def _run(self, stretch: Stretch, given: tuple[Floats, Floats, Rules]) -> None:
        batch, alive = self.batch, self.alive
        geometry, places, probe = batch.geometry, _NO_PLACES.copy(), _NO_PROBE
        if len(alive):
            for number, told in enumerate(stretch.anchors):
                if told.code == SEES:
                    places[number] = batch.eyes(told.anchor)
                elif told.pooled:
                    places[number] = Items(batch, alive).places_for(told.anchor, told.combine)
                else:
                    places[number] = batch.table(told.anchor)
            if stretch.probed and stretch.probed.probe:
                probe = stretch.probed.probe(batch)
        shapes, roster = geometry.physics.shapes, batch.world.roster
        sink = geometry.sink if stretch.probed else 0.0
        scene = (
            shapes.level,
            geometry.sight,
            geometry.solid,
            sink,
            roster.masks,
            roster.members.things,
            shapes.poses,
            batch.standing() if roster.has_middles else NO_SLOTS,
        )
        kept = np.empty(len(alive), SPOT) if stretch.drops and stretch is not self.plan.in_place else alive
        count = run_stretch(
            stretch.ops, stretch.rules, alive, kept, self.cells, self.tally, self._total, batch.slots,
            (places[0], places[1], places[2]), given, probe, scene, geometry.scratch(), geometry.room(self.largest),
        )  # fmt: skip
        self._total = math.nan
        if stretch.drops:
            self.alive = kept[:count]
