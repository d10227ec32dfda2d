import math
from itertools import pairwise

import numpy as np
import pytest
import shapely

from eqs import EnvQuery, Hostiles, Measure, Perceives, Percepts, Pick, Places, Sight
from tests.build import actor, empty_world, lone_agent, pass_time, wall, xs_of
from tests.geometry.oracle import core, random_points, random_world


def known(agent, **only):
    return [percept.thing for percept in agent.percepts(Sight, **only)]


def guard_and_foe(sight, at=(5, 0)):
    guard = lone_agent(senses=[sight])
    foe = actor(guard.world, at, team="intruders")
    guard.world.update(1 / 60)
    return guard, foe


@pytest.mark.parametrize(
    ("at", "sees"), [((10, 0), True), ((10.1, 0), False), ((3, 3), True), ((3, 3.1), False), ((0, 0), True)]
)
def test_range_and_the_whole_cone_include_their_edges(at, sees):
    guard, foe = guard_and_foe(Sight(10, fov=math.pi / 2), at)
    assert known(guard) == [foe] * sees


def test_a_percept_follows_its_thing_then_stays_where_last_seen_then_is_forgotten():
    guard, foe = guard_and_foe(Sight(10, memory=2))
    wall(guard.world, (3, 4), (2, 9))
    foe.body.position = 6, 0
    assert guard.percepts(Sight)[0].position == (6, 0)
    pass_time(guard.world, 0.5)
    foe.body.position = 6, 6
    pass_time(guard.world, 1)
    (percept,) = guard.percepts(Sight)
    assert (percept.position, percept.active, percept.hostile) == ((6, 0), False, True)
    assert 1 <= percept.age <= 1.2
    assert Places(Hostiles.remembered(Sight)).positions(guard).tolist() == [[6, 0]]
    assert Places(Hostiles.active(Sight)).positions(guard).tolist() == []
    pass_time(guard.world, 1.05)
    assert known(guard) == []


def test_a_thing_is_kept_out_to_lose_range_but_not_gained_there():
    guard, foe = guard_and_foe(Sight(10, lose_range=15, interval=0), (12, 0))
    for x, sees in [(12, False), (9, True), (14, True), (16, False), (14, False)]:
        foe.body.position = x, 0
        guard.world.update(0.1)
        assert guard.perceives(Sight, active=True, hostile=True) == sees


def test_when_can_veto():
    guard, foe = guard_and_foe(Sight(10, when=lambda agent, thing: "lit" in thing.tags))
    assert known(guard) == []
    foe.tags = ["lit"]
    pass_time(guard.world, 0.2)
    assert known(guard) == [foe]


def test_sight_starts_at_the_eye():
    guard, foe = guard_and_foe(Sight(10, interval=0), (-5, 0))
    guard.facing = math.pi
    wall(guard.world, (-2, -1), (-1, 0.5))
    for guard.eye, sees in [((0, 0), False), ((0, 1), True)]:
        guard.world.update(0.1)
        assert known(guard, active=True) == [foe] * sees


def test_a_thing_whose_body_leaves_the_space_is_forgotten_at_once():
    guard, foe = guard_and_foe(Sight(10))
    guard.world.space.remove(foe.body, *foe.body.shapes)
    assert (known(guard), guard.world.things) == ([], [guard])


@pytest.mark.parametrize("dt", [1 / 60, 0.07, 0.15])
def test_agents_look_at_once_then_at_least_every_interval_and_not_all_together(dt):
    world, looks = empty_world(), {}
    sight = Sight(1, when=lambda agent, thing: looks.setdefault(agent, []).append(world.time))
    for x in range(0, 600, 10):
        actor(world, (x, 0), senses=[sight])
        actor(world, (x + 0.5, 0))
    world.update(dt)
    assert len(looks) == 60
    pass_time(world, 1, dt)
    assert max(b - a for times in looks.values() for a, b in pairwise(times)) <= 0.2 + 1e-9
    world.update(3)  # A long frame must not leave them in step.
    looks.clear()
    pass_time(world, 1, dt)
    _, per_update = np.unique(np.concatenate(list(looks.values())), return_counts=True)
    assert per_update.max() <= 60 / math.floor(0.2 / dt + 1e-9) * 2


def test_percepts_select_by_activity_and_hostility_in_the_order_added():
    guard, foe = guard_and_foe(Sight(10, interval=0))
    friend, coin = actor(guard.world, (4, 0)), actor(guard.world, (3, 0), 0.1, team=None)
    guard.world.update(0.1)
    foe.body.position = -5, 0
    guard.world.update(0.1)
    for options, expected in [
        ({}, [5, 4, 3]),
        ({"active": True}, [4, 3]),
        ({"active": False}, [5]),
        ({"hostile": False}, [4, 3]),
    ]:
        assert xs_of(EnvQuery(Percepts(Sight, **options)).pick(Pick.all()).run(guard)) == expected
    np.testing.assert_array_equal(
        Perceives(Sight, active=True).values(guard, [foe, friend, coin, (4, 0)]), [0, 1, 1, math.nan]
    )
    assert Measure.each(lambda item: item.percept.age).values(guard, guard.percepts()) == pytest.approx(
        [0.1, 0, 0]
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_crowds_sight_agrees_with_shapely(seed):
    world = random_world(seed).world
    scenery = [(core(shape), shape.radius) for shape in list(world.space.shapes)[:-1]]
    crowd = [
        actor(world, tuple(at), 0.001, senses=[Sight(6 + i % 7, fov=1 + i % 5)])
        for i, at in enumerate(random_points(seed)[:60])
    ]
    for i, agent in enumerate(crowd):
        agent.facing = i
    world.update(0.1)

    def sees(agent, other):
        (sight,), way = agent.senses, other.position - agent.position
        line = shapely.LineString([agent.position, other.position])
        in_cone = way.length <= sight.range and abs(way.rotated(-agent.facing).angle) <= sight.fov / 2
        return (
            other is not agent and in_cone and all(line.distance(shape) > radius for shape, radius in scenery)
        )

    assert [known(agent) for agent in crowd] == [
        [other for other in crowd if sees(agent, other)] for agent in crowd
    ]
