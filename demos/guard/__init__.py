"""A guard shoots, jumps to cover, reloads and gives chase. Seen from the side, in metres, y up."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from demos.shell import Demo


def make(args: Namespace) -> Demo:
    from demos.guard.screen import GuardDemo

    return GuardDemo(args.seed)
