"""The mirror's shapes as plain records, for drawing."""

import numpy as np
from pymunk import ShapeFilter

from eqs.base.checks import Point
from eqs.base.convex import Core
from eqs.world.protocols import Figure
from physics_bridge.mirror import Mirror


def rows_in(mirror: Mirror, low: Point, high: Point) -> list[int]:
    shapes = mirror.scene.shapes
    across = (shapes["x0"] <= high[0]) & (shapes["x1"] >= low[0]) & (shapes["x0"] <= shapes["x1"])
    rows: list[int] = np.flatnonzero(across & (shapes["y0"] <= high[1]) & (shapes["y1"] >= low[1])).tolist()
    return rows


def figure(mirror: Mirror, row: int) -> Figure:
    record = mirror.scene.shapes[row]
    first, count, radius, bulk, slot = (
        record[name].item() for name in ("first", "count", "radius", "bulk", "body")
    )
    corners = tuple(corner[:2] for corner in mirror.scene.corners[first : first + count].tolist())
    own = ShapeFilter(record["group"].item(), record["categories"].item(), record["mask"].item())
    sight, solid = (
        bulk >= 0 and not own.rejects_collision(ShapeFilter(*mirror.rules[blocking, None, False][:3]))
        for blocking in ("sight", "solid")
    )
    actor = bool(record["actor"])
    body = mirror.residents.by_slot[slot].body
    return Figure(Core(corners, radius), mirror.store.sources[row], body, sight and not actor, solid, actor)
