"""One option of a query over one batch: generating, filtering and scoring, whole or a slice at a time."""

import math
from time import perf_counter
from typing import NamedTuple

import numpy as np

from eqs.base.compiled import Floats, Ints, direct
from eqs.base.spot_table import MOST_PER_AGENT, SpotTable, joined, number_items, refuse_excess
from eqs.batch.batch import Batch
from eqs.engine.best_first import FIRST_ROUND, BestFirst
from eqs.engine.option import Option, Step
from eqs.engine.sticky import LastPick, with_last_picks
from eqs.generators.generator import generated
from eqs.measures.measure import Cost, measured
from eqs.rules.filters import Filter
from eqs.rules.scores import Scale, Score


class Entry(NamedTuple):
    """What one step did to the items that reached it. Traces are built from these, when they are read."""

    step: Step
    items: SpotTable
    raw: Floats
    normalised: Floats | None
    kept: Ints | None
    """The rows that went on; None for all."""
    seconds: float


def generate_all(option: Option, batch: Batch) -> SpotTable:
    if len(option.generators) == 1:
        return generated(option.generators[0], batch)
    tables = []
    counts = np.zeros(len(batch.agents), np.int64)
    for generator in option.generators:
        tables.append(generated(generator, batch))
        counts += np.bincount(tables[-1]["owner"], minlength=len(counts))
        refuse_excess("the query", counts.max(), counts.sum())
    return joined(tables)


class Attempt:
    """All its state is plain data, so a world can be copied between two slices."""

    def __init__(
        self, option: Option, batch: Batch, lasts: list[LastPick | None] | None, thorough: bool
    ) -> None:
        self.option = option
        self.batch = batch
        agents = len(batch.agents)
        self.items = generate_all(option, batch)
        self.favourites = [-1] * agents
        if lasts is not None:
            self.items, self.favourites = with_last_picks(self.items, lasts, agents)
        self.starts = np.empty(agents + 1, np.int64)
        self.largest = direct(number_items)(self.items, self.starts)
        if self.largest > MOST_PER_AGENT + 1:
            refuse_excess(option.generators[0], self.largest)

        self.alive = self.items
        self.totals: Floats | None = None
        self.skipped: SpotTable | None = None
        self.entries: list[Entry] = []
        self._deferred = option.deferrable if self.largest > FIRST_ROUND and not thorough else ()
        self._todo = list(option.steps[::-1])
        if self._deferred:
            self._todo = [step for step in self._todo if step.measure.cost < Cost.HIGH]
        self._rounds: BestFirst | None = None
        self._slices: list[Floats] = []
        self._measured = 0
        self._seconds = 0.0
        self._shared: dict[int, Floats] = {}

    def advance(self, most: int) -> bool:
        """Measure up to `most` items for the next step. Returns False once there is nothing left to do."""
        items = self.alive
        if not self._todo or not len(items):
            return self._next_round()
        began = perf_counter()
        step = self._todo[-1]
        whole = step.shared is None and len(items) <= most and not self._slices
        raw = measured(step.measure, self.batch, items) if whole else self._measure(step, most)
        if raw is None:
            self._seconds += perf_counter() - began
            return True
        rule, shares, kept = step.rule, None, None
        if isinstance(rule, Filter):
            kept, self.alive = rule.sift(raw, items, self.batch.params)
            if self.totals is not None:
                self.totals = self.totals[kept]
        elif self.option.total == "sum":
            if self.totals is None:
                self.totals = np.zeros(len(items))
            shares = rule.add(raw, items, step.scale, self.totals, rule.weight)
        else:
            shares, kept = self._multiply(rule, raw, step.scale)
        self.entries.append(Entry(step, items, raw, shares, kept, self._seconds + perf_counter() - began))
        self._seconds = 0.0
        self._todo.pop()
        return True

    def _measure(self, step: Step, most: int) -> Floats | None:
        """The step's numbers for all that is alive, or None while slices remain."""
        alive = self.alive
        if step.shared is not None and step.shared != step.number:
            return self._shared[step.shared][self._rows(alive)]
        self._slices.append(measured(step.measure, self.batch, alive[self._measured : self._measured + most]))
        self._measured += most
        if self._measured < len(alive):
            return None
        raw, self._slices, self._measured = np.concatenate(self._slices), [], 0
        if step.shared is not None:
            self._shared.setdefault(step.shared, np.empty(len(self.items)))[self._rows(alive)] = raw
        return raw

    def _rows(self, table: SpotTable) -> Ints:
        rows: Ints = self.starts[table["owner"]] + table["index"]
        return rows

    def _multiply(self, score: Score, raw: Floats, scale: Scale | None) -> tuple[Floats, Ints]:
        """Returns the shares, and the rows that no 0 has dropped."""
        totals = np.ones(len(raw)) if self.totals is None else self.totals
        shares = score.add(raw, self.alive, scale, totals, 0.0)
        if shares.min() < 0:
            raise ValueError(f"the curve of {score!r} gave a number below 0, which a product cannot use")
        factors = shares**score.weight
        kept = np.flatnonzero(factors)
        self.alive, self.totals = self.alive.take(kept), (totals * factors)[kept]
        return shares, kept

    def _next_round(self) -> bool:
        summed = self.option.total == "sum"
        if self.totals is None:
            self.totals = np.full(len(self.alive), 0.0 if summed and self.option.scores else 1.0)
        if not self._deferred:
            return False
        if self._rounds is None:
            weights = [step.rule.weight for step in self._deferred if isinstance(step.rule, Score)]
            self._rounds = BestFirst(self.alive, self.totals, math.fsum(weights) * summed, self.favourites)
        else:
            self._rounds.report(self.alive, self.totals)
        self.alive, self.totals = self._rounds.next_round()
        if len(self.alive):
            self._todo = list(reversed(self._deferred))
            return True
        self.alive, self.totals, self.skipped = self._rounds.outcome()
        self._todo = []
        return False
