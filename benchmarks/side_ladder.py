"""Do two files of teammates that meet at one ladder all get to their goals, some of which lie among those who wait?

python -m benchmarks.side_ladder [--each-way 5] [--levels 100]

With `--no-jump 6`, that many who cannot jump start and end anywhere on the two floors instead.
"""

import argparse
from collections.abc import Callable
from functools import partial
from random import Random

from pymunk import Arbiter, Body, Vec2d

from benchmarks.platforms import ONE_WAY, Stage
from benchmarks.side_arrivals import RATES, controller
from benchmarks.side_crowds import report
from eqs import Link, Thing
from eqs.base.checks import Point
from physics_bridge.versions import on_collision

SIZE = 24, 32
SHELF, CLIMBING_SPEED = 160, 100
PLACES = [48 * step for step in range(-10, 14) if abs(step) > 1]


Trip = tuple[Point, Point]


def trial(seed: int, mover: str, each_way: int) -> list[str]:
    def trips(draw: Random, shelf: list[int]) -> list[Trip]:
        ends = list(zip(draw.sample(PLACES, 2 * each_way), draw.sample(shelf, 2 * each_way), strict=True))
        ups: list[Trip] = [((low, 0), (high, SHELF)) for low, high in ends]
        return ups[:each_way] + [(high, low) for low, high in ups[each_way:]]

    return play(seed, mover, trips, jump=75)


def trial_with_no_jump(seed: int, mover: str, walkers: int) -> list[str]:
    def trips(draw: Random, shelf: list[int]) -> list[Trip]:
        places = [(x, 0) for x in PLACES] + [(x, SHELF) for x in shelf]
        return list(zip(draw.sample(places, walkers), draw.sample(places, walkers), strict=True))

    return play(seed, mover, trips, jump=0)


def play(
    seed: int, mover: str, draw_trips: Callable[[Random, list[int]], list[Trip]], jump: float
) -> list[str]:
    """For each walk: "reached", or its reason for failing. In odd levels, the shelf ends at the ladder."""
    draw = Random(seed)
    stage = Stage(draw.choice(["pixels", "metres"]), draw.choice(RATES))
    climbing: dict[Body, Vec2d] = {}

    def holds(arbiter: Arbiter, *_: object) -> bool:
        return arbiter.normal.dot(stage.up) > 0.5 * stage.unit and arbiter.shapes[1].body not in climbing

    def climb(agent: Thing, ladder: Link) -> None:
        climbing[agent.body] = Vec2d(*max(ladder.a, ladder.b, key=agent.body.position.get_distance))

    on_collision(stage.space, ONE_WAY, begin=lambda *_: True, pre_solve=holds)
    stage.box(-800, -60, 800, 0)
    stage.box(edge := -32 if seed % 2 else -800, SHELF - 8, 800, SHELF, one_way=True)
    stage.world.link(stage.at(0, SIZE[1] / 2), stage.at(0, SHELF + SIZE[1] / 2 + 0.2), "ladder")
    trips = draw_trips(draw, [x for x in PLACES if x > edge])
    kind = Body.KINEMATIC if mover == "kinematic" else Body.DYNAMIC
    drive, form, walks = controller(stage) if mover == "driven" else None, draw.choice(["box", "capsule"]), []
    for start, goal in trips:
        gait = stage.gait(draw.uniform(100, 150), jump=jump, drop=64, drive=drive, uses={"ladder": climb})
        agent = stage.actor(*start, gait, kind=kind, form=form, size=SIZE)
        walks.append(stage.world.walk(agent, stage.at(goal[0], goal[1] + SIZE[1] / 2)))
    while not all(walk.done for walk in walks) and stage.world.time < 15 * len(trips):
        for body, end in list(climbing.items()):
            left = end - body.position
            body.velocity = left.normalized() * min(CLIMBING_SPEED * stage.unit, stage.rate * left.length)
            if left.length < 0.01 * stage.unit:
                del climbing[body]
        stage.frame()
    return ["reached" if walk.arrived else walk.reason or "never ended" for walk in walks]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each-way", type=int, default=5, choices=range(1, 7))
    parser.add_argument("--no-jump", type=int, metavar="WALKERS", choices=range(2, 21))
    parser.add_argument("--levels", type=int, default=100)
    parser.add_argument("--first", type=int, default=0, help="the number of the first level")
    args = parser.parse_args()
    seeds = range(args.first, args.first + args.levels)
    if args.no_jump:
        report(partial(trial_with_no_jump, walkers=args.no_jump), seeds)
    else:
        report(partial(trial, each_way=args.each_way), seeds)


if __name__ == "__main__":
    main()
