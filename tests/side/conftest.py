import math

import pytest
from pymunk import Body

from benchmarks import side_arrivals
from benchmarks.platforms import Stage
from eqs import PathDistance, Wish


class Level(Stage):
    """A stage that notes where its first thing goes. All is in pixels with y up, whatever its own units."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.trail = []

    def ground(self, *edges):
        """Stretches of ground at height 0, from the first edge to the second, the third to the fourth, and so on."""
        return [self.box(left, -60, right, 0) for left, right in zip(edges[::2], edges[1::2], strict=True)]

    def deck(self, left, right, velocity, top=0):
        self.space.add(body := Body(body_type=Body.KINEMATIC))
        self.box(left, top - 20, right, top, body=body)
        body.velocity = self.at(*velocity)
        return body

    def crate(self, x, size=30, feet=0):
        return self.body(x, feet, size=(size, size), friction=0.5)

    def where(self, thing):
        return self.pixels(thing.position)

    def distance(self, agent, x, y, **options):
        return PathDistance(**options).values(agent, [self.at(x, y)])[0] / self.unit

    def path(self, agent, x, y, **options):
        points = self.world.path(agent, self.at(x, y), **options)
        return None if points is None else [self.pixels(point) for point in points]

    def send(self, agent, x, y, **options):
        return self.world.walk(agent, self.at(x, y), **options)

    def idle(self, seconds, each_frame=None):
        for _ in range(round(seconds * self.rate)):
            if each_frame:
                each_frame()
            self.frame()
            self.trail.append(self.where(self.world.things[0]))

    def play(self, *walks, seconds=20, each_frame=None):
        """Until all the walks end, which they must. Returns whether all arrived."""
        until = self.world.time + seconds
        while not all(walk.done for walk in walks):
            assert self.world.time < until, walks
            self.idle(1 / self.rate, each_frame)
        return all(walk.arrived for walk in walks)

    @property
    def lowest(self):
        return min((y for _, y in self.trail), default=math.inf)


@pytest.fixture(params=["pixels", "metres"])
def level(request):
    return Level(request.param)


@pytest.fixture
def make_level():
    return Level


@pytest.fixture(params=[Body.DYNAMIC, Body.KINEMATIC], ids=["dynamic", "kinematic"])
def kind(request):
    return request.param


class Platformer(Level):
    """A brisk game with small bodies, and each way of moving one. It counts the jumps asked of sluggish ones."""

    MOVERS = "dynamic", "kinematic", "obedient", "sluggish"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.space.gravity = self.at(0, -1400)
        self.wishes, self.trails, self.jumps = {}, {}, 0

    def walker(self, mover, x, feet=0, team="guards", accel=None, **options):
        """An obedient controller takes the launch. A sluggish one has no friction, one height of jump, only from the
        ground, and a limit on its acceleration."""
        sluggish = mover == "sluggish"
        drive = self._note if sluggish else side_arrivals.controller(self) if mover == "obedient" else None
        accel = accel or (900 if sluggish else math.inf)
        gait = self.gait(160, **{"jump": 80, **options}, accel=accel, drive=drive)
        kind = Body.KINEMATIC if mover == "kinematic" else Body.DYNAMIC
        thing = self.actor(x, feet, gait, team, kind=kind, size=(18, 28), friction=0.0 if sluggish else 0.7)
        if sluggish:  # It brakes before its first walk, too.
            self._note(thing, Wish((0, 0), 0))
        return thing

    def sentry(self, x, feet=0):
        return self.world.add(self.body(x, feet, size=(18, 28), friction=1.5), team="thieves")

    def _note(self, thing, wish):
        self.wishes[thing] = wish
        self.jumps += wish.jump

    def _stands(self, body):
        ups = []
        body.each_arbiter(lambda arbiter: ups.append(-self.pixels(arbiter.normal)[1] * self.unit))
        return max(ups, default=0) > 0.5

    def frame(self):
        for thing, wish in self.wishes.items():
            across, up = self.pixels(thing.body.velocity)
            most = thing.gait.accel / self.unit / self.rate
            across += min(max(self.pixels(wish.velocity)[0] - across, -most), most)
            jumps = wish.jump and self._stands(thing.body)
            thing.body.velocity = self.at(across, math.sqrt(2 * 1400 * 80) if jumps else up)
        super().frame()
        for thing in self.world.things:
            self.trails.setdefault(thing, []).append(self.where(thing))

    @property
    def fallen(self):
        """Those who have been far below the ground. A driven body sinks in a little as it lands."""
        return [thing for thing, trail in self.trails.items() if min(y for _, y in trail) < -200]


@pytest.fixture
def game():
    return Platformer()


@pytest.fixture
def make_game():
    return Platformer


@pytest.fixture(params=Platformer.MOVERS)
def mover(request):
    return request.param
