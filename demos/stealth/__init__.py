"""A dozen guards hear, see, alert each other, fight and search. Seen from above, in pixels, y down."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from demos.shell import Demo


def make(args: Namespace) -> Demo:
    from demos.stealth.screen import StealthDemo

    return StealthDemo(args.seed)
