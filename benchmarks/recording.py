"""What recording the stealth demo costs, and how soon a moment is shown: `python -m benchmarks.recording`."""

import argparse
import gc
import random
import statistics
import sys
import tempfile
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import pygame

from demos.clock import DT, FPS
from demos.stealth.game import Game
from eqs.view import Inspector
from physics_bridge import Recording

MOST_OVERHEAD = 0.2
MOST_MEGABYTES = 20
MOST_FRAMES = 10
WINDOW = (1400, 820)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = perf_counter()
    work(*arguments)
    return perf_counter() - began


def play(game: Game, frames: int) -> None:
    for _ in range(frames):
        game.step(DT)


def time_physics(game: Game, spent: list[float]) -> None:
    """So that it can be taken off the AI's time."""
    step = game.space.step
    game.space.step = lambda dt: spent.append(seconds(step, dt))


def overhead(path: Path, length: int) -> tuple[float, float]:
    """The AI's seconds without and with a recorder. The two games take turns, and so share the machine's moods."""
    games, totals = [Game(), Game()], [0.0, 0.0]
    physics: list[float] = []
    for game in games:
        time_physics(game, physics)
    gc.collect()  # What importing has left behind is neither game's.
    with games[1].world.record(path):
        for _ in range(length):
            for number, game in enumerate(games):
                physics.clear()
                totals[number] += seconds(play, game, FPS) - sum(physics)
    plain, recorded = ([thing.position for thing in game.world.things] for game in games)
    assert plain == recorded, "recording must change nothing"
    return totals[0], totals[1]


def memory(path: Path, length: int) -> list[int]:
    """The bytes that the recorder holds after each quarter."""
    game, held = Game(), []
    tracemalloc.start()
    with game.world.record(path):
        for _ in range(4):
            play(game, length * FPS // 4)
            ours = tracemalloc.take_snapshot().filter_traces([tracemalloc.Filter(True, "*/recording/*")])
            held.append(sum(each.size for each in ours.statistics("filename")))
    tracemalloc.stop()
    return held


def seeking(path: Path) -> tuple[float, list[float]]:
    """The seconds of one of the inspector's frames; and of opening the file, going to a moment and drawing it."""
    surface, length = pygame.Surface(WINDOW, depth=32), len(Recording(path).times)
    inspector = Inspector.replay(Recording(path))
    frame = statistics.median(seconds(inspector.draw_alone, surface) for _ in range(30))

    def show(moment: int) -> None:
        Inspector.replay(Recording(path), moment=moment).draw_alone(surface)

    times = []
    for moment in random.Random(0).sample(range(length), 20):
        gc.collect()  # Or a full collection of all that numba has made would fall into some of them.
        times.append(seconds(show, moment))
    return frame, times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="of game time")
    parser.add_argument("--memory", action="store_true", help="also trace the memory, which is slow")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "fight.eqs")
        overhead(path, 30)  # To load every kernel.
        plain, recorded = overhead(path, options.seconds)
        megabytes, added = path.stat().st_size / 1e6, recorded / plain - 1
        print(f"{Recording(path)}, {megabytes:.1f} MB")
        print(f"the AI takes {plain:.2f} s, and {recorded:.2f} s while recorded: {added:+.0%}")
        frame, shows = seeking(path)
        typical, worst = statistics.median(shows), max(shows)
        print(f"opening and showing a moment: {typical * 1e3:.0f} ms, at worst {worst * 1e3:.0f} ms")
        print(f"that is {typical / frame:.1f} and {worst / frame:.1f} frames of {frame * 1e3:.1f} ms")
        if options.memory:
            print(
                "held after each quarter:",
                *(f"{size / 1e3:.0f} kB" for size in memory(path, options.seconds)),
            )
    return int(added > MOST_OVERHEAD or megabytes > MOST_MEGABYTES or worst > MOST_FRAMES * frame)


if __name__ == "__main__":
    sys.exit(main())
