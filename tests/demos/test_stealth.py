import math
import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import pytest
import shapely
from pymunk import Vec2d

from demos.clock import DT, FPS
from demos.stealth import ai, queries
from demos.stealth.game import RADIUS, Game
from eqs import Hearing, LineOfSight

STORY = [
    "hears a noise",
    "investigates",
    "suspects",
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


class Watched(Game):
    """Notes what a designer would look out for."""

    def __init__(self, seed):
        super().__init__(seed)
        self.awareness, self.searches, self.door_states = set(), [], [False]
        self.staring = dict.fromkeys(self.guards, 0.0)
        self.longest_stare = 0.0
        self.world.observe(self._note)
        for _ in range(260):
            play(self, 0.1)
            self.awareness |= {round(guard.awareness(self.player.thing), 1) for guard in self.guards}
            self.door_states += [self.door.sensor] * (self.door.sensor != self.door_states[-1])
            for guard in self.guards:
                nose = guard.position + Vec2d(3 * RADIUS, 0).rotated(guard.facing)
                at_a_wall = not guard.body.velocity and self.world.path(guard, nose, radius=0) is None
                self.staring[guard] = (self.staring[guard] + 0.1) * at_a_wall
            self.longest_stare = max(self.longest_stare, *self.staring.values())

    def _note(self, result):
        if result and result.query is queries.hiding_place:
            claims = [claim.position for claim in self.world.claims.all() if claim.key == "hiding_place"]
            self.searches.append((queries.unchecked.values(result.agent, [result.position])[0], claims))


@pytest.fixture(scope="module", params=range(2))
def played(request):
    return Watched(request.param)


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


def test_the_player_is_shot_at_and_shuts_the_door_and_a_guard_opens_it(played):
    assert played.player.hits
    assert played.door_states[:4] == [False, True, False, True]
    assert "opens the door" in [entry.what for entry in played.log]


def test_suspicion_grows_by_degrees(played):
    assert len(played.awareness) > 8


def test_searchers_fan_out_and_go_where_nobody_has_looked_of_late(played):
    assert max(len(claims) for _, claims in played.searches) >= 3
    assert min(since for since, _ in played.searches) > 3.99
    assert min(math.dist(*pair) for _, claims in played.searches for pair in combinations(claims, 2)) > 100


def test_no_guard_stares_at_a_wall(played):
    assert played.longest_stare < 1


def test_a_guard_who_is_called_comes_by_a_way_that_the_player_sees_less_of():
    game = by_hand((330, 120))
    guard, player = game.guards[10], game.player.thing
    guard.body.position = (800, 120)  # In plain view, down the hall.
    guard.remember(player)
    spot = queries.flank.run(guard).position

    def seen_length(**avoid):
        way = shapely.LineString(game.world.path(guard, spot, **avoid))
        steps = shapely.get_coordinates(way.interpolate(range(0, int(way.length), 5)))
        return 5 * LineOfSight(player).values(guard, steps).sum()

    assert seen_length(avoid=queries.unseen) < 0.6 * seen_length()


def test_a_saved_game_goes_on_in_a_new_one_with_the_guards_still_on_the_hunt(played):
    game = Game()
    game.load(played.save())
    for old, new in zip(played.guards, game.guards, strict=True):
        assert (new.position, new.facing) == (old.position, old.facing)
        assert [each.position for each in new.percepts()] == [each.position for each in old.percepts()]
    play(game, 0.1)
    assert "loses the player" in [entry.what for entry in game.log]


def test_guards_never_walk_into_a_wall():
    game = Game()
    walls = shapely.union_all([shapely.box(*wall.bb) for wall in game.walls])
    for _ in range(80):
        play(game, 0.2)
        assert (
            shapely.distance(walls, shapely.points([guard.position for guard in game.guards])).min()
            > RADIUS - 3
        )


@pytest.mark.parametrize(("door_open", "sneaking", "heard"), [(1, 0, True), (0, 0, False), (1, 1, False)])
def test_running_is_heard_round_the_open_door_but_not_through_walls(door_open, sneaking, heard):
    game = by_hand((225, 230))
    listener = game.guards[-1]
    listener.body.position, game.door.sensor, game.brains = (300, 170), bool(door_open), []
    game.player.heading, game.player.sneaking = Vec2d(0, -1), sneaking
    play(game, 0.6)
    assert listener.perceives(Hearing) == heard


def test_the_door_stops_the_player_but_a_guards_route_goes_through_it():
    game = by_hand((225, 120))
    game.player.heading, game.player.sneaking = Vec2d(1, 0), True
    play(game, 1)
    assert game.player.thing.position.x < game.door.a.x
    assert game.world.path(game.player.thing, game.guards[0]) is None
    assert game.world.path(game.guards[0], (200, 120)) is not None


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
