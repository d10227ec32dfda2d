import math

import numpy as np
import pytest

from eqs import Agent, At, Donut, EnvQuery, Fan, Generator, Grid, Nearby, Param, Pick, Places, Row
from tests.build import actor, lone_agent, on_x, xs_of


def points(generator, agent=None, **params):
    return generator.positions(agent or lone_agent(), **params).round(9).tolist()


def test_a_donut_runs_from_plus_x_inner_ring_first_whatever_the_facing():
    ring = [[1, 0], [0, 1], [-1, 0], [0, -1]]
    assert (
        points(Donut(At((0, 0), facing=1), (1, 2), rings=2, points=4)) == ring + (2 * np.array(ring)).tolist()
    )


def test_a_grid_runs_by_y_then_x_along_the_worlds_axes():
    assert points(Grid(At((5, 5), facing=1), 1, 1)) == [[x, y] for y in (4, 5, 6) for x in (4, 5, 6)]


def test_a_fan_runs_by_rising_angle_then_outward_about_the_facing():
    fan = Fan(At((0, 0), facing=math.pi / 2), math.pi, (1, 2), rays=3, steps=2)
    assert points(fan) == [[1, 0], [2, 0], [0, 1], [0, 2], [-1, 0], [-2, 0]]


def test_a_row_runs_from_behind_to_ahead():
    agent = lone_agent((3, 3))
    agent.facing = math.pi
    assert points(Row(Agent, 1.9, 1), agent) == [[4, 3], [3, 3], [2, 3]]


def test_steps_are_safe_from_rounding():
    assert len(points(Row(Agent, 0.3, 0.1))) == 7


def test_a_count_of_one_gives_the_middle_of_the_range():
    assert points(Fan(Agent, 1, (2, 6), 1, 1)) == points(Donut(Agent, (2, 6), 1, 1)) == [[4, 0]]


def test_a_whole_turn_repeats_no_point():
    assert len({tuple(point) for point in points(Fan(Agent, math.tau, 1, 4, 1))}) == 4


def test_an_arc_lies_about_the_way_toward_an_anchor():
    assert points(Donut(Agent, 1, points=3, arc=math.pi, toward=(0, 9))) == [[1, 0], [0, 1], [-1, 0]]
    assert points(Row(Agent, 1, 1, toward=[(0, 9), (-20, 0)])) == [[0, -1], [0, 0], [0, 1]]
    assert points(Row(Agent, 1, 1, toward=At())) == []


def test_staggered_rings_fall_between_each_others_points():
    x, y = Donut(Agent, (1, 2), rings=2, points=4, stagger=True).positions(lone_agent()).T
    assert np.degrees(np.arctan2(y, x)) % 360 == pytest.approx([0, 90, 180, 270, 45, 135, 225, 315])


def test_items_are_made_round_each_place():
    assert points(Donut(At((0, 0), (10, 0)), 1, points=2)) == [[1, 0], [-1, 0], [11, 0], [9, 0]]


def test_added_generators_are_weighed_together_for_each_agent():
    first = lone_agent((7, 0))
    results = (
        on_x(1, 2).generate(Places(Agent)).pick(Pick.all()).run_many([first, actor(first.world, (8, 0))])
    )
    assert [xs_of(result) for result in results] == [[1, 2, 7], [1, 2, 8]]
    assert [pick.thing for pick in results[0]] == [None, None, first]


def test_nearby_gives_each_tagged_thing_once_in_the_order_added_and_never_the_agent():
    agent = lone_agent(tags=["kit"])
    kits = [actor(agent.world, (x, 0), team=None, tags=["kit"]) for x in (4, -1, 30, 2)]
    actor(agent.world, (1, 0), tags=["ammo"])
    nearby = EnvQuery(Nearby("kit", At((0, 0), (1, 0)), 3)).pick(Pick.all())
    assert [pick.thing for pick in nearby.run(agent)] == [kits[0], kits[1], kits[3]]
    kits[0].tags -= {"kit"}
    assert xs_of(nearby.run(agent)) == [-1, 2]


@pytest.mark.parametrize("radius", [0, 0.7, 6, math.inf])
def test_nearby_agrees_with_comparing_every_pair(radius):
    world = lone_agent().world
    spots = np.random.default_rng(1).integers(-12, 12, (120, 2)) / 2
    things = [actor(world, tuple(spot), tags="x") for spot in spots]
    for agent, result in zip(
        things, EnvQuery(Nearby("x", Agent, radius)).pick(Pick.all()).run_many(things), strict=True
    ):
        expected = [
            thing
            for thing in things
            if thing is not agent and math.dist(thing.position, agent.position) <= radius
        ]
        assert [pick.thing for pick in result] == expected


def test_a_param_may_stand_for_a_size():
    assert points(Donut(Agent, (1, Param("far")), Param("rings"), 1), far=3, rings=3) == [
        [1, 0],
        [2, 0],
        [3, 0],
    ]
    with pytest.raises(ValueError, match=r"spacing must be greater than 0.*Param\('gap'\)"):
        points(Grid(Agent, 1, Param("gap")), gap=0)


def test_a_users_generator_gives_one_entry_for_each_agent():
    class Waypoints(Generator):
        def generate(self, batch):
            return batch.spots(agent.data.route for agent in batch.agents)

    first = lone_agent()
    second, third = actor(first.world), actor(first.world)
    first.data.route, second.data.route, third.data.route = np.array([[1, 0], [2, 0]]), None, [first, (5, 0)]
    results = EnvQuery(Waypoints()).pick(Pick.all()).run_many([first, second, third])
    assert [xs_of(result) for result in results] == [[1, 2], [], [0, 5]]
