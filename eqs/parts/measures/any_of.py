"""Filters joined by "or"."""

import numpy as np

from eqs.base import checks
from eqs.base.compiled import Floats
from eqs.base.value import Value
from eqs.parts.instructions import AGENTS, reads
from eqs.parts.items import Items
from eqs.parts.measures.measure import YES_OR_NO, Cost, Measure, measured
from eqs.parts.rules import Filter


@reads(AGENTS)
class AnyOf(Measure, Value):
    """1 if the item passes any of several filters, else 0. `explain` says which.

    They are tried cheapest first, each only on the items that have passed none so far.

    Args:
        pairs: Each is (measure, filter).

    >>> from eqs import Distance, LineOfSight
    >>> from physics_bridge.testing import scene
    >>> room = scene("Aa#b..Ec.......d")
    >>> safe = AnyOf((LineOfSight(room.enemies), Filter.is_(False)), (Distance(room.enemies), Filter.at_least(8)))
    >>> safe.values(room.agent, [room[letter] for letter in "abcd"]).tolist()
    [1.0, 0.0, 0.0, 1.0]
    """

    bounds = YES_OR_NO

    def __init__(self, *pairs: tuple[Measure, Filter]) -> None:
        if not pairs:
            raise ValueError("AnyOf needs at least one pair (measure, filter)")
        self.pairs = tuple(checks.pair("each of AnyOf's pairs", pair, "(measure, filter)") for pair in pairs)
        for measure, rule in self.pairs:
            checks.instance("the first of a pair", measure, Measure, "Distance(to=Agent)")
            checks.instance("the second of a pair", rule, Filter, "Filter.at_most(5)")

    @property
    def cost(self) -> Cost:  # type: ignore[override]
        """That of its dearest measure."""
        return Cost(max(measure.cost for measure, _ in self.pairs))

    def measure(self, items: Items) -> Floats:
        return np.minimum(self.first_passed(items), 1)

    def first_passed(self, items: Items) -> Floats:
        """For each of the `items`, the number of the pair that let it pass, counted from 1; or 0."""
        passed, left = np.zeros(len(items)), np.arange(len(items))
        for number, (measure, rule) in sorted(enumerate(self.pairs, 1), key=lambda each: each[1][0].cost):
            if len(left):
                some = Items(items.batch, items.table.take(left))
                kept = rule.passes(measured(measure, some), some)
                passed[left[kept]], left = number, left[~kept]
        return passed

    def __repr__(self) -> str:
        return f"AnyOf({', '.join(f'({measure!r}, {rule!r})' for measure, rule in self.pairs)})"
