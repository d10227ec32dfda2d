"""Seeing a query at work. The only part of the library that needs pygame."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # A script that saves a picture prints no greeting.

try:
    import pygame  # noqa: F401
except ImportError as error:
    raise ImportError(
        "eqs.view draws with pygame, which the `view` extra brings: pip install 'pymunk-eqs[view]'"
    ) from error

from eqs.view.inspector.inspector import Inspector
from eqs.view.paint.camera import Camera
from eqs.view.picture import draw, draw_world, save_png

__all__ = ["Camera", "Inspector", "draw", "draw_world", "save_png"]
