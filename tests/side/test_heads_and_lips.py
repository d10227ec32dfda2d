"""Coming down among others, and ground that a game's own controller runs into."""

import itertools
import random

import numpy as np
import pytest

from eqs import Budget, Distance, EnvQuery, Filter, Param, PathDistance, Places, still_valid


@pytest.mark.parametrize("seed", range(40))
def test_one_who_drops_from_a_low_ledge_among_others_neither_overlaps_nor_trembles(game, seed):
    draw = random.Random(seed)
    game.ground(0, 800)
    game.box(360, 30, 430, 34, one_way=True)
    starts = [(draw.uniform(370, 420), 34), *((x, 0) for x in draw.sample(range(300, 500, 22), 2))]
    goals = draw.sample([60, 120, 180, 640, 690, 740], 3)
    walks = [game.send(game.walker("kinematic", *at), x, 14) for at, x in zip(starts, goals, strict=True)]
    assert game.play(*walks, seconds=40)
    trails = list(map(np.array, game.trails.values()))
    for ours, theirs in itertools.combinations(trails, 2):
        assert (np.abs(ours - theirs) / (18, 28)).max(axis=1).min() > 0.8
    for moves in (np.diff(trail[:, 0]) for trail in trails):
        assert (moves[1:] * moves[:-1] < -0.5).sum() < 10


@pytest.mark.parametrize("speed", [170, 240])
def test_a_controller_that_sets_the_velocity_hops_up_stairs_rather_than_dig_into_them(game, speed):
    game.ground(0, 300)
    for k in range(14):
        game.box(300 + 15 * k, -60, 315 + 15 * k + 200 * (k == 13), 7 * (k + 1))
    guard = game.walker("obedient", 270)
    assert game.play(game.send(guard, 600, 112, speed=speed))
    x, y = np.array(game.trail).T
    assert (np.clip(np.ceil((x - 300) / 15), 0, 14) * 7 - (y - 14)).max() < 8


@pytest.mark.parametrize("height", [0, 70, 120])
def test_a_pick_made_in_mid_air_is_checked_from_about_there_and_not_from_where_the_agent_has_gone(
    game, height
):
    game.ground(0, 800)
    guard = game.walker("dynamic", 100, height)
    result = EnvQuery(Places(game.at(700, 14))).filter(PathDistance(), Filter.at_least(200)).run(guard)
    assert game.play(game.world.walk(guard, result))
    assert result.still_valid()


@pytest.mark.parametrize("budget", [None, Budget(items=1)], ids=["at once", "in slices"])
@pytest.mark.parametrize("velocity", [(0, 0), (0, 100), (150, 400), (-150, 400), (160, -200)])
def test_a_pick_made_on_no_floor_keeps_the_very_distance_that_it_had(game, velocity, budget):
    game.ground(-300, 800)
    game.box(110, 122, 400, 130, one_way=True)
    guard = game.walker("dynamic", 100, 90, drop=200)
    guard.body.velocity, game.world.budget = game.at(*velocity), budget
    goal, walk = game.at(150, 14), PathDistance(avoid={Distance(to=(0, 0)): 1e-4})
    cost = walk.values(guard, [goal]).item()
    query = EnvQuery(Places(goal)).filter(walk, Filter.range(0.99 * cost, 1.01 * cost))
    request = game.world.request(query, guard)
    game.world.update(0)
    while not request.done:
        game.frame()
    assert request.result
    game.world.budget, checks = None, []
    assert game.play(
        game.world.walk(guard, goal), each_frame=lambda: checks.append(request.result.still_valid())
    )
    assert all(checks)


def test_results_of_one_jump_are_each_checked_from_their_own_place(game):
    game.ground(-300, 800)
    guard, results = game.walker("dynamic", 100, 20), []
    guard.body.velocity = game.at(150, 500)
    for _ in range(3):
        cost = PathDistance().values(guard, [game.at(600, 14)]).item()
        query = EnvQuery(Places(game.at(600, 14))).filter(
            PathDistance(), Filter.range(cost - 1, Param("most"))
        )
        results += [query.run(guard, most=cost + 1)]
        game.idle(0.2)
    game.idle(1)
    assert still_valid(results) == [True] * 3


def test_a_pick_made_on_a_bridge_stays_valid_when_that_falls_behind_the_agent(game):
    game.ground(0, 100, 400, 800)
    game.box(100, -420, 400, -400)
    bridge = game.box(100, -10, 400, 0)
    guard = game.walker("dynamic", 250)
    game.idle(0.2)
    result = EnvQuery(Places(game.at(700, 14))).filter(PathDistance(), Filter.at_least(0)).run(guard)
    assert game.play(game.world.walk(guard, result))
    game.space.remove(bridge)
    assert result.still_valid()


def test_a_jump_is_made_to_a_post_whose_top_is_just_under_a_platform_that_is_too_high(make_level, kind):
    level = make_level("pixels")
    level.box(170, -10, 286, 0)
    level.box(391, 0, 440, 63.8)
    level.box(351, 48, 411, 65.8, one_way=True)
    guard = level.actor(270, 0, level.gait(203, jump=65.7), kind=kind, size=(24, 40))
    assert level.distance(guard, 430, 84) > 0
    assert level.play(level.send(guard, 430, 84))


def test_a_rise_that_the_game_gave_a_kinematic_walker_ends_when_the_game_stops_it_dead(game):
    game.ground(0, 2000)
    guard = game.walker("kinematic", 100)
    guard.body.velocity = game.at(0, 60)
    game.idle(0.5)
    walk = game.send(guard, 900, 14)
    game.idle(0.3)
    guard.body.velocity = 0, 0
    assert game.play(walk, seconds=8)
    assert max(y for _, y in game.trail) < 80
