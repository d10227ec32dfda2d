"""Doors, links, layers and priced ground."""

import copy
import itertools
import math
import pickle
import random

import numpy as np
import pymunk
import pytest

from behavior import Brain, MoveTo, Status
from eqs import Budget, EnvQuery, Gait, LineOfSight, Measure, Places
from physics_bridge import Inside


def add_door(yard, y=0.0):
    body = pymunk.Body(body_type=pymunk.Body.KINEMATIC)
    body.position = 0, y
    yard.space.add(body, pymunk.Poly.create_box(body, (0.2, 1.4)))
    return yard.world.add(body, name="Door", tags=["door"])


def zone(yard, xs, ys):
    return yard.wall(xs, ys, sensor=True)


OPENINGS = {
    "sensor": lambda door: setattr(next(iter(door.body.shapes)), "sensor", True),
    "removed": lambda door: door.body.space.remove(door.body, *door.body.shapes),
    "slides": lambda door: setattr(door.body, "velocity", (0, 0.6)),
}


@pytest.mark.parametrize("opening", OPENINGS)
def test_a_door_is_used_once_on_reaching_it(yard, opening):
    yard.rooms(1.4, length=0.3)
    door, calls = add_door(yard), []

    def use(agent, thing):
        calls.append((thing, agent.position.length < 1))
        OPENINGS[opening](thing)

    assert yard.play(
        yard.world.walk(yard.actor((-5, 2), gait=Gait(3, uses={"door": use})), (5, 2)), seconds=8
    )
    assert calls == [(door, True)]


def test_a_door_that_another_has_opened_is_left_alone(yard):
    yard.rooms(1.4, length=0.3)
    (shape,) = add_door(yard).body.shapes
    gait = Gait(3, uses={"door": lambda *_: setattr(shape, "sensor", not shape.sensor)})
    assert yard.play(
        *(yard.world.walk(yard.actor((-x, 0), gait=gait), (9 - x, 0)) for x in (3, 4, 5)), seconds=5
    )


@pytest.mark.parametrize("way_round", [True, False])
def test_a_door_that_stays_shut_is_planned_round_or_named(yard, way_round):
    yard.wall((-0.15, 0.15), (0.7, 6 if way_round else 9))
    yard.wall((-0.15, 0.15), (-9, -0.7))
    yard.rooms(17.99, length=0.3)
    add_door(yard)
    calls = []
    walk = yard.world.walk(
        yard.actor((-4, 0), gait=Gait(3, uses={"door": lambda *_: calls.append(1)})), (4, 0)
    )
    assert yard.play(walk, seconds=12) == way_round
    assert calls == [1]
    assert way_round or "'Door'> stayed shut" in walk.reason


@pytest.mark.parametrize(("speed", "arrives"), [(0.12, True), (0.01, False)])
def test_a_door_that_slides_aside_is_waited_for_while_it_gets_on(yard, speed, arrives):
    yard.rooms(1.4, length=0.3)
    add_door(yard)
    gait = Gait(3, uses={"door": lambda _, door: setattr(door.body, "velocity", (0, speed))})
    walks = [yard.world.walk(yard.actor((-3 - k, 0), gait=gait), (8 - k, 0)) for k in range(3)]
    assert yard.play(*walks) == arrives
    assert (yard.world.time > 7) == arrives


def test_a_walk_keeps_its_route_as_a_far_door_swings_but_calls_for_one_that_shuts_in_its_way(yard):
    yard.rooms(1.4, length=0.3)
    near, far, calls = add_door(yard), add_door(yard, y=200), []
    OPENINGS["sensor"](near)
    gait = Gait(2, uses={"door": lambda _, door: (calls.append(door), OPENINGS["sensor"](door))})
    walk = yard.world.walk(yard.actor((-7, 0), gait=gait), (4, 0))
    yard.run(0.1)
    route = walk.route
    OPENINGS["sensor"](far)
    yard.run(1)
    assert walk.route is route
    next(iter(near.body.shapes)).sensor = False
    yard.run(0.5)
    assert walk.route is not route and yard.play(walk) and calls == [near]


def test_a_crowd_at_a_door_that_stays_shut_soon_gives_up_and_nobody_calls_twice(yard):
    yard.rooms(1.4, length=0.3)
    add_door(yard)
    calls = []
    gait = Gait(3, uses={"door": lambda agent, _: calls.append(agent)})
    walks = [yard.world.walk(yard.actor((-3 - k // 6, k % 6 - 2.5), gait=gait), (4, 0)) for k in range(30)]
    yard.play(*walks, seconds=26)
    assert all("'Door'> stayed shut" in walk.reason for walk in walks)
    assert len(calls) == len(set(calls)) > 3


@pytest.mark.parametrize("plug", ["a stranger", "a dead link", "a stranger on a link's far end"])
def test_a_crowd_gives_up_together_at_what_has_stopped_its_first(yard, plug):
    gait = Gait(3)
    if plug == "a stranger":
        yard.rooms(1.0, length=1)
    else:
        gait = Teleporter(yard, math.inf if plug == "a dead link" else 0).gait
    if "stranger" in plug:
        yard.actor((4 * ("link" in plug), 0), team="thieves", kind=pymunk.Body.KINEMATIC)
    walks = [yard.world.walk(yard.actor((-6 - k // 6, k % 6 - 2.5), gait=gait), (8, 0)) for k in range(30)]
    yard.play(*walks, seconds=30)
    assert not any(walk.arrived for walk in walks)


def test_a_queue_goes_on_when_the_one_who_stopped_its_first_has_left(yard):
    yard.rooms(1.0, length=6)
    stranger = yard.actor((0, 0), team="thieves", kind=pymunk.Body.KINEMATIC)
    first = yard.send((-2, 0), (11, 0))
    walks = [
        yard.send((-9 - k // 6, k % 6 - 2.5), (7 + k // 6, 2 * (k % 6) - 5), speed=1.5) for k in range(30)
    ]
    assert not yard.play(first)
    stranger.body.position = 13, 8
    assert yard.play(*walks, seconds=130)  # They take 45 to 95, by chance.
    assert yard.world.time > 20


def test_one_who_queues_at_a_door_that_stayed_shut_still_tries_its_own_key(yard):
    yard.rooms(1.4, length=0.3)
    (shape,) = add_door(yard).body.shapes
    first = yard.world.walk(yard.actor((-2, 0), gait=Gait(3, uses={"door": lambda *_: None})), (4, 3))
    keyed = Gait(3, uses={"door": lambda *_: setattr(shape, "sensor", True)})
    second = yard.world.walk(yard.actor((-9, 0), gait=keyed), (4, -3))
    yard.play(first, second)
    assert second.arrived


@pytest.mark.parametrize("y", [-3, -1.5, 0, 1])
@pytest.mark.parametrize("x", [-1, -1.5, -3])
def test_the_wait_for_a_slow_door_does_not_count_against_a_slow_starter(yard, x, y):
    yard.rooms(1.4, length=1)
    (shape,), asked = add_door(yard).body.shapes, []
    gait = Gait(1.4, accel=4, uses={"door": lambda *_: asked.append(yard.world.time)})
    walk = yard.world.walk(yard.actor((x, y), gait=gait), (3, 2))
    while not walk.done:
        yard.run(1 / 60)
        shape.sensor = bool(asked) and yard.world.time > asked[0] + 3
    assert walk.arrived


@pytest.mark.parametrize("opens", [False, True])
def test_a_crowd_that_has_no_way_huddles_as_near_as_it_can_and_keeps_nobody_from_arriving_later(yard, opens):
    yard.rooms(1.4, length=0.3)
    door = add_door(yard)
    walks = [yard.send((-3 - k // 6, k % 6 - 2.5), (2, 0), partial=True) for k in range(24)]
    yard.play(*walks, seconds=16)
    assert {walk.reason for walk in walks} == {"no way to (2, 0)"}
    assert max(walk.agent.position.length for walk in walks) < 4.5
    if opens:
        door.body.position = 0, 50
        late = yard.send((-10, 0), (2, 0))
        assert yard.play(late) and late.agent.position.x > 1.5


@pytest.mark.parametrize("moves", [0.0, 0.3], ids=["to one place", "to a place that moves"])
def test_of_many_who_are_sent_anew_faster_than_routes_are_planned_none_starves_or_stops(yard, moves):
    mud = zone(yard, (3, 9), (-12, 12))
    yard.world.budget = Budget(items=150)
    walkers = [yard.actor((0, 1.5 * k - 12), gait=Gait(0.3, avoid={Inside(mud): 3})) for k in range(16)]
    for frame in range(900):
        for walker in walkers[frame % 30 :: 30]:
            yard.world.walk(walker, (25, moves * (frame // 30 % 2)))
        yard.run(1 / 60)
    assert [walker for walker in walkers if walker.body.velocity.length < 0.1] == []


def test_a_new_walk_does_not_fail_for_the_last_ones_goal(yard):
    yard.wall((19, 21), (-3, 0))
    yard.world.budget = Budget(items=2)
    agent = yard.actor((0, 0), gait=Gait(3, avoid={Inside(zone(yard, (3, 9), (-2, 2))): 3}))
    yard.world.walk(agent, (20, -1.5))
    yard.run(1 / 60)
    yard.world.budget = None
    assert yard.play(yard.world.walk(agent, (20, 2)))


@pytest.mark.parametrize("queued", [False, True])
def test_a_question_is_no_goal(yard, queued):
    agent, query = yard.actor((0, 0)), EnvQuery(Places((1, 1)))
    with pytest.raises(TypeError, match="request.result" if queued else r"query.run\(agent\)"):
        yard.world.walk(agent, yard.world.request(query, agent) if queued else query, 3)


@pytest.mark.parametrize("how", ["teleports", "carries", "is broken"])
def test_a_link_leaves_the_body_to_the_game(yard, how):
    yard.rooms(0.1)
    link, calls = yard.world.link((-4, 3), (4, 3), "lift"), []

    def take(agent, taken):
        calls.append(taken)
        if how == "teleports":
            agent.body.position = taken.b
        elif how == "carries":
            agent.body.velocity = (taken.b - agent.position) / 6
            next(iter(agent.body.shapes)).sensor = False

    for shape in yard.space.shapes:
        shape.filter = pymunk.ShapeFilter(group=1)
    guard = yard.actor((-8, 0), gait=Gait(3, uses={"lift": take}))
    next(iter(guard.body.shapes)).filter = pymunk.ShapeFilter(group=1)
    walk = yard.world.walk(guard, (8, 0))
    assert yard.play(walk, seconds=11) == (how != "is broken")
    assert calls == [link]
    assert walk.arrived or "lift" in walk.reason


class Teleporter:
    """Between (-4, 0) and (4, 0). It sets a body down at the other end, `delay` seconds after the call."""

    def __init__(self, yard, delay, length=None):
        yard.rooms(0.1, length=1)
        yard.world.link((-4, 0), (4, 0), "portal", length=length)
        self.yard, self.delay, self.due = yard, delay, {}
        self.gait = Gait(2, uses={"portal": self.call})

    def call(self, agent, link):
        self.due[agent] = self.yard.world.time + self.delay
        self.deliver()

    def deliver(self):
        for agent in [agent for agent, time in self.due.items() if time <= self.yard.world.time]:
            agent.body.position = math.copysign(4, -agent.position.x), 0
            del self.due[agent]

    def play(self, *trips):
        walks = [
            self.yard.world.walk(self.yard.actor(at, radius, gait=self.gait), goal)
            for at, radius, goal in trips
        ]
        while not all(walk.done for walk in walks):
            self.yard.run(1 / 60)
            self.deliver()
        return walks


@pytest.mark.parametrize("seed", range(8))
def test_a_two_way_teleporter_puts_nobody_on_another(yard, seed):
    rng, places = random.Random(seed), [(side, y) for side in (1, -1) for y in (-1.3, 0, 1.3)]
    trips = [
        ((side * rng.uniform(6, 8), y), rng.choice([0.3, 0.4]), (-2 * side, 3 * y + 2)) for side, y in places
    ]
    assert all(walk.arrived for walk in Teleporter(yard, 0).play(*trips))
    trails = np.array(yard.trails)
    assert min(np.abs(trails[:, i] - trails[:, j]).min() for i in range(6) for j in range(i)) > 0.55


@pytest.mark.parametrize("second", [(7, 0), (-7, 0)], ids=["oncoming", "following"])
def test_nobody_steps_on_a_link_while_another_waits_to_be_set_down(yard, second):
    trips = ((-6, 0), 0.4, (8, 5)), (second, 0.4, (-second[0], -5))
    assert all(walk.arrived for walk in Teleporter(yard, 2).play(*trips))
    assert yard.closest > 0.75


@pytest.mark.parametrize(
    ("delay", "length", "arrives"), [(5, None, False), (5, 12, True), (7, 12, False), (18, 40, True)]
)
def test_a_links_spare_length_is_time_to_wait_for_it_and_for_those_who_queue(yard, delay, length, arrives):
    trips = [((-6 - k, 0), 0.4, (8, 3 * k - 3)) for k in range(3 if arrives else 1)]
    assert {walk.arrived for walk in Teleporter(yard, delay, length).play(*trips)} == {arrives}


@pytest.mark.parametrize("opens", [True, False])
def test_a_thing_on_a_links_far_end_is_used_before_the_link(yard, opens):
    portal, calls = Teleporter(yard, 0), []
    hatch = add_door(yard)
    hatch.body.position = 4, 0

    def lift(agent, thing):
        calls.append(agent.position.x < 0)
        next(iter(thing.body.shapes)).sensor = opens

    portal.gait = Gait(2, uses={"portal": portal.call, "door": lift})
    (walk,) = portal.play(((-6, 0), 0.4, (8, 0)))
    assert (calls, walk.arrived, walk.agent.position.x > 0) == ([True], opens, opens)


def test_two_who_stand_on_a_links_two_ends_take_turns(yard):
    assert all(
        walk.arrived for walk in Teleporter(yard, 1).play(((-4, 0), 0.4, (8, 3)), ((4, 0), 0.4, (-8, 3)))
    )
    assert yard.closest > 0.75


def test_a_crowd_takes_a_link_both_ways_and_nobody_gives_up_in_the_queue(yard):
    trips = [
        ((side * (7 + k % 3), k - 5), 0.4, (-side * 11, 1.4 * k - 8)) for side in (1, -1) for k in range(12)
    ]
    assert all(walk.arrived for walk in Teleporter(yard, 1).play(*trips))
    assert yard.world.time > 24


@pytest.mark.parametrize("delay", [0, 0.5])
def test_those_who_queue_for_a_link_at_the_end_of_a_corridor_wait_outside(yard, delay):
    portal = Teleporter(yard, delay)
    for xs, ys in itertools.product([(-8, -0.5), (0.5, 8)], [(-9, -0.5), (0.5, 9)]):
        yard.wall(xs, ys)
    trips = [((side * 10, k - 4), 0.4, (-side * 11.7, 2 * k - 8)) for side in (1, -1) for k in range(9)]
    assert all(walk.arrived for walk in portal.play(*trips))


def hop(agent, link):
    agent.body.position = max(link.a, link.b, key=agent.position.get_distance)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
@pytest.mark.parametrize("plugged", [False, True])
def test_a_queue_for_a_link_goes_on_in_a_copy_of_the_world(yard, duplicate, plugged):
    Teleporter(yard, 0)
    if plugged:
        yard.actor((4, 0), team="thieves", kind=pymunk.Body.KINEMATIC)
    gait = Gait(2, uses={"portal": hop})
    walks = [yard.world.walk(yard.actor((-7, k - 6), gait=gait), (9, k - 6)) for k in range(12)]
    yard.run(7)
    assert sum(walk.state == "waiting" for walk in walks) > 1
    yard.world, walks = duplicate((yard.world, walks))
    yard.space = yard.world.space
    yard.play(*walks)
    assert {walk.arrived for walk in walks} == {not plugged}


def test_a_gaits_layers_decide_what_it_walks_round(yard):
    yard.wall((3, 4), (-3, 3), filter=pymunk.ShapeFilter(categories=2))
    walks = [
        yard.world.walk(yard.actor((0, y), gait=Gait(3, layers=layers)), (8, y))
        for y, layers in ((-1, 1), (1, None))
    ]
    for walk in walks:
        next(iter(walk.agent.body.shapes)).filter = pymunk.ShapeFilter(mask=1)
    assert yard.play(*walks)
    assert [np.abs(yard.trail(walk.agent).imag).max() > 3.3 for walk in walks] == [False, True]


def test_it_goes_round_mud_when_that_is_cheaper(yard):
    mud = zone(yard, (2, 14), (-3, 3))
    walk = yard.send((0, 0), (16, 0), avoid={Inside(mud): 2})
    assert yard.play(walk, seconds=7.5)
    assert not Inside(mud).values(walk.agent, [(z.real, z.imag * 1.03) for z in yard.trail(walk.agent)]).any()


def test_no_side_step_enters_forbidden_ground(yard):
    lava = zone(yard, (-20, 20), (0.05, 5))
    walks = [yard.send((x, 0), (-x, 0), avoid={Inside(lava): math.inf}) for x in (-6, 6)]
    assert yard.play(*walks, seconds=6)
    assert max(yard.trail(walk.agent).imag.max() for walk in walks) <= 0.05


def mud_above(yard, how, weight):
    """All that lies above y = 0.05."""
    if how == "zone":
        return {Inside(zone(yard, (-20, 20), (0.05, 9))): weight}
    return {Measure.batch(lambda items: 1.0 * (items.positions[:, 1] > 0.05)): weight}


@pytest.mark.parametrize(("how", "weight"), [("zone", 2), ("measure", 5), ("measure", math.inf)])
@pytest.mark.parametrize("who", ["two files", "idle teammates"])
def test_side_steps_keep_off_dear_ground(yard, who, how, weight):
    gait = Gait(3, avoid=mud_above(yard, how, weight))
    starts = [(x, y) for x in (-7, -6, 6, 7) for y in (0, -1)] if who == "two files" else [(-6, 0)]
    for y in (0, -0.9) if who == "idle teammates" else ():
        yard.actor((0, y), gait=gait)
    assert yard.play(*(yard.world.walk(yard.actor((x, y), gait=gait), (-x, y)) for x, y in starts))
    assert np.array(yard.trails).imag.max() < 0.1


@pytest.mark.parametrize("half", [0.3, 2])
def test_a_crowd_whose_routes_cross_dear_ground_passes_on_it_as_on_any_other(yard, half):
    avoid = {Inside(zone(yard, (-half, half), (-60, 60))): 3}
    starts = [(side * x, y + side * 0.1) for side in (1, -1) for x in (5, 7) for y in range(-4, 5, 2)]
    assert yard.play(*(yard.send((x, y), (-x, y), avoid=avoid) for x, y in starts), seconds=8)


@pytest.mark.parametrize("goal", [None, (-6, 0)], ids=["idle", "oncoming"])
def test_one_who_can_make_way_only_over_dear_ground_does(yard, goal):
    yard.rooms(1.0)
    gait = Gait(3, avoid={Inside(zone(yard, xs, (-1, 1))): 50 for xs in ((-3, -1.2), (1.2, 3))})
    first, other = yard.actor((-0.7, 0), gait=gait), yard.actor((0.7, 0), gait=gait)
    assert yard.play(yard.world.walk(first, (6, 0)), *([yard.world.walk(other, goal)] if goal else []))


def test_a_side_step_keeps_out_of_the_enemys_sight(yard):
    yard.wall((-9, 9), (10, 11))
    yard.wall((-40, 40), (-9, -8))
    enemy = yard.actor((-9, 30), team="thieves")  # Its sight ends along x = -9.
    walks = [yard.send((-8.9, y), (-8.9, 2 - y), avoid={LineOfSight(enemy): 8}) for y in (-5, 7)]
    assert yard.play(*walks, seconds=6)
    assert min(yard.trail(walk.agent).real.min() for walk in walks) > -9


@pytest.mark.parametrize(
    ("start", "goal", "watcher"),
    [((828, 498), (1040, 592), (1104, 560)), ((700, 530), (1072, 464), (1136, 560))],
)
def test_dear_ground_beside_a_corner_does_not_pin_a_walker_to_it(yard, start, goal, watcher):
    for xs, ys in ((864, 896), (300, 512)), ((864, 896), (544, 700)), ((1024, 1088), (480, 544)):
        yard.wall(xs, ys)
    avoid = {LineOfSight(yard.actor(watcher, 10, team="thieves")): 4}
    assert yard.play(yard.world.walk(yard.actor(start, 12), goal, 100, avoid=avoid), seconds=5)


@pytest.mark.parametrize("weight", [1, 3, math.inf])
@pytest.mark.parametrize(
    "stranger", [(0.2, -0.37), (0.53, -0.1), (0.67, -0.3), (0.1, -0.67), (-0.2, -0.2)], ids=str
)
def test_a_stranger_at_the_corner_of_dear_ground_is_soon_passed(yard, stranger, weight):
    avoid = {Inside(zone(yard, (-5, 0), (0, 3))): weight}
    yard.actor(stranger, 0.33, team="thieves")
    assert yard.play(yard.send((-4, -1), (0.5, 3.5), 2.3, avoid=avoid), seconds=6.5)
    assert yard.closest > 0.72


@pytest.mark.parametrize(("weight", "wades"), [(0.5, True), (50, False)])
def test_on_a_causeway_one_wades_in_only_if_backing_out_would_cost_more(yard, weight, wades):
    avoid = {Inside(zone(yard, (-8, 8), sorted((0.3 * side, 30 * side)))): weight for side in (1, -1)}
    assert yard.play(*(yard.send((x, 0), (-x, 0), avoid=avoid) for x in (-10, 10)))
    trails = np.array(yard.trails)
    assert (np.abs(trails.imag[np.abs(trails.real) < 7.8]).max() > 0.5) == wades


def test_it_takes_the_other_way_when_the_watcher_moves(yard):
    yard.wall((3, 17), (-2, 2))
    enemy = yard.actor((10, -30), team="thieves")
    walk = yard.send((0, 0), (20, 0), avoid={LineOfSight(enemy): 8})
    yard.run(0.5)
    assert walk.remaining[1:, 1].max() > 2
    enemy.body.position = 10, 30
    assert yard.play(walk)
    assert yard.trail(walk.agent).imag.min() < -2


def test_it_does_not_dither_between_two_ways_whose_prices_take_turns(yard):
    yard.wall((8, 22), (-2, 2))
    zones = zone(yard, (12, 13), (2, 30)), zone(yard, (12, 13), (-30, -2))
    brain = Brain(
        MoveTo("goal", 3, avoid=lambda brain: {Inside(zones[int(brain.time * 2) % 2]): 1}), yard.actor((0, 0))
    )
    brain.board["goal"] = 30, 0
    while brain.tick(1 / 60) is Status.RUNNING and brain.time < 11:
        yard.run(1 / 60)
    assert brain.time < 11
    ys = yard.trail(brain.agent).imag
    assert min(ys.max(), -ys.min()) < 0.05


@pytest.mark.parametrize("cancels", [False, True])
def test_a_walk_ordered_on_a_link_goes_on_from_its_end(yard, cancels):
    yard.rooms(0.1)
    link, calls = yard.world.link((-4, 3), (4, 3), "lift"), []
    guard = yard.actor((-5, 3), gait=Gait(3, uses={"lift": lambda _, taken: calls.append(taken)}))
    walk = yard.world.walk(guard, (8, 0))
    while not calls:
        yard.run(1 / 60)
    for frame in range(81):
        guard.body.position, guard.body.velocity = (-4 + frame / 10, 3), (0, 0)
        if frame == 30 and cancels:
            walk.cancel()
        if frame == 40:
            walk = yard.world.walk(guard, (8, 6))
        yard.run(1 / 60)
        assert frame < 40 or frame == 80 or walk.state == "on a link"
    assert yard.play(walk, seconds=3)
    assert calls == [link]


def test_a_door_that_shuts_before_the_walker_is_through_is_used_again(yard):
    yard.rooms(1.4, length=0.3)
    (shape,), calls = add_door(yard).body.shapes, []

    def use(agent, door):
        shape.sensor = True
        calls.append(yard.world.time)

    walk = yard.world.walk(yard.actor((-3, 0), gait=Gait(3, accel=3, uses={"door": use})), (4, 0))
    while not calls:
        yard.run(1 / 60)
    yard.run(1 / 60)
    shape.sensor = False
    assert yard.play(walk, seconds=6)
    assert len(calls) == 2
