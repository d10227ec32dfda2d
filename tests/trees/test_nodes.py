"""What each node does when left to run."""

import functools

import numpy as np
import pytest

from behavior import (
    Brain,
    Cooldown,
    Fallback,
    Invert,
    Parallel,
    Repeat,
    Retry,
    Scored,
    Select,
    Sequence,
    Shuffle,
    Status,
    Succeed,
    Timeout,
    Wait,
    When,
)

RUNNING, SUCCESS, FAILURE = Status


def statuses(tree, ticks, dt=0.1):
    brain = Brain(tree, object())
    return [brain.tick(dt) for _ in range(ticks)]


@pytest.mark.parametrize(
    ("returned", "status"),
    [
        (True, SUCCESS),
        (None, SUCCESS),
        (False, FAILURE),
        (np.True_, SUCCESS),
        (np.False_, FAILURE),
        *((s, s) for s in Status),
    ],
)
def test_functions_and_generators_end_by_one_rule(returned, status):
    def generator(brain):
        yield
        return returned

    assert statuses(lambda brain: returned, 1) == [status]
    assert statuses(generator, 2) == [RUNNING, status]


def test_a_function_that_returns_a_generator_runs_it():
    def pause(seconds, brain):
        yield from brain.wait(seconds)

    for leaf in (functools.partial(pause, 0.2), lambda brain: pause(0.2, brain)):
        assert statuses(leaf, 3) == [RUNNING, RUNNING, SUCCESS]


def test_a_sequence_keeps_its_place_and_goes_on_within_the_tick(log):
    tree = Sequence(log.leaf("a", 0), log.leaf("b", 1), log.leaf("c", 0, False), log.leaf("d"))
    assert statuses(tree, 2) == [RUNNING, FAILURE]
    assert str(log) == "+a -a +b -b +c -c"


@pytest.mark.parametrize("kind", [Select, Fallback])
def test_the_first_child_that_does_not_fail_is_chosen(kind, log):
    tree = kind(log.leaf("a", 0, False), log.leaf("b", 1, False), log.leaf("c", 1), log.leaf("d"))
    assert statuses(tree, 3) == [RUNNING, RUNNING, SUCCESS]
    assert str(log) == "+a -a +b -b +c -c"


def test_a_finished_tree_starts_again_at_the_next_tick(log):
    assert statuses(Sequence(log.leaf("a", 1)), 4) == [RUNNING, SUCCESS] * 2


def test_without_children_all_have_succeeded_and_none_has():
    assert [statuses(tree, 1)[0] for tree in (Sequence(), Parallel())] == [SUCCESS] * 2
    nothing = (Select(), Fallback(), Shuffle(), Scored(), Parallel(until="any"))
    assert [statuses(tree, 1)[0] for tree in nothing] == [FAILURE] * 5


@pytest.mark.parametrize(
    ("until", "first", "second", "expected", "story"),
    [
        ("all", True, True, [RUNNING, RUNNING, SUCCESS], "+a +b -a -b"),
        ("all", False, True, [RUNNING, FAILURE], "+a +b -a -b"),
        ("any", True, True, [RUNNING, SUCCESS], "+a +b -a -b"),
        ("any", False, True, [RUNNING, RUNNING, SUCCESS], "+a +b -a -b"),
        ("any", False, False, [RUNNING, RUNNING, FAILURE], "+a +b -a -b"),
    ],
)
def test_a_parallel_runs_each_child_once_and_stops_the_rest_when_settled(
    until, first, second, expected, story, log
):
    tree = Parallel(log.leaf("a", 1, first), log.leaf("b", 2, second), until=until)
    assert statuses(tree, len(expected)) == expected
    assert str(log) == story


@pytest.mark.parametrize(
    ("kind", "result", "status"),
    [(Invert, True, FAILURE), (Invert, False, SUCCESS), (Succeed, True, SUCCESS), (Succeed, False, SUCCESS)],
)
def test_invert_and_succeed_change_only_the_ending(kind, result, status, log):
    assert statuses(kind(log.leaf("a", 1, result)), 2) == [RUNNING, status]


def test_a_loop_takes_one_turn_a_tick(log):
    assert statuses(Repeat(log.leaf("a", 0), times=3), 6) == [RUNNING, RUNNING, SUCCESS] * 2
    assert statuses(Retry(log.leaf("b", 0, False), 2), 2) == [RUNNING, FAILURE]
    assert statuses(Repeat(log.leaf("c", 0)), 50) == [RUNNING] * 50
    assert [log.count(f"+{name}") for name in "abc"] == [6, 2, 50]


def test_a_failure_ends_a_repeat_and_a_success_a_retry():
    assert statuses(Repeat(lambda brain: brain.ticks < 2), 2) == [RUNNING, FAILURE]
    assert statuses(Retry(lambda brain: brain.ticks == 2, 5), 2) == [RUNNING, SUCCESS]


@pytest.mark.parametrize("rate", [3, 10, 60, 144])
def test_timers_end_on_the_very_tick_despite_rounding(rate, log):
    assert statuses(Wait(1), rate + 1, 1 / rate) == [RUNNING] * rate + [SUCCESS]
    assert statuses(Timeout(1, log.leaf("a")), rate + 1, 1 / rate) == [RUNNING] * rate + [FAILURE]
    assert str(log) == "+a -a"


def test_waiting_for_no_time_takes_no_tick():
    assert statuses(Sequence(Wait(0), lambda brain: brain.wait(0)), 1) == [SUCCESS]


@pytest.mark.parametrize("every", [1, 20])
def test_a_cooldown_follows_game_time_however_often_it_is_ticked(every):
    shots = []
    statuses(Cooldown(1, lambda brain: shots.append(brain.time)), 300 // every, every / 60)
    assert np.diff(shots) == pytest.approx([1] * 4)


@pytest.mark.parametrize("result", [True, False])
def test_a_cooldown_counts_from_its_childs_end(result, log):
    ending = SUCCESS if result else FAILURE
    expected = [RUNNING, RUNNING, ending, FAILURE, FAILURE, RUNNING]
    assert statuses(Cooldown(0.3, log.leaf("a", 2, result)), 6) == expected


def test_a_condition_may_return_a_status():
    assert statuses(When(lambda brain: FAILURE, Wait(1)), 1) == [FAILURE]
    assert statuses(When(lambda brain: SUCCESS, Wait(1)), 1) == [RUNNING]


def test_scored_goes_down_the_ranking_as_children_fail(log):
    tree = Scored(
        (1, log.leaf("c", 0)), (3, log.leaf("a", 1, False)), (2, log.leaf("b", 0, False)), (1, log.leaf("d"))
    )
    assert statuses(tree, 2) == [RUNNING, SUCCESS]
    assert str(log) == "+a -a +b -b +c -c"


def test_a_shuffle_tries_each_child_once_in_an_order_that_follows_the_seed(log):
    tree = Shuffle(*(log.leaf(name, 0, False) for name in "abcd"))

    def orders(seed):
        brain = Brain(tree, None, seed=seed)
        for _ in range(8):
            log.clear()
            assert brain.tick(0.1) is FAILURE
            yield "".join(log[::2]).replace("+", "")

    first = list(orders(1))
    assert first == list(orders(1)) != list(orders(2))
    assert len(set(first)) > 1
    assert all(sorted(order) == list("abcd") for order in first)


def test_two_brains_on_one_tree_keep_their_own_boards_timers_and_leaves():
    def aim(brain):
        brain.board["target"] = target = brain.agent
        yield from brain.wait(1)
        brain.board["shot"] = target

    tree = Cooldown(5, Sequence(aim, Wait(1)))
    one, other = Brain(tree, "one"), Brain(tree, "other")
    one.tick(1)
    one.tick(1)
    assert (other.tick(1), one.tick(1), one.tick(1)) == (RUNNING, SUCCESS, FAILURE)
    assert one.board == {"target": "one", "shot": "one"}
    assert other.board == {"target": "other"}
    assert (other.tick(1), other.tick(1)) == (RUNNING, SUCCESS)


def test_a_waiting_tree_asks_each_condition_once_a_tick_and_wakes_on_time():
    asked = []

    def condition(name, answer):
        return lambda brain: asked.append(name) or answer(brain)

    alarm = When(condition("alarm", lambda brain: brain.ticks == 4), lambda brain: brain.wait(2))
    tree = Select(alarm, When(condition("calm", lambda brain: [1]), Timeout(5, Wait(9))), retry=0)
    brain = Brain(tree, None)
    assert [brain.tick(1) for _ in range(10)] == [RUNNING] * 9 + [FAILURE]
    assert asked == ["alarm", "calm"] * 3 + ["alarm"] + ["alarm", "calm"] * 6


def test_a_generator_that_works_while_it_waits_runs_in_every_tick():
    def watch(brain):
        for _ in brain.wait(3):
            brain.board[brain.ticks] = True
            yield

    brain = Brain(watch, None)
    assert [brain.tick(1) for _ in range(4)][-1] is SUCCESS
    assert list(brain.board) == [1, 2, 3]
