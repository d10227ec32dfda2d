"""A kernel makes a run's built-in anchors and items, in room that the next run uses again."""

import math
import random

import numpy as np
import pytest

import eqs as q
from tests.build import actor, empty_world, lone_agent, wall

YES = q.Filter.is_(True)


class InPython(q.Generator, q.Anchor):
    """The same part, as a user's own, which no kernel knows."""

    def __init__(self, part):
        self.part = part

    def generate(self, batch):
        return self.part.generate(batch)

    def locate(self, batch):
        return batch.places(self.part)


def battle(rng, each):
    world = empty_world()
    for _ in range(6):
        x, y = rng.uniform(0, 12), rng.uniform(0, 12)
        wall(world, (x, x + 1), (y, y + 1))
    senses = [q.Sight(9, fov=math.tau), q.Hearing(9)]
    guards, foes = (
        [
            actor(world, (rng.uniform(0, 12), rng.uniform(0, 12)), team=team, tags=team, senses=senses)
            for _ in range(each)
        ]
        for team in ("guard", "foe")
    )
    world.noise((6, 6))
    world.update(0.1)
    foes[0].body.position, foes[-1].eye = (30, 30), (0.3, 0.2)
    world.look()
    foes[-1].body.position += 0.5, 0
    guards[-1].body.position = rng.choice([guards[-1].position, (math.nan, 0)])
    return guards, foes


def any_query(rng, wrap, foe):
    anchors = [
        *(q.Agent, q.Param("a"), q.Param("b"), q.Hostiles.active(), q.Hostiles.remembered(q.Sight)),
        *((4.0, 5.0), foe),
        *(
            q.Percepts(active=False),
            q.Anchor.each(lambda agent: (agent.order, 3)),
            q.Anchor.each(lambda agent: agent),
        ),
    ]
    generators = [
        *(q.Donut(rng.choice(anchors), 2, points=5), q.Row(rng.choice(anchors), 2, 1)),
        *(q.Percepts(), q.Percepts(q.Sight, hostile=True), q.Nearby("foe", q.Agent, 7)),
    ]
    query = q.EnvQuery(wrap(rng.choice(generators)))
    for _ in range(rng.randrange(6)):
        measure = rng.choice([q.Distance, q.Dot, q.LineOfSight])(wrap(rng.choice(anchors)))
        query = query.score(measure, q.Score.lower())
    age = q.Measure.each(lambda item: item.percept and item.percept.age)
    return query.score(age, q.Score.lower()) if rng.random() < 0.5 else query


@pytest.mark.parametrize("seed", range(120))
def test_the_kernel_makes_the_places_and_items_that_the_parts_do_themselves(seed):
    rng = random.Random(seed)
    guards, foes = battle(rng, rng.choice([1, 3, 20]))
    params = {name: rng.choice([(1, 2), foes[-1], foes[-1].position, foes[:2], None]) for name in "ab"}
    compiled, plain = (
        any_query(random.Random(seed), wrap, foes[-1]) for wrap in (lambda part: part, InPython)
    )
    for ours, theirs in zip(
        compiled.run_many(guards, **params), plain.run_many(guards, **params), strict=True
    ):
        assert (ours.position, ours.thing, ours.standpoint) == (
            theirs.position,
            theirs.thing,
            theirs.standpoint,
        )
        assert ours.trace.things == theirs.trace.things
        np.testing.assert_array_equal(ours.trace.positions, theirs.trace.positions)
        for step, same in zip(ours.trace.steps, theirs.trace.steps, strict=True):
            np.testing.assert_allclose(step.raw, same.raw, atol=1e-12)
        for anchor in ours.trace.anchors:
            np.testing.assert_array_equal(
                anchor.positions, q.Places(anchor.anchor).positions(ours.agent, **params)
            )


@pytest.mark.parametrize("as_param", [False, True])
def test_a_thing_as_an_anchor_is_where_the_last_step_put_it_and_nowhere_once_removed(as_param):
    agent = lone_agent()
    prey, *_ = (actor(agent.world, (3 + 2 * i, 0)) for i in range(40))
    query = q.EnvQuery(q.Donut(q.Param("prey") if as_param else prey, 1, points=1))
    prey.body.velocity = 0, 2
    for y in (1, 2):
        agent.world.space.step(0.5)
        assert query.run(agent, prey=prey).position == (4, y)
    with pytest.raises(ValueError, match="another world"):
        query.run(lone_agent(), prey=prey)
    agent.world.space.remove(prey.body, *prey.body.shapes)
    assert not query.run(agent, prey=prey)


@pytest.mark.parametrize("first", [(1, 2), [(1, 2), (3, 4)], None])
def test_a_missing_param_is_named_even_if_no_item_needs_it(first):
    query = q.EnvQuery(q.Nearby("foe", q.Agent, 5))
    for name in "ab":
        query = query.score(q.Distance(q.Param(name)), q.Score.lower())
    with pytest.raises(ValueError, match="needs the param 'b'"):
        query.run(lone_agent(), a=first)


def test_a_body_that_is_turned_about_an_off_centre_mass_is_found_where_that_puts_it():
    agent, query = lone_agent(), q.EnvQuery(q.Row(q.Agent, 0, 1))
    agent.body.center_of_gravity = 1, 0
    query.run(agent)
    for changes in (["angle"], ["position", "angle"], ["angle", "position"], ["position"], ["angle"] * 2):
        for name in changes:
            setattr(agent.body, name, agent.body.angle + 1 if name == "angle" else 1.5 * agent.position)
        assert query.run(agent).standpoint == (*agent.body.position, agent.body.angle)


def test_a_body_that_was_nowhere_is_back_once_it_has_a_position():
    agent, query = lone_agent(), q.EnvQuery(q.Donut(q.Agent, 1)).filter(q.Clearance(), YES)
    for x, found in (0, True), (math.nan, False), (3, True):
        agent.body.position = x, 0
        assert bool(query.run(agent)) is found


def test_results_and_items_that_are_kept_outlast_later_runs():
    guards, _ = battle(random.Random(1), 3)
    kept = []
    query = q.EnvQuery(q.Percepts()).score(q.Measure.each(kept.append), q.Score.lower())
    result, percepts = query.run(guards[0]), guards[0].percepts()
    q.EnvQuery(q.Percepts(hostile=True)).score(q.Distance((9, 9)), q.Score.lower()).run_many(guards[1:])
    assert [item.percept for item in kept] == percepts != []
    assert [item.position for item in kept] == [percept.position for percept in percepts]
    assert result.trace.positions.tolist() == [list(percept.position) for percept in percepts]


@pytest.mark.parametrize("number", [0, -1])
def test_a_single_item_that_is_kept_outlasts_later_runs(number):
    guards, _ = battle(random.Random(1), 3)
    kept, wanted = [], guards[0].percepts()[number]
    keeper = q.Measure.each(lambda item: kept.append(item) if item.thing is wanted.thing else 1)
    q.EnvQuery(q.Percepts()).score(keeper, q.Score.lower()).run(guards[0])
    q.EnvQuery(q.Donut(q.Agent, 3)).run(guards[1])
    assert [item.position for item in kept] == [wanted.position]


def test_a_measure_may_run_a_query_of_its_own():
    agent = lone_agent()
    farthest = q.EnvQuery(q.Grid(q.Param("at"), 9, 1)).score(q.Distance(q.Agent), q.Score.higher())
    nested = q.Measure.each(lambda item: farthest.run(item.agent, at=item.position).position[0])
    result = q.EnvQuery(q.Row(q.Agent, 1, 1)).score(nested, q.Score.higher()).run(agent)
    assert (result.position, result.trace.steps[0].raw.tolist()) == ((1, 0), [-10, -9, 10])


@pytest.mark.parametrize("place", [(3, 4), [(3, 4), (9, 9)]])
def test_an_anchors_function_is_called_once_for_each_agent(place):
    agent, calls = lone_agent(), []
    anchor = q.Anchor.each(lambda agent: calls.append(agent) or place)
    query = q.EnvQuery(q.Grid(anchor, 20, 1)).score(q.Distance(anchor), q.Score.lower())
    assert (query.run(agent).position, calls) == ((3, 4), [agent])


@pytest.mark.parametrize(
    "anchor", [q.Anchor.each(lambda agent: agent.data.target), q.Hostiles.active(q.Sight)]
)
def test_an_anchor_that_would_raise_does_so_only_if_some_item_needs_it(anchor):
    agent = lone_agent()
    assert not q.EnvQuery(q.Nearby("foe", q.Agent, 5)).score(q.Distance(anchor), q.Score.lower()).run(agent)
    with pytest.raises((AttributeError, ValueError), match=r"target|no Sight"):
        q.EnvQuery(q.Donut(q.Agent, 5)).score(q.Distance(anchor), q.Score.lower()).run(agent)


def test_threads_keep_each_agents_items_for_the_next_step_and_count_all_that_they_drop():
    guards, foes = battle(random.Random(2), 12)
    query = (
        q.EnvQuery(q.Grid(q.Agent, 8, 0.3), name="hide")
        .filter(q.LineOfSight(foes[1]), q.Filter.is_(False))
        .score(q.Measure.batch(lambda items: items.positions[:, 0]), q.Score.lower())
    )
    stats, batched = guards[0].world.stats, query.run_many(guards)
    dropped = dict(stats["hide"].dropped)
    stats.clear()
    for agent, result in zip(guards, batched, strict=True):
        np.testing.assert_array_equal(result.trace.scores, query.run(agent).trace.scores)
    assert stats["hide"].dropped == dropped != {}
