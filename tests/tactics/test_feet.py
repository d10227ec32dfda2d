"""From the side, a figure whose origin is at its feet hides no better than one whose origin is in its middle."""

import math

import pymunk
import pytest

import eqs as q
from tests.build import empty_world, wall


def figure(world, x, lift, **options):
    body = pymunk.Body(1, math.inf)
    body.position = x, 1 - lift
    world.space.add(body, pymunk.Poly.create_box_bb(body, pymunk.BB(-0.4, lift - 1, 0.4, lift + 1)))
    return world.add(body, **options)


@pytest.mark.parametrize("lift", [0, 1])
@pytest.mark.parametrize(("height", "seen"), [(0.3, 1), (1.5, 0)])
def test_a_place_is_hidden_if_the_agent_would_be_unseen_there(lift, height, seen):
    world = empty_world(slop=0.01)
    world.space.gravity = 0, -10
    wall(world, (-20, 20), (-1, 0))
    wall(world, (0, 0.5), (0, height))
    agent, foe = figure(world, 5, lift, team="a"), figure(world, -9, 0, team="b", senses=[q.Sight(30)])
    spot = (2, 1 - lift)
    world.look()
    assert foe.perceives(active=True) == seen
    for measure in (q.LineOfSight(foe), q.LineOfSight(foe, combine="min"), q.Exposure(foe, radius=0.1)):
        assert measure.values(agent, [spot])[0] == seen
        assert q.EnvQuery(q.Places(spot)).filter(measure, q.Filter.range(seen, seen)).run(agent)
    assert q.PathExposure(foe).values(agent, [spot])[0] == pytest.approx(3 * seen, abs=0.05)
    cover = q.EnvQuery(q.CoverSpots(foe, q.Agent, radius=5, offset=0.5, spacing=1)).run(agent)
    assert bool(cover) == cover.still_valid() == (not seen)
