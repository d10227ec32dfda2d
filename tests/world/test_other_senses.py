import pymunk
import pytest

from eqs import Attitude, Clue, EnvQuery, Hearing, Hostiles, Percepts, Places, Sense, Shared, Sight, Touch
from tests.build import actor, lone_agent, pass_time


def places(agent, sense=None):
    return [tuple(percept.position) for percept in agent.percepts(sense)]


def events(world):
    return [(event.kind, event.thing) for event in world.events]


def test_loudness_scales_the_range_and_ones_own_noise_is_not_heard():
    guard = lone_agent(senses=[Hearing(10)])
    world = guard.world
    world.noise((11, 0))
    world.noise((15, 0), loudness=1.5)
    world.noise((6, 0), loudness=0.5)
    world.noise(guard, source=guard)
    world.update(0.1)
    assert places(guard, Hearing) == [(15, 0)]
    result = EnvQuery(Percepts(Hearing)).run(guard)
    assert (result.position, result.thing) == ((15, 0), None)


def test_a_noise_stays_where_it_was_made_and_is_noticed_lost_and_forgotten():
    guard = lone_agent(senses=[Hearing(10, memory=1)])
    world, thief = guard.world, actor(guard.world, (5, 0), team="thieves")
    world.noise(thief, source=thief)
    thief.body.position = 7, 7
    history = []
    for _ in range(5):
        world.update(0.4)
        history.append((events(world), Places(Hostiles.remembered()).positions(guard).tolist()))
    assert history == [
        ([("noticed", thief)], [[5, 0]]),
        ([("lost", thief)], [[5, 0]]),
        ([], [[5, 0]]),
        ([("forgotten", thief)], []),
        ([], []),
    ]


def test_steady_footsteps_are_noticed_once():
    guard = lone_agent(senses=[Hearing(10)])
    thief, history = actor(guard.world, team="thieves"), []
    for x in range(3):
        guard.world.noise((x, 0), source=thief)
        guard.world.update(0.1)
        history += events(guard.world)
    assert (history, places(guard)) == ([("noticed", thief)], [(2, 0)])


def test_a_bump_is_felt_in_its_step_and_remembered():
    guard = lone_agent(senses=[Touch()])
    world, ball = guard.world, actor(guard.world, (3, 0), team="thieves")
    for shape in world.space.shapes:
        shape.elasticity = 1
    ball.body.velocity = -9, 0
    for _ in range(60):
        world.space.step(1 / 60)
        world.update(1 / 60)
    assert [(percept.thing, percept.active) for percept in guard.percepts(Touch)] == [(ball, False)]


def test_things_that_pass_through_each_other_do_not_touch():
    guard = lone_agent(senses=[Touch()])
    actor(guard.world, (0.1, 0))
    for shape in guard.world.space.shapes:
        shape.filter = pymunk.ShapeFilter(group=1)
    guard.world.update(0.1)
    assert guard.percepts() == []


def test_sharing_reaches_allies_in_range_and_newer_knowledge_wins():
    early = lone_agent(senses=[Hearing(9), Shared()])
    world = early.world
    late = actor(world, (30, 0), senses=[Hearing(9), Shared()])
    listener, far = (actor(world, (x, 0), senses=[Shared(memory=3)]) for x in (15, 99))
    thief = actor(world, (16, 0), team="thieves", senses=[Shared()])
    for at in [(1, 0), (29, 0)]:
        world.noise(at, source=thief)
        pass_time(world, 1)
    for teller in (late, early):
        world.share(teller, 20)
    thief.body.position = 0, 50
    assert (places(listener), places(far), places(thief)) == ([(29, 0)], [], [])
    assert listener.percepts()[0].age == pytest.approx(1, abs=0.02)
    pass_time(world, 2.1)
    assert places(listener) == []


def test_leaving_the_sense_out_gives_the_newest_knowledge_of_each_thing():
    guard = lone_agent(senses=[Hearing(20), Sight(10, interval=0)])
    world, thief = guard.world, actor(guard.world, (5, 0), team="thieves")
    world.noise((1, 1), source=thief)
    world.update(0.1)
    assert places(guard) == [(5, 0)]
    thief.body.position = -5, 0
    world.noise(thief, source=thief)
    pass_time(world, 1)
    assert (places(guard), places(guard, Sight)) == ([(-5, 0)], [(5, 0)])


def test_attitudes_and_teams_change_who_is_hostile_at_once():
    guard = lone_agent(senses=[Sight(9, fov=6.28)])
    world, other = (
        guard.world,
        actor(guard.world, (3, 0), team="traders", senses=[Sight(9, fov=6.283185307179586)]),
    )
    world.update(0.1)

    def hostility():
        return [agent.perceives(hostile=True) for agent in (guard, other)]

    assert hostility() == [True, True]
    world.set_attitude("guards", "traders", Attitude.NEUTRAL)
    assert hostility() == [False, False]
    world.set_attitude("guards", "traders", Attitude.HOSTILE, mutual=False)
    assert hostility() == [True, False]
    other.team = "guards"
    assert hostility() == [False, False]


def test_a_users_sense_gets_memory_and_events_for_free():
    class Smell(Sense):
        memory = 1.0

        def detect(self, agent):
            return agent.data.smells

    dog = lone_agent(senses=[Smell()])
    world, fox = dog.world, actor(dog.world, (9, 0), team="foxes")
    dog.data.smells = [fox, Clue((2, 2))]
    world.update(0.1)
    assert events(world) == [("noticed", fox), ("noticed", None)]
    dog.data.smells = []
    fox.body.position = 20, 0
    world.update(0.1)
    assert places(dog, Smell) == [(9, 0), (2, 2)]
    dog.data.smells = [(1, 1)]
    with pytest.raises(TypeError, match=r"Smell\.detect"):
        world.update(0.1)
