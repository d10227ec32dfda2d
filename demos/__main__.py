"""Small games that use the library."""

import argparse
import importlib
import math
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # So that a packager finds them.
    from demos import crowd, guard, map, squad, stealth  # noqa: F401

DEMOS = {
    "guard": "a guard picks a target, runs dry and takes cover, seen from the side",
    "map": "a cover query on a Moving AI level",
    "stealth": "a dozen guards hear, see, alert each other, fight and search",
    "squad": "two teams fight in a cave",
    "crowd": "a thousand agents",
}
"""Each is a package `demos.<name>` with two functions.

`add_arguments(parser)`, which may be left out, adds its own arguments. `make(args)` returns a
`demos.shell.Demo`, and raises `ValueError` or `OSError` for input that it cannot use. Only `make` imports
the part that draws, so that the game itself runs without pygame.
"""


def seconds(text: str) -> float:
    value = float(text)
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"must be finite and at least 0, not {text}")
    return value


def seed(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError(f"must be at least 0, not {text}")
    return int(text)


def picture(text: str) -> Path:
    path = Path(text)
    if path.suffix.lower() != ".png":
        raise argparse.ArgumentTypeError(f"must end in .png, not {text!r}")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {str(path.parent)!r}")
    return path


def shared_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m demos",
        description=__doc__,
        epilog="demos:\n" + "\n".join(f"  {name:9}{about}" for name, about in DEMOS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
        allow_abbrev=False,
    )
    parser.add_argument("--headless", action="store_true", help="play with no window, and save a picture")
    parser.add_argument("--seconds", type=seconds, help="stop after this much game time")
    parser.add_argument("--seed", type=seed, default=0, help="the seed of all random numbers (default: 0)")
    parser.add_argument("--picture", type=picture, help="where to save the last frame (headless: DEMO.png)")
    parser.add_argument("--record", type=Path, metavar="FILE.eqs", help="record the AI, for eqs-inspect")
    return parser


def main(argv: list[str] | None = None) -> None:
    # The name decides which further arguments there are, so it is found first.
    parser = shared_parser()
    name = next((word for word in parser.parse_known_args(argv)[1] if word in DEMOS), None)
    parser.add_argument("demo", nargs=None if name else "?", choices=DEMOS, help="(default: guard)")
    name = name or "guard"
    parser.add_argument("-h", "--help", action="help", help="show this, with the named demo's own arguments")
    package = importlib.import_module(f"demos.{name}")
    if hasattr(package, "add_arguments"):
        package.add_arguments(parser)
    args = parser.parse_intermixed_args(argv)

    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        from demos import shell
        from eqs.view.inspector.inspector import has_display
    except ModuleNotFoundError as error:
        sys.exit(f'{error}. Install what the demos need with: pip install ".[view]"')
    try:
        demo = package.make(args)
        recorder = demo.game.world.record(args.record) if args.record else None
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog} {name}: {error}")

    if args.headless or not has_display():
        frame, path = shell.play_headless(demo, args.seconds), args.picture or Path(f"{name}.png")
    else:
        frame, path = shell.play_in_window(demo, name, args.seconds), args.picture
    if recorder:
        recorder.close()
    if path:
        try:
            shell.save(frame, path)
        except OSError as error:
            sys.exit(f"{parser.prog} {name}: {error}")


if __name__ == "__main__":
    main()
