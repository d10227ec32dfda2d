"""One option of a query, and the plan for running it, which is made once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from eqs.base.spot_table import SpotTable, joined, refuse_excess
from eqs.base.value import same, source
from eqs.batch.batch import Batch
from eqs.generators.generator import Generator, Maker, maker
from eqs.measures.measure import Cost, Measure, Reader, reader
from eqs.rules.filters import Filter
from eqs.rules.picks import Pick
from eqs.rules.scores import BUILT_IN_CURVES, Scale, Score

Total = Literal["sum", "product"]


@dataclass(frozen=True, slots=True)
class Step:
    measure: Measure
    read: Reader
    rule: Filter | Score
    scale: Scale | None
    """A score's fixed scale: its own, or its measure's bounds where an observed one means nothing."""
    repeats: int | None
    """The number of the earlier step with the same measure, whose numbers serve this one too."""
    number: int
    """Its place in the plan."""
    label: str


@dataclass(frozen=True)
class Option:
    generators: tuple[Generator, ...]
    name: str | None
    total: Total
    filters: tuple[tuple[Measure, Filter], ...] = ()
    scores: tuple[tuple[Measure, Score], ...] = ()
    pick: Pick = Pick.best()  # noqa: RUF009 - immutable
    claim_radius: float | None = None
    sticky_margin: float | None = None

    def __post_init__(self) -> None:
        for measure, score in self.scores:
            if self._needs_fixed_scales and self._scale(measure, score) is None:
                reason = 'total="product"' if self.total == "product" else "sticky"
                raise ValueError(
                    f"{reason} needs a fixed scale for every score, as on an observed one two items always "
                    f"score 0 and 1: give {score!r} of {measure!r} a scale=(lo, hi)"
                )

    @property
    def _needs_fixed_scales(self) -> bool:
        return self.total == "product" or self.sticky_margin is not None

    def _scale(self, measure: Measure, score: Score) -> Scale | None:
        return score.scale or (measure.bounds if self._needs_fixed_scales else None)

    @cached_property
    def make(self) -> Maker:
        """Generates a batch's items."""
        makers = list(map(maker, self.generators))
        return makers[0] if len(makers) == 1 else partial(_make_all, makers)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """Filters, cheapest first; then scores, as written but with the costly ones last."""
        filters = sorted(self.filters, key=lambda pair: pair[0].cost)
        scores = sorted(self.scores, key=lambda pair: pair[0].cost >= Cost.HIGH)
        pairs: list[tuple[Measure, Filter | Score]] = [*filters, *scores]
        steps: list[Step] = []
        for number, (measure, rule) in enumerate(pairs):
            repeats = next((step.number for step in steps if same(measure, step.measure)), None)
            scale = self._scale(measure, rule) if isinstance(rule, Score) else None
            steps.append(
                Step(measure, reader(measure), rule, scale, repeats, number, f"{measure!r}, {rule!r}")
            )
        return tuple(steps)

    @cached_property
    def deferrable(self) -> tuple[Step, ...]:
        """The costly steps, if they can be run best-first with no change to the pick."""
        scores = [(step, step.rule) for step in self.steps if isinstance(step.rule, Score)]
        bounded = all(
            step.scale is not None and (step.measure.cost < Cost.HIGH or score.curve in BUILT_IN_CURVES)
            for step, score in scores
        )
        if not (scores and bounded and self.pick == Pick.best() and self.claim_radius is None):
            return ()
        return tuple(step for step in self.steps if step.measure.cost >= Cost.HIGH)

    def calls(self) -> list[str]:
        """The chain of calls that builds it."""
        first, *more = self.generators
        named = "" if self.name is None else f", name={self.name!r}"
        total = "" if self.total == "sum" else f", total={self.total!r}"
        return [
            f"EnvQuery({first!r}{named}{total})",
            *(f".generate({generator!r})" for generator in more),
            *(f".filter({measure!r}, {rule!r})" for measure, rule in self.filters),
            *(f".score({measure!r}, {rule!r})" for measure, rule in self.scores),
            *([] if self.pick == Pick.best() else [f".pick({self.pick!r})"]),
            *([] if self.claim_radius is None else [f".claiming({source(self.claim_radius)})"]),
            *([] if self.sticky_margin is None else [f".sticky({source(self.sticky_margin)})"]),
        ]


def _make_all(makers: list[Maker], batch: Batch) -> SpotTable:
    tables = []
    counts = np.zeros(len(batch.agents), np.int64)
    for make in makers:
        tables.append(make(batch))
        counts += np.bincount(tables[-1]["owner"], minlength=len(counts))
        refuse_excess("the query", counts.max(), counts.sum())
    return joined(tables)
