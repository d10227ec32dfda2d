import itertools
import math

import pygame
import pymunk
import pytest

from eqs import Agent, Clearance, Distance, EnvQuery, Filter, Grid, Hostiles, LineOfSight, Score, Sight
from eqs.view import Inspector
from physics_bridge import PymunkWorld

THREATS = Hostiles.remembered(Sight)


class Yard:
    """A guard at the origin, a wall behind him, a crate to one side and an intruder ahead."""

    def __init__(self):
        self.space = pymunk.Space()
        self.space.add(pymunk.Poly.create_box_bb(self.space.static_body, pymunk.BB(-3.4, -2.4, -2.6, 2.4)))
        self.world = PymunkWorld(self.space)
        self.guard = self.person("guard", "guards", (0, 0), senses=[Sight(range=20)])
        self.intruder = self.person("intruder", "intruders", (8, 0))
        self.crate = pymunk.Body(1, 1)
        self.crate.position = 3, 5
        self.space.add(self.crate, pymunk.Poly.create_box(self.crate, (1.6, 1.6)))
        self.world.update(0.1)
        self.hidden = (
            EnvQuery(Grid(Agent, extent=6, spacing=1), name="cover")
            .filter(Clearance(), Filter.is_(True))
            .filter(LineOfSight(THREATS), Filter.is_(False))
        )
        self.cover = self.hidden.score(Distance(to=Agent), Score.lower()).score(
            Distance(to=THREATS), Score.higher(weight=0.25)
        )

    def person(self, name, team, position, **more):
        body = pymunk.Body(1, math.inf)
        body.position = position
        self.space.add(body, pymunk.Circle(body, 0.4))
        return self.world.add(body, name=name, team=team, **more)


class User:
    """Works an inspector with pygame's events, and looks at a new frame after each."""

    def __init__(self, inspector, size=(1400, 820), camera=None):
        self.inspector, self.surface, self.game_camera = inspector, pygame.Surface(size, depth=32), camera
        self.look()

    def look(self):
        if self.game_camera is None:
            self.inspector.draw_alone(self.surface)
        else:
            self.surface.fill("white")
            self.inspector.draw(self.surface, self.game_camera)

    def send(self, kind, **fields):
        taken = self.inspector.handle(pygame.event.Event(kind, **fields))
        self.look()
        return taken

    def key(self, code, mod=0):
        return self.send(pygame.KEYDOWN, key=code, mod=mod)

    def pixel(self, point):
        return self.inspector.camera.to_screen(point)

    def hover(self, point):
        return self.send(pygame.MOUSEMOTION, pos=self.pixel(point))

    def stroke(self, *pixels, button=1):
        taken = self.send(pygame.MOUSEBUTTONDOWN, pos=pixels[0], button=button)
        for pixel in pixels[1:]:
            self.send(pygame.MOUSEMOTION, pos=pixel)
        self.send(pygame.MOUSEBUTTONUP, pos=pixels[-1], button=button)
        return taken

    def drag(self, *points, button=1):
        return self.stroke(*map(self.pixel, points), button=button)

    click = drag

    def slide(self, caption, share):
        """The slider lies under its caption, and is 296 pixels long."""
        rect = self.find(caption)
        self.stroke((rect.left + 5, rect.bottom + 11), (rect.left + 296 * share, rect.bottom + 11))

    def find(self, words):
        return next(rect for text, rect in self.inspector.text if words in text)

    @property
    def text(self):
        return " ".join(text for text, _ in self.inspector.text)

    def colour(self, point):
        return tuple(self.surface.get_at([round(each) for each in self.pixel(point)]))[:3]

    def overlaps(self):
        pairs = itertools.combinations(self.inspector.text, 2)
        return [(one.text, other.text) for one, other in pairs if one.rect.colliderect(other.rect)]


@pytest.fixture
def yard():
    return Yard()


@pytest.fixture
def use():
    return User


@pytest.fixture
def user(yard):
    return User(Inspector(yard.world, [yard.cover]))


@pytest.fixture(autouse=True)
def no_real_display(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
