"""The camera and the backdrop of an inspector that has a window of its own."""

import math
from typing import Any

import pygame

from eqs.base.checks import Point
from eqs.base.tolerance import somewhere
from eqs.geometry.geometry import Figure
from eqs.view.inspector.layout import beside_panel, stage
from eqs.view.inspector.selection import Selection
from eqs.view.layers import scenery
from eqs.view.paint import colours
from eqs.view.paint.camera import Camera, Region
from eqs.view.paint.canvas import Canvas
from eqs.world import World

_ZOOM = 1.2
_CHEAP = 0.8
_SCALES = (1e-6, 1e7)


class Viewport:
    """It fits the window until the user pans or zooms, and again to find a newly chosen agent."""

    def __init__(self, y_up: bool) -> None:
        self._y_up = y_up
        self._camera = Camera()
        self._area = pygame.Rect(0, 0, 0, 0)
        self._due = True  # To be fitted at the next frame.
        self._steered = False
        self._whole_level = False
        self._agent_order = -1

    def camera(self, selection: Selection, window: pygame.Rect, has_tree: bool) -> Camera:
        area = beside_panel(window)
        if area != self._area and self._steered:
            self.pan((area.centerx - self._area.centerx, area.centery - self._area.centery))
        if selection.agent is not None and selection.agent.order != self._agent_order:
            self._agent_order = selection.agent.order
            x, y = self._camera.to_screen(selection.agent.position)
            self._due |= not (area.left <= x <= area.right and area.top <= y <= area.bottom)
        if self._due or (area != self._area and not self._steered):
            if selection.result is None or self._whole_level:
                region = scenery.whole_level(selection.setup.world)
            else:
                region = scenery.round_result(selection.result)
            self._camera, self._due, self._steered = self._fitted(region, window, has_tree), False, False
        self._area = area
        return self._camera

    def follow(self, selection: Selection, window: pygame.Rect, at_run: bool) -> None:
        """After a move in time, bring the agent back into view; and at a run, its pick too."""
        if (agent := selection.agent) is None or not somewhere(*agent.position):
            return
        free, pick = stage(window), selection.result.position if at_run and selection.result else None
        x, y = self._camera.to_screen(agent.position)
        pixels = [(x, y), self._camera.to_screen(pick or agent.position)]
        if all(free.left <= x <= free.right and free.top <= y <= free.bottom for x, y in pixels):
            return
        if at_run and not self._steered:
            self._due = True
        elif not self._whole_level or self._steered:
            self._camera = self._camera.panned((free.centerx - x, free.centery - y))

    def _fitted(self, region: Region, window: pygame.Rect, has_tree: bool) -> Camera:
        """The cards keep a column of their own if that costs little, or if a tree is always there."""
        wide, narrow = (Camera.fit(region, part(window), self._y_up) for part in (beside_panel, stage))
        return narrow if has_tree or narrow.scale >= _CHEAP * wide.scale else wide

    def pan(self, pixels: Point) -> None:
        self._camera, self._steered = self._camera.panned(pixels), True

    def zoom(self, turns: float, about: Point) -> None:
        now = self._camera.scale
        scale = min(max(now * _ZOOM**turns, _SCALES[0]), _SCALES[1])
        self._camera, self._steered = self._camera.zoomed(scale / now, about), True

    def fit(self) -> None:
        """To the result; if it already is, to the whole level."""
        self._whole_level, self._due = not (self._steered or self._whole_level), True

    def flip(self) -> None:
        self._y_up, self._due = not self._y_up, True


class Backdrop:
    """The world's shapes, drawn again only when they change."""

    def __init__(self) -> None:
        self._image = pygame.Surface((0, 0))
        self._view: object = None
        self._state: object = None
        self._figures: list[Figure] = []
        self._reach = 0.0

    def draw(self, canvas: Canvas, camera: Camera, world: World, held: Any) -> None:
        """The `held` body is drawn afresh, so that dragging it costs nothing for the rest."""
        shapes = world.physics.shapes
        state = (world, world.time, shapes.edits, shapes.poses.tobytes() if held is None else held)
        view = (state, camera, canvas.surface.get_size())
        if state != self._state:
            self._state = state
            self._gather(world, held)
        if view != self._view:
            self._view = view
            self._image = pygame.Surface(canvas.surface.get_size(), 0, canvas.surface)
            self._image.fill(colours.GROUND)
            scenery.draw_figures(Canvas(self._image), camera, world, self._figures)
            self._image.set_colorkey(colours.GROUND, pygame.RLEACCEL)
        canvas.surface.blit(self._image, (0, 0))
        if held is not None:
            (x, y), reach = held.position, self._reach
            near = world.geometry.figures((x - reach, y - reach), (x + reach, y + reach))
            scenery.draw_figures(canvas, camera, world, [figure for figure in near if figure.body is held])

    def _gather(self, world: World, held: Any) -> None:
        figures = world.geometry.figures((-math.inf, -math.inf), (math.inf, math.inf))
        self._figures = [figure for figure in figures if figure.body is not held]
        own = [corner for figure in figures if figure.body is held for corner in figure.core.corners]
        self._reach = max((math.dist(corner, held.position) for corner in own), default=0.0)
