"""How a walk follows its route under gravity."""

import copy
import math

import pytest
from pymunk import Body

from benchmarks import side_arrivals, side_reach
from physics_bridge.versions import on_collision


def course(level):
    """A pit, stairs, a ledge, a one-way platform and a drop. Returns the place at its end."""
    level.ground(-100, 100, 180, 900)
    for stair in range(1, 5):
        level.box(240 + 16 * stair, 0, 400, 5 * stair)
    level.box(400, 0, 480, 70)
    level.box(440, 114, 600, 120, one_way=True)
    level.box(600, 0, 620, 160)
    return 800, 20


def aloft(level, walk):
    """Play until the first thing is well off the ground."""
    while not level.trail or level.trail[-1][1] < 50:
        assert not walk.done
        level.idle(1 / level.rate)


@pytest.mark.parametrize("view", ["pixels", "metres", "askew"])
@pytest.mark.parametrize(("rate", "substeps"), [(30, 1), (60, 4), (120, 1)])
@pytest.mark.parametrize("form", ["box", "wheel"])
def test_it_runs_a_course(make_level, view, rate, substeps, form, kind):
    level = make_level(view, rate, substeps)
    goal = course(level)
    guard = level.actor(0, 0, level.gait(jump=70), form=form, kind=kind)
    cost = level.distance(guard, *goal)
    assert level.play(level.send(guard, *goal), seconds=cost / 120 + 0.5)
    level.idle(0.5)
    assert level.where(guard)[0] == pytest.approx(800, abs=4)


def test_it_makes_its_jumps_in_a_space_with_damping(level):
    level.space.damping = 0.4
    goal = course(level)
    assert level.play(level.send(level.actor(0, 0, level.gait(jump=60)), *goal), seconds=10)


def test_it_makes_its_jumps_when_frames_have_uneven_numbers_of_steps(level, kind):
    goal = course(level)
    walk, owed = level.send(level.actor(0, 0, level.gait(jump=70), kind=kind), *goal), 0.0
    for frame in range(1500):
        owed += (dt := (1 / 144, 1 / 50, 1 / 75)[frame // 7 % 3])
        while owed >= 1 / 120:
            level.space.step(1 / 120)
            owed -= 1 / 120
        level.world.update(dt)
    assert walk.arrived


def test_a_box_that_could_topple_stays_upright(level):
    goal = course(level)
    guard = level.actor(0, 0, level.gait(jump=70))
    guard.body.moment = 200 * level.unit**2
    assert level.play(level.send(guard, *goal))
    assert abs(guard.body.angle) < 0.01


def test_with_a_limit_on_acceleration_it_backs_up_for_a_run(level, kind):
    level.ground(-100, 100, 200, 400)
    guard = level.actor(95, 0, level.gait(accel=200, jump=60), kind=kind)
    assert level.play(level.send(guard, 300, 24))
    xs = [x for x, _ in level.trail]
    assert min(xs) < 85
    assert max(abs(a - 2 * b + c) for a, b, c in zip(xs, xs[6:], xs[12:], strict=False)) < 1.5 * 200 / 100


def test_a_game_s_own_controller_is_told_when_to_jump(level):
    goal, wishes, obey = course(level), [], side_arrivals.controller(level)

    def drive(thing, wish):
        wishes.append(wish)
        obey(thing, wish)

    walk = level.send(level.actor(0, 0, level.gait(jump=70, drive=drive)), *goal)
    assert level.play(walk)
    jumps = [level.pixels(wish.velocity)[1] for wish in wishes if wish.jump]
    assert 4 <= len(jumps) <= 8
    assert all(0 < rising < 1.05 * math.sqrt(2 * 900 * 70) for rising in jumps)
    assert wishes[-1].velocity == (0, 0)


def test_a_controller_that_has_one_height_of_jump_and_is_slow_to_turn_gets_there(level):
    def drive(thing, wish):
        across, up = level.pixels(thing.body.velocity)
        across += min(max(level.pixels(wish.velocity)[0] - across, -30), 30)
        thing.body.velocity = level.at(across, math.sqrt(2 * 900 * 75) if wish.jump else up)

    goal = course(level)
    assert level.play(
        level.send(level.actor(0, 0, level.gait(jump=75, accel=1800, drive=drive), friction=0), *goal)
    )


@pytest.mark.parametrize("impulse", [(-300, 0), (200, 200), (0, 400)])
def test_it_recovers_from_a_shove(level, impulse):
    level.ground(-300, 300, 380, 600)
    guard = level.actor(0, 0, level.gait(jump=70))
    walk = level.send(guard, 500, 24)
    level.idle(0.5)
    guard.body.apply_impulse_at_local_point(level.at(*impulse))
    level.idle(0.15)
    assert math.dist(level.where(guard), (78, 24)) > 12
    assert level.play(walk)


def test_after_a_missed_landing_it_tries_again(level):
    level.ground(-100, 400)
    level.box(100, 0, 400, 60)
    guard = level.actor(0, 0, level.gait(jump=75))
    aloft(level, walk := level.send(guard, 300, 84))
    guard.body.velocity = level.at(-150, -50)
    assert level.play(walk)


def test_it_stops_at_the_edge_when_its_bridge_or_its_landing_goes(level, kind):
    _, bridge, far = level.ground(-100, 100, 100, 300, 370, 600)
    guard = level.actor(0, 0, level.gait(jump=60), kind=kind)
    for gone, at in (far, 295), (bridge, 90):
        guard.body.position = level.at(0, 24)
        walk = level.send(guard, at + 150, 24)
        while level.where(guard)[0] < at:
            level.idle(1 / 60)
        level.space.remove(gone)
        assert not level.play(walk)
        level.idle(0.5)
        assert level.lowest > 23


@pytest.mark.parametrize("then", ["cancel", "turn back"])
def test_a_jump_is_finished_whatever_becomes_of_its_walk(level, kind, then):
    level.ground(-100, 100, 200, 400)
    guard = level.actor(0, 0, level.gait(jump=70), kind=kind)
    aloft(level, walk := level.send(guard, 300, 24))
    walk.cancel() if then == "cancel" else level.send(guard, 0, 24)
    level.idle(5)
    assert level.where(guard) == pytest.approx((200 if then == "cancel" else 0, 24), abs=5)


def test_it_heads_for_where_a_target_in_the_air_will_land(level, kind):
    level.ground(-400, 400)
    guard, thief = level.actor(0, kind=kind), level.actor(60, 100, team="thieves", friction=1)
    thief.body.velocity = level.at(-200, 400)
    walk = level.world.walk(guard, thief)
    level.idle(0.25)
    assert level.where(guard)[0] < -20 < level.where(thief)[0]
    assert level.play(walk)


def test_it_chases_a_target_over_a_course(level, kind):
    goal = course(level)
    guard, thief = (
        level.actor(-80, 0, level.gait(jump=70), kind=kind),
        level.actor(0, 0, level.gait(140, jump=70)),
    )
    assert level.play(level.world.walk(guard, thief), level.send(thief, *goal), seconds=12)
    assert level.where(guard)[0] > 760


def test_it_keeps_its_stride_behind_a_target(level, kind):
    level.ground(-100, 900)
    guard, thief = level.actor(0, kind=kind), level.actor(100, team="thieves")
    level.world.walk(guard, thief), level.send(thief, 800, 24)
    level.idle(4)
    assert level.where(guard)[0] == pytest.approx(480, abs=5)


def test_it_walks_on_a_lift_that_goes_up_or_down(level, kind):
    for rising in (60, -60):
        level.deck(left := 10 * rising, left + 300, (0, rising))
        guard, thief = level.actor(left + 20, kind=kind), level.actor(left + 250, team="thieves")
        level.idle(0.3 if kind == Body.DYNAMIC else 0)
        assert level.play(level.world.walk(guard, thief), seconds=2.2)


def test_it_passes_waypoints(level, kind):
    level.ground(-300, 300)
    level.box(100, 52, 200, 60)
    guard = level.actor(0, 0, level.gait(jump=75), kind=kind)
    assert level.play(level.world.walk(guard, [level.at(150, 84), level.at(-100, 24), level.at(50, 24)]))
    for waypoint in (150, 84), (-100, 24), (50, 24):
        assert min(math.dist(waypoint, point) for point in level.trail) < 4


def test_a_ladder_is_left_to_the_game(level, kind):
    level.ground(-100, 400)
    level.box(100, 192, 400, 200, one_way=True)
    climbing = []
    ladder = level.world.link(level.at(150, 0), level.at(150, 224), "ladder")
    guard = level.actor(
        0, 0, level.gait(uses={"ladder": lambda agent, link: climbing.append(link)}), kind=kind
    )

    def climb():
        if walk.state == "on a link":
            guard.body.velocity = level.at(0, min(100, 60 * (224.2 - level.where(guard)[1])))

    assert level.distance(guard, 300, 224) == pytest.approx(150 + 224 + 150)
    walk = level.send(guard, 300, 224)
    assert level.play(walk, each_frame=climb)
    assert climbing == [ladder]


@pytest.mark.parametrize("opens", [True, False])
def test_a_door_is_used_and_not_pushed_through(level, kind, opens):
    level.ground(-100, 400)
    level.space.add(frame := Body(body_type=Body.STATIC))
    leaf, knocks = level.box(150, 0, 156, 100, body=frame), []
    level.world.add(frame, tags=["door"])

    def knock(agent, door):
        knocks.append(level.where(agent)[0])
        leaf.sensor = opens

    guard = level.actor(0, 0, level.gait(uses={"door": knock}), kind=kind)
    assert level.distance(guard, 300, 24) == pytest.approx(300)
    assert level.play(level.send(guard, 300, 24)) is opens
    assert knocks == [pytest.approx(138, abs=1)]


def test_a_door_that_shuts_ahead_of_a_walker_is_used_too(level, kind):
    level.ground(-100, 700)
    level.space.add(frame := Body(body_type=Body.STATIC))
    leaf = level.box(450, 0, 456, 100, body=frame)
    leaf.sensor, _ = True, level.world.add(frame, tags=["door"])
    gait = level.gait(uses={"door": lambda *_: setattr(leaf, "sensor", True)})
    walk = level.send(level.actor(0, 0, gait, kind=kind), 600, 24)
    level.idle(0.2)
    route, leaf.sensor = walk.route, False
    level.idle(0.5)
    assert walk.route is not route and level.play(walk)


def test_it_jumps_over_one_who_will_not_move(level, kind):
    level.ground(-100, 400)
    guard, sentry = level.actor(0, 0, level.gait(jump=80), kind=kind), level.actor(150, team="thieves")
    assert level.play(level.send(guard, 300, 24))
    assert level.where(sentry)[0] == pytest.approx(150, abs=0.2)


@pytest.mark.parametrize("pit", [0, 70])
def test_two_who_meet_take_turns(level, kind, pit):
    level.ground(-200, 100, 100 + pit, 400)
    left, right = (level.actor(x, 0, level.gait(160, jump=90), kind=kind) for x in (-50, 250 + pit))
    assert level.play(level.send(left, 350, 24), level.send(right, -150, 24))


def test_a_file_of_walkers_gets_over_a_course(level, kind):
    course(level)
    guards = [level.actor(50 - 30 * number, 0, level.gait(jump=70), kind=kind) for number in range(5)]
    assert level.play(*(level.send(guard, 870 - 40 * number, 24) for number, guard in enumerate(guards)))


def test_it_steps_off_a_head(level):
    level.ground(-200, 200)
    guard, _ = level.actor(0, 60), level.actor(0, team="thieves")
    level.idle(0.5)
    assert level.play(level.send(guard, -100, 24))


def test_it_walks_through_one_whom_a_handler_lets_pass(level):
    level.ground(-100, 400)
    guard, ghost = level.actor(0), level.actor(150)
    next(iter(ghost.body.shapes)).collision_type = 9
    on_collision(level.space, 9, begin=lambda arbiter, *_: arbiter.shapes[1].body is not guard.body)
    assert level.play(level.send(guard, 300, 24), seconds=3.5)
    assert level.where(ghost)[0] == pytest.approx(150, abs=0.2)


def test_a_wall_that_routes_ignore_still_stops_the_body(level, kind):
    level.ground(-100, 400)
    wall = level.box(150, 0, 153, 100)
    wall.filter = wall.filter._replace(categories=2)
    guard = level.actor(0, 0, level.gait(400, layers=1), kind=kind)
    assert not level.play(level.send(guard, 300, 24))
    assert level.where(guard)[0] < 141


def test_when_gravity_turns_over_it_goes_on_along_the_ceiling(level):
    level.ground(-100, 400)
    level.box(-100, 70, 400, 100)
    guard = level.actor(0)
    walk = level.send(guard, 300, 35)
    level.idle(0.5)
    level.space.gravity *= -1
    assert level.play(walk)
    assert level.where(guard) == pytest.approx((300, 46), abs=3)


def test_with_a_slop_that_suits_pixels_a_walker_in_metres_still_gets_there(make_level):
    level = make_level("metres")
    level.space.collision_slop = 0.1
    goal = course(level)
    guard = level.actor(0, 30, level.gait(jump=70))
    level.idle(1)
    assert level.play(level.send(guard, *goal))


def test_a_copy_made_in_mid_air_lands_alike(make_level):
    level = make_level()
    level.ground(-100, 100, 200, 400)
    aloft(level, walk := level.send(level.actor(0, 0, level.gait(jump=70)), 300, 24))
    twin, twin_walk = copy.deepcopy((level, walk))
    assert level.play(walk) and twin.play(twin_walk)
    assert twin.trail == level.trail


@pytest.mark.parametrize("rate", side_arrivals.RATES)
def test_in_random_levels_it_reaches_what_it_was_promised(rate):
    outcomes = [outcome.result for seed in range(8) for outcome in side_arrivals.trial(seed, rate)]
    assert outcomes == ["reached"] * 24


def test_what_a_brute_force_search_reaches_is_promised():
    trials = [side_reach.trial(seed) for seed in range(4)]
    assert sum(reached for _, reached, _ in trials) > 30
    assert not any(missed for *_, missed in trials)


@pytest.mark.parametrize("start", range(200, 330, 18))
def test_two_who_cross_a_pit_head_on_do_not_meet_in_the_air(make_level, kind, start):
    level = make_level()
    level.ground(-300, 100, 170, 500)
    left, right = (level.actor(x, 0, level.gait(180, jump=90), kind=kind) for x in (0, start))
    assert level.play(level.send(left, 450, 24), level.send(right, -200, 24))


def test_it_comes_to_rest_on_a_crate_that_has_yet_to_settle(level, kind):
    level.ground(-100, 400)
    guard, crate = level.actor(0, 0, level.gait(180, jump=70), kind=kind), level.crate(100, 36)
    assert level.play(level.send(guard, 100, 60))
    level.idle(1)
    assert level.where(guard) == pytest.approx((level.where(crate)[0], 60), abs=14)


def test_a_kinematic_body_that_was_saved_in_mid_jump_comes_down(make_level):
    level, later = make_level(), make_level()
    for each in (level, later):
        each.ground(-100, 100, 200, 400)
        each.actor(0, 0, each.gait(jump=70), kind=Body.KINEMATIC)
    (guard,), (twin,) = level.world.things, later.world.things
    aloft(level, level.send(guard, 300, 24))
    later.world.load(level.world.save())
    twin.body.position, twin.body.velocity = guard.position, guard.body.velocity
    later.idle(2)
    assert later.where(twin)[1] == pytest.approx(24, abs=0.5)
    assert twin.body.velocity == (0, 0)


def test_a_walk_that_has_no_way_says_what_it_can(level):
    level.ground(-100, 100, 200, 400)
    guard = level.actor(0, 0, level.gait(jump=70))
    for goal, speed, words in ((300, 24), 50 * level.unit, "at a speed of"), ((50, 400), None, "on no floor"):
        walk = level.send(guard, *goal, speed=speed)
        assert not level.play(walk)
        assert words in walk.reason


def test_it_hops_over_clutter_that_is_jammed_against_a_lip(level):
    level.ground(-100, 400)
    level.box(150, 0, 400, 11)
    level.crate(100, 18)
    assert level.play(level.send(level.actor(0, 0, level.gait(jump=60)), 300, 35))


def test_it_walks_off_clutter_that_it_lands_on(level):
    level.ground(-100, 100, 160, 400)
    level.crate(160 + 9, 18)
    assert level.play(level.send(level.actor(0, 0, level.gait(jump=70, accel=900)), 300, 24))


@pytest.mark.parametrize("handler", ["begin", "pre_solve"])
@pytest.mark.parametrize("driven", [False, True])
@pytest.mark.parametrize("lip", [0.5, 2, 8])
def test_where_one_way_platforms_overlap_it_reaches_what_it_is_promised(make_level, handler, driven, lip):
    level = make_level(handler=handler)
    level.box(-300, 92, 100, 100, one_way=True)
    level.box(70, 92 - lip, 300, 100 - lip, one_way=True)
    level.ground(-100, 100)
    guard = level.actor(0, 100, level.gait(drive=side_arrivals.controller(level) if driven else None))
    assert math.isfinite(level.distance(guard, 0, 24)) == level.play(level.send(guard, 0, 24))


def test_damping_takes_nothing_from_the_highest_jump(make_level):
    level = make_level(rate=30)
    level.space.damping = 0.5
    level.ground(-100, 300)
    level.box(100, 0, 300, 99)
    assert level.play(level.send(level.actor(0, 0, level.gait(jump=100)), 200, 123), seconds=3)


def test_a_controller_with_one_height_of_jump_goes_round_a_low_ceiling(level):
    level.ground(-300, 0, 90, 300)
    level.box(-60, 72, 150, 80)
    level.box(-200, 0, -150, 40)
    up = level.up.normalized()

    def drive(thing, wish):
        rising = math.sqrt(2 * 900 * 90) * level.unit if wish.jump else up.dot(thing.body.velocity)
        thing.body.velocity = up * (rising - up.dot(wish.velocity)) + wish.velocity

    assert level.play(level.send(level.actor(-30, 0, level.gait(180, jump=90, drive=drive)), 200, 24))
    assert max(y for _, y in level.trail) > 100


def test_a_controller_that_takes_the_launch_jumps_low_where_it_must(level):
    level.ground(-300, 0, 75, 300)
    level.box(-300, 72, 300, 400)
    gait = level.gait(180, jump=90, drive=side_arrivals.controller(level))
    assert level.play(level.send(level.actor(-30, 0, gait), 200, 24))


@pytest.mark.parametrize("delay", range(15))
def test_a_chase_outlasts_the_top_of_a_jump_over_a_pit(make_level, delay):
    level = make_level()
    level.ground(-900, 0, 100, 400)
    guard, thief = level.actor(-500, 0, level.gait(jump=70)), level.actor(-10, team="thieves")
    thief.gait, thief.body.velocity = None, level.at(150, 15 * (25 + delay))
    assert level.play(level.world.walk(guard, thief))


def test_a_kinematic_body_leaves_a_crate_that_it_crosses_where_it_was(level):
    level.ground(-100, 400)
    guard, crate = level.actor(0, 0, level.gait(jump=70), kind=Body.KINEMATIC), level.crate(100, 60)
    assert level.play(level.send(guard, 115, 84))
    assert level.where(crate)[0] == pytest.approx(100, abs=2)


@pytest.mark.parametrize("lip", [3, 6, 11])
def test_a_one_way_platform_that_it_has_stepped_onto_holds_it(level, lip):
    level.ground(-100, 400)
    level.box(100, lip - 20, 300, lip, one_way=True)
    assert level.play(level.send(level.actor(0), 200, lip + 24))
    level.idle(0.5)
    assert level.trail[-1][1] == pytest.approx(lip + 24, abs=0.5)


def test_a_shove_does_not_carry_it_into_a_wall(level):
    level.ground(-300, 400)
    level.box(60, 0, 66, 200)
    walk = level.send(guard := level.actor(20, 0, level.gait(accel=400)), -200, 24)
    level.idle(0.1)
    guard.body.velocity = level.at(400, 0)
    assert level.play(walk)
    assert max(x for x, _ in level.trail) == pytest.approx(48, abs=1)


@pytest.mark.parametrize("knock", [(-300, 200), (-300, 0), (200, 200)])
@pytest.mark.parametrize("rise", [0, -150, 150])
def test_one_knock_throws_a_kinematic_walker_as_it_does_a_dynamic_one(make_level, knock, rise):
    trails = []
    for kind in (Body.DYNAMIC, Body.KINEMATIC):
        level = make_level()
        level.poly((-500, -rise), (500, rise), (500, -400), (-500, -400))
        guard = level.actor(0, 4, kind=kind, friction=0)
        walk = level.send(guard, 300, 0.6 * rise + 28)
        level.idle(0.5)
        guard.body.velocity += level.at(*knock)
        assert level.play(walk, seconds=5)
        trails.append([(x, y - x * rise / 500) for x, y in level.trail[30:]])
    for extreme in (
        lambda t: min(x for x, _ in t),
        lambda t: max(y for _, y in t),
        lambda t: min(y for _, y in t),
    ):
        assert extreme(trails[1]) == pytest.approx(extreme(trails[0]), abs=10)


def test_a_ceiling_ends_a_rise_that_the_game_gave_a_kinematic_walker(level):
    level.ground(-200, 600)
    level.box(-200, 120, 600, 140)
    walk = level.send(level.actor(0, kind=Body.KINEMATIC), 400, 24)
    level.idle(0.5)
    walk.agent.body.velocity += level.at(0, 200)
    assert level.play(walk)
    assert max(y for _, y in level.trail) == pytest.approx(120 - 24, abs=2)
