"""One frame of the inspector: what it drew, and where."""

from functools import partial

import numpy as np
import pygame

from eqs.base.checks import Point
from eqs.results import explain
from eqs.view.inspector import item_card, keys, probes, senses
from eqs.view.inspector.desk import Desk
from eqs.view.inspector.panel import panel
from eqs.view.inspector.tree import tree
from eqs.view.layers import legend
from eqs.view.layers.overlay import Overlay
from eqs.view.paint import colours, text
from eqs.view.paint.camera import Camera
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.column import Column, Fill, card
from eqs.view.paint.labels import Labels
from eqs.view.paint.marks import Mark

_CARD = 300
_GUTTER = 8
_KEYS_HEIGHT = 52
_THING = Mark("ring", colours.SOFT)


def stage(area: pygame.Rect) -> pygame.Rect:
    """The part of a window that the cards leave free. In a narrow one, those on the left may cover it."""
    left = _CARD + _GUTTER if area.width >= 1200 else 0
    width = max(area.width - left - legend.WIDTH - _GUTTER, area.width // 3)
    return pygame.Rect(area.left + left, area.top, width, max(area.height - _KEYS_HEIGHT, area.height // 2))


class Frame:
    def __init__(self, canvas: Canvas, camera: Camera, desk: Desk) -> None:
        self.canvas = canvas
        self.camera = camera
        self.panel = pygame.Rect(0, 0, 0, 0)
        self.hovered: int | None = None
        self.overlay: Overlay | None = None
        self._desk = desk
        self._cards: list[pygame.Rect] = []
        if (result := desk.study.result) is not None:
            self.overlay = Overlay(canvas, camera, result, desk.study.shading(result.trace))

    def covers(self, pixel: Point) -> bool:
        return any(rect.collidepoint(pixel) for rect in self._cards)

    def item_at(self, pixel: Point) -> int | None:
        if self.overlay is None or not len(self.overlay.pixels):
            return None
        squares = sum((self.overlay.pixels[:, axis] - pixel[axis]) ** 2 for axis in (0, 1))
        index = int(np.argmin(squares))
        return index if np.min(squares) <= 12**2 else None

    def draw(self, pointer: Point | None) -> None:
        """`pointer` is None where it hovers over nothing."""
        study, overlay = self._desk.study, self.overlay
        labels = Labels() if overlay is None else overlay.labels
        pinned = None if overlay is None else study.pinned(overlay.result.trace)
        if overlay is not None:
            self.hovered = None if pointer is None else self.item_at(pointer)
            overlay.draw_items()
            self._probe(overlay, pinned if self.hovered is None else self.hovered)
            overlay.draw_landmarks()
            if pinned is not None:
                overlay.single_out(pinned, item_card.PINNED, "pinned", gap=7)
            if self.hovered is not None:
                overlay.single_out(self.hovered, item_card.HOVERED, gap=9)
        if study.agent is not None and study.past is None and self._desk.shows["senses"]:
            senses.draw_memories(self.canvas, self.camera, study.agent, labels)
        if self._desk.alone:
            self._name_things(labels)
        self._draw_cards(pinned, pointer, labels)
        labels.write(self.canvas, np.empty((0, 2)) if overlay is None else overlay.pixels)

    def _probe(self, overlay: Overlay, index: int | None) -> None:
        if index is not None and not overlay.result.agent.removed:
            if self._desk.shows["walks"]:
                probes.draw_walks(overlay, index)
            probes.draw_sight_lines(overlay, index)

    def _name_things(self, labels: Labels) -> None:
        for thing in self._desk.study.scene.world.things:
            at, reach = self.camera.to_screen(thing.position), thing.size * self.camera.scale
            if reach < 3:
                self.canvas.mark(_THING, at, 4)
            if thing.name is not None:
                labels.add(explain.name(thing), at, min(max(reach, 4), 40), colours.SOFT)

    def _draw_cards(self, pinned: int | None, pointer: Point | None, labels: Labels) -> None:
        canvas, desk, overlay = self.canvas, self._desk, self.overlay
        strip = keys.draw_list(canvas, desk)
        fill: Fill
        free = canvas.area
        free.height -= strip.height
        with canvas.within(free):
            shading = overlay.shading if overlay else None
            fill = partial(panel, study=desk.study, shading=shading, folded=not desk.shows["panel"])
            self.panel, desk.scroll = card(canvas, legend.WIDTH, fill, "topright", desk.scroll)
        self._cards = [strip, self.panel]
        free.width = self.panel.left - free.left
        if desk.fault or desk.study.error or desk.notice:
            self._cards.append(self._stack(free, self._messages, 2 * _CARD))
        if overlay is not None and pinned is not None:
            self._cards.append(
                self._stack(free, partial(item_card.pinned, trace=overlay.result.trace, index=pinned))
            )
        if overlay is not None and self.hovered is not None and pointer is not None:
            # It keeps out of the pointer's way, and does not count as covering anything.
            fill = partial(item_card.hovered, trace=overlay.result.trace, index=self.hovered)
            labels.taken.append(self._beside(free, fill, pointer))
        brain = desk.study.scene.brain_of(desk.study.agent)
        if brain is not None and desk.shows["tree"] and free.height > 90:
            with canvas.within(free):
                fill = partial(tree, rows=brain.rows(), height=free.height - 60)
                self._cards.append(card(canvas, _CARD, fill, self._away_from_agent(free)).rect)
        labels.taken += self._cards

    def _away_from_agent(self, free: pygame.Rect) -> str:
        agent = self._desk.study.agent
        x, y = free.topright if agent is None else self.camera.to_screen(agent.position)
        return "topleft" if x < free.left + _CARD + 3 * _GUTTER and y > free.centery else "bottomleft"

    def _stack(self, free: pygame.Rect, fill: Fill, width: int = _CARD) -> pygame.Rect:
        """A card at the top left of the free room, which then begins below it."""
        with self.canvas.within(free):
            rect = card(self.canvas, width, fill, "topleft").rect
        free.top, free.height = rect.bottom, free.bottom - rect.bottom
        return rect

    def _beside(self, free: pygame.Rect, fill: Fill, pointer: Point) -> pygame.Rect:
        if pointer[0] > free.left + _CARD + 3 * _GUTTER:
            return self._stack(free, fill)
        with self.canvas.within(free):
            return card(self.canvas, _CARD, fill, "topright").rect

    def _messages(self, column: Column) -> None:
        desk = self._desk
        for words in (desk.fault, desk.told(desk.study.error) if desk.study.error else ""):
            if words:
                column.row(words, colour=colours.ALERT, lines=6)
        if desk.fault and desk.file is not None:
            column.note("This is the last good scene. Save the file to try again.")
        if desk.notice and not desk.fault:
            column.row(desk.notice, size=text.SMALL)
