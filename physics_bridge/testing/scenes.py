"""A world built from a drawing, and assertions that fail with the drawing."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from itertools import zip_longest
from numbers import Real
from typing import Any, NoReturn, TypeAlias

import pymunk

from behavior import Brain, Status
from eqs import Filter, Gait, Measure, Result, Sense, Sight, Thing
from eqs.base import checks
from eqs.base.checks import Point
from eqs.base.tolerance import ALIKE
from eqs.base.value import same, source
from eqs.engine import explain
from eqs.engine.trace import StepTrace
from eqs.things.thing import checked_senses
from physics_bridge.testing import level
from physics_bridge.testing.drawing import LEGEND, Cell, Drawing

__tracebackhide__ = True  # Asks pytest to show the failing line of the test, not ours.

Place: TypeAlias = str | Point | Thing
"""A letter stands for its whole cell, a pair for that very point, and a thing for itself."""
Culprit: TypeAlias = Measure | type[Measure] | Filter

_FRAME = 1 / 60
_SAME_POINT = 1e-6  # Of a cell.
ENEMY_TAG = "E"


def scene(
    text: str,
    size: float = 1.0,
    radius: float | None = None,
    senses: Iterable[Sense] | None = None,
    *,
    gravity: float | Point = 0.0,
    gait: Gait | None = None,
) -> "Scene":
    """Build a world from a drawing, with y down.

    Args:
        text: `#` is wall, `A` the agent, each `E` an enemy that it sees now, walls or not, and other letters
            are named points. `@` is a teammate, `=` a fence, `~` a bush, `+` a door, `_` a one-way platform,
            and `/` and `\\` are slopes. It may be indented.
        size: The side of a cell.
        radius: That of the bodies, which are discs; by default 0.4 of a cell.
        senses: Added to those of the agent and its teammates. A `Sight` takes over once the clock moves.
        gravity: A vector, or a number for a pull down the drawing.
        gait: That of the agent and its teammates.

    >>> from eqs import Agent, Distance, EnvQuery, Filter, Hostiles, LineOfSight, Row, Score
    >>> yard = scene("..a#.A..E")
    >>> hide = EnvQuery(Row(Agent, extent=5, spacing=1)).filter(LineOfSight(Hostiles.active()), Filter.is_(False))
    >>> print(yard.draw(hide.score(Distance(to=Agent), Score.lower()).run(yard.agent)))
    04*#-A--E
    """
    drawing = Drawing(text, size)
    radius = 0.4 * drawing.size if radius is None else checks.positive("radius", radius)
    pull = (
        (0.0, checks.number("gravity", gravity))
        if isinstance(gravity, Real)
        else checks.point("gravity", gravity)
    )
    return Scene(drawing, radius, _seeing_enemies(senses), pull, gait)


class Scene:
    """A world built from a drawing. Made by `scene`.

    Attributes:
        space: The pymunk space.
        world: The world over it.
        agent: The thing drawn as `A`.
        enemies: Those drawn as `E`, in reading order.
        allies: Those drawn as `@`.
        doors: Those drawn as `+`.
    """

    def __init__(
        self, drawing: Drawing, radius: float, senses: list[Sense], gravity: Point, gait: Gait | None
    ) -> None:
        self._drawing = drawing
        self.world = level.build(drawing, gravity)
        self.space = self.world.space
        disc, box = partial(level.disc, self.space, drawing, radius), partial(level.door, self.space, drawing)
        (self.agent,) = self._things("A", disc, team="agents", senses=senses, gait=gait)
        self.enemies = self._things("E", disc, team="enemies", tags=[ENEMY_TAG])
        self.allies = self._things("@", disc, team="agents", senses=senses, gait=gait)
        self.doors = self._things("+", box, tags=["door"])
        self.world.update(0.0)

    def _things(self, sign: str, body: Callable[[Cell], pymunk.Body], **traits: Any) -> list[Thing]:
        cells, name = self._drawing.letters.get(sign, []), {"@": "ally", "+": "door"}.get(sign, sign)
        return [
            self.world.add(body(cell), name=f"{name}{number}" if len(cells) > 1 else name, **traits)
            for number, cell in enumerate(cells)
        ]

    def play(self, brain: Brain, seconds: float) -> Status:
        """Run frames of 1/60 s until the `brain`'s tree ends, and return how; `RUNNING` after that many `seconds`."""
        checks.instance("brain", brain, Brain, "Brain(tree, scene.agent)")
        budget, status = self.world.budget, Status.RUNNING
        frames = math.ceil(checks.not_negative("seconds", seconds) / _FRAME - ALIKE)
        # A budget of time would play otherwise on each machine.
        if budget is not None and budget.items is None:
            self.world.budget = None
        try:
            for _ in range(frames):
                self.space.step(_FRAME)
                self.world.update(_FRAME)
                if (status := brain.tick(_FRAME)) is not Status.RUNNING:
                    break
        finally:
            self.world.budget = budget
        return status

    def __getitem__(self, letter: str) -> Point:
        """The centre of the cell in which a letter was drawn."""
        cells = self._drawing.cells(letter)
        if len(cells) > 1:
            raise KeyError(f"the drawing has {len(cells)} of {letter!r}: use scene.enemies, allies or doors")
        return self._drawing.centre(cells[0])

    def __contains__(self, letter: str) -> bool:
        return letter in self._drawing.letters

    def draw(self, result: Result | None = None) -> str:
        """The drawing, with a `result` over it: `*` picked, 0 to 9 kept, `!` claimed, `?` skipped, `-` dropped."""
        return "\n".join(self._drawing.rows if result is None else self._drawing.marked(_checked(result)))

    def assert_picks(self, result: Result, place: Place, *more: Place) -> None:
        """The `result`'s picks are this `place` and any `more`, in this order, and no others."""
        places, picks = (place, *more), _checked(result).trace.picks
        wanted = [self._items_at(result, each) for each in places]
        wrong = [each for each, at, pick in zip(places, wanted, picks, strict=False) if pick not in at]
        if wrong or len(picks) != len(places):
            expected = ", ".join(map(self._name, places))
            self._fail(result, f"expected {expected} to be picked, but got {_picks(result)}", *wrong[:1])

    def assert_picks_nothing(self, result: Result) -> None:
        """The `result` is empty."""
        if _checked(result):
            self._fail(result, f"expected nothing to be picked, but got {_picks(result)}")

    def assert_keeps(self, result: Result, place: Place) -> None:
        """One of the `result`'s items at the `place` passed every filter."""
        trace, items = _checked(result).trace, self._items_at(result, place)
        if not any(not math.isnan(trace.scores[item]) for item in items):
            self._fail(result, f"expected {self._name(place)} to be kept", place)

    def assert_drops(self, result: Result, place: Place, by: Culprit | None = None) -> None:
        """The `result` has items at the `place`, and all were dropped: `by` that measure, class of measure or filter.

        After a fallback, the last option with items there must have dropped them, and `by` may be of any.
        """
        if not (
            by is None
            or isinstance(by, Measure | Filter)
            or (isinstance(by, type) and issubclass(by, Measure))
        ):
            raise TypeError(f"by must be a measure, a class of measure or a filter, not {by!r}")
        tried = self._tried_at(_checked(result), place)
        if not (tried and _all_dropped(*tried[-1], None) and any(_all_dropped(*each, by) for each in tried)):
            culprit = "" if by is None else f" by {source(by)}"
            self._fail(result, f"expected {self._name(place)} to be dropped{culprit}", place)

    def _tried_at(self, result: Result, place: Place) -> list[tuple[Result, list[int]]]:
        """The result of each option that had items at the place, in order, with those items."""
        earlier = [] if result.earlier is None else self._tried_at(result.earlier, place)
        items = self._items_at(result, place)
        return [*earlier, (result, items)] if items else earlier

    def _items_at(self, result: Result, place: Place) -> list[int]:
        trace, drawing = result.trace, self._drawing
        if isinstance(place, Thing):
            return [item for item, thing in enumerate(trace.things) if thing is place]
        positions = enumerate(trace.positions.tolist())
        if isinstance(place, str):
            cells = drawing.cells(place)
            return [item for item, position in positions if drawing.cell_at(position) in cells]
        point = checks.point("place", place)
        return [
            item for item, position in positions if math.dist(position, point) <= _SAME_POINT * drawing.size
        ]

    def _name(self, place: Place) -> str:
        if isinstance(place, Thing):
            return explain.name(place)
        return repr(place) if isinstance(place, str) else explain.place(place)

    def _fail(self, result: Result, complaint: str, *suspects: Place) -> NoReturn:
        rows = zip_longest(self._drawing.rows, self._drawing.marked(result), fillvalue="")
        parts = [complaint, "\n".join(f"    {plain}    {marked}" for plain, marked in rows), LEGEND]
        parts.append(result.explain())
        for place in suspects:
            tried = self._tried_at(result, place)
            for each, items in tried:
                option = "" if result.earlier is None else f"in option {each.option}, "
                parts += [option + _fate(each, item, place) for item in items[:3]]
            if not tried:
                parts.append(f"no item was generated at {self._name(place)}")
            elif any(each.trace.skipped[items].any() for each, items in tried):
                parts.append(
                    "run() skips items that cannot win: to test every item, use query.preview(agent)"
                )
        raise AssertionError("\n\n".join(parts))


def _fate(result: Result, item: int, place: Place) -> str:
    """The explanation begins with the item's thing or point, so only a letter for a point needs saying."""
    thing = result.trace.things[item]
    told = result.explain(thing or result.trace.positions[item])
    return f"{place!r} is {told}" if isinstance(place, str) and thing is None else told


def _all_dropped(result: Result, items: list[int], by: Culprit | None) -> bool:
    steps = [step for step in result.trace.steps if by is None or _is_step_of(by, step)]
    lapsed = result.trace.lapsed & (by is None)
    return all(lapsed[item] or any(step.dropped[item] for step in steps) for item in items)


def _checked(result: Result) -> Result:
    checks.instance("result", result, Result, "query.run(scene.agent)")
    return result


def _picks(result: Result) -> str:
    shown = [explain.place(pick.position, pick.thing) for pick in result]
    return ", ".join(shown[:5]) + f" and {len(shown) - 5} more" * (len(shown) > 5) or "nothing"


def _is_step_of(culprit: Culprit, step: StepTrace) -> bool:
    if isinstance(culprit, type):
        return isinstance(step.measure, culprit)
    return same(culprit, step.measure) or same(culprit, step.rule)


class SceneSight(Sight):
    """Sees the drawn enemies through walls, and all else as an ordinary sight does."""

    def detect(self, agent: Thing) -> list[Thing]:
        in_view = set(super().detect(agent))
        return [thing for thing in agent.world.things if thing in in_view or ENEMY_TAG in thing.tags]


class FirstGlimpse(Sight):
    """Sees the drawn enemies until the clock moves, and then leaves the looking to the test's own sight."""

    def detect(self, agent: Thing) -> list[Thing]:
        return [] if agent.world.time else [thing for thing in agent.world.things if ENEMY_TAG in thing.tags]


def _seeing_enemies(senses: Iterable[Sense] | None) -> list[Sense]:
    """The senses, and one more that sees the enemies."""
    own = () if senses is None else checked_senses(senses)
    memories = [sense.memory for sense in own if isinstance(sense, Sight)]
    if memories:
        return [*own, FirstGlimpse(math.inf, math.tau, interval=0, memory=max(memories))]
    return [*own, SceneSight(math.inf, math.tau, interval=0)]
