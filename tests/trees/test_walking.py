"""How `MoveTo` moves a body, seen from above."""

import itertools
import math

import pymunk
import pytest

from behavior import Brain, MoveTo, Select, Sequence, Status, When

RUNNING, SUCCESS, FAILURE = Status
KINDS = [pymunk.Body.DYNAMIC, pymunk.Body.KINEMATIC]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("unit", [0.01, 1, 32])
def test_it_walks_to_the_point_at_its_speed_and_stops_in_any_unit(level, unit, kind):
    guard = level.actor((0, 0), 0.5 * unit, kind=kind)
    brain = level.send(guard, (3 * unit, 4 * unit), speed=2.5 * unit)
    assert level.play(brain) is SUCCESS
    assert brain.time == pytest.approx(2, abs=0.05)
    assert level.top_speed <= 2.51 * unit
    level.idle(1)
    assert math.dist(guard.position, (3 * unit, 4 * unit)) <= 0.05 * unit
    assert guard.facing == pytest.approx(math.atan2(4, 3))
    assert guard.body.angle == 0


@pytest.mark.parametrize("damping", [1, 0.05])
@pytest.mark.parametrize(("substeps", "every"), [(1, 1), (4, 1), (1, 6), (3, 20)])
def test_its_speed_holds_under_damping_substeps_and_rare_ticks(level, damping, substeps, every):
    level.space.damping, level.substeps, level.every = damping, substeps, every
    guard = level.actor((0, 0), mass=70)
    brain = level.send(guard, (30, 0))
    assert level.play(brain) is SUCCESS
    assert brain.time == pytest.approx(10, abs=0.1 + 5 * every / 60)
    assert math.dist(guard.position, (30, 0)) <= 0.05


def test_its_speed_holds_against_friction_made_of_a_joint(level):
    guard = level.actor((0, 0))
    drag = pymunk.PivotJoint(level.space.static_body, guard.body, (0, 0), (0, 0))
    drag.max_bias, drag.max_force = 0, 60
    level.space.add(drag)
    brain = level.send(guard, (9, 0))
    assert level.play(brain) is SUCCESS
    assert brain.time == pytest.approx(3, abs=0.15)


@pytest.mark.parametrize("longest", [1 / 60, 1 / 120])
def test_a_sliver_of_a_step_at_the_end_of_a_frame_does_not_hurl_the_body(level, longest):
    level.space.damping = 0.1
    guard = level.actor((0, 0))
    brain = level.send(guard, (9, 0))
    while brain.tick(0.017) is RUNNING and brain.time < 5:
        for step in [longest] * int(0.017 / longest) + [0.017 % longest]:
            level.space.step(step)
            assert guard.body.velocity.length < 3.5
        level.world.update(0.017)
    assert math.dist(guard.position, (9, 0)) <= 0.05


def test_updates_with_no_step_between_them_push_only_once(level):
    guard = level.actor((0, 0))
    brain = level.send(guard, (9, 0))
    for _ in range(30):
        for _ in range(3):
            brain.tick(1 / 180)
            level.world.update(1 / 180)
        level.world.update(0)
        level.space.step(1 / 60)
        assert guard.body.velocity.length <= 3.01
    assert guard.body.velocity.x == pytest.approx(3)


def test_the_games_own_forces_are_kept(level):
    guard = level.actor((0, 0))
    brain = level.send(guard, (9, 0))
    guard.body.force = (0, 7)
    brain.tick(1 / 60)
    level.world.update(1 / 60)
    assert guard.body.force.x > 0
    guard.body.force += (0, 1)
    brain.stop()
    assert tuple(guard.body.force) == pytest.approx((0, 8))


def test_it_wakes_a_sleeping_body_and_keeps_it_awake(level):
    level.space.sleep_time_threshold, level.space.idle_speed_threshold = 0.2, 5
    guard = level.actor((0, 0))
    level.idle(1)
    assert guard.body.is_sleeping
    assert level.play(level.send(guard, (9, 0))) is SUCCESS


def test_an_interrupted_walk_stops_before_the_next_action_starts(level, log):
    def dash(brain):
        assert brain.agent.body.velocity == (0, 0)
        brain.agent.body.velocity = (0, 100)

    guard = level.actor((0, 0))
    brain = Brain(Select(When(log.flag("seen"), dash), MoveTo("goal", 3)), guard)
    brain.board["goal"] = (9, 0)
    level.play(brain, seconds=1)
    brain.board["seen"] = True
    assert level.play(brain) is SUCCESS
    level.idle(0.1)
    assert guard.body.velocity == (0, 100)


def test_within_and_face_are_obeyed(level):
    guard = level.actor((0, 0))
    assert level.play(level.send(guard, (0, 9), within=2, face=False)) is SUCCESS
    assert 7 <= guard.position[1] <= 7.06
    assert guard.facing == 0


def test_one_walk_follows_another_within_the_tick(level):
    guard = level.actor((0, 0))
    brain = Brain(Sequence(MoveTo("a", 3), MoveTo("b", 3, within=0)), guard)
    brain.board.update(a=pymunk.Vec2d(3, 0), b=[3, 3])
    assert level.play(brain) is SUCCESS
    assert tuple(guard.position) == pytest.approx((3, 3), abs=1e-3)
    assert brain.time < 2.1


def test_it_turns_when_the_board_changes(level):
    guard = level.actor((0, 0))
    brain = level.send(guard, (9, 0))
    level.play(brain, seconds=1)
    brain.board["goal"] = (3, 3)
    assert level.play(brain) is SUCCESS
    assert math.dist(guard.position, (3, 3)) <= 0.05


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("fleeing", [0, 2])
def test_it_follows_a_thing_until_they_about_touch(level, kind, fleeing):
    guard, thief = level.actor((0, 0), kind=kind), level.actor((4, 0), 1.0)
    thief.body.velocity = (0, fleeing)
    assert level.play(level.send(guard, thief)) is SUCCESS
    assert 1.5 <= math.dist(guard.position, thief.position) <= 1.65
    assert thief.body.velocity == (0, fleeing)


def test_chasing_something_faster_is_no_lack_of_progress_but_its_removal_fails(level):
    guard, thief = level.actor((0, 0)), level.actor((4, 0))
    thief.body.velocity = (5, 0)
    brain = level.send(guard, thief)
    assert level.play(brain, seconds=3) is RUNNING
    level.world.remove(thief)
    assert brain.tick(1 / 60) is FAILURE
    assert "was removed" in brain.outline()
    assert guard.body.velocity == (0, 0)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("every", [1, 20])
def test_it_never_passes_a_thin_door_that_paths_cannot_see(level, kind, every):
    level.every = every
    level.world.add(level.wall((100, -500), (106, 500), own_body=True).body, blocks=False)
    guard = level.actor((0, 0), 12, kind=kind)
    brain = level.send(guard, (200, 0), speed=140)
    assert level.play(brain) is FAILURE
    assert 85 < guard.position[0] < 91
    assert 1.6 <= brain.time <= 2.4
    assert brain.rows()[0].reason.startswith("no progress for a second")


@pytest.mark.parametrize("kind", KINDS)
def test_two_guards_in_a_narrow_corridor_never_pass_through_each_other(level, kind):
    level.space.damping = 0.001
    level.wall((-99, 14), (299, 30))
    level.wall((-99, -30), (299, -14))
    left, right = level.actor((0, 0), 12, kind=kind), level.actor((200, 0), 12, kind=kind)
    brains = level.send(left, (200, 0), speed=140), level.send(right, (0, 0), speed=140)
    assert level.play_all(brains) == [SUCCESS, SUCCESS]
    assert level.closest > 23


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("offset", [0, 0.2, -0.2])
def test_two_that_meet_head_on_side_step_without_touching(level, kind, offset):
    left, right = level.actor((0, 0), kind=kind), level.actor((10, offset), kind=kind)
    brains = level.send(left, (10, 0)), level.send(right, (0, offset))
    assert level.play_all(brains) == [SUCCESS, SUCCESS]
    assert level.closest > 1
    assert max(brain.time for brain in brains) < 3.7


@pytest.mark.parametrize("start", [1.05, 2, 5])
@pytest.mark.parametrize("speed", [0.5, 3, 12])
def test_it_walks_round_a_standing_actor_without_shoving_it(level, start, speed):
    guard, bystander = level.actor((0, 0)), level.actor((start, 0))
    assert level.play(level.send(guard, (8, 0), speed=speed), seconds=30) is SUCCESS
    assert math.dist(bystander.position, (start, 0)) < 0.01


@pytest.mark.parametrize("side", [1, -1])
def test_it_side_steps_on_the_side_where_there_is_room(level, side):
    level.wall((-2, 0.7 * side), (12, 2 * side))
    guard = level.actor((0, 0.1 * side))
    level.actor((5, 0), kind=pymunk.Body.KINEMATIC)
    brain = level.send(guard, (10, 0.1 * side))
    assert level.play(brain) is SUCCESS
    assert brain.time < 3.8


@pytest.mark.parametrize("count", [3, 4, 12])
def test_a_ring_of_walkers_crosses_through_its_centre(level, count):
    places = [pymunk.Vec2d(8, 0).rotated(math.tau * index / count) for index in range(count)]
    brains = [level.send(level.actor(place), -place) for place in places]
    assert level.play_all(brains) == [SUCCESS] * count
    assert max(brain.time for brain in brains) < 2 * 16 / 3


@pytest.mark.parametrize("degrees", range(20, 180, 20))
def test_two_whose_ways_cross_both_arrive_in_good_time(level, degrees):
    places = pymunk.Vec2d(6, 0), pymunk.Vec2d(6, 0).rotated_degrees(degrees)
    brains = [level.send(level.actor(place), -place) for place in places]
    assert level.play_all(brains) == [SUCCESS, SUCCESS]
    assert max(brain.time for brain in brains) < 5.2


def test_it_waits_behind_one_who_stands_in_the_only_way_and_then_gives_up(level):
    level.wall((-9, 0.6), (19, 1))
    level.wall((-9, -1), (19, -0.6))
    level.wall((-9, -1), (-8, 1))
    guard, sentry = level.actor((0, 0)), level.actor((5, 0))
    brain = level.send(guard, (9, 0))
    assert level.play(brain, seconds=3) is FAILURE
    assert sentry.position == (5, 0)
    assert brain.rows()[0].reason == f"no progress for a second: an actor stands in the way, {sentry}"


def test_it_gives_up_on_a_point_where_someone_stands(level):
    guard, sentry = level.actor((0, 0)), level.actor((5, 0))
    brain = level.send(guard, (5, 0))
    assert level.play(brain, seconds=3) is FAILURE
    assert "an actor stands in the way" in brain.outline()
    assert sentry.position == (5, 0)


def test_it_reaches_a_place_close_beside_another_actor(level):
    guard, _ = level.actor((0, 0)), level.actor((5, 1.05))
    assert level.play(level.send(guard, (5, 0))) is SUCCESS
    assert math.dist(guard.position, (5, 0)) <= 0.05


def test_a_crowd_walks_the_same_way_twice(make_level):
    def play():
        level = make_level()
        places = list(itertools.product(range(0, 8, 2), repeat=2))
        guards = [level.actor(place) for place in places]
        level.play_all([level.send(guard, place) for guard, place in zip(guards, places[::-1], strict=True)])
        return [guard.position for guard in guards]

    assert play() == play()


def test_with_no_place_on_the_board_it_fails_and_says_so(level):
    brain = Brain(MoveTo("cover", 3), level.actor((0, 0)))
    assert brain.tick(0.1) is FAILURE
    assert brain.outline() == "MoveTo('cover', 3)  failure: the board has no place under 'cover'"


def test_mistakes_are_named(level, make_level):
    guard = level.actor((0, 0))
    for attempt, error, words in [
        (lambda: MoveTo("goal", 0), ValueError, "speed.*0"),
        (lambda: MoveTo((1, 2), 3), TypeError, r"key.*\(1, 2\)"),
        (lambda: MoveTo("goal", 3, within=-1), ValueError, "within.*-1"),
        (lambda: level.send(guard, "north").tick(0.1), TypeError, "goal.*north"),
        (lambda: level.send(guard, (math.nan, 0)).tick(0.1), ValueError, "goal.*nan"),
        (lambda: level.send(guard, make_level().actor((0, 0))).tick(0.1), ValueError, "another world"),
        (lambda: level.send("ghost", (1, 0)).tick(0.1), TypeError, "world.add.*ghost"),
        (
            lambda: level.send(level.actor((5, 5), kind=pymunk.Body.STATIC), (1, 0)).tick(0.1),
            ValueError,
            "static",
        ),
    ]:
        with pytest.raises(error, match=words):
            attempt()


def test_an_actor_whose_brain_was_dropped_in_mid_walk_counts_as_standing(level):
    guard, sentry = level.actor((-3, 0)), level.actor((5, 0.1))
    level.play(level.send(sentry, (50, 0.1)), seconds=0.1)
    sentry.body.velocity = sentry.body.force = (0, 0)
    stood = sentry.position
    assert level.play(level.send(guard, (9, 0))) is SUCCESS
    assert math.dist(sentry.position, stood) < 0.01


@pytest.mark.parametrize("round_", [False, True])
def test_a_kinematic_box_is_stopped_by_a_segment_or_a_circle(level, round_):
    body = pymunk.Body(body_type=pymunk.Body.STATIC)
    shape = pymunk.Circle(body, 50, (55, 0)) if round_ else pymunk.Segment(body, (5, -50), (5, 50), 0)
    level.space.add(body, shape)
    level.world.add(body, blocks=False)
    guard = level.actor((0, 0), box=(1, 1), kind=pymunk.Body.KINEMATIC)
    assert level.play(level.send(guard, (9, 0))) is FAILURE
    assert guard.position[0] == pytest.approx(4.5, abs=0.05)
