"""The crowd demo's time per frame, by part, beside the same demo in an earlier release.

    python -m benchmarks.crowd [MAP] [--agents N] [--frames N] [--against COMMIT]

Both tick every brain in every frame. They play in turns, so that the machine's moods touch both alike. It needs git.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.recipes import ROOT, checked_out
from demos import crowd
from demos.clock import DT
from demos.crowd.game import Timing

TURN = 300
"""Frames. The first turn, in which the brains wake, is not counted."""


def play(args: argparse.Namespace) -> None:
    """One turn for each line of input."""
    game = crowd.game_from(args)
    for _ in sys.stdin:
        timings = [game.step(DT) for _ in range(TURN)]
        moving = sum(agent.body.velocity.length > 0.5 for agent in game.brains)
        print(json.dumps([timings, moving, game.worst_wait]), flush=True)


def report(name: str, turns: list) -> float:
    """Returns the median frame."""
    timings, moving, waits = zip(*turns, strict=True)
    parts = np.concatenate(timings).T * 1e3
    rows = dict(zip(Timing._fields, parts, strict=True)) | {"frame": parts.sum(axis=0)}
    print(
        f"{name}: {np.median(moving):.0f} on the move; the longest wait for an answer was {waits[-1]:.2f} s"
    )
    print(f"  {'ms':8} {'median':>7} {'99%':>7}")
    for part, times in rows.items():
        print(f"  {part:8} {np.median(times):7.2f} {np.percentile(times, 99):7.2f}")
    median = np.median(rows["frame"])
    print(f"  The 99th percentile is {np.percentile(rows['frame'], 99) / median:.2f} times the median.")
    return median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    crowd.add_arguments(parser)
    parser.set_defaults(think_every=1)
    parser.add_argument("--frames", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--against", default="c739ab5", help="by default, release 0.1.0")
    parser.add_argument("--play", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.play:
        return play(args)
    command = [sys.executable, "-m", "benchmarks.crowd", "--play"]
    command += [str(Path(each).resolve()) if each == args.path else each for each in sys.argv[1:]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    games = [
        subprocess.Popen(command, cwd=root, env={**os.environ, "PYTHONPATH": str(root)}, **pipes)
        for root in (checked_out(args.against), ROOT)
    ]
    turns: list[list] = [[], []]
    for _ in range(2 + (args.frames - 1) // TURN):
        for game, played in zip(games, turns, strict=True):
            print(file=game.stdin, flush=True)
            played.append(json.loads(game.stdout.readline()))
    for game in games:
        game.communicate()
    then, now = report(args.against, turns[0][1:]), report("now", turns[1][1:])
    return print(f"The median frame takes {now / then:.3f} of the time that it took.")


if __name__ == "__main__":
    main()
