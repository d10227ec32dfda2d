"""The world's shapes, and which part of them a picture shows."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from eqs.base.checks import Point
from eqs.base.compiled import Matrix
from eqs.base.tolerance import FAR
from eqs.engine.result import Result
from eqs.geometry.cores import Core
from eqs.geometry.geometry import Figure
from eqs.view.paint import colours
from eqs.view.paint.camera import Camera, Region, region_of
from eqs.view.paint.canvas import Canvas
from eqs.world import World

_MARGIN = 0.04
_ROOMY = 2.5  # A level up to this many times the query's size is shown whole.


def outline(core: Core, camera: Camera) -> list[Point]:
    """A shape's edge in pixels, closed, with its corners rounded by its radius."""
    corners, radius = core
    if len(corners) < 3:
        radius = max(radius, 1 / camera.scale)  # A line with no thickness must still show.
    points = list(corners)
    if radius:
        points = []
        step = max(math.sqrt(2 / (radius * camera.scale)), 0.03)  # Strays a quarter of a pixel from the arc.
        for i, (x, y) in enumerate(corners):
            (x0, y0), (x1, y1) = corners[i - 1], corners[(i + 1) % len(corners)]
            first = math.atan2(x0 - x, y - y0)
            turn = (math.atan2(x - x1, y1 - y) - first) % math.tau if len(corners) > 1 else math.tau
            for angle in np.linspace(first, first + turn, math.ceil(turn / step) + 2).tolist():
                points.append((x + radius * math.cos(angle), y + radius * math.sin(angle)))
    return [(x, y) for x, y in camera.pixels([*points, points[0]]).tolist()]


def circle(centre: Point, radius: float, camera: Camera) -> list[Point]:
    return outline(Core((centre,), radius), camera)


def is_static(body: Any) -> bool:
    return bool(body.body_type == body.STATIC)


def draw_figures(canvas: Canvas, camera: Camera, world: World, figures: Iterable[Figure]) -> None:
    """What blocks sight is filled, and what can be walked through has a dashed edge."""
    teams = list(dict.fromkeys(thing.team for thing in world.things if thing.team is not None))
    for figure in sorted(figures, key=lambda figure: (figure.actor, not is_static(figure.body))):
        edge = outline(figure.core, camera)
        thing = world.roster.by_body.get(figure.body)
        if thing is not None and thing.team is not None:
            canvas.polygon(edge, colours.TEAMS[teams.index(thing.team) % len(colours.TEAMS)])
            continue
        colour = colours.WALL if thing is None and is_static(figure.body) else colours.PROP
        if figure.blocks_sight:
            canvas.polygon(edge, colour if figure.solid else colours.RAISED)
        if not (figure.blocks_sight and figure.solid):
            canvas.line(edge, colours.FAINT, dashed=not figure.solid)


def is_y_up(world: World) -> bool:
    """Things fall down the picture. Without gravity y runs down, as in pygame and in a tile map."""
    return world.physics.gravity[1] < 0


def whole_level(world: World) -> Region:
    return _padded(_level_points(world))


def round_result(result: Result) -> Region:
    """The items and the anchors, with the rest of the level where that costs little."""
    trace, agent = result.trace, result.agent
    own = np.add(agent.position, [[-3 * agent.size], [3 * agent.size]])
    points = np.concatenate([trace.positions, own, *(each.positions for each in trace.anchors)])
    points = points[(abs(points) < FAR).all(axis=1)]
    both = np.concatenate([points, _level_points(agent.world)])
    return _padded(both if not len(trace.positions) or _span(both) <= _ROOMY * _span(points) else points)


def _level_points(world: World) -> Matrix:
    world.refresh()
    figures = world.geometry.figures((-math.inf, -math.inf), (math.inf, math.inf))
    corners = [(x, y, each.core.radius) for each in figures for x, y in each.core.corners]
    table = np.array(corners + [(*thing.position, 0) for thing in world.things]).reshape(-1, 3)
    table = table[(abs(table) < FAR).all(axis=1)]
    return np.concatenate([table[:, :2] - table[:, 2:], table[:, :2] + table[:, 2:]])


def _span(points: Matrix) -> float:
    return float(np.ptp(points, axis=0).max()) if len(points) else 0.0


def _padded(points: Matrix) -> Region:
    margin = _MARGIN * _span(points) or 1.0
    (x0, y0), (x1, y1) = region_of(points if len(points) else [(0.0, 0.0)])
    return (x0 - margin, y0 - margin), (x1 + margin, y1 + margin)
