"""Filters keep or drop an item by its number."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy import empty
from numpy.typing import ArrayLike

from eqs.anchors import Param
from eqs.base import checks
from eqs.base.compiled import Bools, Floats, Matrix, direct, kernel
from eqs.base.spot_table import SPOT, SpotTable
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value, source
from eqs.batch.batch import Params, param_values

Bound = float | Param


class Filter(Value):
    """Make one with `at_least`, `at_most`, `range` or `is_`.

    Ends are included. No answer fails, unless `missing=True`.

    >>> Filter.at_least(2).keeps([1, 2, float("nan")]).tolist()
    [False, True, False]
    """

    def __init__(self, kind: str, bounds: tuple[Bound | bool, ...], missing: bool) -> None:
        self.kind = kind
        self.bounds = bounds
        self.missing = checks.flag("missing", missing)
        self._outside = bounds[0] is True
        self._by_param = any(isinstance(bound, Param) for bound in bounds)
        self._fixed_ends = np.array([(0.0, 0.0) if self._by_param else self._ends()])

    @staticmethod
    def at_least(x: Bound, *, missing: bool = False) -> Filter:
        return Filter("at_least", (_bound("at_least's bound", x),), missing)

    @staticmethod
    def at_most(x: Bound, *, missing: bool = False) -> Filter:
        return Filter("at_most", (_bound("at_most's bound", x),), missing)

    @staticmethod
    def range(lo: Bound, hi: Bound, *, missing: bool = False) -> Filter:
        lo, hi = _bound("lo", lo), _bound("hi", hi)
        if not isinstance(lo, Param) and not isinstance(hi, Param):
            checks.in_order("range", lo, hi)
        return Filter("range", (lo, hi), missing)

    @staticmethod
    def is_(value: bool, *, missing: bool = False) -> Filter:
        """True keeps every number but 0; False keeps 0."""
        return Filter("is_", (checks.flag("is_'s value", value),), missing)

    def keeps(self, values: ArrayLike, /, **params: Any) -> Bools:
        """Try the filter alone: whether it keeps each value."""
        numbers = np.array(values, np.float64)
        items = np.zeros(numbers.size, SPOT)
        items["index"] = np.arange(numbers.size)
        return np.isin(items["index"], self.sift(numbers.ravel(), items, [params])["index"]).reshape(
            numbers.shape
        )

    def sift(self, values: Floats, items: SpotTable, params: Sequence[Params]) -> SpotTable:
        """The rows that it keeps."""
        ends = np.array([self.given(each)._ends() for each in params]) if self._by_param else self._fixed_ends
        kept = empty(len(values), SPOT)
        return kept[: direct(_sift)(values, items, ends, self._outside, self.missing, kept)]

    def given(self, params: Params) -> Filter:
        """The filter with numbers in place of its params."""
        bounds = [
            checks.number(f"the param {bound.name!r}", param_values([params], bound.name)[0], infinite=True)
            if isinstance(bound, Param)
            else bound
            for bound in self.bounds
        ]
        filled: Filter = getattr(Filter, self.kind)(*bounds, missing=self.missing)
        return filled

    def _ends(self) -> tuple[float, float]:
        if self.kind == "is_":
            return 0.0, 0.0
        low: Any = -math.inf if self.kind == "at_most" else self.bounds[0]
        high: Any = math.inf if self.kind == "at_least" else self.bounds[-1]
        return low * (1 - math.copysign(ALIKE, low)), high * (1 + math.copysign(ALIKE, high))

    def __repr__(self) -> str:
        arguments = [*map(source, self.bounds), *(["missing=True"] if self.missing else [])]
        return f"Filter.{self.kind}({', '.join(arguments)})"


def _bound(name: str, value: Bound) -> Bound:
    return value if isinstance(value, Param) else checks.number(name, value, infinite=True)


@kernel
def _sift(
    values: Floats, items: SpotTable, ends: Matrix, outside: bool, missing: bool, kept: SpotTable
) -> int:
    """`ends` has one row for all agents, or one for each."""
    count = 0
    for i in range(len(values)):
        value = values[i]
        owner = items[i].owner if len(ends) > 1 else 0
        between = (ends[owner, 0] <= value) & (value <= ends[owner, 1])
        kept[count] = items[i]
        count += (between != outside) if value == value else missing
    return count
