"""Small real spaces, in few words."""

import math

import pymunk

from eqs import At, EnvQuery, LineOfSight, Places
from physics_bridge import PymunkWorld


def empty_world(slop=0.0, **options):
    space = pymunk.Space()
    space.collision_slop = slop
    return PymunkWorld(space, **options)


def wall(world, xs, ys, **attributes):
    """A static box, [xs] x [ys]."""
    shape = pymunk.Poly.create_box_bb(world.space.static_body, pymunk.BB(xs[0], ys[0], xs[1], ys[1]))
    for name, value in attributes.items():
        setattr(shape, name, value)
    world.space.add(shape)
    return shape


def disc(world, at, radius, body_type=pymunk.Body.DYNAMIC):
    body = pymunk.Body(1, math.inf, body_type)
    body.position = at
    world.space.add(body, pymunk.Circle(body, radius))
    return body


def actor(world, at=(0, 0), radius=0.4, team="guards", **options):
    return world.add(disc(world, at, radius), team=team, **options)


def lone_agent(at=(0, 0), radius=0.4, **options):
    return actor(empty_world(), at, radius, **options)


def among(*points, **options):
    return EnvQuery(Places(At(*points)), **options)


def on_x(*xs, **options):
    return among(*((x, 0) for x in xs), **options)


def xs_of(result):
    return [pick.position[0] for pick in result]


def seen(agent, eye, point, **options):
    return LineOfSight(eye, **options).values(agent, [point])[0]


def pass_time(world, seconds, dt=1 / 60):
    for _ in range(round(seconds / dt)):
        world.update(dt)
