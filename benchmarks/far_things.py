"""What one agent's jobs cost when a thousand doors, links, actors or claims lie far away. They should cost the same.

python -m benchmarks.far_things [--count N]
"""

import argparse
import math
from collections.abc import Callable
from statistics import median
from time import perf_counter

from pymunk import BB, Body, Circle, Poly, Space

import eqs as q
from physics_bridge import PymunkWorld

DT = 1 / 60
GAIT = q.Gait(3, jump=1.6, uses={"door": print, "ladder": print})
WALKS = q.EnvQuery(q.Row(q.Agent, 8, 1)).score(q.PathDistance(limit=12), q.Score.lower())
COVER = q.EnvQuery(q.CoverSpots((-8, 0.4), q.Agent, 8, 0.5, 1)).claiming(1)
PICKUPS = q.EnvQuery(q.Nearby("pickup", q.Agent, 12))
APART = q.EnvQuery(q.Row(q.Agent, 8, 1)).score(q.Count(q.Allies(), within=3), q.Score.lower())


class Yard:
    """A floor with low walls on it, an agent, and a door behind that."""

    def __init__(self, gravity: float) -> None:
        self.space = Space()
        self.space.gravity, self.space.collision_slop = (0, -gravity), 0.01
        self.world = PymunkWorld(self.space)
        for sides in (-50, -2, 150, 0), *((x, 0, x + 1, 1) for x in range(5, 140, 10)):
            self.box(*sides)
        self.agent, self.door = self.actor(0, 0), self.prop(-30, 0, "door")
        self.prop(-5, 9, "pickup")

    def box(self, *sides: float) -> None:
        self.space.add(Poly.create_box_bb(self.space.static_body, BB(*sides)))

    def actor(self, x: float, y: float) -> q.Thing:
        body = Body(1, math.inf)
        body.position = x, y + 0.4
        self.space.add(body, Circle(body, 0.4))
        return self.world.add(body, team="guards", gait=GAIT)

    def prop(self, x: float, y: float, tag: str) -> q.Thing:
        body = Body(body_type=Body.STATIC)
        body.position = x, y + 0.5
        self.space.add(body, Poly.create_box(body, (1, 1)))
        return self.world.add(body, tags=[tag])

    def jobs(self) -> dict[str, Callable[[], object]]:
        agent, door = self.agent, self.door
        (leaf,) = door.body.shapes

        def path() -> object:
            return self.world.path(agent, (8, 0.4))

        return {
            "path": path,
            "door, path": lambda: (setattr(leaf, "sensor", not leaf.sensor), path()),
            "tag, path": lambda: (setattr(door, "tags", door.tags ^ {"painted"}), path()),
            "PathDistance": lambda: WALKS.run(agent),
            "claiming": lambda: COVER.run(agent),
            "Nearby": lambda: PICKUPS.run(agent),
            "Allies": lambda: APART.run(agent),
        }

    def time(self, job: Callable[[], object]) -> float:
        """In microseconds, once the world has caught up with a step."""
        self.space.step(DT)
        self.world.update(DT)
        self.world.refresh()
        began = perf_counter()
        job()
        return (perf_counter() - began) * 1e6


FAR_AWAY: dict[str, Callable[[Yard, float, float], object]] = {
    "floors alone": lambda *_: None,
    "doors": lambda yard, x, y: yard.prop(x, y, "door"),
    "links": lambda yard, x, y: yard.world.link((x - 1, y + 0.5), (x + 1, y + 0.5), "ladder"),
    "pickups": lambda yard, x, y: yard.prop(x, y, "pickup"),
    "allies": Yard.actor,
    "claims": lambda yard, x, y: q.EnvQuery(q.Places((x, y))).claiming(1).run(yard.actor(x, y)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    count = parser.parse_args().count
    for view, gravity in ("from above", 0), ("from the side", 20):
        bare = Yard(gravity)
        print(f"{view + ', times as long':30}" + "".join(f"{name:>14}" for name in bare.jobs()))
        for name, add in FAR_AWAY.items():
            yard = Yard(gravity)
            for x, y in ((500 + i % 40 * 5, 500 + i // 40 * 5) for i in range(count)):
                yard.box(x - 2, y - 1, x + 2, y)
                add(yard, x, y)
            pairs = zip(yard.jobs().values(), bare.jobs().values(), strict=True)
            ratios = (median(yard.time(job) / bare.time(alone) for _ in range(41)) for job, alone in pairs)
            print(f"{name:30}" + "".join(f"{ratio:14.1f}" for ratio in ratios), flush=True)


if __name__ == "__main__":
    main()
