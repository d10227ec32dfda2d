"""What a built-in part tells the engine, so that a run needs little Python: what to do, and whose poses to read."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar

from eqs.base.compiled import Matrix
from eqs.geometry.pairing import Combine
from eqs.geometry.tables import Probe
from eqs.things.thing import SenseKind

FITS, NEAREST_SHAPE, SEES, EXPOSED = range(2, 6)
"""What an instruction can ask for, after the relations in `eqs.geometry.pairing`. The last two look from eyes."""


class Instruction(NamedTuple):
    """A measure as numbers, so that the executor's kernel can work it out among other steps."""

    code: int
    anchor: object = None
    combine: Combine = "nearest"
    amount: float = 0.0
    layers: int | None = None
    actors: bool = False
    probe: Probe | Callable[[Any], Probe] | None = None
    """The shapes to fit, or what makes them for some agents."""
    pooled: bool = False
    """Whether its anchor may leave out the places that are nearest to no item."""
    rays: int = 0


HERE, PASSED, RECALLED, STAMPED, NEAR = range(5)
"""Where rows come from: the agent, a param, its percepts, a pattern round an anchor, or the things near it."""


class Source(NamedTuple):
    """An anchor or a generator as numbers, so that a kernel can make its rows."""

    code: int
    name: Hashable = None
    """Of the param, or the tag."""
    sense: SenseKind = None
    active: bool | None = None
    hostile: bool | None = None
    anchor: object = None
    pattern: Matrix | None = None
    turned: bool = False
    radius: float = 0.0
    function: Callable[[Any], Any] | None = None
    """Of the agent, in place of a param."""
    fixed: object = None
    """A point or a thing, in place of a param."""


T = TypeVar("T")
AGENTS, PERCEIVED, POSES, EVERYTHING = range(4)
"""What a part needs, beside what the parts inside it do: the poses of some bodies or of all, or the shapes too."""

_READS: dict[type, int] = {}


def reads(poses: int) -> Callable[[type[T]], type[T]]:
    """Mark a class of part, but not its subclasses, as needing only those `poses`, and not EVERYTHING."""

    def mark(kind: type[T]) -> type[T]:
        _READS[kind] = poses
        return kind

    return mark


def reads_of(part: object) -> int:
    works = any(hasattr(part, method) for method in ("locate", "generate", "measure"))
    return _READS.get(type(part), EVERYTHING) if works else AGENTS
