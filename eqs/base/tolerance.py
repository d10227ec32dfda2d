"""How near counts as equal. Both bounds are relative, so that no unit of length is favoured."""

from eqs.base.compiled import inner

ALIKE = 1e-9
"""Values this close, relative to their size, are alike; scores this close tie."""

FAR = 1e100
"""A coordinate beyond this, like a NaN, is nowhere. Squares of lengths then stay finite."""

_ROUNDING = 2e-14


@inner
def rounding(x: float, y: float) -> float:
    """The most that rounding may have moved a point: about a hundred steps of its last digit."""
    return _ROUNDING * (abs(x) + abs(y))


@inner
def somewhere(x: float, y: float) -> bool:
    return abs(x) < FAR and abs(y) < FAR
