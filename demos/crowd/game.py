"""The crowd's level and frame loop, which times each part as it goes."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import islice
from random import Random
from time import perf_counter
from typing import NamedTuple

from pymunk import Space

from behavior import Brain
from demos.bodies import add_disc, add_level
from demos.cave import cave
from demos.crowd import ai
from eqs import Budget, Thing
from physics_bridge import PymunkWorld

TEAMS = ("blue", "orange")
CELLS_EACH = 50
THINK_EVERY = 1
"""Frames between two ticks of one brain. Bodies move, and senses and queries work, in every frame."""
WAKING = 3.0
"""Seconds over which the brains start, so that the whole crowd does not ask in its first frame."""
LIFE = 100.0
"""Seconds, on average, before an agent is taken out and a new one put in."""


class Timing(NamedTuple):
    """The seconds that one frame spent."""

    physics: float
    senses: float
    """All of `world.update` but the queries, so also walks, their routes and catching up with the space."""
    queries: float
    trees: float

    @property
    def ai(self) -> float:
        return self.senses + self.queries + self.trees


def level_for(agents: int, seed: int) -> list[str]:
    height = max(24, round(math.sqrt(agents * CELLS_EACH / 1.5)))
    return cave(round(1.5 * height), height, seed)


class Game:
    def __init__(
        self, rows: Sequence[str], agents: int, seed: int = 0, think_every: int = THINK_EVERY
    ) -> None:
        self.width, self.height = len(rows[0]), len(rows)
        self.free = [
            (x + 0.5, y + 0.5) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == "."
        ]
        if len(self.free) < agents:
            raise ValueError(f"the level has {len(self.free):,} free cells, too few for {agents:,} agents")
        self.space = Space()
        self.space.collision_slop = 0.01  # The default suits pixels.
        add_level(self.space, rows, margin=12)
        self.world = PymunkWorld(self.space, seed=seed)
        self.world.budget = Budget(ms=2)
        self.brains: dict[Thing, Brain] = {}
        self._shifts: deque[dict[Thing, Brain]] = deque({} for _ in range(think_every))
        self._asleep: dict[Thing, Brain] = {}
        self._random = Random(seed)
        self._deaths_due = 0.0
        for i, place in enumerate(self._random.sample(self.free, agents)):
            self._spawn(place, TEAMS[i % 2])

    def _spawn(self, place: tuple[float, float], team: object) -> None:
        agent = self.world.add(add_disc(self.space, place, ai.RADIUS), team=team, senses=[ai.SIGHT])
        agent.facing = self._random.uniform(0, math.tau)
        self.brains[agent] = self._asleep[agent] = Brain(ai.tree, agent)

    def _replace_the_oldest(self, dt: float) -> None:
        self._deaths_due += len(self.brains) * dt / LIFE
        while self._deaths_due >= 1:
            self._deaths_due -= 1
            oldest = next(iter(self.brains))
            self.world.remove(oldest)
            self.space.remove(oldest.body, *oldest.body.shapes)
            for brains in (self.brains, self._asleep, *self._shifts):
                brains.pop(oldest, None)
            self._spawn(self._random.choice(self.free), oldest.team)

    def _wake_some(self, dt: float) -> None:
        for agent in list(islice(self._asleep, math.ceil(len(self.brains) * dt / WAKING))):
            min(self._shifts, key=len)[agent] = self._asleep.pop(agent)

    def step(self, dt: float) -> Timing:
        began = perf_counter()
        self.space.step(dt)
        stepped, spent = perf_counter(), self._query_seconds()
        self._replace_the_oldest(dt)
        self.world.update(dt)
        updated, queries = perf_counter(), self._query_seconds() - spent
        self._wake_some(dt)
        self._shifts.rotate()
        elapsed = dt * len(self._shifts)
        for brain in self._shifts[0].values():
            brain.tick(elapsed)
        return Timing(stepped - began, updated - stepped - queries, queries, perf_counter() - updated)

    def _query_seconds(self) -> float:
        return sum(stats.seconds for stats in self.world.stats.values())

    @property
    def worst_wait(self) -> float:
        return max((stats.worst_wait for stats in self.world.stats.values()), default=0.0)
