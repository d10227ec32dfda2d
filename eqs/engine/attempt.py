"""One option of a query over one batch: generating, filtering and scoring, whole or a slice at a time."""

import math
from time import perf_counter

import numpy as np
from numpy import zeros

from eqs.base.compiled import Floats, direct
from eqs.base.spot_table import MOST_PER_AGENT, SpotTable, number_items, refuse_excess, rows_among
from eqs.batch.batch import Batch
from eqs.batch.items import Items
from eqs.engine.best_first import FIRST_ROUND, BestFirst
from eqs.engine.option import Option, Step
from eqs.engine.slices import Slicer
from eqs.engine.sticky import LastPick, with_last_picks
from eqs.measures.measure import Cost
from eqs.rules.filters import Filter
from eqs.rules.scores import Scale, Score

Entry = tuple[Step, SpotTable, Floats, SpotTable, float]
"""What one step did: the items that reached it, their raw numbers, the items that went on, and the seconds
taken. Traces are built from these, when they are read."""


class Attempt:
    """All its state is plain data, so a world can be copied between two slices."""

    __slots__ = (
        "_best_first",
        "_rounds",
        "_todo",
        "alive",
        "batch",
        "drops",
        "entries",
        "favourites",
        "items",
        "largest",
        "option",
        "skipped",
        "totals",
    )

    def __init__(
        self, option: Option, batch: Batch, lasts: list[LastPick | None] | None, most_sorted: int
    ) -> None:
        """With more items than `most_sorted` for one agent, nothing is run best-first."""
        self.option = option
        self.batch = batch
        items = option.make(batch)
        self.favourites: list[int] | None = None
        if lasts:
            items, self.favourites = with_last_picks(items, lasts, len(lasts))
        self.items = self.alive = items
        self.totals: Floats | None = None
        self.largest = largest = direct(number_items)(items)
        self.entries: list[Entry] = []
        self.drops: list[tuple[str, int]] = []  # For the stats.
        self.skipped: SpotTable | None = None
        self._todo = iter(option.steps)
        self._rounds: BestFirst | None = None
        self._best_first = bool(option.deferrable) and FIRST_ROUND < largest <= most_sorted
        if self._best_first:
            self._todo = iter([step for step in option.steps if step.measure.cost < Cost.HIGH])
        if largest > MOST_PER_AGENT + 1:  # A last pick may come on top.
            refuse_excess(option.generators[0], largest)

    def advance(self, slicer: Slicer | None) -> bool:
        """Run the steps. Returns True when they are finished, or False if `slicer` must pause first."""
        while self._run_steps(slicer):
            if self.totals is None:
                unscored = 0.0 if self.option.scores and self.option.total == "sum" else 1.0
                self.totals = np.full(len(self.alive), unscored)
            if not (self._best_first and self._next_round()):
                return True
        return False

    def _run_steps(self, slicer: Slicer | None) -> bool:
        table, log = self.alive, self.entries.append
        if not len(table):
            return True
        items, summed, began = Items(self.batch, table), self.option.total == "sum", perf_counter()
        for step in self._todo:
            rule, kept = step.rule, None
            if step.repeats is not None:
                raw = self._look_up(step.repeats, table)
            elif slicer is None:
                raw = step.read(items)
            elif finished := slicer.advance(step, items):
                (raw, kept), began = finished, began - slicer.seconds
            else:
                self._todo = iter([step, *self._todo])
                return False
            if isinstance(rule, Filter):
                kept = rule.sift(raw, table, self.batch.params) if kept is None else kept
            elif summed:
                if self.totals is None:
                    self.totals = zeros(len(table))
                kept = table
                rule.add(raw, table, step.scale, self.totals)
            else:
                kept = self._multiply(rule, raw, step.scale)
            ended = perf_counter()
            log((step, table, raw, kept, ended - began))
            began = ended
            if kept is not table:
                self.drops.append((step.label, len(table) - len(kept)))
                if self.totals is not None:
                    self.totals = self.totals[rows_among(kept, table)]
                self.alive = items.table = table = kept
                if not len(table):
                    break
        return True

    def _look_up(self, number: int, items: SpotTable) -> Floats:
        """The numbers that an earlier step with the same measure computed."""
        table, raw = next(entry[1:3] for entry in reversed(self.entries) if entry[0].number == number)
        return raw if table is items else raw[rows_among(items, table)]

    def _multiply(self, score: Score, raw: Floats, scale: Scale | None) -> SpotTable:
        """Returns the items that no 0 has dropped."""
        shares = score.shares(raw, self.alive, scale)
        if shares.min() < 0:
            raise ValueError(f"the curve of {score!r} gave a number below 0, which a product cannot use")
        factors = shares**score.weight
        self.totals = factors if self.totals is None else self.totals * factors
        return self.alive.compress(factors > 0)

    def _next_round(self) -> bool:
        """Returns whether a best-first search has more items to measure, and if so makes them the live ones."""
        assert self.totals is not None
        costly = self.option.deferrable
        if self._rounds is None:
            weights = [step.rule.weight for step in costly if isinstance(step.rule, Score)]
            headroom = math.fsum(weights) if self.option.total == "sum" else 0.0
            favourites = self.favourites or [-1] * len(self.batch.agents)
            self._rounds = BestFirst(self.alive, self.totals, headroom, favourites)
        else:
            self._rounds.report(self.alive, self.totals)
        self.alive, self.totals = self._rounds.next_round()
        more = bool(len(self.alive))
        self._todo = iter(costly if more else ())
        if not more:
            self.alive, self.totals, self.skipped = self._rounds.outcome()
        return more

    def favourite(self, owner: int) -> int:
        """The index of the last pick that a sticky query weighs again, or -1."""
        return self.favourites[owner] if self.favourites else -1
