"""Routes over ground that measures price."""

import math
from functools import partial

import numpy as np
import pymunk
import pytest
import shapely

from eqs import (
    Agent,
    EnvQuery,
    Field,
    Gait,
    Grid,
    Hostiles,
    LineOfSight,
    Measure,
    Param,
    PathDistance,
    PathExposure,
    Places,
    ReachesFirst,
    Score,
)
from eqs.navigation.allowance import finish
from eqs.scheduling.orders import RouteOrder
from physics_bridge import Inside, tiles
from tests.paths.levels import box, clearance, core, disc, length, make_world, maze, room, zone
from tests.paths.priced_levels import best_cost, cost_of, priced_level


def on_a_plain(gait=None):
    space, world = make_world()
    return space, world, world.add(disc(space, (0, 0), 0.4), team="a", gait=gait)


def as_a_function(measure):
    """The same numbers, from a measure that the planner knows nothing about."""
    return Measure.batch(measure.measure)


@pytest.mark.parametrize("kind", [lambda measure: measure, as_a_function])
@pytest.mark.parametrize(("half_width", "cheapest"), [(4, 2 * math.hypot(5, 4) + 10), (40, 40)])
def test_a_route_goes_round_mud_only_if_that_is_cheaper(kind, half_width, cheapest):
    _, world, agent = on_a_plain(Gait(3, avoid={kind(Inside(zone(5, 15, -half_width, half_width))): 2}))
    assert PathDistance().values(agent, [(20, 0)]) == pytest.approx([cheapest], rel=0.025)
    assert len(world.path(agent, (20, 0))) <= 6


@pytest.mark.parametrize("seed", [0, 1, 2, 621])
def test_a_route_costs_little_more_than_the_best_and_never_more_than_the_shortest(seed):
    level = priced_level(seed)
    agent, goal, avoid = level[:3]
    path, best = agent.world.path(agent, goal, avoid=avoid), best_cost(level, spacing=0.25)
    if path is None:
        assert best == math.inf
        return
    cost = cost_of(level, path, step=0.05)
    assert cost <= min(1.1 * best, 1.01 * cost_of(level, agent.world.path(agent, goal), step=0.05))
    assert PathDistance(avoid=avoid).values(agent, [goal]) == pytest.approx([cost], rel=0.03)
    assert clearance(level.shapes, path) >= 0.4 - 1e-6


def test_where_the_shortest_walk_meets_nothing_it_is_the_answer_and_only_it_is_sampled():
    space, world, agent = on_a_plain()
    box(space, 4, 6, -1, 3)
    asked = []
    far = Measure.batch(lambda items: asked.append(len(items)) or items.positions[:, 1] > 5)
    assert world.path(agent, (10, 0), avoid={far: 9}).tolist() == world.path(agent, (10, 0)).tolist()
    assert len(asked) == 1 and asked[0] < 100


def test_only_ground_that_could_give_a_cheaper_route_is_sampled_and_in_batches():
    _, world, agent = on_a_plain()
    asked = []
    puddle = Measure.batch(
        lambda items: asked.append(items.positions) or Inside(zone(9, 11, -1, 1)).measure(items)
    )
    assert length(world.path(agent, (20, 0), avoid={puddle: 1})) < 20.3
    points = np.vstack(asked)
    assert (np.hypot(*points.T) + np.hypot(*(points - (20, 0)).T)).max() < 25
    assert len(asked) < 20


@pytest.mark.parametrize("turn", [0, 0.3, 1])
def test_a_long_narrow_passage_stays_open_on_priced_ground(turn):
    space, world = make_world()
    space.static_body.angle = turn
    walls = [box(space, 4, 16, *span) for span in ((-60, -2), (2, 5), (5.82, 60))]
    mud = pymunk.Poly(space.static_body, [(4, -2), (16, -2), (16, 2), (4, 2)])
    path = world.path((0, 0), space.static_body.local_to_world((20, 0)), 0.4, avoid={Inside(mud): 5})
    assert 25.5 < length(path) < 26
    assert clearance(walls, path) >= 0.4 - 1e-6


@pytest.mark.parametrize("mud", [0, 3])
@pytest.mark.parametrize("thickness", [0, 1e-3, 1])
def test_a_forbidden_shape_is_never_entered_however_thin(thickness, mud):
    space, world, agent = on_a_plain()
    wire = pymunk.Segment(space.static_body, (5.03, -7), (5.2, 9), thickness)
    path = world.path(agent, (10, 0), avoid={Inside(wire): math.inf, Inside(zone(2, 8, -20, -3)): mud})
    assert core(wire).distance(shapely.LineString(path)) > thickness
    assert length(path) < 24


@pytest.mark.parametrize("kind", [lambda measure: measure, as_a_function])
def test_whoever_is_on_forbidden_ground_may_leave_it_but_nobody_may_end_there(kind):
    _, world, agent = on_a_plain()
    lava = {kind(Inside(zone(-1, 9, -3, 3))): math.inf}
    path = world.path(agent, (12, 0), avoid=lava)
    assert shapely.LineString(path).intersection(shapely.box(-1, -3, 9, 3)).length < 1.3
    assert PathDistance(avoid=lava).values(agent, [(12, 0)]) == pytest.approx([length(path)])
    assert world.path((12, 0), (8, 0), 0.4, avoid=lava) is None


def test_there_is_no_way_into_a_ring_of_forbidden_cells():
    _, world, agent = on_a_plain()
    ring = np.ones((5, 5))
    ring[1:4, 1:4] = 0
    fire = {Field(ring, (5, -2.5), 1): math.inf}
    assert world.path(agent, (7.5, 0), avoid=fire) is None
    ring[2, 4] = 0
    assert 15 < length(world.path(agent, (7.5, 0), avoid=fire)) < 20


def test_a_short_trip_takes_a_long_way_round_ground_that_is_dear_enough():
    _, _, agent = on_a_plain(Gait(3, avoid={as_a_function(Inside(zone(1, 4, -150, 150))): 1000}))
    assert PathDistance().values(agent, [(5, 0)]) == pytest.approx([303], rel=0.05)


def test_no_answer_and_negative_values_cost_nothing():
    _, _, agent = on_a_plain()
    avoid = {Measure.each(lambda item: None): math.inf, Measure.each(lambda item: -5): 3}
    assert PathDistance(avoid=avoid).values(agent, [(3, 4)]) == [5]


def test_a_measures_avoid_adds_to_the_gaits_and_its_limit_bounds_the_cost():
    mud = Inside(zone(2, 4, -50, 50))
    _, _, agent = on_a_plain(Gait(3, avoid={mud: 1}))
    assert PathDistance(avoid={mud: 2}).values(agent, [(6, 0)]) == pytest.approx([12])
    assert PathDistance(avoid={mud: Param("mud")}).values(agent, [(6, 0)], mud=4) == pytest.approx([16])
    assert np.isnan(PathDistance(limit=7).values(agent, [(6, 0), (-6, 0)])).tolist() == [True, False]


def test_an_items_cost_does_not_depend_on_the_other_items():
    agent, _, avoid, _, side = priced_level(3)
    spots = Grid((side / 2, side / 2), side / 2, side / 5).positions(agent)
    alone = [PathDistance(avoid=avoid).values(agent, [spot]).item() for spot in spots]
    np.testing.assert_allclose(PathDistance(avoid=avoid).values(agent, spots), alone, rtol=1e-9)


def test_agents_of_different_gaits_share_a_batch():
    space, world = make_world()
    mud = Inside(zone(2, 4, -50, 50))
    gaits = [None, Gait(3, avoid={mud: 1}), None, Gait(3, avoid={mud: math.inf})]
    agents = [world.add(disc(space, (0, 0), 0.4), team="a", gait=gait) for gait in gaits]
    query = EnvQuery(Places((6, 0))).score(PathDistance(), Score.higher(scale=(0, 200)))
    assert [200 * result.score for result in query.run_many(agents)] == pytest.approx(
        [6, 8, 6, 102.1], abs=0.1
    )


def test_a_rival_with_a_gait_walks_by_its_own_and_any_other_by_the_agents():
    space, world, agent = on_a_plain(Gait(3, avoid={Inside(zone(6, 8, -50, 50)): 5}))
    rival = world.add(disc(space, (9, 0), 0.4), team="b")
    assert ReachesFirst(rival).values(agent, [(5, 0)]) == [1]
    rival.gait = Gait(3)
    assert ReachesFirst(rival).values(agent, [(5, 0)]) == [0]


def test_a_route_that_avoids_being_seen_takes_the_covered_way():
    space, world = make_world()
    tiles(space, ["###########", "#.........#", "#.#######.#", "#.........#", "##.......##", "##.......##"])
    agent, watcher = world.add(disc(space, (1.5, 2.5), 0.4), team="a"), (5.5, 5.5)
    seen, goal = PathExposure(watcher), (9.5, 2.9)
    before = seen.values(agent, [goal])
    agent.gait = Gait(3, avoid={LineOfSight(watcher): 4})
    assert before > 7 and seen.values(agent, [goal]) < 1


def test_a_walk_from_a_point_is_priced_with_no_agent():
    space, world = make_world()
    room(space, 4, 6, 2, 3)
    avoid = {LineOfSight((5, 9)): 9, LineOfSight(Hostiles.remembered()): 1, LineOfSight(Agent): 0.01}
    assert world.path((3, -9), (7, -9), 0.4, avoid=avoid) is not None


@pytest.mark.parametrize(("weight", "error"), [(-1, ValueError), (math.nan, ValueError), ("2", TypeError)])
def test_a_bad_weight_is_a_clear_error(weight, error):
    _, world, agent = on_a_plain()
    avoid = {Inside(zone(0, 1, 0, 1)): weight}
    for build in (Gait, PathDistance, lambda goal, avoid: world.path(agent, goal, avoid=avoid)):
        with pytest.raises(error, match="weight of Inside"):
            build(3 if build is Gait else (1, 1), avoid=avoid)


def test_prices_that_could_never_be_measured_are_refused_at_once():
    _, world, agent = on_a_plain()
    for call in (partial(Gait, 3), partial(world.path, agent, (1, 1)), partial(world.walk, agent, (1, 1), 3)):
        with pytest.raises(ValueError, match="only a query has params"):
            call(avoid={LineOfSight(Param("threat")): 1})
    with pytest.raises(ValueError, match="gait cannot avoid PathDistance"):
        Gait(3, avoid={PathDistance(): 1})
    assert PathDistance(avoid={LineOfSight(Param("threat")): 1}).values(agent, [(3, 0)], threat=(0, 5)) == [6]
    assert length(world.path(agent, (3, 0), avoid={PathDistance(): 1})) == 3


def test_a_walker_goes_round_mud_and_so_arrives_sooner():
    def seconds(weight):
        mud = zone(2, 18, -5, 5)
        space, world, agent = on_a_plain(Gait(3, avoid={Inside(mud): weight}))
        world.budget, walk = None, world.walk(agent, (20, 0))
        while not walk.done and world.time < 30:
            x, y = agent.position
            space.step(1 / 20 / (3 if 2.2 < x < 17.8 and abs(y) < 4.8 else 1))
            world.update(1 / 20)
        assert walk.arrived
        return world.time

    assert seconds(2) < 10 < 15 < seconds(0)


@pytest.mark.parametrize("seed", [1081, 1279, 1374, 1544])
def test_a_route_finds_its_way_between_the_small_cells_of_a_rough_field(seed):
    level = priced_level(seed)
    path = level.agent.world.path(level.agent, level.goal, avoid=level.avoid)
    assert cost_of(level, path) < 1.1 * best_cost(level, spacing=level.side / 150)


def test_a_place_at_the_very_edge_of_a_forbidden_shape_is_reached_and_left():
    space, world = make_world()
    agent, avoid = world.add(disc(space, (-1e-3, 0), 0.4), team="a"), {Inside(zone(0, 2, -1, 1)): math.inf}
    costs = PathDistance(avoid=avoid).values(agent, [(2.001, 0), (1.999, 0)])
    np.testing.assert_allclose(costs, [4, math.nan], rtol=0.02)


def test_a_long_priced_route_through_a_maze_takes_effort_in_step_with_the_maze():
    def effort(side):
        space, world = make_world(0.01)
        tiles(space, maze(side))
        agent = world.add(
            disc(space, (1.5, 1.5), 0.4), team="a", gait=Gait(3, avoid={Inside(zone(0, 9, 0, 9)): 2})
        )
        world.refresh()
        return finish(RouteOrder(agent, (side - 1.5, side - 1.5))).spent

    assert max(effort(side) / side**2 for side in (41, 101)) < 8
