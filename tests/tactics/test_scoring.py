import math

import numpy as np
import pytest

from eqs import Agent, Curve, Distance, Dot, Filter, Pick, Score
from tests.build import actor, among, lone_agent, on_x, xs_of

FAR = Distance(to=Agent)


def test_on_a_fixed_scale_the_last_item_need_not_score_zero():
    result = on_x(80, 90, 100).score(FAR, Score.lower(scale=(0, 200))).run(lone_agent())
    assert result.trace.scores == pytest.approx([0.60, 0.55, 0.50])


def test_a_fixed_scale_clips():
    assert Score.higher(scale=(0, 10)).apply([-5, 5, 50, math.inf, math.nan]).tolist() == [0, 0.5, 1, 1, 0]


def test_near_prefers_the_ideal_value_from_either_side():
    assert Score.near(4).apply([2, 4, 5, 8, math.inf]).tolist() == [0.5, 1, 0.75, 0, 0]
    assert Score.near(2, scale=(0, 10)).apply([0, 2, 6, 99]).tolist() == [0.75, 1, 0.5, 0]


@pytest.mark.parametrize("curve", [Curve.linear, Curve.squared, Curve.sqrt, Curve.logistic])
def test_every_curve_rises_from_zero_to_one(curve):
    values = curve(np.linspace(0, 1, 21))
    assert (values[0], values[-1], (np.diff(values) > 0).all()) == (0, 1, True)


def test_in_a_product_weights_are_exponents_and_a_zero_drops_the_item():
    query = among((5, 0), (0, 2), (-1, 0), total="product").score(FAR, Score.lower(2, scale=(0, 10)))
    trace = query.score(Dot(Agent), Score.higher()).run(lone_agent()).trace
    np.testing.assert_allclose(trace.scores, [0.25, 0.32, math.nan])
    assert trace.dropped_by == [None, None, Dot(Agent)]


def test_one_query_spaces_a_whole_squad():
    query = on_x(*range(0, 101, 10)).score(Distance((0, 0)), Score.lower()).pick(Pick.top(3, apart=25))
    assert xs_of(query.run(lone_agent())) == [0, 30, 60]


def test_a_near_best_pick_is_any_within_the_margin_and_no_other():
    query = on_x(2, 0, 1, 5).score(FAR, Score.lower(scale=(0, 10))).pick(Pick.random_near_best(0.1))
    assert {result.position[0] for result in query.run_many([lone_agent()] * 40)} == {0, 1}


def test_a_fallback_answers_only_the_agents_that_found_nothing_and_says_why():
    near = lone_agent()
    query = on_x(1, name="close").filter(FAR, Filter.at_most(5)).otherwise(on_x()).otherwise(on_x(7))
    results = query.run_many([actor(near.world, (50, 0)), near])
    assert [(result.option, result.position) for result in results] == [(2, (7, 0)), (0, (1, 0))]
    assert (
        results[0]
        .explain()
        .startswith("option 0 (close) found nothing: Distance(Agent), Filter.at_most(5) dropped")
    )
