"""A small fight that uses much of what a recording holds. `version_1.eqs` is `play(4)` of it."""

import math

from behavior import Brain, MoveTo, Repeat, RunQuery, Sequence, Succeed, Wait
from eqs import (
    Agent,
    Budget,
    Clearance,
    Distance,
    Donut,
    EnvQuery,
    Filter,
    Gait,
    Grid,
    Hearing,
    Hostiles,
    LineOfSight,
    PathDistance,
    Pick,
    Random,
    Score,
    Sight,
)  # fmt: skip
from physics_bridge.testing import scene

THREATS = Hostiles.remembered()
cover = (
    EnvQuery(Grid(Agent, extent=4, spacing=1), name="cover")
    .filter(Clearance(), Filter.is_(True))
    .filter(LineOfSight(THREATS), Filter.is_(False))
    .score(PathDistance(), Score.lower(scale=(0, 12)))
    .score(Distance(to=THREATS), Score.higher(weight=0.2, scale=(0, 15)))
    .claiming(1.2)
    .sticky(0.05)
)
roam = (
    EnvQuery(Donut(Agent, (1, 3), rings=2), name="roam")
    .filter(Clearance(), Filter.is_(True))
    .filter(PathDistance(), Filter.at_most(6))
    .score(Random(), Score.higher())
    .pick(Pick.random_of_best(0.5))
)
LEVEL = """
    ##################
    #................#
    #..##....=.......#
    #...#..A.=....E..#
    #...#............#
    #......@..~......#
    #..##.....~...##+#
    #..##.........#x.#
    ##################
"""


class Skirmish:
    def __init__(self):
        self.room = room = scene(LEVEL, senses=[Sight(14, math.tau), Hearing(20)], gait=Gait(3))
        self.world = room.world
        self.world.budget = Budget(items=500)
        moves = [
            Sequence(RunQuery(each, into="spot"), Succeed(MoveTo("spot")), Wait(0.2))
            for each in (cover, roam)
        ]
        self.brains = [Brain(Repeat(Sequence(*moves)), each) for each in (room.agent, *room.allies)]
        room.agent.data.ammo = 6
        room.enemies[0].body.velocity = (-0.5, 0.2)
        self.results, self.frame = [], 0
        self.world.observe(self.note)

    def note(self, result):
        self.results.append((self.world.time, result))

    def play(self, seconds):
        for _ in range(round(seconds * 60)):
            self.frame += 1
            self.room.space.step(1 / 60)
            if self.frame % 100 == 0:
                self.world.noise((12, 1.5), kind="shot")
                self.room.agent.data.ammo -= 1
            if self.frame == 30:
                self.world.walk(self.room.enemies[0], self.room["x"], 2)  # The door is shut.
            self.world.update(1 / 60)
            for brain in self.brains:
                brain.tick(1 / 60)
