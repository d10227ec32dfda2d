"""Sight: range, then angle, then rays, for all the agents that look in one update."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import cast

import numpy as np

from eqs.base import checks
from eqs.base.spot_table import starts_of
from eqs.base.tolerance import ALIKE
from eqs.base.value import Value
from eqs.batch.batch import Batch
from eqs.batch.pairing import distances, pair, ways
from eqs.senses.sense import BatchedSense, Sense
from eqs.world import neighbours
from eqs.world.thing import Thing


class Sight(BatchedSense, Value):
    """Sees things within `range` and the whole cone `fov`, and keeps them in view out to `lose_range`.

    `when(agent, thing)` can veto a sighting, for darkness or disguise.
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

    @classmethod
    def _detect_batch(cls, agents: Sequence[Thing], senses: Sequence[Sense]) -> list[list[Thing]]:
        sights = cast(Sequence[Sight], senses)
        batch = Batch(agents, [])
        world = batch.world
        everyone = world.roster.everyone()
        eyes = batch.eyes(batch.here)
        gain, keep, fov = np.array([(s.range, s.lose_range or s.range, s.fov) for s in sights]).T

        near = neighbours.within(eyes, keep[eyes["owner"]], world.roster.table(everyone.slots), "Sight")
        owners = near["owner"]
        which, _ = pair(near, eyes, 0)
        dx, dy = ways(near, eyes, which)
        ahead = dx * np.cos(eyes["facing"])[which] + dy * np.sin(eyes["facing"])[which]
        in_cone = (ahead >= np.cos(fov / 2)[owners] - ALIKE) | ((dx == 0) & (dy == 0))
        wanted = in_cone & (near["slot"] != batch.askers[owners])
        if (keep > gain).any():
            for row in np.flatnonzero(
                wanted & (distances(near, eyes, which) > gain[owners] * (1 + ALIKE))
            ).tolist():
                owner = owners[row]
                followed = world.perception.followed(agents[owner], sights[owner])
                wanted[row] = everyone.things[near["note"][row]] in followed
        near, which = near.compress(wanted), which[wanted]
        near = near.compress(world.geometry.sees(near, eyes, which, batch.askers) == 1)

        things = [everyone.things[note] for note in near["note"].tolist()]
        seen = [things[first:end] for first, end in pairwise(starts_of(near, len(agents)).tolist())]
        for i, sight in enumerate(sights):
            if sight.when is not None:
                seen[i] = [thing for thing in seen[i] if sight.when(agents[i], thing)]
        return seen
