"""A result as a picture: over the game's own, or in a file."""

from functools import partial
from os import PathLike
from typing import Literal, get_args

import pygame

from eqs.base import checks
from eqs.engine.result import Result
from eqs.view.layers import ground, scenery
from eqs.view.layers import legend as key
from eqs.view.layers.overlay import Overlay
from eqs.view.layers.shading import Shading
from eqs.view.paint import colours
from eqs.view.paint.camera import Camera, CameraLike, Region, as_camera
from eqs.view.paint.canvas import Canvas
from eqs.view.paint.column import PAD, Column, card, in_corner
from eqs.world import World

Corner = Literal["topleft", "topright", "bottomleft", "bottomright"]


def draw(
    surface: pygame.Surface, result: Result, camera: CameraLike = None, *, legend: Corner | None = "topleft"
) -> None:
    """Lay a result over what the game has drawn.

    Args:
        surface: What to draw on.
        result: Of `run` or `preview`.
        camera: A `Camera`, or the game's function from a point to a pixel. None takes points as pixels.
        legend: The corner for the legend, or None.
    """
    checks.instance("result", result, Result, "query.run(agent)")
    if legend is not None and legend not in get_args(Corner):
        raise ValueError(f"legend must be None or one of {get_args(Corner)}, not {legend!r}")
    canvas, shading = Canvas(surface), Shading(result.trace)
    overlay = Overlay(canvas, as_camera(camera), result, shading)
    overlay.draw_field()
    overlay.draw_items()
    overlay.draw_landmarks()
    if legend is not None:
        taken = card(
            canvas, key.WIDTH, lambda column: key.legend(column, result, shading), partial(in_corner, legend)
        )
        overlay.labels.taken.append(taken.rect)
    overlay.labels.write(canvas)


def draw_world(surface: pygame.Surface, world: World, camera: CameraLike = None) -> None:
    """Fill a `surface` with a `world`'s shapes, as queries see them. `camera` is as for `draw`."""
    checks.instance("world", world, World, "PymunkWorld(space)")
    canvas, camera = Canvas(surface), as_camera(camera)
    world.refresh()
    surface.fill(colours.GROUND)
    scenery.draw_figures(canvas, camera, world, world.geometry.figures(*camera.region(canvas.area)))
    ground.draw_sensors(canvas, camera, world)


def save_png(
    result: Result,
    path: str | PathLike[str],
    *,
    size: tuple[int, int] = (1200, 720),
    region: Region | None = None,
    y_up: bool | None = None,
) -> None:
    """Draw a result in its world, with the legend beside it. It needs no display, and touches none.

    Args:
        result: Of `run` or `preview`.
        path: The PNG file to write.
        size: Its width and height in pixels.
        region: The box `(low, high)` to show: by default, the items and anchors.
        y_up: Whether y runs up: by default, if gravity pulls toward -y.
    """
    checks.instance("result", result, Result, "query.run(agent)")
    width, height = (checks.count("size", side) for side in checks.pair("size", size, "(width, height)"))
    world, surface = result.agent.world, pygame.Surface((width, height), depth=32)
    side = min(key.WIDTH, width // 2)
    area = pygame.Rect(0, 0, width - side, height)
    camera = Camera.fit(
        scenery.round_result(result) if region is None else region,
        area,
        scenery.is_y_up(world) if y_up is None else y_up,
    )
    with Canvas(surface).within(area):
        draw_world(surface, world, camera)
        draw(surface, result, camera, legend=None)
    surface.blit(_side_legend(result, side, height), area.topright)
    write_png(surface, path)


def write_png(surface: pygame.Surface, path: str | PathLike[str]) -> None:
    """Whatever the path ends in: given the path, pygame would choose the format by that."""
    with open(path, "wb") as file:
        pygame.image.save(surface, file, "png")


def _side_legend(result: Result, width: int, height: int) -> pygame.Surface:
    """One that is too long for the picture is set on a larger sheet, and scaled down."""
    for zoom in (1, 1.15, 1.3, 1.5, 2, 3):
        sheet = pygame.Surface((round(width * zoom), round(height * zoom)), depth=32)
        sheet.fill(colours.PANEL)
        column = Column(Canvas(sheet), PAD, PAD + 4, sheet.get_width() - 2 * PAD)
        key.legend(column, result, Shading(result.trace))
        if column.y <= sheet.get_height():
            break
    return pygame.transform.smoothscale(sheet, (width, height))
