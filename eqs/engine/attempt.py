"""One option of a query over one batch: generating, filtering and scoring, whole or a slice at a time."""

import math
from collections.abc import Callable
from time import perf_counter

import numpy as np

from eqs.base.compiled import Floats, Ints, direct
from eqs.base.spot_table import MOST_PER_AGENT, SpotTable, joined, number_items, refuse_excess
from eqs.batch.batch import Batch
from eqs.engine.best_first import FIRST_ROUND, BestFirst
from eqs.engine.option import Option, Step
from eqs.engine.sticky import LastPick, with_last_picks
from eqs.generators.generator import generated
from eqs.measures.measure import Cost, Measure
from eqs.rules.filters import Filter
from eqs.rules.scores import Scale, Score

Entry = tuple[Step, SpotTable, Floats, Floats | None, Ints | None, float]
"""What one step did: the items that reached it, their raw numbers, a score's shares, the rows that went on
(None for all), and the seconds taken. Traces are built from these, when they are read."""

Measurer = Callable[[Measure, Batch, SpotTable], Floats | None]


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

    totals: Floats | None = None
    skipped: SpotTable | None = None
    _rounds: BestFirst | None = None
    _deferred: tuple[Step, ...] = ()
    _paused_after = 0.0  # Seconds spent on a step that is not yet finished.

    def __init__(
        self, option: Option, batch: Batch, lasts: list[LastPick | None] | None, thorough: bool
    ) -> None:
        self.option = option
        self.batch = batch
        agents = len(batch.agents)
        items = generate_all(option, batch)
        items, self.favourites = with_last_picks(items, lasts, agents) if lasts else (items, [-1] * agents)
        self.items = self.alive = items
        self.starts = np.empty(agents + 1, np.int64)
        self.largest = direct(number_items)(items, self.starts)
        self.entries: list[Entry] = []
        self._shared: dict[int, Floats] = {}
        self._todo = list(option.steps[::-1])
        if self.largest > MOST_PER_AGENT + 1:  # A last pick may come on top.
            refuse_excess(option.generators[0], self.largest)
        if option.deferrable and self.largest > FIRST_ROUND and not thorough:
            self._deferred = option.deferrable
            self._todo = [step for step in self._todo if step.measure.cost < Cost.HIGH]

    def advance(self, measurer: Measurer) -> bool:
        """Run the steps. Returns True when they are finished, or False as soon as `measurer` answers None."""
        batch, todo, log = self.batch, self._todo, self.entries.append
        began = perf_counter() - self._paused_after
        while (todo and len(self.alive)) or self._next_round():
            step, items = todo[-1], self.alive
            rule, shares, kept = step.rule, None, None
            raw = measurer(step.measure, batch, items) if step.shared is None else self._once(step, measurer)
            if raw is None:
                self._paused_after = perf_counter() - began
                return False
            if isinstance(rule, Filter):
                kept, self.alive = rule.sift(raw, items, batch.params)
                if self.totals is not None:
                    self.totals = self.totals[kept]
            elif self.option.total == "sum":
                if self.totals is None:
                    self.totals = np.zeros(len(items))
                shares = rule.add(raw, items, step.scale, self.totals, rule.weight)
            else:
                shares, kept = self._multiply(rule, raw, step.scale)
            ended = perf_counter()
            log((todo.pop(), items, raw, shares, kept, ended - began))
            began = ended
        return True

    def _once(self, step: Step, measurer: Measurer) -> Floats | None:
        """For a measure that several steps share: the first computes it, and the others look it up."""
        assert step.shared is not None
        if step.shared != step.number:
            return self._shared[step.shared][self._rows()]
        raw = measurer(step.measure, self.batch, self.alive)
        if raw is not None:
            self._shared.setdefault(step.shared, np.empty(len(self.items)))[self._rows()] = raw
        return raw

    def _rows(self) -> Ints:
        rows: Ints = self.starts[self.alive["owner"]] + self.alive["index"]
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
        """Returns whether a best-first search has more items to measure, and if so makes them the live ones."""
        if self.totals is None:
            unscored = 0.0 if self.option.scores and self.option.total == "sum" else 1.0
            self.totals = np.full(len(self.alive), unscored)
        if not self._deferred:
            return False
        if self._rounds is None:
            weights = [step.rule.weight for step in self._deferred if isinstance(step.rule, Score)]
            headroom = math.fsum(weights) if self.option.total == "sum" else 0.0
            self._rounds = BestFirst(self.alive, self.totals, headroom, self.favourites)
        else:
            self._rounds.report(self.alive, self.totals)
        self.alive, self.totals = self._rounds.next_round()
        self._todo[:] = self._deferred[::-1] if len(self.alive) else ()
        if not self._todo:
            self.alive, self.totals, self.skipped = self._rounds.outcome()
        return bool(self._todo)
