import pytest

from eqs import (
    Agent,
    Anchor,
    Budget,
    Clearance,
    Distance,
    Donut,
    EnvQuery,
    Filter,
    Grid,
    LineOfSight,
    Measure,
    Param,
    Places,
    Random,
    Score,
)
from tests.build import actor, lone_agent, on_x, wall

RING = EnvQuery(Donut(Agent, 1, points=Param("n")), name="ring")
HUGE = (
    EnvQuery(Grid(Agent, 60, 1)).filter(Clearance(), Filter.is_(True)).score(Distance((30, 0)), Score.lower())
)


@pytest.fixture
def agent():
    return lone_agent()


def updates_until_done(world, requests, each_update=lambda: None):
    waits = {}
    for update in range(1, 2000):
        world.update(0.1)
        waits = {request: update for request in requests if request.done} | waits
        if len(waits) == len(requests):
            return [waits[request] for request in requests]
        each_update()
    raise AssertionError("a request starved")


def test_the_default_budget_is_a_millisecond(agent):
    assert agent.world.budget == Budget(ms=1.0)


def test_an_item_budget_serves_the_oldest_that_fit_and_always_one(agent):
    agent.world.budget = Budget(items=100)
    other = RING.score(Distance(Agent), Score.lower())
    sizes = [(RING, 40), (other, 40), (RING, 30), (RING, 10), (other, 500), (RING, 100), (other, 1)]
    requests = [agent.world.request(query, agent, n=n) for query, n in sizes]
    assert updates_until_done(agent.world, requests) == [1, 1, 2, 2, 3, 4, 5]


def test_an_item_budget_makes_the_items_once_when_all_fit(agent):
    agent.world.budget, calls = Budget(items=100), []
    query = EnvQuery(Places(Anchor.each(lambda agent: calls.append(agent) or [(1, 0), (2, 0)])))
    requests = [agent.world.request(query, agent) for _ in range(3)]
    assert (updates_until_done(agent.world, requests), len(calls)) == ([1] * 3, 3)


def test_a_backlog_of_one_query_does_not_hold_up_another(agent, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("eqs.scheduling.scheduler.perf_counter", lambda: clock[0])

    def taking(ms):
        def spend(_):
            clock[0] += ms / 1e3
            return 1

        return on_x(0).score(Measure.each(spend), Score.higher())

    slow, quick = taking(2), taking(0.01)
    errands = [agent.world.request(slow, agent) for _ in range(40)]
    targets = [agent.world.request(quick, agent) for _ in range(40)]
    waits = updates_until_done(agent.world, errands + targets)
    assert waits[:40] == list(range(1, 41)) and max(waits[40:]) < 8


def test_however_small_the_time_budget_one_request_is_served(agent):
    agent.world.budget = Budget(ms=1e-9)
    assert updates_until_done(agent.world, [agent.world.request(RING, agent, n=8) for _ in range(4)]) == [
        1,
        2,
        3,
        4,
    ]


@pytest.mark.parametrize("budget", [None, Budget(items=1000)])
def test_requests_for_one_query_are_measured_in_one_call(agent, budget):
    agent.world.budget, calls = budget, []
    query = on_x(1, 2).score(
        Measure.batch(lambda items: calls.append(len(items)) or items.owners), Score.lower()
    )
    for _ in range(5):
        agent.world.request(query, actor(agent.world))
        agent.world.request(RING, agent, n=3)
    agent.world.update(0.1)
    assert calls == [10]


def test_a_cancelled_request_and_one_of_a_removed_agent_are_never_served(agent):
    world, doomed = agent.world, actor(agent.world)
    cancelled, orphan, kept = (world.request(RING, asker, n=2) for asker in (agent, doomed, agent))
    cancelled.cancel()
    world.space.remove(doomed.body, *doomed.body.shapes)
    world.update(0.1)
    assert [(each.cancelled, each.result is None) for each in (cancelled, orphan, kept)] == [
        (True, True)
    ] * 2 + [(False, False)]
    assert world.stats["ring"].runs == 1


@pytest.mark.parametrize("budget", [None, Budget(items=99), Budget(ms=50)])
def test_an_error_costs_no_other_request_its_answer_or_its_luck(budget):
    def answers(divisors):
        world = lone_agent().world
        world.budget = budget
        fragile = Measure.each(lambda item: 1 / item.agent.data.divisor)
        query = RING.score(fragile, Score.lower()).score(Random(), Score.lower())
        requests = [world.request(query, actor(world), n=8) for _ in divisors]
        for request, divisor in zip(requests, divisors, strict=True):
            request.agent.data.divisor = divisor
        updates_until_done(world, requests)
        return requests

    sound, spoiled = answers([1] * 5), answers([1, 1, 0, 1, 1])
    with pytest.raises(ZeroDivisionError):
        _ = spoiled[2].result
    assert [spoiled[i].result.position for i in (0, 1, 3, 4)] == [
        sound[i].result.position for i in (0, 1, 3, 4)
    ]


def test_a_missing_param_is_the_requests_own_error(agent):
    agent.world.budget = Budget(items=99)
    bad, good = agent.world.request(RING, agent), agent.world.request(RING, agent, n=4)
    agent.world.update(0.1)
    assert good.result
    with pytest.raises(ValueError, match="'n'"):
        _ = bad.result


@pytest.mark.parametrize("budget", [Budget(items=2000), Budget(ms=0.01)])
def test_a_huge_request_is_served_in_slices_while_small_ones_go_by(agent, budget):
    agent.world.budget, sizes = budget, []
    query = HUGE.score(
        Measure.batch(lambda items: sizes.append(len(items)) or items.positions[:, 1]), Score.near(3)
    )
    huge, small = agent.world.request(query, agent), agent.world.request(RING, agent, n=4)
    waits = updates_until_done(agent.world, [huge, small])
    assert (waits[0] > 5, waits[1] <= 2, max(sizes) <= 512) == (True, True, True)
    assert list(huge.result) == list(query.run(agent))


@pytest.mark.parametrize("scale", [None, (0, 200)])
def test_a_sliced_pick_passes_the_filters_at_the_moment_of_its_answer(agent, scale):
    world = agent.world
    world.budget = Budget(items=600)
    query = (
        EnvQuery(Grid(Agent, 40, 1))
        .filter(Clearance(), Filter.is_(True))
        .filter(LineOfSight((0, 0)), Filter.is_(True))
        .score(Distance((0, -40)), Score.lower(scale=scale))
    )
    request = world.request(query, agent)
    for _ in range(3):
        world.update(0.1)
    wall(world, (-50, 50), (-50, -20.5))
    updates_until_done(world, [request])
    assert request.result.position == (0, -20)


def test_a_sliced_pick_shows_one_number_for_a_measure_that_it_is_filtered_and_scored_by(agent):
    world, far = agent.world, Distance(Agent)
    world.budget = Budget(items=600)
    query = EnvQuery(Grid((0, 0), 40, 1)).filter(far, Filter.at_least(1)).score(far, Score.lower())
    request = world.request(query, agent)
    while not request.done:
        world.update(0.1)
        agent.body.position += (0.01, 0)
    trace = request.result.trace
    filtered, scored = (step.raw[trace.picks[0]] for step in trace.steps)
    assert filtered == scored


def test_a_sliced_request_leaves_the_trace_of_a_whole_run(agent):
    wall(agent.world, (3, 9), (-20, 20))
    agent.world.budget = Budget(items=3000)
    far = Distance(Agent)
    query = HUGE.filter(far, Filter.at_most(50)).score(far, Score.higher(0.3))
    request = agent.world.request(query, agent)
    updates_until_done(agent.world, [request])
    assert request.result.explain() == query.run(agent).explain()
    assert request.result.trace.dropped_by == query.run(agent).trace.dropped_by


def test_a_huge_request_can_be_cancelled_between_slices(agent):
    agent.world.budget = Budget(items=100)
    request = agent.world.request(HUGE.claiming(1), agent)
    agent.world.update(0.1)
    agent.world.remove(agent)
    agent.world.budget = None
    agent.world.update(0.1)
    assert (request.cancelled, request.result, agent.world.claims.all()) == (True, None, [])


def test_stats_total_each_querys_runs_items_wait_and_drops(agent):
    world = agent.world
    world.budget = Budget(items=1)
    query = on_x(1, 2, 3, name="near").filter(Distance(Agent), Filter.at_most(1))
    updates_until_done(world, [world.request(query, agent) for _ in range(3)])
    query.run(agent)
    query.preview(agent)
    stats = world.stats[query]
    assert (stats.runs, stats.items, dict(stats.dropped)) == (
        4,
        12,
        {"Distance(Agent), Filter.at_most(1)": 8},
    )
    assert (stats.worst_wait, stats.seconds > 0) == (pytest.approx(0.3), True)
    assert str(world.stats).startswith("near: 4 runs, 12 items")
