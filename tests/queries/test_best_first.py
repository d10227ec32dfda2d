import random

import numpy as np
import pytest

from eqs import Agent, Cost, Distance, EnvQuery, Filter, Grid, Measure, Pick, Score
from tests.build import actor, lone_agent

NEAR = EnvQuery(Grid(Agent, 20, 1)).score(Distance(Agent), Score.lower(scale=(0, 30)))


def counted(log):
    return Measure.batch(lambda items: log.append(len(items)) or items.positions[:, 0])


def test_costly_measures_stop_once_the_leader_cannot_be_beaten():
    log = []
    result = NEAR.filter(counted(log), Filter.at_least(5)).run(lone_agent())
    assert result.position == (5, 0)
    assert sum(log) + result.trace.skipped.sum() == 41 * 41
    assert sum(log) < 200
    assert f"skipped the costly measures for {result.trace.skipped.sum()} items" in result.explain()
    assert "skipped" in result.explain((20, 20))


@pytest.mark.parametrize(
    "change",
    [
        lambda query: query.pick(Pick.all()),
        lambda query: query.score(Distance((9, 9)), Score.lower()),
        lambda query: query.score(counted([]), Score.lower(scale=(0, 9), curve=lambda x: 5 * x)),
    ],
)
def test_nothing_is_skipped_where_that_could_change_the_answer(change):
    log = []
    change(NEAR.filter(counted(log), Filter.at_least(5))).run(lone_agent())
    assert log == [41 * 41]


@pytest.mark.parametrize("seed", range(40))
def test_the_pick_is_that_of_measuring_everything(seed):
    rng = random.Random(seed)

    def coarse(cost):
        """Few distinct values, so that ties are everywhere."""
        a, b, levels = rng.uniform(1, 99), rng.uniform(1, 99), rng.choice([2, 3, 50])
        return Measure.batch(
            lambda items: np.floor(items.positions @ (a, b) % 1 * levels) / (levels - 1), cost
        )

    query = EnvQuery(Grid(Agent, 8, 1), total=rng.choice(["sum", "product"]))
    for _ in range(rng.randrange(3)):
        query = query.filter(coarse(rng.choice(list(Cost))), Filter.at_least(rng.choice([0.4, 0.95])))
    for cost in [Cost.HIGH, *rng.choices(list(Cost), k=rng.randrange(3))]:
        query = query.score(coarse(cost), Score.higher(rng.choice([0, 0.1, 1]), scale=(0, 1)))
    query = query.sticky(0.2) if seed % 3 == 0 else query
    world = lone_agent().world
    agents = [actor(world, (x, 0)) for x in range(4)]
    for y in range(3):
        for agent in agents:
            agent.body.position += (0, y)
        thorough = [query.preview(agent) for agent in agents]
        assert not any(result.trace.skipped.any() for result in thorough)
        assert [list(result) for result in query.run_many(agents)] == [list(result) for result in thorough]


@pytest.mark.parametrize("limit", [1, 2])
def test_a_claiming_query_stops_early_too_and_gives_each_the_pick_of_measuring_everything(limit):
    log, picks = [], []
    query = NEAR.filter(counted(log), Filter.at_least(5)).claiming(2.5, limit)
    for each in (query.pick(Pick.top(1)), query):
        world = lone_agent().world
        log.clear()
        picks.append([result.position for result in each.run_many([actor(world) for _ in range(12)])])
    assert picks[0] == picks[1]
    assert len(set(picks[0])) == 12 // limit
    assert sum(log) < 12 * 41 * 41 / 4
