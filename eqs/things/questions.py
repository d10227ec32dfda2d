"""Where the answers of `perceives` are kept, since a crowd's trees ask the same again in every tick."""

import math
from collections import defaultdict
from collections.abc import Collection, Hashable
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Ints

UNKNOWN, NO, YES = range(3)
MOST_QUESTIONS = 32
Answers = Annotated[NDArray[np.uint8], np.uint8, 2]
"""A row for each slot, and a column for each question. A change of mind clears the row."""
UNCOUNTED: Any = defaultdict(lambda: math.nan)
"""In place of `changes`, while any answer may change with no count. NaN equals no earlier count."""


class Questions:
    __slots__ = ("_numbers", "_was_cleared", "changes", "columns", "departing", "gone", "tags")
    departing: Collection[object]
    gone: Collection[object]
    """While either of these holds anything, a YES may be out of date."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        """For when any answer may have changed, or their table has moved."""
        self.columns: dict[Hashable, Any] = {}
        """By the sense, with its tag if any; then by `active` and `hostile`. That is quicker than by a tuple."""
        self._numbers: dict[Hashable, int] = {}
        self.tags: set[Hashable] = set()
        """Those that have been asked about."""
        self.changes, self._was_cleared = UNCOUNTED, True
        """By slot: a count that stays the same as long as all of that agent's answers do."""

    def count_by(self, changes: Ints) -> None:
        """For when each agent's own changes of mind are again the only ones."""
        if self._was_cleared:
            changes += 1
        self.changes, self._was_cleared = changes.data, False

    def number(self, question: tuple[Hashable, ...], table: Answers) -> int:
        """The question's column, which it gets if it is new; or -1 if none is left."""
        self.tags.add(question[-1])
        if (number := self._numbers.get(question, -1)) < 0 and len(self._numbers) < MOST_QUESTIONS:
            self._numbers[question] = number = len(self._numbers)
            (sense, active, hostile, tag), table[:, number] = question, UNKNOWN
            by_active = self.columns.setdefault(sense if tag is None else (sense, tag), {})
            by_active.setdefault(active, {})[hostile] = table[:, number].data
        return number

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copied view would no longer look into its table."""
        return Questions, ()
