"""What reaches agents without their looking: noises, and what allies share."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tolerance import ALIKE
from eqs.senses.memory import Mark, Memory
from eqs.senses.others import Hearing
from eqs.world.roster import Attitude
from eqs.world.thing import Thing

if TYPE_CHECKING:
    from eqs.world.world import World


class Audience:
    """The memories of one passive sense."""

    def __init__(self) -> None:
        self.ranges: dict[Memory, float] = {}
        self._table: tuple[list[Memory], Ints, Floats] | None = None

    def add(self, memory: Memory, reach: float) -> None:
        self.ranges[memory] = reach
        self._table = None

    def discard(self, memory: Memory) -> None:
        if self.ranges.pop(memory, None):
            self._table = None

    def in_reach(self, poses: Matrix, at: Point, power: float) -> list[Memory]:
        """Those within `power` times their range."""
        if self._table is None:
            slots = np.array([memory.agent.slot for memory in self.ranges], np.int64)
            self._table = list(self.ranges), slots, np.array(list(self.ranges.values()))
        memories, slots, ranges = self._table
        distances = np.hypot(poses[slots, 0] - at[0], poses[slots, 1] - at[1])
        return [memories[row] for row in np.flatnonzero(distances <= ranges * power * (1 + ALIKE)).tolist()]


class Broadcasts:
    def __init__(self, world: World) -> None:
        self._world = world
        self._ears, self._radios = Audience(), Audience()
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

    def heard(self) -> dict[Memory, list[Mark]]:
        """What each listener hears in this update; an empty list for one whose last noise has died away."""
        heard: dict[Memory, list[Mark]] = {
            memory: [] for memory in self._ringing if not memory.agent._removed
        }
        for at, loudness, source in self._noises:
            # A grenade is heard although it is gone, but it can no longer be known.
            mark = Mark.of(None if source is None or source._removed else source, at, self._world.time)
            for memory in self._ears.in_reach(self._world.bodies.poses, at, loudness):
                if memory.agent is not source:
                    heard.setdefault(memory, []).append(mark)
        self._noises = []
        self._ringing = [memory for memory, marks in heard.items() if marks]
        return heard

    def told(self, teller: Thing, radius: float) -> Iterator[tuple[Memory, Mark]]:
        """What each ally in reach would learn, unless it knows something newer."""
        now, roster = self._world.time, self._world.roster
        known = [Mark(each.thing, each.position, each.facing, now - each.age) for each in teller.percepts()]
        for memory in self._radios.in_reach(self._world.bodies.poses, teller.position, radius):
            agent = memory.agent
            if agent is not teller and roster.attitude(teller.team, agent.team) is Attitude.FRIENDLY:
                for mark in known:
                    oldest = max(memory.marks.get(mark.key, mark).time, now - memory.sense.memory)
                    if mark.thing is not agent and mark.time >= oldest:
                        yield memory, mark
