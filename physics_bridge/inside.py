"""A region as a measure."""

import math

import numpy as np
from pymunk import Shape

from eqs.base import checks
from eqs.base.compiled import Floats
from eqs.base.tolerance import somewhere
from eqs.base.value import Value
from eqs.geometry.cores import Core, probe_for_all, turned
from eqs.geometry.overlaps import inside
from eqs.parts.items import Items
from eqs.parts.measures.measure import Cost, Measure
from physics_bridge.mirror import core_of


class Inside(Measure, Value):
    """1 in or on a pymunk shape, as it lies now; else 0.

    Args:
        shape: It may be a sensor, and need not be in the space.

    >>> from physics_bridge.testing import scene
    >>> import pymunk
    >>> Inside(pymunk.Circle(None, 2)).values(scene("A").agent, [(1, 1), (2, 2)]).tolist()
    [1.0, 0.0]
    """

    cost = Cost.LOW
    bounds = (0.0, 1.0)

    def __init__(self, shape: Shape) -> None:
        checks.instance("shape", shape, Shape, "pymunk.Circle(space.static_body, 5)")
        self.shape = shape
        self._body = shape.body  # A shape does not keep its body alive.

    def measure(self, items: Items) -> Floats:
        core, x, y = self._placed()
        out = np.full(len(items), math.nan)
        if core is not None:
            inside(probe_for_all((core,)), x, y, items.table, out)
        return out

    def zone(self) -> Core | None:
        """The shape as it lies now, which lets routes price it exactly; None if it is nowhere."""
        core, x, y = self._placed()
        return core and Core(tuple((x + dx, y + dy) for dx, dy in core.corners), core.radius)

    def _placed(self) -> tuple[Core | None, float, float]:
        """Turned as its body is, and the position of that."""
        body, core = self.shape.body, core_of(self.shape)
        x, y, angle = (0.0, 0.0, 0.0) if body is None else (*body.position, body.angle)
        return turned(core, angle) if core is not None and somewhere(x + angle, y) else None, x, y

    def __repr__(self) -> str:
        core = core_of(self.shape)
        return f"Inside(<{type(self.shape).__name__}{'' if core is None else f' at {core.corners[0]}'}>)"
