import math
import random

import numpy as np
import pymunk
import pytest
import shapely
from shapely import affinity

from eqs import Clearance, Exposure, Footing, LineOfSight, OccluderDistance, Touch
from physics_bridge import Inside
from tests.build import empty_world
from tests.geometry.oracle import BAND, core, gaps, meets, random_points, random_shape, random_world

pytestmark = pytest.mark.parametrize("seed", range(12))


def lines(eye, points):
    return shapely.linestrings([[eye, point] for point in points])


def test_a_sight_line_is_blocked_exactly_where_it_meets_a_shape(seed):
    agent, points = random_world(seed), random_points(seed)
    buried, _ = meets(agent, shapely.points(points))
    for eye in random_points(seed + 100)[:4]:
        blocked, sure = meets(agent, lines(eye, points))
        expected = np.where(buried, math.nan, ~blocked)
        np.testing.assert_array_equal(LineOfSight(eye).values(agent, points)[sure], expected[sure])


def test_a_wide_shot_is_blocked_exactly_where_its_flat_ended_strip_meets_a_shape(seed):
    agent, points = random_world(seed, shapes=10), random_points(seed)
    eye = random_points(seed + 100)[0]
    blocked, sure = meets(agent, shapely.buffer(lines(eye, points), 0.6, cap_style="flat"))
    sure &= gaps(agent, shapely.points(points)) > BAND
    np.testing.assert_array_equal(LineOfSight(eye, width=1.2).values(agent, points)[sure], ~blocked[sure])


@pytest.mark.parametrize("within", [1.5, math.inf])
@pytest.mark.parametrize("shapes", [1, 25, 300])
def test_occluder_distance_is_the_distance_to_the_nearest_shape(seed, within, shapes):
    side = 4 * math.sqrt(shapes)
    agent, points = random_world(seed, shapes, side), random_points(seed, 100, 2 * side)
    expected = np.clip(gaps(agent, shapely.points(points)), 0, within)
    np.testing.assert_allclose(OccluderDistance(within).values(agent, points), expected, atol=1e-9)


def test_occluder_distance_toward_an_anchor_ends_where_the_line_first_touches(seed):
    agent, points = random_world(seed), random_points(seed)
    target = random_points(seed + 100)[0]
    distances = OccluderDistance(toward=target).values(agent, points)
    blocked, _ = meets(agent, lines(target, points))
    np.testing.assert_array_equal(~np.isnan(distances), blocked)
    starts, distances = points[distances > 0], distances[distances > 0, None]
    ways = (target - starts) / np.hypot(*(target - starts).T)[:, None]
    assert (gaps(agent, shapely.points(starts + ways * distances)) < BAND).all()
    short = shapely.linestrings(np.stack([starts, starts + ways * (distances - 1e-5)], axis=1))
    assert (gaps(agent, short) > 0).all()


def test_a_disc_is_clear_exactly_where_every_shape_is_a_radius_away(seed):
    agent, points = random_world(seed), random_points(seed)
    by_pymunk = [
        min(shape.point_query(tuple(p)).distance for shape in agent.world.space.shapes) for p in points
    ]
    clear = Clearance(radius=1.3).values(agent, points)
    np.testing.assert_array_equal(clear, gaps(agent, shapely.points(points)) > 1.3)
    np.testing.assert_array_equal(clear, np.array(by_pymunk) > 1.3)


def test_a_polygon_is_clear_exactly_where_it_meets_no_shape(seed):
    agent, points = random_world(seed), random_points(seed)
    outline = shapely.MultiPoint(np.random.default_rng(seed).uniform(-2, 2, (6, 2))).convex_hull
    blocked, sure = meets(agent, [affinity.translate(outline, *point) for point in points])
    clear = Clearance(polygon=outline.exterior.coords[:-1]).values(agent, points)
    np.testing.assert_array_equal(clear[sure], ~blocked[sure])


def test_the_agents_own_shapes_are_tried_as_its_body_is_turned(seed):
    agent, points, rng = random_world(seed, shapes=15), random_points(seed), random.Random(seed)
    space, body = agent.world.space, agent.body
    for other in space.bodies:
        if other is not body:
            agent.world.add(other, blocks=True)
    space.remove(*body.shapes)
    own = [random_shape(rng, body, 1.0) for _ in range(2)]
    space.add(*own)
    body.angle = rng.uniform(0, 7)
    moves = points - body.position
    gap = np.min(
        [
            gaps(agent, [affinity.translate(core(shape), *move) for move in moves]) - shape.radius
            for shape in own
        ],
        axis=0,
    )
    np.testing.assert_array_equal(Clearance().values(agent, points), gap > 0)


def test_footing_finds_a_floor_exactly_where_the_plumb_line_meets_a_shape(seed):
    agent, points = random_world(seed), random_points(seed)
    plumbs = shapely.linestrings(np.stack([points, points + np.array([1.8, -2.4])], axis=1))
    np.testing.assert_array_equal(Footing(3, down=(3, -4)).values(agent, points), meets(agent, plumbs)[0])


def test_exposure_is_within_a_ray_or_two_of_a_dense_count(seed):
    agent, eye = random_world(seed, shapes=12), random_points(seed + 100)[0]
    for point in random_points(seed)[:12]:
        way = (point - eye) / math.dist(point, eye)
        across = point + np.linspace(-2, 2, 201)[:, None] * (-way[1], way[0])
        exposure = Exposure(eye, radius=2).values(agent, [point])[0]
        if gaps(agent, shapely.Point(point)) > 0:
            assert exposure == pytest.approx(1 - meets(agent, lines(eye, across))[0].mean(), abs=0.06)
        else:
            assert math.isnan(exposure)


def test_inside_agrees_with_the_shapes_own_point_query(seed):
    agent = random_world(seed, shapes=6, side=2)
    points = random_points(seed, side=4)
    for shape in agent.world.space.shapes:
        expected = shapely.distance(shapely.points(points), core(shape)) <= shape.radius
        np.testing.assert_array_equal(Inside(shape).values(agent, points), expected)


def test_things_touch_exactly_where_their_shapes_meet(seed):
    world, rng = empty_world(), random.Random(seed)
    things = {}
    for _ in range(25):
        body = pymunk.Body(1, 1)
        body.position, body.angle = (rng.uniform(0, 14), rng.uniform(0, 14)), rng.uniform(0, 7)
        world.space.add(body, shape := random_shape(rng, body))
        things[world.add(body, senses=[Touch()])] = shape
    world.update(0.1)
    for thing, own in things.items():
        expected = [
            other
            for other, shape in things.items()
            if other is not thing and core(own).distance(core(shape)) <= own.radius + shape.radius
        ]
        assert [percept.thing for percept in thing.percepts(Touch)] == expected
