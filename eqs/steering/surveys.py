"""Checking, a few walks in each update, that routes are still the best and results still valid."""

from collections import deque
from collections.abc import Collection

from eqs.engine.result import Result, faults
from eqs.steering.walk import Walk

SURVEY = 0.4
"""Seconds between two checks of a walk."""
_FEWEST = 32
"""In one update, since results are cheaper to check together."""


class SurveySchedule:
    def __init__(self) -> None:
        self.next_at = 0.0
        """No walk is due before this time."""
        self._round_ends = 0.0
        self._put_off = False
        self._waiting: deque[Walk] = deque()

    def due(self, walks: Collection[Walk], time: float, busy: bool) -> list[Walk]:
        """Those whose turn it is. Each has one well within a round.

        A `busy` update leaves its share to the next, unless the last did.
        """
        self._put_off = busy and not self._put_off
        if self._put_off:
            return []
        if not self._waiting:
            self._waiting.extend(walk for walk in walks if walk.searched or walk.recheck)
            self._round_ends = time + SURVEY
        share = max(_FEWEST, len(walks) // 20) if time < self._round_ends else len(self._waiting)
        due = [self._waiting.popleft() for _ in range(min(share, len(self._waiting)))]
        self.next_at = time if self._waiting else self._round_ends
        return [walk for walk in due if not walk.done]


def no_longer_valid(walks: list[Walk]) -> list[tuple[Walk, str]]:
    """Of those that recheck a result, the ones that it fails, and why. An error is kept for the walk's own brain."""
    walks = [walk for walk in walks if walk.recheck and isinstance(walk.target.given, Result)]
    try:
        found = faults([walk.target.given for walk in walks]) if walks else []
    except Exception as error:
        if len(walks) > 1:
            return [failed for walk in walks for failed in no_longer_valid([walk])]
        walks[0].error, found = error, [f"checking it raised {error!r}"]
    return [(walk, fault) for walk, fault in zip(walks, found, strict=True) if fault]
