import copy
import math
import pickle

import numpy as np
import pytest

import eqs
from eqs import Agent, Distance, Donut, EnvQuery, Filter, Hostiles, LineOfSight, Score, Sight
from eqs.geometry.geometry import MANY
from tests.build import actor, lone_agent, on_x, wall
from tests.geometry.oracle import random_points, random_world

NAN = math.nan
HIDDEN = LineOfSight((9, 0))
COVER = (
    on_x(-3, 1, 3, 5, 7, name="cover")
    .filter(HIDDEN, Filter.is_(False))
    .filter(Distance(Agent), Filter.at_least(2))
    .score(Distance((9, 0)), Score.lower(weight=0.5))
)


@pytest.fixture
def result():
    agent = lone_agent(name="guard")
    wall(agent.world, (4, 6), (-1, 1))
    return COVER.run(agent)


def test_a_trace_covers_every_generated_item(result):
    trace = result.trace
    assert trace.positions[:, 0].tolist() == [-3, 1, 3, 5, 7]
    assert trace.dropped_by == [None, Distance(Agent), None, HIDDEN, HIDDEN]
    np.testing.assert_array_equal(trace.scores, [0, NAN, 0.5, NAN, NAN])
    np.testing.assert_array_equal(trace.steps[2].raw, [12, NAN, 6, NAN, NAN])
    np.testing.assert_array_equal(trace.steps[2].weighted, trace.scores)


def test_a_trace_read_later_tells_of_the_moment_of_the_run(result):
    result.agent.body.position = 50, 50
    COVER.run(result.agent)
    assert result.trace.steps[0].raw.tolist() == [3, 1, 3, 5, 7]


def test_explain_counts_each_filter_and_shows_how_the_pick_scored(result):
    assert result.explain().splitlines() == [
        "cover for guard: 5 items, 2 kept",
        "  Distance(Agent), Filter.at_least(2): dropped 1 of 5",
        "  LineOfSight((9, 0)), Filter.is_(False): dropped 2 of 4 (1 with no answer)",
        "picked (3, 0), score 0.500",
        "  Distance((9, 0)), Score.lower(weight=0.5)  6 -> 1.000 x 0.5 = 0.500",
    ]


def test_explain_tells_of_the_item_nearest_a_point(result):
    assert result.explain((7.2, 1)).startswith(
        "(7, 0): dropped by LineOfSight((9, 0)), Filter.is_(False), as it gave 1"
    )
    assert result.explain((-9, 0)).startswith(
        "(-3, 0): kept, score 0.000, against 0.500 for the pick, (3, 0)"
    )


def test_an_empty_result_names_the_filter_or_the_absent_anchor():
    agent = lone_agent(senses=[Sight(9)])
    threats = Hostiles.remembered(Sight)
    assert "LineOfSight((9, 0)), Filter.is_(False) dropped the last 4 items" in COVER.run(agent).explain()
    for query in (EnvQuery(Donut(threats, 1)), on_x(1).filter(LineOfSight(threats), Filter.is_(False))):
        assert "Hostiles.remembered(Sight) is nowhere" in query.run(agent).explain()


def test_a_position_is_a_pair_of_plain_floats(result):
    assert [type(value) for value in (result.position, *result.position, result.score)] == [
        tuple,
        float,
        float,
        float,
    ]


@pytest.mark.parametrize("seed", range(4))
def test_an_agent_gets_the_same_answer_alone_and_in_a_batch(seed):
    world = random_world(seed).world
    agents = [actor(world, tuple(at), radius=0.2 + i / 3) for i, at in enumerate(random_points(seed)[:8])]
    threats = eqs.Anchor.each(lambda agent: agents[: agent.order % 4])
    query = (
        EnvQuery(eqs.Grid(Agent, 5, 1))
        .filter(eqs.Clearance(), Filter.is_(True))
        .filter(LineOfSight(threats), Filter.is_(False))
        .score(eqs.OccluderDistance(), Score.lower())
        .score(eqs.Exposure(agents[7], 0.5), Score.higher())
        .score(eqs.Dot(threats, combine="mean"), Score.higher())
        .otherwise(EnvQuery(Donut(Agent, 2)).score(eqs.Peek(agents[0], 1), Score.higher()))
    )
    for agent, batched in zip(agents, query.run_many(agents), strict=True):
        alone = query.run(agent)
        np.testing.assert_array_equal(batched.trace.scores, alone.trace.scores)
        assert batched.explain() == alone.explain()


def test_a_query_is_a_value_that_prints_as_its_own_source():
    query = (
        COVER.generate(eqs.Grounded(eqs.Row(Agent, eqs.Param("reach"), 0.5), 2, down=(0, -1)))
        .filter(eqs.Clearance(radius=0.4), Filter.is_(True, missing=True))
        .score(eqs.Dot(Hostiles.active(Sight)), Score.near(0, curve=eqs.Curve.sqrt))
        .otherwise(on_x(1, total="product").pick(eqs.Pick.top(2, apart=1)).sticky(0.1))
        .claiming(1)
    )
    names = {**vars(eqs), "math": math}
    for twin in (
        eval(repr(query), names),
        eval(query.source(), names),
        copy.deepcopy(query),
        pickle.loads(pickle.dumps(query)),
    ):
        assert (twin, hash(twin), twin.signature) == (query, hash(query), query.signature)
    assert query != COVER


@pytest.mark.parametrize(
    ("part", "name"), [(COVER, "name"), (HIDDEN, "width"), (HIDDEN, "cost"), (Score.lower(), "weight")]
)
def test_parts_cannot_be_changed(part, name):
    with pytest.raises(AttributeError, match="immutable"):
        setattr(part, name, 3)


def test_a_batch_large_enough_for_threads_gets_the_answers_of_its_agents_alone():
    world = random_world(1).world
    agents = [actor(world, tuple(at)) for at in random_points(1)[:100]]
    query = (
        EnvQuery(eqs.Grid(Agent, 8, 0.5))
        .score(eqs.Clearance(), Score.higher())
        .score(LineOfSight([(0, 0), (9, 9)], width=0.3), Score.lower())
        .score(eqs.OccluderDistance(), Score.lower())
    )
    assert 1089 * len(agents) >= MANY
    for agent, batched in zip(agents, query.run_many(agents), strict=True):
        np.testing.assert_array_equal(batched.trace.scores, query.run(agent).trace.scores)
