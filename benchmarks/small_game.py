"""The AI of a small game's frame, beside the same game written by hand over pymunk and python-tcod's A*.

    python -m benchmarks.small_game [--seed N] [AGENTS...]

Two teams wander about a cave, and whoever sees a foe runs for cover. The two games are alike but do not play out
the same, so it also prints how much each did. The one by hand does less: its bodies push each other rather than
pass, and it never checks again that its cover holds. A ratio below 1 means that it is the faster.
"""

import argparse
import math
from collections.abc import Iterator
from random import Random

import numpy as np
import tcod.path
from pymunk import Body, ShapeFilter, Space, Vec2d

from behavior import AnyPercept, Brain, Commit, MoveTo, RunQuery, Select, Sequence, Succeed, Wait, When
from benchmarks.race import Race, run
from demos.bodies import add_disc, add_level
from demos.cave import cave
from eqs import Agent, Clearance, Distance, Donut, EnvQuery, Filter, Hostiles, LineOfSight, Score, Sight
from physics_bridge import PymunkWorld

DT, RADIUS, SPEED, RANGE, REST = 1 / 60, 0.4, 3.0, 12.0, 0.5
LOOK_EVERY = 12
"""Frames, as with a `Sight`'s default interval."""
ACTORS, ONLY_WALLS, ANYTHING = ShapeFilter(categories=1), ShapeFilter(mask=2), ShapeFilter()
RING = [Vec2d(reach, 0).rotated(k * math.tau / 16) for reach in (2, 5, 8) for k in range(16)]


class Game:
    """The level and the bodies, which are the same for both."""

    def __init__(self, agents: int, seed: int) -> None:
        side = max(48, round(math.sqrt(100 * agents)))
        self.rows, self.random, self.space = cave(side, side, seed), Random(seed), Space()
        self.space.collision_slop = 0.01
        add_level(self.space, self.rows, margin=9)
        self.floor = [
            (x + 0.5, y + 0.5) for y, row in enumerate(self.rows) for x, cell in enumerate(row) if cell == "."
        ]
        self.bodies = [
            add_disc(self.space, place, RADIUS) for place in self.random.sample(self.floor, agents)
        ]
        for body in self.bodies:
            next(iter(body.shapes)).filter = ACTORS
        self.scares, self.walked = 0, 0.0

    def step(self) -> None:
        self.space.step(DT)
        self.walked += sum(body.velocity.length for body in self.bodies) * DT


class ByHand(Game):
    def __init__(self, agents: int, seed: int) -> None:
        super().__init__(agents, seed)
        self._open = np.array([[cell == "." for cell in row] for row in self.rows], np.int8).T.copy()
        self._paths, self._frame = tcod.path.AStar(self._open, 0), 0
        self._threats: list[Vec2d | None] = [None] * agents
        self._lives = [self._live(number) for number in range(agents)]

    def think(self) -> None:
        self._frame += 1
        for number in range(self._frame % LOOK_EVERY, len(self.bodies), LOOK_EVERY):
            self._threats[number] = self._foe_in_view(number)
        for life in self._lives:
            next(life)

    def _foe_in_view(self, number: int) -> Vec2d | None:
        here, ahead = self.bodies[number].position, self.bodies[number].rotation_vector
        for foe in self.bodies[1 - number % 2 :: 2]:
            there = foe.position
            in_cone = math.dist(here, there) <= RANGE and (there - here).dot(ahead) >= 0
            if in_cone and not self.space.segment_query_first(here, there, 0, ONLY_WALLS):
                return there
        return None

    def _live(self, number: int) -> Iterator[None]:
        body = self.bodies[number]
        while True:
            if threat := self._threats[number]:
                self.scares += 1
                yield from self._go(body, self._cover(body.position, threat))
                continue
            for _ in self._go(body, self.random.choice(self.floor)):
                yield
                if self._threats[number]:
                    break

    def _cover(self, here: Vec2d, threat: Vec2d) -> tuple[float, float]:
        spots = [here + offset for offset in RING]
        free = [spot for spot in spots if not self.space.point_query_nearest(spot, RADIUS, ANYTHING)]
        hidden = [spot for spot in free if self.space.segment_query_first(threat, spot, 0, ONLY_WALLS)]
        return max(hidden, key=threat.get_distance, default=here)

    def _go(self, body: Body, goal: tuple[float, float]) -> Iterator[None]:
        """Walk from cell to cell, and then rest."""
        for column, row in self._paths.get_path(*map(int, (*body.position, *goal))):
            while True:
                x, y = body.position
                dx, dy = column + 0.5 - x, row + 0.5 - y
                if (left := math.hypot(dx, dy)) < 0.15:
                    break
                body.velocity, body.angle = (SPEED * dx / left, SPEED * dy / left), math.atan2(dy, dx)
                yield
        body.velocity = 0, 0
        for _ in range(round(REST / DT)):
            yield


class Ours(Game):
    def __init__(self, agents: int, seed: int) -> None:
        super().__init__(agents, seed)
        foes = Hostiles.remembered(Sight)
        cover = (
            EnvQuery(Donut(Agent, (2, 8), rings=3, points=16))
            .filter(Clearance(radius=RADIUS), Filter.is_(True))
            .filter(LineOfSight(foes), Filter.is_(False))
            .score(Distance(to=foes), Score.higher())
        )
        hide = Succeed(Sequence(self._take_fright, RunQuery(cover, into="goal"), MoveTo("goal", SPEED)))
        wander = Sequence(self._choose_goal, MoveTo("goal", SPEED), Wait(REST))
        sees_foe = AnyPercept(Sight, active=True, hostile=True)
        tree = Select(When(sees_foe, Commit(Sequence(hide, Wait(REST)))), wander)
        self._world = PymunkWorld(self.space, seed=seed)
        self._brains = [
            Brain(tree, self._world.add(body, team=number % 2, senses=[Sight(RANGE, memory=0.5)]))
            for number, body in enumerate(self.bodies)
        ]

    def think(self) -> None:
        self._world.update(DT)
        for brain in self._brains:
            brain.tick(DT)

    def _take_fright(self, brain: Brain) -> None:
        self.scares += 1

    def _choose_goal(self, brain: Brain) -> None:
        brain.board["goal"] = self.random.choice(self.floor)


def race(agents: int, seed: int) -> None:
    by_hand, ours = ByHand(agents, seed), Ours(agents, seed)
    name = f"a frame of {agents} agents"
    run(Race(name, lambda: (by_hand.step(), ours.step()), by_hand.think, ours.think, calls=600))
    print(
        f"    took fright {by_hand.scares} and {ours.scares} times; walked {by_hand.walked:.0f} and {ours.walked:.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("agents", type=int, nargs="*", default=[4, 10, 30])
    args = parser.parse_args()
    print(f"{'us':56}{'by hand':>10}{'ours':>10}{'ratio':>9}")
    for agents in args.agents:
        race(agents, args.seed)


if __name__ == "__main__":
    main()
