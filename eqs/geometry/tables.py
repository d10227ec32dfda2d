"""The tables that mirror a space, and the rule for which shapes block.

Every shape is a convex core of one corner (a circle), two (a segment) or more (a polygon,
anticlockwise), grown by a radius. A body is known by its slot, a small number.

An actor is a thing with a team, and blocks only where `Blocking.actors` says so. Clutter is a loose body too
small to be in someone's way: see `clutter_bound`.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Floats, Ints, Matrix, Row, inner
from eqs.base.tolerance import ALIKE

BOX = [("x0", "f8"), ("y0", "f8"), ("x1", "f8"), ("y1", "f8")]

X, Y, ANGLE, VX, VY = POSE = range(5)
"""The columns of the bodies' poses."""

# With each corner goes the edge to the next: its outward unit normal, and its length.
CORNER = np.dtype([("x", "f8"), ("y", "f8"), ("nx", "f8"), ("ny", "f8"), ("length", "f8")])

SHAPE = np.dtype(
    [
        *BOX,  # Holds the radius and the skin. Empty (x0 > x1) for a free row or a body gone to NaN.
        ("radius", "f8"),
        ("skin", "f8"),  # Anything this near touches it: room for rounding.
        # Its body's bounding radius; inf if it is no clutter to anyone, -1 if it never blocks.
        ("bulk", "f8"),
        ("first", "i8"),  # Its corners are corners[first : first + count].
        ("count", "i8"),
        ("body", "i8"),  # Its body's slot.
        ("group", "i8"),
        ("categories", "i8"),
        ("mask", "i8"),
        ("actor", "i4"),
        ("one_way", "i2"),  # 1 for a platform that is a floor from above, and otherwise blocks nothing.
        ("kinematic", "i2"),  # 1 if it can be clutter only while it moves, as nothing can push it aside.
        ("stamp", "i8"),  # The revision at which anything about this row last changed.
    ]
)

X0, Y0, X1, Y1, BULK, LEAF = NODE = range(6)
"""The rows of a tree of boxes, with a column for each node so that eight are tested at once. BULK is the most
of any shape below but an actor's, which lets a search skip crowds and bullets. LEAF is a shape's row, or -1."""

Corners = Annotated[NDArray[Any], CORNER]
Shapes = Annotated[NDArray[Any], SHAPE]
Nodes = Matrix


class Level(NamedTuple):
    """The space as it is now, without its sensors."""

    shapes: Shapes
    corners: Corners
    sizes: Floats  # Bounding radii, by slot.
    still: Nodes  # A tree over the shapes that stay put.
    loose: Nodes  # A tree over the rest.


class Blocking(NamedTuple):
    """What is in the way: a collision filter, and whether actors and one-way platforms count (1) or not (0)."""

    group: int
    categories: int
    mask: int
    actors: int
    platforms: int


BLOCKING = np.dtype([(name, "i8") for name in Blocking._fields])
Blockings = Annotated[NDArray[Any], BLOCKING]
"""Several as a table, which is quicker to hand to a kernel."""


class Probe(NamedTuple):
    """Shapes to try at each item, lying about the origin. Kind k is shapes[starts[k] : starts[k + 1]]."""

    shapes: Shapes
    corners: Corners
    starts: Ints
    kinds: Ints  # By agent; or just one, for all.


Scratch = tuple[Ints, Matrix, Probe]
"""Room to gather every shape, to lay out a chunk of items, and for the rectangle that a wide sight line is."""


@inner
def clutter_bound(size: float) -> float:
    """The bulk up to which a body is clutter to someone of this bounding radius."""
    return size * (0.5 + ALIKE)


@inner
def sink_of(slop: float) -> float:
    """How deep a resting body lies in the floor: the slop, and a little more while it settles."""
    return 1.1 * slop


@inner
def with_mask(blocking: Blocking | Row, mask: int, actors: int) -> Blocking:
    """With another mask, unless that is -1."""
    return Blocking(
        blocking.group, blocking.categories, blocking.mask if mask < 0 else mask, actors, blocking.platforms
    )


@inner
def passes_filter(blocking: Blocking, group: int, categories: int, mask: int) -> bool:
    """pymunk's own rule for whether two filters meet."""
    same_group = group != 0 and group == blocking.group
    return not same_group and (categories & blocking.mask) != 0 and (blocking.categories & mask) != 0


@inner
def blocks(shape: Row, blocking: Blocking, clutter: float) -> bool:
    if shape.bulk <= clutter or shape.actor > blocking.actors or shape.one_way > blocking.platforms:
        return False
    return passes_filter(blocking, shape.group, shape.categories, shape.mask)


@inner
def probe_of(probe: Probe, owner: int) -> tuple[int, int, float]:
    """An agent's first and end rows in the probe's shapes, and the half-width of a square that holds them."""
    kind = probe.kinds[owner if len(probe.kinds) > 1 else 0]
    reach = 0.0
    for row in range(probe.starts[kind], probe.starts[kind + 1]):
        shape = probe.shapes[row]
        reach = max(max(reach, max(-shape.x0, shape.x1)), max(-shape.y0, shape.y1))
    return probe.starts[kind], probe.starts[kind + 1], reach


def signed(group: int) -> int:
    """A filter's group is unsigned, and the tables' columns are not."""
    return (group + 2**63) % 2**64 - 2**63
