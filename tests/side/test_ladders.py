"""A link that the game carries bodies along, alone and in a queue."""

import itertools

import numpy as np
import pymunk
import pytest

from benchmarks import side_ladder
from benchmarks.platforms import ONE_WAY
from physics_bridge.versions import on_collision
from tests.side.climbing import Climbing


class Ladder(Climbing):
    def __init__(self, game, near=0.01):
        super().__init__(near)
        game.ground(-100, 400)
        game.box(100, 142, 400, 150, one_way=True)
        game.world.link(game.at(150, 14), game.at(150, 164.2), "ladder")


@pytest.mark.parametrize("near", [0.01, 0.4])
@pytest.mark.parametrize("pause", [None, 0.2, 2], ids=["at once", "after a cancel", "from the top"])
@pytest.mark.parametrize("mover", ["dynamic", "kinematic", "obedient"])
def test_a_walk_ordered_on_a_ladder_goes_on_from_its_end(game, mover, pause, near):
    ladder = Ladder(game, near)
    guard = game.walker(mover, 100, uses={"ladder": ladder.start})
    first = game.send(guard, 300, 164)
    game.idle(1, ladder.carry)
    assert first.state == "on a link"
    if pause:
        first.cancel()
        game.idle(pause, ladder.carry)
    assert game.play(game.send(guard, 350, 164), each_frame=ladder.carry, seconds=3)
    game.idle(1, ladder.carry)
    assert game.where(guard) == pytest.approx((350, 164), abs=3)
    assert ladder.climbs == 1


def test_one_whom_the_game_drops_from_a_ladder_soon_walks_again(game):
    ladder = Ladder(game)
    guard = game.walker("dynamic", 100, uses={"ladder": ladder.start})
    game.send(guard, 300, 164)
    game.idle(1, ladder.carry)
    ladder.climbing.clear()
    assert game.play(game.send(guard, 50, 14), seconds=2)


def queue_at(game, mover, *trips, **gait):
    """Each trip is from x on one floor to x on the other, and up if it says so."""
    ladder = Ladder(game)

    def holds(arbiter, *_):
        return arbiter.normal.dot(game.up) > 0.5 and arbiter.shapes[1].body not in ladder.climbing

    on_collision(game.space, ONE_WAY, begin=lambda *_: True, pre_solve=holds)
    game.ground(400, 700)
    game.box(400, 142, 700, 150, one_way=True)
    guards = [
        game.walker(mover, x, 0 if up else 150, drop=90, uses={"ladder": ladder.start}, **gait)
        for x, _, up in trips
    ]
    return ladder, [
        game.send(guard, x, 164 if up else 14) for guard, (_, x, up) in zip(guards, trips, strict=True)
    ]


@pytest.mark.parametrize("mover", ["dynamic", "kinematic", "obedient"])
@pytest.mark.parametrize(
    "trips",
    [
        [(50, 300, True), (250, -50, False)],
        [(150, 300, True), (150, -50, False)],
        [(100, 600, True), (200, 520, True), (70, 440, True), (230, 360, True), (40, 280, True)],
        [
            (60, 600, True),
            (220, 520, True),
            (300, 440, True),
            (230, -80, False),
            (290, 400, False),
            (350, -20, False),
        ],
    ],
    ids=["head on", "from its two ends", "from both sides", "three each way"],
)
def test_bodies_take_a_ladder_one_at_a_time(game, mover, trips):
    ladder, walks = queue_at(game, mover, *trips)

    def carry():
        assert sum(abs(game.pixels(body.position)[1] - 89) < 70 for body in ladder.climbing) <= 1
        ladder.carry()

    assert game.play(*walks, each_frame=carry, seconds=40)
    assert ladder.climbs == len(trips)
    for ours, theirs in itertools.combinations(map(np.array, game.trails.values()), 2):
        assert (np.abs(ours - theirs) / (18, 28)).max(axis=1).min() > 0.7


@pytest.mark.parametrize("mover", ["dynamic", "kinematic", "obedient"])
def test_a_queue_that_starts_packed_steps_back_to_leave_room_to_land_between_any_two(game, mover):
    waiting = [
        (150 + side * (40 + 22 * k), 600 - 40 * k - 20 * side, True) for k in range(2) for side in (-1, 1)
    ]
    ladder, walks = queue_at(game, mover, (150, 400, False), (150, 680, True), *waiting)
    game.idle(2.5)  # The game is slow to begin the first climb.
    places = sorted(game.pixels(walk.agent.position)[0] for walk in walks[2:])
    assert np.diff(places).min() > 3 * 18
    assert game.play(*walks, each_frame=ladder.carry, seconds=60)


@pytest.mark.parametrize(("seed", "mover"), [(7, "dynamic"), (1, "kinematic"), (5, "driven")])
def test_five_each_way_all_get_past_each_other_at_a_ladder(seed, mover):
    assert side_ladder.trial(seed, mover, each_way=5) == ["reached"] * 10


@pytest.mark.parametrize("mover", ["dynamic", "kinematic", "obedient"])
@pytest.mark.parametrize("turned", [False, True], ids=["left alone", "turned in every frame"])
@pytest.mark.parametrize(
    "trips",
    [
        [(250, 500, True), (300, 400, False)],
        [(250, 500, True), (300, 420, True), (300, 400, False)],
        [(250, 500, True), (50, 420, True), (300, 400, False), (340, -50, False)],
    ],
    ids=["one each way", "two behind each other", "from both sides"],
)
def test_those_who_cannot_be_jumped_over_wait_on_the_other_side_of_the_ladder(game, mover, turned, trips):
    ladder, walks = queue_at(game, mover, *trips, jump=0)

    def carry():
        ladder.carry()
        for walk in walks if turned else ():
            walk.goal = walk.goal

    assert game.play(*walks, each_frame=carry, seconds=25)
    assert ladder.climbs == len(trips)


@pytest.mark.parametrize("x", [150, 100])
def test_one_who_is_given_a_new_walk_in_every_frame_still_takes_the_ladder(game, x):
    ladder, (walk,) = queue_at(game, "kinematic", (x, 300, True))
    game.idle(5, lambda: (ladder.carry(), game.send(walk.agent, 300, 164)))
    assert game.where(walk.agent) == pytest.approx((300, 164), abs=4)


def test_of_two_who_cannot_jump_the_one_with_farther_to_go_climbs_first(game):
    ladder, walks = queue_at(game, "dynamic", (110, 300, True), (200, 500, True), jump=0)
    assert game.play(*walks, each_frame=ladder.carry)


def test_all_of_a_shuttle_that_cannot_jump_get_their_turns(game):
    trips = [(x, 400, True) for x in (50, 250)] + [(x, 330, False) for x in (250, 330)]
    ladder, walks = queue_at(game, "kinematic", *trips, jump=0)
    game.box(-100, 142, 100, 150, one_way=True)
    arrivals = [0] * len(walks)

    def shuttle():
        ladder.carry()
        for number, walk in enumerate(walks):
            if walk.done:
                assert walk.arrived, walk
                arrivals[number] += 1
                is_up = game.where(walk.agent)[1] > 100
                walks[number] = game.send(walk.agent, *((330, 14) if is_up else (400, 164)))

    game.idle(70, shuttle)
    assert min(arrivals) >= 1


def test_bodies_that_do_not_collide_share_a_ladder(game):
    ladder, walks = queue_at(game, "kinematic", *((100 - 20 * k, 300, True) for k in range(6)))
    for walk in walks:
        next(iter(walk.agent.body.shapes)).filter = pymunk.ShapeFilter(group=1)
    assert game.play(*walks, each_frame=ladder.carry, seconds=4.5)


def test_one_who_queues_says_whom_it_waits_for(game):
    ladder, (first, second) = queue_at(game, "kinematic", (130, 300, True), (230, -50, False))
    game.idle(1.2, ladder.carry)
    assert (first.state, second.state, second.waits_for) == ("on a link", "waiting", first.agent)


def test_a_rider_holds_no_place_at_the_next_link_of_its_route(game):
    ladder, (climber,) = queue_at(game, "kinematic", (250, -50, False))
    game.box(600, 292, 700, 300)
    game.world.link(game.at(650, 314), game.at(650, 14), "lift", length=3000)
    uses = {"ladder": ladder.start, "lift": lambda *_: None}
    rider = game.send(game.walker("kinematic", 650, 300, drop=90, uses=uses), 300, 164)
    assert game.play(climber, each_frame=ladder.carry, seconds=4)
    assert rider.state == "on a link"


@pytest.mark.parametrize("mover", ["dynamic", "kinematic"])
def test_after_a_load_a_body_on_a_ladder_is_still_the_games_and_the_ladder_is_taken(game, mover):
    ladder, walks = queue_at(game, mover, (130, 600, True), (300, -50, False))
    game.idle(0.8, ladder.carry)
    game.world.load(game.world.save())
    again = [game.world.walk(walk.agent, walk.goal) for walk in walks]

    def carry():
        assert sum(abs(game.pixels(body.position)[1] - 89) < 70 for body in ladder.climbing) <= 1
        ladder.carry()

    assert game.play(*again, each_frame=carry)
    assert ladder.climbs == 2


@pytest.mark.parametrize("x", [150, 156])
def test_an_idle_teammate_on_a_ladders_foot_makes_way_first(game, x):
    ladder, (walk,) = queue_at(game, "kinematic", (50, 400, True))
    game.walker("kinematic", x)
    assert game.play(walk, each_frame=ladder.carry)
    ours, theirs = map(np.array, game.trails.values())
    assert (np.abs(ours - theirs) / (18, 28)).max(axis=1).min() > 0.85


def test_a_walk_names_whoever_stands_on_a_ladders_far_end(game):
    ladder, (walk,) = queue_at(game, "kinematic", (50, 400, True))
    thief = game.sentry(150, 150)
    assert not game.play(walk, each_frame=ladder.carry)
    assert walk.reason.endswith(f"{thief!r} is on its far end")
