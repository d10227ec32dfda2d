"""The camera of an inspector that stands alone."""

import pygame

from eqs.base.checks import Point
from eqs.view.inspector.layout import beside_panel, stage
from eqs.view.inspector.study import Study
from eqs.view.layers import framing
from eqs.view.paint.camera import Camera, Region

_ZOOM = 1.2
_CHEAP = 0.8
_SCALES = (1e-6, 1e7)


class View:
    """It fits the window until the user pans or zooms, and again to find a newly chosen agent."""

    def __init__(self, y_up: bool) -> None:
        self._y_up = y_up
        self._camera = Camera()
        self._area = pygame.Rect(0, 0, 0, 0)
        self._due = True  # To be fitted at the next frame.
        self._steered = False
        self._whole_level = False
        self._agent_order = -1

    def camera(self, study: Study, window: pygame.Rect) -> Camera:
        area = beside_panel(window)
        if area != self._area and self._steered:
            self.pan((area.centerx - self._area.centerx, area.centery - self._area.centery))
        if study.agent is not None and study.agent.order != self._agent_order:
            self._agent_order = study.agent.order
            x, y = self._camera.to_screen(study.agent.position)
            self._due |= not (area.left <= x <= area.right and area.top <= y <= area.bottom)
        if self._due or (area != self._area and not self._steered):
            if study.result is None or self._whole_level:
                region = framing.whole_level(study.scene.world)
            else:
                region = framing.round_result(study.result)
            self._camera, self._due, self._steered = self._fitted(region, window, study), False, False
        self._area = area
        return self._camera

    def _fitted(self, region: Region, window: pygame.Rect, study: Study) -> Camera:
        """The cards keep a column of their own if that costs little, or if a tree is always there."""
        wide, narrow = (Camera.fit(region, part(window), self._y_up) for part in (beside_panel, stage))
        has_tree = study.scene.brain_of(study.agent) is not None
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
