"""How an agent moves."""

import math
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, TypeVar

from eqs.base import checks
from eqs.base.compiled import Need, need
from eqs.base.value import Value, same, source, walk

Key = TypeVar("Key")
Entry = TypeVar("Entry")


class Pairs(Value, Mapping[Key, Entry]):
    """A mapping that cannot change. It hashes no key, since a copy of a world may hold one that is half made."""

    def __init__(self, pairs: tuple[tuple[Key, Entry], ...] = ()) -> None:
        self.pairs = pairs

    def __getitem__(self, key: Key) -> Entry:
        for known, entry in self.pairs:
            if same(known, key):
                return entry
        raise KeyError(key)

    def __iter__(self) -> Iterator[Key]:
        return (key for key, _ in self.pairs)

    def __len__(self) -> int:
        return len(self.pairs)

    def __or__(self, other: Mapping[Key, Entry]) -> dict[Key, Entry]:
        return {**self, **other}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and dict(self.pairs) == dict(other)

    def __hash__(self) -> int:
        return len(self.pairs)

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{source(key)}: {source(entry)}" for key, entry in self.pairs) + "}"


Avoid = Mapping[Any, float]
"""`{measure: weight}`."""

NOTHING: Pairs[Any, Any] = Pairs()


class Gait(Value):
    """How an agent moves. Path measures, `world.path` and walks all read it, so they cannot disagree.

    Args:
        speed: The top speed. A walk may give its own.
        accel: The most acceleration.
        turn_rate: If given, the body turns at most that many radians a second, and moves only along its heading.
        layers: A mask of categories, in place of that of the world's `solid`.
        avoid: `{measure: weight}`. A step costs its length times 1 + the sum of weight x value at the walker's
            centre. No answer and negative values count as 0. `inf` forbids, but whoever is inside may leave.
        uses: `{tag: fn}`. Routes may pass solid things, and take links, that have the tag. On reaching one, a
            walk calls `fn(agent, thing_or_link)` once.
        yields: While idle, step aside for a teammate who cannot pass, and then go back.
        drive: `drive(thing, wish)` is called in each update of a walk, and the library leaves the body alone.
        step: Under gravity, the highest lip that it walks over; by default a quarter of its height.
        jump: Under gravity, the height of its jump.
        drop: Under gravity, the farthest that it will fall onto ground.
        flies: Under gravity it moves freely, as if seen from above, and hovers between walks.

    >>> from physics_bridge.testing import scene
    >>> guard = scene("A").agent
    >>> guard.gait = Gait(3, accel=20)
    >>> guard.gait
    Gait(3, accel=20)
    """

    def __init__(
        self,
        speed: float,
        *,
        accel: float = math.inf,
        turn_rate: float | None = None,
        layers: int | None = None,
        avoid: Avoid = NOTHING,
        uses: Mapping[Any, Callable[[Any, Any], object]] = NOTHING,
        yields: bool = True,
        drive: Callable[[Any, Any], object] | None = None,
        step: float | None = None,
        jump: float = 0.0,
        drop: float = math.inf,
        flies: bool = False,
    ) -> None:
        self.speed = checks.positive("speed", speed)
        self.accel = checks.positive("accel", accel, infinite=True)
        self.turn_rate = None if turn_rate is None else checks.positive("turn_rate", turn_rate, infinite=True)
        self.layers = checks.layers(layers)
        self.avoid = _checked_own_avoid(avoid)
        self.uses = _checked_uses(uses)
        self.yields = checks.flag("yields", yields)
        self.drive: Callable[[Any, Any], object] | None = (
            None if drive is None else checks.function("drive", drive, "the thing", "its wish")
        )
        self.step = checks.optional(checks.not_negative, "step", step)
        self.jump = checks.not_negative("jump", jump)
        self.drop = checks.not_negative("drop", drop, infinite=True)
        self.flies = checks.flag("flies", flies)


def checked_gait(gait: Gait | None) -> Gait | None:
    if gait is not None:
        checks.instance("gait", gait, Gait, "Gait(speed=3)")
        need(Need.WALKS | Need.FROM_ABOVE if gait.flies else Need.WALKS)
    return gait


def checked_weight(name: str, weight: object) -> float:
    return checks.not_negative(name, weight, infinite=True)


def checked_avoid(
    avoid: Avoid | None, in_a_query: Callable[[str, Any], float] | None = None
) -> Pairs[Any, float]:
    """`in_a_query` checks the weights of a measure's own `avoid`, where params may stand."""
    if avoid is NOTHING or avoid is None:
        return NOTHING
    checks.instance("avoid", avoid, Mapping, "{Inside(mud): 2}")
    pairs = []
    for measure, weight in avoid.items():
        if isinstance(measure, type) or not hasattr(measure, "measure"):
            raise TypeError(f"each key of avoid must be a measure, such as Inside(mud), not {measure!r}")
        if not in_a_query and any(getattr(part, "is_param", False) is True for part in walk(measure)):
            raise ValueError(f"avoid holds {measure!r}, but only a query has params: give the value itself")
        pairs.append(
            (
                measure,
                (in_a_query or checked_weight)(f"the weight of {type(measure).__name__} in avoid", weight),
            )
        )
    return Pairs(tuple(pairs))


def _checked_own_avoid(avoid: Avoid) -> Pairs[Any, float]:
    checked = checked_avoid(avoid)
    for measure in checked:
        if any(isinstance(getattr(part, "avoid", None), Pairs) for part in walk(measure)):
            raise ValueError(
                f"a gait cannot avoid {measure!r}, whose routes would need the gait's own prices"
            )
    return checked


def _checked_uses(uses: Mapping[Hashable, Any]) -> Pairs[Hashable, Callable[[Any, Any], object]]:
    checks.instance("uses", uses, Mapping, '{"door": open_door}')
    takes = "the agent", "what it uses"
    return Pairs(
        tuple((checks.tag(tag), checks.function(f"uses[{tag!r}]", fn, *takes)) for tag, fn in uses.items())
    )
