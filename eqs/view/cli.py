"""The `eqs-inspect` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pygame

from eqs.view.inspector.inspector import WINDOW, Inspector
from eqs.view.inspector.scene import told
from eqs.view.picture import write_png


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="eqs-inspect",
        description="Inspect a Python file's `world` and queries. Saving the file reloads it.",
    )
    parser.add_argument("file", type=Path, metavar="FILE.py")
    parser.add_argument("--y", choices=("up", "down"), help="by default up, if gravity pulls toward -y")
    parser.add_argument(
        "--png", type=Path, metavar="PATH", help="save the first frame there, and open no window"
    )
    options = parser.parse_args(arguments)
    if not options.file.is_file():
        parser.error(f"there is no file {options.file}")
    try:
        inspector = Inspector.open(options.file, y_up=None if options.y is None else options.y == "up")
    except Exception as error:
        parser.exit(1, f"eqs-inspect: {told(error)}\n")
    if options.png is not None:
        surface = pygame.Surface(WINDOW, depth=32)
        inspector.draw_alone(surface)
        try:
            write_png(surface, options.png)
        except OSError as error:
            parser.exit(1, f"eqs-inspect: cannot write {options.png}: {error.strerror}\n")
        if inspector.errors:
            parser.exit(1, f"eqs-inspect: {inspector.errors[0]}\n")
        return
    pygame.display.init()
    if pygame.display.get_driver() in ("dummy", "offscreen"):
        parser.exit(1, "eqs-inspect: there is no display to open a window on; --png PATH saves a picture\n")
    inspector.run()
