"""What reaches agents without their looking: noises, and what allies share."""

import math
from collections.abc import Iterator

import numpy as np

from eqs.base.checks import Point
from eqs.base.tolerance import ALIKE, rounding
from eqs.geometry.physics import Physics
from eqs.geometry.tables import X, Y
from eqs.senses.memory import Mark, Memory
from eqs.senses.others import Hearing
from eqs.things.roster import Attitude, Roster
from eqs.things.thing import Thing


class Audience:
    """The memories of one passive sense, sorted by x, so that a broadcast need not try them all."""

    def __init__(self, physics: Physics) -> None:
        self._physics = physics
        self._ranges: dict[Memory, float] = {}
        self._memories: list[Memory] = []
        self._revision: int | None = None

    def add(self, memory: Memory, reach: float) -> None:
        self._ranges[memory], self._memories = reach, []

    def discard(self, memory: Memory) -> None:
        if self._ranges.pop(memory, None):
            self._memories = []

    def in_reach(self, at: Point, power: float) -> list[Memory]:
        """Those within `power` times their range."""
        if not self._memories:
            self._memories, self._revision = list(self._ranges), None
            self._slots = np.array([memory.agent.slot for memory in self._memories], np.int64)
            self._reaches = np.array(list(self._ranges.values())) * (1 + ALIKE)
        if self._revision != self._physics.shapes.revision:
            self._revision, poses = self._physics.shapes.revision, self._physics.shapes.poses[self._slots]
            self._order = np.argsort(poses[:, X])
            self._sorted = poses[self._order, X], poses[self._order, Y], self._reaches[self._order]
            self._farthest = self._reaches.max(initial=0)
        (x, y, reaches), most = self._sorted, self._farthest * power + rounding(*at)
        strip = slice(*x.searchsorted([at[0] - most, math.nextafter(at[0] + most, math.inf)]).tolist())
        near = np.hypot(x[strip] - at[0], y[strip] - at[1]) <= reaches[strip] * power
        return [self._memories[row] for row in sorted(self._order[strip][near].tolist())]

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_revision": None}  # A copy of the space counts its revisions anew.


class Broadcasts:
    def __init__(self, physics: Physics, roster: Roster) -> None:
        self._roster = roster
        self._ears, self._radios = Audience(physics), Audience(physics)
        self._noises: list[tuple[Point, float, Thing | None]] = []
        self._ringing: list[Memory] = []

    def add(self, memory: Memory) -> None:
        if isinstance(memory.sense, Hearing):
            self._ears.add(memory, memory.sense.range)
        else:
            self._radios.add(memory, 1.0)

    def remove(self, memory: Memory) -> None:
        self._ears.discard(memory)
        self._radios.discard(memory)

    def noise(self, at: Point, loudness: float, source: Thing | None) -> None:
        if loudness:
            self._noises.append((at, loudness, source))

    def heard(self, now: float) -> dict[Memory, list[Mark]]:
        """What each listener hears in this update; an empty list for one whose last noise has died away."""
        heard: dict[Memory, list[Mark]] = {memory: [] for memory in self._ringing if memory.agent.slot >= 0}
        for at, loudness, source in self._noises:
            # A grenade is heard although it is gone, but it can no longer be known.
            mark = Mark.of(None if source is None or source.slot < 0 else source, at, now)
            for memory in self._ears.in_reach(at, loudness):
                if memory.agent is not source:
                    heard.setdefault(memory, []).append(mark)
        self._noises = []
        self._ringing = [memory for memory, marks in heard.items() if marks]
        return heard

    def told(self, teller: Thing, radius: float, now: float) -> Iterator[tuple[Memory, Mark]]:
        """What each ally in reach would learn, unless it knows something newer."""
        known = [Mark(each.thing, each.position, each.facing, now - each.age) for each in teller.percepts()]
        for memory in self._radios.in_reach(teller.position, radius):
            agent = memory.agent
            if agent is not teller and self._roster.attitude(teller.team, agent.team) is Attitude.FRIENDLY:
                for mark in known:
                    oldest = max(memory.marks.get(mark.key, mark).time, now - memory.sense.memory)
                    if mark.thing is not agent and mark.time >= oldest:
                        yield memory, mark
