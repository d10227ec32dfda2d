"""What a measure is."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable
from enum import IntEnum
from sys import getrefcount
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from eqs.base import checks
from eqs.base.compiled import Floats
from eqs.base.tables import from_rows
from eqs.base.value import Part, Value, is_built_in, source
from eqs.parts.batch import fresh_batch, plain_points, read_entry
from eqs.parts.instructions import AGENTS, Instruction, reads
from eqs.parts.items import Columns, Item, Items
from eqs.parts.params import binding, given, unknowns
from eqs.things.thing import Thing

YES_OR_NO = (0.0, 1.0)


class Cost(IntEnum):
    """How dear a measure is. Filters run cheapest first.

    Attributes:
        LOW: Arithmetic.
        MEDIUM: A look at the shapes nearby.
        HIGH: Sight lines and walks. With fixed scales, these are spared for items that cannot win.
    """

    LOW = 1
    MEDIUM = 2
    HIGH = 3

    def __repr__(self) -> str:
        return f"Cost.{self.name}"


class Measure(Part):
    """Gives each item a number. Subclass it and write `measure`, or use `Measure.batch` or `Measure.each`.

    Attributes:
        cost: A `Cost`.
        bounds: The range of its numbers, if it has one: the scale that `sticky` and products fall back on.

    >>> from physics_bridge.testing import scene
    >>> height = Measure.batch(lambda items: items.positions[:, 1])
    >>> height.values(scene("A").agent, [(0, 3), (0, 5)]).tolist()
    [3.0, 5.0]
    """

    cost: Cost = Cost.HIGH
    bounds: tuple[float, float] | None = None

    @abstractmethod
    def measure(self, items: Items) -> ArrayLike:
        """One number for each of the `items`, or NaN for no answer. An item's number must not depend on the others."""

    def instruction(self) -> Instruction | None:
        """For built-in measures: how the executor's kernel can do the work of `measure`, if it can."""
        return None

    def values(self, agent: Thing, points_or_things: Any, /, **params: Any) -> Floats:
        """Try the measure alone: the number of each of `points_or_things`, for this `agent` and `params`."""
        batch = fresh_batch([agent], [params])
        if (table := plain_points(points_or_things)) is not None:
            counts = [1] * len(table)
        else:
            entries = list(points_or_things) if np.iterable(points_or_things) else [points_or_things]
            if entries and np.isscalar(entries[0]):
                entries = [points_or_things]
            rows = [read_entry(batch, entry, 0, "each of points_or_things") for entry in entries]
            table, counts = from_rows([row for found in rows for row in found]), list(map(len, rows))
        table["index"] = np.arange(len(table))
        values = np.full(len(counts), math.nan)
        if len(table):
            values[np.arange(len(counts)).repeat(counts)] = measured(self, Items(batch, table))
        return values

    @staticmethod
    def batch(fn: Callable[[Items], ArrayLike], cost: Cost = Cost.HIGH) -> Measure:
        """`fn(items)` returns an array with one number for each item. A low `cost` makes it filter early."""
        return _Batch(fn, cost)

    @staticmethod
    def each(fn: Callable[[Item], float | None], cost: Cost = Cost.HIGH) -> Measure:
        """`fn(item)` returns a number, or None for no answer. A low `cost` makes it filter early."""
        return _Each(fn, cost)


def measured(measure: Measure, items: Items) -> Floats:
    """A measure's numbers. A built-in one is trusted, and a user's is checked."""
    if unknowns(measure):
        values = np.empty(len(items))
        for rows, some in items.apart(binding(measure, params) for params in items.batch.params):
            values[rows] = measured(given(measure, some.params), some)
        return values
    if is_built_in(measure):
        return cast(Floats, measure.measure(items))
    return _apart_by_params(measure, measure.measure, items)


def _apart_by_params(measure: Measure, function: Callable[[Items], Any], items: Items) -> Floats:
    """Call a user's function once for each set of agents that passed the same params."""
    params = items.batch.params
    if all(each is params[0] for each in params):
        return _checked(measure, function(items), len(items))
    values = np.empty(len(items))
    for rows, some in items.apart(frozenset((name, id(each[name])) for name in each) for each in params):
        values[rows] = _checked(measure, function(some), len(rows))
    return values


def _checked(measure: Measure, answer: Any, count: int) -> Floats:
    try:
        values = np.array(answer, np.float64)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{measure!r} must return numbers: {error}") from None
    if values.shape != (count,):
        got = {0: repr(answer), 1: f"length {values.size}"}.get(values.ndim, f"shape {values.shape}")
        raise ValueError(
            f"{measure!r} must return an array of length {count}, one number per item, not {got}"
        )
    return values


class _Batch(Measure, Value):
    def __init__(self, fn: Callable[[Any], Any], cost: Cost) -> None:
        checks.instance("cost", cost, Cost, "Cost.LOW")
        self.fn = checks.function("fn", fn)
        self.cost = cost

    def measure(self, items: Items) -> Floats:
        return _apart_by_params(self, self.fn, items)

    def __repr__(self) -> str:
        cost = "" if self.cost is Cost.HIGH else f", cost={self.cost!r}"
        return f"Measure.{type(self).__name__[1:].lower()}({source(self.fn)}{cost})"


@reads(AGENTS)
class _Each(_Batch):
    def measure(self, items: Items) -> Floats:
        self.of_things(items.things, lambda: items, (values := np.empty(len(items))).data)
        return values

    def of_things(self, things: list[Thing | None], items: Callable[[], Items], out: Any) -> None:
        """Fill `out`. The `items` are made only if the function reads more than their things."""
        row, item, fn, columns = 0, None, self.fn, Columns()
        columns.make, holders = items, getrefcount(columns)
        for thing in things:
            item = Item()  # An `__init__` would cost more than most functions do.
            item.thing = thing
            item.row = row
            item.columns = columns
            answer = fn(item)
            try:
                out[row] = math.nan if answer is None else answer
            except TypeError:
                raise TypeError(
                    f"{self!r} must return one number or None for an item, not {answer!r}"
                ) from None
            row += 1  # noqa: SIM113 - `enumerate` is slower
        del item
        if getrefcount(columns) > holders:  # The function has kept an item, and may read it after the run.
            columns.items  # noqa: B018
