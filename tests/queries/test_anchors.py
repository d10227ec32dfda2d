import math

import numpy as np
import pytest

from eqs import (
    Agent,
    Allies,
    Anchor,
    At,
    Distance,
    Donut,
    EnvQuery,
    Filter,
    Nearby,
    Param,
    Pick,
    Places,
    Score,
)
from tests.build import actor, lone_agent, on_x, xs_of


def places(anchor, agent, **params):
    return Places(anchor).positions(agent, **params).tolist()


FORMS = {
    "floats": np.array,
    "small integers": lambda points: np.array(points, np.int8),
    "every other row": lambda points: np.array(points, np.float32).repeat(2, axis=0)[::2],
    "lists": lambda points: [list(point) for point in points],
    "tuples": list,
    "rows": lambda points: list(np.array(points)),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("count", [0, 2, 40])
def test_points_mean_the_same_in_every_form_and_number(form, count):
    agent, points = lone_agent(), [(k, -2.0 * k) for k in range(count)]
    other, given = actor(agent.world, (5, 5)), FORMS[form](points)
    assert Distance((0, 0)).values(agent, given) == pytest.approx([math.hypot(*each) for each in points])
    mixed = EnvQuery(Places(Anchor.each(lambda asker: other if asker is agent else given))).pick(Pick.all())
    found = [[pick.position for pick in result] for result in mixed.run_many([other, agent, other])]
    assert found == [points, [(5, 5)], points]


@pytest.mark.parametrize("form", [np.array, list])
@pytest.mark.parametrize("bad", [math.nan, math.inf, 10**200, "1"])
def test_one_bad_point_among_many_is_named(form, bad):
    with pytest.raises((TypeError, ValueError), match="the param 'spots'"):
        places(Param("spots"), lone_agent(), spots=form([(1, 2)] * 40 + [(1, bad)]))


def test_a_target_passed_to_two_requests_of_one_frame_stays_with_each():
    agent = lone_agent()
    agent.world.budget = None
    query = EnvQuery(Donut(Param("target"), 50, points=8)).score(Distance(to=Agent), Score.lower())
    requests = [agent.world.request(query, agent, target=(x, 0)) for x in (300, -300)]
    agent.world.update(0.1)
    assert [request.result.position for request in requests] == [(250, 0), (-250, 0)]
    with pytest.raises(ValueError, match="target"):
        query.run(agent)


def test_a_param_takes_any_anchor_or_a_result():
    agent = lone_agent((1, 2))
    result = on_x(3, 4).pick(Pick.all()).run(agent)
    given = [Agent, agent, agent.position, np.array([1, 2]), [(1, 2)], At((1, 2))]
    assert [places(Param("p"), agent, p=each) for each in given] == [[[1, 2]]] * len(given)
    assert places(Param("p"), agent, p=result) == places(result, agent) == [[3, 0], [4, 0]]
    assert places(Param("p"), agent, p=None) == places(Param("p"), agent, p=on_x().run(agent)) == []


def test_requests_of_one_batch_may_pass_different_kinds_of_anchor():
    agent = lone_agent((1, 0))
    agent.world.budget = None
    query = EnvQuery(Places(Param("p")))
    requests = [agent.world.request(query, agent, p=p) for p in (Agent, (2, 0), At((3, 0)), None, agent)]
    agent.world.update(0)
    assert [xs_of(request.result) for request in requests] == [[1], [2], [3], [], [1]]


def test_a_thing_is_followed_and_is_nowhere_once_removed():
    agent = lone_agent()
    other = actor(agent.world, (3, 0))
    other.body.position = 5, 0
    assert places(other, agent) == [[5, 0]]
    agent.world.remove(other)
    assert places(other, agent) == []
    assert math.isnan(Distance(to=other).values(agent, [(0, 0)])[0])


def test_an_anchors_function_is_asked_once_a_run():
    asked = []
    home = Anchor.each(lambda agent: asked.append(agent) or (3, 0))
    query = (
        EnvQuery(Donut(home, 1))
        .filter(Distance(home), Filter.at_most(2))
        .score(Distance(home), Score.lower())
    )
    agent = lone_agent()
    assert query.run(agent).position == (4, 0)
    assert asked == [agent]


def test_generators_of_things_serve_as_anchors():
    agent = lone_agent()
    actor(agent.world, (0, 4), tags=["fire"])
    assert Distance(to=Nearby("fire", Agent, 9)).values(agent, [(3, 0)]) == 5


def test_allies_are_each_agents_own_teammates_in_reach():
    red = lone_agent(team="red")
    others = [
        actor(red.world, (x, 0), team=team)
        for x, team in [(1, "blue"), (2, "red"), (3, "blue"), (9, "red"), (1, None)]
    ]
    results = EnvQuery(Places(Allies(5))).pick(Pick.all()).run_many([red, others[0], others[4]])
    assert [xs_of(result) for result in results] == [[2], [3], []]


def test_a_users_anchor_prints_its_arguments():
    class Above(Anchor):
        def __init__(self, height):
            self.height = height

        def locate(self, batch):
            return batch.spots(batch.places(Agent).positions + np.array([0, self.height]))

    assert places(Above(2), lone_agent((1, 1))) == [[1, 3]]
    assert repr(Distance(Above(2))) == "Distance(Above(2))"
