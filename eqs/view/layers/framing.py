"""Which part of the world a picture shows, and which way up."""

import math

import numpy as np

from eqs.base.compiled import Matrix
from eqs.base.tolerance import FAR
from eqs.engine.result import Result
from eqs.view.paint.camera import Region, region_of
from eqs.world import World

_MARGIN = 0.04
_ROOMY = 2.5  # A level up to this many times the query's size is shown whole.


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
