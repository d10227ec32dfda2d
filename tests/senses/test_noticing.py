"""What part of a thing must show, and for how long."""

import math
import random

import numpy as np
import pymunk
import pytest
import shapely

import eqs as q
from tests.build import actor, empty_world, lone_agent, pass_time, wall

DT = 1 / 60


def figure(world, at, corners=((-12, 0), (12, 0), (12, -48), (-12, -48)), **options):
    """In pixels with y down, and its origin at its feet."""
    body = pymunk.Body(1, math.inf)
    body.position = at
    world.space.add(body, pymunk.Poly(body, corners))
    return world.add(body, **options)


def side_view(sight):
    world = empty_world(0.1)
    wall(world, (-500, 500), (0, 50))
    return figure(world, (0, 0), team="guards", senses=[sight]), figure(world, (200, 0.1), team="players")


def sees(agent):
    agent.world.look()
    return agent.perceives(q.Sight, active=True, hostile=True)


@pytest.mark.parametrize("exposure", [None, 0.25, 1])
def test_a_figure_whose_origin_is_at_its_feet_sees_and_is_seen_on_open_ground(exposure):
    guard, player = side_view(q.Sight(400, exposure=exposure))
    assert sees(guard)
    assert (guard.eye, guard.percepts()[0].position) == ((0, -24), player.position)
    assert q.LineOfSight(guard).values(player, [player]) == 1


@pytest.mark.parametrize(("exposure", "seen"), [(None, False), (0.25, True), (0.36, True), (0.39, False)])
def test_a_head_over_a_crate_is_seen_by_its_share(exposure, seen):
    guard, _ = side_view(q.Sight(400, exposure=exposure))
    guard.eye = 0, -30
    wall(guard.world, (150, 180), (-30, 0))  # 18 of 48 show.
    assert sees(guard) == seen


def test_a_thing_whose_middle_shows_through_a_slit_is_not_seen_by_its_share():
    guard = lone_agent(senses=[q.Sight(20, exposure=0.25)])
    actor(guard.world, (10, 0), 1, team="foes")
    for ys in [(0.1, 5), (-5, -0.1)]:
        wall(guard.world, (8, 8.5), ys)
    assert not sees(guard)
    guard.senses = [q.Sight(20)]
    assert sees(guard)


@pytest.mark.parametrize("seed", range(12))
def test_the_share_that_shows_agrees_with_shapely(seed):
    rng, guard = random.Random(seed), lone_agent()
    foe = figure(guard.world, (10, 0), [(-0.5, -1), (0.5, -1), (0.5, 1), (-0.5, 1)], team="foes")
    foe.body.angle = rng.uniform(0, 3)
    outline = shapely.Polygon(
        [foe.body.local_to_world(each) for each in next(iter(foe.body.shapes)).get_vertices()]
    )
    spans = [(x := rng.uniform(4, 8), y := rng.uniform(-1, 0.6), x + 0.3, y + 0.4) for _ in range(2)]
    for x0, y0, x1, y1 in spans:
        wall(guard.world, (x0, x1), (y0, y1))
    slopes = [y / x for x, y in outline.exterior.coords]
    rays = shapely.linestrings(
        [[(0, 0), (9, 9 * slope)] for slope in np.linspace(min(slopes), max(slopes), 500)]
    )
    share = 1 - shapely.intersects(rays, shapely.union_all([shapely.box(*span) for span in spans])).mean()
    for asked in (share - 0.04, share + 0.04):
        if 0 < asked <= 1:
            guard.senses = [q.Sight(20, exposure=asked)]
            assert sees(guard) == (asked < share)


@pytest.mark.parametrize("seed", range(10))
def test_sight_and_line_of_sight_agree_on_turned_figures_that_lie_off_their_origins(seed):
    rng, world = random.Random(seed), empty_world()
    for _ in range(8):
        wall(world, (x := rng.uniform(0, 300), x + 20), (y := rng.uniform(0, 300), y + 40))
    eyes = [q.Sight(math.inf, math.tau)]
    crowd = [figure(world, (rng.uniform(0, 300), rng.uniform(0, 300)), team=1, senses=eyes) for _ in range(8)]
    for thing in crowd:
        thing.body.angle = rng.uniform(0, 6)
    world.look()
    for viewer in crowd:
        others = [each for each in crowd if each is not viewer]
        for measure in (q.LineOfSight(viewer), q.LineOfSight(viewer, combine="min")):
            seen = [each for each, value in zip(others, measure.values(viewer, others), strict=True) if value]
            assert seen == [percept.thing for percept in viewer.percepts()]


def guard_and_thief(**options):
    guard = lone_agent(senses=[q.Sight(10, **options)])
    return guard, actor(guard.world, (5, 0), team="thieves")


def history(world, seconds):
    events = []
    for _ in range(round(seconds / DT)):
        world.update(DT)
        events += [(event.kind, round(world.time, 2)) for event in world.events]
    return events


@pytest.mark.parametrize("interval", [0, 0.2, 0.7])
@pytest.mark.parametrize("notice", [1.5, lambda agent, thing: 0.3 * thing.position.x])
def test_a_thing_is_suspected_at_once_and_noticed_after_its_time_in_view(notice, interval):
    guard, thief = guard_and_thief(notice=notice, interval=interval)
    assert history(guard.world, 0.75) == [("suspected", 0.02)]
    assert guard.awareness(thief) == pytest.approx(0.5)
    assert [(each.thing, each.position, each.kind) for each in guard.percepts()] == [
        (None, (5, 0), "glimpse")
    ]
    assert not guard.perceives(active=True)
    assert not guard.perceives(hostile=True)
    assert history(guard.world, 1.5) == [("noticed", 1.5)]
    assert (guard.awareness(thief), [each.thing for each in guard.percepts()]) == (1, [thief])


def test_awareness_falls_out_of_view_and_a_return_builds_on_what_is_left():
    guard, thief = guard_and_thief(notice=1, interval=0)
    pass_time(guard.world, 0.8)
    thief.body.position = -5, 0
    assert history(guard.world, 0.5) == []
    assert guard.awareness(thief) == pytest.approx(0.3, abs=0.04)
    assert guard.percepts()[0].position == (5, 0)
    thief.body.position = 4, 0
    ((kind, when),) = history(guard.world, 1)
    assert (kind, when) == ("noticed", pytest.approx(2, abs=0.05))
    thief.body.position = -5, 0
    pass_time(guard.world, 1.1)
    assert guard.awareness(thief) == 0
    thief.body.position = 3, 0
    assert [kind for kind, _ in history(guard.world, 0.1)] == ["suspected"]
    assert [(each.thing, each.position) for each in guard.percepts()] == [(thief, (4, 0)), (None, (3, 0))]


@pytest.mark.parametrize("when", [None, lambda agent, thing: True])
def test_a_teammate_is_noticed_at_once(when):
    guard, thief = guard_and_thief(notice=1, when=when)
    thief.team = guard.team
    assert [kind for kind, _ in history(guard.world, 0.1)] == ["noticed"]


def test_looking_again_and_again_makes_no_time_pass():
    guard, thief = guard_and_thief(notice=0.1)
    for _ in range(50):
        guard.world.look()
    assert 0 < guard.awareness(thief) < 0.001


@pytest.mark.parametrize(("seconds", "events"), [(0, ["noticed"]), (math.inf, [])])
def test_a_function_may_notice_at_once_or_never(seconds, events):
    guard, thief = guard_and_thief(notice=lambda agent, thing: seconds)
    assert [kind for kind, _ in history(guard.world, 1)] == events
    assert guard.awareness(thief) == len(events)


def test_a_bad_answer_of_notice_is_an_error_that_costs_no_other_its_look():
    guard, thief = guard_and_thief(notice=lambda agent, thing: -1)
    other = actor(guard.world, (0, 2), senses=[q.Sight(10, notice=lambda agent, thing: 0)])
    with pytest.raises(ValueError, match="notice"):
        guard.world.update(DT)
    assert (guard.awareness(thief), other.awareness(thief)) == (0, 1)


def test_a_sense_of_the_games_may_be_built_on_a_sight():
    class Periscope(q.Sense):
        def detect(self, agent):
            return q.Sight(10, math.tau).detect(agent)

    class Snob(q.Sight):
        def detect(self, agent):
            return [thing for thing in super().detect(agent) if thing.team]

    guard = lone_agent(senses=[Periscope(), Snob(10)])
    behind, ahead, _ = (
        actor(guard.world, at, team=team) for at, team in [((-3, 0), 1), ((3, 0), 1), ((1, 3), None)]
    )
    guard.world.update(DT)
    assert [each.thing for each in guard.percepts(Periscope, hostile=True)] == [behind, ahead]
    assert [each.thing for each in guard.percepts(q.Sight)] == [ahead]


@pytest.mark.parametrize(
    "build",
    [
        lambda: q.Sight(5, exposure=0),
        lambda: q.Sight(5, exposure=1.5),
        lambda: q.Sight(5, notice=-1),
        lambda: q.Sight(5, notice="slow"),
        lambda: q.Hearing(5, through_walls=0),
        lambda: q.Hits(-1),
        lambda: q.Ahead(q.Agent),
        lambda: q.Ahead(q.Agent, 1, 2),
        lambda: q.Ahead(q.Agent, shot_speed=0),
        lambda: q.Age(q.Sight(5)),
        lambda: q.SinceSeen("guards"),
    ],
)
def test_bad_arguments_are_refused_where_a_part_is_built(build):
    with pytest.raises((TypeError, ValueError)):
        build()
