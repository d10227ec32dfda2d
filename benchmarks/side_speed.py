"""What routes from the side cost on a level of 500 platforms, beside the same from above.

python -m benchmarks.side_speed
"""

import math
from collections.abc import Callable
from random import Random
from statistics import median
from time import perf_counter

from benchmarks.platforms import Stage
from eqs import Agent, CoverSpots, EnvQuery, PathDistance, Score, Thing
from physics_bridge import PymunkWorld

LAYOUTS = {"long": (100, 5), "square": (20, 25), "tall": (4, 125), "row": (500, 1)}
"""Columns and rows."""


def level(columns: int, rows: int) -> tuple[Stage, list[tuple[float, float]]]:
    """Returns a place on each platform too. The stage's world has not been told of them."""
    stage, draw, places = Stage(), Random(0), []
    for column in range(columns):
        for row in range(rows):
            left, top = 190 * column + 95 * (row % 2) + draw.uniform(0, 30), 80 * row + draw.uniform(-12, 12)
            stage.box(left, top - 12, left + draw.uniform(60, 90), top)
            places.append((left + 35, top))
    return stage, places


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def first_route(columns: int, rows: int) -> tuple[float, float]:
    """Seconds to build the world over the space, and to find a route from one end of it to the other."""
    stage, places = level(columns, rows)
    body, made = stage.body(*places[0]), []
    building = seconds(lambda: made.append(PymunkWorld(stage.space)))
    agent = made[0].add(body, team="guards", gait=stage.gait(200, jump=110))
    finding = seconds(lambda: made.append(made[0].path(agent, stage.at(*places[-1]))))
    assert made[1] is not None
    return building, finding


def cover(columns: int, rows: int, gravity: bool, jump: float) -> tuple[float, float, float]:
    """Seconds for a query in a new place and for the same again, and how many spots it has."""
    stage, places = level(columns, rows)
    if not gravity:
        stage.space.gravity = 0, 0
    agent, enemy = stage.actor(0, 0, stage.gait(200, jump=jump)), stage.actor(0, team="thieves")
    places_to_hide = CoverSpots(enemy, Agent, radius=300, offset=30, spacing=30)
    query = EnvQuery(places_to_hide).score(PathDistance(), Score.lower())
    times: list[list[float]] = [[], []]
    spots = 0
    for samples in times:
        for number in Random(1).sample(range(len(places) - rows), 40):
            put(stage, agent, places[number])
            put(stage, enemy, places[number + rows])
            samples.append(seconds(lambda: query.run(agent)))
            spots += len(places_to_hide.positions(agent))
    return sum(times[0]) / 40, sum(times[1]) / 40, spots / 80


def put(stage: Stage, thing: Thing, place: tuple[float, float]) -> None:
    thing.body.position = stage.at(place[0], place[1] + 24)


def walking(count: int) -> float:
    """Seconds in `update` for each of so many walkers, who pass through each other."""
    stage, places = level(100, 5)
    draw = Random(2)
    for _ in range(count):
        agent = stage.actor(*places[number := draw.randrange(400)], stage.gait(200, jump=110))
        for shape in agent.body.shapes:
            shape.filter = shape.filter._replace(group=1)
        stage.world.walk(agent, stage.at(*places[number + 100]))
    stage.frame()
    spent = 0.0
    for _ in range(120):
        stage.space.step(1 / 60)
        spent += seconds(lambda: stage.world.update(1 / 60))
    return spent / 120 / max(len(stage.world.steering.walks), 1)


def main() -> None:
    for name, layout in LAYOUTS.items():
        building, finding = map(median, zip(*(first_route(*layout) for _ in range(9)), strict=True))
        print(
            f"{name}: world {building * 1e3:.2f} ms, first route {finding * 1e3:.2f} ms ({finding / building:.2f} x)"
        )
        for jump in (
            (110, 75) if layout[1] > 1 else ()
        ):  # With the lower, many spots have no way. A row has none.
            runs = [[cover(*layout, gravity, jump) for gravity in (True, False)] for _ in range(3)]
            side, above = ([min(run[view][k] for run in runs) for k in range(3)] for view in range(2))
            print(
                f"  jump {jump}: {math.floor(side[2])} spots from the side, {math.floor(above[2])} from above"
            )
            for k, when in enumerate(("first", "again")):
                print(
                    f"    {when}: {side[k] * 1e6:.0f} us against {above[k] * 1e6:.0f} us ({side[k] / above[k]:.2f} x)"
                )
    for count in (10, 1000):
        print(f"{count} walkers: {walking(count) * 1e6:.1f} us each in an update")


if __name__ == "__main__":
    main()
