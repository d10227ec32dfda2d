"""One step of a plan: a measure, and what to make of its numbers."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from eqs.base.value import is_built_in, walk
from eqs.parts.items import Items
from eqs.parts.measures.any_of import AnyOf
from eqs.parts.measures.measure import Measure, measured
from eqs.parts.measures.walks import WalkMeasure
from eqs.parts.params import Params, unknowns
from eqs.parts.rules import BUILT_IN_CURVES, Filter, Rules, Scale, Score, rules_for


class Step:
    def __init__(
        self,
        number: int,
        measure: Measure,
        rule: Filter | Score,
        scale: Scale | None,
        product: bool,
        repeats: int | None,
    ) -> None:
        self.number = number
        """Its place in the plan, and so its column in the sheet."""
        self.measure = measure
        self.rule = rule
        self.repeats = repeats
        """The number of the earlier step with the same measure, whose numbers serve this one too."""
        self.label = f"{measure!r}, {rule!r}"
        self.drops = product or isinstance(rule, Filter)
        self.curved = isinstance(rule, Score) and rule.curve not in BUILT_IN_CURVES
        """Whether Python has to apply its curve."""
        direct = is_built_in(measure) and not unknowns(measure)
        self.instruction = measure.instruction() if direct else None
        self.numbers: Callable[[Items], Any] = measure.measure if direct else partial(measured, measure)
        if type(measure) is AnyOf:
            self.numbers = measure.first_passed
        as_they_are = direct and repeats is None and not self.curved
        self.of_things = getattr(measure, "of_things", None) if as_they_are else None
        """For a measure that may read no more than the items' things, if Python does nothing more to its numbers."""
        self.may_pause = any(isinstance(part, WalkMeasure) for part in walk(measure))
        self.most = 1.0 if isinstance(measure, AnyOf) else math.inf
        """The rule takes a greater number as this. The sheet keeps which pair of an `AnyOf` passed."""
        self.row: Callable[[Params], tuple[float, ...]] = (
            rule.row if isinstance(rule, Filter) else partial(rule.row, bounds=scale)
        )
        """Its rule as kernels read it, for an agent's params."""
        self.fixed: Rules | None = None if unknowns(rule) else rules_for(self.row, [{}])
        """The same as a table, unless that waits for the run's params."""

    def rules(self, params: Sequence[Params]) -> Rules:
        """A row for each agent's `params`, or one for all."""
        return rules_for(self.row, params) if self.fixed is None else self.fixed
