"""The crowd demo's AI time per frame, by part, beside `space.step` on the same frames.

python -m benchmarks.crowd [MAP] [--agents N] [--frames N]
"""

import argparse

import numpy as np

from demos import crowd
from demos.clock import DT
from demos.crowd.game import Timing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    crowd.add_arguments(parser)
    parser.add_argument("--frames", type=int, default=1800)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    game = crowd.game_from(args)
    timings, moving = [], []
    for frame in range(args.frames):
        timings.append(game.step(DT))
        if frame % 60 == 59:
            moving.append(sum(agent.body.velocity.length > 0.5 for agent in game.brains))

    print(
        f"{args.agents:,} agents, {len(game.space.shapes) - args.agents:,} walls, all {args.frames:,} frames"
    )
    print(f"{'ms':8} {'median':>7} {'99%':>7}")
    for part in (*Timing._fields, "ai"):
        median, tail = np.percentile([getattr(timing, part) * 1e3 for timing in timings], [50, 99])
        print(f"{part:8} {median:7.2f} {tail:7.2f}")
    print(
        f"longest wait for an answer {game.worst_wait:.2f} s; {np.median(moving or [0]):.0f} agents on the move"
    )
    print(game.world.stats)


if __name__ == "__main__":
    main()
