"""Whose claim and last pick is whose, and what must stay true of a pick."""

import copy
import functools
import gc
import pickle
import weakref

import numpy as np
import pymunk
import pytest

import eqs as q
from physics_bridge import Inside
from physics_bridge.testing import scene
from tests.build import actor, among, empty_world, lone_agent, on_x, wall

NEAR = q.Distance(q.Agent), q.Score.lower(scale=(0, 20))


def test_a_sticky_cover_spot_is_given_up_once_the_enemy_sees_it():
    yard = scene("""
        ........#......
        e.....Aa#b....E
        ......m.#......
    """)
    agent, (enemy,) = yard.agent, yard.enemies
    cover = q.EnvQuery(q.CoverSpots(enemy, q.Agent, 6, 0.5, 1)).score(*NEAR).sticky(1)
    first = cover.run(agent)
    agent.body.position = yard["m"]  # Another spot is now nearer, and that is no reason to leave.
    assert first.still_valid()
    yard.assert_picks(cover.run(agent), "a")
    enemy.body.position = yard["e"]
    assert not first.still_valid()
    assert cover.run(agent).position[0] > yard["a"][0] + 1


@pytest.mark.parametrize("height", [None, 0.5, q.Param("height")])
def test_a_grounded_pick_lapses_with_its_floor(height):
    yard = scene(
        """
        Aa..
        +###
        """,
        radius=0.5,
        gravity=10,
    )
    spots = q.EnvQuery(q.Grounded(q.Row(q.Agent, 3, 1), 0.6, height)).score(*NEAR).sticky(1)
    first = spots.run(yard.agent, height=0.6)
    assert first.still_valid()
    yard.doors[0].blocks = False
    assert not first.still_valid()
    yard.assert_picks(spots.run(yard.agent, height=0.6), "a")


def test_a_pick_answers_only_to_the_generator_that_made_it():
    yard = scene("""
        g.......#......
        e.....A.#.....E
        ........#......
    """)
    both = q.EnvQuery(q.Places(yard["g"])).generate(q.CoverSpots(yard.enemies, q.Agent, 6, 0.5, 1))
    given, hidden = both.run(yard.agent), both.score(*NEAR).run(yard.agent)
    yard.enemies[0].body.position = yard["e"]
    assert q.still_valid([given, hidden]) == [True, False]


def test_a_picked_thing_lapses_with_its_tag_or_its_hostility():
    yard = scene("A..E...f")
    agent, (enemy,) = yard.agent, yard.enemies
    results = [q.EnvQuery(each).run(agent) for each in (q.Nearby("E", q.Agent, 5), q.Percepts(hostile=True))]
    enemy.body.position = yard["f"]
    assert q.still_valid(results) == [True, True]
    enemy.tags, enemy.team = [], agent.team
    assert q.still_valid(results) == [False, False]


class Holder:
    def one(self, item):
        return 1


def closing_over(value):
    return q.Measure.each(lambda item: value is not None)


TWINS = {
    "array": lambda: q.Field(np.ones((9, 9)), (-1, -1), 1),
    "shape": lambda: Inside(pymunk.Circle(None, 20)),
    "closure": lambda: closing_over([]),
    "method": lambda: q.Measure.each(Holder().one),
    "partial": lambda: q.Measure.each(functools.partial(Holder.one, Holder())),
}


@pytest.mark.parametrize("kind", TWINS)
@pytest.mark.parametrize(
    "duplicate", [lambda it: it, copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))]
)
def test_nameless_queries_that_hold_different_objects_each_have_their_own_claim(kind, duplicate):
    measures, agent = [TWINS[kind](), TWINS[kind]()], lone_agent()

    def build(measure):
        return on_x(1, 5).filter(measure, q.Filter.is_(True)).claiming(1)

    for measure in measures:
        build(measure).run(agent)
    twin = duplicate(agent)
    for measure in measures:
        build(measure).run(twin)
    assert len(twin.world.claims.all()) == len(agent.world.claims.all()) == 2


def test_an_agent_has_one_claim_and_one_last_pick_for_each_name():
    agent = lone_agent()
    for step in range(500):
        on_x(1, 5, name="post").claiming(1 + step / 1000).sticky(1).run(agent)
    assert len(agent.world.claims.all()) == len(agent.world.last_picks[agent]) == 1


def test_another_query_under_one_name_does_not_inherit_the_pick():
    yard = scene("Aa...bc")

    def post(radius):
        return among(yard["a"], yard["b"], name="post").score(*NEAR).claiming(radius).sticky(1)

    post(1).run(yard.agent)
    yard.agent.body.position = yard["c"]
    for radius, place in [(1, "a"), (2, "b"), (1, "b")]:
        yard.assert_picks(post(radius).run(yard.agent), place)


@pytest.mark.parametrize(
    "pick", [q.Pick.best(), q.Pick.top(3, apart=4), q.Pick.all(), q.Pick.random_of_best(0.5)]
)
def test_every_pick_of_a_sliced_request_is_valid_when_it_comes(pick):
    world = empty_world()
    agent, world.budget = actor(world), q.Budget(items=600)
    query = q.EnvQuery(q.Grid(q.Agent, 35, 1)).filter(q.Clearance(), q.Filter.is_(True))
    request = world.request(query.score(q.Distance((0, -35)), q.Score.lower()).pick(pick), agent)
    world.update(1 / 60)
    wall(world, (-40, 40), (-40, -20))  # Over the slices that are done, and the best of them.
    while not request.done:
        world.update(1 / 60)
    assert len(request.result) > 0
    assert min(each.position[1] for each in request.result) > -20
    assert "dropped by Clearance" in request.result.explain((0, -35))


def test_a_sliced_request_picks_no_thing_that_went_meanwhile():
    world = empty_world()
    agent, world.budget = actor(world), q.Budget(items=600)
    prize = actor(world, (3.5, 0))
    query = (
        q.EnvQuery(q.Places(prize))
        .generate(q.Grid(q.Agent, 35, 1))
        .score(q.Distance((3.5, 0)), q.Score.lower())
    )
    request = world.request(query, agent)
    world.update(1 / 60)
    world.remove(prize)
    while not request.done:
        world.update(1 / 60)
    assert (request.result.position, request.result.trace.lapsed.sum()) == ((3, 0), 1)


def test_a_result_keeps_nothing_of_the_others_in_its_batch():
    world = empty_world()
    agents = [actor(world, (3 * k, 0)) for k in range(50)]
    query = q.EnvQuery(q.Grid(q.Agent, 2, 1)).score(q.Distance(q.Allies(4)), q.Score.lower())
    kept, other = query.run_many(agents)[0], weakref.ref(agents[-1])
    world.remove(agents.pop())
    world.refresh()
    gc.collect()
    assert other() is None
    assert (type(kept.record.rows), len(kept.record.cells)) == (bytes, 25)


@pytest.mark.parametrize("anchor", [q.Claims(), q.Allies()])
def test_a_crowd_gets_the_same_nearest_of_its_team_as_each_would_alone(anchor):
    world, rng = empty_world(), np.random.default_rng(0)
    agents = [actor(world, tuple(rng.integers(0, 30, 2).tolist()), team=k % 3 or None) for k in range(150)]
    q.EnvQuery(q.Donut(q.Agent, 1, points=4)).claiming(0).run_many(agents)
    query = (
        q.EnvQuery(q.Grid(q.Agent, 1, 1))
        .score(q.Distance(anchor), q.Score.higher())
        .score(q.Dot(anchor), q.Score.higher())
    )
    for agent, batched in zip(agents, query.run_many(agents), strict=True):
        np.testing.assert_array_equal(batched.trace.scores, query.run(agent).trace.scores)
        assert len(batched.trace.anchors[-1].positions) <= 9
