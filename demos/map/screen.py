"""The map demo's picture and keys: the query close up, and the whole level beside it."""

import math
import time
from collections.abc import Sequence

import pygame

from demos import paint
from demos.map.game import EXTENT, Game
from demos.shell import Demo
from eqs.view import Camera, draw, draw_world

CLOSE_UP = pygame.Rect(330, 10, 860, 700)
OVERVIEW = pygame.Rect(10, 410, 300, 300)


class MapDemo(Demo):
    seconds = 0.0
    keys = "Click: move the agent    Right click: move the nearest threat    R: somewhere else"

    def __init__(self, rows: Sequence[str], seed: int) -> None:
        self.game = game = Game(rows, seed)
        self.overview = pygame.Surface(OVERVIEW.size)
        self.far = Camera.fit(((0, 0), (game.width, game.height)), self.overview.get_rect())
        self._ask()

    def _ask(self) -> None:
        began = time.perf_counter()
        self.result = self.game.ask()
        self.took = time.perf_counter() - began
        centre, reach = self.game.agent.body.position, (EXTENT + 1, EXTENT + 1)
        self.region = (centre - reach, centre + reach)
        self.camera = Camera.fit(self.region, CLOSE_UP)
        draw_world(self.overview, self.game.world, self.far)

    def handle(self, event: pygame.event.Event) -> None:
        game = self.game
        if event.type == pygame.KEYDOWN and event.key == pygame.K_r:
            game.shuffle()
        elif event.type != pygame.MOUSEBUTTONDOWN:
            return
        elif OVERVIEW.collidepoint(event.pos):
            game.go_to(
                game.cell_near(self.far.to_world((event.pos[0] - OVERVIEW.x, event.pos[1] - OVERVIEW.y)))
            )
        elif event.button == pygame.BUTTON_LEFT:
            game.agent.body.position = game.cell_near(self.camera.to_world(event.pos))
        elif event.button == pygame.BUTTON_RIGHT and game.threats:
            cell = game.cell_near(self.camera.to_world(event.pos))
            min(game.threats, key=lambda threat: math.dist(threat.position, cell)).body.position = cell
        self._ask()

    def step(self, dt: float) -> None:
        """Nothing moves by itself."""

    def summary(self) -> str:
        game = self.game
        level = f"{game.width} x {game.height} cells, {len(game.space.shapes)} shapes"
        return f"{level}; the query took {1000 * self.took:.1f} ms\n{self.result.explain()}"

    def draw(self, surface: pygame.Surface) -> None:
        draw_world(surface, self.game.world, self.camera)
        walk = self.game.world.path(self.game.agent, self.result.position) if self.result else None
        if walk is not None and len(walk) > 1:
            pygame.draw.lines(surface, paint.BLUE, False, self.camera.pixels(walk).tolist(), 3)
        draw(surface, self.result, self.camera)
        surface.blit(self.overview, OVERVIEW)
        for threat in self.game.threats:
            on_overview = pygame.Vector2(self.far.to_screen(threat.position)) + OVERVIEW.topleft
            pygame.draw.circle(surface, paint.ORANGE, on_overview, 4)
            _point_to(surface, pygame.Vector2(self.camera.to_screen(threat.position)))
        low, high = (pygame.Vector2(self.far.to_screen(corner)) for corner in self.region)
        pygame.draw.rect(surface, paint.YELLOW, OVERVIEW.clip((low + OVERVIEW.topleft, high - low)), 2)
        pygame.draw.rect(surface, paint.FAINT, OVERVIEW, 1)


def _point_to(surface: pygame.Surface, threat: pygame.Vector2) -> None:
    """An arrow at the edge of the close-up, for a threat that lies beyond it."""
    if CLOSE_UP.collidepoint(threat):
        return
    tip = pygame.Vector2(CLOSE_UP.clipline(CLOSE_UP.center, threat)[1])
    way = (threat - CLOSE_UP.center).normalize()
    pygame.draw.polygon(surface, paint.ORANGE, [tip, tip - 22 * way.rotate(25), tip - 22 * way.rotate(-25)])
    label = pygame.Rect(tip - 54 * way, (0, 0)).inflate(52, 20)
    pygame.draw.rect(surface, paint.PANEL, label, border_radius=4)
    paint.write(surface, "threat", label.center, paint.ORANGE, 18, "center")
