"""The tables that mirror a space, and the rule for which shapes block.

Every shape is a convex core of one corner (a circle), two (a segment) or more (a polygon,
anticlockwise), grown by a radius.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Floats, Record, inner, table_type
from eqs.base.tolerance import ALIKE

_BOX = [("x0", "f8"), ("y0", "f8"), ("x1", "f8"), ("y1", "f8")]

CORNER = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        # The edge from this corner to the next: its outward unit normal, and its length.
        ("nx", "f8"),
        ("ny", "f8"),
        ("length", "f8"),
    ]
)

SHAPE = np.dtype(
    [
        *_BOX,  # Holds the radius and the skin. Empty (x0 > x1) for a free row or a body gone to NaN.
        ("radius", "f8"),
        ("skin", "f8"),  # Anything this near touches it: room for rounding.
        ("bulk", "f8"),  # Its body's bounding radius; inf if it is never clutter, -1 if it never blocks.
        ("first", "i8"),  # Its corners are corners[first : first + count].
        ("count", "i8"),
        ("body", "i8"),  # Its body's slot.
        ("group", "i8"),
        ("categories", "i8"),
        ("mask", "i8"),
        ("actor", "i8"),
        ("stamp", "i8"),  # The mirror's revision when anything about this row last changed.
    ]
)

NODE = np.dtype(
    [
        *_BOX,
        (
            "bulk",
            "f8",
        ),  # The most of any shape below that is no actor's: lets a walk skip crowds and bullets.
        ("shape", "i8"),  # A leaf's row in the shapes, or -1.
    ]
)

Corners = Annotated[NDArray[Any], table_type(CORNER)]
Shapes = Annotated[NDArray[Any], table_type(SHAPE)]
Nodes = Annotated[NDArray[Any], table_type(NODE)]


class Scene(NamedTuple):
    """The space as it is now, without its sensors."""

    shapes: Shapes
    corners: Corners
    sizes: Floats  # Bounding radii, by body slot.
    still: Nodes  # A tree over the shapes that stay put.
    loose: Nodes  # A tree over the rest.


class Rule(NamedTuple):
    """A pymunk ShapeFilter, and whether actors count (1) or only scenery does (0)."""

    group: int
    categories: int
    mask: int
    actors: int


@inner
def clutter_bound(size: float) -> float:
    """The bulk up to which a body is clutter to an agent of this bounding radius."""
    return size * (0.5 + ALIKE)


@inner
def passes_filter(shape: Record, group: int, categories: int, mask: int) -> bool:
    """pymunk's own rule for whether two filters meet."""
    same_group = group != 0 and group == shape.group
    return not same_group and (shape.categories & mask) != 0 and (categories & shape.mask) != 0


@inner
def blocks(shape: Record, rule: Rule, clutter: float) -> bool:
    if shape.bulk <= clutter or (shape.actor != 0 and rule.actors == 0):
        return False
    return passes_filter(shape, rule.group, rule.categories, rule.mask)
