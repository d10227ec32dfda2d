"""Where a guard goes. Near always means a short walk, and claims keep two guards off one spot."""

from eqs import (
    Agent,
    Clearance,
    CoverSpots,
    Distance,
    Donut,
    EnvQuery,
    Filter,
    Grid,
    Hearing,
    Hostiles,
    LineOfSight,
    PathDistance,
    Random,
    Score,
    Sight,
)

noise = Hostiles.remembered(Hearing)
in_view = Hostiles.active(Sight)
last_known = Hostiles.remembered()  # By whichever sense has the freshest news.

walk = PathDistance(limit=700)
reachable = Filter.at_least(0)  # Where there is no walk there is no answer, and that fails.

near_noise = (
    EnvQuery(Grid(noise, extent=60, spacing=20), name="near_noise")
    .filter(Clearance(), Filter.is_(True))
    .filter(LineOfSight(noise), Filter.is_(True))
    .filter(walk, reachable)
    .score(Distance(to=noise), Score.lower())
    .claiming(30)
)
firing_spot = (
    EnvQuery(Donut(in_view, radius=(90, 170), rings=3, points=24), name="firing_spot")
    .filter(Clearance(), Filter.is_(True))
    .filter(LineOfSight(in_view, width=8, actors_block=True), Filter.is_(True))
    .filter(walk, reachable)
    .score(walk, Score.lower())
    .claiming(35)
)
cover = (
    EnvQuery(CoverSpots(last_known, around=Agent, radius=180, offset=14, spacing=20), name="cover")
    .filter(Clearance(), Filter.is_(True))
    .filter(walk, reachable)
    .score(walk, Score.lower())
    .score(Distance(to=last_known), Score.higher(weight=0.4))
    .claiming(25)
)
hiding_place = (
    EnvQuery(Grid(last_known, extent=210, spacing=30), name="hiding_place")
    .filter(Clearance(), Filter.is_(True))
    .filter(LineOfSight(Agent), Filter.is_(False))
    .filter(walk, reachable)
    .score(Distance(to=last_known), Score.lower())
    .score(Random(), Score.higher(weight=0.7))
    .claiming(50)
)
