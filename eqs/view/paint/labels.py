"""Labels that never cover one another."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pygame

from eqs.base.checks import Point
from eqs.base.compiled import Floats, Matrix
from eqs.view.paint import colours, text
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.colours import Colour

_WAYS = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)])
_WIDEST = 260
_MOST = 24
_SAMPLE = 400
_GAPS = (4, 22, 44)
_DISLIKE = np.repeat([1, 1.4, 1.9, 2.3, 3, 3.5], 4)  # Far places and corners must hide much less.
_OFF_ANY_SCREEN = 1e6


class Labels:
    """Collects labels, the most important first, then puts each where it hides least, or leaves it out."""

    def __init__(self) -> None:
        self.taken: list[pygame.Rect] = []
        self.cards: list[pygame.Rect] = []
        """What lies under these gets no label."""
        self._busy = [np.empty((0, 3))]  # x, y, and what it costs to hide that pixel.
        self._legs: list[tuple[Point, Point]] = []
        self._wanted: dict[tuple[str, Point], tuple[float, Colour]] = {}

    def add(self, words: str, at: Point, radius: float, colour: Colour) -> None:
        """Name what lies within `radius` of a pixel. The brightest colour, `INK`, is set as dark on light."""
        if words:
            self._wanted.setdefault((text.shortened(words, _WIDEST, text.SMALL), at), (radius, colour))

    def keep_clear(self, at: Point, radius: float) -> None:
        if max(map(abs, at)) < _OFF_ANY_SCREEN:
            self.taken.append(pygame.Rect(at, (0, 0)).inflate(2 * radius, 2 * radius))

    def spare(self, line: Sequence[Point]) -> None:
        """Labels keep off this line where they can."""
        self._legs += pairwise(line)

    def spare_items(self, pixels: Matrix, worth: Floats) -> None:
        """Labels hide as little worth as they can. Of very many items, a sample stands for the rest."""
        stride = len(pixels) // _SAMPLE + 1
        self._busy.append(np.column_stack([pixels[::stride], worth[::stride]]))

    def write(self, canvas: Canvas) -> None:
        seen = [(*key, *style) for key, style in self._wanted.items() if self._is_seen(canvas, key[1])]
        shown = seen[:_MOST]
        # A label that says no more than another on the same spot is left out.
        wanted = [
            label
            for label in shown
            if not any(other[1] == label[1] and label[0] in other[0] for other in shown if other is not label)
        ]
        taken = self.taken + self.cards + [pygame.Rect(at, (0, 0)).inflate(16, 16) for _, at, _, _ in wanted]
        busy = np.concatenate([*self._busy, *(_along(*leg) for leg in self._legs)])
        for words, at, radius, colour in wanted:
            half = np.add(text.rendered(words, colour, text.SMALL).get_size(), (10, 6)) / 2
            centres = np.concatenate([at + _WAYS * (half + radius + gap) for gap in _GAPS])
            across, down = (abs(centres[:, axis, None] - busy[:, axis]) < half[axis] + 5 for axis in (0, 1))
            cost = ((across & down) @ busy[:, 2] + 2) * _DISLIKE
            for x, y in centres[np.argsort(cost, kind="stable")].tolist():
                rect = pygame.Rect(x - half[0], y - half[1], *(2 * half))
                if canvas.area.contains(rect) and rect.inflate(2, 2).collidelist(taken) < 0:
                    _leader(canvas, at, radius, rect, colour)
                    paper, ink = (
                        (colour, colours.GROUND) if colour == colours.INK else (colours.PANEL, colour)
                    )
                    canvas.box(rect, paper)
                    canvas.write(words, ink, text.SMALL, center=rect.center)
                    taken.append(rect)
                    break

    def _is_seen(self, canvas: Canvas, at: Point) -> bool:
        return canvas.shows(at) and not any(card.collidepoint(at) for card in self.cards)


def _along(start: Point, end: Point) -> Matrix:
    return np.linspace((*start, 1), (*end, 1), int(min(_SAMPLE, math.dist(start, end))) // 2)


def _leader(canvas: Canvas, at: Point, radius: float, rect: pygame.Rect, colour: Colour) -> None:
    end = pygame.Vector2(min(max(at[0], rect.left), rect.right), min(max(at[1], rect.top), rect.bottom))
    if end.distance_to(at) > radius + 6:
        x, y = pygame.Vector2(at).move_towards(end, radius)
        canvas.line([(x, y), (end.x, end.y)], colour)
