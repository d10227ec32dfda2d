"""What a sense is."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.value import Part

if TYPE_CHECKING:
    from eqs.world.thing import Thing


@dataclass(frozen=True, slots=True)
class Clue:
    """Something sensed at a place, where it stays: a noise, a scent. `thing` is what made it, if known."""

    position: Point
    thing: Thing | None = None


Findings: TypeAlias = "Iterable[Thing | Clue]"


class Sense(Part):
    """Subclass it and write `detect`. The world calls it, and keeps the memory and the events."""

    interval: float = 0.0
    """At most this many seconds pass between two calls of `detect`; 0 means every update."""

    memory: float = 5.0
    """Seconds from last sensing something to forgetting it."""

    @abstractmethod
    def detect(self, agent: Thing) -> Findings:
        """What the agent senses now: things, whose percepts follow them, and clues, which stay put."""

    @classmethod
    def detect_all(cls, agents: Sequence[Thing], senses: Sequence[Sense]) -> Sequence[Findings]:
        """`detect` for all the agents that are due, each with its own sense. Override it to batch the work."""
        return [sense.detect(agent) for agent, sense in zip(agents, senses, strict=True)]


class BatchedSense(Sense):
    """A sense whose work is in `detect_all`. One agent is a batch of one."""

    def detect(self, agent: Thing) -> Findings:
        agent.world.refresh()
        return self._detect_batch([agent], [self])[0]

    @classmethod
    def detect_all(cls, agents: Sequence[Thing], senses: Sequence[Sense]) -> Sequence[Findings]:
        overridden = cls.detect is not BatchedSense.detect
        return super().detect_all(agents, senses) if overridden else cls._detect_batch(agents, senses)

    @classmethod
    @abstractmethod
    def _detect_batch(cls, agents: Sequence[Thing], senses: Sequence[Sense]) -> Sequence[Findings]: ...


SenseKind: TypeAlias = type[Sense] | None
"""A class of sense, such as `Sight`; None means any."""


def checked_kind(sense: object) -> SenseKind:
    if sense is None or (isinstance(sense, type) and issubclass(sense, Sense)):
        return sense
    raise TypeError(f"sense must be a class of sense, such as Sight without brackets, not {sense!r}")


def checked_senses(senses: Iterable[Sense]) -> tuple[Sense, ...]:
    checks.instance("senses", senses, Iterable, "[Sight(range=12)]")
    senses = tuple(senses)
    for sense in senses:
        checks.instance("each of senses", sense, Sense, "Sight(range=12)")
        checks.not_negative(f"{type(sense).__name__}.interval", sense.interval, infinite=True)
        checks.not_negative(f"{type(sense).__name__}.memory", sense.memory, infinite=True)
    return senses
