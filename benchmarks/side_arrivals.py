"""In random platform levels, do agents reach the picks that pass `PathDistance`?

python -m benchmarks.side_arrivals [--levels 1000]
"""

import argparse
import math
from collections import Counter
from random import Random
from typing import Any, NamedTuple

from pymunk import Body

from benchmarks.platforms import Stage, furnish, roughen
from eqs import PathDistance, Thing, Wish

RATES = (30, 60, 120)
PICKS = 3
"""In each level, one after another."""
BOTTOM = -200
"""Whoever is lower has fallen out."""


class Outcome(NamedTuple):
    mover: str
    rate: int
    result: str
    """"reached", "fell", or the walk's reason for failing."""


def controller(stage: Stage) -> Any:
    """A game's own: it takes the wish's speed across, and its speed upward only to jump."""
    up = stage.up.normalized()

    def drive(thing: Thing, wish: Wish) -> None:
        rising, thing.body.angular_velocity = up.dot(wish.velocity), 0  # Or a wheel would roll on.
        thing.body.velocity = (
            up * ((rising if wish.jump else up.dot(thing.body.velocity)) - rising) + wish.velocity
        )

    return drive


def trial(seed: int, rate: int) -> list[Outcome]:
    draw = Random(seed)
    stage = Stage(draw.choice(["pixels", "metres"]), rate, handler=("begin", "pre_solve")[seed % 2])
    tops = furnish(stage, draw)
    mover, form = (
        draw.choice(["dynamic", "dynamic", "kinematic", "driven"]),
        draw.choice(["box", "figure", "capsule", "disc", "wheel"]),
    )
    if form != "wheel":  # Between its walks, that would roll down a hill.
        roughen(stage, draw, tops)
    options = {"drive": controller(stage)} if mover == "driven" else {}
    gait = stage.gait(
        draw.uniform(90, 220),
        jump=draw.uniform(45, 120),
        accel=draw.choice([math.inf, math.inf, 900]),
        **options,
    )
    kind = Body.KINEMATIC if mover == "kinematic" else Body.DYNAMIC
    agent = stage.actor(30, 0, gait, form=form, kind=kind, size=(24, 40), friction=draw.choice([0.3, 0.7, 1]))
    spots = [stage.at(draw.uniform(left, right), top + 5) for left, right, top in tops for _ in range(2)]
    outcomes = []
    for _ in range(PICKS):
        stage.frame()
        costs = PathDistance().values(agent, spots).tolist()
        if not (
            reachable := [(spot, cost) for spot, cost in zip(spots, costs, strict=True) if cost < math.inf]
        ):
            break
        spot, cost = draw.choice(reachable)
        walk, frames = stage.world.walk(agent, spot), rate * (10 + 4 * cost / gait.speed)
        while not walk.done and (frames := frames - 1) > 0:
            stage.frame()
        (x, _), (goal_x, goal_y) = stage.pixels(agent.position), stage.pixels(spot)
        for _ in range(rate // 3 if walk.arrived else 2 * rate):
            stage.frame()
        y = stage.pixels(agent.position)[1]  # A driven body has come up from its last landing by now.
        there, fell = walk.arrived and abs(x - goal_x) < 12 and -10 < y - goal_y < 45, y < BOTTOM
        outcomes.append(
            Outcome(mover, rate, "fell" if fell else "reached" if there else walk.reason or "ended elsewhere")
        )
        if fell:
            break
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="the number of the first level")
    args = parser.parse_args()
    tally: Counter[tuple[object, str]] = Counter()
    for seed in range(args.first, args.first + args.levels):
        for pick, outcome in (each for rate in RATES for each in enumerate(trial(seed, rate))):
            if outcome.result != "reached":
                print(f"level {seed}, pick {pick}: {outcome}")
            for group in (outcome.mover, f"{outcome.rate} steps a second", "all"):
                tally.update([(group, "picks"), (group, outcome.result)])
    for group in sorted({str(group) for group, _ in tally}):
        picks, reached = tally[group, "picks"], tally[group, "reached"]
        print(
            f"{group:>20}: {reached} of {picks} reached ({reached / picks:.2%}), {tally[group, 'fell']} fell out"
        )


if __name__ == "__main__":
    main()
