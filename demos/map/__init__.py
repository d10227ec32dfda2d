"""A cover query on a Moving AI level. Seen from above, in cells, y down."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from demos.maps import read_map

if TYPE_CHECKING:
    from demos.shell import Demo


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", help="a Moving AI .map file")


def make(args: Namespace) -> Demo:
    from demos.map.screen import MapDemo

    return MapDemo(read_map(args.path), args.seed)
