"""A thousand agents with sight, trees, cover and movement. Seen from above, in cells, y down."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from demos.crowd.game import Game, level_for
from demos.maps import read_map

if TYPE_CHECKING:
    from demos.shell import Demo


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", help="a Moving AI .map file (default: a cave from the seed)")
    parser.add_argument("--agents", type=int, default=1000, help="how many (default: 1000)")


def game_from(args: Namespace) -> Game:
    if args.agents < 1:
        raise ValueError(f"--agents must be at least 1, not {args.agents}")
    return Game(
        read_map(args.path) if args.path else level_for(args.agents, args.seed), args.agents, args.seed
    )


def make(args: Namespace) -> Demo:
    from demos.crowd.screen import CrowdDemo

    return CrowdDemo(game_from(args))
