"""A flyer enters a one-way platform only from beneath."""

import math
from random import Random

import numpy as np
import pytest
from pymunk import Poly

from benchmarks.platforms import furnish
from eqs import At, PathDistance, ReachesFirst
from physics_bridge import Inside


@pytest.fixture(params=[("pixels", "begin"), ("metres", "pre_solve"), ("askew", "pre_solve")], ids="-".join)
def sky(request, make_level):
    return make_level(request.param[0], handler=request.param[1])


def bat(level, x, y, form="box", **gait):
    feet = y - (14 if form == "box" else 9)
    return level.actor(x, feet, level.gait(160, flies=True, **gait), form=form, size=(18, 28))


def shelf(level, make="box", left=-100, right=100, top=100):
    if make == "line":
        return level.line((left, top), (right, top), one_way=True)
    for x in range(left, right, width := 20 if make == "tiles" else right - left):
        shape = level.box(x, top - 10, x + width, top, one_way=True)
    return shape


def shaft(level):
    for x in (-120, 100):
        level.box(x, -20, x + 20, 320)
    for y in (-20, 300):
        level.box(-120, y, 120, y + 20)


@pytest.mark.parametrize("make", ["box", "tiles", "line"])
@pytest.mark.parametrize("form", ["box", "disc"])
def test_a_flyer_goes_down_round_a_platform_and_up_through_it(sky, make, form):
    shelf(sky, make)
    flyer = bat(sky, 10, 200, form)
    assert 260 < sky.distance(flyer, 10, 20) < 320
    assert sky.play(sky.send(flyer, 10, 20), seconds=3)
    assert sky.distance(flyer, 60, 200) == pytest.approx(math.hypot(50, 180), abs=3)
    assert sky.play(sky.send(flyer, 60, 200), seconds=1.5)


@pytest.mark.parametrize("make", ["box", "tiles", "line"])
def test_a_platform_from_wall_to_wall_is_a_way_up_and_no_way_down(sky, make):
    shaft(sky)
    shelf(sky, make)
    flyer = bat(sky, -70, 40)
    assert sky.play(sky.send(flyer, 70, 200))
    assert math.isnan(sky.distance(flyer, 0, 40)) and sky.path(flyer, 0, 40) is None
    assert not sky.play(walk := sky.send(flyer, 0, 40, partial=True)) and "no way" in walk.reason
    assert sky.where(flyer) == pytest.approx((0, 114), abs=3)


def test_one_route_goes_up_through_one_platform_and_down_round_another(sky):
    shaft(sky)
    sky.box(-5, 0, 5, 200)
    shelf(sky, left=-100, right=-5)
    shelf(sky, left=5, right=60)
    flyer = bat(sky, -50, 40)
    assert max(x for x, _ in sky.path(flyer, 30, 40)) > 68
    assert sky.play(sky.send(flyer, 30, 40))


@pytest.mark.parametrize("make", ["box", "tiles", "line"])
@pytest.mark.parametrize("y", [114, 108, 100, 95, 85])
@pytest.mark.parametrize("other", [200, 20])
def test_a_flyer_has_a_way_to_and_from_a_place_on_or_in_a_platform(sky, make, y, other):
    shelf(sky, make)
    flyer = bat(sky, 0, y)
    assert sky.distance(flyer, 30, other) > 0 and sky.play(sky.send(flyer, 30, other))
    assert sky.distance(flyer, 0, y) > 0 and sky.play(sky.send(flyer, 0, y))
    assert math.dist(sky.where(flyer), (0, y)) < 17


def test_a_flyer_reaches_a_thing_that_stands_on_a_platform_and_follows_one_under_it(sky):
    sky.ground(-300, 300)
    shelf(sky)
    flyer, mouse, rat = bat(sky, 0, 200), sky.actor(40, 100, size=(8, 8)), sky.actor(0, 0, size=(8, 8))
    assert sky.play(sky.world.walk(flyer, mouse)) and sky.play(sky.world.walk(flyer, rat))


def test_a_flyer_goes_round_a_platform_that_appears_in_its_way(sky):
    flyer = bat(sky, 0, 300)
    walk = sky.send(flyer, 0, 0)
    sky.idle(0.3)
    shelf(sky)
    assert sky.play(walk, seconds=4)


def test_every_path_measure_knows_that_a_platform_holds_a_flyer_up(sky):
    shelf(sky)
    flyer, goal = bat(sky, 0, 130), sky.at(0, 50)
    assert ReachesFirst(At(sky.at(0, -100))).values(flyer, [goal]) == [0]
    assert math.isnan(sky.distance(flyer, 0, 50, limit=150 * sky.unit))
    mud = Poly(None, [sky.at(*corner) for corner in [(90, 0), (300, 0), (300, 200), (90, 200)]])
    assert min(x for x, _ in sky.path(flyer, 10, 50, avoid={Inside(mud): 5})) < -100


@pytest.mark.parametrize("seed", range(6))
def test_a_flyer_reaches_what_path_distance_promises_whatever_else_is_asked(make_level, seed):
    draw = Random(seed)
    level = make_level(handler=("begin", "pre_solve")[seed % 2])
    furnish(level, draw)
    flyer = bat(level, 30, 350, draw.choice(["box", "disc"]), accel=draw.choice([math.inf, 600]))
    for _ in range(6):
        spots = [(draw.uniform(0, 800), draw.uniform(40, 300)) for _ in range(8)]
        costs = PathDistance().values(flyer, [level.at(*spot) for spot in spots])
        assert costs == pytest.approx([level.distance(flyer, *spot) for spot in spots], nan_ok=True)
        assert level.play(walk := level.send(flyer, *spots[np.nanargmax(costs)])), walk
