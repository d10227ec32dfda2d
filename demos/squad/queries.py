"""Where a soldier goes, and at whom it shoots. docs/cookbook.md explains each query."""

import math
from typing import NamedTuple

from eqs import (
    Agent,
    Allies,
    Clearance,
    CoverSpots,
    Distance,
    Donut,
    Dot,
    EnvQuery,
    Exposure,
    Filter,
    Hostiles,
    InLineOfFire,
    LineOfSight,
    PathDistance,
    PathExposure,
    Peek,
    Percepts,
    Pick,
    Random,
    ReachesFirst,
    Score,
    Sight,
)

CLAIM = 1.5

threats = Hostiles.remembered()
walk = PathDistance(limit=25)
clear_shot = LineOfSight(threats, width=0.3, actors_block=True)
in_a_lane = InLineOfFire(Allies(within=16), threats, width=1.2)

cover = (
    EnvQuery(CoverSpots(threats, around=Agent, radius=6, offset=0.5, spacing=1), name="cover")
    .filter(Clearance(), Filter.is_(True))
    .filter(LineOfSight(threats), Filter.is_(False))
    .filter(walk, Filter.at_most(8))
    .score(walk, Score.lower(scale=(0, 8)))
    .score(PathExposure(threats), Score.lower(scale=(0, 6)))
    .score(Exposure(threats, radius=0.4), Score.lower(weight=0.5))
    .claiming(CLAIM)
    .sticky(0.2)
)
cover_with_shot = (
    cover.filter(Distance(to=threats), Filter.at_least(5))
    .filter(PathExposure(threats), Filter.at_most(3))
    .score(Distance(to=threats), Score.higher(scale=(0, 14)))
    .score(Peek(threats, step=1), Score.higher(weight=0.6))
)
step_out = (
    EnvQuery(Donut(Agent, radius=(1.5, 4), rings=3, points=12), name="step out")
    .filter(Distance(to=threats), Filter.at_most(12))
    .filter(in_a_lane, Filter.is_(False))
    .filter(Clearance(), Filter.is_(True))
    .filter(clear_shot, Filter.is_(True))
    .filter(walk, Filter.at_most(4.5))
    .score(Dot(of=Agent, toward=threats), Score.near(0))
    .score(Distance(to=threats), Score.lower(weight=0.5))
    .score(Distance(to=Allies()), Score.near(4, weight=0.5, scale=(0, 8)))
)
flank = (
    EnvQuery(Donut(threats, radius=(10, 14), rings=2, points=20), name="flank")
    .filter(in_a_lane, Filter.is_(False))
    .filter(Clearance(), Filter.is_(True))
    .filter(clear_shot, Filter.is_(True))
    .filter(walk, Filter.at_most(20))
    .score(Dot(of=threats, toward=Agent), Score.near(0))
    .score(PathExposure(threats), Score.lower())
    .score(walk, Score.lower(weight=0.5))
    .score(Distance(to=threats), Score.higher(weight=0.5))
    .claiming(CLAIM)
)
flee = (
    EnvQuery(Donut(Agent, radius=(3, 9), rings=3), name="flee")
    .filter(Clearance(), Filter.is_(True))
    .filter(walk, Filter.at_most(11))
    .filter(ReachesFirst(before=threats), Filter.is_(True))
    .score(PathDistance(to=threats), Score.higher())
    .score(LineOfSight(threats), Score.lower(weight=0.7))
    .score(in_a_lane, Score.lower(weight=0.7))
    .score(Dot(of=Agent, toward=threats), Score.near(0, weight=0.3))
    .claiming(CLAIM)
)
target = (
    EnvQuery(Percepts(Sight, active=True, hostile=True), name="target")
    .filter(LineOfSight(Agent, width=0.2, actors_block=True), Filter.is_(True))
    .score(Distance(to=Agent), Score.lower(scale=(0, 16)))
    .score(Exposure(Agent, radius=0.4), Score.higher(weight=0.5))
    .sticky(0.2)
)

anywhere = (
    EnvQuery(Donut(Agent, radius=(1, 6), rings=4, points=12), name="anywhere")
    .filter(Clearance(), Filter.is_(True))
    .filter(walk, Filter.at_most(8))
    .pick(Pick.random_of_best(1))
    .claiming(CLAIM)
)
anyone = (
    EnvQuery(Percepts(Sight, active=True, hostile=True), name="anyone")
    .score(Random(), Score.higher())
    .sticky(math.inf)  # To change targets would cost it the time to aim.
)


class Tactics(NamedTuple):
    """The one thing in which two teams may differ: the query behind each choice."""

    cover: EnvQuery
    step_out: EnvQuery
    flank: EnvQuery
    flee: EnvQuery
    target: EnvQuery


COOKBOOK = Tactics(cover_with_shot, step_out, flank, flee, target)
AIMLESS = Tactics(anywhere, anywhere, anywhere, anywhere, anyone)
