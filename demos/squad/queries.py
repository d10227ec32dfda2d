"""Where a soldier goes, and at whom it shoots. docs/cookbook.md explains each query."""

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
    LineOfSight,
    PathDistance,
    PathExposure,
    Peek,
    Percepts,
    Pick,
    ReachesFirst,
    Score,
    Sight,
)

CLAIM = 1.5

threats = Hostiles.remembered()
walk = PathDistance(limit=25)
clear_shot = LineOfSight(threats, width=0.3, actors_block=True)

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
cover_with_shot = cover.score(Peek(threats, step=1), Score.higher(weight=0.4))
step_out = (
    EnvQuery(Donut(Agent, radius=(0.5, 2), rings=4, points=12), name="step out")
    .filter(Distance(to=threats), Filter.at_most(14))
    .filter(Clearance(), Filter.is_(True))
    .filter(clear_shot, Filter.is_(True))
    .filter(walk, Filter.at_most(2.5))
    .score(walk, Score.lower())
    .score(LineOfSight(threats, combine="mean"), Score.lower())
    .score(Dot(of=Allies(within=8), toward=threats, combine="max"), Score.lower(weight=0.5))
)
flank = (
    EnvQuery(Donut(threats, radius=(4, 6), rings=2), name="flank")
    .filter(Clearance(), Filter.is_(True))
    .filter(clear_shot, Filter.is_(True))
    .filter(walk, Filter.at_most(25))
    .score(Dot(of=threats, toward=Agent), Score.near(0))
    .score(PathExposure(threats), Score.lower())
    .score(walk, Score.lower())
    .claiming(CLAIM)
)
flee = (
    EnvQuery(Donut(Agent, radius=(2, 6), rings=3), name="flee")
    .filter(Clearance(), Filter.is_(True))
    .filter(ReachesFirst(before=threats), Filter.is_(True))
    .score(PathDistance(to=threats), Score.higher())
    .score(LineOfSight(threats), Score.lower(weight=0.5))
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


class Tactics(NamedTuple):
    """The one thing in which two teams may differ: the query behind each move."""

    cover: EnvQuery
    step_out: EnvQuery
    flank: EnvQuery
    flee: EnvQuery


COOKBOOK = Tactics(cover_with_shot, step_out, flank, flee)
AIMLESS = Tactics(anywhere, anywhere, anywhere, anywhere)
