import itertools
import math

import pymunk
import pytest

from behavior import Brain, MoveTo, Status
from physics_bridge import PymunkWorld


class Log(list):
    """Makes leaves that note here when they start and stop."""

    def leaf(self, name, ticks=None, result=True):
        """Runs for `ticks` ticks before the one in which it ends; for ever if that is None."""

        def leaf(brain):
            self.append(f"+{name}")
            try:
                left = ticks
                while left != 0:
                    left = left and left - 1
                    yield
                return result
            finally:
                self.append(f"-{name}")

        leaf.__name__ = name
        return leaf

    @staticmethod
    def flag(name):
        """A condition that reads the board."""

        def condition(brain):
            return brain.board.get(name, False)

        condition.__name__ = name
        return condition

    def __str__(self):
        return " ".join(self)


@pytest.fixture
def log():
    return Log()


class Level:
    """A space and a game loop at 60 frames a second, which notes what the actors do."""

    def __init__(self, seed=0):
        self.space = pymunk.Space()
        self.world = PymunkWorld(self.space, seed=seed)
        self.world.budget = None  # One of time would play otherwise on a busy machine.
        self.substeps = 1
        self.every = 1
        self.bodies = []
        self.trail = []
        self.top_speed = 0
        self.closest = math.inf

    def wall(self, corner, opposite, own_body=False):
        body = self.space.static_body
        if own_body:
            self.space.add(body := pymunk.Body(body_type=pymunk.Body.STATIC))
        (x0, y0), (x1, y1) = corner, opposite
        shape = pymunk.Poly(body, [(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        shape.friction = 1
        self.space.add(shape)
        return shape

    def actor(
        self, position, radius=0.5, *, box=None, kind=pymunk.Body.DYNAMIC, mass=1, friction=0, team="guards"
    ):
        """A disc that is free to roll, or a box that stays upright."""
        body = pymunk.Body(mass, math.inf if box else pymunk.moment_for_circle(mass, 0, radius), kind)
        body.position = position
        shape = pymunk.Poly.create_box(body, box) if box else pymunk.Circle(body, radius)
        shape.friction = friction
        self.space.add(body, shape)
        self.bodies.append(body)
        return self.world.add(body, team=team)

    def send(self, agent, goal, speed=3, **options):
        brain = Brain(MoveTo("goal", speed, **options), agent)
        brain.board["goal"] = goal
        return brain

    def play(self, brain, seconds=20):
        return self.play_all([brain], seconds)[0]

    def play_all(self, brains, seconds=20):
        """Tick each brain until it ends, and return the last statuses."""
        statuses = dict.fromkeys(brains, Status.RUNNING)
        for _ in range(round(seconds * 60 / self.every)):
            self.idle(self.every / 60)
            for brain in brains:
                if statuses[brain] is Status.RUNNING:
                    statuses[brain] = brain.tick(self.every / 60)
            if Status.RUNNING not in statuses.values():
                break
        return list(statuses.values())

    def idle(self, seconds):
        for _ in range(round(seconds * 60)):
            for _ in range(self.substeps):
                self.space.step(1 / 60 / self.substeps)
            self.world.update(1 / 60)
            places = [body.position for body in self.bodies]
            self.trail += places
            self.top_speed = max([self.top_speed, *(body.velocity.length for body in self.bodies)])
            self.closest = min(
                [self.closest, *itertools.starmap(math.dist, itertools.combinations(places, 2))]
            )


@pytest.fixture
def make_level():
    return Level


@pytest.fixture
def level():
    return Level()
