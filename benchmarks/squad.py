"""The cookbook's queries against random free spots, on both sides of 100 caves: `python -m benchmarks.squad`."""

import sys
from collections import Counter

from demos.clock import DT
from demos.squad.game import TEAMS, Game
from demos.squad.queries import AIMLESS, COOKBOOK

SEEDS = 100
TIME_LIMIT = 90
TARGET = 0.8


def fight(seed: int, ours: str) -> str:
    """The teams share the tree, the rifle, the senses and the choice of target. Only a wipe-out is a win."""
    blue, orange = (COOKBOOK if team == ours else AIMLESS for team in TEAMS)
    game = Game(seed, blue, orange)
    while len(game.teams_left) > 1 and game.world.time < TIME_LIMIT:
        game.step(DT)
    if len(game.teams_left) != 1:
        return "drawn"
    return "won" if ours in game.teams_left else "lost"


def main() -> int:
    wins = 0
    for ours in TEAMS:
        outcomes = Counter(fight(seed, ours) for seed in range(SEEDS))
        print(f"as {ours:8}" + ", ".join(f"{each} {outcomes[each]}" for each in ("won", "lost", "drawn")))
        wins += outcomes["won"]
    rate = wins / (SEEDS * len(TEAMS))
    print(f"win rate {rate:.1%} of {SEEDS * len(TEAMS)} fights")
    return 0 if rate >= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
