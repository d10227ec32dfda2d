"""What walks cost on a Moving AI level: `python -m benchmarks.paths MAP`. It needs MAP.scen beside it."""

import argparse
import math
import statistics
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pymunk
import tcod.path
from numpy.typing import NDArray

import eqs
from benchmarks.path_lengths import level, scenarios
from demos.maps import read_map
from eqs.base.checks import Point
from eqs.navigation.above import workspace
from physics_bridge import PymunkWorld

BODY = 0.4
Trips = NDArray[np.float64]
"""(n, 2, 2): starts and goals at cells' centres, the shortest first."""


def milliseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return (time.perf_counter() - start) * 1e3


def medians(pairs: list[tuple[float, float]]) -> tuple[float, float]:
    first, second = zip(*pairs, strict=True)
    return statistics.median(first), statistics.median(second)


def distance_and_cover(rows: list[str], trips: Trips, spacing: float) -> tuple[float, float]:
    """Both queries over 1,089 items, by an agent that has moved since it last asked."""
    space = level(rows)
    body = pymunk.Body(1, math.inf)
    space.add(body, pymunk.Circle(body, BODY))
    agent = PymunkWorld(space).add(body, team="guards")
    items, threat = eqs.EnvQuery(eqs.Grid(eqs.Agent, 16 * spacing, spacing)), eqs.Param("threat")
    walk = items.score(eqs.PathDistance(limit=30), eqs.Score.lower())
    cover = (
        items.filter(eqs.Clearance(radius=BODY), eqs.Filter.is_(True))
        .filter(eqs.LineOfSight(threat), eqs.Filter.is_(False))
        .score(eqs.OccluderDistance(within=10), eqs.Score.lower())
        .score(eqs.Distance(to=eqs.Agent), eqs.Score.lower(weight=0.5))
        .score(eqs.Distance(to=threat), eqs.Score.higher(weight=0.5))
    )
    rng = np.random.default_rng(1)
    times = []
    for start, goal in np.tile(trips[20:70], (5, 1, 1)):
        pair = []
        for run in (partial(walk.run, agent), partial(cover.run, agent, threat=tuple(goal))):
            body.position = tuple(start + rng.uniform(-0.05, 0.05, 2))
            pair.append(milliseconds(run))
        times.append((pair[0], pair[1]))
    return medians(times)


def long_path_and_tcod(rows: list[str], trips: Trips) -> tuple[float, float]:
    """The hundred longest trips, each asked once of one world."""
    world = PymunkWorld(level(rows))
    astar = tcod.path.AStar(
        np.array([[cell == "." for cell in row] for row in rows], np.int8).T, math.sqrt(2)
    )
    return medians(
        [
            (
                milliseconds(partial(world.path, start, goal, BODY)),
                milliseconds(partial(astar.get_path, *map(int, start), *map(int, goal))),
            )
            for start, goal in trips[-100:]
        ]
    )


def paths_round_a_door(rows: list[str], start: Point, goal: Point) -> tuple[float, float, float]:
    """A new world's first path, the same path once a door on the way has opened, and the same again."""
    space = level(rows)
    way = PymunkWorld(space).path(start, goal, BODY)
    assert way is not None
    x, y = way[len(way) // 2]
    door = pymunk.Segment(space.static_body, (x - 1.5, y), (x + 1.5, y), 0.1)
    space.add(door)
    walk = partial(PymunkWorld(space).path, start, goal, BODY)
    first = milliseconds(walk)
    door.sensor = True
    return first, milliseconds(walk), milliseconds(walk)


def megabytes(rows: list[str], trips: Trips, copies: int) -> float:
    """Held by the walks, once the same trips are made in each of several copies of the level."""
    world = PymunkWorld(level(rows * copies))
    world.refresh()
    workspace.HUGE_PAGES = sys.maxsize  # tracemalloc sees only what numpy allocates.
    tracemalloc.start()
    for copy in range(copies):
        for start, goal in (trips[::10] + np.array([0, copy * len(rows)])).tolist():
            world.path(start, goal, BODY)
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return held / 1e6


def report(name: str, ours: float, other: float, unit: str, most: float) -> bool:
    print(f"{name:52}{ours:8.2f} against {other:7.2f} {unit}  {ours / other:6.2f}x, at most {most:g}")
    return ours / other <= most


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("map", type=Path)
    path = parser.parse_args().map
    rows, published = read_map(path), scenarios(path.with_suffix(".map.scen"))
    trips = published[published[:, 4].argsort(), :4].reshape(-1, 2, 2) + 0.5
    first, opened, again = np.median([paths_round_a_door(rows, *trip) for trip in trips[-15:]], axis=0)
    print(
        f"A first path takes {first:.2f} ms; after a door opens {opened:.2f} ms; with no change {again:.2f} ms."
    )
    passed = [
        report("PathDistance / cover, items 0.5 apart", *distance_and_cover(rows, trips, 0.5), "ms", 3),
        report("PathDistance / cover, items 1 apart", *distance_and_cover(rows, trips, 1), "ms", 3.5),
        report("a long path / python-tcod's A*", *long_path_and_tcod(rows, trips), "ms", 1),
        report("what opening the door adds / the first path", opened - again, first, "ms", 0.15),
        report(
            "ten times the level / the level", megabytes(rows, trips, 10), megabytes(rows, trips, 1), "MB", 15
        ),
    ]
    return 0 if all(passed) and first < 2000 else 1


if __name__ == "__main__":
    sys.exit(main())
