"""Walkers who are in each other's way."""

import itertools
import math
import random

import numpy as np
import pymunk
import pytest

from eqs import Attitude, Gait
from physics_bridge.versions import on_collision


@pytest.mark.parametrize("width", [1.0, 1.8])
def test_two_who_meet_in_a_corridor_both_arrive_and_one_backs_out_only_if_it_must(yard, width):
    yard.rooms(width)
    walks = yard.send((-6, 0), (6, 0)), yard.send((6, 0), (-6, 0))
    assert yard.play(*walks, seconds=12)
    backed = [
        (np.maximum.accumulate(x := yard.trail(walk.agent).real * way) - x).max()
        for walk, way in zip(walks, (1, -1), strict=True)
    ]
    assert min(backed) < 0.1
    assert max(backed) > 2 if width == 1 else max(backed) < 0.1
    assert yard.closest > 0.78


@pytest.mark.parametrize("width", [1.0, 2.0])
def test_eight_against_eight_get_through_a_corridor(yard, width):
    yard.rooms(width)
    places = [(side * x, y) for side in (1, -1) for x in (6, 7.5) for y in (-2.25, -0.75, 0.75, 2.25)]
    assert yard.play(*(yard.send((x, y), (-x - math.copysign(2, x), y)) for x, y in places), seconds=45)
    assert yard.closest > 0.75


@pytest.mark.parametrize("seed", range(12))
def test_a_route_round_strangers_is_kept_to(yard, seed):
    rng = random.Random(seed)
    yard.wall((-2.5, -0.2), (1.5, 2.5))
    for x, y in (0.1, 0.9), (0, 0.1):
        yard.actor((x + rng.uniform(-0.15, 0.15), y), 0.33, "thieves", pymunk.Body.KINEMATIC)
    assert yard.play(yard.send((-4, rng.uniform(-2, -0.5)), (rng.uniform(0.5, 2), 4), 2.3), seconds=8)


def test_a_state_does_not_flicker_between_walking_and_waiting(yard):
    yard.rooms(1.2, length=1)
    walks = [yard.send((x, y), (-x, y)) for x in (-4, 4) for y in (-3, -1.5, 0, 1.5, 3)]
    states = []
    while not all(walk.done for walk in walks):
        yard.run(1 / 60)
        states.append([walk.state for walk in walks])
    lengths = []
    for own in zip(*states, strict=True):
        spells = [(state, len(list(frames))) for state, frames in itertools.groupby(own)]
        lengths += [
            n
            for (state, n), (then, _) in itertools.pairwise(spells)
            if {state, then} == {"walking", "waiting"}
        ]
    assert min(lengths) >= 14


def send_again(yard, walks, frames, goal, last, seconds):
    """Every so many frames, repeat the orders of some walks, until another has ended."""
    for frame in range(seconds * 60):
        if frame % frames == 0:
            walks[:] = [yard.world.walk(walk.agent, goal) for walk in walks]
        yard.run(1 / 60)
        if last and last.done:
            break


@pytest.mark.parametrize("frames", [1, 20])
@pytest.mark.parametrize("accel", [math.inf, 8])
def test_a_walk_to_a_thing_ends_behind_those_who_are_sent_to_it_again_and_again(yard, accel, frames):
    yard.rooms(1.0, length=12)
    thief = yard.actor((3, 0), team="thieves")
    *ahead, last = (
        yard.world.walk(yard.actor((-x, 0), gait=Gait(3, accel=accel)), thief) for x in (1, 2.5, 4)
    )
    send_again(yard, ahead, frames, thief, last, seconds=9)
    assert last.arrived
    send_again(yard, ahead, frames, thief, None, seconds=4)
    assert np.abs(np.diff(yard.trails[-180:], axis=0)).sum() < 0.01


def test_a_walk_ends_behind_one_who_keeps_trying_in_vain(yard):
    yard.rooms(1.0, length=12)
    yard.actor((1, 0), team="thieves", kind=pymunk.Body.KINEMATIC)
    thief = yard.actor((3, 0), team="thieves")
    *ahead, last = yard.send((-1, 0), thief), yard.send((-3, 0), thief)
    send_again(yard, ahead, 1, thief, last, seconds=25)
    assert last.reason.startswith("no progress")


def test_one_in_a_huddle_who_is_sent_again_moves_up_once_there_is_room(yard):
    yard.rooms(1.0, length=12)
    first, second = yard.send((-1, 0), (3, 0)), yard.send((-3, 0), (3, 0))
    assert yard.play(first, second)
    assert yard.world.walk(second.agent, (3, 0)).arrived
    assert yard.play(yard.world.walk(first.agent, (9, 0)), yard.world.walk(second.agent, (3, 0)))
    assert second.agent.position.x == pytest.approx(3, abs=0.05)


def test_a_repeated_order_needs_no_new_route(yard):
    yard.wall((3, 4), (-3, 3))
    first = yard.send((0, 0), (8, 0))
    yard.run(0.5)
    second = yard.world.walk(first.agent, (8, 0))
    assert (first.reason, second.route) == ("a new walk took its place", first.route)
    assert yard.play(second)


def test_twelve_rough_bodies_get_through_a_narrow_door(yard):
    yard.rooms(1.2, length=0.3, friction=1)
    walks = [yard.send((x, y), (x + 10, y)) for x in (-5, -4, -3) for y in (-1.5, -0.5, 0.5, 1.5)]
    for shape in yard.space.shapes:
        shape.friction = 1
    assert yard.play(*walks, seconds=25)


@pytest.mark.parametrize("count", [9, 40])
@pytest.mark.parametrize("spread", [math.tau, 0.5])
def test_many_sent_to_one_point_rest_in_a_round_huddle(yard, count, spread):
    places = [pymunk.Vec2d(6 + number, 0).rotated(number * 2.4 % spread) for number in range(count)]
    assert yard.play(*(yard.send(place, (0, 0)) for place in places))
    yard.run(1)
    assert max(thing.position.length for thing in yard.things) <= 0.8 * math.sqrt(count) + 0.4
    assert max(thing.body.velocity.length for thing in yard.things) < 0.01


@pytest.mark.parametrize("seed", range(2))
def test_sixty_take_their_places_in_a_block_and_keep_them(yard, seed):
    places = [(1.2 * x, 1.2 * y) for x in range(10) for y in range(6)]
    starts = random.Random(seed).sample(list(itertools.product(range(-24, -6, 2), range(-6, 12, 2))), 60)
    walks = [yard.send(start, place) for start, place in zip(starts, places, strict=True)]
    assert yard.play(*walks, seconds=60)
    yard.run(5)
    assert max(math.dist(walk.agent.position, walk.goal) for walk in walks) < 0.1
    assert not yard.world.steering.walks


@pytest.mark.parametrize("team", ["guards", "friends"])
@pytest.mark.parametrize("length", [0.3, 6])
def test_an_idle_teammate_in_a_door_makes_way_and_goes_back(yard, team, length):
    yard.rooms(1.2, length)
    yard.world.set_attitude("guards", "friends", Attitude.FRIENDLY)
    first = yard.world.walk(yard.actor((-5, 0), team=team), (0, 0), 3)
    assert yard.play(first)
    assert yard.play(yard.send((-6, 1), (7, 0)), seconds=10)
    yard.run(5)
    assert first.agent.position.length < 0.1
    assert first.agent.facing == 0


@pytest.mark.parametrize(
    "options", [{"team": "thieves", "gait": Gait(3)}, {}, {"gait": Gait(3, yields=False)}], ids=str
)
@pytest.mark.parametrize("way_round", [True, False])
def test_one_who_will_not_make_way_is_gone_round_or_named_and_never_shoved(yard, options, way_round):
    yard.wall((-0.15, 0.15), (0.6, 6 if way_round else 9))
    yard.wall((-0.15, 0.15), (-9, -0.6))
    yard.rooms(17.99, length=0.3)
    sentry, walk = yard.actor((0, 0), name="Sentry", **options), yard.send((-4, 0), (4, 0))
    assert yard.play(walk, seconds=10) == way_round
    assert way_round or "Sentry" in walk.reason
    assert yard.strayed(sentry) == 0


@pytest.mark.parametrize("gap", [0.8, 0.804, 0.82, 0.9])
def test_a_line_of_strangers_with_gaps_of_about_its_own_width_is_got_past(yard, gap):
    line = [yard.actor((0, (k + 0.5) * (0.8 + gap)), team="thieves") for k in range(-3, 3)]
    assert yard.play(yard.send((-4, 0.3), (4, 0)), seconds=12)
    assert max(map(yard.strayed, line)) == 0


@pytest.mark.parametrize("seed", range(10))
def test_a_long_line_of_strangers_is_gone_round_without_dithering(yard, seed):
    rng = random.Random(seed)
    step, lean = 0.8 + rng.choice([0, 0.5, 0.7, 0.8]), rng.uniform(-0.3, 0.3)
    for k in range(-6, 7):
        yard.actor(
            (k * step * math.sin(lean), k * step * math.cos(lean)), 0.4, "thieves", pymunk.Body.KINEMATIC
        )
    walk = yard.send((-7, rng.uniform(-1, 1)), (7, 0))
    assert yard.play(walk, seconds=13)
    strides = np.diff(yard.trail(walk.agent)[::3])
    turns = np.angle((strides := strides[abs(strides) > 0.03])[1:] / strides[:-1])
    assert np.count_nonzero(abs(turns) > 1.9) <= 1


def test_a_gap_between_strangers_that_leaves_no_berth_is_taken_if_there_is_no_other(yard):
    yard.wall((-9, 9), (1.215, 2))
    yard.wall((-9, 9), (-2, -1.215))
    yard.wall((-9, -8), (-2, 2))
    for y in (-0.815, 0.815):
        yard.actor((0, y), 0.4, "thieves", pymunk.Body.KINEMATIC)
    assert yard.play(yard.send((-4, 0.7), (4, 0.7)), seconds=10)


@pytest.mark.parametrize(("seconds", "place"), [(4.5, (-6, -2)), (5, (-3, 3)), (5.5, (-3, 2))])
def test_one_who_is_put_elsewhere_on_its_way_round_strangers_plans_round_them_again(yard, seconds, place):
    for k in range(-5, 6):
        yard.actor((0, 1.4 * k), 0.5, "thieves", pymunk.Body.KINEMATIC)
    walk = yard.send((-8, 3), (8, 0))
    yard.run(seconds)
    walk.agent.body.position = place
    assert yard.play(walk)


@pytest.mark.parametrize("start", range(-3, 4))
def test_a_long_body_goes_round_strangers_whose_gaps_would_only_just_take_it(yard, start):
    def box(at, size, kind):
        body = pymunk.Body(1, math.inf, kind)
        body.position = at
        yard.space.add(body, pymunk.Poly.create_box(body, size))
        return body

    for k in range(-3, 4):
        shield = yard.world.add(box((0, 1.7 * k), (0.4, 1), pymunk.Body.KINEMATIC), team="thieves")
        shield.body.angle = 0.4 * (k == 0)
    cart = yard.world.add(box((-6, start), (1.1, 0.5), yard.kind), team="guards")
    assert yard.play(yard.world.walk(cart, (8, 0), 3))


def test_in_a_corridor_one_who_only_came_within_range_of_a_place_keeps_nobody_from_it(yard):
    yard.rooms(1.0)
    assert yard.play(yard.send((-5, 0), (6, 0), within=5))
    assert yard.play(walk := yard.send((-6, 0), (6, 0)))
    assert math.dist(walk.agent.position, (6, 0)) < 0.1


def test_a_body_whose_gait_is_taken_away_is_left_alone(yard):
    yard.rooms(1.2)
    first = yard.send((-5, 0), (0, 0))
    yard.play(first)
    first.agent.gait, stood = None, first.agent.position
    assert not yard.play(yard.send((-6, 0), (6, 0)))
    assert first.agent.position == stood


def test_one_in_a_dead_end_is_let_out_before_the_other_goes_in(yard):
    yard.rooms(1.0)
    yard.wall((2.9, 3), (-1, 1))
    assert yard.play(yard.send((-6, 0), (2.3, 0)), yard.send((2.3, 0), (-12, 5), speed=1))


@pytest.mark.parametrize("goal", [2.3, 1.0])
def test_an_idle_teammate_comes_out_of_a_dead_end_to_let_another_in(yard, goal):
    yard.rooms(1.0)
    yard.wall((2.9, 3), (-1, 1))
    idle, walk = yard.actor((-1, 0), gait=Gait(3)), yard.send((-6, 0), (goal, 0))
    assert yard.play(walk)
    yard.run(8)
    assert math.dist(idle.position, (-1, 0)) < 0.1
    assert math.dist(walk.agent.position, (goal, 0)) < 0.1


def test_waiting_in_a_queue_that_moves_is_not_failing(yard):
    yard.rooms(1.0)
    slow, quick = yard.send((-2, 0), (6, 2), speed=0.2), yard.send((-4, 0), (6, -2), speed=6)
    yard.run(5)
    assert (quick.state, quick.waits_for) == ("waiting", slow.agent)
    assert yard.play(quick, seconds=30)


def test_a_walker_reckons_with_the_real_velocity_of_one_whom_the_game_moves(yard):
    player, walk = yard.actor((5, -5), team="player", kind=pymunk.Body.KINEMATIC), yard.send((0, 0), (10, 0))
    player.body.velocity = 0, 3
    assert yard.play(walk, seconds=4.2)
    assert yard.closest > 0.8


def test_side_steps_keep_out_of_water_that_bodies_do_not_collide_with(yard):
    yard.wall((-20, 20), (0.45, 5), filter=pymunk.ShapeFilter(categories=2))
    walks = yard.send((-6, 0), (6, 0)), yard.send((6, 0), (-6, 0))
    for walk in walks:
        next(iter(walk.agent.body.shapes)).filter = pymunk.ShapeFilter(categories=1, mask=1)
    assert yard.play(*walks, seconds=6)
    assert max(yard.trail(walk.agent).imag.max() for walk in walks) < 0.06


@pytest.mark.parametrize("gait", [None, Gait(3)])
@pytest.mark.parametrize("by", ["group", "begin", "pre_solve", "joint"])
def test_an_ally_that_it_would_not_collide_with_is_walked_through(yard, by, gait):
    yard.rooms(1.0)
    ally = yard.actor((0, 0), gait=gait, kind=pymunk.Body.DYNAMIC if by == "joint" else None)
    walk = yard.send((-6, 0), (6, 0))
    if by == "joint":
        rope = pymunk.SlideJoint(ally.body, walk.agent.body, (0, 0), (0, 0), 0, 99)
        rope.collide_bodies = False
        yard.space.add(rope)
    for (shape,) in ally.body.shapes, walk.agent.body.shapes:
        shape.collision_type, shape.filter = 7, pymunk.ShapeFilter(group=by == "group")
    if by in ("begin", "pre_solve"):
        on_collision(yard.space, 7, 7, **{by: lambda *_: False})
    assert yard.play(walk, seconds=5)
    assert yard.strayed(ally) < 1e-6


def test_a_handler_that_lets_nobody_pass_gets_nobody_shoved(yard):
    yard.rooms(1.0)
    on_collision(yard.space, begin=lambda *_: True)
    sentry = yard.actor((0, 0), kind=pymunk.Body.DYNAMIC)
    assert not yard.play(yard.send((-6, 0), (6, 0)))
    assert yard.strayed(sentry) < 0.01


def test_a_shield_on_a_joint_is_carried_along(yard):
    yard.rooms(1.8)
    walk, shield = yard.send((-8, 3), (8, 3)), pymunk.Body(0.1, math.inf)
    shield.position = -7.7, 3
    joint = pymunk.PivotJoint(walk.agent.body, shield, shield.position)
    joint.collide_bodies = False
    yard.space.add(shield, pymunk.Circle(shield, 0.35), joint)
    assert yard.play(walk, seconds=7)


def test_an_ally_on_a_rope_that_collides_is_not_shoved(yard):
    yard.rooms(1.0)
    ally, walk = yard.actor((0, 0), kind=pymunk.Body.DYNAMIC), yard.send((-6, 0), (6, 0))
    yard.space.add(pymunk.SlideJoint(ally.body, walk.agent.body, (0, 0), (0, 0), 0, 99))
    assert not yard.play(walk)
    assert yard.strayed(ally) == 0


def most_in_a_second(events):
    """Of any one walker, from a table of frames by walkers."""
    return max(np.convolve(column, np.ones(60)).max() for column in events.T)


@pytest.mark.parametrize("unit", [1, 32], ids=["metres", "pixels"])
@pytest.mark.parametrize("square", [False, True], ids=["discs", "squares"])
def test_nobody_trembles_in_a_jammed_door(yard, square, unit):
    for low, high in (0.5, 9), (-9, -0.5):
        yard.wall((-0.5 * unit, 0.5 * unit), (low * unit, high * unit))
    walks, motion = [], []
    for x, y in itertools.product((-5.2, -4, 4.1, 5), (-1, 0.1, 1)):
        body = pymunk.Body(1, math.inf, yard.kind)
        body.position = x * unit, y * unit
        shape = pymunk.Poly.create_box(body, (0.62 * unit,) * 2) if square else pymunk.Circle(body, unit / 3)
        yard.space.add(body, shape)
        walks.append(yard.world.walk(yard.world.add(body, team="guards"), (-x * unit, y * unit), 3 * unit))
    while not all(walk.done for walk in walks):
        yard.run(1 / 60)
        motion.append([(complex(*walk.agent.body.velocity) / unit, walk.agent.facing) for walk in walks])
    assert all(walk.arrived for walk in walks)
    velocities, facings = np.moveaxis(motion, 2, 0)
    assert most_in_a_second((velocities[1:] * velocities[:-1].conj()).real < -1) <= 2
    turns = np.abs(np.diff(np.unwrap(facings.real, axis=0), axis=0))
    assert most_in_a_second(turns > 1) <= 1
    assert most_in_a_second(turns) < 6


@pytest.mark.parametrize("anew", [False, True])
def test_orders_to_turn_back_are_obeyed_at_once_among_others(yard, anew):
    for x in -2, 2:
        yard.actor((x, 0.6))
    walk = yard.send((0, 0), (9, 0))
    for way in -1, 1, -1, 1:
        yard.run(0.1)
        if anew:
            walk = yard.world.walk(walk.agent, (9 * way, 0))
        else:
            walk.goal = 9 * way, 0
        yard.run(0.1)
        assert walk.agent.body.velocity.x * way > 1


def test_tanks_sent_to_one_point_do_not_wheel_about_for_ever(yard):
    places = [pymunk.Vec2d(5 + 0.6 * number, 0).rotated(number * 2.4) for number in range(16)]
    tanks = [yard.actor(place, gait=Gait(3, turn_rate=3)) for place in places]
    assert yard.play(*(yard.world.walk(tank, (0, 0)) for tank in tanks), seconds=20)
