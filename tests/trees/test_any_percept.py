"""`AnyPercept` is not asked in every tick, and no tree can tell."""

import gc
import weakref
from random import Random

import pytest

from behavior import AnyPercept, Brain, Cooldown, Select, Sequence, Status, Wait, When
from eqs import Attitude, Hearing, Hits, Shared, Sight, Thing

SENSES = Sight(6, memory=0.5, interval=0.1, notice=0.1), Hearing(8, memory=0.4), Hits(0.3), Shared(0.6)
TEAMS = "guards", "thieves", "cats"


def as_function(*sense, **terms):
    return lambda brain: brain.agent.perceives(*sense, **terms)


def tree_of(condition, seed):
    random = Random(seed)

    def any_condition():
        if random.random() < 0.2:
            return lambda brain: brain.board.get("hurt")
        return condition(
            random.choice([None, Sight, Sight, Hearing, Hits, Shared]),
            active=random.choice([None, True, False]),
            hostile=random.choice([None, True, False]),
            tag=random.choice([None, None, None, "boss"]),
        )

    forgetting = Sequence(lambda brain: brain.agent.forget(), Wait(1))
    branches = [Wait(9), Cooldown(0.3, Wait(0.2)), When(any_condition(), Wait(9)), forgetting]
    return Select(*(When(any_condition(), child) for child in random.sample(branches, 3)), Wait(9))


def meddle(level, random, watchers):
    """Do one of all the things that can change what an agent perceives."""
    world = level.world
    one, other = random.sample(world.things, 2)
    match random.randrange(14):
        case 0:
            level.actor((random.uniform(0, 12), random.uniform(0, 12)), team=random.choice(TEAMS))
        case 1 if one not in watchers:
            world.remove(one)
        case 2 if one not in watchers:
            level.space.remove(one.body, *one.body.shapes)
        case 3:
            one.team = random.choice(TEAMS)
        case 4:
            one.tags ^= {"boss"}
        case 5:
            world.set_attitude(*random.sample(TEAMS, 2), random.choice(list(Attitude)))
        case 6:
            world.noise(one, source=random.choice([one, None]))
        case 7:
            world.hit(one, other)
        case 8:
            world.share(one, 9)
        case 9:
            one.remember(other)
        case 10:
            one.forget(random.choice([other, None]))
        case 11 if one in watchers:
            one.senses = [Sight(random.uniform(2, 9), memory=0.5), *SENSES[1:]]
        case 12:
            world.look()
        case _:
            one.body.position, one.facing = (
                (random.uniform(0, 12), random.uniform(0, 12)),
                random.uniform(0, 7),
            )


def story(level, condition, seed):
    random = Random(seed)
    watchers = [level.actor((3 * i, 3 * i), team=TEAMS[i % 2]) for i in range(4)]
    for watcher in watchers:
        watcher.senses = SENSES
    brains = [Brain(tree_of(condition, seed + 100 * i), watchers[i % 4]) for i in range(6)]
    told = []
    for _ in range(400):
        level.space.step(1 / 30)
        level.world.update(1 / 30)
        for brain in brains:
            if random.random() < 0.1:
                meddle(level, random, watchers)
            if random.random() < 0.02:
                brain.board["hurt"] = not brain.board.get("hurt")
            if random.random() < 0.8:
                told.append((brain.tick(1 / 30), [row.status for row in brain.rows()]))
    return told


@pytest.mark.parametrize("seed", range(12))
def test_a_tree_does_tick_for_tick_what_it_would_with_a_function(make_level, seed):
    told = story(make_level(), AnyPercept, seed)
    assert told == story(make_level(), as_function, seed)
    assert len({str(each) for each in told}) > 5


@pytest.fixture
def guard(level):
    guard = level.actor((0, 0))
    guard.senses = [Sight(10)]
    return guard


def test_it_is_not_asked_while_the_percepts_stay_the_same_but_a_function_is(level, guard, monkeypatch):
    asked, perceives = [], Thing.perceives
    monkeypatch.setattr(
        Thing, "perceives", lambda *given, **terms: asked.append(1) or perceives(*given, **terms)
    )
    level.actor((3, 0), team="thieves")
    brain = Brain(
        Select(When(lambda brain: asked.append(2), Wait(9)), When(AnyPercept(Sight), Wait(9))), guard
    )
    for frame in range(60):
        level.idle(1 / 60)
        assert brain.tick(1 / 60) is Status.RUNNING
        if frame == 9:
            asked.clear()
    assert asked == [2] * 50


def test_a_load_tells_in_the_next_tick(level, guard):
    level.actor((3, 0), team="thieves")
    saved, brain = level.world.save(), Brain(When(AnyPercept(hostile=True), Wait(9)), guard)
    level.idle(0.1)
    assert [brain.tick(0) for _ in range(3)] == [Status.RUNNING] * 3
    level.world.load(saved)
    assert brain.tick(0) is Status.FAILURE


def test_it_serves_as_a_leaf_and_prints_as_it_was_written(guard):
    brain = Brain(Sequence(AnyPercept(Sight, hostile=True), Wait(9)), guard)
    assert brain.tick(0) is Status.FAILURE
    assert brain.rows()[1].label == "AnyPercept(Sight, hostile=True)"
    assert When(AnyPercept(tag="boss"), Wait(1)).label == "When(AnyPercept(tag='boss'))"


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: AnyPercept(Sight(3)), "Sight without brackets"),
        (lambda: AnyPercept(hostile="yes"), "hostile"),
        (lambda: AnyPercept(tag=["boss"]), "tag"),
        (lambda: When(AnyPercept, Wait(1)), r"write AnyPercept\(\.\.\.\)"),
        (lambda: AnyPercept(Sight) and AnyPercept(Hearing), "one When inside another"),
        (lambda: Brain(When(lambda brain: AnyPercept(), Wait(1)), None).tick(0), "no answer without a brain"),
        (lambda: Sequence(AnyPercept), r"write AnyPercept\(\.\.\.\)"),
        (lambda: Brain(When(AnyPercept(), Wait(1)), "guard").tick(0), r"an agent from world\.add"),
    ],
)
def test_a_mistake_is_named(make, said):
    with pytest.raises(TypeError, match=said):
        make()


def test_a_sense_that_is_taken_away_while_the_tree_waits_is_an_error_in_the_next_tick(level, guard):
    brain = Brain(Select(When(AnyPercept(Sight), Wait(9)), Wait(9)), guard)
    level.play(brain, seconds=0.1)
    guard.senses = []
    with pytest.raises(ValueError, match="has no Sight sense"):
        brain.tick(0)


def test_a_removed_agents_tree_is_freed_without_the_garbage_collector(level, guard):
    brain = Brain(Select(When(AnyPercept(Sight), Wait(9)), Sequence(Wait(9))), guard)
    level.play(brain, seconds=0.1)
    tasks = [weakref.ref(task) for task in brain.tasks]
    level.world.remove(guard)
    gc.disable()
    try:
        del brain
        assert not any(task() for task in tasks)
    finally:
        gc.enable()
