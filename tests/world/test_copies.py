import copy
import gc
import os
import pickle
import subprocess
import sys
import weakref
from pathlib import Path

import pytest

import eqs as q
from physics_bridge import PymunkWorld
from tests.build import actor, disc, empty_world, lone_agent, wall

WANDER = (
    q.EnvQuery(q.Donut(q.Agent, (1, 4), 3))
    .filter(q.Clearance(), q.Filter.is_(True))
    .score(q.LineOfSight(q.Hostiles.remembered()), q.Score.lower())
    .score(q.Measure.each(lambda item: item.position[0] % 1), q.Score.higher(0.1, scale=(0, 1)))
    .score(q.Random(), q.Score.higher())
    .claiming(1)
    .sticky(0.2)
)
SURVEY = (
    q.EnvQuery(q.Grid(q.Agent, 20, 0.5))
    .filter(q.Clearance(), q.Filter.is_(True))
    .score(q.Random(), q.Score.lower())
)


def busy_world():
    """With memories, claims, last picks, a queue and a request that is half served."""
    world = empty_world(seed=5)
    world.budget = q.Budget(items=700)
    world.space.door = wall(world, (4, 5), (-3, 3))
    disc(world, (2, 6), 1)
    for i in range(8):
        actor(world, (i * 1.3, i % 3 * 4 - 4), team=i % 2, senses=[q.Sight(9, memory=0.7), q.Hearing(9)])
    world.remove(world.things[2])
    play(world, 4)
    for agent in world.things[:2]:
        agent.data.survey = world.request(SURVEY, agent)
    world.update(0.1)
    return world


def play(world, frames=30):
    log = []
    for frame in range(frames):
        world.space.door.sensor = frame % 7 > 3
        world.update(0.1)
        for agent, result in zip(world.things, WANDER.run_many(world.things), strict=True):
            agent.body.position = agent.position.interpolate_to(result.position, 0.2)
            agent.facing = frame + agent.order
            survey = getattr(agent.data, "survey", None)
            log.append((result.position, result.score, survey and survey.done and survey.result.position))
        world.noise(world.things[0], source=world.things[0])
        log.append([(event.kind, event.agent.order, event.thing.order) for event in world.events])
    return log


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda world: pickle.loads(pickle.dumps(world))])
def test_a_copy_goes_on_identically_and_apart(clone):
    world = busy_world()
    twin = clone(world)
    assert not twin.things[0].data.survey.done
    assert play(twin) == play(world)
    assert twin.things[0].data.survey.done


def test_a_copy_goes_on_identically_in_another_process():
    world = busy_world()
    code = "import pickle, sys; from tests.world.test_copies import play; print(play(pickle.load(sys.stdin.buffer)))"
    environment = {**os.environ, "PYTHONHASHSEED": "7"}
    root = Path(__file__).parents[2]
    other = subprocess.run(
        [sys.executable, "-c", code],
        input=pickle.dumps(world),
        capture_output=True,
        check=True,
        env=environment,
        cwd=root,
    )
    assert other.stdout.decode().strip() == str(play(world))


def test_a_crowd_that_sees_itself_in_a_chain_can_be_pickled():
    world = empty_world()
    for x in range(600):
        actor(world, (x, 0), senses=[q.Sight(1.5)])
    world.update(0.1)
    twin = pickle.loads(pickle.dumps(world))
    assert twin.things[7].percepts()[0].thing is twin.things[8]


def test_a_body_may_point_back_at_its_thing():
    agent = lone_agent((3, 4))
    agent.body.thing = agent
    (twin,) = copy.deepcopy(agent.world).things
    assert (twin.body.thing, q.Distance(q.Agent).values(twin, [(0, 0)])) == (twin, 5)


def test_a_dropped_world_is_freed_although_its_space_and_queries_live_on():
    world = busy_world()
    space, held = world.space, weakref.ref(world)
    del world
    gc.collect()
    assert held() is None
    space.door.sensor = True
    held = weakref.ref(PymunkWorld(space).space)
    del space
    gc.collect()
    assert held() is None


def test_a_removed_things_body_is_freed():
    agent = lone_agent(senses=[q.Sight(9)])
    foe = actor(agent.world, (3, 0), team="intruders", senses=[q.Sight(9)])
    agent.world.update(0.1)
    WANDER.run(foe)
    agent.world.space.remove(foe.body, *foe.body.shapes)
    held = weakref.ref(foe.body)
    del foe
    for _ in range(2):
        agent.world.space.step(0.1)
        agent.world.update(0.1)
    gc.collect()
    assert held() is None


def test_a_copy_has_its_own_spaces_gravity_and_slop():
    world = empty_world(slop=0.25)
    world.space.gravity = 0, -9
    world.space.static_body.world = world  # So that the world is copied while its space is only half made.
    twin = copy.deepcopy(world.space).static_body.world
    assert (twin.physics.gravity, twin.physics.slop) == ((0, -9), 0.25)
    twin.space.gravity = 0, 5
    assert (twin.physics.gravity, world.physics.gravity) == ((0, 5), (0, -9))
