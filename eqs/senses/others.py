"""Hearing, touch, hits and shared knowledge."""

import math
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from eqs.base import checks
from eqs.base.compiled import Need, need
from eqs.base.value import Value
from eqs.things.thing import Findings, Sense, Thing

_ORDER = attrgetter("order")


class Touch(Sense, Value):
    """Feels the things whose shapes touch the agent's, where their filters let them collide.

    Args:
        memory: Seconds from last sensing something to forgetting it.

    >>> from physics_bridge.testing import scene
    >>> scene("AE", radius=0.5, senses=[Touch()]).agent.perceives(Touch)
    True
    """

    def __init__(self, memory: float = 5.0) -> None:
        self.memory = checks.not_negative("memory", memory, infinite=True)

    def detect(self, agent: Thing) -> Findings:
        agent.world.refresh()
        return Touch.detect_all([agent], [self])[0]

    @classmethod
    def detect_all(cls, agents: Sequence[Thing], senses: Sequence[Sense]) -> Sequence[Findings]:
        world, slots = agents[0].world, [agent.slot for agent in agents]
        things, felt = world.roster.by_slot, defaultdict[int, set[Thing]](set)
        for slot, other in world.geometry.touching(slots):
            if other in things:
                felt[slot].add(things[other])
        return [sorted(felt[slot], key=_ORDER) if slot in felt else [] for slot in slots]


class PassiveSense(Sense):
    """A sense that the world tells, so that it costs nothing while there is nothing to tell."""

    interval = math.inf

    def detect(self, agent: Thing) -> Findings:
        return ()


class Hearing(PassiveSense, Value):
    """Hears `world.noise` at the next update.

    Args:
        range: How far it hears a noise of loudness 1.
        memory: Seconds from last sensing something to forgetting it.
        through_walls: False makes the range count the way round what blocks sight.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A#", senses=[Hearing(range=5)])
    >>> room.world.noise((4, 0))
    >>> room.world.update(1 / 60)
    >>> [percept.position for percept in room.agent.percepts(Hearing)]
    [(4.0, 0.0)]
    """

    def __init__(self, range: float, memory: float = 5.0, *, through_walls: bool = True) -> None:
        self.range = checks.positive("range", range, infinite=True)
        self.memory = checks.not_negative("memory", memory, infinite=True)
        self.through_walls = checks.flag("through_walls", through_walls)
        if not through_walls:
            need(Need.PATHS | Need.FROM_ABOVE)


class Hits(PassiveSense, Value):
    """Learns at the next update, from `world.hit`, who hit the agent and where the attacker was.

    Args:
        memory: Seconds from a hit to forgetting it.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A#E", senses=[Hits()])
    >>> room.world.hit(room.agent, by=room.enemies[0])
    >>> room.world.update(1 / 60)
    >>> [percept.position for percept in room.agent.percepts(Hits)]
    [(2.5, 0.5)]
    """

    def __init__(self, memory: float = 10.0) -> None:
        self.memory = checks.not_negative("memory", memory, infinite=True)


class Shared(PassiveSense, Value):
    """Learns what allies pass on with `world.share`. Such percepts keep their age and are never active.

    Args:
        memory: Seconds from last sensing something to forgetting it.

    >>> from physics_bridge.testing import scene
    >>> import pymunk
    >>> room = scene("A.E")
    >>> captain = room.world.add(pymunk.Body(), team="agents", senses=[Shared()])
    >>> room.world.share(room.agent, radius=10)
    >>> [percept.thing.name for percept in captain.percepts()]
    ['E']
    """

    def __init__(self, memory: float = 10.0) -> None:
        self.memory = checks.not_negative("memory", memory, infinite=True)
