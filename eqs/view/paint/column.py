"""Rows of text and bars, laid out from the top down."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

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
        """Words that wrap, with a mark before them and an aside at the right: below them, if it would squeeze them."""
        if mark is not None:
            self.canvas.mark(mark._replace(size=1.0), (self.left + indent + 7, self.y + 6), 5.5)
            indent += INDENT
        room = self.width - indent
        beside = room - text.width(aside, size) - 10 if aside else room
        below = bool(words) and lines > 1 and beside < min(text.width(words, size), 0.7 * room)
        if not below:
            self._aside(aside, room, aside_colour, size)
        for line in text.wrapped(words, max(room if below else beside, 1), size, lines):
            self.y += self.canvas.write(line, colour, size, topleft=(self.left + indent, self.y)).height + 2
        if below:
            self._aside(aside, room, aside_colour, size)
            self.y += text.height(size) + 2
        self.y += 3

    def _aside(self, words: str, room: int, colour: Colour, size: int) -> None:
        if words:
            words = text.shortened(words, max(room, 1), size)
            self.canvas.write(words, colour, size, topright=(self.left + self.width, self.y))

    def note(self, words: str, aside: str = "", colour: Colour = colours.SOFT, indent: int = 0) -> None:
        """Small print that belongs to the row above."""
        self.y -= 1
        self.row(words, aside, colour, indent=indent, size=text.SMALL, lines=6)

    @contextmanager
    def button(self, press: Callable[[], object], chosen: bool = False) -> Iterator[None]:
        """The rows within can be clicked."""
        top = self.y
        yield
        rect = pygame.Rect(self.left, top - 2, self.width, self.y - top)
        self.canvas.control(rect, lambda _: press())
        if chosen:
            self.canvas.box(rect.inflate(10, 2), colours.AGENT, edge=1)

    def bar(self, *parts: tuple[float, Colour], height: int = 6, indent: int = 0) -> pygame.Rect:
        """Shares of the width, each drawn over the one before."""
        track = pygame.Rect(self.left + indent, self.y, self.width - indent, height)
        for share, colour in ((1.0, colours.RAISED), *parts):
            length = round(track.width * min(share, 1)) if share > 0 else 0
            self.canvas.box(pygame.Rect(track.topleft, (length, height)), colour, 2)
        self.y += height + 4
        return track

    def meter(self, mark: Mark | None, share: float, figure: str, indent: int = 0) -> None:
        """A bar in its mark's colour, with a figure after it."""
        bar = Column(self.canvas, self.left, self.y + 4, self.width - 84)
        colour = colours.FAINT if mark is None else mark.colour
        bar.bar((share, colour), height=3 if mark is None else 5, indent=indent if mark is None else INDENT)
        self.row("", figure, mark=mark and mark._replace(bold=False), size=text.SMALL)
        self.y -= 2


Fill = Callable[[Column], object]
Placing = Callable[[pygame.Rect, pygame.Rect], pygame.Rect]
"""Takes a card's rectangle and the area that it may lie in, and gives the rectangle in its place."""


def in_corner(corner: str, rect: pygame.Rect, area: pygame.Rect) -> pygame.Rect:
    placed = rect.copy()
    setattr(placed, corner, getattr(area, corner))
    return placed


class Card(NamedTuple):
    rect: pygame.Rect
    scroll: int


def card(canvas: Canvas, width: int, fill: Fill, place: Placing, scroll: int = 0) -> Card:
    """A panel as tall as what `fill` puts in it, or as there is room for."""
    area = canvas.area.inflate(-16, -16)
    sheet = Canvas(pygame.Surface((max(min(width, area.width) - 8, 1), max(area.height - 8, 1)), depth=32))
    sheet.surface.fill(colours.PANEL)
    column = Column(sheet, PAD - 4, PAD - 4 - scroll, sheet.area.width + 8 - 2 * PAD)
    fill(column)
    whole = column.y + scroll + PAD
    rect = pygame.Rect(0, 0, sheet.area.width + 8, min(whole, sheet.area.height + 8))
    if (possible := min(max(scroll, 0), whole - rect.height)) != scroll:
        return card(canvas, width, fill, place, possible)
    rect = place(rect, area)
    canvas.box(rect, colours.PANEL, 6, edge=5)
    canvas.box(rect, colours.RAISED, 6, edge=1)
    canvas.paste(sheet, rect.inflate(-8, -8))
    if whole > rect.height:
        share = rect.height / whole
        canvas.box(
            pygame.Rect(rect.right - 6, rect.top + scroll * share, 3, rect.height * share), colours.FAINT
        )
    return Card(rect, scroll)
