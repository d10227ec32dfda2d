"""A platformer's own controllers, for a stage."""

import math

from benchmarks.platforms import GRAVITY

SIZE = 18, 28


def hero(level, x, feet=0, accel=math.inf, controller="eased", form="box", speed=160, jump=80, **gait):
    """ "plain" is the manual's controller. "eased" has no friction, one height of jump and that `accel`."""
    up, across = level.up.normalized(), level.across.normalized()
    gravity, level.jumps = level.space.gravity.length, 0

    def drive(thing, wish):
        body, touches = thing.body, []
        pace, rise, wanted = across.dot(body.velocity), up.dot(body.velocity), across.dot(wish.velocity)
        level.jumps += wish.jump
        if controller == "plain":
            body.velocity = across * wanted + up * (up.dot(wish.velocity) if wish.jump else rise)
            return
        body.each_arbiter(lambda arbiter: touches.append(-up.dot(arbiter.normal)))
        if wish.jump and max(touches, default=0) > 0.5:
            rise = math.sqrt(2 * gravity * jump * level.unit)
        most = accel * level.unit / level.rate
        body.velocity = across * (pace + min(max(wanted - pace, -most), most)) + up * rise

    gait = level.gait(speed, jump=jump, accel=accel, drive=drive if controller else None, **gait)
    return level.actor(x, feet, gait, size=SIZE, form=form, friction=0 if controller == "eased" else 0.7)


def heavy(level, gravity=1400):
    level.space.gravity *= gravity / GRAVITY
    return level
