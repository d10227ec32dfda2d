"""A cave level, grown from a seed."""

import numpy as np
from numpy.typing import NDArray

from eqs.base import checks

_ROCK = 0.45
_GENERATIONS = 4


def cave(width: int, height: int, seed: int) -> list[str]:
    """Rows of `#` and `.`, walled all round, in which every free cell can be reached from every other."""
    if min(checks.whole("width", width), checks.whole("height", height)) < 3:
        raise ValueError(f"a cave needs a width and a height of at least 3, not {width} by {height}")
    random = np.random.default_rng(checks.whole("seed", seed) % 2**64)
    rock = random.random((height - 2, width - 2)) < _ROCK
    for _ in range(_GENERATIONS):
        rock = _grown(rock)
    rock[len(rock) // 2, rock.shape[1] // 2] &= not rock.all()  # A small cave may grow shut.
    cells = np.full(height * width, "#")
    cells[_largest_cavern(np.pad(rock, 1, constant_values=True))] = "."
    return ["".join(row) for row in cells.reshape(height, width).tolist()]


def _grown(rock: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A cell becomes what most of the nine round it are. Beyond the edge is rock."""
    padded = np.pad(rock, 1, constant_values=True)
    counts = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).sum(axis=(2, 3))
    return np.asarray(counts >= 5)


def _largest_cavern(rock: NDArray[np.bool_]) -> list[int]:
    """Its cells, by flat index. Cells that meet only at a corner are not joined, as no body could pass."""
    width = rock.shape[1]
    taken = rock.ravel().tolist()
    largest: list[int] = []
    for first in np.flatnonzero(~rock).tolist():
        if taken[first]:
            continue
        taken[first] = True
        cavern = [first]
        for cell in cavern:
            for neighbour in (cell - 1, cell + 1, cell - width, cell + width):
                if not taken[neighbour]:
                    taken[neighbour] = True
                    cavern.append(neighbour)
        largest = max(largest, cavern, key=len)
    return largest
