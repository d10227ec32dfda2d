"""How much searching a queued query may do in one update."""

from collections.abc import Callable, Hashable
from time import perf_counter
from typing import Any, NamedTuple, Protocol, TypeVar

from eqs.base.value import same
from eqs.navigation.trip import UNLIMITED

STINT = 200
"""The effort between two looks at the clock."""


class Pausable(Protocol):
    @property
    def done(self) -> bool: ...

    def advance(self, effort: int) -> int: ...


Work = TypeVar("Work", bound=Pausable)


def finish(work: Work) -> Work:
    while not work.done:
        work.advance(UNLIMITED)
    return work


class Unfinished(Exception):
    """A path measure has used up its allowance. Asked again with the same one, it goes on where it stopped."""


class _Begun(NamedTuple):
    measure: object
    work: Any
    revision: object
    """Of the scenery and the starts then; None if it is not to be done again."""


class Allowance:
    """An effort to spend, and then as much more as fits before a time on `perf_counter`."""

    def __init__(self, effort: int = 0, deadline: float = 0.0) -> None:
        self.effort, self.deadline, self.spent = effort, deadline, 0
        self._begun: dict[Hashable, list[_Begun]] = {}

    def spend_on(self, work: Pausable) -> None:
        """Until it is done, or nothing is left."""
        while not work.done:
            left = self.deadline - perf_counter()
            if (
                stint := int(min(1e6 * left + STINT / 4, STINT)) if left > 0 else min(self.effort, STINT)
            ) <= 0:
                return
            spent = work.advance(stint)
            if spent > 4 * STINT:  # It has charged for work that is still to come.
                self.deadline -= spent / 1e6
            # Filling a cache counts for no effort, so that replays agree, but must not outlast a deadline.
            self.effort, self.spent = self.effort - max(spent, self.deadline > 0), self.spent + spent

    def finish(self, measure: object, asked: Hashable, revision: object, begin: Callable[[], Work]) -> Work:
        """What a `measure` was `asked`, from where it stopped last time. Raises `Unfinished` if it stops again.

        An answer is kept, since the measure may stop in its next search and be asked for all again. If the
        `revision` has moved on, as it may before a pick is confirmed, it is sought once more.
        """
        begun = self._begun.setdefault(asked, [])
        row = next((row for row, each in enumerate(begun) if same(each.measure, measure)), len(begun))
        if row == len(begun):
            begun.append(_Begun(measure, begin(), revision))
        elif begun[row].work.done and begun[row].revision not in (revision, None):
            begun[row] = _Begun(measure, begin(), None)
        work: Work = begun[row].work
        self.spend_on(work)
        if not work.done:
            raise Unfinished
        return work
