"""What a kernel can ask of the processor beyond plain Python. `lowering` has the machine code of each.

Eight numbers side by side are *lanes*. They take +, -, *, `abs`, `min`, `max` and comparisons, also with a single
number; comparing gives flags, which take & and |. So a step that is written for numbers serves lanes too.
"""

from typing import Any

import numpy as np

LANES = 8


def lanes(table: Any, row: int, first: int) -> Any:
    """Eight numbers of a matrix's row, from the column `first`."""
    return table[row, first : first + LANES]


def put_lanes(table: Any, row: int, first: int, numbers: Any) -> None:
    table[row, first : first + LANES] = numbers


def spread(number: float) -> Any:
    return np.full(LANES, number)


def where(flags: Any, yes: Any, no: Any) -> Any:
    """For single numbers too, where a branch would often be mispredicted."""
    return np.where(flags, yes, no)


def bits(flags: Any) -> int:
    """Eight flags as a number, the first lowest."""
    return int(np.packbits(flags, bitorder="little")[0])


def lowest_bit(bits: int) -> int:
    """The number of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


def take_number(counter: Any) -> int:
    """Count `counter[0]` up, and return what it was. No two threads get the same number."""
    counter[0] += 1
    return int(counter[0] - 1)


def prefetch(table: Any, row: int) -> None:
    """Start to fetch a row that will soon be read. It may be past the end."""
