"""Under a low ceiling nobody can be jumped over, so one of two has to get off the other's route."""

import copy
import math

import pytest

from benchmarks import side_crowds
from physics_bridge import Inside


@pytest.fixture
def tunnel(game):
    """It runs from 200 to 400, with open ground on both sides and a shelf over each mouth."""
    game.ground(-200, 800)
    game.box(200, 40, 400, 400)
    game.box(90, 50, 130, 60, one_way=True)
    game.box(470, 50, 510, 60, one_way=True)
    return game


def test_an_idle_teammate_clears_a_tunnel_and_goes_back(tunnel, mover):
    guard, idler = tunnel.walker(mover, 150), tunnel.walker(mover, 300)
    assert tunnel.play(tunnel.send(guard, 700, 14))
    tunnel.idle(6)
    assert tunnel.where(idler) == pytest.approx((300, 14), abs=3)
    assert not tunnel.fallen and not tunnel.world.steering.walks


def test_two_who_meet_in_a_tunnel_both_arrive(tunnel, mover):
    left, right = tunnel.walker(mover, 150), tunnel.walker(mover, 450)
    walks, states = [tunnel.send(left, 700, 14), tunnel.send(right, -100, 14)], set()
    assert tunnel.play(*walks, seconds=30, each_frame=lambda: states.update(walk.state for walk in walks))
    assert "giving way" in states
    assert [tunnel.where(each)[0] for each in (left, right)] == pytest.approx([700, -100], abs=3)


def test_with_no_place_off_the_route_it_waits_where_it_can_be_jumped_over(game, mover):
    game.ground(-200, 2000)
    game.box(200, 40, 400, 400)
    guard, idler = game.walker(mover, 150), game.walker(mover, 300)
    assert game.play(game.send(guard, 1900, 14), seconds=30)
    assert max(x for x, _ in game.trails[idler]) < 520
    assert game.where(idler) == pytest.approx((300, 14), abs=3)


@pytest.mark.parametrize("mover", ["dynamic", "kinematic"])
def test_one_who_makes_way_beyond_the_others_goal_waits_until_that_one_is_there(tunnel, mover):
    guard, idler = tunnel.walker(mover, 240), tunnel.walker(mover, 300)
    walk, places = tunnel.send(guard, 440, 14), []
    assert tunnel.play(walk, each_frame=lambda: places.append(tunnel.where(idler)[0]))
    assert places[-1] == pytest.approx(max(places), abs=3)


def test_one_who_makes_way_still_passes_its_waypoints(tunnel):
    left, right = tunnel.walker("dynamic", 150), tunnel.walker("dynamic", 450)
    walks = [
        tunnel.world.walk(left, [tunnel.at(760, 14), tunnel.at(700, 14)]),
        tunnel.world.walk(right, [tunnel.at(-160, 14), tunnel.at(-100, 14)]),
    ]
    assert tunnel.play(*walks, seconds=30)
    assert max(x for x, _ in tunnel.trails[left]) > 740 and min(x for x, _ in tunnel.trails[right]) < -140


@pytest.mark.parametrize("options", [{"team": "thieves"}, {"yields": False}], ids=["enemy", "steadfast"])
def test_only_a_teammate_whose_gait_yields_makes_way(tunnel, options):
    guard, idler = tunnel.walker("dynamic", 150), tunnel.walker("dynamic", 300, **options)
    assert not tunnel.play(walk := tunnel.send(guard, 700, 14))
    assert repr(idler) in walk.reason
    assert tunnel.where(idler)[0] == pytest.approx(300, abs=1)


def test_nobody_makes_way_by_a_drop_that_has_no_way_back(game):
    game.box(0, 200, 400, 220)
    game.box(0, 260, 460, 400)
    game.box(-20, 200, 0, 400)
    game.ground(-200, 800)
    guard, idler = game.walker("dynamic", 100, feet=220), game.walker("dynamic", 300, feet=220)
    assert not game.play(game.send(guard, 700, 14))
    assert game.where(idler) == pytest.approx((300, 234), abs=1)


def test_nobody_makes_way_into_what_it_avoids(tunnel):
    fire = tunnel.box(460, 55, 520, 120)
    fire.sensor = True
    guard, idler = (
        tunnel.walker("dynamic", 150),
        tunnel.walker("dynamic", 300, avoid={Inside(fire): math.inf}),
    )
    assert tunnel.play(tunnel.send(guard, 700, 14))
    assert not any(460 < x < 520 and y > 55 for x, y in tunnel.trails[idler])


@pytest.mark.parametrize("end", ["cancel", "remove"])
def test_one_who_makes_way_goes_back_if_the_other_no_longer_comes(tunnel, end):
    guard, idler = tunnel.walker("kinematic", 150), tunnel.walker("kinematic", 300)
    walk = tunnel.send(guard, 700, 14)
    while tunnel.where(idler)[0] < 340:
        tunnel.frame()
    guard.body.position = tunnel.at(0, 14)
    walk.cancel() if end == "cancel" else tunnel.world.remove(guard)
    tunnel.idle(4)
    assert tunnel.where(idler) == pytest.approx((300, 14), abs=3)


def test_making_way_goes_on_in_a_copy_of_the_world(tunnel):
    guard, idler = tunnel.walker("kinematic", 150), tunnel.walker("kinematic", 300)
    walk = tunnel.send(guard, 700, 14)
    while tunnel.where(idler)[0] < 340:
        tunnel.frame()
    other, walk = copy.deepcopy((tunnel, walk))
    assert other.play(walk)


@pytest.mark.parametrize("mover", side_crowds.MOVERS)
def test_nearly_all_arrive_in_levels_where_five_jam_among_platforms(mover):
    seeds = 40, 53, 60, 62, 73, 82, 90, 93, 109, 114, 117, 130  # Without making way, a third of them fail.
    results = [result for seed in seeds for result in side_crowds.trial(seed, mover)]
    assert results.count("reached") >= 0.9 * len(results)


def test_a_jam_that_nobody_can_settle_ends(game):
    game.ground(-2000, 2000)
    game.box(-2000, 40, 2000, 400)
    walks = [game.send(game.walker("dynamic", x), -x, 14) for x in (-140, -100, 100, 140)]
    assert not game.play(*walks, seconds=60)
    assert all(walk.arrived or "no progress" in walk.reason for walk in walks)


@pytest.mark.parametrize("off", [-6, 0, 8, 24])
def test_an_idle_teammate_on_the_goal_steps_back_although_it_cannot_return(game, mover, off):
    game.ground(0, 800)
    guard, idler = game.walker(mover, 500, jump=0), game.walker(mover, 300 + off, jump=0)
    assert game.play(game.send(guard, 300, 14), seconds=6)
    game.idle(5)
    assert game.where(guard)[0] == pytest.approx(300, abs=17)
    assert 255 < game.where(idler)[0] < 300 and not game.world.steering.walks


def test_one_who_only_came_within_range_of_a_place_keeps_nobody_from_it(game, mover):
    game.ground(0, 800)
    archer, guard = game.walker(mover, 450), game.walker(mover, 600)
    game.box(360, 36, 700, 60)
    assert game.play(game.send(archer, 200, 14, within=200))
    assert game.play(game.send(guard, 200, 14))
    assert game.where(guard)[0] == pytest.approx(200, abs=3)
