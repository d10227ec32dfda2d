"""Whatever a game has done to its space, our answers equal those of a world made afresh."""

import math
import random

import numpy as np
import pymunk
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

import eqs as q
from physics_bridge import PymunkWorld
from physics_bridge.versions import on_collision
from tests.build import actor
from tests.geometry.oracle import random_points, random_shape

POINTS = random_points(0, 50, side=10)
MEASURES = [q.Clearance(), q.LineOfSight((0.3, 0.1)), q.OccluderDistance(), q.LineOfSight((5, 5), 0.5, True)]
COVER = q.CoverSpots((0.3, 0.1), (2, 2), 6, 0.6, 1)
TYPES = [pymunk.Body.STATIC, pymunk.Body.KINEMATIC, pymunk.Body.DYNAMIC]
CHANGES = ["add", "remove", "move", "reshape", "refilter", "swap"]


class Game(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.space = pymunk.Space()
        self.space.sleep_time_threshold = 0.1
        self.rng = random.Random(0)
        self.bodies = []
        self.in_callback = []
        self.mismatches = []
        for _ in range(6):
            self.add()
        self.world = PymunkWorld(self.space)
        self.agent = actor(self.world, (40, 40), radius=1.5)
        self.roles = {}
        on_collision(self.space, pre_solve=self.collide)

    def place(self):
        return self.rng.uniform(-10, 10), self.rng.uniform(-10, 10)

    def some_shape(self):
        return self.rng.choice(
            [shape for body in self.bodies for shape in body.shapes if shape.space] or [None]
        )

    def add(self):
        body = pymunk.Body(1, 1, self.rng.choice(TYPES))
        body.position = self.place()
        self.bodies.append(body)
        self.space.add(body, *(random_shape(self.rng, body, self.rng.choice([0.3, 2])) for _ in range(2)))

    def remove(self):
        if len(self.bodies) > 1 and self.bodies[0].space:
            body = self.bodies.pop(0)
            self.space.remove(body, *(shape for shape in body.shapes if shape.space))

    def move(self):
        body = self.rng.choice(self.bodies)
        body.position, body.angle = self.place(), self.rng.uniform(0, 7)

    def reshape(self):
        if shape := self.some_shape():
            shape.unsafe_set_radius(self.rng.uniform(0.1, 1))

    def refilter(self):
        if shape := self.some_shape():
            shape.sensor = self.rng.random() < 0.3
            shape.filter = pymunk.ShapeFilter(mask=self.rng.choice([0, 1, 1]))

    def swap(self):
        if (body := self.rng.choice(self.bodies)).space and (shape := next(iter(body.shapes))).space:
            self.space.remove(shape)
        elif body.space:
            self.space.add(random_shape(self.rng, body))

    def collide(self, arbiter, space, data):
        if self.in_callback:
            getattr(self, self.in_callback.pop())()
            self.mismatches += self.differences()

    def differences(self):
        fresh = PymunkWorld(self.space)
        for body, (thing, role) in self.roles.items():
            if not thing.removed:
                fresh.add(body, **role)
        ours, theirs = (
            [*(measure.values(agent, POINTS) for measure in MEASURES), COVER.positions(agent)]
            for agent in (self.agent, fresh.add(self.agent.body, team="guards"))
        )
        return [
            i
            for i, (a, b) in enumerate(zip(ours, theirs, strict=True))
            if a.shape != b.shape or not np.allclose(a, b, 0, 1e-9, True)
        ]

    @rule(changes=st.lists(st.sampled_from(CHANGES), min_size=1, max_size=3), seed=st.integers(0, 999))
    def change(self, changes, seed):
        self.rng.seed(seed)
        for change in changes:
            getattr(self, change)()

    @rule(change=st.sampled_from(CHANGES))
    def change_from_a_collision_callback(self, change):
        crash = [pymunk.Body(1, math.inf) for _ in range(2)]
        for body in crash:
            body.position = -40, self.rng.random()
            self.space.add(body, pymunk.Circle(body, 1))
        self.in_callback = [change]
        self.space.step(1 / 60)
        assert not self.in_callback
        for body in crash:
            self.space.remove(body, *body.shapes)

    @rule(kind=st.sampled_from(TYPES))
    def change_type(self, kind):
        body = self.rng.choice(self.bodies)
        body.body_type = kind
        if kind == pymunk.Body.DYNAMIC:
            body.mass = body.moment = 1

    @rule(asleep=st.booleans())
    def sleep_or_wake(self, asleep):
        for body in self.bodies[::2]:
            if body.body_type == pymunk.Body.DYNAMIC:
                body.sleep() if asleep and not body.is_sleeping else body.activate()

    @rule(team=st.sampled_from([None, "red"]), blocks=st.sampled_from([None, True, False]))
    def add_or_remove_a_thing(self, team, blocks):
        body, role = self.rng.choice(self.bodies), {"team": team, "blocks": blocks}
        if body in self.roles:
            self.world.remove(self.roles.pop(body)[0])
        else:
            self.roles[body] = self.world.add(body, **role), role

    @rule()
    def build_many_walls(self):
        self.space.add(*(pymunk.Circle(self.space.static_body, 0.05, self.place()) for _ in range(20)))

    @invariant()
    def answers_equal_those_of_a_fresh_world(self):
        assert self.mismatches + self.differences() == []


TestAnswersNeverDependOnHistory = Game.TestCase
TestAnswersNeverDependOnHistory.settings = settings(
    max_examples=25, stateful_step_count=25, deadline=None, derandomize=True, database=None
)
