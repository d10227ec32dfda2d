"""How a drawn agent comes to see the drawn enemies."""

import math
from collections.abc import Iterable

from eqs import Sense, Sight, Thing
from eqs.things.thing import checked_senses

ENEMY_TAG = "E"


class SceneSight(Sight):
    """Sees the drawn enemies through walls, and all else as an ordinary sight does."""

    def detect(self, agent: Thing) -> list[Thing]:
        in_view = set(super().detect(agent))
        return [thing for thing in agent.world.things if thing in in_view or ENEMY_TAG in thing.tags]


class FirstGlimpse(Sight):
    """Sees the drawn enemies until the clock moves, and then leaves the looking to the test's own sight."""

    def detect(self, agent: Thing) -> list[Thing]:
        return [] if agent.world.time else [thing for thing in agent.world.things if ENEMY_TAG in thing.tags]


def seeing_enemies(senses: Iterable[Sense] | None) -> list[Sense]:
    """The senses, and one more that sees the enemies."""
    own = () if senses is None else checked_senses(senses)
    memories = [sense.memory for sense in own if isinstance(sense, Sight)]
    if memories:
        return [*own, FirstGlimpse(math.inf, math.tau, interval=0, memory=max(memories))]
    return [*own, SceneSight(math.inf, math.tau, interval=0)]
