"""No unit of length is favoured, and no place is."""

import math
import random

import numpy as np
import pymunk
import pytest

import eqs as q
from physics_bridge import PymunkWorld


def traces(seed, k, shift):
    """A tile level, whose corners, seams and equal distances are where rounding would show."""
    rng = random.Random(seed)
    space = pymunk.Space()
    space.collision_slop = 0.05 * k

    def at(x, y):
        return x * k + shift, y * k + shift

    cells = [(x, y) for x in range(14) for y in range(14)]
    rng.shuffle(cells)
    for x, y in cells[:35]:
        space.add(pymunk.Poly(space.static_body, [at(x, y), at(x + 1, y), at(x + 1, y + 1), at(x, y + 1)]))
    space.add(pymunk.Circle(space.static_body, 0.5 * k, at(*cells[35])))
    space.add(pymunk.Segment(space.static_body, at(*cells[36]), at(*cells[37]), 0))
    me, threat = (at(x + 0.5, y + 0.5) for x, y in cells[40:42])
    body = pymunk.Body(1, math.inf)
    body.position, body.angle = me, math.pi / 2
    space.add(body, pymunk.Circle(body, 0.5 * k))
    agent = PymunkWorld(space).add(body, team="guards")
    grid = q.Grid(q.Agent, 5 * k, 0.5 * k)
    queries = [
        q.EnvQuery(generator)
        .filter(q.Clearance(), q.Filter.is_(True))
        .filter(q.LineOfSight(threat), q.Filter.is_(False))
        .score(q.OccluderDistance(), q.Score.lower())
        .score(q.Distance(q.Agent), q.Score.lower(0.5))
        .score(q.Distance(threat), q.Score.higher(0.5))
        for generator in (grid, q.Donut(q.Agent, (k, 4 * k), 4, 8), q.Row(q.Agent, 6 * k, k))
    ]
    queries += [
        q.EnvQuery(grid)
        .filter(q.Distance(q.Agent), q.Filter.range(k, 2 * k))
        .score(q.Dot(q.Agent), q.Score.near(0)),
        q.EnvQuery(grid)
        .filter(q.Clearance(box=(k, k)), q.Filter.is_(True))
        .score(q.OccluderDistance(), q.Score.lower()),
        q.EnvQuery(grid).score(q.OccluderDistance(3 * k, toward=threat), q.Score.near(k)),
        q.EnvQuery(grid).filter(q.LineOfSight(threat, width=k), q.Filter.is_(True)),
        q.EnvQuery(q.Donut(q.Agent, 3 * k)).score(q.Distance(q.Agent), q.Score.higher()),
        q.EnvQuery(q.Grounded(grid, 2 * k, down=(0, -1))).score(q.Distance(threat), q.Score.lower()),
    ]
    return [query.run(agent).trace for query in queries]


@pytest.mark.parametrize(("scale", "shift"), [(32, 0), (0.01, 0), (1, 1e5), (1, -1e5 + 0.1)])
@pytest.mark.parametrize("seed", range(15))
def test_scaling_or_moving_a_scene_changes_no_pick_and_no_verdict(seed, scale, shift):
    for plain, changed in zip(traces(seed, 1, 0), traces(seed, scale, shift), strict=True):
        np.testing.assert_array_equal(np.isnan(changed.scores), np.isnan(plain.scores))
        assert changed.picks == plain.picks
