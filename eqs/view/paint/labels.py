"""Labels that never cover one another."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pygame

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.view.paint import colours, text
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.colours import Colour

_WAYS = np.array([(0, -1), (0, 1), (1, 0), (-1, 0), (1, -1), (-1, -1), (1, 1), (-1, 1)])
_WIDEST = 190
_MOST = 24
_SAMPLE = 300
_OFF_ANY_SCREEN = 1e6


class Labels:
    """Collects labels, the most important first, then puts each where it hides least, or leaves it out."""

    def __init__(self) -> None:
        self.taken: list[pygame.Rect] = []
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

    def write(self, canvas: Canvas, busy: Matrix) -> None:
        """`busy` holds pixels that are better left in view."""
        shown = [(*key, *style) for key, style in self._wanted.items() if canvas.shows(key[1])][:_MOST]
        wanted = [  # A label that says no more than another on the same spot is left out.
            label
            for label in shown
            if not any(other[1] == label[1] and label[0] in other[0] for other in shown if other is not label)
        ]
        taken = self.taken + [pygame.Rect(at, (0, 0)).inflate(16, 16) for _, at, _, _ in wanted]
        busy = busy[:: len(busy) // _SAMPLE + 1]
        if self._legs:
            starts, ends = np.transpose(self._legs, (1, 0, 2))
            counts = np.minimum(np.hypot(*(ends - starts).T), _SAMPLE).astype(int) // 2
            busy = np.concatenate(
                [busy, *map(np.linspace, starts[counts > 0], ends[counts > 0], counts[counts > 0])]
            )
        for words, at, radius, colour in wanted:
            half = np.add(text.rendered(words, colour, text.SMALL).get_size(), (10, 6)) / 2
            centres = np.concatenate([at + _WAYS * (half + radius + gap) for gap in (4, 22)])
            across, down = (abs(centres[:, axis, None] - busy[:, axis]) < half[axis] + 3 for axis in (0, 1))
            # The far places and the corners are worth it only where they hide much less.
            cost = ((across & down).sum(axis=1) + 2) * np.repeat([1, 1.6, 2.5, 3], 4)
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


def _leader(canvas: Canvas, at: Point, radius: float, rect: pygame.Rect, colour: Colour) -> None:
    end = pygame.Vector2(min(max(at[0], rect.left), rect.right), min(max(at[1], rect.top), rect.bottom))
    if end.distance_to(at) > radius + 6:
        x, y = pygame.Vector2(at).move_towards(end, radius)
        canvas.line([(x, y), (end.x, end.y)], colour)
