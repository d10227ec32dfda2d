"""What straight stretches cost on priced ground."""

import math

import numpy as np

from eqs.base.compiled import Floats, Matrix
from eqs.navigation.route import Kind, Route
from eqs.navigation.trip import Prices

_MOST_STEPS = 256


def stretch_costs(starts: Matrix, ends: Matrix, prices: Prices, spacing: float) -> Floats:
    """From each start straight to its end, sampled about `spacing` apart in one batch."""
    lengths = np.hypot(*(ends - starts).T)
    steps = np.clip(np.ceil(lengths / spacing), 1, _MOST_STEPS).astype(np.int64)
    stretch = np.arange(len(steps)).repeat(steps)
    shares = (np.arange(len(stretch)) - (steps.cumsum() - steps)[stretch] + 0.5) / steps[stretch]
    sampled = prices.at(starts[stretch] + (ends - starts)[stretch] * shares[:, None])
    costs: Floats = np.where(lengths > 0, np.bincount(stretch, sampled, len(steps)), 0.0) * lengths / steps
    return costs


def cost_from(
    route: Route, leg: int, position: tuple[float, float], prices: Prices | None, spacing: float
) -> float:
    """What the rest of a route costs now, for a walker at `position` on that leg."""
    points = np.vstack([position, route.points[leg + 1 :]])
    starts, ends = points[:-1], points[1:]
    costs = np.hypot(*(ends - starts).T) if prices is None else stretch_costs(starts, ends, prices, spacing)
    for number, each in enumerate(route.legs[leg:]):
        if each.kind is Kind.LINK and each.link is not None:
            costs[number] = math.inf if each.link.removed else each.link.length
    return float(costs.sum())
