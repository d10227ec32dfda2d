"""Prebuilding the kernels for a packaged game: the `eqs-compile` command, and PyInstaller's hook."""

from pathlib import Path


def hook_dirs() -> list[str]:
    """PyInstaller finds this through an entry point."""
    return [str(Path(__file__).parent)]
