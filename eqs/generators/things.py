"""Generators of things and of an anchor's own places."""

from collections.abc import Hashable

from eqs.anchors import Anchor, AnchorLike, Param, checked_anchor, others_near
from eqs.base import checks
from eqs.base.spot_table import SpotTable
from eqs.base.value import Value
from eqs.batch.batch import Batch
from eqs.batch.spots import Spots
from eqs.generators.generator import Generator, SizedGenerator, size
from eqs.senses.sense import SenseKind, checked_kind


class Places(Generator, Value):
    """An anchor's own places, with their things."""

    def __init__(self, of: AnchorLike) -> None:
        self.of = checked_anchor("of", of)

    def generate(self, batch: Batch) -> Spots:
        return batch.places(self.of)


class _AlsoAnchor(Generator, Anchor):
    def locate(self, batch: Batch) -> Spots:
        return self.generate(batch)


class Percepts(_AlsoAnchor, Value):
    """What the agent knows of; a lost thing lies where it was last sensed.

    For `active` and `hostile`, True keeps only those and False only the others.
    """

    def __init__(
        self, sense: SenseKind = None, active: bool | None = None, hostile: bool | None = None
    ) -> None:
        self.sense = checked_kind(sense)
        self.active = checks.optional(checks.flag, "active", active)
        self.hostile = checks.optional(checks.flag, "hostile", hostile)

    def generate(self, batch: Batch) -> Spots:
        return batch.spots(
            agent.percepts(self.sense, active=self.active, hostile=self.hostile) for agent in batch.agents
        )


class Nearby(_AlsoAnchor, SizedGenerator):
    """The things with a tag within `radius` of the anchor: each once, and never the agent."""

    sizes = ("radius",)

    def __init__(self, tag: Hashable, around: AnchorLike, radius: float | Param) -> None:
        self.tag = checks.tag(tag)
        self.around = checked_anchor("around", around)
        self.radius = size(
            lambda name, value: checks.not_negative(name, value, infinite=True), "radius", radius
        )

    def _make(self, batch: Batch) -> SpotTable:
        tagged = batch.world.roster.tagged(self.tag)
        return others_near(batch, batch.table(self.around), self.radius, tagged, self)
