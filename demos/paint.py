"""The colours, lettering and figures that the demos share."""

import functools

import pygame
from pymunk import Vec2d

from demos.bullets import Bullets
from eqs import Thing
from eqs.view import Camera

Colour = tuple[int, int, int]

BACKGROUND = (22, 25, 32)
PANEL = (12, 14, 19)
WALL = (72, 80, 96)
INK = (226, 230, 238)
FAINT = (140, 148, 164)
BLUE = (86, 180, 233)
ORANGE = (240, 140, 50)
YELLOW = (240, 228, 66)
GREEN = (60, 200, 160)
PINK = (220, 140, 200)
WOOD = (176, 132, 80)


@functools.lru_cache(maxsize=512)
def _lettering(text: str, colour: Colour, size: int) -> pygame.Surface:
    pygame.font.init()  # No font is kept, as one that outlives `pygame.font.quit()` crashes.
    return pygame.font.Font(None, size).render(text, True, colour)


def write(
    surface: pygame.Surface,
    text: str,
    at: tuple[float, float],
    colour: Colour = INK,
    size: int = 20,
    anchor: str = "topleft",
) -> pygame.Rect:
    """Write one line. `anchor` names the point of its `pygame.Rect` that lies `at` those pixels."""
    image = _lettering(text, colour, size)
    return surface.blit(image, image.get_rect(**{anchor: at}))


@functools.cache
def _disc(radius: int, colour: Colour) -> pygame.Surface:
    """Drawn large and scaled down, for a smooth edge."""
    large = pygame.Surface((8 * radius, 8 * radius), pygame.SRCALPHA)
    large.fill((*colour, 0))
    pygame.draw.circle(large, colour, large.get_rect().center, 4 * radius)
    return pygame.transform.smoothscale(large, (2 * radius, 2 * radius))


def draw_actor(surface: pygame.Surface, camera: Camera, actor: Thing, colour: Colour) -> None:
    """A disc, with an eye on the side that it faces."""
    centre, radius = actor.body.position, round(actor.size * camera.scale) + 2
    eye = centre + Vec2d(0.65 * actor.size, 0).rotated(actor.facing)
    for image, at in ((_disc(radius, colour), centre), (_disc(max(3, radius // 6), PANEL), eye)):
        surface.blit(image, image.get_rect(center=camera.to_screen(at)))


def draw_bullets(surface: pygame.Surface, camera: Camera, bullets: Bullets) -> None:
    for body in bullets.flying:
        tail = body.position - 0.025 * body.velocity
        pygame.draw.line(surface, YELLOW, camera.to_screen(tail), camera.to_screen(body.position), 3)
