"""A reactive tree of five branches, here and in py_trees: `python -m benchmarks.trees`."""

import sys
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import py_trees

from behavior import Brain, Select, When

ALARMS = ("flee", "reload", "attack", "search")
TICKS = 2000
TARGET = 10


@dataclass
class Guard:
    alarm: str | None = None
    starts: list[str] = field(default_factory=list)


def ours(guard: Guard) -> Callable[[], object]:
    def action(name: str) -> Callable[[Brain], Iterator[None]]:
        def act(brain: Brain) -> Iterator[None]:
            brain.agent.starts.append(name)
            while True:
                yield

        return act

    def branch(name: str) -> When:
        return When(lambda brain: brain.agent.alarm == name, action(name))

    brain = Brain(Select(*map(branch, ALARMS), action("patrol")), guard)
    return lambda: brain.tick(1 / 60)


def theirs(guard: Guard) -> Callable[[], object]:
    status = py_trees.common.Status

    class Condition(py_trees.behaviour.Behaviour):
        def update(self) -> py_trees.common.Status:
            return status.SUCCESS if guard.alarm == self.name else status.FAILURE

    class Action(py_trees.behaviour.Behaviour):
        def initialise(self) -> None:
            guard.starts.append(self.name)

        def update(self) -> py_trees.common.Status:
            return status.RUNNING

    def branch(name: str) -> py_trees.behaviour.Behaviour:
        return py_trees.composites.Sequence(name, memory=False, children=[Condition(name), Action(name)])

    children = [*map(branch, ALARMS), Action("patrol")]
    return py_trees.composites.Selector("guard", memory=False, children=children).tick_once


def measure(build: Callable[[Guard], Callable[[], object]], period: int) -> tuple[float, list[str]]:
    """Microseconds a tick and the actions started, with an alarm in every other `period` of ticks."""
    guard = Guard()
    tick = build(guard)

    def play() -> None:
        for turn in range(TICKS // period):
            guard.alarm = ALARMS[turn // 2 % len(ALARMS)] if turn % 2 else None
            for _ in range(period):
                tick()

    return min(timeit.repeat(play, number=1, repeat=5)) / TICKS * 1e6, guard.starts


def main() -> int:
    passed = True
    print(f"{'':24}{'py_trees':>12}{'behavior':>12}")
    for name, period in (("patrolling", TICKS), ("a switch every 20 ticks", 20)):
        (slow, expected), (fast, starts) = measure(theirs, period), measure(ours, period)
        agreement = "same actions" if starts == expected else "DIFFERENT ACTIONS"
        print(f"{name:24}{slow:9.1f} us{fast:9.2f} us{slow / fast:6.0f}x  {agreement}")
        passed &= starts == expected and slow / fast >= TARGET
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
