"""Memory follows the part of the level that is walked, and nothing else."""

import math
import tracemalloc

import numpy as np
import pytest

from eqs import PathDistance
from eqs.navigation.above import workspace
from tests.paths.levels import box, disc, length, make_world, random_shape, room


@pytest.fixture(autouse=True)
def traced_tables(monkeypatch):
    """tracemalloc sees only what numpy allocates."""
    monkeypatch.setattr(workspace, "HUGE_PAGES", math.inf)


def held(call):
    """The bytes that a call leaves allocated."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()


def scattered(count):
    """A level of that many shapes, with a sealed room beside it."""
    rng = np.random.default_rng(0)
    space, world = make_world()
    side = 7 * math.sqrt(count)
    for _ in range(count):
        random_shape(space, rng, side)
    room(space, -20, -15, -20, -15)
    return world, world.add(disc(space, (-6, -6), 0.4), team="a"), side


def test_a_sealed_goal_is_given_up_without_searching_the_whole_level():
    def cost(count):
        world, agent, _ = scattered(count)
        assert world.path(agent, agent) is not None
        return held(lambda: world.path(agent, (-17, -17)))

    assert cost(4000) < 1.5 * cost(1000)


def test_giving_up_on_sealed_goals_loses_no_other():
    world, agent, side = scattered(1500)
    goals = [(-17, -17), (side + 6, side + 6), (-18, -17), (side + 6, 0)]
    expected = [length(world.path(agent, goal)) for goal in goals]
    assert np.isnan(expected).tolist() == [True, False, True, False]
    np.testing.assert_allclose(PathDistance().values(agent, goals), expected)


def test_on_open_ground_memory_grows_with_the_level_and_not_with_its_square():
    def cost(count):
        space, world = make_world()
        side = 50 * math.sqrt(count)
        for x, y in np.random.default_rng(0).uniform(0, side, (count, 2)):
            box(space, x, x + 1, y, y + 1)
        box(space, -5, -4, -9 * side, 9 * side)
        world.refresh()
        return held(lambda: world.path((side / 2, side / 2), (-9, 0), 0.4))

    assert cost(250) < 15 * cost(25)


def test_walkers_of_ever_more_sizes_take_no_more_memory():
    def cost(sizes):
        space, world = make_world()
        box(space, 4, 6, -1, 1)
        return held(lambda: [len(world.path((0, 0), (10, 0), r)) for r in np.linspace(0.1, 1, sizes)])

    assert cost(200) < 1.2 * cost(20)
