"""The world's shapes behind an inspector that stands alone, drawn again only when they change."""

import math
from typing import Any

import pygame

from eqs.geometry.geometry import Figure
from eqs.view.layers.scenery import draw_figures
from eqs.view.paint import colours
from eqs.view.paint.camera import Camera
from eqs.view.paint.canvas import Canvas
from eqs.world import World


class Backdrop:
    def __init__(self) -> None:
        self._image = pygame.Surface((0, 0))
        self._view: object = None
        self._state: object = None
        self._figures: list[Figure] = []
        self._reach = 0.0

    def draw(self, canvas: Canvas, camera: Camera, world: World, held: Any) -> None:
        """The `held` body is drawn afresh, so that dragging it costs nothing for the rest."""
        state = (world, world.time, world.physics.shapes.poses.tobytes() if held is None else held)
        view = (state, camera, canvas.surface.get_size())
        if state != self._state:
            self._state = state
            self._gather(world, held)
        if view != self._view:
            self._view = view
            self._image = pygame.Surface(canvas.surface.get_size(), 0, canvas.surface)
            self._image.fill(colours.GROUND)
            draw_figures(Canvas(self._image), camera, world, self._figures)
            self._image.set_colorkey(colours.GROUND, pygame.RLEACCEL)
        canvas.surface.blit(self._image, (0, 0))
        if held is not None:
            (x, y), reach = held.position, self._reach
            near = world.geometry.figures((x - reach, y - reach), (x + reach, y + reach))
            draw_figures(canvas, camera, world, [figure for figure in near if figure.body is held])

    def _gather(self, world: World, held: Any) -> None:
        figures = world.geometry.figures((-math.inf, -math.inf), (math.inf, math.inf))
        self._figures = [figure for figure in figures if figure.body is not held]
        own = [corner for figure in figures if figure.body is held for corner in figure.core.corners]
        self._reach = max((math.dist(corner, held.position) for corner in own), default=0.0)
