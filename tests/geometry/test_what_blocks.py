"""Clutter, room to stand, and changes that the space makes hard to notice."""

import copy
import dataclasses
import math
import pickle
import random

import numpy as np
import pymunk
import pytest
import shapely

import eqs as q
from physics_bridge import PymunkWorld
from physics_bridge.versions import on_collision
from tests.build import actor, disc, empty_world, seen, wall

KINEMATIC = pymunk.Body.KINEMATIC


def crate(world, at, side):
    body = pymunk.Body(1, 1)
    body.position = at
    world.space.add(body, pymunk.Poly.create_box(body, (side, side)))
    return body


def test_a_crate_that_an_ogre_sees_past_is_no_cover_from_it():
    world = empty_world(0.01)
    ogre = actor(world, (-6, 0), 1.5, team="ogres", senses=[q.Sight(20)])
    crate(world, (0, 0), 1)
    agent = actor(world, (1, 0))
    world.update(1 / 60)
    assert [percept.thing for percept in ogre.percepts(active=True)] == [agent]
    assert q.LineOfSight(ogre).values(agent, [agent, (1, 0)]).tolist() == [1, 1]
    assert q.Exposure(ogre, 0.4).values(agent, [(1, 0)]) == 1
    assert np.isnan(q.OccluderDistance(toward=ogre).values(agent, [(1, 0)]))
    assert len(q.CoverSpots(ogre, q.Agent, 4, 0.5, 0.5).positions(agent)) == 0


@pytest.mark.parametrize("seed", range(40))
def test_line_of_sight_from_a_viewer_agrees_with_its_sight_whoever_asks(seed):
    rng, world = random.Random(seed), empty_world(0.01)

    def place():
        return rng.uniform(-9, 9), rng.uniform(-9, 9)

    for _ in range(14):
        body = crate(world, place(), 10 ** rng.uniform(-1, 0.4))
        body.body_type = rng.choice([pymunk.Body.DYNAMIC, pymunk.Body.DYNAMIC, KINEMATIC, pymunk.Body.STATIC])
        body.velocity = rng.choice([0, 1]), 0
    eyes = [q.Sight(math.inf, math.tau)]
    actors = [actor(world, place(), 10 ** rng.uniform(-1, 0.6), senses=eyes) for _ in range(6)]
    actors[0].eye = 0.1, -0.3
    world.look()
    for viewer in actors:
        others = [each for each in actors if each is not viewer]
        in_view = [any(percept.thing is each for percept in viewer.percepts()) for each in others]
        for agent in actors:
            assert q.LineOfSight(viewer).values(agent, others).tolist() == in_view


@pytest.mark.parametrize("width", [0.6, 0.7, 0.79])
def test_a_gap_narrower_than_the_body_has_no_room_whatever_the_slop(width):
    world = empty_world(0.1)
    wall(world, (2, 8), (width / 2, 3)), wall(world, (2, 8), (-3, -width / 2))
    spots = [(5, 0), (5, 0.004), (3, 0)]
    for clearance in (q.Clearance(), q.Clearance(radius=0.4), q.Clearance(box=(0.8, 0.8))):
        assert clearance.values(actor(world, (-5, 0)), spots).tolist() == [0, 0, 0]


@pytest.mark.parametrize(
    "make", [lambda world: disc(world, (0.3, 1), 0.4), lambda world: crate(world, (0.3, 1), 0.8)]
)
def test_a_body_at_rest_in_the_corner_of_a_floor_fits_where_it_stands(make):
    world = empty_world(0.1)
    world.space.gravity = -8, -10
    wall(world, (-9, 9), (-1, 0)), wall(world, (-2, -1), (0, 9))
    agent = world.add(make(world), team="guards")
    for _ in range(300):
        world.space.step(1 / 60)
    assert agent.position.y < 0.4 and agent.position.x < -0.6
    assert q.Clearance().values(agent, [agent.position]) == 1


@pytest.mark.parametrize("seed", range(5))
def test_where_clearance_passes_a_disc_is_wholly_free_close_by(seed):
    rng, world = random.Random(seed), empty_world(0.1)
    corners = [(rng.uniform(0, 9), rng.uniform(0, 9)) for _ in range(30)]
    for x, y in corners:
        wall(world, (x, x + 1), (y, y + 0.7))
    grown = shapely.union_all([shapely.box(x, y, x + 1, y + 0.7).buffer(0.399) for x, y in corners])
    points = np.random.default_rng(seed).uniform(0, 10, (3000, 2))
    to_free = shapely.distance(shapely.box(-5, -5, 15, 15) - grown, shapely.points(points))
    fits = q.Clearance().values(actor(world, (-9, -9)), points) == 1
    assert to_free[fits].max() <= 0.221
    assert fits[(to_free > 0) & (to_free < 0.05)].mean() > 0.97


def test_still_kinematic_bodies_are_scenery_however_small():
    world = empty_world(0.01)
    posts = [disc(world, (3, 0.3 * k), 0.19, KINEMATIC) for k in range(-9, 10)]
    agent = actor(world)

    def blocked():
        return seen(agent, agent, (6, 0)) == 0, len(world.path(agent, (6, 0))) > 2

    assert blocked() == (True, True)
    for post in posts:
        post.velocity = 0, 50
    assert blocked() == (False, False)
    for post in posts:
        post.velocity = 0, 0
    assert blocked() == (True, True)


def test_cover_spots_do_not_depend_on_the_order_in_which_shapes_came_and_went():
    world = empty_world(0.01)
    ends = [((1.4, 1.6), (1.5, 1)), ((0.9, 2.4), (2.5, -0.1))]
    first, second = (pymunk.Segment(world.space.static_body, a, b, 0.1) for a, b in ends)
    world.space.add(first, second)
    agent, rng = actor(world, (4, 4)), random.Random(0)
    for sensor in (False, True, False):
        first.sensor = sensor
        world.refresh()
    twin = copy.deepcopy(agent)
    for _ in range(300):
        threat, around = ((round(rng.uniform(-6, 6), 1), round(rng.uniform(-6, 6), 1)) for _ in range(2))
        spots = q.CoverSpots(threat, around, 6, rng.choice([0.4, 0.5, 0.6]), rng.choice([0.25, 0.5, 1]))
        assert spots.positions(agent).tolist() == spots.positions(twin).tolist()


def during_a_step(space, action):
    pair = [pymunk.Body(1, 1) for _ in range(2)]
    for body in pair:
        body.position = -50, 0
        space.add(body, pymunk.Circle(body, 1))
    on_collision(space, begin=lambda *_: action())
    space.step(1 / 60)


def test_a_world_made_in_a_callback_sees_what_that_callback_added_and_removed():
    world, made = empty_world(), []
    old, new = wall(world, (2, 3), (-1, 1)), pymunk.Segment(world.space.static_body, (-1, 3), (1, 3), 0)

    def change():
        world.space.remove(old)
        world.space.add(new)
        made.append(PymunkWorld(world.space))

    during_a_step(world.space, change)
    agent = actor(made[0])
    assert (seen(agent, agent, (6, 0)), seen(agent, agent, (0, 6))) == (1, 0)


def test_a_body_added_and_removed_within_one_step_leaves_no_thing():
    world, body = empty_world(), pymunk.Body(1, 1)
    spark = world.add(body)

    def flash():
        shape = pymunk.Circle(body, 1)
        world.space.add(body, shape)
        world.space.remove(body, shape)

    during_a_step(world.space, flash)
    assert (spark.removed, world.things) == (True, [])


def test_a_space_that_does_not_hash_works_with_or_without_a_world():
    @dataclasses.dataclass
    class Level(pymunk.Space):
        def __post_init__(self):
            super().__init__()

    space = Level()
    door = pymunk.Segment(space.static_body, (3, -1), (3, 1), 0)
    space.add(door)
    door.sensor = False
    agent = actor(PymunkWorld(space))
    assert seen(agent, agent, (6, 0)) == 0
    space.remove(door)
    assert seen(agent, agent, (6, 0)) == 1


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_copy_keeps_the_shapes_of_a_body_that_has_yet_to_enter_the_space(duplicate):
    body = pymunk.Body(1, 1)
    shape = pymunk.Circle(body, 0.7)
    thing = empty_world().add(body)
    assert duplicate(thing).size == thing.size == shape.radius


def test_blocks_may_be_assigned_and_an_unknown_attribute_may_not():
    world = empty_world()
    agent, corpse = actor(world), actor(world, (3, 0))
    answers = []
    for corpse.blocks in (None, False, True):
        answers.append((q.Clearance().values(agent, [(3, 0)]).item(), seen(agent, agent, (6, 0))))
    assert answers == [(0, 1), (1, 1), (0, 0)]
    with pytest.raises(AttributeError, match="bloks"):
        corpse.bloks = False
    with pytest.raises(TypeError, match="True or False"):
        corpse.blocks = "no"
