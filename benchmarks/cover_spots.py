"""`CoverSpots` beside a fine grid, over random scenes: `python -m benchmarks.cover_spots`."""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from random import Random

from pymunk import Circle, Poly, Segment, Shape, ShapeFilter, Space, Transform, Vec2d

from demos.bodies import add_disc
from demos.cave import cave
from eqs import (
    Agent,
    Clearance,
    CoverSpots,
    Distance,
    EnvQuery,
    Filter,
    Generator,
    Grid,
    LineOfSight,
    OccluderDistance,
    Param,
    Thing,
)
from physics_bridge import PymunkWorld, tiles

SCENES = 1000
SIDE = 30
REACH, BODY, BESIDE = 8, 0.4, 1
THREATS = Param("threats")
LEAST_FOUND, MOST_ITEMS = 0.99, 0.2


def cover_among(generator: Generator) -> EnvQuery:
    """Cover is hidden ground beside scenery. The fallback finds what is merely in a far wall's shadow."""
    hidden = (
        EnvQuery(generator)
        .filter(Distance(to=Agent), Filter.at_most(REACH))
        .filter(Clearance(), Filter.is_(True))
        .filter(LineOfSight(THREATS), Filter.is_(False))
    )
    return hidden.filter(OccluderDistance(), Filter.at_most(BESIDE)).otherwise(hidden)


ON_GRID = cover_among(Grid(Agent, extent=REACH, spacing=0.25))
ON_OUTLINE = cover_among(CoverSpots(THREATS, Agent, radius=REACH, offset=BODY, spacing=0.5))


def anywhere(random: Random) -> Vec2d:
    return Vec2d(random.uniform(0, SIDE), random.uniform(0, SIDE))


def obstacle(space: Space, random: Random) -> Shape:
    """A pillar, a thin wall, a box or a boulder, from 0.2 to 6 across, at any angle."""
    at, angle, size = anywhere(random), random.uniform(0, math.tau), random.uniform(0.1, 3)
    placed, other = Transform.translation(*at).rotated(angle), random.uniform(0.1, size)
    match random.randrange(4):
        case 0:
            return Circle(space.static_body, size / 2, at)
        case 1:
            return Segment(
                space.static_body, placed @ (-size, 0), placed @ (size, 0), random.choice((0, 0.1))
            )
        case 2:
            corners = [(-size, -other), (size, -other), (size, other), (-size, other)]
        case _:
            corners = [(random.uniform(-size, size), random.uniform(-size, size)) for _ in range(6)]
    return Poly(space.static_body, corners, placed)


def sparse(space: Space, random: Random) -> None:
    space.add(*(obstacle(space, random) for _ in range(random.randint(3, 12))))


def dense(space: Space, random: Random) -> None:
    space.add(*(obstacle(space, random) for _ in range(random.randint(13, 60))))


def loose_tiles(space: Space, random: Random) -> None:
    share = random.uniform(0.02, 0.2)
    tiles(space, [["#" if random.random() < share else "." for _ in range(SIDE)] for _ in range(SIDE)])


def caves(space: Space, random: Random) -> None:
    tiles(space, cave(SIDE, SIDE, random.getrandbits(32)))


LEVELS: list[Callable[[Space, Random], None]] = [sparse, dense, loose_tiles, caves]


def random_scene(seed: int) -> tuple[Thing, list[Vec2d]]:
    """An agent and one to three threats, each anywhere that a body fits."""
    space, random = Space(), Random(seed)
    LEVELS[seed % len(LEVELS)](space, random)
    places: list[Vec2d] = []
    wanted = 1 + random.randint(1, 3)
    while len(places) < wanted:
        if not space.point_query_nearest(place := anywhere(random), BODY, ShapeFilter()):
            places.append(place)
    return PymunkWorld(space).add(add_disc(space, places[0], BODY)), places[1:]


@dataclass
class Tally:
    with_cover: int = 0
    found: int = 0
    shadow_only: int = 0
    grid_items: int = 0
    outline_items: int = 0

    def add(self, agent: Thing, threats: list[Vec2d]) -> None:
        grid, outline = (query.run(agent, threats=threats) for query in (ON_GRID, ON_OUTLINE))
        covered = bool(grid) and grid.option == 0
        self.with_cover += covered
        self.found += covered and bool(outline)
        self.shadow_only += bool(grid) and not covered and not outline
        # The corners of the grid's square are out of reach, and are not held against it.
        self.grid_items += int((~grid.trace.steps[0].dropped).sum())
        self.outline_items += len(outline.trace.positions)

    def __str__(self) -> str:
        share, items = self.found / self.with_cover, self.outline_items / self.grid_items
        return f"{self.with_cover:12}{self.found:12}{share:8.1%}{items:16.2%}"


def main() -> int:
    print(f"{'scenes with cover':18}{'by the grid':>12}{'CoverSpots':>12}{'share':>8}{'of the items':>16}")
    tallies = []
    for first, level in enumerate(LEVELS):
        tallies.append(tally := Tally())
        for seed in range(first, SCENES, len(LEVELS)):
            tally.add(*random_scene(seed))
        print(f"{level.__name__:18}{tally}")
    total = Tally(*map(sum, zip(*(vars(tally).values() for tally in tallies), strict=True)))
    print(f"{f'all {SCENES:,}':18}{total}")
    share = total.found / (total.with_cover + total.shadow_only)
    print(
        f"In {total.shadow_only} more, all hidden ground is over {BESIDE} from scenery, "
        f"where CoverSpots does not look. With those, the share is {share:.1%}."
    )
    passed = total.found >= LEAST_FOUND * total.with_cover
    return 0 if passed and total.outline_items <= MOST_ITEMS * total.grid_items else 1


if __name__ == "__main__":
    sys.exit(main())
