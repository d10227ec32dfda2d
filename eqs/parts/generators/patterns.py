"""Points in a pattern round each place of an anchor."""

import math
from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np

from eqs.base import checks
from eqs.base.compiled import Floats, Matrix, inner, kernel
from eqs.base.tables import MOST_PER_AGENT, SPOT, SpotTable, refuse_excess
from eqs.base.tolerance import ALIKE
from eqs.geometry.pairing import aimed
from eqs.parts.anchors import AnchorLike, Param, checked_anchor
from eqs.parts.batch import Batch
from eqs.parts.generators.generator import BuiltInGenerator
from eqs.parts.instructions import AGENTS, STAMPED, Source, reads
from eqs.parts.params import optional_or_param, or_param, unknowns

Size = float | Param
Count = int | Param
Span = Size | tuple[Size, Size]
_MOST_PLANNED = 10_000
"""A larger pattern is laid out only by a run that is within the limits."""


class _Pattern(BuiltInGenerator):
    def _stamp_on(self, anchor: AnchorLike, toward: AnchorLike | None, turned: bool, points: float) -> None:
        """Called once the sizes are numbers. The pattern itself is laid out when it is first used."""
        refuse_excess(self, points)
        self._stamping = anchor, toward, turned, int(points)

    @abstractmethod
    def _lay_out(self) -> Matrix:
        """The pattern round the origin, for a place that faces +x."""

    @cached_property
    def _offsets(self) -> Matrix:
        return self._lay_out()

    def _make(self, batch: Batch) -> SpotTable:
        anchor, toward, turned, points = self._stamping
        places = batch.table(anchor)
        if toward is not None:
            places = aimed(places, batch.table(toward))
        count = len(places) * points
        if count > MOST_PER_AGENT:
            refuse_excess(self, np.bincount(places["owner"]).max() * points, count)
        items = np.empty(count, SPOT)
        stamp(places, self._offsets, turned, items)
        return items

    def _source(self) -> Source | None:
        anchor, toward, turned, points = self._stamping
        if toward is not None or points > _MOST_PLANNED:
            return None
        return Source(STAMPED, anchor=anchor, pattern=self._offsets, turned=turned)


@reads(AGENTS)
class Donut(_Pattern):
    """Rings of points, inner first, each from +x by rising angle.

    Args:
        around: The anchor round each of whose places they lie.
        radius: One radius, or (inner, outer) for several rings.
        rings: How many rings.
        points: How many points on each.
        arc: Keep only this angle, in radians, across the anchor's facing.
        toward: An anchor, the way to which stands for +x and for the facing.
        stagger: Turn each ring further than the last by this share of a step; True makes a spiral.

    >>> from physics_bridge.testing import scene
    >>> Donut((0, 0), radius=2, points=4).positions(scene("A").agent).tolist()
    [[2.0, 0.0], [0.0, 2.0], [-2.0, 0.0], [0.0, -2.0]]
    """

    def __init__(
        self,
        around: AnchorLike,
        radius: Span,
        rings: Count = 1,
        points: Count = 16,
        *,
        arc: Size | None = None,
        toward: AnchorLike | None = None,
        stagger: bool | Size = False,
    ) -> None:
        self.around = checked_anchor("around", around)
        self.radius = or_param(_span, "radius", radius)
        self.rings = or_param(checks.count, "rings", rings)
        self.points = or_param(checks.count, "points", points)
        self.arc = optional_or_param(checks.angle, "arc", arc)
        self.toward = checks.optional(checked_anchor, "toward", toward)
        self.stagger = stagger if isinstance(stagger, bool) else or_param(checks.share, "stagger", stagger)
        if not unknowns(self):
            _check_span("radius", self.radius, "rings", self.rings)
            turned = arc is not None or toward is not None
            self._stamp_on(self.around, self.toward, turned, self.rings * self.points)

    def _lay_out(self) -> Matrix:
        turns = np.arange(self.rings) * (1 / self.rings if self.stagger is True else self.stagger) % 1
        steps = turns[:, None] + np.arange(self.points)
        angles = steps * math.tau / self.points if self.arc is None else _across(self.arc, steps)
        return _polar(_spread(self.radius, self.rings)[:, None], angles)


@reads(AGENTS)
class Grid(_Pattern):
    """A square of points along the world's axes, by rising y and then rising x.

    Args:
        around: The anchor round each of whose places they lie.
        extent: How far they go each way.
        spacing: The distance between neighbours.

    >>> from physics_bridge.testing import scene
    >>> Grid((0, 0), extent=1, spacing=1).positions(scene("A").agent)[:4].tolist()
    [[-1.0, -1.0], [0.0, -1.0], [1.0, -1.0], [-1.0, 0.0]]
    """

    def __init__(self, around: AnchorLike, extent: Size, spacing: Size) -> None:
        self.around = checked_anchor("around", around)
        self.extent = or_param(checks.not_negative, "extent", extent)
        self.spacing = or_param(checks.positive, "spacing", spacing)
        if not unknowns(self):
            side = 2 * _steps(self.extent, self.spacing) + 1
            self._stamp_on(self.around, None, False, side * side)

    def _lay_out(self) -> Matrix:
        line = _line(self.extent, self.spacing)
        offsets = np.empty((len(line), len(line), 2))
        offsets[:, :, 0], offsets[:, :, 1] = line, line[:, None]
        return offsets.reshape(-1, 2)


@reads(AGENTS)
class Fan(_Pattern):
    """Rays of points across the facing: by rising angle, then outward.

    Args:
        origin: The anchor from each of whose places they start.
        angle: The whole width, in radians.
        range: One distance, or (near, far) for several steps.
        rays: How many rays.
        steps: How many points on each.
        toward: An anchor, the way to which stands for the facing.

    >>> from physics_bridge.testing import scene
    >>> Fan((0, 0), math.pi, range=2, rays=3, steps=1).positions(scene("A").agent).tolist()
    [[0.0, -2.0], [2.0, 0.0], [0.0, 2.0]]
    """

    def __init__(
        self,
        origin: AnchorLike,
        angle: Size,
        range: Span,
        rays: Count,
        steps: Count,
        *,
        toward: AnchorLike | None = None,
    ) -> None:
        self.origin = checked_anchor("origin", origin)
        self.angle = or_param(checks.angle, "angle", angle)
        self.range = or_param(_span, "range", range)
        self.rays = or_param(checks.count, "rays", rays)
        self.steps = or_param(checks.count, "steps", steps)
        self.toward = checks.optional(checked_anchor, "toward", toward)
        if not unknowns(self):
            _check_span("range", self.range, "steps", self.steps)
            self._stamp_on(self.origin, self.toward, True, self.rays * self.steps)

    def _lay_out(self) -> Matrix:
        angles = _across(self.angle, np.arange(self.rays, dtype=np.float64))
        return _polar(_spread(self.range, self.steps), angles[:, None])


@reads(AGENTS)
class Row(_Pattern):
    """A line of points along the facing, from behind to ahead.

    Args:
        along: The anchor through each of whose places they run.
        extent: How far they go each way.
        spacing: The distance between neighbours.
        toward: An anchor, the way to which stands for the facing.

    >>> from physics_bridge.testing import scene
    >>> Row((0, 0), extent=1, spacing=1).positions(scene("A").agent).tolist()
    [[-1.0, 0.0], [0.0, 0.0], [1.0, 0.0]]
    """

    def __init__(
        self, along: AnchorLike, extent: Size, spacing: Size, *, toward: AnchorLike | None = None
    ) -> None:
        self.along = checked_anchor("along", along)
        self.extent = or_param(checks.not_negative, "extent", extent)
        self.spacing = or_param(checks.positive, "spacing", spacing)
        self.toward = checks.optional(checked_anchor, "toward", toward)
        if not unknowns(self):
            self._stamp_on(self.along, self.toward, True, 2 * _steps(self.extent, self.spacing) + 1)

    def _lay_out(self) -> Matrix:
        line = _line(self.extent, self.spacing)
        return np.column_stack([line, np.zeros_like(line)])


def _span(name: str, value: Any) -> float | tuple[float, float]:
    if not isinstance(value, tuple | list | np.ndarray):
        return checks.not_negative(name, value)
    near, far = checks.pair(name, value, "(near, far)")
    return or_param(checks.not_negative, name, near), or_param(checks.not_negative, name, far)


def _check_span(name: str, span: float | tuple[float, float], count_name: str, count: int) -> None:
    if isinstance(span, tuple):
        checks.in_order(name, *span)
    elif count > 1:
        raise ValueError(f"{count_name}={count} needs {name} to be a pair (near, far), not {span!r}")


def _spread(span: float | tuple[float, float], count: int) -> Floats:
    near, far = span if isinstance(span, tuple) else (span, span)
    return np.linspace(near, far, count) if count > 1 else np.array([(near + far) / 2])


def _across(angle: float, steps: Floats) -> Floats:
    """Angles about 0 for steps counted from 0. The two ends of a whole turn would be one point."""
    last = steps.max()
    whole_turn = angle >= math.tau * (1 - ALIKE)
    step = angle / steps.shape[-1] if whole_turn else angle / (last or 1)
    angles: Floats = (steps - last / 2) * step
    return angles


def _steps(extent: float, spacing: float) -> float:
    return float(np.floor(extent / spacing * (1 + ALIKE)))


def _line(extent: float, spacing: float) -> Floats:
    steps = _steps(extent, spacing)
    return np.arange(-steps, steps + 1) * spacing


def _polar(radii: Floats, angles: Floats) -> Matrix:
    unit = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    unit[np.abs(unit) < _ON_AXIS] = 0
    points: Matrix = (radii[..., None] * unit).reshape(-1, 2)
    return points


_ON_AXIS = 1e-15  # sin(pi) is not quite 0, but a point due west should be.


@inner
def _snapped(component: float) -> float:
    return component if abs(component) >= _ON_AXIS else 0.0


@kernel
def stamp(places: SpotTable, offsets: Matrix, turned: bool, items: SpotTable) -> None:
    for p in range(len(places)):
        place = places[p]
        x, y, facing, owner = place.x, place.y, place.facing, place.owner
        cos, sin = (_snapped(math.cos(facing)), _snapped(math.sin(facing))) if turned else (1.0, 0.0)
        for k in range(len(offsets)):
            item = items[p * len(offsets) + k]
            item.x = x + (cos * offsets[k, 0] - sin * offsets[k, 1])
            item.y = y + (sin * offsets[k, 0] + cos * offsets[k, 1])
            item.facing, item.owner, item.slot, item.note, item.index = facing, owner, -1, -1, 0
