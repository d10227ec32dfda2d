"""CoverSpots: on the scenery's real outline, on the hidden side, and missing nothing."""

import math
import random

import numpy as np
import pymunk
import pytest
import shapely

from eqs import Agent, At, CoverSpots, EnvQuery, Hostiles, LineOfSight, Param, Pick
from physics_bridge.testing import scene
from tests.build import actor, disc, empty_world, lone_agent, wall
from tests.geometry.oracle import gaps, meets, random_world


def spots(agent, *threats, radius=10, offset=0.5, spacing=1, **options):
    return CoverSpots(At(*threats), Agent, radius, offset, spacing, **options).positions(agent)


def drawn(text):
    yard = scene(text)
    query = EnvQuery(CoverSpots(Hostiles.active(), Agent, radius=20, offset=0.5, spacing=1))
    return yard, query.pick(Pick.all()).run(yard.agent)


def test_spots_run_a_spacing_apart_along_the_far_side_of_a_wall():
    agent = lone_agent()
    wall(agent.world, (2, 3), (-50, 50))
    assert spots(agent, (9, 0), radius=3) == pytest.approx(np.array([(1.5, y) for y in range(-2, 3)]))
    assert spots(agent, (-9, 0), radius=4) == pytest.approx(np.array([(3.5, y) for y in range(-1, 2)]))


@pytest.mark.parametrize("spacing", [0.3, 1, 1.7])
@pytest.mark.parametrize("threat", [(9, 0), (9, 4)])
def test_seams_between_tiles_are_no_outline(spacing, threat):
    whole, tiled = lone_agent(), lone_agent()
    wall(whole.world, (2, 4), (-12, 12))
    for x in (2, 3):
        for y in range(-12, 12):
            wall(tiled.world, (x, x + 1), (y, y + 1))
    expected = spots(whole, threat, radius=6, spacing=spacing)
    assert len(expected) > 5
    assert spots(tiled, threat, radius=6, spacing=spacing) == pytest.approx(expected)


@pytest.mark.parametrize("round_", [True, False])
@pytest.mark.parametrize("angle", np.linspace(0, math.tau, 7, endpoint=False))
def test_the_spot_behind_a_pillar_far_smaller_than_the_spacing_is_not_missed(round_, angle):
    agent = lone_agent((3, 3))
    if round_:
        disc(agent.world, (0, 0), 0.05, pymunk.Body.STATIC)
    else:
        wall(agent.world, (-0.05, 0.05), (-0.05, 0.05))
    way = pymunk.Vec2d(1, 0).rotated(angle)
    (spot,) = spots(agent, 8 * way, spacing=5)
    assert spot / np.hypot(*spot) == pytest.approx(-way)


def test_a_thin_wall_has_cover_on_its_far_side_only():
    agent = lone_agent()
    agent.world.space.add(pymunk.Segment(agent.world.space.static_body, (2, -2), (2, 2), 0))
    found = spots(agent, (9, 0))
    assert (found[:, 0] < 2).all()
    assert {(1.5, y) for y in range(-2, 3)} <= {tuple(spot) for spot in found.round(9)}


def test_a_nook_one_body_wide_has_its_spot():
    yard, result = drawn("""
        ####...E
        #a##....
        #.##....
        ..A.....
    """)
    yard.assert_keeps(result, "a")


def test_a_gap_narrower_than_twice_the_offset_has_no_spot():
    yard = scene("""
        ..#.#....
        ..#.#...E
        ..#.#....
        A........
    """)
    for offset, in_the_gap in [(0.45, True), (0.55, False)]:
        found = CoverSpots(Hostiles.active(), Agent, 10, offset, 1).positions(yard.agent)
        assert len(found)
        assert shapely.contains_xy(shapely.box(3, 0, 4, 3), *found.T).any() == in_the_gap


def test_seen_from_the_side_there_is_a_spot_at_the_foot_of_a_crate():
    yard, result = drawn("""
        .A.a#....E.
        ###########
    """)
    assert min(math.dist(pick.position, yard["a"]) for pick in result) < 1e-3


def test_each_of_several_threats_has_its_own_cover():
    yard, result = drawn("""
        ......#......
        E....a#b....E
        ......#......
        ......A......
    """)
    yard.assert_keeps(result, "a")
    yard.assert_keeps(result, "b")


@pytest.mark.parametrize("spacing", [0.5, 1, 5])
def test_the_sliver_where_two_shadows_overlap_is_not_missed(spacing):
    agent = lone_agent((3, 3))
    disc(agent.world, (0, 0), 0.3, pymunk.Body.STATIC)
    threats = (9, 3), (9, -3)
    assert 0 in LineOfSight(threats).values(agent, spots(agent, *threats, spacing=spacing))


def test_there_are_no_spots_without_a_threat_or_without_scenery():
    for text in ("A....E", "A..#.."):
        yard, result = drawn(text)
        yard.assert_picks_nothing(result)


def test_actors_clutter_sensors_and_other_layers_give_no_cover_but_a_crate_does():
    agent = lone_agent()
    actor(agent.world, (3, 0), radius=1)
    disc(agent.world, (3, 3), 0.1)
    wall(agent.world, (2, 3), (-5, -3), sensor=True)
    wall(agent.world, (2, 3), (5, 6), filter=pymunk.ShapeFilter(categories=2))
    assert not len(spots(agent, (9, 0), layers=1))
    disc(agent.world, (-3, 0), 1)
    assert len(spots(agent, (9, 0), layers=1))


@pytest.mark.parametrize(
    ("sign", "hides"), [("#", True), ("+", True), ("~", True), ("=", False), ("@", False)]
)
def test_what_blocks_sight_gives_cover_and_what_is_seen_over_does_not(sign, hides):
    _, result = drawn(f"A..{sign}...E")
    assert bool(result) == hides


@pytest.mark.parametrize("seed", range(12))
def test_spots_are_in_reach_off_the_outline_hidden_and_apart(seed):
    agent = random_world(seed, shapes=30, side=10)
    threats = [(15, seed - 6), (seed - 6, -15)][: 1 + seed % 2]
    found = CoverSpots(At(*threats), (0, 0), radius=9, offset=0.5, spacing=1).positions(agent)
    assert len(found) > 10
    assert np.hypot(*found.T).max() <= 9 + 1e-6
    assert gaps(agent, shapely.points(found)) == pytest.approx(0.5, abs=1e-4)
    hidden = [meets(agent, shapely.linestrings([[eye, spot] for spot in found]))[0] for eye in threats]
    assert np.any(hidden, axis=0).all()
    apart = np.hypot(*(found[:, None] - found).T)
    assert apart[np.triu_indices(len(found), 1)].min() >= 0.7 - 1e-6


@pytest.mark.parametrize("seed", range(12))
def test_every_hidden_stretch_of_a_lone_shapes_outline_has_a_spot_nearby(seed):
    rng, agent = random.Random(seed), lone_agent((0, 9))
    corners = [(rng.uniform(-4, 4), rng.uniform(-4, 4)) for _ in range(5)]
    agent.world.space.add(pymunk.Poly(agent.world.space.static_body, corners))
    shape = shapely.MultiPoint(corners).convex_hull
    outline = shapely.get_coordinates(shape.buffer(0.5).exterior.segmentize(0.1))
    hidden = [point for point in outline if shapely.LineString([(20, 0), point]).crosses(shape)]
    found = shapely.MultiPoint(spots(agent, (20, 0), radius=20))
    assert shapely.distance(shapely.points(hidden), found).max() <= 1.5


def yard_at(seed, scale, shift):
    """The spots in a yard of tiles and pillars, taken back to the plain units."""
    rng, world = random.Random(seed), empty_world()

    def placed(x, y):
        return x * scale + shift, y * scale + shift

    for _ in range(25):
        x, y = rng.randrange(-8, 8), rng.randrange(-8, 8)
        wall(world, placed(x, x + rng.randint(1, 2)), placed(y, y + 1))
    for _ in range(4):
        disc(world, placed(rng.uniform(-8, 8), rng.uniform(-8, 8)), 0.3 * scale, pymunk.Body.STATIC)
    agent = actor(world, placed(0.5, 0.5), 0.4 * scale)
    threats = [placed(12.5, 0.5), placed(3.5, -11.5)][: 1 + seed % 2]
    return (spots(agent, *threats, radius=8 * scale, offset=0.5 * scale, spacing=scale) - shift) / scale


@pytest.mark.parametrize(("scale", "shift"), [(32, 0), (0.01, 0), (1, 1e5)])
@pytest.mark.parametrize("seed", range(8))
def test_units_and_origin_change_no_spot(seed, scale, shift):
    assert yard_at(seed, scale, shift) == pytest.approx(yard_at(seed, 1, 0), abs=1e-4)


def test_an_agent_gets_the_same_spots_in_a_batch_as_alone():
    world = random_world(3, side=10).world
    agents = [actor(world, (x, x / 2), radius) for x, radius in ((-6, 0.2), (0, 0.4), (0.5, 3), (90, 0.4))]
    query = EnvQuery(CoverSpots(Param("threats"), Agent, 6, 0.5, 1))
    threats = [(15, 0), (0, 15)]
    alone = [query.run(agent, threats=threats).trace.positions.tolist() for agent in agents]
    assert [result.trace.positions.tolist() for result in query.run_many(agents, threats=threats)] == alone
    assert alone[0] and not alone[-1]


def test_a_spacing_that_would_make_millions_of_spots_is_refused():
    agent = lone_agent()
    wall(agent.world, (2, 3), (-5, 5))
    with pytest.raises(ValueError, match="spacing=1e-09"):
        spots(agent, (9, 0), spacing=1e-9)
