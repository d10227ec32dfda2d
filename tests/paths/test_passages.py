"""Walks along very long routes, through links whose far end is taken, and to doors that stay shut."""

import math

import numpy as np
import pymunk
import pytest
import shapely

from eqs import Gait
from physics_bridge import Inside, tiles
from tests.paths.levels import box, disc, make_world, maze


def teleport(agent, link):
    agent.body.position = max(link.a, link.b, key=lambda end: math.dist(end, agent.position))


class Portal:
    """A long wall along x = 0, and a teleporter through it."""

    def __init__(self, unit, wall=500):
        self.unit, (self.space, self.world) = unit, make_world(0.01 * unit)
        self.world.budget, self.actors, self.closest = None, [], math.inf
        box(self.space, -0.5 * unit, 0.5 * unit, -wall * unit, wall * unit)
        self.world.link((-3 * unit, 0), (3 * unit, 0), "portal", length=0)

    def actor(self, x, y, team="a"):
        body, gait = (
            disc(self.space, (x * self.unit, y * self.unit), 0.4 * self.unit),
            Gait(3 * self.unit, uses={"portal": teleport}),
        )
        self.actors.append(self.world.add(body, team=team, gait=gait))
        return self.actors[-1]

    def send(self, start, goal):
        return self.world.walk(self.actor(*start), (goal[0] * self.unit, goal[1] * self.unit))

    def play(self, seconds):
        for _ in range(60 * seconds):
            self.space.step(1 / 60)
            self.world.update(1 / 60)
            places = [actor.position for actor in self.actors]
            apart = (math.dist(a, b) for k, a in enumerate(places) for b in places[:k])
            self.closest = min(self.closest, min(apart) / self.unit)


@pytest.fixture(params=[1, 32], ids=["metres", "pixels"])
def unit(request):
    return request.param


def test_a_teammate_at_a_links_far_end_makes_way_and_goes_back(unit):
    level = Portal(unit)
    idle, walk = level.actor(3, 0.1), level.send((-6, 0), (8, 0))
    level.play(6)
    assert (walk.arrived, level.closest > 0.75) == (True, True)
    assert math.dist(idle.position, (3 * unit, 0.1 * unit)) < 0.1 * unit


def test_a_link_with_an_enemy_at_its_far_end_is_planned_round(unit):
    level = Portal(unit, wall=6)
    enemy, walk = level.actor(3, 0.1, team="b"), level.send((-6, 0), (8, 0))
    level.play(14)
    assert (walk.arrived, level.closest > 0.75, enemy.position) == (True, True, (3 * unit, 0.1 * unit))


def test_a_link_is_taken_once_its_far_end_is_free(unit):
    level = Portal(unit)
    enemy, walk = level.actor(3, 0, team="b"), level.send((-4, 0), (8, 0))
    level.play(2)
    assert walk.agent.position.x < 0
    enemy.body.position = 3 * unit, 5 * unit
    level.play(2)
    assert walk.arrived


@pytest.mark.parametrize("each_way", [1, 4])
def test_files_pass_through_one_link_both_ways_without_overlapping(unit, each_way):
    level = Portal(unit)
    walks = [
        level.send((-way * (5 + k), k), (way * 9, 2 * k - 4)) for way in (1, -1) for k in range(each_way)
    ]
    level.play(8 + 3 * each_way)
    assert [walk.reason for walk in walks if not walk.arrived] == []
    assert level.closest > 0.7


def test_one_who_waits_at_a_link_follows_a_new_goal_at_once():
    level = Portal(1)
    level.actor(3, 0, team="b")
    walk = level.send((-4, 0), (8, 0))
    level.play(1)
    walk.goal = -3, 2
    level.play(1)
    assert walk.arrived


def test_a_route_of_a_thousand_points_is_walked_to_its_end_and_its_last_link_is_taken():
    space, world = make_world(0.01)
    tiles(space, maze(45))
    world.budget = None
    world.link((43.5, 43.5), (50, 50), "portal")
    agent = world.add(disc(space, (1.5, 1.5), 0.3), team="a", gait=Gait(12, uses={"portal": teleport}))
    walk, legs = world.walk(agent, (52, 50)), []
    while not walk.done:
        legs.append(walk.leg)
        space.step(1 / 60)
        world.update(1 / 60)
        assert walk.done or math.dist(agent.position, walk.route.points[walk.leg + 1]) < 25
    assert (walk.arrived, max(legs) > 1000, np.diff(legs).min()) == (True, True, 0)


def test_a_door_that_is_met_at_its_jamb_and_stays_shut_is_used_once(unit):
    space, world = make_world(0.01 * unit)
    world.budget, calls = None, []
    for low, high in (-6, 4), (6, 16):
        box(space, 0, 0.3 * unit, low * unit, high * unit)
    door = pymunk.Body(body_type=pymunk.Body.STATIC)
    door.position = 0.15 * unit, 5 * unit
    space.add(door, pymunk.Poly.create_box(door, (0.3 * unit, 2 * unit)))
    world.add(door, tags=["door"])
    gait = Gait(3 * unit, uses={"door": lambda *_: calls.append(1)})
    walk = world.walk(
        world.add(disc(space, (-0.4 * unit, 0), 0.4 * unit), team="a", gait=gait), (4 * unit, 0)
    )
    while not walk.done:
        space.step(1 / 60)
        world.update(1 / 60)
    assert (calls, walk.arrived) == ([1], True)


@pytest.mark.parametrize("accel", [math.inf, 6])
@pytest.mark.parametrize("thickness", [0, 0.01])
@pytest.mark.parametrize("start", [(-0.3, -3), (-2, -1), (-0.05, -0.5)])
def test_a_walk_turns_round_the_tip_of_a_thin_forbidden_shape(unit, start, thickness, accel):
    space, world = make_world(0.01 * unit)
    world.budget, wire = None, pymunk.Segment(None, (0, -50 * unit), (0, 0), thickness * unit)
    gait = Gait(3 * unit, accel=accel * unit, avoid={Inside(wire): math.inf})
    agent = world.add(disc(space, (start[0] * unit, start[1] * unit), 0.4 * unit), team="a", gait=gait)
    walk, trail = world.walk(agent, (0.4 * unit, -3 * unit)), []
    while not walk.done and world.time < 6:
        space.step(1 / 60)
        world.update(1 / 60)
        trail.append(agent.position)
    assert walk.arrived
    assert not shapely.LineString(trail).intersects(shapely.LineString([wire.a, wire.b]))
