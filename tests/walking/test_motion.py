"""How a walk fits the game's own motion."""

import math
import random

import numpy as np
import pymunk
import pytest

from eqs import Gait, PathDistance

DYNAMIC = pymunk.Body.DYNAMIC


def maze(yard):
    for xs, ys in ((2, 2.2), (-30, 3)), ((4.5, 4.7), (-3, 30)), ((7, 7.2), (-30, 3)):
        yard.wall(xs, ys)


def velocities(yard, thing):
    return np.diff(yard.trail(thing)) * 60


@pytest.mark.parametrize("accel", [1, 6, 40])
def test_acceleration_is_limited_from_the_first_step_to_the_last(yard, accel):
    maze(yard)
    guard = yard.actor((0, 0), gait=Gait(4, accel=accel))
    yard.run(0.05)
    assert yard.play(yard.world.walk(guard, (10, 0)), seconds=40)
    yard.run(1)
    assert np.abs(np.diff(velocities(yard, guard))).max() * 60 <= accel * 1.05
    assert math.dist(guard.position, (10, 0)) < 0.06
    assert guard.body.velocity == (0, 0)


def test_a_walk_with_an_acceleration_brakes_when_it_is_cancelled(yard):
    guard = yard.actor((0, 0), gait=Gait(4, accel=4))
    walk = yard.world.walk(guard, (50, 0))
    yard.run(2)
    walk.cancel()
    at = guard.position.x
    yard.run(2)
    assert guard.position.x - at == pytest.approx(2, abs=0.15)
    assert guard.body.velocity == (0, 0)


@pytest.mark.parametrize("accel", [math.inf, 3])
@pytest.mark.parametrize("turn_rate", [0.5, 3])
def test_a_tank_turns_at_its_rate_and_moves_only_along_its_heading(yard, turn_rate, accel):
    maze(yard)
    body = pymunk.Body(5, 2, yard.kind)
    body.angle = 2
    yard.space.add(body, pymunk.Poly.create_box(body, (1, 0.6)))
    tank = yard.world.add(body, team="guards", gait=Gait(3, accel=accel, turn_rate=turn_rate))
    walk, angle = yard.world.walk(tank, (10, 0)), 2
    while not walk.done and yard.world.time < 60:
        yard.run(1 / 60)
        assert abs(body.angle - angle) * 60 <= turn_rate * 1.001
        assert abs(body.velocity.rotated(-(angle := body.angle)).y) < 0.17
    assert walk.arrived
    assert (tank.facing, body.angular_velocity) == (body.angle, 0)


def test_tanks_pass_each_other_in_a_corridor(yard):
    yard.rooms(1.2)
    gait = Gait(2, accel=6, turn_rate=2)
    walks = [yard.world.walk(yard.actor((x, y), gait=gait), (-x, y)) for x in (-6, 6) for y in (-1, 1)]
    assert yard.play(*walks, seconds=60)


def test_a_body_is_driven_through_a_joint_by_its_wishes_alone(make_yard):
    yard, wishes = make_yard(DYNAMIC), []
    maze(yard)
    control = pymunk.Body(body_type=pymunk.Body.KINEMATIC)

    def pull(thing, wish):
        assert thing.body.force == (0, 0)
        control.velocity = wish.velocity
        wishes.append(wish)

    guard = yard.actor((0, 0), gait=Gait(3, drive=pull))
    joint = pymunk.PivotJoint(control, guard.body, (0, 0), (0, 0))
    joint.max_bias, joint.max_force = 0, 20
    yard.space.add(control, joint)
    assert yard.play(yard.world.walk(guard, (10, 0)))
    frames = len(yard.trails)
    yard.run(1)
    assert len(wishes) == frames
    assert [wish.velocity == (0, 0) for wish in wishes[-2:]] == [False, True]
    assert wishes[0].facing == pytest.approx(math.atan2(*wishes[0].velocity[::-1]))
    assert math.dist(guard.position, (10, 0)) < 0.4


def test_a_controller_that_sets_positions_gets_there(yard):
    def place(thing, wish):
        thing.body.position += pymunk.Vec2d(*wish.velocity) / 60

    maze(yard)
    assert yard.play(yard.world.walk(yard.actor((0, 0), gait=Gait(3, accel=5, drive=place)), (10, 0)))


def test_an_error_in_one_drive_costs_no_other_its_step(yard):
    calls = []

    def drive(thing, wish):
        calls.append(thing)
        if thing.name == "bad":
            raise KeyError("no controller")

    agents = [
        yard.actor((0, y), name=name, gait=Gait(3, drive=drive)) for y, name in enumerate(["a", "bad", "c"])
    ]
    walks = [yard.world.walk(agent, (9, agent.position.y)) for agent in agents]
    with pytest.raises(KeyError, match="no controller"):
        yard.world.update(1 / 60)
    assert set(calls) == set(agents)
    assert [walk.done for walk in walks] == [False, True, False]
    assert "no controller" in walks[1].reason


@pytest.mark.parametrize("frames", [0, 1, 3])
def test_stopping_takes_away_only_the_walks_own_speed(make_yard, frames):
    yard = make_yard(DYNAMIC)
    yard.space.damping = 0.1
    walk = yard.send((0, 0), (50, 0))
    yard.run(1)
    body, x = walk.agent.body, walk.agent.position.x
    body.apply_impulse_at_local_point((0, 12))
    yard.run(frames / 60)
    walk.cancel()
    yard.run(4)
    assert body.position.y == pytest.approx(5.3, abs=0.1 + 0.15 * frames)
    assert body.position.x == pytest.approx(x, abs=0.3)


@pytest.mark.parametrize("frames", [0, 1, 3])
def test_stopping_a_kinematic_body_leaves_it_what_the_game_has_just_added(make_yard, frames):
    yard = make_yard(pymunk.Body.KINEMATIC)
    walk = yard.send((0, 0), (50, 0))
    yard.run(1)
    body = walk.agent.body
    body.velocity += 0, 12
    for _ in range(frames):
        yard.space.step(1 / 60)
    walk.cancel()
    yard.run(0.5)
    assert body.velocity == pytest.approx((0, 12))


@pytest.mark.parametrize("impulse", [(0, 12), (-15, 0)])
def test_a_knock_throws_a_walker_who_then_goes_on(make_yard, impulse):
    yard = make_yard(DYNAMIC)
    walk = yard.send((0, 0), (12, 0))
    yard.run(1)
    at = walk.agent.position
    walk.agent.body.apply_impulse_at_local_point(impulse)
    yard.run(0.5)
    assert math.dist(walk.agent.position, at) > 3
    assert yard.play(walk)


@pytest.mark.parametrize("impulse", [(0, 2), (2, 1), (-1, 3)])
def test_one_who_is_knocked_just_short_of_its_goal_does_not_swing_about_it(make_yard, impulse):
    yard = make_yard(DYNAMIC)
    walk = yard.send((0, 0), (3, 0))
    yard.run(0.9)
    walk.agent.body.apply_impulse_at_local_point(impulse)
    assert yard.play(walk, seconds=1)
    nearing = np.diff(np.abs(yard.trail(walk.agent) - 3)) < 0
    assert np.count_nonzero(np.diff(nearing)) <= 4


def test_waypoints_are_passed_in_order_without_a_stop(yard):
    yard.wall((5, 7), (2, 3))
    points = [(6, 0), (6, 6), (0, 6), (0, 0)]
    walk = yard.send((0, 0), points)
    assert yard.play(walk)
    trail = yard.trail(walk.agent)
    nearest = [np.abs(trail[60:] - complex(*point)) for point in points]
    assert max(each.min() for each in nearest) < 0.25
    assert (np.diff([each.argmin() for each in nearest]) > 0).all()
    assert np.abs(velocities(yard, walk.agent))[3:-2].min() > 2


@pytest.mark.parametrize("how", ["thing", "assigned", "anew"])
def test_following_does_not_stutter(yard, how):
    maze(yard)
    lead = yard.actor((0, 6), kind=pymunk.Body.KINEMATIC, team="thieves")
    lead.body.position, lead.body.velocity = (9, 0), (2, -1)
    walk = yard.send((0, 0), lead)
    for _ in range(400):
        if how == "assigned":
            walk.goal = tuple(lead.position)
        elif how == "anew":
            walk = yard.world.walk(walk.agent, lead)
        yard.run(1 / 60)
    assert np.abs(velocities(yard, walk.agent))[3:].min() > 2.5


def test_the_facing_of_a_walk_holds_until_the_game_turns_the_body(yard):
    walk = yard.send((0, 0), (0, 3))
    yard.play(walk)
    yard.run(1)
    assert walk.agent.facing == pytest.approx(math.pi / 2)
    walk.agent.body.angle = 0.5
    assert walk.agent.facing == 0.5


@pytest.mark.parametrize("thing", [False, True])
def test_it_keeps_looking_at_a_point_or_a_thing(yard, thing):
    walk = yard.send((0, 0), (6, 0), face=yard.actor((3, 3)) if thing else (3, 3))
    yard.run(1)
    assert walk.agent.facing == pytest.approx(math.pi / 2, abs=0.05)
    yard.play(walk)
    assert walk.agent.facing == pytest.approx(0.75 * math.pi, abs=0.03)


def test_a_square_that_cannot_turn_walks_through_a_door_that_its_disc_would_not_fit(yard):
    yard.rooms(1.0, length=0.3)
    body = pymunk.Body(1, math.inf, yard.kind)
    body.position = -3, 2
    yard.space.add(body, pymunk.Poly.create_box(body, (0.8, 0.8)))
    assert yard.play(yard.world.walk(yard.world.add(body, team="guards"), (3, 2), 3), seconds=4)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("turn_rate", [None, 2])
def test_a_rough_box_reaches_what_a_query_calls_reachable_among_corners(yard, seed, turn_rate):
    draw = random.Random(seed)
    for _ in range(40):
        x, y = draw.uniform(0, 16), draw.uniform(0, 16)
        yard.wall((x, x + draw.uniform(0.3, 2.5)), (y, y + draw.uniform(0.3, 2.5)), friction=1)
    body = pymunk.Body(1, math.inf, yard.kind)
    body.position, shape = (-2, -2), pymunk.Poly.create_box(body, (0.8, 0.8))
    shape.friction = 1
    yard.space.add(body, shape)
    guard = yard.world.add(body, team="guards", gait=Gait(5, turn_rate=turn_rate))
    places = [(draw.uniform(0, 16), draw.uniform(0, 16)) for _ in range(30)]
    goals = [
        place for place, cost in zip(places, PathDistance().values(guard, places), strict=True) if cost > 0
    ]
    assert len(goals) > 3
    for goal in goals[:4]:
        assert yard.play(yard.world.walk(guard, goal))


def test_a_rifle_that_collides_with_nothing_does_not_stop_a_soldier_at_a_door(yard):
    yard.rooms(1.0, length=0.3)
    soldier = yard.actor((-3, 2))
    rifle = pymunk.Segment(soldier.body, (0, 0), (0, 1.2), 0.03)
    rifle.filter = pymunk.ShapeFilter(mask=0)
    yard.space.add(rifle)
    assert yard.play(yard.world.walk(soldier, (3, 2), 3), seconds=4)


@pytest.mark.parametrize("substeps", [1, 4])
def test_a_flier_is_held_up_and_goes_round_under_gravity(yard, substeps):
    yard.space.gravity = 0, -30
    yard.wall((3, 4), (-20, 2))
    bat = yard.actor((0, 0), gait=Gait(3, flies=True))
    walk = yard.world.walk(bat, (8, 0))
    while not walk.done and yard.world.time < 4:
        yard.world.update(1 / 60)
        for _ in range(substeps * (not walk.done)):
            yard.space.step(1 / 60 / substeps)
    assert walk.arrived


def test_walkers_wake_no_sleeping_crate(make_yard):
    yard = make_yard(DYNAMIC)
    yard.space.sleep_time_threshold, yard.space.damping = 0.2, 0.5
    crate = yard.actor((0, -5), team=None)
    yard.run(1)
    assert yard.play(*(yard.send((0, y), (5, y)) for y in range(30)))
    assert crate.body.is_sleeping
