"""How much searching a queued query may do in one update."""

from collections.abc import Hashable
from time import perf_counter
from typing import Any

STINT = 200
"""The effort between two looks at the clock."""


class Unfinished(Exception):
    """A path measure has used up its allowance. Asked again with the same one, it goes on where it stopped."""


class Allowance:
    """An effort to spend, and then as much more as fits before a time on `perf_counter`."""

    def __init__(self, effort: int = 0, deadline: float = 0.0) -> None:
        self.effort, self.deadline = effort, deadline
        self.begun: dict[Hashable, Any] = {}
        """The measures' own notes of their searches."""

    def stint(self) -> int:
        """The effort to spend next, which is 0 if there is no more. Take what was spent off `effort`."""
        return STINT if perf_counter() < self.deadline else min(max(self.effort, 0), STINT)
