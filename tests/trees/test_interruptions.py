"""Who takes over from whom, and when."""

import numpy as np
import pytest

from behavior import (
    Brain,
    Commit,
    Cooldown,
    Fallback,
    Parallel,
    Repeat,
    Scored,
    Select,
    Sequence,
    Status,
    Timeout,
    Wait,
    When,
)

RUNNING, SUCCESS, FAILURE = Status


def always(brain):
    return True


def tick(brain, times=1, **board):
    brain.board.update(board)
    return [brain.tick(0.1) for _ in range(times)][-1]


def test_the_old_action_stops_before_the_new_one_starts(log):
    def patrol(brain):
        try:
            while True:
                brain.board["velocity"] = 10
                yield
        finally:
            brain.board["velocity"] = 0

    def chase(brain):
        brain.board["velocity"] = 100
        yield from brain.wait(9)

    brain = Brain(Select(When(log.flag("seen"), chase), patrol), None)
    tick(brain, 2)
    tick(brain, seen=True)
    assert brain.board["velocity"] == 100


def test_a_when_stops_its_child_and_the_next_branch_starts_in_that_tick(log):
    brain = Brain(Select(When(log.flag("on"), log.leaf("a")), log.leaf("b")), None)
    tick(brain, on=True)
    tick(brain, on=False)
    assert str(log) == "+a -a +b"
    tick(brain, on=True)
    assert str(log) == "+a -a +b -b +a"


def test_only_an_earlier_when_in_a_select_takes_over(log):
    on = log.flag("on")
    for tree in (
        Fallback(When(on, log.leaf("a")), log.leaf("b")),
        Select(log.leaf("b"), When(on, log.leaf("a"))),
        Select(Sequence(on, log.leaf("a")), log.leaf("b")),
    ):
        log.clear()
        brain = Brain(tree, None)
        tick(brain)
        tick(brain, 20, on=True)
        assert str(log) == "+b"
        brain.stop()


@pytest.mark.parametrize(
    "wrap", [Commit, Repeat, Select, lambda child: Timeout(9, child), lambda child: Cooldown(9, child)]
)
def test_a_select_sees_a_when_through_wrappers_and_other_selects(wrap, log):
    brain = Brain(Select(wrap(When(log.flag("on"), log.leaf("a"))), log.leaf("b")), None)
    tick(brain, 2)
    tick(brain, on=True)
    assert str(log) == "+b -b +a"


def test_nested_conditions_take_over_only_when_all_hold(log):
    brain = Brain(Select(When(always, When(log.flag("on"), log.leaf("a"))), log.leaf("b")), None)
    tick(brain, 20)
    tick(brain, on=True)
    assert str(log) == "+b -b +a"


def test_a_condition_is_asked_once_in_the_tick_in_which_it_takes_over(log):
    answers = iter([False, True, False])
    brain = Brain(Select(When(lambda brain: next(answers), log.leaf("a")), log.leaf("b")), None)
    tick(brain, 2)
    assert str(log) == "+b -b +a"


@pytest.mark.parametrize("seconds", [0.3, 1])
@pytest.mark.parametrize("inside", [True, False])
def test_a_cooling_branch_neither_starves_nor_disturbs_the_one_below(seconds, inside, log):
    shots = []

    def shoot(brain):
        shots.append(brain.time)

    branch = When(always, Cooldown(seconds, shoot)) if inside else Cooldown(seconds, When(always, shoot))
    tick(Brain(Select(branch, log.leaf("patrol")), None), 49)
    assert len(shots) >= 5
    assert np.diff(shots) == pytest.approx(seconds)
    assert log.count("+patrol") <= len(shots)


@pytest.mark.parametrize("retry", [0.5, 2])
def test_a_branch_whose_child_failed_waits_before_it_takes_over_again(retry, log):
    tries = []

    def attempt(brain):
        tries.append(brain.time)
        return False

    tick(Brain(Select(When(always, attempt), log.leaf("patrol"), retry=retry), None), 50)
    assert len(tries) >= 3
    assert np.diff(tries) == pytest.approx(retry)
    assert log.count("+patrol") == len(tries)


def test_a_waiting_branch_is_passed_over_when_an_earlier_one_fails(log):
    tree = Select(
        When(log.flag("on"), log.leaf("a", 0, False)), When(always, log.leaf("b", 0, False)), log.leaf("c")
    )
    brain = Brain(tree, None)
    tick(brain)
    tick(brain, on=True)
    assert str(log) == "+b -b +c -c +a -a +c"


def test_an_interrupted_timeout_has_its_full_time_again(log):
    brain = Brain(When(log.flag("on"), Timeout(2, log.leaf("a"))), None)
    tick(brain, 16, on=True)
    tick(brain, on=False)
    assert tick(brain, 20, on=True) is RUNNING
    assert tick(brain) is FAILURE


def test_an_interrupted_sequence_and_loop_start_from_the_beginning(log):
    brain = Brain(Repeat(Sequence(log.leaf("a", 0), Wait(0.1)), times=2), None)
    tick(brain, 3)
    brain.stop()
    log.clear()
    assert [tick(brain) for _ in range(4)] == [RUNNING, RUNNING, RUNNING, SUCCESS]
    assert str(log) == "+a -a +a -a"


def test_an_interruption_starts_a_cooldown(log):
    brain = Brain(When(log.flag("on"), Cooldown(1, log.leaf("a"))), None)
    tick(brain, on=True)
    tick(brain, on=False)
    assert tick(brain, 9, on=True) is FAILURE
    assert tick(brain) is RUNNING


def test_another_utility_takes_over_only_when_ahead_by_the_margin(log):
    brain = Brain(Scored((1, log.leaf("a")), (log.flag("b"), log.leaf("b")), margin=0.25), None)
    tick(brain)
    tick(brain, b=1.2)
    assert str(log) == "+a"
    tick(brain, b=1.3)
    tick(brain, b=0.8)
    assert str(log) == "+a -a +b"


def test_an_equal_utility_does_not_take_over(log):
    brain = Brain(Scored((log.flag("a"), log.leaf("a")), (1, log.leaf("b"))), None)
    tick(brain)
    tick(brain, a=1)
    assert str(log) == "+b"


def test_a_failing_favourite_neither_thrashes_nor_starves(log):
    tree = Scored((3, When(log.flag("on"), log.leaf("x"))), (2, log.leaf("a", 0, False)), (1, log.leaf("b")))
    tick(Brain(tree, None), 20)
    assert log.count("+a") == log.count("+b") == 4


def above(log, child):
    """Each kind of node that interrupts `child` once the board says "alarm"."""
    alarm = log.flag("alarm")
    return {
        "When": Fallback(When(lambda brain: not alarm(brain), child), log.leaf("flee")),
        "Select": Select(When(alarm, log.leaf("flee")), child),
        "Scored": Scored((alarm, log.leaf("flee")), (0.5, child)),
    }


@pytest.mark.parametrize("kind", ["When", "Select", "Scored"])
@pytest.mark.parametrize(("series", "result"), [(Sequence, True), (Fallback, False), (Select, False)])
def test_a_commit_outlasts_an_interruption_which_then_comes_before_the_next_step(kind, series, result, log):
    brain = Brain(above(log, series(Commit(log.leaf("swing", 3, result)), log.leaf("taunt", 0)))[kind], None)
    tick(brain)
    tick(brain, 2, alarm=True)
    assert str(log) == "+swing"
    tick(brain, 2)
    assert str(log) == "+swing -swing +flee"


@pytest.mark.parametrize("kind", ["When", "Select", "Scored"])
def test_a_commit_holds_across_its_own_steps_but_not_across_turns_of_a_loop(kind, log):
    brain = Brain(above(log, Repeat(Commit(Sequence(log.leaf("a", 1), log.leaf("b", 1)))))[kind], None)
    tick(brain)
    tick(brain, 3, alarm=True)
    assert str(log) == "+a -a +b -b +flee"


def test_a_commit_protects_nothing_before_it_starts_or_from_a_when_inside_it(log):
    on = log.flag("on")
    for tree in (When(on, Sequence(log.leaf("a"), Commit(Wait(9)))), Commit(When(on, log.leaf("a")))):
        brain = Brain(tree, None)
        tick(brain, on=True)
        assert tick(brain, on=False) is FAILURE
    assert str(log) == "+a -a +a -a"


def test_a_timeout_a_settled_parallel_and_stop_end_a_commit(log):
    commit = Commit(log.leaf("a"))
    assert tick(Brain(Timeout(0.2, commit), None), 3) is FAILURE
    assert tick(Brain(Parallel(commit, Wait(0.2), until="any"), None), 3) is SUCCESS
    brain = Brain(When(log.flag("on"), commit), None)
    tick(brain, on=True)
    brain.stop()
    assert str(log) == "+a -a +a -a +a -a"
    assert tick(brain, on=False) is FAILURE


def test_stop_from_inside_a_leaf_waits_for_it_and_starts_nothing_more(log):
    def quit_(brain):
        brain.stop()
        log.append("returned")

    brain = Brain(Parallel(log.leaf("a"), Sequence(quit_, log.leaf("never"))), None)
    assert tick(brain) is FAILURE
    assert str(log) == "+a returned -a"


def test_a_generator_that_stops_its_brain_is_closed_at_its_next_yield(log):
    def leaf(brain):
        try:
            brain.stop()
            log.append("went on")
            yield
            log.append("never")
        finally:
            brain.stop()
            log.append("closed")

    assert tick(Brain(leaf, None)) is FAILURE
    assert log == ["went on", "closed"]
