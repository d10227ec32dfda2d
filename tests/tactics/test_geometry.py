import math

import numpy as np
import pymunk
import pytest

import eqs as q
from eqs import Agent, At, Filter, Grounded, LineOfSight, Pick, Places
from physics_bridge import Inside
from physics_bridge.testing import scene
from tests.build import actor, among, lone_agent, seen, wall

FOES = q.Hostiles.active()


def test_exposure_is_the_share_of_the_body_in_view():
    agent = lone_agent((0, -500))
    wall(agent.world, (100, 110), (1, 50))
    assert q.Exposure((0, 0), radius=10).values(agent, [(200, 0)]) == pytest.approx(0.59, abs=0.005)
    assert q.Exposure((0, 0), radius=10).values(agent, [(200, 40), (200, -40)]).tolist() == [0, 1]
    assert q.Exposure([(0, 0), (300, 0)], radius=10).values(agent, [(200, 0)]) == 1


def test_nobody_stands_behind_a_friend_to_shoot():
    yard = scene("""
        a..@...E
        ........
        b....A..
    """)
    spots = among(yard["a"], yard["b"]).filter(LineOfSight(FOES, actors_block=True), Filter.is_(True))
    yard.assert_picks(spots.run(yard.agent), "b")


def test_a_shot_needs_room_for_its_whole_width():
    yard = scene("""
        b...........
        ............
        a.........E.
        .....#......
        A...........
    """)
    for width, places in [(0.9, "ab"), (1.1, "b")]:
        spots = among(yard["a"], yard["b"]).filter(LineOfSight(FOES, width=width), Filter.is_(True))
        yard.assert_picks(spots.pick(Pick.all()).run(yard.agent), *places)


def test_a_wall_just_behind_the_shooter_does_not_block_a_wide_shot():
    yard = scene("""
        #.......
        #A.....E
        #.......
    """)
    assert seen(yard.agent, FOES, yard["A"], width=2) == 1


def test_a_head_above_a_crate_is_seen_from_an_eye_above_the_ground():
    yard = scene("""
        A..a##....E
        ###########
    """)
    agent, (foe,), spot = yard.agent, yard.enemies, yard["a"]
    assert seen(agent, foe, spot, offset=(0, -0.6)) == 0
    foe.eye, foe.facing = (0, -1), math.pi
    assert (seen(agent, foe, spot, offset=(0, -0.6)), seen(agent, foe, spot)) == (1, 0)


def test_a_peek_needs_a_step_that_is_long_enough_and_free():
    yard = scene("""
        ............
        ............
        ..a#.......E
        ...#........
        ..b#........
        A..#........
        ...#........
        ...#........
    """)
    peek = q.Peek(FOES, step=2)
    assert peek.values(yard.agent, [yard["a"], yard["b"]]).tolist() == [1, 0]
    wall(yard.world, (0, 3), (1.8, 2))  # A lid on the corner.
    assert peek.values(yard.agent, [yard["a"]]) == 0


def test_directness_tells_advance_from_flank_from_retreat():
    yard = scene("""
        r..A.a.E
        ........
        ........
        ........
        .......f
    """)
    assert q.Directness(FOES).values(yard.agent, [yard[each] for each in "afrA"]).tolist() == [1, 0, -1, 0]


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


def test_grounded_points_stay_under_a_ledge_and_beside_a_wall_and_climb_stacked_tiles():
    yard = scene(
        """
        .........t
        ...l.....#
        ..###....#
        A..u....w#
        ##########
        """,
        radius=0.5,
        gravity=10,
    )
    x, y = yard["w"]
    points = yard["u"], yard["l"], (x + 0.3, y), (x + 1, y)  # The last is in the wall.
    assert heights(yard.agent, *points) == pytest.approx([yard[each][1] for each in "ulwt"])
    assert heights(yard.agent, points[-1], drop=2) == []


def test_down_follows_gravity_and_must_be_given_without_it(walker):
    walker.world.space.gravity = 0, 900
    assert heights(walker, (1, -3)) == pytest.approx([-1.5])
    walker.world.space.gravity = 0, 0
    with pytest.raises(ValueError, match="down="):
        heights(walker, (1, 3))
