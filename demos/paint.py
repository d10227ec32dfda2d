"""The colours and lettering that the demos share."""

import functools

import pygame

Colour = tuple[int, int, int]

BACKGROUND = (22, 25, 32)
PANEL = (12, 14, 19)
WALL = (72, 80, 96)
INK = (226, 230, 238)
FAINT = (140, 148, 164)
BLUE = (86, 180, 233)
ORANGE = (240, 140, 50)
YELLOW = (240, 228, 66)


@functools.cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)


def write(
    surface: pygame.Surface,
    text: str,
    at: tuple[float, float],
    colour: Colour = INK,
    size: int = 20,
    anchor: str = "topleft",
) -> pygame.Rect:
    """Write one line. `anchor` names the point of its `pygame.Rect` that lies `at` those pixels."""
    image = _font(size).render(text, True, colour)
    return surface.blit(image, image.get_rect(**{anchor: at}))
