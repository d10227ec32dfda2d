"""The weights nearest to a query's own that pick marked places.

A total is linear in the weights, and so is the logarithm of a product. So "the mark beats this rival" is a
half-space of weights, and the answer is the nearest point that lies in all of them.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from eqs.base import checks
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tolerance import ALIKE
from eqs.engine import explain
from eqs.engine.result import Result
from eqs.parts.params import Named, Params
from eqs.things.thing import Thing, check_member

if TYPE_CHECKING:
    from eqs.query import EnvQuery

_LEADS = (1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7)
"""How far inside the half-spaces to aim, as shares of the weights' size. A wide lead outlasts rounding."""
_LEEWAY = 2e-3  # How much farther than the nearest the weights may lie, to get a lead and round numbers.
_TINY = 1e-300  # For a factor of 0, which has no logarithm.
_ROUNDS = 8


class _Mark(NamedTuple):
    name: str
    result: Result
    item: int
    rivals: Ints
    shares: Matrix
    """What one unit of each weight adds to each item's total, or to the logarithm of its product."""


def fit(query: EnvQuery, marks: Iterable[tuple[Thing, Any]], params: Params) -> EnvQuery:
    checks.instance("marks", marks, Iterable, "[(guard, (3, 4))]")
    pairs = [checks.pair("each of marks", mark, "(agent, place)") for mark in marks]
    found = [_find(query, agent, place, params) for agent, place in pairs]
    for option in sorted({mark.result.option for mark in found}):
        query = _fit_option(query, [mark for mark in found if mark.result.option == option], params)
    return query


def _find(query: EnvQuery, agent: Thing, place: Any, params: Params) -> _Mark:
    check_member("each mark's agent", agent, present=True)
    place = place if isinstance(place, Thing) else checks.point("each mark's place", place)
    where = explain.name(place) if isinstance(place, Thing) else explain.place(place)
    name = f"{where} for {explain.name(agent)}"
    result = query.preview(agent, **params)
    trace, option = result.trace, result.option
    if product := trace.option.total == "product":  # With no weights, no score drops an item unmeasured.
        trace = _weighed(query, option, np.zeros(len(trace.option.scores))).preview(agent, **params).trace
    free = ~np.isnan(trace.scores) & np.array([holder is None for holder in trace.held_by], np.bool_)
    if (item := trace.item_at(place)) is None or not free[item]:
        raise ValueError(f"no weights pick {name}: {_why_out(result, place)}")
    steps = trace.scoring
    shares = np.array([step.normalised for step in steps]).reshape(len(steps), len(free)).T
    free[item] = False
    shares = np.log(np.fmax(shares, _TINY)) if product else shares
    return _Mark(name, result, item, np.flatnonzero(free), shares)


def _why_out(result: Result, place: Any) -> str:
    tried: Result | None = result
    while tried is not None:
        if (item := tried.trace.item_at(place)) is not None:
            return explain.verdict(tried.trace, item)
        tried = tried.earlier
    return "no item was generated there"


def _fit_option(query: EnvQuery, marks: list[_Mark], params: Params) -> EnvQuery:
    if all(_wins(mark, mark.result) for mark in marks):
        return query
    own = weights = np.array([step.rule.weight for step in marks[0].result.trace.scoring])  # type: ignore[union-attr]
    for _ in range(_ROUNDS):  # Only a sticky product needs more than one.
        if (nearest := _solve(marks, own, weights)) is None:
            break
        fitted = _weighed(query, marks[0].result.option, weights := nearest)
        if all(_wins(mark, fitted.preview(mark.result.agent, **params)) for mark in marks):
            return fitted
    raise ValueError(_why_not(marks, own))


def _wins(mark: _Mark, result: Result) -> bool:
    """Under a random pick, the best that weights can do is to put it first."""
    trace = result.trace
    if result.option != mark.result.option:
        return False
    if trace.option.pick.is_random and trace.last_pick not in trace.picks:
        return not (trace.scores[mark.rivals] > trace.scores[mark.item] + ALIKE).any()
    return trace.picks[:1] == [mark.item]


def _weighed(query: EnvQuery, option: int, weights: Floats) -> EnvQuery:
    for number, (_, score) in enumerate(query.options[option].scores):
        if not isinstance(score.weight, Named):
            query = query.weighing(option, number, weights.item(number))
    return query


def _conditions(mark: _Mark, weights: Floats, ties: bool) -> tuple[Matrix, Floats, Floats]:
    """`rows @ w >= floors`, with 1 for each that must not be a tie. With `ties`, it wins those with later items."""
    trace, own = mark.result.trace, mark.shares[mark.item]
    rows = own - mark.shares[mark.rivals]
    rows[abs(rows) <= ALIKE] = 0
    strict = (mark.rivals < mark.item) | (rows.any(axis=1) & (not ties))
    floors, margin = np.zeros(len(rows)), min(trace.option.sticky_margin or 0.0, 1e9)
    if trace.option.total == "product" and margin:  # As a ratio, at the totals that these weights give.
        totals = np.exp(mark.shares @ weights)
        margin = math.log1p(margin / max(totals[trace.last_pick or 0], _TINY))
    if trace.last_pick == mark.item:
        floors, strict = floors - margin, strict & (margin > 0)
    elif trace.last_pick is not None:
        last = mark.rivals == trace.last_pick
        floors[last], strict[last] = margin, True
    if trace.last_pick != mark.item and rows.any():  # Weights under which all items tie are no answer.
        rows, floors, strict = (
            np.vstack([rows, rows.sum(axis=0)]),
            np.append(floors, 0),
            np.append(strict, True),
        )
    return rows, floors, strict.astype(np.float64)


def _solve(marks: list[_Mark], own: Floats, guess: Floats) -> Floats | None:
    fixed = np.array(
        [isinstance(score.weight, Named) for _, score in marks[0].result.trace.option.scores], np.bool_
    )
    banned = np.any([mark.shares[mark.item] <= math.log(_TINY) for mark in marks], axis=0) & ~fixed
    start, free, size = np.where(banned, 0.0, own), ~(fixed | banned), float(np.linalg.norm(own)) or 1.0
    for ties in (False, True):
        rows, floors, strict = map(
            np.concatenate, zip(*(_conditions(m, guess, ties) for m in marks), strict=True)
        )
        lengths = np.linalg.norm(rows[:, free], axis=1)
        lengths[lengths == 0] = ALIKE
        sides = np.vstack([rows[:, free] / lengths[:, None], np.eye(int(free.sum()))])
        answers = []
        for lead in _LEADS:
            short = (floors + 2 * ALIKE * strict - rows @ start) / lengths / size + lead * strict
            if (move := _least_distance(sides, np.concatenate([short, -start[free] / size]))) is not None:
                answers.append(start.copy())
                answers[-1][free] = np.maximum(start[free] + move * size, 0)
        if not answers:
            continue
        most = np.linalg.norm(answers[-1] - own) + _LEEWAY * size
        for digits in range(2 - math.ceil(math.log10(size)), 18):
            for answer in answers:
                weights: Floats = np.where(abs(answer - own) < ALIKE * size, own, answer.round(digits))
                holds = (rows @ weights >= floors + ALIKE * (2 * strict - 0.5)).all()
                if holds and np.linalg.norm(weights - own) <= most:
                    return weights
    return None


def _why_not(marks: list[_Mark], own: Floats) -> str:
    for mark in marks:
        if _solve([mark], own, own) is None:
            return f"no weights pick {mark.name}: {_beaten_by(mark)}"
    count = next((n for n in range(2, len(marks)) if _solve(marks[:n], own, own) is None), len(marks))
    last, others = marks[count - 1], " and ".join(mark.name for mark in marks[: count - 1])
    if not others:
        return f"no weights pick {last.name}: {_beaten_by(last)}"
    weights = _solve(marks[: count - 1], own, own)
    rival = _place(
        last, last.rivals[np.argmax(last.shares[last.rivals] @ (own if weights is None else weights))]
    )
    return f"no weights pick {last.name} as well as {others}: with the nearest that do the latter, {rival} beats it"


def _beaten_by(mark: _Mark) -> str:
    trace, leads = mark.result.trace, mark.shares[mark.rivals] - mark.shares[mark.item]
    better = (leads >= -ALIKE).all(axis=1) & ((leads > ALIKE).any(axis=1) | (mark.rivals < mark.item))
    if better.any():
        best = np.argmax(np.where(better, leads.sum(axis=1), -np.inf))
        tie = "" if (leads[best] > ALIKE).any() else ", and comes first"
        return f"{_place(mark, mark.rivals[best])} does at least as well on every score{tie}"
    # The rivals that make up a blend which does as well on every score: one of them always wins.
    blend = _non_negative_fit(
        np.block([[leads.T, -np.eye(leads.shape[1])], [np.ones(len(leads)), np.zeros(leads.shape[1])]]),
        np.append(np.zeros(leads.shape[1]), 1),
    )[: len(leads)]
    if trace.last_pick not in (None, mark.item) and (blend @ leads < -1e-6).any():
        return f"it cannot beat the last pick, {_place(mark, trace.last_pick)}, by the sticky margin"
    return (
        "whatever they are, "
        + " or ".join(_place(mark, each) for each in mark.rivals[blend > 0])
        + " beats it"
    )


def _place(mark: _Mark, item: Any) -> str:
    return explain.place(mark.result.trace.positions[item], mark.result.trace.things[item])


def _least_distance(sides: Matrix, floors: Floats) -> Floats | None:
    """The shortest x with `sides @ x >= floors`, or None: Lawson and Hanson's least-distance programming."""
    system, target = np.vstack([sides.T, floors]), np.append(np.zeros(sides.shape[1]), 1)
    residual = system @ _non_negative_fit(system, target) - target
    if residual[-1] > -1e-12:
        return None
    x: Floats = -residual[:-1] / residual[-1]
    return x if (sides @ x >= floors - 1e-8 * (1 + np.linalg.norm(x))).all() else None


def _non_negative_fit(system: Matrix, target: Floats) -> Floats:
    """The x >= 0 that brings `system @ x` nearest to `target`, by their active-set method."""
    lengths = np.fmax(np.linalg.norm(system, axis=0), _TINY)
    system, x, used = system / lengths, np.zeros(system.shape[1]), np.zeros(system.shape[1], np.bool_)
    for _ in range(30 * len(target)):
        gains = np.where(used, 0, system.T @ (target - system @ x))
        if gains.max(initial=0) <= 1e-13:
            break
        used[gains.argmax()] = True
        while used.any():
            ideal = np.zeros(len(x))
            ideal[used] = np.linalg.lstsq(system[:, used], target, rcond=None)[0]
            if not (blocked := np.flatnonzero(used & (ideal <= 0))).size:
                x = ideal
                break
            steps = x[blocked] / np.fmax(x[blocked] - ideal[blocked], _TINY)
            x += steps.min() * (ideal - x)
            x[blocked[steps.argmin()]] = 0
            used &= x > 0
    scaled: Floats = x / lengths
    return scaled
