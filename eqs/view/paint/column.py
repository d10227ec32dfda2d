"""Rows of text and bars, laid out from the top down."""

from collections.abc import Callable

import pygame

from eqs.view.paint import colours, text
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.colours import Colour
from eqs.view.paint.marks import Mark

PAD = 12
INDENT = 20


class Column:
    def __init__(self, canvas: Canvas, left: int, top: int, width: int) -> None:
        self.canvas = canvas
        self.left = left
        self.y = top
        self.width = width

    def heading(self, words: str, aside: str = "") -> None:
        self.y += 10
        self.canvas.box(pygame.Rect(self.left, self.y, self.width, 1), colours.RAISED, 0)
        self.y += 9
        self.row(words.upper(), aside, colours.FAINT, colours.FAINT, size=text.SMALL)
        self.y += 2

    def row(
        self,
        words: str,
        aside: str = "",
        colour: Colour = colours.INK,
        aside_colour: Colour = colours.SOFT,
        *,
        mark: Mark | None = None,
        indent: int = 0,
        size: int = text.BODY,
        lines: int = 2,
    ) -> None:
        """Words that wrap, with a mark before them and a short aside at the right."""
        if mark is not None:
            self.canvas.mark(mark, (self.left + indent + 7, self.y + 6), 5.5)
            indent += INDENT
        room = self.width - indent
        if aside:
            aside = text.shortened(aside, room * 2 // 3, size)
            room -= (
                self.canvas.write(aside, aside_colour, size, topright=(self.left + self.width, self.y)).w + 10
            )
        for line in text.wrapped(words, max(room, 1), size, lines):
            self.y += self.canvas.write(line, colour, size, topleft=(self.left + indent, self.y)).height + 1
        self.y += 3

    def note(self, words: str, aside: str = "", colour: Colour = colours.SOFT, indent: int = 0) -> None:
        """Small print that belongs to the row above."""
        self.y -= 1
        self.row(words, aside, colour, indent=indent, size=text.SMALL, lines=6)

    def bar(self, *parts: tuple[float, Colour], height: int = 6, indent: int = 0) -> pygame.Rect:
        """Shares of the width, each drawn over the one before."""
        track = pygame.Rect(self.left + indent, self.y, self.width - indent, height)
        for share, colour in ((1.0, colours.RAISED), *parts):
            length = round(track.width * min(share, 1)) if share > 0 else 0
            self.canvas.box(pygame.Rect(track.topleft, (length, height)), colour, 2)
        self.y += height + 4
        return track


def card(canvas: Canvas, width: int, fill: Callable[[Column], object], corner: str) -> pygame.Rect:
    """A panel in a corner of the canvas, as tall as what `fill` puts in it."""
    area = canvas.area.inflate(-16, -16)
    rect = pygame.Rect(0, 0, min(width, area.width), 0)
    trial = Column(Canvas(pygame.Surface((0, 0))), 0, 0, rect.width - 2 * PAD)
    fill(trial)
    rect.height = min(trial.y + 2 * PAD - 4, area.height)
    setattr(rect, corner, getattr(area, corner))
    canvas.box(rect, colours.PANEL, 6)
    canvas.box(rect, colours.RAISED, 6, edge=1)
    with canvas.within(rect):
        fill(Column(canvas, rect.left + PAD, rect.top + PAD, trial.width))
    return rect
