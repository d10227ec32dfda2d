"""The table of walkers, by body slot, and the table of their routes' points."""

import ctypes
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

IDLE, PLANNING, WALKING, LINKED, BRAKING = range(5)
"""A walker's state. While it is `LINKED` the game has the body. `BRAKING` outlasts a walk, until the body stops,
and for a kinematic one until its floor does."""

# What a step has to tell the walk.
NOTHING = 0
ARRIVED = 1
NEEDS_ROUTE = 2  # Its goal has moved, or the floor under its route.
STRAYED = 3  # It can no longer walk to its route.
AT_LEG = 4  # It has reached the start of a door's or a link's leg, which leads to `corner`.
AT_END = 5  # It has reached the end of a route that stops short of the goal.
BLOCKED = 6  # By `blocker`, who will not move.
STUCK = 7  # It gives up.
ASKED = 8  # While idle, to make way for `pusher`.
HALTED = 9  # It has finished braking.
HUDDLED = 10  # It is as near as `blocker`, who was sent to the same place, allows.
LEADS = 11  # It has taken the right of way over `blocker`: on an errand, or after giving way to that one.
NEEDS_MAP = 12  # Of the dear ground round it.
JAMMED = 13  # Under gravity, it has long come no nearer, though it may keep waiting or jumping.
CORNERS = 14  # It has pressed `blocker`, who is on an errand and by its goal, in vain.

KNOCK = 0.3
"""A change of velocity by this share of the speed, which no push or drag explains, is a knock."""
GRIP = 6.0
"""After a knock, a walker regains this many times its speed in a second at most."""

FACE_NOTHING, FACE_AHEAD, FACE_POINT = range(3)

MAP_SIDE = 16
"""Cells across a walker's map of dear ground."""


def _columns(kind: str, names: str) -> list[tuple[str, str]]:
    return [(name, kind) for name in names.split()]


WALKER = np.dtype(
    [
        *_columns("i4", "slot state event"),
        # The gait and the body.
        # The turn rate is 0 for a body that moves any way it likes.
        *_columns("f8", "speed accel turn_rate"),
        # Of the discs that hold its outline, and that its outline holds.
        *_columns("f8", "radius inner_radius"),
        *_columns("f8", "mass"),  # 0 for a kinematic body.
        *_columns("i8", "layers"),
        *_columns("?", "yields driven flies"),
        *_columns("?", "outlined"),  # It walks as its own shapes, and not as the disc.
        *_columns("?", "grounded"),  # It follows its route under gravity.
        # The goal.
        *_columns("?", "errand"),  # It was idle, has made way, and is to go back.
        *_columns("?", "priced"),  # A straight line may not be the cheapest way.
        *_columns("i4", "zones"),  # Which kind of the forbidden zones is its own; 0 has none.
        *_columns("?", "follows"),  # The goal moves with its `target`.
        *_columns("f8", "goal_x goal_y"),
        *_columns("f8", "within enough"),  # This near has arrived; and this near, if it can get no nearer.
        *_columns("f8", "slack"),  # How far `enough` exceeds its size. An errand leaves that as it was.
        *_columns("f8", "post_x post_y"),  # The goal at which it last arrived; NaN if it did not.
        *_columns("?", "post_short"),  # There was no way to that, and it came as near as it could.
        *_columns("f8", "balked_x balked_y"),  # Where it gave up, until it is nearer its goal; or NaN.
        *_columns("f8", "fled"),  # How far a goal that follows has moved in this step.
        *_columns("i4", "target"),  # The slot of the thing at the goal, which it may touch, or -1.
        *_columns("i4", "face face_slot"),
        *_columns("f8", "face_x face_y"),
        *_columns("f8", "bearing bearing_x bearing_y"),  # Where it last faced: an angle, and a vector.
        # The route: rows of the points, of which it is heading for `corner`.
        *_columns("i4", "first corner last"),
        *_columns("i4", "skipped"),  # The points of a very long route that lie before `first`.
        *_columns("?", "goes_on"),  # It has more beyond `last`. Meanwhile it counts as `short`.
        *_columns("?", "ends_short"),
        *_columns("i4", "waypoints"),  # How many it has yet to pass.
        *_columns("i4", "door"),  # The slot of the thing that it has used and not yet passed, or -1.
        *_columns("?", "short"),  # The route ends before the goal.
        *_columns("?", "no_way"),  # As the goal has none.
        *_columns("?", "straight"),  # The route is one line that no search was needed for.
        *_columns("?", "detours"),  # It leads round actors, whom a short cut would run into.
        *_columns("?", "ordered"),  # A search is under way.
        *_columns("f8", "planned_x planned_y"),  # Where the goal was then.
        # Following.
        *_columns("f8", "x y"),  # Where it will be when the next order takes effect.
        *_columns("f8", "way_x way_y to_corner to_go"),
        *_columns("f8", "gained stalled"),  # Ground gained, and seconds passed, since it last made progress.
        # The least `to_go`, and when it or one that it waits for last bettered that.
        *_columns("f8", "least_to_go progress_at"),
        *_columns("f8", "relayed_at"),  # The same, of those that it waits for and that are on no errand.
        *_columns("f8", "wheeled"),  # How far a tank has turned among others since it last bettered that.
        *_columns("f8", "queued_at"),  # When it last waited for someone who can move. From the side, got on.
        *_columns("f8", "look_at check_at touch_at complain_at"),  # When each chore is next due.
        # Under gravity, a search cannot be sure of an end that is on the move.
        *_columns("?", "aloft"),  # It is in the air, and may yet land.
        # When it last was; and when its floor last moved, or its target was in the air.
        *_columns("f8", "aloft_at unsteady_at"),
        # Its claim on a flight, in gravity's frame: where it began, lands and can stop, and between which heights.
        *_columns("?", "claims"),
        *_columns("f8", "claim_way claim_from claim_at claim_to claim_low claim_high"),
        *_columns("i4", "heeds"),  # The slot of one whose claim it keeps out of, or -1.
        # Its place in the queue for a link.
        *_columns("?", "queues"),  # Its route takes one.
        # The `to_go` at which it waits for its turn; minus infinity if it need not.
        *_columns("f8", "stop_at"),
        *_columns("i4", "waits_on"),  # The slot of the one whom it lets go first.
        *_columns("?", "held"),  # It is waiting there.
        # Avoiding.
        *_columns("?", "veers"),  # It goes along `heading`, and not along `way`.
        *_columns("?", "held_back"),  # By its own limits on speeding up and turning.
        *_columns("?", "close"),  # To something, at its last check.
        *_columns("?", "by_zone"),  # So near a forbidden one that whom it bumps may be pushed in.
        *_columns("?", "leaning"),  # On something that it does not steer round.
        *_columns("f8", "heading_x heading_y pace sight"),
        *_columns("i4", "blocker"),  # The slot of the body that it waits for, or -1.
        *_columns("i4", "awaited"),  # The same as the game is told it, which is steadier.
        *_columns("f8", "spell"),  # Seconds since that last began or ceased to be anyone.
        *_columns("i4", "contact"),  # Of the one that it last ran up against, or -1.
        *_columns("f8", "went_x went_y"),  # The direction in which it last chose to move.
        *_columns("f8", "turned_at"),  # When that was last a sharp turn.
        *_columns("?", "pauses"),  # It stands, since it is too soon for another.
        *_columns("f8", "jostled"),  # Seconds for which it still counts as having someone in its way.
        # Its map of dear ground, a bit for each cell; where and when that was made; whether it heeds it.
        ("dear", "u2", (MAP_SIDE,)),
        *_columns("f8", "map_x map_y mapped_at"),
        *_columns("?", "mapped"),
        *_columns(
            "?", "cornered"
        ),  # It can give way only over dear ground, so its map shows only what is forbidden.
        # Right of way: the lower `rank` has it. A walker that holds it is its own `leader`.
        *_columns("i4", "leader pusher"),
        *_columns("i4", "refused"),  # The slot of the last one that it would not make way for.
        *_columns("i4", "gave_way_to"),
        *_columns("i4", "bumps"),  # How often in a row it has made way for those who were only going back.
        *_columns("?", "swapped"),  # It has since tried to get back by changing places.
        *_columns("?", "resigned"),  # It goes back only as far as it can without moving anyone.
        *_columns("f8", "ended_at"),  # When its last walk but for errands ended.
        *_columns("?", "swapping"),  # Its next waypoint is a passing place.
        *_columns("f8", "rests_until"),
        *_columns("i8", "rank"),
        *_columns("f8", "rank_until pressed_at"),
        *_columns("f8", "led_since barred_until"),  # When it took the right of way; when it may again.
        *_columns("?", "oncoming"),  # It holds it against those who come the other way.
        # What it asks of its motor.
        *_columns("f8", "vx vy spin"),
        *_columns("f8", "facing"),
        # If not zero, a dynamic body is pushed only along this unit vector.
        *_columns("f8", "axis_x axis_y"),
        *_columns("?", "at_once"),  # The move has been tried, so even a dynamic body needs no force.
        *_columns("?", "braces"),  # It must stop short of something, however hard that is.
        *_columns("?", "jump"),  # It takes off.
        # It has `spin` though it is no tank: a box must not topple, and a wheel rolls.
        *_columns("?", "spun"),
        *_columns("?", "knocked"),  # Something has thrown the body, and it has yet to recover.
    ],
    align=True,
)
Walkers = Annotated[NDArray[Any], WALKER]


class _Row(ctypes.Structure):
    __slots__ = ()
    _fields_ = [(name, np.ctypeslib.as_ctypes_type(WALKER[name])) for name in WALKER.names or ()]


def rows_of(walkers: Walkers) -> Any:
    """The same memory, with its columns as attributes. Python reaches those ten times as fast as a numpy row's."""
    return (_Row * len(walkers)).from_buffer(walkers.data)


POINT = np.dtype(
    [
        *_columns("f8", "x y"),
        ("to_go", "f8"),  # The length of the route from here on.
        ("kind", "i4"),  # The `Kind` of the leg that starts here.
        ("waypoint", "i4"),  # 1 if the game asked for this point.
    ]
)
Points = Annotated[NDArray[Any], POINT]
