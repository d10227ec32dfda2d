"""The tables of one walker's visibility graph.

Each obstacle has an *outline*: a convex polygon round the shape grown by the walker's radius. A
shortest walk bends only at outlines' *vertices*, and leaves one only within the narrow wedge between
the lines of its two edges. A vertex has two such wedges, one for each way round. The *cone* of a wedge
is the list of *links* to the vertices that can be walked to in a straight line within it.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Ints
from eqs.geometry.tables import BOX

START = 0
"""The vertex that stands for the start of a search. No link leads to it."""

NO_LINK = 0
"""Ends a list of links: row 0 is never used."""

LOGGED_CHANGES = 2048
"""Reading this many takes a cone about as long as sweeping it again."""

OUTLINE = np.dtype(
    [
        *BOX,
        ("pad", "f8"),  # How far the shape is grown: the walker's radius, but never quite 0.
        ("slack", "f8"),  # A walk may come this much nearer: room for rounding.
        ("bulge", "f8"),  # The most that a vertex stands out beyond the pad.
        ("stamp", "i8"),  # The shape's, when it was last looked at.
        ("solid", "i4"),  # 1 if it is in this walker's way.
        ("first", "i4"),  # Its vertices are vertices[first : first + count]; none until they are needed.
        ("count", "i4"),
        ("room", "i4"),  # The rows from `first` that are its own.
    ]
)

VERTEX = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        # Going anticlockwise, the unit directions of the edge that arrives and of the edge that leaves.
        ("ax", "f8"),
        ("ay", "f8"),
        ("bx", "f8"),
        ("by", "f8"),
        # The rest holds only while `search` is the current one.
        ("search", "i8"),
        ("cost", "f8"),  # What the search minimises: the length between feet, and a toll that breaks ties.
        ("length", "f8"),  # Of the walk as it will be reported.
        ("key", "f8"),  # No walk on from here to a goal costs less.
        ("parent", "i4"),
        ("place", "i4"),  # In the heap, or -1.
        ("cone", "i8"),  # The one that goes on the way that the walk arrived.
    ]
)

# Vertex v has cone 2v, which goes anticlockwise round its shape, and cone 2v + 1.
CONE = np.dtype(
    [
        ("reach", "f8"),  # How far it has looked: 0 if not at all, inf if it is walled in.
        ("depth", "f8"),  # Nothing farther away than this has any bearing on it.
        ("checked", "i8"),  # How many changes it is known to have outlived.
        ("links", "i8"),  # The first.
    ]
)

LINK = np.dtype([("cone", "i4"), ("next", "i4")])

END = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("give", "f8"),  # How deeply the disc may overlap scenery here.
        # Its foot: the nearest place outside every outline. NaN if there is none.
        ("foot_x", "f8"),
        ("foot_y", "f8"),
        # Where the rest of the walk joins it: at the end itself, or `step` away at its foot.
        ("join_x", "f8"),
        ("join_y", "f8"),
        ("step", "f8"),
        ("cost", "f8"),
        ("length", "f8"),  # NaN until it is reached.
        ("parent", "i8"),  # The walk's last vertex, or DIRECT.
    ]
)

DIRECT = -1
"""The parent of a goal that is walked to in one straight line, by way of no foot."""

STATE = np.dtype(
    [
        *BOX,  # Holds every outline.
        ("radius", "f8"),
        ("size", "f8"),
        ("margin", "f8"),  # The most that any outline stands out from its shape.
        ("group", "i8"),
        ("categories", "i8"),
        ("mask", "i8"),
        ("actors", "i8"),
        ("changes", "i8"),  # How many there have ever been.
        ("search", "i8"),
        ("effort", "i8"),  # How many more vertices the search may take up.
        ("waiting", "i8"),  # Goals whose walks may yet improve.
        ("queued", "i8"),  # Vertices in the heap.
        ("vertices", "i8"),  # Rows handed out.
        ("links", "i8"),
        ("live_links", "i8"),  # Those that are in a cone.
        ("free_link", "i8"),  # The first of the others.
        ("full", "i8"),  # 1 if a table ran out of rows.
    ]
)

Outlines = Annotated[NDArray[Any], OUTLINE]
Vertices = Annotated[NDArray[Any], VERTEX]
Ends = Annotated[NDArray[Any], END]


class Graph(NamedTuple):
    state: Annotated[NDArray[Any], STATE]  # One row.
    outlines: Outlines  # By the shapes' rows.
    vertices: Vertices
    cones: Annotated[NDArray[Any], CONE]
    links: Annotated[NDArray[Any], LINK]
    changes: Outlines  # A ring of the last to have come or gone.
    near: Ints  # The rows of the obstacles last gathered.
    heap: Ints
