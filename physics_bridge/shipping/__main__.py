"""The `eqs-compile` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import behavior  # noqa: F401 - with `physics_bridge`, it imports every kernel
from eqs.base.compiled import ahead
from eqs.base.compiled.kernels import KERNELS, with_progress
from eqs.base.compiled.source import symbol

_TOOLS = {
    "win32": "Microsoft's C++ Build Tools, from https://visualstudio.microsoft.com/visual-cpp-build-tools/",
    "darwin": "Apple's command line tools: xcode-select --install",
}
_ON_LINUX = "gcc, g++ and Python's headers: on Debian or Ubuntu, apt install build-essential python3-dev"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        prog="eqs-compile",
        description="Compile the kernels of pymunk-eqs into the module eqs_kernels. "
        "A game that can import it starts at once, and needs no numba.",
    )
    parser.add_argument("folder", type=Path, nargs="?", default=Path(), help="the game's (default: this one)")
    folder = parser.parse_args(arguments).folder
    path = folder / f"eqs_kernels{EXTENSION_SUFFIXES[0]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not _is_current(path):
            ahead.build(with_progress(KERNELS, "to optimise and link them next"), path)
    except ahead.NoToolchain as error:
        tools = _TOOLS.get(sys.platform, _ON_LINUX)
        parser.exit(
            1, f"eqs-compile: {error}\n\nTo package a game with pymunk-eqs, install setuptools and {tools}\n"
        )
    except OSError as error:
        parser.exit(1, f"eqs-compile: cannot write {path}: {error.strerror}\n")
    print(path)


def _is_current(path: Path) -> bool:
    module = path.read_bytes() if path.exists() else b""
    return all(symbol(kernel.function).encode() in module for kernel in KERNELS)


if __name__ == "__main__":
    main()
