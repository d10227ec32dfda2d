"""Sight: range, then angle, then rays, for all the agents that look in one update."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import cast

import numpy as np

from eqs.base import checks
from eqs.base.tables import starts_of
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value
from eqs.geometry import neighbours
from eqs.geometry.pairing import distances, pair, ways
from eqs.things.roster import Group
from eqs.things.thing import Findings, Sense, Thing

_PAIRS_AT_ONCE = 500_000  # Of a viewer and a thing. It bounds the memory.


class Sight(Sense, Value):
    """Sees things from the agent's `eye`, within a range and a cone about its facing.

    Args:
        range: How far it notices things.
        fov: The whole width of the cone, in radians.
        lose_range: How far a thing in view stays so; by default, `range`.
        interval: At most this many seconds pass between looks.
        memory: Seconds from last sensing something to forgetting it.
        when: `when(agent, thing)` can veto a sighting, for darkness or disguise.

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

    def detect(self, agent: Thing) -> Findings:
        agent.world.refresh()
        return list(Sight.detect_all([agent], [self])[0])

    @classmethod
    def detect_all(cls, agents: Sequence[Thing], senses: Sequence[Sense]) -> Sequence[Findings]:
        sights = cast(Sequence[Sight], senses)
        step = max(_PAIRS_AT_ONCE // len(agents[0].world.roster.by_slot), 1)
        seen = [
            things
            for first in range(0, len(agents), step)
            for things in _in_view(agents[first : first + step], sights[first : first + step])
        ]
        # Each `when` runs as its own findings are read, so that an error in one is that agent's alone.
        return [
            things if sight.when is None else filter(partial(sight.when, agent), things)
            for agent, sight, things in zip(agents, sights, seen, strict=True)
        ]


def _in_view(agents: Sequence[Thing], sights: Sequence[Sight]) -> list[list[Thing]]:
    world, slots = agents[0].world, Group.of(agents).slots
    roster, geometry = world.roster, world.geometry
    eyes = roster.eyes(roster.table(slots))
    gain, keep, fov = np.array([(s.range, s.lose_range or s.range, s.fov) for s in sights]).T

    near = neighbours.within(eyes, keep[eyes["owner"]], roster.table(roster.everyone().slots), "Sight")
    owners = near["owner"]
    partners, _ = pair(near, eyes, 0)
    dx, dy = ways(near, eyes, partners)
    ahead = dx * np.cos(eyes["facing"])[partners] + dy * np.sin(eyes["facing"])[partners]
    in_cone = (ahead >= np.cos(fov / 2)[owners] - ALIKE) | ((dx == 0) & (dy == 0))
    wanted = in_cone & (near["slot"] != slots[owners])
    if (keep > gain).any():
        for row in np.flatnonzero(wanted & (distances(near, eyes, partners) > gain[owners] * (1 + ALIKE))):
            followed = world.perception.followed(agents[owners[row]], sights[owners[row]])
            wanted[row] = roster.by_slot[near["slot"][row]] in followed
    near, partners = near.compress(wanted), partners[wanted]
    near = near.compress(geometry.sees(near, eyes, partners, slots, geometry.blocking("sight")) == 1)
    things = list(map(roster.by_slot.__getitem__, near["slot"].tolist()))
    return [things[first:end] for first, end in pairwise(starts_of(near, len(agents)).tolist())]
