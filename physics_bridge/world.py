"""The world over a pymunk space."""

from pymunk import ShapeFilter, Space

from eqs.base import checks
from eqs.world.motor import Motor
from eqs.world.thing import Thing
from eqs.world.world import World
from physics_bridge.geometry import PymunkGeometry
from physics_bridge.mirror import Mirror
from physics_bridge.motor import PymunkMotor
from physics_bridge.paths import PymunkPaths

_EVERYTHING = ShapeFilter()


class PymunkWorld(World):
    """Answers queries about a space that the game owns and steps.

    `sight` and `solid` choose, by pymunk's own rule, which shapes block sight and which block standing
    and walking. Sensors block neither.
    """

    def __init__(
        self,
        space: Space,
        *,
        seed: int = 0,
        sight: ShapeFilter = _EVERYTHING,
        solid: ShapeFilter = _EVERYTHING,
    ) -> None:
        checks.instance("space", space, Space, "pymunk.Space()")
        for name, value in (("sight", sight), ("solid", solid)):
            checks.instance(name, value, ShapeFilter, "ShapeFilter(mask=WALLS)")
            for field in value:
                checks.whole(f"each field of {name}", field)
        self.space = space
        self.mirror = Mirror(space, sight, solid)
        super().__init__(self.mirror, PymunkGeometry(self.mirror), PymunkPaths(self.mirror), seed)
        self.refresh()

    def motor(self, thing: Thing) -> Motor:
        return PymunkMotor(self, thing)
