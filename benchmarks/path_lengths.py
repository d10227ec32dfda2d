"""Walks beside a Moving AI level's published lengths: `python -m benchmarks.path_lengths MAP...`.

Beside NAME.map it looks for NAME.map.scen (8-way walks between cells' centres) and NAME.anyangle.tsv
(a point's shortest walks between cells' corners).
"""

import argparse
import math
import sys
from pathlib import Path

import numpy as np
import pymunk
from numpy.typing import NDArray

from demos.maps import read_map
from physics_bridge import PymunkWorld, tiles

MOST = 1.02
TINY = 1e-4


def level(rows: list[str]) -> pymunk.Space:
    """The map with a wall round it, for some leave their edges open."""
    space = pymunk.Space()
    tiles(space, rows)
    corners = [(0, 0), (len(rows[0]), 0), (len(rows[0]), len(rows)), (0, len(rows))]
    space.add(*(pymunk.Segment(space.static_body, corners[k - 1], corners[k], 0) for k in range(4)))
    return space


def scenarios(path: Path) -> NDArray[np.float64]:
    """Rows of start x, y, goal x, y and length, which are the last five columns of either kind of file."""
    return np.loadtxt(path, skiprows=1, usecols=range(-5, 0), ndmin=2)


def length(path: NDArray[np.float64] | None) -> float:
    return math.nan if path is None else float(np.hypot(*np.diff(path, axis=0).T).sum())


def report(world: PymunkWorld, path: Path, radius: float, offset: float, least: float) -> bool:
    rows = [row for row in scenarios(path) if row[4] > 0]
    ratios = np.array(
        [length(world.path(row[:2] + offset, row[2:4] + offset, radius)) / row[4] for row in rows]
    )
    solved = np.isfinite(ratios).sum()
    print(
        f"{path.name:24} radius {radius:<7g} solved {solved} of {len(rows)}, "
        f"{np.nanmin(ratios):.4f} to {np.nanmax(ratios):.4f} times the published length"
    )
    return bool(((least <= ratios) & (ratios <= MOST)).all())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="+", type=Path)
    passed = []
    for path in parser.parse_args().maps:
        world = PymunkWorld(level(read_map(path)))
        if (any_angle := path.with_suffix(".anyangle.tsv")).exists():
            passed.append(report(world, any_angle, TINY, offset=0, least=2 - MOST))
        if (grid := path.with_suffix(".map.scen")).exists():
            passed.append(report(world, grid, 0.4, offset=0.5, least=0))
    if not passed:
        parser.error("found no published lengths beside the maps")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
