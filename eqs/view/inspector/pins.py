"""Which item a pin holds, as the items change."""

import numpy as np

from eqs.base.checks import Point
from eqs.base.tolerance import ALIKE
from eqs.engine.trace import Trace
from eqs.things.thing import Thing

Pin = Point | Thing | None


def pin_on(trace: Trace, index: int | None) -> Pin:
    return None if index is None else trace.things[index] or tuple(trace.positions[index].tolist())


def pinned(pin: Pin, trace: Trace, exactly: bool = False) -> int | None:
    """A pin stays on its spot while the items move, and takes the nearest, unless they have all left it."""
    if isinstance(pin, Thing):
        return trace.things.index(pin) if pin in trace.things else None
    if pin is None or not len(trace.positions):
        return None
    gaps = np.hypot(*(trace.positions - pin).T)
    index = int(gaps.argmin())
    neighbours = np.hypot(*(trace.positions - trace.positions[index]).T)
    reach = ALIKE * (1 + np.hypot(*pin)) if exactly else neighbours.min(where=neighbours > 0, initial=np.inf)
    return index if gaps[index] <= reach else None
