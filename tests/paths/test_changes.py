"""Walks follow the space, and what was asked before changes no answer."""

import copy
import pickle

import numpy as np
import pymunk
import pytest

from eqs.navigation.trip import Walker
from physics_bridge import PymunkWorld
from tests.paths.levels import box, disc, length, make_world, random_shape, room


def assert_same(path, other):
    assert (path is None) == (other is None)
    if path is not None:
        np.testing.assert_allclose(path, other, atol=1e-9)


def test_a_door_opens_and_shuts_the_way():
    space, world = make_world()
    door, *_ = room(space, 0, 4, 0, 4)
    assert world.path((2, 2), (8, 2), 0.4) is None
    door.sensor = True
    assert world.path((2, 2), (8, 2), 0.4) is not None
    door.sensor = False
    assert world.path((2, 2), (8, 2), 0.4) is None
    door.filter = pymunk.ShapeFilter(mask=0)
    assert world.path((2, 2), (8, 2), 0.4) is not None


@pytest.mark.parametrize("seed", range(8))
def test_after_any_edits_walks_are_those_of_a_new_world(seed):
    rng = np.random.default_rng(seed)
    space, world = make_world(0.1)
    shapes = [random_shape(space, rng, 30) for _ in range(50)]
    for _ in range(25):
        shape = shapes[rng.integers(len(shapes))]
        match rng.integers(5):
            case 0:
                shapes.append(random_shape(space, rng, 30))
            case 1:
                shapes.remove(shape)
                space.remove(shape, shape.body)
            case 2:
                shape.sensor = not shape.sensor
            case 3:
                shape.unsafe_set_radius(rng.uniform(0, 1))
            case 4:
                shape.body.position += tuple(rng.normal(size=2))
                shape.body.angle += rng.normal()
        new = PymunkWorld(space)
        for start, goal in rng.uniform(0, 30, (8, 2, 2)):
            assert_same(world.path(start, goal, 0.4), new.path(start, goal, 0.4))


def test_a_change_is_seen_however_many_others_follow_it():
    space, world = make_world()
    box(space, 4, 5, -1, 3)
    box(space, 14, 15, -1, 3)
    crate = disc(space, (100, 100), 1)
    before = length(world.path((0, 0), (20, 0), 0.4))
    box(space, 9, 10, -4, 0)
    for _ in range(1100):
        crate.position += (0.1, 0)
        world.path((50, 50), (51, 50), 0.4)
    assert length(world.path((0, 0), (20, 0), 0.4)) > before + 0.5


def test_the_choice_between_equal_walks_does_not_depend_on_the_order_of_the_shapes():
    def walk(order):
        space, world = make_world()
        for x, y in order:
            box(space, 3 * x, 3 * x + 2, 3 * y, 3 * y + 2)
        return world.path((-0.5, -0.5), (14.5, 14.5), 0.4)

    blocks = np.array(list(np.ndindex(5, 5)))
    for seed in range(5):
        assert_same(walk(blocks), walk(np.random.default_rng(seed).permutation(blocks)))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))])
def test_a_copy_of_a_world_walks_the_same_way(duplicate):
    rng = np.random.default_rng(0)
    space, world = make_world()
    for _ in range(30):
        random_shape(space, rng, 25)
    ends = rng.uniform(0, 25, (20, 2, 2))
    paths = [world.path(start, goal, 0.4) for start, goal in ends]
    twin = duplicate(world)
    for (start, goal), path in zip(ends, paths, strict=True):
        assert_same(twin.path(start, goal, 0.4), path)
    walker = Walker(0.4, 0.4)
    assert twin.paths.layout((9.0, 9.0), 9.0, walker) == world.paths.layout((9.0, 9.0), 9.0, walker)


def test_the_layout_changes_with_scenery_nearby_and_with_nothing_else():
    space, world = make_world()
    crate, far, bullet = disc(space, (3, 0), 1), disc(space, (30, 0), 1), disc(space, (0, 3), 0.1)
    actor = world.add(disc(space, (0, -3), 1), team="a")

    def layout():
        world.refresh()
        return world.paths.layout((0.0, 0.0), 5.0, Walker(0.4, 0.4))

    before = layout()
    for body in (far, bullet, actor.body):
        body.position += (0.5, 0)
    assert layout() == before
    crate.position += (0.5, 0)
    assert layout() != before
