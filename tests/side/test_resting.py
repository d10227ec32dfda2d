"""Kinematic bodies that have a gait and no walk."""

import copy

import pytest
from pymunk import Body


def shuttle(level, velocity, one_way=False):
    """A platform that waits, goes, turns back, waits and goes again. Returns it, and what moves it."""
    level.space.add(deck := Body(body_type=Body.KINEMATIC))
    level.box(-100, -10, 100, 0, body=deck, one_way=one_way)

    def move():
        deck.velocity = level.at(*velocity) * (0, 1, -1, 0, -1, 1)[int(level.world.time / 0.77) % 6]

    return deck, move


def over(level, thing, deck):
    return level.pixels(thing.position - deck.position)


@pytest.mark.parametrize("velocity", [(80, 0), (0, 90), (-60, -150)])
@pytest.mark.parametrize("one_way", [False, True])
@pytest.mark.parametrize("walks", [False, True])
def test_it_rides_a_platform(level, velocity, one_way, walks):
    deck, move = shuttle(level, velocity, one_way)
    guard, thief = level.actor(0, kind=Body.KINEMATIC), level.actor(70, team="thieves", kind=Body.KINEMATIC)
    if walks:
        level.idle(0.8, move)
        assert level.play(level.world.walk(guard, thief), each_frame=move)
    x = over(level, guard, deck)[0]
    for _ in range(60):
        level.idle(0.15, move)
        assert over(level, guard, deck) == pytest.approx((x, 24), abs=6)


@pytest.mark.parametrize("one_way", [False, True])
def test_a_lift_that_rises_through_its_floor_takes_it_along(level, one_way):
    level.ground(-200, 200)
    level.space.add(lift := Body(body_type=Body.KINEMATIC))
    level.box(-50, -110, 50, -100, body=lift, one_way=one_way)
    lift.velocity = level.at(0, 100)
    guard = level.actor(0, kind=Body.KINEMATIC)
    level.idle(2)
    assert level.where(guard) == pytest.approx((0, 124), abs=2)


def test_it_comes_down_when_it_is_put_in_the_air_and_when_its_floor_goes(level):
    level.ground(-200, 200)
    shelf = level.box(-50, 90, 50, 100)
    guard = level.actor(0, 130, kind=Body.KINEMATIC)
    level.idle(1)
    assert level.where(guard) == pytest.approx((0, 124), abs=1)
    level.space.remove(shelf)
    level.idle(1)
    assert level.where(guard) == pytest.approx((0, 24), abs=1)
    assert guard.body.velocity == (0, 0)


def test_a_wall_sweeps_it_off_its_platform_onto_the_ground(level):
    level.box(-300, -200, 300, -100)
    level.box(50, 5, 60, 100)
    level.deck(-50, 30, (100, 0))
    guard = level.actor(0, kind=Body.KINEMATIC)
    level.idle(3)
    assert level.where(guard)[1] == pytest.approx(-76, abs=1)
    assert guard.body.velocity == (0, 0)


def test_one_with_no_gait_is_never_moved(level):
    level.deck(-100, 100, (50, 0))
    guard = level.actor(0, kind=Body.KINEMATIC)
    level.idle(0.5)
    guard.gait, place = None, guard.position
    level.idle(4)
    assert guard.position == place


@pytest.mark.parametrize("velocity", [(-70, 0), (0, 70)])
@pytest.mark.parametrize("speed", [0, 50])
def test_it_keeps_a_velocity_that_the_game_gives_it(level, velocity, speed):
    level.deck(-100, 100, (speed, 0))
    guard = level.actor(0, kind=Body.KINEMATIC)
    level.idle(0.5)
    guard.body.velocity = level.at(*velocity)
    level.idle(0.5)
    assert level.pixels(guard.body.velocity)[velocity[1] > 0] == pytest.approx(sum(velocity), abs=10)


def test_those_on_firm_ground_are_not_stepped(level):
    level.ground(-100, 900)
    level.deck(0, 100, (30, 0), top=200)
    for x in range(0, 900, 30):
        level.actor(x, kind=Body.KINEMATIC, form=("box", "disc", "figure", "capsule")[x % 4])
    level.world.steering._settle = None
    level.idle(1)


def test_a_copy_rides_alike(make_level):
    level = make_level()
    level.deck(-100, 100, (50, 20))
    level.actor(0, kind=Body.KINEMATIC)
    level.idle(0.5)
    twin = copy.deepcopy(level)
    level.idle(1), twin.idle(1)
    assert twin.trail == level.trail


@pytest.mark.parametrize("walks", [False, True])
def test_it_falls_out_of_the_level_as_a_dynamic_body_does(level, walks):
    (floor,) = level.ground(-200, 600)
    guard, crate = level.actor(0, kind=Body.KINEMATIC), level.actor(-100)
    if walks:
        level.send(guard, 500, 24)
    level.idle(0.5)
    level.space.remove(floor)
    level.idle(1.2)
    assert 1.1 > level.where(guard)[1] / level.where(crate)[1] > 0.7
