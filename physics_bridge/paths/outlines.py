"""Drawing an obstacle's outline, the first time that a search comes near it."""

import math

from eqs.base.compiled import Record, inner
from physics_bridge.kernels.tables import Corners
from physics_bridge.paths.tables import Graph


@inner
def _arc(shape: Record, corners: Corners, k: int) -> tuple[float, float]:
    """The angle of the outward normal that arrives at corner k, and how far it turns there."""
    corner = corners[shape.first + k]
    for back in range(1, shape.count):
        before = corners[shape.first + (k - back) % shape.count]
        if before.length > shape.skin:
            turn = math.atan2(
                before.nx * corner.ny - before.ny * corner.nx, before.nx * corner.nx + before.ny * corner.ny
            )
            if turn < -3:  # The end of a segment: half a turn, which rounding may give either sign.
                turn += math.tau
            return math.atan2(before.ny, before.nx), turn if corner.length > shape.skin else 0.0
    return 0.0, math.tau if k == 0 else 0.0


@inner
def draw(shape: Record, corners: Corners, outline: Record, graph: Graph) -> None:
    """Give an outline its vertices. Its edges touch the grown shape, so that walks along them are clear."""
    state = graph.state[0]
    radius = shape.radius + outline.pad
    widest = 2 * math.acos(radius / (radius + outline.bulge))
    room = int(math.tau / widest) + shape.count + 1
    if room > outline.room:
        if state.vertices + room > len(graph.vertices):
            state.full = 1
            return
        outline.first, outline.room = state.vertices, room
        state.vertices += room
    for k in range(shape.count):
        corner = corners[shape.first + k]
        normal, turn = _arc(shape, corners, k)
        steps = min(math.ceil(turn / widest - 1e-7), room - outline.count)
        for _ in range(steps):
            row = outline.first + outline.count
            vertex = graph.vertices[row]
            vertex.ax, vertex.ay = -math.sin(normal), math.cos(normal)
            normal += turn / steps
            vertex.bx, vertex.by = -math.sin(normal), math.cos(normal)
            mitre = radius / (1 + vertex.ax * vertex.bx + vertex.ay * vertex.by)
            vertex.x = corner.x + (vertex.ay + vertex.by) * mitre
            vertex.y = corner.y - (vertex.ax + vertex.bx) * mitre
            graph.fans[2 * row].reach = graph.fans[2 * row + 1].reach = 0.0
            outline.count += 1
