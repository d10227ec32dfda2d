"""Plays a demo, in a window or with no display."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pygame

from demos.clock import DT, FPS
from demos.paint import BACKGROUND, INK, PANEL, write
from eqs.view import Camera, Inspector

_BAR = 26


class Demo(ABC):
    """A game's face: it draws the game and hands it the player's input."""

    game: Any
    """What it plays, with its `world`."""
    size = (1200, 720)
    """The size of the surface that `draw` gets, in pixels."""
    seconds = 20.0
    """How long it plays with no display."""
    keys = ""
    """Its own keys, for the bar at the bottom."""
    log: Sequence[object] = ()
    """What was decided so far. The shell prints each entry as it is added."""
    inspector: Inspector | None = None
    """Lies over the game while it is visible, which F1 switches."""
    camera = Camera()
    """From the world to the surface, for the inspector."""

    @abstractmethod
    def step(self, dt: float) -> None:
        """Advance the game."""

    @abstractmethod
    def draw(self, surface: pygame.Surface) -> None:
        """Draw the game on a cleared surface."""

    def handle(self, event: pygame.event.Event) -> None:  # noqa: B027
        """Take in one of the window's events."""

    def summary(self) -> str:
        """What to print at the end."""
        return ""


def play_headless(demo: Demo, seconds: float | None = None) -> pygame.Surface:
    """Play as fast as the machine can, and return the last frame."""
    printed = _print_news(demo, 0)
    for _ in range(round((demo.seconds if seconds is None else seconds) * FPS)):
        demo.step(DT)
        printed = _print_news(demo, printed)
    return _finish(demo)


def play_in_window(demo: Demo, title: str, seconds: float | None = None) -> pygame.Surface:
    """Play until the window is closed or the time is up, and return the last frame."""
    width, height = demo.size
    window = pygame.display.set_mode((width, height + _BAR), pygame.SCALED | pygame.RESIZABLE)
    pygame.display.set_caption(f"pymunk-eqs: {title}")
    clock = pygame.time.Clock()
    frames_left = math.inf if seconds is None else round(seconds * FPS)
    paused, printed = False, 0
    while frames_left > 0:
        for event in pygame.event.get():
            key = event.key if event.type == pygame.KEYDOWN else None
            if demo.inspector and demo.inspector.handle(event):
                continue
            if event.type == pygame.QUIT or key == pygame.K_ESCAPE:
                frames_left = 0
            elif key == pygame.K_SPACE:
                paused = not paused
            else:
                demo.handle(event)
        if not paused:
            demo.step(DT)
            frames_left -= 1
        printed = _print_news(demo, printed)
        _draw(demo, window.subsurface((0, 0, width, height)))
        _draw_keys(demo, window.subsurface((0, height, width, _BAR)), paused)
        pygame.display.flip()
        clock.tick(FPS)
    pygame.display.quit()
    return _finish(demo)


def frame_of(demo: Demo) -> pygame.Surface:
    surface = pygame.Surface(demo.size)
    _draw(demo, surface)
    return surface


def save(frame: pygame.Surface, path: Path) -> None:
    with path.open("wb") as file:
        pygame.image.save(frame, file, path.name)
    print(f"Saved {path}")


def _draw(demo: Demo, surface: pygame.Surface) -> None:
    surface.fill(BACKGROUND)
    demo.draw(surface)
    if demo.inspector:
        demo.inspector.draw(surface, demo.camera)


def _draw_keys(demo: Demo, bar: pygame.Surface, paused: bool) -> None:
    keys = [
        demo.keys,
        "F1: inspector" if demo.inspector else "",
        f"Space: {'play' if paused else 'pause'}",
        "Esc: quit",
    ]
    bar.fill(PANEL)
    write(bar, "    ".join(filter(None, keys)), (10, 6), INK)


def _print_news(demo: Demo, printed: int) -> int:
    for line in demo.log[printed:]:
        print(line, flush=True)
    return len(demo.log)


def _finish(demo: Demo) -> pygame.Surface:
    if summary := demo.summary():
        print(summary)
    return frame_of(demo)
