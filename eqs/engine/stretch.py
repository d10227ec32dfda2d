"""A stretch: steps in a row that one compiled call runs, and the table that tells it what they are."""

from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from operator import is_
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from eqs.engine.sources import Sources
from eqs.engine.step import Step
from eqs.geometry.cores import probe_for_all
from eqs.geometry.pairing import COMBINES
from eqs.geometry.tables import Probe
from eqs.parts.anchors import Agent
from eqs.parts.instructions import FITS, Instruction
from eqs.parts.params import Params
from eqs.parts.rules import RULE, Rules

MOST_ANCHORS = 3
GIVEN, REPEATED = -1, -2  # Beside the instructions' codes.
_OP = np.dtype(
    [
        ("code", "i8"),
        ("step", "i8"),
        ("source", "i8"),  # Its table of places, minus the number of a source, or the step that it repeats.
        ("combine", "i8"),
        ("mask", "i8"),  # In place of the world's, or -1.
        ("actors", "i8"),
        ("own", "i8"),  # 1 if its anchor is the agent.
        ("drops", "i8"),  # 1 for a filter, and for a score in a product.
        ("most", "f8"),  # The rule takes a greater number as this.
        ("amount", "f8"),
        ("rays", "i8"),
    ]
)
Ops = Annotated[NDArray[Any], _OP]
_NO_PROBE = probe_for_all(())


class Stretch:
    """Steps in a row. Python may give the numbers of one, if no step before it here drops items."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.table: tuple[Ops, Rules] = np.empty(0, _OP), np.empty(0, RULE)
        self.drops = self.fits = self.searches = False
        self.varies = False
        """Whether some rule waits for the run's params, so that `table_for` must be used."""
        self.asks = False
        """Whether it needs Python: for the numbers of the step `given`, or for `anchors`."""
        self.given: Step | None = None
        self.anchors: list[Instruction] = []
        self.of_things: Callable[..., None] | None = None
        """That of the step `given`, if its numbers are all that Python has to give."""
        self.probe = _NO_PROBE
        self.make_probe: Callable[[Any], Probe] | None = None
        """Of the agents, if the shapes to fit are not always the same."""

    def take(self, step: Step, fused: bool, sources: Sources | None) -> bool:
        """Add a step, if there is room for it."""
        told = step.instruction if fused and step.repeats is None else None
        if step.curved or (told is None and step.repeats is None):
            if self.given or self.drops or (self.steps and step.repeats is not None):
                return False
            self.given, op = step, (GIVEN, step.number, 0, 0, -1, 0, 0)
        elif told is None:
            op = REPEATED, step.number, step.repeats or 0, 0, -1, 0, 0
        elif (told.anchor is not None and len(self.anchors) == MOST_ANCHORS) or (told.probe and self.fits):
            return False
        else:
            mask = -1 if told.layers is None else told.layers
            combine, own = COMBINES.index(told.combine), told.anchor is Agent
            made = sources.number(told.anchor) if sources else 0
            op = told.code, step.number, -made or len(self.anchors), combine, mask, told.actors, own
            self.anchors += [] if told.anchor is None or made else [told]
            if callable(told.probe):
                self.make_probe = told.probe
            elif told.probe:
                self.probe = told.probe
            self.searches |= told.code >= FITS
            self.fits |= told.code == FITS
        self.steps.append(step)
        self.drops |= step.drops
        row = *op, step.drops, step.most, *((told.amount, told.rays) if told else (0.0, 0))
        (ops, rules), rule = self.table, (np.zeros(1, RULE) if step.fixed is None else step.fixed).item(0)
        self.table = np.array([*ops.tolist(), row], _OP), np.array([*rules.tolist(), rule], RULE)
        self.varies |= step.fixed is None
        self.asks = bool(self.given or self.anchors)
        self.of_things = self.given.of_things if self.given and not self.anchors else None
        return True

    def table_for(self, params: Sequence[Params]) -> tuple[Ops, Rules]:
        """With the rules of each agent in turn, unless all have the same `params`."""
        ops, fixed = self.table
        pairs = list(zip(self.steps, fixed.tolist(), strict=True))
        params = params[:1] if all(map(is_, params, repeat(params[0]))) else params
        return ops, np.array(
            [step.row(each) if step.fixed is None else row for each in params for step, row in pairs], RULE
        )


def stretches(steps: Sequence[Step], sources: Sources | None = None, fused: bool = True) -> Iterator[Stretch]:
    """At least one. Unless `fused`, each has one step, and Python calls its measure."""
    stretch = Stretch()
    for step in steps:
        if (stretch.steps and not fused) or not stretch.take(step, fused, sources):
            yield stretch
            (stretch := Stretch()).take(step, fused, sources)
    yield stretch
