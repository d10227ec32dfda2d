"""What each feature adds to a small query for one agent: `python -m benchmarks.features`.

The plain query takes the farthest of 8 points from a hostile. Each variant takes turns with it.
"""

import math
from functools import partial

from benchmarks.race import Race, run
from benchmarks.scatter import Level
from eqs import (
    Agent,
    Clearance,
    Curve,
    Distance,
    Donut,
    EnvQuery,
    Filter,
    Hostiles,
    LineOfSight,
    Param,
    PathDistance,
    Pick,
    Places,
    Random,
    Score,
    Sight,
    Thing,
)
from physics_bridge import PymunkWorld

RING, FOES, FAR = Donut(Agent, 3, points=8), Hostiles.remembered(), Score.higher(scale=(0, 20))
PLAIN = EnvQuery(RING).score(Distance(FOES), FAR)


def variants(foe: Thing) -> dict[str, tuple[EnvQuery, dict[str, object]]]:
    """Each with its params."""
    points = [(float(x), 2.0) for x in range(8)]
    return {
        "a fixed point as the anchor": (EnvQuery(RING).score(Distance((3, 4)), FAR), {}),
        "a thing as the anchor": (EnvQuery(RING).score(Distance(foe), FAR), {}),
        "a built-in curve": (EnvQuery(RING).score(Distance(FOES), Score.higher(curve=Curve.squared)), {}),
        "a curve of the game's": (
            EnvQuery(RING).score(Distance(FOES), Score.higher(curve=lambda x: x**3)),
            {},
        ),
        "a Param as a weight": (EnvQuery(RING).score(Distance(FOES), Score.higher(Param("w"))), {"w": 0.5}),
        "a list as the items": (EnvQuery(Places(Param("at"))).score(Distance(FOES), FAR), {"at": points}),
        "LineOfSight": (PLAIN.filter(LineOfSight(FOES), Filter.is_(False)), {}),
        "Clearance()": (PLAIN.filter(Clearance(), Filter.is_(True)), {}),
        "PathDistance": (PLAIN.filter(PathDistance(limit=9), Filter.at_most(9)), {}),
        "Random": (PLAIN.score(Random(), Score.higher()), {}),
        "claiming": (PLAIN.claiming(1), {}),
        "sticky": (PLAIN.sticky(0.1), {}),
        "Pick.all": (PLAIN.pick(Pick.all()), {}),
    }


def main() -> None:
    level = Level(500, seed=1)
    world = PymunkWorld(level.space)
    agent = world.add(level.add_agent(), team="guards", senses=[Sight(range=20, memory=math.inf)])
    foe, home = world.add(level.add_agent(), team="foes"), agent.position
    agent.remember(foe)

    def shake() -> None:
        agent.body.position = home.x + level.random.gauss(0, 0.02), home.y
        world.refresh()  # Or the first of the two would pay for that.

    print(f"{'us':56}{'plain':>10}{'with it':>10}{'ratio':>9}")
    for name, (query, params) in variants(foe).items():
        asks = partial(PLAIN.run, agent), partial(query.run, agent, **params)
        run(Race(name, shake, *asks, calls=200, alike=lambda plain, other: True))


if __name__ == "__main__":
    main()
