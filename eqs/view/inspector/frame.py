"""One frame of the inspector: what it drew, and where."""

from functools import partial

import numpy as np
import pygame

from eqs.base.checks import Point
from eqs.engine import explain
from eqs.view.inspector import cards, gizmos, keys, routes, strip
from eqs.view.inspector.layout import CARD, GUTTER, Layout
from eqs.view.inspector.panel import panel
from eqs.view.inspector.state import State
from eqs.view.layers import ground, legend
from eqs.view.layers.overlay import Overlay
from eqs.view.paint import colours, text
from eqs.view.paint.camera import Camera
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.column import Column, card
from eqs.view.paint.labels import Labels
from eqs.view.paint.marks import Mark

_RECORDED = Mark("barred", colours.ANCHORS[1], bold=True)
_THING = Mark("ring", colours.SOFT)


class Frame:
    def __init__(self, canvas: Canvas, camera: Camera, state: State) -> None:
        self.canvas = canvas
        self.camera = camera
        self.panel = pygame.Rect(0, 0, 0, 0)
        self.track = pygame.Rect(0, 0, 0, 0)
        """The timeline's."""
        self.hovered: int | None = None
        self.overlay: Overlay | None = None
        self._state = state
        self._cards: list[pygame.Rect] = []
        if (result := state.selection.result) is not None:
            self.overlay = Overlay(canvas, camera, result, state.selection.shading(result.trace))

    def covers(self, pixel: Point) -> bool:
        return any(rect.collidepoint(pixel) for rect in self._cards)

    def item_at(self, pixel: Point) -> int | None:
        if self.overlay is None or not len(self.overlay.pixels):
            return None
        squares = sum((self.overlay.pixels[:, axis] - pixel[axis]) ** 2 for axis in (0, 1))
        index = int(np.argmin(squares))
        return index if np.min(squares) <= 12**2 else None

    def draw(self, pointer: Point | None, steady: bool) -> None:
        """`pointer` is None where it hovers over nothing. While `steady`, the panel stays on its side."""
        selection, overlay = self._state.selection, self.overlay
        labels = Labels() if overlay is None else overlay.labels
        pinned = None if overlay is None else selection.pinned(overlay.result.trace)
        self._draw_ground(labels)
        if overlay is not None:
            self.hovered = None if pointer is None else self.item_at(pointer)
            overlay.draw_items()
            self._probe(overlay, pinned if self.hovered is None else self.hovered)
            overlay.draw_landmarks(live=selection.past is None)
            if pinned is not None:
                overlay.single_out(pinned, cards.PINNED, "pinned", gap=7)
            if self.hovered is not None and self.hovered != pinned:
                overlay.single_out(self.hovered, cards.HOVERED, gap=9)
        if selection.agent is not None and self._state.is_present and self._state.shows["senses"]:
            gizmos.draw_memories(self.canvas, self.camera, selection.agent, labels)
            gizmos.draw_awareness(self.canvas, self.camera, selection.agent, labels)
        if self._state.is_present and self._state.shows["walks"]:
            routes.draw_walks(self.canvas, self.camera, self._state.walks(), selection.agent, labels)
        if self._state.timeline and (was := self._state.timeline.recorded_pick(selection)):
            self.canvas.mark(_RECORDED, at := self.camera.to_screen(was), 13)
            labels.add("recorded pick", at, 13, _RECORDED.colour)
        if self._state.alone:
            self._name_things(labels)
        layout, bars = Layout(self._in_view(pinned)), self._draw_bars()
        if overlay is not None:
            layout.spare_items(overlay.pixels, overlay.shading.worth)
        free = self.canvas.area
        free.height = bars[-1].top - free.top
        with self.canvas.within(free):
            self._draw_panel(layout, steady)
            self._cards = [*bars, self.panel, *self._draw_cards(layout, pinned)]
            labels.cards += self._cards
            if overlay is not None and pointer is not None and self.hovered not in (None, pinned):
                labels.cards.append(self._draw_hovered(layout, overlay, pointer))
        labels.write(self.canvas)

    def _draw_bars(self) -> list[pygame.Rect]:
        """The keys, and above them the timeline."""
        bars, state, area = [keys.draw_list(self.canvas, self._state)], self._state, self.canvas.area
        if state.timeline is not None:
            bars.append(pygame.Rect(area.left, bars[0].top - strip.HEIGHT, area.width, strip.HEIGHT))
            agent = state.selection.agent
            self.track = strip.draw(self.canvas, bars[1], state.timeline, agent.order if agent else None)
        return bars

    def _draw_ground(self, labels: Labels) -> None:
        state, selection = self._state, self._state.selection
        if not state.shows["ground"]:
            return
        if self.overlay is not None:
            self.overlay.draw_field()
        ground.draw_sensors(self.canvas, self.camera, selection.setup.world)
        if selection.agent is not None and state.is_present:
            walk = next((walk for walk in state.walks() if walk.agent is selection.agent), None)
            with state.measuring():
                routes.draw_ground(self.canvas, self.camera, selection, walk, labels)

    def _probe(self, overlay: Overlay, index: int | None) -> None:
        if index is not None and not overlay.result.agent.removed:
            if self._state.shows["walks"]:
                with self._state.measuring():
                    routes.draw_routes_to(overlay, index)
            gizmos.draw_sight_lines(overlay, index)
            gizmos.draw_surroundings(overlay, index)

    def _name_things(self, labels: Labels) -> None:
        for thing in self._state.selection.setup.world.things:
            at, reach = self.camera.to_screen(thing.position), thing.size * self.camera.scale
            if reach < 3:
                self.canvas.mark(_THING, at, 4)
            if thing.name is not None:
                labels.add(explain.name(thing), at, min(max(reach, 4), 40), colours.SOFT)

    def _in_view(self, pinned: int | None) -> list[Point]:
        """The pixels that no card should cover: the agent's, the pick's and the pinned item's."""
        agent, overlay = self._state.selection.agent, self.overlay
        if overlay is None or (stood := overlay.result.standpoint) is None:
            return [] if agent is None else [self.camera.to_screen(agent.position)]
        items = overlay.result.trace.picks[:1] + ([] if pinned is None else [pinned])
        return [self.camera.to_screen(stood[:2]), *map(overlay.pixel, items)]

    def _draw_panel(self, layout: Layout, steady: bool) -> None:
        """A game's camera cannot be moved, so there the panel changes sides to uncover the agent."""
        state, shading = self._state, self.overlay.shading if self.overlay else None
        corners = ["topleft", "topright"] if state.panel_left and not state.alone else ["topright", "topleft"]
        place = partial(layout.panel, corners[:1] if steady or state.alone else corners)
        fill = partial(
            panel,
            selection=state.selection,
            shading=shading,
            folded=not state.shows["panel"],
            recorded=state.timeline is not None,
        )
        self.panel, state.scroll = card(self.canvas, legend.WIDTH, fill, place, state.scroll)
        state.panel_left = self.panel.centerx < self.canvas.area.centerx

    def _draw_cards(self, layout: Layout, pinned: int | None) -> list[pygame.Rect]:
        canvas, state, rects = self.canvas, self._state, []
        room = max(canvas.area.width - self.panel.width - 3 * GUTTER, CARD // 2)
        if state.errors() or state.notice:
            rects.append(card(canvas, min(2 * CARD, room), self._messages, layout.lasting).rect)
        if self.overlay is not None and pinned is not None:
            fill = partial(cards.pinned, trace=self.overlay.result.trace, index=pinned)
            rects.append(card(canvas, min(CARD, room), fill, layout.lasting).rect)
        brain = state.brain()
        height = canvas.area.height - sum(rect.height + GUTTER for rect in rects)
        if brain is not None and state.shows["tree"] and height > 90:
            fill = partial(cards.tree, brain=brain, height=height - 60)
            rects.append(card(canvas, min(CARD, room), fill, partial(layout.lasting, low=True)).rect)
        return rects

    def _draw_hovered(self, layout: Layout, overlay: Overlay, pointer: Point) -> pygame.Rect:
        """This card keeps out of the pointer's way, and does not count as covering anything."""
        assert self.hovered is not None
        fill = partial(cards.hovered, trace=overlay.result.trace, index=self.hovered)
        rect = card(self.canvas, CARD, fill, partial(layout.passing, pointer)).rect
        self.canvas.box(rect, colours.SOFT, 6, edge=1)  # It may lie on the panel, which has its colour.
        return rect

    def _messages(self, column: Column) -> None:
        state = self._state
        for words in state.errors():
            column.row(words, colour=colours.ALERT, lines=6)
        if state.fault and state.file is not None:
            column.note("This is the last good scene. Save the file to try again.")
        if state.notice and not state.fault:
            column.row(state.notice, size=text.SMALL, lines=6)
