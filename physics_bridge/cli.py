"""The `eqs-inspect` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from eqs.view.inspector.inspector import Inspector, has_display
from eqs.view.inspector.setup import describe_error
from physics_bridge.recording.recording import Recording


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="eqs-inspect",
        description="Inspect a Python file's `world` and queries, or a recording. Given both, the file's queries "
        "run on the recorded moments. Saving the file reloads it.",
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="a Python file, or a recording")
    parser.add_argument("other", type=Path, metavar="QUERIES.py", nargs="?", help="to go with a recording")
    parser.add_argument("--y", choices=("up", "down"), help="by default up, if gravity pulls toward -y")
    parser.add_argument(
        "--png", type=Path, metavar="PATH", help="save the first frame there, and open no window"
    )
    options = parser.parse_intermixed_args(arguments)
    files = [file for file in (options.file, options.other) if file is not None]
    for file in files:
        if not file.is_file():
            parser.error(f"there is no file {file}")
    scripts = [file for file in files if file.suffix.lower() in (".py", ".pyw")]
    recordings = [file for file in files if file not in scripts]
    if len(scripts) > 1 or len(recordings) > 1:
        parser.error("give a Python file, a recording, or one of each")
    y_up = None if options.y is None else options.y == "up"
    try:
        if recordings:
            inspector = Inspector.replay(Recording(*recordings), *scripts, y_up=y_up)
        else:
            inspector = Inspector.open(*scripts, y_up=y_up)
    except Exception as error:
        parser.exit(1, f"eqs-inspect: {describe_error(error)}\n")
    if options.png is not None:
        try:
            inspector.save_png(options.png)
        except OSError as error:
            parser.exit(1, f"eqs-inspect: cannot write {options.png}: {error.strerror}\n")
        if inspector.errors:
            parser.exit(1, f"eqs-inspect: {inspector.errors[0]}\n")
        return
    if not has_display():
        parser.exit(1, "eqs-inspect: there is no display to open a window on; --png PATH saves a picture\n")
    inspector.run()


if __name__ == "__main__":
    main()
