"""Sight: range, then angle, then rays."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import cast

from eqs.base import checks
from eqs.base.value import Value
from eqs.things.roster import Attitude
from eqs.things.thing import Findings, Sense, Thing


class Sight(Sense, Value):
    """Sees the middle of a thing's shapes from the agent's `eye`, within a range and a cone about its facing.

    Args:
        range: How far it notices things.
        fov: The whole width of the cone, in radians.
        lose_range: How far a thing in view stays so; by default, `range`.
        interval: At most this many seconds pass between looks.
        memory: Seconds from last sensing something to forgetting it.
        when: `when(agent, thing)` can veto a sighting, for darkness or disguise.
        exposure: See a thing when at least this share of its width shows, whether its middle does or not.
        notice: Seconds that anything but a friend must be in view to be noticed; or `notice(agent, thing)`, which
            gives them for every thing.

    >>> from physics_bridge.testing import scene
    >>> room = scene("E.A.E", senses=[Sight(range=5)])
    >>> room.world.update(0.5)
    >>> [percept.position for percept in room.agent.percepts(active=True)]
    [(4.5, 0.5)]
    """

    def __init__(
        self,
        range: float,
        fov: float = math.pi,
        lose_range: float | None = None,
        interval: float = 0.2,
        memory: float = 10.0,
        when: Callable[[Thing, Thing], object] | None = None,
        *,
        exposure: float | None = None,
        notice: float | Callable[[Thing, Thing], float] = 0.0,
    ) -> None:
        self.range = checks.positive("range", range, infinite=True)
        self.fov = checks.angle("fov", checks.positive("fov", fov))
        self.lose_range = (
            None if lose_range is None else checks.positive("lose_range", lose_range, infinite=True)
        )
        if self.lose_range is not None and self.lose_range < self.range:
            raise ValueError(f"lose_range must be at least range ({range!r}), not {lose_range!r}")
        self.interval = checks.not_negative("interval", interval)
        self.memory = checks.not_negative("memory", memory, infinite=True)
        self.when = checks.optional(checks.function, "when", when)
        self.exposure = (
            None if exposure is None else checks.share("exposure", checks.positive("exposure", exposure))
        )
        self.notice = notice if callable(notice) else checks.not_negative("notice", notice)

    def notice_of(self, agent: Thing, thing: Thing) -> float:
        """The seconds that the `agent` needs to notice a `thing`, as it is now."""
        if not callable(self.notice):
            is_friend = agent.world.roster.attitude(agent.team, thing.team) is Attitude.FRIENDLY
            return 0.0 if is_friend else self.notice
        return checks.not_negative("what notice returns", self.notice(agent, thing), infinite=True)

    def detect(self, agent: Thing) -> Findings:
        agent.world.refresh()
        return list(Sight.detect_all([agent], [self])[0])

    @classmethod
    def detect_all(cls, agents: Sequence[Thing], senses: Sequence[Sense]) -> Sequence[Findings]:
        sights = cast(Sequence[Sight], senses)
        seen = agents[0].world.perception.in_view(agents, sights)
        # Each `when` runs as its own findings are read, so that an error in one is that agent's alone.
        return [
            things if sight.when is None else filter(partial(sight.when, agent), things)
            for agent, sight, things in zip(agents, sights, seen, strict=True)
        ]


def rate_of(notice: float) -> float:
    """How fast awareness rises."""
    return 1 / notice if notice else math.inf


def needs_python(sight: Sight) -> bool:
    """Whether any of the game's own code has a say in what it sees."""
    changed = any(
        {"detect", "detect_all", "notice_of"} & vars(kind).keys() for kind in _below_sight(type(sight))
    )
    return changed or sight.when is not None or callable(sight.notice)


def _below_sight(kind: type[Sight]) -> Sequence[type]:
    return kind.__mro__[: kind.__mro__.index(Sight)]
