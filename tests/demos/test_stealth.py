import os
import subprocess
import sys
from pathlib import Path

import pytest
import shapely
from pymunk import Vec2d

from demos.clock import DT, FPS
from demos.stealth import ai, level
from demos.stealth.game import RADIUS, Game

STORY = [
    "hears a noise",
    "investigates",
    "sees the player",
    "alerts the others",
    "fights",
    "takes cover",
    "loses the player",
    "searches",
]

REPLAY = """
import sys
from demos.stealth.game import Game
game = Game(seed=5)
for _ in range(14 * 60):
    game.step(1 / 60)
print(*game.log, *(thing.position for thing in game.world.things), sep="\\n")
assert "pygame" not in sys.modules
"""


def play(game, seconds):
    for _ in range(round(seconds * FPS)):
        game.step(DT)


def stages(game, guard):
    return [entry.what for entry in game.log if entry.who is guard]


def in_order(wanted, happened):
    rest = iter(happened)
    return all(stage in rest for stage in wanted)


def by_hand(at):
    game = Game()
    game.script = None
    game.player.thing.body.position = at
    return game


@pytest.fixture(scope="module", params=range(2))
def played(request):
    game = Game(request.param)
    play(game, 22)
    return game


def test_one_guard_goes_through_every_stage_in_order(played):
    assert any(in_order(STORY, stages(played, guard)) for guard in played.guards)


def test_guards_that_saw_nothing_come_when_called(played):
    first_call = next(entry.time for entry in played.log if entry.what == "alerts the others")
    answers = [entry for entry in played.log if entry.what == "answers the call"]
    assert answers
    assert answers[0].time >= first_call
    earlier = [
        entry.what for entry in played.log if entry.who is answers[0].who and entry.time < answers[0].time
    ]
    assert "sees the player" not in earlier


def test_the_player_is_shot_at_and_gets_away_behind_the_door(played):
    assert played.player.hits
    assert not played.door.sensor
    assert played.player.thing.position.x < played.door.a.x


def test_guards_never_walk_into_a_wall():
    game = Game()
    walls = shapely.union_all([shapely.box(*wall.bb) for wall in game.walls])
    for _ in range(80):
        play(game, 0.2)
        assert (
            shapely.distance(walls, shapely.points([guard.position for guard in game.guards])).min()
            > RADIUS - 3
        )


@pytest.mark.parametrize("sneaking", [False, True])
def test_running_is_heard_through_a_wall_and_sneaking_is_not(sneaking):
    game = by_hand((45, 255))
    listener = game.guards[2]
    listener.body.position = level.BEATS[2][0]
    game.player.heading, game.player.sneaking = Vec2d(1, 0), sneaking
    play(game, 1.5)
    assert ("hears a noise" in stages(game, listener)) is not sneaking


def test_the_door_stops_the_player_and_the_guards_walks_until_it_is_opened():
    game = by_hand((225, 120))
    game.player.heading, game.player.sneaking = Vec2d(1, 0), True
    play(game, 1)
    assert game.player.thing.position.x < game.door.a.x
    assert game.world.path(game.guards[0], game.player.thing) is None
    game.player.use_door()
    assert game.world.path(game.guards[0], game.player.thing) is not None


def test_the_door_does_not_shut_on_anybody():
    game = by_hand((225, 120))
    game.player.use_door()
    game.guards[0].body.position = game.door.a.interpolate_to(game.door.b, 0.5)
    game.player.use_door()
    assert game.door.sensor


def test_a_guard_that_is_hit_takes_cover_with_a_full_gun():
    game = by_hand((400, 60))
    guard = game.guards[-1]
    guard.body.position = (460, 60)
    game.player.shoot(guard.position)
    play(game, 0.3)
    assert (guard.data.stage, guard.data.ammo) == ("takes cover", ai.MAGAZINE)


def test_one_seed_replays_identically_in_two_processes():
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", REPLAY],
            cwd=Path(__file__).parents[2],
            env={**os.environ, "PYTHONHASHSEED": hash_seed},
            stdout=subprocess.PIPE,
            text=True,
        )
        for hash_seed in "12"
    ]
    first, again = (run.communicate()[0] for run in runs)
    assert [run.returncode for run in runs] == [0, 0]
    assert "takes cover" in first
    assert first == again
