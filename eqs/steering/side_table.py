"""What a walker under gravity needs beyond its row of the walkers. It is all in gravity's frame."""

from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eqs.base.compiled import Row
from eqs.steering.table import Points

UNKNOWN, AFOOT, FALLING, DROPPING, JUMPING = range(5)
"""How it is moving. A drop or a jump is its route's, and any other flight is a fall."""

STRIDE = np.dtype(
    [
        ("motion", "i8"),
        ("lost", "i8"),  # 1 until it has found where on its route it is.
        *[(name, "f8") for name in ("u", "h")],  # Where it was in the last update.
        *[(name, "f8") for name in ("vu", "vh")],  # The velocity that it was then given.
        *[(name, "f8") for name in ("floor_vu", "floor_vh")],  # Of the floor that it is on, or that it left.
        ("pace", "f8"),  # Its speed over that floor, which is negative toward lesser u.
        ("made", "f8"),  # The one that it has had in fact.
        ("way", "f8"),  # 1 or -1.
        *[(name, "f8") for name in ("meant", "boost")],  # How far it was to go, and the speed added for drag.
        *[(name, "f8") for name in ("aim_u", "aim_h")],  # Where a flight is to land.
        ("lands_on", "i8"),  # The slot of the kinematic body that is there, or -1.
        ("climb_to", "f8"),  # The height up to which a jump goes straight up.
        *[(name, "f8") for name in ("stand_u", "stand_h")],  # Where it stands, were it not sunk in anything.
        # For how long that velocity was meant to hold, and for how long a kinematic body then kept it.
        *[(name, "f8") for name in ("span", "passed")],
        ("theirs", "f8"),  # The upward speed that the game has given a kinematic body.
        ("shared", "i8"),  # 1 after a link, for as long as the game goes on setting its velocity.
        # When to choose a landing; when its route came.
        *[(name, "f8") for name in ("choose_at", "planned_at")],
        ("waits_on", "i8"),  # In this update, the slot of whoever keeps it from a flight, or -1.
        ("claimed", "i8"),  # 1 if it has renewed its claim on a flight in this update, or is flying that.
        ("foresees", "i8"),  # 1 if its route leads to where its target is to land.
        ("on_crate", "i8"),  # 1 while its floor is loose.
        ("on_head", "i8"),  # 1 if it stood on someone in the last update.
        ("rolls", "i8"),  # 1 for a wheel. It is spun to suit its pace, or friction would carry it on.
        ("thrown", "i8"),  # 1 until it has recovered from a knock.
    ]
)
Strides = Annotated[NDArray[Any], STRIDE]


class StepTimes(NamedTuple):
    """One update's times."""

    time: float
    dt: float
    span: float  # For how long the next order will hold.
    step: float  # Of the physics engine.
    damped: float  # The share of its velocity that a dynamic body has lost to the space's damping.
    probe: bool  # As `Motors` has it.


class Mover(NamedTuple):
    """One walker's rows."""

    walker: Row
    stride: Row
    build: Row
    points: Points
    beat: StepTimes


class Nearby(NamedTuple):
    """A list of obstacles in a terrain's `found`: the scenery, and then the people."""

    people: int
    end: int
