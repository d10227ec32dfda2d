"""Routes where searches are hardest: `python -m benchmarks.routes [CASE...]`.

The cases are maze, plain, walled, links, budget and prices. The last needs the tests' oracle, so run it from the
project's root.
"""

import argparse
import itertools
import math
import sys
from collections.abc import Callable
from time import perf_counter
from typing import TypeVar

import numpy as np
import pymunk

import eqs
from physics_bridge import PymunkWorld, tiles
from tests.paths.levels import box, disc, length, maze, room
from tests.paths.priced_levels import best_cost, cost_of, priced_level

T = TypeVar("T")
BODY = 0.4


def timed(call: Callable[[], T]) -> tuple[T, float]:
    began = perf_counter()
    return call(), perf_counter() - began


def maze_world(rows: list[str]) -> PymunkWorld:
    space = pymunk.Space()
    space.collision_slop = 0.01
    tiles(space, rows)
    return PymunkWorld(space)


def through_mazes(_: range) -> bool:
    """To the place that is the longest walk away, of a hundred."""
    passed = True
    for side in (401, 513):
        rows, start = maze(side), (1.5, 1.5)
        scout = maze_world(rows)
        places = 2 * np.random.default_rng(0).integers(side // 2, size=(100, 2)) + 1.5
        lengths = eqs.PathDistance().values(scout.add(disc(scout.space, start, BODY), team=0), places)
        goal = tuple(places[lengths.argmax()])
        world, building = timed(lambda rows=rows: maze_world(rows))
        (path, first), (_, again) = (timed(lambda w=world, g=goal: w.path(start, g, BODY)) for _ in range(2))  # noqa: B023
        print(
            f"maze of {side}, {len(world.space.shapes):,} boxes: built in {building:.2f} s; a path of "
            f"{length(path):,.0f} takes {first:.2f} s, and {again * 1e3:.0f} ms again"
        )
        passed &= first < min(building, 1)
    return passed


def across_plains(_: range) -> bool:
    for spacing in (2, 3, 10, 50):
        rng, space, side = np.random.default_rng(0), pymunk.Space(), spacing * math.sqrt(3000)
        space.add(
            *(pymunk.Circle(space.static_body, 0.2, tuple(at)) for at in rng.uniform(0, side, (3000, 2)))
        )
        world = PymunkWorld(space)
        trips = [((-1, a), (side + 1, b)) for a, b in rng.uniform(0, side, (20, 2))]
        seconds = [timed(lambda w=world, t=trip: w.path(*t, BODY))[1] for trip in trips]
        print(f"3,000 posts about {spacing} apart: a new path takes {np.mean(seconds) * 1e3:.2f} ms")
    return True


def to_walled_goals(_: range) -> bool:
    rng, space = np.random.default_rng(0), pymunk.Space()
    for x, y in rng.uniform(0, 270, (2000, 2)):
        box(space, x, x + 2, y, y + 2)
    for side in (4, 30):
        walls, world = room(space, 100, 100 + side, 100, 100 + side), PymunkWorld(space)
        goals = (
            goal for goal in rng.uniform(101, 99 + side, (99, 2)) if world.path(goal, goal, BODY) is not None
        )
        goal = next(goals)
        seconds = [timed(lambda w=world, y=y, g=goal: w.path((-1, y), g, BODY))[1] for y in range(0, 270, 30)]
        print(f"a goal in a pen {side} wide, among 2,000 boxes: {np.mean(seconds) * 1e3:.2f} ms")
        space.remove(*walls)
    return True


def over_many_links(_: range) -> bool:
    """Ladders up to 17 long, or teleporters to anywhere, among 2,000 boxes."""
    for kind, count in itertools.product(("ladders", "teleporters"), (40, 640)):
        rng, space = np.random.default_rng(0), pymunk.Space()
        for x, y in 3 * rng.integers(90, size=(2000, 2)):
            box(space, x + 0.5, x + 2.5, y + 0.5, y + 2.5)
        world, corners = PymunkWorld(space), 3.0 * rng.integers(90, size=(2 * count + 21, 2))
        for a, b in zip(corners[:count], corners[count : 2 * count], strict=True):
            if kind == "ladders":
                world.link(a, a + 3 * rng.integers(-4, 5, 2), kind)
            else:
                world.link(a, b, kind, length=2)
        agent = world.add(disc(space, tuple(corners[-1]), BODY), team=0, gait=eqs.Gait(3, uses={kind: print}))
        seconds = [timed(lambda a=agent, g=goal: a.world.path(a, g))[1] for goal in corners[-21:-1]]
        print(f"{count} {kind}: a path takes {np.mean(seconds) * 1e3:.2f} ms")
    return True


def within_a_budget(_: range) -> bool:
    """Until all 200 have their routes, and for ten seconds more."""
    rng, world = np.random.default_rng(0), maze_world(maze(401))
    places = (2 * rng.permutation(np.array(list(np.ndindex(200, 200))))[:400] + 1.5).tolist()
    agents = [world.add(disc(world.space, at, BODY), team=0, gait=eqs.Gait(3)) for at in places[:200]]
    walks = [world.walk(agent, tuple(goal)) for agent, goal in zip(agents, places[200:], strict=True)]
    seconds, planned = [], math.inf
    while len(seconds) < min(planned + 600, 60_000):
        world.space.step(1 / 60)
        seconds.append(timed(lambda: world.update(1 / 60))[1])
        if planned == math.inf and all(walk.route or walk.done for walk in walks):
            planned = len(seconds)
    median, most, worst = np.percentile(seconds, [50, 99, 100]) * 1e3
    print(f"200 cross a maze: median {median:.2f} ms, 99% {most:.2f} ms, worst {worst:.1f} ms")
    print(f"All had their routes after {planned} updates.")
    return bool(most < 2)


def over_priced_ground(levels: range) -> bool:
    over_best, over_shortest, seconds, missed = [], [], [], 0
    for seed in levels:
        level = priced_level(seed)
        agent, goal, world = level.agent, level.goal, level.agent.world
        if (shortest := world.path(agent, goal)) is None:
            continue
        path, took = timed(lambda w=world, a=agent, g=goal, avoid=level.avoid: w.path(a, g, avoid=avoid))
        best = best_cost(level, spacing=level.side / 120)
        missed += path is None and best < math.inf
        if path is not None:
            cost = cost_of(level, path)
            if cost > 1.08 * best:  # On a short trip, the lattice's own error may be as large.
                best = best_cost(level, spacing=level.side / 300)
            over_best.append(cost / best)
            over_shortest.append(cost / cost_of(level, shortest))
            seconds.append(took)
            if over_best[-1] > 1.08 or over_shortest[-1] > 1.005:
                print(
                    f"  level {seed}: {over_best[-1]:.3f} of the best, {over_shortest[-1]:.3f} of the shortest"
                )
    print(
        f"{len(seconds)} priced routes, and {missed} missed: {np.median(over_best):.3f} of the best at the median and "
        f"{max(over_best):.3f} at worst; at most {max(over_shortest):.3f} of the shortest walk's cost; "
        f"{np.median(seconds) * 1e3:.1f} ms at the median and {max(seconds) * 1e3:.0f} at worst"
    )
    return not missed and max(over_best) <= 1.1 and max(over_shortest) <= 1.005


CASES = {
    "maze": through_mazes,
    "plain": across_plains,
    "walled": to_walled_goals,
    "links": over_many_links,
    "budget": within_a_budget,
    "prices": over_priced_ground,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", choices=[*CASES, []])
    parser.add_argument("--levels", type=int, default=1000, help="for prices")
    parser.add_argument("--seed", type=int, default=0, help="of the first level")
    options = parser.parse_args()
    levels = range(options.seed, options.seed + options.levels)
    maze_world(maze(5)).path((1.5, 1.5), (3.5, 3.5), BODY)  # Loads the kernels.
    return 0 if all([CASES[name](levels) for name in options.cases or CASES]) else 1  # noqa: C419


if __name__ == "__main__":
    sys.exit(main())
