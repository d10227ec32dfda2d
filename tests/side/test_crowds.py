"""Walkers who meet others at pits, spikes, ledges and slopes."""

import math
from random import Random

import pytest

from benchmarks import side_crowds
from benchmarks.platforms import furnish
from physics_bridge import Inside


@pytest.fixture(params=[30, 60, 120])
def game(make_game, request):
    return make_game(rate=request.param)


@pytest.fixture
def pit(game):
    game.ground(-1000, 300, 370, 1500)
    return game


def send(game, mover, *trips):
    return [game.send(game.walker(mover, start), goal, 14) for start, goal in trips]


@pytest.mark.parametrize("goal", [250, 290, 385, 410, 460])
def test_five_sent_to_one_spot_by_a_pit_huddle_with_their_middles_over_the_ground(pit, mover, goal):
    walks = send(pit, mover, *((200 - 35 * k, goal) for k in range(5)))
    assert pit.play(*walks, seconds=10)
    pit.idle(0.5)
    for x, y in (pit.where(walk.agent) for walk in walks):
        assert not 300 < x < 370
        assert y == pytest.approx(14, abs=1)


@pytest.mark.parametrize("at", [375, 382, 405, 415, 450])
def test_it_gets_over_a_pit_and_past_one_who_stands_near_the_landing(pit, mover, at):
    sentry = pit.sentry(at)
    assert pit.play(*send(pit, mover, (150, 600)), seconds=6)
    assert not pit.fallen
    assert pit.where(sentry)[0] == pytest.approx(at, abs=3)


def test_with_no_room_to_land_it_gives_up_soon_and_does_not_jump(pit, mover):
    for at in (375, 394, 413, 432):
        pit.sentry(at)
    (walk,) = send(pit, mover, (150, 600))
    assert not pit.play(walk, seconds=4)
    assert "an actor stands in the way" in walk.reason
    pit.idle(1)
    assert pit.where(walk.agent)[1] == pytest.approx(14, abs=1)


@pytest.mark.parametrize("start", [420, 500, 527, 600])
def test_two_who_meet_at_a_pit_both_cross_it(pit, mover, start):
    assert pit.play(*send(pit, mover, (150, 650), (start, 50)), seconds=8)


@pytest.mark.parametrize("start", [460, 520])
@pytest.mark.parametrize("edges", [(-200, 900), (-200, 300, 370, 900)], ids=["flat", "pit"])
def test_two_pairs_pass_each_other(game, mover, start, edges):
    game.ground(*edges)
    assert game.play(*send(game, mover, (150, 750), (110, 700), (start, -50), (start + 40, 0)), seconds=12)


@pytest.mark.parametrize("gap", [20, 35])
def test_five_in_file_cross_a_pit(pit, mover, gap):
    assert pit.play(*send(pit, mover, *((200 - gap * k, 750 - 40 * k) for k in range(5))), seconds=11)


@pytest.mark.parametrize("seed", [3, 12, 17])
def test_nobody_falls_into_a_pit_that_a_crowd_crosses_both_ways(pit, mover, seed):
    starts = Random(seed).sample([60, 100, 140, 180, 220, 450, 490, 530, 570, 610], 5)
    goals = [(800 + 120 * k) if start < 300 else (-100 - 120 * k) for k, start in enumerate(starts)]
    pit.play(*send(pit, mover, *zip(starts, goals, strict=True)), seconds=40)
    pit.idle(1)
    assert not pit.fallen


@pytest.mark.parametrize("at", [250, 275, 352, 365, 380, 400])
def test_it_keeps_its_whole_body_out_of_spikes_whoever_stands_by_them(game, mover, at):
    game.ground(-200, 900)
    spikes = game.box(300, 0, 340, 10)
    spikes.sensor = True
    game.sentry(at)
    guard = game.walker(mover, 150)
    arrived = game.play(game.send(guard, 600, 14, avoid={Inside(spikes): math.inf}), seconds=6)
    assert arrived or at == 275  # There, one jump would have to clear both.
    assert not [(x, y) for x, y in game.trails[guard] if 291 < x < 349 and y < 23]


@pytest.mark.parametrize("at", [230, 270, 290, 310, 330, 360, 400])
def test_it_jumps_over_one_who_stands_on_or_before_a_steep_slope(game, mover, at):
    game.ground(-200, 900)
    game.poly((300, 0), (400, 100), (900, 100), (900, 0))
    game.sentry(at, max(0, at - 291))
    guard = game.walker(mover, 100, accel=2400 if mover == "sluggish" else None)
    assert game.play(game.send(guard, 600, 114), seconds=7)


@pytest.mark.parametrize("at", [275, 330, 480, 500, 520])
def test_it_jumps_over_one_who_stands_at_a_ledge(game, mover, at):
    game.ground(-200, 900)
    game.box(300, 0, 500, 50)
    game.sentry(at, 50 if 300 < at < 510 else 0)
    assert game.play(*send(game, mover, (100, 700)), seconds=7)


def test_two_who_meet_and_cannot_jump_give_up(game, mover):
    game.ground(-200, 900)
    walks = [game.send(game.walker(mover, x, jump=0), 400 - x, 14) for x in (100, 300)]
    game.play(*walks, seconds=6)
    assert all("an actor stands in the way" in walk.reason for walk in walks)


@pytest.mark.parametrize("seed", [3, 5, 6, 10])
def test_five_who_meet_on_narrow_platforms_find_ways_past_each_other(make_game, seed):
    game, draw, walks = make_game(), Random(seed), []
    tops = [top for top in furnish(game, draw) if top[1] - top[0] > 60]
    draw.shuffle(tops)
    guards = [game.walker("dynamic", (left + right) / 2, height) for left, right, height in tops[:5]]
    game.frame()
    draw.shuffle(tops)
    for guard in guards:
        for left, right, height in tops:
            if game.distance(guard, x := (left + right) / 2 + draw.uniform(-15, 15), height + 14) > 100:
                tops.remove((left, right, height))
                walks.append(game.send(guard, x, height + 14))
                break
    assert game.play(*walks, seconds=30)


@pytest.mark.parametrize("mover", ["dynamic", "kinematic"])
def test_the_step_in_which_it_lands_by_a_brink_does_not_carry_it_over(mover):
    assert set(side_crowds.trial(183, mover)) == {"reached"}


def test_no_jump_passes_so_near_under_the_top_of_a_one_way_platform_that_it_is_caught():
    assert set(side_crowds.trial(218, "dynamic")) == {"reached"}


def test_a_very_flat_jump_does_not_end_on_the_floor_that_it_leaves():
    assert set(side_crowds.trial(332, "dynamic")) == {"reached"}


@pytest.mark.parametrize("seed", [3013, 3167, 3284, 3320])
def test_one_who_is_walking_out_of_a_landing_does_not_wait_for_whoever_is_to_land_there(seed):
    assert set(side_crowds.trial(seed, "kinematic")) == {"reached"}
