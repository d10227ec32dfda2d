"""Trees as values, and the outline of a run."""

import copy
import pickle

import pytest

import behavior
from behavior import (
    Brain,
    Commit,
    Cooldown,
    Invert,
    Parallel,
    Repeat,
    Scored,
    Select,
    Sequence,
    Timeout,
    Wait,
    When,
)


def hurt(brain):
    return brain.board.get("hurt")


def shoot(brain):
    return False


def build():
    return Select(
        When(hurt, Commit(Timeout(2.5, Wait(9)))),
        Cooldown(1, shoot),
        Scored((hurt, Invert(shoot)), (1, Repeat(shoot, times=2)), margin=0.1),
        Parallel(Sequence(), until="any"),
        retry=1,
    )


def test_a_tree_prints_as_the_code_that_builds_it():
    assert eval(repr(build()), vars(behavior) | globals()) == build()
    assert repr(Select(When(hurt, Wait(2)), shoot)) == "Select(When(hurt, Wait(2)), shoot)"


def test_trees_are_equal_when_their_arguments_are():
    assert len({build(), build(), copy.deepcopy(build())}) == 1
    assert pickle.loads(pickle.dumps(Repeat(Wait(1)))) == Repeat(Wait(1))
    assert Wait(1) != Wait(2)
    assert Select(shoot) != Sequence(shoot) != Sequence(hurt)


def test_a_tree_cannot_be_changed():
    with pytest.raises(AttributeError, match="immutable"):
        build().retry = 2
    with pytest.raises(AttributeError, match="immutable"):
        del build().children


def test_the_outline_says_why_each_branch_failed_or_was_stopped():
    brain = Brain(Select(When(hurt, Timeout(1, Wait(5))), Cooldown(3, shoot), Wait(9), shoot), None)
    brain.tick(1)
    assert brain.outline().splitlines() == [
        "Select          running",
        "  When(hurt)    failure: hurt is false",
        "    Timeout(1)  idle",
        "      Wait(5)   idle",
        "  Cooldown(3)   failure",
        "    shoot       failure: returned False",
        "  Wait(9)       running",
        "  shoot         idle",
    ]
    brain.board["hurt"] = True
    brain.tick(1)
    assert brain.rows()[6] == (1, "Wait(9)", "stopped", "When(hurt) took over")
    brain.tick(1)
    assert brain.rows()[2:5] == [
        (2, "Timeout(1)", "failure", "timed out after 1 s"),
        (3, "Wait(5)", "stopped", "timed out after 1 s"),
        (1, "Cooldown(3)", "failure", "cooling down until 4.00 s"),
    ]
