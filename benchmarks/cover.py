"""The cover query beside a loop over pymunk's own queries that answers the same question.

    python -m benchmarks.cover

The two take turns in one process. Every agent moves between rounds, and the best scores must agree.
"""

import math
import sys
from statistics import median
from time import perf_counter
from typing import NamedTuple

from pymunk import Body, ShapeFilter, Space

from benchmarks.scatter import RADIUS, WALLS, Level
from eqs import (
    Agent,
    Anchor,
    Clearance,
    Distance,
    Donut,
    EnvQuery,
    Filter,
    Generator,
    Grid,
    LineOfSight,
    OccluderDistance,
    Score,
)
from physics_bridge import PymunkWorld

Point = tuple[float, float]
ROUNDS = 9
WITHIN = 10.0
THREAT = Anchor.each(lambda agent: agent.data.threat)
RINGS = Donut(Agent, (2, 8), rings=3, points=16)


class Case(NamedTuple):
    name: str
    shapes: int
    agents: int
    generator: Generator
    batched: bool


CASES = [
    Case("lone", 2_000, 100, RINGS, batched=False),
    Case("crowd", 2_000, 200, RINGS, batched=True),
    Case("fine", 2_000, 30, Grid(Agent, 8, 0.5), batched=True),
    Case("big", 20_000, 200, RINGS, batched=True),
]


def cover(generator: Generator) -> EnvQuery:
    return (
        EnvQuery(generator, name="cover")
        .filter(Clearance(radius=RADIUS), Filter.is_(True))
        .filter(LineOfSight(THREAT), Filter.is_(False))
        .score(OccluderDistance(within=WITHIN), Score.lower())
        .score(Distance(to=Agent), Score.lower(weight=0.5))
        .score(Distance(to=THREAT), Score.higher(weight=0.5))
    )


def looped(space: Space, body: Body, threat: Point, spots: list[Point]) -> float | None:
    """The best score. The spots are made beforehand, which favours the loop."""
    (shape,) = body.shapes
    not_me, walls, here = ShapeFilter(group=shape.filter.group), ShapeFilter(mask=WALLS), body.position
    hugging, closeness, safety = [], [], []
    for spot in spots:
        has_room = space.point_query_nearest(spot, RADIUS, not_me) is None
        if has_room and space.segment_query_first(threat, spot, 0, walls):
            nearest = space.point_query_nearest(spot, WITHIN, walls)
            hugging.append(-(nearest.distance if nearest else WITHIN))
            closeness.append(-math.dist(spot, here))
            safety.append(math.dist(spot, threat))
    columns = zip(_shares(hugging), _shares(closeness), _shares(safety), strict=True)
    return max((a + 0.5 * b + 0.5 * c for a, b, c in columns), default=None)


def _shares(merits: list[float]) -> list[float]:
    worst = min(merits, default=0.0)
    span = max(merits, default=0.0) - worst
    return [(merit - worst) / span if span > 1e-8 else 1.0 for merit in merits]


def race(case: Case) -> tuple[float, float, int]:
    """Microseconds an agent for the loop and for the query, and how often they disagreed."""
    level, query = Level(case.shapes, seed=1), cover(case.generator)
    bodies = [level.add_agent() for _ in range(case.agents)]
    world = PymunkWorld(level.space)
    agents = [world.add(body, team="guards") for body in bodies]
    for agent in agents:
        agent.data.threat = level.threat_to(agent.body)
    loop_times, query_times, disagreements = [], [], 0
    for _ in range(ROUNDS):
        spots = []
        for agent in agents:
            agent.body.position += (level.random.gauss(0, 0.02), level.random.gauss(0, 0.02))
            level.space.reindex_shapes_for_body(agent.body)
            spots.append([(x, y) for x, y in case.generator.positions(agent).tolist()])
        bodies[0].angle += 1  # Leaves the query a change to catch up with, as a frame would.
        began = perf_counter()
        expected = [
            looped(level.space, a.body, a.data.threat, own) for a, own in zip(agents, spots, strict=True)
        ]
        switched = perf_counter()
        scores = [
            result.score for result in (query.run_many(agents) if case.batched else map(query.run, agents))
        ]
        query_times.append(perf_counter() - switched)
        loop_times.append(switched - began)
        disagreements += sum(abs((a or -1) - (b or -1)) > 1e-6 for a, b in zip(expected, scores, strict=True))
    return median(loop_times) / case.agents * 1e6, median(query_times) / case.agents * 1e6, disagreements


def main() -> int:
    print(f"{'us an agent':12}{'loop':>8}{'query':>8}{'ratio':>8}  disagreements")
    wrong = 0
    for case in CASES:
        loop, query, disagreements = race(case)
        print(f"{case.name:12}{loop:8.0f}{query:8.1f}{loop / query:7.1f}x  {disagreements}")
        wrong += disagreements
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
