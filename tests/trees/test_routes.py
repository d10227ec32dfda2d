"""How `MoveTo` finds its way round scenery."""

import math

import pymunk
import pytest
import shapely

from behavior import Status

RUNNING, SUCCESS, FAILURE = Status


def room(level):
    """Walls round [4, 10] x [-3, 3]. Returns the door in the near side and the one in the far side."""
    level.wall((4, 3), (10, 3.2))
    level.wall((4, -3.2), (10, -3))
    return level.wall((4, -3), (4.2, 3)), level.wall((9.8, -3), (10, 3))


@pytest.mark.parametrize("kind", [pymunk.Body.DYNAMIC, pymunk.Body.KINEMATIC])
@pytest.mark.parametrize(("every", "speed"), [(1, 3), (1, 12), (6, 3)])
def test_it_winds_through_a_maze_about_as_fast_as_the_shortest_walk(level, kind, every, speed):
    level.every = every
    boxes = [(2, -30, 2.2, 3), (4, -3, 4.2, 30), (6, -30, 6.2, 3)]
    for box in boxes:
        level.wall(box[:2], box[2:])
    guard = level.actor((0, 0), kind=kind)
    length = shapely.LineString(level.world.path(guard, (8, 0))).length
    brain = level.send(guard, (8, 0), speed=speed)
    assert level.play(brain) is SUCCESS
    assert brain.time < 1.1 * length / speed + 0.1
    walls = shapely.union_all([shapely.box(*box) for box in boxes])
    assert shapely.MultiPoint(level.trail).distance(walls) > 0.35


def test_it_fails_at_once_when_there_is_no_way(level):
    room(level)
    brain = level.send(level.actor((0, 0)), (7, 0))
    assert level.play(brain, seconds=0.1) is FAILURE
    assert "no way to (7, 0)" in brain.outline()


def test_it_goes_round_when_a_door_shuts_and_fails_when_the_last_one_does(level):
    near, far = room(level)
    near.sensor = far.sensor = True
    guard = level.actor((-3, 0))
    brain = level.send(guard, (7, 0))
    level.play(brain, seconds=0.5)
    near.sensor = False
    assert level.play(brain, seconds=3) is RUNNING
    assert abs(guard.position[1]) > 3.5
    far.sensor = False
    assert level.play(brain, seconds=0.6) is FAILURE


def test_it_takes_a_short_cut_that_opens(level):
    near, far = room(level)
    far.sensor = True
    brain = level.send(level.actor((-3, 0)), (7, 0))
    level.play(brain, seconds=0.5)
    near.sensor = True
    assert level.play(brain) is SUCCESS
    assert brain.time < 3.8


@pytest.mark.parametrize(("within", "status"), [(None, SUCCESS), (0.3, SUCCESS), (0.1, FAILURE)])
def test_a_goal_too_near_a_wall_is_reached_if_within_can_be_met(level, within, status):
    level.wall((4, -2), (5, 2))
    guard = level.actor((0, 0))
    assert level.play(level.send(guard, (5.25, 0), within=within)) is status
    if status is SUCCESS:
        assert math.dist(guard.position, (5.25, 0)) <= 0.3


def test_a_place_that_it_cannot_enter_is_not_near_however_wide_within_is(level):
    room(level)
    assert level.play(level.send(level.actor((-5, 0)), (7, 0), within=5)) is FAILURE


def test_it_follows_a_thing_round_a_wall(level):
    level.wall((3, -20), (3.2, 2))
    guard, thief = level.actor((0, 0)), level.actor((5, 6), 0.2)
    thief.body.velocity = (0, -1.5)
    assert level.play(level.send(guard, thief)) is SUCCESS
    assert math.dist(guard.position, thief.position) <= 0.8


def test_it_walks_up_to_a_thing_that_is_scenery(level):
    crate = level.actor((6, 0), box=(2, 2), team=None)
    guard = level.actor((0, 0))
    assert level.play(level.send(guard, crate)) is SUCCESS
    assert 4.3 <= guard.position[0] <= 4.5
    assert crate.position == (6, 0)


def test_a_squad_files_through_a_doorway(level):
    level.wall((5, 0.8), (5.3, 40))
    level.wall((5, -40), (5.3, -0.8))
    places = [(x, y) for x in (0, 1.5) for y in (-3, -1.5, 0, 1.5, 3)]
    brains = [level.send(level.actor((x, y)), (x + 10, y)) for x, y in places]
    assert level.play_all(brains) == [SUCCESS] * len(places)
