"""The keys that steer a character."""

import pygame
from pymunk import Vec2d

LEFT, RIGHT = (pygame.K_LEFT, pygame.K_a), (pygame.K_RIGHT, pygame.K_d)
UP, DOWN = (pygame.K_UP, pygame.K_w), (pygame.K_DOWN, pygame.K_s)
STEERING = (*LEFT, *RIGHT, *UP, *DOWN)


def heading() -> Vec2d:
    """Where the keys that are held point on the screen: x and y are each -1, 0 or 1."""
    pressed = pygame.key.get_pressed()
    left, right, up, down = (any(pressed[key] for key in keys) for keys in (LEFT, RIGHT, UP, DOWN))
    return Vec2d(right - left, down - up)
