"""Small platformer scenes, each in pixels with y down and in metres with y up. The agent is a box 24 x 48."""

import math

import numpy as np
import pytest
from pymunk import Body

from eqs import (
    Agent,
    Clearance,
    CoverSpots,
    Distance,
    EnvQuery,
    Filter,
    Footing,
    Grounded,
    LineOfSight,
    PathDistance,
    Row,
    Score,
)


def test_with_no_jump_a_chase_across_a_pit_has_no_way(level, kind):
    level.ground(-300, 100, 200, 600)
    guard, thief = level.actor(0, kind=kind), level.actor(300, team="thieves")
    walk = level.world.walk(guard, thief)
    assert not level.play(walk)
    assert walk.reason.startswith("no way")
    assert level.lowest > 23


def test_a_chaser_does_not_follow_its_target_off_into_nothing(level, kind):
    level.ground(-300, 100, 200, 600)
    guard, thief = level.actor(-40, kind=kind), level.actor(0, 0, level.gait(130, jump=90), team="thieves")
    chase, flight = level.world.walk(guard, thief), level.send(thief, 500, 24)
    level.play(chase, flight)
    level.idle(1)
    assert (chase.arrived, flight.arrived) == (False, True)
    assert level.lowest > 23


@pytest.mark.parametrize("rate", [30, 60, 120])
def test_with_a_jump_it_crosses_the_pit(make_level, kind, rate):
    level = make_level(rate=rate)
    level.ground(-300, 100, 200, 600)
    guard, thief = level.actor(0, 0, level.gait(jump=60), kind=kind), level.actor(300, team="thieves")
    assert level.play(level.world.walk(guard, thief))
    assert level.lowest > 23
    assert max(y for _, y in level.trail) <= 24 + 60


def test_the_floor_ahead_is_as_far_as_it_looks_and_the_sky_has_no_answer(level):
    level.ground(-300, 600)
    guard = level.actor(0)
    level.idle(0.5)
    for height in (0, 24, 40):
        assert level.distance(guard, 200, height) == pytest.approx(200)
    assert math.isnan(level.distance(guard, 200, 400))
    assert math.isnan(level.distance(guard, 200, -30))


@pytest.mark.parametrize(("jump", "side"), [(0, -1), (70, 1)])
def test_cover_beyond_a_pit_is_picked_only_with_a_jump(level, jump, side):
    level.ground(-500, 40, 130, 900)
    level.box(-400, 70, -300, 80)
    level.box(130, 100, 230, 110)
    guard, enemy = level.actor(0, 0, level.gait(jump=jump)), [level.at(0, 900)]
    unit = level.unit
    cover = (
        EnvQuery(Grounded(Row(Agent, extent=400 * unit, spacing=16 * unit), drop=40 * unit))
        .filter(Clearance(), Filter.is_(True))
        .filter(LineOfSight(enemy), Filter.is_(False))
        .score(PathDistance(), Score.lower())
        .score(Distance(to=Agent), Score.lower(weight=0.1))
    )
    result = cover.run(guard)
    assert level.pixels(result.position)[0] * side > 130
    assert level.play(level.world.walk(guard, result.position))


@pytest.mark.parametrize("form", ["box", "capsule", "disc"])
def test_cover_spots_are_places_to_stand(level, form):
    level.ground(-400, 400)
    level.box(-30, 0, 30, 60)
    guard, enemy = level.actor(-200, form=form), level.actor(200, team="thieves")
    spots = CoverSpots(enemy, Agent, radius=300 * level.unit, offset=16 * level.unit, spacing=20 * level.unit)
    found = spots.positions(guard)
    xs, ys = np.array([level.pixels(spot) for spot in found]).T
    assert xs.max() == pytest.approx(-46, abs=0.01)
    assert ys == pytest.approx(level.where(guard)[1])
    assert len(xs) > 10
    assert Clearance().values(guard, found).all()
    assert Footing(25 * level.unit).values(guard, found).all()
    assert np.isfinite(PathDistance().values(guard, found)).all()


@pytest.mark.parametrize("height", [2, 4, 12])
@pytest.mark.parametrize("form", ["box", "capsule"])
def test_it_walks_over_a_lip(level, kind, height, form):
    level.ground(-100, 400)
    level.box(100, 0, 150, height)
    guard = level.actor(0, kind=kind, form=form)
    assert level.play(level.send(guard, 300, 24), seconds=2.8)
    assert max(y for _, y in level.trail) == pytest.approx(24 + height, abs=0.5)


def test_it_walks_up_a_rounded_ramp_that_starts_on_the_floor(level, kind):
    level.ground(-100, 400)
    level.line((100, 0), (300, 102), radius=1)
    level.box(300, 90, 400, 103)
    guard = level.actor(0, kind=kind)
    assert level.play(level.send(guard, 360, 127), seconds=3.5)
    assert level.play(level.send(guard, 0, 24), seconds=3.5)


@pytest.mark.parametrize("follows", [False, True])
@pytest.mark.parametrize("one_way", [False, True])
def test_it_arrives_only_on_the_goal_s_floor(level, kind, follows, one_way):
    level.ground(-100, 400)
    level.box(150, 54, 250, 60, one_way=one_way)
    guard, thief = level.actor(0, kind=kind), level.actor(200, 60, team="thieves")
    goal = thief if follows else level.at(170, 60)
    assert not level.play(level.world.walk(guard, goal))
    guard.gait = level.gait(jump=80)
    assert level.play(level.world.walk(guard, goal))
    assert level.where(guard)[1] == pytest.approx(84, abs=0.5)


def test_its_speed_is_over_the_floor(level, kind):
    deck = level.deck(-100, 400, (100, 0))
    guard, thief = level.actor(0, 0, level.gait(80), kind=kind), level.actor(300, team="thieves")
    guard.body.velocity = thief.body.velocity = deck.velocity
    assert level.play(level.world.walk(guard, thief))
    assert level.world.time == pytest.approx(272 / 80, abs=0.2)
    level.idle(1)
    assert level.where(thief)[0] - level.where(guard)[0] == pytest.approx(28, abs=4)


def test_a_rough_body_slides_down_a_wall_that_it_meets_in_the_air(level):
    level.ground(-200, 100)
    level.box(100, 0, 120, 500)
    guard = level.actor(60, 300, friction=1)
    level.send(guard, 300, 24, partial=True)
    level.idle(math.sqrt(2 * 300 / 900) + 0.05)
    assert level.where(guard) == pytest.approx((88, 24), abs=1)


def test_it_passes_a_one_way_platform_from_the_side(level, kind):
    level.ground(-100, 400)
    level.box(100, 25, 200, 33, one_way=True)
    guard = level.actor(0, kind=kind)
    assert level.play(level.send(guard, 300, 24), seconds=2.6)
    assert max(y for _, y in level.trail) < 24.5


@pytest.mark.parametrize("crates", [1, 2])
def test_it_does_not_push_a_crate_against_an_actor(level, crates):
    level.ground(-100, 600)
    guard, sentry = level.actor(0, mass=20), level.actor(300)
    pushed = [level.crate(60 + 50 * number) for number in range(crates)]
    walk = level.send(guard, 500, 24)
    assert not level.play(walk)
    level.idle(0.5)
    assert "an actor stands in the way" in walk.reason
    assert level.where(sentry)[0] == pytest.approx(300, abs=0.2)
    assert level.where(pushed[-1])[0] > 255


def test_a_kinematic_walker_pushes_no_crate(level):
    level.ground(-100, 600)
    guard, crate = level.actor(0, kind=Body.KINEMATIC), level.crate(100)
    assert not level.play(level.send(guard, 300, 24))
    assert level.where(crate)[0] == pytest.approx(100)
