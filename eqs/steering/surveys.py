"""Checking, a few walks in each update, that routes are still the best and results still valid."""

import math
from collections.abc import Mapping

from eqs.engine.recheck import Fault
from eqs.engine.result import Result, faults
from eqs.parts.measures.room import Clearance
from eqs.steering.walk import Walk

SURVEY = 0.4
"""The most seconds between two checks of a walk."""
_FEWEST = 24
"""In one update, since results are cheaper to check together."""


class SurveySchedule:
    """Turns go by the agent, so that one who is sent anew in every frame has them too."""

    def __init__(self) -> None:
        self.next_at = math.inf
        """No walk is due before this time."""
        self._due_at: dict[int, float] = {}  # By slot, the soonest first.
        self._put_off = False

    def add(self, slot: int, time: float) -> None:
        if not self._due_at:
            self.next_at = time + SURVEY
        self._due_at.setdefault(slot, time + SURVEY)

    def clear(self) -> None:
        """For a load, which may turn the clock back."""
        self._due_at.clear()

    def due(self, walks: Mapping[int, Walk], time: float, busy: bool) -> list[Walk]:
        """Those whose turn it is, and the next few. A `busy` update leaves them to the next, unless the last did."""
        self._put_off = busy and not self._put_off
        if self._put_off:
            return []
        due_at, share, again = self._due_at, max(_FEWEST, len(walks) // 20), time + SURVEY
        due: list[Walk] = []
        for slot in list(due_at):
            walk = walks.get(slot)
            if walk and (walk.searched or walk.recheck):
                if len(due) == share:
                    break
                due.append(walk)
            del due_at[slot]
            if walk:
                due_at[slot] = again
        self.next_at = next(iter(due_at.values()), math.inf)
        return due


def no_longer_valid(walks: list[Walk]) -> list[tuple[Walk, str]]:
    """Of those that recheck a result, the ones that it fails, and why. An error is kept for the walk's own brain."""
    walks = [walk for walk in walks if walk.recheck and isinstance(walk.target.given, Result)]
    try:
        found = faults([walk.target.given for walk in walks]) if walks else []
    except Exception as error:
        if len(walks) > 1:
            return [failed for walk in walks for failed in no_longer_valid([walk])]
        walks[0].error, found = error, [Fault(f"checking it raised {error!r}")]
    pairs = zip(walks, found, strict=True)
    return [(walk, fault.why) for walk, fault in pairs if fault and not _is_only_crossed(walk, fault.measure)]


def _is_only_crossed(walk: Walk, measure: object) -> bool:
    """Whether all who take up the room at its goal are on the move. One who stops there counts at the next check."""
    if walk.done or not isinstance(measure, Clearance):
        return False
    room = measure.radius if type(measure.radius) is float else walk.agent.size
    near = walk.agent.world.roster.near(walk.position, room)
    actors = [each for each in near if each.team is not None and each not in (walk.agent, walk.target.thing)]
    return bool(actors) and all(math.hypot(*each.body.velocity) > each.size for each in actors)
