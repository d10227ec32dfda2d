"""The mouse: hovering, clicking, dragging, turning, sliding, panning and zooming."""

import math
from typing import Any

import pygame

from eqs.base.checks import Point
from eqs.view.inspector.dragging import Drag, body_at
from eqs.view.inspector.frame import Frame
from eqs.view.inspector.selection import pin_on
from eqs.view.inspector.state import State
from eqs.view.paint.canvas import Control

_TREMOR = 3  # Pixels that a click may stray.
_KNOB_ROOM = 6


class Pointer:
    """Each method that takes an event returns whether it was the inspector's, and so not the game's."""

    def __init__(self, state: State) -> None:
        self.at: Point | None = None
        self.shift = False
        self.drag: Drag | None = None
        self._state = state
        self._button = 0
        self._pressed_at: Point = (0, 0)
        self._on_card = False
        self._dragging = False
        self._body: Any = None
        self._control: Control | None = None

    def hover(self, frame: Frame | None) -> Point | None:
        busy = self._dragging or self.at is None or (frame is not None and frame.covers(self.at))
        return None if busy else self.at

    def is_busy(self, frame: Frame | None) -> bool:
        """Whether a button is down, or the pointer is on the panel."""
        return bool(self._button or (frame and self.at and frame.panel.collidepoint(self.at)))

    def press(self, frame: Frame, pixel: Point, button: int) -> bool:
        if self._button:
            return True
        if button not in (pygame.BUTTON_LEFT, pygame.BUTTON_MIDDLE, pygame.BUTTON_RIGHT):
            return frame.covers(pixel)  # The wheel also comes as buttons.
        self.at = self._pressed_at = pixel
        self._state.notice = ""
        self._on_card = frame.covers(pixel)
        if self._on_card:
            controls = [each for each in frame.canvas.controls if each.rect.collidepoint(pixel)]
            if controls and button == pygame.BUTTON_LEFT:
                self._control = controls[-1]
                self._use(controls[-1], pixel)
        else:
            if button != pygame.BUTTON_MIDDLE:
                self._body = body_at(self._state.selection.setup.world, frame.camera, pixel)
            on_item = button == pygame.BUTTON_LEFT and frame.item_at(pixel) is not None
            if not (self._state.alone or on_item or self._body is not None):
                return False
        self._button = button
        return True

    def move(self, frame: Frame, pixel: Point) -> bool:
        before, self.at = self.at if self._dragging and self.at else self._pressed_at, pixel
        if not self._button:
            return False
        if self._control is not None and self._control.slides:
            self._use(self._control, pixel)
        elif not self._on_card:
            self._dragging |= math.dist(pixel, self._pressed_at) > _TREMOR
            if self._dragging:
                self._pull(frame, (pixel[0] - before[0], pixel[1] - before[1]))
        return True

    def release(self, frame: Frame, button: int) -> bool:
        if button != self._button:
            return False
        if self.drag is not None:
            self.hold(frame)
        elif button == pygame.BUTTON_LEFT and not self._dragging and not self._on_card:
            self._click(frame)
        self.let_go()
        return True

    def wheel(self, frame: Frame, turns: float) -> bool:
        state, at = self._state, self.at or frame.canvas.area.center
        if frame.panel.collidepoint(at):
            state.scroll -= round(40 * turns)
        elif state.timeline is not None and frame.track.inflate(0, 40).collidepoint(at):
            state.timeline.zoom(1.5**turns, (at[0] - frame.track.left) / frame.track.width)
        elif state.alone:
            state.viewport.zoom(turns, at)
        else:
            return False
        return True

    def hold(self, frame: Frame) -> None:
        """Bring the body in hand to the pointer. Once a frame, since a game's step would pull it away."""
        if self.drag is not None and self.at is not None:
            self._state.pull(self.drag, frame.camera.to_world(self.at), self.shift)

    def let_go(self) -> None:
        self._button, self._dragging = 0, False
        self.drag = self._body = self._control = None

    def _pull(self, frame: Frame, by: Point) -> None:
        state = self._state
        if self._body is None:
            if state.alone:
                state.viewport.pan(by)
        elif self.drag is None:
            taken_at = frame.camera.to_world(self._pressed_at)
            self.drag = Drag(
                state.selection.setup.world, self._body, taken_at, self._button == pygame.BUTTON_RIGHT
            )

    def _click(self, frame: Frame) -> None:
        """An item that is a thing is pinned; another actor becomes the agent; or else a point is pinned."""
        selection, index = self._state.selection, frame.item_at(self._pressed_at)
        thing = selection.setup.world.roster.by_body.get(self._body)
        trace = None if frame.overlay is None else frame.overlay.result.trace
        is_item = trace is not None and index is not None and trace.things[index] is not None
        if thing is not None and thing is not selection.agent and thing in selection.agents() and not is_item:
            selection.choose_agent(thing)
        elif trace is None or index is None or index == selection.pinned(trace):
            selection.pin = None
        else:
            selection.pin = pin_on(trace, index)

    @staticmethod
    def _use(control: Control, pixel: Point) -> None:
        track = control.rect.inflate(-2 * _KNOB_ROOM, 0)
        control.use(min(max((pixel[0] - track.left) / max(track.width, 1), 0.0), 1.0))
