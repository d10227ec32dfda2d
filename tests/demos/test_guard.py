import math

import pytest
import shapely

from demos.clock import DT, FPS
from demos.guard import ai
from demos.guard.game import Game
from demos.guard.level import LADDER, LAIRS, PIT, RADIUS, WALLS
from eqs import Gait, Sight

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
    for _ in play(game, 1.9):
        assert game.guard.data.ammo == 0
        assert all(hidden(game.guard.position, other.position) for other in (*known, *game.intruders))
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
    game.guard.gait = Gait(4)
    game.player.body.position, game.heading = (9.5, RADIUS), 0
    play_until(game, "reloads")
    assert not game.brain.board["cover"]
    play_until(game, "shoots at", seconds=3)


def test_the_guard_jumps_the_pit_to_take_cover():
    game = Game()
    play_until(game, "shoots at")
    assert game.guard.position[0] > PIT[1]
    play_until(game, "reloads")
    assert game.guard.position[0] < PIT[0]


def test_the_guard_chases_up_the_ladder_and_over_the_planks():
    game = Game()
    game.guard.senses = [Sight(range=2, memory=30)]
    game.guard.remember(game.intruders[1])
    states = {walk.state for _ in play(game, 8) for walk in game.world.steering.walks.values()}
    assert "on a link" in states
    assert game.log[0].detail.startswith("Bo")


def test_the_player_climbs_the_ladder_both_ways_and_comes_back_from_the_pit():
    game = Game()
    game.brain.tick = lambda dt: None
    game.player.body.position, game.heading = LADDER[0], 0
    game.guard.body.position = 4, RADIUS
    for end in reversed(LADDER):
        game.jump()
        list(play(game, 2))
        assert tuple(game.player.position) == pytest.approx(end, abs=0.05)
    game.player.body.position = sum(PIT) / 2, RADIUS
    list(play(game, 1))
    assert tuple(game.player.position) == pytest.approx(LAIRS["Ada"], abs=0.05)


def test_the_player_walks_off_the_ledge_and_jumps_only_from_the_ground():
    game = Game()
    game.brain.tick = lambda dt: None
    game.heading = -1
    list(play(game, 1.4))
    assert game.player.position.y < 2.5
    game.heading, game.player.body.position = 0, (9.5, RADIUS)
    list(play(game, 0.5))
    heights = []
    for _ in play(game, 0.8):
        game.jump()
        heights.append(game.player.position.y)
    assert 2.5 < max(heights) < 3.5
