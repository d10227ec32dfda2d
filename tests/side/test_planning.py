"""What routes under gravity promise."""

import copy
import math
import pickle
from itertools import groupby, pairwise
from random import Random

import numpy as np
import pytest
import shapely
from pymunk import Body, Circle, Poly

from benchmarks import side_speed
from benchmarks.platforms import furnish
from eqs import (
    Agent,
    Budget,
    CoverSpots,
    EnvQuery,
    Filter,
    Footing,
    Grounded,
    Hostiles,
    PathDistance,
    PathExposure,
    Places,
    ReachesFirst,
    Row,
    Score,
)
from eqs.navigation.route import Kind
from eqs.things.walkers import walker_of
from physics_bridge import Inside


def longest_jump(speed, height):
    return 2 * speed * math.sqrt(2 * height / 900)


def zone(level, left, right, top=40):
    shape = level.box(left, 0, right, top)
    shape.sensor = True
    return Inside(shape)


@pytest.mark.parametrize(("share", "crossed"), [(0.95, True), (1.01, False)])
def test_a_pit_is_jumped_only_if_the_gait_goes_so_far(level, share, crossed):
    level.ground(-200, 0, far := 24 + share * longest_jump(120, 70), 600)
    assert math.isfinite(level.distance(level.actor(-100, 0, level.gait(jump=70)), far + 50, 24)) is crossed


@pytest.mark.parametrize(("height", "climbed"), [(67, True), (72, False)])
@pytest.mark.parametrize("form", ["box", "disc"])
def test_a_ledge_is_jumped_only_with_a_margin(level, height, climbed, form):
    level.ground(-200, 200)
    level.box(100, 0, 200, height)
    guard = level.actor(0, 0, level.gait(jump=70), form=form)
    assert math.isfinite(level.distance(guard, 150, height + 20)) is climbed


@pytest.mark.parametrize(("ceiling", "crossed"), [(75, True), (55, False)])
def test_under_a_ceiling_a_jump_is_lower_or_none(level, ceiling, crossed):
    level.ground(-200, 0, 70, 300)
    level.box(-200, ceiling, 300, 400)
    path = level.path(level.actor(-100, 0, level.gait(jump=100)), 200, 24)
    assert (path is not None) is crossed
    assert not crossed or max(y for _, y in path) + 24 < ceiling


@pytest.mark.parametrize("form", ["box", "disc"])
@pytest.mark.parametrize(("step", "height", "passed"), [(10, 10, True), (10, 11, False), (20, 19, True)])
def test_step_is_the_highest_lip(level, form, step, height, passed):
    level.ground(-100, 300)
    level.box(100, 0, 300, height)
    assert (
        math.isfinite(level.distance(level.actor(0, 0, level.gait(step=step), form=form), 200, 35)) is passed
    )


@pytest.mark.parametrize(("drop", "dared"), [(201, True), (199, False)])
def test_drop_is_the_farthest_fall(level, drop, dared):
    level.ground(-100, 400)
    level.box(-100, 0, 50, 200)
    assert (
        math.isfinite(level.distance(level.actor(0, 200, level.gait(drop=drop, jump=40)), 300, 24)) is dared
    )


@pytest.mark.parametrize("form", ["box", "disc"])
def test_it_falls_down_a_narrow_shaft_and_slides_down_a_steep_slope(level, kind, form):
    level.ground(-100, 700)
    level.box(-100, 300, 50, 600)
    level.box(78, 400, 200, 700)
    level.poly((-100, 0), (200, 0), (50, 300), (-100, 300))
    assert level.play(level.send(level.actor(0, 600, form=form, kind=kind), 400, 20))


def test_it_finds_a_small_ledge_far_below(level):
    level.box(-100, 900, 0, 920)
    level.box(120, 100, 140, 110)
    assert level.play(level.send(level.actor(-50, 920), 130, 134))


def test_seams_and_chains_of_segments_are_one_floor(level):
    for tile in range(10):
        level.box(32 * tile, -32, 32 * tile + 32, 0)
    for a, b in pairwise((320 + 20 * number, 0) for number in range(10)):
        level.line(a, b)
    guard = level.actor(16, 0, level.gait(step=0, jump=50))
    assert level.distance(guard, 480, 24) == pytest.approx(464)
    assert len(level.path(guard, 480, 24)) == 2


def test_a_body_of_several_shapes_stands_on_the_lowest(level):
    level.ground(-100, 400)
    level.box(150, 50, 200, 100)
    body = Body(1, math.inf)
    feet, head = (Circle(body, radius * level.unit, level.at(0, y)) for radius, y in ((10, 10), (7, 38)))
    level.space.add(body, feet, head)
    guard = level.world.add(body, team="guards", gait=level.gait())
    assert level.distance(guard, 300, 0) == pytest.approx(300)
    assert level.play(level.send(guard, 300, 0))
    level.box(50, 44, 100, 100)
    assert math.isnan(level.distance(guard, 0, 0))


def test_a_moved_crate_and_a_removed_bridge_are_seen_at_once(level):
    _, bridge, _ = level.ground(-200, 0, 0, 300, 300, 600)
    level.box(500, 0, 600, 90)
    guard, crate = level.actor(-100, 0, level.gait(jump=60)), level.crate(-160, 45)
    assert math.isnan(level.distance(guard, 550, 114))
    crate.position = level.at(470, 22.5)
    assert level.distance(guard, 550, 114) > 650
    level.space.remove(bridge)
    assert math.isnan(level.distance(guard, 550, 114))


def test_measures_promise_nothing_beyond_a_crate_that_a_walk_would_push(level):
    level.ground(-100, 600)
    guard, crate = level.actor(0, mass=10), level.crate(100)
    assert math.isnan(level.distance(guard, 300, 24))
    assert level.play(level.send(guard, 300, 24))
    assert level.where(crate)[0] > 320


def test_a_route_goes_over_a_crate_if_it_can(level, kind):
    level.ground(-100, 600)
    guard, crate = level.actor(0, 0, level.gait(jump=50), kind=kind), level.crate(100)
    assert level.play(level.send(guard, 300, 24))
    assert level.where(crate)[0] == pytest.approx(100, abs=2)


def test_no_route_boards_a_platform_that_moves(level):
    level.ground(-200, 0, 300, 500)
    deck, guard = level.deck(30, 270, (0, 30)), level.actor(-100, 0, level.gait(jump=60))
    assert math.isnan(level.distance(guard, 400, 24))
    deck.velocity = 0, 0
    assert level.distance(guard, 400, 24) > 500


def test_one_way_platforms_are_floors_from_above_only(level):
    level.ground(-300, 300)
    level.box(-300, 52, 300, 60, one_way=True)
    below, above = (level.actor(0, feet, level.gait(jump=70)) for feet in (0, 60))
    assert level.distance(below, 0, 84) < 200
    assert math.isnan(level.distance(above, 0, 24))
    assert Footing(30 * level.unit).values(above, [level.at(0, 84)]).tolist() == [1]
    row = Grounded(Row(Agent, 100 * level.unit, 50 * level.unit), drop=30 * level.unit)
    for agent, height in (below, 24), (above, 84):
        assert [level.pixels(spot)[1] for spot in row.positions(agent)] == pytest.approx([height] * 5)


def test_nobody_is_sent_to_stand_on_the_brink(level):
    level.ground(-100, 100)
    guard = level.actor(0)
    assert level.distance(guard, 99, 24) == pytest.approx(99)
    assert math.isnan(level.distance(guard, 108, 24))


def test_a_limit_bounds_the_cost(level):
    level.ground(-100, 400)
    guard = level.actor(0)
    assert level.distance(guard, 200, 24, limit=201 * level.unit) == pytest.approx(200)
    assert math.isnan(level.distance(guard, 200, 24, limit=199 * level.unit))


def test_each_runs_its_own_race(level):
    level.ground(-400, 0, 90, 400)
    guard, thief = level.actor(-300, 0, level.gait(jump=70)), level.actor(-20, team="thieves")
    spots = [level.at(200, 24), level.at(-60, 24)]
    wins, loses = ReachesFirst(thief).values(guard, spots)
    assert wins > loses


def test_exposure_counts_the_arc_of_a_jump(level):
    level.ground(-200, 0, 100, 300)
    level.box(400, -60, 420, 50)
    guard = level.actor(-100, 0, level.gait(jump=70))
    exposed = PathExposure([level.at(5000, 50)]).values(guard, [level.at(200, 24), level.at(-30, 24)])
    assert 40 < exposed[0] / level.unit < 120
    assert exposed[1] == 0


def test_mud_costs_more_and_a_gallery_goes_over_it(level):
    level.ground(-100, 700)
    guard, mud = level.actor(0), {zone(level, 150, 450): 3}
    assert level.distance(guard, 600, 24, avoid=mud) == pytest.approx(600 + 900, rel=0.01)
    level.box(130, 55, 470, 60)
    guard.gait = level.gait(jump=75)
    assert level.distance(guard, 600, 24) == pytest.approx(600)
    assert 600 < level.distance(guard, 600, 24, avoid=mud) < 760
    assert level.play(level.send(guard, 600, 24, avoid=mud))
    assert all(y > 40 for x, y in level.trail if 150 < x < 450)


def test_what_is_forbidden_is_jumped_or_bars_the_way_but_may_be_left(level, kind):
    level.ground(-100, 500)
    spikes = {zone(level, 150, 190, top=30): math.inf}
    guard, inside = level.actor(0, kind=kind), level.actor(170)
    assert math.isnan(level.distance(guard, 300, 24, avoid=spikes))
    assert level.distance(inside, 300, 24, avoid=spikes) == pytest.approx(130)
    level.space.remove(inside.body, *inside.body.shapes)
    guard.gait = level.gait(jump=50, avoid=spikes)
    assert level.play(level.send(guard, 300, 24))
    assert all(y > 30 for x, y in level.trail if 150 < x < 190)


def test_a_flyer_goes_as_if_seen_from_above(level, kind):
    level.ground(-100, 500)
    level.box(100, 0, 120, 200)
    level.box(200, 100, 400, 110, one_way=True)
    bat = level.actor(0, 50, level.gait(flies=True), form="disc", kind=kind)
    assert level.distance(bat, 0, 362) == pytest.approx(300)
    assert level.play(level.send(bat, 300, 300))
    assert level.where(bat) == pytest.approx((300, 300), abs=3)


def test_a_spot_whose_floor_has_gone_is_no_longer_valid(level):
    _, far = level.ground(-100, 100, 100, 400)
    level.box(80, 0, 100, 70)
    guard, enemy = level.actor(200), level.actor(0, team="thieves")
    result = EnvQuery(CoverSpots(enemy, Agent, *(size * level.unit for size in (60, 15, 20)))).run(guard)
    assert result.still_valid()
    level.space.remove(far)
    assert not result.still_valid()


def scenery(level):
    """As shapely has it, without the one-way platforms."""
    solids = []
    for shape in level.space.shapes:
        if shape.body is level.space.static_body and not shape.collision_type:
            corners = shape.get_vertices() if isinstance(shape, Poly) else (shape.a, shape.b)
            core = shapely.MultiPoint([level.pixels(corner) for corner in corners]).convex_hull
            solids.append(core.buffer(shape.radius / level.unit) if shape.radius else core)
    return shapely.union_all(solids)


@pytest.mark.parametrize("seed", range(8))
def test_the_whole_body_clears_each_arc_and_the_gait_can_fly_it(make_level, seed):
    level = make_level(["pixels", "metres", "askew"][seed % 3])
    tops, solid = furnish(level, Random(seed + 4)), scenery(level)
    guard, flights = level.actor(30, 0, level.gait(150, jump=100)), 0
    for left, right, top in tops:
        walk = level.send(guard, (left + right) / 2, top)
        level.world.update(0)
        route = walk.route
        kinds = [leg.kind for leg in route.legs] if route else []
        for kind, group in groupby(range(len(kinds)), kinds.__getitem__):
            if kind >= Kind.DROP and len(legs := list(group)) >= 8:
                (_, ground), (x, y), (_, middle), (to_x, to_y) = (
                    level.pixels(route.points[row]) for row in (legs[0], *range(legs[-8], legs[-1] + 2, 4))
                )
                time = math.sqrt(8 * (middle - (y + to_y) / 2) / 900)
                across, up, flights = (to_x - x) / time, (to_y - y) / time + 450 * time, flights + 1
                assert abs(across) <= 150.001 and y - ground + up**2 / 1800 <= 100.001
                t = np.linspace(0, time, 60)
                xs, ys = x + across * t, y + up * t - 450 * t * t
                assert not solid.intersects(shapely.box(xs - 11.99, ys - 23.99, xs + 11.99, ys + 23.99)).any()
        if route:
            assert route.cost == pytest.approx(np.hypot(*np.diff(route.points, axis=0).T).sum(), rel=1e-3)
    assert flights > 0


@pytest.mark.parametrize("seed", range(4))
def test_answers_do_not_depend_on_history(make_level, seed):
    level, draw = make_level(), Random(seed)
    tops = furnish(level, draw)
    guard, crate = level.actor(30, 0, level.gait(150, jump=80)), level.crate(60, 40)
    spots = [level.at(draw.uniform(left, right), top) for left, right, top in tops]
    for _ in range(12):
        left, right, top = draw.choice(tops)
        crate.position = level.at(draw.uniform(left, right), top + 20)
        if draw.random() < 0.5:
            shape = draw.choice(list(level.space.static_body.shapes)[5:])
            shape.sensor = not shape.sensor
        twin = pickle.loads(pickle.dumps(guard)) if seed else copy.deepcopy(guard)
        fresh = PathDistance().values(twin, spots)
        for _ in range(2):
            assert PathDistance().values(guard, spots) == pytest.approx(fresh, nan_ok=True)


@pytest.mark.parametrize(("platforms", "priced"), [(300, False), (40, True)])
def test_a_search_pauses_and_goes_on_in_a_copy(make_level, platforms, priced):
    level = make_level()
    for number in range(platforms):
        level.box(100 * number, -20, 100 * number + 50, 0)
    level.world.budget = Budget(items=200)
    avoid = {zone(level, 300, 900): 2} if priced else {}
    guard, goal = level.actor(20, 0, level.gait(jump=60, avoid=avoid)), (100 * platforms - 80, 24)
    walk = level.send(guard, *goal)
    level.idle(4 / 60)
    twin = copy.deepcopy(walk)
    assert walk.route is None
    cost = level.distance(guard, *goal)  # It takes over the chart.
    for _ in range(200):
        for each in (walk, twin):
            each.agent.world.update(0)
        assert (walk.route is None) == (twin.route is None)
    assert np.array_equal(walk.route.points, twin.route.points)
    assert walk.route.cost == pytest.approx(cost)


def test_a_far_route_is_found_in_a_part_of_the_level_and_is_nearly_the_cheapest():
    stage, places = side_speed.level(100, 5)
    guard, goal = stage.actor(*places[0], stage.gait(200, jump=110)), stage.at(*places[-1])
    (alone,) = PathDistance().values(guard, [goal])
    assert stage.world.paths.side.chart(walker_of(guard)).state["labels"] < 250
    assert alone == pytest.approx(PathDistance().values(guard, [goal, guard.position])[0], rel=0.05)


def test_a_survey_says_why_a_ledge_is_out_of_reach(level):
    level.ground(-200, 100, 170, 300, 500, 600)
    level.box(-150, 100, -50, 110)
    guard = level.actor(0, 0, level.gait(jump=60))
    level.world.refresh()
    corners = np.array([level.at(-300, -100), level.at(700, 300)])
    found = level.world.paths.side.survey(guard.position, walker_of(guard), corners.min(0), corners.max(0))
    assert (found.reached.sum(), len(found.floors)) == (2, 4)
    assert [kind for kind, _ in found.arcs] == [Kind.JUMP]
    assert sorted(why.partition(":")[0] for _, why in found.misses) == ["too far", "too high"]


def test_a_price_may_itself_need_a_route(level):
    level.ground(-100, 400)
    guard = level.actor(0)
    avoid = {PathDistance(): 0.01 / level.unit}
    assert level.distance(guard, 200, 24, avoid=avoid) == pytest.approx(400, rel=0.02)


def test_a_price_may_need_a_route_that_has_prices_too(level):
    level.ground(-100, 400)
    guard = level.actor(0, 0, level.gait(avoid={zone(level, -90, -80): 1}))
    avoid = {PathDistance(): 0.01 / level.unit}
    assert level.distance(guard, 200, 24, avoid=avoid) == pytest.approx(400, rel=0.02)


@pytest.mark.parametrize("form", ["box", "capsule"])
@pytest.mark.parametrize("accel", [math.inf, 900])
def test_with_no_room_to_step_back_it_jumps_straight_up_and_then_across(level, kind, form, accel):
    level.ground(-40, 200)
    level.box(-40, 0, -14, 300)
    level.box(14, 60, 200, 70)
    guard = level.actor(100, 0, level.gait(jump=80, accel=accel), form=form, kind=kind)
    assert level.play(level.send(guard, 100, 94), seconds=3)


@pytest.mark.parametrize("height", [8, 30])
@pytest.mark.parametrize("start", [0, 137])
def test_the_whole_body_keeps_out_of_spikes(level, kind, height, start):
    level.ground(-100, 500)
    guard = level.actor(
        start, 0, level.gait(180, jump=80, avoid={zone(level, 150, 190, height): math.inf}), kind=kind
    )
    assert level.play(level.send(guard, 300, 24))
    assert all(y - 24 > height for x, y in level.trail if 138 < x < 202)


def test_only_where_there_is_no_other_way_may_the_side_of_a_body_brush_what_is_forbidden(level):
    level.ground(-100, 500)
    guard = level.actor(0, 0, level.gait(jump=50, avoid={zone(level, 150, 205, top=4): math.inf}))
    costs = PathDistance().values(guard, [level.at(x, 24) for x in (145, 170, 300)])
    assert np.isfinite(costs).tolist() == [True, False, True]
    assert level.play(level.send(guard, 300, 24))
    assert all(y - 24 > 3 for x, y in level.trail if 150 < x < 205)


def test_a_new_ladder_opens_what_an_old_one_did_not(level):
    level.ground(-100, 400)
    level.box(100, 190, 400, 200)
    guard = level.actor(0, 0, level.gait(uses={"ladder": print}))
    for top in (0, 0, 200):
        ladder = level.world.link(level.at(80, 24), level.at(110, top + 24), "ladder")
        assert math.isfinite(level.distance(guard, 300, 224)) == bool(top)
        ladder.remove()


def test_a_ladder_leads_to_whatever_floor_is_under_its_top_at_the_time(level):
    level.ground(-100, 400)
    guard = level.actor(0, 0, level.gait(uses={"ladder": print}))
    level.world.link(level.at(80, 24), level.at(110, 224), "ladder")
    for _ in range(2):
        assert math.isnan(level.distance(guard, 300, 224))
        shelf = level.box(100, 190, 400, 200)
        assert math.isfinite(level.distance(guard, 300, 224))
        level.space.remove(shelf)


def test_spikes_that_only_the_feet_would_touch_are_jumped(level):
    level.ground(-100, 500)
    spikes = {zone(level, 150, 190, top=8): math.inf}
    guard, inside = level.actor(0, 0, level.gait(jump=50)), level.actor(170, team="thieves")
    assert all(y > 31 for x, y in level.path(guard, 300, 24, avoid=spikes) if 150 < x < 190)
    assert level.distance(guard, 300, 24, avoid=spikes) > 310
    assert level.distance(inside, 300, 24, avoid=spikes) == pytest.approx(130)


def test_a_figure_whose_origin_is_at_its_feet_does_not_hide_behind_a_kerb(level):
    level.ground(-300, 300)
    kerb = level.box(0, 0, 10, 10)
    body = Body(1, math.inf)
    level.space.add(body)
    level.box(-10, 0, 10, 40, body=body)
    body.position = level.at(100, 0)
    guard, enemy = level.world.add(body, team="guards"), level.actor(-200, team="thieves")
    query = EnvQuery(CoverSpots(enemy, Agent, *(size * level.unit for size in (150, 14, 30))))
    assert not query.run(guard)
    level.space.remove(kerb)
    level.box(0, 0, 10, 50)
    assert query.run(guard).still_valid()


def test_a_crate_is_no_clutter_to_a_figure_whose_origin_is_at_its_feet(level):
    level.ground(-100, 400)
    level.crate(100, 30)
    assert math.isnan(level.distance(level.actor(0, form="figure"), 200, 0))


@pytest.mark.parametrize("weight", [3, math.inf])
def test_a_path_that_keeps_clear_of_every_zone_needs_no_priced_search(level, weight, monkeypatch):
    level.ground(-300, 100, 160, 500)
    guard, behind = level.actor(0, 0, level.gait(jump=70)), {zone(level, -200, -100): weight}
    ahead = {zone(level, 300, 330, top=30): math.inf}
    assert level.path(guard, 400, 24, avoid=ahead) != level.path(guard, 400, 24)
    monkeypatch.delattr("eqs.navigation.side.exploration.Tolls")
    assert level.path(guard, 400, 24, avoid=behind) == level.path(guard, 400, 24)


def test_a_forbidden_floor_tile_is_jumped(level):
    _, lava, _ = level.ground(-200, 100, 100, 140, 140, 400)
    guard = level.actor(0, gait=level.gait(jump=70, avoid={Inside(lava): math.inf}))
    assert level.play(level.send(guard, 300, 24))
    assert min(y for x, y in level.trail if 100 - 11 < x < 140 + 11) > 24.5


def falling(level):
    """A guard whose searches are priced, and so take several updates; and a query for the one floor below it."""
    level.ground(-200, 900)
    for x in range(200, 800, 100):
        level.box(x, 0, x + 20, 30)
    guard = level.actor(0, 400, level.gait(jump=70, avoid={zone(level, 330, 350): 2}))
    level.idle(0.1)
    query = EnvQuery(Places(level.at(850, 24))).filter(PathDistance(), Filter.at_least(0))
    return guard, query.score(PathDistance(limit=1e6), Score.lower())


def test_a_request_from_mid_air_is_answered_though_the_agent_moves_meanwhile(level):
    guard, query = falling(level)
    level.world.budget, request, asked = Budget(items=1), level.world.request(query, guard), level.world.time
    while not request.done:
        level.frame()
    assert request.result and level.world.time > asked + 1.5 / level.rate


def test_a_pick_made_in_mid_air_stays_valid(level):
    guard, query = falling(level)
    result = query.run(guard)
    for _ in range(4):
        level.idle(0.4)
        assert result.still_valid()


def test_a_route_from_one_last_known_in_mid_air_starts_where_they_come_down(level):
    level.ground(-200, 900)
    guard, thief = level.actor(0), level.actor(800, team="thieves")
    guard.remember(thief, at=level.at(300, 300))
    assert level.distance(guard, 500, 24, to=Hostiles.remembered()) == pytest.approx(276 + 200, abs=5)
    assert math.isnan(level.distance(guard, 500, 24, to=level.at(300, 300)))


@pytest.mark.parametrize("form", ["box", "figure"])
def test_one_who_has_fallen_into_a_forbidden_pit_may_leave(level, form):
    level.ground(-200, 100, 180, 400)
    level.box(100, -60, 180, -30)
    spikes = level.box(100, -30, 180, -5)
    spikes.sensor = True
    guard = level.actor(140, 20, level.gait(jump=70, avoid={Inside(spikes): math.inf}), form=form)
    level.idle(1)
    assert level.distance(guard, 300, 24) < 300
    assert level.play(level.send(guard, 300, 24))


@pytest.mark.parametrize("frames", range(20, 30))
def test_a_walk_that_is_ordered_as_a_figure_lands_is_planned_over_several_updates(level, frames):
    level.ground(-200, 900)
    for x in range(200, 800, 100):
        level.box(x, 0, x + 20, 30)
    guard = level.actor(
        0, 60, level.gait(jump=70, avoid={zone(level, 350, 355, 10): math.inf}), form="figure"
    )
    level.idle(frames / level.rate)
    level.world.budget, walk = Budget(items=30), level.send(guard, 850, 0)
    while not (walk.route or walk.done):
        level.frame()
    assert not walk.done
