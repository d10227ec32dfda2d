"""Ordering walks: their goals, their ends, their budget and their copies."""

import copy
import gc
import math
import pickle

import pymunk
import pytest

from behavior import Brain, MoveTo, RunQuery, Sequence, Status
from eqs import Anchor, Budget, Claims, Clearance, EnvQuery, Filter, Gait, Measure, Percepts, Places, Sight
from physics_bridge import Inside
from tests.build import actor, among, disc, empty_world, wall

COPIERS = {"deepcopy": copy.deepcopy, "pickle": lambda value: pickle.loads(pickle.dumps(value))}


def test_near_means_no_wall_between(yard):
    yard.wall((-0.1, 0.1), (-4, 4))
    walk = yard.send((-0.6, 0), (0.6, 0), within=1.5)
    assert not walk.done
    assert yard.play(walk)
    assert walk.agent.position.x > 0


def test_one_who_is_there_has_arrived_at_once(yard):
    assert yard.send((0, 0), (1, 0), within=1.5).arrived


def test_the_world_knows_an_agents_walk_until_it_ends(yard):
    walk = yard.send((0, 0), (3, 0))
    assert yard.world.walk_of(walk.agent) is walk
    assert yard.play(walk)
    assert yard.world.walk_of(walk.agent) is None
    yard.world.walk(walk.agent, (9, 0))
    yard.world.remove(walk.agent)
    assert yard.world.walk_of(walk.agent) is None


def test_a_new_walk_cancels_the_last(yard):
    first = yard.send((0, 0), (9, 0))
    yard.run(1)
    second = yard.world.walk(first.agent, (0, 5))
    assert (first.done, first.arrived, first.reason) == (True, False, "a new walk took its place")
    first.cancel()
    assert yard.play(second)
    assert first.agent.gait == Gait(3)


def test_a_walks_own_speed_does_not_change_a_gait(yard):
    guard = yard.actor((0, 0), gait=Gait(1))
    assert yard.play(yard.world.walk(guard, (6, 0), 6), seconds=1.1)
    assert guard.gait == Gait(1)


def test_a_walks_speed_may_be_assigned(yard):
    walk = yard.world.walk(yard.actor((0, 0), gait=Gait(1)), (30, 0))
    for speed, expected in (6, 6), (None, 1):
        walk.speed = speed
        yard.run(0.5)
        assert walk.agent.body.velocity.x == pytest.approx(expected)


def test_the_rest_of_a_walks_manner_may_be_assigned(yard):
    mud = yard.wall((3, 30), (-9, 9), sensor=True)
    walk = yard.send((0, 0), (33, 0), avoid={Inside(mud): 9})
    yard.run(0.2)
    assert len(walk.route.points) > 2
    walk.avoid, walk.face, walk.within = None, (0, -1000), 25
    assert yard.play(walk, seconds=3)
    assert walk.agent.facing == pytest.approx(-math.pi / 2, abs=0.02)


def test_a_walk_that_is_told_to_come_closer_than_its_route_does_plans_again(yard):
    yard.wall((5, 7), (-1, 1))
    walk = yard.send((0, 0), (5.2, 0), within=2)
    yard.run(0.2)
    walk.within, walk.partial = 0.1, True
    assert not yard.play(walk)
    assert walk.agent.position.x == pytest.approx(4.6, abs=0.1)


def test_what_a_walk_cannot_take_up_is_refused(yard):
    walk = yard.send((0, 0), (3, 0))
    for name, value, error in [
        *(("speed", -5, ValueError), ("speed", "x", TypeError), ("within", -1, ValueError)),
        *(("face", "north", TypeError), ("avoid", {"mud": 2}, TypeError), ("partial", "x", TypeError)),
        *((name, 1, AttributeError) for name in ("state", "position", "sped")),
    ]:
        with pytest.raises(error, match=name):
            setattr(walk, name, value)
    assert yard.play(walk, seconds=1.2)
    walk.speed = 2


def test_a_move_to_overrides_only_what_it_has_functions_for(yard):
    brain = Brain(MoveTo("goal", 1, face=lambda brain: (brain.time, 9)), yard.actor((0, 0)))
    brain.board["goal"] = 30, 0
    brain.tick(1 / 60)
    walk = yard.world.walk_of(brain.agent)
    walk.speed = 5
    brain.tick(1 / 60)
    assert (walk.speed, walk.face) == (5, (brain.time, 9))


def test_taking_a_gait_away_ends_the_walk_and_hands_the_body_back(yard):
    walk = yard.send((0, 0), (9, 0))
    yard.run(1)
    walk.agent.gait = None
    assert (walk.done, walk.agent.body.velocity) == (True, (0, 0))
    walk.agent.body.velocity = 2, 0
    yard.run(1)
    assert walk.agent.body.velocity == (2, 0)


def test_removing_an_agent_ends_its_walk_and_those_that_follow_it(yard):
    walk = yard.send((0, 0), (30, 0))
    chase, watch = yard.send((0, 9), walk.agent), yard.send((0, -9), (3, -9), face=walk.agent)
    yard.run(0.5)
    yard.space.remove(walk.agent.body, *walk.agent.body.shapes)
    assert yard.play(watch)
    assert walk.reason == chase.reason == f"{walk.agent} was removed"


def test_bad_input_is_an_error_at_the_call_and_changes_nothing(yard):
    walk, idle = yard.send((0, 0), (9, 0)), yard.actor((0, 5))
    post = yard.actor((0, 9), kind=pymunk.Body.STATIC)
    for agent, arguments, options, error, words in [
        (walk.agent, [(math.nan, 0)], {}, ValueError, "goal.*nan"),
        (walk.agent, [[(1, 1), (2, math.inf)]], {}, ValueError, "each point of goal"),
        (walk.agent, [[]], {}, ValueError, "empty"),
        (walk.agent, [None], {}, TypeError, "goal"),
        (walk.agent, [disc(yard.world, (5, 5), 0.4, yard.kind)], {}, TypeError, "no thing of this world"),
        (walk.agent, [EnvQuery(Places(Claims())).run(idle)], {}, ValueError, "found nothing"),
        (walk.agent, [(1, 1), 0], {}, ValueError, "speed"),
        (walk.agent, [(1, 1)], {"face": "north"}, TypeError, "face"),
        (walk.agent, [(1, 1)], {"avoid": {"mud": 2}}, TypeError, "avoid"),
        (idle, [(1, 1)], {}, TypeError, "speed is needed"),
        (post, [(1, 1), 3], {}, ValueError, "static"),
    ]:
        with pytest.raises(error, match=words):
            yard.world.walk(agent, *arguments, **options)
    with pytest.raises(ValueError, match="goal"):
        walk.goal = math.nan, 0
    assert (idle.gait, post.gait, walk.goal) == (None, None, (9, 0))
    assert yard.play(walk)


def test_a_body_that_goes_to_nan_ends_its_walk_and_no_other(yard):
    lost, other = yard.send((0, 0), (9, 0)), yard.send((0, 1), (9, 1))
    yard.run(0.5)
    lost.agent.body.position = math.nan, 0
    yard.world.update(1 / 60)
    assert "nowhere" in lost.reason
    lost.agent.body.position = 0, 0
    assert yard.play(other)


@pytest.mark.parametrize("picked", [False, True])
def test_a_walk_to_a_lost_thing_goes_to_where_it_was_seen(yard, picked):
    guard, thief = yard.actor((0, 0), senses=[Sight(9)]), yard.actor((6, 0), team="thieves")
    yard.run(0.5)
    thief.body.position = -20, 0
    yard.run(0.5)
    goal = EnvQuery(Percepts()).run(guard) if picked else guard.percepts()[0]
    assert yard.play(yard.world.walk(guard, goal, 3))
    assert math.dist(guard.position, (6, 0)) < 0.05


@pytest.mark.parametrize("speed", [0, 1.3])
@pytest.mark.parametrize("given", ["body", "the game's object"])
def test_a_walk_to_what_stands_for_a_thing_ends_at_the_thing(yard, given, speed):
    class Player:
        body = yard.actor((8, 0), team="thieves").body
        position = property(lambda self: self.body.position)

    Player.body.velocity = 0, speed
    walk = yard.send((0, 0), Player.body if given == "body" else Player(), face=Player.body)
    assert yard.play(walk, seconds=4)
    assert math.dist(walk.agent.position, Player.body.position) < 0.9
    assert walk.face is yard.things[0]


def test_a_partial_walk_goes_as_near_as_it_can_and_does_not_arrive(yard):
    yard.rooms(0.5)
    walk = yard.send((-9, 4), (3.6, 4), partial=True)
    assert not yard.play(walk)
    assert walk.reason.startswith("no way to (3.6, 4)")
    assert math.dist(walk.agent.position, (-3.4, 4)) < 0.5


@pytest.mark.parametrize("partial", [False, True])
def test_a_gate_that_shuts_on_a_walker_is_blamed_on_the_start(yard, partial):
    yard.wall((-2, 2), (-1, 1))
    walk = yard.send((0, 0), (0, 6), partial=partial)
    yard.world.update(1 / 60)
    assert walk.reason == "no way to (0, 6): the start is inside scenery"


def test_a_walk_that_scenery_stops_says_so(make_yard):
    yard = make_yard(pymunk.Body.KINEMATIC)
    yard.wall((2, 3), (-9, 9), filter=pymunk.ShapeFilter(categories=2))
    walk = yard.world.walk(yard.actor((0, 0), gait=Gait(3, layers=1)), (6, 0))
    assert not yard.play(walk)
    assert walk.reason.startswith("no progress for a second: scenery is in the way at (1.6")


def test_many_walks_that_begin_together_are_planned_within_the_budget(yard):
    for y in range(0, 1000, 10):
        yard.wall((2, 3), (y - 0.4, y + 8))
    yard.world.budget = Budget(items=500)
    walks = [yard.send((0, y), (5, y + 0.5)) for y in range(1000)]
    yard.run(1 / 60)
    assert 0 < sum(walk.route is not None for walk in walks) < 100
    yard.run(3)
    assert {walk.state for walk in walks} <= {"walking", "waiting", "giving way", "arrived"}


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
@pytest.mark.parametrize("seconds", [0, 0.05, 2.5])
def test_a_copy_of_a_world_walks_on_identically(yard, copier, seconds):
    yard.rooms(1.2)
    yard.world.budget = Budget(items=100)
    walks = [yard.send((x, y), (-x, y)) for x in (-6, 6) for y in (-2, 0, 2)]
    yard.run(seconds)
    twin, twin_walks = copier((yard.world, walks))
    for _ in range(600):
        for world in yard.world, twin:
            world.space.step(1 / 60)
            world.update(1 / 60)
    assert [thing.position for thing in twin.things] == [thing.position for thing in yard.world.things]
    assert [walk.state for walk in twin_walks] == [walk.state for walk in walks]
    assert any(walk.arrived for walk in walks)


def test_a_copy_of_a_world_goes_on_rechecking_a_walks_result(yard):
    guard, _ = yard.actor((0, 0)), yard.actor((9, 9), team="thieves")
    query = among((12, 0)).filter(Clearance(), Filter.is_(True)).claiming(1)
    brain = Brain(Sequence(RunQuery(query, into="spot"), MoveTo("spot", 3)), guard)
    for _ in range(30):
        yard.run(1 / 60)
        brain.tick(1 / 60)
    ends = []
    for world in copy.deepcopy(yard.world), yard.world:
        walk, world.things[1].body.position = world.walk_of(world.things[0]), (12, 0)
        while not walk.done:
            world.space.step(1 / 60)
            world.update(1 / 60)
        ends.append((walk.reason, walk.agent.position))
    assert ends[0] == ends[1]
    assert "no longer valid" in walk.reason


@pytest.mark.parametrize("count", [1, 150])
@pytest.mark.parametrize("loaded", [False, True])
def test_every_walk_rechecks_its_result_within_half_a_second_even_if_a_load_turned_the_clock_back(
    yard, count, loaded
):
    guards, safe = [yard.actor((0, 2 * k)) for k in range(count)], [1]
    saved = yard.world.save()
    query = EnvQuery(Places(Anchor.each(lambda agent: (99, agent.position[1]))))
    query = query.filter(Measure.each(lambda _: safe[0]), Filter.is_(True))

    def set_out():
        brains = [Brain(MoveTo("spot", 3), guard) for guard in guards]
        for brain in brains:
            brain.board["spot"] = query.run(brain.agent)
            brain.tick(0)
        return brains

    if loaded:
        brains = set_out()
        yard.run(3)
        yard.world.load(saved)
    brains = set_out()
    yard.run(0.55)
    walks, safe[0] = [yard.world.walk_of(brain.agent) for brain in brains], 0
    yard.run(0.5)
    assert all("no longer valid" in walk.reason for walk in walks)


@pytest.mark.parametrize(("to", "status"), [(6, Status.SUCCESS), (0, Status.FAILURE)])
def test_a_walk_to_a_result_ends_for_one_who_stops_on_it_but_not_for_one_who_crosses_it(yard, to, status):
    brain = Brain(MoveTo("spot", 3), guard := yard.actor((0, 0)))
    brain.board["spot"] = among((20, 0)).filter(Clearance(), Filter.is_(True)).run(guard)
    yard.send((20, -2), (20, to), speed=1)
    while (ended := brain.tick(1 / 60)) is Status.RUNNING:
        yard.run(1 / 60)
    assert ended is status and ("no longer valid" in brain.outline()) == (status is Status.FAILURE)


def test_the_query_of_a_walks_result_need_not_pickle(yard):
    guard = yard.actor((0, 0))
    result = (
        among((12, 0))
        .filter(Measure.batch(lambda items: items.positions[:, 0]), Filter.at_least(0))
        .run(guard)
    )
    brain = Brain(MoveTo("spot", 3), guard)
    brain.board["spot"] = result
    brain.tick(0)
    twin = COPIERS["pickle"](yard.world)
    assert twin.walk_of(twin.things[0]).goal == (12, 0)


def test_a_brain_that_is_dropped_in_mid_walk_stops_its_body_and_frees_its_claim(yard):
    guard, other = yard.actor((0, 0)), yard.actor((0, 5))
    brain = Brain(Sequence(RunQuery(among((30, 0)).claiming(1), into="spot"), MoveTo("spot", 3)), guard)
    for _ in range(30):
        yard.run(1 / 60)
        brain.tick(1 / 60)
    assert EnvQuery(Places(Claims())).run(other)
    del brain
    gc.collect()
    yard.run(1 / 60)
    assert guard.body.velocity == (0, 0)
    assert not EnvQuery(Places(Claims())).run(other)


def test_move_to_takes_its_speed_from_the_gait_or_from_a_function_of_the_brain(yard):
    guard = yard.actor((0, 0), gait=Gait(2))
    brain = Brain(MoveTo("goal", lambda brain: brain.board.get("speed"), face=lambda brain: (0, 99)), guard)
    brain.board["goal"] = 30, 0
    for speed in None, 5:
        brain.board["speed"] = speed
        for _ in range(30):
            assert brain.tick(1 / 60) is Status.RUNNING
            yard.run(1 / 60)
        assert guard.body.velocity.x == pytest.approx(speed or 2)
    assert guard.facing == pytest.approx(math.pi / 2, abs=0.05)


@pytest.mark.parametrize("lost", ["agent", "goal"])
def test_a_walk_ends_if_either_end_is_nowhere_when_its_route_is_planned(lost):
    world = empty_world()
    wall(world, (2, 3), (-5, 5))
    ends = {"agent": actor(world, (0, 0)), "goal": actor(world, (6, 0))}
    walk = world.walk(ends["agent"], ends["goal"], 3)
    ends[lost].body.position = math.nan, 0
    for _ in range(120):
        world.update(1 / 60)
    assert walk.reason == "the body or its goal is nowhere"
