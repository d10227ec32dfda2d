"""The moves that put the bodies on a junction's arms in the order of their goals.

Nobody passes anyone on an arm, so each is a stack, and a move takes the top of one to the top of another. A body is
placed when it is on its goal's arm, and all whose goals lie deeper there are placed beneath it. Each stage of the
search places one more.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import count, permutations
from typing import NamedTuple

from eqs.steering.side_junction import Stand

Stacks = tuple[tuple[int, ...], ...]
"""The bodies' numbers on each arm, the deepest first."""
Move = tuple[int, int]
"""From one arm to another."""

_WASTED_RIDE = 2
"""What it costs to ride away from the goal's floor, where any other move costs 1."""
_GREED = 2
"""The weight of the moves that are left. With less than a wasted ride's cost, all ways without one are tried first."""
_MOST_STATES = 1500
"""Twenty bodies with room take about 400."""


class Wagon(NamedTuple):
    goal: Stand | None
    """None for one who may be left anywhere."""
    rides: tuple[bool, bool]
    """Whether it may take the link from each end."""


class Reordering:
    """`room` is how many each arm holds. Goals less than `alike` apart may be reached in any order."""

    def __init__(self, bodies: Sequence[Wagon], room: Sequence[int], alike: float) -> None:
        self.bodies, self._room, self._states = bodies, room, 0
        self._ranks: list[Stand | None] = [None] * len(bodies)
        self._wanted: list[list[Stand]] = [[] for _ in room]  # The ranks on each arm in the end.
        goals = [(body.goal, number) for number, body in enumerate(bodies) if body.goal]
        for goal, number in sorted(goals, reverse=True):
            wanted = self._wanted[goal.arm]
            wanted.append(wanted[-1] if wanted and wanted[-1].depth - goal.depth < alike else goal)
            self._ranks[number] = wanted[-1]

    def placed(self, stacks: Stacks) -> list[int]:
        """How many are, on each arm."""
        counts = []
        for stack, wanted in zip(stacks, self._wanted, strict=True):
            number, most = 0, min(len(stack), len(wanted))
            while number < most and self._ranks[stack[number]] is wanted[number]:
                number += 1
            counts.append(number)
        return counts

    def has_way(self, stacks: Stacks, body: int) -> bool:
        """Whether it is placed, or would be if it went straight to its goal."""
        arm = next(arm for arm, stack in enumerate(stacks) if body in stack)
        if (rank := self._ranks[body]) and rank.arm != arm and stacks[arm][-1] == body:
            stacks, arm = moved(stacks, (arm, rank.arm)), rank.arm
        return stacks[arm].index(body) < self.placed(stacks)[arm]

    def solve(self, stacks: Stacks) -> list[Move] | None:
        """None if there is no way to place them all, or none that is soon found."""
        moves: list[Move] = []
        while sum(self.placed(stacks)) < sum(map(len, self._wanted)):
            if not (stage := self._place_one(stacks)):
                return None
            stacks, moves = stage[0], [*moves, *stage[1]]
        return moves

    def _place_one(self, start: Stacks) -> tuple[Stacks, tuple[Move, ...]] | None:
        before, seen, order = sum(self.placed(start)), {start}, count()
        # Of two that look alike, the one that has spent more is nearer its end.
        heap: list[tuple[int, int, int, Stacks, tuple[Move, ...]]] = [(0, 0, 0, start, ())]
        while heap and self._states < _MOST_STATES:
            _, less_spent, _, stacks, moves = heapq.heappop(heap)
            if sum(self.placed(stacks)) > before:
                return stacks, moves
            for move, cost in self._moves(stacks):
                if (after := moved(stacks, move)) not in seen:
                    seen.add(after)
                    self._states += 1
                    spent = cost - less_spent
                    estimate = spent + _GREED * self._moves_left(after, before)
                    heapq.heappush(heap, (estimate, -spent, next(order), after, (*moves, move)))
        return None

    def _moves(self, stacks: Stacks) -> Iterator[tuple[Move, int]]:
        """With their costs. The top of an arm that is too full stands in the way of all others."""
        spare = [room - len(stack) for stack, room in zip(stacks, self._room, strict=True)]
        for source, target in permutations(range(len(stacks)), 2):
            if stacks[source] and spare[target] > 0 and (spare[source] < 0 or min(spare) >= 0):
                goal, rides = self.bodies[stacks[source][-1]]
                if source // 2 == target // 2:
                    yield (source, target), 1
                elif rides[source // 2]:
                    yield (source, target), 1 if goal and goal.arm // 2 == target // 2 else _WASTED_RIDE

    def _moves_left(self, stacks: Stacks, before: int) -> int:
        """About, until more are placed than `before`."""
        placed = self.placed(stacks)
        if sum(placed) > before:
            return 0
        fewest = len(self.bodies) + 1
        if sum(placed) < before:  # To take one away and put it back would look like a short cut.
            return fewest + before - sum(placed)
        for arm, stack in enumerate(stacks):
            for above, body in enumerate(reversed(stack[placed[arm] :])):
                if (rank := self._ranks[body]) and rank is self._wanted[rank.arm][placed[rank.arm]]:
                    strangers = len(stacks[rank.arm]) - placed[rank.arm]
                    fewest = min(fewest, 1 + strangers + above * (arm != rank.arm))
        return fewest


def moved(stacks: Stacks, move: Move) -> Stacks:
    (source, target), after = move, list(stacks)
    after[source], after[target] = stacks[source][:-1], stacks[target] + stacks[source][-1:]
    return tuple(after)
