"""Side view: points brought to the floor."""

import numpy as np

from eqs.anchors import Param
from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.spot_table import SpotTable, moved
from eqs.batch.batch import Batch, check_has_shapes
from eqs.batch.pairing import pair
from eqs.generators.generator import Generator, SizedGenerator, maker, size


class Grounded(SizedGenerator):
    """Another generator's points, each moved to `height` above the floor within `drop` of it, or left out.

    Without `height`, to where the agent's shapes would rest. Things stay where they are.
    """

    sizes = ("drop", "height")

    def __init__(
        self,
        generator: Generator,
        drop: float | Param,
        height: float | Param | None = None,
        down: Point | None = None,
        *,
        layers: int | None = None,
    ) -> None:
        checks.instance("generator", generator, Generator, "Row(Agent, 8, 0.5)")
        self.generator = generator
        self.drop = size(checks.positive, "drop", drop)
        self.height = None if height is None else size(checks.not_negative, "height", height)
        self.down = checks.optional(checks.direction, "down", down)
        self.layers = checks.layers(layers)

    def _make(self, batch: Batch) -> SpotTable:
        down = self.down or way_down(batch, self)
        if self.height is None:
            check_has_shapes(batch, "Grounded needs height=")
        items, here = maker(self.generator)(batch), batch.here
        which, _ = pair(items, here, 0)
        fall = batch.world.geometry.rest(
            items, here, which, batch.askers, down, self.drop, self.height, self.layers
        )
        fall[items["slot"] >= 0] = 0
        return moved(items, fall * down[0], fall * down[1]).compress(np.isfinite(fall))


def way_down(batch: Batch, part: object) -> Point:
    gravity = batch.world.geometry.gravity
    if gravity == (0, 0):
        raise ValueError(f"{type(part).__name__} needs down=(x, y), as the space has no gravity")
    return checks.direction("gravity", gravity)
