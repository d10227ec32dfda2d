"""Walkers beside RVO2 (pip install pyrvo) on the same scenes.

python -m benchmarks.walkers [--seed N] [WORD...]

Discs of radius 0.4 at speed 3, 60 frames a second, every brain ticked in every frame. The sides take turns, half a
second of game at a time. A frame's time counts while at least 90% still walk: for us the step, the update and
the ticks; for RVO2 its step and the Python that sets preferred velocities. Arriving is coming within 0.4, at the
first try. Exits 1 unless, for dynamic and kinematic bodies alike, a frame takes at most half of RVO2's time, all
arrive where the time allows, their median time is at most 1.1 times RVO2's, and no overlap is deeper than 12%.
"""

import argparse
import math
import random
import sys
from time import perf_counter

import numpy as np
import pymunk
import pyrvo

from behavior import Brain, MoveTo, Status
from physics_bridge import PymunkWorld

R, SPEED, DT, CHUNK = 0.4, 3.0, 1 / 60, 30


class Ours:
    def __init__(self, trips, walls, kind):
        self.name, self.space = f"MoveTo {kind}", pymunk.Space()
        self.space.collision_slop = 0.01
        self.space.add(*(pymunk.Poly(self.space.static_body, wall) for wall in walls))
        self.world, self.bodies, self.walking = PymunkWorld(self.space), [], {}
        tree = MoveTo("goal", SPEED, within=R)
        for i, (start, goal) in enumerate(trips):
            body = (
                pymunk.Body(1, math.inf)
                if kind == "dynamic"
                else pymunk.Body(body_type=pymunk.Body.KINEMATIC)
            )
            body.position = start
            self.space.add(body, pymunk.Circle(body, R))
            self.bodies.append(body)
            self.walking[i] = Brain(tree, self.world.add(body, team="all"))
            self.walking[i].board["goal"] = goal
        self.arrived = {}

    def frame(self, now):
        t0 = perf_counter()
        self.space.step(DT)
        self.world.update(DT)
        running = Status.RUNNING
        ended = [
            (i, status) for i, brain in self.walking.items() if (status := brain.tick(DT)) is not running
        ]
        t2 = perf_counter()
        for i, status in ended:
            if status is Status.SUCCESS:
                self.arrived[i] = now
            del self.walking[i]
        return t2 - t0

    def positions(self):
        return np.array([body.position for body in self.bodies])


class Rvo:
    """Ten neighbours within 5 m, or more for a long horizon. It has no planner, so it is told of the doorway."""

    def __init__(self, trips, walls, horizon):
        self.name = f"RVO2 horizon {horizon:g}"
        self.sim = pyrvo.RVOSimulator(DT, max(5.0, 3 * horizon), 10, horizon, 0.3, R, SPEED)
        for wall in walls:
            self.sim.add_obstacle(wall)
        self.sim.process_obstacles()
        for start, _ in trips:
            self.sim.add_agent(start)
        self.goals, self.door, self.arrived = [goal for _, goal in trips], bool(walls), {}
        rng = random.Random(1)  # RVO2's own examples add such noise, against deadlock by symmetry.
        self.noise = [(rng.uniform(-0.01, 0.01), rng.uniform(-0.01, 0.01)) for _ in trips]

    def frame(self, now):
        sim, t0 = self.sim, perf_counter()
        for i, (gx, gy) in enumerate(self.goals):
            x, y = sim.get_agent_position(i).to_tuple()
            if self.door and x < 0.5:
                gx, gy = (1.5, y) if abs(y) < 0.75 else (-0.7, 0.0)
            elif math.hypot(gx - x, gy - y) <= R:
                self.arrived.setdefault(i, now)
                sim.set_agent_pref_velocity(i, (0.0, 0.0))
                continue
            k, (nx, ny) = SPEED / math.hypot(gx - x, gy - y), self.noise[i]
            sim.set_agent_pref_velocity(i, ((gx - x) * k + nx, (gy - y) * k + ny))
        sim.do_step()
        return perf_counter() - t0

    def positions(self):
        return np.array([self.sim.get_agent_position(i).to_tuple() for i in range(len(self.goals))])


def box(x0, y0, x1, y1):
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def scenes(seed):
    """By name: the trips, the walls, the seconds to play, and whether all must arrive by then."""
    rng = random.Random(seed)

    def near(x, y):
        return x + rng.uniform(-0.1, 0.1), y + rng.uniform(-0.1, 0.1)

    def field(pitch, seconds):
        starts = [near(pitch * (i % 32), pitch * (i // 32)) for i in range(1000)]

        def far(start):
            return next(
                goal for goal in iter(lambda: rng.choice(starts), None) if math.dist(start, goal) > 32
            )

        return [(s, far(s)) for s in starts], [], seconds, False

    def circle(n):
        ring = [pymunk.Vec2d(n / 4, 0).rotated(k * math.tau / n) for k in range(n)]
        return [(near(*p), tuple(-p)) for p in ring], [], 20 + n // 4, True

    block = [(2.0 * c, 2.0 * r - 9) for c in range(10) for r in range(10)]
    east = [(near(x - 30, y), (x + 12, y)) for x, y in block]
    return {
        "field1000 (25 m2 each)": field(5, 6),
        "dense1000 (4 m2 each)": field(2, 4),
        "circle100": circle(100),
        "crossing 2x100": (east + [(near(y, x - 30), (y, x + 12)) for x, y in block], [], 45, True),
        "head-on 2x100": (east + [(near(30 - x, y), (-x - 12, y)) for x, y in block], [], 45, True),
        "doorway100 (2.4 wide)": (
            [(near(x - 22, y), (x + 8, y)) for x, y in block],
            [box(-0.25, 1.2, 0.25, 60), box(-0.25, -60, 0.25, -1.2)],
            45,
            True,
        ),
    }


def play(trips, walls, seconds):
    sides = [
        Rvo(trips, walls, 1 if len(trips) > 500 else 2),
        Ours(trips, walls, "dynamic"),
        Ours(trips, walls, "kinematic"),
    ]
    for side in sides:
        side.costs, side.deepest = [], 0.0
    upper = np.triu_indices(len(trips), 1)
    for chunk in range(int(seconds / DT / CHUNK)):
        for side in (side for side in sides if len(side.arrived) < len(trips)):
            cost = sum(side.frame((chunk * CHUNK + k) * DT) for k in range(CHUNK))
            z = side.positions() @ (1, 1j)
            side.deepest = max(side.deepest, 1 - abs(z[upper[0]] - z[upper[1]]).min() / (2 * R))
            if len(side.arrived) <= 0.1 * len(trips):
                side.costs.append(cost / CHUNK)
    for side in sides:
        side.cost, side.median = np.median(side.costs), np.median(list(side.arrived.values()) or [math.inf])
    return sides


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("words", nargs="*")
    options, short = parser.parse_args(), []
    play([((0, 0), (3, 0)), ((3, 0), (0, 0))], [], 2)
    for name, (trips, walls, seconds, ends) in scenes(options.seed).items():
        if options.words and not any(word in name for word in options.words):
            continue
        sides = play(trips, walls, seconds)
        peer = sides[0]
        for side in sides:
            ratio, share = peer.cost / side.cost, len(side.arrived) / len(trips)
            late = ends and (share < 1 or side.median > 1.1 * peer.median)
            arrivals = f"  {share:4.0%} arrive, median {side.median:4.1f} s" if ends else ""
            print(
                f"{name:24}{side.name:17}{side.cost * 1e3:6.2f} ms {ratio:5.2f}x",
                f" overlap {side.deepest:3.0%}{arrivals}",
                flush=True,
            )
            if side is not peer:
                short.append(bool(ratio < 2 or late or side.deepest > 0.12))
    print(f"{sum(short)} of {len(short)} cases fall short")
    sys.exit(any(short))
