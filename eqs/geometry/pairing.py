"""Pairing each item with a place of its own agent, and combining the numbers over several places."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from eqs.base.compiled import Floats, Ints, Row, inner, kernel
from eqs.base.tables import SpotTable, copied, first_row
from eqs.base.tolerance import ALIKE, rounding

Combine = Literal["nearest", "min", "max", "mean"]
NEAREST = -1


def checked_combine(combine: Combine | None) -> Combine:
    if combine not in (None, "nearest", "min", "max", "mean"):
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
        more = measure(partners)
        if combine == "mean":
            answers += np.isfinite(more)
            values = np.where(np.isnan(values), more, values + np.nan_to_num(more))
        else:
            values = np.fmax(values, more) if combine == "max" else np.fmin(values, more)
    return values / np.maximum(answers, 1) if combine == "mean" else values


def distances(items: SpotTable, places: SpotTable, partners: Ints) -> Floats:
    """From each item to its place. Exactly 0 where only rounding parts them."""
    values = np.empty(len(items))
    _distances(items, places, partners, values)
    return values


def ways(items: SpotTable, places: SpotTable, partners: Ints) -> tuple[Floats, Floats]:
    """The unit vector from each item's place to the item: (0, 0) on top of it, NaN without one."""
    length = distances(items, places, partners)
    if not len(places):
        return length, length
    length[length == 0] = math.inf
    return (items["x"] - places["x"][partners]) / length, (items["y"] - places["y"][partners]) / length


def aimed(places: SpotTable, targets: SpotTable) -> SpotTable:
    """The places that have a target, each turned to face its nearest. On top of it, one keeps its facing."""
    partners, _ = pair(places, targets, NEAREST)
    dx, dy = ways(places, targets, partners)
    turned = copied(places)
    turned["facing"] = np.where((dx == 0) & (dy == 0), places["facing"], np.arctan2(-dy, -dx))
    return turned.compress(partners >= 0)


@kernel
def _pair(items: SpotTable, places: SpotTable, rank: int, partners: Ints) -> int:
    owner, low, high, most = -1, 0, 0, 0
    for i in range(len(items)):
        item = items[i]
        if item.owner != owner:
            owner = item.owner
            low, high = first_row(places, owner), first_row(places, owner + 1)
            most = max(most, high - low)
        row = low + max(rank, 0)
        partners[i] = row if row < high else -1
        if rank == NEAREST and high - low > 1:
            least = math.inf
            for row in range(low, high):
                dx, dy = item.x - places[row].x, item.y - places[row].y
                if dx * dx + dy * dy < least * (1 - 2 * ALIKE):  # Among equals, the earlier.
                    least = dx * dx + dy * dy
                    partners[i] = row
    return most


@inner
def _distance(item: Row, place: Row) -> float:
    dx, dy = item.x - place.x, item.y - place.y
    distance = math.sqrt(dx * dx + dy * dy)
    return distance if distance > rounding(item.x, item.y) else 0.0


@kernel
def _distances(items: SpotTable, places: SpotTable, partners: Ints, out: Floats) -> None:
    for i in range(len(items)):
        out[i] = _distance(items[i], places[partners[i]]) if partners[i] >= 0 else math.nan


@kernel
def least_distances(items: SpotTable, places: SpotTable, out: Floats) -> None:
    """From each item to its agent's nearest place: the commonest of all measures, in one call."""
    owner, low, high = -1, 0, 0
    for i in range(len(items)):
        if items[i].owner != owner:
            owner = items[i].owner
            low, high = first_row(places, owner), first_row(places, owner + 1)
        least = math.inf if high > low else math.nan
        for row in range(low, high):
            least = min(least, _distance(items[i], places[row]))
        out[i] = least
