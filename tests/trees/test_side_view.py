"""How `MoveTo` moves a body under gravity."""

import itertools
import math
import random

import pymunk
import pytest
import shapely

from behavior import Status
from eqs import Gait

RUNNING, SUCCESS, FAILURE = Status
DYNAMIC, KINEMATIC = pymunk.Body.DYNAMIC, pymunk.Body.KINEMATIC


@pytest.fixture
def level(level):
    level.space.gravity = (0, -900)
    level.wall((-2000, -20), (2000, 0))
    return level


def ramp(level, degrees):
    """Adds a rough slope from x = 50 to 250. Returns its height and the outline of all the ground."""
    top = 200 * math.tan(math.radians(degrees))
    corners = [(50, 0), (250, top), (500, top), (500, 0)]
    slope = pymunk.Poly(level.space.static_body, corners)
    slope.friction = 1
    level.space.add(slope)
    return top, shapely.Polygon(corners) | shapely.box(-2000, -20, 2000, 0)


@pytest.mark.parametrize("box", [None, (20, 40)])
@pytest.mark.parametrize("friction", [0, 1])
@pytest.mark.parametrize(("substeps", "every"), [(1, 1), (4, 1), (1, 6), (1, 20)])
def test_it_keeps_its_speed_on_a_rough_floor_and_stays_where_it_stops(level, box, friction, substeps, every):
    level.substeps, level.every = substeps, every
    guard = level.actor((0, 20), 20, box=box, friction=friction)
    brain = level.send(guard, (-500, 0), speed=100)
    assert level.play(brain) is SUCCESS
    assert brain.time == pytest.approx(5, abs=0.1 + 4 * every / 60)
    assert abs(guard.facing) == pytest.approx(math.pi)
    level.idle(1)
    assert tuple(guard.position) == pytest.approx((-500, 20), abs=2.5)


def test_friction_does_not_hold_a_slow_walker(level):
    guard = level.actor((0, 20), box=(20, 40), friction=1)
    brain = level.send(guard, (30, 20), speed=8, within=0.5)
    assert level.play(brain) is SUCCESS
    assert brain.time == pytest.approx(30 / 8, abs=0.3)


@pytest.mark.parametrize("box", [None, (20, 20)])
@pytest.mark.parametrize("degrees", [15, 30, 45])
def test_it_walks_up_and_down_a_rough_slope(level, box, degrees):
    top, _ = ramp(level, degrees)
    guard = level.actor((0, 10), 10, box=box, friction=1)
    brain = level.send(guard, (350, top), speed=100)
    assert level.play(brain) is SUCCESS
    assert brain.time < (150 + math.hypot(200, top)) / 100 + 0.3
    assert level.top_speed < 140
    assert level.play(level.send(guard, (0, 0), speed=100)) is SUCCESS


@pytest.mark.parametrize("kind", [DYNAMIC, KINEMATIC])
def test_it_neither_passes_nor_climbs_a_wall(level, kind):
    level.wall((100, 0), (106, 30))
    guard = level.actor((0, 12), 12, kind=kind, friction=0.8)
    assert level.play(level.send(guard, (200, 12), speed=140)) is FAILURE
    level.world.walk(guard, (200, 12), speed=140, partial=True)
    level.idle(2)
    assert tuple(guard.position) == pytest.approx((88, 12), abs=2)


def test_it_does_not_fly_to_a_point_overhead(level):
    guard = level.actor((0, 12), 12)
    assert level.play(level.send(guard, (100, 200), speed=140)) is FAILURE
    assert tuple(guard.position) == pytest.approx((0, 12), abs=1)


def test_a_fall_goes_on_during_a_walk_and_after_it(level):
    guard = level.actor((0, 900), 12)
    brain = level.send(guard, (500, 12), speed=100)
    level.play(brain, seconds=0.5)
    assert tuple(guard.body.velocity) == pytest.approx((100, -450))
    brain.stop()
    assert tuple(guard.body.velocity) == pytest.approx((0, -450))


def test_gravity_may_point_any_way(make_level):
    level = make_level()
    level.space.gravity = (9.8, 0)
    level.wall((0.5, -20), (2, 20))
    guard = level.actor((0, 0), friction=0.5)
    assert level.play(level.send(guard, (0, 6))) is SUCCESS
    assert tuple(guard.position) == pytest.approx((0, 6), abs=0.11)


def test_tall_bodies_meet_when_their_sides_about_touch(level):
    guard, thief = level.actor((0, 30), box=(20, 60)), level.actor((200, 30), box=(20, 60))
    assert level.play(level.send(guard, thief, speed=100)) is SUCCESS
    assert 20 <= thief.position[0] - guard.position[0] <= 27


@pytest.mark.parametrize("box", [None, (20, 20)])
@pytest.mark.parametrize("degrees", [15, 45, 54])
@pytest.mark.parametrize("every", [1, 6])
def test_a_kinematic_body_keeps_to_the_ground_up_a_slope_and_down(level, box, degrees, every):
    level.every = every
    top, ground = ramp(level, degrees)
    guard = level.actor((0, 10), 10, box=box, kind=KINEMATIC)
    for goal in (350, top + 10), (0, 10):
        brain = level.send(guard, goal, speed=100)
        assert level.play(brain) is SUCCESS
        assert brain.time == pytest.approx((150 + math.hypot(200, top)) / 100, abs=0.3)
        assert tuple(guard.position) == pytest.approx(goal, abs=1.5)
        assert guard.body.velocity == (0, 0)
    for x, y in level.trail[every - 1 :: every]:
        core = shapely.box(x - 9, y - 9, x + 9, y + 9) if box else shapely.Point(x, y).buffer(9)
        assert 0.5 < ground.distance(core) < 2


@pytest.mark.parametrize("box", [None, (20, 20)])
@pytest.mark.parametrize("degrees", [56, 80])
@pytest.mark.parametrize("height", [10, 60])
def test_a_kinematic_body_takes_a_steep_slope_for_a_wall(level, box, degrees, height):
    top, _ = ramp(level, degrees)
    guard = level.actor((0, height), 10, box=box, kind=KINEMATIC)
    assert level.play(level.send(guard, (350, top), speed=100)) is FAILURE
    assert guard.position[1] == pytest.approx(height, abs=0.1)


@pytest.mark.parametrize("box", [None, (20, 20)])
@pytest.mark.parametrize("goal", [-15, -200])
def test_a_kinematic_body_drops_from_a_ledge_and_is_never_left_in_the_air(level, box, goal):
    level.wall((0, 0), (100, 150))
    guard = level.actor((50, 160), 10, box=box, kind=KINEMATIC)
    assert level.play(level.send(guard, (goal, 10), speed=100)) is SUCCESS
    assert tuple(guard.position) == pytest.approx((goal, 10), abs=1.5)
    assert level.top_speed < 1.1 * math.sqrt(2 * 900 * 150)


def test_a_kinematic_body_that_flies_keeps_level(level):
    level.wall((50, 0), (100, 50))
    bat = level.actor((0, 61), 10, kind=KINEMATIC)
    bat.gait = Gait(100, flies=True)
    assert level.play(level.send(bat, (200, 61), speed=100)) is SUCCESS
    assert {y for _, y in level.trail} == {61}


def test_a_jump_that_the_game_gives_a_kinematic_body_goes_on(level):
    guard = level.actor((0, 10), 10, kind=KINEMATIC)
    brain = level.send(guard, (500, 10), speed=100)
    level.play(brain, seconds=0.5)
    guard.body.velocity += (0, 80)
    level.play(brain, seconds=0.5)
    brain.stop()
    assert guard.position[1] == pytest.approx(50)
    assert tuple(guard.body.velocity) == pytest.approx((0, 80))


@pytest.mark.parametrize("kind", [DYNAMIC, KINEMATIC])
@pytest.mark.parametrize("box", [None, (20, 60)])
@pytest.mark.parametrize("friction", [0, 1])
@pytest.mark.parametrize(("substeps", "every"), [(1, 1), (4, 1), (1, 6)])
def test_it_waits_behind_an_actor_without_shoving_it_and_gives_up(
    level, kind, box, friction, substeps, every
):
    level.substeps, level.every = substeps, every
    guard = level.actor((0, 30 if box else 10), 10, box=box, kind=kind, mass=70, friction=friction)
    sentry = level.actor((200, 10), 10)
    brain = level.send(guard, (400, 10), speed=150)
    assert level.play(brain) is FAILURE
    assert brain.rows()[0].reason == f"no progress for a second: an actor stands in the way, {sentry}"
    assert sentry.position[0] == pytest.approx(200, abs=0.1)
    assert 177 < guard.position[0] < 180.1


@pytest.mark.parametrize(("start", "goal"), [(0, 400), (400, 0)])
def test_it_stops_short_of_an_actor_on_a_slope(level, start, goal):
    top, _ = ramp(level, 30)
    guard = level.actor((start, 10 + top * bool(start)), box=(20, 20), friction=1)
    sentry = level.actor((150, top / 2 + 16), box=(20, 20), friction=1)
    level.idle(0.5)
    stood = sentry.position
    assert level.play(level.send(guard, (goal, top * bool(goal)), speed=100)) is FAILURE
    assert math.dist(sentry.position, stood) < 0.5


def test_it_goes_on_once_the_actor_ahead_does(level):
    guard, sentry = level.actor((0, 10), 10, friction=1), level.actor((50, 10), 10)
    brain = level.send(guard, (300, 10), speed=150)
    assert level.play(brain, seconds=0.8) is RUNNING
    assert level.play_all([brain, level.send(sentry, (400, 10), speed=80)]) == [SUCCESS, SUCCESS]
    assert level.closest >= 20


def test_of_two_that_meet_head_on_the_heavier_does_not_win(level):
    left, right = level.actor((0, 10), 10, mass=70), level.actor((200, 10), 10)
    brains = level.send(left, (200, 10), speed=100), level.send(right, (0, 10), speed=100)
    assert level.play_all(brains) == [FAILURE, FAILURE]
    assert (left.position[0], right.position[0]) == pytest.approx((90, 110), abs=2)


def test_it_pushes_a_crate_and_passes_actors_that_it_would_not_hit(level):
    level.wall((50, 22), (150, 24))
    guard, ghost = level.actor((0, 10), 10, mass=70), level.actor((200, 10), 10)
    level.actor((100, 54), box=(20, 60))
    for thing in guard, ghost:
        next(iter(thing.body.shapes)).filter = pymunk.ShapeFilter(group=1)
    crate = level.actor((300, 10), box=(20, 20), friction=0.5, team=None)
    brain = level.send(guard, (400, 10), speed=100)
    assert level.play(brain) is SUCCESS
    assert brain.time < 4.2
    assert crate.position[0] > 415


def test_a_wheel_that_rolls_a_hair_past_its_goal_does_not_turn_round(level):
    guard = level.actor((0, 16), 16, mass=70, friction=0.9)
    assert level.play(level.send(guard, (600, 16), speed=150)) is SUCCESS
    assert guard.facing == pytest.approx(0)


@pytest.mark.parametrize("box", [None, (20, 20)])
@pytest.mark.parametrize("thin", [False, True])
@pytest.mark.parametrize("speed", [100, 400])
def test_a_kinematic_body_crosses_hills_made_of_many_pieces(level, box, thin, speed):
    draw = random.Random(speed)
    heights = [200, 200, *(200 + draw.uniform(-20, 20) for _ in range(5)), 220, 220]
    static = level.space.static_body
    for a, b in itertools.pairwise((40 * index, y) for index, y in enumerate(heights)):
        piece = pymunk.Poly(static, [a, b, (b[0], 0), (a[0], 0)])
        level.space.add(pymunk.Segment(static, a, b, 0) if thin else piece)
    guard = level.actor((20, 210), 10, box=box, kind=KINEMATIC)
    for goal in (300, 230), (20, 210):
        assert level.play(level.send(guard, goal, speed=speed)) is SUCCESS
        assert tuple(guard.position) == pytest.approx(goal, abs=1.5)
