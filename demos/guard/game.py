"""The level, the guard and two intruders."""

import math
from random import Random

from pymunk import Arbiter, Body, Poly, ShapeFilter, Space, Vec2d

from behavior import Brain
from demos.bodies import add_disc, steer
from demos.bullets import Bullets
from demos.guard import ai
from demos.guard.level import BEAT, LADDER, LAIRS, PIT, PLANKS, POST, RADIUS, WALLS
from demos.log import Log
from eqs import Budget, Gait, Link, Sight, Thing
from physics_bridge import PymunkWorld
from physics_bridge.versions import on_collision

RUN, JUMP, CLIMB = 5.0, 10.0, 3.0
_ONE_WAY = 1  # A collision type.
_SHOT_THROUGH = ShapeFilter(group=1)  # Of planks and bullets, which then never meet.


class Game:
    def __init__(self, seed: int = 0) -> None:
        self.space = Space()
        self.space.gravity = (0, -18)
        self.space.collision_slop = 0.01  # The default suits pixels.
        self.space.add(*(Poly.create_box_bb(self.space.static_body, wall) for wall in WALLS))
        for box in PLANKS:
            self.space.add(plank := Poly.create_box_bb(self.space.static_body, box))
            plank.collision_type, plank.filter = _ONE_WAY, _SHOT_THROUGH
        on_collision(self.space, _ONE_WAY, pre_solve=self._holds_up)
        self.world = PymunkWorld(self.space, seed=seed, one_way=_ONE_WAY)
        self.world.link(*LADDER, "ladder")
        self.climbers: dict[Body, Vec2d] = {}
        """Who is on the ladder, and for which end."""
        self.world.budget = Budget(items=1000)  # Not the clock, so that a seed always plays alike.
        self.bullets = Bullets(self.space, radius=0.07, speed=16, filter=_SHOT_THROUGH)
        self.log = Log()

        self.guard = self._add("guard", "guards", POST, Sight(range=12))
        self.guard.gait = Gait(4, jump=1.9, uses={"ladder": self._climb})
        vars(self.guard.data).update(ammo=ai.MAGAZINE, beat=BEAT, bullets=self.bullets, log=self.log)
        self.brain = Brain(ai.tree, self.guard)
        self.intruders = [self._add(name, "intruders", lair) for name, lair in LAIRS.items()]
        self.player = self.intruders[0]
        self.heading: float | None = None
        """Where the keyboard steers the player, from -1 to 1. Until it does, the player lurks too."""
        self._random = Random(seed)
        self._advance = 0.0

    def _add(self, name: str, team: str, position: tuple[float, float], *senses: Sight) -> Thing:
        return self.world.add(add_disc(self.space, position, RADIUS), name=name, team=team, senses=senses)

    def step(self, dt: float) -> None:
        self._steer_intruders(dt)
        self._move_climbers(dt)
        self.space.step(dt)
        for thing in (self.guard, *self.intruders):
            if thing.position[1] < -4:  # Out of the pit's bottom, and back to the start.
                thing.body.position, thing.body.velocity = LAIRS.get(str(thing.name), POST), (0, 0)
        self.bullets.land()
        self.world.update(dt)
        self.brain.tick(dt)

    def jump(self) -> None:
        """Or take the ladder, from either end."""
        body = self.player.body
        if any(body.position.get_distance(end) < RADIUS for end in LADDER):
            return self._climb(self.player)
        normals = []
        body.each_arbiter(
            lambda arbiter: normals.append(arbiter.normal if any(arbiter.total_impulse) else Vec2d(0, 0))
        )
        if any(normal.y < -0.5 for normal in normals):
            body.apply_impulse_at_local_point((0, JUMP * body.mass))

    def _holds_up(self, arbiter: Arbiter, *_: object) -> bool:
        """A plank holds whoever comes down on it, but by the ladder."""
        plank, body = arbiter.shapes[0], arbiter.shapes[1].body
        return (
            body.position.y > plank.bb.top + RADIUS / 2 and body.velocity.y < 1 and body not in self.climbers
        )

    def _climb(self, thing: Thing, _: Link | None = None) -> None:
        self.climbers[thing.body] = Vec2d(*max(LADDER, key=thing.body.position.get_distance))

    def _move_climbers(self, dt: float) -> None:
        for body, end in list(self.climbers.items()):
            left = end - body.position
            body.force, body.velocity = (0, 0), left * min(1 / dt, CLIMB / (left.length or 1))
            if left.length < 0.02:
                del self.climbers[body]

    def _steer_intruders(self, dt: float) -> None:
        """They come out as the guard crosses the pit, and draw back once it has reloaded."""
        if self.guard.body.position.x > PIT[0]:
            self._advance = self._advance or self._random.uniform(3.2, 3.4)
        elif self.guard.data.ammo == ai.MAGAZINE:
            self._advance = 0.0
        for intruder, (lair_x, _) in zip(self.intruders, LAIRS.values(), strict=True):
            speed = max(-RUN, min(RUN, 5 * (lair_x - self._advance - intruder.body.position.x)))
            if intruder is self.player and self.heading is not None:
                speed = self.heading * RUN
            steer(intruder.body, (speed, intruder.body.velocity.y), dt)
            intruder.facing = 0.0 if self.guard.body.position.x > intruder.body.position.x else math.pi
