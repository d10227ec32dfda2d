"""One option of a query over one batch: generating, filtering and scoring, whole or a slice at a time."""

import math
from time import perf_counter
from typing import NamedTuple

import numpy as np

from eqs.base.compiled import Floats, Ints
from eqs.base.spot_table import MOST_PER_AGENT, SpotTable, joined, number_items, refuse_excess
from eqs.batch.batch import Batch
from eqs.engine.best_first import FIRST_ROUND, BestFirst
from eqs.engine.option import Option, Step
from eqs.engine.sticky import LastPick, with_last_picks
from eqs.generators.generator import generated
from eqs.measures.measure import measured
from eqs.rules.filters import Filter
from eqs.rules.scores import Score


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
        self.largest = number_items(self.items, self.starts)
        if self.largest > MOST_PER_AGENT + 1:
            refuse_excess(option.generators[0], self.largest)

        self.alive = self.items
        self.totals: Floats | None = None
        self.skipped: SpotTable | None = None
        self.entries: list[Entry] = []
        self._deferred = option.deferrable if self.largest > FIRST_ROUND and not thorough else ()
        deferred = [step.number for step in self._deferred]
        self._todo = [step for step in reversed(option.steps) if step.number not in deferred]
        self._rounds: BestFirst | None = None
        self._slices: list[Floats] = []
        self._measured = 0
        self._seconds = 0.0
        self._shared: dict[int, Floats] = {}

    def advance(self, most: int) -> bool:
        """Measure up to `most` items for the next step. Returns False once there is nothing left to do."""
        if not self._todo or not len(self.alive):
            return self._next_round()
        began = perf_counter()
        step = self._todo[-1]
        raw = self._measure(step, most)
        if raw is None:
            self._seconds += perf_counter() - began
            return True
        items = self.alive
        if isinstance(step.rule, Filter):
            normalised, kept = None, step.rule.kept_rows(raw, items, self.batch.params)
        else:
            normalised = step.rule.normalised(raw, items, step.scale)
            kept = self._add_score(step.rule, normalised)
        if kept is not None and len(kept) < len(items):
            self.alive = items.take(kept)
            self.totals = None if self.totals is None else self.totals[kept]
        self.entries.append(Entry(step, items, raw, normalised, kept, self._seconds + perf_counter() - began))
        self._seconds = 0.0
        self._todo.pop()
        return True

    def _measure(self, step: Step, most: int) -> Floats | None:
        """The step's numbers for all that is alive, or None while slices remain."""
        alive = self.alive
        if step.shared is not None and step.shared != step.number:
            return self._shared[step.shared][self._rows(alive)]
        if most >= len(alive) and not self._slices:
            raw = measured(step.measure, self.batch, alive)
        else:
            self._slices.append(
                measured(step.measure, self.batch, alive[self._measured : self._measured + most])
            )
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

    def _add_score(self, score: Score, normalised: Floats) -> Ints | None:
        """Returns the rows that a product keeps."""
        if self.option.total == "sum":
            share = normalised if score.weight == 1 else normalised * score.weight
            self.totals = share if self.totals is None else self.totals + share
            return None
        if (normalised < 0).any():
            raise ValueError(f"the curve of {score!r} gave a number below 0, which a product cannot use")
        factor = normalised**score.weight
        self.totals = factor if self.totals is None else self.totals * factor
        return np.flatnonzero(factor > 0)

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
