"""Flights that someone above would cut short."""

from itertools import pairwise

import pytest
from pymunk import Body


@pytest.fixture(params=[30, 60, 120])
def game(make_game, request):
    return make_game(rate=request.param)


@pytest.mark.parametrize("at", [374, 380, 405])
@pytest.mark.parametrize(("feet", "up"), [(0, 520), (110, 0), (260, 0)])
def test_it_does_not_jump_a_pit_at_one_who_is_coming_straight_down_on_the_far_brink(
    game, mover, at, feet, up
):
    walks = []
    for k, start in enumerate(range(170, 290, 20)):
        x = 2000 * k
        game.ground(x, x + 300, x + 370, x + 900)
        game.sentry(x + at, feet).body.velocity = game.at(0, up)
        walks.append(game.send(game.walker(mover, x + start), x + 600, 14))
    arrived = game.play(*walks, seconds=7)
    assert not [walk for walk in walks if walk.agent in game.fallen]
    assert arrived


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(("above", "below"), [(514, 488), (449, 449), (500, 500), (470, 490), (545, 530)])
def test_it_does_not_keep_jumping_at_one_who_stands_overhead(game, mover, way, above, below):
    game.ground(0, 1000)
    game.box(440, 46, 560, 54, one_way=True)
    game.walker("dynamic", above, 54), game.walker("dynamic", below)
    guard = game.walker(mover, 500 - 200 * way)
    assert game.play(game.send(guard, 500 + 200 * way, 14), seconds=9)
    assert take_offs(game.trails[guard]) <= 3


def take_offs(trail):
    heights = [y for _, y in trail]
    return sum(a < 24 <= b for a, b in pairwise(heights))


@pytest.mark.parametrize("kind", [Body.DYNAMIC, Body.KINEMATIC], ids=["dynamic", "kinematic"])
@pytest.mark.parametrize("bobs", [0, 25])
def test_it_does_not_wait_for_one_who_hovers_high_over_its_landing(game, mover, kind, bobs):
    game.ground(0, 300, 370, 900)
    guard = game.walker(mover, 200)
    gait = game.gait(flies=True) if kind == Body.DYNAMIC else None
    bat = game.world.add(game.body(380, 200, kind=kind, size=(18, 18)), team="bats", gait=gait)
    if gait:
        game.play(game.send(bat, 380, 180))

    def bob():
        if bobs:
            bat.body.velocity = game.at(0, bobs * (-1) ** int(2 * game.world.time))

    assert game.play(game.send(guard, 600, 14), seconds=4, each_frame=bob)


@pytest.mark.parametrize("height", [45, 65, 85])
@pytest.mark.parametrize("way", [1, -1])
def test_it_does_not_jump_a_pit_into_the_way_of_a_flyer(game, mover, height, way):
    walks, pairs = [], []
    for k, ahead in enumerate(range(-60, 61, 20)):
        x = 3000 * k
        game.ground(x - 200, x + 300, x + 380, x + 900)
        guard = game.walker(mover, x + 150)
        bat = game.actor(
            x + 340 - way * (240 + ahead), height, game.gait(200, flies=True), form="disc", size=(14, 14)
        )
        walks += game.send(guard, x + 600, 14), game.send(bat, x + 340 + way * 500, height + 7)
        pairs.append((guard, bat))
    assert game.play(*walks, seconds=8) and not game.fallen
    for guard, bat in pairs:
        for (x, y), (bat_x, bat_y) in zip(game.trails[guard], game.trails[bat], strict=True):
            assert abs(x - bat_x) > 16 or abs(y - bat_y) > 21
