"""Cover spots, found along the scenery's outline."""

import numpy as np

from eqs.anchors import AnchorLike, Param, checked_anchor
from eqs.base import checks
from eqs.base.spot_table import SpotTable, starts_of
from eqs.batch.batch import Batch
from eqs.batch.pairing import over_places
from eqs.generators.generator import SizedGenerator, size
from eqs.world import neighbours

_ON_OUTLINE = 1 - 1e-5
CROWDED = 0.7  # Two spots a spacing apart round a right-angled corner are 0.71 of it apart in a line.


class CoverSpots(SizedGenerator):
    """Points within `radius` of `around`, `offset` off the scenery and `spacing` apart along its outline.

    Each is on a side that faces away from a threat and is hidden from that threat or another. They
    come by rising y, then rising x.
    """

    sizes = ("radius", "offset", "spacing")

    def __init__(
        self,
        threats: AnchorLike,
        around: AnchorLike,
        radius: float | Param,
        offset: float | Param,
        spacing: float | Param,
        *,
        layers: int | None = None,
    ) -> None:
        self.threats = checked_anchor("threats", threats)
        self.around = checked_anchor("around", around)
        self.radius = size(checks.positive, "radius", radius)
        self.offset = size(checks.positive, "offset", offset)
        self.spacing = size(checks.positive, "spacing", spacing)
        self.layers = checks.layers(layers)

    def _make(self, batch: Batch) -> SpotTable:
        geometry, askers = batch.world.geometry, batch.askers
        centres, eyes = batch.table(self.around), batch.eyes(batch.table(self.threats))
        spots = geometry.skirt(centres, eyes, askers, self.radius, self.offset, self.spacing, self.layers)
        # A point off a seam, or off a side that another shape covers, is too near that other shape.
        least = self.offset * _ON_OUTLINE
        spots = spots.compress(geometry.nearest(spots, askers, self.offset, "sight", self.layers) >= least)
        spots = spots.compress(geometry.nearest(spots, askers, self.offset, "solid", None) >= least)
        seen = over_places(
            spots, eyes, "mean", lambda which: geometry.sees(spots, eyes, which, askers, self.layers)
        )
        spots, seen = spots.compress(seen < 1), seen[seen < 1]
        if not len(spots):
            return spots
        # Ordering by place, in steps far above rounding, keeps the shapes' own order out of the answer.
        first = centres.take(starts_of(centres, len(askers))[spots["owner"]])
        across, up = (np.rint((spots[axis] - first[axis]) / self.spacing * 1009) for axis in "xy")
        # Of two that crowd each other, the one that fewer threats see stays.
        by_merit = np.lexsort((across, up, spots["index"], seen, spots["owner"]))
        kept = by_merit[neighbours.spaced(spots.take(by_merit), self.spacing * CROWDED, len(spots))]
        return spots.take(kept[np.lexsort((across[kept], up[kept], spots["owner"][kept]))])
