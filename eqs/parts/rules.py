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
from eqs.parts.params import Named, Params, optional_or_param, or_param, unknowns, with_params

Bound = float | Param
CurveFunction = Callable[[Floats], ArrayLike]
Scale = tuple[float, float]
ScaleLike = tuple[Bound, Bound] | Param | None

BETWEEN, OUTSIDE, HIGHER, LOWER, NEAR = range(5)
RULE = np.dtype(
    [
        ("kind", "i4"),
        ("missing", "i2"),  # 1 if a filter keeps an item with no answer.
        ("curve", "i2"),  # Its place among the built-in ones. Python applies any other, which counts as 0.
        ("low", "f8"),  # A filter's bounds, or a score's scale: NaN for each agent's observed one.
        ("high", "f8"),
        ("ideal", "f8"),
        ("weight", "f8"),
    ]
)
Rules = Annotated[NDArray[Any], RULE]
"""One row for all agents, or one for each."""

_bound = partial(checks.number, infinite=True)
_BOUNDS: dict[str, tuple[Callable[[str, Any], Any], tuple[str, ...]]] = {
    "at_least": (_bound, ("at_least's bound",)),
    "at_most": (_bound, ("at_most's bound",)),
    "range": (_bound, ("lo", "hi")),
    "is_": (checks.flag, ("is_'s value",)),
}
"""For each kind of filter: how its arguments are checked, and what an error calls them."""
_SCORE_KINDS = {"higher": HIGHER, "lower": LOWER, "near": NEAR}
_OBSERVED = math.nan, math.nan


def rules_for(row: Callable[[Params], tuple[float, ...]], params: Sequence[Params]) -> Rules:
    """A rule's `row` for each agent's `params`."""
    return np.array(list(map(row, params)), RULE)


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
        if kind not in _BOUNDS:
            raise ValueError(f"kind must be one of {', '.join(_BOUNDS)}, not {kind!r}")
        self.kind = kind
        self.bounds = self._checked(bounds)
        self.missing = checks.flag("missing", missing)

    def _checked(self, bounds: tuple[Any, ...]) -> tuple[Any, ...]:
        check, names = _BOUNDS[self.kind]
        bounds = tuple([or_param(check, *each) for each in zip(names, bounds, strict=True)])
        if self.kind == "range" and type(bounds[0]) is type(bounds[1]) is float:
            checks.in_order("range", *bounds)
        return bounds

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
        kept: Bools = passes(rules_for(self.row, [params]).view(np.recarray)[0], np.array(values, np.float64))
        return kept

    def passes(self, values: Floats, items: Items) -> Bools:
        """Whether it keeps each of the `values` of a batch's `items`."""
        params = items.batch.params if unknowns(self) else [{}]
        rules = rules_for(self.row, params).take(items.owners, mode="clip")
        kept: Bools = passes(rules.view(np.recarray), values)
        return kept

    def row(self, params: Params) -> tuple[float, ...]:
        """As kernels read it, for these `params`."""
        bounds = with_params(self, self._checked, self.bounds, params) if unknowns(self) else self.bounds
        if self.kind == "is_":
            return OUTSIDE if bounds[0] else BETWEEN, self.missing, 0, 0, 0, 0, 0
        low: Any = -math.inf if self.kind == "at_most" else bounds[0]
        high: Any = math.inf if self.kind == "at_least" else bounds[-1]
        low, high = low * (1 - math.copysign(ALIKE, low)), high * (1 + math.copysign(ALIKE, high))
        return BETWEEN, self.missing, 0, low, high, 0, 0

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
    @inner
    def squared(x: Floats) -> Floats:
        """Only an `x` near the best counts for much."""
        return x * x

    @staticmethod
    @inner
    def sqrt(x: Floats) -> Floats:
        """Only an `x` near the worst loses much."""
        return np.sqrt(x)

    @staticmethod
    @inner
    def logistic(x: Floats) -> Floats:
        """An S in `x`, through (0.5, 0.5)."""
        curved: Floats = 0.5 + 0.5 * np.tanh(5 * np.subtract(x, 0.5)) / np.tanh(2.5)
        return curved


BUILT_IN_CURVES = (Curve.linear, Curve.squared, Curve.sqrt, Curve.logistic)
_, _squared, _sqrt, _logistic = BUILT_IN_CURVES  # A kernel calls only what has a name in its module.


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
        self.value, self.weight, self.scale = self._checked((value, weight, scale))
        self.curve = checks.function("curve", curve)

    def _checked(self, numbers: tuple[Any, Any, Any]) -> tuple[float | None, float, Scale | None]:
        value = or_param(checks.number, "value", numbers[0]) if self.kind == "near" else None
        weight = or_param(checks.not_negative, "weight", numbers[1])
        scale = optional_or_param(_scale, "scale", numbers[2])
        fixed = type(value) is float and type(scale) is tuple and type(scale[0]) is type(scale[1]) is float
        if fixed and not scale[0] <= value <= scale[1]:  # type: ignore[index, operator]
            raise ValueError(
                f"value must lie within scale, the range of the raw numbers: {value!r} is outside {numbers[2]!r}"
            )
        return value, weight, scale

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
        numbers, rules = np.array(values, np.float64).ravel(), rules_for(self.row, [params])
        earned: Floats = rules["weight"] * self.shares(numbers, np.zeros(len(numbers), SPOT), rules)
        return earned

    def row(self, params: Params, bounds: Scale | None = None) -> tuple[float, ...]:
        """As kernels read it, for these `params`. Without a scale of its own, it takes `bounds`."""
        numbers = self.value, self.weight, self.scale
        value, weight, scale = (
            with_params(self, self._checked, numbers, params) if unknowns(self) else numbers
        )
        curve = BUILT_IN_CURVES.index(self.curve) if self.curve in BUILT_IN_CURVES else 0
        return _SCORE_KINDS[self.kind], 0, curve, *(scale or bounds or _OBSERVED), value or 0, weight

    def shares(self, values: Floats, items: SpotTable, rules: Rules) -> Floats:
        """The `values` of the `items` from 0 to 1 by its `rules`, and through the curve, but not weighted."""
        shares = np.empty(len(values))
        _normalise(values, items, rules, shares)
        if self.curve not in BUILT_IN_CURVES and (answered := values == values).any():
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
def _merit_range(rule: Row, values: Floats) -> tuple[float, float]:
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
def _share_of(rule: Row, value: float, worst: float, best: float) -> float:
    merit = _merit(rule, value)
    if not abs(merit) < math.inf:
        return 1.0 if merit > 0 else 0.0
    # Halved, so that the widest range of floats cannot overflow.
    return 1.0 if best == worst else min(max((merit / 2 - worst / 2) / (best / 2 - worst / 2), 0.0), 1.0)


@inner
def find_shares(rule: Row, values: Floats, shares: Floats) -> None:
    """One agent's values from 0 to 1, and through a built-in curve. `shares` may be the same array."""
    worst, best = _merit_range(rule, values)
    for i in range(len(values)):
        shares[i] = _share_of(rule, values[i], worst, best)
    for i in range(len(values) if rule.curve else 0):
        x = shares[i]
        shares[i] = _squared(x) if rule.curve == 1 else _sqrt(x) if rule.curve == 2 else _logistic(x)


@kernel
def _normalise(values: Floats, items: SpotTable, rules: Rules, shares: Floats) -> None:
    first = 0
    while first < len(values):
        owner = items[first].owner
        end = first_row(items, owner + 1)
        find_shares(rules[owner if len(rules) > 1 else 0], values[first:end], shares[first:end])
        first = end
