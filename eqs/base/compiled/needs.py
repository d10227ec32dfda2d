"""Which kernels wait until a game shows that it needs them."""

from enum import Flag, auto


class Need(Flag):
    """What a game has built so far."""

    WORLD = auto()
    FROM_ABOVE = auto()  # A world without gravity, a flyer, or sound that goes round walls.
    FROM_THE_SIDE = auto()  # A world with gravity, or a generator that finds floors.
    PATHS = auto()
    STEERING = auto()
    COVER_SPOTS = auto()
    EXPOSURE = auto()
    COMPANY = auto()
    KNOWLEDGE = auto()

    WALKS = PATHS | STEERING
    TOP_DOWN = WORLD | FROM_ABOVE
    SIDE_VIEW = WORLD | FROM_THE_SIDE


_WAITS_FOR = {
    "eqs.geometry.cover_candidates": Need.COVER_SPOTS,
    "eqs.geometry.floors": Need.FROM_THE_SIDE,
    "eqs.geometry.rays.exposures": Need.EXPOSURE,
    "eqs.navigation": Need.PATHS,
    "eqs.navigation.above": Need.FROM_ABOVE,
    "eqs.navigation.side": Need.FROM_THE_SIDE,
    "eqs.parts.measures.company": Need.COMPANY,
    "eqs.parts.measures.legs": Need.PATHS,
    "eqs.senses.looking.since_seen": Need.KNOWLEDGE,
    "eqs.senses.recalling.ages": Need.KNOWLEDGE,
    "eqs.senses.recalling.harms": Need.KNOWLEDGE,
    "eqs.steering": Need.STEERING,
    "eqs.steering.side": Need.FROM_THE_SIDE,
    "physics_bridge.push": Need.STEERING,
}
"""By how their full names begin. All other kernels are compiled with the first world."""


def with_implied(built: Need) -> Need:
    """From the side, cover spots lie on the floors that the planner finds."""
    return built | Need.PATHS if Need.COVER_SPOTS | Need.FROM_THE_SIDE in built else built


def needs_of(kernel: str) -> Need:
    """All that must be built before the kernel of that full name is compiled."""
    needs = Need.WORLD
    for start, more in _WAITS_FOR.items():
        if kernel.startswith(start):
            needs |= more
    return needs
