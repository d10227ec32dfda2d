"""A thousand agents with sight, trees, cover and movement. Seen from above, in cells, y down."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from demos.crowd.game import THINK_EVERY, Game, level_for
from demos.maps import read_map
from eqs.base import checks

if TYPE_CHECKING:
    from demos.shell import Demo


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", help="a Moving AI .map file (default: a cave from the seed)")
    parser.add_argument("--agents", type=int, default=1000, help="how many (default: 1000)")
    parser.add_argument(
        "--think-every",
        type=int,
        default=THINK_EVERY,
        help=f"frames between a brain's ticks (default: {THINK_EVERY})",
    )


def game_from(args: Namespace) -> Game:
    agents, think_every = (
        checks.count("--agents", args.agents),
        checks.count("--think-every", args.think_every),
    )
    return Game(
        read_map(args.path) if args.path else level_for(agents, args.seed), agents, args.seed, think_every
    )


def make(args: Namespace) -> Demo:
    from demos.crowd.screen import CrowdDemo

    return CrowdDemo(game_from(args))
