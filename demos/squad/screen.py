"""The squad demo's picture and keys."""

import pygame

from demos import paint
from demos.shell import Demo
from demos.squad.game import HEALTH, HEIGHT, TEAMS, WIDTH, Game
from demos.squad.queries import CLAIM, COOKBOOK, Tactics
from eqs import Thing
from eqs.view import Camera, draw_world

SCENE = pygame.Rect(0, 0, 1200, 675)
CAMERA = Camera(SCENE.width / WIDTH)
COLOURS = dict(zip(TEAMS, (paint.BLUE, paint.ORANGE), strict=True))


class SquadDemo(Demo):
    size = (1200, round(HEIGHT * CAMERA.scale) + 36)
    seconds = 12.0
    keys = "R: another cave"

    def __init__(self, seed: int, orange: Tactics) -> None:
        self.seed, self.orange = seed, orange
        self.game = Game(seed, COOKBOOK, orange)
        self.log = self.game.log

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYDOWN and event.key == pygame.K_r:
            self.seed += 1
            self.game = Game(self.seed, COOKBOOK, self.orange, self.game.log)

    def step(self, dt: float) -> None:
        self.game.step(dt)

    def summary(self) -> str:
        left = self.game.teams_left
        if len(left) == 1:
            return f"{left.pop()} wins"
        teams = [soldier.team for soldier in self.game.soldiers]
        return " against ".join(f"{teams.count(team)} {team}" for team in TEAMS)

    def draw(self, surface: pygame.Surface) -> None:
        game, scene = self.game, surface.subsurface(SCENE)
        draw_world(scene, game.world, CAMERA)
        for claim in game.world.claims.all():
            spot, colour = CAMERA.to_screen(claim.position), COLOURS[str(claim.holder.team)]
            pygame.draw.circle(scene, colour, spot, CLAIM / 2 * CAMERA.scale, 1)
            pygame.draw.aaline(scene, colour, CAMERA.to_screen(claim.holder.position), spot)
        paint.draw_bullets(scene, CAMERA, game.bullets)
        for soldier in game.soldiers:
            paint.draw_actor(scene, CAMERA, soldier, COLOURS[str(soldier.team)])
        taken = [
            pygame.Rect(-12, -19, 24, 31).move(CAMERA.to_screen(each.position)) for each in game.soldiers
        ]
        for soldier in game.soldiers:
            _draw_state(scene, soldier, taken)
        surface.fill(paint.PANEL, (0, SCENE.bottom, *self.size))
        paint.write(surface, f"cave {self.seed}: {self.summary()}", (12, SCENE.bottom + 11))
        key = "ring: a claimed spot    bar: health"
        paint.write(surface, key, (SCENE.right - 12, SCENE.bottom + 11), paint.FAINT, anchor="topright")


def _draw_state(scene: pygame.Surface, soldier: Thing, taken: list[pygame.Rect]) -> None:
    """Its health, and what it does, unless that would lie on another soldier or its label."""
    (x, y), colour = CAMERA.to_screen(soldier.position), COLOURS[str(soldier.team)]
    scene.fill(paint.PANEL, (x - 12, y - 19, 24, 4))
    scene.fill(colour, (x - 12, y - 19, 24 * soldier.data.health / HEALTH, 4))
    label = pygame.Rect(x - 36, y - 35, 72, 14).clamp(SCENE)
    if label.collidelist(taken) < 0:
        taken.append(label)
        paint.write(scene, soldier.data.doing, label.center, paint.INK, 18, "center")
