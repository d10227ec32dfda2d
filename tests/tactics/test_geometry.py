import math

import numpy as np
import pymunk
import pytest

import eqs as q
from eqs import Agent, At, Filter, Grounded, LineOfSight, Pick, Places
from physics_bridge import Inside
from tests.build import actor, among, lone_agent, seen, wall


def test_exposure_is_the_share_of_the_body_in_view():
    agent = lone_agent((0, -500))
    wall(agent.world, (100, 110), (1, 50))
    assert q.Exposure((0, 0), radius=10).values(agent, [(200, 0)]) == pytest.approx(0.59, abs=0.005)
    assert q.Exposure((0, 0), radius=10).values(agent, [(200, 40), (200, -40)]).tolist() == [0, 1]
    assert q.Exposure([(0, 0), (300, 0)], radius=10).values(agent, [(200, 0)]) == 1


def test_nobody_stands_behind_a_friend_to_shoot():
    agent = lone_agent((0, -99), radius=10)
    actor(agent.world, (100, 0), radius=10)
    target = actor(agent.world, (200, 0), radius=10, team="intruders")
    query = among((0, 0), (0, 60)).filter(LineOfSight(target, actors_block=True), Filter.is_(True))
    assert query.run(agent).position == (0, 60)


def test_a_shot_needs_room_for_its_whole_width():
    agent = lone_agent((0, -99))
    wall(agent.world, (90, 110), (3, 50))
    wall(agent.world, (900, 910), (900, 910))
    query = among((0, 0), (0, -8), (0, -20)).filter(LineOfSight((200, 0), width=10), Filter.is_(True))
    assert [pick.position for pick in query.pick(Pick.all()).run(agent)] == [(0, -8), (0, -20)]


def test_a_wall_just_behind_the_shooter_does_not_block_a_wide_shot():
    agent = lone_agent((0, -99))
    wall(agent.world, (-5, -1), (-20, 20))
    assert seen(agent, (200, 0), (0, 0), width=10) == 1


def test_a_head_above_a_crate_is_seen_from_an_eye_above_the_ground():
    agent = lone_agent((0, 0.5))
    foe = actor(agent.world, (10, 0.5), team="intruders")
    wall(agent.world, (4, 6), (0, 1.2))
    assert seen(agent, foe, (3, 0.5), offset=(0, 1)) == 0
    foe.eye, foe.facing = (0, 1), math.pi
    assert (seen(agent, foe, (3, 0.5), offset=(0, 1)), seen(agent, foe, (3, 0.5))) == (1, 0)


def test_a_peek_needs_a_step_that_is_long_enough_and_free():
    agent = lone_agent((0, -99))
    wall(agent.world, (4, 5), (-1, 9))
    peek = q.Peek((20, 0), step=2)
    assert peek.values(agent, [(3, 0), (3, 4)]).tolist() == [1, 0]
    agent.world.space.add(pymunk.Segment(agent.world.space.static_body, (0, -1), (4, -1), 0))
    assert peek.values(agent, [(3, 0)]) == 0


def test_directness_tells_advance_from_flank_from_retreat():
    values = q.Directness((10, 0)).values(lone_agent(), [(4, 0), (10, 10), (-3, 0), (0, 0)])
    assert values.tolist() == [1, 0, -1, 0]


def test_tags_regions_and_fields_are_read_as_they_are_now():
    agent = lone_agent(tags=["medic"])
    np.testing.assert_array_equal(
        q.Tagged("medic").values(agent, [agent, actor(agent.world), (0, 0)]), [1, 0, math.nan]
    )
    zone = Inside(wall(agent.world, (2, 4), (2, 4), sensor=True))
    assert zone.values(agent, [(3, 3), (4, 4), (5, 3)]).tolist() == [1, 1, 0]
    light = np.zeros((2, 3))
    field = q.Field(light, origin=(10, 20), cell=2)
    light[1, 2] = 7
    np.testing.assert_array_equal(
        field.values(agent, [(15, 23), (10, 20), (9.9, 20), (16, 20)]), [7, 0, math.nan, math.nan]
    )


@pytest.fixture
def walker():
    agent = lone_agent((0, 0.5), radius=0.5)
    agent.world.space.gravity = 0, -10
    wall(agent.world, (-5, 20), (-1, 0))
    return agent


def heights(agent, *points, **options):
    return Grounded(Places(At(*points)), **{"drop": 4, **options}).positions(agent)[:, 1].tolist()


def test_grounded_points_rest_on_the_floor_or_are_left_out(walker):
    assert heights(walker, (1, 3), (2, -0.5), (3, 0), (4, 4.1), (-7, 0.5)) == pytest.approx([0.5] * 3)
    assert heights(walker, (1, 3), height=2) == pytest.approx([2])
    assert q.Footing(1).values(walker, [(0, 1), (0, 1.1), (-7, 0.5)]).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    "make",
    [
        lambda body: pymunk.Poly(body, [(2, 0), (6, 0), (6, 3)]),
        lambda body: pymunk.Segment(body, (2, 0), (6, 3), 0),
    ],
)
def test_grounded_points_climb_a_slope_to_where_the_shape_rests_on_it(walker, make):
    walker.world.space.add(make(walker.world.space.static_body))
    assert heights(walker, (4, 0.5), (5, 0.5)) == pytest.approx([1.5 + 0.625, 2.25 + 0.625])
    query = q.EnvQuery(Grounded(q.Row(Agent, 5, 0.25), 4)).filter(q.Clearance(), Filter.is_(True))
    assert len(query.pick(Pick.all()).run(walker)) == 41


def test_grounded_points_stay_under_a_ledge_and_beside_a_wall_and_climb_stacked_tiles(walker):
    wall(walker.world, (2, 4), (2, 2.2))
    for y in range(3):
        wall(walker.world, (8, 9), (y, y + 1))
    assert heights(walker, (3, 0.5), (3, 3), (7.8, 0.5), (8.5, 0.5)) == pytest.approx([0.5, 2.7, 0.5, 3.5])
    assert heights(walker, (8.5, 0.5), drop=2) == []


def test_down_follows_gravity_and_must_be_given_without_it(walker):
    walker.world.space.gravity = 0, 900
    assert heights(walker, (1, -3)) == pytest.approx([-1.5])
    walker.world.space.gravity = 0, 0
    with pytest.raises(ValueError, match="down="):
        heights(walker, (1, 3))
