"""A text drawing: reading it, and marking a result on it."""

import math
import textwrap

import numpy as np

from eqs import Result
from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.tolerance import ALIKE
from eqs.engine.explain import place

Cell = tuple[int, int]
"""Column, then row."""

SIGNS = "E@=~+_/\\"
"""Those that may come any number of times, like `#`."""
LEGEND = "* picked   0-9 kept, 9 the best   ! claimed   ? skipped   - dropped"
_MARKS = "-?!0123456789*"  # Of the items in one cell, the one whose mark comes last here is shown.


class Drawing:
    def __init__(self, text: str, size: float) -> None:
        checks.instance("text", text, str, '"A.#.E"')
        self.size = checks.positive("size", size)
        lines = [line.rstrip() for line in text.splitlines()]
        _check_first_row(lines)
        rows = textwrap.dedent("\n".join(lines)).strip("\n").split("\n")
        width = max(map(len, rows))
        self.rows = [row.replace(" ", ".").ljust(width, ".") for row in rows]
        self.letters: dict[str, list[Cell]] = {}
        for r, row in enumerate(self.rows):
            for c, sign in enumerate(row):
                if sign not in "#.":
                    self._note(sign, (c, r))
        if "A" not in self.letters:
            raise ValueError(f"the drawing has no agent: mark one cell with 'A' in {text!r}")

    def _note(self, sign: str, cell: Cell) -> None:
        if not (sign.isalnum() or sign in SIGNS):
            raise ValueError(
                f"the drawing has {sign!r} at {_where(cell)}: use a letter, a digit, a space "
                f"or one of . # {' '.join(SIGNS[1:])}"
            )
        cells = self.letters.setdefault(sign, [])
        if cells and sign not in SIGNS:
            what = "the agent 'A'" if sign == "A" else f"the letter {sign!r}"
            raise ValueError(
                f"the drawing has {what} twice, at {_where(cells[0])} and at {_where(cell)}: "
                "of the letters, only 'E' may come more than once"
            )
        cells.append(cell)

    def cells(self, letter: str) -> list[Cell]:
        if letter not in self.letters:
            raise KeyError(f"the drawing has no {letter!r}, only {', '.join(sorted(self.letters))}")
        return self.letters[letter]

    def centre(self, cell: Cell) -> Point:
        return (cell[0] + 0.5) * self.size, (cell[1] + 0.5) * self.size

    def cell_at(self, point: Point) -> Cell:
        return math.floor(point[0] / self.size + ALIKE), math.floor(point[1] / self.size + ALIKE)

    def marked(self, result: Result) -> list[str]:
        """The rows with each item's mark in its cell, then a line for each pick that is off the drawing."""
        shown: dict[Cell, str] = {}
        notes = []
        for position, mark in zip(result.trace.positions.tolist(), _marks(result), strict=True):
            c, r = cell = self.cell_at(position)
            if 0 <= r < len(self.rows) and 0 <= c < len(self.rows[r]):
                shown[cell] = max(mark, shown.get(cell, mark), key=_MARKS.index)
            elif mark == "*":
                notes.append(f"* is outside the drawing, at {place(position)}")
        return [
            "".join(_over(sign, shown.get((c, r))) for c, sign in enumerate(row))
            for r, row in enumerate(self.rows)
        ] + notes


def _check_first_row(lines: list[str]) -> None:
    """A row on the line of the opening quotes has lost its indent, so nothing says how the rows line up."""
    later = [line for line in lines[1:] if line]
    if later and lines[0][:1].strip() and all(line[0].isspace() for line in later):
        raise ValueError(
            f"the drawing's first row, {lines[0]!r}, has no indent, but all the others have: start it on "
            "the line after the opening quotes, or write '.' for free ground at the start of a row"
        )


def _where(cell: Cell) -> str:
    return f"row {cell[1]}, column {cell[0]}"


def _marks(result: Result) -> list[str]:
    trace = result.trace
    shares = np.nan_to_num(trace.scores).clip(min=0)
    shares /= shares.max(initial=0) or 1
    marks = np.floor(9 * shares + ALIKE).astype(int).astype(str)
    marks[np.isnan(trace.scores)] = "-"
    marks[trace.skipped] = "?"
    marks[[holder is not None for holder in trace.held_by]] = "!"
    marks[trace.picks] = "*"
    return list(marks.tolist())


def _over(sign: str, mark: str | None) -> str:
    """Bodies hide all but a pick. Scenery hides only what was dropped, as an item kept inside one is news."""
    hidden = (sign in "AE@" and mark != "*") or (sign in "#" + SIGNS and mark in ("-", "?"))
    return sign if mark is None or hidden else mark
