"""Which mark each item gets."""

import math
from functools import cached_property

import numpy as np

from eqs.base.compiled import Floats
from eqs.base.tolerance import ALIKE
from eqs.base.value import walk
from eqs.engine.trace import StepTrace, Trace
from eqs.parts.measures.spatial import Field
from eqs.parts.rules import Filter
from eqs.view.paint import colours
from eqs.view.paint.marks import Mark, Shape

SKIPPED = Mark("ring", colours.FAINT, size=0.6)
LAPSED = Mark("sights", colours.ALERT, size=0.75)
CLAIMED = Mark("barred", colours.INK, size=0.8)
UNDECIDED = Mark("disc", colours.SOFT)

_DROPPED_SHAPES: tuple[Shape, ...] = ("square", "cross", "triangle", "plus", "dash", "diamond")
_SAMPLE = 6
_NEIGHBOURS = 1000  # Each way. Of very many items, those that lie together were made together.


def dropping_steps(trace: Trace) -> list[tuple[StepTrace, Mark]]:
    """The filters, and any score that dropped an item from a product, each with its own mark."""
    steps = [step for step in trace.steps if isinstance(step.rule, Filter) or step.dropped.any()]
    shapes, inks = _DROPPED_SHAPES, colours.FILTERS
    return [
        (step, Mark(shapes[i % len(shapes)], inks[(i + i // len(shapes)) % len(inks)], size=0.75))
        for i, step in enumerate(steps)
    ]


class Shading:
    """Item i gets `marks[mark_of[i]]`.

    Kept items are coloured by the score `by`, or else by their total. With `filters`, the run is shown
    as it stood after that many, before anything was scored.
    """

    def __init__(self, trace: Trace, by: StepTrace | None = None, filters: int | None = None) -> None:
        self.trace = trace
        self.by = by
        self.filters = filters
        self.dropping = dropping_steps(trace)
        self.marks = [mark for _, mark in self.dropping] + [SKIPPED, LAPSED, CLAIMED, UNDECIDED]
        self.mark_of = np.full(len(trace.scores), len(self.marks) - 1)
        self.low = self.high = math.nan
        for number, (step, _) in enumerate(self.dropping[:filters]):
            self.mark_of[step.dropped] = number
        if filters is None:
            self._shade(trace.scores if by is None else by.normalised)
            self.mark_of[trace.skipped] = self.marks.index(SKIPPED)
            self.mark_of[trace.lapsed] = self.marks.index(LAPSED)
            if trace.option.claim_radius is not None:
                self.mark_of[[holder is not None for holder in trace.held_by]] = self.marks.index(CLAIMED)

    @property
    def alike(self) -> bool:
        return bool(self.high - self.low <= ALIKE * abs(self.high))

    def count(self, mark: Mark) -> int:
        return int(np.count_nonzero(self.mark_of == self.marks.index(mark)))

    @cached_property
    def worth(self) -> Floats:
        """How much each item matters to the eye: a dropped one little, and the best ones most."""
        shades = np.arange(len(self.marks)) - self.marks.index(UNDECIDED)
        return np.where(shades < 0, 0.2, 1 + 9 * (shades / colours.SHADES) ** 3).take(self.mark_of)

    @cached_property
    def field(self) -> Field | None:
        """The one that the items are coloured by, or else the first that the query reads."""
        parts = walk(tuple(step.measure for step in [*filter(None, [self.by]), *self.trace.steps]))
        return next((part for part in parts if isinstance(part, Field)), None)

    def spacing(self) -> float:
        """How far a typical item lies from its nearest neighbour; infinite if there is none."""
        positions, nearest = self.trace.positions, []
        for row in np.linspace(0, len(positions) - 1, min(len(positions), _SAMPLE), dtype=int).tolist():
            (x, y), others = positions[row].tolist(), positions[max(row - _NEIGHBOURS, 0) : row + _NEIGHBOURS]
            squares = (others[:, 0] - x) ** 2 + (others[:, 1] - y) ** 2
            squares[squares == 0] = math.inf
            nearest.append(np.fmin.reduce(squares, initial=math.inf))
        return math.sqrt(sorted(nearest)[len(nearest) // 3]) if nearest else math.inf

    def _shade(self, values: Floats) -> None:
        kept = ~np.isnan(self.trace.scores)
        if not kept.any():
            return
        values = values[kept]
        self.low, self.high = (values.min(), values.max()) if self.by is None else (0.0, 1.0)
        shares = np.ones(len(values)) if self.alike else (values - self.low) / (self.high - self.low)
        self.mark_of[kept] = len(self.marks) + np.rint(shares.clip(0, 1) * (colours.SHADES - 1))
        self.marks += [Mark("disc", colour) for colour in colours.SCALE]
