"""Measures of who sees an item. None has an answer for a point in or on solid scenery."""

import math
from abc import abstractmethod

import numpy as np

from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.compiled import Floats, Ints, Need, need
from eqs.base.tables import SPOT, SpotTable, moved
from eqs.base.value import Value
from eqs.geometry.pairing import Combine, checked_combine, over_places, step_aside
from eqs.parts.anchors import Agent, AnchorLike, Param, checked_anchor
from eqs.parts.instructions import EXPOSED, SEES, Instruction
from eqs.parts.items import Items
from eqs.parts.measures.measure import Measure
from eqs.parts.params import Named, or_param, point_or_params
from eqs.things.roster import NO_SLOTS


def sighted(items: Items, viewers: AnchorLike) -> SpotTable:
    """Where `Sight` would aim: at a thing's middle, and at that of the agent on a point that others look at."""
    return items.world.roster.middles(items.table, NO_SLOTS if viewers is Agent else items.batch.standing())


class SightMeasure(Measure, Value):
    bounds = (0.0, 1.0)
    combine: Combine
    layers: int | None

    @property
    @abstractmethod
    def viewers(self) -> AnchorLike:
        """The anchor that looks."""

    @abstractmethod
    def _from_one(self, items: Items, eyes: SpotTable, partners: Ints) -> Floats:
        """The numbers with one eye for each item."""

    def _targets(self, items: Items) -> Items:
        """Where the lines end."""
        return Items(items.batch, sighted(items, self.viewers))

    def measure(self, items: Items) -> Floats:
        batch = items.batch
        eyes = batch.eyes(self.viewers)
        if not len(eyes):
            return np.full(len(items), math.nan)

        buried = batch.geometry.buried(sighted(items, self.viewers), batch.slots) == 1

        def from_one(partners: Ints) -> Floats:
            partners[buried] = -1
            return self._from_one(targets, eyes, partners)

        targets = self._targets(items)
        return over_places(items.table, eyes, self.combine, from_one, top=1.0)


class LineOfSight(SightMeasure):
    """1 if a place of the anchor sees the item, at any range and in any direction; else 0.

    A point in or on solid scenery has no answer, so a wall's inside is never cover.

    Args:
        anchor: Who looks. A thing looks from its `eye`, and past what its own `Sight` would.
        width: Ask for room for a shot this wide.
        actors_block: Count other actors as in the way.
        offset: Look this far from the item's position, along the world's axes, as at a head above a crate.
            Without it, a thing is looked at in the middle of its shapes.
        combine: "max" asks whether any place sees it, "min" whether all do; also "mean" and "nearest".
        layers: A mask of categories, in place of that of the world's filter.

    >>> from physics_bridge.testing import scene
    >>> room = scene("Aa#b.E")
    >>> LineOfSight(room.enemies).values(room.agent, [room["a"], room["b"]]).tolist()
    [0.0, 1.0]
    """

    def __init__(
        self,
        anchor: AnchorLike,
        width: float | Param = 0.0,
        actors_block: bool = False,
        offset: Point = (0.0, 0.0),
        *,
        combine: Combine = "max",
        layers: int | None = None,
    ) -> None:
        self.anchor = checked_anchor("anchor", anchor)
        self.width = or_param(checks.not_negative, "width", width)
        self.actors_block = checks.flag("actors_block", actors_block)
        self.offset = point_or_params("offset", offset)
        self.combine = checked_combine(combine or "max")
        self.layers = checks.layers(layers)

    @property
    def viewers(self) -> AnchorLike:
        return self.anchor

    def measure(self, items: Items) -> Floats:
        if self.combine != "max" or self.offset != (0, 0):
            return super().measure(items)
        batch = items.batch
        sight = batch.geometry.blocking("sight", self.layers, self.actors_block)
        targets = sighted(items, self.anchor)
        return batch.geometry.any_sees(targets, batch.eyes(self.anchor), batch.slots, sight, self.width)

    def instruction(self) -> Instruction | None:
        usual = self.combine == "max" and self.offset == (0, 0)
        return (
            Instruction(SEES, self.anchor, "max", self.width, self.layers, self.actors_block)
            if usual
            else None
        )

    def _targets(self, items: Items) -> Items:
        return super()._targets(items) if self.offset == (0, 0) else items

    def _from_one(self, items: Items, eyes: SpotTable, partners: Ints) -> Floats:
        geometry, targets = items.batch.geometry, moved(items.table, *self.offset)
        sight = geometry.blocking("sight", self.layers, self.actors_block)
        return geometry.sees(targets, eyes, partners, items.batch.slots, sight, self.width)


class Exposure(SightMeasure):
    """The share of a body's width at the item that the anchor sees. No answer inside a wall.

    Args:
        to: The anchor that looks.
        radius: Half the body's width.
        rays: How many lines to try across it. A shadow's edge between two of them is found by halving.
        combine: Over several places: "nearest", "min", "max" or "mean".
        layers: A mask of categories, in place of that of the world's filter.

    >>> from physics_bridge.testing import scene
    >>> Exposure((9, 1), radius=0.4).values(scene("A.#").agent, [(1, 1)]).round(1).tolist()
    [0.5]
    """

    _MOST_RAYS = 1 << 16

    def __init__(
        self,
        to: AnchorLike,
        radius: float | Param,
        rays: int | Param = 21,
        *,
        combine: Combine = "max",
        layers: int | None = None,
    ) -> None:
        self.to = checked_anchor("to", to)
        self.radius = or_param(checks.positive, "radius", radius)
        self.rays = or_param(checks.count, "rays", rays)
        if not isinstance(self.rays, Named) and self.rays > self._MOST_RAYS:
            raise ValueError(f"rays must be at most {self._MOST_RAYS:,}, not {rays!r}")
        self.combine = checked_combine(combine or "max")
        self.layers = checks.layers(layers)
        need(Need.EXPOSURE)

    @property
    def viewers(self) -> AnchorLike:
        return self.to

    def instruction(self) -> Instruction | None:
        usual = self.combine == "max"
        return (
            Instruction(EXPOSED, self.to, "max", self.radius, self.layers, rays=self.rays) if usual else None
        )

    def _from_one(self, items: Items, eyes: SpotTable, partners: Ints) -> Floats:
        batch, sight = items.batch, items.batch.geometry.blocking("sight", self.layers)
        return batch.geometry.exposures(
            items.table, eyes, partners, batch.slots, sight, self.radius, self.rays
        )


class Peek(SightMeasure):
    """1 if a side-step from the item, across the line to the anchor, sees it. No answer inside a wall.

    Args:
        at: The anchor to look at.
        step: How far to step. The step must cross no scenery, and the agent must fit where it ends.
        combine: Over several places: "nearest", "min", "max" or "mean".
        layers: A mask of categories, in place of that of the world's filter.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A#...E")
    >>> [Peek(room.enemies, step).values(room.agent, [room["A"]]).item() for step in (0.2, 1)]
    [0.0, 1.0]
    """

    def __init__(
        self, at: AnchorLike, step: float | Param, *, combine: Combine = "nearest", layers: int | None = None
    ) -> None:
        self.at = checked_anchor("at", at)
        self.step = or_param(checks.positive, "step", step)
        self.combine = checked_combine(combine)
        self.layers = checks.layers(layers)

    @property
    def viewers(self) -> AnchorLike:
        return self.at

    def _from_one(self, items: Items, eyes: SpotTable, partners: Ints) -> Floats:
        geometry, agent_slots = items.batch.geometry, items.batch.slots
        sight, solid = geometry.blocking("sight", self.layers), geometry.blocking("solid")
        ends, peeks = np.empty(2 * len(items), SPOT), np.where(partners >= 0, 0.0, math.nan)
        step_aside(items.table, eyes, partners, self.step, ends)
        rows = (geometry.sees(ends, eyes, partners.repeat(2), agent_slots, sight) == 1).nonzero()[0]
        if len(rows):
            ends, own, masks = (
                ends.take(rows),
                geometry.own_shapes(agent_slots.tolist()),
                items.world.roster.masks,
            )
            fits = geometry.fits(ends, agent_slots, own, solid, masks) == 1
            ends["slot"] = -1  # No viewer: the agent judges what is clutter.
            starts, partners = items.table.take(rows // 2), np.arange(len(rows))
            peeks[
                rows[fits & (geometry.cast(starts, ends, partners, agent_slots, solid) == math.inf)] // 2
            ] = 1
        return peeks
