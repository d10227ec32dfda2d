"""In random platform levels, is `PathDistance` too cautious? A brute-force search in pymunk says what can be reached.

From each place where a body has come to stand, copies of it walk and jump both ways at several speeds and heights.
Each holds its speed across, with a force of up to its weight, so it may slide
up a wall or along a ceiling, which no route does.

python -m benchmarks.side_reach [--levels 1000]
"""

import argparse
import math
from itertools import compress, product
from random import Random
from typing import NamedTuple

import numpy as np
from pymunk import Body, ShapeFilter, batch

from benchmarks.platforms import GRAVITY, Stage, furnish
from eqs import Clearance, PathDistance
from eqs.base.checks import Point

RATE = 60
CELL = 12
"""Places this near each other count as one."""
SPEEDS, HEIGHTS = (-1, -0.5, -0.2, 0.2, 0.5, 1), (0, 0.45, 1)
"""As shares of the gait's."""
SIZE = (24, 40)


class Move(NamedTuple):
    start: Point
    speed: float
    height: float
    """Of its jump, or 0 if it walks."""


def play(stage: Stage, moves: list[Move], form: str) -> dict[Point, Move]:
    """Where each move ends on a floor. The stage is in pixels with y down."""
    going, ends, buffer = {}, {}, batch.Buffer()
    for move in moves:
        body = stage.body(0, 0, form, size=SIZE, friction=0)
        # Less half a step's gravity, so that the stepped jump is as high as it should be and no higher.
        rising = move.height and math.sqrt(2 * GRAVITY * move.height) - GRAVITY / RATE / 2
        body.position, body.velocity = stage.at(*move.start), stage.at(move.speed, rising)
        for shape in body.shapes:
            shape.filter = ShapeFilter(group=1)
        going[body.id] = body, move
    known = np.array(
        sorted((key, move.speed, move.start[0], move.height) for key, (_, move) in going.items())
    )
    for step in range(2 * RATE):
        ids, places = read(stage, buffer, batch.BodyFields.POSITION)
        before = read(stage, buffer, batch.BodyFields.VELOCITY)[1]
        _, speeds, starts, heights = known[np.searchsorted(known[:, 0], ids).clip(max=len(known) - 1)].T
        forces = read(stage, buffer, batch.BodyFields.FORCE, copy=False)[1]
        forces[:, 0] = np.clip((speeds - before[:, 0]) * RATE, -GRAVITY, GRAVITY)
        batch.set_space_bodies(stage.space, batch.BodyFields.FORCE, buffer)
        stage.space.step(1 / RATE)
        held = read(stage, buffer, batch.BodyFields.VELOCITY)[1][:, 1] < before[:, 1] + 0.9 * GRAVITY / RATE
        moved = np.where(heights > 0, step > 3, np.abs(places[:, 0] - starts) > 0.75 * CELL)
        for key in ids[(held & moved) | (places[:, 1] > 200)].tolist():
            body, move = going.get(key, (None, None))
            if (
                body is not None
                and move is not None
                and ((depths := floor_contacts(body)) or body.position.y > 200)
            ):
                x, y = stage.pixels(body.position)
                # A round body may be pressed up over a corner, onto a floor that is higher than it jumped.
                if depths and y + max(depths) - move.start[1] <= max(move.height, CELL):
                    ends[x, y + max(depths)] = move
                stage.space.remove(going.pop(key)[0], *body.shapes)
        if not going:
            break
    for body, _ in going.values():
        stage.space.remove(body, *body.shapes)
    return ends


def read(
    stage: Stage, buffer: batch.Buffer, field: batch.BodyFields, copy: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    buffer.clear()
    batch.get_space_bodies(stage.space, batch.BodyFields.BODY_ID | field, buffer)
    floats = np.frombuffer(buffer.float_buf()).reshape(-1, 2)
    return np.frombuffer(buffer.int_buf(), np.int64).copy(), floats.copy() if copy else floats


def floor_contacts(body: Body) -> list[float]:
    """How deep it lies in each floor that holds it up."""
    depths: list[float] = []
    body.each_arbiter(
        lambda arbiter: depths.extend(
            abs(point.distance)
            for point in arbiter.contact_point_set.points
            if arbiter.normal.y > 0.8 and arbiter.total_impulse.y < 0
        )
    )
    return depths


def trial(seed: int) -> tuple[int, int, list[str]]:
    """How many flat tops the search stood on, how many of those `PathDistance` has a way to, and what it missed."""
    draw, stage = Random(seed), Stage()
    tops = furnish(stage, draw)
    form, speed, jump = (
        draw.choice(["box", "box", "capsule", "disc"]),
        draw.uniform(90, 220),
        draw.uniform(45, 120),
    )
    half = SIZE[form != "disc"] / 2
    cells, waiting, stood = set(), [(30.0, half)], {}
    while waiting:
        starts, waiting = waiting[:12], waiting[12:]
        moves = [
            Move(at, share * speed, height * jump) for at, share, height in product(starts, SPEEDS, HEIGHTS)
        ]
        for (x, y), move in play(stage, moves, form).items():
            if (cell := (round(x / CELL), round(y / CELL))) not in cells:
                cells.add(cell)
                waiting.append((x, y))
                stood[x, y] = move
    agent = stage.actor(30, 0, stage.gait(speed, jump=jump), form=form, size=SIZE)
    # In the step in which it lands, a body may be deep in a wall.
    fitting = list(compress(stood, Clearance().values(agent, [stage.at(*spot) for spot in stood])))
    reached, missed = 0, []
    for left, right, top in tops:
        if spots := [(x, y) for x, y in fitting if left <= x <= right and abs(y - half - top) < 1]:
            reached += 1
            if np.isnan(PathDistance().values(agent, [stage.at(*spot) for spot in spots])).all():
                missed.append(spots[0])
    numbers = (np.round([*stood[spot].start, *stood[spot][1:], *spot], 1).tolist() for spot in missed)
    lines = ["({}, {}) at {} with a jump of {} to ({}, {})".format(*each) for each in numbers]
    return reached, reached - len(missed), [f"{form}, from {line}" for line in lines]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, default=1000)
    parser.add_argument(
        "--misses", action="store_true", help="list the move that found each floor that was missed"
    )
    args, reached, called = parser.parse_args(), 0, 0
    for seed in range(args.levels):
        here, promised, misses = trial(seed)
        reached, called = reached + here, called + promised
        for miss in misses if args.misses else ():
            print(f"level {seed}: {miss}")
    print(
        f"{called} of the {reached} floors that the search reached are called reachable ({called / reached:.2%})"
    )


if __name__ == "__main__":
    main()
