import math

import numpy as np
import pytest

from eqs import Agent, Cost, Curve, Distance, Donut, EnvQuery, Filter, Measure, Param, Pick, Score
from tests.build import actor, lone_agent, on_x, xs_of

NAN, INF = math.nan, math.inf
FAR = Distance(to=Agent)


def spy(log, name, cost):
    def note(items):
        log.append((name, len(items)))
        return items.positions[:, 0]

    return Measure.batch(note, cost)


def test_a_query_with_no_measures_scores_all_one_and_picks_the_first():
    result = EnvQuery(Donut(Agent, 5, points=8)).run(lone_agent())
    assert (result.trace.scores.tolist(), result.position, result.score) == ([1] * 8, (5, 0), 1)


def test_dropped_items_are_never_picked_and_an_empty_result_has_no_position():
    query, agent = on_x(10, 20, 30, 40, 50).pick(Pick.all()), lone_agent()
    assert xs_of(query.filter(FAR, Filter.at_least(25)).run(agent)) == [30, 40, 50]
    empty = query.filter(FAR, Filter.at_least(60)).run(agent)
    assert (bool(empty), empty.position, empty.thing, empty.score, list(empty)) == (
        False,
        None,
        None,
        None,
        [],
    )


def test_a_filters_ends_are_included_despite_rounding():
    assert Filter.range(-0.3, 0.3).keeps([0.1 + 0.2, -0.1 - 0.2, 0.300001]).tolist() == [True, True, False]
    assert Filter.at_least(0).keeps([0, INF, -1e-300]).tolist() == [True, True, False]


def test_no_answer_fails_unless_missing_is_allowed():
    assert Filter.is_(False).keeps([0, 1, NAN]).tolist() == [True, False, False]
    assert Filter.is_(True, missing=True).keeps([0, 0.5, NAN]).tolist() == [False, True, True]


def test_a_param_may_stand_for_a_bound_and_differ_by_request():
    agent = lone_agent()
    agent.world.budget = None
    query = on_x(1, 2, 3).filter(FAR, Filter.at_least(Param("least")))
    requests = [agent.world.request(query, agent, least=least) for least in (3, 2)]
    agent.world.update(0)
    assert [request.result.position[0] for request in requests] == [3, 2]
    assert "Filter.at_least(2)" in requests[1].result.explain()


def test_cheap_filters_run_first_and_each_only_on_what_is_left():
    log = []
    (
        on_x(1, 2, 3, 4, 5)
        .score(spy(log, "score", Cost.LOW), Score.higher())
        .filter(spy(log, "costly", Cost.HIGH), Filter.at_least(4))
        .filter(spy(log, "first", Cost.LOW), Filter.at_least(2))
        .filter(spy(log, "second", Cost.LOW), Filter.at_least(3))
    ).run(lone_agent())
    assert log == [("first", 5), ("second", 4), ("costly", 3), ("score", 2)]


def test_a_measure_that_filters_and_scores_is_computed_once():
    log = []
    measure = spy(log, "x", Cost.HIGH)
    result = (
        on_x(1, 2, 4, 3).filter(measure, Filter.at_least(2)).score(measure, Score.higher()).run(lone_agent())
    )
    assert log == [("x", 4)]
    np.testing.assert_array_equal(result.trace.scores, [NAN, 0, 1, 0.5])


def test_the_scale_comes_first_then_the_curve_then_the_weight():
    assert Score.higher(weight=2, curve=Curve.squared).apply([10, 20, 30]).tolist() == [0, 0.5, 2]


def test_no_answer_scores_zero_whatever_the_curve():
    assert Score.lower(curve=lambda x: 1 - x / 2).apply([NAN, 1, 2]).tolist() == [0, 0.5, 1]


def test_an_infinity_leaves_the_others_scale_alone():
    assert Score.lower().apply([INF, 1, 2, 3, -INF]).tolist() == [0, 1, 0.5, 0, 1]
    assert Score.higher().apply([-1e308, 0, 1e308]).tolist() == [0, 0.5, 1]


def test_a_ring_scored_by_distance_from_its_centre_ranks_no_rounding_noise():
    result = EnvQuery(Donut(Agent, 0.7)).score(FAR, Score.lower()).run(lone_agent((1234.5, 0.1)))
    assert (result.trace.scores.tolist(), result.trace.picks) == ([1] * 16, [0])


def test_each_agent_of_a_batch_has_its_own_scale():
    near = lone_agent()
    results = on_x(1, 2, 3).score(FAR, Score.lower()).run_many([near, actor(near.world, (100, 0))])
    assert [result.trace.scores.tolist() for result in results] == [[1, 0.5, 0], [0, 0.5, 1]]


@pytest.mark.parametrize("pick", [Pick.best(), Pick.all(), Pick.top(3)])
def test_of_scores_that_tie_the_earlier_item_wins(pick):
    noise = Measure.batch(lambda items: [0, 1 - 1e-12, 1, 0.5])
    picked = xs_of(on_x(0, 1, 2, 3).score(noise, Score.higher()).pick(pick).run(lone_agent()))
    assert picked == [1, 2, 3, 0][: len(picked)]


@pytest.mark.parametrize(("share", "expected"), [(0.01, {1}), (0.25, {1, 2, 3}), (0.3, {1, 2, 3})])
def test_a_random_pick_comes_from_the_best_share_rounded_up(share, expected):
    query = on_x(*range(10, 0, -1)).score(FAR, Score.lower()).pick(Pick.random_of_best(share))
    assert {result.position[0] for result in query.run_many([lone_agent()] * 60)} == expected
