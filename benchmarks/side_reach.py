"""In random platform levels, is `PathDistance` too cautious? A brute-force search in pymunk says what can be reached.

From each place where a body has come to stand, copies of it walk and jump both ways at several speeds and heights.
Each holds its speed across, so it may slide up a wall or along a ceiling, which no route does.

python -m benchmarks.side_reach [--levels 1000]
"""

import argparse
import math
from itertools import product
from random import Random

import numpy as np
from pymunk import Body, ShapeFilter, batch

from benchmarks.platforms import GRAVITY, Stage, furnish
from eqs import PathDistance
from eqs.base.checks import Point

RATE = 60
CELL = 12
"""Places this near each other count as one."""
SPEEDS, HEIGHTS = (-1, -0.5, -0.2, 0.2, 0.5, 1), (0.45, 1)
"""As shares of the gait's."""
SIZE = (24, 40)


def tried_from(stage: Stage, places: list[Point], form: str, speed: float, jump: float) -> list[Point]:
    """Where all the moves from some places end. The stage is in pixels with y down."""
    moves = [*product(SPEEDS, HEIGHTS), *product(SPEEDS, [0])]
    bodies, wanted = [], []
    for (x, y), (share, height) in product(places, moves):
        bodies.append(body := stage.body(x, 0, form, size=SIZE, friction=0))
        # Less half a step's gravity, so that the stepped jump is as high as the gait's and no higher.
        rising = height and math.sqrt(2 * GRAVITY * jump * height) - GRAVITY / RATE / 2
        body.position, body.velocity = stage.at(x, y), stage.at(0, rising)
        for shape in body.shapes:
            shape.filter = ShapeFilter(group=1)
        wanted.append((body.id, share * speed, x, height))
    going, ends, buffer = dict(zip((row[0] for row in wanted), bodies, strict=True)), [], batch.Buffer()
    known = np.array(sorted(wanted))
    for step in range(2 * RATE):
        ids, places_now = read(stage, buffer, batch.BodyFields.POSITION)
        _, velocities = read(stage, buffer, batch.BodyFields.VELOCITY)
        rows = known[np.searchsorted(known[:, 0], ids).clip(max=len(known) - 1)]
        _, forces = read(stage, buffer, batch.BodyFields.FORCE, copy=False)
        forces[:, 0] = (rows[:, 1] - velocities[:, 0]) * RATE
        batch.set_space_bodies(stage.space, batch.BodyFields.FORCE, buffer)
        stage.space.step(1 / RATE)
        held_up = read(stage, buffer, batch.BodyFields.VELOCITY)
        after = dict(zip(held_up[0].tolist(), held_up[1][:, 1].tolist(), strict=True))
        moved = np.where(rows[:, 3] > 0, step > 3, np.abs(places_now[:, 0] - rows[:, 2]) > CELL * 0.75)
        for body_id, before, low in zip(
            ids[moved].tolist(),
            velocities[moved, 1].tolist(),
            (places_now[moved, 1] > 200).tolist(),
            strict=True,
        ):
            body = going.get(body_id)
            if body is not None and (
                low or (after[body_id] < before + 0.9 * GRAVITY / RATE and stands(body))
            ):
                ends += [] if low else [rested(stage, body)]
                stage.space.remove(going.pop(body_id), *body.shapes)
        if not going:
            break
    for body in going.values():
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


def stands(body: Body) -> bool:
    return bool(floor_contacts(body))


def rested(stage: Stage, body: Body) -> Point:
    x, y = stage.pixels(body.position)
    return x, y + max(floor_contacts(body))


def trial(seed: int) -> tuple[int, int]:
    """How many flat tops the search stood on, and how many of those `PathDistance` has a way to."""
    draw, stage = Random(seed), Stage()
    tops = furnish(stage, draw)
    form, speed, jump = (
        draw.choice(["box", "box", "capsule", "disc"]),
        draw.uniform(90, 220),
        draw.uniform(45, 120),
    )
    half = SIZE[form != "disc"] / 2
    stood = {(round(30 / CELL), round(half / CELL)): (30.0, half)}
    waiting = list(stood.values())
    while waiting:
        batch_of, waiting = waiting[:12], waiting[12:]
        for x, y in tried_from(stage, batch_of, form, speed, jump):
            if (cell := (round(x / CELL), round(y / CELL))) not in stood:
                stood[cell] = x, y
                waiting.append((x, y))
    agent, reached, called = stage.actor(30, 0, stage.gait(speed, jump=jump), form=form, size=SIZE), 0, 0
    for left, right, top in tops:
        if spots := [
            stage.at(x, y) for x, y in stood.values() if left <= x <= right and abs(y - half - top) < 1
        ]:
            reached += 1
            called += bool(np.isfinite(PathDistance().values(agent, spots)).any())
    return reached, called


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, default=1000)
    counts = np.array([trial(seed) for seed in range(parser.parse_args().levels)])
    reached, called = counts.sum(axis=0)
    print(
        f"{called} of the {reached} floors that the search reached are called reachable ({called / reached:.2%})"
    )
    print(f"levels in which some are not: {np.flatnonzero(counts[:, 1] < counts[:, 0]).tolist()}")


if __name__ == "__main__":
    main()
