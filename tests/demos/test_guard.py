import math

import pytest
import shapely

from demos.clock import DT, FPS
from demos.guard import ai
from demos.guard.game import RADIUS, WALLS, Game
from eqs import Sight

SCENERY = shapely.union_all([shapely.box(*wall) for wall in WALLS])


def play(game, seconds):
    for _ in range(round(seconds * FPS)):
        game.step(DT)
        yield


def play_until(game, what, seconds=15):
    seen = len(game.log)
    for _ in play(game, seconds):
        if any(entry.what == what for entry in game.log[seen:]):
            return
    pytest.fail(f"the guard never {what}:\n{game.brain.outline()}")


def hidden(place, viewer):
    return SCENERY.intersects(shapely.LineString([place, viewer]))


@pytest.mark.parametrize("seed", range(3))
def test_the_guard_reloads_where_neither_intruder_can_see_it(seed):
    game = Game(seed)
    play_until(game, "shoots at")
    assert not all(hidden(game.guard.position, intruder.position) for intruder in game.intruders)
    play_until(game, "reloads")
    known = game.guard.percepts(Sight, hostile=True)
    assert [percept.thing for percept in known] == game.intruders
    for _ in play(game, 1.9):
        assert game.guard.data.ammo == 0
        for percept in known:
            assert hidden(game.guard.position, percept.position)
            assert hidden(game.guard.position, percept.thing.position)
    list(play(game, 0.2))
    assert game.guard.data.ammo == ai.MAGAZINE


def test_the_guard_empties_its_gun_before_each_reload():
    game = Game()
    play_until(game, "reloads")
    play_until(game, "reloads")
    assert [entry.what for entry in game.log] == 2 * (ai.MAGAZINE * ["shoots at"] + ["reloads"])


def test_of_two_intruders_in_view_the_guard_shoots_at_the_nearer():
    game = Game()
    play_until(game, "shoots at")
    play_until(game, "shoots at")
    assert len(game.guard.percepts(Sight, active=True, hostile=True)) == 2
    nearer = min(game.intruders, key=lambda intruder: math.dist(intruder.position, game.guard.position))
    assert game.log[-1].detail.startswith(nearer.name)


def test_with_nobody_to_hide_from_the_guard_reloads_on_the_spot():
    game = Game()
    game.guard.data.ammo = 0
    play_until(game, "reloads", seconds=1)
    list(play(game, 2.1))
    assert game.guard.data.ammo == ai.MAGAZINE


def test_with_nowhere_to_hide_the_guard_reloads_in_the_open_and_fights_on():
    game = Game()
    game.player.body.position, game.heading = (11, RADIUS), 0
    play_until(game, "reloads")
    assert not game.brain.board["cover"]
    play_until(game, "shoots at", seconds=3)


def test_the_player_walks_off_the_ledge_and_jumps_only_from_the_ground():
    game = Game()
    game.heading = -1
    list(play(game, 1.6))
    assert game.player.position.y == pytest.approx(RADIUS, abs=0.1)
    game.heading = 0
    list(play(game, 0.5))
    heights = []
    for _ in play(game, 0.8):
        game.jump()
        heights.append(game.player.position.y)
    assert 2.5 < max(heights) < 3.5
