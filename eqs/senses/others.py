"""Hearing, touch and shared knowledge."""

import math
from collections.abc import Sequence

from eqs.base import checks
from eqs.base.value import Value
from eqs.senses.sense import BatchedSense, Findings, Sense
from eqs.world.roster import Group
from eqs.world.thing import Thing


class Touch(BatchedSense, Value):
    """Feels the things whose shapes touch the agent's, where their filters let them collide."""

    def __init__(self, memory: float = 5.0) -> None:
        self.memory = checks.not_negative("memory", memory, infinite=True)

    @classmethod
    def _detect_batch(cls, agents: Sequence[Thing], senses: Sequence[Sense]) -> list[list[Thing]]:
        world = agents[0].world
        by_slot = world.roster.by_slot
        return [
            sorted((by_slot[slot] for slot in slots if slot in by_slot), key=lambda thing: thing.order)
            if slots
            else []
            for slots in world.geometry.touching(Group.of(agents).slots)
        ]


class PassiveSense(Sense):
    """A sense that the world tells, so that it costs nothing while there is nothing to tell."""

    interval = math.inf

    def detect(self, agent: Thing) -> Findings:
        return ()


class Hearing(PassiveSense, Value):
    """Hears `world.noise` within `range` times its loudness, through walls too."""

    def __init__(self, range: float, memory: float = 5.0) -> None:
        self.range = checks.positive("range", range, infinite=True)
        self.memory = checks.not_negative("memory", memory, infinite=True)


class Shared(PassiveSense, Value):
    """Learns what allies pass on with `world.share`. Such percepts keep their age and are never active."""

    def __init__(self, memory: float = 10.0) -> None:
        self.memory = checks.not_negative("memory", memory, infinite=True)
