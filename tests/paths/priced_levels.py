"""Random levels with zones, a field and watchers, and a slow search on a fine lattice to judge routes by."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pymunk
import shapely

from eqs import At, Batch, Field, Items, LineOfSight, Thing
from eqs.base.tables import SPOT
from physics_bridge import Inside
from tests.paths.levels import core, disc, free_points, make_world, random_shape, room

RADIUS = 0.4
_MOVES = [(i, j) for i in range(-3, 4) for j in range(-3, 4) if math.gcd(i, j) == 1]


class Priced(NamedTuple):
    agent: Thing
    goal: tuple[float, float]
    avoid: dict
    shapes: list
    side: float


def priced_level(seed):
    rng = np.random.default_rng(seed)
    space, world = make_world()
    side = float(rng.choice([12, 20, 30]))
    shapes = [random_shape(space, rng, side) for _ in range(rng.integers(side**2 / 25))]
    shapes += room(space, 0, side, 0, side)
    start, goal, *eyes = free_points(shapes, rng, side, 1.1 * RADIUS, 4)
    avoid, kinds = {}, rng.integers(1, 8)
    for _ in range(rng.integers(1, 6) if kinds & 1 else 0):
        (x, y), (w, h) = rng.uniform(0, side, 2), rng.uniform(0.3, side / 4, 2)
        pose = pymunk.Transform.translation(x, y).rotated(rng.uniform(0, 3))
        box = pymunk.Poly(None, [(-w, -h), (w, -h), (w, h), (-w, h)], pose)
        shape = box if rng.random() < 0.6 else pymunk.Circle(None, w, (x, y))
        holds_an_end = Inside(shape).values(world.add(pymunk.Body()), [start, goal]).any()
        avoid[Inside(shape)] = rng.choice([0.5, 2, 5, 20, 3 if holds_an_end else math.inf])
    if kinds & 2:
        cells = rng.choice([6, 12, 24])
        array = rng.random((cells, cells)) ** rng.choice([1, 3])
        avoid[Field(array if rng.random() < 0.6 else array > 0.6, (0, 0), side / cells)] = rng.choice([1, 5])
    if kinds & 4:
        avoid[LineOfSight(At(*eyes[: rng.integers(1, 3)]))] = rng.choice([1, 4, 10])
    agent = world.add(disc(space, start, RADIUS), team="a")
    world.refresh()
    return Priced(agent, goal, avoid, shapes, side)


def price(level, points):
    batch, total = Batch([level.agent], [{}]), np.ones(len(points))
    items = np.zeros(len(points), SPOT)
    items["x"], items["y"], items["slot"], items["note"] = *points.T, -1, -1
    for measure, weight in level.avoid.items():
        values = np.fmax(measure.measure(Items(batch, items)), 0)
        total[values > 0] += weight * values[values > 0]
    return total


def cost_of(level, path, step=0.01):
    lengths = np.hypot(*np.diff(path, axis=0).T)
    steps = np.maximum(np.ceil(lengths / step), 1).astype(int)
    points = [
        a + (b - a) * (np.arange(n)[:, None] + 0.5) / n
        for (a, b), n in zip(pairwise(path), steps, strict=True)
    ]
    return (price(level, np.vstack(points)) * (lengths / steps).repeat(steps)).sum()


def best_cost(level, spacing=0.1):
    """Over moves in 32 directions. Each is priced at the middles of its two halves and at its ends."""
    start, fine = np.array(level.agent.position), spacing / 2
    low = -2 * np.ceil(start / spacing).astype(int)
    count = 2 * math.ceil(level.side / spacing) + 3
    xs, ys = (start[axis] + fine * (low[axis] + np.arange(count)) for axis in (0, 1))
    points = np.dstack(np.meshgrid(xs, ys, indexing="ij")).reshape(-1, 2)
    walls = shapely.union_all([core(shape).buffer(shape.radius + 1.03 * RADIUS) for shape in level.shapes])
    shapely.prepare(walls)
    free = ~shapely.contains_xy(walls, points)
    prices = np.full(len(points), math.inf)
    prices[free] = price(level, points[free])
    prices = np.pad(prices.reshape(count, count), 6, constant_values=math.inf)

    def shifted(grid, i, j, edge, step):
        return grid[edge + i : len(grid) - edge + i : step, edge + j : len(grid) - edge + j : step]

    moves = []
    for i, j in _MOVES:
        samples = [shifted(prices, round(i * t), round(j * t), 6, 2) for t in (0, 0.5, 1, 1.5, 2)]
        moves.append((i, j, (sum(samples) + sum(samples[1:-1])) / 8 * spacing * math.hypot(i, j)))
    costs = np.full(np.add(moves[0][2].shape, 6), math.inf)
    inner = shifted(costs, 0, 0, 3, 1)
    inner[tuple(-low // 2)] = 0
    before = None
    while before is None or (inner < before).any():
        before = inner.copy()
        for i, j, cost in moves:
            np.minimum(inner, shifted(costs, i, j, 3, 1) + cost, out=inner)
    away = np.hypot(xs[::2, None] - level.goal[0], ys[None, ::2] - level.goal[1])
    last = away * price(level, np.array([level.goal]))
    return (inner + last)[away <= 1.5 * spacing].min()
