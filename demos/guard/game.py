"""The level, the guard and two intruders."""

import math
from random import Random

from pymunk import BB, Poly, Space

from behavior import Brain
from demos.bodies import add_disc, steer
from demos.bullets import Bullets
from demos.guard import ai
from demos.log import Log
from eqs import Budget, Sight, Thing
from physics_bridge import PymunkWorld

WIDTH, HEIGHT = 24.0, 8.0
RADIUS = 0.45
WALLS = [
    BB(-1, -1, WIDTH + 1, 0),  # The floor, the ceiling and both ends.
    BB(-1, HEIGHT, WIDTH + 1, HEIGHT + 1),
    BB(-9, -1, 0, HEIGHT + 1),  # Thicker than the cover query reaches: what lies outside is hidden too.
    BB(WIDTH, 0, WIDTH + 1, HEIGHT),
    BB(0, 3.4, 8.4, 3.8),  # The guardhouse: its roof, and its wall with a doorway.
    BB(7.0, 1.0, 8.0, 3.4),
    BB(0, 0, 1.6, 1.2),  # A crate inside.
    BB(15.5, 2.6, 19.6, 3.0),  # The ledges, and the steps up to them.
    BB(17.0, 5.4, 21.0, 5.8),
    BB(20.8, 0, WIDTH, 1.5),
    BB(22.3, 1.5, WIDTH, 3.4),
]
BEAT = [(4.0, RADIUS), (13.0, RADIUS)]
LAIRS = {"Ada": (19.1, 3.0 + RADIUS), "Bo": (20.3, 5.8 + RADIUS)}
RUN, JUMP = 5.0, 10.0


class Game:
    def __init__(self, seed: int = 0) -> None:
        self.space = Space()
        self.space.gravity = (0, -18)
        self.space.collision_slop = 0.01  # The default suits pixels.
        self.space.add(*(Poly.create_box_bb(self.space.static_body, wall) for wall in WALLS))
        self.world = PymunkWorld(self.space, seed=seed)
        self.world.budget = Budget(items=1000)  # Not the clock, so that a seed always plays alike.
        self.bullets = Bullets(self.space, radius=0.07, speed=16)
        self.log = Log()

        self.guard = self._add("guard", "guards", (8.3, RADIUS), Sight(range=12))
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
        self.space.step(dt)
        self.bullets.land()
        self.world.update(dt)
        self.brain.tick(dt)

    def jump(self) -> None:
        body = self.player.body
        normals = []
        body.each_arbiter(lambda arbiter: normals.append(arbiter.normal))
        if any(normal.y < -0.5 for normal in normals):
            body.apply_impulse_at_local_point((0, JUMP * body.mass))

    def _steer_intruders(self, dt: float) -> None:
        """They come out when the guard is far from its house, and draw back once it has reloaded."""
        if self.guard.body.position.x > 9.5:
            self._advance = self._advance or self._random.uniform(3.0, 3.3)
        elif self.guard.data.ammo == ai.MAGAZINE:
            self._advance = 0.0
        for intruder, (lair_x, _) in zip(self.intruders, LAIRS.values(), strict=True):
            speed = max(-RUN, min(RUN, 5 * (lair_x - self._advance - intruder.body.position.x)))
            if intruder is self.player and self.heading is not None:
                speed = self.heading * RUN
            steer(intruder.body, (speed, intruder.body.velocity.y), dt)
            intruder.facing = 0.0 if self.guard.body.position.x > intruder.body.position.x else math.pi
