"""A route is that of the agent's own body and gait: its outline, layers, doors and links."""

import copy
import math
import pickle
from itertools import pairwise

import numpy as np
import pymunk
import pytest
import shapely

from eqs import Clearance, Gait, LineOfSight, PathDistance, PathExposure
from eqs.navigation.route import Kind, Status
from eqs.things.walkers import walker_of
from physics_bridge import Inside, tiles
from tests.paths.levels import box, core, disc, length, make_world, maze, planned, random_shape, room, zone


def shrug(agent, what):
    pass


def wall_with_a_door(space, width, x=5):
    return [box(space, x, x + 1, width / 2, 50), box(space, x, x + 1, -50, -width / 2)]


def square(space, side, moment=math.inf, kind=pymunk.Body.DYNAMIC):
    body = pymunk.Body(1, moment, kind)
    space.add(body, pymunk.Poly.create_box(body, (side, side)))
    return body


@pytest.mark.parametrize(
    ("moment", "kind", "turn_rate", "fits"),
    [
        (math.inf, pymunk.Body.DYNAMIC, None, True),
        (1, pymunk.Body.KINEMATIC, None, True),
        (1, pymunk.Body.DYNAMIC, None, False),
        (math.inf, pymunk.Body.DYNAMIC, 2, False),
    ],
)
def test_a_body_that_cannot_turn_walks_as_its_own_outline(moment, kind, turn_rate, fits):
    space, world = make_world(0.01)
    wall_with_a_door(space, 1.0)
    agent = world.add(square(space, 0.8, moment, kind), team="a", gait=Gait(3, turn_rate=turn_rate))
    assert (length(world.path(agent, (9, 2))) < 11) == fits
    assert (PathDistance().values(agent, [(9, 2)]) < 11) == fits
    agent.body.angle = math.pi / 4
    assert length(world.path(agent, (9, 2))) > 100


def test_a_square_passes_a_door_of_exactly_its_width():
    space, world = make_world()
    wall_with_a_door(space, 1.0)
    assert length(world.path(world.add(square(space, 1.0), team="a"), (9, 2))) < 11


@pytest.mark.parametrize("seed", range(10))
def test_an_outline_keeps_clear_along_its_route_and_reaches_what_it_fits(seed):
    rng = np.random.default_rng(seed)
    space, world = make_world()
    shapes = [random_shape(space, rng, 14) for _ in range(8)]
    own = random_shape(space, rng, 0, 0.4)
    own.body.position = -6, -6
    agent = world.add(own.body, team="a")
    spots = rng.uniform(0, 14, (40, 2))
    fits = Clearance().values(agent, spots) == 1
    paths = [world.path(agent, spot) for spot in spots]
    assert not any(path is not None for path, fit in zip(paths, fits, strict=True) if not fit)
    assert sum(path is not None for path in paths) >= 0.8 * fits.sum() > 0
    corners = shapely.get_coordinates(core(own)) + 6
    for path in (path for path in paths if path is not None):
        swept = [shapely.MultiPoint([*corners + a, *corners + b]).convex_hull for a, b in pairwise(path)]
        assert (
            min(shapely.distance(core(each), swept).min() - each.radius for each in shapes)
            >= own.radius - 1e-5
        )


@pytest.mark.parametrize("filter", [pymunk.ShapeFilter(mask=0), pymunk.ShapeFilter(mask=0b10)])
def test_only_shapes_that_can_collide_count_toward_a_walkers_width(filter):
    space, world = make_world(0.01)
    for wall in wall_with_a_door(space, 1.0):
        wall.filter = pymunk.ShapeFilter(categories=0b01)
    body = disc(space, (0, 0), 0.4)
    rifle = pymunk.Segment(body, (0, 0), (0, 1.2), 0.02)
    space.add(rifle)
    soldier = world.add(body, team="a")
    assert PathDistance().values(soldier, [(9, 0)]) > 100
    rifle.filter = filter
    assert PathDistance().values(soldier, [(9, 0), (5.5, 0)]).tolist() == [9, 5.5]
    assert Clearance().values(soldier, [(5.5, 0)]) == [1]


def test_a_gaits_layers_say_what_is_solid():
    space, world = make_world()
    box(space, 4, 6, -5, 5).filter = pymunk.ShapeFilter(categories=0b10)
    agent = world.add(disc(space, (0, 0), 0.4), team="a", gait=Gait(3, layers=0b01))
    assert PathDistance().values(agent, [(5, 0), (9, 0)]).tolist() == [5, 9]
    assert len(world.path(agent, (9, 0))) == 2
    assert [Clearance(layers=mask).values(agent, [(5, 0)]) for mask in (None, 0b10)] == [1, 0]
    assert len(world.path(agent, (9, 0), layers=0b10)) > 2


def behind_a_door():
    space, world = make_world(0.01)
    wall_with_a_door(space, 1.2)
    door = pymunk.Body(body_type=pymunk.Body.STATIC)
    space.add(door, pymunk.Poly(door, [(5.4, -0.6), (5.6, -0.6), (5.6, 0.6), (5.4, 0.6)]))
    agent = world.add(disc(space, (0, 0), 0.4), team="a", gait=Gait(3, uses={"door": shrug}))
    return agent, world.add(door, tags=["door"])


def test_a_route_passes_a_door_that_its_gait_uses_unless_it_stayed_shut():
    agent, door = behind_a_door()
    assert PathDistance().values(agent, [(9, 0)]) == [9]
    route = planned(agent, (9, 0))
    assert [(leg.kind, leg.slot) for leg in route.legs] == [
        (Kind.WALK, -1),
        (Kind.USE, door.slot),
        (Kind.WALK, -1),
    ]
    np.testing.assert_allclose(route.points[:, 0], [0, 5, 6, 9], atol=1e-6)
    assert planned(agent, (9, 0), shut=[door]).cost > 100
    door.tags = ["locked"]
    assert PathDistance().values(agent, [(9, 0)]) > 100


@pytest.mark.parametrize("goal", [(7, 4), (7, -4), (6.5, 4), (9, 0)])
def test_a_route_names_a_door_in_just_the_legs_that_lead_through_it(goal):
    """So one who is jostled past the first of them still knows what it is waiting for."""
    agent, door = behind_a_door()
    agent.body.position, leaf = (4.4, 4), shapely.box(5, -0.6, 6, 0.6)
    door.body.space.add(pymunk.Poly(door.body, leaf.exterior.coords[:4]))
    route = planned(agent, goal)
    middles = shapely.points((route.points[1:] + route.points[:-1]) / 2)
    assert [leg.slot == door.slot for leg in route.legs] == (leaf.distance(middles) < 0.4).tolist()


def test_a_door_is_used_once_however_the_route_bends_in_it_and_not_when_it_is_left_behind():
    agent, _ = behind_a_door()
    agent.body.position = 3, 4
    assert [leg.kind for leg in planned(agent, (7, 4)).legs].count(Kind.USE) == 1
    agent.body.position = 6 - 0.005, 0
    assert [leg.kind for leg in planned(agent, (9, 0)).legs] == [Kind.WALK]


def in_a_pen(**gait):
    space, world = make_world()
    room(space, -3, 3, -3, 3)
    return space, world, world.add(disc(space, (0, 0), 0.4), team="a", gait=Gait(3, **gait))


@pytest.mark.parametrize("avoid", [{}, {Inside(zone(7, 8, -0.1, 0.1)): 1}])
def test_a_link_serves_only_the_gaits_that_use_it_and_until_it_is_removed(avoid):
    space, world, agent = in_a_pen(uses={"ladder": shrug}, avoid=avoid)
    other = world.add(disc(space, (0, 1), 0.4), team="a")
    ladder = world.link((2, 0), (4, 0), "ladder", length=5)
    assert PathDistance().values(agent, [(9, 0)]) == pytest.approx([12], abs=0.02)
    assert world.path(other, (9, 0)) is None
    route = planned(agent, (9, 0))
    assert route.legs[1].link is ladder
    assert route.points[:3].tolist() == [[0, 0], [2, 0], [4, 0]]
    assert world.paths.is_open(route, 0, walker_of(agent))
    ladder.remove()
    assert world.path(agent, (9, 0)) is None
    assert not world.paths.is_open(route, 0, walker_of(agent))


def test_a_one_way_link_leads_one_way():
    _, world, agent = in_a_pen(uses={"chute": shrug})
    world.link((4, 0), (2, 0), "chute", both_ways=False)
    assert world.path(agent, (9, 0)) is None
    assert PathDistance(to=(9, 0)).values(agent, [(0, 0)]) == [9]


def test_teleporters_are_taken_in_a_row_even_if_they_lie_the_other_way():
    space, world = make_world()
    agent = world.add(disc(space, (0, 0), 0.4), team="a", gait=Gait(3, uses={"portal": shrug}))
    world.link((-5, 0), (-500, 0), "portal", length=0)
    world.link((-503, 0), (98, 0), "portal", length=1)
    assert PathDistance().values(agent, [(100, 0), (40, 0)]).tolist() == [11, 40]
    assert PathDistance(limit=20).values(agent, [(100, 0)]) == [11]
    assert PathExposure((0, 9)).values(agent, [(100, 0)]) == [10]


def test_a_link_that_ends_in_a_wall_is_a_clear_error():
    space, world = make_world()
    box(space, 4, 5, -1, 1)
    box(space, 5, 6, -1, 1)
    disc(space, (0, 0), 1)
    for end in ((4.5, 0), (5, 0)):
        with pytest.raises(ValueError, match=r"b=.*wall"):
            world.link((0, 0), end, "ladder")
    assert world.link((0, 0), (4, 0), "ladder").length == 4


@pytest.mark.parametrize(
    ("goal", "status", "end"),
    [
        ((0, 0), Status.NO_WAY, (-2.4, 0)),
        ((0, 9), Status.NO_ROOM, (0, 9.9)),
        ((-1, 0.5), Status.NO_WAY, (-2.4, 0.5)),
    ],
)
def test_a_partial_route_ends_as_near_as_it_can_and_says_why(goal, status, end):
    space, world = make_world()
    room(space, -2, 3, -3, 3)
    box(space, -3, 3, 7, 9.5)
    agent = world.add(disc(space, (20, 0), 0.4), team="a")
    assert (planned(agent, goal).status, len(planned(agent, goal).points)) == (status, 0)
    route = planned(agent, goal, partial=True)
    assert route.status is status
    np.testing.assert_allclose(route.points[-1], end, atol=0.02)


@pytest.mark.parametrize("avoid", [{}, {LineOfSight((0, 2)): 1}])
def test_a_partial_route_out_of_a_pen_ends_in_its_nearest_corner(avoid):
    _, _, agent = in_a_pen(avoid=avoid)
    np.testing.assert_allclose(planned(agent, (50, 40), partial=True).points[-1], (2.6, 2.6), atol=0.15)


def test_a_partial_route_to_the_middle_of_a_sealed_maze_ends_at_its_nearest_outer_wall():
    space, world = make_world()
    tiles(space, maze(61))
    agent = world.add(disc(space, (-9, 70), 0.4), team="a")
    np.testing.assert_allclose(planned(agent, (31.5, 19.5), partial=True).points[-1], (31.5, -0.4), atol=0.2)


def test_near_enough_is_found_only_with_no_wall_between():
    space, _, agent = in_a_pen()
    box(space, -1, 1, 1, 2)
    assert planned(agent, (2.9, 0), within=0.5).status is Status.FOUND
    assert planned(agent, (0, 1.2), within=1).status is Status.FOUND
    assert planned(agent, (3.5, 0), within=2).status is Status.NO_WAY


def test_chosen_actors_are_obstacles_to_one_search():
    space, world = make_world(0.01)
    wall_with_a_door(space, 1.2)
    agent, enemy = (world.add(disc(space, (x, 0), 0.4), team=x) for x in (4.71, 5.5))
    assert planned(agent, (9, 0), around=[enemy]).cost > 100
    assert planned(agent, (9, 0)).cost < 5
    enemy.body.position = 20, 0
    assert planned(agent, (9, 0), around=[enemy]).cost < 5


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))])
def test_gaits_and_links_survive_a_copy(duplicate):
    _, world, agent = in_a_pen(uses={"ladder": shrug})
    agent.gait = Gait(3, uses=agent.gait.uses, avoid={LineOfSight(agent): 1})
    world.link((2, 0), (4, 0), "ladder")
    twin = duplicate(world).things[0]
    assert PathDistance().values(twin, [(9, 0)]) == PathDistance().values(agent, [(9, 0)]) > 9


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(("speed", value) for value in (0, None, math.inf)),
        *(("accel", 0), ("turn_rate", -1), ("layers", 1.5), ("avoid", {"mud": 1}), ("avoid", [1])),
        *(("uses", {"door": lambda agent: 0}), ("drive", lambda wish: 0)),
        *(("uses", {"door": 1}), ("yields", 1), ("drive", 3), ("step", -1), ("jump", math.nan), ("drop", -1)),
        ("flies", "yes"),
    ],
)
def test_a_bad_field_of_a_gait_is_named(field, value):
    with pytest.raises((TypeError, ValueError), match=field):
        Gait(**{"speed": 3, field: value})


@pytest.mark.parametrize("half", [0.7, 1.3, 1.5, 5.5])
def test_a_partial_route_ends_at_the_nearest_side_of_a_pen_and_not_at_a_corner(half):
    space, world = make_world()
    room(space, -half, half, -half, half)
    route = planned(world.add(disc(space, (9, 9), 0.4), team="a"), (0, 0), partial=True)
    assert math.hypot(*route.points[-1]) == pytest.approx(half + 0.4, abs=0.01)
