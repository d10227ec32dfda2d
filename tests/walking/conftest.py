import math

import numpy as np
import pymunk
import pytest

from tests import build


class Yard:
    """A level in metres, with bodies of one kind, and a game loop that notes where they have been."""

    def __init__(self, kind, **options):
        self.kind = kind
        self.world = build.empty_world(slop=0.01, **options)
        self.world.budget = None
        self.space = self.world.space
        self.things = []
        self.trails = []

    def wall(self, xs, ys, **attributes):
        return build.wall(self.world, xs, ys, **attributes)

    def rooms(self, width, length=6, friction=0):
        """Two rooms 12 x 18, joined by a corridor along y = 0 whose middle is the origin."""
        half, end = length / 2, length / 2 + 12
        for low, high in (width / 2, 9), (-9, -width / 2):
            self.wall((-half, half), (low, high), friction=friction)
        for side in 1, -1:
            self.wall((-end - 1, end + 1), sorted((9 * side, 10 * side)))
            self.wall(sorted((end * side, (end + 1) * side)), (-9, 9))

    def actor(self, at, radius=0.4, team="guards", kind=None, **options):
        body = build.disc(self.world, at, radius, self.kind if kind is None else kind)
        self.things.append(self.world.add(body, team=team, **options))
        return self.things[-1]

    def send(self, at, goal, speed=3, **options):
        return self.world.walk(self.actor(at), goal, speed, **options)

    def run(self, seconds):
        for _ in range(round(seconds * 60)):
            self.space.step(1 / 60)
            self.world.update(1 / 60)
            self.trails.append([complex(*thing.position) for thing in self.things])

    def play(self, *walks, seconds=30):
        """Until the walks have ended. Returns whether all arrived."""
        until = self.world.time + seconds
        while self.world.time < until and not all(walk.done for walk in walks):
            self.run(1 / 60)
        assert [walk for walk in walks if not walk.done] == []
        return all(walk.arrived for walk in walks)

    def trail(self, thing):
        """Where it was in each frame since it was added, as complex numbers."""
        number = self.things.index(thing)
        return np.array([frame[number] for frame in self.trails if len(frame) > number])

    def strayed(self, thing):
        return np.abs(self.trail(thing) - self.trail(thing)[0]).max()

    @property
    def closest(self):
        places = np.array([frame for frame in self.trails[::2] if len(frame) == len(self.things)])
        apart = np.abs(places[:, :, None] - places[:, None, :])
        return np.where(np.eye(len(self.things)), math.inf, apart).min()


@pytest.fixture(params=[pymunk.Body.DYNAMIC, pymunk.Body.KINEMATIC], ids=["dynamic", "kinematic"])
def yard(request):
    return Yard(request.param)


@pytest.fixture
def make_yard():
    return Yard
