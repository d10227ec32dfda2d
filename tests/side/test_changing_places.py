"""Those who cannot jump over each other change places at a ladder."""

import copy
import itertools

import numpy as np
import pytest

from benchmarks import side_ladder
from benchmarks.platforms import ONE_WAY
from physics_bridge.versions import on_collision
from tests.side.climbing import Climbing

LADDER, SHELF = 150, 150
MOVERS = "dynamic", "kinematic", "obedient"


class Yard(Climbing):
    """A ladder from the ground to a shelf. A place is (x, 0) on the one, or (x, SHELF) on the other."""

    def __init__(self, game, ground=(-100, 700), shelf=(140, 700)):
        super().__init__()
        self.game = game
        game.ground(*ground)
        game.box(shelf[0], SHELF - 8, shelf[1], SHELF, one_way=True)
        game.world.link(game.at(LADDER, 14), game.at(LADDER, SHELF + 14.2), "ladder")
        on_collision(game.space, ONE_WAY, begin=lambda *_: True, pre_solve=self._holds)

    def _holds(self, arbiter, *_):
        return arbiter.normal.dot(self.game.up) > 0.5 and arbiter.shapes[1].body not in self.climbing

    def guard(self, x, feet=0, mover="kinematic", jump=0, **options):
        return self.game.walker(mover, x, feet, jump=jump, drop=90, uses={"ladder": self.start}, **options)

    def send(self, guard, x, feet=0):
        return self.game.send(guard, x, feet + 14)

    def play(self, *walks, seconds=30):
        """Until those who made way are back, too."""
        arrived = self.game.play(*walks, each_frame=self.carry, seconds=seconds)
        self.game.play(*self.game.world.steering.walks.values(), each_frame=self.carry)
        return arrived

    def until_giving_way(self, guard):
        while not ((walk := self.game.world.walk_of(guard)) and walk.state == "giving way"):
            assert self.game.world.time < 5
            self.game.idle(1 / 60, self.carry)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("start", [(50, 0), (300, 0), (220, SHELF)], ids=["left", "right", "on the shelf"])
def test_teammates_who_have_stopped_on_a_shelf_clear_it_by_the_ladder_and_go_back(game, mover, start):
    yard = Yard(game)
    idlers = [yard.guard(x, SHELF, mover) for x in (280, 340)]
    assert yard.play(yard.send(yard.guard(*start, mover), 500, SHELF))
    assert np.array([game.where(each) for each in idlers]) == pytest.approx(
        np.array([(280, 164), (340, 164)]), abs=3
    )
    for ours, theirs in itertools.combinations(map(np.array, game.trails.values()), 2):
        assert (np.abs(ours - theirs) / (18, 28)).max(axis=1).min() > 0.85


def test_nobody_climbs_to_make_way_who_can_cross_to_the_ladders_other_side(game):
    yard = Yard(game, shelf=(-100, 700))
    yard.guard(280, SHELF)
    assert yard.play(yard.send(yard.guard(50), 500, SHELF))
    assert yard.climbs == 1


@pytest.mark.parametrize("mover", MOVERS)
def test_two_who_meet_on_a_floor_go_to_a_ladder_to_pass(game, mover):
    yard = Yard(game)
    assert yard.play(yard.send(yard.guard(400, 0, mover), 650), yard.send(yard.guard(600, 0, mover), 300))


def test_jumpers_under_a_low_ceiling_change_places_too(game):
    yard = Yard(game)
    game.box(170, SHELF + 40, 700, 400)
    yard.guard(280, SHELF, jump=80)
    assert yard.play(yard.send(yard.guard(50, jump=80), 500, SHELF))


@pytest.mark.parametrize(("seed", "mover"), [(1, "kinematic"), (3, "dynamic"), (5, "driven"), (6, "dynamic")])
def test_six_who_cannot_jump_reach_goals_anywhere_on_two_floors(seed, mover):
    assert side_ladder.trial_with_no_jump(seed, mover, walkers=6) == ["reached"] * 6


@pytest.mark.parametrize(("seed", "mover"), [(1063, "kinematic"), (1085, "driven")])
def test_jumpers_whose_goals_lie_among_those_who_wait_all_arrive(seed, mover):
    assert side_ladder.trial(seed, mover, each_way=5) == ["reached"] * 10


def test_with_no_room_to_pass_a_walk_soon_names_who_is_in_the_way(game):
    yard = Yard(game, ground=(140, 700))
    game.box(100, 0, 140, 400)
    idler = yard.guard(280, SHELF)
    assert not yard.play(walk := yard.send(yard.guard(300), 500, SHELF), seconds=5)
    assert repr(idler) in walk.reason
    assert game.where(idler)[0] == pytest.approx(280, abs=1)


@pytest.mark.parametrize("options", [{"team": "thieves"}, {"yields": False}], ids=["enemy", "steadfast"])
def test_only_a_teammate_whose_gait_yields_is_sent_to_change_places(game, options):
    yard = Yard(game)
    idler = yard.guard(280, SHELF, **options)
    assert not yard.play(walk := yard.send(yard.guard(50), 500, SHELF), seconds=5)
    assert repr(idler) in walk.reason
    assert {round(x) for x, _ in game.trails[idler]} == {280}


def test_those_who_are_sent_to_one_place_do_not_fetch_each_other_back(game):
    yard = Yard(game)
    assert yard.play(*(yard.send(yard.guard(250 + 90 * k), 400, SHELF) for k in range(5)))
    assert yard.climbs == 5


@pytest.mark.parametrize("end", [200, 260], ids=["room for one", "room for three"])
def test_on_a_short_shelf_nobody_is_passed_over_by_a_steady_stream(game, end):
    yard = Yard(game, shelf=(140, end))
    walks = [yard.send(yard.guard(250 + 45 * k), end - 12, SHELF) for k in range(4)]
    waiting = set(range(4))
    while waiting:
        assert game.world.time < 60
        game.idle(1 / 60, yard.carry)
        for number, walk in enumerate(walks):
            if walk.done:
                assert walk.arrived, walk
                waiting.discard(number)
                is_up = game.where(walk.agent)[1] > 100
                walks[number] = yard.send(walk.agent, *((230, 0) if is_up else (end - 12, SHELF)))


def test_one_who_waits_for_others_to_pass_stands_still_though_its_target_moves(game):
    yard = Yard(game, ground=(-100, 3000))
    runner, follower = yard.guard(1500), yard.guard(280, SHELF)
    yard.send(runner, 2900)
    walk = game.world.walk(follower, runner)
    assert yard.play(walk, *(yard.send(yard.guard(x), 700 - x, SHELF) for x in (200, 250, 300)))
    steps = np.diff([x for x, _ in game.trails[follower]])
    assert np.count_nonzero(np.diff(np.sign(steps[np.abs(steps) > 0.1]))) <= 4


def test_those_who_follow_a_teammate_end_up_behind_it(game):
    yard = Yard(game)
    leader = yard.guard(400)
    yard.guard(280, SHELF)
    walks = [game.world.walk(yard.guard(x), leader) for x in (-50, 600)]
    assert yard.play(yard.send(leader, 600, SHELF), *walks, seconds=40)


@pytest.mark.parametrize("change", ["cancel", "remove", "turn"])
def test_one_who_was_changing_places_goes_back_if_the_other_no_longer_comes(game, change):
    yard = Yard(game)
    idler, guard = yard.guard(280, SHELF), yard.guard(50)
    walk = yard.send(guard, 500, SHELF)
    yard.until_giving_way(idler)
    game.idle(0.3, yard.carry)
    if change == "turn":
        walk.goal = game.at(-50, 14)
    elif change == "cancel":
        walk.cancel()
    else:
        game.space.remove(guard.body, *guard.body.shapes)
        game.world.remove(guard)
    yard.play(walk)
    assert game.where(idler) == pytest.approx((280, 164), abs=3)
    assert max(y for _, y in game.trails[guard]) < 20


def test_changing_places_goes_on_in_a_copy_of_the_world(game):
    yard = Yard(game)
    idler, walk = yard.guard(280, SHELF), yard.send(yard.guard(50), 500, SHELF)
    yard.until_giving_way(idler)
    other, walk = copy.deepcopy((yard, walk))
    assert other.play(walk)


@pytest.mark.parametrize("mover", MOVERS)
@pytest.mark.parametrize("every", [1, 15])
def test_those_who_are_sent_anew_to_about_the_same_places_still_get_past_each_other(game, mover, every):
    yard = Yard(game)
    goals = {yard.guard(250, 0, mover): 450, yard.guard(400, 0, mover): 50}
    walks = [yard.send(guard, goal) for guard, goal in goals.items()]
    while not all(walk.done for walk in walks):
        assert game.world.time < 30
        off = 3 * np.sin(40 * game.world.time)
        walks = [walk if walk.done else yard.send(walk.agent, goals[walk.agent] + off) for walk in walks]
        game.idle(every / 60, yard.carry)
    assert all(walk.arrived for walk in walks)
