import math
import tracemalloc

import pymunk
import pytest

import eqs as q
from tests.build import actor, disc, empty_world, lone_agent, on_x

RING = q.EnvQuery(q.Donut(q.Agent, 1))
FAR = q.Distance(q.Agent)

BUILDS = [
    (lambda: q.Grid(q.Agent, 5, 0), ValueError, "spacing must be greater than 0, not 0"),
    (lambda: q.Row(q.Agent, math.nan, 1), ValueError, "extent.*NaN"),
    (lambda: q.At((0, math.nan)), ValueError, "nan"),
    (lambda: q.Distance((math.inf, 0)), ValueError, "to must be two finite numbers"),
    (lambda: q.Filter.at_most(math.nan), ValueError, "NaN"),
    (lambda: q.Sight(10, fov=90), ValueError, "fov is in radians.*90"),
    (lambda: q.Fan(q.Agent, 120, (1, 2), 3, 3), ValueError, "angle is in radians.*120"),
    (lambda: q.Donut(q.Agent, 1, arc=180), ValueError, "arc is in radians"),
    (lambda: q.Filter.range(5, 2), ValueError, "range is reversed"),
    (lambda: q.Donut(q.Agent, (8, 2), rings=2), ValueError, "radius is reversed"),
    (lambda: q.Score.lower(scale=(9, 0)), ValueError, "scale is reversed"),
    (lambda: q.Score.near(10, scale=(0, 5)), ValueError, "value must lie within scale"),
    (lambda: q.Donut(q.Agent, 8, rings=2), ValueError, "rings=2 needs radius to be a pair"),
    (lambda: q.Donut(q.Agent, 8, points=2.5), TypeError, "points must be a whole number"),
    (lambda: q.Grid(q.Agent, 500, 1), ValueError, "1,002,001.*1,000,000"),
    (lambda: q.Grid(q.Agent, 9e99, 1e-300), ValueError, "too many items"),
    (lambda: q.Donut(q.Agent, 1e300), ValueError, "radius must be smaller than"),
    (lambda: RING.filter(FAR, q.Score.lower()), TypeError, "must be a Filter.*Score.lower"),
    (lambda: RING.score(FAR, q.Filter.is_(True)), TypeError, "must be a Score.*Filter.is_"),
    (lambda: RING.filter(lambda item: 1, q.Filter.is_(True)), TypeError, "Measure.each"),
    (lambda: RING.pick(q.Pick.best), TypeError, "pick must be a Pick"),
    (lambda: q.EnvQuery(q.Agent), TypeError, "must be a Generator"),
    (lambda: q.Distance("player"), TypeError, "to must be an anchor.*player"),
    (lambda: q.Distance(pymunk.Body()), TypeError, "to must be an anchor"),
    (lambda: q.Distance(q.Agent, combine="sum"), ValueError, "combine.*sum"),
    (lambda: q.Score.lower(weight=-1), ValueError, "weight must not be negative"),
    (lambda: q.Filter.is_(1), TypeError, "True or False"),
    (lambda: q.Pick.random_of_best(25), ValueError, "share.*25"),
    (lambda: q.Clearance(radius=1, box=(1, 1)), ValueError, "one shape"),
    (lambda: q.Clearance(polygon=[(0, 0), (4, 0), (1, 1), (0, 4)]), ValueError, "convex"),
    (lambda: q.LineOfSight(q.Agent, layers=-1), ValueError, "layers"),
    (lambda: q.Hostiles.active(q.Sight(5)), TypeError, "without brackets"),
    (lambda: q.Sight(10, lose_range=5), ValueError, "lose_range"),
    (lambda: q.Budget(), ValueError, "either ms= or items="),
    (lambda: RING.score(FAR, q.Score.lower()).sticky(0.1), ValueError, "sticky needs a fixed scale"),
    (lambda: RING.sticky(0.1).score(FAR, q.Score.lower()), ValueError, "scale="),
    (lambda: on_x(total="product").score(FAR, q.Score.lower()), ValueError, "product.*scale="),
]


@pytest.mark.parametrize(("build", "error", "cause"), BUILDS, ids=[cause for _, _, cause in BUILDS])
def test_a_mistake_fails_where_the_part_is_built_and_names_its_cause(build, error, cause):
    with pytest.raises(error, match=cause):
        build()


@pytest.mark.parametrize(
    ("answer", "cause"),
    [([1], "length 16.*length 1"), (1.0, "length 16"), (None, "None"), (["a"] * 16, "numbers")],
)
def test_a_measure_that_returns_the_wrong_thing_is_named(answer, cause):
    def threat_level(items):
        return answer

    with pytest.raises((ValueError, TypeError), match=f"threat_level.*{cause}"):
        RING.score(q.Measure.batch(threat_level), q.Score.lower()).run(lone_agent())


def test_a_thing_of_another_world_is_refused_everywhere():
    agent, stranger = lone_agent(), lone_agent(name="stranger")
    for call in (
        lambda: RING.run_many([agent, stranger]),
        lambda: agent.world.request(RING, stranger),
        lambda: agent.world.remove(stranger),
        lambda: q.Distance(stranger).values(agent, [(0, 0)]),
        lambda: FAR.values(agent, [stranger]),
    ):
        with pytest.raises(ValueError, match=r"stranger.*another world"):
            call()


def test_a_body_or_a_removed_thing_is_no_agent():
    agent = lone_agent()
    with pytest.raises(TypeError, match=r"world\.add"):
        RING.run(agent.body)
    agent.world.remove(agent)
    with pytest.raises(ValueError, match="removed"):
        RING.run(agent)


def test_a_sense_that_the_agent_lacks_is_named_with_the_agent():
    with pytest.raises(ValueError, match=r"guard.*Sight"):
        q.EnvQuery(q.Percepts(q.Sight)).run(lone_agent(name="guard"))


def test_an_agent_without_shapes_cannot_try_its_own():
    world = empty_world()
    with pytest.raises(ValueError, match=r"radius=.*no solid shape"):
        q.Clearance().values(world.add(pymunk.Body(1, 1)), [(0, 0)])


@pytest.mark.parametrize("options", [{"senses": [q.Sight]}, {"blocks": "yes"}, {"team": []}, {"tags": 3}])
def test_a_refused_add_leaves_the_world_as_it_was(options):
    world = empty_world()
    body = disc(world, (0, 0), 1)
    with pytest.raises(TypeError, match=next(iter(options))):
        world.add(body, **options)
    assert (world.things, world.add(body).order) == ([], 0)
    with pytest.raises(ValueError, match="already"):
        world.add(body)


@pytest.mark.parametrize("dt", [-1, math.nan])
def test_a_bad_time_step_leaves_the_clock_alone(dt):
    world = empty_world()
    with pytest.raises(ValueError, match="dt"):
        world.update(dt)
    assert world.time == 0


def test_work_past_a_limit_is_refused_before_memory_is_spent():
    agent = lone_agent()
    crowd = [actor(agent.world) for _ in range(30)]
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="for one agent"):
            q.EnvQuery(q.Grid(q.At((0, 0), (1, 1)), 499, 1)).run(agent)
        with pytest.raises(ValueError, match="in one call"):
            q.EnvQuery(q.Grid(q.Agent, 499, 1)).run_many(crowd)
        assert tracemalloc.get_traced_memory()[1] < 1e6
    finally:
        tracemalloc.stop()


def test_memory_grows_in_step_with_the_items_however_many_places_there_are():
    def peak(extent, threats):
        anchor = q.At(*((x, 500) for x in range(threats)))
        query = q.EnvQuery(q.Grid(q.Agent, extent, 1)).score(
            q.Distance(anchor, combine="mean"), q.Score.lower()
        )
        query, agent = query.score(q.LineOfSight(anchor), q.Score.lower()), lone_agent()
        tracemalloc.start()
        try:
            query.run(agent)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(100, 40) < 4.5 * peak(50, 2)
