"""An agent and two threats on a level, and where the agent would hide."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np
from pymunk import Space

from demos.bodies import SEES_OVER_WATER, add_disc, add_level
from eqs import (
    Agent,
    Clearance,
    Distance,
    EnvQuery,
    Filter,
    Grid,
    LineOfSight,
    OccluderDistance,
    Param,
    PathDistance,
    Pick,
    Result,
    Score,
    Thing,
)
from physics_bridge import PymunkWorld

RADIUS = 0.4
EXTENT = 20
TRIES = 100

threats = Param("threats")
walk = PathDistance(limit=1.5 * EXTENT)
cover = (
    EnvQuery(Grid(Agent, extent=EXTENT, spacing=1), name="cover")
    .filter(Clearance(), Filter.is_(True))
    .filter(LineOfSight(threats), Filter.is_(False))
    .filter(walk, Filter.at_least(0))  # Where there is no walk there is no answer, and that fails.
    .score(walk, Score.lower())
    .score(OccluderDistance(), Score.lower(weight=0.5))
    .score(Distance(to=threats), Score.higher(weight=0.5))
)
ambush = (
    EnvQuery(Grid(Agent, extent=14, spacing=1), name="ambush")
    .filter(Distance(to=Agent), Filter.at_least(1))
    .filter(Clearance(), Filter.is_(True))
    .filter(LineOfSight(Agent), Filter.is_(True))
    .score(Distance(to=Agent), Score.near(12))
    .pick(Pick.top(2, apart=9))
)


class Game:
    def __init__(self, rows: Sequence[str], seed: int = 0) -> None:
        self.width, self.height = len(rows[0]), len(rows)
        self.free = [
            (x + 0.5, y + 0.5) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == "."
        ]
        if not self.free:
            raise ValueError("the map has no free cell to stand in")
        self.space = Space()
        self.space.collision_slop = 0.01  # The default suits pixels.
        add_level(self.space, rows, margin=2 * EXTENT)
        self.world = PymunkWorld(self.space, seed=seed, sight=SEES_OVER_WATER)
        body = add_disc(self.space, self.free[0], RADIUS)
        self.agent = self.world.add(body, name="agent", team="guards")
        self.threats: list[Thing] = []
        self._random = Random(seed)
        self.shuffle()

    def shuffle(self) -> None:
        """Go somewhere else: of a few places drawn at random, the one with the most cover to choose from."""
        places = self._random.choices(self.free, k=TRIES)
        self.go_to(max(places, key=lambda place: np.isfinite(self.go_to(place).trace.scores).sum()))

    def go_to(self, place: tuple[float, float]) -> Result:
        """Put the agent there, with new threats in its view."""
        for threat in self.threats:
            self.space.remove(threat.body, *threat.body.shapes)
        self.agent.body.position = place
        bodies = [add_disc(self.space, pick.position, RADIUS) for pick in ambush.run(self.agent)]
        self.threats = [self.world.add(body, name="threat", team="intruders") for body in bodies]
        return self.ask()

    def ask(self) -> Result:
        return cover.run(self.agent, threats=self.threats)

    def cell_near(self, point: tuple[float, float]) -> tuple[float, float]:
        return min(self.free, key=lambda cell: math.dist(cell, point))
