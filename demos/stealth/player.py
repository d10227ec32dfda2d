"""What the player can do: run, which is noisy, sneak, shoot and use the door."""

from collections import deque

from pymunk import Segment, Vec2d

from demos.bodies import steer
from demos.bullets import Bullets
from eqs import Thing

RUN, SNEAK = 135, 60
STRIDE = 45
REACH = 55


class Player:
    def __init__(self, thing: Thing, door: Segment, bullets: Bullets) -> None:
        self.thing = thing
        self.door = door
        self.bullets = bullets
        self.heading = Vec2d(0, 0)
        self.sneaking = False
        self.hits = 0
        self.noises: deque[tuple[float, Vec2d, float]] = deque(maxlen=8)
        """When, where and how loud the last few were."""
        self._run = 0.0

    def move(self, dt: float) -> None:
        body = self.thing.body
        steer(body, self.heading.normalized() * (SNEAK if self.sneaking else RUN), dt)
        if self.heading:
            self.thing.facing = self.heading.angle
        if not self.sneaking:
            self._run += body.velocity.length * dt
        if self._run >= STRIDE:
            self._run = 0.0
            self._make_noise(1.0, "footstep")

    def shoot(self, at: tuple[float, float]) -> None:
        self.thing.facing = (Vec2d(*at) - self.thing.position).angle
        self.bullets.fire(self.thing, self.thing.facing)
        self._make_noise(1.6, "shot")

    def use_door(self) -> None:
        """Sight and walks follow the change unasked. A door does not shut on anybody."""
        world = self.thing.world
        gaps = [
            self.door.point_query(thing.position).distance - thing.size
            for thing in world.things
            if thing.team
        ]
        if self.door.point_query(self.thing.position).distance < REACH and (
            not self.door.sensor or min(gaps) > 0
        ):
            self.door.sensor = not self.door.sensor

    def _make_noise(self, loudness: float, kind: str) -> None:
        world = self.thing.world
        world.noise(self.thing, loudness, source=self.thing, kind=kind)
        self.noises.append((world.time, self.thing.body.position, loudness))
