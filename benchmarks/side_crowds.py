"""In random platform levels, do five teammates who set out at once each reach a pick of their own?

python -m benchmarks.side_crowds [--levels 300]
"""

import argparse
import math
from collections import Counter
from collections.abc import Callable
from random import Random

from pymunk import Body

from benchmarks.platforms import Stage, furnish
from benchmarks.side_arrivals import BOTTOM, RATES, controller
from eqs import Clearance, PathDistance

WALKERS = 5
SIZE = 24, 40
MOVERS = "dynamic", "kinematic", "driven"


def trial(seed: int, mover: str) -> list[str]:
    """For each walk: "reached", "fell", or its reason for failing."""
    draw = Random(seed)
    stage = Stage(draw.choice(["pixels", "metres"]), draw.choice(RATES))
    tops = [top for top in furnish(stage, draw) if top[1] - top[0] > 2 * SIZE[0]]
    drive = controller(stage) if mover == "driven" else None
    gait = stage.gait(draw.uniform(90, 220), jump=draw.uniform(60, 120), drive=drive)
    kind = Body.KINEMATIC if mover == "kinematic" else Body.DYNAMIC
    places = [(draw.uniform(left + SIZE[0], right - SIZE[0]), top) for left, right, top in tops]
    draw.shuffle(places)
    agents = [stage.actor(30, 0, gait, kind=kind, size=SIZE)]
    while places and len(agents) < WALKERS:
        x, top = places.pop()
        if Clearance().values(agents[0], [stage.at(x, top + SIZE[1] / 2 + 1)])[0] and (x > 60 or top > 50):
            agents.append(stage.actor(x, top, gait, kind=kind, size=SIZE))
    stage.frame()
    walks = []
    for agent in agents:
        costs = PathDistance().values(agent, [stage.at(x, top + 5) for x, top in places]).tolist()
        if reachable := [place for place, cost in zip(places, costs, strict=True) if cost < math.inf]:
            x, top = goal = draw.choice(reachable)
            places.remove(goal)
            walks.append(stage.world.walk(agent, stage.at(x, top + 5)))
    while not all(walk.done for walk in walks) and stage.world.time < 90:
        stage.frame()
    for _ in range(2 * stage.rate):
        stage.frame()
    fallen = [stage.pixels(walk.agent.position)[1] < BOTTOM for walk in walks]
    return [
        "fell" if fell else "reached" if walk.arrived else walk.reason or "never ended"
        for walk, fell in zip(walks, fallen, strict=True)
    ]


def report(trial: Callable[[int, str], list[str]], seeds: range) -> None:
    for mover in MOVERS:
        tally: Counter[str] = Counter()
        for seed in seeds:
            tally.update(results := trial(seed, mover))
            if failures := [result for result in results if result != "reached"]:
                print(f"level {seed}, {mover}: {failures}")
        reached, walks = tally["reached"], tally.total()
        print(f"{mover}: {reached} of {walks} reached ({reached / walks:.1%}), {tally['fell']} fell out")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, default=300)
    parser.add_argument("--first", type=int, default=0, help="the number of the first level")
    args = parser.parse_args()
    report(trial, range(args.first, args.first + args.levels))


if __name__ == "__main__":
    main()
