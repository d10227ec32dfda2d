"""The stealth demo's picture and keys."""

import functools
from collections import Counter

import numpy as np
import pygame
from pymunk import Body, ShapeFilter, Vec2d

from demos import keys, paint
from demos.shell import Demo
from demos.stealth import ai, queries
from demos.stealth.game import Game
from eqs import Grid, PathDistance, Thing
from eqs.base.compiled import Floats, Matrix
from eqs.view import Inspector, draw_world

SCENE = pygame.Rect(0, 0, 1200, 660)
RAYS = 24
RIPPLE = 0.6
"""Seconds for which a noise is seen to spread."""
DOTS = 10

MOODS = {
    "patrols": ("", paint.BLUE),
    "suspects": ("?", paint.YELLOW),
    "hears a noise": ("?", paint.YELLOW),
    "investigates": ("?", paint.YELLOW),
    "sees the player": ("!", paint.ORANGE),
    "alerts the others": ("!!", paint.ORANGE),
    "answers the call": ("!", paint.PINK),
    "flanks": ("!", paint.PINK),
    "fights": ("!", paint.ORANGE),
    "takes cover": ("", paint.GREEN),
    "loses the player": ("?", paint.PINK),
    "searches": ("?", paint.PINK),
}
"""The sign over a guard's head at each stage, and its colour."""


class StealthDemo(Demo):
    size = (1200, 700)
    seconds = 16.0
    keys = "Arrows or WASD: run    Shift: sneak    E: door    Click: shoot    F2: save    F3: load"

    def __init__(self, seed: int) -> None:
        self.game = game = Game(seed)
        self.log = game.log
        shown = [queries.near_noise, queries.firing_spot, queries.flank, queries.cover, queries.hiding_place]
        self.inspector = Inspector(game.world, shown, agent=game.guards[-1], brains=game.brains)
        self.inspector.visible = False
        self.saved: str | None = None

    def handle(self, event: pygame.event.Event) -> None:
        key = event.key if event.type == pygame.KEYDOWN else None
        if key == pygame.K_F2:
            self.saved = self.game.save()
            self.game.log.note(self.game.player.thing, "saves the game")
            return
        if key == pygame.K_F3 and self.saved:
            self.game.load(self.saved)
            self.game.log.note(self.game.player.thing, "loads the game")
            return
        if key == pygame.K_e:
            self.game.player.use_door()
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self.game.player.shoot(event.pos)
        elif key not in keys.STEERING:
            return
        self.game.script = None

    def step(self, dt: float) -> None:
        if self.game.script is None:
            self.game.player.heading = keys.heading()
            self.game.player.sneaking = bool(pygame.key.get_mods() & pygame.KMOD_SHIFT)
        self.game.step(dt)

    def draw(self, surface: pygame.Surface) -> None:
        game, scene = self.game, surface.subsurface(SCENE)
        draw_world(scene, game.world, self.camera)
        self._draw_senses(scene)
        jamb, leaf = game.door.a, game.door.b - game.door.a
        pygame.draw.line(scene, paint.WOOD, jamb, jamb + leaf * (0.12 if game.door.sensor else 1), 9)
        paint.draw_bullets(scene, self.camera, game.bullets)
        for guard in game.guards:
            sign, colour = MOODS[guard.data.stage]
            paint.draw_actor(scene, self.camera, guard, colour)
            paint.write(scene, sign, guard.body.position - (0, 19), colour, 24, "midbottom")
            if awareness := guard.awareness(game.player.thing):
                x, y = guard.position
                scene.fill(paint.WALL, (x - 15, y - 20, 30, 7))
                scene.fill(
                    paint.YELLOW if awareness < 1 else paint.ORANGE, (x - 14, y - 19, 28 * awareness, 5)
                )
        paint.draw_actor(scene, self.camera, game.player.thing, paint.INK)
        paint.write(scene, "you", game.player.thing.body.position - (0, 11), paint.INK, 18, "midbottom")
        self._draw_tally(surface)

    def _draw_senses(self, scene: pygame.Surface) -> None:
        glass = pygame.Surface(scene.get_size(), pygame.SRCALPHA)
        for guard in self.game.guards:
            pygame.draw.polygon(glass, (*MOODS[guard.data.stage][1], 34), self._cone(guard))
        for time, centre, loudness in self.game.player.noises:
            if (spread := (self.game.world.time - time) / RIPPLE) < 1:
                reach = loudness * ai.HEARING.range
                points, ways = _earshot(self.game.player.thing, centre, reach)
                colour = (*paint.INK, round(60 + 140 * (1 - spread)))
                for point in points[abs(ways - spread * reach) < DOTS * 0.7].tolist():
                    pygame.draw.circle(glass, colour, point, 2)
        scene.blit(glass, (0, 0))

    def _cone(self, guard: Thing) -> list[Vec2d]:
        eye, space = guard.body.position, self.game.space
        corners = [eye]
        for ray in range(RAYS + 1):
            way = Vec2d(ai.SIGHT.range, 0).rotated(guard.facing + ai.SIGHT.fov * (ray / RAYS - 0.5))
            hits = space.segment_query(eye, eye + way, 0, ShapeFilter())
            walls = [
                hit.alpha for hit in hits if hit.shape.body.body_type == Body.STATIC and not hit.shape.sensor
            ]
            corners.append(eye + way * min(walls, default=1))
        return corners

    def _draw_tally(self, surface: pygame.Surface) -> None:
        """How many guards are at each stage."""
        surface.fill(paint.PANEL, (0, SCENE.bottom, *self.size))
        counts = Counter(guard.data.stage for guard in self.game.guards)
        x, y = 12, SCENE.bottom + 14
        for stage, (_, colour) in MOODS.items():
            x = paint.write(surface, stage, (x, y), colour if counts[stage] else paint.FAINT, 18).right
            paint.write(surface, str(counts[stage] or ""), (x + 5, y), paint.INK, 18)
            x += 26
        paint.write(surface, f"hits taken: {self.game.player.hits}", (32, 9), paint.INK, 19)
        if self.saved:
            paint.write(surface, "a game is saved", (SCENE.right - 32, 9), paint.INK, 19, "topright")


@functools.lru_cache(maxsize=8)
def _earshot(player: Thing, centre: Vec2d, reach: float) -> tuple[Matrix, Floats]:
    """Points round a noise, and how far it has to go round the walls to each."""
    points = Grid(centre, extent=reach, spacing=DOTS).positions(player)
    points = points[np.hypot(*(points - centre).T) <= reach]
    return points, PathDistance(to=centre, radius=0, limit=reach).values(player, points)
