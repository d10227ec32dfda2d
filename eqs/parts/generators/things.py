"""Generators of things and of an anchor's own places."""

from collections.abc import Hashable

import numpy as np

from eqs.base import checks
from eqs.base.compiled import Bools
from eqs.base.tables import SpotTable
from eqs.base.value import Value
from eqs.geometry import neighbours
from eqs.parts.anchors import Agent, Anchor, AnchorLike, Param, checked_anchor
from eqs.parts.batch import Batch, Spots, noted
from eqs.parts.generators.generator import BuiltInGenerator, Generator
from eqs.parts.instructions import AGENTS, NEAR, PERCEIVED, POSES, RECALLED, Source, reads
from eqs.parts.items import Items
from eqs.parts.params import or_param
from eqs.things.thing import SenseKind, checked_terms


@reads(AGENTS)
class Places(Generator, Value):
    """An anchor's own places, with their things.

    Args:
        of: The anchor, or a list of points and things.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A.E")
    >>> Places([room.enemies[0], (7, 7)]).positions(room.agent).tolist()
    [[2.5, 0.5], [7.0, 7.0]]
    """

    def __init__(self, of: AnchorLike) -> None:
        self.of = checked_anchor("of", of)

    def generate(self, batch: Batch) -> Spots:
        return batch.places(self.of)


class _AlsoAnchor(BuiltInGenerator, Anchor):
    def locate(self, batch: Batch) -> Spots:
        return self.generate(batch)


@reads(PERCEIVED)
class Percepts(_AlsoAnchor):
    """What the agent knows of; a lost thing lies where it was last sensed. It is an anchor too.

    Args:
        sense: A class of sense, such as `Sight`, or None for any.
        active: True keeps only what is sensed now, and False only what is remembered.
        hostile: True keeps only hostiles, and False only the others.
        tag: Keeps only the things that have it.

    >>> from physics_bridge.testing import scene
    >>> Percepts(hostile=True).positions(scene("E.A.E").agent).tolist()
    [[0.5, 0.5], [4.5, 0.5]]
    """

    def __init__(
        self,
        sense: SenseKind = None,
        active: bool | None = None,
        hostile: bool | None = None,
        tag: Hashable | None = None,
    ) -> None:
        self.sense, self.active, self.hostile, self.tag = checked_terms(sense, active, hostile, tag)

    def _make(self, batch: Batch) -> SpotTable:
        known = batch.recall(self.sense, self.active, self.hostile)
        return known if self.tag is None else known.compress(_tagged(Spots(batch, known), self.tag))

    def _source(self) -> Source | None:
        return Source(RECALLED, None, self.sense, self.active, self.hostile) if self.tag is None else None

    def holds(self, items: Items) -> Bools:
        known = set(_identities(self.generate(items.batch)))
        return np.array([each in known for each in _identities(items)], np.bool_)


def _identities(spots: Spots) -> list[Hashable]:
    """What makes a percept the same as before: its thing, or else its place."""
    return [(owner, slot if slot >= 0 else (x, y)) for x, y, _, owner, slot, _, _ in spots.table.tolist()]


def _tagged(spots: Spots, tag: Hashable) -> Bools:
    return np.array([thing is not None and tag in thing.tags for thing in spots.things], np.bool_)


@reads(POSES)
class Nearby(_AlsoAnchor):
    """The things with a tag near an anchor: each once, and never the agent. It is an anchor too.

    Args:
        tag: The tag that they must have.
        around: The anchor.
        radius: How near to one of its places they must be.

    >>> from eqs import Agent
    >>> from physics_bridge.testing import scene
    >>> Nearby("E", Agent, radius=3).positions(scene("E.A....E").agent).tolist()
    [[0.5, 0.5]]
    """

    def __init__(self, tag: Hashable, around: AnchorLike, radius: float | Param) -> None:
        self.tag = checks.tag(tag)
        self.around = checked_anchor("around", around)
        self.radius = or_param(checks.reach, "radius", radius)

    def _make(self, batch: Batch) -> SpotTable:
        centres, roster = batch.table(self.around), batch.world.roster
        slots = roster.tagged(self.tag).slots
        tagged = roster.table(neighbours.narrowed(centres, self.radius, roster.poses, slots, slots))
        return noted(batch, neighbours.within(centres, self.radius, tagged, batch.slots, self))

    def _source(self) -> Source | None:
        return Source(NEAR, self.tag, radius=self.radius) if self.around is Agent else None

    def holds(self, items: Items) -> Bools:
        return _tagged(items, self.tag)
