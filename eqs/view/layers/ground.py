"""What lies on the ground, unseen in the game: sensors, and numbers spread over it."""

from collections.abc import Callable

import numpy as np
import pygame

from eqs.base.compiled import Floats, Matrix
from eqs.engine.result import Result
from eqs.parts.measures.spatial import Field
from eqs.parts.params import given
from eqs.view.layers.scenery import outline
from eqs.view.layers.shading import Shading
from eqs.view.paint import colours
from eqs.view.paint.camera import Camera, Region
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.colours import Colour
from eqs.world import World

_DEEPEST = 130  # The alpha of the highest number.
_FIELD_SAMPLES = 60_000


def draw_sensors(canvas: Canvas, camera: Camera, world: World) -> None:
    for core in world.physics.sensors():
        canvas.line(outline(core, camera), colours.SENSOR, 2, dashed=True)


def field_of(result: Result, shading: Shading) -> Field | None:
    return None if shading.field is None else given(shading.field, result.params)


def range_of(field: Field) -> tuple[float, float]:
    numbers = field.array[np.isfinite(field.array)]
    return (float(numbers.min()), float(numbers.max())) if numbers.size else (0.0, 0.0)


def draw_field(canvas: Canvas, camera: Camera, field: Field) -> None:
    """The higher, the deeper its tint."""
    (low, high), (rows, columns), (x, y) = range_of(field), field.array.shape, field.origin
    region = (x, y), (x + columns * field.cell, y + rows * field.cell)

    def shares(points: Matrix) -> Floats:
        return 0.08 + 0.92 * (field.at(points) - low) / (high - low or 1)

    tint(canvas, camera, region, shares, colours.FIELD, _FIELD_SAMPLES)


def tint(
    canvas: Canvas,
    camera: Camera,
    region: Region,
    shares: Callable[[Matrix], Floats],
    colour: Colour,
    samples: int,
    smooth: bool = False,
) -> None:
    """Shade a region by a function from points to shares, which is asked about at most so many."""
    (x0, y0), (x1, y1), area = *region, canvas.area
    corners = camera.pixels([(x0, y0), (x1, y0), (x0, y1), (x1, y1)]).clip(area.topleft, area.bottomright)
    low, size = corners.min(axis=0).round(), np.ptp(corners, axis=0)
    pitch = max(int(np.sqrt(size.prod() / samples)) + 1, 2)
    columns, rows = np.ceil(size / pitch).astype(int).tolist()
    if not rows * columns:
        return
    pixels = low + (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * pitch
    image = np.empty((rows * columns, 4), np.uint8)
    image[:, :3], image[:, 3] = colour, np.nan_to_num(shares(camera.points(pixels))).clip(0, 1) * _DEEPEST
    small = pygame.image.frombuffer(image.data, (columns, rows), "RGBA")
    scale = pygame.transform.smoothscale if smooth else pygame.transform.scale
    canvas.surface.blit(scale(small, (columns * pitch, rows * pitch)), low.tolist())
