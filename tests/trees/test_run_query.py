"""Queries in trees: requests, claims, rechecks, and the agent's removal."""

import gc
import weakref

import pytest

from behavior import (
    Brain,
    Cooldown,
    Fallback,
    MoveTo,
    Parallel,
    RunQuery,
    Select,
    Sequence,
    Shuffle,
    Status,
    Succeed,
    Timeout,
    Wait,
    When,
)
from eqs import Agent, At, Distance, EnvQuery, Filter, Measure, Nearby, Param, Places, Score
from physics_bridge.testing import scene

RUNNING, SUCCESS, FAILURE = Status
NEAR, FAR = (50, 0), (80, 0)
nearest = EnvQuery(Places(At(NEAR, FAR)), name="cover").score(Distance(to=Agent), Score.lower())
cover = nearest.claiming(10)
ask = RunQuery(cover, into="cover")


@pytest.fixture
def guard(level):
    return level.actor((0, 10), 4)


@pytest.fixture
def claimed(level, guard):
    """Whether the guard holds a spot, judging by what a rival is given."""
    rival = level.actor((0, -10), 4)

    def claimed():
        result = cover.run(rival)
        result.release()
        return result.position == FAR

    return claimed


def test_the_result_lands_on_the_board_after_the_next_update(level, guard):
    brain = Brain(RunQuery(nearest, into="spot"), guard)
    assert (brain.tick(0.1), brain.tick(0.1)) == (RUNNING, RUNNING)
    assert brain.outline().endswith("running: waiting for world.update to serve it")
    level.world.update(0.1)
    assert brain.tick(0.1) is SUCCESS
    assert brain.outline().endswith("success")
    assert brain.board["spot"].position == NEAR


def test_a_param_may_be_a_function_of_the_brain(level, guard):
    query = EnvQuery(Places(Param("there"))).score(Distance(to=Param("origin")), Score.lower())
    brain = Brain(RunQuery(query, into="spot", there=lambda brain: brain.board["noise"], origin=Agent), guard)
    brain.board["noise"] = (3, 4)
    assert level.play(brain) is SUCCESS
    assert brain.board["spot"].position == (3, 4)


def test_an_empty_result_fails_and_the_outline_names_the_filter(level, guard):
    brain = Brain(RunQuery(nearest.filter(Distance(to=Agent), Filter.at_most(5)), into="spot"), guard)
    assert level.play(brain) is FAILURE
    assert not brain.board["spot"]
    assert brain.outline().startswith("RunQuery(cover, into='spot')  failure: found nothing")
    assert "Distance" in brain.outline()


def test_an_error_in_the_query_is_raised_from_the_tick(level, guard):
    query = nearest.score(Measure.each(lambda item: 1 / 0), Score.lower())
    with pytest.raises(ZeroDivisionError) as caught:
        level.play(Brain(Sequence(Wait(0), RunQuery(query, into="spot")), guard))
    assert "in the tree at Sequence > [1] RunQuery(cover, into='spot')" in caught.value.__notes__


def test_two_that_ask_in_one_frame_get_a_spot_each(level, guard):
    brains = Brain(ask, guard), Brain(ask, level.actor((0, -10), 4))
    level.world.budget = None
    level.play_all(brains)
    assert [brain.board["cover"].position for brain in brains] == [NEAR, FAR]


@pytest.mark.parametrize("ticks", [1, 2, 20])
@pytest.mark.parametrize("served", [False, True])
def test_a_claim_is_free_again_when_its_branch_is_interrupted(level, guard, claimed, log, ticks, served):
    branch = Sequence(Fallback(ask), MoveTo("cover", 20))
    brain = Brain(Select(When(log.flag("alarm"), Wait(9)), branch), guard)
    level.play(brain, seconds=ticks / 60)
    if served:
        level.world.update(1 / 60)
    assert claimed() == (served or ticks > 1)
    brain.board["alarm"] = True
    brain.tick(1 / 60)
    level.world.update(1 / 60)
    assert not claimed()


@pytest.mark.parametrize(
    "tree",
    [
        Succeed(Sequence(ask, lambda brain: False)),
        Timeout(0.2, Sequence(ask, Wait(9))),
        Parallel(Sequence(ask, Wait(9)), Wait(0.2), until="any"),
        Parallel(ask, Timeout(0.2, Wait(9))),
    ],
)
def test_a_claim_ends_when_its_branch_fails_or_is_cut_short(level, guard, claimed, tree):
    brain = Brain(tree, guard)
    assert level.play(brain) is not RUNNING
    assert brain.board["cover"].position == NEAR
    assert not claimed()


def test_a_claim_outlasts_arriving_and_what_the_tree_does_next_but_not_stop(level, guard, claimed):
    branch = Sequence(ask, Succeed(Timeout(0.1, Wait(9))), MoveTo("cover", 50))
    brain = Brain(Select(Cooldown(99, branch), Timeout(0.1, Wait(9))), guard)
    assert (level.play(brain), level.play(brain)) == (SUCCESS, FAILURE)
    assert claimed()
    brain.stop()
    assert not claimed()


@pytest.mark.parametrize("by_space", [False, True])
def test_removing_the_agent_stops_its_task_once_cancels_its_requests_and_frees_its_claims(
    level, guard, claimed, log, by_space
):
    asked = []
    spy = nearest.score(Measure.each(lambda item: asked.append(item)), Score.lower())
    brain = Brain(Sequence(ask, Parallel(log.leaf("task"), RunQuery(spy, into="spy"))), guard)
    level.play(brain, seconds=2 / 60)
    assert claimed()
    if by_space:
        level.space.remove(guard.body, *guard.body.shapes)
    else:
        level.world.remove(guard)
    level.world.update(1 / 60)
    assert str(log) == "+task -task"
    assert (brain.tick(0.1), brain.tick(0.1)) == (FAILURE, FAILURE)
    assert str(log) == "+task -task"
    assert not asked
    assert not claimed()


@pytest.mark.parametrize("after", [ask, MoveTo("goal", 3)])
@pytest.mark.parametrize("by_space", [False, True])
def test_a_leaf_may_remove_its_own_agent(level, guard, log, by_space, after):
    def die(brain):
        level.space.remove(guard.body, *guard.body.shapes) if by_space else level.world.remove(guard)

    brain = Brain(Parallel(log.leaf("task"), Sequence(die, after)), guard)
    brain.board["goal"] = (9, 9)
    assert brain.tick(0.1) is FAILURE
    assert str(log) == "+task -task"


def test_the_world_does_not_keep_a_dropped_brain(level, guard):
    brain = Brain(Sequence(ask, MoveTo("cover", 3)), guard)
    level.play(brain, seconds=1)
    dropped = weakref.ref(brain)
    del brain
    gc.collect()
    assert dropped() is None


@pytest.mark.parametrize(("recheck", "status"), [(True, FAILURE), (False, SUCCESS)])
def test_a_walk_ends_when_its_spot_goes_bad(level, guard, claimed, recheck, status):
    guard.data.safe = 1
    safe = cover.filter(Measure.each(lambda item: item.agent.data.safe), Filter.is_(True))
    brain = Brain(Sequence(RunQuery(safe, into="cover"), MoveTo("cover", 25, recheck=recheck)), guard)
    assert level.play(brain, seconds=1) is RUNNING
    guard.data.safe = 0
    assert level.play(brain) is status
    assert (brain.time < 1.5) == ("no longer valid" in brain.outline()) == recheck
    assert claimed() != recheck


def test_each_walk_names_the_filter_that_its_own_spot_now_fails(level):
    ammo, health = (
        Measure.each(lambda item: item.agent.data.ammo),
        Measure.each(lambda item: item.agent.data.health),
    )
    query = nearest.filter(ammo, Filter.at_least(1)).filter(health, Filter.at_least(50))
    guards = [level.actor((0, 5 * index)) for index in range(3)]
    for guard in guards:
        guard.data.ammo, guard.data.health = 6, 100
    brains = [Brain(Sequence(RunQuery(query, into="cover"), MoveTo("cover", 2)), guard) for guard in guards]
    for _ in range(3):
        for brain in brains:
            brain.tick(0.1)
        level.world.update(0.1)
    walks = [level.world.walk_of(guard) for guard in guards]
    guards[1].data.health, guards[2].data.ammo = 20, 0
    for _ in range(6):
        level.world.update(0.1)
    assert not walks[0].done
    assert walks[1].reason.endswith("Filter.at_least(50) drops it, as it gives 20")
    assert walks[2].reason.endswith("Filter.at_least(1) drops it, as it gives 0")


@pytest.mark.parametrize("lose", ["tag", "thing"])
def test_a_walk_says_that_its_pick_is_gone(level, guard, lose):
    medkit = level.actor(NEAR)
    medkit.tags = ["medkit"]
    brain = Brain(Sequence(RunQuery(EnvQuery(Nearby("medkit", Agent, 99)), "kit"), MoveTo("kit", 2)), guard)
    assert level.play(brain, seconds=1) is RUNNING
    if lose == "tag":
        medkit.tags = []
    else:
        level.world.remove(medkit)
    assert level.play(brain) is FAILURE
    assert "the result is no longer valid: it is gone" in brain.outline()


def test_an_error_in_a_recheck_reaches_only_its_own_brain(level):
    query = nearest.filter(Measure.each(lambda item: 1 / item.agent.data.health), Filter.at_least(0))
    guards = [level.actor((0, 5 * index)) for index in range(3)]
    for guard in guards:
        guard.data.health = 1
    brains = [level.send(guard, query.run(guard)) for guard in guards]
    guards[1].data.health = 0
    raised = set()
    for _ in range(4):
        level.space.step(0.3)
        level.world.update(0.3)
        for brain in brains:
            try:
                brain.tick(0.3)
            except ZeroDivisionError:
                raised.add(brain)
    assert raised == {brains[1]}


def test_a_walk_to_a_picked_thing_ends_at_its_side_or_where_it_stood(level, guard):
    thief = level.actor((40, 10), 4)
    thief.tags = ["thief"]
    result = EnvQuery(Nearby("thief", Agent, 99)).run(guard)
    assert level.play(level.send(guard, result, speed=30)) is SUCCESS
    assert 31 <= guard.position[0] <= 32
    thief.body.position = (40, 90)
    assert level.play(level.send(guard, result, speed=30)) is SUCCESS
    assert tuple(guard.position) == pytest.approx((40, 10), abs=0.4)


def test_a_shuffle_draws_from_the_agents_own_stream(make_level):
    tree = Shuffle(
        *(lambda brain, pick=pick: brain.board.setdefault("picks", []).append(pick) for pick in range(9))
    )

    def picks(seed):
        level = make_level(seed)
        brains = [Brain(tree, level.actor((x, 0))) for x in (0, 5)]
        for brain in brains * 6:
            brain.tick(0.1)
        return [brain.board["picks"] for brain in brains]

    one, other = picks(0)
    assert [one, other] == picks(0) != picks(1)
    assert one != other


def test_a_query_leaf_is_checked_when_built_and_prints_its_query():
    with pytest.raises(TypeError, match=r"query.*'cover'"):
        RunQuery("cover", into="cover")
    assert repr(RunQuery(nearest, "spot", range=3.0)) == f"RunQuery({nearest!r}, 'spot', range=3)"


def test_a_query_that_waits_while_a_game_is_loaded_asks_again():
    room = scene("A")
    brain = Brain(RunQuery(EnvQuery(Places((3, 4))), "spot"), room.agent)
    assert [brain.tick(0.1), brain.tick(0.1)] == [Status.RUNNING] * 2
    room.world.load(room.world.save())
    assert room.play(brain, seconds=1) is Status.SUCCESS


def test_a_node_prints_without_the_arguments_that_it_keeps_under_other_names():
    class Nap(Wait):
        def __init__(self, label, seconds):
            super().__init__(seconds)
            self.name = label

    assert Nap("noon", 2).label == "Nap(2)"
