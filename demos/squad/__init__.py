"""Two teams fight in a cave. Seen from above, in metres, y down."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from demos.shell import Demo


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--aimless", action="store_true", help="the orange team picks random free spots and targets"
    )


def make(args: Namespace) -> Demo:
    from demos.squad.queries import AIMLESS, COOKBOOK
    from demos.squad.screen import SquadDemo

    return SquadDemo(args.seed, AIMLESS if args.aimless else COOKBOOK)
