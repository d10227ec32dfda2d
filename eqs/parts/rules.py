"""Filters and scores say what a measure's numbers mean. Each is one row of a table that kernels read."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eqs.base import checks
from eqs.base.compiled import Bools, Floats, Row, inner, kernel
from eqs.base.tables import SPOT, SpotTable, first_row
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value, source
from eqs.parts.anchors import Param
from eqs.parts.batch import Params, param_value

Bound = float | Param
CurveFunction = Callable[[Floats], ArrayLike]
Scale = tuple[float, float]

BETWEEN, OUTSIDE, HIGHER, LOWER, NEAR = range(5)
RULE = np.dtype(
    [
        ("kind", "i4"),
        ("missing", "i4"),  # 1 if a filter keeps an item with no answer.
        ("low", "f8"),  # A filter's bounds, or a score's scale: NaN for each agent's observed one.
        ("high", "f8"),
        ("ideal", "f8"),
        ("weight", "f8"),
    ]
)
Rules = Annotated[NDArray[Any], RULE]
"""One row for all agents, or one for each."""


class Filter(Value):
    """Keeps or drops an item by its number. Make one with `at_least`, `at_most`, `range` or `is_`.

    Ends are included, to 1e-9 relative.

    Args:
        kind: The name of the method that made it.
        bounds: That method's arguments. A `Param` may stand for a number.
        missing: Whether an item with no answer passes.

    >>> Filter.at_least(2).keeps([1, 2, float("nan")]).tolist()
    [False, True, False]
    """

    def __init__(self, kind: str, bounds: tuple[Bound | bool, ...], missing: bool) -> None:
        self.kind = kind
        self.bounds = bounds
        self.missing = checks.flag("missing", missing)

    @staticmethod
    def at_least(x: Bound, *, missing: bool = False) -> Filter:
        """Keeps the numbers from `x` up; with `missing`, no answer too."""
        return Filter("at_least", (_bound("at_least's bound", x),), missing)

    @staticmethod
    def at_most(x: Bound, *, missing: bool = False) -> Filter:
        """Keeps the numbers up to `x`; with `missing`, no answer too."""
        return Filter("at_most", (_bound("at_most's bound", x),), missing)

    @staticmethod
    def range(lo: Bound, hi: Bound, *, missing: bool = False) -> Filter:
        """Keeps the numbers from `lo` to `hi`; with `missing`, no answer too."""
        lo, hi = _bound("lo", lo), _bound("hi", hi)
        if not isinstance(lo, Param) and not isinstance(hi, Param):
            checks.in_order("range", lo, hi)
        return Filter("range", (lo, hi), missing)

    @staticmethod
    def is_(value: bool, *, missing: bool = False) -> Filter:
        """A `value` of True keeps every number but 0, and False keeps 0; with `missing`, no answer too."""
        return Filter("is_", (checks.flag("is_'s value", value),), missing)

    def keeps(self, values: ArrayLike, /, **params: Any) -> Bools:
        """Try the filter alone: whether it keeps each of the `values`, given these `params`."""
        kept: Bools = passes(self.rows([params]).view(np.recarray)[0], np.array(values, np.float64))
        return kept

    def given(self, params: Params) -> Filter:
        """The filter with the numbers from `params` in place of its own `Param`s."""
        bounds = [
            checks.number(f"the param {bound.name!r}", param_value(params, bound.name), infinite=True)
            if isinstance(bound, Param)
            else bound
            for bound in self.bounds
        ]
        filled: Filter = getattr(Filter, self.kind)(*bounds, missing=self.missing)
        return filled

    def rows(self, params: Sequence[Params]) -> Rules:
        """As kernels read it, for each agent's `params`."""
        return np.array([self.given(each)._row() for each in params], RULE)

    def _row(self) -> tuple[float, ...]:
        if self.kind == "is_":
            return OUTSIDE if self.bounds[0] else BETWEEN, self.missing, 0, 0, 0, 0
        low: Any = -math.inf if self.kind == "at_most" else self.bounds[0]
        high: Any = math.inf if self.kind == "at_least" else self.bounds[-1]
        low, high = low * (1 - math.copysign(ALIKE, low)), high * (1 + math.copysign(ALIKE, high))
        return BETWEEN, self.missing, low, high, 0, 0

    def __repr__(self) -> str:
        arguments = [*map(source, self.bounds), *(["missing=True"] if self.missing else [])]
        return f"Filter.{self.kind}({', '.join(arguments)})"


class Curve:
    """Shapes for a score. Each takes 0 to 0 and 1 to 1. Any function on arrays serves as well.

    >>> Score.higher(curve=Curve.squared).apply([0, 5, 10]).tolist()
    [0.0, 0.25, 1.0]
    """

    @staticmethod
    def linear(x: Floats) -> Floats:
        """`x` as it is."""
        return x

    @staticmethod
    def squared(x: Floats) -> Floats:
        """Only an `x` near the best counts for much."""
        return x * x

    @staticmethod
    def sqrt(x: Floats) -> Floats:
        """Only an `x` near the worst loses much."""
        return np.sqrt(x)

    @staticmethod
    def logistic(x: Floats) -> Floats:
        """An S in `x`, through (0.5, 0.5)."""
        curved: Floats = 0.5 + 0.5 * np.tanh(5 * (np.asarray(x) - 0.5)) / np.tanh(2.5)
        return curved


BUILT_IN_CURVES = (Curve.linear, Curve.squared, Curve.sqrt, Curve.logistic)


class Score(Value):
    """Turns a measure's numbers into a part of each item's total. Make one with `higher`, `lower` or `near`.

    The worst of an agent's items gets 0 and the best 1. Then comes the curve, then the weight. No answer
    scores 0.

    Args:
        kind: The name of the method that made it.
        value: The ideal of `near`.
        weight: The most that it gives; never negative.
        curve: A `Curve`, or any function on arrays.
        scale: A fixed range (lo, hi) of the raw numbers, clipped, in place of the observed one.

    >>> Score.lower(weight=2).apply([10, 20, 30]).tolist()
    [2.0, 1.0, 0.0]
    """

    def __init__(
        self, kind: str, value: float | None, weight: float, curve: CurveFunction, scale: Scale | None
    ) -> None:
        self.kind = kind
        self.value = value
        self.weight = checks.not_negative("weight", weight)
        self.curve = checks.function("curve", curve)
        self.scale = checks.optional(_scale, "scale", scale)
        if value is not None and self.scale is not None and not self.scale[0] <= value <= self.scale[1]:
            raise ValueError(
                f"value must lie within scale, the range of the raw numbers: {value!r} is outside {scale!r}"
            )

    @staticmethod
    def higher(
        weight: float = 1.0, curve: CurveFunction = Curve.linear, *, scale: Scale | None = None
    ) -> Score:
        """Prefers high numbers. See `Score` for `weight`, `curve` and `scale`."""
        return Score("higher", None, weight, curve, scale)

    @staticmethod
    def lower(
        weight: float = 1.0, curve: CurveFunction = Curve.linear, *, scale: Scale | None = None
    ) -> Score:
        """Prefers low numbers. See `Score` for `weight`, `curve` and `scale`."""
        return Score("lower", None, weight, curve, scale)

    @staticmethod
    def near(
        value: float, weight: float = 1.0, curve: CurveFunction = Curve.linear, *, scale: Scale | None = None
    ) -> Score:
        """Prefers numbers near an ideal `value`. See `Score` for `weight` and `curve`.

        On a fixed `scale` it falls to 0 at the distance of the farther end.
        """
        return Score("near", checks.number("value", value), weight, curve, scale)

    def weighing(self, weight: float) -> Score:
        """The same score with another `weight`."""
        return Score(self.kind, self.value, weight, self.curve, self.scale)

    def apply(self, values: ArrayLike) -> Floats:
        """Try the score alone: what each of one agent's `values` earns."""
        numbers = np.array(values, np.float64).ravel()
        return self.weight * self.shares(numbers, np.zeros(len(numbers), SPOT), self.rows(self.scale))

    def rows(self, scale: Scale | None) -> Rules:
        """As kernels read it, on that `scale`."""
        kind = {"higher": HIGHER, "lower": LOWER, "near": NEAR}[self.kind]
        return np.array([(kind, 0, *(scale or (math.nan, math.nan)), self.value or 0, self.weight)], RULE)

    def shares(self, values: Floats, items: SpotTable, rules: Rules) -> Floats:
        """The `values` of the `items` from 0 to 1 by its `rules`, and through the curve, but not weighted."""
        shares = np.empty(len(values))
        _normalise(values, items, rules, shares)
        if self.curve is not Curve.linear and (answered := values == values).any():
            shares[answered] = self._curved(shares[answered])
        return shares

    def _curved(self, shares: Floats) -> Floats:
        try:
            curved = np.asarray(self.curve(shares), np.float64)
        except (TypeError, ValueError) as error:
            raise TypeError(f"the curve {source(self.curve)} must work on a whole array: {error}") from error
        if curved.shape != shares.shape or not np.isfinite(curved).all():
            raise ValueError(
                f"the curve {source(self.curve)} must return a finite number for each value, not {curved!r}"
            )
        return curved

    def __repr__(self) -> str:
        shown = [] if self.value is None else [source(self.value)]
        for name, default in {"weight": 1.0, "curve": Curve.linear, "scale": None}.items():
            if getattr(self, name) != default:
                shown.append(f"{name}={source(getattr(self, name))}")
        return f"Score.{self.kind}({', '.join(shown)})"


def _bound(name: str, value: Bound) -> Bound:
    return value if isinstance(value, Param) else checks.number(name, value, infinite=True)


def _scale(name: str, value: object) -> Scale:
    low, high = (checks.number(name, end) for end in checks.pair(name, value, "(lo, hi)"))
    checks.in_order(name, low, high)
    if low == high:
        raise ValueError(f"{name} must have two different ends, not {value!r}")
    return low, high


@inner
def passes(rule: Row, value: Any) -> Any:
    """For one number, or an array of them."""
    between, answered = (rule.low <= value) & (value <= rule.high), value == value
    return (answered & (between != (rule.kind == OUTSIDE))) | ((value != value) & (rule.missing != 0))


@inner
def _merit(rule: Row, value: float) -> float:
    """More is better."""
    merit: float = -abs(value - rule.ideal) if rule.kind == NEAR else value if rule.kind == HIGHER else -value
    return merit


@inner
def merit_range(rule: Row, values: Floats) -> tuple[float, float]:
    """The merits that score 0 and 1 among one agent's values. They are equal if all are alike."""
    if rule.low == rule.low:
        ends = _merit(rule, rule.low), _merit(rule, rule.high)
        return min(ends[0], ends[1]), 0.0 if rule.kind == NEAR else max(ends[0], ends[1])
    worst, best, size = math.inf, -math.inf, 0.0
    for value in values:
        if abs(value) < math.inf:
            worst, best = min(worst, _merit(rule, value)), max(best, _merit(rule, value))
            size = max(size, abs(value))
    return worst, worst if best - worst <= ALIKE * size else best


@inner
def share_of(rule: Row, value: float, worst: float, best: float) -> float:
    merit = _merit(rule, value)
    if not abs(merit) < math.inf:
        return 1.0 if merit > 0 else 0.0
    # Halved, so that the widest range of floats cannot overflow.
    return 1.0 if best == worst else min(max((merit / 2 - worst / 2) / (best / 2 - worst / 2), 0.0), 1.0)


@inner
def rule_of(rules: Rules, owner: int) -> Row:
    return rules[owner if len(rules) > 1 else 0]


@kernel
def _normalise(values: Floats, items: SpotTable, rules: Rules, shares: Floats) -> None:
    first = 0
    while first < len(values):
        rule, end = rule_of(rules, items[first].owner), first_row(items, items[first].owner + 1)
        worst, best = merit_range(rule, values[first:end])
        for i in range(first, end):
            shares[i] = share_of(rule, values[i], worst, best)
        first = end
