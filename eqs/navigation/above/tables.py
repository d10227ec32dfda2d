"""The tables of a search from above.

A *circle* is (x, y, side), where `side` is its radius if the walk has it on its left and so goes anticlockwise,
minus that if it goes the other way, and 0 for a point. A *phase* is a heading, negated on a clockwise circle so
that it always grows as the walk turns.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Floats, Ints, Matrix
from eqs.base.tables import SpotTable
from eqs.geometry.tables import BOX, Blocking, Corners, Level, Probe
from eqs.navigation.changes import Changes
from eqs.navigation.route import Status

Circle = tuple[float, float, float]
OBSTACLE = np.dtype(
    [
        *BOX,
        ("radius", "f8"),
        ("skin", "f8"),
        ("slack", "f8"),  # A walk may cut this deep: room for rounding.
        ("bulge", "f8"),  # The most that the points of a route may stand out from a circle.
        ("depth", "f8"),  # The overlap at which the walker's centre enters the shape.
        ("first", "i8"),
        ("count", "i8"),
    ]
)


SHORTLIST = np.dtype([*BOX, ("count", "i8")])
"""While a search has many ends close together, the blocking shapes that meet this box are `listed`."""


class Near(NamedTuple):
    """The obstacles last gathered. It has room for all that there are."""

    shapes: Annotated[NDArray[Any], OBSTACLE]
    corners: Corners
    boxes: Matrix  # Those of the shapes again, with the rows X0, Y0, X1 and Y1, so that eight are tested at once.
    rows: Ints  # Of the level's shapes. The zones come after those, and have none.
    numbers: Floats  # Room for four to each corner.
    shortlist: Annotated[NDArray[Any], SHORTLIST]  # One row.
    listed: Ints
    listed_boxes: Matrix


OUTLINE, MIRRORED, BERTH, FIRST_ZONE = range(4)
"""The rows of a ground's probe: the walker, the same turned by half a turn, the berth that its centre gives the
forbidden zones, and those."""


class Ground(NamedTuple):
    """A level, as it stands in one walker's way."""

    level: Level
    near: Near
    blocking: Blocking
    clutter: float
    exceptions: Ints  # Sorted slots: scenery that is no obstacle, and actors that are.
    barred: Ints  # Sorted rows: the one-way platforms that are obstacles.
    probe: Probe
    reach: float  # The walker's bounding radius.
    berth: float  # How far it keeps off actors. That is part of its reach.
    depth: float  # How deep its centre lies in it.
    sink: float  # The overlap that counts as none.
    give: float  # The overlap that a goal may have, unless it is a thing.


TANGENT, SECTOR = range(2)

# What a sweep finds: a clear tangent to another circle, or a sector that is still open farther out.
SIGHT = np.dtype(
    [
        ("kind", "i4"),
        ("leads_to", "i4"),  # In an atlas: the row at which the view of that circle or sector was last found.
        ("low", "f8"),  # The phase at which a tangent leaves, or a sector begins.
        ("high", "f8"),  # The phase at which a tangent arrives, or a sector ends.
        ("near", "f8"),  # A tangent's length; how far a sector has been swept.
        ("far", "f8"),  # The bulge of a tangent's circle; how far to sweep a sector next.
        ("x", "f8"),
        ("y", "f8"),
        ("side", "f8"),
    ]
)
Sights = Annotated[NDArray[Any], SIGHT]

# An atlas's entry for a sector, or for a circle with one free arc.
VIEW = np.dtype(
    [
        *BOX,  # No shape outside it has any bearing on the view.
        ("key", "i8"),
        ("checked", "i8"),  # How many changes it is known to have outlived.
        ("first", "i4"),  # A sector's sights are sights[first : first + count].
        ("count", "i4"),
        # How far one sees in a sector, inf if it is open; how far to sweep from an arc at first.
        ("far", "f8"),
        ("low", "f8"),  # An arc's ends, as angles about the centre.
        ("high", "f8"),
    ]
)
Views = Annotated[NDArray[Any], VIEW]

COUNTS = np.dtype([(name, "i8") for name in ("views", "indexed", "sights", "full", "changes", "last")])


class Pages(NamedTuple):
    """An atlas's tables."""

    counts: Annotated[NDArray[Any], COUNTS]  # One row.
    views: Views  # Row 0 is for the view being made.
    slots: Ints  # A hash table of rows of `views`, by key.
    sights: Sights
    changes: Changes  # A ring of the last obstacles to have come or gone.


END = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("give", "f8"),  # How deeply the walker may overlap scenery here.
        ("foot_x", "f8"),  # The nearest place outside every obstacle; NaN if there is none.
        ("foot_y", "f8"),
        ("step", "f8"),  # How far off the foot is.
        # At the mouth of a shortcut: the least that the rest of a walk costs. At the first start: that of any that
        # is not among the state's `shortcuts`.
        ("extra", "f8"),
        ("least", "f8"),  # No walk to here costs less.
        # The best walk to here so far: its cost, its last label, the turn there, and when it was found.
        ("cost", "f8"),
        ("parent", "i8"),
        ("turn", "f8"),
        ("found", "i8"),
        # The last leg of a better one, which has yet to be tried.
        ("from_x", "f8"),
        ("from_y", "f8"),
        ("offer", "f8"),
        ("offer_turn", "f8"),
    ]
)
Ends = Annotated[NDArray[Any], END]

# One way of arriving at a circle, or the point at which a walk starts or leaves a link.
LABEL = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("side", "f8"),
        ("bulge", "f8"),
        ("phase", "f8"),
        ("cost", "f8"),  # What the search minimises: the length between feet, and a toll that breaks ties.
        ("toll", "f8"),  # Its own part of that.
        ("turn", "f8"),  # How far the walk turned on its parent's circle.
        ("spare", "f8"),  # How much longer than `cost` its route is; NaN until that is asked.
        ("low", "f8"),  # The phases of the ends of the free arc that it is on; NaN until they are asked.
        ("high", "f8"),
        ("far", "f8"),  # How far to sweep at first.
        ("key", "i8"),  # Its circle's hash.
        ("bend", "f8"),  # The most that its route may turn at one point; 0 until that is asked.
        ("parent", "i4"),
        ("next", "i4"),  # The label before it on the same circle, or NONE.
        ("end", "i4"),  # For a point, its row in the ends.
        ("start", "i4"),  # Which of its trip's starts the walk is from.
        ("via", "i4"),  # As for a task.
    ],
    align=True,
)
NONE = -1

# What waits in the heap: a label, or with `far` above 0 a sector of its circle.
TASK = np.dtype(
    [
        ("key", "f8"),
        ("tie", "i4"),  # The row of its label.
        ("via", "i4"),  # The row of the atlas's sight that led to it, or NONE. It is only ever a guess.
        *((name, "f8") for name in ("low", "high", "near", "far")),
    ]
)

GROWING = "ends", "labels", "heap", "sights", "points"
"""The tables of `Work` that a search may find too short. The state then says how many rows it wants."""

STATE = np.dtype(
    [
        *BOX,  # Holds the goals that are waiting.
        ("first", "i8"),  # The goals of the trip in hand are goals[first:last]; none before it begins.
        ("last", "i8"),
        ("steps", "i8"),  # Taken in all, whatever the atlas held.
        ("began", "i8"),  # The steps before this trip.
        ("suspect", "i8"),  # The steps after which its goals may be walled in.
        ("sweeps", "i8"),  # How many more this call may make.
        ("waiting", "i8"),  # Goals whose walks may yet improve.
        ("shortcuts", "i8"),  # Their mouths' rows are in `waiting`, from the row of the first mouth on.
        ("spread", "f8"),  # No mouth is farther from the first start.
        ("soonest", "f8"),  # The least key at which one of them is settled.
        ("worst", "f8"),  # The most that the walk to a waiting goal may cost.
        ("queued", "i8"),
        ("labelled", "i8"),
        ("indexed", "i8"),
        ("serial", "i8"),  # The labels of all earlier trips in this memory.
        ("traced", "i8"),  # Rows of the points.
        *((name, "i8") for name in GROWING),
    ]
)

X, Y, HOP = WAYPOINT = range(3)
"""The columns of a route's points. HOP is the row of the hop that leads to the point, or NONE."""

FROM_X, FROM_Y, TO_X, TO_Y, LENGTH = HOP_COLUMNS = range(5)
"""The columns of the hops, which are the links taken one way. They are sorted by FROM_X."""


class Work(NamedTuple):
    """A search in progress. It relies on no shape and no row of an atlas, so that it outlives any change to either."""

    state: Annotated[NDArray[Any], STATE]  # One row.
    ends: Ends  # The first start, the goals, each hop's mouth and exit, and then any other starts.
    waiting: Ints  # Rows of the ends, with as much room again.
    labels: Annotated[NDArray[Any], LABEL]
    slots: Ints  # A hash table of each circle's last label, plus the `serial`.
    heap: Annotated[NDArray[Any], TASK]
    sights: Sights  # Those of the last sweep.
    points: Matrix


STATUSES = Status.FOUND, Status.NO_WAY, Status.NO_ROOM, Status.STUCK, Status.TOO_FAR
FOUND, NO_WAY, NO_ROOM, STUCK, TOO_FAR = range(len(STATUSES))
"""Their numbers, for the kernels."""

OUTCOME = np.dtype([("cost", "f8"), ("status", "i8"), ("won", "f8"), ("first", "i8"), ("last", "i8")])
"""`won` is 1 if the route is from the first of its trip's starts."""
Outcomes = Annotated[NDArray[Any], OUTCOME]


class Trips(NamedTuple):
    """Each run of goals with one start is a trip, and takes one search."""

    starts: SpotTable
    goals: SpotTable
    partners: (
        Ints  # Each goal's row in the starts, or -1; or just one, for all. With none, its owner's first.
    )
    limits: Floats  # By goal; or just one, for all.
    hops: Matrix
    race: (
        bool  # Whether all the starts of the partner's owner set out, from the partner on, which loses ties.
    )
    traced: bool  # Whether to keep the routes, as points[first:last].
    keeps_ends: bool  # Whether the last trip's ends are wanted afterwards, each with its foot.
    outcomes: Outcomes
