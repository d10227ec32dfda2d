"""Where the answers of `perceives` are kept, since a crowd's trees ask the same again in every tick."""

from collections.abc import Hashable
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

UNKNOWN, NO, YES = range(3)
MOST_QUESTIONS = 32
Answers = Annotated[NDArray[np.uint8], np.uint8, 2]
"""A row for each slot, and a column for each question. A change of mind clears the row."""


class Questions:
    __slots__ = ("_count", "columns")

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """For when any answer may have changed, or their table has moved."""
        self.columns: dict[Hashable, Any] = {}
        """By sense, then by `active`, `hostile` and tag: four lookups are quicker than one by a tuple."""
        self._count = 0

    def keep(self, table: Answers, slot: int, question: tuple[Hashable, ...], answer: bool) -> None:
        sense, active, hostile, tag = question
        try:
            column = self.columns[sense][active][hostile][tag]
        except KeyError:
            if self._count == MOST_QUESTIONS:
                return
            table[:, self._count] = UNKNOWN
            by_tag = self.columns.setdefault(sense, {}).setdefault(active, {}).setdefault(hostile, {})
            by_tag[tag] = column = table[:, self._count].data
            self._count += 1
        column[slot] = YES if answer else NO

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copied view would no longer look into its table."""
        return Questions, ()
