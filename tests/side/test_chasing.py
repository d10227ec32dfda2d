"""Walks to someone who stands where there is little room."""

from itertools import pairwise

import pytest


def reversals(trail):
    moves = [b[0] - a[0] for a, b in pairwise(trail) if abs(b[0] - a[0]) > 0.2]
    return sum(a * b < 0 for a, b in pairwise(moves))


@pytest.mark.parametrize("height", [15, 30, 60])
def test_one_who_fills_the_top_of_a_block_is_reached(game, mover, height):
    game.ground(-200, 600)
    game.box(288, 0, 312, height)
    guard, thief = game.walker(mover, 0), game.sentry(300, height)
    assert game.play(game.world.walk(guard, thief), seconds=5)
    (x, y), (their_x, their_y) = game.where(guard), game.where(thief)
    assert abs(x - their_x) < 24 and abs(y - their_y) < 34
    game.idle(1)
    assert game.where(thief) == pytest.approx((300, height + 14), abs=4)


def test_nobody_jumps_at_one_who_fills_a_pillar_in_a_pit(game, mover):
    game.ground(-200, 230, 293, 307)
    guard, thief = game.walker(mover, 0), game.sentry(300)
    assert not game.play(walk := game.world.walk(guard, thief))
    game.idle(1)
    assert repr(thief) in walk.reason and not game.fallen


@pytest.mark.parametrize("every", [1, 20])
@pytest.mark.parametrize("resent", [1, 2])
def test_a_walk_ends_behind_chasers_who_are_sent_again_and_again(game, mover, every, resent):
    game.ground(-200, 600)
    game.box(100, 0, 300, 26)
    thief = game.sentry(316)
    guards = [game.walker(mover, x, 26) for x in (297, 270, 235)]
    walks = [game.world.walk(guard, thief) for guard in guards]

    def chase():
        for number in range(resent if len(game.trail) % every == 0 else 0):
            if walks[number].done:
                walks[number] = game.world.walk(guards[number], thief)

    assert game.play(walks[-1], seconds=6, each_frame=chase)
    game.idle(2, chase)
    game.trails.clear()
    game.idle(3, chase)
    assert max(reversals(game.trails[guard]) for guard in guards) <= 1


@pytest.mark.parametrize("x", [124, 136, 148])
def test_one_who_is_thrown_onto_a_head_at_the_foot_of_a_ramp_steps_off_onto_that(game, kind, x):
    game.ground(-200, 600)
    game.poly((0, 0), (64, 64), (128, 64), (192, 0))
    game.actor(196, team="thieves", form="disc", size=(28, 28))
    guard = game.actor(x, 68, game.gait(160, jump=84), kind=kind, size=(18, 28))
    guard.body.velocity = game.at(180, 160)
    assert game.play(game.send(guard, -40, 14), seconds=4)
    assert reversals(game.trails[guard]) <= 2
