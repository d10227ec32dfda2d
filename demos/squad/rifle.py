"""The weapon that every soldier carries."""

from random import Random

from demos.bullets import Bullets
from eqs import Thing

MAGAZINE = 4
AIM, BETWEEN_SHOTS, RELOAD = 0.3, 0.15, 2.5
"""Seconds."""
SPREAD, SPREAD_PER_SPEED = 0.03, 0.03
"""Radians: a soldier on the run hits little."""


class Rifle:
    """Fires at its target while it has one, and reloads when it is empty."""

    def __init__(self, owner: Thing, bullets: Bullets) -> None:
        self.owner = owner
        self.bullets = bullets
        self.target: Thing | None = None
        self._rounds = MAGAZINE
        self._next_shot = self._loaded_at = 0.0
        self._random = Random(owner.draw_seed())

    @property
    def loaded(self) -> bool:
        return self.owner.world.time >= self._loaded_at

    def aim(self, target: Thing | None) -> None:
        if target is not self.target:
            self.target, self._next_shot = target, self.owner.world.time + AIM

    def step(self) -> None:
        owner, now = self.owner, self.owner.world.time
        if self.target is None or self.target.removed:
            self.target = None
            return
        owner.facing = (self.target.body.position - owner.position).angle
        if now >= self._next_shot:
            spread = SPREAD + SPREAD_PER_SPEED * owner.body.velocity.length
            self.bullets.fire(owner, self._random.gauss(owner.facing, spread))
            self._rounds, self._next_shot = self._rounds - 1, now + BETWEEN_SHOTS
            if not self._rounds:
                self._rounds, self._loaded_at, self.target = MAGAZINE, now + RELOAD, None
