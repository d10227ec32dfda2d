"""A region as a measure."""

import math

import numpy as np
from pymunk import Shape

from eqs.base import checks
from eqs.base.compiled import Floats, Record, kernel
from eqs.base.spot_table import SpotTable
from eqs.base.tolerance import rounding
from eqs.base.value import Value
from eqs.batch.items import Items
from eqs.measures.measure import Cost, Measure
from physics_bridge import probes
from physics_bridge.kernels.chunks import Probe
from physics_bridge.kernels.convex import point_distance
from physics_bridge.mirror.cores import core_of, turned


class Inside(Measure, Value):
    """1 in or on a pymunk shape, as it lies now. It may be a sensor, and need not be in the space."""

    cost = Cost.LOW
    bounds = (0.0, 1.0)

    def __init__(self, shape: Shape) -> None:
        checks.instance("shape", shape, Shape, "pymunk.Circle(space.static_body, 5)")
        self.shape = shape
        self._body = shape.body  # A shape does not keep its body alive.

    def measure(self, items: Items) -> Floats:
        body, core = self.shape.body, core_of(self.shape)
        x, y, angle = (0.0, 0.0, 0.0) if body is None else (*body.position, body.angle)
        out = np.full(len(items), math.nan)
        if core is not None and math.isfinite(x + y + angle):
            _inside(probes.probe_for_all((turned(core, angle),)), x, y, items.table, out)
        return out

    def __repr__(self) -> str:
        core = core_of(self.shape)
        return f"Inside(<{type(self.shape).__name__}{'' if core is None else f' at {core.corners[0]}'}>)"


@kernel
def _inside(probe: Probe, x: float, y: float, items: SpotTable, out: Floats) -> None:
    shape: Record = probe.shapes[0]
    slack = rounding(x, y) + rounding(shape.x0, shape.y0) + rounding(shape.x1, shape.y1)
    for i in range(len(items)):
        out[i] = point_distance(shape, probe.corners, items[i].x - x, items[i].y - y) <= slack
