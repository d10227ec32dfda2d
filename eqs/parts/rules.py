"""Filters and scores say what a measure's numbers mean. Each is one row of a table that kernels read."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eqs.base import checks
from eqs.base.compiled import Bools, Floats, Row, inner, kernel
from eqs.base.tables import SPOT, SpotTable, first_row
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value, source
from eqs.parts.anchors import Param
from eqs.parts.items import Items
from eqs.parts.params import Named, Params, given, optional_or_param, or_param, unknowns

Bound = float | Param
CurveFunction = Callable[[Floats], ArrayLike]
Scale = tuple[float, float]
ScaleLike = tuple[Bound, Bound] | Param | None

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
        check = checks.flag if kind == "is_" else partial(checks.number, infinite=True)
        names = ("lo", "hi") if kind == "range" else (f"{kind}'s {'value' if kind == 'is_' else 'bound'}",)
        self.bounds: tuple[Any, ...] = tuple(
            or_param(check, *each) for each in zip(names, bounds, strict=True)
        )
        self.missing = checks.flag("missing", missing)
        if kind == "range" and not unknowns(self):
            checks.in_order("range", *self.bounds)

    @staticmethod
    def at_least(x: Bound, *, missing: bool = False) -> Filter:
        """Keeps the numbers from `x` up; with `missing`, no answer too."""
        return Filter("at_least", (x,), missing)

    @staticmethod
    def at_most(x: Bound, *, missing: bool = False) -> Filter:
        """Keeps the numbers up to `x`; with `missing`, no answer too."""
        return Filter("at_most", (x,), missing)

    @staticmethod
    def range(lo: Bound, hi: Bound, *, missing: bool = False) -> Filter:
        """Keeps the numbers from `lo` to `hi`; with `missing`, no answer too."""
        return Filter("range", (lo, hi), missing)

    @staticmethod
    def is_(value: bool | Param, *, missing: bool = False) -> Filter:
        """A `value` of True keeps every number but 0, and False keeps 0; with `missing`, no answer too."""
        return Filter("is_", (value,), missing)

    def keeps(self, values: ArrayLike, /, **params: Any) -> Bools:
        """Try the filter alone: whether it keeps each of the `values`, given these `params`."""
        kept: Bools = passes(self.rows([params]).view(np.recarray)[0], np.array(values, np.float64))
        return kept

    def passes(self, values: Floats, items: Items) -> Bools:
        """Whether it keeps each of the `values` of a batch's `items`."""
        params = items.batch.params if unknowns(self) else [{}]
        kept: Bools = passes(self.rows(params).take(items.owners, mode="clip").view(np.recarray), values)
        return kept

    def rows(self, params: Sequence[Params]) -> Rules:
        """As kernels read it, for each agent's `params`."""
        return np.array([given(self, each)._row() for each in params], RULE)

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
        self, kind: str, value: Bound | None, weight: Bound, curve: CurveFunction, scale: ScaleLike
    ) -> None:
        self.kind = kind
        self.value = or_param(checks.number, "value", value) if kind == "near" else None
        self.weight = or_param(checks.not_negative, "weight", weight)
        self.curve = checks.function("curve", curve)
        self.scale = optional_or_param(_scale, "scale", scale)
        fixed = self.value is not None and self.scale is not None and not unknowns(self)
        if fixed and not self.scale[0] <= self.value <= self.scale[1]:  # type: ignore[index, operator]
            raise ValueError(
                f"value must lie within scale, the range of the raw numbers: {value!r} is outside {scale!r}"
            )

    @staticmethod
    def higher(weight: Bound = 1.0, curve: CurveFunction = Curve.linear, *, scale: ScaleLike = None) -> Score:
        """Prefers high numbers. See `Score` for `weight`, `curve` and `scale`."""
        return Score("higher", None, weight, curve, scale)

    @staticmethod
    def lower(weight: Bound = 1.0, curve: CurveFunction = Curve.linear, *, scale: ScaleLike = None) -> Score:
        """Prefers low numbers. See `Score` for `weight`, `curve` and `scale`."""
        return Score("lower", None, weight, curve, scale)

    @staticmethod
    def near(
        value: Bound, weight: Bound = 1.0, curve: CurveFunction = Curve.linear, *, scale: ScaleLike = None
    ) -> Score:
        """Prefers numbers near an ideal `value`. See `Score` for `weight` and `curve`.

        On a fixed `scale` it falls to 0 at the distance of the farther end.
        """
        return Score("near", value, weight, curve, scale)

    def weighing(self, weight: float) -> Score:
        """The same score with another `weight`."""
        return Score(self.kind, self.value, weight, self.curve, self.scale)

    def apply(self, values: ArrayLike, /, **params: Any) -> Floats:
        """Try the score alone: what each of one agent's `values` earns, given these `params`."""
        numbers, rules = np.array(values, np.float64).ravel(), self.rows([params])
        earned: Floats = rules["weight"] * self.shares(numbers, np.zeros(len(numbers), SPOT), rules)
        return earned

    def rows(self, params: Sequence[Params], bounds: Scale | None = None) -> Rules:
        """As kernels read it, for each agent's `params`. Without a scale of its own, it takes `bounds`."""
        kind, observed = {"higher": HIGHER, "lower": LOWER, "near": NEAR}[self.kind], (math.nan, math.nan)
        scores = (given(self, each) for each in params)
        return np.array(
            [(kind, 0, *(each.scale or bounds or observed), each.value or 0, each.weight) for each in scores],
            RULE,
        )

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


def _scale(name: str, value: object) -> Scale:
    low, high = (or_param(checks.number, name, end) for end in checks.pair(name, value, "(lo, hi)"))
    if isinstance(low, Named) or isinstance(high, Named):
        return low, high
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
