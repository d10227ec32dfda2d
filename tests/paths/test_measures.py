import math

import numpy as np
import pymunk
import pytest
import shapely

from eqs import (
    Agent,
    At,
    EnvQuery,
    Gait,
    Grid,
    Hostiles,
    PathDistance,
    PathExposure,
    Places,
    ReachesFirst,
    Score,
    Sight,
)
from physics_bridge import PymunkWorld
from tests.paths.levels import box, core, disc, free_points, length, make_world, random_shape, room

GLASS = 0b10


def fenced():
    """An agent at the origin, and a fence that can be seen through."""
    space = pymunk.Space()
    world = PymunkWorld(space, sight=pymunk.ShapeFilter(mask=pymunk.ShapeFilter.ALL_MASKS() ^ GLASS))
    box(space, 20, 22, -100, 100).filter = pymunk.ShapeFilter(categories=GLASS)
    return space, world, world.add(disc(space, (0, 0), 1), team="guards", senses=[Sight(range=50)])


def test_a_spot_that_is_near_but_a_long_walk_away_loses():
    _, _, agent = fenced()
    query = EnvQuery(Places(At((40, 0), (-80, 0)))).score(PathDistance(), Score.lower())
    assert query.run(agent).position == (-80, 0)


def test_there_is_no_distance_into_a_wall_a_sealed_room_or_past_the_limit():
    space, _, agent = fenced()
    room(space, -20, -10, 10, 20)
    spots = [(21, 0), (-15, 15), (40, 0), (-30, 0), (-30.01, 0), (0, 0)]
    np.testing.assert_equal(PathDistance(limit=30).values(agent, spots), [*[math.nan] * 3, 30, math.nan, 0])
    assert np.isnan(PathDistance().values(agent, spots)).tolist() == [True, True, False, False, False, False]


@pytest.mark.parametrize("seed", range(6))
def test_one_search_gives_each_item_the_length_of_its_own_walk(seed):
    rng = np.random.default_rng(seed)
    space, world = make_world(0.1)
    for _ in range(60):
        random_shape(space, rng, 30)
    agent = world.add(disc(space, (-4, 15), 0.4), team="a")
    spots = Grid((15, 15), 15, 2).positions(agent)
    alone = np.array([length(world.path(agent, spot)) for spot in spots])
    np.testing.assert_allclose(PathDistance().values(agent, spots), alone, rtol=1e-9)
    within = np.where(alone <= 25, alone, math.nan)
    np.testing.assert_allclose(PathDistance(limit=25).values(agent, spots), within, rtol=1e-9)
    at_its_limit = np.nanargmax(alone)
    assert np.isfinite(PathDistance(limit=alone[at_its_limit]).values(agent, spots)[at_its_limit])


def test_each_agent_of_a_batch_walks_with_its_own_radius():
    space, world = make_world()
    box(space, 4, 5, 0.5, 9)
    box(space, 4, 5, -9, -0.5)
    agents = [world.add(disc(space, (0, 0), radius), team="a") for radius in (0.4, 0.6)]
    query = EnvQuery(Places((9, 0))).score(PathDistance(), Score.higher(scale=(0, 100)))
    thin, wide = (100 * result.score for result in query.run_many(agents))
    assert thin == pytest.approx(9)
    assert wide > 20
    assert PathDistance(radius=0.4).values(agents[1], [(9, 0)]) == [9]


def test_of_several_places_the_nearest_is_the_one_with_the_shortest_walk():
    _, _, agent = fenced()
    places = At((30, 0), (-40, 0))
    assert PathDistance(to=places).values(agent, [(10, 0)]) == [50]
    assert PathDistance(to=places, combine="max").values(agent, [(10, 0)]) > 200


def test_a_crate_blocks_the_walk_to_the_next_crate_but_not_to_itself():
    space, world = make_world()
    agent = world.add(disc(space, (0, 0), 0.4))
    crates = [world.add(disc(space, (x, 0), 1)) for x in (4, 8)]
    near, far = PathDistance().values(agent, crates)
    assert near == 4
    assert far > 8.4
    assert PathDistance(to=crates[0]).values(agent, [agent]) == [4]


def test_an_agent_reaches_first_only_where_its_walk_is_shorter_than_every_rivals():
    _, _, agent = fenced()
    rivals = At((30, 0), (-40, 0))
    spots = [(18, 0), (-19, 0), (-20, 0), (-21, 0), (24, 0), (21, 0)]
    assert ReachesFirst(rivals).values(agent, spots).tolist() == [1, 1, 0, 0, 0, 0]


def test_a_rival_that_is_shut_in_never_arrives():
    space, _, agent = fenced()
    room(space, -20, -10, -5, 5)
    assert ReachesFirst((-15, 0)).values(agent, [(-25, 0)]) == [1]


def test_exposure_is_the_length_of_the_walk_that_any_place_sees():
    space, world = make_world()
    agent = world.add(disc(space, (0, 0), 0.4), team="a")
    space.add(pymunk.Segment(space.static_body, (9, 5), (12, 5), 0))
    walks = [(20, 0), (10, 0), (0, 0), (10, 5)]
    seen = PathExposure((10, 10)).values(agent, walks)  # The shadow lies from x = 8 to 14.
    np.testing.assert_allclose(seen, [14, 8, 0, math.nan], atol=0.01)
    both = At((10, 10), (14, 10))  # The second's shadow lies from x = 4 to 10.
    assert PathExposure(both).values(agent, walks[:1]) == pytest.approx([18], abs=0.01)
    assert PathExposure(both, combine="max").values(agent, walks[:1]) == pytest.approx([14], abs=0.01)


def test_exposure_follows_the_walk_round_corners():
    _, world, agent = fenced()
    assert PathExposure((0, 50)).values(agent, [(40, 0)]) == pytest.approx(
        [length(world.path(agent, (40, 0)))]
    )


@pytest.mark.parametrize("measure", [PathDistance, ReachesFirst, PathExposure])
def test_an_anchor_that_is_nowhere_gives_no_answer(measure):
    _, _, agent = fenced()
    assert np.isnan(measure(Hostiles.active(Sight)).values(agent, [(5, 0)])).all()


@pytest.mark.parametrize(
    ("argument", "value"),
    [("radius", -1), ("limit", math.nan), ("limit", -2), ("combine", "sum"), ("layers", -1)],
)
def test_a_bad_argument_is_named(argument, value):
    with pytest.raises(ValueError, match=argument):
        PathDistance(Agent, **{argument: value})


@pytest.mark.parametrize(("leg", "slit"), [(20, 0.3), (1000, 3), (1000, 1e-3)])
def test_exposure_finds_a_slit_however_narrow(leg, slit):
    space, world = make_world()
    agent, middle = world.add(disc(space, (0, 0), 0.4), team="a"), 0.437 * leg
    for ends in ((-leg, middle - slit / 2), (middle + slit / 2, 2 * leg)):
        space.add(pymunk.Segment(space.static_body, *((x, 1) for x in ends), 0))
    assert PathExposure((middle, 1e4)).values(agent, [(leg, 0)]) == pytest.approx([slit], rel=1e-3)


def test_no_light_falls_through_the_seams_between_tiles():
    space, world = make_world()
    for x in range(-5, 15):
        box(space, x, x + 1, 1, 2)
    agent = world.add(disc(space, (0, 0), 0.4), team="a")
    assert PathExposure(At((3, 7), (4.5, 2.5))).values(agent, [(9, 0)]) == [0]


@pytest.mark.parametrize("seed", range(6))
def test_exposure_is_what_sight_lines_to_every_step_of_the_walk_add_up_to(seed):
    rng = np.random.default_rng(seed)
    space, world = make_world()
    shapes = [random_shape(space, rng, 20) for _ in range(30)]
    for bush in shapes[:10]:
        bush.filter = pymunk.ShapeFilter(categories=GLASS)
    start, *places = free_points(shapes, rng, 20, 0.5, 8)
    agent, eyes = (
        world.add(disc(space, start, 0.4), team="a", gait=Gait(3, layers=1)),
        At(*places[: 1 + seed % 3]),
    )
    walls = [core(shape).buffer(shape.radius + 1e-9, quad_segs=64) for shape in shapes]
    for goal, seen in zip(places[3:], PathExposure(eyes).values(agent, places[3:]), strict=True):
        if (path := world.path(agent, goal)) is None:
            assert math.isnan(seen)
            continue
        steps = shapely.get_coordinates(
            shapely.LineString(path).interpolate(np.linspace(0, 1, 1000), normalized=True)
        )
        rays = [shapely.linestrings([(eye, step) for step in steps]) for eye in places[: 1 + seed % 3]]
        in_view = np.any(
            [~shapely.intersects(np.array(walls)[:, None], each).any(axis=0) for each in rays], axis=0
        )
        assert seen == pytest.approx(in_view.mean() * length(path), abs=0.005 * length(path))


@pytest.mark.parametrize("seed", range(4))
def test_one_search_from_several_places_agrees_with_one_from_each(seed):
    rng = np.random.default_rng(seed)
    space, world = make_world()
    for _ in range(40):
        random_shape(space, rng, 25)
    agent, spots = world.add(disc(space, (-4, 9), 0.4), team="a"), rng.uniform(0, 25, (60, 2))
    places = [tuple(place) for place in spots[:5].tolist()]
    theirs = np.fmin.reduce([PathDistance(place).values(agent, spots) for place in places])
    np.testing.assert_allclose(PathDistance(At(*places)).values(agent, spots), theirs)
    own = PathDistance().values(agent, spots)
    assert (ReachesFirst(At(*places)).values(agent, spots) == (own < np.fmin(theirs, math.inf))).all()
