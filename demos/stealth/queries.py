"""Where a guard goes. Near always means a short walk, and claims keep two guards off one spot."""

from eqs import (
    Agent,
    Ahead,
    Allies,
    Clearance,
    CoverSpots,
    Distance,
    Donut,
    Dot,
    EnvQuery,
    Filter,
    Grid,
    Hearing,
    Hostiles,
    LineOfSight,
    PathDistance,
    PathExposure,
    Score,
    Sight,
    SinceSeen,
)

noise = Hostiles.remembered(Hearing)
in_view = Hostiles.active(Sight)
last_known = Hostiles.remembered()  # By whichever sense has the freshest news.

walk = PathDistance(limit=700)
reachable = Filter.at_least(0)  # Where there is no walk there is no answer, and that fails.
unseen = {LineOfSight(last_known): 5}  # A step in the player's view costs as much as six.
unchecked = SinceSeen([Agent, Allies(within=500)])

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
flank = (
    EnvQuery(Donut(last_known, radius=(110, 170), rings=2, points=16), name="flank")
    .filter(Clearance(), Filter.is_(True))
    .filter(LineOfSight(last_known, width=8), Filter.is_(True))
    .filter(walk, reachable)
    .score(PathExposure(last_known), Score.lower())
    .score(walk, Score.lower(weight=0.5))
    .score(Dot(of=last_known), Score.lower(weight=0.4))  # Behind the player's back, if it can.
    .claiming(70)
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
    EnvQuery(Grid(Ahead(last_known, seconds=0.7), extent=240, spacing=40), name="hiding_place")
    .filter(unchecked, Filter.at_least(4))
    .filter(walk, reachable)
    .score(unchecked, Score.higher(scale=(0, 20)))
    .score(PathDistance(to=last_known, limit=700), Score.lower(scale=(0, 700)))
    .score(walk, Score.lower(scale=(0, 700)))
    .claiming(110)
)
outlook = (
    EnvQuery(Donut(Agent, radius=(45, 125), rings=3, points=12), name="outlook")
    .filter(LineOfSight(Agent, width=12), Filter.is_(True))
    .score(unchecked, Score.higher(scale=(0, 6)))
    .score(Distance(to=Agent), Score.higher(scale=(45, 125)))
)
