"""Each of the squad's recipes against a random choice in its place: `python -m benchmarks.squad [RECIPE ...]`.

The teams share the tree, the rifle, the senses and the other recipes. Each cave is fought from both sides.
"""

import argparse
import math
import sys
from collections import Counter

from demos.clock import DT
from demos.squad.game import TEAMS, Game
from demos.squad.queries import AIMLESS, COOKBOOK, Tactics

FIRST_SEED = 1000  # The recipes were tuned on caves below 500.
TIME_LIMIT = 90
AIM = 0.58


def fight(seed: int, ours: str, theirs: Tactics) -> str:
    """Only a wipe-out is a win."""
    blue, orange = (COOKBOOK if team == ours else theirs for team in TEAMS)
    game = Game(seed, blue, orange)
    while len(game.teams_left) > 1 and game.world.time < TIME_LIMIT:
        game.step(DT)
    if len(game.teams_left) != 1:
        return "drawn"
    return "won" if ours in game.teams_left else "lost"


def interval(wins: int, fights: int, z: float = 1.96) -> tuple[float, float]:
    """Wilson's, at 95%."""
    middle, spread = wins + z * z / 2, z * math.sqrt(wins * (fights - wins) / fights + z * z / 4)
    return (middle - spread) / (fights + z * z), (middle + spread) / (fights + z * z)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "recipes", nargs="*", default=Tactics._fields, help=f"of {', '.join(Tactics._fields)} and all"
    )
    parser.add_argument("--caves", type=int, default=200, help="two fights in each (default: 200)")
    options, short = parser.parse_args(), False
    if unknown := set(options.recipes) - {*Tactics._fields, "all"}:
        parser.error(f"there is no recipe {unknown.pop()!r}")
    for recipe in options.recipes:
        theirs = AIMLESS if recipe == "all" else COOKBOOK._replace(**{recipe: getattr(AIMLESS, recipe)})
        seeds = range(FIRST_SEED, FIRST_SEED + options.caves)
        outcomes = Counter(fight(seed, ours, theirs) for seed in seeds for ours in TEAMS)
        rate, (low, high) = outcomes["won"] / outcomes.total(), interval(outcomes["won"], outcomes.total())
        counts = ", ".join(f"{each} {outcomes[each]}" for each in ("won", "lost", "drawn"))
        print(
            f"{recipe:9}{counts}: {rate:.1%} ({low:.1%} to {high:.1%}){'  short' * (rate < AIM)}", flush=True
        )
        short |= rate < AIM
    return int(short)


if __name__ == "__main__":
    sys.exit(main())
