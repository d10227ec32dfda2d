import math
from itertools import pairwise

import numpy as np
import pymunk
import pytest

from physics_bridge import tiles
from tests.paths.levels import (
    box,
    clearance,
    disc,
    free_points,
    length,
    make_world,
    random_shape,
    room,
    shortest,
)


def test_a_walk_over_open_ground_is_its_two_ends():
    _, world = make_world()
    assert world.path((1, 2), (4, 6), 0.5).tolist() == [[1, 2], [4, 6]]
    assert world.path((1, 2), (1, 2), 0.5).tolist() == [[1, 2], [1, 2]]


def test_a_walker_of_no_size_bends_once_at_each_corner():
    space, world = make_world()
    box(space, 4, 6, -1, 5)
    expected = [[0, 0], [4, -1], [6, -1], [10, 0]]
    np.testing.assert_allclose(world.path((0, 0), (10, 0), 0), expected, atol=1e-5)


@pytest.mark.parametrize("pillar", [0.01, 1, 50])
def test_a_walk_round_a_pillar_is_two_tangents_and_an_arc(pillar):
    space, world = make_world()
    space.add(pymunk.Circle(space.static_body, pillar))
    around, away = pillar + 0.4, 1.05 * (pillar + 0.4)
    exact = 2 * math.sqrt(away**2 - around**2) + around * (math.pi - 2 * math.acos(around / away))
    assert exact <= length(world.path((-away, 0), (away, 0), 0.4)) <= 1.01 * exact


@pytest.mark.parametrize("seed", range(12))
def test_walks_keep_their_distance_and_are_within_two_percent_of_the_shortest(seed):
    rng = np.random.default_rng(seed)
    space, world = make_world()
    shapes = [random_shape(space, rng, 14) for _ in range(12)]
    radius = rng.choice([0.05, 0.4, 0.8])
    start, *goals = free_points(shapes, rng, 14, 1.04 * radius, 12)
    for goal, best in zip(goals, shortest(shapes, start, goals, radius), strict=True):
        path = world.path(start, goal, radius)
        if math.isfinite(best):
            assert length(path) <= 1.02 * best
        if path is not None:
            assert path[[0, -1]].tolist() == [list(start), list(goal)]
            assert clearance(shapes, path) >= radius - 1e-6


def jamb(kind, body, side):
    """A shape that touches the line x = 0 at the origin, from the left (-1) or the right (1)."""
    return {
        "box": lambda: pymunk.Poly(body, [(0, -1), (20 * side, -1), (20 * side, 1), (0, 1)]),
        "spike": lambda: pymunk.Poly(body, [(0, 0), (20 * side, -7), (20 * side, 4)]),
        "pillar": lambda: pymunk.Circle(body, 10, (10 * side, 0)),
        "wire": lambda: pymunk.Segment(body, (0, 0), (20 * side, 3), 0),
        "log": lambda: pymunk.Segment(body, (side / 2, 0), (20 * side, -2), 0.5),
    }[kind]()


@pytest.mark.parametrize("slop", [0, 0.1])
@pytest.mark.parametrize(("width", "is_open"), [(0.98, False), (1.02, True)])
@pytest.mark.parametrize("seed", range(15))
def test_a_gap_a_little_wider_than_the_disc_is_open_and_one_a_little_narrower_shut(
    seed, width, is_open, slop
):
    rng = np.random.default_rng(seed)
    space, world = make_world(slop)
    radius, turn = rng.uniform(0.1, 1), rng.uniform(0, math.tau)
    for side in (-1, 1):
        body = pymunk.Body(body_type=pymunk.Body.STATIC)
        body.position, body.angle = pymunk.Vec2d(side * width * radius, 0).rotated(turn), turn
        space.add(body, jamb(rng.choice(["box", "spike", "pillar", "wire", "log"]), body, side))
    start, goal = (pymunk.Vec2d(rng.uniform(-2, 2), y).rotated(turn) for y in (-9, 9))
    assert (length(world.path(start, goal, radius)) < 25) == is_open


def test_a_corridor_exactly_as_wide_as_the_disc_is_open():
    space, world = make_world()
    tiles(space, ["#######", "#.....#", "#####.#", "#.....#", "#######"])
    assert length(world.path((1.5, 1.5), (1.5, 3.5), 0.5)) == pytest.approx(8 + math.pi / 2, rel=0.002)


@pytest.mark.parametrize("radius", [0, 1e-9, 0.01, 0.4])
def test_nothing_slips_through_a_seam_a_tile_corner_or_a_wall_of_no_thickness(radius):
    space, world = make_world(0.1)
    for x, y in [(1, 0), (2, 0), (0, 1), (3, 1), (1, 2), (2, 2)]:
        box(space, x, x + 1, y, y + 1)
    room(space, 10, 12, 0, 2)
    for sealed in [(1.5, 1.5), (11, 1)]:
        for outside in [(0.5, 0.5), (2, -3), (9, -1), (5, 0)]:
            assert world.path(sealed, outside, radius) is None
            assert world.path(outside, sealed, radius) is None


def test_there_is_no_walk_into_or_out_of_a_wall():
    space, world = make_world(0.1)
    box(space, 2, 4, -1, 1)
    assert world.path((0, 0), (2.01, 0), 0.4) is None
    assert world.path((2.01, 0), (0, 0), 0.4) is None
    assert world.path((3, 0), (3, 0), 0.4) is None


def test_a_long_floor_coarsens_no_gap():
    space, world = make_world()
    space.add(pymunk.Segment(space.static_body, (-1e6, 0), (0, 0), 0))
    space.add(pymunk.Segment(space.static_body, (0.816, 0), (1e6, 0), 0))
    assert length(world.path((-3, -1), (3, 1), 0.4)) < 8


def test_a_walk_goes_any_way_round_on_a_level_with_no_outer_wall():
    space, world = make_world()
    space.add(pymunk.Segment(space.static_body, (0, -1e4), (0, 2e4), 0))
    assert length(world.path((-1, 0), (1, 0), 0.4)) == pytest.approx(2e4, rel=1e-3)


@pytest.mark.parametrize(("scale", "shift"), [(32, 0), (0.01, 0), (1, 1e5), (0.01, 1e5)])
@pytest.mark.parametrize("seed", range(4))
def test_scaling_or_moving_a_level_changes_no_walk(seed, scale, shift):
    def lengths(scale, shift):
        rng = np.random.default_rng(seed)
        space, world = make_world()
        for _ in range(30):
            random_shape(space, rng, 25, scale, shift)
        ends = rng.uniform(0, 25, (30, 2, 2)) * scale + shift
        return [length(world.path(start, goal, 0.4 * scale)) / scale for start, goal in ends]

    np.testing.assert_allclose(lengths(scale, shift), lengths(1, 0), rtol=1e-5)


@pytest.mark.parametrize("radius", [0, 0.001, 0.4, 0.5])
@pytest.mark.parametrize("seed", range(5))
def test_among_loose_tiles_a_walk_is_as_long_backwards_and_with_the_level_turned(seed, radius):
    rng = np.random.default_rng(seed)
    (space, world), (turned, turned_world) = make_world(), make_world()
    turned.static_body.angle = rng.uniform(0, math.tau)
    walls = rng.random((14, 14)) < 0.25
    for x, y in np.argwhere(walls):
        box(space, x, x + 1, y, y + 1)
        box(turned, x, x + 1, y, y + 1)
    for ends in rng.choice(np.argwhere(~walls) + 0.5, (30, 2)).tolist():
        back = turned_world.path(*map(turned.static_body.local_to_world, ends[::-1]), radius)
        np.testing.assert_allclose(length(back), length(world.path(*ends, radius)), rtol=1e-6)


@pytest.mark.parametrize("bow", [0, *10.0 ** np.arange(-12, 0)])
def test_a_wall_of_many_pieces_can_be_followed_however_slightly_it_bows(bow):
    space, world = make_world()
    joints = [(x, bow * x * (40 - x) / 400) for x in range(41)]
    space.add(*(pymunk.Segment(space.static_body, a, b, 0) for a, b in pairwise(joints)))
    space.add(pymunk.Segment(space.static_body, (20, 0), (20, -50), 0))
    assert length(world.path((1, -1), (39, -1), 0.4)) < 45


def test_shapes_with_no_area_are_walked_round_and_lost_bodies_are_nowhere():
    space, world = make_world()
    static = space.static_body
    shapes = [
        pymunk.Circle(static, 0, (2, 0)),
        pymunk.Segment(static, (4, 0), (4, 0), 0),
        pymunk.Poly(static, [(6, -1), (6, 0), (6, 1)]),
        pymunk.Poly(static, [(8, 0), (8, 0), (8, 0)]),
    ]
    space.add(*shapes)
    for lost in (math.nan, math.inf, 1e200):
        disc(space, (1, 0), 3).position = lost, 0
    path = world.path((0, 0), (10, 0), 0.5)
    assert clearance(shapes, path) >= 0.5 - 1e-6
    assert length(path) < 10.6


@pytest.mark.parametrize("radius", [1e6, 1e99, 9e99])
def test_a_disc_far_larger_than_the_level_has_nowhere_to_stand(radius):
    space, world = make_world()
    room(space, -5, 5, -5, 5)
    assert world.path((0, 0), (1, 1), radius) is None


def test_actors_clutter_and_sensors_are_no_obstacle_but_a_crate_is():
    space, world = make_world()
    walker = world.add(disc(space, (0, 0), 1), team="a")
    world.add(disc(space, (3, 0), 1), team="b")
    disc(space, (5, 0), 0.5)
    box(space, 6, 7, -5, 5).sensor = True
    assert len(world.path(walker, (20, 0))) == 2
    disc(space, (12, 0), 0.6)
    assert len(world.path(walker, (20, 0))) > 2


def test_neither_a_walker_without_a_team_nor_its_goal_blocks_the_walk():
    space, world = make_world()
    walker, crate = world.add(disc(space, (0, 0), 1)), world.add(disc(space, (9, 0), 2))
    assert world.path(walker, crate).tolist() == [[0, 0], [9, 0]]
    assert length(world.path(walker, (18, 0))) > 18.5


def test_layers_choose_what_is_solid():
    space, world = make_world()
    box(space, 4, 6, -5, 5).filter = pymunk.ShapeFilter(categories=0b10)
    assert len(world.path((0, 0), (10, 0), 1, layers=0b01)) == 2
    assert len(world.path((0, 0), (10, 0), 1, layers=0b10)) > 2
