"""What sight costs for ten times the agents at the same density.

python -m benchmarks.sight
"""

import math
from statistics import median
from time import perf_counter

from benchmarks.scatter import Level
from eqs import Sight, World
from physics_bridge import PymunkWorld

SIZES = (200, 2_000)


def populated(agents: int) -> World:
    level = Level(agents, seed=1)
    world = PymunkWorld(level.space)
    for i in range(agents):
        world.add(level.add_agent(), team=i % 2, senses=[Sight(range=12)]).facing = level.random.uniform(
            0, math.tau
        )
    return world


def second_of(world: World) -> float:
    """Milliseconds an update, over a second before which everyone has turned."""
    for thing in world.things:
        thing.facing += 1
    began = perf_counter()
    for _ in range(60):
        world.update(1 / 60)
    return (perf_counter() - began) / 60 * 1e3


def main() -> None:
    worlds = [populated(agents) for agents in SIZES]
    few, many = map(median, zip(*([second_of(world) for world in worlds] for _ in range(15)), strict=True))
    print(f"{SIZES[0]:,} agents {few:.2f} ms an update, {SIZES[1]:,} agents {many:.2f} ms: {many / few:.1f}x")


if __name__ == "__main__":
    main()
