"""Long searches keep to the budget: they pause, go on in a changed or copied world, and let short ones by."""

import copy
import math
import pickle

import numpy as np
import pytest

from eqs import (
    Budget,
    Cost,
    EnvQuery,
    Filter,
    Gait,
    LineOfSight,
    Measure,
    PathDistance,
    PathExposure,
    Places,
    ReachesFirst,
    Score,
)
from eqs.navigation.route import Status
from eqs.scheduling.orders import RouteOrder
from eqs.things.gait import checked_avoid
from physics_bridge import tiles
from tests.paths.levels import box, disc, length, make_world, maze, planned, room

FAR_CORNER = (119.5, 119.5)


def in_a_maze(gait=None):
    space, world = make_world(0.01)
    tiles(space, maze(121))
    world.budget = Budget(items=50)
    return space, world, world.add(disc(space, (1.5, 1.5), 0.4), team="a", gait=gait)


def updates_until(world, done):
    for count in range(1, 5000):
        world.update(1 / 60)
        if done():
            return count
    raise AssertionError("never done")


def ordered(agent, goal, **options):
    agent.world.scheduler.order(order := RouteOrder(agent, goal, **options))
    return order


@pytest.mark.parametrize("avoid", [{}, {LineOfSight((1.5, 3.5)): 2}])
def test_a_route_that_takes_many_updates_is_the_one_found_at_once(avoid):
    _, world, agent = in_a_maze(Gait(3, avoid=avoid))
    goal = (9.5, 9.5) if avoid else FAR_CORNER
    order = ordered(agent, goal)
    assert updates_until(world, lambda: order.done) > 5
    np.testing.assert_array_equal(order.route.points, world.path(agent, goal))


def test_the_updates_that_a_route_takes_do_not_depend_on_what_was_asked_before():
    _, world, agent = in_a_maze()
    counts = []
    for _ in range(2):
        order = ordered(agent, FAR_CORNER)
        counts.append(updates_until(world, lambda order=order: order.done))
    assert counts[0] == counts[1]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_a_paused_search_goes_on_alike_in_a_copy_of_its_world(duplicate):
    _, world, agent = in_a_maze()
    order = ordered(agent, FAR_CORNER)
    for _ in range(4):
        world.update(1 / 60)
    twin, twin_order = duplicate((world, order))
    assert updates_until(twin, lambda: twin_order.done) == updates_until(world, lambda: order.done)
    np.testing.assert_array_equal(twin_order.route.points, order.route.points)


@pytest.mark.parametrize("opens", [True, False])
def test_a_door_that_moves_behind_a_paused_search_is_noticed(opens):
    space, world, agent = in_a_maze()
    (x, y), *_ = world.path(agent, FAR_CORNER)[3:]
    door = box(space, x - 0.3, x + 0.3, y - 0.3, y + 0.3)
    door.sensor = not opens
    order = ordered(agent, FAR_CORNER)
    world.budget = Budget(items=2 if opens else 200)
    world.update(1 / 60)
    door.sensor, world.budget = opens, Budget(items=200)
    updates_until(world, lambda: order.done)
    assert (order.route.status is Status.FOUND) == opens


def test_a_short_route_does_not_wait_for_long_ones():
    _, world, agent = in_a_maze()
    world.budget = Budget(items=400)
    long = [ordered(agent, FAR_CORNER) for _ in range(3)]
    short = ordered(agent, (1.6, 1.5))
    updates_until(world, lambda: short.done)
    assert not all(order.done for order in long)
    updates_until(world, lambda: all(order.done for order in long))


def test_an_error_in_one_agents_measure_costs_no_other_its_route():
    _, world, agent = in_a_maze()
    broken = checked_avoid({Measure.each(lambda item: 1 / 0): 1})
    bad, good = ordered(agent, (1.6, 1.5), avoid=broken), ordered(agent, (1.6, 1.5))
    updates_until(world, lambda: good.done)
    assert isinstance(bad.error, ZeroDivisionError)


@pytest.mark.parametrize(
    "measure", [PathDistance(), PathExposure((1.5, 1.5)), ReachesFirst([(3.5, 1.5), (1.5, 3.5)])]
)
def test_a_queued_query_pauses_in_a_long_search_and_gives_the_same_answer(measure):
    _, world, agent = in_a_maze()
    world.budget, corners = Budget(ms=0.05), [(1.5, 119.5), FAR_CORNER]
    query = EnvQuery(Places(corners)).filter(measure, Filter.at_least(0)).score(measure, Score.higher())
    requests = [world.request(query, agent) for _ in range(2)]
    assert updates_until(world, lambda: all(request.done for request in requests)) > 3
    assert [list(request.result) for request in requests] == [list(query.run(agent))] * 2


def test_a_queued_query_pauses_under_a_budget_of_items_too():
    space, world = make_world(0.01)
    tiles(space, maze(161))
    agent, world.budget = world.add(disc(space, (1.5, 1.5), 0.4), team="a"), Budget(items=50)
    query = EnvQuery(Places([(159.5, 1.5), (1.5, 159.5), (159.5, 159.5)])).score(
        PathDistance(), Score.higher()
    )
    request = world.request(query, agent)
    assert updates_until(world, lambda: request.done) > 3
    assert list(request.result) == list(query.run(agent))


def test_a_pick_that_is_walled_in_while_its_query_is_paused_is_not_given():
    space, world, agent = in_a_maze()
    world.budget = Budget(ms=0.02)
    query = EnvQuery(Places([(3.5, 3.5), FAR_CORNER])).filter(PathDistance(), Filter.at_least(0))
    request = world.request(query, agent)
    for _ in range(3):
        world.update(1 / 60)
    assert not request.done
    room(space, 3, 4, 3, 4)
    updates_until(world, lambda: request.done)
    assert request.result.position == FAR_CORNER


@pytest.mark.parametrize("what", ["its start moves", "another filter wavers"])
def test_the_last_check_of_a_paused_query_ends_in_a_world_that_keeps_changing(what):
    space, world, agent = in_a_maze()
    thief = world.add(disc(space, (3.5, 1.5), 0.3), team="b")
    corners = [FAR_CORNER, *((x + 0.5, 119.5) for x in range(1, 30, 2))]

    def free(items):
        x = items.positions[:, 0]
        return (x > 100) | (np.sin(x * (1 + 60 * world.time)) > -0.9) | (what == "its start moves")

    query = (
        EnvQuery(Places(corners))
        .filter(Measure.batch(free, cost=Cost.LOW), Filter.is_(True))
        .filter(PathDistance(to=thief), Filter.at_least(0))
    )

    world.budget, request = Budget(items=1), world.request(query, agent)

    def done():
        thief.body.position += (1e-5 * (what == "its start moves"), 0)
        return request.done

    assert 3 < updates_until(world, done) < 60
    assert request.result.position == FAR_CORNER


def test_queries_take_turns_at_long_requests():
    _, world, agent = in_a_maze()
    errand, flight = (
        EnvQuery(Places([FAR_CORNER, (1.5, 119.5)]), name=name).filter(PathDistance(), Filter.at_least(0))
        for name in ("errand", "flight")
    )
    world.budget = Budget(items=1)
    errands, request = [world.request(errand, agent) for _ in range(8)], world.request(flight, agent)
    updates_until(world, lambda: request.done)
    assert sum(each.done for each in errands) <= 2


@pytest.mark.parametrize("pen", [4, 20])
def test_a_walled_in_goal_is_found_out_from_its_own_side(pen):
    def effort(side):
        space, world = make_world()
        for x, y in np.random.default_rng(0).uniform(0, side, (side**2 // 36, 2)):
            box(space, x, x + 2, y, y + 2)
        room(space, -pen, 0, 0, pen)
        order = ordered(world.add(disc(space, (-5, -9), 0.4), team="a"), (-2, 2))
        updates_until(world, lambda: order.done)
        assert order.route.status is Status.NO_WAY
        return order.spent

    assert effort(270) < 1.5 * effort(60)


def test_a_maze_is_searched_in_steps_that_grow_with_it_and_its_one_way_is_found():
    def effort(side):
        space, world = make_world(0.01)
        tiles(space, rows := maze(side))
        agent, goal = world.add(disc(space, (1.5, 1.5), 0.4), team="a"), (side - 1.5, side - 1.5)
        order = ordered(agent, goal)
        updates_until(world, lambda: order.done)
        steps, seen, reached = 0, set(), {(1, 1)}
        while (side - 2, side - 2) not in reached:
            seen |= reached
            beside = {(x + i, y + j) for x, y in reached for i, j in ((1, 0), (0, 1), (-1, 0), (0, -1))}
            steps, reached = steps + 1, {(x, y) for x, y in beside - seen if rows[y][x] == "."}
        assert steps / math.sqrt(2) < length(order.route.points) == pytest.approx(planned(agent, goal).cost)
        assert order.route.cost < steps
        return order.spent

    assert max(effort(side) / side**2 for side in (41, 161)) < 0.5
