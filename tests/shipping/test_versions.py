"""What differs between pymunk's versions behaves alike. CI runs this on 6.9 and on the newest."""

import subprocess
import sys

import pymunk
import pytest

from physics_bridge.versions import on_collision, shapes_of


def overlapping():
    """Two discs, of collision types 1 and 2."""
    space = pymunk.Space()
    for kind in (1, 2):
        body = pymunk.Body(1, 1)
        body.position = kind, 0
        disc = pymunk.Circle(body, 1)
        disc.collision_type = kind
        space.add(body, disc)
    return space


def parted(space):
    for _ in range(5):
        space.step(1 / 60)
    first, second = space.bodies
    return abs(first.position - second.position) > 1


def let_through(arbiter, space, data):
    return False


@pytest.mark.parametrize("phase", ["begin", "pre_solve"])
@pytest.mark.parametrize(
    ("kinds", "met"), [((), True), ((1,), True), ((2, 1), True), ((3,), False), ((1, 3), False)]
)
def test_a_handler_lets_only_its_kinds_through(phase, kinds, met):
    space = overlapping()
    on_collision(space, *kinds, **{phase: let_through})
    assert parted(space) != met


def test_a_handler_that_returns_nothing_lets_nothing_through():
    space = overlapping()
    on_collision(space, begin=lambda *_: None)
    assert parted(space)


def test_a_bodys_shapes_come_in_the_order_in_which_they_were_made():
    body = pymunk.Body()
    discs = [pymunk.Circle(body, radius) for radius in range(1, 30)]
    assert list(shapes_of(body)) == discs


def test_passes_are_noted_in_a_space_and_in_its_copies():
    program = f"""
import copy, pickle, runpy
from physics_bridge.versions import on_collision, watch_passes
def let_through(*_): return False
noted = []
watch_passes(noted.append)
space = runpy.run_path({__file__!r})["overlapping"]()
on_collision(space, 1, 2, begin=let_through)
for each in (copy.deepcopy(space), pickle.loads(pickle.dumps(space)), space):
    each.step(1 / 60)
    print(len(noted))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["1", "2", "3"]
