"""A query's options as they were written, and the plan for running them, which is made once."""

from __future__ import annotations

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np

from eqs.base.compiled import Ints
from eqs.base.tables import SpotTable, joined, refuse_excess
from eqs.base.value import PLAIN, same, source, walk
from eqs.engine.scoring import FIRST_STEP, NO_SPOTS, Steps
from eqs.engine.signature import Signature
from eqs.engine.sources import Sources
from eqs.engine.step import Step
from eqs.engine.stretch import Stretch, stretches
from eqs.geometry.geometry import MANY
from eqs.parts.anchors import Agent
from eqs.parts.batch import Batch
from eqs.parts.generators.generator import Generator, maker
from eqs.parts.instructions import reads_of
from eqs.parts.measures.measure import Cost, Measure
from eqs.parts.measures.things import Random
from eqs.parts.params import Named, unknowns
from eqs.parts.picks import Pick
from eqs.parts.rules import BUILT_IN_CURVES, Filter, Scale, Score
from eqs.things.roster import NO_SLOTS

Total = Literal["sum", "product"]
FIRST_ROUND = 32
"""How many of an agent's items get the costly steps first. Fewer are not worth sorting."""


@dataclass(frozen=True)
class Option:
    """One of the alternatives that `otherwise` chains, as it was written."""

    generators: tuple[Generator, ...]
    name: str | None
    total: Total
    filters: tuple[tuple[Measure, Filter], ...] = ()
    scores: tuple[tuple[Measure, Score], ...] = ()
    pick: Pick = Pick.best()  # noqa: RUF009 - immutable
    claim_radius: float | None = None
    claim_limit: int = 1
    sticky_margin: float | None = None

    def __post_init__(self) -> None:
        for measure, score in self.scores:
            if self._needs_fixed_scales and self.scale(measure, score) is None:
                reason = 'total="product"' if self.total == "product" else "sticky"
                raise ValueError(
                    f"{reason} needs a fixed scale for every score, as on an observed one two items always "
                    f"score 0 and 1: give {score!r} of {measure!r} a scale=(lo, hi)"
                )

    @property
    def _needs_fixed_scales(self) -> bool:
        return self.total == "product" or self.sticky_margin is not None

    @property
    def remembers(self) -> bool:
        return self.claim_radius is not None or self.sticky_margin is not None

    def scale(self, measure: Measure, score: Score) -> Scale | None:
        """A score's fixed scale: its own, or its measure's bounds where an observed one means nothing."""
        return score.scale or (measure.bounds if self._needs_fixed_scales else None)

    def calls(self) -> list[str]:
        """The chain of calls that builds it."""
        first, *more = self.generators
        named = "" if self.name is None else f", name={self.name!r}"
        total = "" if self.total == "sum" else f", total={self.total!r}"
        limit = "" if self.claim_limit == 1 else f", limit={self.claim_limit!r}"
        return [
            f"EnvQuery({first!r}{named}{total})",
            *(f".generate({generator!r})" for generator in more),
            *(f".filter({measure!r}, {rule!r})" for measure, rule in self.filters),
            *(f".score({measure!r}, {rule!r})" for measure, rule in self.scores),
            *([] if self.pick == Pick.best() else [f".pick({self.pick!r})"]),
            *([] if self.claim_radius is None else [f".claiming({source(self.claim_radius)}{limit})"]),
            *([] if self.sticky_margin is None else [f".sticky({source(self.sticky_margin)})"]),
        ]


class Program:
    """An option as compiled calls: its sources, and then all its steps; or the cheap ones, and the costly."""

    def __init__(self, plan: OptionPlan, rechecks: bool = False, sourced: bool = True) -> None:
        """One that `rechecks` has only the steps that a pick must go on passing, and makes no items.

        An anchor that a part looks up in Python is left to Python altogether, so that it is asked once.
        """
        self.plan, self.rechecks, steps = plan, rechecks, plan.steps
        if rechecks:
            steps = [step for step in steps[: len(plan.option.filters)] if not _is_random(step.measure)]
        first, *others = generators = plan.option.generators
        anchors = [step.instruction.anchor for step in steps if step.instruction and sourced]
        in_python = [step.measure for step in steps if not step.instruction and step.repeats is None]
        for generator in (first if sourced and not (others or rechecks) else None, None):
            barred = [
                part for part in walk((*in_python, *(() if generator else generators))) if part is not Agent
            ]
            # In a recheck, the agent is taken to stand where it did.
            self.sources = Sources(generator, anchors, [*barred, Agent] if rechecks else barred)
            if self.sources.generator:
                break
        self.fused: Sequence[Stretch] = list(stretches(steps, self.sources))
        straight = self.sources.generator and plan.plain and not plan.stateful
        self.most_at_once = 0 if not straight else FIRST_ROUND + 1 if plan.costly else MANY
        """With fewer items than this for each agent, a run is its sources, its stretches and the best item."""
        self.shape = plan.columns, len(self.sources.table), self.most_at_once
        """Of a row of the sheet, of an agent's spans, and of a run that is made at once."""
        self.first, *self.later = self.fused
        self.opening: Steps | None = None
        """The first stretch, if the call that makes the sources can go on with it."""
        if straight and not (self.first.asks or self.first.varies):
            self.opening = self.first.table, plan.unscored, self.shape, NO_SPOTS, None, NO_SLOTS

    @cached_property
    def cheap(self) -> list[Stretch]:
        return list(
            stretches([step for step in self.plan.steps if step not in self.plan.costly], self.sources)
        )

    @cached_property
    def costly(self) -> list[Stretch]:
        return list(stretches(self.plan.costly, self.sources))

    @cached_property
    def without_sources(self) -> Program:
        """For a run with some anchor that only Python can read, such as a list that is passed for a param."""
        return Program(self.plan, self.rechecks, sourced=False)


class OptionPlan:
    def __init__(self, option: Option, number: int, stateful: bool) -> None:
        """It is `stateful` if the query draws random numbers, claims or sticks."""
        self.option = option
        self.number = number
        self.stateful = stateful
        self.next: OptionPlan | None = None
        self.label = ""
        """That of its query."""
        self._makers = list(map(maker, option.generators))
        self.promising = [
            pair for pair in enumerate(option.generators) if type(pair[1]).holds is not Generator.holds
        ]
        """The generators that have a condition for their items, with their numbers."""
        filters = sorted(option.filters, key=lambda pair: pair[0].cost)
        scores = sorted(option.scores, key=lambda pair: pair[0].cost >= Cost.HIGH)
        pairs: list[tuple[Measure, Filter | Score]] = [*filters, *scores]
        product = option.total == "product"
        self.steps: list[Step] = []
        """Filters, cheapest first; then scores, as written but with the costly ones last."""
        for measure, rule in pairs:
            repeats = next((step.number for step in self.steps if same(measure, step.measure)), None)
            scale = option.scale(measure, rule) if isinstance(rule, Score) else None
            self.steps.append(Step(len(self.steps), measure, rule, scale, product, repeats))
        self.plain = option.pick == Pick.best()
        self.independent = (
            self.plain and option.claim_radius is None and not isinstance(option.sticky_margin, Named)
        )
        """Whether one call can pick for a whole batch."""
        self.dropping = [(step.number, step.label) for step in self.steps if step.drops]
        self.unscored = 0.0 if scores and not product else 1.0
        self.columns = FIRST_STEP + len(self.steps)
        self.row_bytes = 8 * self.columns

        bounded = all(
            option.scale(measure, score)
            and not unknowns(score)
            and (measure.cost < Cost.HIGH or score.curve in BUILT_IN_CURVES)
            for measure, score in scores
        )
        one_leader = scores and bounded and self.plain
        costly = [step for step in self.steps if one_leader and step.measure.cost >= Cost.HIGH]
        self.costly = costly
        """The costly steps, if they can be run best-first with no change to the pick."""
        self.program = Program(self)
        weights = [step.rule.weight for step in costly if isinstance(step.rule, Score)]
        self.headroom = 0.0 if product else math.fsum(weights)
        """The most that the costly steps can add to a total."""

    @cached_property
    def stepwise(self) -> list[Stretch]:
        return list(stretches(self.steps, fused=False))

    @cached_property
    def for_rechecks(self) -> Program:
        return Program(self, rechecks=True)

    def generate(self, batch: Batch) -> tuple[SpotTable, Ints | None]:
        """The items and, if there are several generators, the number of the one that made each."""
        if len(self._makers) == 1:
            return self._makers[0](batch), None
        tables, counts = [], np.zeros(len(batch.agents), np.int64)
        for number, make in enumerate(self._makers):
            tables.append(make(batch))
            tables[-1]["index"] = number
            counts += np.bincount(tables[-1]["owner"], minlength=len(counts))
            refuse_excess("the query", counts.max(), counts.sum())
        items = joined(tables)
        return items, items["index"].astype(np.int64)


class Plan:
    def __init__(self, options: Sequence[Option], signature: Signature) -> None:
        written = tuple(tuple(vars(option).values()) for option in options)
        parts = [part for part in walk(written) if type(part) not in PLAIN and type(part) is not tuple]
        self.param_names = tuple(dict.fromkeys(part.name for part in parts if isinstance(part, Named)))
        self.is_random = any(
            isinstance(part, Random) or (isinstance(part, Pick) and part.is_random) for part in parts
        )
        self.reads = max(map(reads_of, parts))
        self.remembers = any(option.remembers for option in options)
        stateful = self.is_random or self.remembers
        self.options = [OptionPlan(option, number, stateful) for number, option in enumerate(options)]
        for option, following in pairwise(self.options):
            option.next = following
        self.signature = signature
        self.first = first = self.options[0]
        sources = first.program.sources
        self.checks_params = bool(sources.functions) or not set(self.param_names) <= set(sources.params)
        """False if the sources read every param, and so miss one that was not passed."""
        self.key: Hashable = signature if first.option.name is None else first.option.name
        """What a world files claims and last picks under."""
        kinds = [*first.option.generators, *(step.measure for step in first.steps)]
        self.label = first.option.name or " > ".join(repr(part).partition("(")[0] for part in kinds)
        for option in self.options:
            option.label = self.label

    @cached_property
    def wording(self) -> str:
        """The query as written, less the things' orders, which loading a game may change."""
        return re.sub(r"<Thing \d+", "<Thing", repr([each.option.calls() for each in self.options]))


def _is_random(part: object) -> bool:
    return any(isinstance(each, Random) for each in walk(part))
