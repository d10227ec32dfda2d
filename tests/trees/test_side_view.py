"""How `MoveTo` moves a body under gravity."""

import math

import pymunk
import pytest

from behavior import Status

RUNNING, SUCCESS, FAILURE = Status


@pytest.fixture
def level(level):
    level.space.gravity = (0, -900)
    level.wall((-2000, -20), (2000, 0))
    return level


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
    top = 200 * math.tan(math.radians(degrees))
    slope = pymunk.Poly(level.space.static_body, [(50, 0), (250, top), (500, top), (500, 0)])
    slope.friction = 1
    level.space.add(slope)
    guard = level.actor((0, 10), 10, box=box, friction=1)
    brain = level.send(guard, (350, top), speed=100)
    assert level.play(brain) is SUCCESS
    assert brain.time < (150 + math.hypot(200, top)) / 100 + 0.3
    assert level.top_speed < 140
    assert level.play(level.send(guard, (0, 0), speed=100)) is SUCCESS


@pytest.mark.parametrize("kind", [pymunk.Body.DYNAMIC, pymunk.Body.KINEMATIC])
def test_it_neither_passes_nor_climbs_a_wall(level, kind):
    level.wall((100, 0), (106, 30))
    guard = level.actor((0, 12), 12, kind=kind, friction=0.8)
    assert level.play(level.send(guard, (200, 12), speed=140)) is FAILURE
    assert tuple(guard.position) == pytest.approx((88, 12), abs=2)


def test_it_does_not_fly_to_a_point_overhead(level):
    guard = level.actor((0, 12), 12)
    assert level.play(level.send(guard, (100, 200), speed=140)) is FAILURE
    assert tuple(guard.position) == pytest.approx((100, 12), abs=1)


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
