"""The slop eases a walk's two ends, and nothing between them."""

import numpy as np
import pytest

from eqs import Clearance, PathDistance
from physics_bridge import tiles
from tests.paths.levels import box, clearance, disc, free_points, length, make_world, random_shape, room


@pytest.mark.parametrize("slop", [0, 0.1])
@pytest.mark.parametrize("push", [(-1, 0), (-1, -1), (0.2, 1)])
def test_an_agent_pressed_against_a_wall_can_leave(slop, push):
    space, world = make_world(slop)
    tiles(space, ["######", "#..#.#", "#....#", "######"])
    agent = world.add(disc(space, (1.5, 1.5), 0.4), team="a")
    for _ in range(60):
        agent.body.force = 20 * push[0], 20 * push[1]
        space.step(1 / 60)
        assert world.path(agent, (4.5, 1.5)) is not None
        assert PathDistance().values(agent, [agent]) == [0]


def test_a_walk_along_a_wall_that_both_ends_sink_into_is_straight():
    space, world = make_world(0.1)
    for x in range(5):
        box(space, x, x + 1, -1, 0)
    assert world.path((0.5, 0.3), (3, 0.3), 0.4).tolist() == [[0.5, 0.3], [3, 0.3]]


def test_sinking_into_the_floor_gets_nobody_under_a_low_beam():
    space, world = make_world(0.1)
    room(space, -5, 5, 0, 5)
    box(space, -0.5, 0.5, 0.78, 5)
    assert world.path((-2, 0.3), (2, 0.3), 0.4) is None


def test_a_start_close_to_a_thin_wall_never_steps_through_it():
    space, world = make_world(0.1)
    room(space, 0, 0.5, 0, 5)
    assert world.path((0.01, 2), (-3, 2), 0.4) is None


def test_a_goal_must_have_room_for_the_disc_unless_it_is_a_thing():
    space, world = make_world(0.1)
    box(space, 5, 6, -5, 5)
    coin = world.add(disc(space, (4.9, 0), 0.1))
    assert length(world.path((0, 0), (4.7, 0), 0.4)) == pytest.approx(4.7)
    assert world.path((0, 0), (4.72, 0), 0.4) is None
    assert length(world.path((0, 0), coin, 0.4)) == pytest.approx(4.9)


def test_a_disc_far_smaller_than_the_slop_may_start_and_end_on_a_wall():
    space, world = make_world(0.1)
    box(space, 0, 4, 0, 3)
    assert length(world.path((0, 0), (4, 3), 0.001)) == pytest.approx(7, rel=1e-3)


@pytest.mark.parametrize("slop", [0, 0.1])
@pytest.mark.parametrize("seed", range(6))
def test_a_spot_can_be_walked_to_exactly_if_it_passes_clearance(seed, slop):
    rng = np.random.default_rng(seed)
    space, world = make_world(slop)
    shapes = [random_shape(space, rng, 3) for _ in range(2)]
    agent = world.add(disc(space, (-9, -9), 0.4), team="a")
    spots = rng.uniform(-3, 6, (4000, 2))
    fits = Clearance(radius=0.4).values(agent, spots) == 1
    assert (np.isfinite(PathDistance().values(agent, spots)) == fits).all()
    assert clearance(shapes, spots[fits][0]) > 0


@pytest.mark.parametrize("seed", range(6))
def test_no_walk_sinks_deeper_than_clearance_allows(seed):
    rng = np.random.default_rng(seed)
    space, world = make_world(0.1)
    shapes = [random_shape(space, rng, 14) for _ in range(14)]
    ends = free_points(shapes, rng, 14, 0.29, 60)
    paths = [world.path(start, goal, 0.4) for start, goal in zip(ends[::2], ends[1::2], strict=True)]
    assert min(clearance(shapes, path) for path in paths if path is not None) >= 0.29 - 1e-6
