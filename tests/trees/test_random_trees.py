"""Each started leaf stops exactly once, and before its successor starts, whatever the tree."""

import contextlib
import itertools
from random import Random

import pytest

from behavior import (
    Brain,
    Commit,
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
    When,
)


class Jam(Exception):
    pass


class Trial:
    """A random tree whose leaves note every breach. A leaf's path is the (kind, index) of each turn to it."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.running = []
        self.starts = self.stops = 0
        self.breaches = []
        self.generators = []
        self.tree = self.grow(())

    def chance(self, share):
        return self.random.random() < share

    def grow(self, path):
        if len(path) >= 5 or (path and self.chance(0.2)):
            return self.leaf(path)
        kind = self.random.choice(list(self.KINDS))
        index = itertools.count()
        return self.KINDS[kind](self, lambda: self.grow((*path, (kind, next(index)))))

    def several(self, make):
        return [make() for _ in range(self.random.randint(1, 3))]

    def guard(self, child):
        return When(lambda brain: self.chance(0.75), child)

    KINDS = {  # noqa: RUF012
        "Sequence": lambda self, child: Sequence(*self.several(child)),
        "Fallback": lambda self, child: Fallback(*self.several(child)),
        "Shuffle": lambda self, child: Shuffle(*self.several(child)),
        "Select": lambda self, child: Select(*self.several(lambda: self.guard(child())), child(), retry=0.2),
        "Scored": lambda self, child: Scored(
            *self.several(lambda: (lambda brain: self.random.random(), child())), margin=0.2
        ),
        "Parallel": lambda self, child: Parallel(
            *self.several(child), until=self.random.choice(["all", "any"])
        ),
        "When": lambda self, child: self.guard(child()),
        "Invert": lambda self, child: Invert(child()),
        "Succeed": lambda self, child: Succeed(child()),
        "Commit": lambda self, child: Commit(child()),
        "Repeat": lambda self, child: Repeat(child(), times=3),
        "Retry": lambda self, child: Retry(child(), times=2),
        "Timeout": lambda self, child: Timeout(0.4, child()),
        "Cooldown": lambda self, child: Cooldown(0.2, child()),
    }

    def leaf(self, path):
        def run(brain):
            self.breaches += [(path, other) for other in self.running if not side_by_side(path, other)]
            self.running.append(path)
            self.starts += 1
            try:
                while self.chance(0.7):
                    self.mischief(brain)
                    yield
                return self.chance(0.6)
            finally:
                self.running.remove(path)
                self.stops += 1
                self.mischief(brain)

        def leaf(brain):
            # Held on to, so that the garbage collector cannot close what the tree forgot to.
            self.generators.append(run(brain))
            return self.generators[-1]

        return leaf

    def mischief(self, brain):
        if self.chance(0.01):
            brain.stop()
        if self.chance(0.01):
            raise Jam


def side_by_side(path, other):
    """Whether two leaves lie in different branches of a Parallel."""
    forks = (turn for turn, other_turn in zip(path, other, strict=False) if turn != other_turn)
    return next(forks, ("the same leaf",))[0] == "Parallel"


@pytest.mark.parametrize("batch", range(4))
def test_each_started_leaf_stops_once_and_before_its_successor_starts(batch):
    starts = 0
    for seed in range(batch * 100, batch * 100 + 100):
        trial = Trial(seed)
        brain = Brain(trial.tree, None, seed=seed)
        for _ in range(80):
            status = None
            with contextlib.suppress(Jam):
                status = brain.stop() if trial.chance(0.03) else brain.tick(0.1)
            assert status is Status.RUNNING or not trial.running, seed
            shown = [row for row in brain.rows() if row.label == "leaf" and row.status == "running"]
            assert len(shown) == len(trial.running), seed
        with contextlib.suppress(Jam):
            brain.stop()
        assert not trial.breaches, seed
        assert trial.starts == trial.stops, seed
        starts += trial.starts
    assert starts > 2000
