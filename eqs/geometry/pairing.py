"""Pairing each item with a place of its own agent, and combining the numbers over several places."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from eqs.base.compiled import Floats, Ints, Row, inner, kernel
from eqs.base.tables import SPOT, SpotTable, first_row
from eqs.base.tolerance import ALIKE, rounding

Combine = Literal["nearest", "min", "max", "mean"]
COMBINES = "nearest", "min", "max", "mean"
_BY_NEAREST, _BY_MIN, _BY_MAX, _BY_MEAN = range(4)
NEAREST = -1
DISTANCE, DOT = range(2)
"""The relations between an item and a place."""


def checked_combine(combine: Combine | None) -> Combine:
    if combine not in (None, *COMBINES):
        raise ValueError(f'combine must be "nearest", "min", "max" or "mean", not {combine!r}')
    return combine or "nearest"


def pair(items: SpotTable, places: SpotTable, rank: int) -> tuple[Ints, int]:
    """Each item's row in `places` (its agent's `rank`-th, or the NEAREST, or -1), and the most places of an agent."""
    partners = np.empty(len(items), np.int64)
    return partners, _pair(items, places, rank, partners)


def over_places(
    items: SpotTable,
    places: SpotTable,
    combine: Combine,
    measure: Callable[[Ints], Floats],
    top: float = math.inf,
) -> Floats:
    """Call `measure(partners)` for as many pairings as `combine` needs. It gives NaN where `partners` is -1.

    One place at a time keeps memory in step with the items. An item that has reached `top`, the
    greatest number possible, is left out of further rounds of "max".
    """
    partners, most = pair(items, places, NEAREST if combine == "nearest" else 0)
    values = measure(partners)
    if combine == "nearest" or most <= 1:
        return values
    answers = np.isfinite(values).astype(np.float64)
    for rank in range(1, most):
        partners, _ = pair(items, places, rank)
        if combine == "max":
            partners[values >= top] = -1
        _fold(COMBINES.index(combine), measure(partners), values, answers)
    return values / np.maximum(answers, 1) if combine == "mean" else values


@kernel
def _fold(combine: int, more: Floats, values: Floats, answers: Floats) -> None:
    """Take `more` numbers into the `values`: for a mean, into their sum. NaN counts for nothing."""
    for i in range(len(values)):
        old, new = values[i], more[i]
        both = min(old, new) if combine == _BY_MIN else max(old, new) if combine == _BY_MAX else old + new
        values[i] = new if old != old else old if new != new else both
        answers[i] += abs(new) < math.inf


def distances(items: SpotTable, places: SpotTable, partners: Ints) -> Floats:
    """From each item to its place. Exactly 0 where only rounding parts them."""
    values = np.empty(len(items))
    _distances(items, places, partners, values)
    return values


def related(relation: int, combine: Combine, items: SpotTable, places: SpotTable) -> Floats:
    """Each item's DISTANCE or DOT to its agent's places; NaN without any."""
    values = np.empty(len(items))
    _related(relation, COMBINES.index(combine), items, places, values)
    return values


def aimed(places: SpotTable, targets: SpotTable) -> SpotTable:
    """The places that have a target, each turned to face its nearest. On top of it, one keeps its facing."""
    turned = np.empty(len(places), SPOT)
    return turned[: _aim(places, targets, turned)]


@inner
def distance(item: Row, place: Row) -> float:
    """Exactly 0 where only rounding parts them."""
    dx, dy = item.x - place.x, item.y - place.y
    apart = math.sqrt(dx * dx + dy * dy)
    return apart if apart > rounding(item.x, item.y) else 0.0


@inner
def _nearest(item: Row, places: SpotTable, low: int, high: int) -> int:
    """Among equals, the earlier."""
    least, nearest = math.inf, low
    for row in range(low, high if high - low > 1 else low):
        dx, dy = item.x - places[row].x, item.y - places[row].y
        if dx * dx + dy * dy < least * (1 - 2 * ALIKE):
            least, nearest = dx * dx + dy * dy, row
    return nearest


@inner
def unit(value: float) -> float:
    """Within [-1, 1], with rounding noise about 0 removed, as no relative tolerance can absorb that."""
    return min(max(value, -1.0), 1.0) if abs(value) >= ALIKE else 0.0


@inner
def relate(relation: int, combine: int, items: SpotTable, places: SpotTable, out: Floats) -> None:
    """For the items of one agent."""
    low, high = first_row(places, items[0].owner), first_row(places, items[0].owner + 1)
    if relation == DISTANCE and high - low == 1:  # The commonest of all, in a loop with no branch.
        for i in range(len(items)):
            out[i] = distance(items[i], places[low])
        return
    facing, cos, sin = 0.0, 1.0, 0.0
    for i in range(len(items)):
        item, first, end = items[i], low, high
        if combine == _BY_NEAREST and high > low:
            first = _nearest(item, places, low, high)
            end = first + 1
        least, most, total = math.inf, -math.inf, 0.0
        for place in places[first:end]:
            value = distance(item, place)
            if relation == DOT and value:
                if place.facing != facing:
                    facing, cos, sin = place.facing, math.cos(place.facing), math.sin(place.facing)
                value = unit((item.x - place.x) / value * cos + (item.y - place.y) / value * sin)
            least, most, total = min(least, value), max(most, value), total + value
        value = least if combine == _BY_MIN else most if combine == _BY_MAX else total / (end - first)
        out[i] = value if end > first else math.nan


@kernel
def _related(relation: int, combine: int, items: SpotTable, places: SpotTable, out: Floats) -> None:
    first = 0
    while first < len(items):
        end = first_row(items, items[first].owner + 1)
        relate(relation, combine, items[first:end], places, out[first:end])
        first = end


@kernel
def _pair(items: SpotTable, places: SpotTable, rank: int, partners: Ints) -> int:
    owner, low, high, most = -1, 0, 0, 0
    for i in range(len(items)):
        if items[i].owner != owner:
            owner = items[i].owner
            low, high = first_row(places, owner), first_row(places, owner + 1)
            most = max(most, high - low)
        row = _nearest(items[i], places, low, high) if rank == NEAREST else low + rank
        partners[i] = row if row < high else -1
    return most


@kernel
def _distances(items: SpotTable, places: SpotTable, partners: Ints, out: Floats) -> None:
    for i in range(len(items)):
        out[i] = distance(items[i], places[partners[i]]) if partners[i] >= 0 else math.nan


@kernel
def _aim(places: SpotTable, targets: SpotTable, turned: SpotTable) -> int:
    count = 0
    for place in places:
        low, high = first_row(targets, place.owner), first_row(targets, place.owner + 1)
        if high > low:
            target, turned[count] = targets[_nearest(place, targets, low, high)], place
            if distance(place, target):
                turned[count].facing = math.atan2(target.y - place.y, target.x - place.x)
            count += 1
    return count


@kernel
def step_aside(items: SpotTable, places: SpotTable, partners: Ints, step: float, ends: SpotTable) -> None:
    """Each item moved by `step` across the line from its place: two rows, one for each way."""
    for row in range(len(ends)):
        item, partner, aside = items[row // 2], partners[row // 2], -step if row % 2 else step
        ends[row], away = item, distance(item, places[partner]) if partner >= 0 else 0.0
        if away:
            ends[row].x -= (item.y - places[partner].y) / away * aside
            ends[row].y += (item.x - places[partner].x) / away * aside
