"""Scores turn a measure's numbers into shares of an item's total."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from eqs.base import checks
from eqs.base.compiled import Floats, direct, inner, kernel
from eqs.base.spot_table import SPOT, SpotTable, first_row
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value, source

CurveFunction = Callable[[Floats], ArrayLike]
Scale = tuple[float, float]


class Curve:
    """Each takes 0 to 0 and 1 to 1. Any function on arrays serves as well."""

    @staticmethod
    def linear(x: Floats) -> Floats:
        return x

    @staticmethod
    def squared(x: Floats) -> Floats:
        return x * x

    @staticmethod
    def sqrt(x: Floats) -> Floats:
        return np.sqrt(x)

    @staticmethod
    def logistic(x: Floats) -> Floats:
        """An S through (0.5, 0.5)."""
        curved: Floats = 0.5 + 0.5 * np.tanh(5 * (np.asarray(x) - 0.5)) / np.tanh(2.5)
        return curved


BUILT_IN_CURVES = (Curve.linear, Curve.squared, Curve.sqrt, Curve.logistic)


_OBSERVED = (math.nan, math.nan)


class Score(Value):
    """Make one with `higher`, `lower` or `near`.

    The worst of an agent's items gets 0 and the best 1, unless `scale=(lo, hi)` fixes the range of the
    raw numbers. Then comes the curve, then the weight. No answer scores 0.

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
        self._taste = (kind == "higher", math.nan if value is None else value)
        if value is not None and self.scale is not None and not self.scale[0] <= value <= self.scale[1]:
            raise ValueError(
                f"value must lie within scale, the range of the raw numbers: {value!r} is outside {scale!r}"
            )

    @staticmethod
    def higher(
        weight: float = 1.0, curve: CurveFunction = Curve.linear, *, scale: Scale | None = None
    ) -> Score:
        return Score("higher", None, weight, curve, scale)

    @staticmethod
    def lower(
        weight: float = 1.0, curve: CurveFunction = Curve.linear, *, scale: Scale | None = None
    ) -> Score:
        return Score("lower", None, weight, curve, scale)

    @staticmethod
    def near(
        value: float, weight: float = 1.0, curve: CurveFunction = Curve.linear, *, scale: Scale | None = None
    ) -> Score:
        """Nearest to an ideal value. On a fixed scale it falls to 0 at the distance of the farther end."""
        return Score("near", checks.number("value", value), weight, curve, scale)

    def weighing(self, weight: float) -> Score:
        """The same score with another weight."""
        return Score(self.kind, self.value, weight, self.curve, self.scale)

    def apply(self, values: ArrayLike) -> Floats:
        """Try the score alone: what each of one agent's values earns."""
        numbers = np.array(values, np.float64).ravel()
        return self.weight * self.shares(numbers, np.zeros(len(numbers), SPOT), self.scale)

    def shares(self, values: Floats, items: SpotTable, scale: Scale | None) -> Floats:
        """From 0 to 1 and through the curve, but not yet weighted."""
        shares = np.zeros(len(values))
        direct(_add_shares)(values, items, self._taste, scale or _OBSERVED, 1.0, shares)
        if self.curve is not Curve.linear:
            answered = values == values
            shares[answered] = self._curved(shares[answered])
        return shares

    def add(self, values: Floats, items: SpotTable, scale: Scale | None, totals: Floats) -> None:
        """Add the weighted shares to `totals`."""
        if self.curve is Curve.linear:
            direct(_add_shares)(values, items, self._taste, scale or _OBSERVED, self.weight, totals)
        else:
            totals += self.weight * self.shares(values, items, scale)

    def _curved(self, shares: Floats) -> Floats:
        try:
            curved = np.asarray(self.curve(shares), np.float64) if len(shares) else shares
        except (TypeError, ValueError) as error:
            raise TypeError(f"the curve {source(self.curve)} must work on a whole array: {error}") from error
        if curved.shape != shares.shape or not np.isfinite(curved).all():
            raise ValueError(
                f"the curve {source(self.curve)} must return a finite number for each value, not {curved!r}"
            )
        return curved

    def __repr__(self) -> str:
        defaults = {"weight": 1.0, "curve": Curve.linear, "scale": None}
        changed = [
            f"{name}={source(getattr(self, name))}"
            for name in defaults
            if getattr(self, name) != defaults[name]
        ]
        return (
            f"Score.{self.kind}({', '.join(([] if self.value is None else [source(self.value)]) + changed)})"
        )


def _scale(name: str, value: object) -> Scale:
    low, high = (checks.number(name, end) for end in checks.pair(name, value, "(lo, hi)"))
    checks.in_order(name, low, high)
    if low == high:
        raise ValueError(f"{name} must have two different ends, not {value!r}")
    return low, high


@inner
def _merit(value: float, higher: bool, ideal: float) -> float:
    """More is better."""
    if ideal == ideal:
        return -abs(value - ideal)
    return value if higher else -value


@kernel
def _add_shares(
    values: Floats,
    items: SpotTable,
    taste: tuple[bool, float],
    scale: tuple[float, float],
    weight: float,
    totals: Floats,
) -> None:
    """A NaN `ideal` means none; a NaN `low` means each agent's observed scale."""
    (higher, ideal), (low, high) = taste, scale
    first = 0
    while first < len(values):
        end = first_row(items, items[first].owner + 1)
        if low == low:
            worst = min(_merit(low, higher, ideal), _merit(high, higher, ideal))
            best = 0.0 if ideal == ideal else max(_merit(low, higher, ideal), _merit(high, higher, ideal))
            alike = False
        else:
            worst, best, size = math.inf, -math.inf, 0.0
            for i in range(first, end):
                if abs(values[i]) < math.inf:
                    merit = _merit(values[i], higher, ideal)
                    worst, best, size = min(worst, merit), max(best, merit), max(size, abs(values[i]))
            alike = best - worst <= ALIKE * size
        span = best / 2 - worst / 2  # Halved, so that the widest range of floats cannot overflow.
        for i in range(first, end):
            merit = _merit(values[i], higher, ideal)
            if not abs(merit) < math.inf:
                share = 1.0 if merit > 0 else 0.0
            else:
                share = 1.0 if alike else min(max((merit / 2 - worst / 2) / span, 0.0), 1.0)
            totals[i] += weight * share
        first = end
