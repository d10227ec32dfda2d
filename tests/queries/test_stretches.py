"""A run works out built-in steps in one compiled call. A preview calls each measure in turn."""

import math
import random

import numpy as np
import pymunk
import pytest

import eqs as q
from tests.build import actor, empty_world, wall

YES, NO = q.Filter.is_(True), q.Filter.is_(False)


def any_query(rng, foes):
    anchors = [q.Agent, foes, foes[0], (5, 5), q.Allies(), q.Allies(6), q.Param("goal"), []]
    yes_or_no = [
        lambda: q.Clearance(radius=rng.choice([None, 0.01, 0.3]), layers=rng.choice([None, None, 1])),
        lambda: q.LineOfSight(rng.choice(anchors), rng.choice([0, 0.3]), rng.random() < 0.3),
    ]
    numbers = [
        lambda: q.Distance(rng.choice(anchors), combine=rng.choice(["nearest", "min", "max", "mean"])),
        lambda: q.Dot(rng.choice(anchors)),
        lambda: q.Exposure(rng.choice(anchors), 0.4, rng.choice([3, 21]), layers=rng.choice([None, 1])),
        lambda: q.OccluderDistance(within=rng.choice([1, math.inf])),
        lambda: q.Measure.each(lambda item: item.position[0]),
    ]
    query = q.EnvQuery(q.Grid(q.Agent, 4, 0.7)).generate(q.Places(foes))
    for _ in range(rng.randrange(4)):
        query = query.filter(rng.choice(yes_or_no)(), rng.choice([YES, YES, NO]))
    for _ in range(rng.randrange(5)):
        measure = rng.choice(numbers + yes_or_no)()
        query = query.score(measure, rng.choice([q.Score.lower(), q.Score.higher(0.5), q.Score.near(1)]))
        query = query.filter(measure, q.Filter.at_most(6)) if rng.random() < 0.2 else query
    return query


@pytest.mark.parametrize("seed", range(60))
def test_a_batch_gives_every_item_the_numbers_that_a_preview_does(seed):
    rng, world = random.Random(seed), empty_world(slop=0.01)
    for _ in range(15):
        x, y = rng.uniform(0, 12), rng.uniform(0, 12)
        wall(world, (x, x + 1.5), (y, y + 1), filter=pymunk.ShapeFilter(categories=rng.choice([1, 2])))
    agents, foes = (
        [actor(world, (rng.uniform(0, 12), rng.uniform(0, 12)), team=team) for _ in range(3)] for team in "ab"
    )
    agents[0].gait = q.Gait(1, layers=1)
    query = any_query(rng, foes)
    for agent, result in zip(agents, query.run_many(agents, goal=(1, 9)), strict=True):
        preview = query.preview(agent, goal=(1, 9))
        assert result.trace.dropped_by == preview.trace.dropped_by
        assert result.position == preview.position
        for ours, theirs in zip(result.trace.steps, preview.trace.steps, strict=True):
            np.testing.assert_allclose(ours.raw, theirs.raw, atol=1e-12)


@pytest.mark.parametrize("name", ["linear", "squared", "sqrt", "logistic"])
@pytest.mark.parametrize("total", ["sum", "product"])
def test_a_built_in_curve_scores_as_the_same_function_of_the_games_does(name, total):
    agent, curve = actor(empty_world()), getattr(q.Curve, name)
    ours, theirs = (
        q.EnvQuery(q.Grid(q.Agent, 3, 1), total=total)
        .score(q.Distance((1, 0.5)), q.Score.near(2, weight=3, curve=each, scale=(0, 4)))
        .run(agent)
        .trace
        for each in (curve, lambda shares: curve(shares))
    )
    np.testing.assert_allclose(ours.scores, theirs.scores, atol=1e-12)
    np.testing.assert_allclose(ours.steps[0].normalised, theirs.steps[0].normalised, atol=1e-12)


def test_each_request_of_a_batch_is_ruled_by_its_own_params():
    def query(least, ideal, weight):
        return (
            q.EnvQuery(q.Grid(q.Agent, 4, 1))
            .filter(q.Distance(q.Agent), q.Filter.at_least(least))
            .filter(q.Clearance(), YES)
            .score(q.Distance((9, 9)), q.Score.near(ideal, scale=(0, 30)))
            .score(q.Dot(q.Agent), q.Score.lower(weight, lambda shares: shares**3))
        )

    world, shared = empty_world(), query(*map(q.Param, ("least", "ideal", "weight")))
    world.budget = None
    asked = {actor(world, (3 * i, 0)): {"least": i, "ideal": 9 + i, "weight": i / 4} for i in range(5)}
    requests = [world.request(shared, agent, **numbers) for agent, numbers in asked.items()]
    world.update(0)
    for request, (agent, numbers) in zip(requests, asked.items(), strict=True):
        np.testing.assert_array_equal(request.result.trace.scores, query(**numbers).run(agent).trace.scores)


def test_clearance_goes_by_each_agents_gait_and_a_point_in_a_wall_is_still_no_cover():
    world = empty_world()
    wall(world, (4, 6), (-1, 1), filter=pymunk.ShapeFilter(categories=2))
    ghost, guard = actor(world, (0, 0), gait=q.Gait(1, layers=1)), actor(world, (0, 3))
    fits = q.EnvQuery(q.Places((5, 0))).filter(q.Clearance(), YES)
    assert list(map(bool, fits.run_many([ghost, guard]))) == [True, False]
    assert not fits.filter(q.LineOfSight((9, 0)), NO).run(ghost)
    ghost.gait = None
    assert not fits.run(ghost)
