"""What each of the crowd does: roam, and on seeing the other side, hide until the coast is clear, or else move on."""

from collections.abc import Iterator

from behavior import AnyPercept, Brain, Fallback, MoveTo, RunQuery, Select, Sequence, When
from eqs import (
    Agent,
    Clearance,
    Distance,
    Donut,
    EnvQuery,
    Filter,
    Hostiles,
    LineOfSight,
    OccluderDistance,
    PathDistance,
    Random,
    Score,
    Sight,
)

RADIUS = 0.4
SIGHT = Sight(range=10, memory=3)

enemies = Hostiles.remembered(Sight)
walk = PathDistance(limit=9)
cover = (
    EnvQuery(Donut(Agent, (2, 8), rings=3, points=16), name="cover")
    .filter(Clearance(radius=RADIUS), Filter.is_(True))
    .filter(LineOfSight(enemies), Filter.is_(False))
    .filter(walk, Filter.at_most(9))
    .score(walk, Score.lower())
    .score(OccluderDistance(within=5), Score.lower())
    .score(Distance(to=enemies), Score.higher(weight=0.5))
    .claiming(2 * RADIUS)
)
stroll = (
    EnvQuery(Donut(Agent, (5, 10), rings=2, points=12), name="stroll")
    .filter(Clearance(radius=RADIUS), Filter.is_(True))
    .filter(LineOfSight(Agent, width=2 * RADIUS), Filter.is_(True))
    .score(Random(), Score.higher())
)


def flinch(brain: Brain) -> Iterator[None]:
    yield from brain.wait(brain.random.uniform(0.1, 1))


def linger(brain: Brain) -> Iterator[None]:
    yield from brain.wait(brain.random.uniform(1, 6))


knows_of_enemy = AnyPercept(Sight, hostile=True)
hide = Sequence(RunQuery(cover, into="spot"), MoveTo("spot", speed=4), linger)
move_on = Sequence(RunQuery(stroll, into="spot"), MoveTo("spot", speed=2, recheck=False))
tree = Select(
    When(knows_of_enemy, Sequence(flinch, Fallback(hide, move_on))), Sequence(linger, move_on), retry=2
)
