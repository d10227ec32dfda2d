"""Slopes and stairs, for a controller that has no friction and one height of jump."""

import math
from itertools import pairwise

import pytest


def hill(game, degrees, height):
    """Returns a place on its top."""
    top = 300 + height / math.tan(math.radians(degrees))
    game.ground(-200, 2000)
    game.poly((300, 0), (top, height), (2000, height), (2000, 0))
    return top + 100, height + 14


def sluggish(game):
    """The gait of such a controller, for a body of any form."""
    return game.gait(160, jump=80, accel=1700, drive=game._note)


@pytest.mark.parametrize("rate", [30, 60, 120])
@pytest.mark.parametrize("accel", [600, 900, 1200])
@pytest.mark.parametrize("degrees", [20, 30, 45, 54])
def test_it_gets_up_a_slope_that_it_is_promised(make_game, rate, accel, degrees):
    game = make_game(rate=rate)
    top, guard = hill(game, degrees, 200), game.walker("sluggish", 200, accel=accel)
    assert game.distance(guard, *top) < math.inf
    assert game.play(game.send(guard, *top), seconds=12)


@pytest.mark.parametrize(("accel", "jump"), [(300, 80), (600, 0)])
def test_a_slope_that_it_would_slide_down_is_promised_only_downhill(game, accel, jump):
    x, y = hill(game, 35, 200)
    below, above = (
        game.walker("sluggish", *at, accel=accel, jump=jump) for at in ((200, 0), (x + 50, y - 14))
    )
    assert math.isnan(game.distance(below, x, y))
    game.space.remove(below.body, *below.body.shapes)
    assert game.play(game.send(above, -100, 14))


def test_a_body_with_friction_is_promised_any_slope(game):
    top, guard = hill(game, 35, 200), game.walker("obedient", 200, accel=300)
    assert game.play(game.send(guard, *top))


@pytest.mark.parametrize("rate", [30, 60, 120])
@pytest.mark.parametrize("step", [7, 0])
@pytest.mark.parametrize(("rise", "tread"), [(6, 14), (3, 8), (12, 20)])
def test_one_jump_takes_it_up_several_stairs(make_game, rate, step, rise, tread):
    game = make_game(rate=rate)
    game.ground(-200, 900)
    for stair in range(10):
        game.box(300 + stair * tread, stair * rise, 900, (stair + 1) * rise)
    guard = game.walker("sluggish", 200, step=step)
    assert game.play(game.send(guard, 700, 10 * rise + 14), seconds=5)
    assert game.jumps <= 3
    assert game.play(game.send(guard, 200, 14), seconds=6)


def test_its_longest_jump_starts_a_stride_before_the_brink(game):
    for gap in range(100, 130, 2):
        x = 1000 * (gap - 100)
        game.ground(x, x + 300, x + 300 + gap, x + 800)
        path = game.path(game.walker("sluggish", x + 100), x + 600, 14)
        assert path is not None or gap > 100
        assert (
            path is None or max(u for u, h in path if u < x + 310 and h < 14.1) <= x + 309 - 160 / 30 + 0.01
        )


@pytest.mark.parametrize("rate", [30, 60, 120])
@pytest.mark.parametrize("start", [720, 800])
@pytest.mark.parametrize("ledge", [596, 600, 606])
def test_one_jump_that_must_be_low_does_not_make_the_next_one_bump_a_ledge(make_game, rate, start, ledge):
    game = make_game(rate=rate)
    game.ground(0, 1000)
    game.box(440, 60, 560, 68, one_way=True)
    game.box(ledge, 106, 700, 122)
    game.box(624, 0, 656, 30)
    guard = game.walker("sluggish", start, accel=1500, jump=80)
    assert game.play(game.send(guard, 488, 82), seconds=5)
    assert game.jumps <= 2


@pytest.mark.parametrize("rate", [30, 60, 120])
@pytest.mark.parametrize("form", ["box", "capsule"])
@pytest.mark.parametrize(("rise", "tread"), [(16, 24), (12, 30), (20, 20)])
def test_it_goes_down_stairs_without_turning_back(make_game, rate, form, rise, tread):
    game = make_game(rate=rate)
    game.ground(-200, 900)
    for stair in range(6):
        game.box(300 + stair * tread, stair * rise, 900, (stair + 1) * rise)
    guard = game.actor(550, 6 * rise, sluggish(game), form=form, size=(18, 28), friction=0)
    assert game.play(game.send(guard, 200, 14), seconds=4)
    assert max(b - a for (a, _), (b, _) in pairwise(game.trails[guard])) < 5 / rate


@pytest.mark.parametrize("rate", [30, 60, 120])
@pytest.mark.parametrize("form", ["box", "capsule"])
@pytest.mark.parametrize("degrees", [15, 29, 35])
@pytest.mark.parametrize("slid", [0, 0.1, 0.25])
def test_it_walks_up_a_slope_that_it_can_though_it_starts_out_sliding(make_game, rate, form, degrees, slid):
    game = make_game(rate=rate)
    top, feet = hill(game, degrees, 150), 109 * math.tan(math.radians(degrees))
    guard = game.actor(400, feet, sluggish(game), form=form, size=(18, 28), friction=0)
    game.idle(slid)
    assert game.play(game.send(guard, *top), seconds=6)
    assert not game.jumps
