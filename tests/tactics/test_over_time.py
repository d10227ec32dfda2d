"""Claims, last picks and results that go bad."""

import pytest

import eqs as q
from eqs import Agent, Claims, Distance, EnvQuery, Filter, LineOfSight, Nearby, Param, Places, Score
from physics_bridge.testing import scene
from tests.build import actor, among, lone_agent, on_x, pass_time, wall

FAR = Distance(to=Agent)
TAKE = on_x(50, 80).score(FAR, Score.lower()).claiming(10)
HOLD = on_x(-50, 50).score(FAR, Score.lower(scale=(0, 200))).sticky(0.1)


@pytest.fixture
def pair():
    first = lone_agent((0, 10), name="first")
    return first, actor(first.world, (0, -10), name="second")


def test_two_agents_never_take_one_spot_in_the_same_frame(pair):
    first, second = TAKE.run_many(pair)
    assert (first.position, second.position) == ((50, 0), (80, 0))
    assert second.trace.held_by == [pair[0], None]
    assert "claimed by first" in second.explain((50, 0))


@pytest.mark.parametrize(
    "free",
    [
        lambda result: result.release(),
        lambda result: result.agent.world.release(result.agent),
        lambda result: result.agent.world.remove(result.agent),
        lambda result: result.agent.world.space.remove(result.agent.body, *result.agent.body.shapes),
    ],
)
def test_a_spot_is_free_again_once_its_holder_lets_go(pair, free):
    free(TAKE.run(pair[0]))
    assert TAKE.run(pair[1]).position == (50, 0)


def test_held_claims_stand_against_earlier_agents_of_a_batch(pair):
    TAKE.run(pair[1])
    assert [result.position[0] for result in TAKE.run_many(pair)] == [80, 50]


def test_a_claim_ends_with_the_next_run_even_an_empty_one(pair):
    query = TAKE.filter(FAR, Filter.at_most(Param("reach")))
    stale = query.run(pair[0], reach=99)
    query.run(pair[0], reach=99)
    stale.release()
    assert query.run(pair[1], reach=99).position == (80, 0)
    query.run(pair[0], reach=1)
    assert query.run(pair[1], reach=99).position == (50, 0)


def test_claims_bind_other_claiming_queries_and_no_plain_one(pair):
    TAKE.run(pair[0])
    assert on_x(60, 61).run(pair[1]).position == (60, 0)
    assert on_x(60, 61).claiming(0).run(pair[1]).position == (61, 0)
    assert "claimed by first" in on_x(55).claiming(0).run(pair[1]).why_empty()


def test_a_claimed_thing_is_held_wherever_it_goes_and_its_neighbours_are_not(pair):
    kits = [actor(pair[0].world, (x, 0), tags="kit") for x in (5, 6)]
    fetch = EnvQuery(Nearby("kit", Agent, 99)).claiming(10)
    fetch.run(pair[0])
    kits[0].body.position = 60, 0
    assert fetch.run(pair[1]).thing is kits[1]
    pair[0].world.remove(kits[0])
    assert [claim.thing for claim in pair[0].world.claims.all()] == [kits[1]]


def test_the_claims_anchor_is_at_teammates_claims_alone():
    yard = scene("A@.a.b.c.E")
    everyone = [yard.agent, *yard.allies, *yard.enemies]
    among(*(yard[each] for each in "abc")).claiming(1).run_many(everyone)
    results = EnvQuery(Places(Claims())).run_many(everyone)
    assert [result.position for result in results] == [yard["b"], yard["a"], None]


def test_a_run_that_fails_leaves_claims_and_streams_as_they_were(pair):
    broken = q.Measure.each(lambda item: 1 / 0)
    query = (
        on_x(50).score(q.Random(), Score.lower()).otherwise(on_x(1).score(broken, Score.lower())).claiming(1)
    )
    before = query.preview(pair[0]).trace.steps[0].raw
    with pytest.raises(ZeroDivisionError):
        query.run_many(pair)
    assert pair[0].world.claims.all() == []
    assert query.run(pair[0]).trace.steps[0].raw == before


def test_a_sticky_agent_does_not_shuttle_but_leaves_a_spot_that_fails():
    agent = lone_agent((-2, 0))
    query = HOLD.filter(q.Clearance(), Filter.is_(True))
    for x in (-2, 2) * 50:
        agent.body.position = x, 0
        assert query.run(agent).position == (-50, 0)
    wall(agent.world, (-51, -49), (-1, 1))
    assert query.run(agent).position == (50, 0)


@pytest.mark.parametrize(("x", "picked"), [(10, -50), (10.1, 50)])
def test_a_last_pick_gives_way_only_to_one_ahead_by_more_than_the_margin(x, picked):
    agent = lone_agent((-2, 0))
    HOLD.run(agent)
    agent.body.position = x, 0
    assert HOLD.run(agent).position == (picked, 0)


def test_a_last_point_is_weighed_again_although_the_generator_has_moved_on():
    agent = lone_agent()
    query = EnvQuery(q.Donut(Agent, 5)).score(Distance((9, 0)), Score.lower(scale=(0, 20))).sticky(0.1)
    query.run(agent)
    agent.body.position = 0.3, 0
    result = query.run(agent)
    assert (result.position, len(result.trace.scores), "held from the last run" in result.explain()) == (
        (5, 0),
        17,
        True,
    )


def test_a_last_pick_is_forgotten_when_the_params_change():
    agent, target = lone_agent(), [-2.0, 0.0]
    query = on_x(-50, 50).score(Distance(Param("to")), Score.lower(scale=(0, 200))).sticky(0.1)
    assert query.run(agent, to=target).position == (-50, 0)
    target[0] = 2.0
    assert query.run(agent, to=target).position == (50, 0)


def test_a_last_point_is_given_up_when_the_generator_makes_nothing():
    yard = scene("A.a......E")
    query = EnvQuery(q.Donut(yard.enemies, 2)).sticky(0.1).otherwise(among(yard["a"]))
    assert query.run(yard.agent).option == 0
    yard.world.remove(yard.enemies[0])
    yard.assert_picks(query.run(yard.agent), "a")


def test_queries_that_differ_only_inside_a_function_keep_their_own_last_picks():
    def post(x):
        return EnvQuery(Places(q.Anchor.each(lambda agent: (x, 0)))).sticky(0.2)

    agent = lone_agent()
    assert [post(x).run(agent).position for x in (5, -7)] == [(5, 0), (-7, 0)]
    assert post(5).signature == post(5).signature != post(5).named("other").signature


def test_a_last_thing_is_followed_until_it_is_no_longer_generated():
    yard = scene("A....aE..b.c")
    first, (second,) = actor(yard.world, tags="E"), yard.enemies
    query = EnvQuery(Nearby("E", Agent, 10)).score(FAR, Score.lower(scale=(0, 10))).sticky(0.9)
    for place, picked in [("a", first), ("b", first), ("c", second), ("a", second)]:
        first.body.position = yard[place]
        yard.assert_picks(query.run(yard.agent), picked)


def test_a_pick_stays_valid_as_the_agent_walks_but_not_once_the_door_opens():
    yard = scene("A....a+..E")
    agent, spot = yard.agent, among(yard["a"])
    query = spot.filter(FAR, Filter.at_least(4)).filter(LineOfSight(yard.enemies), Filter.is_(False))
    result = query.filter(q.Random(), Filter.at_least(0.5)).otherwise(query).run(agent)
    agent.body.position = yard["a"]
    assert all(result.still_valid() for _ in range(20))
    yard.doors[0].blocks = False
    assert q.still_valid([result, spot.run(agent), among().run(agent)]) == [False, True, False]


def test_a_picked_thing_is_checked_where_the_agent_believes_it_to_be():
    yard = scene("h........A..E.n...f", senses=[q.Sight(20, memory=1)])
    yard.world.update(0.1)
    result = EnvQuery(q.Percepts(q.Sight)).filter(FAR, Filter.at_most(5)).run(yard.agent)
    for place, seconds, valid in [("f", 0.3, False), ("n", 0.3, True), ("h", 0.3, True), ("h", 1, False)]:
        yard.enemies[0].body.position = yard[place]
        pass_time(yard.world, seconds)
        assert result.still_valid() == valid
