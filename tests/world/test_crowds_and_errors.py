"""Large crowds stay within bounds, and one agent's error costs no other."""

import tracemalloc

import numpy as np
import pymunk
import pytest

import eqs as q
from tests.build import actor, empty_world, on_x


def test_a_dense_crowd_looks_in_bounded_memory():
    world, eyes = empty_world(), [q.Sight(30, fov=0.05)]
    for x, y in np.random.default_rng(0).uniform(0, 20, (3000, 2)).tolist():
        actor(world, (x, y), 0.1, senses=eyes)
    tracemalloc.start()
    world.update(1 / 60)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(world.events) > 10_000
    assert peak < 150e6


def test_an_error_in_one_agents_sight_is_raised_once_and_costs_no_other():
    def broken(agent, thing):
        raise RuntimeError("too dark")

    world = empty_world()
    whens = [None, broken, lambda agent, thing: True]
    agents = [actor(world, (0, 3 * k), senses=[q.Sight(20, 1.5, when=when)]) for k, when in enumerate(whens)]
    actor(world, (12, 3), team="enemies")
    request = world.request(on_x(1), agents[0])
    with pytest.raises(RuntimeError, match="too dark"):
        world.update(1 / 60)
    assert [agent.perceives(hostile=True) for agent in agents] == [True, False, True]
    assert request.done


class Observer:
    def __init__(self, fails):
        self.fails, self.seen = fails, 0

    def see(self, result):
        self.seen += 1
        if self.fails and self.seen == 1:
            raise RuntimeError("no room")


def test_an_observers_error_runs_no_query_twice():
    world, observers = empty_world(), [Observer(True), Observer(False)]
    world.budget, query = None, on_x(1, name="post")
    for observer in observers:
        world.observe(observer.see)
    requests = [world.request(query, actor(world, (0, k))) for k in range(4)]
    with pytest.raises(RuntimeError, match="no room"):
        world.update(1 / 60)
    assert all(request.result for request in requests)
    assert [world.stats["post"].runs, *(observer.seen for observer in observers)] == [4, 4, 4]


@pytest.mark.parametrize("queued", [False, True])
@pytest.mark.parametrize("by_body", [False, True])
def test_a_measure_that_removes_its_agent_leaves_no_claim_and_spoils_no_answer(queued, by_body):
    world = empty_world()
    world.budget, agents = None, [actor(world, (0, 9 + k)) for k in range(3)]

    def deadly(item):
        if item.agent is agents[1] and not item.agent.removed:
            world.space.remove(item.agent.body, *item.agent.body.shapes) if by_body else world.remove(
                item.agent
            )
            world.refresh()
        return 1

    query = on_x(1, 5, 9).filter(q.Measure.each(deadly, q.Cost.LOW), q.Filter.is_(True))
    query = query.filter(q.Clearance(), q.Filter.is_(True)).filter(q.PathDistance(), q.Filter.at_least(0))
    query = query.claiming(1).sticky(0.1)
    if queued:
        requests = [world.request(query, agent) for agent in agents]
        world.update(1 / 60)
        assert [request.done for request in requests] == [True, False, True]
    else:
        query.run_many(agents)
    assert [(claim.holder, claim.position[0]) for claim in world.claims.all()] == [
        (agents[0], 1),
        (agents[2], 5),
    ]
    assert agents[1] not in world.last_picks


def test_share_tells_friendly_teams_but_not_neutral_ones():
    world = empty_world()
    scout = actor(world, senses=[q.Sight(9)])
    actor(world, (5, 0), team="enemies")
    listeners = [
        actor(world, (-3, k), team=team, senses=[q.Shared()])
        for k, team in enumerate(["friends", "traders", None])
    ]
    world.set_attitude("guards", "friends", q.Attitude.FRIENDLY)
    world.set_attitude("guards", "traders", q.Attitude.NEUTRAL)
    world.look()
    world.share(scout, 20)
    assert [listener.perceives() for listener in listeners] == [True, False, False]


@pytest.mark.parametrize("stepped", [False, True])
def test_share_reaches_an_ally_that_has_only_just_come_near(stepped):
    world = empty_world()
    scout, ally = actor(world, senses=[q.Sight(9)]), actor(world, (-90, 0), senses=[q.Shared()])
    actor(world, (5, 0), team="enemies")
    world.look()
    world.share(scout, 5)
    if stepped:
        ally.body.velocity = pymunk.Vec2d(87, 0)
        world.space.step(1)
    else:
        ally.body.position = -3, 0
    world.share(scout, 5)
    assert ally.perceives(hostile=True)
