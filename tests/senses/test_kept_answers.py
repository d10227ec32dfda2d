"""`perceives` keeps its answers, and must still say what `percepts` would."""

import copy
import itertools
import math
from random import Random

import pytest

import eqs as q
from tests.build import actor, empty_world

FLAGS = None, True, False
QUESTIONS = list(itertools.product([None, q.Sight, q.Hearing], FLAGS, FLAGS, [None, "loot"]))


def spawn(world, draw):
    senses = [q.Sight(6, memory=0.3, interval=0), q.Hearing(5, memory=0.2)]
    return actor(world, (draw.uniform(0, 20), draw.uniform(0, 20)), team=draw.randrange(3), senses=senses)


def stir(world, draw):
    """One change of any kind. Returns the world, or a copy to go on with."""
    thing, other = draw.sample(world.things, 2)
    changes = [
        lambda: world.update(0.1),
        lambda: world.update(0.1),
        lambda: setattr(thing, "facing", draw.uniform(0, math.tau)),
        lambda: setattr(thing, "team", draw.randrange(3)),
        lambda: setattr(thing, "tags", ["loot"] * draw.randrange(2)),
        lambda: world.set_attitude(0, 1, draw.choice(list(q.Attitude))),
        lambda: world.noise(thing, source=thing),
        lambda: thing.remember(other),
        thing.forget,
        lambda: (world.remove(thing), spawn(world, draw)),
        lambda: (world.space.remove(thing.body, *thing.body.shapes), spawn(world, draw)),
        lambda: world.space.remove(thing.body, *thing.body.shapes) if len(world.things) > 8 else None,
        lambda: spawn(world, draw),
    ]
    draw.choice(changes)()
    return copy.deepcopy(world) if draw.random() < 0.02 else world


@pytest.mark.parametrize("kinds", [2, len(QUESTIONS)], ids=["a few questions", "more than are kept"])
@pytest.mark.parametrize("seed", range(3))
def test_perceives_agrees_with_percepts_through_every_kind_of_change(seed, kinds):
    draw, world, told = Random(seed), empty_world(), set()
    everyone = [spawn(world, draw) for _ in range(12)]
    questions = [(None, None, None, None), *draw.sample(QUESTIONS, kinds)]
    for _ in range(150):
        if (stirred := stir(world, draw)) is not world:
            world, everyone = stirred, []
        for thing in draw.sample(everyone, min(len(everyone), 6)):  # Some have been removed.
            for sense, active, hostile, tag in questions:
                answer = thing.perceives(sense, active=active, hostile=hostile, tag=tag)
                assert answer is bool(thing.percepts(sense, active=active, hostile=hostile, tag=tag))
                told.add(answer)
        everyone = list(dict.fromkeys([*everyone[-20:], *world.things]))
    assert told == {True, False}


def test_an_agent_that_lacks_a_sense_is_told_so_although_its_neighbour_has_been_answered():
    world = empty_world()
    listener, deaf = actor(world, senses=[q.Hearing(5)]), actor(world, (3, 0), senses=[q.Sight(5)])
    assert not listener.perceives(q.Hearing)
    with pytest.raises(ValueError, match="has no Hearing sense"):
        deaf.perceives(q.Hearing)
