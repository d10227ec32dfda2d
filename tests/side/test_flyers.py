"""A gait that flies holds its body up."""

import math

import pytest
from pymunk import Body


def drone(level, **gait):
    level.ground(-500, 500)
    return level.actor(0, 188, level.gait(flies=True, **gait), form="disc")


@pytest.mark.parametrize("accel", [math.inf, 300])
@pytest.mark.parametrize(("rate", "substeps"), [(60, 1), (30, 4)])
def test_a_flyer_hovers_before_and_between_its_walks(make_level, accel, rate, substeps):
    level = make_level("metres", rate, substeps)
    bat = drone(level, accel=accel)
    level.idle(3)
    assert level.where(bat) == pytest.approx((0, 200), abs=4)
    for goal in (200, 300), (-100, 100):
        assert level.play(level.send(bat, *goal))
        level.idle(3)
        assert level.where(bat) == pytest.approx(goal, abs=4)


def test_a_flyer_comes_to_rest_where_a_knock_leaves_it(level):
    bat = drone(level)
    level.idle(0.5)
    bat.body.apply_impulse_at_local_point(level.at(300, 0))
    level.idle(1)
    x, y = level.where(bat)
    level.idle(2)
    assert x > 30 and level.where(bat) == pytest.approx((x, y), abs=0.1) and y == pytest.approx(200, abs=2)


def test_a_flyer_whose_gravity_the_game_cancels_does_not_rise(level):
    bat = drone(level)
    bat.body.velocity_func = lambda body, _, damping, dt: Body.update_velocity(body, (0, 0), damping, dt)
    level.idle(5)
    assert level.where(bat) == pytest.approx((0, 200), abs=2)


@pytest.mark.parametrize("gait", [None, {}, {"flies": True, "drive": print}])
def test_a_flyer_falls_once_it_has_no_gait_that_holds_it_up(level, gait):
    bat = drone(level)
    level.idle(0.5)
    bat.gait = None if gait is None else level.gait(**gait)
    level.idle(2)
    assert level.where(bat) == pytest.approx((0, 12), abs=1)
