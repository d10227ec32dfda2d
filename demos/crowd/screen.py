"""The crowd demo's picture."""

from collections import deque
from statistics import median

import pygame

from demos import paint
from demos.crowd.game import TEAMS, Game, Timing
from demos.shell import Demo
from eqs import Sight
from eqs.view import Camera

COLOURS = dict(zip(TEAMS, (paint.BLUE, paint.ORANGE), strict=True))
HEADER = 34


class CrowdDemo(Demo):
    size = (1200, 830)
    seconds = 10.0

    def __init__(self, game: Game) -> None:
        self.game = game
        self.timings: deque[Timing] = deque(maxlen=120)
        area = pygame.Rect(0, HEADER, self.size[0], self.size[1] - HEADER)
        self.camera = Camera.fit(((0, 0), (game.width, game.height)), area)
        self.level = pygame.Surface(self.size)
        self.level.fill(paint.BACKGROUND)
        for shape in game.space.static_body.shapes:
            box = shape.bb
            left, top, right, bottom = map(
                round, (*self.camera.to_screen(box[:2]), *self.camera.to_screen(box[2:]))
            )
            self.level.fill(paint.WALL, (left, top, right - left, bottom - top))

    def step(self, dt: float) -> None:
        self.timings.append(self.game.step(dt))

    def draw(self, surface: pygame.Surface) -> None:
        surface.blit(self.level, (0, 0))
        for agent in self.game.brains:
            at, radius = self.camera.to_screen(agent.position), max(4, agent.size * self.camera.scale)
            pygame.draw.circle(surface, COLOURS[agent.team], at, radius, agent.perceives(Sight, hostile=True))
        paint.write(surface, self._costs(), (10, 10))
        paint.write(
            surface,
            "dot: knows of no enemy    ring: knows of one",
            (self.size[0] - 10, 10),
            paint.FAINT,
            anchor="topright",
        )

    def _costs(self) -> str:
        parts = [
            f"{part} {median(getattr(each, part) for each in self.timings) * 1e3:.1f}"
            for part in Timing._fields
            if self.timings
        ]
        wait = f"longest wait for an answer {self.game.worst_wait:.2f} s"
        return f"{len(self.game.brains):,} agents; ms a frame: {', '.join(parts)}; {wait}"

    def summary(self) -> str:
        return f"{self._costs()}\n{self.game.world.stats}"
