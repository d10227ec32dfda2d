"""What updates spend when 500 agents ask in one frame, and when one request is huge, under Budget(ms=1).

python -m benchmarks.budget
"""

from time import perf_counter

import numpy as np

from benchmarks.cover import RINGS, cover
from benchmarks.scatter import Level
from eqs import Agent, Budget, Grid, Request, World
from physics_bridge import PymunkWorld

AGENTS = 500
BURSTS = 40


def serve(world: World, requests: list[Request]) -> list[float]:
    """The milliseconds of each update. Nobody has senses, so they all go on queries."""
    spent = []
    while not all(request.done for request in requests):
        began = perf_counter()
        world.update(1 / 60)
        spent.append((perf_counter() - began) * 1e3)
    return spent


def report(name: str, runs: list[list[float]]) -> None:
    median, tail, worst = np.percentile(np.concatenate(runs), [50, 99, 100])
    print(
        f"{name}: all served within {max(map(len, runs))} updates, which took "
        f"{median:.2f} ms (median), {tail:.2f} ms (99%), {worst:.2f} ms (worst)"
    )


def main() -> None:
    level = Level(2_000, seed=1)
    world = PymunkWorld(level.space)
    world.budget = Budget(ms=1)
    agents = [world.add(level.add_agent(), team="guards") for _ in range(AGENTS)]
    for agent in agents:
        agent.data.threat = level.threat_to(agent.body)
    world.update(0)
    small, huge = cover(RINGS), cover(Grid(Agent, 16, 0.1))
    report(
        f"{AGENTS} requests", [serve(world, [world.request(small, a) for a in agents]) for _ in range(BURSTS)]
    )
    report("103,041 items in one", [serve(world, [world.request(huge, agent)]) for agent in agents[:10]])


if __name__ == "__main__":
    main()
