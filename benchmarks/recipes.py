"""The squad's queries and plain paths, beside the same in an earlier release.

    python -m benchmarks.recipes [--seed N] [--against COMMIT]

Nobody writes these by hand, so the yardstick is our own past. Both sides run that commit's queries. It needs git.
"""

import argparse
import json
import math
import os
import runpy
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import gettempdir
from time import perf_counter

from pymunk import Segment, Vec2d

from benchmarks.scatter import RADIUS, Level
from eqs import Sight
from physics_bridge import PymunkWorld

ROOT = Path(__file__).parent.parent
GUARDS = 200


def measure(queries_file: str, seed: int) -> dict[str, float]:
    """Microseconds for one agent or one path."""
    level, guards, times = Level(2_000, seed), [], {}
    world = PymunkWorld(level.space)
    for _ in range(GUARDS):
        guard, foe = level.add_agent(), level.add_agent()
        foe.position = level.in_sight_of(guard, 8)
        guards.append(world.add(guard, team="guards", senses=[Sight(range=12, fov=math.tau)]))
        world.add(foe, team="foes")
    world.update(1 / 60)

    def timed(job: Callable[[], object], count: int) -> float:
        for guard in guards:
            guard.body.position += level.random.gauss(0, 0.01), level.random.gauss(0, 0.01)
        began = perf_counter()
        job()
        return (perf_counter() - began) / count * 1e6

    def paths(ends: list[tuple[Vec2d, Vec2d]]) -> float:
        return timed(lambda: [world.path(start, goal, radius=RADIUS) for start, goal in ends], len(ends))

    world.path(guards[0], guards[1])  # Loads the kernels.
    times["a new short path"] = paths(
        [(each.position, Vec2d(*level.threat_to(each.body))) for each in guards]
    )
    times["a new long path"] = paths([(level.free_point(), level.free_point()) for _ in range(50)])
    queries = runpy.run_path(queries_file)
    for name in ("cover_with_shot", "flank", "flee", "target"):
        query = queries[name]
        times[f"{name}, alone"] = min(
            timed(lambda q=query: list(map(q.run, guards)), GUARDS) for _ in range(4)
        )
        times[f"{name}, batched"] = min(timed(lambda q=query: q.run_many(guards), GUARDS) for _ in range(4))
    corners = [Vec2d(-20, -20) + Vec2d(3, 0).rotated(k * math.tau / 3) for k in range(3)]
    level.space.add(*(Segment(level.space.static_body, corners[k - 1], corners[k], 0.1) for k in range(3)))
    times["no path into a pen"] = paths([(guard.position, Vec2d(-20, -20)) for guard in guards[:5]])
    return times


def checked_out(commit: str) -> Path:
    """Kept between runs, with its compiled kernels. It gets today's benchmarks."""
    folder = Path(gettempdir(), f"pymunk-eqs-{commit}")
    if not folder.exists():
        archive = folder.with_suffix(".zip")
        subprocess.run(["git", "archive", "-o", archive, commit], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, folder)
    shutil.copytree(ROOT / "benchmarks", folder / "benchmarks", dirs_exist_ok=True)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--against", default="c739ab5", help="by default, release 0.1.0")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.measure:
        return print(json.dumps(measure(args.measure, args.seed)))
    earlier = checked_out(args.against)
    command = [sys.executable, "-m", "benchmarks.recipes", "--seed", str(args.seed)]
    command += ["--measure", str(earlier / "demos" / "squad" / "queries.py")]
    turns = [
        json.loads(subprocess.check_output(command, cwd=root, env={**os.environ, "PYTHONPATH": str(root)}))
        for root in (earlier, ROOT) * 2
    ]
    print(f"{'us':28}{args.against:>10}{'now':>10}{'ratio':>9}")
    for name in turns[0]:
        then, now = (min(turn[name] for turn in turns[side::2]) for side in (0, 1))
        print(f"{name:28}{then:10.1f}{now:10.1f}{then / now:8.1f}x")
    return None


if __name__ == "__main__":
    main()
