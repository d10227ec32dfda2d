"""Measures of who is round an item: how many are near it, and whether they would shoot through it."""

import math

import numpy as np

from eqs.base import checks
from eqs.base.compiled import Floats, Need, Row, inner, kernel, need
from eqs.base.tables import SpotTable, first_row
from eqs.base.tolerance import ALIKE, rounding
from eqs.base.value import Value
from eqs.parts.anchors import AnchorLike, Param, checked_anchor
from eqs.parts.instructions import AGENTS, reads
from eqs.parts.items import Items
from eqs.parts.measures.measure import YES_OR_NO, Cost, Measure
from eqs.parts.params import or_param


@reads(AGENTS)
class Count(Measure, Value):
    """How many of an anchor's places are near the item; 0 if it is nowhere.

    Args:
        anchor: What to count.
        within: How near they must be.

    >>> from physics_bridge.testing import scene
    >>> room = scene("A.a.EE.b...E")
    >>> Count(room.enemies, within=3).values(room.agent, [room["A"], room["a"], room["b"]]).tolist()
    [0.0, 2.0, 2.0]
    """

    cost = Cost.LOW

    def __init__(self, anchor: AnchorLike, within: float | Param) -> None:
        self.anchor = checked_anchor("anchor", anchor)
        self.within = or_param(checks.reach, "within", within)
        need(Need.COMPANY)

    def measure(self, items: Items) -> Floats:
        counts = np.empty(len(items))
        _count(items.table, items.places_within(self.anchor, self.within), self.within, counts)
        return counts


@reads(AGENTS)
class InLineOfFire(Measure, Value):
    """1 in the lane from any shooter to any target, else 0. Walls do not shorten a lane.

    A shooter and its target are not in their own lane.

    Args:
        shooters: An anchor, such as `Allies(10)`.
        targets: An anchor, such as `Hostiles.active()`.
        width: The lane's whole width. Allow for the body of whoever would stand there.

    >>> from physics_bridge.testing import scene
    >>> InLineOfFire((0, 0), (9, 0), width=1).values(scene("A").agent, [(4, 0.4), (4, 0.6), (10, 0)]).tolist()
    [1.0, 0.0, 0.0]
    """

    cost = Cost.LOW
    bounds = YES_OR_NO

    def __init__(self, shooters: AnchorLike, targets: AnchorLike, width: float | Param) -> None:
        self.shooters = checked_anchor("shooters", shooters)
        self.targets = checked_anchor("targets", targets)
        self.width = or_param(checks.positive, "width", width)
        need(Need.COMPANY)

    def measure(self, items: Items) -> Floats:
        batch, inside = items.batch, np.empty(len(items))
        _in_lanes(items.table, batch.table(self.shooters), batch.table(self.targets), self.width, inside)
        return inside


@kernel
def _count(items: SpotTable, places: SpotTable, within: float, counts: Floats) -> None:
    for i in range(len(items)):
        item, count = items[i], 0
        reach = within * (1 + ALIKE) + rounding(item.x, item.y)
        for place in places[first_row(places, item.owner) : first_row(places, item.owner + 1)]:
            count += (place.x - item.x) ** 2 + (place.y - item.y) ** 2 <= reach * reach
        counts[i] = count


@inner
def _in_lane(item: Row, shooter: Row, target: Row, width: float) -> bool:
    if item.slot >= 0 and (item.slot == shooter.slot or item.slot == target.slot):
        return False
    dx, dy, x, y = target.x - shooter.x, target.y - shooter.y, item.x - shooter.x, item.y - shooter.y
    length = math.sqrt(dx * dx + dy * dy)
    slack = ALIKE * (length + width) + rounding(item.x, item.y)
    along, aside = (x * dx + y * dy) / length, abs(x * dy - y * dx) / length
    inside: bool = length > 0 and -slack <= along <= length + slack and aside <= width / 2 + slack
    return inside


@kernel
def _in_lanes(items: SpotTable, shooters: SpotTable, targets: SpotTable, width: float, out: Floats) -> None:
    for i in range(len(items)):
        item, inside = items[i], False
        aimed_at = targets[first_row(targets, item.owner) : first_row(targets, item.owner + 1)]
        for shooter in shooters[first_row(shooters, item.owner) : first_row(shooters, item.owner + 1)]:
            for target in aimed_at:
                inside = inside or _in_lane(item, shooter, target, width)
        out[i] = inside
