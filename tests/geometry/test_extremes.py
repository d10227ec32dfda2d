"""Absurd sizes and places get an answer or a clear error. With bounds checks on, no kernel strays either."""

import contextlib
import itertools
import math

import pymunk
import pytest

import eqs as q
from tests.build import actor, disc, wall
from tests.geometry.oracle import random_world

SIZES = [5e-324, 1e-12, 1.0, 1e15, 9e99, 1e308]


def measures(size):
    eye = (size, -size)
    return [
        lambda: q.Clearance(radius=size),
        lambda: q.Clearance(box=(size, 1)),
        lambda: q.OccluderDistance(),
        lambda: q.OccluderDistance(size, toward=eye),
        lambda: q.LineOfSight([eye, (0, 0)], width=size),
        lambda: q.Exposure(eye, size, rays=3),
        lambda: q.Peek((0, 0), size),
        lambda: q.Footing(size, (0, 1)),
        lambda: q.PathDistance(radius=size),
        lambda: q.PathExposure(eye),
    ]


def generators(size):
    return [
        lambda: q.Donut(q.Agent, size, points=4),
        lambda: q.Grounded(q.Row(q.Agent, size, size), size, down=(0, -1)),
        lambda: q.CoverSpots((0, 0), q.Agent, size, 0.5, 1),
        lambda: q.CoverSpots((0, 0), q.Agent, 5, size, 1),
        lambda: q.CoverSpots((0, 0), q.Agent, 5, 0.5, size),
        lambda: q.Nearby("x", q.Agent, size),
    ]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("size", SIZES)
def test_absurd_sizes_neither_hang_nor_spoil_a_later_answer(size):
    world = random_world(3, shapes=8, side=6).world
    agent = actor(world, (9, 9))
    before = q.OccluderDistance().values(agent, [(9, 8)])
    strays = [
        wall(world, (size, 2 * size), (-size, size)),
        *disc(world, (-size, size), size, pymunk.Body.STATIC).shapes,
    ]
    answered = 0
    for make, measure in itertools.chain(
        itertools.product(generators(size), measures(1.0)),
        itertools.product(generators(1.0)[:1], measures(size)),
    ):
        with contextlib.suppress(ValueError):
            result = q.EnvQuery(make()).score(measure(), q.Score.lower()).run(agent)
            answered += not result or math.isfinite(result.score)
    world.space.remove(*strays)
    assert answered > 0
    assert q.OccluderDistance().values(agent, [(9, 8)]) == before
