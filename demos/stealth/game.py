"""The building, its guards and the player."""

import json
from random import Random

from pymunk import Body, Segment, Space, Vec2d

from behavior import Brain
from demos.bodies import add_disc
from demos.bullets import Bullets
from demos.log import Log
from demos.stealth import ai, level
from demos.stealth.player import Player
from demos.stealth.script import script
from eqs import Budget, Thing
from physics_bridge import PymunkWorld, tiles

RADIUS = 9


class Game:
    def __init__(self, seed: int = 0) -> None:
        self.space = Space()
        self.walls = tiles(self.space, level.PLAN, level.TILE)
        (x, top), (_, bottom) = level.cells("D")
        self.door = Segment(
            Body(body_type=Body.STATIC), (x, top - level.TILE / 2), (x, bottom + level.TILE / 2), 4
        )
        self.space.add(self.door.body, self.door)

        self.world = PymunkWorld(self.space, seed=seed)
        self.world.budget = Budget(items=500)  # Not the clock, so that a seed always plays alike.
        self.bullets = Bullets(self.space, radius=2, speed=380)
        self.log = Log()
        random = Random(seed)
        self.guards = [self._add_guard(number, beat, random) for number, beat in enumerate(level.BEATS, 1)]
        self.brains = [Brain(ai.tree, guard) for guard in self.guards]

        body = add_disc(self.space, level.cells("@")[0], RADIUS)
        self.player = Player(self.world.add(body, name="player", team="player"), self.door, self.bullets)
        self.world.add(self.door.body, name="door", tags=["door"])
        self.script: Brain | None = Brain(script, self.player)
        """Plays the player, until somebody takes the keys."""

    def _add_guard(self, number: int, beat: list[tuple[float, float]], random: Random) -> Thing:
        body = add_disc(self.space, Vec2d(*beat[0]).interpolate_to(beat[1], random.random()), RADIUS)
        guard = self.world.add(body, name=f"guard {number}", team="guards", senses=ai.SENSES, gait=ai.GAIT)
        vars(guard.data).update(ammo=ai.MAGAZINE, hurt=False, stage="patrols", beat=beat)
        vars(guard.data).update(bullets=self.bullets, log=self.log)
        return guard

    def step(self, dt: float) -> None:
        if self.script:
            self.script.tick(dt)
        self.player.move(dt)
        self.space.step(dt)
        self._land_bullets()
        self.world.update(dt)
        for brain in self.brains:
            brain.tick(dt)

    def _land_bullets(self) -> None:
        for shooter, body in self.bullets.land():
            if body is self.player.thing.body:
                self.player.hits += 1
            elif shooter is self.player.thing:
                for guard in (guard for guard in self.guards if guard.body is body):
                    guard.data.hurt = True
                    self.world.hit(guard, by=shooter)

    def save(self) -> str:
        """The bodies and the ammunition are the game's to save. What the guards know is the world's."""
        game = {
            "bodies": [
                [*thing.position, *thing.body.velocity] for thing in (*self.guards, self.player.thing)
            ],
            "guards": [[guard.data.ammo, guard.data.hurt] for guard in self.guards],
            "door open": self.door.sensor,
            "hits": self.player.hits,
            "world": self.world.save(),
        }
        return json.dumps(game, allow_nan=False)

    def load(self, text: str) -> None:
        """Into this game or a new one. Every tree starts again, and picks up from what its guard knows."""
        game = json.loads(text)
        for brain in filter(None, (*self.brains, self.script)):
            brain.stop()
        self.world.load(game["world"])
        for thing, (x, y, vx, vy) in zip((*self.guards, self.player.thing), game["bodies"], strict=True):
            thing.body.position, thing.body.velocity = (
                (x, y),
                (vx, vy) if thing is self.player.thing else (0, 0),
            )
            self.space.reindex_shapes_for_body(thing.body)
        for guard, state in zip(self.guards, game["guards"], strict=True):
            guard.data.ammo, guard.data.hurt = state
        self.door.sensor, self.player.hits = game["door open"], game["hits"]
        self.player.noises.clear()
        for bullet in self.bullets.flying:
            self.space.remove(bullet, *bullet.shapes)
        self.bullets.flying.clear()
