"""Errors in building a tree, and errors in running one."""

import math

import numpy as np
import pytest

from behavior import (
    Brain,
    Cooldown,
    Parallel,
    Repeat,
    Retry,
    Scored,
    Select,
    Sequence,
    Status,
    Timeout,
    Wait,
    When,
)


def idle(brain):
    yield


async def later(brain):
    pass


@pytest.mark.parametrize(
    ("build", "error", "words"),
    [
        (lambda: Wait(-1), ValueError, "seconds.*-1"),
        (lambda: Wait(math.nan), ValueError, "seconds.*nan"),
        (lambda: Timeout(idle, 2), TypeError, "seconds.*idle"),
        (lambda: Cooldown(1, None), TypeError, "child.*None"),
        (lambda: Sequence(idle, [idle]), TypeError, r"children\[1\]"),
        (lambda: Sequence(idle(None)), TypeError, "generator object"),
        (lambda: Sequence(Wait), TypeError, "class Wait"),
        (lambda: Sequence(later), TypeError, "later"),
        (lambda: Sequence(lambda: None), TypeError, "one argument"),
        (lambda: When(True, idle), TypeError, "condition.*True"),
        (lambda: When(idle, idle), TypeError, "condition.*generator"),
        (lambda: Select(idle, retry=-1), ValueError, "retry.*-1"),
        (lambda: Scored(idle), TypeError, "pair"),
        (lambda: Scored(("high", idle)), TypeError, "utility.*high"),
        (lambda: Scored((1, idle), margin=-1), ValueError, "margin.*-1"),
        (lambda: Parallel(idle, until="most"), ValueError, "until.*most"),
        (lambda: Repeat(idle, times=0), ValueError, "times.*0"),
        (lambda: Retry(idle, 1.5), TypeError, "times.*1.5"),
        (lambda: Brain("tree", None), TypeError, "tree"),
        (lambda: Brain(idle, None, seed="x"), TypeError, "seed.*x"),
        (lambda: Brain(idle, None).tick(-0.1), ValueError, "dt.*-0.1"),
        (lambda: Brain(idle, None).tick(math.inf), ValueError, "dt.*inf"),
        (lambda: Brain(idle, None).tick(None), TypeError, "dt.*None"),
        (lambda: Brain(lambda brain: 3, None).tick(0.1), TypeError, "must return.*3"),
        (lambda: Brain(lambda brain: brain.tick(1), None).tick(0.1), RuntimeError, "inside"),
        (lambda: Brain(Scored((lambda brain: math.nan, idle)), None).tick(0.1), ValueError, "utility.*NaN"),
        (lambda: Brain(Scored((lambda brain: None, idle)), None).tick(0.1), TypeError, "utility.*not None"),
        (lambda: Brain(Scored((lambda brain: "3", idle)), None).tick(0.1), TypeError, "utility.*not '3'"),
        (lambda: Scored((np.float32("nan"), idle)), ValueError, "utility.*nan"),
    ],
)
def test_a_mistake_is_named_with_its_value(build, error, words):
    with pytest.raises(error, match=words):
        build()


def test_an_error_in_a_leaf_keeps_its_type_names_its_place_and_runs_the_clean_ups(log):
    def jam(brain):
        yield
        raise KeyError("ammo")

    brain = Brain(Parallel(log.leaf("walk"), Timeout(2, Sequence(Wait(0), jam))), None)
    brain.tick(0.1)
    with pytest.raises(KeyError) as caught:
        brain.tick(0.1)
    assert caught.value.__notes__ == ["in the tree at Parallel > [1] Timeout(2) > Sequence > [1] jam"]
    assert str(log) == "+walk -walk"
    assert brain.rows()[-1] == (3, "jam", "failure", "raised KeyError('ammo')")
    assert brain.tick(0.1) is Status.RUNNING


def test_an_error_in_a_watched_condition_stops_the_running_branch(log):
    def fragile(brain):
        return 1 / (2 - brain.ticks) < 0

    brain = Brain(Select(When(fragile, idle), log.leaf("patrol")), None)
    brain.tick(0.1)
    with pytest.raises(ZeroDivisionError) as caught:
        brain.tick(0.1)
    assert caught.value.__notes__ == ["in the tree at Select > [0] When(fragile)"]
    assert str(log) == "+patrol -patrol"


@pytest.mark.parametrize("end", [Brain.stop, lambda brain: brain.tick(9)])
def test_an_error_in_one_clean_up_skips_no_other(end, log):
    def clumsy(brain):
        try:
            yield
        finally:
            raise OSError("dropped it")

    brain = Brain(Timeout(1, Parallel(clumsy, log.leaf("a"), clumsy, log.leaf("b"))), None)
    brain.tick(0.1)
    with pytest.raises(OSError, match="dropped it") as caught:
        end(brain)
    assert str(log) == "+a +b -a -b"
    first, second = caught.value.__notes__
    assert "[0] clumsy" in first
    assert "[2] clumsy" in second


@pytest.mark.parametrize("ticks_before", [0, 1])
@pytest.mark.parametrize(
    ("value", "fix"),
    [
        (lambda brain: brain.wait(2), "wait.*`yield from`"),
        (lambda brain: Wait(2), "Wait.*put it in the tree"),
        (lambda brain: Status.FAILURE, "`return Status.FAILURE`"),
        (lambda brain: Status.SUCCESS, "`return Status.SUCCESS`"),
    ],
)
def test_a_yield_that_would_be_ignored_is_refused_with_its_fix(value, fix, ticks_before, log):
    def reload(brain):
        try:
            yield from [None] * ticks_before
            yield value(brain)
        finally:
            log.append("closed")

    brain = Brain(reload, None)
    for _ in range(ticks_before):
        brain.tick(0.1)
    with pytest.raises(TypeError, match=f"reload.*{fix}"):
        brain.tick(0.1)
    assert log == ["closed"]


def test_any_other_yielded_value_means_running():
    def leaf(brain):
        yield from (None, Status.RUNNING, False, 3, np.zeros(2))

    brain = Brain(leaf, None)
    assert [brain.tick(0.1) for _ in range(6)] == 5 * [Status.RUNNING] + [Status.SUCCESS]


@pytest.mark.parametrize("watched", [False, True])
@pytest.mark.parametrize("forgotten", [idle, [].copy, Brain(idle, None).stop, (n for n in ())])
def test_a_condition_that_returns_a_function_or_a_generator_is_refused(forgotten, watched):
    brain = Brain(Select(When(lambda brain: brain.board.get("answer"), idle), Wait(9)), None)
    if watched:
        brain.tick(0.1)
    brain.board["answer"] = forgotten
    with pytest.raises(TypeError, match=r"condition.*must return an answer"):
        brain.tick(0.1)


@pytest.mark.parametrize("number", [np.float32, np.float64, np.int64])
def test_numpy_numbers_serve_as_utilities(number, log):
    tree = Scored((lambda brain: number(1), log.leaf("low")), (number(2), log.leaf("high")))
    Brain(tree, None).tick(0.1)
    assert log[0] == "+high"
    assert "(2, high)" in repr(tree)
