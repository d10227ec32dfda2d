"""The cave, the two teams and the rules of the fight."""

import math
from random import Random

from pymunk import Space

from behavior import Brain
from demos.bodies import add_disc
from demos.bullets import Bullets
from demos.cave import cave
from demos.log import Log
from demos.squad import ai
from demos.squad.queries import Tactics
from demos.squad.rifle import Rifle
from eqs import Budget, PathDistance, Shared, Sight, Thing
from eqs.base.compiled import Floats
from physics_bridge import PymunkWorld, tiles

WIDTH, HEIGHT = 48, 27
TEAMS = ("blue", "orange")
SOLDIERS, RADIUS, HEALTH = 4, 0.4, 5
APART = 30
"""The length of the walk between the teams at the start, if the cave is that long."""
THINK_EVERY = 3
"""Frames between a brain's ticks. The world steps the walks in every frame."""
SENSES = (Sight(range=16, fov=math.tau, memory=4), Shared(memory=4))

Point = tuple[float, float]


class Game:
    def __init__(self, seed: int, blue: Tactics, orange: Tactics, log: Log | None = None) -> None:
        self.rows = cave(WIDTH, HEIGHT, seed)
        self.space = Space()
        self.space.collision_slop = 0.01  # The default suits pixels.
        tiles(self.space, self.rows)
        self.world = PymunkWorld(self.space, seed=seed)
        self.world.budget = Budget(items=500)  # Not the clock, so that a seed always plays alike.
        self.bullets = Bullets(self.space, radius=0.06, speed=30)
        self.log = Log() if log is None else log
        self._frame = 0
        self.brains: list[Brain] = []
        """Those of the living."""
        for team, tactics, camp in zip(TEAMS, (blue, orange), self._camps(Random(seed)), strict=True):
            tree = ai.tree(tactics)
            self.brains += [Brain(tree, self._enlist(team, n, at)) for n, at in enumerate(camp, 1)]

    def _camps(self, random: Random) -> list[list[Point]]:
        """The free cells round one place, and those round another that is a fair walk from it."""
        free = [(c + 0.5, r + 0.5) for r, row in enumerate(self.rows) for c in range(WIDTH) if row[c] == "."]
        surveyor = self.world.add(self.space.static_body)

        def walks(start: Point) -> Floats:
            return PathDistance(to=start, radius=RADIUS).values(surveyor, free)

        from_first = walks(free[walks(random.choice(free)).argmax()])
        from_second = walks(free[abs(from_first - APART).argmin()])
        self.world.remove(surveyor)
        return [
            [free[i] for i in each.argsort(kind="stable")[:SOLDIERS]] for each in (from_first, from_second)
        ]

    def _enlist(self, team: str, number: int, at: Point) -> Thing:
        body = add_disc(self.space, at, RADIUS, mass=80)
        soldier = self.world.add(body, name=f"{team} {number}", team=team, senses=SENSES)
        vars(soldier.data).update(health=HEALTH, rifle=Rifle(soldier, self.bullets), doing="", log=self.log)
        return soldier

    @property
    def soldiers(self) -> list[Thing]:
        return [brain.agent for brain in self.brains]

    @property
    def teams_left(self) -> set[str]:
        return {brain.agent.team for brain in self.brains}

    def step(self, dt: float) -> None:
        self.space.step(dt)
        self._land_bullets()
        self.world.update(dt)
        self._frame += 1
        for brain in self.brains:
            if (self._frame + brain.agent.order) % THINK_EVERY == 0:
                brain.tick(THINK_EVERY * dt)
            brain.agent.data.rifle.step()

    def _land_bullets(self) -> None:
        """A bullet hurts whoever it hits, friend or foe."""
        for shooter, body in self.bullets.land():
            for brain in [brain for brain in self.brains if brain.agent.body is body]:
                brain.agent.data.health -= 1
                if not brain.agent.data.health:
                    self.log.note(brain.agent, "falls", f"to {shooter.name}")
                    self.brains.remove(brain)
                    self.space.remove(body, *body.shapes)
