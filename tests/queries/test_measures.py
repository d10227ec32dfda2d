import math

import numpy as np
import pytest

from eqs import Agent, At, Cost, Distance, Donut, Dot, EnvQuery, Filter, Measure, Random, Score
from tests.build import actor, empty_world, lone_agent, on_x


@pytest.mark.parametrize(("combine", "expected"), [("nearest", 1), ("min", 1), ("max", 5), ("mean", 3)])
def test_several_places_combine_as_asked(combine, expected):
    assert Distance(At((5, 0), (1, 0), (3, 0)), combine=combine).values(lone_agent(), [(0, 0)]) == expected


def test_dot_is_exactly_zero_beside_and_on_top():
    agent = lone_agent((0.1, 0.2))
    agent.facing = math.pi / 2
    assert Dot(Agent).values(agent, [(0.1, 5), (0.1, -5), (7, 0.2), (0.1, 0.2)]).tolist() == [1, -1, 0, 0]


def test_dot_takes_the_nearest_place_and_may_look_toward_another_anchor():
    agent = lone_agent()
    assert Dot(At((0, 0), (10, 0))).values(agent, [(4, 0), (6, 0)]).tolist() == [1, -1]
    assert Dot(Agent, toward=(0, -3)).values(agent, [(0, -1), (0, 1)]).tolist() == [1, -1]
    assert np.isnan(Dot(Agent, toward=At()).values(agent, [(0, 1)]))


def test_facing_is_the_bodys_angle_until_it_is_set():
    agent = lone_agent()
    agent.body.angle = math.pi
    for facing, ahead in [(None, -1), (0, 1), (None, -1)]:
        agent.facing = facing
        assert Dot(Agent).values(agent, [(1, 0)]) == ahead


def test_random_is_even_and_new_in_each_run():
    agent, points = lone_agent(), np.zeros((4000, 2))
    first, second = (Random().values(agent, points) for _ in range(2))
    assert np.histogram(first, 4, (0, 1))[0] == pytest.approx([1000] * 4, abs=100)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.06


def test_an_agents_stream_depends_on_the_seed_and_its_order_alone():
    query = EnvQuery(Donut(Agent, 1)).filter(Random(), Filter.at_least(0.3)).score(Random(), Score.higher())

    def scores(seed, batched):
        world = empty_world(seed=seed)
        agents = [actor(world) for _ in range(3)]
        results = query.run_many(agents) if batched else [query.run(agent) for agent in agents[::-1]][::-1]
        return np.nan_to_num([result.trace.scores for result in results]).tolist()

    assert scores(1, True) == scores(1, False) != scores(2, True)
    assert scores(1, True)[0] != scores(1, True)[1]


def test_a_batch_measure_gets_every_agents_items_in_one_call():
    first = lone_agent((1, 0))
    agents, calls = [first, actor(first.world, (2, 0))], []

    def reach(items):
        calls.append((items.agents, items.things, items.world))
        return (items.positions - items.nearest(Agent))[:, 0] * items.param("k")

    results = on_x(5, 6).score(Measure.batch(reach), Score.higher()).run_many(agents, k=10)
    assert calls == [([first, first, agents[1], agents[1]], [None] * 4, first.world)]
    assert [result.trace.steps[0].raw.tolist() for result in results] == [[40, 50], [30, 40]]


def test_a_batch_measure_sees_each_requests_own_param():
    agent = lone_agent()
    agent.world.budget = None
    query = on_x(1, 2).score(
        Measure.batch(lambda items: items.positions[:, 0] * items.param("k")), Score.higher()
    )
    requests = [agent.world.request(query, agent, k=k) for k in (1, -1, 1)]
    agent.world.update(0)
    assert [request.result.position[0] for request in requests] == [2, 1, 2]


def test_a_measure_of_each_item_may_have_no_answer():
    agent = lone_agent()
    other = actor(agent.world, (3, 0))
    other.data.health = 7
    health = Measure.each(lambda item: item.thing and item.thing.data.health, Cost.LOW)
    np.testing.assert_array_equal(health.values(agent, [other, (1, 1)]), [7, math.nan])


def test_a_measure_that_scribbles_on_its_positions_harms_nothing():
    def scribble(items):
        items.positions[:] = 0
        return np.ones(len(items))

    assert on_x(5).filter(Measure.batch(scribble), Filter.is_(True)).run(lone_agent()).position == (5, 0)
