"""The guard demo's picture and keys."""

import pygame

from demos import keys, paint
from demos.guard import ai
from demos.guard.game import Game
from demos.guard.level import HEIGHT, LADDER, PLANKS, RADIUS, WIDTH
from demos.shell import Demo
from eqs import Result
from eqs.view import Camera, Inspector, draw, draw_world

SCENE = pygame.Rect(0, 0, 1200, 444)
WHOLE_LEVEL = Camera.fit(((-0.3, -0.8), (WIDTH + 0.3, HEIGHT + 0.3)), SCENE, y_up=True)
BETWEEN_CARDS = Camera.fit(((2.5, 0), (18.5, HEIGHT)), (320, 100, 545, 330), y_up=True)


class GuardDemo(Demo):
    seconds = 16.5
    keys = "Left, Right: walk    Up: jump, or climb"

    def __init__(self, seed: int) -> None:
        self.game = Game(seed)
        self.log = self.game.log
        self.inspector: Inspector = Inspector(
            self.game.world, [ai.cover, ai.target], brains=[self.game.brain]
        )
        self.inspector.visible = False

    def handle(self, event: pygame.event.Event) -> None:
        if event.type in (pygame.KEYDOWN, pygame.KEYUP) and event.key in keys.STEERING:
            self.game.heading = keys.heading().x
            if event.type == pygame.KEYDOWN and event.key in keys.UP:
                self.game.jump()

    def step(self, dt: float) -> None:
        self.game.step(dt)

    def summary(self) -> str:
        cover = self.game.brain.board.get("cover")
        return "" if cover is None else f"\n{cover.explain()}"

    def draw(self, surface: pygame.Surface) -> None:
        game, scene = self.game, surface.subsurface(SCENE)
        self.camera = BETWEEN_CARDS if self.inspector.visible else WHOLE_LEVEL
        draw_world(scene, game.world, self.camera)
        self._draw_woodwork(scene)
        paint.draw_actor(scene, self.camera, game.guard, paint.BLUE)
        for intruder in game.intruders:
            paint.draw_actor(scene, self.camera, intruder, paint.ORANGE)
        feet = self.camera.to_screen(game.player.body.position - (0, game.player.size + 0.1))
        paint.write(scene, "you", feet, paint.INK, 18, "midtop")
        paint.draw_bullets(scene, self.camera, game.bullets)
        self._draw_magazine(scene)
        if not self.inspector.visible:
            if game.guard.perceives(hostile=True):
                self._draw_result(scene, self._live_result())
            self._draw_panel(surface)

    def _draw_woodwork(self, surface: pygame.Surface) -> None:
        (x, low), (_, high) = LADDER
        lines = [((x + side, low - RADIUS), (x + side, high - RADIUS)) for side in (-0.3, 0.3)]
        lines += [((x - 0.3, rung / 3), (x + 0.3, rung / 3)) for rung in range(1, round(3 * (high - RADIUS)))]
        for line in lines:
            pygame.draw.line(surface, paint.WOOD, *map(self.camera.to_screen, line), 2)
        for left, bottom, right, top in PLANKS:
            corners = (left, bottom), (right, bottom), (right, top), (left, top)
            pygame.draw.polygon(surface, paint.WOOD, list(map(self.camera.to_screen, corners)))

    def _live_result(self) -> Result:
        """The answer that the guard is acting on; on patrol, where it would take cover."""
        brain = self.game.brain
        key = "cover" if ai.out_of_ammo(brain) else "target" if ai.sees_intruder(brain) else None
        return brain.board[key] if key in brain.board else ai.cover.run(brain.agent)

    def _draw_result(self, surface: pygame.Surface, result: Result) -> None:
        """The overlay marks where the guard asked, which needs saying once it has walked on."""
        draw(surface, result, self.camera)
        if (stood := result.standpoint) and abs(stood[0] - self.game.guard.position[0]) > 2:
            under = self.camera.to_screen((stood[0], -0.2))
            paint.write(surface, "asked from here", under, paint.BLUE, 18, "midtop")

    def _draw_magazine(self, surface: pygame.Surface) -> None:
        guard = self.game.guard
        x, y = self.camera.to_screen((guard.position[0], -0.2))
        for slot in range(ai.MAGAZINE):
            full = slot < guard.data.ammo
            place = (x + 8 * (slot - ai.MAGAZINE / 2), y, 6, 14)
            pygame.draw.rect(surface, paint.YELLOW if full else paint.PANEL, place, border_radius=2)

    def _draw_panel(self, surface: pygame.Surface) -> None:
        surface.fill(paint.PANEL, (0, SCENE.bottom, *self.size))
        top = SCENE.bottom + 5
        for number, row in enumerate(self.game.brain.rows()):
            colour = paint.YELLOW if row.status == "running" else paint.FAINT
            paint.write(
                surface,
                row.label,
                (20 + 20 * row.depth + 330 * (number // 17), top + 15 * (number % 17)),
                colour,
                18,
            )
        for number, entry in enumerate(self.game.log[-17:]):
            paint.write(surface, f"{entry.time:.1f} s", (760, top + 15 * number), paint.FAINT, 18, "topright")
            paint.write(surface, entry.text, (772, top + 15 * number), paint.INK, 18)
