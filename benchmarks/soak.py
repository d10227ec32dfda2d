"""A long run of the crowd demo, with its spawns and deaths: memory and frame time should stay flat.

python -m benchmarks.soak [MAP] [--agents N] [--frames N]
"""

import argparse
import gc
import math
import sys
from statistics import median

from demos import crowd
from demos.clock import DT

STRETCHES = 10


def peak_megabytes() -> float:
    """NaN on Windows, where the count of objects has to do."""
    if sys.platform == "win32":
        return math.nan
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    crowd.add_arguments(parser)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    game, frames = crowd.game_from(args), args.frames // STRETCHES
    print(f"{'frames':>8}{'spawned':>9}{'AI ms':>8}{'objects':>10}{'peak MB':>9}")
    for stretch in range(1, STRETCHES + 1):
        ai = median(game.step(DT).ai for _ in range(frames))
        gc.collect()
        spawned = game.world.things[-1].order + 1
        print(
            f"{stretch * frames:8,}{spawned:9,}{ai * 1e3:8.2f}{len(gc.get_objects()):10,}{peak_megabytes():9.0f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
