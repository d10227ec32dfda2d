"""The world over a pymunk space."""

from collections.abc import Iterable
from os import PathLike

from pymunk import ShapeFilter, Space

from eqs.base import checks
from eqs.world import World
from physics_bridge.mirror import Mirror
from physics_bridge.motor import PymunkMotors
from physics_bridge.recording.recorder import Recorder, Recorders

_EVERYTHING = ShapeFilter()


class PymunkWorld(World):
    """Answers queries about a space that the game owns and steps.

    Args:
        space: Each frame, call `space.step(dt)` and then `world.update(dt)`.
        seed: Of every agent's random stream.
        sight: Chooses, by pymunk's own rule, which shapes block sight. Sensors never do.
        solid: The same, for standing and walking.
        one_way: The collision type, or several, of the platforms that the game's handler makes one-way.

    >>> from pymunk import Body
    >>> world = PymunkWorld(Space())
    >>> world.add(Body(), name="guard", team="guards")
    <Thing 0 'guard'>
    """

    def __init__(
        self,
        space: Space,
        *,
        seed: int = 0,
        sight: ShapeFilter = _EVERYTHING,
        solid: ShapeFilter = _EVERYTHING,
        one_way: int | Iterable[int] = (),
    ) -> None:
        checks.instance("space", space, Space, "pymunk.Space()")
        for name, value in (("sight", sight), ("solid", solid)):
            checks.instance(name, value, ShapeFilter, "ShapeFilter(mask=WALLS)")
            for field in value:
                checks.whole(f"each field of {name}", field)
        kinds = one_way if isinstance(one_way, Iterable) and not isinstance(one_way, str) else [one_way]
        platforms = frozenset(checks.whole("one_way, a collision type or several,", kind) for kind in kinds)
        self.space = space
        self._recorders = Recorders(sight, solid, platforms)
        mirror = Mirror(space, platforms)
        mirror.read_settings()
        super().__init__(mirror, PymunkMotors(mirror), seed, sight, solid)

    def record(self, path: str | PathLike[str], *, every: float = 0.5) -> Recorder:
        return Recorder(self, self.space, self._recorders, path, every)
