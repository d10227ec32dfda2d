"""What a measure is."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from numbers import Number
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from eqs.base import checks
from eqs.base.compiled import Floats
from eqs.base.spot_table import number_items
from eqs.base.value import Part, Value, source
from eqs.batch.batch import fresh_batch
from eqs.batch.entries import table_of
from eqs.batch.items import Item, Items, ParamsDiffer
from eqs.world.thing import Thing


class Cost(IntEnum):
    """Filters run cheapest first."""

    LOW = 1
    MEDIUM = 2
    HIGH = 3

    def __repr__(self) -> str:
        return f"Cost.{self.name}"


class Measure(Part):
    """Subclass it and write `measure`, or use `Measure.batch` or `Measure.each`."""

    cost: Cost = Cost.HIGH

    bounds: tuple[float, float] | None = None
    """The range of its numbers, if it has one: the scale that `sticky` and products fall back on."""

    @abstractmethod
    def measure(self, items: Items) -> ArrayLike:
        """One number for each item, or NaN for no answer. An item's number must not depend on the others."""

    def values(self, agent: Thing, points_or_things: Any, /, **params: Any) -> Floats:
        """Try the measure alone: its number for each point or thing."""
        batch = fresh_batch([agent], [params])
        entries = list(points_or_things) if np.iterable(points_or_things) else [points_or_things]
        if entries and np.isscalar(entries[0]):
            entries = [points_or_things]
        table = table_of(batch, entries, "each of points_or_things")
        rows = table["owner"].copy()
        table["owner"] = 0
        number_items(table)
        values = np.full(len(entries), math.nan)
        if len(table):
            values[rows] = reader(self)(Items(batch, table))
        return values

    @staticmethod
    def batch(fn: Callable[[Items], ArrayLike], cost: Cost = Cost.HIGH) -> Measure:
        """`fn(items)` returns an array with one number for each item."""
        return _Batch(fn, cost)

    @staticmethod
    def each(fn: Callable[[Item], float | None], cost: Cost = Cost.HIGH) -> Measure:
        """`fn(item)` returns a number, or None for no answer."""
        return _Each(fn, cost)


Reader = Callable[[Items], Floats]


def reader(measure: Measure) -> Reader:
    """How to get a measure's numbers for some items: a built-in one is trusted, and a user's is checked."""
    return cast(Reader, measure.measure) if measure._built_in else partial(_guarded, measure, measure.measure)


def _guarded(measure: Measure, function: Callable[[Items], Any], items: Items) -> Floats:
    count = len(items)
    try:
        answer = function(Items(items.batch, items.table))  # The engine reuses its own.
    except ParamsDiffer:
        each_agent = np.split(items.table, np.flatnonzero(np.diff(items.owners)) + 1)
        return np.concatenate([_guarded(measure, function, Items(items.batch, rows)) for rows in each_agent])
    try:
        # A copy, as the trace keeps it and a user's measure may reuse its array.
        values = np.array(answer, np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{measure!r} must return numbers: {error}") from None
    if values.shape != (count,):
        got = (
            f"length {len(values)}"
            if values.ndim == 1
            else f"shape {values.shape}"
            if values.ndim
            else repr(answer)
        )
        raise ValueError(
            f"{measure!r} must return an array of length {count}, one number per item, not {got}"
        )
    return values


_NUMBERS = (float, int, np.bool_, Number)


class _Batch(Measure, Value):
    def __init__(self, fn: Callable[[Any], Any], cost: Cost) -> None:
        checks.instance("cost", cost, Cost, "Cost.LOW")
        self.fn = checks.function("fn", fn)
        self.cost = cost

    def measure(self, items: Items) -> Floats:
        return _guarded(self, self.fn, items)

    def __repr__(self) -> str:
        cost = "" if self.cost is Cost.HIGH else f", cost={self.cost!r}"
        return f"Measure.{type(self).__name__[1:].lower()}({source(self.fn)}{cost})"


class _Each(_Batch):
    def measure(self, items: Items) -> Floats:
        return _guarded(self, lambda some: [self._checked(self.fn(item)) for item in some], items)

    def _checked(self, answer: Any) -> Any:
        if answer is not None and not isinstance(answer, _NUMBERS):
            raise TypeError(f"{self!r} must return one number or None for an item, not {answer!r}")
        return answer
