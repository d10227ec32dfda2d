"""Worked examples: what blocks sight, and the cases that pymunk's own ray cast gets wrong."""

import itertools
import math

import numpy as np
import pymunk
import pytest

from eqs import Clearance, Filter, LineOfSight, OccluderDistance
from physics_bridge import tiles
from tests.build import actor, among, disc, empty_world, lone_agent, seen, wall


@pytest.fixture
def agent():
    return lone_agent((-1000, -1000))


@pytest.mark.parametrize("ends", [((16, 16), (496, 496)), ((128, 192), (192, 128))])
def test_sight_does_not_leak_through_a_tiles_corner(agent, ends):
    wall(agent.world, (160, 192), (160, 192))
    assert seen(agent, *ends) == seen(agent, *reversed(ends)) == 0


def test_no_diagonal_leaks_between_two_tiles_that_meet_at_a_corner(agent):
    tiles(agent.world.space, ["", "", "..#", "...#"], size=32)
    for near, far in itertools.product(range(1, 8), repeat=2):
        assert seen(agent, (96 - 16 * near, 96 + 16 * near), (96 + 16 * far, 96 - 16 * far)) == 0


def test_nothing_is_seen_along_a_seam(agent):
    wall(agent.world, (0, 1), (0, 1))
    wall(agent.world, (0, 1), (1, 2))
    assert seen(agent, (-3, 1), (4, 1)) == 0


def test_a_line_that_ends_inside_a_thick_segment_is_blocked(agent):
    agent.world.space.add(pymunk.Segment(agent.world.space.static_body, (0, 0), (100, 0), 5))
    assert seen(agent, (40, 4), (-20, 1)) == 0
    assert OccluderDistance(toward=(40, 4)).values(agent, [(-20, 1)]) == pytest.approx(15.34, abs=0.01)


def test_a_line_along_a_segment_without_thickness_is_blocked(agent):
    agent.world.space.add(pymunk.Segment(agent.world.space.static_body, (0, 0), (10, 0), 0))
    assert (seen(agent, (-5, 0), (15, 0)), seen(agent, (11, 0), (15, 0))) == (0, 1)


def test_an_eye_inside_a_shape_sees_nothing(agent):
    wall(agent.world, (-1, 1), (-1, 1))
    assert seen(agent, (0, 0), (5, 0)) == 0
    assert OccluderDistance(toward=(5, 0)).values(agent, [(0, 0)]) == 0


def test_a_spatial_hash_changes_no_distance(agent):
    wall(agent.world, (50, 51), (-1, 1))
    agent.world.space.use_spatial_hash(2, 100)
    assert OccluderDistance().values(agent, [(0, 0)]) == 50


def test_a_sensor_blocks_nothing():
    agent = lone_agent()
    wall(agent.world, (10, 14), (-5, 5), sensor=True)
    assert seen(agent, agent, (18, 0)) == Clearance().values(agent, [(12, 0)]) == 1


@pytest.mark.parametrize(("radius", "visible"), [(2, 1), (8, 1), (8.1, 0), (20, 0)])
def test_a_loose_body_blocks_only_if_it_is_over_half_the_agents_size(radius, visible):
    agent = lone_agent(radius=16)
    disc(agent.world, (60, 0), radius)
    assert seen(agent, agent, (200, 0)) == Clearance().values(agent, [(60, 0)]) == visible


def test_what_is_clutter_depends_on_who_asks():
    giant = lone_agent((0, 50), radius=16)
    mouse = actor(giant.world, (0, -50), radius=1)
    disc(giant.world, (60, 0), 4)
    in_view = among((200, 0)).filter(LineOfSight((0, 0)), Filter.is_(True))
    assert list(map(bool, in_view.run_many([giant, mouse]))) == [True, False]


def test_an_agents_sensor_does_not_make_crates_clutter():
    agent = lone_agent(radius=1)
    aura = pymunk.Circle(agent.body, 50)
    aura.sensor = True
    agent.world.space.add(aura)
    disc(agent.world, (10, 0), 2)
    assert (agent.size, seen(agent, agent, (20, 0))) == (1, 0)


@pytest.mark.parametrize(
    ("radius", "team", "blocks"), [(2, None, True), (20, None, False), (20, "giants", True)]
)
def test_blocks_decides_for_one_body(radius, team, blocks):
    agent = lone_agent(radius=16)
    thing = agent.world.add(disc(agent.world, (60, 0), radius), team=team, blocks=blocks)
    assert seen(agent, agent, (200, 0)) == (not blocks)
    agent.world.remove(thing)
    assert seen(agent, agent, (200, 0)) == (radius == 2)


@pytest.mark.parametrize("team", ["guards", None])
def test_the_bodies_of_the_viewer_the_target_and_the_asker_never_block(team):
    agent = lone_agent(radius=4, team=team)
    viewer, target = (actor(agent.world, (x, 0), 4, team) for x in (-40, 40))
    assert seen(agent, agent, (20, 0)) == seen(agent, viewer, target) == seen(agent, viewer, (0, 0)) == 1


def test_an_actor_takes_up_room_but_does_not_block_sight():
    agent = lone_agent()
    other = actor(agent.world, (5, 0))
    assert seen(agent, agent, (10, 0)) == 1
    assert Clearance().values(agent, [(5, 0), other, (0, 0)]).tolist() == [0, 1, 1]


def test_a_point_in_or_on_a_wall_has_no_answer(agent):
    wall(agent.world, (4, 6), (-1, 1))
    values = LineOfSight((0, 0)).values(agent, [(5, 0), (6, 0), (6, 1), (6.01, 0)])
    np.testing.assert_array_equal(values, [math.nan, math.nan, math.nan, 0])


def test_any_of_several_places_may_see(agent):
    wall(agent.world, (4, 6), (-1, 1))
    eyes = [(8, -30), (0, 0)]
    answers = [seen(agent, eyes, (8, 0), combine=combine) for combine in ("max", "min", "mean", "nearest")]
    assert [seen(agent, eyes, (8, 0)), *answers] == [1, 1, 0, 0.5, 0]


FILTERS = [pymunk.ShapeFilter(*each) for each in itertools.product((0, 2**63 + 1), (1, 2), (0, 1, 3))]


@pytest.mark.parametrize("ours", FILTERS)
def test_filters_meet_by_pymunks_own_rule(ours):
    agent = actor(empty_world(sight=ours))
    shape = wall(agent.world, (4, 6), (-1, 1))
    for shape.filter in FILTERS:
        by_pymunk = agent.world.space.segment_query_first((2, 0), (9, 0), 0, ours)
        assert seen(agent, agent, (9, 0)) == (by_pymunk is None)


def test_glass_is_solid_and_smoke_is_not_and_layers_replace_the_mask():
    glass, smoke = 1, 2
    agent = actor(empty_world(sight=pymunk.ShapeFilter(mask=smoke), solid=pymunk.ShapeFilter(mask=glass)))
    wall(agent.world, (4, 6), (-1, 1), filter=pymunk.ShapeFilter(categories=glass))
    wall(agent.world, (-6, -4), (-1, 1), filter=pymunk.ShapeFilter(categories=smoke))
    assert LineOfSight(agent).values(agent, [(9, 0), (-9, 0), (-5, 0)]).tolist() == [1, 0, 0]
    assert LineOfSight(agent, layers=glass).values(agent, [(9, 0), (-9, 0)]).tolist() == [0, 1]
    assert Clearance().values(agent, [(5, 0), (-5, 0)]).tolist() == [0, 1]
    assert Clearance(layers=smoke).values(agent, [(5, 0), (-5, 0)]).tolist() == [1, 0]
    assert OccluderDistance(layers=glass).values(agent, [(-3, 0)]) == 7
