"""A result where it lies in the world: its items, anchors, claims and picks."""

import math

import numpy as np

from eqs.base.checks import Point
from eqs.base.tolerance import ALIKE
from eqs.engine import explain
from eqs.engine.result import Result
from eqs.engine.trace import AnchorTrace, Trace
from eqs.parts.anchors import Agent
from eqs.things.claims import Claim
from eqs.things.thing import Thing
from eqs.view.layers import ground
from eqs.view.layers.scenery import circle
from eqs.view.layers.shading import Shading
from eqs.view.paint import colours
from eqs.view.paint.camera import Camera
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.colours import Colour
from eqs.view.paint.labels import Labels
from eqs.view.paint.marks import Mark, stamp

PICK = Mark("ring", colours.INK, bold=True)
LAST_PICK = Mark("square", colours.GOLD, bold=True)
ASKER = Mark("hexagon", colours.AGENT, bold=True)

_BACKING = Mark("disc", colours.GROUND)
_MOST_RANKED = 12  # Beyond this, rings would hide the scores, which already tell the order.
_ANCHOR_RADIUS = 8


def marked_anchors(trace: Trace) -> list[tuple[AnchorTrace, Mark]]:
    """The anchors other than the agent, each with its own mark."""
    others = [each for each in trace.anchors if each.anchor is not Agent]
    inks = colours.ANCHORS
    return [(each, Mark("diamond", inks[i % len(inks)], bold=True)) for i, each in enumerate(others)]


class Overlay:
    def __init__(self, canvas: Canvas, camera: Camera, result: Result, shading: Shading) -> None:
        self.canvas = canvas
        self.camera = camera
        self.result = result
        self.shading = shading
        self.labels = Labels()
        self.pixels = camera.pixels(result.trace.positions)
        self.radius = round(2 * min(max(0.38 * shading.spacing() * camera.scale, 1.5), 7)) / 2

    def draw_field(self) -> None:
        if field := ground.field_of(self.result, self.shading):
            ground.draw_field(self.canvas, self.camera, field)

    def draw_items(self) -> None:
        surface, trace = self.canvas.surface, self.result.trace
        if trace.things.count(None) < len(trace.things):  # A thin mark would be lost on the thing's own body.
            backed = self.pixels[np.isnan(trace.scores) & [thing is not None for thing in trace.things]]
            stamp(surface, [_BACKING], np.zeros(len(backed), np.int64), backed, self.radius + 1)
        stamp(surface, self.shading.marks, self.shading.mark_of, self.pixels, self.radius)
        self.labels.spare_items(self.pixels, self.shading.worth)

    def draw_landmarks(self, live: bool = False) -> None:
        """Their labels wait in `labels` until all are known. A `live` result is of the world as it is now."""
        trace = self.result.trace
        if self.shading.filters is None:
            self._picks()
        if (stood := self.result.standpoint) is not None:
            self._place(ASKER, stood[:2], stood[2], self.result.agent, "agent")
        for anchor, mark in marked_anchors(trace):
            role = repr(anchor.anchor)
            for (x, y), facing, thing in zip(anchor.positions, anchor.facings, anchor.things, strict=True):
                known = thing is not None or facing != 0
                self._place(mark, (x, y), facing if known else None, thing, role)
                role = ""  # Said once: the mark tells the rest.
        if trace.option.claim_radius is not None:
            self._claims(live)

    def pixel(self, index: int) -> Point:
        x, y = self.pixels[index].tolist()
        return x, y

    def single_out(self, index: int, mark: Mark, words: str = "", gap: float = 5) -> None:
        """Put a mark round an item, and show the item at a size that can be read."""
        at, radius = self.pixel(index), max(self.radius, 4)
        self.canvas.mark(self.shading.marks[self.shading.mark_of[index]], at, radius)
        self.canvas.mark(mark, at, radius + gap)
        self.labels.keep_clear(at, radius + gap)
        if words:
            self.labels.add(words, at, radius + gap, mark.colour)

    def _arrowhead(self, position: Point, facing: float, colour: Colour, gap: float) -> None:
        at = np.array(self.camera.to_screen(position))
        way = self.camera.pixels((position[0] + math.cos(facing), position[1] + math.sin(facing))) - at
        way /= np.hypot(*way)
        side = np.array([-way[1], way[0]])
        corners = at + way * gap + [way * 8, side * 4, -side * 4]
        self.canvas.polygon([(x, y) for x, y in corners.tolist()], colour)

    def _picks(self) -> None:
        trace = self.result.trace
        for rank, index in enumerate(trace.picks if len(trace.picks) <= _MOST_RANKED else trace.picks[:1]):
            words = f"#{rank + 1}" if rank else f"pick {trace.scores[index]:.2f}"
            thing = trace.things[index]
            self.single_out(index, PICK, words if thing is None else f"{words}: {explain.name(thing)}")
        if trace.last_pick is not None:
            self.single_out(trace.last_pick, LAST_PICK, "last pick", gap=14)

    def _place(
        self, mark: Mark, position: Point, facing: float | None, thing: Thing | None, role: str
    ) -> None:
        at = self.camera.to_screen(position)
        if not self.canvas.shows(at, 2 * _ANCHOR_RADIUS):
            return
        self.canvas.mark(mark, at, _ANCHOR_RADIUS)
        reach = _ANCHOR_RADIUS + 3.0
        if thing is not None:
            reach = min(max(reach, thing.size * self.camera.scale + 2), 40)
        if facing is not None:
            self._arrowhead(position, facing, mark.colour, reach)
            reach += 5
        self.labels.add(
            role if thing is None or thing.name is None else explain.name(thing), at, reach, mark.colour
        )

    def _claims(self, live: bool) -> None:
        trace, holders = self.result.trace, set(self.result.trace.held_by)
        for claim in self.result.agent.world.claims.all():
            if live and claim.holder is not self.result.agent:
                self._claim(claim, claim.position if claim.thing is None else claim.thing.position)
            elif claim.holder in holders and (position := _where_it_bore(claim, trace)) is not None:
                self._claim(claim, position)

    def _claim(self, claim: Claim, position: Point) -> None:
        at, reach = self.camera.to_screen(position), claim.radius * self.camera.scale
        if self.canvas.shows(at, reach):
            self.canvas.line(circle(position, claim.radius, self.camera), colours.SOFT, dashed=True)
            self.labels.add(f"held by {explain.name(claim.holder)}", at, min(reach, 60), colours.SOFT)


def _where_it_bore(claim: Claim, trace: Trace) -> Point | None:
    """None unless the claim agrees with the run: it covers items that its holder held, and no free one."""
    if claim.thing is None:
        covered = np.hypot(*(trace.positions - claim.position).T) <= claim.radius * (1 + ALIKE)
    else:
        covered = np.array([thing is claim.thing for thing in trace.things])
    items = np.flatnonzero(covered & ~np.isnan(trace.scores)).tolist()
    holders = {trace.held_by[item] for item in items}
    if None in holders or claim.holder not in holders:
        return None
    return claim.position if claim.thing is None else tuple(trace.positions[items[0]].tolist())
