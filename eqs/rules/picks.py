"""Picks choose among the scored items."""

from __future__ import annotations

import math

import numpy as np
from numpy import empty

from eqs.base import checks
from eqs.base.compiled import INT, Floats, Ints, direct, kernel
from eqs.base.spot_table import SpotTable
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value, source
from eqs.world import neighbours


class Pick(Value):
    """Make one with a method below. Scores within 1e-9 tie, and the earlier item wins."""

    def __init__(self, kind: str, amount: float | None = None, apart: float = 0.0) -> None:
        self.kind = kind
        self.amount = amount
        self.apart = apart

    @staticmethod
    def best() -> Pick:
        return Pick("best")

    @staticmethod
    def all() -> Pick:
        """Every kept item, best first."""
        return Pick("all")

    @staticmethod
    def top(n: int, apart: float = 0.0) -> Pick:
        """The best n, passing over any that is nearer than `apart` to a better pick."""
        return Pick("top", checks.count("n", n), checks.not_negative("apart", apart))

    @staticmethod
    def random_of_best(share: float) -> Pick:
        """One at random from that share of the kept items, rounded up."""
        return Pick("random_of_best", checks.share("share", checks.positive("share", share)))

    @staticmethod
    def random_near_best(margin: float) -> Pick:
        """One at random of those that score at least `1 - margin` times the best."""
        return Pick("random_near_best", checks.share("margin", margin))

    @property
    def is_random(self) -> bool:
        return self.kind.startswith("random")

    def choose(self, scores: Floats, items: SpotTable, luck: float, favourite: int | None) -> list[int]:
        """The rows picked from one agent's items, where a NaN score cannot be picked.

        `luck` is in [0, 1). A `favourite` row comes first, whatever its score.
        """
        if favourite is not None and self.kind not in ("all", "top"):
            return [favourite]
        if self.kind == "best":
            row = direct(_best)(scores)
            return [row] if row >= 0 else []
        order = _ranked(scores)
        if favourite is not None:
            order = np.concatenate([[favourite], order[order != favourite]])
        amount = self.amount or 0.0
        if self.kind == "top":
            order = order[neighbours.spaced(items.take(order), self.apart, int(amount))]
        elif self.kind == "random_of_best" and len(order):
            order = order[[int(luck * math.ceil(amount * len(order) * (1 - ALIKE)))]]
        elif self.kind == "random_near_best" and len(order):
            best = scores[order[0]]
            near = order[scores[order] >= best - amount * abs(best) - ALIKE]
            order = near[[int(luck * len(near))]]
        rows: list[int] = order.tolist()
        return rows

    def __repr__(self) -> str:
        arguments = [] if self.amount is None else [source(self.amount)]
        return (
            f"Pick.{self.kind}({', '.join(arguments + [f'apart={source(self.apart)}'] * bool(self.apart))})"
        )


def best_of_each(scores: Floats, items: SpotTable, agents: int) -> list[int]:
    """`Pick.best()` for a whole batch in one call: each agent's row, or -1."""
    if agents == 1:
        return [direct(_best)(scores)]
    rows = empty(agents, INT)
    direct(_best_of_each)(scores, items, rows)
    picked: list[int] = rows.tolist()
    return picked


def _ranked(scores: Floats) -> Ints:
    """The rows that have a score, best first."""
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores == scores)]
    levels = scores[order]
    _level_ties(levels)
    return order[np.lexsort((order, -levels))]


@kernel
def _level_ties(falling: Floats) -> None:
    """Give each score that ties with a better one that one's value."""
    for i in range(1, len(falling)):
        if falling[i] >= falling[i - 1] - ALIKE:
            falling[i] = falling[i - 1]


@kernel
def _best(scores: Floats) -> int:
    best = -math.inf
    for score in scores:
        best = score if score > best else best
    for row in range(len(scores)):
        if scores[row] >= best - ALIKE:
            return row
    return -1


@kernel
def _best_of_each(scores: Floats, items: SpotTable, rows: Ints) -> None:
    first = 0
    for owner in range(len(rows)):
        end = first
        while end < len(items) and items[end].owner == owner:
            end += 1
        row = _best(scores[first:end])
        rows[owner] = first + row if row >= 0 else -1
        first = end
