"""Where the inspector's cards go, so that they hide what matters least."""

from collections.abc import Sequence

import numpy as np
import pygame

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Matrix
from eqs.view.layers import legend
from eqs.view.paint.column import in_corner

CARD = 300
GUTTER = 8

_KEYS_HEIGHT = 52
_ROUND_A_POINT = 16
_SAMPLE = 200


def beside_panel(window: pygame.Rect) -> pygame.Rect:
    """The part of a window that the panel and the keys leave free."""
    width = max(window.width - legend.WIDTH - GUTTER, window.width // 3)
    return pygame.Rect(window.topleft, (width, max(window.height - _KEYS_HEIGHT, window.height // 2)))


def stage(window: pygame.Rect) -> pygame.Rect:
    """Less a column for the other cards, if the window is wide enough."""
    free, left = beside_panel(window), CARD + GUTTER if window.width >= 1200 else 0
    return pygame.Rect(free.left + left, free.top, free.width - left, free.height)


class Layout:
    """Places one frame's cards, the panel first. They keep off the pixels `in_view` where they can."""

    def __init__(self, in_view: Sequence[Point]) -> None:
        self._in_view = in_view
        self._cards: list[pygame.Rect] = []
        self._items: Matrix = np.empty((0, 2))
        self._worth: Floats = np.empty(0)

    def spare_items(self, pixels: Matrix, worth: Floats) -> None:
        stride = len(pixels) // _SAMPLE + 1
        self._items, self._worth = pixels[::stride], worth[::stride]

    def panel(self, corners: Sequence[str], rect: pygame.Rect, area: pygame.Rect) -> pygame.Rect:
        """In the first of the corners that hides least."""
        places = [in_corner(corner, rect, area) for corner in corners]
        return self._take(min(places, key=lambda place: _hidden(place, self._in_view)))

    def lasting(self, rect: pygame.Rect, area: pygame.Rect, low: bool = False) -> pygame.Rect:
        """Off the other cards, and toward the top or, if `low`, the bottom."""

        def cost(place: pygame.Rect) -> tuple[int, int, int]:
            overlap = sum(place.clip(card).w * place.clip(card).h for card in self._cards)
            # In coarse steps, so that the card does not hop about as the items move.
            return overlap, _hidden(place, self._in_view), int(5 * self._share_under(place))

        return self._take(min(self._places(rect, area, low), key=cost))

    def passing(self, pointer: Point, rect: pygame.Rect, area: pygame.Rect) -> pygame.Rect:
        """For as long as the pointer rests on an item. It covers the panel sooner than many items."""

        def cost(place: pygame.Rect) -> tuple[int, int, float]:
            cards = sum(3 if number else 1 for number in place.collidelistall(self._cards))
            clutter = cards + 6 * self._share_under(place)
            return _hidden(place, [pointer]), _hidden(place, self._in_view), clutter

        best = min(self._places(rect, area), key=cost)
        panel = self._cards[0]
        if best.colliderect(panel):
            best.centerx = panel.centerx
        return best

    def _places(self, rect: pygame.Rect, area: pygame.Rect, low: bool = False) -> list[pygame.Rect]:
        """Along the edges of the area and of the cards, those far from the panel first."""
        panel = self._cards[0]
        lefts = [area.left, panel.left - GUTTER - rect.w, area.right - rect.w]
        if panel.centerx < area.centerx:
            lefts = [area.right - rect.w, panel.right + GUTTER, area.left]
        places = []
        for x in lefts:
            tops = {area.top, area.bottom - rect.h}
            for card in self._cards:
                if card.left < x + rect.w and x < card.right:
                    tops |= {card.bottom + GUTTER, card.top - GUTTER - rect.h}
            places += [rect.move(x, y).clamp(area) for y in sorted(tops, reverse=low)]
        return places

    def _share_under(self, rect: pygame.Rect) -> float:
        under = (abs(self._items - rect.center) < (rect.w / 2, rect.h / 2)).all(axis=1)
        return float(self._worth[under].sum() / (self._worth.sum() or 1))

    def _take(self, rect: pygame.Rect) -> pygame.Rect:
        self._cards.append(rect)
        return rect


def _hidden(rect: pygame.Rect, pixels: Sequence[Point]) -> int:
    near = rect.inflate(2 * _ROUND_A_POINT, 2 * _ROUND_A_POINT)
    return sum(near.left < x < near.right and near.top < y < near.bottom for x, y in pixels)
