"""Picks choose among the scored items."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from eqs.base import checks
from eqs.base.compiled import Floats, Ints, inner, kernel
from eqs.base.tables import SpotTable
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value, source
from eqs.geometry import neighbours
from eqs.parts.anchors import Param
from eqs.parts.params import or_param

_AMOUNTS: dict[str, tuple[Callable[[str, object], float], str]] = {
    "top": (checks.count, "n"),
    "random_of_best": (lambda name, value: checks.share(name, checks.positive(name, value)), "share"),
    "random_near_best": (checks.share, "margin"),
}


class Pick(Value):
    """Chooses among the scored items. Make one with a method below.

    Scores within 1e-9 tie, and the earlier item wins.

    Args:
        kind: The name of the method that made it.
        amount: That method's count, share or margin.
        apart: The least distance between the picks of `top`.

    >>> from eqs import Agent, Distance, EnvQuery, Row, Score
    >>> from physics_bridge.testing import scene
    >>> room = scene("A")
    >>> ahead = EnvQuery(Row(Agent, extent=3, spacing=1)).score(Distance(to=(9, 0.5)), Score.lower())
    >>> [pick.position for pick in ahead.pick(Pick.top(2, apart=3)).run(room.agent)]
    [(3.5, 0.5), (0.5, 0.5)]
    """

    def __init__(self, kind: str, amount: float | Param | None = None, apart: float | Param = 0.0) -> None:
        self.kind = kind
        self.amount: float | None = or_param(*_AMOUNTS[kind], amount) if kind in _AMOUNTS else None
        self.apart = or_param(checks.not_negative, "apart", apart)

    @staticmethod
    def best() -> Pick:
        """The best item. This is the default."""
        return Pick("best")

    @staticmethod
    def all() -> Pick:
        """Every kept item, best first."""
        return Pick("all")

    @staticmethod
    def top(n: int | Param, apart: float | Param = 0.0) -> Pick:
        """The best `n`, passing over any that is nearer than `apart` to a better pick."""
        return Pick("top", n, apart)

    @staticmethod
    def random_of_best(share: float | Param) -> Pick:
        """One at random from that `share` of the kept items, rounded up."""
        return Pick("random_of_best", share)

    @staticmethod
    def random_near_best(margin: float | Param) -> Pick:
        """One at random of those that score at least `1 - margin` times the best."""
        return Pick("random_near_best", margin)

    @property
    def is_random(self) -> bool:
        """Whether it draws from the agent's random stream."""
        return self.kind.startswith("random")

    def choose(self, scores: Floats, items: SpotTable, draw: float, favourite: int | None) -> list[int]:
        """For all but `best`: the rows picked from an agent's `items`. One with NaN for its `scores` is out.

        `draw` is a random number in [0, 1). A `favourite` row comes first, whatever its score.
        """
        if favourite is not None and self.kind not in ("all", "top"):
            return [favourite]
        order = _ranked(scores)
        if favourite is not None:
            order = np.concatenate([[favourite], order[order != favourite]])
        amount = self.amount or 0.0
        if self.kind == "top":
            order = order[neighbours.spaced(items.take(order), self.apart, int(amount))]
        elif self.kind == "random_of_best" and len(order):
            order = order[[int(draw * math.ceil(amount * len(order) * (1 - ALIKE)))]]
        elif self.kind == "random_near_best" and len(order):
            best = scores[order[0]]
            near = order[scores[order] >= best - amount * abs(best) - ALIKE]
            order = near[[int(draw * len(near))]]
        rows: list[int] = order.tolist()
        return rows

    def __repr__(self) -> str:
        arguments = [] if self.amount is None else [source(self.amount)]
        return (
            f"Pick.{self.kind}({', '.join(arguments + [f'apart={source(self.apart)}'] * bool(self.apart))})"
        )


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


@inner
def best_row(scores: Floats) -> int:
    """The first of those that tie for the best, or -1 if all are NaN."""
    best = -math.inf
    for score in scores:
        best = score if score > best else best
    for row in range(len(scores)):
        if scores[row] >= best - ALIKE:
            return row
    return -1
