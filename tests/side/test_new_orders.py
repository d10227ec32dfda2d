"""Walks that are ordered while the body is in the air, on a moving floor or on a link."""

from random import Random

import pytest

from eqs import Budget


@pytest.mark.parametrize("items", [5, 12, 40])
def test_a_walk_ordered_in_mid_jump_lands_and_goes_on(game, mover, items):
    game.ground(-200, 300, 370, 700)
    game.box(450, 52, 520, 60)
    game.world.budget = Budget(items=items)
    guard, draw = game.walker(mover, 250), Random(items)
    for _ in range(5):
        ahead, back = (650, 100) if game.where(guard)[0] < 335 else (100, 650)
        walk = game.send(guard, ahead, 14)
        while game.where(guard)[1] < 20 and not walk.done:
            game.idle(1 / 60)
        game.idle(draw.randrange(20) / 60)
        assert game.play(game.send(guard, draw.choice([ahead, back]), 14))
    assert not game.fallen


def test_a_walk_ordered_in_mid_jump_to_where_there_is_no_way_fails_once_it_has_landed(game, mover):
    game.ground(-200, 300, 370, 700, 900, 1000)
    game.world.budget = Budget(items=20)
    guard = game.walker(mover, 250)
    game.send(guard, 600, 14)
    while game.where(guard)[1] < 30:
        game.idle(1 / 60)
    assert not game.play(walk := game.send(guard, 950, 14), seconds=2)
    assert "no way" in walk.reason and not game.fallen


def test_a_walk_ordered_in_a_fall_with_no_end_fails(game, mover):
    game.ground(-200, 0)
    game.world.budget = Budget(items=5)
    assert not game.play(game.send(game.walker(mover, 400, 50), -100, 14), seconds=2)


@pytest.mark.parametrize("items", [5, 20])
def test_a_slow_search_finds_a_target_that_is_over_a_pit(game, items):
    game.ground(-200, 300, 370, 700)
    game.world.budget = Budget(items=items)
    guard, thief = game.walker("dynamic", 0), game.sentry(290)
    thief.body.velocity = game.at(200, 450)
    game.idle(0.15)
    assert game.play(game.world.walk(guard, thief))


@pytest.mark.parametrize("rate", [30, 60])
@pytest.mark.parametrize("far_side", [0, -60], ids=["jump", "drop"])
@pytest.mark.parametrize("accel", [None, 500])
def test_nobody_falls_into_a_pit_whenever_its_walk_is_cancelled(make_game, mover, rate, far_side, accel):
    for frames in range(rate // 3, 3 * rate // 2, rate // 30):
        game = make_game(rate=rate)
        game.box(0, 0, 300, 100)
        game.box(370 + far_side / 2, 0, 800, 100 + far_side)
        guard = game.walker(mover, 200, feet=100, accel=accel)
        walk = game.send(guard, 700, 114 + far_side)
        game.idle(frames / rate)
        walk.cancel()
        guard.gait = guard.gait  # As a tree's next branch may do.
        game.idle(1.5)
        assert not game.fallen, frames
        assert abs(guard.body.velocity.x) < 1 and not game.world.steering.walks


@pytest.mark.parametrize("end", ["cancel", "remove", "no gait", "load"])
def test_a_controllers_last_wish_is_to_stop_even_if_its_walk_ends_in_the_air(game, end):
    game.ground(0, 300, 370, 800)
    guard, saved = game.walker("sluggish", 200), game.world.save()
    walk = game.send(guard, 700, 14)
    while game.where(guard)[0] < 320:
        game.frame()
    walk.cancel()
    if end == "remove":
        game.world.remove(guard)
    elif end == "no gait":
        guard.gait = None
    elif end == "load":
        game.world.load(saved)
    assert (game.wishes[guard].velocity == (0, 0)) is (end != "cancel")
    for _ in range(60 if end == "cancel" else 0):
        game.frame()
    assert game.wishes[guard].velocity == (0, 0)
