"""Routes over many links, beside a search over a table of the walks between their ends."""

import math

import numpy as np
import pytest

from eqs import Gait, Measure, PathDistance
from eqs.navigation.allowance import finish
from eqs.scheduling.orders import RouteOrder
from tests.paths.levels import box, disc, free_points, make_world, planned, random_shape

SIDE = 60


def linked_level(seed, links):
    """Some are cut up by long walls. Returns the agent, some goals and their true costs."""
    rng, (space, world) = np.random.default_rng(seed), make_world()
    shapes = [random_shape(space, rng, SIDE) for _ in range(40)]
    shapes += [box(space, *sides) for sides in [(30, 30.2, -99, 199), (-99, 199, 30, 30.2)][: seed % 3]]
    places = free_points(shapes, rng, SIDE, 0.5, 2 * links + 7)
    agent = world.add(disc(space, places[-1], 0.4), team="a")
    costs = np.nan_to_num([PathDistance(place).values(agent, places) for place in places], nan=math.inf)
    for a in range(0, 2 * links, 2):
        length = math.dist(places[a], places[a + 1]) * rng.choice([0, 0.1, 0.6, 1, 1.2][seed % 4 :])
        link = world.link(places[a], places[a + 1], "way", length=length, both_ways=bool(rng.integers(2)))
        costs[a, a + 1] = min(costs[a, a + 1], length)
        costs[a + 1, a] = min(costs[a + 1, a], length if link.both_ways else math.inf)
    least = costs[-1]
    for _ in range(links + 1):
        least = (least[:, None] + costs).min(axis=0)
    agent.gait = Gait(3, uses={"way": print})
    return agent, places[-7:-1], np.where(least < math.inf, least, math.nan)[-7:-1]


@pytest.mark.parametrize("links", [3, 8, 50])
@pytest.mark.parametrize("seed", range(5))
def test_the_best_links_are_taken_however_many_there_are(seed, links):
    agent, goals, least = linked_level(seed, links)
    np.testing.assert_allclose(PathDistance().values(agent, goals), least, rtol=2e-3)
    np.testing.assert_allclose([planned(agent, goal).cost for goal in goals], least, rtol=2e-3)
    everywhere = Measure.batch(lambda items: np.ones(len(items)))
    assert not (PathDistance(avoid={everywhere: 0.01}).values(agent, goals) > 1.011 * least).any()


def test_links_that_are_far_from_a_walk_add_next_to_nothing_to_its_search():
    def effort(links):
        rng, (space, world) = np.random.default_rng(0), make_world()
        for x, y in rng.uniform(5, 195, (1000, 2)):
            box(space, x, x + 1, y, y + 1)
        for x in rng.uniform(0, 200, links):
            world.link((x, -9), (x, -12), "ladder")
        agent = world.add(disc(space, (0, 100), 0.4), team="a", gait=Gait(3, uses={"ladder": print}))
        world.refresh()
        order = finish(RouteOrder(agent, (200, 110)))
        return order.spent

    assert effort(300) < 1.5 * effort(1)
