"""A frame of dragging over 10,000 items, beside 10,000 plain circles: `python -m benchmarks.inspector`."""

import math
import statistics
import sys
from collections.abc import Callable
from time import perf_counter

import pygame
import pymunk

from eqs import (
    Agent,
    Clearance,
    Distance,
    EnvQuery,
    Filter,
    Grid,
    Hostiles,
    LineOfSight,
    OccluderDistance,
    Score,
    Sight,
)
from eqs.view import Inspector
from physics_bridge import PymunkWorld, tiles

FRAMES = 150
CIRCLES = 10_000
RADIUS = 3  # The size of the inspector's own dots here.
TARGET = 2
WINDOW = (1400, 820)


def inspector_of_pillars() -> Inspector:
    space = pymunk.Space()
    tiles(space, ["".join("#" if x % 6 < 2 and y % 6 < 2 else "." for x in range(32)) for y in range(32)])
    world = PymunkWorld(space)
    for team, position in (("guards", (16, 16)), ("intruders", (27, 15))):
        body = pymunk.Body(1, math.inf)
        body.position = position
        space.add(body, pymunk.Circle(body, 0.4))
        world.add(body, name=team[:-1], team=team, senses=[Sight(range=20)])
    threats = Hostiles.remembered(Sight)
    cover = (
        EnvQuery(Grid(Agent, extent=15, spacing=0.3), name="cover")
        .filter(Clearance(radius=0.4), Filter.is_(True))
        .filter(LineOfSight(threats), Filter.is_(False))
        .score(OccluderDistance(), Score.lower())
        .score(Distance(to=Agent), Score.lower(weight=0.5))
        .score(Distance(to=threats), Score.higher(weight=0.5))
    )
    return Inspector(world, [cover])


def seconds(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def main() -> int:
    surface = pygame.Surface(WINDOW, depth=32)
    inspector = inspector_of_pillars()
    inspector.draw_alone(surface)
    assert inspector.camera is not None and inspector.agent is not None and inspector.result is not None
    x, y = inspector.camera.to_screen(inspector.agent.position)
    centres = inspector.camera.pixels(inspector.result.trace.positions)[:CIRCLES].tolist()
    inspector.handle(pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=(x, y), button=1))

    def drag() -> None:
        turn = len(ours) / 10
        pixel = (x + 20 * math.cos(turn), y + 20 * math.sin(turn))
        inspector.handle(pygame.event.Event(pygame.MOUSEMOTION, pos=pixel))
        inspector.draw_alone(surface)

    def circles() -> None:
        for centre in centres:
            pygame.draw.circle(surface, (40, 170, 130), centre, RADIUS)

    ours: list[float] = []
    plain, query, picks = [], [], set()
    cover, agent = inspector.result.query, inspector.agent
    for _ in range(FRAMES):
        ours.append(seconds(drag))
        plain.append(seconds(circles))
        query.append(seconds(lambda: cover.preview(agent)))
        picks.add(inspector.result.position)
    assert len(picks - {None}) > 10, "the drag must run the query again"
    frame, baseline, run = (statistics.median(times) * 1e3 for times in (ours, plain, query))
    items = len(inspector.result.trace.positions)
    print(f"dragging over {items:,} items: {frame:.2f} ms a frame, of which the query is {run:.2f} ms")
    print(f"{CIRCLES:,} calls of pygame.draw.circle: {baseline:.2f} ms")
    print(f"ratio {frame / baseline:.2f}, where the aim is at most {TARGET}")
    return int(frame > TARGET * baseline)


if __name__ == "__main__":
    sys.exit(main())
