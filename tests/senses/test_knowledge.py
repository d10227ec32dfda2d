"""Noises, hits and scripts, and the parts that read what an agent knows."""

import math
from itertools import pairwise

import numpy as np
import pymunk
import pytest

import eqs as q
from physics_bridge.testing import scene
from tests.build import actor, empty_world, lone_agent, pass_time, wall

DT = 1 / 60
KNOWN = q.Hostiles.remembered()


def places(agent, anchor, **params):
    return q.Places(anchor).positions(agent, **params).round(6).tolist()


def hears(agent, at, **options):
    agent.world.noise(at, **options)
    agent.world.update(DT)
    return agent.perceives(q.Hearing, active=True)


@pytest.mark.parametrize(("reach", "heard"), [(9.9, False), (10.2, True)])
def test_a_noise_goes_round_a_wall(reach, heard):
    guard = lone_agent((-3, 0), senses=[q.Hearing(reach, through_walls=False)])
    wall(guard.world, (-0.01, 0.01), (-4, 4))
    assert hears(guard, (3, 0)) == heard
    assert hears(guard, (3, 0), loudness=1.1)


def test_a_shut_room_keeps_its_noise_but_a_crack_too_narrow_to_walk_lets_it_out():
    house = scene(
        """
        A.####
        ..#n.#
        ..#..#
        ..##+#
        """,
        senses=[q.Hearing(50, through_walls=False)],
    )
    assert not hears(house.agent, house["n"])
    house.doors[0].body.position += (0.1, 0)
    assert hears(house.agent, house["n"])


@pytest.mark.parametrize(("sign", "heard"), [("=", True), ("~", False), ("#", False)])
def test_noise_passes_what_sight_passes_and_ignores_gravity(sign, heard):
    level = scene(
        """
        ......?.
        ......?.
        ......?.
        ...#..?.
        A..#..?n
        ########
        """.replace("?", sign),
        senses=[q.Hearing(9, through_walls=False)],
        gravity=10,
    )
    x, y = level["n"]
    assert hears(level.agent, (x, y + 0.5)) == heard  # A footstep, on the very floor.
    assert not hears(level.agent, (x, y + 1.5))  # Under the floor.


@pytest.mark.parametrize("side", [-1, 1])
def test_a_slam_inside_a_door_is_heard_on_both_sides(side):
    guard = lone_agent((1.5 * side, 0), senses=[q.Hearing(2, through_walls=False)])
    wall(guard.world, (-0.5, 0.5), (-50, 50))
    assert hears(guard, (0, 0))
    assert not hears(guard, (-0.5 * side, 0))  # A knock on the far face.


def test_neither_a_noise_nor_a_hit_tells_which_way_its_maker_really_faces():
    guard = lone_agent(senses=[q.Hearing(9), q.Hits()])
    thief = actor(guard.world, (0, -3), team="thieves")
    thief.facing = 2
    guard.world.hit(guard, thief)
    hears(guard, thief, source=thief)
    assert [guard.percepts(sense)[0].facing for sense in (q.Hearing, q.Hits)] == [0, math.pi / 2]
    with pytest.raises(ValueError, match="no Hits"):
        q.Harm().values(thief, [guard])


def test_a_noise_has_its_kind_and_tells_no_velocity():
    guard = lone_agent(senses=[q.Hearing(9), q.Shared()])
    ally, thief = (
        actor(guard.world, (-20, 0), senses=[q.Shared()]),
        actor(guard.world, (3, 0), team="thieves"),
    )
    thief.body.velocity = 1, 1
    hears(guard, thief, source=thief, kind="footstep")
    guard.world.share(guard, 30)
    assert [(each.kind, each.velocity) for each in guard.percepts() + ally.percepts()] == [
        ("footstep", (0, 0))
    ] * 2


def test_a_victim_knows_where_its_attacker_was_and_forgets_each_hit_in_its_time():
    guard = lone_agent(senses=[q.Hits(memory=3)])
    world, sniper, other = guard.world, *(actor(guard.world, (x, 0), team="foes") for x in (90, 5))
    world.hit(guard, sniper, 2)
    world.hit(guard, sniper)
    world.hit(other, sniper)  # It has no such sense.
    sniper.body.position = 80, 0
    assert not guard.perceives()
    world.update(1)
    assert [(each.thing, each.position, each.active) for each in guard.percepts(q.Hits)] == [
        (sniper, (90, 0), True)
    ]
    world.hit(guard, sniper, 5)
    harms = []
    for _ in range(5):
        world.update(1.1)
        harms.append(q.Harm().values(guard, [sniper, other, (1, 1)]))
    np.testing.assert_array_equal(harms, [[harm, 0, math.nan] for harm in (8, 8, 5, 0, 0)])
    assert not guard.perceives()


def test_a_hit_by_someone_who_has_since_gone_leaves_a_place():
    guard = lone_agent(senses=[q.Hits()])
    sniper = actor(guard.world, (9, 0), team="foes")
    guard.world.hit(guard, sniper)
    guard.world.remove(sniper)
    guard.world.update(DT)
    assert [(each.thing, each.position) for each in guard.percepts()] == [(None, (9, 0))]


def test_a_script_makes_an_agent_remember_and_forget():
    guard = lone_agent(senses=[q.Sight(1, memory=2)])
    world, thief = guard.world, actor(guard.world, (9, 0), team="thieves", tags=["wanted"])
    guard.remember(thief)
    thief.body.position = 20, 0
    assert places(guard, KNOWN) == [[9, 0]]
    guard.remember(thief, at=(4, 4))
    assert (places(guard, q.Percepts(tag="wanted")), guard.percepts(tag="loot")) == ([[4, 4]], [])
    assert guard.perceives(tag="wanted")
    thief.tags = []
    assert not guard.perceives(tag="wanted")
    guard.forget(thief)
    assert not guard.perceives()
    world.update(DT)
    assert [(event.kind, event.thing) for event in world.events] == [("noticed", thief), ("forgotten", thief)]
    guard.remember(thief)
    pass_time(world, 2.1)
    assert not guard.perceives()


def test_what_is_forgotten_in_plain_view_is_noticed_anew():
    yard = scene("A..a.E", senses=[q.Sight(9)])
    guard = yard.agent
    yard.world.update(DT)
    guard.forget()
    assert (guard.percepts(), q.SinceSeen().values(guard, [yard["a"]])) == ([], 10)
    pass_time(yard.world, 0.25)
    assert guard.perceives(active=True)


def test_an_assigned_sense_takes_over_the_memory_of_its_class_and_a_dropped_one_forgets():
    guard = lone_agent(senses=[q.Hearing(9), q.Sight(6)])
    world, near, far = guard.world, *(actor(guard.world, (x, 0), team="thieves") for x in (5, 15))
    hears(guard, (1, 1))
    near.body.position = -5, 0
    pass_time(world, 0.25)
    guard.senses = [q.Sight(20), q.Hits()]
    world.update(DT)
    assert [(event.kind, event.thing) for event in world.events] == [("forgotten", None), ("noticed", far)]
    assert [(each.thing, each.active) for each in guard.percepts()] == [(near, False), (far, True)]
    assert guard.senses == (q.Sight(20), q.Hits())
    with pytest.raises(ValueError, match="no Hearing"):
        guard.percepts(q.Hearing)


def lost_runner(at=(5, 0)):
    """Last seen at (4, 0), going up at 3."""
    guard = lone_agent(senses=[q.Sight(9, 1, interval=0)])
    runner = actor(guard.world, (4, 0), team="thieves")
    runner.body.velocity = 0, 3
    guard.world.update(DT)
    runner.body.position, runner.body.velocity, runner.facing = (-at[0], at[1]), at, at[1]
    guard.world.update(2)
    return guard, runner


def test_ahead_goes_by_the_velocity_that_is_known():
    guard, runner = lost_runner()
    (percept,), picked = guard.percepts(), q.EnvQuery(q.Percepts()).run(guard)
    assert percept.velocity == (0, 3)
    for given in (KNOWN, percept, picked):
        assert places(guard, q.Ahead(q.Param("it"), 2), it=given) == [[4, 6]]
    assert places(guard, q.Ahead([runner, (1, 1)], q.Param("time")), time=2) == [[5, 0], [1, 1]]


@pytest.mark.parametrize(
    ("velocity", "met"),
    [((0, 3), [[4, 3]]), ((-5, 0), [[2, 0]]), ((-15, 0), [[1, 0]]), ((5, 0), []), ((0, 6), [])],
)
def test_ahead_finds_where_a_shot_first_meets_its_target_if_it_can(velocity, met):
    guard = lone_agent()
    runner = actor(guard.world, (4, 0))
    runner.body.velocity = velocity
    assert places(guard, q.Ahead(runner, shot_speed=5)) == met


@pytest.mark.parametrize(
    "measure",
    [
        q.Distance(KNOWN),
        q.Dot(of=KNOWN),
        q.LineOfSight(KNOWN),
        q.Exposure(q.Agent, 0.4),
        q.PathDistance(),
        q.PathDistance(to=KNOWN),
        q.PathExposure(KNOWN),
        q.ReachesFirst(before=KNOWN),
        q.Distance(q.Ahead(KNOWN, shot_speed=9)),
        q.Count(KNOWN, 3),
        q.SinceSeen(),
        q.SinceSeen(KNOWN),
        q.Age(),
    ],
    ids=repr,
)
def test_no_measure_tells_where_a_lost_thing_really_is(measure):
    def numbers(at):
        guard, runner = lost_runner(at)
        runner.senses = [q.Sight(50, math.tau)]
        guard.world.look()
        query = (
            q.EnvQuery(q.Percepts()).generate(q.Places([(2, 2), (-6, 0)])).score(measure, q.Score.higher())
        )
        return query.run(guard).trace.steps[0].raw

    np.testing.assert_array_equal(numbers((5, 1)), numbers((30, -7)))


def test_a_claim_on_a_lost_thing_lies_where_its_holder_believes_that_to_be():
    guard, _ = lost_runner()
    q.EnvQuery(q.Percepts()).claiming(0).run(guard)
    assert places(actor(guard.world, (0, 9)), q.Claims()) == [[4, 0]]


def test_age_is_of_things_and_of_noises_by_the_sense_asked_for():
    guard, runner = lost_runner()
    guard.senses = [*guard.senses, q.Hearing(20)]
    guard.world.noise((1, 1))
    hears(guard, runner, source=runner)
    guard.world.update(0.5)
    np.testing.assert_allclose(
        q.Age().values(guard, [*guard.percepts(), guard, (2, 2)]), [0.5, 0.5, np.nan, np.nan]
    )
    assert q.Age(q.Sight).values(guard, [runner]) == pytest.approx(2.5 + DT)


def test_since_seen_is_the_age_of_the_last_look_that_had_the_point_in_view():
    yard = scene(
        """
        f..w..A..e.........@.t
        ......s...............
        ......#...............
        ......h...............
        """,
        senses=[q.Sight(5, 1, interval=0, memory=4)],
    )
    guard = yard.agent
    for guard.facing in (0, math.pi / 2, math.pi):
        pass_time(yard.world, 1)
    ages = {"e": 2, "s": 1, "w": 0, "h": 4, "f": 4, "t": 4}
    assert q.SinceSeen().values(guard, [yard[each] for each in ages]) == pytest.approx(list(ages.values()))
    assert q.SinceSeen([q.Agent, q.Allies()]).values(guard, [yard["e"], yard["t"]]) == pytest.approx([2, 0])
    assert np.isnan(q.SinceSeen().values(guard, [(6.5, 2.5)]))  # In the wall.
    assert np.isnan(q.SinceSeen(yard["w"]).values(guard, [yard["e"]]))
    pass_time(yard.world, 2.5)
    assert q.SinceSeen().values(guard, [yard["e"]]) == 4


def test_past_looks_take_bounded_room_and_none_that_is_remembered_is_lost():
    guard = lone_agent(senses=[q.Sight(1, interval=0, memory=1)])
    for step in range(2000):
        guard.body.position = 5 * step, 0
        guard.world.update(0.1)
    ages = q.SinceSeen().values(guard, [(5 * step + 0.5, 0) for step in range(1988, 2000)])
    assert ages == pytest.approx([1, 1, *np.arange(9, -1, -1) / 10])
    assert len(guard.world.perception.memory.journal.looks) < 100


def test_the_new_parts_answer_alike_alone_batched_and_in_slices():
    world, eyes = empty_world(), [q.Sight(8, 2), q.Hits()]
    agents = [actor(world, (3 * k, k % 2), team=k % 2, senses=eyes) for k in range(6)]
    for agent, other in pairwise(agents):
        world.hit(agent, other, agent.order + 1)
        agent.body.velocity = 0, agent.order
    pass_time(world, 0.5)
    query = (
        q.EnvQuery(q.Percepts())
        .generate(q.Grid(q.Agent, 10, 0.25))
        .score(q.Harm(), q.Score.higher())
        .score(q.Age(), q.Score.lower(weight=0.1))
        .score(q.SinceSeen([q.Agent, q.Allies()]), q.Score.higher(weight=0.1))
        .score(q.Distance(q.Ahead(KNOWN, 1)), q.Score.lower())
    )
    assert eval(repr(query), vars(q)) == query
    world.budget = q.Budget(items=3000)
    requests = [world.request(query, agent) for agent in agents]
    while not all(request.done for request in requests):
        world.update(0)
    for agent, batched, request in zip(agents, query.run_many(agents), requests, strict=True):
        for other in (batched, request.result):
            np.testing.assert_array_equal(other.trace.scores, query.run(agent).trace.scores)
    assert "Harm()" in requests[0].result.explain()


def test_an_update_in_which_nobody_looks_does_not_read_the_space(monkeypatch):
    guard = lone_agent(senses=[q.Sight(9, interval=10), q.Hearing(9)])
    guard.world.update(DT)
    monkeypatch.setattr(guard.world.physics, "refresh", None)
    pass_time(guard.world, 1)
    assert guard.world.time == pytest.approx(1 + DT)


def test_a_query_after_a_look_meets_actors_and_moved_walls_where_they_now_are():
    guard = lone_agent(senses=[q.Sight(9, interval=0)])
    world, foe = guard.world, actor(guard.world, (5, 0), team="foes")
    screen = pymunk.Body(body_type=pymunk.Body.STATIC)
    screen.position = 0, 9
    world.space.add(screen, pymunk.Circle(screen, 1))
    world.update(DT)
    foe.body.position = 5, 3
    world.update(DT)
    assert q.Clearance().values(guard, [(5, 0), (5, 3)]).tolist() == [1, 0]
    screen.position = 2.5, 1.5
    world.update(DT)
    assert not guard.perceives(active=True)
