"""Errors in building a tree, and errors in running one."""

import math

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
