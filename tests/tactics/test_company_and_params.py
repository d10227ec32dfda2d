"""Counting, lanes, filters joined by "or", shared claims, and params in the place of any number."""

import math

import numpy as np
import pytest
import shapely

import eqs as q
from physics_bridge.testing import scene
from tests.build import actor, among, empty_world, lone_agent, on_x, wall, xs_of

YES, NO = q.Filter.is_(True), q.Filter.is_(False)


def test_count_agrees_with_the_distances_and_includes_its_bound():
    places, points = np.random.default_rng(0).integers(0, 9, (2, 60, 2))
    expected = (np.linalg.norm(points[:, None] - places, axis=2) <= 3).sum(axis=1)
    assert q.Count(places, 3).values(lone_agent(), points).tolist() == expected.tolist()


def test_with_nobody_there_the_count_is_0_and_there_is_no_lane():
    for measure in (q.Count(q.Allies(), 5), q.InLineOfFire(q.Allies(), (9, 0), 1)):
        assert measure.values(lone_agent(), [(1, 0)]) == 0


def test_lanes_run_from_every_shooter_to_every_target_and_end_flat():
    rng = np.random.default_rng(1)
    shooters, targets, points = (
        rng.uniform(0, 9, (2, 2)),
        rng.uniform(0, 9, (3, 2)),
        rng.uniform(0, 9, (2000, 2)),
    )
    lanes = [shapely.LineString([a, b]).buffer(0.4, cap_style="flat") for a in shooters for b in targets]
    expected = shapely.contains_xy(shapely.union_all(lanes), *points.T)
    assert q.InLineOfFire(shooters, targets, 0.8).values(lone_agent(), points).tolist() == expected.tolist()


def test_a_shooter_and_its_target_are_not_in_their_own_lane():
    yard = scene("A..@..E")
    lane = q.InLineOfFire(q.Agent, yard.enemies, 1)
    assert lane.values(yard.agent, [yard.agent, *yard.allies, *yard.enemies]).tolist() == [0, 1, 0]


def test_any_of_tries_the_cheapest_first_and_explains_which_passed():
    asked = []
    dear = q.Measure.each(lambda item: asked.append(item.position[0]) or item.position[0] == 2)
    either = q.AnyOf((dear, YES), (q.Distance(q.Agent), q.Filter.at_least(q.Param("far"))))
    result = (
        on_x(1, 2, 5)
        .filter(either, YES)
        .score(either, q.Score.higher())
        .pick(q.Pick.all())
        .run(lone_agent(), far=4)
    )
    assert (xs_of(result), asked, [pick.score for pick in result]) == ([2, 5], [1, 2], [1, 1])
    assert "passed, by Distance(Agent), Filter.at_least(Param('far'))" in result.explain((5, 0))
    assert "passed, by Measure.each" in result.explain()
    assert result.trace.steps[0].raw.tolist() == [0, 1, 1]


@pytest.mark.parametrize("things", [False, True])
def test_that_many_agents_may_hold_one_place_or_thing(things):
    yard = scene("A@@@@..E...E")
    near, far = places = [enemy.position for enemy in yard.enemies]
    query = q.EnvQuery(q.Places(yard.enemies if things else places)).claiming(1, limit=2)
    for _ in range(2):
        results = query.run_many([yard.agent, *yard.allies])
        assert [result.position for result in results] == [near, near, far, far, None]


def test_two_claims_of_one_agent_count_once():
    yard = scene("A@.a")
    for name in ("first", "second"):
        among(yard["a"], name=name).claiming(1).run(yard.agent)
    yard.assert_picks(among(yard["a"]).claiming(1, limit=2).run(*yard.allies), "a")


GRID, NEAR = q.Grid(q.Agent, 3, 1), q.Distance((2, 1))
WITH_A_NUMBER = {
    "weight": lambda n: (
        q.EnvQuery(GRID).score(NEAR, q.Score.lower(n)).score(q.Distance(q.Agent), q.Score.lower(1.5))
    ),
    "ideal": lambda n: q.EnvQuery(GRID).score(NEAR, q.Score.near(n)),
    "scale": lambda n: (
        q.EnvQuery(GRID, total="product").score(NEAR, q.Score.higher(n, scale=(n, 9))).sticky(n)
    ),
    "clearance": lambda n: (
        q.EnvQuery(GRID).filter(q.Clearance(n), YES).score(q.Clearance(box=(n, 4)), q.Score.higher())
    ),
    "sight": lambda n: q.EnvQuery(GRID).score(q.LineOfSight((9, 0), n, offset=(0, n)), q.Score.higher()),
    "exposure": lambda n: q.EnvQuery(GRID).score(q.Exposure((9, 0), n, rays=n), q.Score.higher()),
    "peek": lambda n: q.EnvQuery(GRID).score(q.Peek((9, 0), n), q.Score.higher()),
    "occluder": lambda n: q.EnvQuery(GRID).score(q.OccluderDistance(n), q.Score.higher()),
    "field": lambda n: q.EnvQuery(GRID).score(q.Field(np.eye(3), (n, 0), n), q.Score.higher()),
    "count": lambda n: q.EnvQuery(GRID).score(q.Count(q.At((n, 0), facing=n), n), q.Score.higher()),
    "lane": lambda n: q.EnvQuery(GRID).score(q.InLineOfFire(q.Allies(n), (9, 0), n), q.Score.higher()),
    "pick": lambda n: q.EnvQuery(GRID).pick(q.Pick.top(n, apart=n)),
    "claim": lambda n: q.EnvQuery(GRID).claiming(n, limit=n),
}


@pytest.mark.parametrize("kind", WITH_A_NUMBER)
def test_a_param_gives_what_its_number_would_to_each_request_of_a_batch(kind):
    def answers(ask):
        world = empty_world()
        world.budget = None
        wall(world, (3.5, 4), (-1, 1))
        requests = [ask(world, actor(world, (0, y)), n) for y, n in ((0, 1), (1.5, 2), (-1, 1))]
        world.update(0)
        return [
            (list(each.result), np.nan_to_num(each.result.trace.scores, nan=-1).tolist()) for each in requests
        ]

    query = WITH_A_NUMBER[kind](q.Param("n"))
    plain = {n: WITH_A_NUMBER[kind](n) for n in (1, 2)}
    given = answers(lambda world, agent, n: world.request(query, agent, n=n))
    if kind != "claim":  # Two queries are served in another order than one.
        assert given == answers(lambda world, agent, n: world.request(plain[n], agent))
    else:
        assert [picks[0].position for picks, _ in given] == [(-3, -3), (-3, -1.5), (-2, -4)]
    assert "Param('n')" in repr(query)


@pytest.mark.parametrize("kind", WITH_A_NUMBER)
def test_a_bad_number_for_a_param_is_an_error_that_names_it(kind):
    with pytest.raises((TypeError, ValueError), match="param 'n'"):
        WITH_A_NUMBER[kind](q.Param("n")).run(lone_agent(), n=math.nan)


@pytest.mark.parametrize(
    "part",
    [
        q.Count(q.Allies(4), 2),
        q.InLineOfFire(q.Agent, (1, 2), q.Param("width")),
        q.AnyOf((NEAR, q.Filter.at_most(2)), (q.Clearance(), NO)),
        on_x(1).score(NEAR, q.Score.near(q.Param("a"), scale=(0, q.Param("b")))).claiming(1, limit=2),
    ],
)
def test_each_prints_as_it_was_written(part):
    assert eval(repr(part), vars(q)) == part


@pytest.mark.parametrize(
    "build",
    [
        lambda: q.Count(q.Agent, -1),
        lambda: q.InLineOfFire(q.Agent, "enemy", 1),
        lambda: q.InLineOfFire(q.Agent, q.Agent, 0),
        lambda: q.AnyOf(),
        lambda: q.AnyOf(NEAR, YES),
        lambda: q.AnyOf((NEAR, q.Score.higher())),
        lambda: on_x(1).claiming(1, limit=0),
        lambda: q.Sight(q.Param("range")),
    ],
)
def test_bad_arguments_are_refused_where_the_part_is_built(build):
    with pytest.raises((TypeError, ValueError), match=r"must|needs"):
        build()


def test_a_crowd_counts_its_allies_as_each_would_alone():
    world, rng = empty_world(), np.random.default_rng(0)
    agents = [actor(world, tuple(rng.integers(0, 30, 2).tolist()), team=k % 3 or None) for k in range(150)]
    query = q.EnvQuery(q.Grid(q.Agent, 1, 1)).score(q.Count(q.Allies(), within=4), q.Score.higher())
    for agent, batched in zip(agents, query.run_many(agents), strict=True):
        np.testing.assert_array_equal(batched.trace.steps[0].raw, query.run(agent).trace.steps[0].raw)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("askers", [1, 5])
def test_in_a_crowd_the_nearest_ally_and_claim_are_those_that_a_plain_search_finds(seed, askers):
    world, rng = empty_world(), np.random.default_rng(seed)
    places = (rng.integers(0, 60, (300, 2)) * rng.choice([1, 30], (300, 1))).tolist()
    agents = [actor(world, tuple(at), team=rng.choice(3, p=[0.6, 0.39, 0.01])) for at in places]
    claims = []
    for agent in agents[:100]:  # Its own two are nearer than any other.
        for name, to in ("spot", agent.position), ("post", agent.position), ("prey", agents[-agent.order]):
            if name != "prey" or agent.order % 30 == 0:
                pick = q.EnvQuery(q.Places(to), name).claiming(0, limit=99).run(agent)
                claims.append((agent, pick.position))
    for anchor, pool in (q.Allies(), zip(agents, places, strict=True)), (q.Claims(), claims):
        query, pool = q.EnvQuery(q.Donut(q.Agent, 9)).score(q.Distance(anchor), q.Score.lower()), list(pool)
        for first in range(0, 30, askers):
            for result in query.run_many(agents[first : first + askers]):
                me = result.agent
                theirs = [at for owner, at in pool if owner is not me and owner.team == me.team]
                nearest = [
                    min((math.dist(item, at) for at in theirs), default=math.nan)
                    for item in result.trace.positions
                ]
                np.testing.assert_allclose(result.trace.steps[0].raw, nearest)


def test_an_enemy_in_its_own_claimed_cover_is_still_a_target_for_as_many_as_the_limit():
    world = empty_world()
    enemy, guards = actor(world, (9, 0), team="thieves"), [actor(world, (0, y)) for y in range(3)]
    assert among((9, 0)).claiming(1).run(enemy)
    targets = q.EnvQuery(q.Places(enemy)).claiming(0, limit=2).run_many(guards)
    assert [result.thing for result in targets] == [enemy, enemy, None]


@pytest.mark.parametrize("seed", range(6))
def test_claims_of_any_size_cover_the_points_and_pickups_that_a_plain_search_says(seed):
    world, rng, limit = empty_world(), np.random.default_rng(seed), 1 + seed % 2
    asker, *holders = (actor(world, (-50, k)) for k in range(41))
    kits = [actor(world, tuple(at), team=None) for at in rng.integers(-9, 9, (12, 2)).tolist()]
    items, claims = [*map(tuple, rng.integers(-12, 12, (200, 2)).tolist()), *kits], []
    for holder in holders:
        for name in "ab":
            item, radius = items[-rng.integers(1, 40)], rng.choice([0, 0, 1, 2, 5 * (seed > 3)]).item()
            q.EnvQuery(q.Places(item), name).claiming(radius, limit=99).run(holder)
            claims.append((holder, item, radius))

    def covers(claimed, radius, item):
        at = getattr(item, "position", item)
        return claimed is item if claimed in kits else math.dist(claimed, at) <= radius

    far_off = q.Distance((12, 0)), q.Filter.at_least(5)
    trace = q.EnvQuery(q.Places(items)).filter(*far_off).claiming(0, limit).run(asker).trace
    for item, held_by, dropped in zip(items, trace.held_by, trace.steps[0].dropped, strict=True):
        theirs = {holder for holder, *claim in claims if covers(*claim, item)}
        assert held_by in theirs if len(theirs) >= limit and not dropped else held_by is None
    assert any(trace.held_by)
