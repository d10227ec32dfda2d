"""Those who have made way in a corridor come to rest soon after, and those who hold their ground are not moved."""

import math
from random import Random

import numpy as np
import pymunk
import pytest

from eqs import Gait


def settle(yard, seconds):
    """Play until no errand is left. Returns how far all have gone meanwhile."""
    until, began = yard.world.time + seconds, len(yard.trails)
    while yard.world.steering.walks:
        assert yard.world.time < until
        yard.run(1 / 60)
    return sum(abs(step) for thing in yard.things for step in np.diff(yard.trail(thing)[began:]))


@pytest.mark.parametrize("past", [1, 2, 4])
@pytest.mark.parametrize("x", [-4.5, -2.5, 0.5, 2.5, 5.5])
def test_two_in_a_long_corridor_change_places_at_the_first_try(yard, x, past):
    yard.rooms(1.0, length=18)
    idle, walker = yard.actor((x, 0), 0.35, gait=Gait(3)), yard.actor((12, -2), 0.35)
    assert yard.play(yard.world.walk(walker, (x - past, 0), 3))
    assert settle(yard, 16) < 70
    assert math.dist(idle.position, (x, 0)) < 0.1
    assert math.dist(walker.position, (x - past, 0)) < 0.1


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [2, 3])
def test_whoever_pushed_several_along_a_corridor_keeps_its_place_and_they_come_to_rest(yard, count):
    yard.rooms(1.0, length=18)
    yard.world.add(pymunk.Body(1, 1), team="guards").body.position = math.inf, 0  # No concern of theirs.
    for k in range(count):
        yard.actor((4 - 1.5 * k, 0), 0.35, gait=Gait(3))
    assert yard.play(walk := yard.world.walk(yard.actor((12, -2), 0.35), (0, 0), 3), seconds=15)
    assert settle(yard, 8) < 5
    assert walk.agent.position.length < 0.1


def test_one_who_gave_up_its_place_takes_orders_and_the_right_of_way_again(yard):
    yard.rooms(1.0, length=18)
    first, _ = (yard.actor((x, 0), 0.35, gait=Gait(3)) for x in (4, 2))
    assert yard.play(yard.world.walk(yard.actor((12, -2), 0.35), (0, 0), 3))
    settle(yard, 8)
    assert yard.play(yard.world.walk(first, (12, 4)))


def meet_a_line(yard, seed, gait):
    """Fifteen cross a line of strangers, by a gap at its end. Returns the strangers and whether all arrived."""
    random, yard.space.damping = Random(seed), 0.1
    for xs, ys in ((0, 1), (0, 22)), ((23, 24), (0, 22)), ((0, 24), (0, 1)), ((0, 24), (21, 22)):
        yard.wall(xs, ys)
    line = [yard.actor((12, 1.5 + 0.9 * i), 0.35, team="thieves") for i in range(20)]
    places = [(x, y) for x in range(2, 8) for y in range(2, 14)]
    walkers = [yard.actor(place, 0.35, gait=gait) for place in random.sample(places, 15)]
    goals = [(x + 14, y) for x, y in random.sample(places, 15)]
    return line, yard.play(*map(yard.world.walk, walkers, goals), seconds=40)


@pytest.mark.parametrize("seed", [2, 6, 10])
def test_a_throng_that_is_slow_to_brake_shoves_nobody_who_stands(make_yard, seed):
    line, arrived = meet_a_line(yard := make_yard(pymunk.Body.DYNAMIC), seed, Gait(3, accel=10))
    assert arrived
    assert max(map(yard.strayed, line)) < 0.03


def test_one_who_is_jostled_in_between_two_strangers_finds_its_way_out(make_yard):
    assert meet_a_line(make_yard(pymunk.Body.DYNAMIC), 344, Gait(3))[1]


@pytest.mark.parametrize("accel", [math.inf, 10])
def test_an_idle_teammate_comes_out_of_a_corner_to_let_another_have_it(make_yard, accel):
    for seed in range(24):
        random, yard = Random(seed), make_yard([pymunk.Body.DYNAMIC, pymunk.Body.KINEMATIC][seed % 2])
        yard.wall((-1, 0), (-1, 9))
        yard.wall((-1, 9), (-1, 0))
        corner, angle = (random.uniform(0.36, 0.6), random.uniform(0.36, 0.6)), random.uniform(0, math.pi / 2)
        yard.actor(corner, 0.35, gait=Gait(3, accel=accel))
        start = 0.5 + 5 * math.cos(angle), 0.5 + 5 * math.sin(angle)
        walk = yard.world.walk(yard.actor(start, 0.35, gait=Gait(3, accel=accel)), corner)
        assert yard.play(walk, seconds=9)
        assert math.dist(walk.agent.position, corner) < 0.1
