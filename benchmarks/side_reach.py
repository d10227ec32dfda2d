"""In random platform levels, is `PathDistance` too cautious? A brute-force simulation says what can be reached.

It plays every move that the gait allows, from every pixel that the body can stand on: a jump of any height or none,
and then any speed one way across, chosen anew in each frame. So it slides along walls and bumps its head, and it needs
no margin. A round body stays on a corner up to a slope of 30 degrees. It shares no geometry with the planner.

python -m benchmarks.side_reach [--levels 1000]
"""

import argparse
import math
from collections import Counter
from random import Random
from typing import NamedTuple

import numpy as np
import shapely
from pymunk import Poly, Segment, Vec2d

from benchmarks.platforms import GRAVITY, Stage, furnish
from eqs import PathDistance

RATE = round(math.sqrt(GRAVITY))
"""At which gravity adds one pixel to each frame's fall."""
LEFT, BOTTOM, COLUMNS, ROWS = -200, -40, 1600, 520
"""The pixels at which the body's middle can be. A set of them is the bits of an integer, row after row."""
STEEPEST, GRIP = math.tan(math.radians(55)), math.tan(math.radians(30))
"""The slopes on which a body stays: of a floor, and of the curve by which a round body goes over a corner."""
FORMS = {"box": (12, 20, 0), "capsule": (0, 8, 12), "disc": (0, 0, 12)}
"""Half the width and half the height of a core, and the radius round it."""


class PixelStage(Stage):
    """Its corners lie on whole pixels, or the simulation's rounding would lend a jump some height."""

    def at(self, x: float, y: float) -> Vec2d:
        return super().at(round(x), round(y))


class Ground(NamedTuple):
    free: int
    """Where the body is in nothing solid."""
    floors: int
    """Where it rests on something."""


def ground_of(stage: Stage, form: str) -> Ground:
    across, up, radius = FORMS[form]
    free, floors = np.ones((ROWS, COLUMNS), bool), np.zeros((ROWS, COLUMNS), bool)
    heights, core = BOTTOM + np.arange(ROWS)[:, None], [(x, y) for x in (-across, across) for y in (-up, up)]
    for shape in stage.space.shapes:
        assert isinstance(shape, Poly | Segment)
        corners = shape.get_vertices() if isinstance(shape, Poly) else (shape.a, shape.b)
        sums = np.round([stage.pixels(corner) for corner in corners])[:, None] + core
        grown = shapely.MultiPoint(sums.reshape(-1, 2)).convex_hull.buffer(radius + shape.radius / stage.unit)
        xs = np.arange(math.floor(grown.bounds[0]) + 1, math.ceil(grown.bounds[2]))
        plumbs = shapely.linestrings([((x, -1e3), (x, 1e3)) for x in xs.tolist()])
        _, lows, _, tops = shapely.bounds(shapely.intersection(plumbs, grown)).T
        if not shape.collision_type:
            free[:, xs - LEFT] &= (heights <= lows) | (heights >= tops - 1e-9)
        slopes = abs(np.gradient(tops))
        holds = slopes <= np.where(abs(np.gradient(slopes)) < 1e-6, STEEPEST, GRIP)
        floors[:, xs - LEFT] |= (heights == np.ceil(tops - 1e-9)) & holds
    free[[0, -1]] = free[:, [0, -1]] = False
    return Ground(
        *(int.from_bytes(np.packbits(each, bitorder="little"), "little") for each in (free, free & floors))
    )


def walked(ground: Ground, places: int) -> int:
    """Along level floors. Slopes and lips are hopped."""
    left = right = ground.floors
    for stride in (1 << power for power in range(10)):
        places |= places << stride & right | places >> stride & left
        left, right = left & left >> stride, right & right << stride
    return places


def landed(ground: Ground, starts: int, speed: int, launch: int, left: bool, right: bool) -> int:
    """After one flight. The speeds are the gait's most, in pixels a frame. It may steer `left` and `right`."""
    aloft = bumped = landings = 0
    ceilings, rise = ground.free & ~(ground.free >> COLUMNS), launch
    while aloft or rise >= 0:
        aloft |= starts if rise > 0 else 0 if rise else starts | bumped
        # A frame's pixels across are dealt out among its pixels up or down, so that it is never above its arc.
        across = [((k + 0.5) / speed, 0) for k in range(speed)]
        for _, way in sorted(across + [((k + (rise > 0)) / abs(rise), rise) for k in range(abs(rise))]):
            if way > 0:
                bumped |= aloft & ceilings
                aloft = aloft << COLUMNS & ground.free
            elif way < 0:
                landings |= (down := aloft & ground.floors)
                aloft = (aloft ^ down) >> COLUMNS & ground.free
            else:
                aloft |= ((right and aloft << 1) | (left and aloft >> 1)) & ground.free
        rise -= 1
    return landings


def trial(seed: int, turns: bool = False) -> tuple[str, int, list[tuple[int, int]]]:
    """The body's form, how many flat tops it stood on, and a place on each to which `PathDistance` has no way."""
    draw, stage = Random(seed), PixelStage(("pixels", "metres")[seed % 2])
    tops = furnish(stage, draw)
    form, speed, launch = (
        draw.choice(["box", "box", "capsule", "disc"]),
        draw.randint(3, 7),
        draw.randint(9, 15),
    )
    ground, half = ground_of(stage, form), sum(FORMS[form][1:])
    stood, new = 0, 1 << (half - BOTTOM) * COLUMNS + 30 - LEFT
    steering = [(True, True)] if turns else [(True, False), (False, True)]
    while new := walked(ground, new) & ~stood:
        stood |= new
        flights = [landed(ground, new, speed, launch, *ways) for ways in steering]
        new = flights[0] | flights[-1]
    gait = stage.gait(speed * RATE, jump=(launch + 0.5) ** 2 / 2)
    agent, reached, missed = stage.actor(30, 0, gait, form=form, size=(24, 40)), 0, []
    for left, right, top in np.round(tops).astype(int).tolist():
        row = stood >> (top + half - BOTTOM) * COLUMNS & (1 << COLUMNS) - 1
        if xs := [x for x in range(left, right + 1) if row >> x - LEFT & 1]:
            reached += 1
            if np.isnan(PathDistance().values(agent, [stage.at(x, top + half) for x in xs[::4]])).all():
                missed.append((xs[len(xs) // 2], top))
    return form, reached, missed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, default=1000)
    parser.add_argument("--misses", action="store_true", help="list a place on each floor that was missed")
    parser.add_argument("--turns", action="store_true", help="let it turn back in the air, as no route does")
    args = parser.parse_args()
    floors, called = Counter[str](), Counter[str]()
    for seed in range(args.levels):
        form, reached, missed = trial(seed, args.turns)
        for group in (form, "all"):
            floors[group] += reached
            called[group] += reached - len(missed)
        if missed and args.misses:
            print(f"level {seed}: {form}, {missed}")
    for group, count in sorted(floors.items()):
        print(
            f"{group:>8}: {called[group]} of {count} floors are called reachable ({called[group] / count:.2%})"
        )


if __name__ == "__main__":
    main()
