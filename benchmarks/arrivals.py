"""How many walkers of mixed sizes and speeds arrive at the first try, when all cross a level at once.

python -m benchmarks.arrivals [MAP...] [--caves N] [--walkers N] [--seed N]

Each level is played with dynamic and with kinematic bodies, once in metres and once in pixels.
"""

import argparse
import itertools
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from random import Random

from pymunk import Body, Circle, Space

from demos.cave import cave
from demos.maps import read_map
from eqs import Budget, Gait, Walk
from physics_bridge import PymunkWorld, tiles

DT = 1 / 60
LONGEST = 600
"""Seconds after which a walk counts as never ending."""


def set_out(
    rows: Sequence[str], count: int, kind: int, unit: float, seed: int
) -> tuple[PymunkWorld, list[Walk]]:
    """Every walker has a cell of its own to start from, and one to go to that it can reach."""
    random, space = Random(seed), Space()
    space.collision_slop = 0.01 if unit == 1 else 0.1
    tiles(space, rows, size=unit, solid="#W")
    world = PymunkWorld(space)
    world.budget = Budget(items=5000)
    cells = [(x, y) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell == "."]
    places = [((x + 0.5) * unit, (y + 0.5) * unit) for x, y in cells]
    goals, walks = iter(random.sample(places, len(places))), []
    for start in random.sample(places, count):
        body = Body(1, math.inf, kind)
        body.position = start
        space.add(body, Circle(body, random.choice([0.25, 0.3, 0.4, 0.45]) * unit))
        agent = world.add(body, team="all", gait=Gait(random.uniform(1.5, 5) * unit))
        goal = next(
            (goal for goal in itertools.islice(goals, 8) if world.path(agent, goal) is not None), start
        )
        walks.append(world.walk(agent, goal))
    return world, walks


def play(world: PymunkWorld, walks: list[Walk]) -> None:
    while world.time < LONGEST and not all(walk.done for walk in walks):
        for _ in range(30):
            world.space.step(DT)
            world.update(DT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path)
    parser.add_argument("--caves", type=int, default=10)
    parser.add_argument("--walkers", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    levels = {path.stem: read_map(path) for path in args.maps}
    levels |= {f"cave {seed}": cave(60, 40, seed) for seed in range(args.seed, args.seed + args.caves)}
    total: Counter[str] = Counter()
    for name, rows in levels.items():
        for number, (kind, unit) in enumerate(itertools.product((Body.DYNAMIC, Body.KINEMATIC), (1, 32))):
            world, walks = set_out(rows, args.walkers, kind, unit, 4 * args.seed + number)
            play(world, walks)
            ends = Counter(walk.state if walk.done else "still walking" for walk in walks)
            total += ends
            how = f"{'kinematic' if kind == Body.KINEMATIC else 'dynamic'} in {'metres' if unit == 1 else 'pixels'}"
            print(f"{name:12}{how:22}{world.time:6.1f} s  {dict(ends)}", flush=True)
            for walk in (walk for walk in walks if not walk.arrived):
                print(f"    {walk}")
    print(
        f"{total['arrived'] / total.total():.2%} of {total.total():,} arrive; {total['still walking']} never end"
    )


if __name__ == "__main__":
    main()
