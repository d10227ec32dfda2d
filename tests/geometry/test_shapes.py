"""Odd shapes, resting bodies and tile maps."""

import math
import random

import numpy as np
import pymunk
import pytest
import shapely

from eqs import Clearance, OccluderDistance
from physics_bridge import tiles
from tests.build import actor, disc, empty_world, lone_agent, seen, wall
from tests.geometry.oracle import core


def distances(agent, *points):
    return OccluderDistance().values(agent, points).tolist()


def test_a_polygons_radius_grows_it_outward_with_round_corners():
    agent = lone_agent((-50, 0))
    agent.world.space.add(pymunk.Poly.create_box(agent.world.space.static_body, (2, 2), radius=1))
    assert distances(agent, (5, 0), (4, 5)) == pytest.approx([3, 4])
    assert seen(agent, (0, 3.5), (3.5, 0)) == 1  # A square corner would block this.


def test_clockwise_vertices_make_the_same_shape():
    agent = lone_agent((-50, 0))
    shape = wall(agent.world, (-1, 1), (1, -1))
    assert distances(agent, (0, 0), (3, 0)) == [0, 2]
    shape.unsafe_set_vertices([(-2, -2), (-2, 2), (2, 2), (2, -2)])
    assert distances(agent, (0, 0), (3, 0)) == [0, 1]


@pytest.mark.parametrize(
    "make",
    [
        lambda body: pymunk.Poly(body, [(0, -1), (0, 1)]),
        lambda body: pymunk.Poly(body, [(0, -1), (0, 0), (0, 1)]),
        lambda body: pymunk.Poly(body, [(0, 0), (0, 0), (0, 0)]),
        lambda body: pymunk.Segment(body, (0, 0), (0, 0), 0),
        lambda body: pymunk.Circle(body, 0),
    ],
)
def test_a_shape_with_no_area_blocks_only_where_it_is(make):
    agent = lone_agent((-50, 0))
    agent.world.space.add(make(agent.world.space.static_body))
    assert distances(agent, (3, 0)) == [3]
    assert [seen(agent, (-3, 0), (3, 0)), seen(agent, (-3, 2), (3, 2)), seen(agent, (0, 2), (0, 5))] == [
        0,
        1,
        1,
    ]
    assert Clearance(box=(1, 1)).values(agent, [(0, 0), (0, 3), (3, 0)]).tolist() == [0, 1, 1]


@pytest.mark.parametrize(
    "make", [lambda body: pymunk.Circle(body, 0.4), lambda body: pymunk.Poly.create_box(body, (0.8, 1.6))]
)
def test_a_body_that_has_sunk_into_the_floor_is_clear_where_it_rests(make):
    world = empty_world(slop=0.1)
    world.space.gravity = 0, -10
    wall(world, (-9, 9), (-1, 0))
    body = pymunk.Body(1, math.inf)
    body.position = 0, 3
    world.space.add(body, make(body))
    agent = world.add(body, team="guards")
    for _ in range(300):
        world.space.step(1 / 60)
    x, y = body.position
    assert Clearance().values(agent, [(x + 2, y), (x + 2, y - 0.12)]).tolist() == [1, 0]


def test_the_slop_never_excuses_more_than_half_the_inner_radius():
    agent = actor(empty_world(slop=5), (0, 9))
    wall(agent.world, (-9, 9), (-1, 0))
    assert Clearance(radius=0.1).values(agent, [(0, 0.051), (0, 0.049)]).tolist() == [1, 0]
    assert Clearance(box=(4, 0.2)).values(agent, [(0, 0.051), (0, 0.049)]).tolist() == [1, 0]


def test_with_nothing_to_block_sight_the_occluder_distance_is_within_or_no_answer():
    agent = lone_agent()
    disc(agent.world, (3, 0), 0.1)
    assert OccluderDistance(within=7).values(agent, [(1, 1)]) == 7
    assert np.isnan(distances(agent, (1, 1)))


def test_seen_from_the_side_toward_skips_the_floor():
    agent = lone_agent((0, 0.5))
    wall(agent.world, (-20, 20), (-1, 0))
    wall(agent.world, (5, 6), (0, 2))
    assert OccluderDistance(toward=(15, 0.5), within=9).values(agent, [(2, 0.5), (7, 0.5)]) == pytest.approx(
        [3, 9]
    )


@pytest.mark.parametrize("seed", range(5))
def test_tiles_cover_exactly_the_solid_cells_once(seed):
    rng = random.Random(seed)
    rows = ["".join(rng.choices("#T..", k=rng.randrange(8, 12))) for _ in range(10)]
    space = pymunk.Space()
    boxes = [core(box) for box in tiles(space, rows, size=2, solid="#T")]
    cells = [
        shapely.box(2 * c, 2 * r, 2 * c + 2, 2 * r + 2)
        for r, row in enumerate(rows)
        for c, cell in enumerate(row)
        if cell != "."
    ]
    assert shapely.union_all(boxes).equals(shapely.union_all(cells))
    assert sum(box.area for box in boxes) == 4 * len(cells)


def test_tiles_merge_a_room_into_four_boxes_with_the_filter_given():
    only = pymunk.ShapeFilter(categories=4)
    room = np.pad(np.zeros((20, 30), int), 1, constant_values=1)
    assert [box.filter for box in tiles(pymunk.Space(), room, solid={1}, filter=only)] == [only] * 4


@pytest.mark.parametrize(
    ("rows", "options", "word"), [("##\n##", {}, "rows"), (["#"], {"size": 0}, "size"), ([[1]], {}, "solid")]
)
def test_bad_tiles_are_refused_and_add_nothing(rows, options, word):
    space = pymunk.Space()
    with pytest.raises((TypeError, ValueError), match=word):
        tiles(space, rows, **options)
    assert not space.shapes
