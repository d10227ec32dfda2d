"""A scene to inspect: `eqs-inspect demos/workbench.py`. Edit it and save, and the window follows."""

import math

import pymunk

from behavior import Brain, MoveTo, RunQuery, Select, Sequence, Wait, When
from eqs import (
    Agent,
    Clearance,
    Distance,
    Donut,
    EnvQuery,
    Filter,
    Grid,
    Hostiles,
    LineOfSight,
    OccluderDistance,
    PathDistance,
    Score,
    Sight,
    Thing,
)
from physics_bridge import PymunkWorld, tiles

LEVEL = """\
########################
#......................#
#......................#
#...####........##.....#
#...#...........##.....#
#...#..................#
#......................#
#......................#
#......................#
#......##..............#
#......##..............#
#......##..............#
#......................#
#......................#
#..............#.......#
#...........####.......#
#..##..................#
#..##..................#
#......................#
########################"""

space = pymunk.Space()
space.damping = 0.01
space.collision_slop = 0.01  # The default suits pixels.
tiles(space, LEVEL.splitlines())
world = PymunkWorld(space)


def person(name: str, team: str, position: tuple[float, float], facing: float) -> Thing:
    body = pymunk.Body(1, math.inf)
    body.position, body.angle = position, facing
    space.add(body, pymunk.Circle(body, 0.4))
    return world.add(body, name=name, team=team, senses=[Sight(range=14, fov=math.radians(110))])


guard = person("guard", "guards", (10.5, 9.5), 0.0)
partner = person("partner", "guards", (12.5, 12.5), -0.4)
intruder = person("intruder", "intruders", (20.5, 9.0), math.pi)

crate = pymunk.Body()
crate.position, crate.angle = (14.0, 6.5), 0.4
space.add(crate, lid := pymunk.Poly.create_box(crate, (1.6, 1.6)))
lid.mass = 20
world.add(crate, name="crate")

threats = Hostiles.remembered(Sight)
cover = (
    EnvQuery(Grid(Agent, extent=8, spacing=0.5), name="cover")
    .filter(Clearance(), Filter.is_(True))
    .filter(LineOfSight(threats), Filter.is_(False))
    .filter(PathDistance(), Filter.at_most(11))
    .score(OccluderDistance(), Score.lower(weight=0.5))
    .score(Distance(to=threats), Score.higher(weight=0.5))
    .score(PathDistance(), Score.lower())
    .otherwise(
        EnvQuery(Donut(Agent, (2, 6), rings=3), name="flee")
        .filter(Clearance(), Filter.is_(True))
        .score(Distance(to=threats), Score.higher())
    )
    .claiming(1.5)
)
ambush = (
    EnvQuery(Donut(threats, (3, 8), rings=6, points=36), name="ambush")
    .filter(Clearance(), Filter.is_(True))
    .filter(LineOfSight(threats, width=0.3, actors_block=True), Filter.is_(True))
    .score(Distance(to=threats), Score.near(6))
    .score(OccluderDistance(), Score.lower())
)


def threatened(brain: Brain) -> bool:
    return bool(brain.agent.perceives(Sight, hostile=True))


tree = Select(
    When(threatened, Sequence(RunQuery(cover, into="cover"), MoveTo("cover", speed=4, face=False), Wait(2))),
    Wait(1),
)
brains = [Brain(tree, guard), Brain(tree, partner)]


def step(dt: float) -> None:
    space.step(dt)
    world.update(dt)
    for brain in brains:
        brain.tick(dt)


world.budget = None
for _ in range(3):  # Far enough for both guards to have chosen their cover, and a way there.
    step(1 / 60)
