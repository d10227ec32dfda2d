"""The slopes that a game's controller gets a body with no friction up, if it has only the gait's `accel` to do so."""

import math

from eqs.navigation.trip import Walker

_DELAY = 1 / 30  # For so long it slides after a landing, before it is in the air again.


def steepest_climb(walker: Walker, gravity: float, width: float) -> float:
    """The rise over the run, on foot or in hops; inf if it climbs whatever is a floor."""
    if not walker.slips:
        return math.inf
    for degrees in range(1, 56):
        slope = math.tan(math.radians(degrees))
        if walker.accel < 1.05 * gravity * slope and _gain(walker, gravity, slope) < width / 8:
            return math.tan(math.radians(degrees - 1)) * (1 + 1e-6)
    return math.inf


def _gain(walker: Walker, gravity: float, slope: float) -> float:
    """How far across one of a long row of full jumps takes it. Each landing turns its fall into speed downhill."""
    launch, accel, pace, run = math.sqrt(2 * gravity * walker.jump), walker.accel, 0.0, 0.0
    for _ in range(24):
        falling = math.sqrt(max(launch**2 - 2 * gravity * slope * run, 0.0))
        time = (launch + falling) / gravity
        last = min(pace + accel * time, walker.speed)
        run = (run + last * time - (last - pace) ** 2 / (2 * accel)) / 2  # Halfway, so that it settles.
        pace = (last - slope * falling + (accel - gravity * slope) * _DELAY) / (1 + slope**2)
    return run
