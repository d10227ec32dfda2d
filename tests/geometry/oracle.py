"""Random scenes of every kind of shape, and the same scenes in shapely."""

import math
import random

import numpy as np
import pymunk
import shapely

from physics_bridge import PymunkWorld

BAND = 1e-7  # So near to touching that the oracle is not asked.


def random_shape(rng, body, size=2.0):
    def point():
        return rng.uniform(-size, size), rng.uniform(-size, size)

    radius = rng.choice([0, 0, rng.uniform(0.05, 0.4) * size])
    kind = rng.randrange(6)
    if kind == 0:
        return pymunk.Circle(body, rng.uniform(0.1, 0.6) * size, point())
    if kind == 1:
        return pymunk.Segment(body, point(), point(), radius)
    if kind == 2:
        return pymunk.Poly.create_box(
            body, (rng.uniform(0.2, 1.5) * size, rng.uniform(0.2, 1.5) * size), radius
        )
    return pymunk.Poly(body, [point() for _ in range(rng.randrange(2, 8))], radius=radius)


def random_world(seed, shapes=25, side=20):
    """Returns an agent with a tiny body, far away, so that everything else is scenery."""
    rng = random.Random(seed)
    space = pymunk.Space()
    space.collision_slop = 0
    for _ in range(shapes):
        body = pymunk.Body(1, 1, rng.choice([pymunk.Body.STATIC, pymunk.Body.KINEMATIC, pymunk.Body.DYNAMIC]))
        if body.body_type == pymunk.Body.DYNAMIC:
            body.center_of_gravity = rng.uniform(-1, 1), rng.uniform(-1, 1)
        body.angle = rng.uniform(-7, 7)
        body.position = rng.uniform(-side, side), rng.uniform(-side, side)
        space.add(body, random_shape(rng, body))
    body = pymunk.Body(1, math.inf)
    body.position = 1000, 1000
    space.add(body, pymunk.Circle(body, 0.001))
    return PymunkWorld(space).add(body, team="guards")


def core(shape):
    if isinstance(shape, pymunk.Circle):
        corners = [shape.offset]
    else:
        corners = [shape.a, shape.b] if isinstance(shape, pymunk.Segment) else shape.get_vertices()
    return shapely.MultiPoint([shape.body.local_to_world(corner) for corner in corners]).convex_hull


def gaps(agent, geometries):
    """From each geometry to the nearest shape but the agent's: 0 or less where they meet."""
    others = [shape for shape in agent.world.space.shapes if shape.body is not agent.body]
    return np.min([shapely.distance(geometries, core(shape)) - shape.radius for shape in others], axis=0)


def meets(agent, geometries):
    """Whether each geometry meets a shape, and whether that is clear enough to tell."""
    gap = gaps(agent, geometries)
    return gap <= 0, (gap == 0) | (np.abs(gap) > BAND)


def random_points(seed, count=200, side=22):
    """Half are scattered and half lie in rows, as the kernels treat near and far neighbours differently."""
    rng = np.random.default_rng(seed)
    rows = rng.uniform(-side, side, (count // 50, 1, 2)) + np.arange(25)[:, None] * rng.uniform(-0.4, 0.4, 2)
    return np.concatenate([rng.uniform(-side, side, (count // 2, 2)), rows.reshape(-1, 2)])
