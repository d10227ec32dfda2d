"""What reaches agents without their looking: noises, hits, and what allies share."""

import math
from collections.abc import Hashable
from itertools import chain
from typing import NamedTuple

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints
from eqs.base.tolerance import ALIKE, rounding
from eqs.geometry.physics import Physics
from eqs.geometry.tables import X, Y
from eqs.senses.memory import Memory, finding, rows_from
from eqs.senses.others import Hearing, Hits, Shared
from eqs.senses.recalling import as_hearsay
from eqs.senses.sound import Acoustics
from eqs.senses.tables import FRESH, HARMED
from eqs.things.roster import Roster
from eqs.things.thing import Sense, Thing


class Noise(NamedTuple):
    at: Point
    loudness: float
    source: Thing | None
    kind: Hashable


class Hit(NamedTuple):
    victim: Thing
    by: Thing | None
    at: Point
    """Where the attacker was."""
    facing: float
    """From there to the victim: all that a hit tells of how the attacker stood."""
    amount: float


class Audience:
    """Some sensors, sorted by x, so that a broadcast need not try them all."""

    def __init__(self, physics: Physics) -> None:
        self.members: dict[int, tuple[int, int, float, int]] = {}
        """By sensor: its agent's order and slot, and its range."""
        self._physics = physics
        self._listed = False
        self._revision: int | None = None

    def add(self, sensor: int, agent: Thing, reach: float) -> None:
        self.members[sensor], self._listed = (agent.order, agent.slot, reach * (1 + ALIKE), sensor), False

    def discard(self, sensor: int) -> None:
        if self.members.pop(sensor, None):
            self._listed = False

    def in_reach(self, at: Point, power: float) -> tuple[Ints, Floats]:
        """Those within `power` times their range, in their agents' order; and those ranges."""
        if not self._listed:
            _, slots, self._reaches, sensors = np.array(sorted(self.members.values())).reshape(-1, 4).T
            self._slots, self._sensors = slots.astype(np.int64), sensors.astype(np.int64)
            self._listed, self._revision, self._farthest = True, None, self._reaches.max(initial=0).item()
        if self._revision != self._physics.shapes.revision:
            self._revision, poses = self._physics.shapes.revision, self._physics.shapes.poses[self._slots]
            self._order = np.argsort(poses[:, X])
            self._sorted = poses[self._order, X], poses[self._order, Y], self._reaches[self._order]
        (x, y, reaches), most = self._sorted, self._farthest * power + rounding(*at)
        strip = slice(*x.searchsorted([at[0] - most, math.nextafter(at[0] + most, math.inf)]).tolist())
        rows = self._order[strip][np.hypot(x[strip] - at[0], y[strip] - at[1]) <= reaches[strip] * power]
        rows.sort()
        return self._sensors[rows], self._reaches[rows] * power

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_revision": None}  # A copy of the space counts its revisions anew.


class Broadcasts:
    def __init__(self, physics: Physics, roster: Roster, memory: Memory, acoustics: Acoustics) -> None:
        self.noises: list[Noise] = []
        self.hits: list[Hit] = []
        """Both are sensed in the next update."""
        self.ringing: dict[int, None] = {}
        """The sensors that hold something active, which the next update ends."""
        self._roster, self._memory, self._acoustics = roster, memory, acoustics
        self._ears, self._muffled_ears, self._radios = Audience(physics), Audience(physics), Audience(physics)

    def add(self, sensor: int, agent: Thing, sense: Sense) -> None:
        if isinstance(sense, Hearing):
            (self._ears if sense.through_walls else self._muffled_ears).add(sensor, agent, sense.range)
        elif isinstance(sense, Shared):
            self._radios.add(sensor, agent, 1.0)

    def remove(self, sensor: int) -> None:
        self.ringing.pop(sensor, None)
        for audience in (self._ears, self._muffled_ears, self._radios):
            audience.discard(sensor)

    def deliver(self) -> None:
        """On a refreshed world."""
        reached = [*map(self._hear, self.noises), *map(self._feel, self.hits)]
        rung, self.noises, self.hits = dict.fromkeys(chain(*reached)), [], []
        sensors = self._memory.sensors
        ending = sorted(self.ringing | rung, key=lambda sensor: (sensors[sensor][0].order, sensor))
        self._memory.learn(np.array(ending, np.int64), ends_look=True)
        self.ringing = rung

    def _hear(self, noise: Noise) -> list[int]:
        memory, source = self._memory, noise.source
        found = rows_from([finding(source, FRESH, noise.at, memory.now, kind=memory.kind_number(noise.kind))])
        heard: list[int] = []
        for audience in (self._ears, self._muffled_ears):
            if audience.members:
                sensors, reaches = audience.in_reach(noise.at, noise.loudness)
                if audience is self._muffled_ears and len(sensors):
                    listeners = memory.known.sensors["agent"][sensors]
                    sensors = sensors[self._acoustics.carries(noise.at, source, listeners, reaches)]
                memory.learn(sensors, found)
                heard += sensors.tolist()
        return heard

    def _feel(self, hit: Hit) -> list[int]:
        memory = self._memory
        if hit.victim.slot < 0:
            return []
        sensors = [
            each for each in memory.sensors_of(hit.victim) if isinstance(memory.sensors[each][1], Hits)
        ]
        found = (
            finding(hit.by, state, hit.at, memory.now, facing=hit.facing, level=level)
            for state, level in ((FRESH, 0.0), (HARMED, hit.amount))
        )
        memory.learn(np.array(sensors, np.int64), rows_from(found))
        return sensors

    def share(self, teller: Thing, radius: float) -> None:
        memory = self._memory
        if self._radios.members and len(known := memory.recall(teller, None, None, None)):
            known = known[: as_hearsay(known, self._roster.members, self._roster.poses)]
            memory.learn(self._radios.in_reach(teller.position, radius)[0], known, teller=teller.slot)
