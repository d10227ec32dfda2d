"""A run sees the space as it is, with no step and no reindex."""

import gc
import math
import random
import subprocess
import sys
from functools import partial

import numpy as np
import pymunk
import pymunk.batch
import pytest

from eqs import (
    Agent,
    Ahead,
    Clearance,
    Distance,
    Donut,
    EnvQuery,
    Hostiles,
    OccluderDistance,
    Places,
    Score,
    Sight,
)
from physics_bridge import PymunkWorld
from physics_bridge.versions import on_collision
from tests.build import actor, disc, empty_world, lone_agent, seen, wall


@pytest.fixture
def agent():
    return lone_agent()


def sees_past(agent):
    return seen(agent, (2, 0), (9, 0))


def test_a_moved_static_body_blocks_where_it_is_now(agent):
    pillar = disc(agent.world, (0, 0), 5, pymunk.Body.STATIC)
    assert seen(agent, (100, -20), (100, 20)) == 1
    pillar.position = 100, 0
    assert (seen(agent, (100, -20), (100, 20)), seen(agent, (0, -20), (0, 20))) == (0, 1)


def test_the_spaces_own_static_body_is_followed_too():
    space = pymunk.Space()
    space.add(pymunk.Segment(space.static_body, (5, -1), (5, 1), 0))
    agent = actor(PymunkWorld(space))
    space.static_body.angle = math.pi
    assert (sees_past(agent), seen(agent, (0, 0), (-9, 0))) == (1, 0)


@pytest.mark.parametrize(
    ("name", "opened", "shut"),
    [("sensor", True, False), ("filter", pymunk.ShapeFilter(mask=0), pymunk.ShapeFilter())],
)
def test_a_door_opens_and_shuts_unasked(agent, name, opened, shut):
    door = wall(agent.world, (4, 5), (-1, 1))
    for value, visible in [(shut, 0), (opened, 1), (shut, 0)]:
        setattr(door, name, value)
        assert sees_past(agent) == visible


def test_a_door_whose_filter_changes_again_and_again_is_followed_by_sight_and_routes(agent):
    door = wall(agent.world, (4, 5), (-3, 3))
    for mask in (0, 1, 0, 0, 1, 1, 0):
        door.filter = pymunk.ShapeFilter(mask=mask)
        assert (sees_past(agent), len(agent.world.path(agent, (9, 0))) == 2) == (not mask, not mask)


@pytest.mark.parametrize("filter_first", [True, False])
def test_a_new_filter_hides_no_other_change_to_the_same_shape(agent, filter_first):
    door = wall(agent.world, (4, 5), (-1, 1))
    assert not sees_past(agent)
    changes = [
        lambda: setattr(door, "filter", pymunk.ShapeFilter(categories=2)),
        lambda: door.unsafe_set_vertices([(4, 5), (5, 5), (5, 6)]),
    ]
    for change in changes if filter_first else changes[::-1]:
        change()
    assert sees_past(agent)


def test_a_new_gravity_and_slop_count_at_once(agent):
    space = agent.world.space
    wall(agent.world, (-9, 9), (-2, -0.4))
    sunk, aloft = [(3, -0.05)], (3, 5)
    assert (Clearance().values(agent, sunk).item(), agent.world.path(agent, aloft)[-1].tolist()) == (
        0,
        [3, 5],
    )
    space.collision_slop = 0.1
    assert Clearance().values(agent, sunk).item() == 1
    space.gravity = 0, -10
    route = agent.world.path(agent, aloft)
    assert route is None or route[-1, 1] < 1


def test_every_unsafe_setter_is_noticed(agent):
    static = agent.world.space.static_body
    circle, segment = pymunk.Circle(static, 1, (0, 20)), pymunk.Segment(static, (0, 30), (1, 30), 0)
    agent.world.space.add(circle, segment)
    poly = wall(agent.world, (0, 1), (40, 41))
    changes = [
        (lambda: circle.unsafe_set_radius(2), 18),
        (lambda: circle.unsafe_set_offset((0, 19)), 17),
        (lambda: segment.unsafe_set_endpoints((0, 16), (1, 16)), 16),
        (lambda: segment.unsafe_set_radius(1), 15),
        (lambda: poly.unsafe_set_vertices([(0, 14), (1, 14), (0, 15)]), 14),
        (lambda: poly.unsafe_set_radius(1), 13),
    ]
    for change, distance in changes:
        change()
        assert OccluderDistance().values(agent, [(0, 0)]) == distance


def test_a_shape_follows_the_body_that_it_is_given(agent):
    space = agent.world.space
    shape = wall(agent.world, (4, 5), (-1, 1))
    assert sees_past(agent) == 0
    far = disc(agent.world, (0, 50), 1, pymunk.Body.STATIC)
    space.remove(shape)
    shape.body = far
    space.add(shape)
    assert (sees_past(agent), seen(agent, (2, 50), (9, 50))) == (1, 0)


def test_a_bullet_that_turns_static_is_scenery(agent):
    bullet = disc(agent.world, (5, 0), 0.1)
    assert sees_past(agent) == 1
    bullet.body_type = pymunk.Body.STATIC
    assert sees_past(agent) == 0


def test_swapping_one_shape_for_another_is_noticed(agent):
    old = wall(agent.world, (4, 5), (-1, 1))
    assert sees_past(agent) == 0
    agent.world.space.remove(old)
    wall(agent.world, (4, 5), (7, 8))
    assert sees_past(agent) == 1


def test_a_new_body_with_a_collected_bodys_id_is_not_mistaken_for_it(agent):
    for y in (0, 5) * 10:
        crate = disc(agent.world, (5, y), 1)
        assert sees_past(agent) == (y != 0)
        agent.world.space.remove(crate, *crate.shapes)
        del crate
        gc.collect(0)


def test_the_shapes_of_a_body_removed_without_them_block_nothing(agent):
    crate = disc(agent.world, (5, 0), 1)
    wall(agent.world, (4, 5), (7, 9))
    assert sees_past(agent) == 0
    agent.world.space.remove(crate)
    assert sees_past(agent) == 1
    del crate
    gc.collect()
    for asker in (agent, PymunkWorld(agent.world.space).add(agent.body)):
        assert (sees_past(asker), seen(asker, (2, 8), (9, 8))) == (1, 0)


def test_a_collision_callback_may_ask_and_its_removal_shows_after_the_step(agent):
    space, answers = agent.world.space, []
    crate = disc(agent.world, (5, 0), 1)
    disc(agent.world, (5, 1), 0.1)

    def hit(arbiter, space, data):
        space.remove(crate, *crate.shapes)
        answers.append(sees_past(agent))

    on_collision(space, begin=hit)
    space.step(1 / 60)
    assert [*answers, sees_past(agent)] == [0, 1]


def test_a_sleeping_body_that_a_callback_moves_is_seen_there_at_once(agent):
    space, answers = agent.world.space, []
    space.sleep_time_threshold = 1
    crate = disc(agent.world, (5, 9), 1)
    disc(agent.world, (0, 0.3), 0.1)
    assert sees_past(agent) == 1
    crate.sleep()

    def hit(arbiter, space, data):
        crate.position = 5, 0
        answers.append(sees_past(agent))

    on_collision(space, begin=hit)
    space.step(1 / 60)
    assert answers == [0]


def test_moving_bodies_and_opening_a_door_leave_the_still_scenery_alone():
    space = pymunk.Space()
    walls = [pymunk.Circle(space.static_body, 0.3, (x, 9)) for x in range(500)]
    space.add(*walls)
    agent = actor(PymunkWorld(space))
    boxes = agent.world.physics.shapes.level.still[:4].tolist()
    lift = disc(agent.world, (0, 0), 1, pymunk.Body.STATIC)
    for x in range(100):
        agent.body.position = lift.position = x, 0
        walls[0].sensor = x % 2 == 0
        assert seen(agent, (0, 7), (0, 11)) == walls[0].sensor
    assert agent.world.physics.shapes.level.still[:4].tolist() == boxes


@pytest.mark.parametrize("bad", [math.nan, math.inf, -1e300])
def test_a_body_gone_to_nan_or_infinity_spoils_no_other_answer(agent, bad):
    wall(agent.world, (4, 5), (-1, 1))
    crate, lost = disc(agent.world, (5, 8), 1), actor(agent.world, (0, 20))
    crate.position = lost.body.position = bad, 0
    assert (sees_past(agent), seen(agent, (2, 8), (9, 8))) == (0, 1)
    assert OccluderDistance().values(agent, [(0, 0)]) == 4
    ring = EnvQuery(Donut(Agent, 1))
    assert list(map(bool, ring.run_many([lost, agent]))) == [False, True]
    assert "Agent is nowhere" in ring.run(lost).explain()


def test_two_worlds_on_one_space_both_see_each_change(agent):
    twin = PymunkWorld(agent.world.space).add(agent.body)
    door = wall(agent.world, (4, 5), (-1, 1))
    assert sees_past(agent) == sees_past(twin) == 0
    door.sensor = True
    assert sees_past(agent) == sees_past(twin) == 1


def test_a_thing_may_be_added_before_its_body_enters_the_space(agent):
    world, body = agent.world, pymunk.Body(1, 1)
    shape = pymunk.Circle(body, 2)
    early = world.add(body)
    wall(world, (4, 5), (-1, 1))
    body.position = 0, 9
    world.update(0.1)
    assert (early.size, Clearance().values(early, [(2.5, 0)]), seen(agent, (0, 5), (0, 15))) == (2, 0, 1)
    world.space.add(body, shape)
    assert (early.removed, seen(agent, (0, 5), (0, 15))) == (False, 0)
    world.space.remove(body, shape)
    assert early.removed


def by_batch(body):
    buffer = pymunk.batch.Buffer()
    buffer.set_float_buf(np.full(2 * len(body.space.bodies), 7.0))
    pymunk.batch.set_space_bodies(body.space, pymunk.batch.BodyFields.POSITION, buffer)


STIRS = {
    "position": lambda body: setattr(body, "position", (3, 1)),
    "angle": lambda body: setattr(body, "angle", 1),
    "velocity": lambda body: setattr(body, "velocity", (0, 2)),
    "body_type": lambda body: setattr(body, "body_type", pymunk.Body.STATIC),
    "impulse": lambda body: body.apply_impulse_at_world_point((0, 2), body.position),
    "local impulse": lambda body: body.apply_impulse_at_local_point((0, 2)),
    "update_position": lambda body: pymunk.Body.update_position(body, 1),
    "update_velocity": lambda body: body.update_velocity(body, (0, 2), 1, 1),
    "step": lambda body: body.space.step(0.5),
    "batch": by_batch,
}


@pytest.mark.parametrize("stir", STIRS.values(), ids=STIRS)
def test_every_way_to_move_turn_or_push_a_body_is_noticed(agent, stir):
    body, ahead = agent.body, Places(Ahead(Agent, 1))
    facing = Donut(Agent, 1, points=1, arc=1)
    body.velocity = 1, 0
    ahead.positions(agent)
    stir(body)
    assert ahead.positions(agent)[0] == pytest.approx(tuple(body.position + body.velocity))
    assert facing.positions(agent)[0] == pytest.approx(tuple(body.local_to_world((1, 0))))


def test_a_batch_setter_that_was_imported_first_is_noticed_too():
    game = """
from pymunk import Body, Space
from pymunk.batch import BodyFields, Buffer, set_space_bodies
import numpy as np, eqs, physics_bridge
space, body, buffer, at = Space(), Body(1, 1), Buffer(), np.zeros(2)
space.add(body)
agent = physics_bridge.PymunkWorld(space).add(body)
buffer.set_float_buf(at)
for at[0] in (1, 2):
    set_space_bodies(space, BodyFields.POSITION, buffer)
    print(eqs.Places(eqs.Agent).positions(agent)[0, 0])
"""
    assert subprocess.check_output([sys.executable, "-c", game], text=True).split() == ["1.0", "2.0"]


def test_among_many_bodies_a_run_that_reads_few_poses_is_right_and_spoils_no_later_one(agent):
    world = agent.world
    for k in range(2000):
        disc(world, (k, 50), 0.1)
    guard, foe = (
        actor(world, (0, 9), team="a", senses=[Sight(range=9, fov=math.tau)]),
        actor(world, (3, 9), team="b"),
    )
    door = disc(world, (5, 5), 1, pymunk.Body.KINEMATIC)
    world.look()
    query = EnvQuery(Places(Agent)).score(Distance(to=Hostiles.active()), Score.lower(scale=(0, 10)))
    for step in range(1, 5):
        guard.body.position, foe.body.position, door.position = (-step, 9), (step, 9), (5, 5 * (step % 2))
        assert query.run(guard).score == pytest.approx(1 - step / 5)
        assert sees_past(agent) == step % 2


@pytest.mark.parametrize("seed", range(10))
def test_any_mix_of_setters_steps_and_runs_leaves_no_pose_stale(seed):
    rng, world = random.Random(seed), empty_world()
    things = [actor(world, (3 * i, 0)) for i in range(rng.choice([2, 300]))][:5]
    queries = [EnvQuery(Places(anchor)) for anchor in (Agent, Ahead(Agent, seconds=1))]
    for _ in range(150):
        body, number = rng.choice(things).body, rng.uniform(-1, 1)
        rng.choice(
            [
                partial(setattr, body, "position", body.position + (0, number)),  # noqa: RUF005 - a vector
                partial(setattr, body, "angle", number),
                partial(setattr, body, "velocity", (0, number)),
                partial(body.apply_impulse_at_local_point, (0, number)),
                partial(world.space.step, 0.01),
                partial(disc, world, (0, 99 + number), 0.1),
            ]
        )()
        if rng.random() < 0.6:
            thing, seconds = rng.choice(things), rng.randrange(2)
            result = queries[seconds].run(thing)
            assert result.position == pytest.approx(thing.position + thing.body.velocity * seconds)
            assert result.standpoint == (*thing.position, thing.facing)
